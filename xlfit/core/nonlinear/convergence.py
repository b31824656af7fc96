"""Whether the end of a search is an answer, and if not, why.

At a smooth minimum the gradient vanishes. At a nonsmooth one it does not: a corner of ABS, IF, MIN or MAX lies exactly
on a reading. A corner lies where a switch h, such as x − k, is 0. Along h = 0 the sum of squares is smooth, so
Gauss–Newton steps with that as a constraint find its lowest place. That is a minimum if the sum rises on both sides.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from xlfit.core.arrays import Flags, Floats, Indices
from xlfit.core.formula import Binary, Formula
from xlfit.core.formula.tree import children, walk
from xlfit.core.nonlinear.descent import TOLERANCE, descend
from xlfit.core.nonlinear.problem import Iterate, Problem, project, refactored
from xlfit.core.r_factor import DEPENDENT, back_substitute, is_well_conditioned
from xlfit.core.sample import norm
from xlfit.text import Text, listing, sentences

# No quantity is measured in units that make it larger than this, or smaller than its inverse.
_EXTREME = 1e60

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
_JUMP = Text(
    "The data do not determine {name}: it only says where formula jumps, and any value between the same two readings "
    "fits as well. The best found is {value:.6g}. Fix it with equal bounds in start, or make the pieces meet.",
    "数据不能确定 {name}：它只决定 formula 在何处跳变，取在相同两个读数之间的任何值都拟合得同样好。"
    "找到的最佳值为 {value:.6g}。请在 start 中用相等的上下限固定它，或使各段首尾相接。",
)
_ON_BOUND = Text("The fit had reached the bound of {names}.", "拟合已到达 {names} 的上限或下限。")

_UNDEFINED = Text(
    "formula cannot be computed at row {row} of x with any of the parameters tried.",
    "无论参数取何值，formula 在 x 的第 {row} 行都无法计算。",
)
_USUAL_CAUSES = Text(
    "Look for a division by 0, an overflow, or the logarithm or root of a number that is too small.",
    "请检查是否除以 0、数值溢出，或对过小的数取对数、开方。",
)
_USE_IF = Text(
    "It is 0/0 there. Give its limit with IF, as in IF(x=0,1,x/(EXP(x)-1)); for SIN(u)/u there is SINC(u).",
    "该处为 0/0。请用 IF 给出其极限，如 IF(x=0,1,x/(EXP(x)-1))；SIN(u)/u 可写成 SINC(u)。",
)

# Distances to a corner are measured by their effect on the residuals, as a share of the residuals' norm.
_NEAR = 1e-3  # a descent that has stalled this near to a corner was stopped by it
_ON = 1e-8  # a corner this near is as good as reached
_MOST_CORNERS = 20


@dataclass(frozen=True, slots=True)
class Minimum:
    """In the model's inner order. `misfit` is √Q, and at unit scale cov = root @ root.T."""

    parameters: list[float]
    misfit: float
    root: Floats
    # Where `root` was found, one minute step before `parameters`. Derivatives that multiply it must be taken there too:
    # where parameters nearly make up for one another, the product cancels many digits.
    linearised_at: list[float]


def judge(problem: Problem, end: Iterate) -> Minimum | Text:
    """The minimum at the end of a descent, after a last Gauss–Newton step; or the reason why it is none."""
    verdict = _examine(problem, end)
    if isinstance(verdict, Minimum):
        return verdict
    if any(extreme := [value and not 1 / _EXTREME < abs(value) < _EXTREME for value in end.parameters]):
        far_from_zero = np.abs(problem.x).min(axis=0) > np.ptp(problem.x, axis=0)
        if far_from_zero.any():
            return _OUT_OF_RANGE.format(names=_names(problem, extreme))
    if end.held:
        held = _names(problem, (index in end.held for index in range(len(end.parameters))))
        return sentences([verdict, _ON_BOUND.format(names=held)])
    return verdict


