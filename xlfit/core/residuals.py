"""What is left of a fit, in the form in which the checks examine it.

Near its minimum every model is linear in its coefficients. So adding a term, or changing the weights, is a small linear
fit to the residuals, and needs no new fit of the model.
"""

import math
from dataclasses import dataclass

import numpy as np

from xlfit.core.arrays import Flags, Floats, Indices
from xlfit.core.fit import Fit
from xlfit.core.leverage import hat_basis

# A sum of squares that falls below this share of the former one holds nothing but rounding errors.
EXACT_SHARE = 1e-20


@dataclass(frozen=True, slots=True)
class Residuals:
    """Weighted residuals (n) in any unit, orthogonal to the orthonormal columns of `basis` (n × p)."""

    values: Floats
    basis: Floats

    @classmethod
    def of(cls, fit: Fit) -> "Residuals":
        """The residuals of a fit that is not exact, in units of their own length."""
        return cls(fit.sample.weigh(fit.residuals) / fit.solution.misfit, hat_basis(fit))

    @property
    def dof(self) -> int:
        return len(self.values) - len(self.basis.T)

    @property
    def squares(self) -> float:
        """Q, the sum of squares."""
        return float(self.values @ self.values)

    def with_term(self, column: Floats) -> "Residuals | None":
        """What is left when the model also has this column; None if it has that freedom already."""
        new = column - self.basis @ (column @ self.basis)
        length = math.sqrt(new @ new)
        if not length > 1e-7 * math.sqrt(column @ column):
            return None
        new /= length
        return Residuals(self.values - new * (new @ self.values), np.vstack([self.basis.T, new]).T)

    def refitted(self, chosen: Flags | Indices) -> "Residuals":
        """What is left of the `chosen` points when they alone are fitted."""
        basis, values = np.linalg.qr(self.basis[chosen]).Q, self.values[chosen]
        return Residuals(values - basis @ (values @ basis), basis)
