"""The general linear solver, which refines its solution until every coefficient is right to 13 digits.

With the centred terms A = QR, the first solution is beta = R⁻¹·Qᵀy. Each step of refinement adds R⁻¹·R⁻ᵀ·Aᵀv, for the
residuals v taken in higher precision. These are the corrected seminormal equations (Björck 1987).
An error is measured as a length in the weighted residuals: one of length e moves each coefficient by at most
e times its uncertainty at unit scale.

At the solution the gradient AᵀWv is zero, so near it all its digits cancel. Floats alone could not tell the way.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from xlfit.core.arrays import EPS, Floats, Integers, to_floats, to_integers
from xlfit.core.linear.design import GRID, GRID_BITS, DesignMatrix, LinearModel, factorise
from xlfit.core.linear.line import TOLERANCE
from xlfit.core.residuals import binary_noise, is_exact
from xlfit.core.sample import Sample, norm, require_points
from xlfit.core.solution import Solution
from xlfit.errors import MathError
from xlfit.text import Text

MOST_COLUMNS = 200
MOST_DEGREE = 30

_CANCELLING = 1e3  # terms this many times the spread of y would cost ŷ three digits in floats
_UNSEEN = 1e-13  # a term below this share of y shows in none of its digits that count

_TOO_WIDE = Text(
    f"The limits are {MOST_COLUMNS} columns of x and degree {MOST_DEGREE}.",
    f"x 最多 {MOST_COLUMNS} 列，次数最高为 {MOST_DEGREE}。",
)
_DIGITS_LOST = Text(
    "Too many digits would be lost: x, y or sigma spans too wide a range for this model.",
    "有效数字损失过多：x、y 或 sigma 的范围对此模型来说过宽。",
)

_BLOCK_BITS = 12  # a block has 2¹² points
_WEIGHT_BITS = 200  # of a weight in fixed point


@np.errstate(all="ignore")
def solve(sample: Sample, origin: bool, degree: int) -> Solution:
    """The least-squares solution, or a `MathError` where its digits cannot be had."""
    n, m = sample.x.shape
    if m > MOST_COLUMNS or degree > MOST_DEGREE:
        raise MathError(_TOO_WIDE)
    require_points(n, m * degree + (not origin))
    try:
        return _Refinement(sample, origin, degree).run()
    except (OverflowError, np.linalg.LinAlgError):
        raise MathError(_DIGITS_LOST) from None


class _Refinement:
    """The coefficients of the scaled problem as they improve, in fixed point so that no digit is lost."""

    def __init__(self, sample: Sample, origin: bool, degree: int) -> None:
        self.sample, self.origin = sample, origin
        self.design = DesignMatrix(sample, origin, degree)
        self.factors = factorise(self.design)
        self.unit_sd = [math.hypot(*row) for row in self.factors.root.tolist()]
        self.bits = self.design.bits
        self.start: list[float] = self.factors.r_inverse.dot(self.factors.projected_y).tolist()
        self.beta = [int(math.ldexp(value, self.bits)) for value in self.start]  # of the centred terms
        self.coef: list[float] = []  # of the terms as the user wrote them

    def run(self) -> Solution:
        """Refine once in split precision; go on in exact arithmetic only if the error estimate asks for it."""
        gradient = split_gradient(self.design, self.start)
        removed = self._step(gradient.values, self.bits)
        misfit = math.sqrt(max(gradient.residual_norm**2 - removed**2, 0.0))
        step_error = self.factors.condition * (gradient.sum_error + 8 * EPS * removed)
        if self._settled(gradient.residual_error + step_error):
            doubt = gradient.residual_error + min(removed, 1e-7 * gradient.residual_norm)
            solution = self._solution(misfit, doubt)
            misfit_has_its_digits = gradient.residual_error <= 10 * TOLERANCE * misfit and removed <= misfit
            if misfit_has_its_digits or not solution.misfit:
                return solution
        return self._solution(self._refine_exactly(), doubt=0.0)

    def _refine_exactly(self) -> float:
        """Refine until each coefficient has settled, or has shrunk so far that it is zero. Returns the misfit."""
        half = self.bits // 2
        size = float(np.abs(self.factors.r_factor).sum() + np.abs(self.factors.projected_y).sum())
        floor = math.ldexp(size, 10 - self.bits)  # the error that the fixed point's last bits leave
        previous = math.inf
        while True:
            gradient = exact_gradient(self.design, self.beta, self.bits)
            error = math.ldexp(self._step(gradient.values, self.bits - half), -half)
            misfit_has_its_digits = error <= max(1e-7 * gradient.residual_norm, 1e-30)
            if error <= floor or (self._settled(error) and misfit_has_its_digits):
                self.coef = [c if abs(c) > floor * sd else 0.0 for c, sd in zip(self.coef, self.unit_sd, strict=True)]
                return gradient.residual_norm if gradient.residual_norm > 2 * error + floor else 0.0
            if not error < previous / 2:
                raise MathError(_DIGITS_LOST)
            previous = error

    def _step(self, gradient: list[float], bits: int) -> float:
        """Correct the coefficients, and return the length of the change in the weighted residuals.

        Times 2ᵇⁱᵗˢ, the change that `gradient` gives is in the coefficients' fixed point.
        """
        r_inverse, unit = self.factors.r_inverse, 1 << self.bits
        projected_residuals = np.dot(gradient, r_inverse)  # Qᵀv
        changes = r_inverse.dot(projected_residuals).tolist()
        self.beta = [old + int(math.ldexp(change, bits)) for old, change in zip(self.beta, changes, strict=True)]
        coef = self.design.uncentre(self.beta)
        coef[0] += self.design.centres[-1] << (self.bits - GRID_BITS)  # y was centred too
        self.coef = [value / unit for value in coef]
        return math.hypot(*projected_residuals.tolist())

    def _settled(self, error: float) -> bool:
        """Whether an error of this length in the weighted residuals leaves every coefficient its digits."""
        return all(error * sd <= TOLERANCE * abs(c) for c, sd in zip(self.coef, self.unit_sd, strict=True))

    def _solution(self, misfit: float, doubt: float) -> Solution:
        """The result in the user's units. `doubt` bounds the error of the misfit."""
        design, sample = self.design, self.sample
        first, unit = int(design.constant), 1 << self.bits
        beta = [value / unit for value in self.beta]
        if not any(self.coef[first:]):  # the fit is level, and must predict exactly that
            beta[first:] = self.coef[first:]
        model = self._model(beta)
        coef, root = self._unscaled()
        scale = math.ldexp(1.0, design.exponents[-1] - design.sigma_exponent)
        explained = math.hypot(*self.factors.r_factor[first:, first:].dot(beta[first:]).tolist())
        if not 1e-300 < scale < 1e300:
            raise OverflowError
        near_exact = misfit < 1e-10 * math.sqrt(design.n) * (1 + abs(design.centres[-1]) / GRID)
        if len(coef) == design.n or (near_exact and is_exact(sample, model.predict, (misfit + doubt) * scale)):
            misfit = 0.0
            coef = self._without_binary_noise(coef, root, model)
        is_line = design.degree == 1 and sample.x.shape[1] == 1
        names = _names(len(coef), self.origin, is_line)
        return Solution(
            model,
            names,
            coef,
            root,
            misfit * scale,
            explained * scale,
            centred=design.constant,
            is_line=is_line,
            degree=design.degree,
        )

    def _without_binary_noise(self, coef: list[float], root: list[list[float]], model: LinearModel) -> list[float]:
        """On exact data, 0 for a coefficient that comes only from how decimals are stored, as a does in y = 0.3x.

        That noise must be able to account for it, and its term must be too small to show in y.
        """
        sample = self.sample
        noise = norm(sample.weigh(binary_noise(sample, model.predict, most=1e-12)))
        largest_x = np.abs(sample.x).max(axis=0)
        term_sizes = np.power.outer(largest_x, np.arange(1, self.design.degree + 1)).ravel().tolist()
        if not self.origin:
            term_sizes.insert(0, 1.0)
        unseen = _UNSEEN * float(np.abs(sample.y).max())
        return [
            0.0 if abs(value) <= 4 * noise * math.hypot(*row) and abs(value) * size <= unseen else value
            for value, row, size in zip(coef, root, term_sizes, strict=True)
        ]

    def _model(self, beta: list[float]) -> LinearModel:
        """The fitted function, in the user's units but still centred."""
        design = self.design
        *units, y_unit = [math.ldexp(1.0, exponent) for exponent in design.exponents]
        *centres, level = [c / GRID * unit for c, unit in zip(design.centres, [*units, y_unit], strict=True)]
        root = self.factors.r_inverse * math.ldexp(1.0, design.sigma_exponent)
        columns = None if design.ones_column is None else design.columns
        exact = None
        if sum(map(abs, beta)) > _CANCELLING:
            exponent = design.exponents[-1]
            exact = [value << max(exponent, 0) for value in self.beta], self.bits + max(-exponent, 0)
        beta = [value * y_unit for value in beta]
        return LinearModel(
            centre=centres,
            unit=units,
            constant=design.constant,
            degree=design.degree,
            level=level,
            beta=beta,
            root=root,
            variables=columns,
            exact_beta=exact,
        )

    def _unscaled(self) -> tuple[list[float], list[list[float]]]:
        """The coefficients and their covariance root, unless they leave the range where a float has all its digits."""
        design, coef, factors = self.design, [], []
        for value, sd, exponent in zip(self.coef, self.unit_sd, design.term_exponents, strict=True):
            factor = math.ldexp(1.0, design.sigma_exponent - exponent)
            factors.append(factor)
            coef.append(math.ldexp(value, design.exponents[-1] - exponent))
            if (value and abs(coef[-1]) < 1e-307) or not 1e-300 < sd * factor < 1e300:
                raise OverflowError
        root: list[list[float]] = (self.factors.root.T * factors).T.tolist()
        if design.ones_column is not None:
            height = float(self.sample.x[0, design.ones_column])
            coef.insert(design.ones_column, coef.pop(0) / height)
            root.insert(design.ones_column, [entry / height for entry in root.pop(0)])
        return coef, root


