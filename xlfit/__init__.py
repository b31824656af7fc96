"""Least squares for people who work in spreadsheets."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

if TYPE_CHECKING:
    from xlfit.api import *  # noqa: F403
    from xlfit.batch.recalc import recalc as recalc
    from xlfit.core.calibration.limits import control_range as control_range
    from xlfit.core.calibration.limits import detection_limit as detection_limit
    from xlfit.core.calibration.limits import quantification_limit as quantification_limit
    from xlfit.core.calibration.unknowns import inverse as inverse
    from xlfit.core.fit import Fit as Fit
    from xlfit.core.rounding import format_result as format_result
    from xlfit.core.rounding import round_result as round_result
    from xlfit.core.uncertainty import propagate as propagate
    from xlfit.errors import InputError as InputError
    from xlfit.errors import MathError as MathError
    from xlfit.errors import XlfitError as XlfitError
    from xlfit.registry import call as call
    from xlfit.values import CellError as CellError

# The same names again: each is imported on first use, so that a command starts without what it does not need.
_NAMES = {
    "api": "agree calibrate chauvenet compare_forms differences grubbs linearity mean_uncertainty procedure "
    "fit_curve fit_formula fit_groups fit_line fit_poly fit_regression fit_york fit_robust",
    "batch.recalc": "recalc",
    "core.calibration.limits": "control_range detection_limit quantification_limit",
    "core.calibration.unknowns": "inverse",
    "core.fit": "Fit",
    "core.rounding": "format_result round_result",
    "core.uncertainty": "propagate",
    "errors": "InputError MathError XlfitError",
    "registry": "call",
    "values": "CellError",
}
_HOMES = {name: f"xlfit.{module}" for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'xlfit' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return __all__
