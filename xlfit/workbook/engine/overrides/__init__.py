"""Built-in functions written in Python: those that the library lacks or gets wrong, and the most common.

Each gets its arguments converted as `signatures` lists them, and need not care about arrays in place of single values.
"""

from xlfit.workbook.engine.overrides import lookups, maths, statistics, texts

OVERRIDES = lookups.FUNCTIONS | maths.FUNCTIONS | statistics.FUNCTIONS | texts.FUNCTIONS