@cache
def _names(count: int, origin: bool, is_line: bool) -> tuple[str, ...]:
    """a and b for a line, and else a0, a1 and so on. Through the origin the first is missing."""
    first = 1 if origin else 0
    return ("a", "b")[first:] if is_line else tuple(f"a{number}" for number in range(first, first + count))


@dataclass(slots=True)
class Gradient:
    """AᵀWv and √Q = √(vᵀWv) for some coefficients, with the sizes of their rounding errors."""

    values: list[float]
    residual_norm: float
    residual_error: float = 0.0  # of the weighted residuals, in any one direction
    sum_error: float = 0.0  # of a value, per unit length of its weighted term


def split_gradient(design: DesignMatrix, beta: list[float]) -> Gradient:
    """Each factor is split so that the large parts multiply and add exactly, which gains about 22 bits.

    The method is that of Ozaki, Ogita, Oishi and Rump, Numer. Algorithms 59, 95, 2012.
    """
    multipliers = [-value for value in beta] + [1.0]  # of the rows, so that their sum is v
    size = sum(map(abs, multipliers))
    step = math.ulp(size) * GRID * 2
    whole, fine = np.array([multipliers, [math.remainder(value, step) for value in multipliers]])
    coarse = whole - fine

    parts: list[list[float]] = []
    squares = inexact_squares = largest = 0.0
    for points in design.blocks(1 << _BLOCK_BITS):
        high, low = design.split(points)
        v = fine.dot(high)
        v += whole.dot(low)
        v += coarse.dot(high)  # the large terms, which cancel exactly
        weights = None if design.weights is None else design.weights[points]
        weighted = v if weights is None else v * weights
        twice_weighted = v if weights is None else weighted * weights
        square = float(weighted.dot(weighted))
        coarse_v, fine_v = _split_residuals(twice_weighted, math.sqrt(square))
        parts += [high.dot(coarse_v).tolist(), high.dot(fine_v).tolist(), low.dot(twice_weighted).tolist()]

        squares += square
        largest = max(largest, float(np.abs(weighted).max()) if len(v) > 64 else math.sqrt(square))
        inexact = fine_v if weights is None else fine_v / weights
        inexact_squares += float(inexact.dot(inexact))

    *values, _ = [math.fsum(column) / GRID**2 for column in zip(*parts, strict=True)]  # the last is y's
    residual_norm = math.sqrt(squares) / GRID
    low_part_error = EPS * design.degree * 4 / GRID
    return Gradient(
        values,
        residual_norm,
        residual_error=EPS * largest / GRID + low_part_error * size * math.sqrt(design.total_weight),
        sum_error=EPS * math.sqrt(inexact_squares) / GRID + low_part_error * 2**design.degree * residual_norm,
    )


