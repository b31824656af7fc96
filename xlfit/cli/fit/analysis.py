"""From the command's options to the readings, and through the procedure."""

import argparse
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from xlfit.cli.columns import read_selected, typed_sigma
from xlfit.cli.options import UsageError
from xlfit.core.arrays import Indices
from xlfit.core.findings import findings
from xlfit.core.fitters import MODELS, fitter_for
from xlfit.core.outliers import Rule
from xlfit.core.procedure import Procedure, run_procedure
from xlfit.core.sample import AUTO, Sample
from xlfit.errors import InputError, MathError
from xlfit.tables import DataColumn, DataTable, x_and_y
from xlfit.text import Text

StartValue: TypeAlias = float | tuple[float | None, float | None, float | None]

_IN_FILE = Text("{path}: {problem}", "{path}：{problem}")
_NOT_POSITIVE = Text(
    "{place} is {value:g}, but an uncertainty must be greater than zero.", "{place}是 {value:g}，而不确定度应大于零。"
)
_SIGMA = Text("--sigma must be greater than zero.", "--sigma 应大于零。")
_UNUSED_TIMES = Text(
    "The dates or times in {label} are not used. To fit against them, add --x {range}.",
    "未采用 {label} 中的日期或时间。如要以它为 x，请加上 --x {range}。",
)


@dataclass(frozen=True)
class FittedTable:
    """A table's readings and what the procedure made of them. Rows count the readings from 1."""

    table: DataTable
    xs: list[DataColumn]  # several only in a multiple regression, or for a formula in x1, x2, …
    y: DataColumn
    sigma: DataColumn | float | str | None  # uncertainties, one for all, a weighting's name, or no weights
    model: str
    sample: Sample  # every reading that has no gap, the rejected ones included
    gaps: list[int]
    procedure: Procedure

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

    @property
    def findings(self) -> Text:
        return findings(self.procedure)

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

    def points(self, rows: list[int]) -> Indices:
        """Where these rows are in the `sample`."""
        return np.searchsorted(self.sample.row_numbers, rows)


def analyse(args: argparse.Namespace) -> FittedTable:
    """Read the readings that the options choose, and run the procedure that they ask for."""
    try:
        fitter = fitter_for(args.model, args.origin, args.start or None)
    except InputError as error:
        raise UsageError(error.message) from None
    table = read_selected(args.file, args)
    xs, y = x_and_y(table)
    sigma = _sigma(table, args.sigma)
    columns = [*xs, y, sigma] if isinstance(sigma, DataColumn) else [*xs, y]
    has_gap = np.any([np.isnan(column.numbers()) for column in columns], axis=0)
    try:
        sample = _sample(xs, y, sigma, np.flatnonzero(~has_gap))
        procedure = run_procedure(sample, fitter, Rule(args.outliers), args.alpha)
    except MathError as error:
        raise InputError(_IN_FILE.format(path=args.file, problem=error.message)) from None
    return FittedTable(table, xs, y, sigma, args.model, sample, (np.flatnonzero(has_gap) + 1).tolist(), procedure)


def _sigma(table: DataTable, typed: str | None) -> DataColumn | float | str | None:
    if typed is None:
        return AUTO
    given = typed_sigma(typed)
    if given is None:
        return next(column for column in table.columns if column.role == "sigma")
    if isinstance(given, float) and given <= 0:
        raise UsageError(_SIGMA)
    return None if given == "none" else given


def _sample(xs: list[DataColumn], y: DataColumn, sigma: DataColumn | float | str | None, used: Indices) -> Sample:
    sample = Sample(y.numbers()[used], np.column_stack([x.numbers()[used] for x in xs]), rows=used + 1)
    if isinstance(sigma, DataColumn):
        values = sigma.numbers()[used]
        if len(faulty := np.flatnonzero(values <= 0)):
            raise InputError(_NOT_POSITIVE.format(place=sigma.place(used[faulty[0]]), value=values[faulty[0]]))
        return replace(sample, sigma=values)
    if isinstance(sigma, float):
        return replace(sample, sigma=np.full(len(used), sigma))
    return sample.weighted(sigma) if sigma else sample
