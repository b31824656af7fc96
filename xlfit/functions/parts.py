"""The one vocabulary of parts that every kind of fit answers."""

import math
from collections.abc import Callable
from typing import Annotated

import numpy as np

from xlfit import notes
from xlfit.cells.options import choice
from xlfit.cells.points import DataPoints, line_up
from xlfit.core.arrays import Floats
from xlfit.core.calibration.unknowns import x_intercept, x_intercept_sd
from xlfit.core.fit import FIXES_ALONE, LINE_SUMS
from xlfit.core.residuals import residual_interval
from xlfit.core.solution import checked_square
from xlfit.errors import InputError, MathError
from xlfit.functions.fitting import Fitted, note_extrapolation
from xlfit.functions.tables import anova_table, limit_cells, or_empty, summary_table, tests_of
from xlfit.registry import Arg
from xlfit.text import Lang, Text
from xlfit.values import CellError

_NO_SIGMA = Text(
    "The band in row {row} needs that row's sigma: the uncertainty sigma0 of a new reading there.",
    "第 {row} 行的预报区间需要该行的 sigma，即该处一次新测量的不确定度 sigma0。",
)
_OTHERS_EXACT = Text(
    "Without row {row} the points lie exactly on the curve, so its studentized residual is infinite.",
    "去掉第 {row} 行后各点恰在曲线上，其学生化残差为无穷大。",
)


def _at_every_x(made: Fitted, compute: Callable[[Floats], Floats]) -> object:
    """A result in every row that has an x, with or without a y."""
    points, rows = made.points, made.points.with_x
    note_extrapolation(made.fit, points.every_x[rows])
    return line_up(compute(points.every_x[rows]), rows, len(points.every_x), points.across)


def _band(made: Fitted, alpha: float) -> object:
    points, rows, sigma0 = made.points, made.points.with_x, None
    if points.further:
        sigma0, known = points.further[0][rows * points.replicates], points.further_used[0]
        unknown = ~(sigma0 >= 0)
        if unknown.any() and np.ptp(known):
            raise InputError(_NO_SIGMA.format(row=rows[unknown.argmax()] + 1))
        sigma0[unknown] = known[0]
    return _at_every_x(made, lambda x: made.fit.band(x, level=1 - alpha, sigma0=sigma0))


def _influence(points: DataPoints, values: Floats) -> object:
    """A diagnostic for each point, with an error in the place of a point that has none."""
    cells = np.array(values + 0.0, dtype=object)
    for point in np.flatnonzero(~np.isfinite(values)):
        reason = FIXES_ALONE if math.isnan(values[point]) else _OTHERS_EXACT
        reason = reason.format(row=points.sample.row_numbers[point])
        notes.add(reason)
        cells[point] = CellError(MathError.code, reason)
    return points.line_up(cells)


_FIGURES = "coef sd sd_scaled cov n dof s r r2 r2_adjusted r2_centred f f_p chi2 ss_total ss_residual ss_regression"
# These parts are the members of `Fit` that have the same names.
_MEMBERS = (*_FIGURES.split(), "press", "q2", "aic")
# The others are computed from a fit and alpha.
_COMPUTED: dict[str, Callable[[Fitted, float], object]] = {
    "t": lambda made, _: tests_of(made.fit)[:, :1].tolist(),
    "p": lambda made, _: tests_of(made.fit)[:, 1:].tolist(),
    "interval": lambda made, alpha: made.fit.interval(alpha),
    "f_critical": lambda made, alpha: made.fit.f_critical(alpha),
    "r0": lambda made, alpha: made.fit.r0(alpha),
    "fitted": lambda made, _: made.points.line_up(made.fit.fitted),
    "residuals": lambda made, _: made.points.line_up(made.fit.residuals),
    "residual_interval": lambda made, alpha: made.points.line_up(residual_interval(made.fit, alpha)),
    "predicted": lambda made, _: _at_every_x(made, made.fit.predict),
    "band": _band,
    "mean_band": lambda made, alpha: _at_every_x(made, lambda x: made.fit.band(x, new=False, level=1 - alpha)),
    "profile_interval": lambda made, alpha: limit_cells(made.fit.profile_interval(alpha)),
    "leverage": lambda made, _: made.points.line_up(made.fit.leverage),
    "studentized": lambda made, _: _influence(made.points, made.fit.studentized),
    "cook": lambda made, _: _influence(made.points, made.fit.cook),
    "vif": lambda made, _: or_empty(made.fit.vif)[:, None].tolist(),
    "stats": lambda made, _: [[made.fit.r2, made.fit.f, made.fit.f_p, checked_square(made.fit.s)]],
}
_OF_A_LINE = {"x_intercept": x_intercept, "x_intercept_sd": x_intercept_sd}
PARTS = ("table", "anova", *_MEMBERS, *_COMPUTED)

_HELP = (
    'What to return: "table" (default), "coef", "sd", "interval", "fitted", "residuals", "predicted", "s" and more.',
    '返回的内容："table"（默认）、"coef"、"sd"、"interval"、"fitted"、"residuals"、"predicted"、"s" 等。',
)
Part = Annotated[str, Arg(*_HELP, choice(PARTS))]
LinePart = Annotated[str, Arg(*_HELP, choice((*PARTS, *LINE_SUMS, *_OF_A_LINE)))]


def part_of(made: Fitted, part: str, alpha: float, lang: Lang) -> object:
    if part in ("table", "anova"):
        return summary_table(made.checks, alpha, lang) if part == "table" else anova_table(made.fit, lang)
    if part in LINE_SUMS:
        return made.fit.sums[part]
    if part in _OF_A_LINE:
        return _OF_A_LINE[part](made.fit)
    return getattr(made.fit, part) if part in _MEMBERS else _COMPUTED[part](made, alpha)