def _split_residuals(v: Floats, norm: float) -> tuple[Floats, Floats]:
    """v as a coarse part, whose products with whole steps add up exactly, and a fine rest.

    In one block Σ|v| is below 2⁷·norm, so on this grid every partial sum fits in a float's 53 bits.
    """
    rounder = norm * 2.0 ** (GRID_BITS + _BLOCK_BITS // 2 + 3)
    coarse = v + rounder
    coarse -= rounder
    return coarse, v - coarse


def exact_gradient(design: DesignMatrix, beta: list[int], bits: int) -> Gradient:
    """The same in fixed point, for a `beta` of so many bits. Against underflow, the values are times 2^(bits/2)."""
    multipliers = np.array([-value for value in beta] + [1 << bits], dtype=object)
    sums: list[tuple[Integers, int]] = []  # each block's gradient and Q, and their bits beyond twice beta's
    for points in design.blocks(1 << _BLOCK_BITS):
        rows, row_bits = design.exact(points)
        v = multipliers @ rows
        weighted, weight_bits = v, 0
        if design.sigma is not None:
            sigma = design.sigma[points]
            weight_bits = _WEIGHT_BITS + 2 * math.frexp(sigma.max())[1]
            weighted = v * ((1 << (weight_bits + 2 * 52)) // to_integers(sigma, 52) ** 2)
        gradient, squares = (rows[:-1] @ weighted) << bits, np.array([v @ weighted], dtype=object)
        sums.append((np.append(gradient, squares), 2 * row_bits + weight_bits))
    most_bits = max(block_bits for _, block_bits in sums)
    total = np.sum([block << (most_bits - block_bits) for block, block_bits in sums], axis=0)
    total_bits = most_bits + 2 * bits
    values = to_floats(total[:-1], total_bits - bits // 2)
    return Gradient(values.tolist(), math.sqrt(total[-1] / (1 << total_bits)))
