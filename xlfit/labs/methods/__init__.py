"""The ways in which a lab's readings become a result. Each is one file here, and nothing outside it names it."""

import importlib
import pkgutil

from xlfit.labs.methods.base import METHODS, Method
from xlfit.labs.schema import Section

__all__ = ["METHODS", "Method", "method_named"]

# A method enters METHODS when its file is imported.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def method_named(table: Section) -> str:
    """The method that a lab file asks for. The usual one gives way to another whose own key is there."""
    [usual] = (name for name, method in METHODS.items() if vars(method).get("is_usual"))
    asked: str = table.option("method", METHODS) or usual
    implied = (name for name, method in METHODS.items() if method.implied_by in table.values)
    return next(implied, usual) if asked == usual else asked
