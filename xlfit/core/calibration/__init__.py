"""Calibration: fitting a curve to standards, whose x are known, and reading it backwards.

crossings   where a curve takes a given value
unknowns    each sample's x, with its uncertainty
limits      detection limits and the control range of a line
"""

from dataclasses import dataclass

from xlfit.core.checks import Checks, examine
from xlfit.core.fitters import MODELS, fitter_for
from xlfit.core.linearity import fails
from xlfit.core.sample import Sample


@dataclass(frozen=True, kw_only=True)
class Standards(Checks):
    """A calibration curve with its checks. `model` is the name of the one that was fitted, or else its formula."""

    model: str


def fit_standards(sample: Sample, model: str = "line") -> Standards:
    """Fit a named model or a formula. "auto" is the line unless Mandel's test fails, and then the quadratic."""
    name = model.strip().lower()
    fitter = fitter_for("line" if name == "auto" else model)
    checks = examine(fitter(sample), fitter)
    if name == "auto" and fails(checks.mandel):
        return fit_standards(sample, "quadratic")
    return Standards(**vars(checks), model="line" if name == "auto" else name if name in MODELS else model)
