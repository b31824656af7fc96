"""Rewrites a formula into one that the engine gets right.

Names, tables and shared formulas become A1 ranges, implicit intersection is spelled out, and what the engine lacks
becomes a call of an `XL.` function in Python. The first argument of each such call is the calling cell, its *site*.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import formualizer as fz

from xlfit.registry import functions
from xlfit.workbook.address import Area, Position
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.overrides import OVERRIDES
from xlfit.workbook.engine.refusals import Refusal, unsupported
from xlfit.workbook.engine.scope import Scope, engine_ref
from xlfit.workbook.engine.signatures import SIGNATURES
from xlfit.workbook.limits import MOST_CELLS
from xlfit.workbook.links import bare_names

SITE = "\0"  # stands for the site until the formula has its cell; XML cannot hold this character
HIDDEN = "H"  # a sheet of the engine's own, where an array is computed once for all the cells that pick from it
_EMPTY = f"{HIDDEN}!B1"
_MOST_NODES = 20_000  # names that use names can grow exponentially
_FUTURE = re.compile(r"^(?:_XL(?:FN|WS)\.)+")
_RANKS = {"+": 2, "-": 2, "*": 3, "/": 3, "^": 4}
_MEASURES = ("ROW", "COLUMN", "ROWS", "COLUMNS")


class Mode(Enum):
    """What the place of an expression asks of it."""

    ONE = auto()  # one value: a range is intersected, and an array gives its first element
    VALUES = auto()  # a range is intersected, but an array stays whole, as in SUM(ABS({1,-2}))
    RANGE = auto()  # a range stays whole, but not one inside a calculation
    ARRAY = auto()  # everything stays whole


def _mode(kind: str, outer: Mode) -> Mode:
    """The mode of an argument of a kind that `signatures` lists."""
    if kind == "a" or outer is Mode.ARRAY:
        return Mode.ARRAY
    if kind == "r":
        return Mode.RANGE
    return outer if kind == "b" or outer is Mode.ONE else Mode.VALUES


class Code(NamedTuple):
    """A rewritten expression. A reference has an `address`: an expression that gives its range as text."""

    text: str
    many: bool = False  # it may have several elements
    area: Area | None = None  # a reference that is known before computing
    address: str | None = None
    rank: int = 9  # how tightly its outermost operator binds

    def within(self, rank: int) -> str:
        return self.text if self.rank >= rank else f"({self.text})"


class _Context(NamedTuple):
    """Where a piece of formula was written: how far its relative references move, and the variables of LET."""

    shift: Position
    variables: Mapping[str, Code]
    names: tuple[str, ...] = ()


def _xl(name: str, *args: object) -> str:
    return f"XL.{name}({','.join([SITE, *map(str, args)])})"


@dataclass
class Rewriting:
    """The rewriting of one cell's formula, and what was learnt on the way."""

    scope: Scope
    cell: Area
    hidden_rows: dict[str, int]
    text: str = ""
    hidden: dict[int, str] = field(default_factory=dict)  # formulas that it needs on the hidden sheet, by row
    calls_lsq: bool = False
    cut_short: bool = False  # a whole column was cut where that might show
    spills_used: tuple[Area, ...] = ()
    _nodes: int = 0

    def write(self, formula: str, shift: Position, array: bool) -> None:
        """Set `text`; for an array formula that is the hidden cell which holds the array."""
        node, context = self._parse(formula), _Context(shift, {})
        mode = Mode.ARRAY if array else Mode.ONE
        if node.get_operator() in ("+", "-") and node.node_type() == "BinaryOp":
            # Excel turns a last addition or subtraction that leaves only binary noise into 0.
            left, right = (self._walk(side, mode, context) for side in node.children())
            code = Code(_xl("NET", left.text, right.text, f"{node.get_operator()}1"))
        else:
            code = self._walk(node, mode, context)
        self.text = self._hoist(code.text) if array else code.text

    def _parse(self, formula: str) -> fz.ASTNode:
        try:
            return fz.parse(f"={formula}")
        except (fz.ParserError, fz.TokenizerError):
            raise Refusal(refusals.UNREADABLE) from None

    def _hoist(self, text: str, call: str = "") -> str:
        text = call or _xl("KEEP", text)
        row = self.hidden_rows.setdefault(text, len(self.hidden_rows) + 1)
        self.hidden[row] = text
        return f"{HIDDEN}!A{row}"

    def _walk(self, node: fz.ASTNode, mode: Mode, context: _Context) -> Code:
        """An expression whose value is needed."""
        return self._value(self._expression(node, mode, context), mode)

    def _value(self, code: Code, mode: Mode, open_ended: bool = False) -> Code:
        crossed = mode in (Mode.ONE, Mode.VALUES)
        if code.area:
            area = crossing(code.area, self.cell) if crossed else self.scope.cut(code.area)
            if area is None:
                return Code("#VALUE!")
            if area.overlap(self.cell):
                raise Refusal(refusals.CYCLE)
            if area is code.area:
                if area.size > MOST_CELLS:
                    raise Refusal(refusals.TOO_LARGE)
                return code
            self.cut_short |= not (crossed or open_ended)
            return self._value(_fixed(area), mode)
        if code.address and not code.text:
            # INDIRECT would turn any error into #VALUE!.
            reach = _xl("REACH", code.address, f'"{engine_ref(self.cell)}"', int(crossed))
            return Code(f"IF({_xl('FOUND', reach)},INDIRECT({reach}))", not crossed)
        return Code(_xl("FIRST", code.text)) if code.many and mode is Mode.ONE else code

    def _expression(self, node: fz.ASTNode, mode: Mode, context: _Context) -> Code:
        """Any expression. A reference comes back as it is: its cells may never be needed, as in ROW(A1)."""
        self._nodes += 1
        if self._nodes > _MOST_NODES:
            raise Refusal(refusals.UNREADABLE)
        match node.node_type():
            case "Reference":
                return self._reference(node.get_reference_string() or "", context)
            case "Literal":
                value = node.get_literal_value()
                return Code(repr(value) if isinstance(value, float) else node.to_formula()[1:])
            case "Function":
                return self._function(node.get_function_name() or "", node.children(), mode, context)
            case "BinaryOp":
                return self._binary(node.get_operator() or "", node.children(), mode, context)
            case "UnaryOp":
                return self._unary(node.get_operator() or "", node.children(), mode, context)
            case "Array":
                return Code(node.to_formula()[1:], many=True)
            case "Omitted":
                return Code("")
        raise Refusal(refusals.UNKNOWN_FUNCTION, name="LAMBDA")

    def _reference(self, reference: str, context: _Context) -> Code:
        if context.variables and reference.upper() in context.variables:
            return context.variables[reference.upper()]
        found = self.scope.resolve(reference, self.cell, context.shift)
        if isinstance(found, str):
            if found in context.names:
                raise Refusal(refusals.CYCLE)
            # A name's relative references are stored as seen from A1, and it is always computed as an array.
            inner = _Context((self.cell.top - 1, self.cell.left - 1), {}, (*context.names, found))
            return self._expression(self._parse(found), Mode.ARRAY, inner)
        if len(found) > 1:
            raise unsupported("this reference across sheets", "这种跨工作表的引用")
        return _fixed(found[0]) if found else Code("#VALUE!")

    def _unary(self, sign: str, nodes: list[fz.ASTNode], mode: Mode, context: _Context) -> Code:
        if sign in "@#":
            return self._function("SINGLE" if sign == "@" else "ANCHORARRAY", nodes, mode, context)
        code = self._walk(nodes[0], _mode("v", mode), context)
        return Code(f"{code.within(9)}%" if sign == "%" else sign + code.within(9), code.many, rank=1)

    def _binary(self, sign: str, nodes: list[fz.ASTNode], mode: Mode, context: _Context) -> Code:
        if sign in ": ":
            left, right = (self._located(node, mode, context) for node in nodes)
            if left.area and right.area and left.area.sheet == right.area.sheet:
                area = left.area.span(right.area) if sign == ":" else left.area.overlap(right.area)
                return _fixed(area) if area else Code("#NULL!")
            if sign == ":":
                return Code("", True, address=_xl("SPAN", left.address, right.address))
        if sign in ", ":
            raise unsupported("this union or intersection of ranges", "这种区域的并集或交集")
        if sign == "&":
            while nodes[0].get_operator() == "&":  # one call for a whole chain, which would nest too deeply
                nodes[:1] = nodes[0].children()
            return self._call("CONCATENATE", nodes, mode, context)
        left, right = (self._walk(node, _mode("v", mode), context) for node in nodes)
        many = left.many or right.many
        if sign == "^" and not re.fullmatch(r"[1-9][\d.]*", right.text):
            return Code(_xl("POWER", left.text, right.text), many)
        if rank := _RANKS.get(sign):
            return Code(f"{left.within(rank)}{sign}{right.within(rank + 1)}", many, rank=rank)
        if right.text in ('""', "0.0", "true", "false") and not many:  # no rounding to 15 digits can change these
            return Code(f"{left.within(2)}{sign}{right.text}", rank=1)
        return Code(_xl("COMPARE", left.text, right.text, f'"{sign}"'), many)

    def _located(self, node: fz.ASTNode, mode: Mode, context: _Context) -> Code:
        """An argument that must be a reference."""
        code = self._expression(node, _mode("r", mode), context)
        if code.text.startswith("#"):
            return Code(code.text, address=code.text)
        if not code.address:
            raise unsupported("a reference that is chosen in this way", "以这种方式选出的引用")
        return code

    def _function(self, written: str, nodes: list[fz.ASTNode], mode: Mode, context: _Context) -> Code:
        name = _FUTURE.sub("", written.upper())
        if "LSQ_" in name and (bare := bare_names(f"{name}(")[:-1]) in functions():
            return self._lsq(bare, nodes, context)
        if name in SIGNATURES:
            return self._call(name, nodes, mode, context)

        def indices(*defaults: str) -> list[Code]:
            given = [self._walk(node, _mode("v", mode), context) for node in nodes[1:]]
            given += [Code("")] * (len(defaults) - len(given))
            return [code if code.text else Code(default) for code, default in zip(given, defaults, strict=True)]

        match name, len(nodes):
            case "INDEX", 2 | 3:
                row, column = indices("0.0", "0.0" if len(nodes) == 3 else _EMPTY)
                return self._index(self._expression(nodes[0], Mode.ARRAY, context), row, column, mode)
            case "OFFSET", 3 | 4 | 5:
                base, moves = self._located(nodes[0], mode, context), indices("0", "0", '""', '""')
                return Code("", True, address=_xl("OFFSET", base.address, *(move.text for move in moves)))
            case "INDIRECT", 1 | 2:
                given = self._walk(nodes[0], _mode("v", mode), context).text, indices("TRUE")[0].text
                return Code("", True, address=_xl("LOCATE", f'"{engine_ref(self.cell)}"', *given))
            case _, 0 | 1 if name in _MEASURES:
                return self._measure(name, nodes, mode, context)
            case "SINGLE", 1:
                return self._walk(nodes[0], Mode.ONE, context)
            case "ANCHORARRAY", 1:
                anchor = self._located(nodes[0], mode, context).area
                spill = anchor and self.scope.spill(anchor)
                self.spills_used += (spill,) if spill else ()
                return _fixed(spill) if spill else Code("#REF!")
            case "LET", count if count % 2:
                for variable, node in zip(nodes[:-1:2], nodes[1::2], strict=True):
                    code = self._expression(node, Mode.ARRAY, context)
                    if len(code.text) > _MOST_NODES:
                        raise Refusal(refusals.UNREADABLE)
                    key = (variable.get_reference_string() or "").upper()
                    context = context._replace(variables={**context.variables, key: code})
                return self._expression(nodes[-1], Mode.ARRAY, context)
        raise Refusal(refusals.UNKNOWN_FUNCTION, name=_FUTURE.sub("", written.upper()))

    def _lsq(self, name: str, nodes: list[fz.ASTNode], context: _Context) -> Code:
        self.calls_lsq = True
        open_ended, args = "", []
        for node in nodes:
            code = self._expression(node, Mode.ARRAY, context)
            value = self._value(code, Mode.ARRAY, open_ended=True)
            open_ended += "o" if value.area != code.area else "-"
            args.append(value.text or _EMPTY)  # the engine would pass a skipped argument as 0
        return Code(_xl("LSQ", f'"{name}"', f'"{open_ended.rstrip("-")}"', *args), functions()[name].returns_array)

    def _index(self, array: Code, row: Code, column: Code, mode: Mode) -> Code:
        one = mode in (Mode.ONE, Mode.VALUES)
        if array.address and not (row.many or column.many):
            address = _xl("PART", array.address, row.text, column.text)
            area = array.area
            if not (one and area and area.size <= 100_000 and not area.overlap(self.cell)):
                return Code("", True, address=address)
            # The common case avoids INDIRECT, which slows the engine down.
            own = self.cell.top - area.top + 1, self.cell.left - area.left + 1
            return Code(_xl("PICK", self._hoist(array.text), row.text, column.text, *own), address=address)
        text = self._value(array, Mode.ARRAY).text
        kept = self._hoist(text, text.replace("XL.LSQ(", "XL.KEEP_LSQ(", 1) if _is_lsq(array) else "")
        if mode is Mode.ONE:
            return Code(_xl("PICK", kept, row.text, column.text, 1, 1))
        return Code(_xl("PICK", kept, row.text, column.text), many=True)

    def _measure(self, name: str, nodes: list[fz.ASTNode], mode: Mode, context: _Context) -> Code:
        code = self._expression(nodes[0], Mode.ARRAY, context) if nodes else _fixed(self.cell)
        lengthwise, counted = name.startswith("ROW"), name.endswith("S")
        if counted and not code.address:
            return Code(_xl("LENGTH", code.text, int(lengthwise)))
        if not code.address:
            raise unsupported("a reference that is chosen in this way", "以这种方式选出的引用")
        if area := code.area:
            first, count = (area.top, area.shape[0]) if lengthwise else (area.left, area.shape[1])
            if counted or count == 1 or mode is Mode.ONE:
                return Code(str(count if counted else first))
            self.cut_short |= self.scope.cut(area) != area
        return Code(_xl("MEASURE", code.address, f'"{name}"'), many=not counted)

    def _call(self, name: str, nodes: list[fz.ASTNode], mode: Mode, context: _Context) -> Code:
        signature = SIGNATURES[name]
        if signature.repeated == "R" and name != "SUBTOTAL":
            kinds = signature.kinds(len(nodes))
        else:
            kinds = signature.kinds(len(nodes))
        if kinds is None:
            raise Refusal(refusals.ARGUMENTS, name=name)
        codes = [self._walk(node, _mode(kind, mode), context) for kind, node in zip(kinds, nodes, strict=True)]
        repeats = any(code.many and kind in "vtb" for kind, code in zip(kinds, codes, strict=True))
        many = repeats or signature.returns_array
        if name in OVERRIDES:
            return Code(_xl(name, *(code.text or _EMPTY for code in codes)), many)
        args = [
            _xl("CONCATENATE", code.text or '""') if kind == "t" else code.text
            for kind, code in zip(kinds, codes, strict=True)
        ]
        if any(code.many and kind in "vt" for kind, code in zip(kinds, codes, strict=True)):
            return Code(_xl("EACH", f'"{name}"', *(arg or "0" for arg in args)), True)
        return Code(f"{name}({','.join(args)})", many)


def _is_lsq(code: Code) -> bool:
    return code.rank == 9 and code.text.startswith("XL.LSQ(")


def _fixed(area: Area) -> Code:
    text = engine_ref(area)
    return Code(text, area.size > 1, area, f'"{text}"')


def crossing(area: Area, cell: Area) -> Area | None:
    """Implicit intersection: the one cell of `area` in the row or column of `cell`."""
    if area.size == 1:
        return area
    row = area.top if area.top == area.bottom else cell.top
    column = area.left if area.left == area.right else cell.left
    return Area(area.sheet, row, column, row, column) if area.holds(row, column) else None
