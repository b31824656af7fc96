"""Linear least squares: lines, polynomials and multiple regression, to 13 digits in every coefficient.

line     the short cut for a straight line
solver   any linear model: in floats where an error estimate allows it, and else in long decimals
design   the model's terms, centred and scaled without rounding, and the fitted function
"""

from xlfit.core.fit import Fit
from xlfit.core.linear.line import quick_line
from xlfit.core.linear.solver import solve
from xlfit.core.sample import Sample

__all__ = ["fit_linear", "quick_line"]


def fit_linear(sample: Sample, origin: bool = False, degree: int = 1) -> Fit:
    """Fit y to the columns of x, or to the powers of its one column up to `degree`; through zero if `origin`.

    With A the terms and W = diag(1/σ²), the coefficients solve AᵀWA·coef = AᵀW·y, which makes Σ(v/σ)² least.
    """
    is_line = degree == 1 and sample.x.shape[1] == 1 and not origin
    solution = quick_line(sample.x[:, 0], sample.y, sample.sigma) if is_line else None
    return Fit(sample, solution or solve(sample, origin, degree))
