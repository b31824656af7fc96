"""An equation as rows of boxes that fit the page. Neither TeX nor every word processor breaks a long one by itself."""

import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from xlfit.cells.numerals import LOWERED
from xlfit.core.formula import Binary, Call, Name, Negate, Node, Number, substitute
from xlfit.core.rounding import figure
from xlfit.steps.document import WorkedOut, display_width

_ROOM = 35  # em, on a line of 41, since widths are only estimated
_RANK = {"+": 1, "-": 1, "*": 2, "/": 3, "^": 4}  # how tightly each binds; a comparison has 0, and a name 5
_SIGNS = {"-": "−", "<=": "≤", ">=": "≥", "<>": "≠"}
_COURSE_SUBSCRIPT = re.compile("(?<=^s)(?=xx$|xy$|yy$)|(?<=^σ)(?=[sab]$)")
_SYMBOL = re.compile(
    r"(?:(?P<letter>[a-zA-Zα-ω](?![a-zA-Z])|(?<=Σ)w|(?<=[Σw])x(?=y))|(?P<word>[a-zA-Z]+|.))(?P<bar>\u0304)?"
    r"(?:(?<=[^\W\d])(?:_(?P<sub>[^\W²]+)|(?P<digits>[0-9]+)))?(?P<square>²)?"
)
# How a box is written when it must run over several lines: a space stands for each of its parts.
_OPENED = {"fraction": "[ ]/[ ]", "root": "√[ ]", "brackets": "[ ]", "bars": "| |", "sup": " ^[ ]"}


class Box(NamedTuple):
    """Some `text` or, from "fraction" on, a shape round its `parts`. Only a letter is set in italics."""

    kind: Literal["letter", "number", "word", "sign", "fraction", "root", "brackets", "bars", "sub", "sup", "overbar"]
    text: str = ""
    parts: tuple["Row", ...] = ()


Row: TypeAlias = list[Box]


def lines_of(worked: WorkedOut) -> list[Row]:
    """symbol = law = numbers = value and unit, broken before an equals sign where that will do."""
    equation, values = worked.equation, worked.values
    sides = [_symbol(equation.symbol), _row(equation.law, "·") if equation.law else []]
    if all(map(math.isfinite, values.values())):
        written = {name: _as_written(value, 6) for name, value in values.items()}
        sides.append(_row(substitute(equation.numbers.tree, written), "×") if equation.numbers else [])
        sides.append(_row(written[equation.value], "×"))
    first, *others = (side for side, _ in groupby(filter(None, sides)))
    sides = [first, *([Box("sign", "="), *side] for side in others)]
    sides[-1] += [Box("word", "\u00a0" * (worked.unit != "°") + worked.unit)] if worked.unit else []
    lines: list[Row] = [[]]
    for number, side in enumerate(sides):
        if number > 1 and _width(lines[-1] + side) > _ROOM:
            lines.append([])
        for term in _terms(side):
            if _width(lines[-1] + term) > _ROOM and _width(lines[-1]) > 4:  # more than a lone symbol
                lines.append([])
            lines[-1] += term
    return lines


def _as_written(value: float, digits: int) -> Node:
    """A number with its sign and its power of ten as operations, so that they get the brackets which they need."""
    mantissa, _, power = figure(abs(value), digits).partition("×10")
    written: Node = Negate(Number(float(mantissa))) if value < 0 else Number(float(mantissa))
    if not power:
        return written
    return Binary("*", written, Binary("^", Number(10.0), _as_written(float(power.translate(LOWERED)), digits)))


def _row(node: Node, times: str, rank: int = 0) -> Row:
    """The boxes of a formula, in brackets if it binds less tightly than `rank`."""
    node = _as_written(node.value, 10) if isinstance(node, Number) else node

    def row(part: Node, rank: int = 0) -> Row:
        return _row(part, times, rank)

    match node:
        case Number(value):
            return [Box("number", f"{value:.10g}")]
        case Name(name):
            # (Σx)² is not Σx², and a second power would be misread.
            own, boxes = 3 if re.search("[Σ²]", name) else 5, _symbol(name)
        case Negate(operand):
            own, boxes = 1, [Box("number", "−"), *_after_sign(row(operand, 2))]
        case Binary("/", above, below):
            own, boxes = 3, [Box("fraction", parts=(row(above), row(below)))]
        case Binary("^", base, power):
            own, boxes = 4, [Box("sup", parts=(row(base, 5), row(power)))]
        case Binary(operator, left, right):
            own, sign = _RANK.get(operator, 0), times if operator == "*" else _SIGNS.get(operator, operator)
            before = row(left, 0 if isinstance(left, Negate) else max(own, 1))
            boxes = [*before, Box("sign", sign), *_after_sign(row(right, 2 if operator == "-" else max(own, 1)))]
        case Call("SQRT" | "ABS" as function, (argument,)):
            own, boxes = 5, [Box("root" if function == "SQRT" else "bars", parts=(row(argument),))]
        case Call("RADIANS", (degrees,)):  # on paper, an angle needs no converting
            return [*row(degrees, 5), Box("word", "°")] if times == "×" else row(degrees, rank)
        case Call("DEGREES", (Call("ASIN" | "ACOS" | "ATAN") as angle,)):
            return row(angle, rank)
        case Call("PI"):
            return [Box("letter", "π")]
        case Call(function, arguments):
            listed = [box for each in arguments for box in (Box("sign", ","), *row(each))][1:]
            own, boxes = 4, [*_symbol(function.lower()), Box("brackets", parts=(listed,))]
    return [Box("brackets", parts=(boxes,))] if own < rank else boxes


def _after_sign(row: Row) -> Row:
    return [Box("brackets", parts=(row,))] if row[0].text == "−" else row


def _symbol(symbol: str) -> Row:
    """`d1` and `A_HL` have a subscript, as have the course's sxx and σb. Several letters, as in pH, stay upright."""
    row = []
    for match in _SYMBOL.finditer(unicodedata.normalize("NFD", _COURSE_SUBSCRIPT.sub("_", symbol))):
        box = Box("letter", match["letter"]) if match["letter"] else Box("word", match["word"])
        if match["bar"]:
            box = Box("overbar", parts=([box],))
        if index := match["sub"] or match["digits"]:
            box = Box("sub", parts=([box], [Box("word", index)]))
        row.append(Box("sup", parts=([box], [Box("number", "2")])) if match["square"] else box)
    return row


def _width(row: Row) -> float:
    """In em, and rather too much than too little."""
    total = 0.0
    for box in row:
        parts = list(map(_width, box.parts))
        if box.kind in ("sub", "sup"):
            total += parts[0] + 0.8 * parts[1]
        elif parts:
            total += max(parts) + (0.3 if box.kind in ("fraction", "overbar") else 1.2)
        else:
            total += {"sign": 1.3, "letter": 0.75}.get(box.kind, 0.55) * display_width(box.text)
    return total


def _terms(side: Row) -> list[Row]:
    """One side of an equation, cut before each sign."""
    terms: list[Row] = [[]]
    for box in _opened(side):
        if box.kind == "sign" and terms[-1]:
            terms.append([])
        terms[-1].append(box)
    return terms


def _opened(row: Row) -> Iterator[Box]:
    """The boxes, with any that is too wide for a line written out flat."""
    for box in row:
        if box.kind not in _OPENED or _width([box]) < _ROOM - 2:
            yield box
            continue
        for mark, part in zip(_OPENED[box.kind].split(" "), (*box.parts, []), strict=True):
            yield from [Box("word", mark)] if mark else []
            yield from _opened(part)
