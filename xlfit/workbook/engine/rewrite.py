"""Rewrites a formula into one that the engine gets right.

Names, tables and shared formulas become A1 ranges, implicit intersection is spelled out, and what the engine lacks
becomes a call of one of the `callbacks`.

It is one recursive descent over the parsed formula. Each step is given a node, the `Mode` of the place where it stands
and the `Context` in which it was written, and returns a `Code`. A reference stays a reference until some place needs
its value, because ROW, OFFSET and their like never read its cells.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import formualizer as fz

from xlfit.registry import functions
from xlfit.workbook.address import LAST_ROW, Area, Position
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.code import (
    EMPTY_CELL,
    Code,
    Context,
    Mode,
    Passed,
    Reading,
    call,
    callback,
    converted,
    fixed,
    from_python,
    in_python,
    moving,
    operation,
)
from xlfit.workbook.engine.refusals import Refusal, unsupported
from xlfit.workbook.engine.scope import MANY_CELLS
from xlfit.workbook.engine.signatures import (
    ARRAYS,
    LISTS,
    RANGES,
    SCALARS,
    SIGNATURES,
    SKIPPED,
    Gives,
    Parameter,
    Takes,
)
from xlfit.workbook.limits import MOST_CELLS
from xlfit.workbook.links import bare_names

_MOST_CHARACTERS = 200_000  # names and variables that use others can grow exponentially when written out
_FUTURE = re.compile(r"^(?:_XL(?:FN|WS)\.)+")
_LOOKS_LIKE_ENGINE_CELL = re.compile(r"S\d+![A-Z]")
_BARE_COLUMN = re.compile(r"(\[\[#This Row],)([^\[\]]+)(?=])")  # as XlsxWriter spells it, and the parser refuses

_REFERENCE_OPERATORS = _RANGE, _UNION, _INTERSECTION = ":", ",", " "
_AS_FUNCTIONS = {"@": "SINGLE", "#": "ANCHORARRAY"}  # as a file spells these operators

_Nodes = list[fz.ASTNode]


@dataclass
class Rewriting(Reading):
    """The rewriting of one formula, and what was learnt on the way."""

    text: str = ""
    calls_lsq: bool = False
    spills_used: tuple[Area, ...] = ()
    _written: int = 0  # characters so far

    def write(self, formula: str, shift: Position, array: bool) -> None:
        """Set `text`; for an array formula that is the hidden cell which holds the array."""
        node, context, mode = self._parse(formula), Context(shift, {}), Mode.ARRAY if array else Mode.ONE

        def whole_formula() -> Code:
            if node.node_type() == "BinaryOp" and (sign := node.get_operator()) in ("+", "-"):
                # Only the last addition or subtraction of a formula drops binary noise.
                terms = [self._evaluated(child, mode, context) for child in node.children()]
                return in_python(
                    f"last {sign}", [Takes.NUMBER] * 2, terms, Gives.NUMBER, terms[0].many or terms[1].many
                )
            return self._evaluated(node, mode, context)

        code = self._checked(whole_formula, arrays_too=True)
        self.text = self._hide(code) if array else code.text

    def _parse(self, formula: str) -> fz.ASTNode:
        self._count(formula)
        if _LOOKS_LIKE_ENGINE_CELL.search(formula):
            self.is_movable = False
        if "#This Row]," in formula:
            formula = _BARE_COLUMN.sub(r"\1[\2]", formula)
        try:
            return fz.parse(f"={formula}")
        except (fz.ParserError, fz.TokenizerError):
            raise Refusal(refusals.UNREADABLE) from None

    def _count(self, text: str) -> None:
        self._written += len(text)
        if self._written > _MOST_CHARACTERS:
            raise Refusal(refusals.UNREADABLE)

    def _evaluated(self, node: fz.ASTNode, mode: Mode, context: Context) -> Code:
        """An expression whose value is needed."""
        return self._value(self._expression(node, mode, context), mode)

    def _expression(self, node: fz.ASTNode, mode: Mode, context: Context) -> Code:
        """Any expression. A reference comes back as it is: its cells may never be needed, as in ROW(A1)."""
        rewrite: Callable[[str, _Nodes, Mode, Context], Code]
        match node.node_type():
            case "Reference":
                first, *others = self._references(node.get_reference_string() or "", context)
                if others:
                    raise unsupported("a reference across sheets in this place", "此处跨工作表的引用")
                return first
            case "Literal":
                value = node.get_literal_value()
                if isinstance(value, float):
                    return Code(repr(value), Gives.NUMBER)
                return Code(node.to_formula()[1:], Gives.TEXT if isinstance(value, str) else Gives.VALUE)
            case "Array":
                return Code(node.to_formula()[1:], many=True)
            case "Omitted":
                return Code("")
            case "Function":
                name, rewrite = node.get_function_name(), self._function
            case "BinaryOp":
                name, rewrite = node.get_operator(), self._binary
            case "UnaryOp":
                name, rewrite = node.get_operator(), self._unary
            case _:
                raise Refusal(refusals.UNKNOWN_FUNCTION, name="LAMBDA")
        before = self._long_ranges
        code = self._checked(lambda: rewrite(name or "", node.children(), mode, context))
        if self._long_ranges > before and not code.address and self._is_repeated(code):
            return self._hidden(code)
        return code

    def _references(self, reference: str, context: Context) -> list[Code]:
        """One for each sheet that the reference spans."""
        if variable := context.variables.get(reference.upper()):
            self._count(variable.text or variable.address or "")
            return [variable]
        found = self.scope.resolve(reference, self.cell, context.shift)
        if not isinstance(found, str):
            self._note_reference(reference, found)
            return list(map(fixed, found)) or [Code("#VALUE!")]
        if found in context.names:
            raise Refusal(refusals.CYCLE)
        # A name's relative references are stored as seen from A1, and it is always computed as an array.
        self.is_movable = False
        inner = Context((self.cell.top - 1, self.cell.left - 1), {}, (*context.names, found))
        return [self._expression(self._parse(found), Mode.ARRAY, inner)]

    # Operators

    def _unary(self, sign: str, nodes: _Nodes, mode: Mode, context: Context) -> Code:
        if sign in _AS_FUNCTIONS:
            return self._function(_AS_FUNCTIONS[sign], nodes, mode, context)
        code = self._evaluated(nodes[0], mode.of(Takes.VALUE), context)
        if sign == "+":
            return code._replace(address=None, area=None)
        if sign == "%":
            return operation("/", code, Code("100.0", Gives.NUMBER))
        if code.many:
            return operation("-", Code("0.0", Gives.NUMBER), code)
        return Code("-" + converted(Takes.NUMBER, code).within(9), Gives.NUMBER, precedence=1)

    def _binary(self, sign: str, nodes: _Nodes, mode: Mode, context: Context) -> Code:
        if sign == "&":
            while nodes[0].get_operator() == "&":  # one call for a whole chain, which would nest too deeply
                nodes[:1] = nodes[0].children()
            return self._builtin("CONCATENATE", nodes, mode, context)
        if sign in _REFERENCE_OPERATORS:
            return self._joined(sign, *(self._located(node, mode, context) for node in nodes))
        return operation(sign, *(self._evaluated(node, mode.of(Takes.VALUE), context) for node in nodes))

    def _joined(self, sign: str, left: Code, right: Code) -> Code:
        """The range between two references, or their intersection."""
        self.is_movable = False
        if sign != _UNION and left.area and right.area and left.area.sheet == right.area.sheet:
            area = left.area.span(right.area) if sign == _RANGE else left.area.overlap(right.area)
            return fixed(area) if area else Code("#NULL!")
        if sign != _RANGE:
            raise unsupported("a union or intersection of ranges in this place", "此处区域的并集或交集")
        return moving(callback("SPAN", left.address, right.address))

    def _located(self, node: fz.ASTNode, mode: Mode, context: Context) -> Code:
        """An argument that must be a reference."""
        code = self._expression(node, mode.of(Takes.RANGE), context)
        if not code.address and not code.text.startswith("#"):
            raise unsupported("a reference that is chosen in this way", "以这种方式选出的引用")
        return code._replace(address=code.address or code.text)

    # Functions that take or give references

    def _function(self, written: str, nodes: _Nodes, mode: Mode, context: Context) -> Code:
        """A call. The functions that take or give references are not in `signatures`, and have their cases here."""
        name = _FUTURE.sub("", written.upper())
        if "LSQ_" in name and (bare := bare_names(f"{name}(")[:-1]) in functions():
            return self._lsq(bare, nodes, context)
        if name in SIGNATURES:
            return self._builtin(name, nodes, mode, context)

        def values(given: _Nodes, *defaults: str) -> list[Code]:
            """One value for each default, which stands in for an argument that is skipped or left out."""
            codes = [self._evaluated(node, mode.of(Takes.VALUE), context) for node in given] + [Code("")] * len(
                defaults
            )
            return [code if code.text else Code(default) for code, default in zip(codes, defaults, strict=False)]

        match name, len(nodes):
            case "INDEX", 4:
                raise unsupported("INDEX with an area number", "带区域序号的 INDEX")
            case "INDEX", 2 | 3:
                row, column = values(nodes[1:], "0", "0" if len(nodes) == 3 else EMPTY_CELL)
                return self._index(self._expression(nodes[0], Mode.ARRAY, context), row, column, mode)
            case "OFFSET", 3 | 4 | 5:
                moves = (move.text for move in values(nodes[1:], "0", "0", '""', '""'))
                return moving(callback("OFFSET", self._located(nodes[0], mode, context).address, *moves))
            case "INDIRECT", 1 | 2:
                reference, a1_style = values(nodes, '""', "1")
                return moving(callback("LOCATE", self._own_address, reference.text, a1_style.text))
            case "ROW" | "COLUMN", 0 | 1:
                return self._places(name, self._located(nodes[0], mode, context) if nodes else fixed(self.cell), mode)
            case "ROWS" | "COLUMNS", 1:
                code, axis = self._expression(nodes[0], Mode.ARRAY, context), int(name == "COLUMNS")
                return Code(callback("LENGTH", code.address or code.text, axis, int(bool(code.address))), Gives.NUMBER)
            case "SINGLE", 1:
                return self._evaluated(nodes[0], Mode.ONE, context)
            case "ANCHORARRAY", 1:
                return self._spill(self._located(nodes[0], mode, context).area)
            case "LET", count if count % 2:
                return self._let(nodes, context)
        raise Refusal(refusals.UNKNOWN_FUNCTION, name=name)

    def _index(self, array: Code, row: Code, column: Code, mode: Mode) -> Code:
        """INDEX, which gives a reference where it is given one, as in `A1:INDEX(A:A,9)`."""
        address, area = None, array.area
        # Where one element is wanted: the calling cell, and the row and column at which the array begins.
        own = ('""', 1, 1) if mode is Mode.ONE else ()
        if array.address and not (row.many or column.many):
            address = callback("PART", array.address, row.text, column.text)
            if area in self.moving_cells or (area and area.overlap(self.cell)):
                self.is_movable = False
            if area and mode.intersects and area.shape[0] == LAST_ROW:
                # The last row of a cut column is empty, and stands for all below it.
                area = area._replace(bottom=self.scope.extent[0])
                array, row = fixed(area), Code(f"MIN({converted(Takes.NUMBER, row).text},{area.bottom})")
            if mode is Mode.RANGE or not area or area.size >= 1_000_000 or area.overlap(self.cell):
                return moving(address)
            # Where the values will do there is no need for INDIRECT, which slows the engine down.
            own = (self._own_address, area.top, area.left) if mode.intersects else ()
        array = self._value(array, Mode.ARRAY)
        pick = callback("PICK", self._hide(array), row.for_python, column.for_python, *own)
        return from_python(pick, Gives.CELL, many=not own or row.many or column.many)._replace(address=address)

    def _places(self, name: str, reference: Code, mode: Mode) -> Code:
        """ROW or COLUMN. The engine gives only the first, and takes ROW(A1) in A1 for a cycle."""
        axis, area = int(name == "COLUMN"), reference.area
        self.is_movable = False
        if area and (area.shape[axis] == 1 or mode is Mode.ONE):
            return Code(str(area.left if axis else area.top), Gives.NUMBER)
        return from_python(callback("PLACES", reference.address, axis), Gives.NUMBER, many=True)

    def _spill(self, anchor: Area | None) -> Code:
        """`A1#`, the cells that a dynamic array fills."""
        spill = anchor and self.scope.spill(anchor)
        if not spill:  # what the cell's own array would be is not known
            raise unsupported("the spill of a cell that does not spill", "未溢出单元格的溢出区域")
        self.spills_used += (spill,)
        self.is_movable = False
        return fixed(spill)

    def _let(self, nodes: _Nodes, context: Context) -> Code:
        """Each variable is written out wherever it is used."""
        for variable, node in zip(nodes[:-1:2], nodes[1::2], strict=True):
            name, code = (variable.get_reference_string() or "").upper(), self._expression(node, Mode.ARRAY, context)
            context = context._replace(variables={**context.variables, name: code})
        return self._expression(nodes[-1], Mode.ARRAY, context)

    # The LSQ_ functions

    def _lsq(self, name: str, nodes: _Nodes, context: Context) -> Code:
        self.calls_lsq = True
        before = self._long_ranges
        open_lengths: set[int] = set()
        args = [self._lsq_argument(node, context, open_lengths) for node in nodes]
        if len(open_lengths) > 1:  # they would be padded to line up, although their rows are out of step
            raise Refusal(refusals.EMPTY_ROWS)
        marks = "".join(mark for mark, _ in args).rstrip(Passed.CELLS)
        result = callback("LSQ", f'"{name}"', f'"{marks}"', *(text for _, text in args))
        code = from_python(result, Gives.VALUE, functions()[name].returns_array)
        return self._hidden(code) if self._long_ranges > before else code

    def _lsq_argument(self, node: fz.ASTNode, context: Context, open_lengths: set[int]) -> tuple[Passed, str | None]:
        """How an argument is passed, and its text. The true length of an open range is added to `open_lengths`."""
        cuts = self._unchecked_cuts
        code = self._expression(node, Mode.ARRAY, context)
        area = code.area and self.scope.cut(code.area, self._longer)
        is_open = area != code.area
        if code.area and is_open:
            open_lengths.add(max(code.area.shape))
        if area and MANY_CELLS < area.size <= MOST_CELLS and self.scope.is_constant(area):
            self._long_ranges += 1
            return Passed.OPEN_ADDRESS if is_open else Passed.ADDRESS, fixed(area).address
        value = self._value(code, Mode.ARRAY, ignores_empties=True)
        if is_open:
            return Passed.OPEN_CELLS, value.text
        if area and area.size > 1 and self._is_repeated(value):
            return Passed.HANDLE, self._hide(value)
        may_be_open = not area and (code.address or self._unchecked_cuts > cuts)
        return Passed.MAYBE_OPEN if may_be_open else Passed.CELLS, value.text or EMPTY_CELL

    # The functions that have a signature

    def _builtin(self, name: str, nodes: _Nodes, mode: Mode, context: Context) -> Code:
        signature = SIGNATURES[name]
        parameters = signature.parameters(len(nodes))
        if parameters is None:
            raise Refusal(refusals.ARGUMENTS, name=name)
        if signature.is_list_of_ranges:
            codes = [piece for node in nodes for piece in self._pieces(node, mode, context)]
            kinds = [signature.fixed[0].kind] * len(codes)
            if name == "COUNTA":  # it counts a skipped argument, though no empty cell
                codes = [Code("0") if code.is_skipped else code for code in codes]
        else:
            pairs = zip(nodes, parameters, strict=True)
            codes = [self._expression(node, mode.of(parameter.kind), context) for node, parameter in pairs]
            kinds = _fill_skipped(name, parameters, codes)
        if name in ("SUMIF", "AVERAGEIF") and len(codes) == 3 and codes[0].area and (summed := codes[2].area):
            codes[2] = fixed(summed.resized(*codes[0].area.shape))  # only its first cell counts
            self.is_movable &= codes[2].area == summed
        if name in ("SUBTOTAL", "AGGREGATE") and any(self.scope.hides(code.area) for code in codes if code.many):
            raise unsupported(f"{name} over hidden rows", f"含隐藏行的 {name}")
        args = [self._argument(name, code, kind, mode) for kind, code in zip(kinds, codes, strict=True)]
        return call(name, kinds, args)

    def _argument(self, name: str, code: Code, kind: Takes, mode: Mode) -> Code:
        """The value of an argument, read as its kind asks."""
        if kind is Takes.STRICT_NUMBER and code.area and code.many:
            # Excel gives #VALUE! for a range, though not for an array.
            raise unsupported("this function on a range of several cells", "此函数对多单元格区域的运算")
        if kind in RANGES and code.address and not code.area:
            code = moving(code.address)  # SUM passes over text in a reference, but not in a value
        if kind is Takes.SEARCHED:
            # The two ranges of XLOOKUP must be equally long, empty cells and all.
            value = self._value(code, mode.of(kind), ignores_empties=name != "XLOOKUP")
            return value._replace(handle=self._hide(value))
        return self._value(code, mode.of(kind), ignores_empties=kind in LISTS)

    def _pieces(self, node: fz.ASTNode, mode: Mode, context: Context) -> Iterator[Code]:
        """SUM and its like take a union, or a reference across sheets, as so many arguments."""
        if node.get_operator() == _UNION:
            for child in node.children():
                yield from self._pieces(child, mode, context)
        elif reference := node.get_reference_string():
            yield from self._references(reference, context)
        else:
            yield self._expression(node, mode.of(Takes.RANGE), context)


def _fill_skipped(name: str, parameters: Sequence[Parameter], codes: list[Code]) -> list[Takes]:
    """Put into `codes` what skipped arguments count as, and return the kinds in which all are to be passed."""
    kinds = [parameter.kind for parameter in parameters]
    for place, (kind, optional) in enumerate(parameters):
        if not codes[place].is_skipped:
            continue
        if place in SKIPPED.get(name, {}):
            codes[place] = Code(str(SKIPPED[name][place]), Gives.NUMBER)
        elif optional and (kind in RANGES or kind in ARRAYS):
            kinds[place] = Takes.VALUE  # so that it stays empty, and does not become an array of one empty cell
        elif kind is Takes.STRICT_NUMBER or (optional and kind in SCALARS and kind is not Takes.VALUE):
            raise unsupported(f"{name} with a skipped argument", f"省略了参数的 {name}")
    return kinds
