"""The figures that a result's formula takes from a table's columns: a mean, a peak, an end point and the like.

Each is declared as steps over the rows that meet some conditions. The rows may have gaps, and need not be in order.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.formula import Call, Formula, Name, Node, on_paper
from xlfit.core.formula.tree import mapped
from xlfit.labs.constants import MEAN, MEAN_OF, TYPE_A, TYPE_A_OF
from xlfit.labs.propagation import Estimate
from xlfit.labs.sections import QUANTITY, Guide, Item, Piece, Question, Table, Value
from xlfit.steps.fitting import Series
from xlfit.steps.model import Ref, Source, Step, Summary, SummaryFunction, conditions, formula, known, renamed
from xlfit.steps.words import Case
from xlfit.text import Text

if TYPE_CHECKING:
    from xlfit.labs.methods.base import Method

# The fewest and the most arguments of each function. The first two are columns.
FUNCTIONS = dict.fromkeys(("MEAN", "SD", "MAX", "MIN", "FIRST", "LAST"), (1, 1))
FUNCTIONS |= {"X_AT_MAX": (2, 2), "STEEPEST": (2, 2), "INTERP": (3, 4)}
_SUMMARIES: dict[str, SummaryFunction] = {"SD": "STDEV", "MAX": "MAX", "MIN": "MIN"}
# An exercise asks for a calculated column in so many rows.
_MOST_ROWS_ASKED = 30

_NO_COLUMN = Text("must give {function} the symbols of columns.", "中 {function} 的参数应为数据列的符号。")
_BARE_COLUMN = Text(
    "uses the column {symbol}, which has a value in each row. Take one figure from it, such as MEAN({symbol}).",
    "用到的 {symbol} 是数据列，每行各有一个值。请从中取一个数，如 MEAN({symbol})。",
)
_TOO_FEW = Text("No result yet. {call} needs two complete rows.", "尚无结果。{call} 至少需要两行完整的数据。")
_OUTSIDE = Text("No result: {call} lies outside the readings.", "没有结果：{call} 超出了数据的范围。")
_TWICE = Text(
    "No result: down the table, {symbol} passes the place of {call} more than once. Put the rows in order. "
    "Around a peak, the lab file must choose a side.",
    "没有结果：表中的 {symbol} 不止一次经过 {call} 所在的位置。请按顺序排列各行；若有峰，实验文件须指明取哪一侧。",
)
_AT_AN_END = Text(
    "No result: {call} needs readings on both sides of the steepest step.", "没有结果：{call} 需要突跃两侧的数据。"
)
_SPREAD = Text("Standard deviation s", "标准差 s")
_IN_ROW = Text("{symbol} in row {row}", "第 {row} 行的 {symbol}")


@dataclass(frozen=True)
class RowNumber(Source):
    """The series 1, 2, 3, …, as long as the series `beside` it."""

    beside: Ref

    def value(self, working: Any) -> Floats:
        return np.arange(1.0, len(working.column(self.beside)) + 1)

    def plain(self, cells: Any) -> str:
        return f"[@{cells.rows.row}]"


@dataclass(frozen=True)
class InRow(Source):
    """A series in one `row`, counted from 1. Only an exercise has such steps, and it has no formulas."""

    series: Ref
    row: int

    def value(self, working: Any) -> float:
        values = working.column(self.series)
        return float(values[self.row - 1]) if self.row <= len(values) else math.nan


@dataclass(frozen=True)
class NextLarger(Source):
    """In each row, the least of all the values of the series `x` that is above the row's own."""

    x: Ref

    def value(self, working: Any) -> Floats:
        levels = np.append(np.unique(working.numbers(self.x)), [math.nan, math.nan])
        return np.asarray(levels[np.searchsorted(levels[:-1], working.column(self.x), side="right")])

    def plain(self, cells: Any) -> str:
        return f"IF(ISNUMBER([@{self.x}]),LARGE([{self.x}],RANK([@{self.x}],[{self.x}])-1),NA())"


@dataclass(frozen=True)
class MeanAt(Source):
    """In each row, the mean of `y` over all the rows whose `x` is this row's value of the series `at`."""

    y: Ref
    x: Ref
    at: Ref

    def value(self, working: Any) -> Floats:
        y, x = working.column(self.y), working.column(self.x)
        return np.array([math.nan if math.isnan(at) else y[x == at].mean() for at in working.column(self.at)])

    def plain(self, cells: Any) -> str:
        return f"IF(ISNUMBER([@{self.at}]),AVERAGEIF([{self.x}],[@{self.at}],[{self.y}]),NA())"


