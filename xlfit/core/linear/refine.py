"""Residuals and gradients in more than double precision, for refining a QR solution."""

import math
from collections.abc import Iterator

import numpy as np

from xlfit.core.arrays import EPS, Floats
from xlfit.core.linear.design import GRID_BITS, Design, Integers, on_grid, to_floats, to_integers

_WEIGHT_BITS = 200
_BLOCK = 8192  # points held as unbounded integers at a time


def split_gradient(design: Design, weights: Floats | None, beta: Floats) -> tuple[Floats, float, float, float]:
    """AᵀW²v and |Wv| for the residuals v of `beta`, with estimates of the rounding errors in Wv and in the gradient.

    Each factor is split so that the large parts multiply and add exactly, which gains about 22 bits.
    """
    high, low = design.high, design.low
    n = high.shape[1]
    mix = np.append(-beta, 1.0)
    size = float(np.abs(mix).sum())
    coarse_mix = on_grid(mix, 52 - GRID_BITS - math.frexp(size)[1])
    v = coarse_mix @ high + ((mix - coarse_mix) @ high + mix @ low)
    weighted = v if weights is None else v * weights
    pull = v if weights is None else weighted * weights
    length, most = math.sqrt(weighted @ weighted), float(np.abs(weighted).max())

    spare_bits = 52 - GRID_BITS - n.bit_length()
    coarse_pull = on_grid(pull, min(spare_bits - math.frexp(most)[1], 1000))
    gradient = high @ coarse_pull + (high @ (pull - coarse_pull) + low @ pull)
    column = math.sqrt(n if weights is None else weights @ weights)
    v_error = EPS * (2 * most + column * size * design.degree * 2.0 ** (2 - GRID_BITS))
    gradient_error = EPS * n * most * (2.0**-spare_bits + design.degree * 2.0 ** (2 - GRID_BITS))
    return gradient[:-1], length, v_error, gradient_error


def exact_gradient(design: Design, sigma: Floats | None, beta: Integers, bits: int) -> tuple[Floats, float]:
    """AᵀW²v, times 2^(bits/2) to keep it in range, and |Wv|, for `beta` in units of 2⁻ᵇⁱᵗˢ; W = 1/sigma ≤ 1."""
    mix = np.append(-beta, np.array([1 << bits], dtype=object))
    sums: list[tuple[Integers, int]] = []
    for points, rows, row_bits in _blocks(design):
        v = mix @ rows
        pull, pull_bits = v, 0
        if sigma is not None:
            pull_bits = _WEIGHT_BITS + 2 * math.frexp(sigma.max())[1]
            pull = v * ((1 << pull_bits + 104) // to_integers(sigma[points], 52) ** 2)
        sums.append((np.append(rows[:-1] @ pull << bits, np.array([v @ pull], dtype=object)), 2 * row_bits + pull_bits))
    most = max(scale for _, scale in sums)
    total = np.sum([part << most - scale for part, scale in sums], axis=0)
    return to_floats(total[:-1], most + 2 * bits - bits // 2), math.sqrt(total[-1] / (1 << most + 2 * bits))


def exact_product(design: Design, matrix: Integers, bits: int) -> Floats:
    """matrixᵀ times the terms, rounded only at the end."""
    return np.hstack([to_floats(matrix.T @ rows[:-1], bits + row_bits) for _, rows, row_bits in _blocks(design)])


def _blocks(design: Design) -> Iterator[tuple[slice, Integers, int]]:
    for start in range(0, design.high.shape[1], _BLOCK):
        points = slice(start, start + _BLOCK)
        yield points, *design.exact(points)
