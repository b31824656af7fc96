"""The linear solver: QR on centred, scaled columns, refined until every coefficient is right to 13 digits."""

import math
from dataclasses import dataclass

import numpy as np

from xlfit.core.arrays import EPS, Floats
from xlfit.core.fit import Solution
from xlfit.core.linear.design import Design, Integers, to_floats, to_integers
from xlfit.core.linear.line import TOLERANCE
from xlfit.core.linear.model import LinearModel
from xlfit.core.linear.refine import exact_gradient, exact_product, split_gradient
from xlfit.core.noise import is_exact
from xlfit.core.sample import Sample, require_points
from xlfit.errors import MathError
from xlfit.text import Text

MOST_COLUMNS = 200
MOST_DEGREE = 30

# Condition numbers of the centred columns, each scaled to unit length, so that units play no part.
_POLISH_ABOVE = 500  # QR alone no longer gives the standard deviations to 12 digits
_COLLINEAR_ABOVE = 1e13

_TOO_WIDE = Text(
    f"The limits are {MOST_COLUMNS} columns of x and degree {MOST_DEGREE}.",
    f"x 最多 {MOST_COLUMNS} 列，次数最高为 {MOST_DEGREE}。",
)
_CONSTANT_X = Text("All x are equal, so no slope can be found.", "x 全部相同，无法求出斜率。")
_CONSTANT_COLUMN = Text(
    "Column {column} of x is constant, so it cannot be told from the intercept. Remove it, or set origin to TRUE "
    "if it stands for the intercept.",
    "x 的第 {column} 列是常数，无法与截距区分。请去掉该列；若它代表截距，请把 origin 设为 TRUE。",
)
_COLLINEAR = Text(
    "x is collinear: column {column} follows from the other columns, so its coefficient cannot be found.",
    "x 共线：第 {column} 列可由其他列线性表示，无法求出其系数。",
)
_FEW_X = Text(
    "x has too few clearly different values for a polynomial of degree {degree}.",
    "x 中明显不同的值太少，无法拟合 {degree} 次多项式。",
)
_DIGITS_LOST = Text(
    "Too many digits would be lost: x, y or sigma spans too wide a range for this model.",
    "有效数字损失过多：x、y 或 sigma 的范围对此模型来说过宽。",
)


def solve(sample: Sample, origin: bool, degree: int) -> Solution:
    """The least-squares solution, or a `MathError` where its digits cannot be had."""
    n, m = sample.x.shape
    if m > MOST_COLUMNS or degree > MOST_DEGREE:
        raise MathError(_TOO_WIDE)
    require_points(n, m * degree + (not origin))
    try:
        return _Problem(sample, origin, degree).solve()
    except (OverflowError, np.linalg.LinAlgError):
        raise MathError(_DIGITS_LOST) from None


@dataclass
class _Estimate:
    """Coefficients of the scaled problem."""

    beta: Floats  # of the centred terms
    coef: Floats  # of the terms as the user wrote them
    misfit: float


