"""A result whose formula the student types into a cell, with its uncertainty by Kragten's spreadsheet method.

The formula is filled across columns in each of which one input is raised by its standard uncertainty. The changes of
the result are then added in quadrature (Eurachem/CITAC, Quantifying Uncertainty in Analytical Measurement, appendix E).
A last column raises nothing, and so shows whether the same formula was filled across.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from xlfit.core.formula import Binary, Formula, Name, Negate, on_paper, parse
from xlfit.core.formula.tree import walk
from xlfit.errors import InputError
from xlfit.labs.constants import COMBINED, LIMIT, MEAN, TYPE_A, TYPE_B, FarReadings, constant_steps
from xlfit.labs.lab import CellLaw, Constant, Entries
from xlfit.labs.methods.base import Method
from xlfit.labs.propagation import Component, stating_steps
from xlfit.labs.results import results_table, stated_in_full, stated_texts
from xlfit.labs.schema import TEXTS, Section, is_text
from xlfit.labs.sections import UNIT, Chapter, Entry, Field, Item, OwnFormula, Result, Styled, Table, Value
from xlfit.steps.model import Ref, Source, Step, conditions, formula, known, renamed, value_of
from xlfit.steps.words import Case, FirstOf, Named, Words
from xlfit.text import NO_NAME, Text

_TITLE = Text("A result by your own formula", "用自己的公式求结果")
_QUANTITY, _SYMBOL = Text("Quantity {n}", "第 {n} 个量"), Text("Symbol", "符号")
_READING = Text("Reading {n}", "读数 {n}")
_SHOWN: dict[str, Words] = {"value": MEAN, "type_a": TYPE_A, "type_b": TYPE_B.format(divisor="√3"), "u": COMBINED}
_HOW = Text(
    "Type your formula into the first shaded cell, by clicking the cells above it, with no $ signs. Fill it across to "
    "the last. Each column raises one input by its u, and u of the result is the changes added in quadrature.",
    "在第一个带底色的单元格中输入公式：引用其正上方的单元格，不要带 $ 号，再向右填充到最后一格。"
    "每列把一个输入量增大 u，结果的各改变量按方和根合成，即为其不确定度。",
)
_MEASURED, _CHECK = Text("Measured", "测量值"), Text("Check", "校验")
_FORMULA, _CHANGE = Text("Your formula", "公式"), Text("Change", "改变量")
_RESULT, _ON_PAPER = Text("Result’s symbol", "结果的符号"), Text("In symbols", "用符号表示")
_NO_FORMULA = Text(
    "No result yet. Type your readings, and a formula that gives a number.",
    "尚无结果。请输入数据，以及能算出数值的公式。",
)
_NOT_FILLED = Text(
    "No result of your formula: fill it across from its first cell to the last, using only the cells above it. ",
    "公式没有结果：请只引用其正上方的单元格，并从第一格向右填充到最后一格。",
)
_UNUSED = Text(
    "No result of your formula: it does not follow {what}. Take out any $ signs, or clear what it does not need. ",
    "公式没有结果：它不随{what}而变。请去掉其中的 $ 号，或清除用不到的量。",
)
_UNREAD = Text("Your formula cannot be followed: {why}", "无法处理所输入的公式：{why}")
_OTHER_CELLS = Text(
    "it may use only the cells above it, with no $ signs.", "公式只能引用其正上方的单元格，且不能带 $ 号。"
)
_SIGNED_POWER = Text(
    "a cell reads -x^2 as (-x)^2. Put in the brackets that you mean.",
    "单元格把 -x^2 当作 (-x)^2，请加上括号以表明原意。",
)
ALONE = Text("is for a live report of a lab with no parts.", "只适用于不分部分的实验，且不能用作练习。")


def read_law(text: str, symbols: Sequence[str]) -> Formula:
    """A student's formula in these symbols, or an InputError that says why a cell might read it otherwise."""
    if "REF" in text:
        raise InputError(_UNREAD.format(why=_OTHER_CELLS))
    try:
        law, bracketed = parse(text), parse(text.replace("(", "(0+").replace("(0+)", "()"))
    except InputError as error:
        raise InputError(_UNREAD.format(why=error.message)) from None
    if not set(law.names) <= set(symbols):
        raise InputError(_UNREAD.format(why=_OTHER_CELLS))
    negated = (node.operand for node in walk(bracketed.tree) if isinstance(node, Negate))
    if any(isinstance(node, Binary) and node.operator == "^" for node in negated):
        raise InputError(_UNREAD.format(why=_SIGNED_POWER))
    return law


