"""Formulas in a cell's notation, with exact derivatives. They are parsed and never executed as code."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.formula.graph import Graph
from xlfit.core.formula.parser import PI_NAMES, read
from xlfit.core.formula.program import Program
from xlfit.core.formula.tokens import plain, tokenize
from xlfit.core.formula.tree import Binary, Call, Name, Negate, Node, Number, names_in

__all__ = ["Binary", "Call", "Formula", "Name", "Negate", "Node", "Number", "parse"]


@dataclass(frozen=True, eq=False)
class Formula:
    """A parsed formula. `names` are in natural alphabetical order (b2 before b10); D and d are two names."""

    text: str
    tree: Node
    names: tuple[str, ...]

    def find(self, typed: str) -> str | None:
        """The name that `typed` stands for: the same one, or else the only one that differs just in letter case."""
        name = plain(typed).strip()
        alike = [known for known in self.names if known.casefold() == name.casefold()]
        return name if name in alike else alike[0] if len(alike) == 1 else None

    def constant(self, name: str) -> float | None:
        """π or Euler's number, if the formula has `name` and reads it as that."""
        value = math.pi if name in PI_NAMES else math.e if name == "e" and name not in self.names else None
        return value if value and any(token.text == name for token in tokenize(self.text)) else None

    def evaluate(
        self, values: Mapping[str, float | Floats], wrt: Sequence[str] = (), *, limits: bool = False
    ) -> tuple[Floats, list[Floats]]:
        """The value and its derivative by each name in `wrt`, all in the shape that `values` broadcast to.

        `values` has every name. Where the formula is undefined the results are NaN or infinite, with no warning.
        So is a derivative at a corner, unless `limits` asks for what `Program.run` makes of it.
        """
        inputs = [np.asarray(values[name], dtype=np.float64) for name in self.names]
        program = _program(self, tuple(wrt))
        with np.errstate(all="ignore"):
            outputs = program.run(program.prepare(()), inputs, limits)
        shape = np.broadcast_shapes(*map(np.shape, values.values()))
        value, *derivatives = (np.full(shape, output) for output in outputs)
        return value, derivatives


@lru_cache(maxsize=256)
def parse(text: str) -> Formula:
    """Read a formula, or raise an InputError that names the place."""
    tree = read(text)
    return Formula(text, tree, tuple(sorted(names_in(tree), key=_natural)))


def _natural(name: str) -> tuple[list[str | int], str]:
    pieces = re.split(r"([0-9]+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


@lru_cache(maxsize=256)
def _program(formula: Formula, wrt: tuple[str, ...]) -> Program:
    graph = Graph(formula.tree, formula.names)
    return Program(graph, [graph.result, *graph.derivatives(graph.result, wrt)], formula.names)
