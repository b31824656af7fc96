"""From the command's options to the readings, and through the procedure or a comparison."""

import argparse
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from xlfit.cells.lists import read_names
from xlfit.cells.options import read_positive
from xlfit.cli.columns import read_selected, typed_sigma
from xlfit.core.agreement import AGREEMENT_METHODS, agree
from xlfit.core.arrays import Indices
from xlfit.core.fitters import MODELS, fitter_for, formula_of
from xlfit.core.outliers import Rule
from xlfit.core.procedure import Procedure, run_procedure
from xlfit.core.robust import ROBUST_METHODS, Coefficients, fit_robust
from xlfit.core.sample import AUTO, NONE, ONE_X, Sample
from xlfit.errors import InputError, UsageError
from xlfit.tables import DataColumn, DataTable, x_and_y
from xlfit.text import Text
from xlfit.units import conversion, parse_unit

if TYPE_CHECKING:
    from xlfit.core.groups import Groups

METHODS = ROBUST_METHODS | AGREEMENT_METHODS

_NOT_POSITIVE = Text(
    "{place} is {value:g}, but an uncertainty must be greater than zero.", "{place}是 {value:g}，而不确定度应大于零。"
)
_OTHER_UNIT = Text("The uncertainties in {label} must be in {unit}, as y is.", "{label} 应与 y 一样以 {unit} 为单位。")
_SIGMA = Text("--sigma must be greater than zero.", "--sigma 应大于零。")
_UNUSED_TIMES = Text(
    "The dates or times in {label} are not used. To fit against them, add --x {range}.",
    "未采用 {label} 中的日期或时间。如要以它为 x，请加上 --x {range}。",
)


@dataclass(frozen=True)
class Readings:
    """The chosen columns of a table. Rows count the readings from 1."""

    table: DataTable
    xs: list[DataColumn]  # several only in a multiple regression, or for a formula in x1, x2, …
    y: DataColumn
    sigma: DataColumn | float | str  # uncertainties, one for all, or a weighting's name
    sample: Sample  # every reading that has no gap, the rejected ones included
    labels: list[str]  # of each point's group

    @property
    def gaps(self) -> list[int]:
        rows = np.arange(len(self.y.numbers())) + 1
        return list(rows[~np.isin(rows, self.sample.row_numbers)].tolist())

    @property
    def columns(self) -> list[DataColumn]:
        return [*self.xs, self.y, *([self.sigma] if isinstance(self.sigma, DataColumn) else [])]

    @property
    def notes(self) -> list[Text]:
        notes = [*self.table.notes, *(note for column in self.columns for note in column.notes)]
        clocks = [column for column in self.table.columns if column.holds_times]
        if clocks and not any(column.holds_times for column in self.columns):
            notes.append(_UNUSED_TIMES.format(label=clocks[-1].label, range=clocks[-1].range))
        return notes


@dataclass(frozen=True)
class FittedTable(Readings):
    """The readings, and what the procedure made of them."""

    model: str
    procedure: Procedure

    @property
    def form(self) -> str:
        """The model with its parameters as letters, such as y = a·x^b."""
        fit, name = self.procedure.fit, self.model.strip().lower()
        if name in MODELS and not MODELS[name].degree:
            return MODELS[name].equation
        if not name.isalnum():
            return self.model.strip() if "=" in self.model else f"y = {self.model.strip()}"
        if len(self.xs) > 1:
            terms = [f"·x{number}" for number in range(1, len(self.xs) + 1)]
        else:
            terms = ["·x" if power == 1 else f"·x^{power}" for power in range(1, (fit.solution.degree or 1) + 1)]
        terms = [""] * (len(fit.names) - len(terms)) + terms
        return "y = " + " + ".join(name + term for name, term in zip(fit.names, terms, strict=True))

    def points(self, rows: list[int] | Indices) -> Indices:
        """Where these rows are in the `sample`."""
        return np.searchsorted(self.sample.row_numbers, rows)


@dataclass(frozen=True)
class Comparison(Readings):
    """The readings, and what was `found` by a method, or by a model for `groups`. Either is named by `method`."""

    method: str
    alpha: float
    found: Coefficients
    groups: "Groups | None" = None

    @property
    def title(self) -> str:
        return formula_of(self.method) if self.groups else METHODS[self.method]


def analyse(args: argparse.Namespace) -> FittedTable:
    """Read the readings that the options choose, and run the procedure that they ask for."""
    try:
        fitter = fitter_for(args.model, args.origin, args.start or None)
    except InputError as error:
        raise UsageError(error.message) from None
    readings = _readings(args, AUTO)
    procedure = run_procedure(readings.sample, fitter, Rule(args.outliers), args.alpha)
    return FittedTable(**vars(readings), model=args.model, procedure=procedure)


def compare(args: argparse.Namespace) -> Comparison:
    """`--method` and `--by`: a fit through outliers, two methods compared, or the curves of several groups."""
    readings = _readings(args, NONE)
    sample, groups = readings.sample, None
    if len(readings.xs) > 1 and args.method != "mm":
        raise UsageError(ONE_X.format(name=args.method or "--by"))
    if args.by:
        from xlfit.core.groups import Groups  # most fits never need the nonlinear solver

        groups = Groups(sample, readings.labels, args.model, read_names(args.shared, "--shared"), args.start or None)
        found = groups.summary(args.alpha)
    elif args.method in ROBUST_METHODS:
        found = fit_robust(sample, args.method, args.alpha)
    else:
        replicates = len(readings.y.region.rows) // len(set(readings.y.region.rows))
        found = agree(sample, args.method, args.alpha, read_positive(args.ratio, "--ratio") or 1.0, replicates)
    return Comparison(**vars(readings), method=args.method or args.model, alpha=args.alpha, found=found, groups=groups)


def _readings(args: argparse.Namespace, usual_sigma: str) -> Readings:
    table = read_selected(args.file, args)
    (xs, y), by_role = x_and_y(table), {column.role: column for column in table.columns}
    sigma = by_role.get("sigma", typed_sigma(args.sigma or usual_sigma))
    if not sigma or (isinstance(sigma, float) and sigma < 0):
        raise UsageError(_SIGMA)
    sample, labels = _sample(xs, y, sigma), []
    if args.by:
        texts = np.array(by_role["by"].texts())
        sample = sample.take(texts[sample.row_numbers - 1] != "")
        labels = texts[sample.row_numbers - 1].tolist()
    return Readings(table, xs, y, sigma, sample, labels)


def _sample(xs: list[DataColumn], y: DataColumn, sigma: DataColumn | float | str) -> Sample:
    """The readings that have no gap. A column of uncertainties is converted to the unit of y."""
    columns = [*xs, y, sigma] if isinstance(sigma, DataColumn) else [*xs, y]
    used = np.flatnonzero(~np.any([np.isnan(column.numbers()) for column in columns], axis=0))
    sample = Sample(y.numbers()[used], np.column_stack([x.numbers()[used] for x in xs]), rows=used + 1)
    if isinstance(sigma, str):
        return sample.weighted(sigma)
    if not isinstance(sigma, DataColumn):
        return replace(sample, sigma=np.full(len(used), sigma))
    for row in used[sigma.numbers()[used] <= 0]:
        raise InputError(_NOT_POSITIVE.format(place=sigma.place(row), value=sigma.numbers()[row]))
    factor = conversion(sigma.unit, y.unit) if y.unit and parse_unit(sigma.unit) else 1.0
    if factor is None:
        raise InputError(_OTHER_UNIT.format(label=sigma.label, unit=y.unit))
    return replace(sample, sigma=factor * sigma.numbers()[used])
