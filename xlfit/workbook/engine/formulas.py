"""Turns a formula into a Python function of the workbook's cells.

It is one recursive descent over the parsed formula. Each step is given a node and the `Mode` of the place where it
stands, and returns an `Expression`. A reference stays an `Area` until some place needs its value, because ROW, OFFSET
and their like never read its cells. No text of the workbook is ever run as code.

Formulas that differ only in their cells, as those down a column do, share one function. What the references of each
stand for are its *targets*.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import formualizer as fz
import numpy as np

from xlfit.registry import functions
from xlfit.text import Text
from xlfit.values import CellError
from xlfit.workbook.address import Area, Position
from xlfit.workbook.engine import references, refusals
from xlfit.workbook.engine.arrays import Array, Raw, apply
from xlfit.workbook.engine.calls import call_lsq, caller
from xlfit.workbook.engine.cells import Cells, Mode
from xlfit.workbook.engine.overrides import OVERRIDES
from xlfit.workbook.engine.overrides.maths import TESTS
from xlfit.workbook.engine.refusals import NA, VALUE, Refusal, unsupported
from xlfit.workbook.engine.scope import Scope
from xlfit.workbook.engine.signatures import ARRAYS, LISTS, RANGES, SCALARS, SIGNATURES, SKIPPED, Parameter, Takes
from xlfit.workbook.links import bare_names
from xlfit.workbook.sheet import CellFormula

# It gives a value, an Array, an Area, or for a reference across sheets a tuple of Areas.
Expression: TypeAlias = Callable[[Cells], Raw]
_Nodes: TypeAlias = list[fz.ASTNode]
_Variables: TypeAlias = Mapping[str, tuple[fz.ASTNode, "_Variables"]]  # of LET, each with those that it may use

_MOST_NODES = 50_000  # names and variables that use others can grow exponentially when written out
_FUTURE = re.compile(r"^(?:_XL(?:FN|WS)\.)+")
_RANDOM = re.compile(r"RAND(BETWEEN)?\(", re.IGNORECASE)
_BARE_COLUMN = re.compile(r"(\[\[#This Row],)([^\[\]]+)(?=])")  # as XlsxWriter spells it, and the parser refuses
# A cell or a range between operators. Strings and quoted names match too, so that what is in them is passed over.
_CELL = r"\$?[A-Z]{1,3}\$?[0-9]+"
_BEFORE, _AFTER = r"(?<![^-+*/^&=<>,\s(])", r"(?![^-+*/^&=<>,\s)%])"
_CELLS = re.compile(rf"""{_BEFORE}((?:\w+!|(?:'[^']*')+!)?{_CELL}(?::{_CELL})?){_AFTER}|"[^"]*"|'[^']*'""")
_STAND_IN = "'*'!A"  # with a number, it takes the place of such cells. No sheet can have this name.

_CHOICES = ("IF", "IFERROR", "IFNA", "CHOOSE")
_GIVE_A_CELL = ("INDEX", "VLOOKUP", "HLOOKUP", "LOOKUP", "XLOOKUP", "SWITCH", "FILTER", "LET", "SINGLE")


class Formula(NamedTuple):
    """A formula in its cell."""

    expression: Expression
    targets: tuple[Raw, ...]
    calls_lsq: bool
    is_random: bool
    nodes: int

    def compute(self, cells: Cells) -> Raw:
        """As a defined name, within another formula."""
        outer, cells.targets = cells.targets, self.targets
        result = self.expression(cells)
        cells.targets = outer
        return result

    def areas(self) -> Iterator[Area]:
        """The cells that it names, itself or through defined names."""
        for target in self.targets:
            if type(target) is Formula:
                yield from target.areas()
            elif target is not VALUE:
                yield from [target] if type(target) is Area else target


@lru_cache(maxsize=50_000)
def prepared(scope: Scope, cell: Area, stored: CellFormula) -> Formula | Text:
    """The formula, or why it is refused. Remembered, since the workbooks of a class have nearly the same formulas."""
    shift = cell.top - stored.origin[0], cell.left - stored.origin[1]
    try:
        if stored.kind == "table":
            raise unsupported("what-if data tables", "模拟运算表")
        return _bound(scope, cell, stored.text, shift, Mode.ONE if stored.kind == "plain" else Mode.ARRAY, ())
    except Refusal as refusal:
        return refusal.reason
    except (RecursionError, LookupError, ValueError, fz.ParserError, fz.TokenizerError):
        return refusals.UNREADABLE


def _bound(scope: Scope, cell: Area, text: str, shift: Position, mode: Mode, names: tuple[str, ...]) -> Formula:
    """The function of a formula, with its targets. `names` has the formulas of the defined names that led to it."""
    taken_out: list[str] = []

    def stand_in(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        taken_out.append(match[1])
        return f"{_STAND_IN}{len(taken_out)}"

    pattern = _BARE_COLUMN.sub(r"\1[\2]", text) if "[" in text else _CELLS.sub(stand_in, text)
    compiled = _compiled(pattern, mode, is_name=bool(names))
    targets: list[Raw] = []
    calls_lsq, is_random, nodes = compiled.calls_lsq, bool(_RANDOM.search(text)), compiled.nodes
    own_place = cell.top - 1, cell.left - 1  # a name's relative references are stored as seen from A1
    for reference in compiled.references:
        found = scope.resolve(taken_out[reference] if isinstance(reference, int) else reference, cell, shift)
        if isinstance(found, str) and (plain := _CELLS.fullmatch(found)) and plain[1] and found not in names:
            found = scope.resolve(found, cell, own_place)
        if isinstance(found, str):
            if found in names:
                raise Refusal(refusals.CYCLE)
            name = _bound(scope, cell, found, own_place, Mode.ARRAY, (*names, found))
            targets.append(name)
            calls_lsq, is_random = calls_lsq or name.calls_lsq, is_random or name.is_random
            nodes = _counted(nodes + name.nodes)
        else:
            targets.append(found[0] if len(found) == 1 else tuple(found) or VALUE)
    return Formula(compiled.expression, tuple(targets), calls_lsq, is_random, nodes)


def _counted(nodes: int) -> int:
    if nodes > _MOST_NODES:
        raise Refusal(refusals.UNREADABLE)
    return nodes


class _Compiled:
    """The function of a formula. `references` has, for each target, its text or the place of its stand-in."""

    def __init__(self, pattern: str, mode: Mode, is_name: bool) -> None:
        self.references: list[str | int] = []
        self.calls_lsq, self.nodes = False, 0
        self._variables: _Variables = {}
        node = fz.parse(f"={pattern}")
        if is_name:
            self.expression = self._expression(node, mode)
        elif node.node_type() == "BinaryOp" and (sign := node.get_operator()) in ("+", "-"):
            # Only the last addition or subtraction of a formula drops binary noise.
            terms = [self._value(child, mode) for child in node.children()]
            self.expression = _checked(_operation(f"last {sign}", *terms), arrays_too=True)
        else:
            self.expression = _checked(self._value(node, mode), arrays_too=True)

    def _expression(self, node: fz.ASTNode, mode: Mode) -> Expression:
        """Any expression. A reference comes back as it is."""
        self.nodes = _counted(self.nodes + 1)
        match node.node_type():
            case "Reference":
                return self._reference(node.get_reference_string() or "")
            case "Literal" | "Omitted":
                return _constant(_literal(node))
            case "Array":
                return _constant(_array_literal(node))
            case "Function":
                return self._function(_name(node), node.children(), mode)
            case "BinaryOp":
                return self._binary(node.get_operator() or "", node.children(), mode)
            case "UnaryOp":
                return self._unary(node.get_operator() or "", node.children(), mode)
        raise Refusal(refusals.UNKNOWN_FUNCTION, name="LAMBDA")

    def _value(self, node: fz.ASTNode, mode: Mode, ignores_empties: bool = False) -> Expression:
        """An expression whose value is needed."""
        expression = self._expression(node, mode)
        reference, slot = node.get_reference_string(), len(self.references) - 1

        def value(cells: Cells) -> Raw:
            found = expression(cells)
            return found if type(found) is float else cells.value(found, mode, ignores_empties)

        def cell(cells: Cells) -> Raw:
            try:
                return cells.single[cells.targets[slot]]
            except KeyError:
                return value(cells)

        if reference and reference.upper() not in self._variables:
            return cell
        return expression if _gives_a_value(node, mode) else value

    def _reference(self, reference: str) -> Expression:
        if variable := self._variables.get(reference.upper()):
            return self._within(*variable)
        slot, place = len(self.references), reference.removeprefix(_STAND_IN)
        self.references.append(int(place) - 1 if place.isdecimal() else reference)

        def target(cells: Cells) -> Raw:
            found = cells.targets[slot]
            return found.compute(cells) if type(found) is Formula else found

        return target

    def _within(self, node: fz.ASTNode, variables: _Variables) -> Expression:
        """A part of LET. Each variable is written out wherever it is used."""
        outer, self._variables = self._variables, variables
        expression = self._expression(node, Mode.ARRAY)
        self._variables = outer
        return expression

    def _unary(self, sign: str, nodes: _Nodes, mode: Mode) -> Expression:
        if sign in "@#":  # a file spells these operators as functions
            return self._function("SINGLE" if sign == "@" else "ANCHORARRAY", nodes, mode)
        value = self._value(nodes[0], mode.of(Takes.VALUE))
        if sign == "%":
            return _operation("/", value, _constant(100.0))
        return _operation("-", _constant(0.0), value) if sign == "-" else value

    def _binary(self, sign: str, nodes: _Nodes, mode: Mode) -> Expression:
        if sign == "&":
            while nodes[0].get_operator() == "&":  # one call for a whole chain, which would nest too deeply
                nodes[:1] = nodes[0].children()
            return self._function("CONCATENATE", nodes, mode)
        if sign == ",":
            raise unsupported("a union of ranges in this place", "此处区域的并集")
        if sign in (":", " "):
            join = references.span if sign == ":" else references.intersection
            return _of_references(join, *(self._expression(node, mode.of(Takes.RANGE)) for node in nodes))
        return _operation(sign, *(self._value(node, mode.of(Takes.VALUE)) for node in nodes))

    def _function(self, name: str, nodes: _Nodes, mode: Mode) -> Expression:
        """A call. The functions that take or give references are not in `signatures`, and have their cases here."""
        if "LSQ_" in name and (bare := bare_names(f"{name}(")[:-1]) in functions():
            self.calls_lsq = True
            return _checked(_lsq(bare, [self._expression(node, Mode.ARRAY) for node in nodes]))
        if name in SIGNATURES:
            return self._worksheet_function(name, nodes, mode)

        def values(given: _Nodes, *skipped: Raw) -> Iterator[Expression]:
            for node, default in zip(given, skipped, strict=False):
                yield _constant(default) if _is_skipped(node) else self._value(node, mode.of(Takes.VALUE))

        match name, len(nodes):
            case "INDEX", 4:
                raise unsupported("INDEX with an area number", "带区域序号的 INDEX")
            case "INDEX", 2 | 3:
                array = self._expression(nodes[0], Mode.ARRAY)
                return _of_references(references.index, array, *values(nodes[1:], 0.0, 0.0))
            case "OFFSET", 3 | 4 | 5:
                moves = values(nodes[1:], 0.0, 0.0, "", "")
                return _of_references(references.offset, self._expression(nodes[0], mode.of(Takes.RANGE)), *moves)
            case "INDIRECT", 1 | 2:
                return _of_references(references.indirect, *values(nodes, "", True))
            case "ROW" | "COLUMN", 0 | 1:
                places = partial(references.places, int(name == "COLUMN"), mode)
                return _of_references(places, *(self._expression(node, mode.of(Takes.RANGE)) for node in nodes))
            case "ROWS" | "COLUMNS", 1:
                length = partial(references.length, int(name == "COLUMNS"))
                return _of_references(length, self._expression(nodes[0], Mode.ARRAY))
            case "SINGLE", 1:
                return self._value(nodes[0], Mode.ONE)
            case "ANCHORARRAY", 1:
                return _of_references(references.spill, self._expression(nodes[0], Mode.ARRAY))
            case "LET", count if count % 2:
                variables = self._variables
                for variable, node in zip(nodes[:-1:2], nodes[1::2], strict=True):
                    if _RANDOM.search(node.to_formula()):  # each use would draw a number of its own
                        raise unsupported("a random number in LET", "LET 中的随机数")
                    variables = {**variables, (variable.get_reference_string() or "").upper(): (node, variables)}
                return self._within(nodes[-1], variables)
        raise Refusal(refusals.UNKNOWN_FUNCTION, name=name)

    def _worksheet_function(self, name: str, nodes: _Nodes, mode: Mode) -> Expression:
        """A call of a function that has a signature."""
        signature = SIGNATURES[name]
        nodes = list(_without_unions(nodes)) if signature.is_list_of_ranges else nodes
        parameters = signature.parameters(len(nodes))
        if parameters is None:
            raise Refusal(refusals.ARGUMENTS, name=name)
        kinds, args = [], []
        for place, (node, parameter) in enumerate(zip(nodes, parameters, strict=True)):
            if _is_skipped(node):
                kind, value = _skipped(name, place, parameter)
                args.append(_constant(value))
            else:
                kind = parameter.kind
                args.append(self._argument(name, node, kind, mode.of(kind)))
            kinds.append(kind)
        if name in ("SUMIF", "AVERAGEIF") and len(nodes) == 3 and not _is_skipped(nodes[2]):
            ranges = (self._expression(node, mode.of(Takes.RANGE)) for node in nodes[::2])
            summed = _of_references(references.summed, *ranges)
            args[2] = lambda cells: cells.value(summed(cells), Mode.ARRAY)
        if name == "IFS":
            otherwise = _constant(NA)
            for place in reversed(range(0, len(args), 2)):
                otherwise = _choice("IF", [*kinds[:2], Takes.BRANCH], [*args[place : place + 2], otherwise])
            return otherwise
        if name in _CHOICES:
            return _choice(name, kinds, args)
        if name in TESTS and mode is Mode.ONE:  # the most common of all, and they need no conversion
            return lambda cells: TESTS[name](args[0](cells))
        if name == "NA":
            return _constant(NA)
        call = caller(name, tuple(kinds))

        def function(cells: Cells) -> Raw:
            values = []
            for arg in args:  # quicker than a comprehension, which counts here
                values.append(arg(cells))
            return call(cells, values)

        return function if SCALARS.issuperset(kinds) else _checked(function)

    def _argument(self, name: str, node: fz.ASTNode, kind: Takes, mode: Mode) -> Expression:
        """The value of an argument, read as its kind asks."""
        if name in ("SUBTOTAL", "AGGREGATE") and kind not in SCALARS:
            return _of_references(partial(references.subtotalled, name), self._expression(node, mode))
        if SIGNATURES[name].is_list_of_ranges and (_may_be_cell(node) or not _gives_a_value(node, mode)):
            return partial(_listed, self._expression(node, mode), kind, mode, kind in LISTS and _may_be_cell(node))
        if kind is Takes.STRICT_NUMBER:
            return partial(_no_range, self._expression(node, mode), mode)
        # The two ranges of XLOOKUP must be equally long, empty cells and all.
        return self._value(node, mode, ignores_empties=kind is Takes.SEARCHED and name != "XLOOKUP")


_compiled = lru_cache(maxsize=10_000)(_Compiled)


# Reading the nodes


def _name(node: fz.ASTNode) -> str:
    return _FUTURE.sub("", (node.get_function_name() or "").upper())


def _is_skipped(node: fz.ASTNode) -> bool:
    return node.node_type() == "Omitted"


def _literal(node: fz.ASTNode) -> Raw:
    value: Raw = node.get_literal_value()
    if node.get_operator() in ("+", "-") and type(size := node.children()[0].get_literal_value()) is float:
        value = size if node.get_operator() == "+" else -size
    elif value is None and not _is_skipped(node):
        raise Refusal(refusals.UNREADABLE)
    if type(value) is str and not node.to_formula().startswith('="'):
        return CellError(value) if " " not in value else VALUE
    return apply(float, [value]) if type(value) is float else value


def _array_literal(node: fz.ASTNode) -> Array:
    height = re.sub('"[^"]*"', "", node.to_formula()).count(";") + 1
    return Array(np.array(list(map(_literal, node.children())), dtype=object).reshape(height, -1))


def _without_unions(nodes: _Nodes) -> Iterator[fz.ASTNode]:
    """SUM and its like take a union as so many arguments."""
    for node in nodes:
        yield from _without_unions(node.children()) if node.get_operator() == "," else [node]


def _gives_a_value(node: fz.ASTNode, mode: Mode) -> bool:
    """Whether an expression is sure to give no reference, and no array where the mode allows none."""
    if signature := SIGNATURES.get(_name(node)):
        return not (signature.returns_array and mode is Mode.ONE)
    return node.node_type() == "Literal" or node.get_operator() in OVERRIDES


def _may_be_cell(node: fz.ASTNode) -> bool:
    """Whether an expression may hand on what a cell holds."""
    name = _name(node)
    if name in _CHOICES or name == "IFS" or (node.node_type() == "UnaryOp" and node.get_operator() in ("+", "@")):
        return any(map(_may_be_cell, node.children()[name in ("IF", "CHOOSE") :]))
    return name in _GIVE_A_CELL or node.node_type() == "Reference"


def _skipped(name: str, place: int, parameter: Parameter) -> tuple[Takes, Raw]:
    """The kind in which a skipped argument is passed, and what it counts as."""
    kind, optional = parameter
    if place in SKIPPED.get(name, {}):
        return kind, float(SKIPPED[name][place])
    if SIGNATURES[name].is_list_of_ranges:
        return kind, 0.0 if name == "COUNTA" else None  # COUNTA counts it, though no empty cell
    if optional and (kind in RANGES or kind in ARRAYS):
        return Takes.VALUE, None  # so that it stays empty, and does not become an array of one empty cell
    if kind is Takes.STRICT_NUMBER or (optional and kind in SCALARS and kind is not Takes.VALUE):
        raise unsupported(f"{name} with a skipped argument", f"省略了参数的 {name}")
    return kind, None


# The pieces from which a formula's function is built


def _constant(value: Raw) -> Expression:
    return lambda _: value


def _operation(sign: str, left: Expression, right: Expression) -> Expression:
    is_arithmetic = sign[-1] in "+-*/^"
    call, of_numbers = caller(sign, (Takes.NUMBER if is_arithmetic else Takes.VALUE,) * 2), OVERRIDES[sign]
    can_fail = sign in "/^"

    def operation(cells: Cells) -> Raw:
        first, second = left(cells), right(cells)
        if type(first) is type(second) is float:  # most are, and they need no conversion
            result = apply(of_numbers, (first, second)) if can_fail else of_numbers(first, second)
            if can_fail or math.isfinite(result):
                return result
        return call(cells, [first, second])

    return operation


def _choice(name: str, kinds: Sequence[Takes], args: Sequence[Expression]) -> Expression:
    """IF and its like. Unless the first argument is an array, only the branch that it chooses is computed."""
    call, (first, *branches) = caller(name, tuple(kinds)), args
    is_if, is_iferror = name == "IF" and len(branches) == 2, name == "IFERROR"

    def choice(cells: Cells) -> Raw:
        test = first(cells)
        if is_if and type(test) is bool:
            return branches[not test](cells)
        if type(test) is Array:
            return call(cells, [test, *(branch(cells) for branch in branches)])
        if is_iferror:
            return branches[0](cells) if type(test) is CellError else test
        chosen = call(cells, [test, *branches])
        return chosen(cells) if callable(chosen) else chosen

    return choice


def _of_references(function: Callable[..., Raw], *args: Expression) -> Expression:
    return _checked(lambda cells: apply(function, [cells, *(arg(cells) for arg in args)]))


def _lsq(name: str, args: list[Expression]) -> Expression:
    def lsq(cells: Cells) -> Raw:
        cuts = cells.cuts
        found = [arg(cells) for arg in args]
        return call_lsq(cells, name, found, may_be_open=cells.cuts > cuts)

    return lsq


def _listed(expression: Expression, kind: Takes, mode: Mode, may_be_cell: bool, cells: Cells) -> Raw:
    """An argument of SUM or its like, which converts typed text but passes over text in a cell or an array."""
    found = expression(cells)
    if type(found) is tuple:
        return Array(np.concatenate([Array.of(cells.value(area, mode, kind in LISTS)).cells for area in found]))
    value = cells.value(found, mode, ignores_empties=kind in LISTS)
    if type(found) is Area and type(value) is not float:
        return Array.of(value)
    if may_be_cell and (value is None or type(value) is str or (type(value) is bool and kind != Takes.LOGICALS)):
        raise unsupported("a list in which IF or a lookup gives no number", "由 IF 或查找函数给出非数值的参数列表")
    return value


def _no_range(expression: Expression, mode: Mode, cells: Cells) -> Raw:
    """The functions from the Analysis ToolPak give #VALUE! for a range, though not for an array."""
    found = expression(cells)
    if type(found) is Area and found.size > 1:
        raise unsupported("this function on a range of several cells", "此函数对多单元格区域的运算")
    return cells.value(found, mode)


def _checked(expression: Expression, arrays_too: bool = False) -> Expression:
    """A value that comes from whole columns is computed twice, with less and with more of their empty rest."""

    def twice(cells: Cells) -> Raw:
        before = cells.cuts
        result = expression(cells)
        if cells.cuts == before or cells.longer or (type(result) is Array and not arrays_too):
            return result
        cells.longer = True
        longer = expression(cells)
        cells.longer, cells.cuts = False, before
        if _comparable(result) != _comparable(longer):
            raise Refusal(refusals.EMPTY_ROWS)
        return result

    return twice


def _comparable(found: Raw) -> Raw:
    return found.cells.tolist() if type(found) is Array else found
