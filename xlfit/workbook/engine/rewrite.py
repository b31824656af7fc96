"""Rewrites a formula into one that the engine gets right.

Names, tables and shared formulas become A1 ranges, implicit intersection is spelled out, and what the engine lacks
becomes a call of one of the `callbacks`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import formualizer as fz

from xlfit.registry import functions
from xlfit.workbook.address import Area, Position
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.calls import call, operation
from xlfit.workbook.engine.code import EMPTY, HIDDEN, Code, Context, Mode, fixed, in_python, moving, xl
from xlfit.workbook.engine.direct import MANY_CELLS
from xlfit.workbook.engine.refusals import Refusal, unsupported
from xlfit.workbook.engine.scope import Scope, engine_ref
from xlfit.workbook.engine.signatures import SIGNATURES
from xlfit.workbook.limits import MOST_CELLS
from xlfit.workbook.links import bare_names

_MOST_CHARACTERS = 200_000  # names and variables that use others can grow exponentially when written out
_FUTURE = re.compile(r"^(?:_XL(?:FN|WS)\.)+")
_BARE_COLUMN = re.compile(r"(\[\[#This Row],)([^\[\]]+)(?=])")  # as XlsxWriter spells it, and the parser refuses

_Nodes = list[fz.ASTNode]


@dataclass
class Rewriting:
    """The rewriting of one formula, and what was learnt on the way. `cell` is all of a legacy array's range."""

    scope: Scope
    cell: Area
    hidden_rows: dict[str, int]  # shared with other rewritings, so that equal arrays are computed once
    text: str = ""
    hidden: dict[int, str] = field(default_factory=dict)  # the formulas that it needs on the hidden sheet, by row
    calls_lsq: bool = False
    cut_short: bool = False  # a whole column was cut where that might show
    reads: set[Area] = field(default_factory=set)  # the ranges that the engine reads for it
    roams: bool = False  # it may read others too, through INDIRECT
    spills_used: tuple[Area, ...] = ()
    _written: int = 0

    def write(self, formula: str, shift: Position, array: bool) -> None:
        """Set `text`; for an array formula that is the hidden cell which holds the array."""
        node, context, mode = self._parse(formula), Context(shift, {}), Mode.ARRAY if array else Mode.ONE
        if node.node_type() == "BinaryOp" and node.get_operator() in ("+", "-"):
            code = in_python(f"last {node.get_operator()}", *(self._walk(n, mode, context) for n in node.children()))
        else:
            code = self._walk(node, mode, context)
        self.text = self._hoist(code).text if array else code.text

    def _parse(self, formula: str) -> fz.ASTNode:
        self._count(formula)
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

    def _hoist(self, code: Code) -> Code:
        text = xl("KEEP", code.text)
        row = self.hidden_rows.setdefault(text, len(self.hidden_rows) + 1)
        self.hidden[row] = text
        self.reads.add(Area(HIDDEN, row, 1, row, 1))
        return Code(f"{HIDDEN}!A{row}")

    def _walk(self, node: fz.ASTNode, mode: Mode, context: Context) -> Code:
        """An expression whose value is needed."""
        return self._value(self._expression(node, mode, context), mode)

    def _value(self, code: Code, mode: Mode, for_lsq: bool = False) -> Code:
        if code.area:
            area = code.area.crossing(self.cell) if mode.intersects else self.scope.cut(code.area)
            if area is None:
                return Code("#VALUE!")
            if area.overlap(self.cell):
                raise Refusal(refusals.CYCLE)
            if area.size > MOST_CELLS:
                raise Refusal(refusals.TOO_LARGE)
            self.cut_short |= area != code.area and not (mode.intersects or for_lsq)
            if not (for_lsq and self.scope.is_bulk_data(area)):
                self.reads.add(area)
            return code if area == code.area else fixed(area)
        if code.address and (not code.text or (code.many and mode is not Mode.ARRAY)):
            self.roams = True
            reach = xl("REACH", code.address, f'"{engine_ref(self.cell)}"', int(mode.intersects))
            # INDIRECT alone would turn any error into #VALUE!.
            return Code(f"IF({xl('FOUND', reach)},INDIRECT({reach}))", not mode.intersects)
        return Code(xl("FIRST", code.text)) if code.many and mode is Mode.ONE else code

    def _expression(self, node: fz.ASTNode, mode: Mode, context: Context) -> Code:
        """Any expression. A reference comes back as it is: its cells may never be needed, as in ROW(A1)."""
        match node.node_type():
            case "Reference":
                first, *others = self._references(node.get_reference_string() or "", context)
                if others:
                    raise unsupported("a reference across sheets in this place", "此处跨工作表的引用")
                return first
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

    def _references(self, reference: str, context: Context) -> list[Code]:
        """One for each sheet that the reference spans."""
        if variable := context.variables.get(reference.upper()):
            self._count(variable.text or variable.address or "")
            return [variable]
        found = self.scope.resolve(reference, self.cell, context.shift)
        if not isinstance(found, str):
            return list(map(fixed, found)) or [Code("#VALUE!")]
        if found in context.names:
            raise Refusal(refusals.CYCLE)
        # A name's relative references are stored as seen from A1, and it is always computed as an array.
        inner = Context((self.cell.top - 1, self.cell.left - 1), {}, (*context.names, found))
        return [self._expression(self._parse(found), Mode.ARRAY, inner)]

    def _unary(self, sign: str, nodes: _Nodes, mode: Mode, context: Context) -> Code:
        if sign in "@#":
            return self._function("SINGLE" if sign == "@" else "ANCHORARRAY", nodes, mode, context)
        code = self._walk(nodes[0], mode.of("v"), context)
        if self.scope.local_numbers and sign != "+":
            return in_python("/", code, Code("100.0" if sign == "%" else "-1.0"), many=code.many)
        return Code(f"{code.within(9)}%" if sign == "%" else sign + code.within(9), code.many, rank=1)

    def _binary(self, sign: str, nodes: _Nodes, mode: Mode, context: Context) -> Code:
        if sign == "&":
            while nodes[0].get_operator() == "&":  # one call for a whole chain, which would nest too deeply
                nodes[:1] = nodes[0].children()
            return self._builtin("CONCATENATE", nodes, mode, context)
        if sign not in ":, ":
            left, right = (self._walk(node, mode.of("v"), context) for node in nodes)
            return operation(sign, left, right, self.scope.local_numbers)
        left, right = (self._located(node, mode, context) for node in nodes)
        if sign != "," and left.area and right.area and left.area.sheet == right.area.sheet:
            area = left.area.span(right.area) if sign == ":" else left.area.overlap(right.area)
            return fixed(area) if area else Code("#NULL!")
        if sign != ":":
            raise unsupported("a union or intersection of ranges in this place", "此处区域的并集或交集")
        return moving(xl("SPAN", left.address, right.address))

    def _located(self, node: fz.ASTNode, mode: Mode, context: Context) -> Code:
        """An argument that must be a reference."""
        code = self._expression(node, mode.of("r"), context)
        if not code.address and not code.text.startswith("#"):
            raise unsupported("a reference that is chosen in this way", "以这种方式选出的引用")
        return code._replace(address=code.address or code.text)

    def _function(self, written: str, nodes: _Nodes, mode: Mode, context: Context) -> Code:
        name = _FUTURE.sub("", written.upper())
        if "LSQ_" in name and (bare := bare_names(f"{name}(")[:-1]) in functions():
            return self._lsq(bare, nodes, context)
        if name in SIGNATURES:
            return self._builtin(name, nodes, mode, context)

        def values(given: _Nodes, *defaults: str) -> list[Code]:
            codes = [self._walk(node, mode.of("v"), context) for node in given] + [Code("")] * len(defaults)
            return [code if code.text else Code(default) for code, default in zip(codes, defaults, strict=False)]

        match name, len(nodes):
            case "INDEX", 2 | 3:
                row, column = values(nodes[1:], "0", "0" if len(nodes) == 3 else EMPTY)
                return self._index(self._expression(nodes[0], Mode.ARRAY, context), row, column, mode)
            case "OFFSET", 3 | 4 | 5:
                moves = (move.text for move in values(nodes[1:], "0", "0", '""', '""'))
                return moving(xl("OFFSET", self._located(nodes[0], mode, context).address, *moves))
            case "INDIRECT", 1 | 2:
                return moving(xl("LOCATE", f'"{engine_ref(self.cell)}"', *(v.text for v in values(nodes, '""', "1"))))
            case "ROW" | "COLUMN", 0 | 1:
                return self._places(name, self._located(nodes[0], mode, context) if nodes else fixed(self.cell), mode)
            case "ROWS" | "COLUMNS", 1:
                code, axis = self._expression(nodes[0], Mode.ARRAY, context), int(name == "COLUMNS")
                return Code(xl("LENGTH", code.address or code.text, axis, int(bool(code.address))))
            case "SINGLE", 1:
                return self._walk(nodes[0], Mode.ONE, context)
            case "ANCHORARRAY", 1:
                anchor = self._located(nodes[0], mode, context).area
                spill = anchor and self.scope.spill(anchor)
                if not anchor or not spill:  # what the cell's own array would be is not known
                    raise unsupported("the spill of a cell that does not spill", "未溢出单元格的溢出区域")
                self.spills_used += (spill,)
                return fixed(spill)
            case "LET", count if count % 2:
                for variable, node in zip(nodes[:-1:2], nodes[1::2], strict=True):
                    new = {(variable.get_reference_string() or "").upper(): self._expression(node, Mode.ARRAY, context)}
                    context = context._replace(variables={**context.variables, **new})
                return self._expression(nodes[-1], Mode.ARRAY, context)
        raise Refusal(refusals.UNKNOWN_FUNCTION, name=name)

    def _lsq(self, name: str, nodes: _Nodes, context: Context) -> Code:
        self.calls_lsq = True
        open_ended, by_address, args, cells = "", "", [], 0
        for node in nodes:
            cut_before, self.cut_short = self.cut_short, False
            code = self._expression(node, Mode.ARRAY, context)
            from_whole, self.cut_short = self.cut_short and not code.address, self.cut_short or cut_before
            value = self._value(code, Mode.ARRAY, for_lsq=True)
            bulk = value.area is not None and self.scope.is_bulk_data(value.area)
            open_ended += "?" if from_whole else "-x"[value.area != code.area]
            by_address += "-x"[bulk]
            args.append(value.address if bulk else value.text or EMPTY)
            cells += value.area.size if value.area else 0
        text = xl("LSQ", f'"{name}"', f'"{open_ended.rstrip("-")}"', f'"{by_address.rstrip("-")}"', *args)
        if cells > MANY_CELLS:
            text = xl("WHOLE", self._hoist(Code(text)).text)
        return Code(text, functions()[name].returns_array)

    def _index(self, array: Code, row: Code, column: Code, mode: Mode) -> Code:
        address, area = None, array.area
        own = (1, 1) if mode is Mode.ONE else ()
        if array.address and not (row.many or column.many):
            address = xl("PART", array.address, row.text, column.text)
            if mode is Mode.RANGE or not area or area.size >= 1_000_000 or area.overlap(self.cell):
                return moving(address)
            # Where the values will do there is no need for INDIRECT, which slows the engine down.
            own = (self.cell.top - area.top + 1, self.cell.left - area.left + 1) if mode.intersects else ()
        kept = self._hoist(self._value(array, Mode.ARRAY))
        return Code(xl("PICK", kept.text, row.text, column.text, *own), many=not own, address=address)

    def _places(self, name: str, reference: Code, mode: Mode) -> Code:
        """ROW or COLUMN. The engine gives only the first, and takes ROW(A1) in A1 for a cycle."""
        axis, area = int(name == "COLUMN"), reference.area
        if area and (area.shape[axis] == 1 or mode is Mode.ONE):
            return Code(str(area.left if axis else area.top))
        return Code(xl("PLACES", reference.address, axis), many=True)

    def _builtin(self, name: str, nodes: _Nodes, mode: Mode, context: Context) -> Code:
        signature = SIGNATURES[name]
        if (kinds := signature.kinds(len(nodes))) is None:
            raise Refusal(refusals.ARGUMENTS, name=name)
        if signature[:2] == ("r", "R"):
            args = [self._argument(piece, "r", mode) for node in nodes for piece in self._pieces(node, mode, context)]
            return call(name, "r" * len(args), args)
        codes = [self._expression(node, mode.of(kind), context) for kind, node in zip(kinds, nodes, strict=True)]
        if name in ("SUMIF", "AVERAGEIF") and len(codes) == 3 and codes[0].area and (summed := codes[2].area):
            codes[2] = fixed(summed.resized(*codes[0].area.shape))  # only its first cell counts
        if name in ("SUBTOTAL", "AGGREGATE") and any(self.scope.hides(code.area) for code in codes if code.many):
            raise unsupported(f"{name} over hidden rows", f"含隐藏行的 {name}")
        return call(name, kinds, [self._argument(code, kind, mode) for kind, code in zip(kinds, codes, strict=True)])

    def _argument(self, code: Code, kind: str, mode: Mode) -> Code:
        if kind == "r" and code.address and not code.area:
            code = moving(code.address)  # SUM passes over text in a reference, but not in a value
        value = self._value(code, mode.of(kind))
        return self._hoist(value) if kind == "k" else value

    def _pieces(self, node: fz.ASTNode, mode: Mode, context: Context) -> Iterator[Code]:
        """SUM and its like take a union, or a reference across sheets, as so many arguments."""
        if node.get_operator() == ",":
            for child in node.children():
                yield from self._pieces(child, mode, context)
        elif reference := node.get_reference_string():
            yield from self._references(reference, context)
        else:
            yield self._expression(node, mode.of("r"), context)