class _Problem:
    """One fit, in units where every column and every weight is at most 1."""

    def __init__(self, sample: Sample, origin: bool, degree: int) -> None:
        self.sample, self.origin, self.degree = sample, origin, degree
        self.sigma_exponent, self.sigma, self.weights = 0, None, None
        if sample.sigma is not None:
            self.sigma_exponent = math.frexp(sample.sigma.min())[1] - 1
            self.sigma = np.ldexp(sample.sigma, -self.sigma_exponent)
            self.weights = 1 / self.sigma
        self.columns = list(range(sample.x.shape[1]))  # of x, less one that stands for the constant
        self.ones_column: int | None = None
        self.design = self._design()
        self.uncentring, self.uncentring_bits = self.design.uncentring()
        self.triangle = _triangle(self.design.high, self.design.low, self.weights)
        self._invert()

    def _design(self) -> Design:
        x, y = self.sample.x, self.sample.y
        variables = np.empty((x.shape[1] + 1, len(y)))
        for start in range(0, len(y), 2048):  # transposing in blocks stays in the cache
            variables[:-1, start : start + 2048] = x[start : start + 2048].T
        variables[-1] = y
        lowest, highest = variables.min(axis=1), variables.max(axis=1)
        for column in np.flatnonzero(lowest[:-1] == highest[:-1]).tolist():
            if not self.origin or self.degree > 1:
                raise MathError(_CONSTANT_X if x.shape[1] == 1 else _CONSTANT_COLUMN.format(column=column + 1))
            if self.ones_column is None and lowest[column] and x.shape[1] > 1:
                self.ones_column = self.columns.pop(column)
        if self.ones_column is not None:
            variables, lowest, highest = (np.delete(a, self.ones_column, 0) for a in (variables, lowest, highest))
        constant = not self.origin or self.ones_column is not None
        centre = np.zeros(len(variables))
        if constant:
            shares = np.ones(len(y)) if self.weights is None else self.weights**2
            centre = np.minimum(np.maximum(variables @ (shares / shares.sum()), lowest), highest)
        reach = np.maximum(highest - centre, centre - lowest)
        if not np.isfinite(reach).all():
            raise OverflowError
        return Design(variables, centre, np.where(reach > 0, reach, np.abs(centre)), constant, self.degree)

    def _invert(self) -> None:
        """Find `inverse` and `root`, whose squares are the covariances of the centred and the user's terms."""
        size = len(self.triangle) - 1
        triangle = self.triangle[:size, :size]
        lengths = np.hypot.reduce(triangle, axis=0)
        self._refuse_dependent(np.abs(triangle.diagonal()) * _COLLINEAR_ABOVE <= lengths)
        self.inverse: Floats = np.linalg.inv(triangle)
        if len(self.columns) > 1:
            # A column whose own part is no larger than its last bits (kelvin beside celsius) has none.
            offsets = np.append(np.zeros(int(self.design.constant)), np.abs(self.design.centre[:-1]))
            self._refuse_dependent(offsets @ np.abs(self.inverse) * (EPS * lengths[0]) >= 1)
        conditions = lengths @ np.abs(self.inverse)
        self._refuse_dependent(conditions > _COLLINEAR_ABOVE)
        self.condition = float(conditions.max())
        if self.condition < _POLISH_ABOVE:
            self.root: Floats = to_floats(self.uncentring, self.uncentring_bits) @ self.inverse
            return
        # Columns times the rough inverse are nearly orthonormal, so a second QR loses nothing.
        rough = to_integers(self.inverse, 128)
        orthonormal = exact_product(self.design, rough, 128)
        polish = np.linalg.inv(_triangle(orthonormal, np.zeros_like(orthonormal), self.weights))
        self.root = to_floats(self.uncentring @ rough, self.uncentring_bits + 128) @ polish
        self.inverse = self.inverse @ polish

    def _refuse_dependent(self, dependent: np.ndarray) -> None:
        if not dependent.any():
            return
        if self.degree > 1:
            raise MathError(_FEW_X.format(degree=self.degree))
        if self.sample.x.shape[1] == 1:
            raise MathError(_DIGITS_LOST if np.ptp(self.sample.x) else _CONSTANT_X)
        raise MathError(_COLLINEAR.format(column=self.columns[int(dependent.argmax()) - self.design.constant] + 1))

    def solve(self) -> Solution:
        """Refine once in split precision; go on in exact arithmetic only if the error estimate asks for it."""
        start = np.linalg.solve(self.triangle[:-1, :-1], self.triangle[:-1, -1])
        gradient, length, v_error, gradient_error = split_gradient(self.design, self.weights, start)
        pull = gradient @ self.inverse
        step, removed = self.inverse @ pull, math.sqrt(pull @ pull)
        bits = 160 + int(np.abs(self.uncentring).max()).bit_length() - self.uncentring_bits
        beta: Integers = to_integers(np.array([start, step]), bits).sum(axis=0)
        coef = self._uncentre(beta, bits)
        misfit = math.sqrt(max(length**2 - removed**2, 0.0))
        estimate = _Estimate(start + step, coef, misfit)

        error = v_error + gradient_error * float(np.abs(self.inverse).sum()) + 8 * EPS * self.condition * removed
        unit_sd = np.hypot.reduce(self.root, axis=1, initial=0.0)
        if (error * unit_sd <= TOLERANCE * np.abs(coef)).all():
            solution = self._solution(estimate, v_error + min(removed, 1e-7 * length))
            if not solution.misfit or (v_error <= 10 * TOLERANCE * misfit and removed <= misfit):
                return solution
        return self._solution(self._refine_exactly(beta, bits, unit_sd), 0.0)

    def _refine_exactly(self, beta: Integers, bits: int, unit_sd: Floats) -> _Estimate:
        """Refine until each coefficient has settled, or has shrunk so far that it is zero."""
        half = bits // 2
        floor = math.ldexp(float(np.abs(self.triangle).sum()), 10 - bits)
        previous = math.inf
        while True:
            gradient, misfit = exact_gradient(self.design, self.sigma, beta, bits)
            pull = gradient @ self.inverse
            beta = beta + to_integers(self.inverse @ pull, bits - half)
            coef, error = self._uncentre(beta, bits), math.ldexp(math.hypot(*pull), -half)
            unsettled = error * unit_sd > TOLERANCE * np.abs(coef)
            if error <= floor or not (unsettled.any() or error > max(1e-7 * misfit, 1e-30)):
                coef[np.abs(coef) <= floor * unit_sd] = 0.0
                return _Estimate(to_floats(beta, bits), coef, misfit if misfit > 2 * error + floor else 0.0)
            if not error < previous / 2:
                raise MathError(_DIGITS_LOST)
            previous = error

    def _uncentre(self, beta: Integers, bits: int) -> Floats:
        coef = self.uncentring @ beta
        coef[0] += int(self.design.centre[-1] * 2.0**32) << bits + self.uncentring_bits - 32
        return to_floats(coef, bits + self.uncentring_bits)

    def _solution(self, estimate: _Estimate, doubt: float) -> Solution:
        """The estimate in the user's units. `doubt` bounds the error of its misfit."""
        design, sample = self.design, self.sample
        *x_exponents, y_exponent = design.exponent
        first, exponents = int(design.constant), design.term_exponents()
        beta = estimate.beta
        if not estimate.coef[first:].any():
            beta[first:] = 0.0
        model = LinearModel(
            [math.ldexp(c, e) for c, e in zip(design.centre.tolist(), x_exponents, strict=False)],
            [math.ldexp(1.0, e) for e in x_exponents],
            design.constant,
            self.degree,
            math.ldexp(design.centre[-1], y_exponent),
            np.ldexp(beta, y_exponent).tolist(),
            np.ldexp(self.inverse, self.sigma_exponent),
            None if self.ones_column is None else self.columns,
        )
        coef = [_scaled(c, y_exponent - e) for c, e in zip(estimate.coef.tolist(), exponents, strict=True)]
        root = np.ldexp(self.root, self.sigma_exponent - np.array(exponents)[:, None])
        if not 1e-300 < np.abs(root).max(axis=1).min() <= np.abs(root).max() < math.inf:
            raise OverflowError
        rows = root.tolist()
        if self.ones_column is not None:
            height = float(sample.x[0, self.ones_column])
            coef.insert(self.ones_column, coef.pop(0) / height)
            rows.insert(self.ones_column, [value / height for value in rows.pop(0)])

        rise = self.triangle[first:-1, first:-1] @ beta[first:]
        misfit, explained, upper = (
            math.ldexp(value, y_exponent - self.sigma_exponent)
            for value in (estimate.misfit, math.hypot(*rise), estimate.misfit + doubt)
        )
        near_exact = estimate.misfit < 1e-10 * math.sqrt(len(sample.y)) * (1 + abs(design.centre[-1]))
        if len(coef) == len(sample.y) or (near_exact and is_exact(sample, model.predict, upper)):
            misfit = 0.0
        is_line = self.degree == 1 == sample.x.shape[1]
        lowest = int(self.origin)
        names = ("a", "b")[lowest:] if is_line else tuple(f"a{k + lowest}" for k in range(len(coef)))
        return Solution(model, names, coef, rows, misfit, explained, design.constant, is_line)


def _scaled(value: float, exponent: int) -> float:
    """value · 2^exponent, unless that leaves the range in which a float has all its digits."""
    result = math.ldexp(value, exponent)
    if value and abs(result) < 1e-307:
        raise OverflowError
    return result


def _triangle(high: Floats, low: Floats, weights: Floats | None) -> Floats:
    """The square R of the QR factorisation of the weighted columns high + low (given as rows), block by block."""
    size, n = high.shape
    block = max(1024, 4 * size)
    triangles = []
    for start in range(0, n, block):
        points = slice(start, start + block)
        rows = high[:, points] + low[:, points]
        triangles.append(np.linalg.qr((rows if weights is None else rows * weights[points]).T, mode="r"))
    triangle = np.linalg.qr(np.vstack(triangles), mode="r") if n > block else triangles[0]
    return triangle if n >= size else np.vstack([triangle, np.zeros((size - n, size))])
