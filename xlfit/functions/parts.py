"""The one vocabulary of parts that every kind of fit answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from xlfit.cells.options import choice
from xlfit.cells.points import Points
from xlfit.core.calibration import x_intercept, x_intercept_sd
from xlfit.core.fit import Fit
from xlfit.core.leverage import residual_interval
from xlfit.core.sample import plain_sums
from xlfit.errors import InputError
from xlfit.functions.remarks import note_extrapolation
from xlfit.functions.tables import anova_table, summary_table
from xlfit.registry import Arg
from xlfit.text import Lang, Text

_NO_SIGMA = Text(
    "The band in row {row} needs that row's sigma: the uncertainty sigma0 of a new reading there.",
    "第 {row} 行的预报区间需要该行的 sigma，即该处一次新测量的不确定度 sigma0。",
)


@dataclass(slots=True)
class _Asked:
    fit: Fit
    points: Points
    alpha: float
    lang: Lang


def _predicted(asked: _Asked, band: bool) -> object:
    fit, points = asked.fit, asked.points
    rows = points.with_x
    x = points.every_x[rows]
    note_extrapolation(fit, x)
    if not band:
        return points.line_up(fit.predict(x), rows)
    sigma0 = None
    if points.further:
        sigma0, known = points.further[0][rows], points.further[0][points.used]
        unknown = ~(sigma0 >= 0)
        if unknown.any() and np.ptp(known):
            raise InputError(_NO_SIGMA.format(row=rows[unknown.argmax()] + 1))
        sigma0[unknown] = known[0]
    return points.line_up(fit.band(x, level=1 - asked.alpha, sigma0=sigma0), rows)


def _or_blanks(values: object, fit: Fit) -> object:
    return [[None]] * len(fit.names) if values is None else values


def _sum(name: str) -> Callable[[_Asked], object]:
    return lambda asked: plain_sums(asked.fit.sample)[name]


def _figure(name: str) -> Callable[[_Asked], object]:
    return lambda asked: getattr(asked.fit, name)


_FIGURES = "coef sd sd_scaled cov n dof s r r2 r2_adjusted r2_centred f f_p chi2 ss_total ss_residual ss_regression"

PARTS: dict[str, Callable[[_Asked], object]] = {
    "table": lambda a: summary_table(a.fit, a.alpha, a.lang),
    **{name: _figure(name) for name in _FIGURES.split()},
    "t": lambda a: _or_blanks(a.fit.t, a.fit),
    "p": lambda a: _or_blanks(a.fit.p, a.fit),
    "interval": lambda a: a.fit.interval(a.alpha),
    "f_critical": lambda a: a.fit.f_critical(a.alpha),
    "fitted": lambda a: a.points.line_up(a.fit.fitted),
    "residuals": lambda a: a.points.line_up(a.fit.residuals),
    "residual_interval": lambda a: a.points.line_up(residual_interval(a.fit, a.alpha)),
    "predicted": lambda a: _predicted(a, band=False),
    "band": lambda a: _predicted(a, band=True),
    "anova": lambda a: anova_table(a.fit, a.lang),
    "stats": lambda a: [[a.fit.r2, a.fit.f, a.fit.f_p, a.fit.variance]],
}
LINE_PARTS: dict[str, Callable[[_Asked], object]] = {
    **PARTS,
    **{name: _sum(name) for name in ("sum_x", "sum_y", "sum_xx", "sum_xy", "sum_yy", "sxx", "sxy", "syy")},
    "x_intercept": lambda a: x_intercept(a.fit),
    "x_intercept_sd": lambda a: x_intercept_sd(a.fit),
}

_HELP = Text(
    'What to return: "table" (default), "coef", "sd", "interval", "fitted", "residuals", "predicted", "s" and more.',
    '返回的内容："table"（默认）、"coef"、"sd"、"interval"、"fitted"、"residuals"、"predicted"、"s" 等。',
)
Part = Annotated[str, Arg(_HELP, choice(PARTS))]
LinePart = Annotated[str, Arg(_HELP, choice(LINE_PARTS))]


def part_of(fit: Fit, points: Points, part: str, alpha: float, lang: Lang) -> object:
    return LINE_PARTS[part](_Asked(fit, points, alpha, lang))
