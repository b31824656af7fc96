"""The parts of `LSQ_CALIBRATE`: samples read off a calibration curve, laid out a row each."""

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter

import numpy as np

from xlfit import notes
from xlfit.cells.block import Block
from xlfit.cells.lists import read_sample_rows
from xlfit.cells.points import DataPoints
from xlfit.core.arrays import Floats
from xlfit.core.calibration import Standards
from xlfit.core.calibration.unknowns import Unknowns, lowest_reliable, read_unknowns, recovery, variation
from xlfit.core.findings import DISCORDANT, FAR_READING, check_findings, far_rows, weighting_words
from xlfit.core.fitters import formula_of
from xlfit.core.rounding import figure
from xlfit.errors import MathError, XlfitError
from xlfit.functions.fitting import note_extrapolation, note_fit
from xlfit.functions.tables import Table, estimate_heading, labelled, or_empty
from xlfit.text import Lang, Text, sentences
from xlfit.values import CellError

_IN_ROW = Text("Row {row} of y0: {reason}", "y0 第 {row} 行：{reason}")
_REMARK = Text("remark (y = {curve}. {found})", "备注（y = {curve}。{found}）")
_BELOW = Text("Below the lowest standard.", "低于最低的标准。")
_ABOVE = Text("Above the highest standard.", "高于最高的标准。")
_UNRELIABLE = Text(
    "Below {x}, the lowest standard that reads back within 20 %.", "低于 {x}，即回算偏差在 20 % 以内的最低标准。"
)
_OPEN = Text(
    "The interval is open on one side: within its uncertainty, the signal reaches where the curve levels off or turns.",
    "区间有一侧无界：在不确定度范围内，信号已达到曲线的平台或转折处。",
)
_SEVERAL_SAMPLES = Text("Note that different samples need a row each.", "注意不同的样品应各占一行。")
_AMONG_STANDARDS = Text("Among the standards: {finding}", "标准系列中：{finding}")
_TRY_AUTO = Text(
    'Standards that bend away from the line bias x. Try model "auto".', "标准点弯曲会使 x 有偏差。可改用 model “auto”。"
)
_MOST_NOTED = 5  # faulty rows that LSQ_WHY has room for


