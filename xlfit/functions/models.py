"""Several variables, polynomials, curves, any formula, and errors in both variables."""

import json

from xlfit.cells.block import Block
from xlfit.cells.options import read_count
from xlfit.cells.points import read_points, read_york_points
from xlfit.core.curves import FORMS, compare_forms, usual_weighting
from xlfit.core.york import fit_york
from xlfit.functions import arguments
from xlfit.functions.arguments import Alpha05, Keep, Language, Model, Origin, Sigma, Start, XColumns, XData, YData, data
from xlfit.functions.fitting import Fitted, fitted
from xlfit.functions.parts import LinePart, Part, part_of
from xlfit.functions.tables import comparison_table
from xlfit.registry import Arg, Array, Example, function
from xlfit.text import Text


@function(
    summary=Text(
        "Multiple linear regression, y = a0 + a1·x1 + … + am·xm.", "多元线性回归 y = a0 + a1·x1 + … + am·xm。"
    ),
    details=Text(
        "With `origin` it solves an overdetermined system; an x with its own column of ones gives MATLAB's regress.",
        "`origin` 为 TRUE 时求解矛盾方程组；x 自带一列 1 时，结果与 MATLAB 的 regress 相同。",
    ),
    example=Example((arguments.CURRENT, [[u, u % 2] for [u] in arguments.VOLTAGE], "coef"), gives=-0.036060606061),
)
def lsq_regress(
    y: YData,
    x: XColumns,
    part: Part = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    sigma: Sigma = None,
    origin: Origin = False,
    lang: Language = "en",
) -> Array:
    return part_of(fitted(y, x, keep, sigma, origin, several_x=True), part, alpha, lang)


@function(
    summary=Text("A polynomial, y = a0 + a1·x + a2·x² + ….", "多项式拟合 y = a0 + a1·x + a2·x² + …。"),
    example=Example((*arguments.RESISTANCE, 2, "coef"), gives=0.08048951049),
    degree=Arg("The highest power of x.", "x 的最高次数。", read_count),
)
def lsq_poly(
    y: YData,
    x: XData,
    degree: int,
    part: Part = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    sigma: Sigma = None,
    origin: Origin = False,
    lang: Language = "en",
) -> Array:
    model = f"poly{min(degree, 99)}"  # the solver itself refuses a degree that is too high
    return part_of(fitted(y, x, keep, sigma, origin, model), part, alpha, lang)


@function(
    summary=Text(
        "A curve made straight, with a and b from the transformed data.", "曲线改直：由变换后的数据求 a 和 b。"
    ),
    details=Text(
        "{forms}. R, R² and F are those of the straightened line, and everything else is in the original y. With no "
        "`sigma` the uncertainties are the line's, as in LOGEST, but wider if the scatter is more even in y or the "
        'readings bend. `sigma` = "none" never widens them.',
        "{forms}。R、R² 和 F 属于改直后的直线，其余各量都按原来的 y 计算。"
        "不给 `sigma` 时不确定度取直线的数值（同 LOGEST），"
        '但离散在 y 中更均匀或数据弯曲时予以放大；`sigma` = "none" 则从不放大。',
    ).format(forms="; ".join(f"`{name}`: {form.equation}" for name, form in FORMS.items())),
    example=Example((*arguments.DECAY, "exp", "coef"), gives=16.590255358),
)
def lsq_curve(
    y: YData,
    x: XData,
    model: Model,
    part: Part = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    sigma: Sigma = None,
    lang: Language = "en",
) -> Array:
    sigma = usual_weighting(model) if sigma is None else sigma
    return part_of(fitted(y, x, keep, sigma, model=model), part, alpha, lang)


@function(
    summary=Text(
        "The line, the parabola and the straightened curves, ranked by scatter in y.",
        "比较直线、抛物线和各种可改直的曲线，按 y 的剩余标准差排序。",
    ),
    details=Text(
        "The parabola beats the line only when its x² term is significant at 0.05.",
        "只有 x² 项在 0.05 水平上显著时，抛物线才排在直线之前。",
    ),
    example=Example(arguments.DECAY, gives="model"),
)
def lsq_compare(y: YData, x: XData, keep: Keep = None, lang: Language = "en") -> Array:
    return comparison_table(compare_forms(read_points(y, x, keep).sample), lang)


@function(
    summary=Text("Nonlinear least squares for any formula.", "任意公式的非线性最小二乘拟合。"),
    details=Text(
        "Parameters come in natural alphabetical order. Without `start` it finds its own, the same each time. "
        "In `start` an empty value or bound means none. A fixed parameter has no uncertainty and costs no degree of "
        "freedom. A formula may hold conditions, as in IF(x<k,a,a+b*(x-k)).",
        "参数按名称的自然字母顺序排列。省略 `start` 时自动寻找初值，每次结果相同。"
        "`start` 中的初值和上下限都可留空。固定的参数没有不确定度，也不占自由度。"
        "公式中可以有条件，如 IF(x<k,a,a+b*(x-k))。",
    ),
    example=Example((*arguments.DECAY, "a*EXP(-x/tau)", None, "coef"), gives=16.68708925),
)
def lsq_fit(
    y: YData,
    x: XColumns,
    formula: Model,
    start: Start = None,
    part: Part = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    sigma: Sigma = None,
    lang: Language = "en",
) -> Array:
    return part_of(fitted(y, x, keep, sigma, model=formula, start=json.dumps(start), several_x=True), part, alpha, lang)


@function(
    summary=Text(
        "A straight line with errors in both x and y (York's method).", "x 和 y 都有误差的直线拟合（York 法）。"
    ),
    details=Text(
        "The uncertainties are absolute and taken at the adjusted points, as in ISO/TS 28037.",
        "不确定度按绝对值处理，并按 ISO/TS 28037 在调整后的点上计算。",
    ),
    example=Example((*arguments.RESISTANCE, 0.1, 0.05, None, "coef"), gives=-0.057530263518),
    x=data("The measured x of each y.", "与 y 对应的测量值 x。"),
    sigma_y=data("The standard uncertainty of each y, or one for all.", "每个 y 的标准不确定度，或共用一个值。"),
    sigma_x=data("The standard uncertainty of each x, or one for all.", "每个 x 的标准不确定度，或共用一个值。"),
    rho=data(
        "The correlation of each point's errors in x and y; 0 by default.", "各点 x 与 y 误差的相关系数，默认 0。"
    ),
)
def lsq_york(
    y: YData,
    x: Block,
    sigma_y: Block,
    sigma_x: Block,
    rho: Block | None = None,
    part: LinePart = "table",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    lang: Language = "en",
) -> Array:
    points = read_york_points(y, x, sigma_y, sigma_x, rho, keep)
    return part_of(Fitted(points, lambda sample: fit_york(sample, *points.further_used)), part, alpha, lang)
