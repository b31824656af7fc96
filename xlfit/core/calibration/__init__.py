"""Calibration: fitting a curve to standards, and reading it backwards.

standards   the curve through the standards: a line, a quadratic, a logistic curve or a formula
crossings   where a curve takes a given value
unknowns    each sample's x, with its uncertainty
limits      detection limits and the control range of a line
"""

from xlfit.core.calibration.limits import control_range, detection_limit, quantification_limit
from xlfit.core.calibration.standards import Standards, fit_standards
from xlfit.core.calibration.unknowns import (
    Unknown,
    Unknowns,
    inverse,
    read_unknowns,
    recovery,
    x_intercept,
    x_intercept_sd,
)

__all__ = [
    "Standards",
    "Unknown",
    "Unknowns",
    "control_range",
    "detection_limit",
    "fit_standards",
    "inverse",
    "quantification_limit",
    "read_unknowns",
    "recovery",
    "x_intercept",
    "x_intercept_sd",
]