class CalibrationCall:
    """One call's standards and samples. The samples are read off the curve only for a part that needs them."""

    def __init__(self, standards: Standards, points: DataPoints, y0: Block, alpha: float, lang: Lang) -> None:
        self.standards, self.points, self.alpha, self.lang = standards, points, alpha, lang
        self.fit = standards.fit
        self.readings, self.unreadable = read_sample_rows(y0)

    @cached_property
    def unknowns(self) -> Unknowns:
        return read_unknowns(self.fit, self.readings, self.alpha)

    @cached_property
    def faults(self) -> dict[int, XlfitError]:
        """Why a row has no result, by its index."""
        unreached = {row: MathError(reason) for row, reason in self.unknowns.faults.items()}
        return {**unreached, **self.unreadable}

    def cells(self, values: Floats) -> Table:
        """A value, or several, for each sample: empty text for an empty row, and the error of a row with a fault."""
        if notes.wanted():
            self._note()
        table = values.reshape(len(values), -1)
        cells: Table = np.where(np.isnan(self.unknowns.x)[:, None], "", table.astype(object)).tolist()
        for row, column in np.argwhere(np.isinf(table)).tolist():
            cells[row][column] = CellError(MathError.code, _OPEN)
            notes.add(_OPEN)
        for row, fault in self.faults.items():
            cells[row] = [CellError(fault.code, fault.message)] * table.shape[1]
        return cells

    def remarks(self) -> list[Text | None]:
        """For each sample, why it has no result, or what there is to doubt in its result."""
        measured, x = self.fit.sample.x, self.unknowns.x
        slack = 1e-12 * np.ptp(measured)  # a standard that is read back may miss itself by its last digit
        flags = {_BELOW: x < measured.min() - slack, _ABOVE: x > measured.max() + slack}
        lowest = lowest_reliable(self.fit)
        flags[_UNRELIABLE.format(x=f"{lowest:g}")] = (x < lowest - slack) & ~flags[_BELOW]
        if self.fit.dof or self.fit.sample.absolute:
            flags[_OPEN] = np.isinf(self.unknowns.interval).any(axis=1)
        checks, discords = self.standards, self._discords()
        if checks.far:
            flags[_AMONG_STANDARDS.format(finding=far_rows(checks.far, checks.rest))] = ~np.isnan(x)
        remarks: list[Text | None] = [None] * len(x)
        for row in {*np.flatnonzero(np.any(list(flags.values()), axis=0)).tolist(), *discords}:
            found = [remark for remark, applies in flags.items() if applies[row]]
            remarks[row] = sentences([*found, *discords.get(row, ())])
        for row, fault in self.faults.items():
            remarks[row] = fault.message
        return remarks

    @cached_property
    def far_readings(self) -> Floats:
        return self.unknowns.far_readings(self.readings)

    def _discords(self) -> dict[int, list[Text]]:
        """The words for each sample whose readings disagree, by its index. Of two readings, either may be wrong."""
        discords = {}
        for row in np.flatnonzero(~np.isnan(self.far_readings)).tolist():
            named = [FAR_READING.format(value=figure(self.far_readings[row]))] if self.unknowns.counts[row] > 2 else []
            discords[row] = [DISCORDANT, *named, _SEVERAL_SAMPLES]
        return discords

    def table(self) -> Table:
        unknowns, checks = self.unknowns, self.standards
        found = sentences([weighting_words(checks.fit), check_findings(checks)])
        remark = _REMARK.format(curve=formula_of(self.standards.model), found=found)
        first = Text("readings", "读数个数"), Text("mean signal", "信号平均值")
        heading = [*first, "x", *estimate_heading(self.alpha), remark]
        results = self.cells(np.column_stack([unknowns.x, unknowns.sd, unknowns.interval]))
        columns = zip(unknowns.counts.tolist(), unknowns.signals.tolist(), results, self.remarks(), strict=True)
        rows = [[count or None, signal if count else None, *cells, remark] for count, signal, cells, remark in columns]
        return labelled([heading, *rows], self.lang)

    def _note(self) -> None:
        for row in sorted(self.faults)[:_MOST_NOTED]:
            message = self.faults[row].message
            notes.add(message if row in self.unreadable else _IN_ROW.format(row=row + 1, reason=message))
        for row, words in list(self._discords().items())[:_MOST_NOTED]:
            notes.add(_IN_ROW.format(row=row + 1, reason=sentences(words)))
        note_fit(self.fit, check_findings(self.standards))
        if self.standards.model == "line" and self.standards.bends:
            notes.add(_TRY_AUTO)
        note_extrapolation(self.fit, self.unknowns.x)


CALIBRATION_PARTS: dict[str, Callable[[CalibrationCall], object]] = {
    # Of the samples
    "x": lambda c: c.cells(c.unknowns.x),
    "sd": lambda c: c.cells(c.unknowns.sd),
    "interval": lambda c: c.cells(c.unknowns.interval),
    "suspect": lambda c: or_empty(c.far_readings)[:, None].tolist(),
    "cv": lambda c: or_empty(variation(c.fit, c.readings))[:, None].tolist(),
    "remark": lambda c: labelled([[remark] for remark in c.remarks()], c.lang),
    "table": CalibrationCall.table,
    # Of the curve
    "model": lambda c: c.standards.model,
    "formula": lambda c: formula_of(c.standards.model),
    **{name: attrgetter(f"fit.{name}") for name in ("coef", "s", "ss_residual", "dof", "r2")},
    "coef_sd": lambda c: c.fit.sd,
    "fitted": lambda c: c.points.line_up(c.fit.fitted),
    "residuals": lambda c: c.points.line_up(c.fit.residuals),
    "recovery": lambda c: c.points.line_up(or_empty(recovery(c.fit))),
    "r0": lambda c: c.fit.r0(c.alpha),
}
