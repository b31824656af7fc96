"""Simulated readings for each student, which are like those of the lab's example."""

import math
import random
import sys
from collections.abc import Sequence
from decimal import Decimal
from statistics import NormalDist

import numpy as np

from xlfit.core.arrays import Floats, Indices
from xlfit.errors import InputError, XlfitError
from xlfit.labs.experiment import Part
from xlfit.labs.lab import Entries, LabColumn
from xlfit.labs.report import Report, by_rows
from xlfit.labs.sections import Result
from xlfit.labs.working import Working, measure
from xlfit.steps.fitting import Fitting, Series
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
        self.columns = {series.name: column for part in self.experiment.parts for column, series in part.columns}
        self.places = {name: _last_place(self.working.column(name), column) for name, column in self.columns.items()}

    def entries_for(self, student_id: str) -> Entries:
        """What stands in the cells of readings, and the note that they are simulated. They depend only on the id."""
        # Python promises the same stream from `random()` in every version.
        draw = _Draw(f"{self.example.lab.title.en}\n{student_id}")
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
        measured = measure(self.experiment, {**self.example.entries, **entries}, self.example.profile)
        return Working(self.experiment, measured)

    def _entries(self, draw: "_Draw", spread: float) -> Entries:
        entries: dict[str, Sequence[Cell]] = {}
        factor = 1 + spread * draw.uniform(-1, 1)
        columns = dict(self.working.measured.columns)
        for part in self.experiment.parts:
            entries[part.lab.cells("notes")] = [SIMULATED[self.example.lang]]
            for fitting in part.fittings:
                self._scatter(part, fitting, columns, factor, draw)
            if not part.fittings:
                self._vary_table(part, columns, factor, draw)
            read = (_as_read(columns[series.name], self.places[series.name]) for series in part.readings)
            entries[part.lab.cells("data")] = by_rows(read)
        # Where a fit makes the sample differ, the other quantities need differ only a little.
        return entries | self._other_inputs(draw, spread / 8 if columns else spread / 3, factor)

    def _scatter(self, part: Part, fitting: Fitting, columns: dict[str, Floats], factor: float, draw: "_Draw") -> None:
        """Give a fit's y new simulated values, which scatter by no less than a few last digits."""
        rows = self.working.sample(fitting).row_numbers - 1
        target = self._simulated_y(fitting, factor, draw)
        behind_y, behind_x = ([each.name for _, each in part.columns_behind(axis)] for axis in ([fitting.y], fitting.x))
        moved = [name for name in behind_y if name not in behind_x] or behind_y
        steepness = self._steer(fitting.y, rows, target, columns, moved, draw)
        scatter = self.working.fit(fitting).s / max(steepness, sys.float_info.min)
        for name in moved:
            if scatter < (least := _LEAST_SCATTER * self.places[name]):
                columns[name][rows] += math.sqrt(least**2 - scatter**2) * draw.normal(len(columns[name]))[rows]

    def _vary_table(self, part: Part, columns: dict[str, Floats], factor: float, draw: "_Draw") -> None:
        """Trials scatter as the example's do, about a mean of their own.

        Other readings keep their shape. Those of the first of several columns are taken for settings, and stay.
        """
        typed = [series.name for series in part.readings]
        others = set(typed[1:] or typed)
        for series in part.scope(list(part.method.figures.means.values())):
            values = self.working.values_of(series)
            rows, behind = np.flatnonzero(~np.isnan(values)), [name for name in series.names if name in typed]
            target = factor * values[rows].mean() + values[rows].std(ddof=1) * draw.normal(len(rows))
            self._steer(series, rows, target, columns, behind, draw)
            others -= set(behind)
        for name in sorted(others):
            noise = self.places[name] * draw.normal(len(columns[name]))
            columns[name] = factor * columns[name] + noise * (columns[name] != 0)

    def _steer(
        self, series: Series, rows: Indices, target: Floats, columns: dict[str, Floats], moved: list[str], draw: "_Draw"
    ) -> float:
        """Change the `moved` columns until a series is on its `target`, by Newton's method.

        Returns how steeply the series follows them.
        """
        for name in moved:  # or two columns behind one series would differ alike for every student
            columns[name] = columns[name].copy()
            columns[name][rows] += self.places[name] * draw.normal(len(columns[name]))[rows]
        law = series.as_formula
        for _ in range(_NEWTON_STEPS):
            values = {name: columns[name] if name in columns else self.working[name] for name in law.names}
            y, slopes = law.evaluate(values, moved)
            size = np.sum(np.square(slopes), axis=0)[rows]
            for name, slope in zip(moved, slopes, strict=True):
                columns[name][rows] += (target - y[rows]) * slope[rows] / np.where(size > 0, size, np.inf)
        return math.sqrt(np.median(size))

    def _simulated_y(self, fitting: Fitting, factor: float, draw: "_Draw") -> Floats:
        """The example's fit with its span times `factor`, and normal errors of the example's size.

        Where no result depends on a line's intercept, each student's apparatus has a zero error too.
        """
        fit, sample = self.working.fit(fitting), self.working.sample(fitting)
        fitted = fit.predict(sample.x)
        if fitting.is_line and not fitting.origin and not self._changes_a_result(f"{fitting.tag}a"):
            fitted = fitted + _ZERO_ERROR * np.ptp(fitted) * draw.uniform(-1, 1)
        fixed_point = 0.0 if fitting.origin else fitted[np.abs(fitted).argmin()]
        sigma = fit.scale if sample.sigma is None else fit.scale * sample.sigma
        return np.asarray(fixed_point + factor * (fitted - fixed_point) + sigma * draw.normal(len(fitted)))

    def _changes_a_result(self, step: str) -> bool:
        without, values = self.working.given({step: math.nan}), [result.value for result in self.experiment.results]
        return any(without[name] != self.working[name] for name in values if not math.isnan(self.working[name]))

    def _other_inputs(self, draw: "_Draw", spread: float, factor: float) -> dict[str, list[Cell]]:
        """Repeated readings scatter as the example's do, about a mean of their own. Given values stay.

        So does the mean of an angle, which may have to lie opposite another.
        """
        constants = {f"constant_{constant.number}": constant for constant in self.example.lab.all_constants}
        entries: dict[str, list[Cell]] = {}
        for name, entry in self.experiment.entries.items():
            values, constant = self.working.numbers(name), constants.get(name)
            cells: list[Cell] = []
            if len(values) and name not in self.experiment.given and not (constant and constant.exact):
                is_angle = name.replace("constant_", "value_") in self.experiment.angles
                decimals = max(_decimals(values), entry.decimals or 0)
                place = _MINUTE if is_angle and _are_minutes(values) else 10.0**-decimals
                scatter = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
                mean = values.mean() * (1 + spread * draw.uniform(-1, 1) * (not is_angle)) * (1 if constant else factor)
                cells = _as_read(mean + scatter * draw.normal(len(values)), place)
            if entry.group:
                entries.setdefault(entry.group, []).extend([*cells, *[None] * (entry.size - len(cells))])
            elif cells:
                entries[name] = cells
        return entries

    def _is_fair(self, working: Working, strictly: bool) -> bool:
        """Whether the readings give a plausible result and, `strictly`, one on which every hand calculation agrees."""
        if working.obstacle or any(each.refuses(working.numbers(name)).any() for name, each in self.columns.items()):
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


