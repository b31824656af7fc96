"""The limits that follow from a straight line's scatter: detection, quantification and control."""

import math

import numpy as np

from xlfit import notes
from xlfit.core.arrays import Floats
from xlfit.core.calibration.unknowns import centre_of, require_slope, sigma_between_standards
from xlfit.core.checks import examine
from xlfit.core.findings import far_rows
from xlfit.core.fit import NO_SCATTER, Fit
from xlfit.core.linear import fit_linear
from xlfit.core.rounding import figure
from xlfit.core.sample import AUTO, require_positive
from xlfit.errors import InputError, MathError
from xlfit.text import Text, sentences

# The share of Q that must be left when a bend and any far standards are taken out.
LEAST_RANDOM_SHARE = 0.5
# Under weights chosen from the data, so many standards must scatter at most so many times as much as the blank.
FEWEST_LIKE_THE_BLANK, LIKE_THE_BLANK = 3, 2
_NOWHERE = math.inf, -math.inf  # the empty interval

_NO_LINE = Text(
    "The standards follow no line: their bend hides the scatter at the blank. Use keep to take only the lowest ones.",
    "标准点不成直线，弯曲掩盖了空白处的离散。请用 keep 只取浓度最低的几个标准。",
)
_BAD_STANDARD = Text(
    "Most of the scatter comes from standards that miss the line, so it sets no limit.",
    "离散主要来自偏离直线的标准，不能由此求限值。",
)
_FEW_AT_BLANK = Text(
    "The scatter is uneven, and too few standards show how large it is at the blank. Measure the blank, or the lowest "
    "standard, at least three times.",
    "离散不均匀，而能反映空白处离散的标准太少。请把空白或最低的标准至少测量三次。",
)
_NO_LOQ = Text(
    "The line is too uncertain for any x to be found to within a third.",
    "直线的不确定度太大，任何 x 都达不到 1/3 的相对精度。",
)
_NO_BLANK = Text(
    "No standard is a blank (x = 0), so the scatter of the nearest one, at x = {x}, stands for the blank's.",
    "标准中没有空白（x = 0），故以最接近的标准（x = {x}）的离散代替空白的离散。",
)
_ONE_SIDED = Text("alpha must be below 0.5 for this limit.", "此限值要求 alpha 小于 0.5。")
_METHOD = Text('There is no method "{method}" for this limit.', "此限值没有 “{method}” 方法。")
_NO_INTERCEPT = Text("This needs a straight line with an intercept.", "这需要一条含截距的直线。")
_WEIGHTED = Text("This needs an unweighted straight line.", "这需要一条不加权的直线。")
_NO_LIMITS = Text("Give y_min, y_max or both, as numbers.", "请给出 y_min、y_max 或两者的数值。")
_NO_RANGE = Text("No x keeps the whole band within the limits on y.", "没有 x 能使整个区间落在 y 的限值之内。")


def detection_limit(fit: Fit, method: str = "ich", alpha: float = 0.01) -> float:
    """The least x that can be told from a blank, where s₀ is the scatter of one reading of the blank.

    `ich` is 3.3·s₀/|b| (ICH Q2). `critical` is the decision limit of DIN 32645, t·√(s₀² + σa²)/|b| with the one-sided
    t at `alpha`, and `din` is twice that: its detection limit for β = α. For an unweighted line s₀ is σs.

    >>> fit = xlfit.fit_line(x=[0, 1, 2, 3, 4], y=[0.1, 1.9, 4.2, 5.8, 8.1])
    >>> round(xlfit.detection_limit(fit), 3)
    0.313
    """
    blank_sd, method = _blank_sd(fit), str(method).strip().lower()
    if method == "ich":
        return 3.3 * blank_sd / abs(fit.slope)
    if method not in ("din", "critical"):
        raise InputError(_METHOD.format(method=method))
    if alpha >= 0.5:
        raise MathError(_ONE_SIDED)
    decision_limit = fit.quantile(2 * alpha) * math.hypot(blank_sd, fit.intercept_sd) / abs(fit.slope)
    return decision_limit if method == "critical" else 2 * decision_limit


def quantification_limit(fit: Fit, method: str = "ich", alpha: float = 0.01) -> float:
    """The least x that can be measured well, where s₀ is the scatter of one reading of the blank.

    `ich` is 10·s₀/|b| (ICH Q2). `din` is the x that is three times its own confidence half-width at `alpha`, so that
    x = 3·t·√(s₀² + var ŷ(x))/|b| (DIN 32645 with k = 3).

    >>> fit = xlfit.fit_line(x=[0, 1, 2, 3, 4], y=[0.1, 1.9, 4.2, 5.8, 8.1])
    >>> round(xlfit.quantification_limit(fit), 3)
    0.949
    """
    blank_sd, method = _blank_sd(fit), str(method).strip().lower()
    if method == "ich":
        return 10 * blank_sd / abs(fit.slope)
    if method != "din":
        raise InputError(_METHOD.format(method=method))
    x_mean = centre_of(fit)[0]
    span = _clear_of_band(fit, abs(fit.slope) * x_mean, abs(fit.slope), 3 * fit.quantile(alpha), blank_sd)
    if span == _NOWHERE:
        raise MathError(_NO_LOQ)
    return x_mean + span[0]


