"""Computing a workbook's formulas. Whatever is not known to come out as in Excel is refused, never guessed.

1. `evaluation` is the entry, and finds out where dynamic arrays spill. `scope` says what names, tables and whole
   columns mean in this workbook.
2. `formulas` turns each formula into a Python function of the workbook's `cells`. `signatures` lists the worksheet
   functions that are computed and the kind of each argument; those that take or give ranges are in `references`.
3. `run` computes each formula after those that it reads.
4. `calls` converts a function's arguments (`values`) and repeats it over `arrays`.

formualizer, here called the library, parses the formulas and computes single functions. Those that it lacks or gets
wrong, and those too common to be worth the journey, are in `overrides`.
"""

from xlfit.workbook.engine.evaluation import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
