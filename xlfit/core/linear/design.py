"""The columns of a linear problem, centred and scaled without any rounding error."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import Floats
from xlfit.core.sample import Sample
from xlfit.errors import MathError
from xlfit.text import Text

# An array of Python's unbounded integers.
Integers: TypeAlias = NDArray[Any]

GRID_BITS = 24
GRID = 2.0**GRID_BITS

CONSTANT_X = Text("All x are equal, so no slope can be found.", "x 全部相同，无法求出斜率。")
_CONSTANT_COLUMN = Text(
    "Column {column} of x is constant, so it cannot be told from the intercept. Remove it, or set origin to TRUE "
    "if it stands for the intercept.",
    "x 的第 {column} 列是常数，无法与截距区分。请去掉该列；若它代表截距，请把 origin 设为 TRUE。",
)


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
    """The terms of the model, one a row, with y as the last row; in the scaled problem none exceeds 1 in size.

    Each variable is scaled by a power of two and shifted by a whole number of steps of 1/GRID, which loses nothing.
    The rows are made a block of points at a time, so that they stay in the processor's cache.
    """

    def __init__(self, sample: Sample, origin: bool, degree: int) -> None:
        x, y = sample.x, sample.y
        self.n, self.degree = len(y), degree
        self.columns = list(range(x.shape[1]))  # of x, less one that stands for the constant
        self.ones_column: int | None = None
        self.sigma_exponent = 0
        self.sigma: Floats | None = None  # scaled, so that the least lies between 1 and 2
        self.weights: Floats | None = None
        if sample.sigma is not None:
            self.sigma_exponent = math.frexp(sample.sigma.min())[1] - 1
            self.sigma = np.ldexp(sample.sigma, -self.sigma_exponent)
            self.weights = 1 / self.sigma

        variables = np.empty((x.shape[1] + 2, self.n))
        variables[0], variables[-1] = 1.0, y
        for points in self.blocks(2048):
            variables[1:-1, points] = x[points].T
        sums = (np.add.reduce(variables, 1) if self.weights is None else variables.dot(self.weights**2)).tolist()
        ends = np.minimum.reduce(variables, 1).tolist(), np.maximum.reduce(variables, 1).tolist()
        ranges = list(zip(*ends, sums, strict=True))[1:]
        for column, (lowest, highest, _) in enumerate(ranges[:-1]):
            if lowest == highest and (not origin or degree > 1):
                raise MathError(CONSTANT_X if x.shape[1] == 1 else _CONSTANT_COLUMN.format(column=column + 1))
            if lowest == highest != 0 and self.ones_column is None and x.shape[1] > 1:
                self.ones_column = self.columns.pop(column)
        if self.ones_column is not None:
            variables = np.delete(variables, self.ones_column + 1, axis=0)
            del ranges[self.ones_column]
        self.constant = not origin or self.ones_column is not None
        self.size = self.constant + len(self.columns) * degree
        self.total_weight: float = sums[0]

        # For each x and for y: the power of two that scales it, and its centre in steps.
        self.exponents: list[int] = []
        self.centres: list[int] = []
        for lowest, highest, total in ranges:
            centre = min(max(total / sums[0], lowest), highest) if self.constant else 0.0
            reach = max(highest - centre, centre - lowest) or abs(centre)
            if not reach < math.inf:
                raise OverflowError
            self.exponents.append(max(math.frexp(reach)[1], -990))
            self.centres.append(round(math.ldexp(centre, GRID_BITS - self.exponents[-1])))
        first = 1 - self.constant
        factors = [GRID, *(math.ldexp(GRID, -exponent) for exponent in self.exponents)]
        scales = np.array([factors, [0.0, *self.centres]], dtype=float)[:, first:, None]
        self._steps, self._centres = variables[first:], scales[1]
        self._steps *= scales[0]

    def blocks(self, length: int) -> list[slice]:
        if self.n <= length:
            return [slice(None)]
        return [slice(start, start + length) for start in range(0, self.n, length)]

    def plain(self, points: slice) -> Floats:
        """The weighted rows in steps, rounded to floats."""
        rows = self._with_room(self._steps[:, points] - self._centres)
        for row in self._higher_powers():
            rows[row] *= rows[row - 1] / GRID
        return rows if self.weights is None else rows * self.weights[points]

    def split(self, points: slice) -> tuple[Floats, Floats]:
        """The rows as whole steps, whose products with other short numbers are exact, and the small remainders."""
        steps = self._steps[:, points]
        high = np.rint(steps)
        low = self._with_room(steps - high)
        high -= self._centres
        high = self._with_room(high)
        for row in self._higher_powers():
            product = high[row - 1] * high[row] / GRID
            rest = (high[row - 1] * low[row] + low[row - 1] * (high[row] + low[row])) / GRID
            np.rint(product, out=high[row])
            np.add(product - high[row], rest, out=low[row])
        return high, low

    def exact(self, points: slice) -> tuple[Integers, int]:
        """The rows as whole numbers, and the number of bits by which they are scaled up."""
        steps = self._steps[:, points]
        bits = max(0, 53 - int(np.frexp(steps)[1].min()))
        rows = self._with_room(to_integers(steps, bits) - to_integers(self._centres, bits))
        bits += GRID_BITS
        if self.degree > 1:
            powers = np.array([1] * self.constant + list(range(1, self.degree + 1)) + [1], dtype=object)[:, None]
            rows = rows**powers << bits * (self.degree - powers)
        return rows, bits * self.degree

    def _with_room(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The variables with x repeated for each of its powers."""
        return rows if self.degree == 1 else rows.repeat([1] * self.constant + [self.degree, 1], axis=0)

    def _higher_powers(self) -> range:
        return range(self.constant + 1, self.constant + self.degree)

    def uncentre(self, beta: list[int]) -> list[int]:
        """From coefficients of the centred terms to those of the terms that are only scaled; both in fixed point."""
        coef = list(beta)
        if self.constant and self.degree == 1:
            coef[0] -= sum(value * centre for value, centre in zip(beta[1:], self.centres, strict=False)) >> GRID_BITS
        elif self.constant:
            for lowest in range(self.degree):
                for power in range(self.degree - 1, lowest - 1, -1):
                    coef[power] -= coef[power + 1] * self.centres[0] >> GRID_BITS
        return coef

    def uncentre_rows(self, matrix: Floats) -> Floats:
        """The same map, rounded, for each column of a matrix."""
        if not self.constant or self.size == 1:
            return matrix
        shifts, rows = [-centre / GRID for centre in self.centres[:-1]], matrix.copy()
        if self.degree == 1:
            rows[0] += np.dot(shifts, matrix[1:])
            return rows
        powers = range(self.size)
        pascal = [[math.comb(k, j) * shifts[0] ** max(k - j, 0) for k in powers] for j in powers]
        return np.array(pascal, dtype=np.float64) @ matrix

    @property
    def bits(self) -> int:
        """Places enough for fixed-point coefficients to survive `uncentre` with 160 of them intact."""
        return 160 + self.degree * max(1, max(map(abs, self.centres[:-1]), default=0).bit_length() - GRID_BITS + 1)

    @property
    def term_exponents(self) -> list[int]:
        """The power of two by which each term was scaled down."""
        return [0] * self.constant + [e * k for e in self.exponents[:-1] for k in range(1, self.degree + 1)]
