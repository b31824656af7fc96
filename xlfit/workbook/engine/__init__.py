"""Computing a workbook's formulas with formualizer. Every way round a defect of that engine lies in this package.

Each formula is rewritten (`rewrite`) into one that the engine is known to get right, with the help of functions
written in Python (`overrides`, `callbacks`). Whatever is not known to come out right is refused, never guessed.
"""

from xlfit.workbook.engine.evaluation import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
