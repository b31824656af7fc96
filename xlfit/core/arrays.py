"""The kinds of array that the core passes around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]

EPS = 2.0**-52


def blocks(count: int, length: int) -> list[slice]:
    """`count` rows, `length` at a time, so that the work on each block stays in the processor's cache."""
    return [slice(start, start + length) for start in range(0, count, length)]
