"""The four- and five-parameter logistic curves of immunoassays (Gottschalk and Dunn, 2005).

    y = d + (a − d) / (1 + (x/c)^b)^g

The curve runs from the signal a at x = 0 to the signal d at infinite x, and b is its steepness. The 4PL has g = 1, and
is halfway at x = c. In the 5PL, g makes the two ends differ in shape.
"""

import numpy as np

from xlfit import notes
from xlfit.core.arrays import Flags, Floats
from xlfit.core.fit import Fit
from xlfit.core.sample import Sample, level_means, require_points
from xlfit.errors import MathError
from xlfit.text import Text

LOGISTIC_FORMULAS = {"4pl": "d+(a-d)/(1+(x/c)^b)", "5pl": "d+(a-d)/(1+(x/c)^b)^g"}

# Standards that stop short of a plateau are often fitted best by an infinite c or g. At these bounds the curve is all
# but that limit among the standards, so samples can still be read off it.
_FARTHEST_MIDPOINT = 100  # c, as a factor beyond the standards
_MOST_ASYMMETRY = 20
# b times the step in ln x between the two closest standards. A curve this steep goes from 0.1 % to 99.9 % of its rise
# between them, so they could not show a steeper one.
_MOST_RISE_IN_A_STEP = 14
# A signal that falls back by this share of its whole rise is beyond what an assay's scatter would explain.
_HOOK_SHARE = 0.2

_NEGATIVE = Text(
    "Row {row} of x is negative. A logistic curve takes the concentrations themselves, and not their logarithms.",
    "x 的第 {row} 行为负数。Logistic 曲线的 x 应为浓度本身，不是浓度的对数。",
)
_AT_LIMIT = Text(
    "The standards do not fix the parameter {name}, which ended at its limit. The curve still serves among the "
    "standards, but its parameters mean little.",
    "这些标准不能确定参数 {name}，它停在了限值处。曲线在标准的范围内仍可使用，但各参数的意义不大。",
)
_TOO_STEEP = Text(
    "The signal changes more steeply than these standards can show, so an x on the slope is only rough. Add standards "
    "there.",
    "信号变化太陡，这些标准不足以反映，陡峭段上的 x 只是粗略值。请在该段增加标准。",
)
_NO_CURVE = Text(
    'The standards do not fix all the parameters of a "{name}" curve. Add standards where the signal changes most, '
    'or try model "{simpler}".',
    "这些标准不能确定 “{name}” 曲线的全部参数。请在信号变化最快处增加标准，或改用 model “{simpler}”。",
)
_FEW_LEVELS = Text(
    'model "{name}" needs standards at {count} or more different x.',
    "model “{name}” 至少需要 {count} 个不同浓度的标准。",
)


class LogisticFit(Fit):
    """A fitted logistic curve, which can be read backwards by algebra."""

    @np.errstate(all="ignore")
    def x_at(self, y: Floats) -> Floats:
        """x = c·(((a − d)/(y − d))^(1/g) − 1)^(1/b), or NaN for a y that is not between the plateaus."""
        a, b, c, d, g = [*self.solution.coef, 1.0][:5]
        power = np.expm1(np.log1p((a - y) / (y - d)) / g)  # (x/c)^b
        return np.where((power > 0) & (power < np.inf), c * power ** (1 / b), np.nan)


def fit_logistic(sample: Sample, name: str) -> Fit:
    """Fit the "4pl" or the "5pl" by nonlinear least squares. The 5PL starts from the 4PL."""
    from xlfit.core.any_formula import fit_formula  # most workbooks never need the nonlinear solver

    x, count = sample.x[:, 0], 4 if name == "4pl" else 5
    sample.refuse(x < 0, _NEGATIVE)
    require_points(len(x), count)
    if len(set(x.tolist())) < count:
        raise MathError(_FEW_LEVELS.format(name=name, count=count))
    start = _start(x, sample.y)
    try:
        # The solver's own remarks speak of a start and of bounds, which the user never gave.
        with notes.kept_in(None):
            fit = fit_formula(sample, LOGISTIC_FORMULAS["4pl"], start, may_search=False)
            if name == "5pl":
                start = {key: (value, *start[key][1:]) for key, value in zip(fit.names, fit.solution.coef, strict=True)}
                start["g"] = (1.0, 1 / _MOST_ASYMMETRY, _MOST_ASYMMETRY)
                fit = fit_formula(sample, LOGISTIC_FORMULAS["5pl"], start, may_search=False)
    except MathError:
        raise MathError(_NO_CURVE.format(name=name, simpler="quadratic" if name == "4pl" else "4pl")) from None
    for key, value in zip(fit.names, fit.solution.coef, strict=True):
        if value in start[key][1:]:
            notes.add(_TOO_STEEP if key == "b" else _AT_LIMIT.format(name=key))
    return LogisticFit(sample, fit.solution)


def hook(sample: Sample) -> Flags:
    """The highest standards, where the signal has turned back there: the hook effect of a sandwich assay.

    No logistic curve can follow that. Few standards leave a test for far readings little power, so it is told by size.
    """
    levels, rises = level_means(sample.x[:, 0], sample.y)
    rises -= rises[0]
    turn = int(np.abs(rises).argmax())
    has_turned_back = rises * np.sign(rises[turn]) < (1 - _HOOK_SHARE) * abs(rises[turn])
    return np.isin(sample.x[:, 0], levels[turn:][has_turned_back[turn:] & has_turned_back[-1]])


def _start(x: Floats, y: Floats) -> dict[str, tuple[float, float | None, float | None]]:
    """Each parameter's start and bounds.

    a and d start at the lowest and highest standard, and c at the one whose signal is nearest to halfway.
    """
    a, d = float(y[x.argmin()]), float(y[x.argmax()])
    doses, signals = x[x > 0], y[x > 0]
    c = float(doses[np.abs(signals - (a + d) / 2).argmin()])
    steepest = _MOST_RISE_IN_A_STEP / float(np.diff(np.unique(np.log(doses))).min(initial=_MOST_RISE_IN_A_STEP))
    return {
        "a": (a, None, None),
        "b": (1.0, 0.0, steepest),
        "c": (c, float(doses.min()) / _FARTHEST_MIDPOINT, float(doses.max()) * _FARTHEST_MIDPOINT),
        "d": (d, None, None),
    }
