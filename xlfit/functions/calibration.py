"""Using a fitted line or curve: prediction, control and calibration."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated

import numpy as np

from xlfit.cells.block import Block
from xlfit.cells.lists import numbers_in
from xlfit.cells.options import choice, read_number, read_positive, read_sigma, read_text
from xlfit.cells.points import DataPoints, line_up, read_points
from xlfit.core.arrays import Floats
from xlfit.core.calibration import Standards, fit_standards
from xlfit.core.calibration.limits import control_range, detection_limit, quantification_limit
from xlfit.core.calibration.unknowns import inverse
from xlfit.core.fit import Fit
from xlfit.core.sample import AUTO
from xlfit.core.solution import around
from xlfit.functions import arguments
from xlfit.functions.arguments import Alpha01, Alpha05, Keep, Language, Origin, Sigma, XData, YData, chance, data
from xlfit.functions.fitting import line, note_extrapolation
from xlfit.functions.unknowns import CALIBRATION_PARTS, CalibrationCall
from xlfit.registry import Arg, Array, Example, function
from xlfit.text import Text

X0 = Annotated[Block, data("The x at which to predict: one, or a range.", "要预报的 x：一个值或一个区域。")]
Z = Annotated[float, Arg("The half-width in units of σs; 2 by default.", "以 σs 为单位的半宽，默认 2。", read_positive)]
AutoSigma = Annotated[
    Block | str,
    data(
        '"auto" (default) weights or widens the uncertainties where the checks ask for it, and "none" does '
        "neither. Or uncertainties or a weighting, as in LSQ_LINE.",
        '"auto"（默认）按检验结果加权或放大不确定度，"none" 则不作处理；也可以像 LSQ_LINE 那样给出不确定度或权重。',
        read_sigma,
    ),
]
Sigma0 = Annotated[
    float | None,
    Arg(
        "The standard uncertainty of one new reading; needed when the rows of sigma differ.",
        "一次新测量的标准不确定度；sigma 各行不同时必须给出。",
        read_positive,
    ),
]

_AT_THE_BLANK = Text(
    "Under weights, the scatter at the blank takes the place of σs; if no standard is a blank, that of the lowest one. "
    "The result is #NUM! where a bend or a bad standard makes most of the scatter, or where too few standards show the "
    "scatter at the blank.",
    "加权时以空白处的离散代替 σs；标准中没有空白时，取最低标准处的离散。"
    "离散主要来自弯曲或个别有误的标准，或能反映空白处离散的标准太少时，结果为 #NUM!。",
)


def _at_each(x0: Block, fit: Fit, compute: Callable[[Floats], Floats]) -> object:
    """Results laid out like x0: one value for each cell, or a pair for each."""
    x, places = numbers_in(x0)
    note_extrapolation(fit, x)
    results, (rows, columns) = compute(x), x0.values.shape
    if results.ndim == 2:
        return line_up(results, places, rows * columns, across=rows == 1 < columns)
    cells = line_up(results, places, rows, across=False, width=columns)
    return cells[0][0] if rows == columns == 1 else cells


@function(
    summary=Text("The line's ŷ at each x0.", "直线在各 x0 处的预报值 ŷ。"),
    example=Example((2.5, *arguments.RESISTANCE), gives=4.9338636364),
)
def lsq_predict(x0: X0, y: YData, x: XData, keep: Keep = None, sigma: Sigma = None, origin: Origin = False) -> Array:
    fit = line(y, x, keep, sigma, origin)
    return _at_each(x0, fit, fit.predict)


@function(
    summary=Text("Lower and upper confidence limits at each x0.", "各 x0 处预报区间的下限和上限。"),
    example=Example((2.5, *arguments.RESISTANCE), gives=4.552694232),
    kind=Arg(
        '"new" (default) for one new reading, "mean" for the line itself.',
        '"new"（默认）表示一次新测量，"mean" 表示直线本身。',
        choice(("new", "mean")),
    ),
    level=chance("The confidence level; 0.95 by default.", "置信概率，默认 0.95。"),
)
def lsq_band(
    x0: X0,
    y: YData,
    x: XData,
    kind: str = "new",
    level: float = 0.95,
    keep: Keep = None,
    sigma: Sigma = None,
    origin: Origin = False,
    sigma0: Sigma0 = None,
) -> Array:
    fit = line(y, x, keep, sigma, origin)
    return _at_each(x0, fit, lambda at: fit.band(at, new=kind == "new", level=level, sigma0=sigma0))


@function(
    summary=Text("The textbook's band ŷ ± z·σs at each x0.", "各 x0 处教材所用的区间 ŷ ± z·σs。"),
    example=Example((2.5, *arguments.RESISTANCE), gives=4.6193018922),
)
def lsq_zband(x0: X0, y: YData, x: XData, z: Z = 2.0, keep: Keep = None) -> Array:
    fit = line(y, x, keep)
    return _at_each(x0, fit, lambda at: around(fit.predict(at), z * fit.s))


@function(
    summary=Text(
        "The lowest and highest x that keep ŷ ± z·σs within limits on y.",
        "控制：使 ŷ ± z·σs 落在 y 的限值之内的 x 的下限和上限。",
    ),
    details=Text("An open end is empty text, which MAX and MIN ignore.", "无界的一端为空文本，MAX 和 MIN 会忽略它。"),
    example=Example((*arguments.RESISTANCE, 5, 15), gives=2.6907739596),
    y_min=Arg("The lowest y allowed.", "y 的下限。", read_number),
    y_max=Arg("The highest y allowed.", "y 的上限。", read_number),
    level=chance(
        "A confidence level, to use the exact band for a new reading in place of z.",
        "置信概率；给出时用一次新测量的严格预报区间代替 z。",
    ),
)
def lsq_control(
    y: YData,
    x: XData,
    y_min: float | None = None,
    y_max: float | None = None,
    z: Z = 2.0,
    keep: Keep = None,
    level: float | None = None,
) -> Array:
    fit = line(y, x, keep)
    ends = control_range(fit, y_min, y_max, z=z, level=level)
    note_extrapolation(fit, np.array([end for end in ends if not math.isinf(end)]))
    return [[None if math.isinf(end) else end for end in ends]]


@function(
    summary=Text("The x of a sample, read off the calibration line.", "由校准直线求样品的 x。"),
    details=Text(
        "A slope that cannot be told from zero at α gives #NUM!.", "在显著性水平 α 下斜率与零无显著差别时返回 #NUM!。"
    ),
    example=Example((12, *arguments.RESISTANCE), gives=6.0409548540),
    y0=data("The replicate readings of one sample.", "同一样品的各次平行读数。"),
    part=Arg(
        '"x" (default), "sd" or "interval"; "sd_scaled" or "interval_scaled" take sigma and sigma0 as relative.',
        '"x"（默认）、"sd" 或 "interval"；"sd_scaled" 和 "interval_scaled" 把 sigma 和 sigma0 当作相对值。',
        choice(("x", "sd", "interval", "sd_scaled", "interval_scaled")),
    ),
)
def lsq_inverse(
    y0: Block,
    y: YData,
    x: XData,
    part: str = "x",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    sigma: Sigma = None,
    origin: Origin = False,
    sigma0: Sigma0 = None,
) -> Array:
    fit = line(y, x, keep, sigma, origin)
    unknown = inverse(fit, numbers_in(y0)[0], alpha=alpha, sigma0=sigma0, scaled=part.endswith("_scaled"))
    note_extrapolation(fit, np.array([unknown.x]))
    if part.startswith("interval"):
        return [list(unknown.interval)]
    return unknown.x if part == "x" else unknown.sd


@function(
    summary=Text(
        "The x of many samples, read off a calibration line or curve.", "由校准直线或曲线一次求出多个样品的 x。"
    ),
    details=Text(
        "A sample's scatter is the fit's. A signal that the curve never reaches, or reaches twice among the "
        "standards, is an error in that row only.",
        "样品的离散取拟合的离散。曲线达不到的信号，或在标准的范围内两次达到的信号，只在该行返回错误。",
    ),
    example=Example(([[12.0, 12.0], [5.0, 5.2]], *arguments.RESISTANCE), gives=6.0409548540),
    y0=data(
        "The samples' signals: a row for each sample, with its replicates across.",
        "各样品的信号：每个样品一行，平行读数横排。",
    ),
    model=Arg(
        '"line" (default), "quadratic", "4pl", "5pl", a formula in x, or "auto": the line unless the standards '
        "bend, and then the quadratic.",
        '"line"（默认）、"quadratic"、"4pl"、"5pl"、含 x 的公式，或 "auto"：标准点不弯曲时用直线，否则用二次曲线。',
        read_text,
    ),
    part=Arg(
        'For each sample "x" (default), "sd", "interval", "cv", "suspect", "remark" or "table"; of the curve '
        '"model", "formula", "coef", "coef_sd", "fitted", "residuals", "recovery", "s", "dof", "r2" and more.',
        '各样品的 "x"（默认）、"sd"、"interval"、"cv"、"suspect"、"remark" 或 "table"；曲线的 "model"、"formula"、'
        '"coef"、"coef_sd"、"fitted"、"residuals"、"recovery"、"s"、"dof"、"r2" 等。',
        choice(CALIBRATION_PARTS),
    ),
)
def lsq_calibrate(
    y0: Block,
    y: YData,
    x: XData,
    model: str = "line",
    part: str = "x",
    alpha: Alpha05 = 0.05,
    keep: Keep = None,
    sigma: AutoSigma = AUTO,
    lang: Language = "en",
) -> Array:
    standards, points = _curve(y, x, model, keep, sigma)
    return CALIBRATION_PARTS[part](CalibrationCall(standards, points, y0, alpha, lang))


@lru_cache(maxsize=4)
def _curve(y: Block, x: Block, model: str, keep: Block | None, sigma: Block | str) -> tuple[Standards, DataPoints]:
    """Remembered, since a sheet takes several parts from one curve. Blocks are compared by identity."""
    points = read_points(y, x, keep, sigma)
    return fit_standards(points.sample, model), points


@function(
    summary=Text("The limit of detection, in x.", "检出限，以 x 表示。"),
    details=_AT_THE_BLANK,
    example=Example(arguments.RESISTANCE, gives=0.2600927364),
    method=Arg(
        '"ich" (default): 3.3·σs/|b|. "din": DIN 32645 with β = α. "critical": its decision limit.',
        '"ich"（默认）：3.3·σs/|b|；"din"：DIN 32645，β = α；"critical"：其判定限。',
        choice(("ich", "din", "critical")),
    ),
)
def lsq_lod(
    y: YData, x: XData, method: str = "ich", alpha: Alpha01 = 0.01, keep: Keep = None, sigma: AutoSigma = AUTO
) -> float:
    return detection_limit(line(y, x, keep, sigma), method, alpha)


@function(
    summary=Text("The limit of quantification, in x.", "定量限，以 x 表示。"),
    details=_AT_THE_BLANK,
    example=Example(arguments.RESISTANCE, gives=0.7881598073),
    method=Arg(
        '"ich" (default): 10·σs/|b|. "din": DIN 32645 with k = 3.',
        '"ich"（默认）：10·σs/|b|；"din"：DIN 32645，k = 3。',
        choice(("ich", "din")),
    ),
)
def lsq_loq(
    y: YData, x: XData, method: str = "ich", alpha: Alpha01 = 0.01, keep: Keep = None, sigma: AutoSigma = AUTO
) -> float:
    return quantification_limit(line(y, x, keep, sigma), method, alpha)
