"""Declaring the registry's functions to xlwings, for Excel on Windows and for xlwings Lite alike."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

import xlwings as xw

from xlfit.registry import Function, call, functions
from xlfit.values import Result

ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A")
NEWER_ERRORS = ("#GETTING_DATA", "#SPILL!", "#CONNECT!", "#BLOCKED!", "#UNKNOWN!", "#FIELD!", "#CALC!")


def declare_all(
    module: str, read: Callable[[Any], object], write: Callable[[Result], object], **options: object
) -> dict[str, Callable[..., object]]:
    """An xlwings function for each worksheet function, by name, to go into the namespace of `module`.

    xlwings converts arguments and result by `options`; `read` and `write` do the rest.
    """

    def declare(function: Function) -> Callable[..., object]:
        def udf(*args):  # type: ignore[no-untyped-def]  # xlwings would take annotations for converters
            return write(call(function.name, *map(read, args)))

        udf.__name__ = udf.__qualname__ = function.name
        udf.__module__ = module
        udf.__doc__ = function.summary.en
        defaults = {param.name: None if param.optional else Parameter.empty for param in function.params}
        parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=defaults[name]) for name in defaults]
        udf.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        for param in function.params:
            xw.arg(param.name, doc=param.help.en, **options)(udf)
        return xw.func(xw.ret(**options)(udf))

    return {name: declare(function) for name, function in functions().items()}