def control_range(
    fit: Fit, y_min: float | None = None, y_max: float | None = None, *, z: float = 2.0, level: float | None = None
) -> tuple[float, float]:
    """The x between which ŷ ± z·σs stays within the limits on y. An open end is infinite.

    With a confidence `level`, the band is the exact one for a new reading, ŷ ± t·√(σs² + var ŷ(x)).

    >>> fit = xlfit.fit_line(x=[1, 2, 3, 4, 5], y=[2.1, 3.9, 6.2, 7.8, 10.1])
    >>> [round(end, 2) for end in xlfit.control_range(fit, 4, 8)]
    [2.17, 3.81]
    """
    limits = [limit for limit in (y_min, y_max) if limit is not None]
    if not limits or np.isnan(limits).any():
        raise InputError(_NO_LIMITS)
    require_positive(z, "z")
    _require_line_with_intercept(fit)
    if fit.sample.sigma is not None:
        raise InputError(_WEIGHTED)
    x_mean, y_mean = centre_of(fit)
    lowest, highest = -math.inf, math.inf
    for sign, limit in ((1, y_min), (-1, y_max)):
        if limit is None:
            continue
        room, slope = sign * (y_mean - limit), sign * fit.slope  # how far the line is inside this limit
        if level is None:
            span = _not_negative(room - z * fit.s, slope)
        else:
            span = _clear_of_band(fit, room, slope, fit.quantile(1 - level), fit.s)
        lowest, highest = max(lowest, span[0]), min(highest, span[1])
    if lowest > highest:
        raise MathError(_NO_RANGE)
    return x_mean + lowest, x_mean + highest


def _require_line_with_intercept(fit: Fit) -> None:
    if fit.names != ("a", "b") or not fit.solution.is_line:
        raise InputError(_NO_INTERCEPT)


def _blank_sd(fit: Fit) -> float:
    """The scatter of one reading at x = 0.

    Where no standard is a blank, it is that of the nearest standard. Weights are not followed below the standards,
    since "1/x" and its like would promise a blank with no scatter at all.
    """
    _require_line_with_intercept(fit)
    if not fit.scale:
        raise MathError(NO_SCATTER)
    # A limit rests on the scatter about the line, so most of that must be chance, and not the line's lack of fit.
    checks = examine(fit_linear(fit.sample), fit_linear)
    if checks.share_left < LEAST_RANDOM_SHARE:
        raise MathError(_NO_LINE if checks.bends else sentences([_BAD_STANDARD, far_rows(checks.far, checks.rest)]))
    require_slope(fit, 0.05)
    x = fit.sample.x[:, 0]
    nearest = x[[np.abs(x).argmin()]]
    if nearest[0] and fit.sample.sigma is not None and np.ptp(fit.sample.sigma):
        notes.add(_NO_BLANK.format(x=figure(nearest[0])))
    blank_sd = float(fit.reading_sd(nearest, sigma_between_standards(fit, nearest))[0])
    if not _shows_the_blank(fit, nearest, blank_sd):
        raise MathError(_FEW_AT_BLANK)
    return blank_sd


def _shows_the_blank(fit: Fit, nearest: Floats, blank_sd: float) -> bool:
    """Whether the standards fix the scatter at the blank, where "auto" has found or suspects that it grows."""
    if fit.weighting == AUTO:
        return int(np.count_nonzero(fit.point_sd <= LIKE_THE_BLANK * blank_sd)) >= FEWEST_LIKE_THE_BLANK
    widening = fit.solution.widening
    if widening and widening.reading_sd:  # the strong standards' scatter would be charged to the blank
        return blank_sd <= LIKE_THE_BLANK * float(widening.reading_sd(nearest[:, None], fit.predict(nearest))[0])
    return True


def _not_negative(height: float, slope: float) -> tuple[float, float]:
    """The interval of d in which height + slope·d ≥ 0."""
    if not slope:
        return (-math.inf, math.inf) if height >= 0 else _NOWHERE
    return (-height / slope, math.inf) if slope > 0 else (-math.inf, -height / slope)


def _clear_of_band(fit: Fit, height: float, slope: float, t: float, reading_sd: float) -> tuple[float, float]:
    """The interval of d = x − x̄ in which height + slope·d ≥ t·√(reading_sd² + var ŷ(x)).

    About the weighted mean, var ŷ(x) = var ŷ(x̄) + (σb·d)². With `waist` the root at d = 0, and u = σb·d/waist, the
    condition becomes c + b·u ≥ √(1 + u²). Its ends are roots of (b² − 1)·u² + 2bc·u + c² − 1.
    """
    if not reading_sd:
        return _not_negative(height, slope)
    waist = math.hypot(reading_sd, fit.predict_sd(centre_of(fit)[0])[0])
    b, c = slope / (t * fit.slope_sd), height / (t * waist)
    leading = b * b - 1  # positive if the line is steeper than the band's edges
    discriminant = c * c + leading
    if leading <= 0 and (c <= 0 or discriminant < 0):
        return _NOWHERE
    # The form of the roots that does not cancel.
    q = -(b * c + math.copysign(math.sqrt(discriminant), b * c))
    roots = (q / leading if leading else math.copysign(math.inf, b), (c * c - 1) / q)
    low, high = sorted(u * waist / fit.slope_sd for u in roots)
    if leading <= 0:
        return low, high
    return (high, math.inf) if b > 0 else (-math.inf, low)
