"""The kinds of array that the core passes around, and the conversion between floats and fixed point."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]

EPS = 2.0**-52

# Fixed point: v is held as the unbounded integer v·2ᵇⁱᵗˢ, so that sums and products have no rounding error.
Integers: TypeAlias = NDArray[Any]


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
