"""The general linear solver, which gives every coefficient to 13 digits.

With the centred terms A = QR, a first solution is beta = R⁻¹·Qᵀy. One step of refinement adds R⁻¹·R⁻ᵀ·Aᵀv, for the
residuals v taken in higher precision. These are the corrected seminormal equations (Björck 1987). An error is measured
as a length in the weighted residuals: one of length e moves each coefficient by at most e times its uncertainty at unit
scale. Where that could cost a digit, the normal equations are solved in long decimals instead.
"""

import math
from contextlib import suppress
from dataclasses import replace
from decimal import Context, Decimal, getcontext, localcontext
from functools import reduce
from typing import NamedTuple

import numpy as np

from xlfit.core.arrays import EPS, Floats, blocks
from xlfit.core.linear.design import GRID, DesignMatrix, LinearModel, Numbers, to_decimals
from xlfit.core.linear.line import TOLERANCE
from xlfit.core.r_factor import block_length, r_factor_of_blocks
from xlfit.core.residuals import binary_noise, is_exact
from xlfit.core.sample import Sample, norm, require_points
from xlfit.core.solution import Solution, row_lengths
from xlfit.errors import MathError
from xlfit.text import Text

MOST_COLUMNS = 200
MOST_DEGREE = 30

# Condition numbers up to which Cholesky's method, and then QR, give the standard deviations to 12 digits.
_CHOLESKY_BELOW, _QR_BELOW = 8, 500
_COLLINEAR_ABOVE = 1e13
# Of the decimals. The normal equations lose up to 26 of them, and rounding errors stay within the last `_SPOILT`.
_DIGITS, _SPOILT = 76, 32
_SHORT = Context(prec=19)  # for square roots, which are slow
_BLOCK = 4096

_TOO_WIDE = Text(
    f"The limits are {MOST_COLUMNS} columns of x and degree {MOST_DEGREE}.",
    f"x 最多 {MOST_COLUMNS} 列，次数最高为 {MOST_DEGREE}。",
)
_DIGITS_LOST = Text(
    "Too many digits would be lost: x, y or sigma spans too wide a range for this model.",
    "有效数字损失过多：x、y 或 sigma 的范围对此模型来说过宽。",
)


@np.errstate(all="ignore")
def solve(sample: Sample, origin: bool, degree: int) -> Solution:
    """The least-squares solution, or a `MathError` where its digits cannot be had."""
    n, m = sample.x.shape
    if m > MOST_COLUMNS or degree > MOST_DEGREE:
        raise MathError(_TOO_WIDE)
    require_points(n, m * degree + (not origin))
    try:
        design = DesignMatrix(sample, origin, degree)
        lost_in_uncentring = degree * math.log10(1 + max(map(abs, design.centres[:-1]), default=0))
        with localcontext(Context(prec=_DIGITS + int(lost_in_uncentring))):
            return _in_floats(design, *_factorise(design)) or _in_decimals(design)
    except (ArithmeticError, np.linalg.LinAlgError):
        raise MathError(_DIGITS_LOST) from None


def _factorise(design: DesignMatrix) -> tuple[Floats, Floats, float]:
    """[R | Qᵀy], R⁻¹ and the condition number κ; or a `MathError` that names a collinear column.

    κ is that of the centred terms, each scaled to unit length so that units play no part. Cholesky's method is the
    quicker, but loses digits as κ², and QR as κ (Higham, Accuracy and Stability of Numerical Algorithms, 2002).
    """
    parts = blocks(design.n, block_length(design.size + 1))
    gram = reduce(np.add, [rows.dot(rows.T) for rows in map(design.rounded, parts)])
    gram[-1, -1] += design.n  # The last pivot is not used, and must not fail when the fit is exact.
    lengths, conditions = np.sqrt(gram.diagonal()[:-1]), [math.inf]
    with suppress(np.linalg.LinAlgError):
        upper: Numbers = np.linalg.cholesky(gram).T[:-1]
        r_inverse: Numbers = np.linalg.inv(upper[:, :-1])
        conditions = lengths.dot(np.abs(r_inverse)).tolist()  # of each term with those before it
    if not (max(conditions) < _CHOLESKY_BELOW and min(lengths.tolist()) > 1e-100):  # or squares may have underflowed
        upper = r_factor_of_blocks(design.rounded(points).T for points in parts)[:-1]
        lengths = np.hypot.reduce(upper[:, :-1], axis=0)
        design.refuse_dependent((~(np.abs(upper.diagonal()) * _COLLINEAR_ABOVE > lengths)).tolist())
        r_inverse = np.linalg.inv(upper[:, :-1])
        conditions = lengths.dot(np.abs(r_inverse)).tolist()
        design.refuse_dependent([condition > _COLLINEAR_ABOVE for condition in conditions])
    if len(design.columns) > 1 and design.constant:
        # A column whose own part is no larger than its last bits (kelvin beside celsius) has none.
        last_bits = [abs(centre) * EPS * math.sqrt(design.total_weight) for centre in design.centres[:-1]]
        design.refuse_dependent([noise >= 1 for noise in np.dot(last_bits, np.abs(r_inverse[1:])).tolist()])
    return upper, r_inverse, max(conditions)


