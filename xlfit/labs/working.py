"""An experiment's steps worked out in Python, from what one student typed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from xlfit.cells.numerals import is_blank, is_gap, plain, refusal, to_number
from xlfit.core.arrays import Flags, Floats, Indices
from xlfit.core.calibration import fit_standards
from xlfit.core.checks import fit_with
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter, fitter_for
from xlfit.core.formula import Formula
from xlfit.core.linear import fit_linear
from xlfit.core.outliers import Rule
from xlfit.core.procedure import Procedure, run_procedure
from xlfit.core.sample import Sample, require_points
from xlfit.errors import InputError, MathError
from xlfit.labs.experiment import Experiment, Part
from xlfit.labs.lab import Entries
from xlfit.labs.profile import Profile
from xlfit.steps.fitting import CalibrationCurve, Fitting, Linear, Series
from xlfit.steps.model import Choice, Step, StudentsT, Summary, formula, holds, known, option_words
from xlfit.steps.words import Case
from xlfit.text import Text, listing
from xlfit.values import Cell

_READING = Text("Reading No. {number} of {name}", "{name} 的第 {number} 号数据")
_NO_READINGS = Text("There are no readings in the workbook.", "工作簿中没有测量数据。")
_MISSING = Text("A number is missing for {name}.", "缺少 {name} 的数值。")
EMPTY_COLUMN = Text("The fit needs the column {symbol}, which is empty.", "拟合需要 {symbol} 列，但该列是空的。")
READING_AS_UNIT = Text("The row of units holds a number. Readings begin at No. 1.", "单位行中有数值，请从第 1 号填起。")
_NO_OPTION = Text("The cell {name} is not one of {options}.", "单元格 {name} 不是 {options} 之一。")
_NO_VALUE = Text("{symbol} has no value for reading No. {row}.", "第 {row} 号数据无法算出 {symbol}。")
_NOT_POSITIVE = Text("The uncertainty of reading No. {row} is not above zero.", "第 {row} 号数据的不确定度不大于零。")


@dataclass(frozen=True)
class Measured:
    """What a student typed, as numbers with NaN at gaps: the `columns` by their series, and the other input cells."""

    columns: dict[str, Floats]
    typed: dict[str, Floats]
    entries: Entries
    profile: Profile

    def chosen(self, choice: Choice) -> str:
        """The option that stands in a cell, or else its default."""
        cell = next(iter(self.entries.get(choice.entry, ())), None)
        if is_blank(cell):
            return choice.default
        option: str = option_words(plain(str(cell)).lower(), "en")
        if option not in choice.options:
            raise InputError(_NO_OPTION.format(name=choice.entry, options=listing(choice.options)))
        return option


def measure(experiment: Experiment, entries: Entries, profile: Profile) -> Measured:
    """Raises an InputError where something is missing or is no number. An input that is not named has its default."""
    columns: dict[str, Floats] = {}
    for part in experiment.parts:
        cells, count = list(entries.get(part.lab.cells("data"), ())), len(part.readings)
        own = {each.name: _numbers(cells[n::count], str(each.symbol)) for n, each in enumerate(part.readings)}
        if own and all(np.isnan(values).all() for values in own.values()):
            raise InputError(part.titled(_NO_READINGS))
        if any(isinstance(unit, float) and unit != 1 for unit in entries.get(part.lab.cells("column_units"), ())):
            raise InputError(part.titled(READING_AS_UNIT))
        columns |= own
        for series in (each for each in part.series.values() if each.is_typed and each.name not in own):
            given = [*entries.get("error_bars", ()), *[None] * len(cells)]  # the one column outside `data`
            columns[series.name] = _numbers(given[: len(cells) // count], str(series.symbol))
    typed = {f"profile_{key}": np.array([getattr(profile, key)]) for key in ("alpha", "outlier_alpha", "coverage")}
    for entry in experiment.entries.values():
        typed[entry.name] = _numbers(experiment.cells_of(entry, entries), entry.label)
        if np.count_nonzero(~np.isnan(typed[entry.name])) < entry.needed:
            raise InputError(_MISSING.format(name=entry.label))
    return Measured(columns, typed, {**entries, **profile.entries}, profile)


def _numbers(cells: Sequence[Cell], name: Text | str) -> Floats:
    values = np.full(len(cells), np.nan)
    for place, cell in enumerate(cells):
        if (number := to_number(cell)) is not None:
            values[place] = number
        elif not is_gap(cell):
            raise refusal(cell, _READING.format(number=place + 1, name=name))
    return values


class Working(Mapping[str, float]):
    """Each step's value by its name, worked out when it is first asked for. It is NaN where there is none.

    The course's procedure makes the fit of each screened fitting, unless `fits` has another under its tag.
    """

    def __init__(self, experiment: Experiment, measured: Measured, fits: Mapping[str, Fit] | None = None) -> None:
        self.experiment, self.measured = experiment, measured
        self._fits = dict(fits or {})
        self._procedures: dict[str, Procedure] = {}
        self._values: dict[str, float] = {}

    def __getitem__(self, name: str) -> float:
        if name not in self._values:
            self._values[name] = self._work_out(self.experiment.steps[name])
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.experiment.steps)

    def __len__(self) -> int:
        return len(self.experiment.steps)

    def given(self, own: Mapping[str, float]) -> "Working":
        """The working with a student's `own` numbers for some steps. All that rests on them follows by its formula."""
        return _Carried(self, own)

    @property
    def obstacle(self) -> Text | None:
        """Why no result should be stated, if that is so. Raises a MathError where a fit or a column has no value."""
        for part in self.experiment.parts:
            self.check(part)
            if case := self.obstacle_of(part):
                opening = case.words[0] if isinstance(case.words, tuple) else case.words
                assert isinstance(opening, Text)
                return opening
        return None

    def obstacle_of(self, part: Part) -> Case | None:
        return next((case for case in part.obstacles if holds(case.when, self)), None)

    def check(self, part: Part) -> None:
        """Raises a MathError where a fit cannot be made, or a series has no value in a row that has its readings."""
        for series in part.inputs:
            self._complete_rows(series)
        for fitting in part.fittings:
            for column, series in part.columns_behind(fitting.inputs):
                if not len(self.numbers(series.name)):
                    raise MathError(EMPTY_COLUMN.format(symbol=column.symbol))
            self.procedure(fitting)

    def _complete_rows(self, series: Series) -> Flags:
        has_all = np.isfinite(self.along(formula("1"), (*known(*series.names), *series.when), {}))
        if len(faulty := np.flatnonzero(has_all & ~np.isfinite(self.values_of(series)))):
            symbol = series.symbol if isinstance(series.symbol, str) else series.name
            raise MathError(_NO_VALUE.format(symbol=symbol, row=faulty[0] + 1))
        return has_all

    # The series

    def column(self, name: str) -> Floats:
        """A series by its name."""
        return self.values_of(self.experiment.series[name])

    def values_of(self, series: Series) -> Floats:
        """A value for each row of readings, and NaN where there is none."""
        if series.source:
            return np.asarray(series.source.value(self), dtype=float)
        if series.formula is None:
            return self.measured.columns[series.name]
        return self.along(series.formula, series.when, {})

    def along(self, formula: Formula, when: Sequence[Formula], columns: Mapping[str, Floats]) -> Floats:
        """A formula in steps, series and further `columns`, where its names have values and the conditions hold."""
        values: dict[str, float | Floats] = dict(columns)
        for name in {name for each in (formula, *when) for name in each.names} - values.keys():
            values[name] = self[name] if name in self.experiment.steps else self.column(name)
        result = formula.evaluate(values)[0]
        for needed in (*values.values(), *(np.where(each.evaluate(values)[0] == 1, 1, np.nan) for each in when)):
            result = np.where(np.isfinite(needed) & np.isfinite(result), result, np.nan)
        return result

    def numbers(self, name: str) -> Floats:
        """The numbers that there are in an entry, a step or a series."""
        if name in self.measured.typed:
            values = self.measured.typed[name]
        else:
            values = np.array([self[name]]) if name in self.experiment.steps else self.column(name)
        return values[np.isfinite(values)]

    # The fits

    def sample(self, fitting: Fitting) -> Sample:
        """The points of a fitting before any is rejected. Raises a MathError where they cannot be fitted."""
        return self._stated(fitting, None).sample

    def _stated(self, fitting: Fitting, rows: Indices | None) -> Fit:
        """The fit of these rows, or of all, with nothing rejected."""
        sample, fitter = self._problem(fitting)
        return fit_with(fitter, sample if rows is None else sample.take(np.isin(sample.row_numbers, rows))).straight

    def _problem(self, fitting: Fitting) -> tuple[Sample, Fitter]:
        """What the checks are given. They judge a straightened line's scatter by the curve behind it."""
        sample, fitter, curve = self.points(fitting), self.fitter(fitting), fitting.curve
        if curve:
            sample = self.points(Fitting(curve.y, (curve.x,)))
            fitter = fitter_for(curve.forms[int(self[curve.number]) - 1])
        weighting = self.measured.chosen(fitting.sigma) if isinstance(fitting.sigma, Choice) else fitting.sigma
        return sample.weighted(weighting if isinstance(weighting, str) else "none"), fitter

    def fitter(self, fitting: Fitting) -> Fitter:
        model = fitting.model
        if isinstance(model, Linear):
            return partial(fit_linear, origin=model.origin, degree=model.degree)
        if isinstance(model, CalibrationCurve):
            name, line = self.measured.chosen(model.choice), Fitting(fitting.y, fitting.x, sigma=fitting.sigma)
            return fitter_for(fit_standards(self._problem(line)[0], name).model if name == "auto" else name)
        start = {
            name: (self[step] if math.isfinite(self[step]) else None, *model.bounds.get(name, (None, None)))
            for name, step in zip(model.parameters, model.start, strict=False)
        }
        return fitter_for(model.model, start=start or None)

    def procedure(self, fitting: Fitting) -> Procedure:
        """The course's way through a screened fitting."""
        if fitting.tag not in self._procedures:
            profile = self.measured.profile
            rule = Rule(profile.outlier_rule, profile.outlier_alpha)
            self._procedures[fitting.tag] = run_procedure(*self._problem(fitting), rule, profile.alpha, fitting.even)
        return self._procedures[fitting.tag]

    def fit(self, fitting: Fitting) -> Fit:
        if fitting.tag not in self._fits:
            if fitting.screened:
                self._fits[fitting.tag] = self.procedure(fitting).fit.straight
            else:
                rows = self.fit(fitting.leader).sample.row_numbers if fitting.leader else None
                self._fits[fitting.tag] = self._stated(fitting, rows)
        return self._fits[fitting.tag]

    def points(self, fitting: Fitting) -> Sample:
        """The rows that have every reading that the fitting needs."""
        complete = np.broadcast_arrays(*map(self._complete_rows, fitting.inputs))
        rows = np.flatnonzero(np.all(complete, axis=0))
        require_points(len(rows), min(fitting.size, 2) + 1)
        values = {each: np.broadcast_to(self.values_of(each), complete[0].shape)[rows] for each in fitting.inputs}
        sigma = values[fitting.sigma] if isinstance(fitting.sigma, Series) else None
        sample = Sample(values[fitting.y], np.column_stack([values[x] for x in fitting.x]), sigma, rows=rows + 1)
        if sigma is not None:
            sample.refuse(sigma <= 0, _NOT_POSITIVE)
        return sample

    # The steps

    def _work_out(self, step: Step) -> float:
        if step.source is None:
            return step.evaluate(self)
        try:
            value = step.source.value(self) if holds(step.when, self) else math.nan
        except MathError:
            return math.nan
        assert isinstance(value, int | float)
        return float(value)


class _Carried(Working):
    """A working in which some steps have a student's own numbers."""

    def __init__(self, base: Working, own: Mapping[str, float]) -> None:
        super().__init__(base.experiment, base.measured)
        self._base = base
        self._values.update(own)

    def fit(self, fitting: Fitting) -> Fit:
        return self._base.fit(fitting)

    def procedure(self, fitting: Fitting) -> Procedure:
        return self._base.procedure(fitting)

    def _work_out(self, step: Step) -> float:
        if step.source is None or isinstance(step.source, Summary | StudentsT):
            return super()._work_out(step)
        if step.formula and any(self._differs(name) for name in step.needs):
            return step.evaluate(self)
        ratios = (self[name] / self._base[name] for name in step.proportional_to if self._base[name])
        return self._base[step.name] * math.prod(ratios)

    def _differs(self, name: str) -> bool:
        own, right = self[name], self._base[name]
        return own != right and not (math.isnan(own) and math.isnan(right))