def _examine(problem: Problem, end: Iterate) -> Minimum | Text:
    model, is_corner = problem.model, False
    if model.switches and not _has_settled(problem, end):
        end, is_corner = _nonsmooth_minimum(problem, end)
    # The uncertainties come from all the parameters: one that rests on a bound is no better known for that.
    is_precise = not (end.held or end.is_singular) and is_well_conditioned(end.triangle, end.column_norms)
    free = end if is_precise else refactored(problem, end, held=())
    end = refactored(problem, end, end.held) if end.held else free
    if free.is_singular:
        return _dependence(problem, free)
    root = np.linalg.inv(np.array(free.triangle)[:, :-1])
    unit_sds = np.hypot.reduce(root, axis=1).tolist()
    if not all(sd * norm < 0.1 / DEPENDENT for sd, norm in zip(unit_sds, free.column_norms, strict=False)):
        return _dependence(problem, free)
    if is_corner:
        return _minimum(problem, end, end.linear_step(), root)
    step = back_substitute(end.triangle)
    if not _has_settled(problem, end):
        shares = [abs(change) / (abs(value) + 1e-300) for change, value in zip(step, end.parameters, strict=True)]
        return _NOT_CONVERGED.format(names=_names(problem, (not share < 0.1 * max(shares) for share in shares)))
    if any(loose := [_is_loose(problem, end, root, index, sd) for index, sd in enumerate(unit_sds)]):
        return _IDLE.format(names=_names(problem, loose))
    return _minimum(problem, end, step, root)


def _has_settled(problem: Problem, end: Iterate) -> bool:
    """Whether ‖Qᵀr‖ is small beside ‖r‖; or beside y's spread, where digits are lost as in LN(1+a*x) with a tiny a."""
    offset = end.projected_residual_norm
    return offset <= 1e-6 * end.residual_norm + 100 * end.rounding_error or offset <= 1e-9 * problem.spread()


def _minimum(problem: Problem, end: Iterate, step: list[float], root: Floats) -> Minimum:
    parameters = problem.bounds.clip(end.moved(step)) if problem.bounds else end.moved(step)
    return Minimum(parameters, norm(end.residuals_after(step)), root, linearised_at=end.parameters)


def _is_loose(problem: Problem, end: Iterate, root: Floats, index: int, unit_sd: float) -> bool:
    """Whether rounding alone could move a parameter so far that its own derivative changes by a hundredth.

    That is how a rate looks that has run off to infinity, or the width of a peak of no height. A parameter that is
    merely 0 passes.
    """
    blur = end.rounding_error + end.projected_residual_norm
    if index < problem.model.linear_count or index in end.held or blur * unit_sd <= 1e-4 * abs(end.parameters[index]):
        return False
    shifted = problem.augmented_jacobian(end.moved(root.dot(root[index] / unit_sd) * blur), limits=True)
    slope = end.augmented_jacobian[index]
    return not np.abs(shifted[index] - slope).max() <= 0.01 * np.abs(slope).max()


def _dependence(problem: Problem, end: Iterate) -> Text:
    """Name the parameters in the null space of the Jacobian, with its columns scaled so that units do not count."""
    if jumps := problem.model.jumps:
        return _JUMP.format(name=problem.model.order[jumps[0]], value=end.parameters[jumps[0]])
    norms = np.array(end.column_norms[:-1])
    if (idle := norms < 1e-290).any():
        return _IDLE.format(names=_names(problem, idle))
    _, values, directions = np.linalg.svd(end.augmented_jacobian[:-1].T / norms, full_matrices=False)
    null = directions[values <= max(100 * DEPENDENT, values[-1])]
    return _ALIKE.format(names=_names(problem, np.abs(null).max(axis=0) > 1e-6))


def _names(problem: Problem, chosen: Iterable[object]) -> Text:
    picked = {name for name, flag in zip(problem.model.order, chosen, strict=False) if flag}
    return listing(name for name in problem.model.names if name in picked)


def why_undefined(problem: Problem, rows: Indices | None) -> Text:
    """Name the row at which the formula fails for the most kinds of parameter, and the likely cause."""
    count = len(problem.model.order)
    tried = (problem.augmented_jacobian([value] * count, limits=True) for value in (-1.0, 1e-9, 1.0, 1e9))
    index = int(np.argmax(sum(~np.isfinite(jacobian).all(axis=0) for jacobian in tried)))
    # Parameters of no special values show whether some quotient is 0/0 there.
    values = dict(zip(problem.model.order, np.random.default_rng(0).uniform(1, 2, count), strict=True))
    values |= {name: problem.x[index, column] for name, column in problem.model.variables.items()}
    quotients = [node for node in walk(problem.model.formula.tree) if isinstance(node, Binary) and node.operator == "/"]
    has_limit = any(all(Formula.of(side).evaluate(values)[0] == 0 for side in children(node)) for node in quotients)
    row = index + 1 if rows is None else rows[index]
    return sentences([_UNDEFINED.format(row=row), _USE_IF if has_limit else _USUAL_CAUSES])