def _in_floats(design: DesignMatrix, upper: Floats, r_inverse: Floats, condition: float) -> Solution | None:
    """The first solution, refined once; None unless the error estimate leaves every figure its digits."""
    if condition > _QR_BELOW:
        return None
    start = r_inverse.dot(upper[:, -1])
    gradient = _gradient(design, start.tolist())
    projected_residuals = np.dot(gradient.values, r_inverse)  # Qᵀv
    removed, root = math.hypot(*projected_residuals.tolist()), design.uncentre(r_inverse)
    beta = start + r_inverse.dot(projected_residuals)
    coef = _coefficients(design, to_decimals(start)) + root.dot(projected_residuals)
    misfit = math.sqrt(max(gradient.residual_norm**2 - removed**2, 0.0))
    explained = math.hypot(*upper[:, :-1].dot(beta).tolist()[design.constant :])
    doubt = gradient.residual_error + min(removed, 1e-7 * gradient.residual_norm)
    solution = _solution(design, _model(design, beta, r_inverse), coef, root, explained, misfit, doubt)

    error = (gradient.residual_error + condition * (gradient.sum_error + 8 * EPS * removed)) * design.residual_unit
    figures = zip(solution.coef, solution.root, strict=True)
    in_doubt = [value for value, row in figures if not error * math.hypot(*row) <= TOLERANCE * abs(value)]
    if not solution.misfit:  # On exact data, a coefficient that is only binary noise has been made 0.
        return solution if not any(in_doubt) and explained > doubt / TOLERANCE else None
    misfit_has_its_digits = gradient.residual_error <= 10 * TOLERANCE * misfit and removed <= misfit
    return solution if misfit_has_its_digits and not in_doubt else None


def _in_decimals(design: DesignMatrix) -> Solution:
    """Gaussian elimination of the normal equations [AᵀA | Aᵀy | I], which leaves Q where yᵀy stood.

    Each row over the root of its pivot is then a row of [R | Qᵀy | R⁻ᵀ].
    """
    size = design.size
    table = np.eye(size + 1, 2 * size + 1, size + 1, dtype=object)
    for rows in (design.in_decimals(points) for points in blocks(design.n, _BLOCK)):
        for index, row in enumerate(rows):
            table[index, index : size + 1] += rows[index:].dot(row)
    for index in range(size):
        band = table[index:, index : index + size + 2]  # only zeros lie to its right
        band[1:, 1:] -= np.outer(band[0, 1 : len(band)] / band[0, 0], band[0, 1:])
    *pivots, squares = table.diagonal()
    lengths = np.array([float(pivot.sqrt(_SHORT)) for pivot in pivots])
    noise = 10.0 ** (_SPOILT - getcontext().prec) * math.sqrt(design.n)
    right_side, inverse = table[:-1, size], table[:-1, size + 1 :].T
    right_side[np.abs(right_side.astype(float)) <= noise * lengths] = 0  # a level fit must predict exactly that
    beta, root = inverse.dot(right_side / pivots), design.uncentre(inverse).astype(float) / lengths
    coef = _coefficients(design, beta)
    coef[np.abs(coef) <= noise * row_lengths(root)] = 0.0
    model = _model(design, beta.astype(float), inverse.astype(float) / lengths)
    if np.abs(beta).sum() > 1e3:  # terms so many times the spread of y would cost ŷ three digits in floats
        rises = (beta * Decimal(2) ** design.exponents[-1]).tolist()
        model.in_decimals = replace(model, centre=to_decimals(model.centre), unit=to_decimals(model.unit), beta=rises)
    explained = norm((right_side.astype(float) / lengths)[design.constant :])
    return _solution(design, model, coef, root, explained, float(abs(squares).sqrt(_SHORT)))


def _coefficients(design: DesignMatrix, beta: Numbers) -> Floats:
    """Those of the terms as the user wrote them, but still scaled. `beta` is in decimals, since digits cancel here."""
    coef = design.uncentre(beta)
    coef[0] += Decimal.from_float(design.centres[-1])  # y was centred too
    return coef.astype(float)


def _model(design: DesignMatrix, beta: Floats, r_inverse: Floats) -> LinearModel:
    """The fitted function, in the user's units but still centred."""
    *units, y_unit = [2.0**exponent for exponent in design.exponents]
    *centres, level = map(math.ldexp, design.centres, design.exponents)
    rises, root = [value * y_unit for value in beta.tolist()], r_inverse * 2.0**design.sigma_exponent
    columns = None if design.ones_column is None else design.columns
    return LinearModel(centres, units, level, rises, root, design.constant, design.degree, columns)


