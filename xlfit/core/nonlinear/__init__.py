"""Least squares for any formula y = φ(x; parameters)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from xlfit import notes
from xlfit.core.arrays import Floats, Indices
from xlfit.core.formula import Formula, parse
from xlfit.core.nonlinear.descent import descend, set_out
from xlfit.core.nonlinear.model import Model, model_of
from xlfit.core.nonlinear.point import Point
from xlfit.core.nonlinear.problem import Problem
from xlfit.core.nonlinear.search import search
from xlfit.core.nonlinear.start import Start, read_start
from xlfit.core.nonlinear.twins import conventional
from xlfit.core.nonlinear.verdict import Minimum, judge
from xlfit.errors import MathError
from xlfit.text import Text

__all__ = ["Solution", "Start", "solve"]

# A start is in doubt when its minimum leaves this share of y's spread (R² < 0.5), and is overruled by a minimum whose
# residuals are this many times smaller.
_POOR = 0.7
_FAR_BETTER = 2.5

_TOO_FEW = Text(
    "formula has {count} parameters, so y and x need at least {count} points; there are {n}.",
    "formula 有 {count} 个参数，y 和 x 至少需要 {count} 个点，现在只有 {n} 个。",
)
_OVERRULED = Text(
    "start leads to no good minimum, so the result comes from a search that did not use it.",
    "由 start 得不到好的极小值，结果来自不用 start 的自动搜索。",
)
_UNDEFINED = Text(
    "formula cannot be computed at row {row} of x with any of the parameters tried. "
    "Look for a division by 0, an overflow, or the logarithm or root of a number that is too small.",
    "无论参数取何值，formula 在 x 的第 {row} 行都无法计算。请检查是否除以 0、数值溢出，或对过小的数取对数、开方。",
)


@dataclass(frozen=True, slots=True)
class Solution:
    """`coef` is in the order of `names`. The residuals are unweighted, and (JᵀWJ)⁻¹ = root·rootᵀ."""

    names: tuple[str, ...]
    coef: Floats
    residuals: Floats
    root: Floats
    model: Model

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """The value (n) and the Jacobian (n × p) at the rows of x (n × m); NaN or infinite where undefined."""
        values = {name: x[:, column] for name, column in self.model.variables.items()}
        values.update(zip(self.names, self.coef, strict=True))
        value, slopes = self.model.formula.evaluate(values, self.names, limits=True)
        return value, np.column_stack(slopes)


def solve(
    formula: Formula | str,
    x: Floats,
    y: Floats,
    sigma: Floats | None = None,
    start: Start | None = None,
    rows: Indices | None = None,
) -> Solution:
    """Fit the formula to finite x (n × m) and y, with weights 1/sigma². `rows` numbers the points in messages.

    With a `start` the result is the minimum that it leads to. Without, or where it leads to none, it is the lowest
    that a seeded search finds. Raises MathError rather than return anything but a well-defined minimum.
    """
    model = model_of(parse(formula) if isinstance(formula, str) else formula, x.shape[1])
    given = read_start(model, start)
    if len(y) < len(model.names):
        raise MathError(_TOO_FEW.format(count=len(model.names), n=len(y)))
    with np.errstate(all="ignore"):
        problem = Problem(model, x, y, None if sigma is None else 1 / sigma)
        minimum = _minimise(problem, given, rows)
    residuals = minimum.residuals if sigma is None else minimum.residuals * sigma
    coef, root = np.array(minimum.parameters)[model.public], minimum.root[model.public]
    return Solution(model.names, coef, residuals, root, model)


def _minimise(problem: Problem, given: Mapping[str, float], rows: Indices | None) -> Minimum:
    model = problem.model
    unaided: list[Point] = []  # the ends of a search that set the start aside
    if not all(name in given for name in model.order[model.linear :]):
        ends = search(problem, given)
    elif start := set_out(problem, [given.get(name, 0.0) for name in model.order]):
        end = descend(problem, start)
        verdict = _conclude(problem, end, given)
        if isinstance(verdict, Minimum) and end.misfit < _POOR * problem.spread():
            return verdict
        unaided = search(problem, {})
        ends = [end, *unaided]
        if isinstance(verdict, Minimum) and all(end.misfit <= _FAR_BETTER * other.ceiling for other in ends):
            return verdict
    else:
        ends = unaided = search(problem, {})
    if not ends:
        index = _least_defined(problem)
        raise MathError(_UNDEFINED.format(row=index + 1 if rows is None else rows[index]))

    # A limit that no parameters reach, such as a curve of infinite steepness, gives way to a true minimum whose sum of
    # squares is higher by less than one point's share.
    ends.sort(key=lambda end: end.ceiling)
    limit = ends[0].ceiling * math.sqrt(1 + 1 / max(len(problem.y) - len(model.order), 1))
    reasons = []
    for end in ends:
        if end.misfit <= limit:
            if isinstance(verdict := _conclude(problem, end, given), Minimum):
                if given and any(end is other for other in unaided):
                    notes.add(_OVERRULED)
                return verdict
            reasons.append(verdict)
    raise MathError(reasons[0])


def _conclude(problem: Problem, end: Point, given: Mapping[str, float]) -> Minimum | Text:
    twin = conventional(problem, end, given)
    return judge(problem, end if twin is end else descend(problem, twin))


def _least_defined(problem: Problem) -> int:
    """The point at which the formula fails for the most kinds of parameter."""
    count = len(problem.model.order)
    tables = (problem.table([value] * count, limits=True) for value in (-1.0, 1e-9, 1.0, 1e9))
    return int(np.argmax(sum(~np.isfinite(table).all(axis=0) for table in tables)))
