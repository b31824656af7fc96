"""Minima at which the gradient does not vanish: a corner of ABS, IF, MIN or MAX that lies exactly on a reading.

A corner lies where a switch h, such as x − k, is 0. Along h = 0 the sum of squares is smooth, so Gauss–Newton steps
with that as a constraint find its lowest place. That is a minimum if the sum rises on both sides of the corner.
"""

import numpy as np

from xlfit.core.arrays import Flags, Floats
from xlfit.core.nonlinear.descent import TOLERANCE, descend
from xlfit.core.nonlinear.problem import Iterate, Problem, project

# Distances are measured by their effect on the residuals, as a share of the residuals' norm.
_NEAR = 1e-3  # a descent that has stalled this near to a corner was stopped by it
_ON = 1e-8  # a corner this near is as good as reached
_ASIDE = 1e-6  # how far to look on either side of a corner
_MOST_STEPS = 50
_MOST_CORNERS = 20


def settle(problem: Problem, stalled: Iterate) -> tuple[Iterate, bool]:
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
    for _ in range(_MOST_STEPS):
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
        step = root.dot(direction) * _ASIDE * corner.residual_norm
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
