"""Simulated readings for each student, which are like those of the lab's example."""

import math
import random
import sys
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from xlfit.cells.numerals import read_angle
from xlfit.core.arrays import Floats
from xlfit.errors import InputError, XlfitError
from xlfit.labs.experiment import Experiment
from xlfit.labs.lab import Entries, LabColumn
from xlfit.labs.report import Report, by_rows
from xlfit.labs.sections import Result
from xlfit.labs.working import Working, measure
from xlfit.steps.fitting import Fitting, Series
from xlfit.steps.model import Step, Summary
from xlfit.text import Text
from xlfit.values import Cell

SIMULATED = Text(
    "Simulated readings, made for this workbook. Nobody measured them.", "模拟数据：为本工作簿生成，并非实测。"
)

# How much one student's sample may differ from the example's. Each further attempt narrows that.
_SPREAD, _NARROWING = 0.08, 0.85
_ZERO_ERROR = 0.03  # at most, as a share of the span of y
_NARROW_RANGE = 2.5
# In last digits. With less scatter than this, two students of a large class would have nearly the same readings.
_LEAST_SCATTER = 2
_ATTEMPTS = 60
_NEWTON_STEPS = 5
# No reading may lie within this share of the limit for gross errors, where rounding by hand would decide.
_MARGIN = 0.02
_MINUTE = 1 / 60

_NO_EXAMPLE = Text(
    "{source}: readings are simulated from the lab’s [example], which gives no result. {why} Mend it, or add --blank.",
    "{source}：模拟数据以实验文件的 [example] 为样板，但由它得不出结果。{why}请修改示例，或加上 --blank。",
)
_NO_LUCK = Text(
    "{source}: no simulated readings like the lab’s example pass its checks and give a plausible result.",
    "{source}：仿照示例生成的模拟数据都未能通过检验并得出合理的结果。",
)


class Simulator:
    """Makes readings like those in the report of an `example`."""

    def __init__(self, example: Report) -> None:
        self.example, self.experiment = example, example.experiment
        try:
            self.working = self._worked(example.entries)
            why = self.working.obstacle
        except XlfitError as error:
            why = error.message
        if why:
            raise InputError(_NO_EXAMPLE.format(source=example.lab.source, why=why))

    def entries_for(self, student_id: str) -> Entries:
        """What stands in the cells of readings, and the note that they are simulated. They depend only on the id."""
        # Python promises the same stream from `random()` in every version.
        draw = _Draw(random.Random(f"{self.example.lab.title.en}\n{student_id}"))
        spread = 0.0 if any(map(_is_constant_of_nature, self.experiment.results)) else _SPREAD
        for attempt in range(_ATTEMPTS):
            try:
                entries = self._entries(draw, spread * _NARROWING**attempt)
                if self._is_fair(self._worked(entries), strictly=2 * attempt < _ATTEMPTS):
                    return entries
            except XlfitError:
                continue
        raise InputError(_NO_LUCK.format(source=self.example.lab.source))

    def _worked(self, entries: Entries) -> Working:
        return Working(
            self.experiment, measure(self.experiment, {**self.example.entries, **entries}, self.example.profile)
        )

    def _entries(self, draw: "_Draw", spread: float) -> Entries:
        entries: dict[str, Sequence[Cell]] = {}
        factor = 1 + spread * draw.uniform()
        columns = dict(self.working.measured.columns)
        for part in self.experiment.parts:
            entries[part.lab.cells("notes")] = [SIMULATED[self.example.lang]]
            for fitting in part.fittings:
                self._scatter(fitting, columns, factor, draw)
            typed = zip(part.columns_behind(part.readings), self.example.readings_of(part.lab), strict=True)
            read = (_as_read(columns[series.name], cells, column) for (column, series), cells in typed)
            entries[part.lab.cells("data")] = by_rows(read)
        # Where a fit makes the sample differ, the other quantities need differ only a little.
        return entries | self._other_inputs(draw, spread / 8 if columns else spread / 3, factor)

    def _scatter(self, fitting: Fitting, columns: dict[str, Floats], factor: float, draw: "_Draw") -> None:
        """Move the columns behind y until y has new simulated values, by Newton's method."""
        rows = self.working.sample(fitting).row_numbers - 1
        target = self._simulated_y(fitting, factor, draw)
        behind_y, behind_x = map(self.experiment.part_of(fitting).columns_behind, ([fitting.y], fitting.x))
        moved = [pair for pair in behind_y if pair not in behind_x] or behind_y
        places = {series.name: _last_place(columns[series.name], column) for column, series in moved}
        for name, place in places.items():  # or two columns behind one y would differ alike for every student
            columns[name] = columns[name] + place * draw.normal(len(columns[name]))
        for _ in range(_NEWTON_STEPS):
            y, slopes = self._evaluate(fitting.y, columns, list(places))
            size = np.sum(np.square(slopes), axis=0)[rows]
            for name, slope in zip(places, slopes, strict=True):
                columns[name][rows] += (target - y[rows]) * slope[rows] / np.where(size > 0, size, np.inf)
        scatter = self.working.fit(fitting).s / max(math.sqrt(np.median(size)), sys.float_info.min)
        for name, place in places.items():
            if scatter < (least := _LEAST_SCATTER * place):
                columns[name] += math.sqrt(least**2 - scatter**2) * draw.normal(len(columns[name]))

    def _simulated_y(self, fitting: Fitting, factor: float, draw: "_Draw") -> Floats:
        """The example's fit with its span times `factor`, and normal errors of the example's size.

        Where no result depends on a line's intercept, each student's apparatus has a zero error too.
        """
        fit, sample = self.working.fit(fitting), self.working.sample(fitting)
        fitted = fit.predict(sample.x)
        results = (rests_on(self.experiment, result.value) for result in self.experiment.results)
        if fitting.is_line and not fitting.origin and not any(f"{fitting.tag}a" in steps for steps in results):
            fitted = fitted + _ZERO_ERROR * np.ptp(fitted) * draw.uniform()
        fixed_point = 0.0 if fitting.origin else fitted[np.abs(fitted).argmin()]
        sigma = fit.scale if sample.sigma is None else fit.scale * sample.sigma
        return np.asarray(fixed_point + factor * (fitted - fixed_point) + sigma * draw.normal(len(fitted)))

    def _evaluate(
        self, series: Series, columns: dict[str, Floats], moved: Sequence[str]
    ) -> tuple[Floats, list[Floats]]:
        """A series, and its derivative by each of the columns that are `moved`."""
        if series.formula is None:
            return columns[series.name].copy(), [np.ones(len(columns[series.name]))]
        values = {name: columns[name] if name in columns else self.working[name] for name in series.formula.names}
        return series.formula.evaluate(values, moved)

    def _other_inputs(self, draw: "_Draw", spread: float, factor: float) -> dict[str, list[Cell]]:
        """Repeated readings scatter as the example's do, about a mean of their own. Given values stay."""
        constants = {f"constant_{constant.number}": constant for constant in self.example.lab.all_constants}
        entries: dict[str, list[Cell]] = {}
        for name, entry in self.experiment.entries.items():
            values, constant = self.working.numbers(name), constants.get(name)
            cells: list[Cell] = []
            if len(values) and name not in self.experiment.given and not (constant and constant.exact):
                place = 10.0 ** -max(_decimals(values), entry.decimals or 0)
                scatter = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
                mean = values.mean() * (1 + spread * draw.uniform()) * (1 if constant else factor)
                cells = _rounded(mean + scatter * draw.normal(len(values)), place)
            if entry.group:
                entries.setdefault(entry.group, []).extend([*cells, *[None] * (entry.size - len(cells))])
            elif cells:
                entries[name] = cells
        return entries

    def _is_fair(self, working: Working, strictly: bool) -> bool:
        """Whether the readings give a plausible result and, `strictly`, one on which every hand calculation agrees."""
        if working.obstacle or not self._is_within_bounds(working):
            return False
        for result in self.experiment.results:
            value, usual = working[result.value], self.working[result.value]
            low, high = result.plausible or (-np.inf, np.inf)
            if low <= usual <= high and not low <= value <= high:
                return False
        for procedure in map(working.procedure, self.experiment.fittings) if strictly else ():
            close = any(abs(made.score / made.limit - 1) < _MARGIN for made in procedure.rounds if made.limit)
            withheld = procedure.rounds[-1].score > procedure.rounds[-1].limit
            if close or withheld or len(procedure.rejected) > 1:
                return False
        return True

    def _is_within_bounds(self, working: Working) -> bool:
        for column, series in (pair for part in self.experiment.parts for pair in part.columns_behind(part.readings)):
            values = working.column(series.name)
            if column.least is not None and (values < column.least).any():
                return False
            if column.most is not None and (values > column.most).any():
                return False
        return True


