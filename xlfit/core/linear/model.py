"""A fitted linear model, kept in the centred basis in which it was solved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.sample import Sample


@dataclass(slots=True)
class LinearModel:
    """ŷ = level + beta · terms((x − centre) / unit).

    Predicting from the raw coefficients would cancel every digit for timestamps or calendar years.
    """

    centre: Sequence[float]
    unit: Sequence[float]
    constant: bool
    degree: int
    level: float
    beta: Sequence[float]
    root: Sequence[Sequence[float]] | Floats
    variables: Sequence[int] | None = None  # the columns of x that are used, if one of them served as the constant

    def predict(self, x: Floats) -> Floats:
        return self.level + self._rise(x)

    def residuals(self, sample: Sample) -> Floats:
        return (sample.y - self.level) - self._rise(sample.x)

    def reach(self, x: Floats) -> Floats:
        return self._terms(x).T @ np.asarray(self.root, dtype=np.float64)

    def _rise(self, x: Floats) -> Floats:
        return np.asarray(self.beta, dtype=np.float64) @ self._terms(x)

    def _terms(self, x: Floats) -> Floats:
        """One row a term."""
        used = x if self.variables is None else x[:, self.variables]
        rows = np.ones((len(self.beta), len(x)))
        rows[int(self.constant) :] = ((used - self.centre) / self.unit).T
        for row in range(self.constant + 1, self.constant + self.degree):
            rows[row] *= rows[row - 1]
        return rows
