"""A linear model's terms, centred and scaled without rounding: the design matrix A, and the fitted sum.

Centring keeps the terms from cancelling where x lies far from zero, as calendar years do. It must be exact, or it would
change the data. So each variable is scaled by a power of two, to lie within 1 of its centre, and that centre is a whole
number of *steps* of 1/GRID.

The matrix is held transposed, with a row for each term and y as the last row. It is made a block of points at a time,
in one of three precisions: `rounded`, `split` or `in_decimals`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import Floats, blocks
from xlfit.core.sample import Sample
from xlfit.core.solution import FittedModel
from xlfit.errors import MathError
from xlfit.text import Text

GRID = 2.0**24

CONSTANT_X = Text("All x are equal, so no slope can be found.", "x 全部相同，无法求出斜率。")
_CONSTANT_COLUMN = Text(
    "Column {column} of x is constant, so it cannot be told from the intercept. Remove it, or set origin to TRUE "
    "if it stands for the intercept.",
    "x 的第 {column} 列是常数，无法与截距区分。请去掉该列；若它代表截距，请把 origin 设为 TRUE。",
)
COLLINEAR = Text(
    "x is collinear: column {column} follows from the other columns, so its coefficient cannot be found.",
    "x 共线：第 {column} 列可由其他列线性表示，无法求出其系数。",
)
FEW_LEVELS = Text(
    "x has too few clearly different values for a polynomial of degree {degree}.",
    "x 中明显不同的值太少，无法拟合 {degree} 次多项式。",
)

# An array of floats, or of Decimals.
Numbers: TypeAlias = NDArray[Any]
to_decimals: Any = np.frompyfunc(Decimal.from_float, 1, 1)


class DesignMatrix:
    """The terms of a model at the points of a sample."""

    def __init__(self, sample: Sample, origin: bool, degree: int) -> None:
        self.sample, self.origin, self.degree, self.n = sample, origin, degree, len(sample.y)
        # Sigma is scaled too, so that the least lies between 1 and 2. A weight multiplies a point's terms.
        self.sigma_exponent = 0 if sample.sigma is None else math.frexp(sample.sigma.min())[1] - 1
        self.sigma = None if sample.sigma is None else np.ldexp(sample.sigma, -self.sigma_exponent)
        self.weights = None if self.sigma is None else 1 / self.sigma

        variables = np.empty((sample.x.shape[1] + 2, self.n))  # ones, each x, and y
        variables[0], variables[-1] = 1.0, sample.y
        for points in blocks(self.n, 2048):
            variables[1:-1, points] = sample.x[points].T
        sums = np.add.reduce(variables, 1) if self.weights is None else variables.dot(self.weights**2)
        lowest, highest = np.minimum.reduce(variables, 1).tolist(), np.maximum.reduce(variables, 1).tolist()
        ranges = list(zip(lowest, highest, sums.tolist(), strict=True))
        self.total_weight: float = ranges.pop(0)[2]

        self.ones_column = _ones_column(ranges[:-1], origin, degree)
        self.columns = list(range(sample.x.shape[1]))  # of x, less the one that stands for the constant
        if self.ones_column is not None:
            variables = np.delete(variables, self.ones_column + 1, axis=0)
            del ranges[self.ones_column], self.columns[self.ones_column]
        self.constant = int(not origin or self.ones_column is not None)  # 1 if the first term is a constant
        self.size = self.constant + len(self.columns) * degree  # the number of terms

        # For each x and for y: the power of two that scales it, and its centre once it is scaled.
        self.exponents: list[int] = []
        self.centres: list[float] = []
        for low, high, total in ranges:
            centre = min(max(total / self.total_weight, low), high) if self.constant else 0.0
            radius = max(high - centre, centre - low) or abs(centre)
            if not math.isfinite(radius):
                raise OverflowError
            self.exponents.append(max(math.frexp(radius)[1], -990))
            self.centres.append(round(math.ldexp(centre, -self.exponents[-1]) * GRID) / GRID)

        self.residual_unit = math.ldexp(1.0, self.exponents[-1] - self.sigma_exponent)
        first = 1 - self.constant
        self._scaled = variables[first:]  # not yet centred
        self._scaled *= np.array([2.0**-exponent for exponent in [0, *self.exponents][first:]])[:, None]
        self._centres = np.array([0.0, *self.centres][first:])[:, None]

    def rounded(self, points: slice) -> Floats:
        """The weighted rows, as floats."""
        rows = self._with_powers(self._scaled[:, points] - self._centres)
        return rows if self.weights is None else rows * self.weights[points]

    def in_decimals(self, points: slice) -> Numbers:
        """The weighted rows, with the digits of the current decimal context."""
        rows = self._with_powers(to_decimals(self._scaled[:, points]) - to_decimals(self._centres))
        return rows if self.sigma is None else rows * (1 / to_decimals(self.sigma[points]))

    def split(self, points: slice) -> tuple[Floats, Floats]:
        """The rows in steps, with no weights, as the sum of a `high` and a `low` part.

        The high part is whole numbers, whose products with other short numbers are exact. The low part is small.
        """
        low = self._scaled[:, points] * GRID
        high = np.rint(low)
        low -= high
        high -= self._centres * GRID
        if self.degree > 1:
            high, low = self._repeat_x(high), self._repeat_x(low)
            high_x, low_x = high[self.constant] / GRID, low[self.constant] / GRID
            whole_x = high_x + low_x
            for row in range(self.constant + 1, self.size):  # each power is the one before it, times x
                product = high[row - 1] * high_x
                rest = high[row - 1] * low_x + low[row - 1] * whole_x
                product -= np.rint(product, out=high[row])
                np.add(product, rest, out=low[row])
        return high, low

    def uncentre(self, beta: Numbers) -> Numbers:
        """From coefficients of the centred terms to those of the terms that are only scaled; by column in a matrix."""
        coef = beta.copy()
        if not (self.constant and self.columns):
            return coef
        centres = to_decimals(self._centres[1:-1, 0]) if beta.dtype == object else self._centres[1:-1, 0]
        if self.degree > 1:  # the Taylor shift of a polynomial, by Horner's rule
            for power in reversed(range(self.degree)):
                coef[power:-1] -= coef[power + 1 :] * centres[0]
        else:
            coef[0] -= centres.dot(beta[1:])
        return coef

    def refuse_dependent(self, dependent: list[bool]) -> None:
        """Raise for the first term that is flagged as following from those before it."""
        if not any(dependent):
            return
        if self.degree > 1:
            raise MathError(FEW_LEVELS.format(degree=self.degree))
        if self.sample.x.shape[1] == 1:
            raise MathError(CONSTANT_X)
        raise MathError(COLLINEAR.format(column=self.columns[dependent.index(True) - self.constant] + 1))

    def _with_powers(self, rows: Numbers) -> Numbers:
        return rows if self.degree == 1 else _raise_to_powers(self._repeat_x(rows), self.constant, self.degree)

    def _repeat_x(self, rows: Numbers) -> Numbers:
        """The variables with x repeated, to make room for each of its powers."""
        return rows.take([0] * self.constant + [self.constant] * self.degree + [-1], axis=0)


def _raise_to_powers(rows: Numbers, first: int, degree: int) -> Numbers:
    """Turn the `degree` rows that hold x, from the `first` on, into x, x², x³ and so on."""
    for row in range(first + 1, first + degree):
        rows[row] *= rows[row - 1]
    return rows


def _ones_column(ranges: list[tuple[float, float, float]], origin: bool, degree: int) -> int | None:
    """The constant column that stands for the intercept, as in MATLAB's `regress`. Other fits may have none."""
    for column, (lowest, highest, _) in enumerate(ranges):
        if lowest == highest and (not origin or degree > 1):
            raise MathError(CONSTANT_X if len(ranges) == 1 else _CONSTANT_COLUMN.format(column=column + 1))
        if lowest == highest != 0 and len(ranges) > 1:
            return column
    return None