class _Draw(random.Random):
    def normal(self, count: int) -> Floats:
        return np.array([NormalDist().inv_cdf(self.random() or 0.5) for _ in range(count)])


def _is_constant_of_nature(result: Result) -> bool:
    """Such a result is the same for every student. It has an accepted value, or a narrow plausible range."""
    low, high = result.plausible or (0.0, math.inf)
    return result.accepted is not None or high <= _NARROW_RANGE * low


def _decimals(values: Floats) -> int:
    """The decimal places that these numbers were typed with."""
    exponents = (Decimal(f"{value:.12g}").as_tuple().exponent for value in values[np.isfinite(values)].tolist())
    return max((-int(exponent) for exponent in exponents), default=0)


def _are_minutes(angles: Floats) -> bool:
    """Angles that have no end of decimals were read in minutes."""
    return _decimals(angles) > 3 and bool(np.nanmax(np.abs(angles / _MINUTE - np.round(angles / _MINUTE))) < 0.01)


def _last_place(values: Floats, column: LabColumn) -> float:
    """What a column's last digit is worth."""
    if column.unit == "°" and _are_minutes(values):
        return _MINUTE
    return 10.0 ** -(_decimals(values) if column.decimals is None else column.decimals)


def _as_read(values: Floats, place: float) -> list[Cell]:
    """Numbers to their last place, or degrees and minutes."""
    write = _in_minutes if place == _MINUTE else lambda value: float(f"{value + 0.0:.12g}")
    return [write(value) if np.isfinite(value) else None for value in (np.round(values / place) * place).tolist()]


def _in_minutes(degrees: float) -> str:
    whole, minutes = divmod(round(abs(degrees) / _MINUTE), 60)
    return f"{'-' if degrees < 0 else ''}{whole}°{minutes:02}′"
