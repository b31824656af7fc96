"""The points that enter a fit, with their uncertainties and the rows they came from."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from xlfit.core.arrays import Flags, Floats, Indices
from xlfit.errors import InputError, MathError
from xlfit.text import Text

AUTO, NONE = "auto", "none"
# Each named weighting: the variable it follows, and the power of that variable to which σ is proportional.
WEIGHTINGS = {"1/x": ("x", 0.5), "1/x^2": ("x", 1.0), "1/y": ("y", 0.5), "1/y^2": ("y", 1.0)}
WEIGHTING_NAMES = (NONE, AUTO, *WEIGHTINGS)

TOO_FEW = Text(
    "Too few points: n = {n}, and this needs at least {needed}.", "数据点太少：n = {n}，至少需要 {needed} 个。"
)
_NOT_POSITIVE = Text("{name} must be greater than zero.", "{name} 应大于零。")
ONE_X = Text("{name} needs an x of one column.", "{name} 要求 x 只有一列。")
ZERO_WEIGHT = Text(
    'Row {row} of {variable} is zero, so sigma = "{name}" would give it an infinite weight. '
    'sigma = "auto" takes blanks.',
    "{variable} 的第 {row} 行为零，sigma = “{name}” 会使其权重无穷大。sigma = “auto” 可以处理空白。",
)


@dataclass(frozen=True, slots=True)
class Weighting:
    """Relative weights: `sigma(x, y)` is proportional to the scatter of a reading y at each row of x."""

    name: str
    sigma: Callable[[Floats, Floats], Floats]
    floor: float | None = None  # c, where "auto" chose σ ∝ √(c² + u²)


@dataclass(slots=True)
class Sample:
    """Finite readings `y` (n) at `x` (n × m; m = 0 for repeated readings).

    `sigma` is each y's standard uncertainty or, under a relative `weighting`, proportional to it.
    `rows` numbers the points as the user counts them, where that is not 1 … n.
    `auto` is set where the checks may choose the weights and widen the uncertainties, whether or not they did.
    """

    y: Floats
    x: Floats
    sigma: Floats | None = None
    weighting: Weighting | None = None
    rows: Indices | None = None
    auto: bool = False

    @property
    def absolute(self) -> bool:
        """Whether the uncertainties are known, rather than estimated from the residuals."""
        return self.sigma is not None and self.weighting is None

    @property
    def row_numbers(self) -> Indices:
        return np.arange(1, len(self.y) + 1) if self.rows is None else self.rows

    def take(self, chosen: Flags | Indices) -> "Sample":
        sigma = None if self.sigma is None else self.sigma[chosen]
        return Sample(self.y[chosen], self.x[chosen], sigma, self.weighting, self.row_numbers[chosen], self.auto)

    def weigh(self, values: Floats) -> Floats:
        """One value a point, in units of that point's sigma."""
        return values if self.sigma is None else values / self.sigma

    def mean(self, values: Floats) -> float:
        """The weighted mean, exact for equal values."""
        if self.sigma is None:
            return float(values[0] + (values - values[0]).sum() / len(values))
        weights, first = (self.sigma.min() / self.sigma) ** 2, values[self.sigma.argmin()]
        return float(first + ((values - first) * weights).sum() / weights.sum())

    def refuse(self, faulty: Flags, message: Text, **values: object) -> None:
        """Raise a `MathError` that names the `{row}` of the first faulty point, if there is one."""
        if faulty.any():
            raise MathError(message.format(row=self.row_numbers[faulty.argmax()], **values))

    def weighted(self, name: str) -> "Sample":
        """These points under one of the `WEIGHTINGS`, under "auto", or as they are under "none"."""
        if name in (AUTO, NONE):
            return replace(self, auto=name == AUTO)
        variable, power = WEIGHTINGS[name]
        if variable == "x" and self.x.shape[1] != 1:
            raise InputError(ONE_X.format(name=f'sigma = "{name}"'))
        weighting = Weighting(name, lambda x, y: np.power(np.abs(x[:, 0] if variable == "x" else y), power))
        self.refuse(weighting.sigma(self.x, self.y) == 0, ZERO_WEIGHT, variable=variable, name=name)
        return self.weighted_by(weighting)

    def weighted_by(self, weighting: Weighting) -> "Sample":
        return replace(self, sigma=weighting.sigma(self.x, self.y), weighting=weighting)


def worst_point(sample: Sample, scores: Floats) -> int:
    """The index of the highest score. A tie goes to the larger x, then y, so that the rows' order plays no part."""
    tied = (scores >= scores.max() * (1 - 1e-10)).nonzero()[0]
    return int(tied[np.lexsort([sample.y[tied], *sample.x[tied].T])[-1]] if len(tied) > 1 else tied[0])


def level_means(x: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The different x from the lowest up, and the mean of the `values` at each."""
    levels, level_of = np.unique(x, return_inverse=True)
    return levels, np.bincount(level_of, values) / np.bincount(level_of)


def require_points(n: int, needed: int) -> None:
    """Raise a `MathError` if n is below what is `needed`."""
    if n < needed:
        raise MathError(TOO_FEW.format(n=n, needed=needed))


def require_positive(number: float | None, name: str) -> None:
    """Raise a `MathError` that names the argument, if it is given and not above zero."""
    if number is not None and not number > 0:
        raise MathError(_NOT_POSITIVE.format(name=name))


def norm(values: Floats) -> float:
    """√Σv², safe from overflow and underflow."""
    square = float(np.vdot(values, values))
    if 1e-280 < square < 1e280:
        return math.sqrt(square)
    size = float(np.abs(values).max(initial=0.0))
    if not 0 < size < math.inf:
        return size
    scaled = values / size
    return size * math.sqrt(scaled @ scaled)
