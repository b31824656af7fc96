"""The named models, and the way from a name or a formula to the function that fits it to any points."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from xlfit.core.curves import FORMS, fit_curve
from xlfit.core.fit import Fit
from xlfit.core.linear import fit_linear
from xlfit.core.logistic import LOGISTIC_FORMULAS, fit_logistic
from xlfit.core.sample import ONE_X, Sample
from xlfit.errors import InputError
from xlfit.text import Text, listing

if TYPE_CHECKING:
    from xlfit.core.nonlinear.start import Start

Fitter: TypeAlias = Callable[[Sample], Fit]


@dataclass(frozen=True)
class NamedModel:
    """A polynomial of some `degree`, a curve that is made straight, or a nonlinear one that finds its own start."""

    equation: str
    fit: Fitter
    formula: str
    degree: int = 0
    is_nonlinear: bool = False


def _polynomial(degree: int, formula: str = "") -> NamedModel:
    formula = formula or "a0+a1*x" + "".join(f"+a{power}*x^{power}" for power in range(2, degree + 1))
    return NamedModel("", partial(fit_linear, degree=degree), formula, degree)


MODELS = {
    "line": _polynomial(1, "a+b*x"),
    **dict.fromkeys(("quadratic", "parabola"), _polynomial(2, "a+b*x+c*x^2")),
    **{f"poly{degree}": _polynomial(degree) for degree in range(1, 100)},
    **{name: NamedModel(form.equation, partial(fit_curve, name=name), form.formula) for name, form in FORMS.items()},
    **{
        name: NamedModel(f"y = {law}", partial(fit_logistic, name=name), law, is_nonlinear=True)
        for name, law in LOGISTIC_FORMULAS.items()
    },
}

_UNKNOWN = Text(
    'model "{name}" is neither a formula nor one of: line, poly2, poly3, …, {names}.',
    "model “{name}” 既不是公式，也不是下列之一：line、poly2、poly3、…、{names}。",
)
_NO_ORIGIN = Text(
    "Only a line, a regression or a polynomial can be put through the origin.",
    "只有直线、多元回归和多项式可以过原点拟合。",
)
_NO_START = Text("Only a formula takes starting values.", "只有公式拟合才需要初值。")


def fitter_for(model: str = "line", origin: bool = False, start: "Start | None" = None) -> Fitter:
    """`model` is "line" (a regression where x has several columns), "poly2" and so on, a curve's name, or a formula."""
    name = model.strip().lower()
    named = MODELS.get(name)
    if origin and not (named and named.degree):
        raise InputError(_NO_ORIGIN)
    if named is None or (named.is_nonlinear and start):
        if named is None and re.fullmatch(r"[\w -]+", model) and not re.search(r"\bx\d*\b", name):
            curves = listing(name for name, each in MODELS.items() if not each.degree)
            raise InputError(_UNKNOWN.format(name=model, names=curves))
        from xlfit.core.any_formula import fit_formula  # most workbooks never need the nonlinear solver

        return partial(fit_formula, formula=named.formula if named else model, start=start)
    if start is not None and len(start):
        raise InputError(_NO_START)
    if named.degree == 1:
        return partial(fit_linear, origin=origin)

    def fit_in_one_x(sample: Sample) -> Fit:
        if sample.x.shape[1] != 1:
            raise InputError(ONE_X.format(name=f'model "{name}"'))
        return fit_linear(sample, origin, named.degree) if origin else named.fit(sample)

    return fit_in_one_x


def formula_of(model: str) -> str:
    """A named model's formula; any other model is its own."""
    named = MODELS.get(model.strip().lower())
    return named.formula if named else model
