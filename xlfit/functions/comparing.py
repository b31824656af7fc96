"""Fitting through outliers, comparing two methods, and comparing the curves of several groups."""

from xlfit import notes
from xlfit.cells.options import choice
from xlfit.cells.points import read_points
from xlfit.core.robust import ROBUST_METHODS, Coefficients, fit_robust
from xlfit.errors import InputError
from xlfit.functions.arguments import DECAY, Alpha05, Keep, Language, XColumns, YData
from xlfit.functions.tables import coefficients_table, labelled, limit_cells
from xlfit.registry import Arg, Array, Example, function
from xlfit.text import Lang, Text

_BY_RANKS = Text(
    'This method works with ranks, so it has no part "{part}". Ask for "interval".',
    "此方法基于秩，没有 “{part}”。请改用 “interval”。",
)


@function(
    summary=Text(
        "A line or a regression that gross errors cannot pull away.", "稳健回归：不受粗差左右的直线或多元回归。"
    ),
    details=Text(
        '"mm" gives no weight to far points, even if nearly half are. "theil-sen" is the median of the slopes between '
        "all pairs, and takes up to 10,000 points.",
        '"mm" 使远离的点权重为零，即使这样的点接近半数。"theil-sen" 取所有点对斜率的中位数，最多处理 10000 个点。',
    ),
    example=Example((*DECAY, "theil-sen", "coef"), gives=9.0666666667),
    method=Arg(
        '"mm" (default) for a line or a regression, or "theil-sen" for a line.',
        '"mm"（默认）用于直线或多元回归，"theil-sen" 用于直线。',
        choice(ROBUST_METHODS),
    ),
    part=Arg(
        '"table" (default), "coef" or "interval"; for "mm" also "sd" and "weights".',
        '"table"（默认）、"coef" 或 "interval"；"mm" 另有 "sd" 和 "weights"。',
        choice(("table", "coef", "interval", "sd", "weights")),
    ),
)
def lsq_robust(
    y: YData,
    x: XColumns,
    method: str = "mm",
    part: str = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    lang: Language = "en",
) -> Array:
    points = read_points(y, x, keep, several_x=True)
    found = fit_robust(points.sample, method, alpha)
    if part == "weights" and found.weights is not None:
        return points.line_up(found.weights)
    return _part_of(found, part, alpha, lang)


def _part_of(found: Coefficients, part: str, alpha: float, lang: Lang) -> object:
    if found.finding.en:
        notes.add(found.finding)
    if part == "table":
        return labelled(coefficients_table(found, alpha), lang)
    if getattr(found, part) is None:
        raise InputError(_BY_RANKS.format(part=part))
    return limit_cells(found.interval) if part == "interval" else getattr(found, part)