@dataclass(frozen=True)
class FormulaValue(Source):
    """What the student's formula gives in one `column`, from the steps `above` it. It is parsed, and never run."""

    column: int
    above: tuple[Ref, ...]

    def value(self, working: Any) -> float:
        cells = working.measured.entries.get("formula", ())
        cell = cells[self.column] if self.column < len(cells) else None
        if not isinstance(cell, CellLaw):
            return cell if isinstance(cell, float) else math.nan
        if len({each for each in cells if isinstance(each, CellLaw)}) > 1:
            raise InputError(_NOT_FILLED)
        values = {f"q{n}": working[step] for n, step in enumerate(self.above, 1)}
        return value_of(read_law(cell, list(values)), values)

    def plain(self, cells: Any) -> str:
        cell = f"INDEX([formula],1,{self.column + 1})"
        return f"IF(ISNUMBER({cell}),{cell},NA())"


class Kragten:
    """Adds to a `method` so many `quantities` that the student names, each with room for some `readings`.

    The formula may use the `fitted` steps too. Each of those has the changes that a column makes to all of them; such
    columns must be independent. The steps `own_value` and `own_u` have a value once none of the `faults` applies.
    """

    def __init__(self, method: Method, quantities: int, readings: int, fitted: Mapping[Ref, Mapping[Ref, str]]) -> None:
        self.method, self.fitted = method, list(fitted)
        first = len(method.lab.constants) + 1
        self.numbers = range(first, first + quantities)
        self.symbols: list[Words] = [*fitted, *(Named(f"symbol_{n}", f"q{n}") for n in self.numbers)]
        self.inputs = [*fitted, *(f"value_{n}" for n in self.numbers)]
        self.components: list[Component] = []
        self.faults: list[Case] = []
        self._declare_columns([{}, *fitted.values(), *({f"value_{n}": f"u_{n}"} for n in self.numbers), {}])
        for column, n in enumerate(self.numbers, 1 + len(fitted)):
            self._declare_quantity(n, column, readings)
        method.input_tables.append(self._input_table(readings))
        self.names = [Field(name, NO_NAME, name) for name in ("own_symbol", "own_unit", "own_law")]
        method.fields += self.names
        self._declare_result()

    def _declare_columns(self, changes: Sequence[Mapping[Ref, str]]) -> None:
        self.cells: list[OwnFormula] = []
        for column, change in enumerate(changes):
            above = tuple(f"own_{column}_{name}" for name in self.inputs)
            for step, name in zip(above, self.inputs, strict=True):
                self.method.define(step, f"{name}+{change[name]}" if name in change else name)
            self.cells.append(OwnFormula(f"own_{column}", above=above))
            self.method.add(Step(f"own_{column}", source=FormulaValue(column, above)))
            self.method.define(f"change_{column}", f"own_{column}-own_0")

    def _declare_quantity(self, n: int, column: int, readings: int) -> None:
        """As a constant, but it may have one reading only, or none."""
        method, label = self.method, _QUANTITY.format(n=n)
        method.add(*constant_steps(Constant(f"q{n}", n, readings=2)))
        method.summarise(f"scatter_{n}", "SUM", f"spread_{n}")
        method.define(f"type_a_{n}", f"scatter_{n}/SQRT(count_{n})")
        method.define(f"dof_of_{n}", f"MAX(count_{n}-1,1)")
        method.define(f"unused_{n}", "1", f"u_{n}>0", f"change_{column}=0")
        for kind, dof in (("type_a", f"dof_of_{n}"), ("type_b", "")):
            if_any = method.define(f"share_{kind}_{n}_if_any", f"change_{column}*{kind}_{n}/u_{n}")
            share = method.summarise(f"share_{kind}_{n}", "SUM", if_any)
            self.components.append(Component(formula(share), dof))
        self.faults.append(Case(known(f"unused_{n}"), _UNUSED.format(what=Text(label.en.lower(), label.zh))))
        if readings > 2:
            method.cautions.append(Case(conditions(f"count_{n}>2"), FarReadings(f"constant_{n}", label)))

    def _declare_result(self) -> None:
        count, method = len(self.cells), self.method
        squares = [f"change_{column}^2" for column in range(1, count - 1)]
        method.summarise("own_count", "COUNT", *(cell.step for cell in self.cells))
        method.define("own_is_filled", "1", f"own_count={count}", f"own_{count - 1}=own_0")
        method.summarise("own_filled", "COUNT", "own_is_filled")
        if self.fitted:
            method.define("own_fit", f"SQRT({'+'.join(squares[: len(self.fitted)])})")
            self.components.append(Component(formula("own_fit"), method.fittings[0].dof))
            method.define("unused_fit", "1", "own_fit=0", "b_sd>0")
            self.faults.append(Case(known("unused_fit"), _UNUSED.format(what=Text("the fit", "拟合结果"))))
        method.summarise("own_unused", "COUNT", *(name for each in self.faults for name in each.when[0].names))
        self.faults.insert(0, Case(conditions("own_count>0", "own_filled=0"), _NOT_FILLED))
        sound = conditions("own_filled=1", "own_unused=0")
        method.add(Step("own_value", formula=formula("own_0"), kind="result", when=sound))
        method.define("own_u", f"SQRT({'+'.join(squares)})", "own_value=own_value")

    @property
    def result(self) -> Result:
        return Result("f", NO_NAME, Named("own_unit"), Name("f"), label=Named("own_symbol", "f"))

    def _input_table(self, readings: int) -> Table:
        rows: list[list[Item]] = []
        for head, kind in ((_SYMBOL, "symbol"), (UNIT, "unit")):
            cells = [Field(f"{kind}_{n}", NO_NAME, f"quantity_{kind}s", place) for place, n in enumerate(self.numbers)]
            self.method.fields += cells
            rows.append([head, *cells])
        labels = {n: _QUANTITY.format(n=n) for n in self.numbers}
        for reading in range(1, readings + 1):
            rows.append([_READING.format(n=reading), *(Entry(f"constant_{n}", labels[n]) for n in labels)])
        rows.append([LIMIT, *(Entry(f"limit_{n}", labels[n], least=0) for n in labels)])
        return Table((), ("", *labels.values()), rows)

    def tables(self, shown: Sequence[str]) -> list[Table | Styled]:
        """Some steps of the quantities, and then Kragten's table."""
        steps: list[list[Item]] = [[_SHOWN[name], *(Value(f"{name}_{n}") for n in self.numbers)] for name in shown]
        symbol, unit, law = self.names
        names: list[Item] = [Styled(_RESULT, "text"), symbol, Styled(UNIT, "caption"), unit]
        rows: list[list[Item]] = [
            [each, *(Value(cell.above[row], block="" if n else "own_inputs") for n, cell in enumerate(self.cells))]
            for row, each in enumerate(self.symbols)
        ]
        heads: Sequence[Words] = ("", _MEASURED, *((each, " + u") for each in self.symbols), _CHECK)
        changes: list[Item] = [_CHANGE, "", *(Value(f"change_{column}") for column in range(1, len(self.cells)))]
        return [
            Table((), (), steps),
            Table((1.5, 1, 1, 1, 1.5, 3), (), [[*names, Styled(_ON_PAPER, "caption"), law]]),
            Styled(_HOW, "note"),
            Table((), heads, [*rows, [_FORMULA, *self.cells]]),
            Table((), (), [changes]),
        ]

    def beside_the_results(self) -> tuple[Chapter, Words]:
        """For a method that has results of its own: a chapter, and a line for the box."""
        names = {"value": "own_value", "sd": "own_u", "expanded": "own_expanded", "factor": "own_factor"}
        result = replace(self.result, relative="own_relative", stated="own_words", **names)  # type: ignore[arg-type]
        self.method.add(*stating_steps(result, self.components))
        self.method.texts |= stated_texts(result, may_be_exact=False)
        line = FirstOf((*self.faults, Case(known(result.value), (result.label, " = ", stated_in_full(result)))))
        return Chapter(_TITLE, [*self.method.input_tables, *self.tables(["u"]), results_table([result], "own_")]), line


