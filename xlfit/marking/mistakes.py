"""Following a student's working: the mistakes that have a name, and carrying them forward so that each costs once."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xlfit.core.differences import successive_differences
from xlfit.core.fit import Fit
from xlfit.core.formula import Name
from xlfit.core.linear import fit_linear
from xlfit.core.rounding import figure as shown
from xlfit.core.sample import Sample
from xlfit.errors import MathError
from xlfit.labs import Experiment, Measured, Working
from xlfit.marking.tolerance import Figure
from xlfit.marking.verdicts import Verdict
from xlfit.steps.document import WorkedOut, equation_of
from xlfit.steps.fitting import Fitting
from xlfit.steps.model import Step, Summary, value_of
from xlfit.text import NO_NAME, Text, listing, sentences

# In a longer table, only the points farthest from the fit are tried as the one that was dropped.
_MOST_TRIED = 60

ALTERED = Text("You worked with values other than those given.", "你没有使用给定的数值。")
_SWAPPED = Text("You fitted x against y, and not y against x.", "你把 x 对 y 作了拟合，应以 y 对 x 拟合。")
_N_MINUS_1 = Text(
    "You divided the sum of squared residuals by n − 1 = {own}. Divide it by the {right} degrees of freedom.",
    "你用 n − 1 = {own} 去除残差平方和，应除以自由度 {right}。",
)
_OTHER_METHOD = Text(
    "The numbers are those of {method}, which this lab does not ask for.",
    "答案是用{method}算得的，而本实验要求的不是此方法。",
)
_DIFFERENCES = Text("successive differences", "逐差法")
_PLAIN_LINE = Text("least squares with an intercept and no weights", "带截距、不加权的最小二乘法")
_KEPT = Text(
    "You kept reading No. {rows}, which the course’s rule rejects as a gross error.",
    "你保留了第 {rows} 号数据，而按课程的准则它是粗差，应当剔除。",
)
_DROPPED = Text(
    "You left out reading No. {rows}, which the course’s rule keeps.",
    "你去掉了第 {rows} 号数据，而按课程的准则它应当保留。",
)

_LONGEST_WORKING = 160
_MOST_MOVED = 0.1  # by the rounding of wrong numbers. Any more, and a guess would seem to follow from them
_TINY = 1e-40  # no unit has a smaller factor

_GIVES = Text("You have {own} in place of {right}.", "你得到的是 {own}，应为 {right}。")
_FACTOR = Text(
    "Your number is off by a factor of {factor}. Check the units of the numbers that you put in.",
    "你的数值差了 {factor} 倍。请检查代入各量的单位。",
)
_TOO_SHORT = Text("You kept too few digits.", "保留的位数太少。")
_WORKED = Text("From your readings: {working}.", "由你的数据：{working}。")


@dataclass(frozen=True, eq=False)
class Route:
    """A way from the readings to the results: with these `fits` by their tags, and `own` numbers for some steps.

    `code` names the last mistake on it, and `why` explains that.
    """

    experiment: Experiment
    measured: Measured
    fits: Mapping[str, Fit] = field(default_factory=dict)
    own: Mapping[str, float] = field(default_factory=dict)
    code: str = ""
    why: Text = NO_NAME

    @cached_property
    def fitted(self) -> Working:
        return Working(self.experiment, self.measured, self.fits)

    @cached_property
    def working(self) -> Working:
        return self.given({})

    def given(self, numbers: Mapping[str, float]) -> Working:
        return self.fitted.given({**self.own, **numbers})

    def left_out(self, fitting: Fitting) -> set[int]:
        """The readings that a fit lacks, counted from 1."""
        rows = self.fitted.points(fitting).row_numbers
        return set(np.setdiff1d(rows, self.fitted.fit(fitting).sample.row_numbers).tolist())

    def without(self, rows: Mapping[Fitting, Iterable[int]]) -> "Route":
        """With just these readings left out of these fits. Raises a MathError if too few remain."""
        fits, kept, dropped = dict(self.fits), set(), set()
        for fitting, own in rows.items():
            sample, usual = self.fitted.sample(fitting), self.left_out(fitting)
            fits[fitting.tag] = self.fitted.fitter(fitting)(sample.take(~np.isin(sample.row_numbers, list(own))))
            kept |= usual.difference(own)
            dropped |= set(own) - usual
        code, why = ("outlier-kept", _KEPT) if kept else ("point-dropped", _DROPPED)
        return replace(self, fits=fits, code=code, why=why.format(rows=listing(sorted(kept or dropped))))


def single_mistake(route: Route, fittings: Sequence[Fitting], figures: Sequence[Figure]) -> Route | None:
    """The one further mistake in a table's fits that gives most of the student's wrong numbers, if there is one."""
    usual = {figure: route.working[figure.step] for figure in figures}
    wrong = [figure for figure, value in usual.items() if not (figure.is_near(value) or figure.abridges(value))]
    best, most = None, 0
    for mistake in _mistakes(route, fittings) if wrong else ():
        if not any(figure.shows(mistake.working[figure.step]) for figure in wrong):
            continue
        support = 0
        for figure, before in usual.items():
            after = mistake.working[figure.step]
            if figure.shows(after):
                support += figure in wrong
            elif figure.shows(before):  # the mistake would have spoilt this number, so it was not made
                break
            elif before != after and not figure.is_near(after, figure.rounding):
                support -= 1
        else:
            best, most = (mistake, support) if support > most else (best, most)
    return best


def _mistakes(route: Route, fittings: Sequence[Fitting]) -> Iterator[Route]:
    fits = {fitting: route.fitted.fit(fitting) for fitting in fittings}
    why = _N_MINUS_1.format(own=fits[fittings[0]].n - 1, right=fits[fittings[0]].dof)
    dofs = {f"{fitting.tag}dof": fit.n - 1.0 for fitting, fit in fits.items()}
    yield replace(route, own={**route.own, **dofs}, code="n-minus-1", why=why)
    with suppress(MathError):
        yield route.without(dict.fromkeys(fittings, ()))
    for fitting, fit in fits.items():
        if fitting.is_line:
            yield from _other_lines(route, fitting, fit.sample)
        left_out = route.left_out(fitting)
        farthest = fit.sample.row_numbers[np.argsort(-np.abs(fit.residuals))][:_MOST_TRIED].tolist()
        for row in [*left_out, *farthest]:
            with suppress(MathError):
                yield route.without({fitting: left_out ^ {row}})


def _other_lines(route: Route, fitting: Fitting, sample: Sample) -> Iterator[Route]:
    def by_method(method: Text, **figures: float) -> Route:
        own = {fitting.tag + name: value for name, value in figures.items()}
        return replace(route, own={**route.own, **own}, code="other-method", why=_OTHER_METHOD.format(method=method))

    with suppress(MathError):
        swapped = route.fitted.fitter(fitting)(Sample(sample.x[:, 0], sample.y[:, None], rows=sample.rows))
        yield replace(route, fits={**route.fits, fitting.tag: swapped}, code="axes-swapped", why=_SWAPPED)
    with suppress(MathError):
        line = fit_linear(Sample(sample.y, sample.x))
        a_sd, b_sd = line.sd.tolist()
        yield by_method(_PLAIN_LINE, r=line.r, a=line.intercept, b=line.slope, s=line.s, a_sd=a_sd, b_sd=b_sd)
    for points in (sample, route.fitted.points(fitting)):  # that method has no step that rejects readings
        with suppress(MathError):
            pairs = successive_differences(Sample(points.y, points.x))
            yield by_method(_DIFFERENCES, b=pairs.slope, b_sd=pairs.sd, dof=pairs.dof, s=route.fitted.fit(fitting).s)


class Finding(NamedTuple):
    verdict: Verdict
    code: str = ""
    why: Text = NO_NAME


RIGHT, CARRIED = Finding("right"), Finding("carried")


class Examiner:
    """Follows one student. The first of the `routes` is the right one, and each later one adds a mistake of hers."""

    def __init__(self, routes: Sequence[Route]) -> None:
        self.routes = routes
        self._charged: set[object] = set()
        # Her earlier numbers by their steps: what each stood for, what she wrote, and the same where it was right.
        self._meant: dict[str, float] = {}
        self._written: dict[str, float] = {}
        self._sound: dict[str, float] = {}
        self._slips: dict[str, tuple[Figure, float]] = {}  # the last in each kind of question, and its right value

    def blame(self, code: str, why: Text, where: str = "") -> Finding:
        """A mistake is wrong where it first shows, and is carried from then on."""
        if (code, where) in self._charged:
            return CARRIED
        self._charged.add((code, where))
        return Finding("wrong", code, why)

    def judge(self, figure: Figure) -> Finding:
        right, written = figure.right[figure.step], figure.written.value
        is_right = figure.is_near(right) or figure.is_near(right, _moved(figure, self.routes[0], {}, self._sound))
        if is_right and len(self.routes) == 1:
            finding, meant = RIGHT, right
        else:
            route = self.routes[-1]
            ways = [*_ways(figure, route, self._meant), route.working[figure.step]]
            ways += _ways(figure, route, self._written)[:2]
            further = min(_moved(figure, route, self._meant, self._written), _MOST_MOVED * abs(written))
            followed = next((value for value in ways if figure.is_near(value, further)), None)
            if is_right:
                finding, meant = RIGHT, right if followed is None else followed
            elif followed is not None:
                finding, meant = self._followed(figure), followed
            else:
                finding, meant = self._slip(figure, ways[0], further)
        # R has too few digits to work on from, and a stated result only repeats what came before.
        if not figure.is_stated and not (is_right and figure.kind == "correlation"):
            self._meant[figure.step] = meant
            self._written[figure.step] = written + figure.rounding if meant == written and not is_right else written
            self._sound |= {figure.step: written} if is_right else {}
        if finding.code:
            return finding._replace(why=sentences([finding.why, _GIVES.format(own=shown(written), right=shown(right))]))
        return finding

    def _followed(self, figure: Figure) -> Finding:
        """A number that follows from her mistakes pays for the first of them that changes it and has not cost yet."""
        for before, route in pairwise(self.routes):
            changes = not math.isclose(before.working[figure.step], route.working[figure.step])
            if changes and (finding := self.blame(route.code, route.why)) is not CARRIED:
                return finding
        return CARRIED

    def _slip(self, figure: Figure, value: float, further: float) -> tuple[Finding, float]:
        """The finding on a number that should have been `value` even by her own working, and what it stood for."""
        written = figure.written.value
        for each in (value, self.routes[-1].working[figure.step]) if figure.kind != "correlation" else ():
            factor = 10.0 ** round(math.log10(written / each)) if each and _TINY < written / each < 1 / _TINY else 1
            if factor != 1 and figure.is_near(each * factor, further * factor * (each == value)):
                return self.blame("unit-factor", _FACTOR.format(factor=shown(max(factor, 1 / factor)))), each * factor
        if figure.abridges(value):
            return self.blame("digits", _TOO_SHORT), value
        # The same factor or difference in the same question about another quantity or row is the same slip.
        kind = re.sub(r"[0-9]+", "", figure.question.key)
        if kind in self._slips and not figure.question.result:
            earlier, wanted = self._slips[kind]
            scaled, shifted = value * earlier.written.value / wanted, value + earlier.written.value - wanted
            if figure.is_near(scaled, abs(earlier.rounding * value / wanted)) or figure.shows(shifted):
                return CARRIED, written
        self._slips |= {kind: (figure, value)} if value and written else {}
        working = _worked(figure.right.experiment.steps[figure.step], figure.right)
        return Finding("wrong", why=_WORKED.format(working=working)), written


def _ways(figure: Figure, route: Route, own: Mapping[str, float]) -> list[float]:
    """What each of the textbook's formulas gives for a figure, from a student's `own` numbers for earlier steps."""
    steps = route.experiment.steps
    # A coverage factor is looked up in a table, where a slip in an uncertainty seldom changes it.
    factors = {name: route.working[name] for name in steps[figure.step].needs if steps[name].kind == "factor"}
    given = route.given({**own, **factors})
    return [given[figure.step], *(value_of(formula, given) for formula in steps[figure.step].also)]


def _moved(figure: Figure, route: Route, exact: Mapping[str, float], written: Mapping[str, float]) -> float:
    """How far a figure moves when it is worked from the `written` numbers in place of the `exact` ones.

    Only a step's first two formulas count. Its others are short cuts that rounded numbers spoil.
    """
    pairs = zip(_ways(figure, route, exact)[:2], _ways(figure, route, written), strict=False)
    return max((abs(one - other) for one, other in pairs if math.isfinite(one - other)), default=0.0)


def _worked(step: Step, working: Working) -> str:
    """A step's formula with the numbers put in, and its value; the value alone if it has no short formula."""
    value = shown(working[step.name])
    if isinstance(step.source, Summary) and step.source.function == "AVERAGE":
        readings = [shown(each) for each in working.numbers(step.source.names[0]).tolist()]
        numbers = f"({' + '.join(readings)})/{len(readings)}"
    elif step.formula is None or not step.formula.names:
        return value
    elif isinstance(step.formula.tree, Name):
        return _worked(working.experiment.steps[step.formula.tree.name], working)
    else:
        numbers = str(WorkedOut.of(equation_of(step, working.experiment.steps, brief=True), working))
    return f"{numbers} = {value}" if "if(" not in numbers and 0 < len(numbers) < _LONGEST_WORKING else value
