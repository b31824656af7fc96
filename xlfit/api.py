"""The Python interface. Data are sequences or arrays, given by keyword and read by the same rules as cells."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from xlfit.cells.block import read_block, read_flags
from xlfit.cells.lists import numbers_in, read_groups, read_names, read_sample_rows
from xlfit.cells.options import choice, read_chance, read_count, read_positive, read_sigma, read_text
from xlfit.cells.points import DataPoints, read_grouped, read_points, read_york_points
from xlfit.core import agreement, curves, outliers, robust, uncertainty, york
from xlfit.core.arrays import Flags, Floats
from xlfit.core.calibration import fit_standards
from xlfit.core.calibration.unknowns import Unknowns, read_unknowns, recovery
from xlfit.core.checks import fit_with
from xlfit.core.differences import PairedDifferences, successive_differences
from xlfit.core.findings import check_findings, findings
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter, fitter_for
from xlfit.core.linear import fit_linear, quick_line
from xlfit.core.linearity import FTest, fails, lack_of_fit, mandel
from xlfit.core.procedure import Procedure, run_procedure
from xlfit.core.sample import AUTO, Sample
from xlfit.errors import InputError
from xlfit.registry import MISSING
from xlfit.text import Text

if TYPE_CHECKING:
    from xlfit.core.groups import Groups
    from xlfit.core.nonlinear.start import Start

# A sequence or array of numbers, in which None is a gap. Several variables are one row of numbers a point.
Data: TypeAlias = Any

_Value = TypeVar("_Value")
_FLOAT = np.dtype(float)


# Fits


def fit_line(*, x: Data, y: Data, keep: Data = None, sigma: Data = None, origin: bool = False) -> Fit:
    """Fit y = a + bx, by making Σ((y − a − bx)/σ)² least. Then b = Sxy/Sxx and a = ȳ − b·x̄.

    `keep` has a flag for each point. `sigma` is each y's absolute standard uncertainty, or one for all; a relative
    weighting, "1/x", "1/x^2", "1/y" or "1/y^2"; or "auto", which weights or widens the uncertainties where the
    standard checks ask for it. `origin` fits with no intercept.

    >>> fit = xlfit.fit_line(x=[1, 2, 3, 4, 5], y=[2.1, 3.9, 6.2, 7.8, 10.1])
    >>> xlfit.format_result(fit.slope, fit.slope_sd)
    '1.990 ± 0.060'
    """
    plain = keep is None and sigma is None and not origin and type(x) is type(y) is np.ndarray
    if plain and x.dtype is y.dtype is _FLOAT and x.ndim == 1 and x.shape == y.shape:
        # The short cut declines NaN and infinity, so such arrays need no reading.
        x, y = x.copy(), y.copy()
        if solution := quick_line(x, y):
            return Fit(Sample(y, x[:, None]), solution)
    return _fit(partial(fit_linear, origin=origin), x, y, keep, sigma)


def fit_regression(*, x: Data, y: Data, keep: Data = None, sigma: Data = None, origin: bool = False) -> Fit:
    """Fit y = a0 + a1·x1 + … + am·xm, with a column of `x` for each variable. The rest is as in `fit_line`.

    >>> x = [[1, 0], [2, 1], [3, 0], [4, 1], [5, 0]]
    >>> xlfit.fit_regression(x=x, y=[2.1, 3.9, 6.2, 7.8, 10.1]).coef.round(2).tolist()
    [0.16, 1.99, -0.28]
    """
    return _fit(partial(fit_linear, origin=origin), x, y, keep, sigma, several_x=True)


def fit_poly(*, x: Data, y: Data, degree: int, keep: Data = None, sigma: Data = None, origin: bool = False) -> Fit:
    """Fit y = a0 + a1·x + … up to the power `degree`. The rest is as in `fit_line`.

    >>> xlfit.fit_poly(x=[0, 1, 2, 3], y=[1, 2, 5, 10], degree=2).coef.tolist()
    [1.0, 0.0, 1.0]
    """
    degree = _needed(read_count, degree, "degree")
    return _fit(partial(fit_linear, origin=origin, degree=degree), x, y, keep, sigma)


def fit_curve(*, x: Data, y: Data, model: str, keep: Data = None, sigma: Data = None) -> Fit:
    """Fit a curve as a line through transformed points, as y = a·e^(bx) becomes ln y = ln a + bx.

    `model` is power, exp, exp_inverse, log, inverse, hyperbola or logistic. The uncertainties are the line's, but wider
    if the scatter is more even in y or the readings bend; `sigma="none"` never widens them.

    >>> xlfit.fit_curve(x=[1, 2, 3, 4], y=[3, 12, 27, 48], model="power").coef.round(6).tolist()
    [3.0, 2.0]
    """
    model = _needed(read_text, model, "model")
    return _fit(fitter_for(model), x, y, keep, curves.usual_weighting(model) if sigma is None else sigma)


def compare_forms(*, x: Data, y: Data, keep: Data = None) -> list[curves.Candidate]:
    """The line, the parabola and the curves of `fit_curve`, from the least scatter σs in y to the most.

    >>> best, *others = xlfit.compare_forms(x=[1, 2, 3, 4, 5, 6], y=[10.1, 6.0, 3.7, 2.2, 1.4, 0.8])
    >>> best.name, round(best.fit.s, 3)
    ('exp', 0.059)
    """
    return curves.compare_forms(_points(x, y, keep).sample)


def fit_formula(
    *, x: Data, y: Data, formula: str, start: "Start | None" = None, keep: Data = None, sigma: Data = None
) -> Fit:
    """Fit any formula f, by making Σ((y − f(x))/σ)² least. Without `start` it finds its own, the same each time.

    `start` is a list in the parameters' alphabetical order. Or it maps a name to a value, or to (value, lower bound,
    upper bound), in which any may be None. Equal bounds fix a parameter.

    >>> x, y = [1, 2, 3, 4, 5, 6], [10.1, 6.0, 3.7, 2.2, 1.4, 0.8]
    >>> fit = xlfit.fit_formula(x=x, y=y, formula="a*EXP(-x/tau)")
    >>> fit.names, fit.coef.round(2).tolist()
    (('a', 'tau'), [16.69, 1.98])
    """
    fitter = fitter_for(_needed(read_text, formula, "formula"), start=_start(start))
    return _fit(fitter, x, y, keep, sigma, several_x=True)


def fit_york(*, x: Data, y: Data, sigma_x: Data, sigma_y: Data, rho: Data = None, keep: Data = None) -> Fit:
    """Fit y = a + bx with errors in both variables, which `rho` may correlate.

    The line makes Σ(y − a − bx)² / (σy² + b²σx² − 2bρσxσy) least (York et al., Am. J. Phys. 72, 367, 2004).

    >>> fit = xlfit.fit_york(x=[1, 2, 3, 4, 5], y=[2.1, 3.9, 6.2, 7.8, 10.1], sigma_x=0.1, sigma_y=0.2)
    >>> xlfit.format_result(fit.slope, fit.slope_sd)
    '1.993 ± 0.090'
    """
    given = {"y": y, "x": x, "sigma_y": sigma_y, "sigma_x": sigma_x}
    y, x, sigma_y, sigma_x = (_needed(read_block, cells, name) for name, cells in given.items())
    points = read_york_points(y, x, sigma_y, sigma_x, read_block(rho, "rho"), read_flags(keep, "keep"))
    return york.fit_york(points.sample, *points.further_used)


def differences(*, x: Data, y: Data) -> PairedDifferences:
    """The slope by successive differences: reading i is paired with i + ⌈n/2⌉, and the pairs' Δy/Δx are averaged.

    >>> result = xlfit.differences(x=[0, 2, 4, 6, 8, 10], y=[0.0, 1.1, 1.9, 3.2, 4.0, 4.9])
    >>> xlfit.format_result(result.slope, result.sd)
    '0.506 ± 0.015'
    """
    return successive_differences(_points(x, y, keep=None).sample)


def fit_robust(*, x: Data, y: Data, method: str = "mm", alpha: float = 0.05, keep: Data = None) -> robust.Coefficients:
    """A line or a regression that gross errors cannot pull away, by the `method` "mm" or "theil-sen".

    >>> xlfit.fit_robust(x=[1, 2, 3, 4, 5, 6], y=[2.1, 3.9, 6.2, 78, 10.1, 11.9]).coef.round(2).tolist()
    [0.1, 1.98]
    """
    method = str(_needed(choice(robust.ROBUST_METHODS), method, "method"))
    return robust.fit_robust(_points(x, y, keep, several_x=True).sample, method, _needed(read_chance, alpha, "alpha"))


def agree(
    *, x: Data, y: Data, method: str = "passing-bablok", alpha: float = 0.05, keep: Data = None, ratio: float = 1.0
) -> robust.Coefficients:
    """Compare two methods by "passing-bablok", "deming", "weighted-deming" or "bland-altman".

    >>> print(xlfit.agree(x=[1, 2, 3, 4, 5], y=[2.1, 3.9, 6.2, 7.8, 10.1], method="deming").finding)
    No constant difference is shown. They differ by a factor.
    """
    method, points = str(_needed(choice(agreement.AGREEMENT_METHODS), method, "method")), _points(x, y, keep)
    alpha, ratio = _needed(read_chance, alpha, "alpha"), _needed(read_positive, ratio, "ratio")
    return agreement.agree(points.sample, method, alpha, ratio, points.replicates)


def fit_groups(
    *,
    x: Data,
    y: Data,
    group: Data,
    model: str = "line",
    shared: Data = None,
    start: "Start | None" = None,
    keep: Data = None,
    sigma: Data = None,
) -> "Groups":
    """Fit one model to each `group`. The parameters that are `shared`, such as "a,d", are the same for all.

    >>> x, y = [1, 2, 3, 1, 2, 3], [2, 4.1, 6, 3, 5.1, 7]
    >>> xlfit.fit_groups(x=x, y=y, group=list("AAABBB"), shared="b").coef.round(2).tolist()
    [[0.03, 2.0], [1.03, 2.0]]
    """
    from xlfit.core.groups import Groups

    blocks = _needed(read_block, y, "y"), _needed(read_block, x, "x"), _needed(read_groups, group, "group")
    points = read_grouped(*blocks, read_flags(keep, "keep"), read_sigma(sigma, "sigma"))
    return Groups(*points, _needed(read_text, model, "model"), read_names(shared, "shared"), _start(start))


# Checks and gross errors


@dataclass(frozen=True, eq=False)
class ProcedureOutcome(Procedure):
    """What `procedure` found. Rows count from 1, as in a sheet. The `fit` is there also when the R0 check failed."""

    keep: Flags
    uneven: bool  # the scatter grows with the signal
    bends: bool  # the readings depart smoothly from the model: a bend, an S, a peak or a drift
    finding: Text  # all that in words; empty if there is nothing to say

    @property
    def suspect(self) -> int | None:
        """The first of the `suspects`."""
        return self.suspects[0] if self.suspects else None


def procedure(
    *,
    y: Data,
    x: Data = None,
    model: str = "line",
    start: "Start | None" = None,
    origin: bool = False,
    keep: Data = None,
    sigma: Data = None,
    rule: str = "chauvenet",
    alpha: float = 0.05,
    r0_alpha: float = 0.01,
) -> ProcedureOutcome:
    """The whole procedure: fit, check that |R| ≥ R0, reject the worst gross error, and go round again.

    Nothing is rejected on account of uneven scatter or a bend. `model` is "line", "poly2" and so on, a curve's name, or
    a formula with its `start`. `rule` is "chauvenet", "grubbs" (at `alpha`), "3sigma" or "none". With `sigma="auto"`
    the outcome's `fit` has weights, or wider uncertainties, where the checks ask for them.
    Without `x`, the y are repeated readings of one quantity.

    >>> milliamps = [0.00, 2.00, 4.01, 6.05, 7.85, 9.60, 11.83, 13.75, 16.02, 18.10, 19.94]
    >>> outcome = xlfit.procedure(x=range(11), y=milliamps)
    >>> outcome.passed, outcome.rejected, xlfit.format_result(outcome.fit.slope, outcome.fit.slope_sd)
    (True, [6], '1.996 ± 0.012')
    """
    fitter = fitter_for(_needed(read_text, model, "model"), origin and x is not None, _start(start))
    test = outliers.Rule(str(_needed(choice(outliers.RULES), rule, "rule")), _needed(read_chance, alpha, "alpha"))
    points = _points(x, y, keep, sigma, several_x=True, optional_x=True)
    done = run_procedure(points.sample, fitter, test, _needed(read_chance, r0_alpha, "r0_alpha"))
    flags, uneven, bends = points.flags(done.fit.sample.row_numbers), done.checks.uneven, done.checks.bends
    return ProcedureOutcome(**vars(done), keep=flags, uneven=uneven, bends=bends, finding=findings(done))


def chauvenet(
    *, y: Data, x: Data = None, repeat: bool = True, keep: Data = None, sigma: Data = None, origin: bool = False
) -> Flags:
    """A flag for each point, to pass as `keep`: False for a gap or a gross error by Chauvenet's criterion.

    The worst point goes if |v| > k·σs, where a normal error passes k with the chance 1/(2n). This is the bare rule;
    `procedure` first asks whether the rule suits the data.

    >>> xlfit.chauvenet(y=[5.1, 5.0, 4.9, 5.0, 5.1, 4.9, 7.0]).tolist()
    [True, True, True, True, True, True, False]
    """
    return _kept(x, y, keep, sigma, outliers.Rule(), origin, repeat)


def grubbs(
    *, y: Data, x: Data = None, alpha: float = 0.05, keep: Data = None, sigma: Data = None, origin: bool = False
) -> Flags:
    """The same flags by Grubbs's test, in which clean data lose a point in about `alpha` of cases.

    The worst studentized residual is tested at the level alpha/n (Grubbs, Technometrics 11, 1, 1969).

    >>> xlfit.grubbs(y=[5.1, 5.0, 4.9, 5.0, 5.1, 4.9, 7.0]).tolist()
    [True, True, True, True, True, True, False]
    """
    return _kept(x, y, keep, sigma, outliers.Rule("grubbs", _needed(read_chance, alpha, "alpha")), origin)


@dataclass(frozen=True, eq=False)
class Linearity:
    """What `linearity` found. A test has `f`, `p`, `dof1` and `dof2`, and is None where the data do not allow it."""

    fit: Fit
    mandel: FTest | None
    lack_of_fit: FTest | None
    bends: bool  # Mandel's test fails

    @property
    def recovery(self) -> Floats:
        """Each standard that was fitted, read back in % of its x; NaN for a blank."""
        return recovery(self.fit)


def linearity(*, x: Data, y: Data, alpha: float = 0.01, keep: Data = None, sigma: Data = None) -> Linearity:
    """Whether a straight line is enough.

    Mandel's test sets the line against the parabola, by F = (Q − Q′)/(Q′/(n − 3)) (ISO 8466-1). The test for lack of
    fit sets the line's misses against the scatter of replicates, and so needs some.

    >>> found = xlfit.linearity(x=[1, 2, 3, 4, 5, 6], y=[1.1, 3.9, 9.1, 15.9, 25.1, 35.9])
    >>> found.bends, round(found.mandel.f), found.lack_of_fit
    (True, 2042, None)
    """
    fit = _fit(fit_linear, x, y, keep, sigma)
    test = mandel(fit)
    return Linearity(fit, test, lack_of_fit(fit), bends=fails(test, _needed(read_chance, alpha, "alpha")))


# Calibration and stating a result


@dataclass(frozen=True, eq=False)
class Calibrated(Unknowns):
    """What `calibrate` found: the samples, and the name or formula of the `model` that they were read off."""

    model: str
    finding: Text  # what the checks found among the standards


def calibrate(
    *, y0: Data, x: Data, y: Data, model: str = "line", alpha: float = 0.05, keep: Data = None, sigma: Data = None
) -> Calibrated:
    """Fit a curve to the standards `x` and `y`, and read samples off it as `inverse` does.

    `y0` has a signal, or a row of replicates, for each sample. `model` is "line", "quadratic", "4pl", "5pl", a formula,
    or "auto": the line unless Mandel's test fails, and then the quadratic. The result's `x`, `sd` and `interval` have a
    row for each sample. That row is NaN where the curve never reaches the signal or reaches it twice, and
    `faults[index]` then says why. `sigma` is "auto" unless it is given; "none" is the plain fit.

    >>> samples = xlfit.calibrate(y0=[[3.0, 3.2], [9.0, 8.8]], x=[1, 2, 3, 4, 5], y=[2.1, 3.9, 6.2, 7.8, 10.1])
    >>> [xlfit.format_result(x, sd) for x, sd in zip(samples.x, samples.sd)]
    ['1.533 ± 0.091', '4.447 ± 0.091']
    """
    model = _needed(read_text, model, "model")
    readings, unreadable = read_sample_rows(_needed(read_block, y0, "y0"))
    if unreadable:
        raise unreadable[min(unreadable)]
    standards = fit_standards(_points(x, y, keep, AUTO if sigma is None else sigma).sample, model)
    unknowns = read_unknowns(standards.fit, readings, _needed(read_chance, alpha, "alpha"))
    return Calibrated(**vars(unknowns), model=standards.model, finding=check_findings(standards))


def mean_uncertainty(readings: Data, *, limit: float = 0.0, level: float | None = None) -> float:
    """The uncertainty of a mean, √(s²/n + limit²/3): standard, or expanded to `level` (JCGM 100:2008, the GUM).

    >>> round(xlfit.mean_uncertainty([0.601, 0.599, 0.602, 0.598], limit=0.004), 5)
    0.00248
    """
    numbers = numbers_in(_needed(read_block, readings, "readings"))[0]
    return uncertainty.mean_uncertainty(numbers, limit, read_chance(level, "level"))


# Reading the arguments


def _fit(fitter: Fitter, x: Data, y: Data, keep: Data, sigma: Data, several_x: bool = False) -> Fit:
    return fit_with(fitter, _points(x, y, keep, sigma, several_x=several_x).sample)


def _kept(x: Data, y: Data, keep: Data, sigma: Data, rule: outliers.Rule, origin: bool, repeat: bool = True) -> Flags:
    fitter = partial(fit_linear, origin=origin and x is not None)
    points = _points(x, y, keep, sigma, several_x=True, optional_x=True)
    sample = fit_with(fitter, points.sample).sample
    return points.flags(sample.row_numbers[outliers.kept(sample, rule, origin, repeat)])


def _needed(read: Callable[[Any, str], _Value | None], cells: object, name: str) -> _Value:
    """An argument that may not be empty."""
    value = read(cells, name)
    if value is None:
        raise InputError(MISSING.format(name=name))
    return value


def _start(start: "Start | float | None") -> "Start | None":
    """A lone number is the start of a formula's one parameter."""
    return [start] if isinstance(start, int | float) else start


def _points(
    x: Data, y: Data, keep: Data, sigma: Data = None, *, several_x: bool = False, optional_x: bool = False
) -> DataPoints:
    return read_points(
        _needed(read_block, y, "y"),
        None if x is None and optional_x else _needed(read_block, x, "x"),
        None if keep is None else read_flags(keep, "keep"),
        None if sigma is None else read_sigma(sigma, "sigma"),
        several_x=several_x,
    )
