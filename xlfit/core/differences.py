"""The method of successive differences (逐差法), which finds a slope by hand and uses each reading once."""

import math
from dataclasses import dataclass, replace

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.checks import examine
from xlfit.core.linear import fit_linear
from xlfit.core.sample import Sample, norm, require_points
from xlfit.errors import MathError
from xlfit.text import Text

_SAME_X = Text(
    "Rows {first} and {second} are a pair, but have the same x. List the readings in the order of x.",
    "第 {first} 行与第 {second} 行配成一对，但 x 相同。请按 x 的顺序排列读数。",
)


@dataclass(frozen=True, eq=False)
class PairedDifferences:
    """Each pair's Δy in `differences`, and its Δy/Δx in `slopes`. `sample` holds the readings."""

    sample: Sample
    differences: Floats
    slopes: Floats
    slope: float  # their mean
    n: int  # of the pairs
    dof: int

    @property
    def suspects(self) -> list[int]:
        """The rows that lie far from the line on which the rest agree."""
        return examine(fit_linear(self.sample), fit_linear, even=True).far

    @property
    def sd(self) -> float:
        """The standard uncertainty of that mean, √(Σ(slopeᵢ − slope)² / (n(n − 1)))."""
        require_points(len(self.sample.y), 4)  # one pair has no scatter
        return norm(self.slopes - self.slope) / math.sqrt(self.n * self.dof)


def successive_differences(sample: Sample) -> PairedDifferences:
    """Pair reading i with reading i + ⌈n/2⌉, in the order given, so that the middle one of an odd number is unused.

    The slope is the mean of (yⱼ − yᵢ)/(xⱼ − xᵢ) over these pairs, as Chinese university lab courses teach it.
    """
    x, y = sample.x[:, 0], sample.y
    require_points(len(y), 2)
    pairs = len(y) // 2
    delta_x, delta_y = x[-pairs:] - x[:pairs], y[-pairs:] - y[:pairs]
    if not delta_x.all():
        pair, rows = int(np.argmin(delta_x != 0)), sample.row_numbers
        raise MathError(_SAME_X.format(first=rows[pair], second=rows[pair - pairs]))
    slopes = delta_y / delta_x
    return PairedDifferences(sample, delta_y, slopes, replace(sample, sigma=None).mean(slopes), n=pairs, dof=pairs - 1)
