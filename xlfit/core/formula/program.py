"""Computing chosen nodes of a graph, many times over."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from xlfit.core.formula.graph import Graph
from xlfit.core.formula.operations import OPERATIONS

# A NumPy number, or an array of any shape that broadcasts with the others.
Value = Any
# What to compute, from which slots (the second is -1 for a function of one argument), into which slot.
_Step = tuple[Callable[..., Value], int, int, int]


class Program:
    """The steps that lead to `outputs`. Those that need none of the `varying` inputs are taken once, in `prepare`.

    The varying inputs must be the graph's first. The caller silences NumPy's warnings.
    """

    def __init__(self, graph: Graph, outputs: Sequence[int], varying: Sequence[str]) -> None:
        needed = set(outputs)
        for index in range(max(outputs, default=0), -1, -1):
            if index in needed:
                needed.update(graph.nodes[index][1])
        self._outputs = outputs
        self._count = len(varying)
        self._formula_size = graph.formula_size
        self._blank: list[Value] = [graph.numbers.get(index) for index in range(len(graph.nodes))]
        self._once: list[_Step] = []
        self._each: list[_Step] = []
        for index in sorted(needed):
            operation, arguments = graph.nodes[index]
            if arguments:
                steps = self._once if graph.uses[index].isdisjoint(varying) else self._each
                steps.append((OPERATIONS[operation].compute, arguments[0], (*arguments, -1)[1], index))

    def __len__(self) -> int:
        """The number of steps in one `run`."""
        return len(self._each)

    def prepare(self, fixed: Sequence[Value]) -> list[Value]:
        """The slots for `run`, given the inputs that do not vary."""
        slots = self._blank.copy()
        slots[self._count : self._count + len(fixed)] = fixed
        self._take(self._once, slots, limits=False)
        return slots

    def run(self, prepared: list[Value], varying: Sequence[Value], limits: bool = False) -> list[Value]:
        """The outputs.

        With `limits`, 0·∞ and its like count as 0 within a derivative. That is their limit where a term has
        vanished or saturated: x^b at x = 0, or a logistic curve whose EXP has overflowed.
        """
        slots = prepared.copy()
        slots[: self._count] = varying
        self._take(self._each, slots, limits)
        return [slots[index] for index in self._outputs]

    def _take(self, steps: list[_Step], slots: list[Value], limits: bool) -> None:
        for compute, first, second, target in steps:
            slots[target] = compute(slots[first]) if second < 0 else compute(slots[first], slots[second])
            if limits and second >= 0 and target >= self._formula_size:
                # A NaN that came in, such as the logarithm of a negative base, is no limit and stays.
                arose = np.isnan(slots[target]) & ~np.isnan(slots[first]) & ~np.isnan(slots[second])
                slots[target] = np.where(arose, 0.0, slots[target])
