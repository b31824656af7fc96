"""A fit of any formula, as the common result type, and what `LSQ_WHY` says of it."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from xlfit import notes
from xlfit.core.arrays import Floats
from xlfit.core.fit import Fit
from xlfit.core.formula import Call, Formula, Number, parse, substitute
from xlfit.core.formula.tree import walk
from xlfit.core.nonlinear.convergence import Minimum
from xlfit.core.nonlinear.minimise import POOR, minimise
from xlfit.core.nonlinear.model import PERIODIC, SeparableModel, model_of
from xlfit.core.nonlinear.problem import Bounds, Problem
from xlfit.core.nonlinear.profile import profile_limits
from xlfit.core.nonlinear.start import Start, read_settings
from xlfit.core.residuals import is_exact
from xlfit.core.sample import Sample, require_points
from xlfit.core.solution import FittedModel, Solution
from xlfit.text import Text, listing

_ANGULAR, _CONVERTING = {*PERIODIC, "ASIN", "ACOS", "ATAN", "ACOT", "ATAN2"}, {"RADIANS", "DEGREES", "PI"}

_IN_DEGREES = Text(
    "Angles are in radians. If x is in degrees, type COS(RADIANS(x)) or the like; if y is, DEGREES(ATAN(…)).",
    "角度以弧度为单位。如果 x 的单位是度，请写成 COS(RADIANS(x)) 的形式；如果 y 的单位是度，请写成 DEGREES(ATAN(…))。",
)
_ON_BOUND = Text(
    "{names} ended on a bound, so the data alone would go beyond it. The uncertainties are those of a fit with no "
    "bounds; the part profile_interval keeps within them.",
    "{names} 停在上限或下限处，说明单凭数据会越过它。不确定度按没有上下限计算；profile_interval 则不超出上下限。",
)
_OPEN = Text(
    "At this confidence the data leave the interval of {names} open: a value however far out fits well enough.",
    "在此置信概率下，{names} 的区间不封闭：取值再远也拟合得足够好。",
)


def fit_formula(sample: Sample, formula: str, start: Start | None = None, may_search: bool = True) -> Fit:
    """Fit y = φ(x; θ) by making Q = Σ ((y − φ)/σ)² least, within any bounds that `start` gives.

    At unit scale cov = (JᵀWJ)⁻¹, where J = ∂φ/∂θ at the minimum and W = diag(1/σ²) (Bates and Watts, Nonlinear
    Regression Analysis and Its Applications, 1988). A fixed parameter has no column in J.

    Unless it `may_search`, the fit is the minimum that `start` leads to, or a `MathError`.
    """
    typed = model_of(parse(formula), sample.x.shape[1])
    starts, limits = read_settings(typed, start)
    fixed = {name: lower for name, (lower, upper) in limits.items() if lower == upper}
    model = _with_fixed(typed, tuple(fixed.items()), sample.x.shape[1]) if fixed else typed
    require_points(len(sample.y), len(model.names))
    with np.errstate(all="ignore"):
        weights = None if sample.sigma is None else 1 / sample.sigma
        lower, upper = ([limits[name][side] for name in model.order] for side in (0, 1))
        bounds = Bounds(lower, upper) if any(map(math.isfinite, lower + upper)) else None
        problem = Problem(model, sample.x, sample.y, weights, bounds)
        minimum = minimise(problem, starts, sample.rows, may_search)
    if notes.wanted():
        calls = {node.function for node in walk(model.formula.tree) if isinstance(node, Call)}
        if calls & _ANGULAR and not calls & _CONVERTING and minimum.misfit > POOR * problem.spread() > 0:
            notes.add(_IN_DEGREES)
        if problem.bounds and (touched := problem.bounds.touched(minimum.parameters)):
            notes.add(_ON_BOUND.format(names=listing(model.order[index] for index in touched)))
        typed.formula.note_pitfalls()
    return Fit(sample, _solution(sample, problem, minimum, typed.names, fixed))


@lru_cache(maxsize=64)
def _with_fixed(model: SeparableModel, fixed: tuple[tuple[str, float], ...], columns: int) -> SeparableModel:
    """The model with numbers in the places of some parameters."""
    numbers = {name: Number(value) for name, value in fixed}
    return SeparableModel(Formula.of(substitute(model.formula.tree, numbers)), columns)


def _solution(
    sample: Sample, problem: Problem, minimum: Minimum, names: tuple[str, ...], fixed: dict[str, float]
) -> Solution:
    """The minimum in the users' order of `names`, with the fixed parameters among the others."""
    order, curve, misfit = problem.model.order, _FittedFormula(problem.model, minimum), minimum.misfit
    if misfit < 1e-10 * problem.y_norm and is_exact(sample, curve.predict, misfit, slack=4):  # more is never rounding
        misfit = 0.0

    def profile(rise: float) -> Floats:
        limits = dict(zip(order, profile_limits(problem, minimum, rise), strict=True))
        if open_ended := [name for name, ends in limits.items() if np.isinf(ends).any()]:
            notes.add(_OPEN.format(names=listing(open_ended)))
        return np.array([limits[name] if name in limits else [fixed[name]] * 2 for name in names])

    values = dict(zip(order, minimum.parameters, strict=True), **fixed)
    rows = dict(zip(order, minimum.root.tolist(), strict=True))
    coef, root = [float(values[name]) for name in names], [rows.get(name, [0.0] * len(order)) for name in names]
    return Solution(curve, names, coef, root, misfit, fixed=tuple(map(names.index, fixed)), profile=profile)


@dataclass(slots=True)
class _FittedFormula(FittedModel):
    """The formula at its minimum. Results are NaN or infinite at an x where it is undefined."""

    model: SeparableModel
    minimum: Minimum

    def predict(self, x: Floats) -> Floats:
        return self._evaluate(x, self.minimum.parameters, ())[0]

    @np.errstate(all="ignore")
    def slope(self, x: Floats) -> Floats:
        slopes = self._evaluate(x, self.minimum.parameters, tuple(self.model.variables))[1]
        total: Floats = np.sum(slopes, axis=0)  # x may also be typed as X
        return total

    @np.errstate(all="ignore")
    def prediction_root(self, x: Floats) -> Floats:
        gradient = self._evaluate(x, self.minimum.linearised_at, self.model.order)[1]
        return np.column_stack(gradient) @ self.minimum.root

    def _evaluate(self, x: Floats, parameters: list[float], by: tuple[str, ...]) -> tuple[Floats, list[Floats]]:
        values: dict[str, float | Floats] = dict(zip(self.model.order, parameters, strict=True))
        values |= {name: x[:, column] for name, column in self.model.variables.items()}
        return self.model.formula.evaluate(values, by, limits=True)
