"""From a model's name, or a formula, to the function that fits it to any points."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from xlfit.core.curves import FORMS, fit_curve
from xlfit.core.fit import Fit
from xlfit.core.linear import fit_linear
from xlfit.core.logistic import LOGISTIC_FORMULAS, fit_logistic
from xlfit.core.sample import Sample
from xlfit.errors import InputError
from xlfit.text import Text, listing

if TYPE_CHECKING:
    from xlfit.core.nonlinear import Start

Fitter: TypeAlias = Callable[[Sample], Fit]

_DEGREES = {"line": 1, "quadratic": 2, "parabola": 2}
_POLYNOMIAL = re.compile(r"poly([1-9][0-9]?)")

_UNKNOWN = Text(
    'model "{name}" is neither a formula nor one of: line, poly2, poly3, …, {names}.',
    "model “{name}” 既不是公式，也不是下列之一：line、poly2、poly3、…、{names}。",
)
_NO_ORIGIN = Text(
    "Only a line, a regression or a polynomial can be put through the origin.",
    "只有直线、多元回归和多项式可以过原点拟合。",
)
_NO_START = Text("Only a formula takes starting values.", "只有公式拟合才需要初值。")
_ONE_X = Text('model "{name}" needs an x of one column.', "model “{name}” 要求 x 只有一列。")


def fitter_for(model: str = "line", origin: bool = False, start: "Start | None" = None) -> Fitter:
    """`model` is "line" (a regression where x has several columns), "poly2" and so on, a curve's name, or a formula."""
    name = model.strip().lower()
    polynomial = _POLYNOMIAL.fullmatch(name)
    degree = int(polynomial[1]) if polynomial else _DEGREES.get(name)
    if origin and not degree:
        raise InputError(_NO_ORIGIN)
    if name in LOGISTIC_FORMULAS and not start:
        return partial(fit_logistic, name=name)  # which finds its own start
    if not degree and name not in FORMS:
        return _formula_fitter(LOGISTIC_FORMULAS.get(name, model), start)
    if start is not None and len(start):
        raise InputError(_NO_START)
    if degree == 1:
        return partial(fit_linear, origin=origin)

    def fit_in_one_x(sample: Sample) -> Fit:
        if sample.x.shape[1] != 1:
            raise InputError(_ONE_X.format(name=name))
        return fit_linear(sample, origin, degree) if degree else fit_curve(sample, name)

    return fit_in_one_x


def _formula_fitter(formula: str, start: "Start | None") -> Fitter:
    from xlfit.core.any_formula import fit_formula  # most workbooks never need the nonlinear solver

    if re.fullmatch(r"[\w ]+", formula):
        raise InputError(_UNKNOWN.format(name=formula, names=listing([*FORMS, *LOGISTIC_FORMULAS])))
    return partial(fit_formula, formula=formula, start=start)