def _nonsmooth_minimum(problem: Problem, stalled: Iterate) -> tuple[Iterate, bool]:
    """Go on from where a descent has stalled. Gives the lowest place reached, and whether it is a corner minimum."""
    for _ in range(_MOST_CORNERS):
        corner = _along_corner(problem, stalled)
        if corner is None:
            break
        lower = _lower_beside(problem, corner)
        if lower is None:
            return corner, True
        stalled = descend(problem, lower)
    return stalled, False


def _along_corner(problem: Problem, current: Iterate) -> Iterate | None:
    """The lowest place on the corners that `current` is caught on; None if there are none, or it is not reached."""
    root, gradients, switches = _switches(problem, current)
    caught = _is_caught(current, switches)
    for _ in range(50):
        if not (caught.any() and np.isfinite(switches[caught]).all()):
            return None
        # In z = R·step the problem is to come nearest to Qᵀr, subject to gradients·z = −switches.
        projected = np.array(current.triangle)[:, -1]
        shortfall = switches[caught] + gradients[caught].dot(projected)
        z = projected - np.linalg.lstsq(gradients[caught], shortfall, rcond=1e-8)[0]
        if np.hypot.reduce(z) <= TOLERANCE * current.residual_norm + 100 * current.rounding_error:
            return current
        # Take the whole step. Or else go as far as the next corner and stay on that one too, or else part of the way.
        crossings = np.where(caught, np.inf, -switches / gradients.dot(z))
        next_corner = crossings.min(where=crossings > 0, initial=1.0)
        for share in [1.0, *(next_corner / 2**halvings for halvings in range(8))]:
            trial = project(problem, current.moved(root.dot(z) * share))
            if trial and trial.residual_norm <= current.residual_norm + 8 * current.rounding_error:
                break
        else:
            return None
        current, caught = trial, caught | (crossings == share)
        root, gradients, switches = _switches(problem, current)
    return None


def _lower_beside(problem: Problem, corner: Iterate) -> Iterate | None:
    """A place just beside the corner that is lower, if there is one."""
    root, gradients, switches = _switches(problem, corner)
    distinct = np.unique(gradients[_is_caught(corner, switches)], axis=0)[:_MOST_CORNERS]
    # Each of these directions leaves one corner and stays on the others.
    for direction in np.linalg.pinv(distinct, rcond=1e-8).T:
        step = root.dot(direction) * 1e-6 * corner.residual_norm  # a short look to either side
        for beside in (project(problem, corner.moved(step)), project(problem, corner.moved(-step))):
            if beside and beside.residual_norm < corner.residual_norm - 8 * corner.rounding_error:
                return beside
    return None


def _is_caught(iterate: Iterate, switches: Floats) -> Flags:
    """The nearest corner, if it is near, and any others that have been reached."""
    distances = np.abs(switches) / iterate.residual_norm
    return distances <= min(distances.min(where=distances >= 0, initial=np.inf) + _ON, _NEAR)


def _switches(problem: Problem, iterate: Iterate) -> tuple[Floats, Floats, Floats]:
    """R⁻¹, and every switch at every reading: its gradient in z = R·step, scaled to length 1, and its value.

    The value is NaN where no step can move the switch, or its gradient is not finite.
    """
    model, values = problem.model, list(np.array(iterate.parameters))
    root = np.linalg.inv(np.array(iterate.triangle)[:, :-1])
    root[list(iterate.held)] = 0
    outputs = [tape.run(tape.prepare(model.columns(problem.x)), values, limits=True) for tape in model.switches]
    table = np.vstack([np.column_stack(np.broadcast_arrays(*output)) for output in outputs])
    gradients = table[:, :-1].dot(root)
    lengths = np.hypot.reduce(gradients, axis=1)
    is_usable = np.isfinite(lengths) & (lengths > 0)
    return root, gradients / lengths[:, None], np.where(is_usable, table[:, -1] / lengths, np.nan)
