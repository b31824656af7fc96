"""The ways in which a lab's readings become a result. Each is one file here, and is found because it lies there."""

import importlib
import pkgutil

from xlfit.labs.methods.base import METHODS, Method

__all__ = ["METHODS", "Method"]

# A method enters METHODS when its file is imported.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
