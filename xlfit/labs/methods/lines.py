"""Several straight lines through one table, each over rows of its own, on one graph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from xlfit.core.formula import Name
from xlfit.labs.graphs import MOST_SERIES, across, graph_chapter, graph_of
from xlfit.labs.methods.fitted import CALCULATION, CHECKS, INTERCEPT, SLOPE, FittedMethod
from xlfit.labs.schema import LONGEST_FORMULA, NONE_LISTED, Section
from xlfit.labs.sections import POINTS, QUANTITY, Chapter, Plotted, Question, Result, Table
from xlfit.steps.fitting import Fitting, Linear, Series
from xlfit.steps.model import Ref, Source, Step, conditions, formula, known
from xlfit.text import Text

_KEYS = ("id", "name", "where", "last", "x", "y", "sigma", "origin", "extrapolate")
_SHOWN = ("n", "b", "a", "r", "r0", "dof", "s", "b_sd", "a_sd")


@dataclass(frozen=True)
class Largest(Source):
    """The value of a series that has this `rank` from the top, or its least where it has fewer."""

    series: Ref
    rank: int

    def value(self, working: Any) -> float:
        return float(min(sorted(working.numbers(self.series))[-self.rank :], default="nan"))

    def plain(self, cells: Any) -> str:
        return f"LARGE([{self.series}],MIN({self.rank},COUNT([{self.series}])))"


class Lines(FittedMethod, name="lines"):
    keys = ("constants", "fits", "results")
    legend = Text("Each line has a residual v and a verdict in its own rows.", "各直线只在自己的各行有残差 v 和判定。")

    def declare(self) -> None:
        sections = self.lab.keys.sections("fits", _KEYS, MOST_SERIES)
        if not sections:
            raise self.lab.keys.fault("fits", NONE_LISTED)
        self.titles: dict[str, Text] = {}  # by the lines' ids
        self.whole_axes: list[tuple[Series, Series]] = []
        parameters: dict[str, Ref] = {}
        usual: list[Result] = []
        for section in sections:
            name = section.identifier(self.titles)
            self.titles[name] = section.text("name") if "name" in section.values else Text(name, name)
            fitting = self._declare_line(section, name)
            own = {f"{letter}_{name}": fitting.tag + letter for letter in ("b" if fitting.origin else "ab")}
            self.add_parameters(fitting, own)
            parameters |= own
            usual += [Result(symbol, SLOPE if symbol[0] == "b" else INTERCEPT, law=Name(symbol)) for symbol in own]
        x, y = self.whole_axes[0]
        self.axes = x.title, y.title
        self._declare_spans([section.flag("extrapolate") for section in sections])
        self.derive_results(parameters, usual)

    def _declare_line(self, section: Section, name: str) -> Fitting:
        tag = f"fit{len(self.fittings) + 1}_"
        x, y = self.read_axes(section, f"{tag}whole_")
        self.whole_axes.append((x, y))
        chosen = f"{tag}rows"
        self._choose_rows(section, chosen, (*x.names, *y.names))
        own_x, own_y = (
            replace(series, name=tag + axis, formula=series.as_formula, when=known(chosen))
            for axis, series in (("x", x), ("y", y))
        )
        model, sigma = Linear(section.flag("origin")), self.read_sigma(section, tag)
        fitting = self.screen(Fitting(own_y, (own_x,), model, sigma, tag, f" ({name})", rows=chosen))
        if fitting.origin:
            self.define(f"{tag}a", "0")
        self.residual_series(fitting, formula(f"{tag}a+{tag}b*{own_x.name}"), tag)
        return fitting

    def _choose_rows(self, section: Section, chosen: Ref, needed: Sequence[str]) -> None:
        """The series `chosen` numbers the complete rows in which `where` holds, or the `last` of those."""
        when = known(*needed)
        if text := section.string("where", LONGEST_FORMULA):
            when += (self.in_series(section.formula("where", self.columns, self.names, f"IF({text},1,0)")),)
        if last := section.whole("last", 3, self.lab.rows):
            self.add(Series(f"{chosen}_all", formula=formula("row_number"), when=when))
            self.add(Step(f"{chosen}_first", source=Largest(f"{chosen}_all", last)))
            when = conditions(f"{chosen}_all>={chosen}_first")
        self.add(Series(chosen, formula=formula("row_number"), when=when))

    def _declare_spans(self, extrapolated: Sequence[bool]) -> None:
        """A line is drawn on to where it crosses its neighbour, or else to the middle of the table."""
        reach = {fitting.tag: [fitting.x[0].name] for fitting in self.fittings}
        self.span("", self.whole_axes[0][0].name)
        for one, other in pairwise(reach):
            crossing = formula(f"({other}a-{one}a)/({one}b-{other}b)")
            inside = formula("IF(AND(x>=span_low,x<=span_high),x,(span_low+span_high)/2)", x=crossing)
            reach[one].append(self.define(f"{one}crossing", inside))
            reach[other].append(f"{one}crossing")
        for (tag, names), extrapolates in zip(reach.items(), extrapolated, strict=True):
            self.define(f"{tag}x_intercept", f"-{tag}a/{tag}b")
            self.span(tag, *names, *[f"{tag}x_intercept"] * extrapolates)

    def columns_of(self, fitting: Fitting) -> list[Series]:
        return [] if self.exercise else [replace(self.series[f"{fitting.tag}v"], symbol=f"v{fitting.which}")]

    def chapters(self) -> Iterator[Chapter]:
        """The readings that no line takes are drawn too, in the first colour."""
        whole = {(x.as_formula.tree, y.as_formula.tree): Plotted(x, y, POINTS) for x, y in self.whole_axes}
        plotted, guides, residuals = list(whole.values()), [], []
        for fitting, title in zip(self.fittings, self.titles.values(), strict=True):
            tag, x, colour = fitting.tag, fitting.x[0], len(plotted)
            bars = fitting.sigma if isinstance(fitting.sigma, Series) else None
            plotted.append(Plotted(x, fitting.y, "", fitting, bars, colour=colour))
            residuals.append(Plotted(x, self.series[f"{tag}v"], "", fitting, bars, colour=colour))
            guides.append(replace(across("line", title, formula(f"{tag}a+{tag}b*span"), tag), colour=colour))
        zero = across("dashes", "", formula("0"))  # which gives both plots the same x axis
        yield graph_chapter(replace(graph_of(plotted), guides=guides, residuals=residuals, limits=[zero]))
        rows = [row for name in _SHOWN if (row := self.figures_named(name))]
        yield Chapter(CALCULATION, [Table((), (QUANTITY, *self.titles.values()), rows)])
        yield Chapter(CHECKS, [self.check_table()])
        yield self.result_chapter()

    def fit_questions(self) -> Iterator[Question]:
        yield self.ask_rejected()
        for fitting, name in zip(self.fittings, self.titles, strict=True):
            keys = ("slope", "slope_sd") if fitting.origin else ("slope", "intercept", "slope_sd")
            yield from self.ask(keys, fitting, f"_{name}")