class ColumnFigures:
    """Adds to a `method` the steps of each figure that its results use. `row` is the series of the rows' numbers."""

    def __init__(self, method: "Method") -> None:
        self.method, self.add = method, method.add
        self.questions: list[Question] = []
        self.row_questions: list[Question] = []
        self._steps: dict[Call, Ref] = {}
        self.means: dict[Ref, Series] = {}
        self._rows_asked = range(1, min(method.lab.rows, _MOST_ROWS_ASKED) + 1) if method.exercise else range(0)
        for series in list(method.readings.values())[:1]:
            self.add(Series("row_number", source=RowNumber(series.name)))

    def over_rows(self, name: str, function: SummaryFunction, value: str | Formula, *tests: str) -> Ref:
        """Add the step `name`: a function of some `value` over the rows in which the `tests` hold."""
        each = formula(value) if isinstance(value, str) else value
        self.add(Series(f"{name}_each", formula=each, when=conditions(*tests)))
        return self.method.summarise(name, function, f"{name}_each")

    def ask_rows(self, series: Series, law: Formula) -> None:
        """In an exercise each cell of a calculated column is a step, which follows from the others of its row."""
        columns = {symbol: each for symbol, each in self.method.columns.items() if symbol in law.names}
        for row in self._rows_asked:
            for symbol, each in columns.items():
                if each.is_typed:
                    self.add(Step(f"{each.name}_row_{row}", source=InRow(each.name, row), symbol=symbol))
            own = {symbol: f"{each.name}_row_{row}" for symbol, each in columns.items()}
            name, label = f"{series.name}_row_{row}", _IN_ROW.format(symbol=series.symbol, row=row)
            self.add(Step(name, label, renamed(law, self.method.names | own), symbol=str(series.symbol)))
            asked = Question(name, name, "value", label, f"answer_{series.name}", row - 1, series.unit)
            self.row_questions.append(asked)

    def in_steps(self, law: Node, names: Mapping[str, Ref], key: str) -> Formula:
        """The formula under a `key` of the lab file, with a step in place of each figure and each of the `names`."""
        columns, fault = self.method.columns, self.method.lab.keys.fault
        in_a_row = {**names, **{symbol: series.name for symbol, series in columns.items()}}

        def spelt(node: Node) -> Node:
            if isinstance(node, Name):
                if node.name not in names:
                    raise fault(key, _BARE_COLUMN.format(symbol=node.name))
                return Name(names[node.name])
            if not (isinstance(node, Call) and 0 < len(node.arguments) <= FUNCTIONS.get(node.function, (0, 0))[1]):
                return mapped(node, spelt)
            symbols = [each.name if isinstance(each, Name) else "" for each in node.arguments[:2]]
            if not all(symbol in columns for symbol in symbols):
                raise fault(key, _NO_COLUMN.format(function=node.function))
            further = zip(node.arguments[2:], (names, in_a_row), strict=False)
            return Name(self.figure(node, *(self._written_out(self.in_steps(*each, key)) for each in further)))

        return Formula.of(spelt(law))

    def _written_out(self, at: Formula) -> Formula:
        """With its formula in place of each of this part's results, which are withheld until the figures are there."""
        for step in (self.method.steps[result.value] for result in reversed(self.method.results)):
            at = renamed(at, {step.name: step.formula or step.name})
        return at

    def figure(self, call: Call, at: Formula | None = None, where: Formula | None = None) -> Ref:
        """The step of a function of columns. An interpolation is `at` some x, among the rows `where` a test holds."""
        if call in self._steps:
            return self._steps[call]
        name = self._steps[call] = f"figure_{len(self._steps) + 1}"
        y, x = self._columns_of(call)
        if where:
            y = Series(f"{name}_rows", formula=formula(y.name), when=(formula("IF(test,1,0)", test=where),))
            self.add(y)
        shown, both = on_paper(call), (f"{x.name}={x.name}", f"{y.name}={y.name}")
        count = self.over_rows(f"{name}_count", "COUNT", y.name, *both)
        self.method.obstacles.append(Case(conditions(f"{count}<2"), _TOO_FEW.format(call=shown)))
        if call.function == "MEAN":
            self._mean(name, y)
            return name
        match call.function:
            case "SD" | "MAX" | "MIN":
                self.method.summarise(f"{name}_y", _SUMMARIES[call.function], y.name)
                self.over_rows(f"{name}_row", "MIN", "row_number", f"{y.name}={name}_y")
            case "FIRST" | "LAST":
                row = self.over_rows(f"{name}_row", "MIN" if call.function == "FIRST" else "MAX", "row_number", *both)
                self.over_rows(f"{name}_y", "MAX", y.name, f"row_number={row}")
            case "X_AT_MAX":
                self.over_rows(f"{name}_y", "MAX", y.name, *both)
                row = self.over_rows(f"{name}_row", "MIN", "row_number", f"{y.name}={name}_y", *both)
                self.over_rows(f"{name}_x", "MAX", x.name, f"row_number={row}")
            case "STEEPEST":
                self._steepest(name, y, x, shown)
            case _:
                self.add(Step(f"{name}_x", formula=at))
                self._require_one_passage(name, y, x, shown)
        if call.function in ("STEEPEST", "INTERP"):
            self._interpolate(name, y, x, shown)
        axis = "x" if call.function in ("X_AT_MAX", "STEEPEST") else "y"
        self.add(Step(name, formula=formula(f"{name}_{axis}"), symbol=shown))
        return name

    def _columns_of(self, call: Call) -> tuple[Series, Series]:
        """y and x. A function of one column has it as both."""
        columns = [self.method.columns[each.name] for each in call.arguments[:2] if isinstance(each, Name)]
        return columns[0], columns[-1]

    def _mean(self, name: str, series: Series) -> None:
        """A mean has the type A uncertainty s/√n, and follows the errors that all its rows share (GUM, 4.2.3).

        Two means of the same rows have the covariance of GUM, 5.2.3.
        """
        method, symbol, values = self.method, str(series.symbol), [series.name]
        if self._rows_asked and not series.is_typed:  # so that it follows from a student's own figures
            self.over_rows(f"{name}_rest", "COUNT", series.name, f"row_number>{self._rows_asked[-1]}")
            values = [*(f"{series.name}_row_{row}" for row in self._rows_asked), f"{name}_rest_each"]
        label, type_a = MEAN_OF.format(symbol=symbol), TYPE_A_OF.format(symbol=symbol)
        self.add(
            Step(name, label, source=Summary("AVERAGE", tuple(values)), symbol=f"mean({symbol})"),
            Step(f"{name}_spread", _SPREAD, source=Summary("STDEV", tuple(values)), kind="uncertainty", symbol="s"),
            Step(f"{name}_n", formula=formula(f"{name}_count"), kind="count", symbol="n"),
            Step(f"{name}_sd", type_a, formula(f"{name}_spread/SQRT({name}_n)"), kind="uncertainty"),
            Step(f"{name}_dof", formula=formula(f"{name}_n-1"), kind="count"),
        )
        covariances = {other: f"{name}_cov_{other}" for other in self.means}
        for other, step in covariances.items():
            products = f"({series.name}-{name})*({self.means[other].name}-{other})"
            scale = f"SQRT({name}_n*{name}_dof*{other}_n*{other}_dof)"
            method.define(step, f"total/{scale}", total=self.over_rows(f"{step}_sum", "SUM", products))
        self.means[name] = series
        shifts = {}
        for inside, error in method.uncertain_in([series]).items():
            slope, there = Formula.of(series.as_formula.derivative(inside)), f"{series.name}={series.name}"
            shifts[error] = formula(self.over_rows(f"{name}_by_{inside}", "AVERAGE", slope, there))
        shown, first = method.told_apart(f"mean({symbol})"), next(iter(self.means))
        method.known.add(Estimate(shown, name, f"{name}_sd", (), first, f"{name}_dof", covariances), shifts)
        self.questions += [Question.about(method.steps[each], series.unit) for each in (name, f"{name}_sd")]

    def _interpolate(self, name: str, y: Series, x: Series, shown: str) -> None:
        """`{name}_y` lies at `{name}_x` on the straight line between the nearest readings on either side."""
        at, has_y = f"{name}_x", f"{y.name}={y.name}"
        x1 = self.over_rows(f"{name}_x1", "MAX", x.name, f"{x.name}<={at}", has_y)
        x2 = self.over_rows(f"{name}_x2", "MIN", x.name, f"{x.name}>={at}", has_y)
        y1, y2 = (self.over_rows(f"{end}_y", "AVERAGE", y.name, f"{x.name}={end}") for end in (x1, x2))
        self.method.define(f"{name}_y", f"IF({x1}={x2},{y1},{y1}+({y2}-{y1})*({at}-{x1})/({x2}-{x1}))")
        self.method.summarise(f"{name}_sides", "COUNT", x1, x2)
        self.method.obstacles.append(Case(conditions(f"{name}_sides<2", f"{at}={at}"), _OUTSIDE.format(call=shown)))

    def _require_one_passage(self, name: str, y: Series, x: Series, shown: str) -> None:
        """Where x passes `{name}_x` twice, as on the flanks of a peak, the nearest readings may be of either flank."""
        for side, sign in (("below", "<"), ("above", ">")):
            tests = f"{x.name}{sign}{name}_x", f"{y.name}={y.name}"
            self.over_rows(f"{name}_first_{side}", "MIN", "row_number", *tests)
            self.over_rows(f"{name}_last_{side}", "MAX", "row_number", *tests)
        mixed = conditions(f"{name}_first_below<{name}_last_above", f"{name}_first_above<{name}_last_below")
        self.method.obstacles.append(Case(mixed, _TWICE.format(call=shown, symbol=x.symbol)))

    def _steepest(self, name: str, y: Series, x: Series, shown: str) -> None:
        """`{name}_x` is where the second difference crosses zero (Harris, Quantitative Chemical Analysis, 11-5).

        Each step's slope belongs to its middle, and each second difference to the middle of two such middles.
        """
        start, end, slope, middle = (f"{name}_{part}" for part in ("start", "end", "slope", "middle"))
        self.add(
            Series(start, formula=formula(x.name), when=known(y.name)),
            Series(end, source=NextLarger(start)),
            *(Series(f"{each}_y", source=MeanAt(y.name, start, each)) for each in (start, end)),
            Series(slope, formula=formula(f"({end}_y-{start}_y)/({end}-{start})")),
            Series(middle, formula=formula(f"({start}+{end})/2")),
        )
        most = self.over_rows(f"{name}_most", "MAX", f"ABS({slope})")
        low, high = (self.over_rows(f"{each}_of", "MIN", each, f"ABS({slope})={most}") for each in (start, end))
        steps = {}
        for n, test in enumerate((f"{end}={low}", f"{start}={low}", f"{start}={high}")):
            steps[f"s{n}"] = self.over_rows(f"{slope}_{n}", "MAX", slope, test)
            steps[f"m{n}"] = self.over_rows(f"{middle}_{n}", "MAX", middle, test)
        before, after = formula("(s1-s0)/(m1-m0)", **steps), formula("(s2-s1)/(m2-m1)", **steps)
        crossing = formula("(m0+m1)/2+(m2-m0)/2*before/(before-after)", before=before, after=after, **steps)
        self.method.define(f"{name}_x", crossing)
        self.method.summarise(f"{name}_steps", "COUNT", steps["s0"], steps["s2"])
        self.method.obstacles.append(Case(conditions(f"{name}_steps<2"), _AT_AN_END.format(call=shown)))

    def pins(self, x: Series, y: Series) -> Iterator[Guide]:
        """What was read off the graph of y against x."""
        for call, name in self._steps.items():
            columns, ends = self._columns_of(call), (formula(f"{name}_x"), formula(f"{name}_y"))
            if call.function in ("MAX", "MIN") and columns[0] is y:
                self.over_rows(f"{name}_on_{x.name}", "MAX", x.name, f"row_number={name}_row")
                columns, ends = (y, x), (formula(f"{name}_on_{x.name}"), ends[1])
            if call.function == "X_AT_MAX" and Call("MAX", call.arguments[:1]) in self._steps:
                continue  # the same point
            if x is not y and columns in ((y, x), (x, y)):
                yield Guide("pin", on_paper(call), (ends if columns[0] is y else ends[::-1],))

    def pieces(self) -> Iterator[Piece]:
        """The table of the means, if there are any."""
        means: list[list[Item]] = [
            [series.title, *map(Value, (f"{name}_n", name, f"{name}_spread", f"{name}_sd"))]
            for name, series in self.means.items()
        ]
        if means:
            yield Table((2.4, 1, 1, 2, 2), (QUANTITY, "n", MEAN, _SPREAD, TYPE_A), means)
