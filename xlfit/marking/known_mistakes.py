"""The mistakes that have a name, and the working to which each of them leads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from xlfit.core.differences import successive_differences
from xlfit.core.fit import Fit
from xlfit.core.linear import fit_linear
from xlfit.core.sample import Sample
from xlfit.errors import MathError
from xlfit.labs import Experiment, Measured, Working
from xlfit.marking.tolerance import Figure
from xlfit.steps.fitting import Fitting
from xlfit.text import NO_NAME, Text, listing

# In a longer table, only the points farthest from the fit are tried as the one that was dropped.
_MOST_TRIED = 60

ALTERED = Text("You worked with values other than those given.", "你没有使用给定的数值。")
_SWAPPED = Text("You fitted x against y, and not y against x.", "你把 x 对 y 作了拟合，应以 y 对 x 拟合。")
_N_MINUS_1 = Text(
    "You divided the sum of squared residuals by n − 1 = {own}. Divide it by the {right} degrees of freedom.",
    "你用 n − 1 = {own} 去除残差平方和，应除以自由度 {right}。",
)
_DIFFERENCES = Text(
    "The numbers are those of successive differences, which this lab does not ask for.",
    "答案是用逐差法算得的，而本实验要求的不是此方法。",
)
_PLAIN_LINE = Text(
    "The numbers are those of least squares with an intercept and no weights, which this lab does not ask for.",
    "答案是用带截距、不加权的最小二乘法算得的，而本实验要求的不是此方法。",
)
_KEPT = Text(
    "You kept reading No. {rows}, which the course’s rule rejects as a gross error.",
    "你保留了第 {rows} 号数据，而按课程的准则它是粗差，应当剔除。",
)
_DROPPED = Text(
    "You left out reading No. {rows}, which the course’s rule keeps.",
    "你去掉了第 {rows} 号数据，而按课程的准则它应当保留。",
)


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
    def by_method(why: Text, **figures: float) -> Route:
        own = {fitting.tag + name: value for name, value in figures.items()}
        return replace(route, own={**route.own, **own}, code="other-method", why=why)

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
