"""Built-in functions that the engine lacks or gets wrong, written in Python.

Each takes the values that `signatures` lists for it and need not care about arrays in place of single values.
"""

from collections.abc import Callable

from xlfit.workbook.engine.overrides import lookups, maths, statistics, texts
from xlfit.workbook.engine.refusals import unsupported
from xlfit.workbook.engine.values import Raw, text, truth, whole

_ERRORS = ("#N", "#DIV", "#VALUE", "#REF")

OVERRIDES: dict[str, Callable[..., Raw]] = lookups.FUNCTIONS | maths.FUNCTIONS | statistics.FUNCTIONS | texts.FUNCTIONS

# The engine is right about a single value, but asking it for each element of an array would be slow.
OVER_ARRAYS: dict[str, Callable[..., Raw]] = maths.OVER_ARRAYS | {
    "IF": lambda test, yes, no=False: yes if truth(test) else no,
    "IFERROR": lambda value, fallback: fallback if type(value) is dict else value,
    "ISBLANK": lambda value: value is None,
    "ISERROR": lambda value: type(value) is dict,
    "ISNUMBER": lambda value: type(value) in (float, int),
    "ISTEXT": lambda value: type(value) is str,
    "LEN": lambda value: len(text(value)),
    "NOT": lambda value: not truth(value),
}


def _criterion(value: Raw) -> Raw:
    if type(value) is dict or (type(value) is str and value.lstrip("<>=").upper().startswith(_ERRORS)):
        raise unsupported("an error value as a criterion", "以错误值作为条件的计数或求和")
    return value


# What an argument of each kind in `signatures` goes through on its way to the engine, which is lax about them.
COERCIONS: dict[str, Callable[[Raw], Raw]] = {"i": whole, "t": text, "l": truth, "c": _criterion}
