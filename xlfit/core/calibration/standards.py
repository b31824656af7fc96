"""The calibration curve through the standards, whose x are known."""

import re
from dataclasses import dataclass
from functools import partial

from xlfit.core.checks import Checks, examine
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter, fitter_for
from xlfit.core.linear import fit_linear
from xlfit.core.linearity import fails
from xlfit.core.logistic import LOGISTIC_FORMULAS, fit_logistic
from xlfit.core.sample import Sample
from xlfit.errors import InputError
from xlfit.text import Text, listing

FORMULAS = {"line": "a+b*x", "quadratic": "a+b*x+c*x^2", **LOGISTIC_FORMULAS}
MODELS = (*FORMULAS, "auto")

_UNKNOWN = Text(
    'model "{name}" is neither a formula in x nor one of: {names}.',
    "model “{name}” 既不是含 x 的公式，也不是下列之一：{names}。",
)


@dataclass(frozen=True)
class Standards:
    """A calibration curve. `model` is the name of the one that was fitted, or else its formula."""

    model: str
    checks: Checks

    @property
    def fit(self) -> Fit:
        return self.checks.fit

    @property
    def formula(self) -> str:
        return FORMULAS.get(self.model, self.model)


def fit_standards(sample: Sample, model: str = "line") -> Standards:
    """Fit one of the `MODELS`, or a formula. "auto" is the line unless Mandel's test fails, and then the quadratic."""
    name, fitter = model.strip().lower(), calibration_fitter(model)
    checks = examine(fitter(sample), fitter)
    if name == "auto":
        return fit_standards(sample, "quadratic") if fails(checks.mandel) else Standards("line", checks)
    return Standards(name if name in FORMULAS else model, checks)


def calibration_fitter(model: str) -> Fitter:
    """The function that fits this model to any standards. For "auto" it fits the line, which is tried first."""
    name = model.strip().lower()
    if name in ("line", "auto"):
        return fit_linear
    if name == "quadratic":
        return partial(fit_linear, degree=2)
    if name in LOGISTIC_FORMULAS:
        return partial(fit_logistic, name=name)
    if re.fullmatch(r"[\w -]+", model):
        raise InputError(_UNKNOWN.format(name=model, names=listing(MODELS)))
    return fitter_for(model)
