"""Curves made straight by a substitution, and the comparison of the empirical forms."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xlfit.core.arrays import EPS, Floats
from xlfit.core.fit import Fit
from xlfit.core.linear import fit_linear
from xlfit.core.residuals import is_exact
from xlfit.core.sample import AUTO, NONE, Sample, norm
from xlfit.core.solution import FittedModel, Solution
from xlfit.errors import MathError
from xlfit.text import Text

# Substituted values that differ by less than this share of their size have lost the ninth digit of their differences.
LEAST_SPREAD = 1e9 * EPS
# Beyond this size of ln a, a itself is too large or too small for a number.
LARGEST_LOG = 700
# The level at which a parabola must earn its third coefficient.
CURVATURE_ALPHA = 0.05

_NO_LOG = Text(
    "Row {row} of {variable} is zero or negative, so it has no logarithm.",
    "{variable} 的第 {row} 行为零或负数，不能取对数。",
)
_NO_RECIPROCAL = Text(
    "Row {row} of {variable} is zero, so it has no reciprocal.", "{variable} 的第 {row} 行为零，不能取倒数。"
)
_NO_EXP = Text(
    "Row {row} of {variable} is too large in size for e^(−x).", "{variable} 的第 {row} 行绝对值过大，无法计算 e^(−x)。"
)
DIGITS_LOST = Text(
    "The substitution would lose the digits in which the values of {variable} differ. "
    "Measure {variable} from a point near the data.",
    "变量代换会丢失 {variable} 各值之间的差别。请把 {variable} 的起点移到数据附近。",
)
POLE = Text("The fitted curve has no finite value at row {row}.", "拟合曲线在第 {row} 行没有有限值。")
A_OUT_OF_RANGE = Text(
    "a is too large or too small for a number. Measure x from a point near the data.",
    "a 过大或过小，无法表示。请把 x 的起点移到数据附近。",
)
NO_CURVATURE = Text("The x² term is not significant, so the line is preferred.", "x² 项不显著，宜用直线。")
_NO_FORM = Text("No form can be fitted. {why}", "没有可拟合的形式。{why}")


@dataclass(frozen=True)
class Substitution:
    """A substitution V = forward(v), with dV/dv and the message for a v that it cannot take.

    `formula` and `inverse` are forward and back as formulas in v, for those who must write them into cells.
    """

    forward: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    refusal: Text
    formula: str
    inverse: str

    @np.errstate(all="ignore")
    def stretch(self, values: Floats) -> Floats:
        """|dv/dV|: how much wider a small error in V is in the original v."""
        return 1 / np.abs(self.slope(values))

    def apply(self, values: Floats, sample: Sample, variable: str) -> Floats:
        changed = self.forward(values)
        sample.refuse(~np.isfinite(changed), self.refusal, variable=variable)
        # The logarithms of timestamps agree in all but their last few digits.
        varies = self is not _SAME and (values != values[:1]).any()
        if varies and np.ptp(changed) <= LEAST_SPREAD * abs(changed).max():
            raise MathError(DIGITS_LOST.format(variable=variable))
        return changed


_SAME = Substitution(np.positive, np.positive, np.ones_like, POLE, "v", "v")
_LOG = Substitution(np.log, np.exp, np.reciprocal, _NO_LOG, "LN(v)", "EXP(v)")
_RECIPROCAL = Substitution(np.reciprocal, np.reciprocal, lambda v: -1 / v / v, _NO_RECIPROCAL, "1/v", "1/v")
_DECAY = Substitution(lambda v: np.exp(-v), lambda v: -np.log(v), lambda v: -np.exp(-v), _NO_EXP, "EXP(-v)", "-LN(v)")


@dataclass(frozen=True)
class CurveForm:
    equation: str
    x: Substitution
    y: Substitution
    formula: str = ""

    @property
    def fits_log_of_a(self) -> bool:
        return self.y is _LOG

    @property
    def changes_y(self) -> bool:
        return self.y is not _SAME


LINE, PARABOLA = "y = a + bx", "y = a + bx + cx²"
FORMS = {
    "power": CurveForm("y = a·x^b", _LOG, _LOG, "a*x^b"),
    "exp": CurveForm("y = a·e^(bx)", _SAME, _LOG, "a*EXP(b*x)"),
    "exp_inverse": CurveForm("y = a·e^(b/x)", _RECIPROCAL, _LOG, "a*EXP(b/x)"),
    "log": CurveForm("y = a + b·ln x", _LOG, _SAME, "a+b*LN(x)"),
    "inverse": CurveForm("y = a + b/x", _RECIPROCAL, _SAME, "a+b/x"),
    "hyperbola": CurveForm("1/y = a + b/x", _RECIPROCAL, _RECIPROCAL, "x/(a*x+b)"),
    "logistic": CurveForm("1/y = a + b·e^(−x)", _DECAY, _RECIPROCAL, "1/(a+b*EXP(-x))"),
}


def usual_weighting(name: str) -> str:
    """What a curve has if no sigma is given. Where y is changed, "auto" keeps the trendline's coefficients."""
    form = FORMS.get(name.lower())
    return AUTO if form and form.changes_y else NONE


