"""A fitted linear model, kept in the centred basis in which it was solved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlfit.core.arrays import Floats, to_floats, to_integers
from xlfit.core.sample import Sample

_PLACES = 110  # binary places kept of a scaled x: twice a float's digits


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
    root: Sequence[Sequence[float]] | Floats  # at unit scale, the covariance of beta is root @ root.T
    variables: Sequence[int] | None = None  # the columns of x that are used, if one of them served as the constant
    exact_beta: tuple[list[int], int] | None = None  # beta in fixed point and its bits, where the terms cancel

    def predict(self, x: Floats) -> Floats:
        return self.level + self._rise(x)

    def residuals(self, sample: Sample) -> Floats:
        return (sample.y - self.level) - self._rise(sample.x)

    def slope(self, x: Floats) -> Floats:
        scaled = (x[:, 0] - self.centre[0]) / self.unit[0]
        slope = np.zeros(len(x))
        for power in range(self.degree, 0, -1):  # Horner's rule
            slope = slope * scaled + power * self.beta[self.constant + power - 1]
        return slope / self.unit[0]

    def prediction_root(self, x: Floats) -> Floats:
        # Transposed last, so that each column lies together in memory: sums along short rows are slow otherwise.
        return (np.asarray(self.root, dtype=np.float64).T @ self._terms(x)).T

    def _rise(self, x: Floats) -> Floats:
        """ŷ − level."""
        rise = np.asarray(self.beta, dtype=np.float64) @ self._terms(x)
        if self.exact_beta is None or not np.isfinite(rise).all():
            return rise
        return self._exact_rise(x, *self.exact_beta)

    def _exact_rise(self, x: Floats, beta: list[int], bits: int) -> Floats:
        """The same in fixed point, with every term brought to the places of the highest power."""
        centre = to_integers(np.divide(self.centre, self.unit), _PLACES)
        scaled = to_integers(self._used(x) / self.unit, _PLACES) - centre
        powers, places = range(1, self.degree + 1), _PLACES * self.degree
        terms = [column**power << (places - _PLACES * power) for column in scaled.T for power in powers]
        if self.constant:
            terms.insert(0, np.full(len(x), 1 << places, dtype=object))
        return to_floats(np.array(beta, dtype=object) @ np.array(terms), bits + places)

    def _used(self, x: Floats) -> Floats:
        return x if self.variables is None else x[:, self.variables]

    def _terms(self, x: Floats) -> Floats:
        """One row a term."""
        rows = np.empty((len(self.beta), len(x)))
        rows[: int(self.constant)] = 1
        scaled = rows[int(self.constant) :].T  # filled in place, since copies of a long x cost more than the arithmetic
        np.subtract(self._used(x), self.centre, out=scaled)
        scaled /= self.unit
        for row in range(self.constant + 1, self.constant + self.degree):
            rows[row] *= rows[row - 1]
        return rows
