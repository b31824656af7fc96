"""The straight line y = a + bx: by least squares, and its slope by successive differences."""

from xlfit.cells.options import choice
from xlfit.cells.points import read_points
from xlfit.core.differences import successive_differences
from xlfit.functions.arguments import RESISTANCE, Alpha05, Keep, Language, Origin, Sigma, XData, YData
from xlfit.functions.fitting import fitted, line, note_far_rows
from xlfit.functions.parts import LinePart, part_of
from xlfit.registry import Arg, Array, Example, function
from xlfit.text import Text


@function(
    summary=Text("Slope b of the least-squares line y = a + bx.", "最小二乘直线 y = a + bx 的斜率 b。"),
    example=Example(RESISTANCE, gives=1.9955454545),
)
def lsq_slope(y: YData, x: XData, keep: Keep = None, sigma: Sigma = None, origin: Origin = False) -> float:
    return line(y, x, keep, sigma, origin).slope


@function(
    summary=Text("Intercept a of the least-squares line y = a + bx.", "最小二乘直线 y = a + bx 的截距 a。"),
    example=Example(RESISTANCE, gives=-0.055),
)
def lsq_intercept(y: YData, x: XData, keep: Keep = None, sigma: Sigma = None, origin: Origin = False) -> float:
    return line(y, x, keep, sigma, origin).intercept


@function(
    summary=Text("Standard uncertainty σb of the slope.", "斜率的标准不确定度 σb。"),
    example=Example(RESISTANCE, gives=0.01499614275),
)
def lsq_slope_sd(y: YData, x: XData, keep: Keep = None, sigma: Sigma = None, origin: Origin = False) -> float:
    return line(y, x, keep, sigma, origin).slope_sd


@function(
    summary=Text("Standard uncertainty σa of the intercept.", "截距的标准不确定度 σa。"),
    example=Example(RESISTANCE, gives=0.0887183770),
)
def lsq_intercept_sd(y: YData, x: XData, keep: Keep = None, sigma: Sigma = None, origin: Origin = False) -> float:
    return line(y, x, keep, sigma, origin).intercept_sd


@function(
    summary=Text("Residual standard deviation σs about the line, in y's units.", "剩余标准差 σs，单位与 y 相同。"),
    example=Example(RESISTANCE, gives=0.1572808721),
)
def lsq_sd(y: YData, x: XData, keep: Keep = None, sigma: Sigma = None, origin: Origin = False) -> float:
    return line(y, x, keep, sigma, origin).s


@function(
    summary=Text("Correlation coefficient R, with its sign.", "相关系数 R，带正负号。"),
    example=Example(RESISTANCE, gives=0.9997459712),
)
def lsq_r(y: YData, x: XData, keep: Keep = None, sigma: Sigma = None) -> float:
    return line(y, x, keep, sigma).r


@function(
    summary=Text(
        "Any part of the straight-line fit; by default a summary table.", "直线拟合的任一部分，默认为汇总表。"
    ),
    example=Example((*RESISTANCE, "coef"), gives=-0.055),
)
def lsq_line(
    y: YData,
    x: XData,
    part: LinePart = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    sigma: Sigma = None,
    origin: Origin = False,
    lang: Language = "en",
) -> Array:
    return part_of(fitted(y, x, keep, sigma, origin), part, alpha, lang)


@function(
    summary=Text(
        "The slope by successive differences: the mean Δy/Δx of pairs of readings half the series apart.",
        "逐差法求斜率：把读数分成前后两半，对应相减，取各对 Δy/Δx 的平均值。",
    ),
    details=Text(
        "Reading i is paired with reading i + ⌈n/2⌉, so the middle one of an odd number is unused. Rows with a gap "
        "are left out before the pairs are made.",
        "第 i 个读数与第 i + ⌈n/2⌉ 个配对；个数为奇数时不用正中的一个。有空缺的行在配对之前去掉。",
    ),
    example=Example(RESISTANCE, gives=1.991),
    part=Arg(
        '"slope" (default) or its "sd"; each pair\'s Δy ("differences") or Δy/Δx ("slopes"); "n" pairs or "dof".',
        '"slope"（默认）或其标准不确定度 "sd"；各对的 Δy（"differences"）或 Δy/Δx（"slopes"）；对数 "n" 或 "dof"。',
        choice(("slope", "sd", "differences", "slopes", "n", "dof")),
    ),
)
def lsq_differences(y: YData, x: XData, part: str = "slope") -> Array:
    points = read_points(y, x)
    note_far_rows(points.sample)
    result = getattr(successive_differences(points.sample), part)
    return [result.tolist()] if points.across and part in ("differences", "slopes") else result
