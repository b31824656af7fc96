"""Fitting through outliers, comparing two methods, and comparing the curves of several groups."""

from collections.abc import Sequence
from typing import Annotated

from xlfit import notes
from xlfit.cells.block import Block
from xlfit.cells.lists import read_groups, read_names
from xlfit.cells.options import choice, read_positive
from xlfit.cells.points import DataPoints, read_grouped, read_points
from xlfit.core.agreement import AGREEMENT_METHODS, agree
from xlfit.core.robust import ROBUST_METHODS, Coefficients, fit_robust
from xlfit.errors import InputError
from xlfit.functions import arguments
from xlfit.functions.arguments import Alpha05, Keep, Language, Model, Sigma, Start, XColumns, XData, YData, data
from xlfit.functions.fitting import note_fit
from xlfit.functions.tables import coefficients_table, labelled, limit_cells, weighting_row
from xlfit.registry import Arg, Array, Example, function
from xlfit.text import Lang, Text

_NO_SUCH_PART = Text('This method has no "{part}". Ask for "interval".', "此方法没有 “{part}”。请改用 “interval”。")
_GROUPS = [["A"], ["B"]] * 5 + [["A"]]  # of the example

Part = Annotated[
    str,
    Arg(
        '"table" (default), "coef" or "interval"; "sd" unless the method works with ranks; "weights" for "mm".',
        '"table"（默认）、"coef" 或 "interval"；不基于秩的方法有 "sd"；"mm" 另有 "weights"。',
        choice(("table", "coef", "interval", "sd", "weights")),
    ),
]


@function(
    summary=Text(
        "A line or a regression that gross errors cannot pull away.", "稳健回归：不受粗差左右的直线或多元回归。"
    ),
    details=Text(
        '"mm" gives no weight to far points, even if nearly half are. "theil-sen" is the median of the slopes between '
        "all pairs, and takes up to 10,000 points.",
        '"mm" 使远离的点权重为零，即使这样的点接近半数。"theil-sen" 取所有点对斜率的中位数，最多处理 10000 个点。',
    ),
    example=Example((*arguments.DECAY, "theil-sen", "coef"), gives=9.0666666667),
    method=Arg(
        '"mm" (default) for a line or a regression, or "theil-sen" for a line.',
        '"mm"（默认）用于直线或多元回归，"theil-sen" 用于直线。',
        choice(ROBUST_METHODS),
    ),
)
def lsq_robust(
    y: YData,
    x: XColumns,
    method: str = "mm",
    part: Part = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    lang: Language = "en",
) -> Array:
    points = read_points(y, x, keep, several_x=True)
    return _part_of(fit_robust(points.sample, method, alpha), points, part, alpha, lang)


@function(
    summary=Text(
        "Whether two methods of measuring the same samples differ, by a constant or by a factor.",
        "方法比对：测量同一批样品的两种方法是否存在恒定偏差或比例偏差。",
    ),
    details=Text(
        "`coef` is a and b of y = a + bx; for Bland–Altman, the bias of y − x and the two limits of agreement.",
        "`coef` 是 y = a + bx 的 a 和 b；Bland–Altman 法则为 y − x 的偏倚和两个一致性界限。",
    ),
    example=Example((*arguments.RESISTANCE, "deming", "coef"), gives=-0.059053660467),
    x=data("The same samples by the other method.", "另一种方法对同一批样品的测量值。"),
    method=Arg(
        '"passing-bablok" (default), "deming", "weighted-deming" or "bland-altman".',
        '"passing-bablok"（默认）、"deming"、"weighted-deming" 或 "bland-altman"。',
        choice(AGREEMENT_METHODS),
    ),
    ratio=Arg("Deming's var y / var x of the errors; 1 by default.", "y 与 x 的误差方差之比，默认 1。", read_positive),
)
def lsq_agree(
    y: YData,
    x: Block,
    method: str = "passing-bablok",
    part: Part = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    ratio: float = 1.0,
    lang: Language = "en",
) -> Array:
    points = read_points(y, x, keep)
    return _part_of(agree(points.sample, method, alpha, ratio, points.replicates), points, part, alpha, lang)


def _part_of(found: Coefficients, points: DataPoints, part: str, alpha: float, lang: Lang) -> object:
    if found.finding.en:
        notes.add(found.finding)
    if part == "table":
        return labelled(coefficients_table(found, alpha), lang)
    if (values := getattr(found, part)) is None:
        raise InputError(_NO_SUCH_PART.format(part=part))
    return limit_cells(values) if part == "interval" else points.line_up(values) if part == "weights" else values


@function(
    summary=Text(
        "One model for several groups, with shared parameters, and whether their curves differ.",
        "用同一模型拟合几组数据，可共用参数，并检验各曲线有无差别。",
    ),
    details=Text(
        "The F test is of the shared fit against separate ones; with nothing shared, of one curve for all.",
        "F 检验比较共用参数的拟合与各组单独的拟合；没有共用参数时，检验能否合为一条曲线。",
    ),
    example=Example((*arguments.RESISTANCE, _GROUPS, None, "b", "compare_f"), gives=0.00060082589715),
    group=data("Each row's group: text or a number.", "各行所属的组：文本或数值。", read_groups),
    shared=data('The common parameters, as "a,d".', '各组共用的参数，如 "a,d"。', read_names),
    part=Arg(
        '"table" (default); "coef" or "sd", a row for each group; "ss_residual", "dof", "compare_f" or "compare_p".',
        '"table"（默认）；"coef" 或 "sd"（每组一行）；"ss_residual"、"dof"、"compare_f" 或 "compare_p"。',
        choice(("table", "coef", "sd", "ss_residual", "dof", "compare_f", "compare_p")),
    ),
)
def lsq_groups(
    y: YData,
    x: XData,
    group: tuple[Block, list[str]],
    model: Model = "line",
    shared: Sequence[str] = (),
    part: str = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    sigma: Sigma = None,
    start: Start = None,
    lang: Language = "en",
) -> Array:
    from xlfit.core.groups import Groups  # most workbooks never need the nonlinear solver

    groups = Groups(*read_grouped(y, x, group, keep, sigma), model, shared, start)
    if notes.wanted():
        note_fit(groups.fit, groups.summary(alpha).finding)
    if part == "table":
        return labelled([*coefficients_table(groups.summary(alpha), alpha), weighting_row(groups.fit)], lang)
    if part.startswith("compare_"):
        return getattr(groups.test, part.removeprefix("compare_"))
    return getattr(groups if part in ("coef", "sd") else groups.fit, part)