def _solution(
    design: DesignMatrix,
    model: LinearModel,
    scaled_coef: Floats,
    scaled_root: Floats,
    explained: float,
    misfit: float,
    doubt: float = 0.0,
) -> Solution:
    """From the figures of the scaled problem to the user's units. `doubt` bounds the error of the misfit."""
    sample, scale, (*x_exponents, y_exponent) = design.sample, design.residual_unit, design.exponents
    powers = [exponent * power for exponent in x_exponents for power in range(1, design.degree + 1)]
    coef, factors = [], []
    for value, exponent in zip(scaled_coef.tolist(), [0] * design.constant + powers, strict=True):
        coef.append(math.ldexp(value, y_exponent - exponent))
        factors.append(math.ldexp(1.0, design.sigma_exponent - exponent))
        if value and abs(coef[-1]) < 1e-307:
            raise OverflowError  # a float would no longer have all its digits
    root: list[list[float]] = (scaled_root.T * factors).T.tolist()
    if not (1e-300 < scale < 1e300 and all(1e-300 < math.hypot(*row) < 1e300 for row in root)):
        raise OverflowError
    if design.ones_column is not None:
        height = float(sample.x[0, design.ones_column])
        coef.insert(design.ones_column, coef.pop(0) / height)
        root.insert(design.ones_column, [entry / height for entry in root.pop(0)])
    near_exact = misfit < 1e-10 * math.sqrt(design.n) * (1 + abs(design.centres[-1]))
    if len(coef) == design.n or (near_exact and is_exact(sample, model.predict, (misfit + doubt) * scale)):
        misfit, coef = 0.0, _without_binary_noise(design, model, coef, root)
    is_line, first = design.degree == 1 and sample.x.shape[1] == 1, int(design.origin)
    names = ("a", "b")[first:] if is_line else tuple(f"a{first + index}" for index in range(len(coef)))
    centred = bool(design.constant)
    return Solution(model, names, coef, root, misfit * scale, explained * scale, centred, is_line, design.degree)


def _without_binary_noise(
    design: DesignMatrix, model: LinearModel, coef: list[float], root: list[list[float]]
) -> list[float]:
    """On exact data, 0 for a coefficient that comes only from how decimals are stored, as a does in y = 0.3x.

    That noise must be able to account for it, and its term must be too small to show in y.
    """
    sample = design.sample
    noise = norm(sample.weigh(binary_noise(sample, model.predict, most=1e-12)))
    sizes = np.power.outer(np.abs(sample.x).max(axis=0), np.arange(1, design.degree + 1)).ravel().tolist()
    unseen = 1e-13 * float(np.abs(sample.y).max())  # a smaller term shows in none of the digits that count
    return [
        0.0 if abs(value) <= 4 * noise * math.hypot(*row) and abs(value) * size <= unseen else value
        for value, row, size in zip(coef, root, sizes if design.origin else [1.0, *sizes], strict=True)
    ]


class _Gradient(NamedTuple):
    """AᵀWv and √Q = √(vᵀWv) for some coefficients, with the sizes of their rounding errors."""

    values: list[float]
    residual_norm: float
    residual_error: float  # of the weighted residuals, in any one direction
    sum_error: float  # of a value, per unit length of its weighted term


def _gradient(design: DesignMatrix, beta: list[float]) -> _Gradient:
    """Near the solution all its digits cancel, so each factor is split, and the large parts multiply and add exactly.

    That gains about 22 bits (Ozaki, Ogita, Oishi and Rump, Numer. Algorithms 59, 95, 2012).
    """
    multipliers = [-value for value in beta] + [1.0]  # of the rows, so that their sum is v
    size = sum(map(abs, multipliers))
    step = math.ulp(size) * GRID * 2
    whole, fine = np.array(multipliers), np.array([math.remainder(value, step) for value in multipliers])
    parts: list[list[float]] = []
    squares = inexact_squares = largest = 0.0
    for points in blocks(design.n, _BLOCK):
        high, low = design.split(points)
        large, small = (whole - fine).dot(high), fine.dot(high) + whole.dot(low)  # v is their sum; the first is exact
        v = weighted = large + small
        weights = None if design.weights is None else design.weights[points]
        if weights is not None:
            weighted = v * weights
            v = large = weighted * weights
            small, largest = 0.0, max(largest, float(np.abs(weighted).max()))  # weighting rounds each residual
        square = float(weighted.dot(weighted))
        # In one block Σ|v| is below 2⁷·‖v‖, so on this grid every partial sum with `high` fits in a float's 53 bits.
        rounder = math.sqrt(square) * GRID * 2**9
        coarse_v = (v + rounder) - rounder
        fine_v = (large - coarse_v) + small
        parts += [high.dot(coarse_v).tolist(), high.dot(fine_v).tolist(), low.dot(v).tolist()]
        inexact = fine_v if weights is None else fine_v / weights
        squares, inexact_squares = squares + square, inexact_squares + float(inexact.dot(inexact))
    *values, _ = [math.fsum(column) / GRID**2 for column in zip(*parts, strict=True)]  # the last is y's
    residual_norm, low_part_error = math.sqrt(squares) / GRID, EPS * design.degree * 4 / GRID
    residual_error = EPS * largest / GRID + low_part_error * size * math.sqrt(design.total_weight)
    sum_error = EPS * math.sqrt(inexact_squares) / GRID + low_part_error * 2**design.degree * residual_norm
    return _Gradient(values, residual_norm, residual_error, sum_error)
