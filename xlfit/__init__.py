"""Least squares for people who work in spreadsheets."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from xlfit.api import (
        chauvenet,
        compare_forms,
        fit_curve,
        fit_formula,
        fit_line,
        fit_poly,
        fit_regression,
        fit_york,
        grubbs,
        mean_uncertainty,
    )
    from xlfit.batch.recalc import recalc
    from xlfit.core.calibration import control_range, detection_limit, inverse, quantification_limit
    from xlfit.core.fit import Fit
    from xlfit.core.rounding import format_result, round_result
    from xlfit.core.uncertainty import propagate
    from xlfit.errors import InputError, MathError, XlfitError
    from xlfit.registry import call
    from xlfit.values import CellError

__all__ = [
    "CellError",
    "Fit",
    "InputError",
    "MathError",
    "XlfitError",
    "call",
    "chauvenet",
    "compare_forms",
    "control_range",
    "detection_limit",
    "fit_curve",
    "fit_formula",
    "fit_line",
    "fit_poly",
    "fit_regression",
    "fit_york",
    "format_result",
    "grubbs",
    "inverse",
    "mean_uncertainty",
    "propagate",
    "quantification_limit",
    "recalc",
    "round_result",
]

# Each name is imported on first use, from the first of these that has it, so that nothing loads before it is needed.
_HOMES = (
    "errors",
    "values",
    "registry",
    "api",
    "core.rounding",
    "core.calibration",
    "core.uncertainty",
    "batch.recalc",
)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'xlfit' has no attribute {name!r}")
    homes = (vars(import_module(f"xlfit.{home}")) for home in _HOMES)
    globals()[name] = value = next(home[name] for home in homes if name in home)
    return value


def __dir__() -> list[str]:
    return __all__
