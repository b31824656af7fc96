"""The Python interface. Data are sequences or arrays, given by keyword and read by the same rules as cells."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from xlfit.cells.block import Block, read_block, read_flags
from xlfit.cells.lists import numbers_in
from xlfit.cells.options import read_chance, read_count, read_sigma
from xlfit.cells.points import Points, read_points, read_york_points
from xlfit.core import curves, outliers, uncertainty, york
from xlfit.core.arrays import Flags
from xlfit.core.fit import Fit
from xlfit.core.linear import fit_linear, quick_line
from xlfit.core.sample import Sample
from xlfit.errors import InputError
from xlfit.registry import MISSING

# A sequence or array of numbers, in which None is a gap. Several variables are one row of numbers a point.
Data: TypeAlias = Any

_FLOAT = np.dtype(float)


def fit_line(*, x: Data, y: Data, keep: Data = None, sigma: Data = None, origin: bool = False) -> Fit:
    """Fit y = a + bx.

    `keep` has a flag for each point. `sigma` is each y's absolute standard uncertainty, one for all, or a relative
    weighting: "1/x", "1/x^2", "1/y" or "1/y^2". `origin` fits with no intercept.
    """
    plain = keep is None and sigma is None and not origin and type(x) is type(y) is np.ndarray
    if plain and x.dtype is y.dtype is _FLOAT and x.ndim == 1 and x.shape == y.shape:
        # The short cut declines NaN and infinity, so such arrays need no reading.
        x, y = x.copy(), y.copy()
        if solution := quick_line(x, y):
            return Fit(Sample(y, x[:, None]), solution)
    return fit_linear(_points(x, y, keep, sigma).sample, origin)


def fit_regression(*, x: Data, y: Data, keep: Data = None, sigma: Data = None, origin: bool = False) -> Fit:
    """Fit y = a0 + a1·x1 + … + am·xm, with a column of `x` for each variable."""
    return fit_linear(_points(x, y, keep, sigma, several_x=True).sample, origin)


def fit_poly(*, x: Data, y: Data, degree: int, keep: Data = None, sigma: Data = None, origin: bool = False) -> Fit:
    """Fit y = a0 + a1·x + … up to the power `degree`."""
    return fit_linear(_points(x, y, keep, sigma).sample, origin, _needed(read_count(degree, "degree"), "degree"))


def fit_curve(*, x: Data, y: Data, model: str, keep: Data = None, sigma: Data = None) -> Fit:
    """Fit a curve made straight: power, exp, exp_inverse, log, inverse, hyperbola or logistic."""
    return curves.fit_curve(_points(x, y, keep, sigma).sample, model.strip().lower())


def compare_forms(*, x: Data, y: Data, keep: Data = None) -> list[curves.Candidate]:
    """The line, the parabola and the curves of `fit_curve`, from the least scatter in y to the most."""
    return curves.compare_forms(_points(x, y, keep).sample)


def fit_formula(
    *,
    x: Data,
    y: Data,
    formula: str,
    start: Sequence[float] | Mapping[str, float] | None = None,
    keep: Data = None,
    sigma: Data = None,
) -> Fit:
    """Fit any formula, such as "a*EXP(-x/tau)+c". Without `start` it finds its own, the same each time."""
    from xlfit.core import any_formula  # most programs never need the nonlinear solver

    return any_formula.fit_formula(_points(x, y, keep, sigma, several_x=True).sample, formula, start)


def fit_york(*, x: Data, y: Data, sigma_x: Data, sigma_y: Data, rho: Data = None, keep: Data = None) -> Fit:
    """Fit y = a + bx with errors in both variables, which `rho` may correlate."""
    points = read_york_points(
        _block(y, "y"),
        _block(x, "x"),
        _block(sigma_y, "sigma_y"),
        _block(sigma_x, "sigma_x"),
        read_block(rho, "rho"),
        read_flags(keep, "keep"),
    )
    return york.fit_york(points.sample, *points.further_used)


def chauvenet(
    *, y: Data, x: Data = None, repeat: bool = True, keep: Data = None, sigma: Data = None, origin: bool = False
) -> Flags:
    """A flag for each point, to pass as `keep`: False for a gap or a gross error by Chauvenet's criterion."""
    return _kept(_points(x, y, keep, sigma, several_x=True, optional_x=True), outliers.Rule(), origin, repeat)


def grubbs(
    *, y: Data, x: Data = None, alpha: float = 0.05, keep: Data = None, sigma: Data = None, origin: bool = False
) -> Flags:
    """The same flags by Grubbs's test."""
    rule = outliers.Rule("grubbs", _needed(read_chance(alpha, "alpha"), "alpha"))
    return _kept(_points(x, y, keep, sigma, several_x=True, optional_x=True), rule, origin)


def mean_uncertainty(readings: Data, *, limit: float = 0.0, level: float | None = None) -> float:
    """The uncertainty of a mean: type A combined with type B = limit/√3; standard, or expanded to `level`."""
    return uncertainty.mean_uncertainty(numbers_in(_block(readings, "readings"))[0], limit, read_chance(level, "level"))


def _kept(points: Points, rule: outliers.Rule, origin: bool, repeat: bool = True) -> Flags:
    flags = np.zeros(len(points.every_x), dtype=bool)
    flags[points.used] = outliers.kept(points.sample, rule, origin, repeat)
    return flags


def _needed(value: Any, name: str) -> Any:
    if value is None:
        raise InputError(MISSING.format(name=name))
    return value


def _block(cells: Data, name: str) -> Block:
    block: Block = _needed(read_block(cells, name), name)
    return block


def _points(
    x: Data, y: Data, keep: Data, sigma: Data = None, *, several_x: bool = False, optional_x: bool = False
) -> Points:
    return read_points(
        _block(y, "y"),
        None if x is None and optional_x else _block(x, "x"),
        None if keep is None else read_flags(keep, "keep"),
        None if sigma is None else read_sigma(sigma, "sigma"),
        several_x=several_x,
    )
