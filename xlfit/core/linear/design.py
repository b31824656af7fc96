"""A linear model's terms, centred and scaled without rounding: the design matrix A, its factor R, and the fitted sum.

Centring keeps the terms from cancelling where x lies far from zero, as calendar years do. It must be exact, or it would
change the data. So each variable is scaled by a power of two, to lie within 1 of its centre, and that centre is a whole
number of *steps* of 1/GRID.

The matrix is held transposed, with a row for each term and y as the last row. It is made a block of points at a time,
so that it stays in the processor's cache, and in one of three precisions: `rounded`, `split` or `exact`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import EPS, Floats, Indices, Integers, to_floats, to_integers
from xlfit.core.r_factor import block_length, r_factor_of_blocks
from xlfit.core.sample import Sample
from xlfit.errors import MathError
from xlfit.text import Text

GRID_BITS = 24
GRID = 2.0**GRID_BITS

CONSTANT_X = Text("All x are equal, so no slope can be found.", "x 全部相同，无法求出斜率。")
_CONSTANT_COLUMN = Text(
    "Column {column} of x is constant, so it cannot be told from the intercept. Remove it, or set origin to TRUE "
    "if it stands for the intercept.",
    "x 的第 {column} 列是常数，无法与截距区分。请去掉该列；若它代表截距，请把 origin 设为 TRUE。",
)

_CHOLESKY_BELOW = 8  # it then loses under two digits
_POLISH_ABOVE = 500  # QR alone no longer gives the standard deviations to 12 digits
_COLLINEAR_ABOVE = 1e13

COLLINEAR = Text(
    "x is collinear: column {column} follows from the other columns, so its coefficient cannot be found.",
    "x 共线：第 {column} 列可由其他列线性表示，无法求出其系数。",
)
FEW_LEVELS = Text(
    "x has too few clearly different values for a polynomial of degree {degree}.",
    "x 中明显不同的值太少，无法拟合 {degree} 次多项式。",
)

_PLACES = 110  # binary places kept of a scaled x: twice a float's digits


class DesignMatrix:
    """The terms of a model at the points of a sample."""

    def __init__(self, sample: Sample, origin: bool, degree: int) -> None:
        self.n, self.degree = len(sample.y), degree
        self.sigma_exponent = 0
        self.sigma: Floats | None = None  # scaled, so that the least lies between 1 and 2
        self.weights: Floats | None = None  # 1/sigma, which multiplies a point's terms
        if sample.sigma is not None:
            self.sigma_exponent = math.frexp(sample.sigma.min())[1] - 1
            self.sigma = np.ldexp(sample.sigma, -self.sigma_exponent)
            self.weights = 1 / self.sigma

        variables = np.empty((sample.x.shape[1] + 2, self.n))  # ones, each x, and y
        variables[0], variables[-1] = 1.0, sample.y
        for points in self.blocks(2048):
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
        self.constant = not origin or self.ones_column is not None
        self.size = self.constant + len(self.columns) * degree  # the number of terms

        # For each x and for y: the power of two that scales it, and its centre in steps.
        self.exponents: list[int] = []
        self.centres: list[int] = []
        for low, high, total in ranges:
            centre = min(max(total / self.total_weight, low), high) if self.constant else 0.0
            radius = max(high - centre, centre - low) or abs(centre)
            if not math.isfinite(radius):
                raise OverflowError
            exponent = max(math.frexp(radius)[1], -990)
            self.exponents.append(exponent)
            self.centres.append(round(math.ldexp(centre, GRID_BITS - exponent)))

        first = 0 if self.constant else 1
        steps_per_unit = [GRID, *[math.ldexp(GRID, -exponent) for exponent in self.exponents]]
        self._steps = variables[first:]  # the variables in steps, not yet centred
        self._steps *= np.array(steps_per_unit[first:])[:, None]
        self._centres = np.array([0, *self.centres][first:], dtype=float)[:, None]

    def blocks(self, length: int) -> list[slice]:
        """The points, `length` at a time."""
        if self.n <= length:
            return [slice(None)]
        return [slice(start, start + length) for start in range(0, self.n, length)]

    def rounded(self, points: slice) -> Floats:
        """The weighted rows, as floats."""
        rows = self._repeat_x((self._steps[:, points] - self._centres) * (1 / GRID))
        for row in self._higher_powers():
            rows[row] *= rows[row - 1]
        return rows if self.weights is None else rows * self.weights[points]

    def split(self, points: slice) -> tuple[Floats, Floats]:
        """The rows in steps, as the sum of a `high` and a `low` part.

        The high part is whole numbers, whose products with other short numbers are exact. The low part is small.
        """
        steps = self._steps[:, points]
        high = np.rint(steps)
        low = self._repeat_x(steps - high)
        high -= self._centres
        high = self._repeat_x(high)
        if self.degree > 1:
            high_x, low_x = high[int(self.constant)] / GRID, low[int(self.constant)] / GRID
            whole_x = high_x + low_x
            for row in self._higher_powers():  # each power is the one before it, times x
                product = high[row - 1] * high_x
                rest = high[row - 1] * low_x + low[row - 1] * whole_x
                product -= np.rint(product, out=high[row])
                np.add(product, rest, out=low[row])
        return high, low

    def exact(self, points: slice) -> tuple[Integers, int]:
        """The rows in fixed point, and its number of bits."""
        steps = self._steps[:, points]
        bits = max(0, 53 - int(np.frexp(steps)[1].min()))
        rows = self._repeat_x(to_integers(steps, bits) - to_integers(self._centres, bits))
        bits += GRID_BITS
        if self.degree > 1:
            powers = np.ones((len(rows), 1), dtype=object)
            powers[self._higher_powers(), 0] = list(range(2, self.degree + 1))
            rows = rows**powers << bits * (self.degree - powers)
        return rows, bits * self.degree

    def uncentre(self, beta: list[int]) -> list[int]:
        """From coefficients of the centred terms to those of the terms that are only scaled; both in fixed point."""
        coef = list(beta)
        if self.constant and self.degree == 1:
            coef[0] -= sum(value * centre for value, centre in zip(beta[1:], self.centres, strict=False)) >> GRID_BITS
        elif self.constant:  # the Taylor shift of a polynomial, by Horner's rule
            for lowest in range(self.degree):
                for power in range(self.degree - 1, lowest - 1, -1):
                    coef[power] -= coef[power + 1] * self.centres[0] >> GRID_BITS
        return coef

    def uncentre_rows(self, matrix: Floats) -> Floats:
        """The same map, rounded, for each column of a matrix."""
        if not self.constant or self.size == 1:
            return matrix
        shifts = [-centre / GRID for centre in self.centres[:-1]]
        if self.degree > 1:
            binomials, powers = _binomial_expansion(self.size)
            uncentred: Floats = (binomials * shifts[0] ** powers).dot(matrix)
            return uncentred
        rows = matrix.copy()
        rows[0] += np.dot(shifts, matrix[1:])
        return rows

    @property
    def bits(self) -> int:
        """Places enough for fixed-point coefficients to survive `uncentre` with 160 of them intact."""
        farthest_centre = max(map(abs, self.centres[:-1]), default=0)
        return 160 + self.degree * max(1, farthest_centre.bit_length() - GRID_BITS + 1)

    @property
    def term_exponents(self) -> list[int]:
        """The power of two by which each term was scaled down."""
        of_x = [exponent * power for exponent in self.exponents[:-1] for power in range(1, self.degree + 1)]
        return [0, *of_x] if self.constant else of_x

    def _repeat_x(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The variables with x repeated, to make room for each of its powers."""
        return rows if self.degree == 1 else rows.take(_variable_of_each_row(self.constant, self.degree), axis=0)

    def _higher_powers(self) -> range:
        """The rows of x², x³ and so on."""
        return range(self.constant + 1, self.constant + self.degree)


