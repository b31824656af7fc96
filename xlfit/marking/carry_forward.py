"""Following a student's own numbers, and rounded ones, through the steps of an experiment."""

import math
from collections.abc import Iterator, Mapping
from decimal import ROUND_HALF_UP, ROUND_UP, Decimal
from functools import lru_cache
from typing import TypeAlias

from xlfit.labs import Working
from xlfit.labs.constants import estimate_of
from xlfit.labs.experiment import Experiment
from xlfit.labs.simulate import rests_on
from xlfit.marking.tolerance import Figure
from xlfit.steps.fitting import FitSource
from xlfit.steps.model import Step, Summary, value_of

# The least and the most that a number may be.
Span: TypeAlias = tuple[float, float]


def from_own(working: Working, figure: Figure, own: Mapping[str, float]) -> list[float]:
    """What each of the textbook's ways gives for a figure, from a student's `own` numbers for earlier steps."""
    step = working.experiment.steps[figure.step]
    earlier = {name: value for name, value in own.items() if name != step.name}
    # A coverage factor is looked up in a table, where a slip in an uncertainty seldom changes it.
    factors = {name: working[name] for name in step.needs if working.experiment.steps[name].kind == "factor"}
    given = working.given(earlier | factors)
    values = [given[step.name], *(value_of(formula, given) for formula in step.also)]
    if factors and working.measured.profile.coverage < 1:
        values.append(working.given(earlier)[step.name])
    if step.name in own:  # a stated result repeats the value before it
        values.append(own[step.name])
    return values


def spans_from_own(working: Working, figure: Figure, own: Mapping[str, Span]) -> Iterator[Span]:
    """As `from_own`, where each of the student's numbers is known only to lie within a span. The effects are added."""
    centres = {name: (low + high) / 2 for name, (low, high) in own.items()}
    ends = [(name, end) for name, span in own.items() for end in span if span[0] != span[1]]
    moved = [from_own(working, figure, centres | {name: end}) for name, end in ends]
    for way, middle in enumerate(from_own(working, figure, centres)):
        shifts = [values[way] - middle for values in moved]
        yield middle + sum(shift for shift in shifts if shift < 0), middle + sum(shift for shift in shifts if shift > 0)


@lru_cache(maxsize=1024)
def inputs_of(experiment: Experiment, name: str) -> tuple[str, ...]:
    """The figures that someone has before them when working out a step by hand.

    Those are what its formulas name and, behind any of them that is only a piece of the calculation, what that names.
    """
    asked = {question.step for question in experiment.questions}
    found: dict[str, None] = {}
    waiting = [*_names_in(experiment.steps[name]), *(each for way in experiment.steps[name].also for each in way.names)]
    while waiting:
        step = experiment.steps.get(waiting.pop())
        if step is None or step.name in found or step.kind in ("count", "factor"):
            continue
        found[step.name] = None
        if step.name not in asked and (step.source is None or isinstance(step.source, Summary)):
            waiting += _names_in(step)
    return tuple(found)


@lru_cache(maxsize=1024)
def rests_on_a_fit(experiment: Experiment, name: str) -> bool:
    steps = [experiment.steps[each] for each in rests_on(experiment, name)]
    summed = [experiment.series[each] for step in steps for each in _names_in(step) if each in experiment.series]
    sources = [step.source for step in steps] + [series.source for series in summed]
    return any(isinstance(source, FitSource) for source in sources)


def _names_in(step: Step) -> tuple[str, ...]:
    summed = step.source.names if isinstance(step.source, Summary) else ()
    return (*(step.formula.names if step.formula else ()), *summed, *step.proportional_to)


def roundings(experiment: Experiment, exact: Mapping[str, float], counts: range) -> Iterator[dict[str, float]]:
    """Ways to round some figures early: all or one of them, to each of the `counts` of digits or of decimal places."""
    of_fit = exact.keys() - {estimate_of(constant).value for constant in experiment.lab.all_constants}
    seen = set()
    for count in counts:
        for places, upward in ((False, False), (True, False), (False, True)):
            rounded = {
                name: _rounded(value, count, places, upward and experiment.steps[name].kind == "uncertainty")
                for name, value in exact.items()
            }
            changed = {name: value for name, value in rounded.items() if abs(value - exact[name]) > 1e-11 * abs(value)}
            singly = [{name: value} for name, value in changed.items()]
            for choice in (*singly, {name: changed[name] for name in changed if name in of_fit}, changed):
                if choice and (as_set := frozenset(choice.items())) not in seen:
                    seen.add(as_set)
                    yield choice


def _rounded(value: float, count: int, places: bool, upward: bool) -> float:
    """To `count` significant digits or decimal `places`. Nobody rounds a figure away to zero."""
    if not (value and math.isfinite(value)):
        return value
    number = Decimal(f"{value:.12g}")
    last = -count if places else number.adjusted() - count + 1
    return float(number.scaleb(-last).to_integral_value(ROUND_UP if upward else ROUND_HALF_UP).scaleb(last)) or value
