"""Residuals and gradients in more than double precision, for refining a QR solution."""

import math
from dataclasses import dataclass

import numpy as np

from xlfit.core.arrays import EPS
from xlfit.core.linear.design import GRID, GRID_BITS, Design, Integers, to_floats, to_integers

_BLOCK_BITS = 12
_WEIGHT_BITS = 200


@dataclass(slots=True)
class Gradient:
    """AᵀW²v and |Wv| for the residuals v of some coefficients, with the sizes of their rounding errors."""

    values: list[float]
    length: float
    v_error: float = 0.0  # in any one direction of Wv
    sum_error: float = 0.0  # in a value, per unit length of its column of WA


def split_gradient(design: Design, beta: list[float]) -> Gradient:
    """Each factor is split so that the large parts multiply and add exactly, which gains about 22 bits."""
    mix = [-value for value in beta] + [1.0]
    size = sum(map(abs, mix))
    step = math.ulp(size) * GRID * 2
    fine = [math.remainder(value, step) for value in mix]
    coarse_mix, fine_mix, whole_mix = np.array([[a - b for a, b in zip(mix, fine, strict=True)], fine, mix])
    parts, squares, rests, most = [], 0.0, 0.0, 0.0
    for points in design.blocks(1 << _BLOCK_BITS):
        high, low = design.split(points)
        v = fine_mix.dot(high)
        v += whole_mix.dot(low)
        v += coarse_mix.dot(high)
        weights = None if design.weights is None else design.weights[points]
        weighted = v if weights is None else v * weights
        pull = v if weights is None else weighted * weights
        square = float(weighted.dot(weighted))
        squares += square
        most = max(most, float(np.abs(weighted).max()) if len(v) > 64 else math.sqrt(square))
        # Σ|pull| is below 2⁷·|Wv|, so on this grid every partial sum of high·pull fits in 53 bits.
        rounder = math.sqrt(square) * 2.0 ** (GRID_BITS + _BLOCK_BITS // 2 + 3)
        coarse_pull = pull + rounder
        coarse_pull -= rounder
        fine_pull = pull - coarse_pull
        parts += [high.dot(coarse_pull).tolist(), high.dot(fine_pull).tolist(), low.dot(pull).tolist()]
        rest = fine_pull if weights is None else fine_pull / weights
        rests += float(rest.dot(rest))
    values = [math.fsum(column) / GRID**2 for column in zip(*parts, strict=True)]
    length, remainder = math.sqrt(squares) / GRID, EPS * design.degree * 4 / GRID
    v_error = EPS * most / GRID + remainder * size * math.sqrt(design.total_weight)
    return Gradient(values[:-1], length, v_error, EPS * math.sqrt(rests) / GRID + remainder * 2**design.degree * length)


def exact_gradient(design: Design, beta: list[int], bits: int) -> Gradient:
    """The same in whole numbers, for `beta` in units of 2⁻ᵇⁱᵗˢ. The values are scaled up by 2^(bits/2)."""
    mix = np.array([-value for value in beta] + [1 << bits], dtype=object)
    sums: list[tuple[Integers, int]] = []
    for points in design.blocks(1 << _BLOCK_BITS):
        rows, row_bits = design.exact(points)
        v = mix @ rows
        pull, pull_bits = v, 0
        if design.sigma is not None:
            sigma = design.sigma[points]
            pull_bits = _WEIGHT_BITS + 2 * math.frexp(sigma.max())[1]
            pull = v * ((1 << pull_bits + 104) // to_integers(sigma, 52) ** 2)
        sums.append((np.append(rows[:-1] @ pull << bits, np.array([v @ pull], dtype=object)), 2 * row_bits + pull_bits))
    most = max(scale for _, scale in sums)
    total = np.sum([part << most - scale for part, scale in sums], axis=0)
    values = to_floats(total[:-1], most + 2 * bits - bits // 2)
    return Gradient(values.tolist(), math.sqrt(total[-1] / (1 << most + 2 * bits)))
