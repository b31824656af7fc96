"""What every solver hands over, from which a `Fit` derives its statistics."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from xlfit.core.arrays import Floats
from xlfit.core.sample import Sample

if TYPE_CHECKING:
    from xlfit.core.fit import Fit


class Model(Protocol):
    """A fitted function of x (n × m)."""

    def predict(self, x: Floats) -> Floats: ...

    def residuals(self, sample: Sample) -> Floats: ...

    def reach(self, x: Floats) -> Floats:
        """∂ŷ/∂coef times the solution's `root`: a row's length is that ŷ's uncertainty at unit scale."""


@dataclass(slots=True)
class Solution:
    """Sums of squares are weighted, and kept as their roots so as not to overflow."""

    model: Model
    names: tuple[str, ...]
    coef: list[float]
    root: list[list[float]]  # the covariance at unit scale is root·rootᵀ
    misfit: float  # √Q; zero on exact data
    explained: float | None = None  # √U, where S = U + Q holds by construction
    centred: bool = True  # S is taken about the mean, not about zero
    is_line: bool = False
    straight: "Fit | None" = None  # the line that R and F speak of, if not this fit itself
    scatter: float | None = None  # the scale of the uncertainties, if not √(Q/dof)
    log_first: bool = False  # the first coefficient was fitted as its logarithm
