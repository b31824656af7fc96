"""The figures of a fit in Python; `fitting.Part` lists them."""

import math

import numpy as np

from xlfit.core.calibration import detection_limit, quantification_limit
from xlfit.core.fit import Fit
from xlfit.core.linearity import mandel
from xlfit.core.outliers import Rule
from xlfit.core.sample import plain_sums
from xlfit.core.sums import weighted_sums
from xlfit.labs.fitting import LIMITS_METHOD, Part
from xlfit.labs.measured import Measured


def part_of(fit: Fit, wanted: Part, measured: Measured) -> float:
    """NaN, or a MathError, where the fit has no such figure."""
    profile, part = measured.profile, wanted.part
    if part.startswith(("sum_w", "sw")):
        return weighted_sums(fit.sample)[part]
    if part.startswith(("sum_", "sx", "sy")):
        return plain_sums(fit.sample)[part]
    match part:
        case "r0":
            return fit.r0(profile.alpha)
        case "f_critical":
            return fit.f_critical(profile.alpha)
        case "k":
            rule = Rule(profile.outlier_rule)
            return math.nan if rule.studentizes else rule.limit(fit.n, fit.dof, fit.sample.absolute)
        case "worst":
            return float(np.abs(fit.residuals).max()) / fit.s if fit.s else math.nan
        case "has_weights":
            return float(fit.sample.sigma is not None)
        case "mandel_f" | "mandel_p":
            test = mandel(fit)
            return float(getattr(test, part.removeprefix("mandel_"))) if test else math.nan
        case "lod":
            return detection_limit(fit, measured.chosen(LIMITS_METHOD))
        case "loq":
            return quantification_limit(fit, measured.chosen(LIMITS_METHOD))
    figure = getattr(fit, part)
    if figure is None or max(wanted.index, default=0) > len(fit.names):
        return math.nan
    return float(np.asarray(figure)[tuple(place - 1 for place in wanted.index)])
