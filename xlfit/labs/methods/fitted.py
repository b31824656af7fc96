"""What the methods that make a fit share: x, y and sigma, the tables of the fit, its graph and its questions."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from xlfit.core.formula import Formula, Name, Number, on_paper
from xlfit.core.sample import WEIGHTING_NAMES
from xlfit.labs.checks import check_rows
from xlfit.labs.graphs import fit_graph, graph_chapter
from xlfit.labs.lab import SIGMA_SYMBOL, Room
from xlfit.labs.methods.base import Method
from xlfit.labs.propagation import Component, Estimate
from xlfit.labs.schema import Section, is_number
from xlfit.labs.sections import QUANTITY, VALUE, Chapter, Guide, Item, Piece, Question, Result, Styled, Table, Value
from xlfit.steps.fit_steps import fit_steps
from xlfit.steps.fitting import Fitting, Linear, Series
from xlfit.steps.model import Source, Step, formula, known, renamed
from xlfit.steps.rounds import Screened
from xlfit.steps.words import Named, Words
from xlfit.text import NO_NAME, Text

CALCULATION, CHECKS = Text("Least-squares fit", "最小二乘拟合"), Text("Checks", "检验")
FITTED, RESIDUAL = Text("Fitted", "拟合值"), Text("Residual", "残差")
FITTED_LINE, FITTED_CURVE = Text("Fitted line", "拟合直线"), Text("Fitted curve", "拟合曲线")
SIGMA = Text("Uncertainty of y", "y 的不确定度")
INTERCEPT, SLOPE = Text("Intercept", "截距"), Text("Slope", "斜率")
WEIGHTS, PARAMETER = Text("Weights", "权重"), Text("Parameter", "参数")
# An exercise's empty columns for the sums of a line.
PRODUCTS = [Series("", symbol) for symbol in ("x²", "xy", "y²")]

# A measured constant inside a fit is moved by this share of its uncertainty, to see how the parameters follow.
_SHIFT = 0.001

_ROUND_HEADS = (
    QUANTITY,
    Text("Last round, numbers put in", "末轮代入数据"),
    Text("Round 1", "第一轮"),
    Text("Last round", "末轮"),
)
_WORKING_HEADS = (QUANTITY, Text("Numbers put in", "代入数据"), VALUE)
_REJECTED = Text("Rejected readings", "剔除的数据")
_WEIGHT = Text("Each reading has the weight w = 1/σ².", "各点的权重 w = 1/σ²。")
_RELATIVE_WEIGHT = Text(
    "w is a reading’s weight, which is 1 in an unweighted fit. σs is the scatter of a reading of weight 1.",
    "w 为各点的权重，等权拟合时为 1。σs 为权重等于 1 的读数的标准差。",
)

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
    asked: ClassVar[Iterable[str]] = _ASKED
    legend = Text("ŷ and v belong to the last round.", "ŷ 和 v 为末轮拟合的数值。")
    instruction = Text("Give the figures of the last round, after any rejection.", "请填写剔除粗差后末轮拟合的数值。")
    fitting: Fitting
    asked_about: Fitting  # the same, unless the method has another whose figures an exercise asks for

    # Reading [fit]

    @property
    def fit_table(self) -> Section:
        return self.lab.keys.section("fit", self.fit_keys)

    def read_axes(self, fit: Section | None = None, tag: str = "") -> tuple[Series, Series]:
        """x and y. Of two columns, the first is x and the second y unless the lab says otherwise."""
        fit, columns = fit or self.fit_table, list(self.readings.values())
        if len(columns) > 2:
            fit.need("x", "y")
        return self._read_series(fit, "x", columns[0], tag), self._read_series(fit, "y", columns[-1], tag)

    def read_sigma(self, fit: Section | None = None, tag: str = "") -> Series | str:
        """A series of uncertainties, or the name of a weighting. Nobody can choose weights by hand as "auto" does."""
        fit = fit or self.fit_table
        value = fit.values.get("sigma", "none")
        if isinstance(value, str) and (name := value.strip().lower()) in WEIGHTING_NAMES:
            return "none" if name == "auto" and self.exercise else name
        if is_number(value):
            return Series(f"{tag}sigma", "σ", SIGMA, formula=formula(repr(fit.number("sigma", least=0))))
        return self._read_series(fit, "sigma", Series("sigma", "σ", SIGMA), tag)

    def _read_series(self, fit: Section, key: str, usual: Series, tag: str) -> Series:
        """A formula in the columns and constants, or a table with the formula and its symbol, name and unit."""
        if key not in fit.values:
            return usual
        needed, allowed = () if key == "sigma" else self.columns, [*self.columns, *self.names]
        if isinstance(fit.values[key], dict):
            section = fit.section(key, ("symbol", "name", "unit", "formula"))
            typed = section.formula("formula", needed, allowed)
            symbol, name, unit = section.string("symbol", 20), section.text("name"), section.string("unit", 30)
        else:
            typed = fit.formula(key, needed, allowed)
            symbol, name, unit = "", SIGMA if key == "sigma" else NO_NAME, ""
            if isinstance(typed.tree, Name) and typed.tree.name in self.columns:
                return self.columns[typed.tree.name]
        series = Series(tag + key, symbol or on_paper(typed.tree), name, unit, self.in_series(typed))
        self.add(series)
        return series

    # Declaring the fit and its results

    def screen(self, fitting: Fitting) -> Fitting:
        """Add a fitting that the procedure screens, with its steps for round 1 and for the last round."""
        fitting = replace(fitting, even=not (self.lab.general or fitting.may_be_auto))
        self.fittings.append(fitting)
        self.fitting = self.asked_about = self.fittings[0]
        self.add(*fitting.inputs, *fit_steps(fitting.first_round()), *self.steps_of(fitting))
        self.roles = {"x": self.fitting.x[0], "y": self.fitting.y}
        self.axes = self.fitting.x[0].title, fitting.y.title if fitting is self.fitting else "y"
        self.span(fitting.tag, fitting.x[0].name)
        column = next(iter(self.readings.values()))  # a rejected reading is told by its value there
        for part in ("passed", "has_finding", "rejected_count", "first_reading"):
            self.add(Step(fitting.tag + part, source=Screened(fitting, part, column.name), kind="count"))
        self.add(Series(fitting.keep, source=Screened(fitting, "keep")))
        for part in ("rejected", "tests", "finding", "weighting_words"):
            self.texts[fitting.tag + part] = Screened(fitting, part)
        return fitting

    def steps_of(self, fitting: Fitting) -> list[Step]:
        """The steps that lead from a fitting to the method's parameters."""
        return fit_steps(fitting)

    def add_results(self, steps: Mapping[str, str], usual: Sequence[Result]) -> None:
        """Add the lab's results, or else the `usual` ones. `steps` has each parameter's step, in order."""
        self.add_parameters(self.fitting, steps)
        self.derive_results(steps, usual)

    def add_parameters(self, fitting: Fitting, steps: Mapping[str, str]) -> None:
        """Each is an estimate, and also follows whatever is uncertain inside the fit's series."""
        tag, names = fitting.tag, list(steps.values())
        shifts: dict[str, dict[str, Formula]] = {step: {} for step in names}
        for name, error in self.uncertain_in(fitting.inputs).items():
            for step, shift in self._shifts(fitting, names, name, error).items():
                shifts[step][error] = shift
        for place, (symbol, step) in enumerate(steps.items(), 1):
            covariances = {other: f"{tag}cov_{n}_{place}" for n, other in enumerate(names[: place - 1], 1)}
            estimate = Estimate(self.told_apart(symbol), step, f"{step}_sd", (), f"{tag}n", fitting.dof, covariances)
            self.known.add(estimate, shifts[step])

    def add_read_off(self, result: Result, value: str, sd: Formula | None, source: Source | None = None) -> None:
        """Add a result that the method takes from the fit itself, with the formula or the source of its uncertainty."""
        n = len(self.results) + 1
        step = Step(f"result_{n}", formula=formula(value), kind="result")
        sd_step = Step(f"result_sd_{n}", formula=sd, source=source, kind="uncertainty", when=known(step.name))
        self.add_result(result, step, sd_step, components=[Component(formula(sd_step.name), self.fitting.dof)])

    def _shifts(self, fitting: Fitting, parameters: Sequence[str], name: str, error: str) -> dict[str, Formula]:
        """∂parameter/∂name, by the central difference of two more fits of the rows kept, with that name moved.

        A line or a plane that is only moved along its axes keeps its slopes, and needs no more fits.
        """
        moves = [Formula.of(each.as_formula.derivative(name)) for each in fitting.inputs]
        is_plane = isinstance(fitting.model, Linear) and fitting.model.degree == 1 and not fitting.origin
        keeps_weights = fitting.sigma in ("none", "auto") or (fitting.absolute and moves[-1].tree == Number(0))
        if is_plane and keeps_weights and not any(each.names for each in moves):
            intercept, *slopes = parameters
            along_x = "".join(f"-{slope}*({move.text})" for slope, move in zip(slopes, moves, strict=False))
            return {intercept: formula(moves[len(slopes)].text + along_x)}
        u, tag = self.known.uncertainties[error], fitting.tag
        for way, sign in (("up", "+"), ("down", "-")):
            shifted = _shifted(fitting, f"{way}_{name}_{tag}", {name: formula(f"{name}{sign}{_SHIFT}*{u}")})
            self.add(*shifted.inputs, *self.steps_of(shifted))
        shifts = {}
        for step in parameters:
            difference = f"(up_{name}_{step}-down_{name}_{step})/(2*{_SHIFT}*{u})"
            shifts[step] = formula(self.define(f"shift_{step}_{name}", f"IF({u}>0,{difference},0)"))
        return shifts

    def residual_series(self, fitting: Fitting, fitted: Formula, tag: str = "") -> None:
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

    def columns_of(self, fitting: Fitting) -> list[Series]:
        return [*self.transforms(), self.series[f"{fitting.tag}fitted"], self.series[f"{fitting.tag}v"]]

    def graph(self, guide: Guide, axes: Sequence[Series] = (), limits: Sequence[Guide] = ()) -> Chapter:
        """The fit's own x, y and sigma, unless there are other `axes`."""
        fitting = self.fitting
        axes = axes or (fitting.x[0], *fitting.inputs[len(fitting.x) :], *self.bars)
        return graph_chapter(fit_graph(fitting, axes, self.series["v"], [guide], limits))

    def figures_named(self, name: str) -> list[Item]:
        """A step's label, and its value in each fitting that has it. It is nothing where none has it with a label."""
        steps = [self.steps.get(fitting.tag + name) for fitting in self.fittings]
        labels = [step.label for step in steps if step and step.label.en]
        return [labels[0], *(Value(step.name) if step else "" for step in steps)] if labels else []

    def figures_table(self, pairs: Iterable[tuple[str, str]], shares: Sequence[float], heads: Sequence[Words]) -> Table:
        """Two steps to a row, with one of the `heads` for each fitting."""
        return Table(shares, (QUANTITY, *heads) * 2, [self.figures_named(a) + self.figures_named(b) for a, b in pairs])

    def working_table(self, names: Iterable[str], unworked: Collection[str] = ()) -> Table:
        """Steps with their working and their values."""
        rows: list[list[Item]] = [
            [self.steps[name].label, "" if name in unworked else self.worked(name), Value(name)] for name in names
        ]
        return Table((3.4, 3, 1), _WORKING_HEADS, rows)

    def rounds(self, names: Iterable[str], *more: Piece, title: Text = CALCULATION) -> Chapter:
        """A table of steps for the first round and the last, with the last one's working."""
        rows: list[list[Item]] = [
            [self.steps[name].label, self.worked(name), Value(f"all_{name}"), Value(name)] for name in names
        ]
        if self.fitting.weighted:
            more = (self.weights_note(), *more)
        return Chapter(title, [Table((2.4, 3, 1, 1), _ROUND_HEADS, rows), *more])

    def weights_note(self) -> Styled:
        return Styled(_WEIGHT if self.fitting.absolute else _RELATIVE_WEIGHT, "note")

    def checks(self, *more: Sequence[Item]) -> Chapter:
        weights: list[list[Item]] = [[WEIGHTS, Styled(Named("weighting_words"), "label", 2)]] * self.fitting.weighted
        return Chapter(CHECKS, [self.check_table(*more, *weights)])

    def check_table(self, *more: Sequence[Item]) -> Table:
        """What the procedure did with each fitting: the R0 check, the gross errors, and the refit."""
        column, lines = next(iter(self.readings.values())), 2 if len(self.fittings) > 1 else 3
        return Table((1, 4.5), (), [*(row for each in self.fittings for row in check_rows(each, column, lines)), *more])

    def fit_questions(self) -> Iterator[Question]:
        yield self.ask_rejected()
        yield from self.ask(self.asked, self.asked_about)

    def ask_rejected(self) -> Question:
        return Question("rejected", "", "rejected", _REJECTED, "answer_rejected", fittings=tuple(self.fittings))

    def ask(self, keys: Iterable[str], fitting: Fitting, suffix: str = "") -> Iterator[Question]:
        """The questions with these keys, as far as the fitting has their steps. A `suffix` tells it from the others."""
        for key in keys:
            name, label = _ASKED[key]
            if suffix:
                label = Text(label.en + fitting.which, label.zh + fitting.which)
            if step := self.steps.get(fitting.tag + name):
                asked = Question.about(step, key=key + suffix)
                kind = "correlation" if key == "r" else asked.kind
                yield replace(asked, kind=kind, label=label, live=f"fit_{asked.key}", fittings=(fitting,))


def _shifted(fitting: Fitting, tag: str, change: Mapping[str, Formula]) -> Fitting:
    """The fit of the rows that a fitting kept, with a formula put in for a name in its series."""

    def moved(series: Series) -> Series:
        if change.keys().isdisjoint(series.names):
            return series
        return replace(series, name=tag + series.name, formula=renamed(series.as_formula, change))

    sigma = moved(fitting.sigma) if isinstance(fitting.sigma, Series) else fitting.sigma
    return replace(fitting, y=moved(fitting.y), x=tuple(map(moved, fitting.x)), sigma=sigma, tag=tag, leader=fitting)
