"""Where a fitted curve in one x takes given values, for many values at once.

The curve is tabulated over the range of the standards, and cut at its turning points into branches that only rise or
only fall. A signal's place in a branch's table brackets its x, which Newton's method then finds to the last digit.
A signal that is not met among the standards is sought beyond them, as far as the curve keeps its direction.
"""

from collections.abc import Iterator

import numpy as np

from xlfit.core.arrays import EPS, Flags, Floats
from xlfit.core.fit import Fit
from xlfit.core.logistic import LogisticFit
from xlfit.core.solution import FittedModel

_BETWEEN_LEVELS = np.linspace(0, 1, 16, endpoint=False)
_OUTWARDS = 2.0 ** np.arange(-20, 40, 0.5)  # distances beyond the standards, in units of their range
CLEARLY_NEARER = 10  # of two crossings outside the range, one must be this many times nearer to be taken


@np.errstate(all="ignore")
def find_crossings(fit: Fit, signals: Floats) -> tuple[Floats, Flags]:
    """The x at which ŷ is each signal, and whether it has two. x is NaN then, and where the curve never reaches it."""
    if isinstance(fit, LogisticFit):
        return fit.x_at(signals), np.zeros(len(signals), dtype=bool)
    # The table follows the standards' own spacing, which in a dilution series is geometric.
    model, levels = fit.solution.model, np.unique(fit.sample.x)
    levels = levels[np.linspace(0, len(levels) - 1, min(len(levels), 64)).round().astype(int)]  # so many will do
    nodes = np.append(levels[:-1, None] + np.diff(levels)[:, None] * _BETWEEN_LEVELS, levels[-1])
    found = np.array([_solve(model, *branch, signals) for branch in _branches(model, nodes)])
    x, count = np.fmax.reduce(found), np.isfinite(found).sum(axis=0)
    twice, outside = count > 1, (count == 0) & np.isfinite(signals)
    if outside.any():
        x[outside], twice[outside] = _beyond(model, float(nodes[0]), float(nodes[-1]), signals[outside])
    return np.where(twice, np.nan, x), twice


@np.errstate(all="ignore")
def stretch_within(fit: Fit, x: Floats, limits: Floats) -> Floats:
    """Around each x, the two ends of the stretch in which the curve stays between that row's two `limits` on y.

    An end is infinite where the curve levels off or turns back first, and 0 where the curve itself ends at x = 0.
    """
    model, ends = fit.solution.model, find_crossings(fit, limits.ravel())[0].reshape(-1, 2)
    falling = model.slope(x[:, None]) < 0
    lower, upper = np.where(falling[:, None], ends[:, ::-1], ends).T
    slack = 1e-9 * np.abs(x)  # on exact data both ends are x itself, but for rounding
    lower[~(lower <= x + slack)], upper[~(upper >= x - slack)] = -np.inf, np.inf
    if np.isinf(lower[x > 0]).any():
        below_zero, at_zero = model.predict(np.array([[-EPS * fit.sample.x.max()], [0.0]]))
        if np.isnan(below_zero):
            lower[np.isinf(lower) & (limits[:, 0] <= at_zero) & (at_zero <= limits[:, 1])] = 0.0
    return np.where(np.isnan(x)[:, None], np.nan, np.column_stack([lower, upper]))


def _branches(model: FittedModel, x: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Tables of the curve over the nodes x, cut wherever it turns. The first branch starts at the first node."""
    y = model.predict(x[:, None])
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    rises = np.diff(y)
    moving = np.flatnonzero(np.abs(rises) > 8 * EPS * np.abs(y[1:]))  # on a plateau the sign is only rounding
    turns = np.flatnonzero(np.diff(np.sign(rises[moving])))
    start = 0
    for before, after in zip(moving[turns].tolist(), moving[turns + 1].tolist(), strict=True):
        x[after], y[after] = _summit(model, x[before], x[after + 1], np.sign(rises[before]))
        yield x[start : after + 1], y[start : after + 1]
        start = after
    yield x[start:], y[start:]


def _summit(model: FittedModel, one_end: float, other_end: float, direction: float) -> tuple[float, float]:
    """The highest point of the curve between two x, or the lowest if `direction` is −1, by ever finer tables."""
    for _ in range(7):
        x = np.linspace(one_end, other_end, 65)
        y = model.predict(x[:, None])
        best = int(np.argmax(np.where(np.isfinite(y), direction * y, -np.inf)))
        one_end, other_end = x[max(best - 1, 0)], x[min(best + 1, len(x) - 1)]
    return x[best], y[best]


def _beyond(model: FittedModel, lowest: float, highest: float, signals: Floats) -> tuple[Floats, Flags]:
    """Each signal's crossing outside the range from `lowest` to `highest`, and whether it has two that compete."""
    span = highest - lowest or abs(highest)
    downwards = lowest - span * _OUTWARDS
    if lowest > 0:  # many curves end at x = 0, and change quickly on the way there
        downwards = np.sort(np.concatenate([downwards, lowest / (1 + _OUTWARDS), [0.0]]))[::-1]
    below = _solve(model, *next(_branches(model, np.append(lowest, downwards))), signals)
    above = _solve(model, *next(_branches(model, np.append(highest, highest + span * _OUTWARDS))), signals)
    distance_below, distance_above = lowest - below, above - highest
    twice = np.maximum(distance_below, distance_above) < CLEARLY_NEARER * np.minimum(distance_below, distance_above)
    return np.where(np.isnan(below) | (distance_above < distance_below), above, below), twice


def _solve(model: FittedModel, table_x: Floats, table_y: Floats, wanted: Floats) -> Floats:
    """The x of each signal on one branch; NaN where the branch does not reach it, or jumps over it.

    Newton's method bisects instead wherever a step would leave the bracket (Press et al., Numerical Recipes, 3rd ed.).
    """
    if table_y[0] > table_y[-1]:
        table_x, table_y = table_x[::-1], table_y[::-1]
    found, reached = np.full(len(wanted), np.nan), (table_y[0] <= wanted) & (wanted <= table_y[-1])
    if not reached.any() or len(table_x) < 2:
        return found
    signals = wanted[reached]
    place = np.searchsorted(table_y, signals).clip(1, len(table_y) - 1)
    under, over = table_x[place - 1], table_x[place]  # the x at which ŷ is under and over the signal
    x = np.interp(signals, table_y, table_x)
    # Each step squares the relative error, so one more step after a miss this small reaches the last digit.
    nearer_end = np.minimum(np.abs(table_y[place]), np.abs(table_y[place - 1]))  # the other may be at a pole
    rise = np.minimum(table_y[place] - table_y[place - 1], np.maximum(nearer_end, np.abs(signals)))
    close = 1e-8 * rise + 8 * EPS * np.abs(signals)
    for _ in range(200):
        miss, slope = model.predict(x[:, None]) - signals, model.slope(x[:, None])
        under, over = np.where(miss < 0, x, under), np.where(miss > 0, x, over)
        newton = x - miss / slope
        inside = (np.minimum(under, over) <= newton) & (newton <= np.maximum(under, over))
        settled = (np.abs(miss) <= close) | (inside & (np.abs(newton - x) <= EPS * np.abs(x)))
        x = np.where(inside, newton, np.where(settled, x, (under + over) / 2))
        if settled.all():
            break
    found[reached] = np.where(settled, x, np.nan)
    return found
