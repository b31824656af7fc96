"""Computing a workbook's formulas with formualizer, here called the engine. Every way round its defects lies here.

Whatever is not known to come out as in Excel is refused, never guessed. A workbook takes this path:

1. `evaluation` is the entry, and computes a lone LSQ_ call itself. `scope` says what names, tables and whole columns
   mean in this workbook.
2. `plan` has each formula rewritten (`rewrite`, from the pieces in `code`) into one that the engine gets right.
   `signatures` lists the functions that are computed, and the kind of each argument.
3. `run` hands the plan to the engine, which finds the order of the cells and computes them.
4. Meanwhile it calls back into Python (`callbacks`): to convert an argument or compute over an array (`values`), and
   for the functions that it lacks or gets wrong (`overrides`).

So `=LEN(A1)` reaches the engine as `LEN(XL.AS("S0!B1","t",S0!A1))`: B1 of the first sheet asks for A1 as text.
"""

from xlfit.workbook.engine.evaluation import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
