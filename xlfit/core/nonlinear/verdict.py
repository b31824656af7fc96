"""Whether the end of a search is an answer, and if not, why."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.nonlinear.point import DEPENDENT, Point, catch_up, exactly, moved, substitute
from xlfit.core.nonlinear.problem import Problem
from xlfit.text import Text, listing

_NOT_CONVERGED = Text(
    "The fit did not converge: {names} had not settled. Check that formula suits the data, or try another start.",
    "拟合不收敛：{names} 未能稳定。请检查 formula 是否适合这些数据，或换一组 start。",
)
_ALIKE = Text(
    "The data cannot tell the parameters {names} apart: a change in one is made up by the others. "
    "Remove one from formula or replace it with a number, and check that formula suits the data.",
    "数据无法区分参数 {names}：其中一个的变化可由其余的抵消。"
    "请从 formula 中去掉一个或把它换成数值，并检查 formula 是否适合这些数据。",
)
_OUT_OF_RANGE = Text(
    "The fit did not converge: {names} ran out of the range of numbers. If x lies far from 0, count it from the "
    "first reading in formula, as in EXP(-(x-2000)/tau).",
    "拟合不收敛：{names} 超出了数值范围。如果 x 远离 0，请在 formula 中从第一个读数算起，如 EXP(-(x-2000)/tau)。",
)
_IDLE = Text(
    "The data do not determine {names}: other values fit as well. Check that formula suits the data.",
    "数据不能确定 {names}：取其他值拟合得同样好。请检查 formula 是否适合这些数据。",
)


@dataclass(frozen=True, slots=True)
class Minimum:
    """In the model's inner order. The residuals are weighted, and (JᵀWJ)⁻¹ = root·rootᵀ."""

    parameters: list[float]
    residuals: Floats
    root: Floats


def judge(problem: Problem, rough: Point) -> Minimum | Text:
    """The minimum, after a last Gauss–Newton step by QR; or the reason why the point is none."""
    verdict = _examine(problem, exactly(problem, rough))
    if isinstance(verdict, Text):
        linear = rough.parameters[: problem.model.linear]
        if any(extreme := [value and not 1e-200 < abs(value) < 1e200 for value in linear]):
            return _OUT_OF_RANGE.format(names=_names(problem, extreme))
    return verdict


def _examine(problem: Problem, point: Point) -> Minimum | Text:
    if point.replaced:
        return _dependence(problem, point)
    root = np.linalg.inv(np.array(point.triangle)[:, :-1])
    spreads = np.hypot.reduce(root, axis=1).tolist()
    if not all(spread * length < 0.1 / DEPENDENT for spread, length in zip(spreads, point.lengths, strict=False)):
        return _dependence(problem, point)
    step = substitute(point.triangle)
    # The second test allows for digits lost inside the formula, as in LN(1+a*x) with a tiny a, which `noise` misses.
    if point.pull > 1e-6 * point.misfit + 100 * point.noise and point.pull > 1e-9 * problem.spread():
        if _is_corner(problem, point, step[-1]):
            return _minimum(point, catch_up(point, problem.model.linear), root)
        shares = [abs(change) / (abs(value) + 1e-300) for change, value in zip(step, point.parameters, strict=True)]
        return _NOT_CONVERGED.format(names=_names(problem, (share >= 0.1 * max(shares) for share in shares)))
    if any(loose := [_is_loose(problem, point, root, index, spread) for index, spread in enumerate(spreads)]):
        return _IDLE.format(names=_names(problem, loose))
    return _minimum(point, step, root)


def _minimum(point: Point, step: list[float], root: Floats) -> Minimum:
    return Minimum(moved(point, step), point.table[-1] - np.dot(step, point.table[:-1]), root)


def _is_corner(problem: Problem, point: Point, change: float) -> bool:
    """Whether the one nonlinear parameter sits in a V that ABS has made, where the gradient never vanishes."""
    if not problem.model.has_corners or len(point.parameters) != problem.model.linear + 1:
        return False
    before, here, after = problem.misfits(point.parameters[-1] + change * np.array([[-1e-6], [0], [1e-6]]))
    return bool(here < min(before, after))


def _is_loose(problem: Problem, point: Point, root: Floats, index: int, spread: float) -> bool:
    """Whether rounding alone could move a parameter so far that its own derivative changes.

    That is how a rate looks that has run off to infinity, or the width of a peak of no height. A parameter that is
    merely 0 passes.
    """
    blur = point.noise + point.pull
    if index < problem.model.linear or blur * spread <= 1e-4 * abs(point.parameters[index]):
        return False
    shifted = problem.table(moved(point, root.dot(root[index] / spread) * blur), limits=True)
    slope = point.table[index]
    return not np.abs(shifted[index] - slope).max() <= 1e-2 * np.abs(slope).max()


def _dependence(problem: Problem, point: Point) -> Text:
    """Name the parameters in the null space of the Jacobian, with its columns scaled so that units do not count."""
    lengths = np.array(point.lengths[:-1])
    if (idle := lengths < 1e-290).any():
        return _IDLE.format(names=_names(problem, idle))
    _, values, directions = np.linalg.svd(point.table[:-1].T / lengths, full_matrices=False)
    null = directions[values <= max(100 * DEPENDENT, values[-1])]
    return _ALIKE.format(names=_names(problem, np.abs(null).max(axis=0) > 1e-6))


def _names(problem: Problem, chosen: Iterable[object]) -> Text:
    picked = {name for name, flag in zip(problem.model.order, chosen, strict=False) if flag}
    return listing(name for name in problem.model.names if name in picked)