@dataclass(slots=True)
class _CurveModel(FittedModel):
    form: CurveForm
    line: FittedModel

    @np.errstate(all="ignore")
    def predict(self, x: Floats) -> Floats:
        return self.form.y.back(self.line.predict(self.form.x.forward(x)))

    @np.errstate(all="ignore")
    def slope(self, x: Floats) -> Floats:
        return self.line.slope(self.form.x.forward(x)) * self.form.x.slope(x[:, 0]) / self.form.y.slope(self.predict(x))

    @np.errstate(all="ignore")
    def prediction_root(self, x: Floats) -> Floats:
        return self.line.prediction_root(self.form.x.forward(x)) / self.form.y.slope(self.predict(x))[:, None]


@dataclass(frozen=True, eq=False, repr=False)
class CurveFit(Fit):
    """A curve whose uncertainties are those of its straightened line.

    With no sigma the scatter is even along that line, so a reading's own scatter in y is the line's times |dy/dY|.
    """

    form: CurveForm

    @property
    def residual_scale(self) -> float:
        """The line's. With an absolute sigma it is √(χ²/dof) in the original y, like the `chi2` beside it."""
        return super().residual_scale if self.sample.absolute else self.straight.residual_scale

    def _usual_reading_sd(self, rows: Floats) -> Floats:
        if self.sample.sigma is None:
            return self.scale * self.form.y.stretch(self.predict(rows))
        return super()._usual_reading_sd(rows)


def changes_y(fit: Fit) -> bool:
    """Whether the fit is a curve that was made straight by a substitution for y."""
    return isinstance(fit, CurveFit) and fit.form.changes_y


@np.errstate(all="ignore")
def fit_curve(sample: Sample, name: str) -> Fit:
    """Fit one of the `FORMS` as the line Y = A + b·X through the transformed points, as the textbook and LOGEST do.

    A sigma is carried into Y by σ·|dY/dy|. Where A = ln a, the uncertainty of a is a times that of A.
    """
    form = FORMS[name]
    y, x = form.y.apply(sample.y, sample, "y"), form.x.apply(sample.x[:, 0], sample, "x")[:, None]
    sigma = None if sample.sigma is None else sample.sigma * np.abs(form.y.slope(sample.y))
    line = fit_linear(replace(sample, y=y, x=x, sigma=sigma))
    model = _CurveModel(form, line.solution.model)
    residuals = model.residuals(sample)
    sample.refuse(~np.isfinite(residuals), POLE)
    misfit = norm(sample.weigh(residuals))
    if not line.solution.misfit or is_exact(sample, model.predict, misfit, slack=8):
        misfit = line.solution.misfit = 0.0
    coef, root = list(line.solution.coef), np.array(line.solution.root)
    if form.fits_log_of_a:
        if abs(coef[0]) > LARGEST_LOG:
            raise MathError(A_OUT_OF_RANGE)
        coef[0] = math.exp(coef[0])
        root[0] *= coef[0]
    solution = Solution(model, ("a", "b"), coef, root.tolist(), misfit, log_first=form.fits_log_of_a)
    return CurveFit(sample, solution, form, line_behind=line)


@dataclass(frozen=True)
class Candidate:
    """One form in a comparison. `fit` is None where the data rule it out, and `remark` then says why."""

    name: str
    equation: str
    fit: Fit | None
    remark: Text | None = None


def compare_forms(sample: Sample) -> list[Candidate]:
    """The line, the parabola and the `FORMS`, from the least scatter in y to the most; those ruled out come last."""

    def attempt(name: str, equation: str, fitter: Callable[[Sample], Fit]) -> tuple[float, Candidate]:
        try:
            made = fitter(sample)
            return made.s, Candidate(name, equation, made)
        except MathError as error:
            return math.inf, Candidate(name, equation, None, error.message)

    line_s, line = attempt("line", LINE, fit_linear)
    if line.fit is None:
        raise MathError(_NO_FORM.format(why=line.remark))
    parabola_s, parabola = attempt("parabola", PARABOLA, partial(fit_linear, degree=2))
    if parabola.fit and (not line_s or ((p := parabola.fit.p) is not None and p[2] >= CURVATURE_ALPHA)):
        parabola_s, parabola = max(parabola_s, line_s), replace(parabola, remark=NO_CURVATURE)
    curves = [attempt(name, form.equation, partial(fit_curve, name=name)) for name, form in FORMS.items()]
    # The sort is stable, so at a scatter that is equal but for rounding errors, two coefficients beat three.
    ranked = sorted([(line_s, line), *curves, (parabola_s, parabola)], key=lambda entry: float(f"{entry[0]:.9e}"))
    return [candidate for _, candidate in ranked]
