"""The ways in which a lab's readings become a result."""

from xlfit.reports.methods.base import Method
from xlfit.reports.methods.calibration import Calibration
from xlfit.reports.methods.control import Control
from xlfit.reports.methods.curve import Curve
from xlfit.reports.methods.formula import AnyFormula
from xlfit.reports.methods.line import Line
from xlfit.reports.methods.regression import Regression

METHODS: dict[str, type[Method]] = {
    "line": Line,
    "formula": AnyFormula,
    "calibration": Calibration,
    "control": Control,
    "curve": Curve,
    "regression": Regression,
}
