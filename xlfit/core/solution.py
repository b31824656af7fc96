"""What every solver hands over, from which a `Fit` derives its statistics."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from xlfit.core.arrays import Floats
from xlfit.core.sample import Sample

if TYPE_CHECKING:
    from xlfit.core.fit import Fit


class Model(Protocol):
    """A fitted function of x, which has a row for each of n points and a column for each of m variables."""

    def predict(self, x: Floats) -> Floats:
        """ŷ at each row."""

    def residuals(self, sample: Sample) -> Floats:
        """y − ŷ for each point."""

    def slope(self, x: Floats) -> Floats:
        """dŷ/dx at each row, where x has one column."""

    def prediction_root(self, x: Floats) -> Floats:
        """∂ŷ/∂coef times the solution's `root`: a row's length is that ŷ's uncertainty at unit scale."""


@dataclass(frozen=True, slots=True)
class Widening:
    """How far the stated uncertainties exceed the usual ones, where the checks ask for that.

    The covariance is that of `root @ matrix`. F must be larger by the square of `factor` to be significant.
    Where the scatter may be uneven, `reading_sd(x, y)` is the least that is stated for a new reading.
    """

    matrix: Floats
    factor: float
    reading_sd: Callable[[Floats, Floats], Floats] | None = None


@dataclass(slots=True)
class Solution:
    """Sums of squares are weighted, and kept as their roots so as not to overflow."""

    model: Model
    names: tuple[str, ...]
    coef: list[float]
    root: list[list[float]]  # at unit scale, cov = root @ root.T
    misfit: float  # √Q; zero on exact data
    explained: float | None = None  # √U, where S = U + Q holds by construction
    centred: bool = True  # S is taken about the mean, not about zero
    is_line: bool = False
    straight: "Fit | None" = None  # the line that R and F speak of, if not this fit itself
    log_first: bool = False  # the first coefficient was fitted as its logarithm
    degree: int | None = None  # the highest power of x, if the model is a sum of powers of x's columns
    fixed: tuple[int, ...] = ()  # the coefficients that were given and not fitted; their rows of `root` are zeros
    # For a nonlinear model: given r, each coefficient's limits (p × 2) at which Q has risen by r²; infinite if never.
    profile: Callable[[float], Floats] | None = None
    widening: Widening | None = None

    def widened(self, root: list[list[float]] | Floats) -> list[list[float]] | Floats:
        """The coefficients' `root`, or that of some predictions, for the uncertainties that are stated."""
        return root if self.widening is None else root @ self.widening.matrix