class _Draw:
    def __init__(self, source: random.Random) -> None:
        self._source = source

    def uniform(self) -> float:
        """From −1 to 1."""
        return 2 * self._source.random() - 1

    def normal(self, count: int) -> Floats:
        return np.array([NormalDist().inv_cdf(self._source.random() or 0.5) for _ in range(count)])


def _is_constant_of_nature(result: Result) -> bool:
    """Such a result is the same for every student. It has an accepted value, or a narrow plausible range."""
    low, high = result.plausible or (0.0, math.inf)
    return result.accepted is not None or high <= _NARROW_RANGE * low


def _decimals(values: Floats) -> int:
    """The decimal places that these numbers were typed with."""
    exponents = (Decimal(f"{value:.12g}").as_tuple().exponent for value in values[np.isfinite(values)].tolist())
    return max((-int(exponent) for exponent in exponents), default=0)


def _last_place(values: Floats, column: LabColumn) -> float:
    """What a column's last digit is worth. An angle that has no end of decimals was read in minutes."""
    decimals = _decimals(values) if column.decimals is None else column.decimals
    return _MINUTE if column.unit == "°" and decimals > 6 else 10.0**-decimals


def _rounded(values: Floats, place: float) -> list[Cell]:
    return [float(f"{value + 0.0:.12g}") if np.isfinite(value) else None for value in np.round(values / place) * place]


def _as_read(values: Floats, example: Sequence[Cell], column: LabColumn) -> list[Cell]:
    """Numbers as the example's cells have theirs: to the same last place, or as degrees and minutes."""
    if not any(isinstance(cell, str) and read_angle(cell) is not None for cell in example):
        return _rounded(values, _last_place(np.array(example, dtype=float), column))
    return [_in_minutes(value) for value in values.tolist()]


def _in_minutes(degrees: float) -> str:
    whole, minutes = divmod(round(abs(degrees) / _MINUTE), 60)
    return f"{'-' if degrees < 0 else ''}{whole}°{minutes:02}′"


@lru_cache(maxsize=1024)
def rests_on(experiment: Experiment, name: str) -> frozenset[str]:
    """Every step that can change this one, however far back."""
    found: set[str] = set()
    waiting = [name]
    while waiting:
        step = experiment.steps.get(waiting.pop())
        if step and step.name not in found:
            found.add(step.name)
            waiting += [*_names_in(step), *(each for way in step.also for each in way.names)]
    return frozenset(found)


def _names_in(step: Step) -> tuple[str, ...]:
    summed = step.source.names if isinstance(step.source, Summary) else ()
    return (*(step.formula.names if step.formula else ()), *summed, *step.proportional_to)
