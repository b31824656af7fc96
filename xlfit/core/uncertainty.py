"""The uncertainty of a mean, and its first-order propagation through a formula (GUM, JCGM 100:2008)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from xlfit import notes
from xlfit.core.arrays import EPS, Floats
from xlfit.core.distributions import t_critical
from xlfit.core.formula import Binary, Call, Formula, Name, Number, parse
from xlfit.core.formula.tree import Value, walk
from xlfit.core.linear import fit_linear
from xlfit.core.sample import Sample, norm, require_points
from xlfit.errors import InputError, MathError
from xlfit.text import Text, listing

_NEGATIVE_LIMIT = Text("limit must be a number, and cannot be negative.", "limit 应为数值，且不能为负。")
_NO_VALUE = Text("formula uses {name}, which is not among the inputs.", "formula 用到 {name}，但 inputs 中没有它。")
_TWICE = Text("inputs names {name} twice.", "inputs 中 {name} 出现了两次。")
_NOT_PAIRS = Text(
    "inputs must give each name a finite value and uncertainty.", "inputs 中每个名称都应有有限的数值和不确定度。"
)
_CONSTANT = Text(
    "formula reads {name} as the constant {constant:.6g}. Give that row of inputs another name.",
    "formula 把 {name} 当作常数 {constant:.6g}。请给 inputs 中的这一行换一个名称。",
)
_NEGATIVE_U = Text("The uncertainty of {name} in inputs is negative.", "inputs 中 {name} 的不确定度为负。")
_UNDEFINED = Text("formula has no finite value at these inputs.", "formula 在这些输入值处没有有限值。")
_NO_SLOPE = Text("formula has no derivative by {name} at these inputs.", "formula 在这些输入值处对 {name} 不可导。")
_COV_SHAPE = Text("cov must be {n} by {n}, like the rows of inputs.", "cov 应为 {n}×{n}，与 inputs 的各行对应。")
_NOT_COV = Text(
    "cov is no covariance matrix: it must be symmetric, with no negative variance in any direction.",
    "cov 不是协方差矩阵：它应对称且半正定。",
)
_UNUSED = Text(
    "formula does not use {names}, so that uncertainty counts for nothing.",
    "formula 没有用到 {names}，其不确定度未计入。",
)
_ZERO_SLOPE = Text(
    "The derivative by {names} is 0 at these inputs, so first-order propagation leaves that uncertainty out. "
    "The true uncertainty may be larger.",
    "在这些输入值处，对 {names} 的导数为 0，一阶传递没有计入其不确定度。真实的不确定度可能更大。",
)
_BENDS = Text(
    "formula is far from straight within the uncertainty of {names}, so first-order propagation is only a rough guide.",
    "在 {names} 的不确定度范围内 formula 远非线性，一阶传递的结果仅供参考。",
)
_RADIANS = Text(
    "Angles are in radians, and this one is {angle:.4g}. If it is in degrees, type {function}(RADIANS(…)).",
    "角度以弧度为单位，而此处的角为 {angle:.4g}。如果单位是度，请写成 {function}(RADIANS(…))。",
)


def mean_uncertainty(readings: Floats, limit: float = 0.0, level: float | None = None) -> float:
    """Type A, s/√n, combined with type B, limit/√3; expanded to `level` by Student's t and Welch–Satterthwaite.

    u = √(uA² + uB²), with ν = (n − 1)·(u/uA)⁴ degrees of freedom (JCGM 100:2008, the GUM).
    """
    if not 0 <= limit < math.inf:
        raise MathError(_NEGATIVE_LIMIT)
    n = len(readings)
    require_points(n, 1 if limit else 2)
    type_a = float(fit_linear(Sample(readings, np.empty((n, 0)))).sd[0]) if n > 1 else 0.0
    combined = math.hypot(type_a, limit / math.sqrt(3))
    if level is None:
        return combined
    dof = (n - 1) * (combined / type_a) ** 4 if type_a > 1e-4 * combined else math.inf
    return combined * t_critical(1 - level, dof)


@dataclass(frozen=True, eq=False)
class Propagation:
    """A formula's `value` and standard uncertainty `sd`, and the budget: one entry an input."""

    value: float
    sd: float
    names: tuple[str, ...]
    values: Floats
    uncertainties: Floats
    sensitivities: Floats
    shares: Floats  # of the variance; they add up to 1, covariances included


