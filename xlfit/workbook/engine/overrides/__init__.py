"""Built-in functions written in Python: those that the library lacks or gets wrong, and the most common.

Each gets its arguments converted as `signatures` lists them, and need not care about arrays in place of single values.
"""

from collections.abc import Callable

from xlfit.workbook.engine.arrays import Raw
from xlfit.workbook.engine.overrides import logic, lookups, maths, statistics, texts

OVERRIDES: dict[str, Callable[..., Raw]] = {
    name: function
    for module in (logic, lookups, maths, statistics, texts)
    for name, function in module.FUNCTIONS.items()
}
