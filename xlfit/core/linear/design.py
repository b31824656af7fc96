"""The columns of a linear problem, centred and scaled without any rounding error."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import Floats
from xlfit.core.linear.model import terms

# An array of Python's unbounded integers.
Integers: TypeAlias = NDArray[Any]

GRID_BITS = 24


def on_grid(values: Floats, bits: int) -> Floats:
    """Each value rounded to a multiple of 2⁻ᵇⁱᵗˢ."""
    rounded: Floats = np.rint(values * 2.0**bits)
    rounded *= 2.0**-bits
    return rounded


def to_integers(values: Floats, bits: int) -> Integers:
    """Each value times 2ᵇⁱᵗˢ, cut to a whole number."""
    fraction, exponent = np.frexp(values)
    shift = exponent + (bits - 53)
    whole = np.ldexp(fraction, 53 + np.minimum(shift, 0)).astype(np.int64).astype(object)
    shifted: Integers = whole << np.maximum(shift, 0).astype(object)
    return shifted


def to_floats(values: Integers, bits: int) -> Floats:
    """The nearest float to each value times 2⁻ᵇⁱᵗˢ."""
    return (values / (1 << bits)).astype(float)


class Design:
    """The terms of the model and, in the last row, y; all at most 1 in size.

    Each variable is scaled by a power of two and shifted by a point of a coarse grid, which are exact steps. `high`
    lies on that grid, so its products with other short numbers are exact too; `low` is the small remainder.
    """

    def __init__(self, variables: Floats, centre: Floats, reach: Floats, constant: bool, degree: int) -> None:
        """`variables` has a row for each x and one for y, each within `reach` of its `centre`. It is overwritten."""
        self.constant, self.degree = constant, degree
        self.exponent: list[int] = np.maximum(np.frexp(reach)[1], -1000).tolist()
        factor = np.ldexp(1.0, np.negative(self.exponent))
        self.centre = on_grid(centre * factor, GRID_BITS)
        variables *= factor[:, None]
        self.high = np.empty((constant + (len(variables) - 1) * degree + 1, variables.shape[1]))
        self.low = np.empty_like(self.high)
        self.high[0], self.low[0] = 1.0, 0.0
        coarse = on_grid(variables, GRID_BITS)
        np.subtract(coarse, self.centre[:, None], out=self.high[-len(variables) :])
        np.subtract(variables, coarse, out=self.low[-len(variables) :])
        self._scaled = variables
        if degree > 1:
            self._raise_to_powers()

    def _raise_to_powers(self) -> None:
        high, low, first = self.high, self.low, int(self.constant)
        high[first], low[first] = high[-2], low[-2]
        whole = high[first] + low[first]
        for row in range(first + 1, first + self.degree):
            product = high[row - 1] * high[first]
            high[row] = on_grid(product, GRID_BITS)
            low[row] = (product - high[row]) + (high[row - 1] * low[first] + low[row - 1] * whole)

    def exact(self, points: slice) -> tuple[Integers, int]:
        """The same rows for some points, as whole numbers, and the number of bits by which they are scaled."""
        scaled = self._scaled[:, points]
        bits = max(GRID_BITS, 53 - int(np.frexp(scaled)[1].min()))
        t = to_integers(scaled, bits) - to_integers(self.centre, bits)[:, None]
        rows: Integers = np.vstack([terms(t[:-1], self.constant, self.degree), t[-1:]])
        for row, power in enumerate([*self._powers(), 1]):
            if power < self.degree:
                rows[row] <<= bits * (self.degree - power)
        return rows, bits * self.degree

    def _powers(self) -> list[int]:
        return [0] * self.constant + list(range(1, self.degree + 1)) * (len(self.exponent) - 1)

    def uncentring(self) -> tuple[Integers, int]:
        """The matrix that turns coefficients of the centred terms into those of the scaled ones, and its bits."""
        size, bits = len(self.high) - 1, GRID_BITS * self.degree
        matrix: Integers = np.identity(size, dtype=object) << bits
        if self.constant and size > 1:
            shifts = [-int(centre * 2**GRID_BITS) for centre in self.centre[:-1].tolist()]
            if self.degree == 1:
                matrix[0, 1:] = shifts
            else:
                for j, k in zip(*(index.tolist() for index in np.triu_indices(size, 1)), strict=True):
                    matrix[j, k] = math.comb(k, j) * shifts[0] ** (k - j) << (bits - GRID_BITS * (k - j))
        return matrix, bits

    def term_exponents(self) -> list[int]:
        """The power of two by which each term was scaled down."""
        return [0] * self.constant + [e * k for e in self.exponent[:-1] for k in range(1, self.degree + 1)]
