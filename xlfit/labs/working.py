"""A method's steps worked out in Python, from one student's readings."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from xlfit.core.arrays import Floats, Indices
from xlfit.core.calibration import calibration_fitter, fit_standards, read_unknowns
from xlfit.core.checks import fit_with
from xlfit.core.curves import compare_forms
from xlfit.core.differences import successive_differences
from xlfit.core.distributions import normal_critical, t_critical
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter, fitter_for
from xlfit.core.formula import as_text
from xlfit.core.linear import fit_linear
from xlfit.core.outliers import Rule
from xlfit.core.procedure import Procedure, run_procedure
from xlfit.core.sample import Sample, require_points
from xlfit.errors import MathError
from xlfit.labs.fitting import (
    CALIBRATION_MODELS,
    BestForm,
    CalibrationCurve,
    Choice,
    Fitting,
    Linear,
    Pairs,
    Part,
    Series,
    Unknown,
)
from xlfit.labs.measured import Measured
from xlfit.labs.methods import Method
from xlfit.labs.parts import part_of
from xlfit.labs.steps import ENDLESS_DOF, Source, Step, Student, Summary, Typed, holds
from xlfit.text import Text

_NO_VALUE = Text("{symbol} has no value for reading No. {row}.", "第 {row} 号数据无法算出 {symbol}。")
_NOT_POSITIVE = Text("The uncertainty of reading No. {row} is not above zero.", "第 {row} 号数据的不确定度不大于零。")
_NO_FIT = Text("The R0 check fails, so no result should be stated.", "R0 检验未通过，不应给出结果。")

# Each worksheet function of a Summary, and the fewest numbers for which it has a value.
_SUMMARIES: dict[str, tuple[Callable[[Floats], Any], int]] = {
    "COUNT": (len, 0),
    "SUM": (np.sum, 0),
    "SUMSQ": (lambda values: values @ values, 0),
    "AVERAGE": (np.mean, 1),
    "MIN": (np.min, 1),
    "MAX": (np.max, 1),
    "STDEV": (partial(np.std, ddof=1), 2),
}


class Working(Mapping[str, float]):
    """Each step's value by its name, worked out when it is first asked for. It is NaN where there is none.

    The course's procedure makes the fit of each screened fitting, unless `fits` has another under its tag.
    """

    def __init__(self, method: Method, measured: Measured, fits: Mapping[str, Fit] | None = None) -> None:
        self.method, self.measured = method, measured
        self._fits = dict(fits or {})
        self._procedures: dict[str, Procedure] = {}
        self._values: dict[str, float] = {}

    def __getitem__(self, name: str) -> float:
        if name not in self._values:
            self._values[name] = self._work_out(self.method.steps[name])
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.method.steps)

    def __len__(self) -> int:
        return len(self.method.steps)

    def given(self, own: Mapping[str, float]) -> "Working":
        """The working with a student's `own` numbers for some steps. All that rests on them follows by its formula."""
        return _Carried(self, own)

    @property
    def obstacle(self) -> Text | None:
        """Why no result should be stated, if that is so."""
        if not all(self.procedure(fitting).passed for fitting in self.method.fittings):
            return _NO_FIT
        return next((words for when, words in self.method.obstacles if holds(when, self)), None)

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
        sample, fitter, curve = self._unweighted(fitting), self.fitter(fitting), fitting.curve
        if curve:
            sample = self._unweighted(Fitting(curve.y, (curve.x,)))
            fitter = fitter_for(curve.forms[int(self["form_number"]) - 1])
        return sample.weighted(self._weighting(fitting)), fitter

    def fitter(self, fitting: Fitting) -> Fitter:
        model = fitting.model
        if isinstance(model, Linear):
            return partial(fit_linear, origin=model.origin, degree=model.degree)
        if isinstance(model, CalibrationCurve):
            return calibration_fitter(self._calibration_model(fitting, model))
        start = {
            name: (self[step] if math.isfinite(self[step]) else None, *model.bounds.get(name, (None, None)))
            for name, step in zip(model.parameters, model.start, strict=False)
        }
        return fitter_for(as_text(model.formula.tree), start=start or None)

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

    def _unweighted(self, fitting: Fitting) -> Sample:
        """The rows that have every reading that the fitting needs."""
        readings = [self.measured.columns[column.symbol] for column in self.method.columns_behind(fitting.inputs)]
        rows = np.flatnonzero(~np.isnan(readings).any(axis=0))
        require_points(len(rows), min(fitting.size, 2) + 1)
        values = {}
        for series in fitting.inputs:
            values[series] = self._series(series)[rows]
            if len(faulty := rows[~np.isfinite(values[series])]):
                symbol = series.symbol if isinstance(series.symbol, str) else series.name
                raise MathError(_NO_VALUE.format(symbol=symbol, row=faulty[0] + 1))
        sigma = values[fitting.sigma] if isinstance(fitting.sigma, Series) else None
        sample = Sample(values[fitting.y], np.column_stack([values[x] for x in fitting.x]), sigma, rows=rows + 1)
        if sigma is not None:
            sample.refuse(sigma <= 0, _NOT_POSITIVE)
        return sample

    def _series(self, series: Series) -> Floats:
        """A column, or a formula in the columns and in steps."""
        columns = {
            f"column_{column.number}": self.measured.columns[column.symbol] for column in self.method.lab.columns
        }
        if series.formula is None:
            return columns[series.name]
        steps = {name: self[name] for name in series.formula.names if name not in columns}
        return series.formula.evaluate({**columns, **steps})[0]

    def _weighting(self, fitting: Fitting) -> str:
        if isinstance(fitting.sigma, Series):
            return "none"
        return self.measured.chosen(fitting.sigma) if isinstance(fitting.sigma, Choice) else fitting.sigma

    def _calibration_model(self, fitting: Fitting, model: CalibrationCurve) -> str:
        name = self.measured.chosen(model.choice)
        if name != "auto":
            return name
        line = Fitting(fitting.y, fitting.x, sigma=fitting.sigma)
        return fit_standards(self._problem(line)[0], name).model

    # The steps

    def _work_out(self, step: Step) -> float:
        if step.source is None:
            return step.evaluate(self)
        try:
            return float(self._from_source(step.source)) if holds(step.when, self) else math.nan
        except MathError:
            return math.nan

    def _from_source(self, source: Source) -> float:
        measured = self.measured
        match source:
            case Typed(entry, default):
                return next(iter(measured.numbers[entry].tolist()), math.nan if default is None else default)
            case Choice(_, options):
                return ("", *options).index(measured.chosen(source))
            case Summary(function, names):
                values = np.concatenate([self._block(name) for name in names])
                values = values[np.isfinite(values)]
                summarise, fewest = _SUMMARIES[function]
                return float(summarise(values)) if len(values) >= fewest else math.nan
            case Student(probability, dof):
                return _student(self[probability], self[dof] if dof else math.inf)
            case Part(Fitting(model=CalibrationCurve() as model) as fitting, "model"):
                return CALIBRATION_MODELS.index(self._calibration_model(fitting, model)) + 1
            case Part(fitting):
                return part_of(self.fit(fitting), source, measured)
            case Unknown(fitting, entry, part):
                readings = measured.numbers[entry][None]
                found = read_unknowns(self.fit(fitting), readings)
                if part == "suspect":
                    return float(found.far_readings(readings)[0])
                if part in ("low", "high"):
                    return float(found.interval[0, int(part == "high")])
                return float(getattr(found, part)[0])
            case Pairs(fitting, part):
                pairs = successive_differences(self.fit(fitting).sample)
                return float(getattr(pairs, part))
            case BestForm(y, x, forms):
                ranked = compare_forms(self._unweighted(Fitting(y, (x,))))
                return forms.index(next(candidate.name for candidate in ranked if candidate.name in forms)) + 1

    def _block(self, name: str) -> Floats:
        """The numbers of an entry, a step or a column. Calculated series that serve the page are not worked out."""
        if name in self.method.steps:
            return np.array([self[name]])
        if name in self.method.series and not self.method.series[name].formula:
            return self._series(self.method.series[name])
        return self.measured.numbers.get(name, np.empty(0))


