"""The triangular factor R of a tall matrix A = QR, and the least-squares step that follows from it.

R is taken a block of rows at a time, so that a block stays in the processor's cache. The R of the blocks' stacked
factors is the R of the whole (Demmel, Grigori, Hoemmen and Langou, SIAM J. Sci. Comput. 34, A206, 2012).

With the Jacobian J = QR and the residuals r, the Gauss–Newton step s solves R·s = Qᵀr. Factoring the augmented
Jacobian [J | r] gives R and Qᵀr together.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from operator import mul
from typing import NamedTuple

import numpy as np

from xlfit.core.arrays import Floats, blocks

# The p rows of [R | Qᵀr]. They are short, so lists are quicker than arrays.
Triangle = list[list[float]]

# A column counts as a combination of the earlier ones when less than this share of its length is its own.
DEPENDENT = 1e-12

_lower_ones = cache(np.tri)


def r_factor(matrix: Floats) -> Floats:
    """R, square and upper triangular. A matrix with fewer rows than columns counts as filled up with zeros."""
    rows, columns = matrix.shape
    length = block_length(columns)
    if rows > length:
        return r_factor_of_blocks(matrix[block] for block in blocks(rows, length))
    if rows < columns:
        matrix = np.vstack([matrix, np.zeros((columns - rows, columns))])
    # The raw mode gives R transposed, with the reflectors in the other triangle. It is much quicker on small matrices.
    packed: Floats = np.linalg.qr(matrix, mode="raw")[0]
    return (packed[:, :columns] * _lower_ones(columns)).T


def r_factor_of_blocks(parts: Iterable[Floats]) -> Floats:
    """The same for a matrix that is never held whole, but comes as blocks of its rows."""
    factors = [r_factor(part) for part in parts]
    return factors[0] if len(factors) == 1 else r_factor(np.vstack(factors))


def block_length(columns: int) -> int:
    """Rows for one QR: few enough that BLAS starts no threads, which cost more than they save on so narrow a matrix."""
    return max(8000 // columns, 8 * columns)


class Factor(NamedTuple):
    triangle: Triangle
    column_norms: list[float]  # of the Jacobian's columns, and then of the residuals
    is_singular: bool = False  # a column depends on earlier ones, so its parameter is held


def cholesky(augmented_jacobian: Floats, held: Collection[int] = ()) -> Factor | None:
    """The factor from the normal equations, or None where they are too ill-conditioned.

    It is quick, and good enough to steer by: the minimum that it leads to does not depend on its errors. The steps that
    follow from it leave the `held` parameters where they are.
    """
    gram = augmented_jacobian.dot(augmented_jacobian.T)
    squares = gram.diagonal().tolist()
    if not (min(squares) > 1e-280 and sum(squares) < 1e280):  # too near to underflow or overflow
        return None
    for index in held:
        gram[index] = gram[:, index] = 0
        gram[index, index] = squares[index]
    gram[-1, -1] = 2 * squares[-1]  # The last pivot is not used, and must not fail when the fit is exact.
    try:
        triangle: Triangle = np.linalg.cholesky(gram).T.tolist()[:-1]
    except np.linalg.LinAlgError:
        return None
    norms = list(map(math.sqrt, squares))
    for index, row in enumerate(triangle):
        if row[index] < 1e-5 * norms[index]:  # too rough even to steer by
            return None
    return Factor(triangle, norms)


def is_well_conditioned(triangle: Triangle, column_norms: list[float]) -> bool:
    """Whether even Cholesky's factor gives the covariance to 11 digits.

    With its columns scaled to length 1, R has a condition number of at most 2/|det R|.
    """
    return math.prod([abs(row[index]) / column_norms[index] for index, row in enumerate(triangle)]) > 0.01


def householder(augmented_jacobian: Floats, held: Collection[int] = ()) -> Factor | None:
    """The factor by QR, which does not square the condition number; None if it is not finite.

    The steps that follow from it leave the `held` parameters where they are, and also any whose column is dependent.
    """
    upper = r_factor(augmented_jacobian.T)
    norms: list[float] = np.hypot.reduce(upper).tolist()
    if not math.isfinite(sum(norms)):
        return None
    is_singular = False
    for index in range(len(upper) - 1):
        if index in held:
            upper = _holding(upper, index, norms[index])
        elif abs(upper[index, index]) <= DEPENDENT * norms[index] + 1e-300:
            upper, is_singular = _holding(upper, index, norms[index]), True
    return Factor(upper[:-1].tolist(), norms, is_singular)


def _holding(upper: Floats, index: int, norm: float) -> Floats:
    """The factor with one column replaced by a column orthogonal to all others, so that its step is 0."""
    upper = np.vstack([upper, np.zeros(len(upper))])
    upper[:, index] = 0
    upper[-1, index] = max(norm, 1e-150)
    upper = r_factor(upper)
    upper[:index, index] = upper[index, index + 1 :] = 0  # exactly, so that a parameter on a bound stays on it
    return upper


def back_substitute(triangle: Triangle, last: Sequence[float] = ()) -> list[float]:
    """The least-squares step, given its `last` entries."""
    unknown = len(triangle) - len(last)
    step = [0.0] * unknown + list(last)
    for index in reversed(range(unknown)):
        row = triangle[index]
        step[index] = (row[-1] - sum(map(mul, row, step))) / row[index]
    return step
