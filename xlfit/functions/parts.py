"""The one vocabulary of parts that every kind of fit answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np

from xlfit import notes
from xlfit.cells.options import choice
from xlfit.cells.points import DataPoints
from xlfit.core.arrays import Floats
from xlfit.core.calibration import x_intercept, x_intercept_sd
from xlfit.core.fit import Fit
from xlfit.core.residuals import residual_interval
from xlfit.core.sample import LINE_SUMS, line_sums
from xlfit.errors import InputError, MathError
from xlfit.functions.fitting import Fitted, note_extrapolation
from xlfit.functions.tables import Table, anova_table, summary_table
from xlfit.registry import Arg
from xlfit.text import Lang, Text
from xlfit.values import CellError

_NO_SIGMA = Text(
    "The band in row {row} needs that row's sigma: the uncertainty sigma0 of a new reading there.",
    "第 {row} 行的预报区间需要该行的 sigma，即该处一次新测量的不确定度 sigma0。",
)
_FIXES_ALONE = Text(
    "Row {row} alone fixes a coefficient (its leverage is 1), so its residual says nothing.",
    "第 {row} 行单独决定了一个系数（杠杆值为 1），其残差不说明问题。",
)
_OTHERS_EXACT = Text(
    "Without row {row} the points lie exactly on the curve, so its studentized residual is infinite.",
    "去掉第 {row} 行后各点恰在曲线上，其学生化残差为无穷大。",
)
_OPEN_END = Text("The data set no limit on this side.", "数据在这一侧给不出限值。")


@dataclass(slots=True)
class _Asked:
    fitted: Fitted
    alpha: float
    lang: Lang

    @property
    def fit(self) -> Fit:
        return self.fitted.fit

    @property
    def points(self) -> DataPoints:
        return self.fitted.points


def _at_every_x(asked: _Asked, compute: Callable[[Floats], Floats]) -> object:
    """A result in every row that has an x, with or without a y."""
    rows = asked.points.with_x
    x = asked.points.every_x[rows]
    note_extrapolation(asked.fit, x)
    return asked.points.line_up(compute(x), rows)


def _band(asked: _Asked) -> object:
    points, rows = asked.points, asked.points.with_x
    sigma0 = None
    if points.further:
        sigma0, known = points.further[0][rows], points.further[0][points.used]
        unknown = ~(sigma0 >= 0)
        if unknown.any() and np.ptp(known):
            raise InputError(_NO_SIGMA.format(row=rows[unknown.argmax()] + 1))
        sigma0[unknown] = known[0]
    return _at_every_x(asked, lambda x: asked.fit.band(x, level=1 - asked.alpha, sigma0=sigma0))


def _or_blanks(values: Floats | None, fit: Fit) -> object:
    """A column with empty text where there is no value: for a fixed coefficient, or for all on exact data."""
    if values is None:
        return [[None]] * len(fit.names)
    return [[None if math.isnan(value) else value] for value in values.tolist()]


def _influence(asked: _Asked, values: Floats) -> object:
    """A diagnostic for each point, with an error in the row of a point that has none."""
    points, finite = asked.points, np.isfinite(values)
    cells: Table = [list(row) for row in points.line_up(np.where(finite, values, 0.0))]
    for row, value in zip(points.used[~finite].tolist(), values[~finite].tolist(), strict=True):
        reason = (_FIXES_ALONE if math.isnan(value) else _OTHERS_EXACT).format(row=row + 1)
        notes.add(reason)
        down, across = (0, row) if points.across else (row, 0)
        cells[down][across] = CellError(MathError.code, reason)
    return cells


def _profile_interval(asked: _Asked) -> object:
    open_end = CellError(MathError.code, _OPEN_END)
    return [
        [end if math.isfinite(end) else open_end for end in ends] for ends in asked.fit.profile_interval(asked.alpha)
    ]


@lru_cache(maxsize=4)
def _line_sums(fit: Fit) -> dict[str, float]:
    """Remembered, since a report asks for each of them in turn."""
    return line_sums(fit.sample)


def _sum(name: str) -> Callable[[_Asked], object]:
    return lambda asked: _line_sums(asked.fit)[name]


def _figure(name: str) -> Callable[[_Asked], object]:
    return lambda asked: getattr(asked.fit, name)


_FIGURES = "coef sd sd_scaled cov n dof s r r2 r2_adjusted r2_centred f f_p chi2 ss_total ss_residual ss_regression"

PARTS: dict[str, Callable[[_Asked], object]] = {
    "table": lambda a: summary_table(a.fitted.checks, a.alpha, a.lang),
    **{name: _figure(name) for name in _FIGURES.split()},
    "t": lambda a: _or_blanks(a.fit.t, a.fit),
    "p": lambda a: _or_blanks(a.fit.p, a.fit),
    "interval": lambda a: a.fit.interval(a.alpha),
    "f_critical": lambda a: a.fit.f_critical(a.alpha),
    "r0": lambda a: a.fit.r0(a.alpha),
    "fitted": lambda a: a.points.line_up(a.fit.fitted),
    "residuals": lambda a: a.points.line_up(a.fit.residuals),
    "residual_interval": lambda a: a.points.line_up(residual_interval(a.fit, a.alpha)),
    "predicted": lambda a: _at_every_x(a, a.fit.predict),
    "band": _band,
    "mean_band": lambda a: _at_every_x(a, lambda x: a.fit.band(x, new=False, level=1 - a.alpha)),
    "profile_interval": _profile_interval,
    "leverage": lambda a: a.points.line_up(a.fit.leverage),
    "studentized": lambda a: _influence(a, a.fit.studentized),
    "cook": lambda a: _influence(a, a.fit.cook),
    **{name: _figure(name) for name in ("press", "q2", "aic")},
    "vif": lambda a: _or_blanks(a.fit.vif, a.fit),
    "anova": lambda a: anova_table(a.fit, a.lang),
    "stats": lambda a: [[a.fit.r2, a.fit.f, a.fit.f_p, a.fit.variance]],
}
LINE_PARTS: dict[str, Callable[[_Asked], object]] = {
    **PARTS,
    **{name: _sum(name) for name in LINE_SUMS},
    "x_intercept": lambda a: x_intercept(a.fit),
    "x_intercept_sd": lambda a: x_intercept_sd(a.fit),
}

_HELP = Text(
    'What to return: "table" (default), "coef", "sd", "interval", "fitted", "residuals", "predicted", "s" and more.',
    '返回的内容："table"（默认）、"coef"、"sd"、"interval"、"fitted"、"residuals"、"predicted"、"s" 等。',
)
Part = Annotated[str, Arg(_HELP, choice(PARTS))]
LinePart = Annotated[str, Arg(_HELP, choice(LINE_PARTS))]


def part_of(fitted: Fitted, part: str, alpha: float, lang: Lang) -> object:
    return LINE_PARTS[part](_Asked(fitted, alpha, lang))
