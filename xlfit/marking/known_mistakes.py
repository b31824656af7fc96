"""Routes from the readings to the results: the course's own, and those that a known mistake leads down."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.differences import successive_differences
from xlfit.core.fit import Fit
from xlfit.core.linear import fit_linear
from xlfit.core.outliers import Rule, rejections
from xlfit.core.sample import Sample
from xlfit.errors import MathError
from xlfit.labs import Working
from xlfit.labs.sections import Question
from xlfit.marking.verdicts import Code
from xlfit.steps.fitting import Fitting, Series
from xlfit.text import Text

# For each fit that the lab makes, the readings left out of it, counted from 1.
Dropped: TypeAlias = tuple[tuple[int, ...], ...]
# The readings that a student says were rejected, under each question that asks for them and has an answer.
Declared: TypeAlias = Mapping[Question, frozenset[int]]

# In a longer table, only the ends and the points farthest from the fit are tried as the one that was dropped.
_MOST_TRIED = 60


class SlopeMethod(NamedTuple):
    """A way of finding a line's slope. `figures` gives the steps `b`, `b_sd` and so on for a line's points."""

    name: Text
    figures: Callable[[Sample], dict[str, float]]


def _by_differences(sample: Sample) -> dict[str, float]:
    pairs = successive_differences(Sample(sample.y, sample.x))
    return {"b": pairs.slope, "b_sd": pairs.sd, "dof": pairs.dof}


def _by_plain_least_squares(sample: Sample) -> dict[str, float]:
    fit = fit_linear(Sample(sample.y, sample.x))
    a_sd, b_sd = fit.sd.tolist()
    return {"r": fit.r, "a": fit.intercept, "b": fit.slope, "s": fit.s, "a_sd": a_sd, "b_sd": b_sd, "dof": fit.dof}


_SLOPE_METHODS = (
    SlopeMethod(Text("successive differences", "逐差法"), _by_differences),
    SlopeMethod(
        Text("least squares with an intercept and no weights", "带截距、不加权的最小二乘法"), _by_plain_least_squares
    ),
)


@dataclass(frozen=True)
class Route:
    """`codes` are the mistakes on it. With `digits`, a calculated x or y was rounded to so many before the fit."""

    dropped: Dropped
    codes: tuple[Code, ...] = ()
    digits: int = 0
    slope_method: SlopeMethod | None = None

    def plus(self, code: Code) -> "Route":
        return replace(self, codes=(*self.codes, code))


class Key:
    """The right working for one student's readings, and the working along any other route.

    `as_typed` is the working with the student's own values in place of the given ones, where those were changed.
    `dropped` stands in for the rejections of the course's procedure.
    """

    def __init__(self, working: Working, as_typed: Working | None = None, dropped: Dropped | None = None) -> None:
        self._by_procedure, self._as_typed = working, as_typed
        self.experiment, self.measured = working.experiment, working.measured
        self.fittings = self.experiment.fittings
        self._fits: dict[tuple[object, ...], Fit] = {}
        self._samples = {fitting: working.sample(fitting) for fitting in self.fittings}
        self.procedure = working.procedure
        own = tuple(tuple(self.procedure(fitting).rejected) for fitting in self.fittings)
        self.course = Route(own if dropped is None else dropped)
        self.working = working if dropped is None else self.follow(self.course)[0]
        self.obstacle = working.obstacle

    @cached_property
    def is_exact(self) -> bool:
        """Whether the readings lie on the fit, so that its uncertainties are zero."""
        return any(self.working.fit(fitting).s == 0 for fitting in self.fittings)

    def passes_r0(self, fittings: Iterable[Fitting]) -> bool:
        return all(self.procedure(fitting).passed for fitting in fittings)

    def left_out(self, route: Route, fittings: Iterable[Fitting]) -> Dropped:
        """The readings that a route leaves out of some of the fits."""
        return tuple(route.dropped[self.fittings.index(fitting)] for fitting in fittings)

    def by_the_rule_alone(self) -> "Key | None":
        """The key of someone who applies the rule for gross errors without asking whether it suits the data.

        The procedure rejects nothing where the scatter is uneven or the data bend. Nobody tests that by hand, and
        release 0.1.0 did not, so the rule's own rejections are right too. None where they are the same.
        """
        procedures = [self.procedure(fitting) for fitting in self.fittings]
        if self.obstacle or not any(procedure.held_back for procedure in procedures):
            return None
        with suppress(MathError):
            dropped = tuple(self._rejected_by_rule(self._samples[fitting], fitting) for fitting in self.fittings)
            if dropped != self.course.dropped:
                return Key(self._by_procedure, self._as_typed, dropped)
        return None

    def follow(self, route: Route) -> list[Working]:
        """The working along a route. With x and y swapped there is a second, in which the line is turned round again.

        Raises a MathError where the route leads nowhere.
        """
        if self._as_typed and "altered" in route.codes:
            return [self._as_typed]
        swapped = "axes-swapped" in route.codes
        working = self._working(route, swapped)
        if route.slope_method:
            figures = route.slope_method.figures(working.fit(self.fittings[0]).sample)
            return [working.given({self.fittings[0].tag + name: value for name, value in figures.items()})]
        if "n-minus-1" in route.codes:
            working = working.given({f"{each.tag}dof": working[f"{each.tag}n"] - 1 for each in self.fittings})
        if swapped:
            return [working, self._working(route, swapped=False).given(self._turned_round(working))]
        return [working]

    def mistaken(self, declared: Declared) -> list[Route]:
        """Routes with one mistake or more, the fewest first."""
        altered = [self.course.plus("altered")] if self._as_typed else []
        if not self.fittings:
            return altered
        routes, before = [self.course], 0
        for fittings in (part.fittings for part in self.experiment.parts if part.fittings):
            said = next((tuple(rows) for asked, rows in declared.items() if fittings[0] in asked.fittings), ())
            earlier, later = self.course.dropped[:before], self.course.dropped[before + len(fittings) :]
            routes += [self._choosing((*earlier, *own, *later)) for own in dict.fromkeys(self._choices(fittings, said))]
            before += len(fittings)
        lines = all(fitting.is_line for fitting in self.fittings)
        if lines and all(sample.sigma is None for sample in self._samples.values()):
            routes += [*self._swapped_and_screened(), *(route.plus("axes-swapped") for route in routes)]
        if any(series.formula for fitting in self.fittings for series in (*fitting.x, fitting.y)):
            routes += [Route(self.course.dropped, ("rounded-early",), digits) for digits in range(2, 7)]
        routes += [route.plus("n-minus-1") for route in routes]
        if lines and len(self.fittings) == 1:
            # Another method has no step that rejects readings, so keeping them all is no second mistake.
            choices = dict.fromkeys([self.course.dropped, ((),)])
            routes += [Route(own, ("other-method",), slope_method=way) for way in _SLOPE_METHODS for own in choices]
        return altered + sorted((route for route in routes if route.codes), key=lambda route: len(route.codes))

    def _choices(self, fittings: Sequence[Fitting], declared: tuple[int, ...]) -> Iterator[Dropped]:
        """Which readings of one table a student may have left out: none, those declared, too few, or one too many."""
        course = self.left_out(self.course, fittings)
        yield ((),) * len(course)
        yield (declared, *course[1:])
        yield (declared,) * len(course)
        yield (course[0],) * len(course)
        yield (tuple({row for rows in course for row in rows}),) * len(course)
        for index, (rejected, fitting) in enumerate(zip(course, fittings, strict=True)):
            fit = self.working.fit(fitting)
            rows = fit.sample.row_numbers
            farthest = rows[np.argsort(-np.abs(fit.residuals))][:_MOST_TRIED]
            tried = dict.fromkeys([*farthest.tolist(), *rows[[0, -1]].tolist()])
            choices = [rejected[:count] for count in range(min(len(rejected), _MOST_TRIED))]
            choices += [(*start, row) for start in (rejected, ()) for row in tried]
            yield from ((*course[:index], choice, *course[index + 1 :]) for choice in choices)
            if index == 0:
                yield from (tuple((*own, row) for own in course) for row in tried)

    def _choosing(self, dropped: Dropped) -> Route:
        route = Route(dropped)
        pairs = [(set(own), set(right)) for own, right in zip(dropped, self.course.dropped, strict=True)]
        if any(right - own for own, right in pairs):
            route = route.plus("outlier-kept")
        if any(own - right for own, right in pairs):
            route = route.plus("point-dropped")
        return route

    def _swapped_and_screened(self) -> list[Route]:
        """With x and y exchanged the rule may reject other readings, which is no second mistake."""
        try:
            dropped = tuple(self._rejected_by_rule(_swapped(self._samples[each]), each) for each in self.fittings)
        except MathError:
            return []
        return [Route(dropped, ("axes-swapped",))]

    def _rejected_by_rule(self, sample: Sample, fitting: Fitting) -> tuple[int, ...]:
        profile = self.measured.profile
        places = rejections(sample, Rule(profile.outlier_rule, profile.outlier_alpha), fitting.origin)
        return tuple(sample.row_numbers[places].tolist())

    def _working(self, route: Route, swapped: bool) -> Working:
        fits = {}
        for fitting, dropped in zip(self.fittings, route.dropped, strict=True):
            made_as = fitting.tag, frozenset(dropped), swapped, route.digits
            if made_as not in self._fits:
                sample = self._samples[fitting]
                sample = sample.take(~np.isin(sample.row_numbers, dropped))
                if route.digits:
                    x = _rounded(sample.x, fitting.x[0], route.digits)
                    sample = replace(sample, x=x, y=_rounded(sample.y, fitting.y, route.digits))
                self._fits[made_as] = self._by_procedure.fitter(fitting)(_swapped(sample) if swapped else sample)
            fits[fitting.tag] = self._fits[made_as]
        return Working(self.experiment, self.measured, fits)

    def _turned_round(self, swapped: Working) -> dict[str, float]:
        """The figures of each line x = a + b·y, as those of the same line solved for y."""
        figures = {}
        for tag in (fitting.tag for fitting in self.fittings):
            b = swapped[f"{tag}b"] or math.nan
            figures[f"{tag}b"] = 1 / b
            figures[f"{tag}a"] = -swapped.get(f"{tag}a", 0.0) / b
            figures[f"{tag}s"] = swapped[f"{tag}s"] / abs(b)
            figures[f"{tag}b_sd"] = swapped[f"{tag}b_sd"] / b / b
        return figures


def _swapped(sample: Sample) -> Sample:
    return Sample(sample.x[:, 0], sample.y[:, None], rows=sample.rows)


def _rounded(values: Floats, series: Series, digits: int) -> Floats:
    """A calculated column, to the decimal places that give its largest number so many digits."""
    size = np.abs(values).max()
    return values.round(digits - 1 - math.floor(math.log10(size))) if series.formula and size else values
