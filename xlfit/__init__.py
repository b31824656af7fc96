"""Least squares for people who work in spreadsheets."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from xlfit.errors import InputError, MathError, XlfitError
    from xlfit.registry import call
    from xlfit.values import CellError

__all__ = ["CellError", "InputError", "MathError", "XlfitError", "call"]

# Each name is imported on first use, so that a command starts without what it does not need.
_HOMES = {
    "xlfit.errors": ("InputError", "MathError", "XlfitError"),
    "xlfit.registry": ("call",),
    "xlfit.values": ("CellError",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(module), name)
            return value
    raise AttributeError(f"module 'xlfit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