def _ones_column(ranges: list[tuple[float, float, float]], origin: bool, degree: int) -> int | None:
    """The constant column that stands for the intercept, as in MATLAB's `regress`. Other fits may have none."""
    for column, (lowest, highest, _) in enumerate(ranges):
        if lowest == highest and (not origin or degree > 1):
            raise MathError(CONSTANT_X if len(ranges) == 1 else _CONSTANT_COLUMN.format(column=column + 1))
        if lowest == highest != 0 and len(ranges) > 1:
            return column
    return None


@cache
def _variable_of_each_row(constant: bool, degree: int) -> Indices:
    return np.repeat([0, 1, 2], [1, degree, 1]) if constant else np.repeat([0, 1], [degree, 1])


@cache
def _binomial_expansion(size: int) -> tuple[Floats, Floats]:
    """Row j, column k: C(k, j) and k − j, since the coefficient of xʲ in (x + shift)ᵏ is C(k, j)·shiftᵏ⁻ʲ."""
    binomials = [[math.comb(k, j) for k in range(size)] for j in range(size)]
    powers = [[max(k - j, 0) for k in range(size)] for j in range(size)]
    return np.array(binomials, dtype=float), np.array(powers, dtype=float)


@dataclass(slots=True)
class Factors:
    """Of the centred, weighted terms A = QR. At unit scale their coefficients' covariance is R⁻¹·R⁻ᵀ."""

    r_factor: Floats
    r_inverse: Floats
    projected_y: Floats  # Qᵀy
    condition: float
    root: Floats  # for the terms before centring, cov = root @ root.T