class Measurement(Method, name="measurement"):
    column_counts = range(0)
    example_keys = ("symbols", "their_units", "quantities", "limits", "formula", "result")

    def declare(self) -> None:
        if self.exercise or self.lab.id:
            raise self.lab.keys.fault("method", ALONE)
        self.own = own = Kragten(self, 6, 10, {})
        value, sd = Step("result_1", formula=formula("own_value")), Step("result_sd_1", formula=formula("own_u"))
        self.add_result(own.result, value, sd, components=own.components)
        self.obstacles += [Case(conditions("own_count=0"), _NO_FORMULA), *own.faults]

    def chapters(self) -> Iterator[Chapter]:
        yield Chapter(_TITLE, self.own.tables(list(_SHOWN)))
        yield self.result_chapter()

    def example_entries(self, example: Section) -> Entries:
        """The `formula` is in the `symbols`, and `result` has the result's symbol and its unit."""
        symbols, units, result = (example.items(key, TEXTS, is_text, 6) for key in ("symbols", "their_units", "result"))
        entries: dict[str, Any] = {"quantity_symbols": symbols, "quantity_units": units}
        quantities, limits = example.section("quantities", symbols), example.section("limits", symbols)
        for n, symbol in enumerate(symbols, 1):
            entries |= {f"constant_{n}": quantities.numbers(symbol, 10), f"limit_{n}": [limits.number(symbol, 0)]}
        if symbols:
            law = example.formula("formula", symbols, ())
            in_cells = renamed(law, {symbol: f"q{n}" for n, symbol in enumerate(symbols, 1)})
            entries |= {"formula": [CellLaw(in_cells.text)] * len(self.own.cells), "own_law": [on_paper(law.tree)]}
        return entries | {name: [text] for name, text in zip(("own_symbol", "own_unit"), result, strict=False)}
