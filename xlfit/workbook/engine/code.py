"""The pieces from which `rewrite` builds a formula for the engine: expressions, calls and references."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from xlfit.workbook.address import Area, Position, split_sheet
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.overrides import OVERRIDES
from xlfit.workbook.engine.refusals import Refusal
from xlfit.workbook.engine.scope import MANY_CELLS, Scope, engine_ref
from xlfit.workbook.engine.signatures import ARRAYS, GIVES, LISTS, RANGES, SCALARS, SIGNATURES, TRUSTED, Gives, Takes
from xlfit.workbook.limits import MOST_CELLS

SITE = "\0"  # stands for the calling cell until a formula has been given one; XML cannot hold this character
HIDDEN = "H"  # a sheet of the engine's own, where an array is computed once for all the cells that use it
EMPTY_CELL = f"{HIDDEN}!B1"  # the engine would pass a skipped argument as 0

_PRECEDENCE = {"+": 2, "-": 2, "*": 3, "/": 3, "^": 4}
# What an argument of each kind may give and still need no conversion.
_AS_IT_IS = {
    **dict.fromkeys([Takes.NUMBER, Takes.STRICT_NUMBER, Takes.NUMBERS], (Gives.NUMBER,)),
    **dict.fromkeys([Takes.LOGICAL, Takes.LOGICALS], (Gives.NUMBER, Gives.LOGICAL)),
    **dict.fromkeys([Takes.INTEGER, Takes.COUNTABLES], ()),
    Takes.TEXT: (Gives.TEXT,),
}

MANY_USES = 8  # what so many formulas have computed from long ranges is shared by all later ones
_MOVING_CELL = re.compile(r"\$?[A-Z]{1,3}\d{1,7}")
_FIXED_ROWS = re.compile(r"\$?[A-Z]{1,3}\$\d+(:\$?[A-Z]{1,3}\$\d+)?|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}")


class Mode(Enum):
    """What the place of an expression asks of it. An array formula has ARRAY throughout."""

    ONE = auto()  # one value: a range is intersected, and an array gives its first element
    VALUES = auto()  # a range is intersected, but an array stays whole, as in SUM(ABS({1,-2}))
    RANGE = auto()  # a range stays whole, but not one inside a calculation
    ARRAY = auto()  # everything stays whole

    @property
    def intersects(self) -> bool:
        return self is Mode.ONE or self is Mode.VALUES

    def of(self, kind: Takes) -> "Mode":
        """The mode of an argument of this kind."""
        if kind in ARRAYS or self is Mode.ARRAY:
            return Mode.ARRAY
        if kind in RANGES:
            return Mode.RANGE
        return self if kind is Takes.BRANCH or self is Mode.ONE else Mode.VALUES


class Passed(StrEnum):
    """How an argument reaches an LSQ_ function. *Open* means whole columns or rows, which were cut short."""

    CELLS = "-"
    OPEN_CELLS = "w"
    MAYBE_OPEN = "m"  # a result or a moving reference, which is open if it has the length of the cut
    ADDRESS = "A"  # of a long range of constants, which is quicker than its cells
    OPEN_ADDRESS = "W"
    HANDLE = "H"  # of a range that many calls read, as a report's readings are, so that it is fetched once


class Code(NamedTuple):
    """A rewritten expression. `text`, `address` and `handle` are formulas for the engine."""

    text: str  # gives the value; "" for a skipped argument
    gives: Gives = Gives.VALUE
    many: bool = False  # it may have several elements
    area: Area | None = None  # of a reference that is known before computing
    address: str | None = None  # of any reference: gives its range as text
    handle: str | None = None  # gives the name of the array in Python, which spares copying it through the engine
    precedence: int = 9  # how tightly its outermost operator binds

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"

    @property
    def is_skipped(self) -> bool:
        return not (self.text or self.address)

    @property
    def for_python(self) -> str:
        return self.handle or self.text or EMPTY_CELL


class Context(NamedTuple):
    """Where a piece of formula was written: how far its relative references move, and what LET and names enclose it."""

    shift: Position
    variables: Mapping[str, Code]
    names: tuple[str, ...] = ()


def callback(name: str, *args: object) -> str:
    """A call of one of the `callbacks`."""
    return f"XL.{name}({','.join([SITE, *map(str, args)])})"


def from_python(result: str, gives: Gives, many: bool) -> Code:
    """The result of a callback, which is a handle where it is an array."""
    return Code(callback("VALUE", result), gives, many, handle=result) if many else Code(result, gives)


def in_python(name: str, kinds: list[Takes], args: Sequence[Code], gives: Gives, many: bool = False) -> Code:
    """A call of a function or operator that Python computes."""
    letters = "".join(kinds)
    return from_python(callback("CALL", f'"{name}"', f'"{letters}"', *(arg.for_python for arg in args)), gives, many)


def fixed(area: Area) -> Code:
    """A reference to cells that are known."""
    text = engine_ref(area)
    return Code(text, Gives.CELL, area.size > 1, area, f'"{text}"')


def moving(address: str) -> Code:
    """A reference that is known only once `address` has been computed."""
    return Code("", Gives.CELL, many=True, address=address)


# Calls of built-in functions and operators, whose arguments are already rewritten


def operation(sign: str, left: Code, right: Code) -> Code:
    """The engine is left the arithmetic on single numbers, and the comparisons that 15 digits cannot change."""
    many = left.many or right.many
    precedence = _PRECEDENCE.get(sign)
    if precedence is None:
        if not many and (right.text == "0.0" or (right.text == '""' and sign in ("=", "<>"))):
            return Code(f"{left.within(2)}{sign}{right.text}", Gives.LOGICAL, precedence=1)
        return in_python(sign, [Takes.VALUE] * 2, [left, right], Gives.LOGICAL, many)
    if many or (sign == "^" and not re.fullmatch(r"[1-9][\d.]*", right.text)):
        return in_python(sign, [Takes.NUMBER] * 2, [left, right], Gives.NUMBER, many)
    text = (
        converted(Takes.NUMBER, left).within(precedence) + sign + converted(Takes.NUMBER, right).within(precedence + 1)
    )
    return Code(text, Gives.NUMBER, precedence=precedence)


def call(name: str, kinds: list[Takes], args: Sequence[Code]) -> Code:
    pairs = list(zip(kinds, args, strict=True))
    gives = _gives(name, [arg for kind, arg in pairs if kind is Takes.BRANCH or name in ("IFERROR", "IFNA")])
    # Over an array, the engine's functions of one value give #VALUE!, or silently only the first result.
    repeats = any(arg.many and kind in SCALARS for kind, arg in pairs)
    many = repeats or SIGNATURES[name].returns_array or any(arg.many and kind is Takes.BRANCH for kind, arg in pairs)
    is_one_computed_array = kinds == [Takes.NUMBERS] and args[0].handle and not args[0].address
    if is_one_computed_array and not name.endswith("A"):  # AVERAGEA counts text
        return in_python("of one array", [Takes.VALUE, Takes.RANGE], [Code(f'"{name}"'), args[0]], gives)
    if repeats or name in OVERRIDES or name in TRUSTED:
        return in_python(name, kinds, args, gives, many)
    text = f"{name}({','.join(converted(kind, arg).text for kind, arg in pairs)})"
    if name in ("SUBTOTAL", "AGGREGATE"):  # like those in TRUSTED, but they need references and not values
        text = callback("NO_ERROR", f'"{name}"', text)
    return Code(text, gives, many)


def converted(kind: Takes, arg: Code) -> Code:
    """An argument for the engine, sent through the gate of `CONVERSIONS` unless it is of its kind already."""
    text = arg.text or EMPTY_CELL
    if kind is Takes.INTEGER and re.fullmatch(r"\d+(\.0)?", text):
        return arg
    if kind in LISTS and (arg.many or arg.address):
        return arg  # in a range or array, text and logical values are passed over
    if kind in LISTS and arg.gives is Gives.CELL:
        text = callback("UNAMBIGUOUS", f'"{kind}"', text)
    elif kind not in _AS_IT_IS or arg.gives in _AS_IT_IS[kind]:
        return arg._replace(text=text)
    gate = callback("AS", f'"{kind}"', text)
    if (
        kind is Takes.NUMBER and arg.area and not arg.many
    ):  # most cells hold a number, and the engine can see that for itself
        return Code(f"IF(ISNUMBER({text}),{text},{gate})")
    return Code(gate)


def _gives(name: str, branches: Sequence[Code]) -> Gives:
    if name in GIVES or not branches:
        return GIVES.get(name, Gives.NUMBER)
    possible = {branch.gives for branch in branches}
    if name == "IF" and len(branches) == 1:
        possible.add(Gives.LOGICAL)
    if len(possible) == 1:
        return possible.pop()
    return Gives.CELL if Gives.CELL in possible else Gives.VALUE


# Reading cells: which of them a formula needs, whole columns, and work that formulas share


@dataclass
class Shared:
    """What the formulas of a workbook have in common, by the text of each expression."""

    rows: dict[str, int] = field(default_factory=dict)  # where it stands on the hidden sheet
    uses: Counter[str] = field(default_factory=Counter)  # how many formulas have it, if it reads a long range


@dataclass
class Reading:
    """The part of a `Rewriting` that turns references into values. `cell` is all of a legacy array's range."""

    scope: Scope
    cell: Area
    shared: Shared
    hidden: dict[int, str] = field(default_factory=dict)  # the formulas that it needs on the hidden sheet, by row
    reads: set[Area] = field(default_factory=set)  # the ranges that the engine reads for it
    has_moving_references: bool = False  # it may read others too, through INDIRECT
    # For `plan.Template`: the single cells whose row does and does not move with the formula's, and whether that is all
    # that its own row has to do with the text.
    moving_cells: set[Area] = field(default_factory=set)
    fixed_cells: set[Area] = field(default_factory=set)
    is_movable: bool = True
    may_share_later: bool = False  # it has work that would be shared if more formulas had it
    _long_ranges: int = 0  # how many were read so far
    _unchecked_cuts: int = 0  # how many whole columns were cut short where that might show in the result
    _longer: bool = False  # whether they are now being cut further down, for the check
    _counted: tuple[str, ...] = ()  # the expressions of this formula that are in `shared.uses` already

    @property
    def _own_address(self) -> str:
        return f'"{engine_ref(self.cell)}"'

    def _hide(self, code: Code) -> str:
        """Have an expression computed in a hidden cell, which holds its handle. Equal expressions share one."""
        text = callback("KEEP", code.for_python)
        key = f"{text}{self.cell}" if "RAND" in text else text
        row = self.shared.rows.setdefault(key, len(self.shared.rows) + 1)
        self.hidden[row] = text
        self.reads.add(Area(HIDDEN, row, 1, row, 1))
        return f"{HIDDEN}!A{row}"

    def _hidden(self, code: Code) -> Code:
        """The same expression, taken from its hidden cell."""
        handle = self._hide(code)
        return Code(callback("VALUE", handle), code.gives, code.many, handle=handle if code.many else None)

    def _note_reference(self, reference: str, areas: list[Area]) -> None:
        """Record how a reference changes when its formula is filled down."""
        cells = split_sheet(reference)[1]
        if _MOVING_CELL.fullmatch(cells):
            self.moving_cells.update(areas)
        elif _FIXED_ROWS.fullmatch(cells):
            self.fixed_cells.update(areas)
        else:
            self.is_movable = False

    def _is_repeated(self, code: Code) -> bool:
        if code.text not in self._counted:
            self._counted += (code.text,)
            self.shared.uses[code.text] += 1
        self.may_share_later |= self.shared.uses[code.text] <= MANY_USES
        return self.shared.uses[code.text] > MANY_USES

    def _checked(self, rewrite: Callable[[], Code], arrays_too: bool = False) -> Code:
        """A value that comes from whole columns is computed twice, with less and with more of their empty rest."""
        before = self._unchecked_cuts
        code = rewrite()
        if self._unchecked_cuts == before or self._longer or ((code.many or code.address) and not arrays_too):
            return code
        self._longer = True
        longer = rewrite()
        self._longer, self._unchecked_cuts = False, before
        return from_python(callback("SAME", code.for_python, longer.for_python), code.gives, code.many)

    def _value(self, code: Code, mode: Mode, ignores_empties: bool = False) -> Code:
        """The value of an expression in a place of this mode. Only here are the cells of a reference read."""
        if code.area:
            return self._cells(code.area, mode, ignores_empties)
        if code.address and (not code.text or (code.many and mode is not Mode.ARRAY)):
            self.has_moving_references = True
            if not (mode.intersects or ignores_empties):  # it may turn out to be a whole column
                self._unchecked_cuts += 1
            visit = callback("VISIT", code.address, self._own_address, int(mode.intersects), int(self._longer))
            text = f"IF({callback('FOUND', visit)},INDIRECT({visit}))"  # INDIRECT would turn any error into #VALUE!
            return Code(text, Gives.CELL, many=not mode.intersects)
        if code.many and mode is Mode.ONE:
            return Code(callback("AT", code.for_python, 0, 0), Gives.CELL)
        return code

    def _cells(self, given: Area, mode: Mode, ignores_empties: bool) -> Code:
        if mode.intersects and given.size > 1:
            self.is_movable = False
        area = given.crossing(self.cell) if mode.intersects else self.scope.cut(given, self._longer)
        if area is None:
            return Code("#VALUE!")
        if area.overlap(self.cell):
            raise Refusal(refusals.CYCLE)
        if area.size > MOST_CELLS and not self._longer:
            raise Refusal(refusals.TOO_LARGE)
        if area != given and not (mode.intersects or ignores_empties):
            self._unchecked_cuts += 1
        self.reads.add(area)
        code = fixed(area)
        if area.size <= MANY_CELLS:
            return code
        self._long_ranges += 1
        if self.scope.is_constant(area):
            code = code._replace(handle=callback("CONSTANTS", code.address))
        return code._replace(handle=self._hide(code)) if self._is_repeated(code) else code
