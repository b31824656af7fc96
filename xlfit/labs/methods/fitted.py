"""What the methods that make a fit share: x, y and sigma, the tables of the fit, its graph and its questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from xlfit.core.formula import Formula, Name, on_paper
from xlfit.labs.fitting import WEIGHTING_NAMES, Fitting, Series
from xlfit.labs.lab import NO_NAME, SIGMA_SYMBOL, Column, Constant, Room
from xlfit.labs.methods.base import Method, Question
from xlfit.labs.propagation import Parameters
from xlfit.labs.results import Outcome, read_results, results_table
from xlfit.labs.schema import Section, is_number
from xlfit.labs.sections import (
    CALCULATION,
    QUANTITY,
    RESULT,
    Chapter,
    Checks,
    Graph,
    Graphs,
    Guide,
    Item,
    Piece,
    Styled,
    Table,
    TableColumn,
    Value,
    Verdicts,
    Worked,
)
from xlfit.labs.statistics import fit_steps
from xlfit.labs.steps import Step, conditions, formula, known, renamed
from xlfit.labs.words import Case, CellText, Filled, FirstOf, Words
from xlfit.text import Text

GRAPH, CHECKS = Text("Graph", "图线"), Text("Checks", "检验")
FITTED, RESIDUAL = Text("Fitted", "拟合值"), Text("Residual", "残差")
FITTED_LINE, FITTED_CURVE = Text("Fitted line", "拟合直线"), Text("Fitted curve", "拟合曲线")
SIGMA = Text("Uncertainty of y", "y 的不确定度")
INTERCEPT, SLOPE = Text("Intercept", "截距"), Text("Slope", "斜率")
WEIGHTS = Text("Weights", "权重")

# A measured constant inside a fit is moved by this share of its uncertainty, to see how the parameters follow.
_SHIFT = 0.001

_ROUND_HEADS = (
    QUANTITY,
    Text("Last round, numbers put in", "末轮代入数据"),
    Text("Round 1:\nall readings", "第一轮：\n全部数据"),
    Text("Last round:\nreadings kept", "末轮：\n保留的数据"),
)
REJECTED = Question("rejected", "", "rejected", Text("Rejected readings", "剔除的数据"), "answer_rejected")
_WEIGHT = Text("Each reading has the weight w = 1/σ².", "各点的权重 w = 1/σ²。")
_RELATIVE_WEIGHT = Text(
    "w is a reading’s weight, which is 1 in an unweighted fit. σs is the scatter of a reading of weight 1.",
    "w 为各点的权重，等权拟合时为 1。σs 为权重等于 1 的读数的标准差。",
)
_F_CHECK = Text("F check", "F 检验")
_F_PASS = Text(
    "F = {{{tag}f}} > Fα = {{{tag}f_critical}}. The regression is significant.",
    "F = {{{tag}f}} > Fα = {{{tag}f_critical}}，回归显著。",
)
_F_FAIL = Text(
    "F = {{{tag}f}} ≤ Fα = {{{tag}f_critical}}. The regression is not significant.",
    "F = {{{tag}f}} ≤ Fα = {{{tag}f_critical}}，回归不显著。",
)
_F_EXACT = Text("The readings fit exactly, so F is infinite.", "数据与方程完全吻合，F 为无穷大。")

# What an exercise may ask of a fit: each answer's key, with its step and its label.
_ASKED = {
    "r": ("r", Text("Correlation coefficient R", "相关系数 R")),
    "slope": ("b", Text("Slope b", "斜率 b")),
    "intercept": ("a", Text("Intercept a", "截距 a")),
    "s": ("s", Text("Scatter σs", "剩余标准差 σs")),
    "slope_sd": ("b_sd", Text("Standard uncertainty of the slope σb", "斜率的标准差 σb")),
    "intercept_sd": ("a_sd", Text("Standard uncertainty of the intercept σa", "截距的标准差 σa")),
}


class FittedMethod(Method):
    """A method that fits y against x. Its `declare` sets `fitting`, by calling `screen`."""

    # The keys of the lab file's table [fit].
    fit_keys: ClassVar[tuple[str, ...]] = ()
    legend = Text("ŷ and v belong to the last round.", "ŷ 和 v 为末轮拟合的数值。")
    instruction = Text("Give the figures of the last round, after any rejection.", "请填写剔除粗差后末轮拟合的数值。")
    fitting: Fitting

    # Reading [fit]

    @property
    def fit_table(self) -> Section:
        return self.lab.keys.section("fit", self.fit_keys)

    def read_axes(self) -> tuple[Series, Series]:
        """x and y. Of two columns, the first is x and the second y unless the lab says otherwise."""
        columns = list(self.readings.values())
        if len(columns) > 2:
            self.fit_table.need("x", "y")
        return self._read_series("x", columns[0]), self._read_series("y", columns[-1])

    def read_sigma(self) -> Series | str:
        """A series of uncertainties, or the name of a weighting. Nobody can choose weights by hand as "auto" does."""
        fit = self.fit_table
        value = fit.values.get("sigma", "none")
        if isinstance(value, str) and (name := value.strip().lower()) in WEIGHTING_NAMES:
            return "none" if name == "auto" and self.exercise else name
        if is_number(value):
            return Series("sigma", "σ", SIGMA, formula=formula(repr(fit.number("sigma", least=0))))
        return self._read_series("sigma", Series("sigma", "σ", SIGMA))

    def _read_series(self, key: str, usual: Series) -> Series:
        """A formula in the columns and constants, or a table with the formula and its symbol, name and unit."""
        fit = self.fit_table
        if key not in fit.values:
            return usual
        needed = () if key == "sigma" else self.readings
        if isinstance(fit.values[key], dict):
            section = fit.section(key, ("symbol", "name", "unit", "formula"))
            typed = section.formula("formula", needed, self.names)
            symbol, name, unit = section.string("symbol", 20), section.text("name"), section.string("unit", 30)
        else:
            typed = fit.formula(key, needed, self.names)
            symbol, name, unit = "", SIGMA if key == "sigma" else NO_NAME, ""
            if isinstance(typed.tree, Name) and typed.tree.name in self.readings:
                return self.readings[typed.tree.name]
        series = Series(key, symbol or on_paper(typed.tree), name, unit, renamed(typed, self.names))
        self.add(series)
        return series

    # Declaring the fit and its results

    def screen(self, fitting: Fitting) -> Fitting:
        """Add a fitting that the procedure screens, with its steps for round 1 and for the last round."""
        fitting = replace(fitting, even=not (self.lab.general or fitting.may_be_auto))
        self.fittings.append(fitting)
        self.fitting = self.fittings[0]
        self.add(*fitting.inputs, *fit_steps(fitting.first_round()), *self.steps_of(fitting))
        return fitting

    def steps_of(self, fitting: Fitting) -> list[Step]:
        """The steps that lead from a fitting to the method's parameters."""
        return fit_steps(fitting)

    def quantities(self) -> dict[str, Series]:
        return {**self.readings, "x": self.fitting.x[0], "y": self.fitting.y}

    def add_results(self, steps: Mapping[str, str], usual: Sequence[Outcome]) -> None:
        """Add the lab's results, or else the `usual` ones. `steps` has the step of each parameter's symbol."""
        shifts = {}
        inside = {name for series in self.fitting.inputs if series.formula for name in series.formula.names}
        for constant in self.lab.constants:
            if not constant.exact and f"value_{constant.number}" in inside:
                for symbol, step in zip(steps, self._shift_steps(constant, steps.values()), strict=True):
                    self.add(step)
                    shifts[symbol, constant.symbol] = step.name
        outcomes = [replace(each, unit=self.unit(each.unit)) for each in read_results(self.lab, steps) or usual]
        self.derive_results(outcomes, Parameters(steps, "" if self.fitting.absolute else "dof", shifts))

    def _shift_steps(self, constant: Constant, parameters: Iterable[str]) -> Iterator[Step]:
        """∂parameter/∂constant, by central differences: the kept rows are fitted again with the constant moved."""
        value, u = f"value_{constant.number}", f"u_{constant.number}"
        up, down = f"up_{constant.number}_", f"down_{constant.number}_"
        for tag, sign in ((up, "+"), (down, "-")):
            shifted = _shifted(self.fitting, tag, {value: formula(f"{value}{sign}{_SHIFT}*{u}")})
            self.add(*shifted.inputs, *self.steps_of(shifted))
        for name in parameters:
            slope = formula(f"IF({u}>0,({up}{name}-{down}{name})/(2*{_SHIFT}*{u}),0)")
            yield Step(f"shift_{name}_{constant.number}", formula=slope)

    def residual_series(self, fitting: Fitting, fitted: Formula, tag: str) -> None:
        """Add ŷ and v = y − ŷ, as the series `{tag}fitted` and `{tag}v`."""
        y, scatter = fitting.y, f"{tag}s"
        hat = Series(f"{tag}fitted", f"ŷ{fitting.which}", FITTED, y.unit, fitted, known(y.name), scatter)
        v = Series(f"{tag}v", "v = y − ŷ", RESIDUAL, y.unit, formula("y-hat", y=y.name, hat=fitted), scatter=scatter)
        self.add(hat, v)

    def room_for(self, room: Room) -> dict[str, Any]:
        """A general lab takes a further column, with the uncertainty of each y."""
        lab, fit = self.lab, self.lab.definition.get("fit", {})
        is_open = lab.general and "sigma" in self.fit_keys and not self.fitting.absolute
        if not (room.sigma and is_open) or SIGMA_SYMBOL in self.names:
            return {}
        if "x" in self.fit_keys:
            fit = {"x": lab.columns[0].symbol, "y": lab.columns[-1].symbol, **fit}
        column = {"symbol": SIGMA_SYMBOL, "name": {"en": SIGMA.en, "zh": SIGMA.zh}, "min": 0}
        return {"columns": [*lab.definition["columns"], column], "fit": {**fit, "sigma": SIGMA_SYMBOL}}

    # The page

    def column_symbol(self, column: Column) -> str:
        series, fitting = self.readings[column.symbol], self.fitting
        for role, used in (("x", fitting.x[0]), ("y", fitting.y)):
            if series is used and column.symbol != role and len(fitting.x) == len(self.fittings) == 1:
                return f"{role} = {column.symbol}"
        return column.symbol

    def axes(self) -> tuple[Words, Words]:
        fitting = self.fitting
        return fitting.x[0].title, fitting.y.title if len(self.fittings) == 1 else "y"

    def transforms(self) -> list[Series]:
        """The table's columns for an x, a y and a sigma that are not read directly."""
        symbols = {name: symbol for symbol, name in self.names.items()}
        columns = []
        for series in self.fitting.inputs:
            if series.formula and series.name in ("x", "y", "sigma"):
                role = "σ" if series.name == "sigma" else series.name
                law = on_paper(series.formula.tree, symbols.__getitem__)
                columns.append(replace(series, symbol=" = ".join(dict.fromkeys([role, str(series.symbol), law]))))
        return columns

    def table_columns(self) -> Sequence[TableColumn]:
        columns = [*self.transforms(), self.series["fitted"], self.series["v"]]
        return columns if self.exercise else [*columns, Verdicts(self.fitting)]

    def graph(self, *guides: Guide, limits: Sequence[Guide] = (), reach: str = "") -> Chapter:
        fitting = self.fitting
        bars = fitting.sigma if isinstance(fitting.sigma, Series) else None
        graph = Graph(fitting, fitting.x[0], fitting.y, guides, self.series["v"], limits, bars, reach)
        return Chapter(GRAPH, [Graphs([graph])])

    def rounds(self, names: Iterable[str], *more: Piece, title: Text = CALCULATION) -> Chapter:
        """A table of steps for the first round and the last, with the last one's working."""
        rows: list[list[Item]] = [
            [self.steps[name].label, Worked(name), Value(f"all_{name}"), Value(name)] for name in names
        ]
        if self.fitting.weighted:
            more = (self.weights_note(), *more)
        return Chapter(title, [Table((3.4, 2, 1, 1), _ROUND_HEADS, rows), *more])

    def weights_note(self) -> Styled:
        return note(_WEIGHT if self.fitting.absolute else _RELATIVE_WEIGHT)

    def checks(self, *more: Sequence[Item]) -> Chapter:
        rows = list(more)
        if self.fitting.weighted:
            rows.append([WEIGHTS, CellText("weighting_words")])
        return Chapter(CHECKS, [*map(Checks, self.fittings), Table((1, 4.5), (), rows)])

    def result_chapter(self, *opening: Piece) -> Chapter:
        return Chapter(RESULT, [*opening, *self.derivations, *results_table(self.results)])

    def fit_questions(self) -> Iterator[Question]:
        yield REJECTED
        yield from self.ask(tag=self.fitting.tag)

    def ask(self, keys: Iterable[str] = _ASKED, tag: str = "") -> Iterator[Question]:
        """The questions with these keys, as far as the fitting with this tag has their steps."""
        for key in keys:
            name, label = _ASKED[key]
            if step := self.steps.get(tag + name):
                unsure = step.kind == "uncertainty"
                live = f"fit_{key}", 0
                yield Question(key, step.name, "uncertainty" if unsure else "value", label, f"answer_{key}", live=live)


def f_check(fitting: Fitting) -> list[Item]:
    """A row of the checks."""
    tag = fitting.tag
    cases = (
        Case(conditions(f"{tag}f>{tag}f_critical"), Filled(_F_PASS.format(tag=tag))),
        Case(known(f"{tag}f"), Filled(_F_FAIL.format(tag=tag))),
        Case(conditions(f"{tag}ss_residual=0", f"{tag}ss_total>0"), _F_EXACT),
    )
    return [(_F_CHECK, fitting.which), FirstOf(cases)]


def note(words: Text) -> Styled:
    return Styled(words, "note")


def _shifted(fitting: Fitting, tag: str, change: Mapping[str, Formula]) -> Fitting:
    """The fit of the rows that a fitting kept, with a formula put in for a name in its series."""

    def moved(series: Series) -> Series:
        if series.formula is None or change.keys().isdisjoint(series.formula.names):
            return series
        return replace(series, name=tag + series.name, formula=renamed(series.formula, change))

    sigma = moved(fitting.sigma) if isinstance(fitting.sigma, Series) else fitting.sigma
    return replace(fitting, y=moved(fitting.y), x=tuple(map(moved, fitting.x)), sigma=sigma, tag=tag, leader=fitting)
