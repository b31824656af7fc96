"""From a function's arguments to its fit, to what the checks find in it, and to the notes that `LSQ_WHY` passes on."""

import json
from functools import cached_property, lru_cache

import numpy as np

from xlfit import notes
from xlfit.cells.block import Block
from xlfit.cells.points import DataPoints, read_points
from xlfit.core.arrays import Floats
from xlfit.core.checks import Checks, examine
from xlfit.core.findings import check_findings, far_rows, weighting_words
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter, fitter_for
from xlfit.core.linear import fit_linear
from xlfit.core.outliers import CHAUVENET, Rule, beyond_reach
from xlfit.core.rounding import figure
from xlfit.core.sample import AUTO, Sample
from xlfit.text import Text, listing

_COLLINEAR = Text(
    "The predictors are strongly collinear (VIF up to {vif:.3g}; columns of x: {columns}), so these coefficients are "
    "poorly told apart, though ŷ may still be good.",
    "自变量之间有较强的共线性（VIF 最大为 {vif:.3g}；x 的第 {columns} 列），这些系数难以区分，但 ŷ 仍可能可靠。",
)
_POOR = Text(
    "The fit is poor: it is worse than the plain mean of y, with 1 − Q/S = {r2:.3g}. "
    "Check that the model suits the data.",
    "拟合很差：还不如 y 的平均值，1 − Q/S = {r2:.3g}。请检查模型是否适合这些数据。",
)
_OUTSIDE = Text(
    "Extrapolation: x = {x} lies outside the measured range, {lowest} to {highest}.",
    "外推：x = {x} 在测量范围（{lowest} 至 {highest}）之外。",
)
_NEVER = Text(
    "With so few points, {rule} could never reject these rows: {rows}.",
    "点数太少，{rule}永远不能剔除这些行：{rows}。",
)
_RULES = {"chauvenet": Text("Chauvenet's criterion", "肖维涅准则"), "3sigma": Text("the 3σ rule", "3σ 准则")}


class Fitted:
    """The `fit` of some points. The checks are made only for "auto", for a table, and for `LSQ_WHY`."""

    def __init__(self, points: DataPoints, fitter: Fitter) -> None:
        self.points, self._fitter = points, fitter
        self._plain = fitter(points.sample)
        self.fit = self.checks.fit if points.sample.auto else self._plain
        if notes.wanted():
            note_fit(self.fit, check_findings(self.checks))

    @cached_property
    def checks(self) -> Checks:
        return examine(self._plain, self._fitter)


@lru_cache(maxsize=4)
def fitted(
    y: Block,
    x: Block | None,
    keep: Block | None = None,
    sigma: Block | str | None = None,
    origin: bool = False,
    model: str = "line",
    start: str = "null",
    several_x: bool = False,
) -> Fitted:
    """Remembered, since a sheet takes many parts from one fit. Blocks are compared by identity; `start` is JSON."""
    return Fitted(read_points(y, x, keep, sigma, several_x=several_x), fitter_for(model, origin, json.loads(start)))


def line(y: Block, x: Block, keep: Block | None = None, sigma: Block | str | None = None, origin: bool = False) -> Fit:
    return fitted(y, x, keep, sigma, origin).fit


def note_fit(fit: Fit, found: Text) -> None:
    """What is to be said of any fit: chosen or absolute weights, doubts, and what the checks `found`."""
    if fit.weighting == AUTO or fit.sample.absolute:
        notes.add(weighting_words(fit))
    if np.ptp(fit.sample.y) and fit.r2_centred < -1e-9:  # more than rounding; a model may lack a constant
        notes.add(_POOR.format(r2=fit.r2_centred))
    if fit.solution.degree == 1 and fit.sample.x.shape[1] > 1:
        vif = fit.vif
        columns = np.flatnonzero(vif > 10) + 1  # the customary limit: the other predictors then explain 90 % of one
        if len(columns):
            notes.add(_COLLINEAR.format(columns=listing(columns.tolist()), vif=float(np.nanmax(vif))))
    if found.en:
        notes.add(found)


def note_far_rows(sample: Sample) -> None:
    """The first of the checks, for repeated readings and for a slope that is not found by least squares."""
    if notes.wanted():
        checks = examine(fit_linear(sample), fit_linear, even=True)
        if checks.far:
            notes.add(far_rows(checks.far, checks.rest))


def note_extrapolation(fit: Fit, x: Floats) -> None:
    if notes.wanted():
        for asked, measured in zip(x.reshape(len(x), fit.sample.x.shape[1]).T, fit.sample.x.T, strict=True):
            lowest, highest = measured.min(), measured.max()
            outside = asked[(asked < lowest) | (asked > highest)]
            if len(outside):
                values = listing(map(figure, outside), most=5)
                notes.add(_OUTSIDE.format(x=values, lowest=figure(lowest), highest=figure(highest)))


def note_beyond_reach(fit: Fit, rule: Rule = CHAUVENET) -> None:
    if notes.wanted() and len(rows := fit.sample.row_numbers[beyond_reach(fit, rule)]):
        notes.add(_NEVER.format(rule=_RULES[rule.name], rows=listing(rows.tolist())))