@dataclass(slots=True)
class LinearModel(FittedModel):
    """ŷ = level + beta · terms((x − centre) / unit).

    Predicting from the raw coefficients would cancel every digit for timestamps or calendar years.
    """

    centre: Sequence[float]
    unit: Sequence[float]
    level: float
    beta: Sequence[float]
    root: Sequence[Sequence[float]] | Floats  # at unit scale, the covariance of beta is root @ root.T
    constant: int = 1
    degree: int = 1
    columns: Sequence[int] | None = None  # of x, if one of them served as the constant and is left out
    in_decimals: "LinearModel | None" = None  # the same model, where even the centred terms cancel

    def predict(self, x: Floats) -> Floats:
        return self.level + self._rise(x)

    def residuals(self, sample: Sample) -> Floats:
        return (sample.y - self.level) - self._rise(sample.x)

    def slope(self, x: Floats) -> Floats:
        scaled = (x[:, 0] - self.centre[0]) / self.unit[0]
        derivative = np.arange(1, self.degree + 1) * self.beta[self.constant : self.constant + self.degree]
        return np.polyval(derivative[::-1], scaled) / self.unit[0]

    def prediction_root(self, x: Floats) -> Floats:
        # Transposed last, so that each column lies together in memory: sums along short rows are slow otherwise.
        root: Floats = (np.transpose(self.root) @ self._terms(x)).T
        return root

    def _rise(self, x: Numbers) -> Numbers:
        """ŷ − level."""
        rise: Numbers = np.asarray(self.beta) @ self._terms(x)
        if self.in_decimals is None or not np.isfinite(rise).all():
            return rise
        with localcontext(Context(prec=38)):
            return self.in_decimals._rise(to_decimals(x)).astype(float)

    def _terms(self, x: Numbers) -> Numbers:
        """One row a term."""
        rows = np.empty((len(self.beta), len(x)), dtype=object if x.dtype == object else float)
        rows[: self.constant] = 1
        scaled = rows[self.constant :].T  # filled in place, since copies of a long x cost more than the arithmetic
        np.subtract(x if self.columns is None else x[:, self.columns], self.centre, out=scaled)
        scaled /= self.unit
        return _raise_to_powers(rows, self.constant, self.degree)