def factorise(design: DesignMatrix) -> Factors:
    """The factors, or a `MathError` that names a collinear column.

    R, for which RᵀR = AᵀA, is found in the cheapest way that keeps the uncertainties' digits. That depends on the
    condition number κ of the centred terms, each scaled to unit length so that units play no part. Cholesky's method
    loses digits as κ², and QR as κ (Higham, Accuracy and Stability of Numerical Algorithms, 2nd edition, 2002).
    """
    blocks = design.blocks(block_length(design.size + 1))
    factors = _by_cholesky(design, blocks) or _by_qr(design, blocks)
    if len(design.columns) > 1 and design.constant:
        # A column whose own part is no larger than its last bits (kelvin beside celsius) has none.
        last_bit = abs(float(factors.r_factor[0, 0])) * EPS / GRID
        noise = np.dot([0.0, *[abs(centre) * last_bit for centre in design.centres[:-1]]], np.abs(factors.r_inverse))
        _refuse_dependent(design, [share >= 1 for share in noise.tolist()])
    if factors.condition > _POLISH_ABOVE:
        _polish(factors, design, blocks)
    return factors


def _by_cholesky(design: DesignMatrix, blocks: list[slice]) -> Factors | None:
    """From the normal equations; None unless the terms are nearly orthogonal."""
    products = [rows.dot(rows.T) for rows in map(design.rounded, blocks)]
    gram = products[0] if len(products) == 1 else np.sum(products, axis=0)
    try:
        r_factor = np.linalg.cholesky(gram[:-1, :-1]).T
    except np.linalg.LinAlgError:
        return None
    r_inverse: Floats = np.linalg.inv(r_factor).astype(np.float64, copy=False)
    squares = gram.diagonal()[:-1]
    condition = max(np.sqrt(squares).dot(np.abs(r_inverse)).tolist())
    if not (condition < _CHOLESKY_BELOW and min(squares.tolist()) > 1e-200):  # smaller squares may have underflowed
        return None
    return Factors(r_factor, r_inverse, gram[-1, :-1].dot(r_inverse), condition, design.uncentre_rows(r_inverse))


def _by_qr(design: DesignMatrix, blocks: list[slice]) -> Factors:
    """By Householder's QR of the terms with y beside them, whose last column is then Qᵀy."""
    augmented = r_factor_of_blocks(design.rounded(points).T for points in blocks)
    r_factor = augmented[:-1, :-1]
    lengths = np.hypot.reduce(r_factor, axis=0)
    _refuse_dependent(design, (~(np.abs(r_factor.diagonal()) * _COLLINEAR_ABOVE > lengths)).tolist())
    r_inverse: Floats = np.linalg.inv(r_factor).astype(np.float64, copy=False)
    conditions = lengths.dot(np.abs(r_inverse)).tolist()  # of each term with those before it
    _refuse_dependent(design, [condition > _COLLINEAR_ABOVE for condition in conditions])
    return Factors(r_factor, r_inverse, augmented[:-1, -1], max(conditions), design.uncentre_rows(r_inverse))


def _polish(factors: Factors, design: DesignMatrix, blocks: list[slice]) -> None:
    """Correct R⁻¹ and `root`. A·R⁻¹, taken exactly, is nearly orthonormal, so its own QR loses nothing."""
    bits, inverse_bits = design.bits, 128
    rough_inverse = to_integers(factors.r_inverse, inverse_bits).T

    def nearly_orthonormal(points: slice) -> Floats:
        rows, row_bits = design.exact(points)
        product = to_floats(rough_inverse @ rows[:-1], inverse_bits + row_bits)
        return product.T if design.weights is None else (product * design.weights[points]).T

    correction = np.linalg.inv(r_factor_of_blocks(map(nearly_orthonormal, blocks)))
    uncentred = np.array([design.uncentre(column) for column in (rough_inverse << bits).tolist()], dtype=object)
    factors.root = to_floats(uncentred.T, inverse_bits + bits) @ correction
    factors.r_inverse = factors.r_inverse @ correction


def _refuse_dependent(design: DesignMatrix, dependent: list[bool]) -> None:
    """Raise for the first term that is flagged as following from those before it."""
    if not any(dependent):
        return
    if design.degree > 1:
        raise MathError(FEW_LEVELS.format(degree=design.degree))
    if len(design.columns) == 1 and design.ones_column is None:
        raise MathError(CONSTANT_X)
    raise MathError(COLLINEAR.format(column=design.columns[dependent.index(True) - design.constant] + 1))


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