@np.errstate(all="ignore")
def propagate(formula: str, inputs: Mapping[str, tuple[float, float]], cov: ArrayLike | None = None) -> Propagation:
    """Propagate `inputs`, name → (value, standard uncertainty). A covariance matrix replaces those uncertainties.

    u² = Σᵢ Σⱼ cᵢ·cⱼ·cov(xᵢ, xⱼ), where the sensitivity cᵢ is the formula's derivative by input i (the GUM).

    >>> result = propagate("U/I", {"U": (10.0, 0.3), "I": (2.0, 0.08)})
    >>> result.value, round(result.sd, 6)
    (5.0, 0.25)
    """
    parsed, names = parse(formula), tuple(inputs)
    if not all(np.shape(pair) == (2,) and np.isfinite(np.asarray(pair, float)).all() for pair in inputs.values()):
        raise InputError(_NOT_PAIRS)
    values, u = np.array(list(inputs.values()), dtype=float).reshape(-1, 2).T
    places = _places(parsed, names)
    correlation = np.identity(len(names))
    if cov is not None:
        u, correlation = _split_covariance(np.asarray(cov, dtype=float), len(names))
    _check_inputs(parsed, names, values, u)

    point = dict(zip(parsed.names, values[places], strict=True))
    value, slopes = parsed.evaluate(point, parsed.names)
    if not np.isfinite(value):
        raise MathError(_UNDEFINED)
    sensitivities = np.zeros(len(names))
    sensitivities[places] = slopes
    broken = ~np.isfinite(sensitivities)
    if (broken & (u > 0)).any():
        raise MathError(_NO_SLOPE.format(name=names[int((broken & (u > 0)).argmax())]))
    sensitivities[broken] = 0.0

    unit = norm(sensitivities * u) or 1.0  # keeps the squares in range
    terms = sensitivities * u / unit
    parts = terms * (correlation @ terms)
    variance = max(float(parts.sum()), 0.0)
    shares = parts / variance if variance else np.zeros(len(names))
    result = Propagation(float(value), unit * math.sqrt(variance), names, values, u, sensitivities, shares)
    if notes.wanted():
        _note_blind_spots(parsed, point, result, places)
        _note_degrees(parsed, point)
        parsed.note_pitfalls()
    return result


def _places(formula: Formula, names: tuple[str, ...]) -> list[int]:
    """For each of the formula's names, which input it is. Where inputs has both D and d, each stands for itself."""
    found = [formula.find(name) for name in names]
    meant = [None if known != name and known in names else known for name, known in zip(names, found, strict=True)]
    for name in formula.names:
        if meant.count(name) != 1:
            raise InputError((_TWICE if name in meant else _NO_VALUE).format(name=name))
    return [meant.index(name) for name in formula.names]


def _check_inputs(formula: Formula, names: tuple[str, ...], values: Floats, u: Floats) -> None:
    if (u < 0).any():
        raise MathError(_NEGATIVE_U.format(name=names[int(u.argmin())]))
    for name, value, uncertainty in zip(names, values, u, strict=True):
        # π may be listed as 3.14, but an osmotic pressure of that name must not be passed over.
        if (constant := formula.constant(name)) and (uncertainty or not math.isclose(value, constant, rel_tol=1e-3)):
            raise InputError(_CONSTANT.format(name=name, constant=constant))


def _note_blind_spots(formula: Formula, point: dict[str, Value], result: Propagation, places: list[int]) -> None:
    """Note each uncertain input whose effect the first order misses, by moving it one uncertainty either way."""
    unused, flat, bending = [], [], []
    for place in np.flatnonzero(result.uncertainties).tolist():
        name, u = result.names[place], result.uncertainties[place]
        if place not in places:
            unused.append(name)
            continue
        moved = {formula.names[places.index(place)]: result.values[place] + np.array([-u, u])}
        below, above = formula.evaluate(point | moved)[0]
        first_order = abs(result.sensitivities[place]) * u
        second_order = abs((above - result.value) + (below - result.value)) / 2
        if first_order == 0 or first_order < 1e-6 * second_order:  # COS(PI()/2) is 0 only up to rounding
            flat.append(name)
        elif not second_order <= max(first_order, result.sd) / 3 + 4 * EPS * abs(result.value):
            bending.append(name)
    for note, names in ((_UNUSED, unused), (_ZERO_SLOPE, flat), (_BENDS, bending)):
        if names:
            notes.add(note.format(names=listing(names)))


def _note_degrees(formula: Formula, point: dict[str, float]) -> None:
    """Note an input that stands as an angle of more than a full turn."""
    for node in walk(formula.tree):
        match node:
            case Call("SIN" | "COS" | "TAN" as function, (Name(name) | Binary("/", Name(name), Number(2)),)):
                if abs(point[name]) > 2 * math.pi:
                    notes.add(_RADIANS.format(angle=point[name], function=function))


def _split_covariance(cov: Floats, n: int) -> tuple[Floats, Floats]:
    """Standard uncertainties and the correlation matrix."""
    if cov.shape != (n, n):
        raise InputError(_COV_SHAPE.format(n=n))
    u = np.sqrt(cov.diagonal())
    correlation = np.where(cov == 0, 0.0, cov / u / u[:, None])
    symmetric = np.isfinite(correlation).all() and np.allclose(correlation, correlation.T, rtol=0, atol=1e-6)
    if not symmetric or np.linalg.eigvalsh(correlation).min(initial=0.0) < -1e-6:
        raise MathError(_NOT_COV)
    return u, correlation