class _Carried(Working):
    """A working in which some steps have a student's own numbers."""

    def __init__(self, base: Working, own: Mapping[str, float]) -> None:
        super().__init__(base.method, base.measured)
        self._base = base
        self._values.update(own)

    def fit(self, fitting: Fitting) -> Fit:
        return self._base.fit(fitting)

    def procedure(self, fitting: Fitting) -> Procedure:
        return self._base.procedure(fitting)

    def _work_out(self, step: Step) -> float:
        if step.source is None or isinstance(step.source, Summary | Student):
            return super()._work_out(step)
        if step.formula and any(self._differs(name) for name in step.needs):
            return step.evaluate(self)
        ratios = (self[name] / self._base[name] for name in step.proportional_to if self._base[name])
        return self._base[step.name] * math.prod(ratios)

    def _differs(self, name: str) -> bool:
        own, right = self[name], self._base[name]
        return own != right and not (math.isnan(own) and math.isnan(right))


def _student(probability: float, dof: float) -> float:
    """Two-sided, at the whole number of degrees of freedom below `dof`, as tables and spreadsheets have it."""
    if not (0 < probability < 1 and dof >= 1):
        return math.nan
    return normal_critical(1 - probability) if dof >= ENDLESS_DOF else t_critical(1 - probability, math.floor(dof))
