"""How strongly each point pulls the fit towards itself, and the interval of its residual."""

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.fit import Fit, around
from xlfit.core.sample import require_points


def pulls(fit: Fit) -> Floats:
    """One row a point; for a least-squares fit the columns are orthonormal."""
    return fit.sample.weigh(fit.solution.model.reach(fit.sample.x).T).T


def leverage(fit: Fit) -> Floats:
    """h, the share of its own y in each point's ŷ."""
    squares: Floats = np.square(pulls(fit)).sum(axis=1)
    return squares


def residual_interval(fit: Fit, alpha: float = 0.05) -> Floats:
    """v ± t·s₍ᵢ₎·√(1 − h), where s₍ᵢ₎ is the scatter without that point: MATLAB's `rint`."""
    v, own, straight = fit.residuals, leverage(fit), fit.solution.straight
    if straight and not fit.sample.absolute and np.array_equal(straight.sample.y, fit.sample.y):
        return residual_interval(straight, alpha)  # only x was substituted
    # For a straightened curve ŷ follows the line's leverage, but scatters by its own.
    free = np.maximum(1 - 2 * (leverage(straight) if straight else own) + own, 0.0)
    sd = fit.point_sd
    if fit.scale and not (straight or fit.sample.absolute):
        require_points(fit.n, fit.n - fit.dof + 2)
        its_share = np.divide((v / sd) ** 2, free, out=np.zeros(fit.n), where=free > 1e-12)
        sd = sd * np.sqrt(np.maximum(fit.dof - its_share, 0.0) / (fit.dof - 1))
    return around(v, fit.quantile(alpha) * sd * np.sqrt(free))
