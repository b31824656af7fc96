"""The ways in which a lab's readings become a result. Each is one file here, and nothing outside it names it."""

import importlib
import pkgutil

from xlfit.labs.methods.base import METHODS, Method

__all__ = ["METHODS", "USUAL_METHOD", "Method"]

# A method enters METHODS when its file is imported.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

[USUAL_METHOD] = (name for name, method in METHODS.items() if vars(method).get("is_usual"))
