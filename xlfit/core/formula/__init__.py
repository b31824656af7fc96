"""Formulas in a cell's notation, with exact derivatives. They are parsed and never executed as code."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from xlfit import notes
from xlfit.core.arrays import Floats
from xlfit.core.formula.graph import ExpressionGraph, Tape
from xlfit.core.formula.notation import as_text, in_cell, on_paper
from xlfit.core.formula.parser import PI_NAMES, ParsedText, plain, tokenize
from xlfit.core.formula.tree import Binary, Call, Name, Negate, Node, Number, names_in, substitute
from xlfit.text import Text

# Besides what is defined here:
__all__ = ["Binary", "Call", "Name", "Negate", "Node", "Number", "as_text", "in_cell", "on_paper", "substitute"]

_BASE_10 = Text(
    "LOG is the logarithm to base 10, as in a cell. For the natural logarithm, type LN.",
    "LOG 与单元格中一样，是以 10 为底的对数。自然对数请用 LN。",
)


@dataclass(frozen=True, eq=False)
class Formula:
    """A parsed formula."""

    text: str
    tree: Node
    left_side: tuple[str, ...] = ()  # the names before the = sign: one for `y =`, two for `f(x) =`
    has_bare_log: bool = False  # LOG with no base, which some people mean as LN

    @staticmethod
    def of(tree: Node) -> "Formula":
        """The formula of a tree that was built and not typed."""
        return Formula(as_text(tree), tree)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """In natural alphabetical order (b2 before b10); D and d are two names."""
        return tuple(sorted(names_in(self.tree), key=_natural))

    def derivative(self, name: str) -> Node:
        """The tree of ∂formula/∂name. Where the formula jumps, as INT does, the jump counts for nothing."""
        graph = ExpressionGraph(self.tree, self.names)
        return graph.tree(graph.derivatives(graph.result, [name])[0])

    def note_pitfalls(self) -> None:
        """Tell `LSQ_WHY` of anything that the formula's author may have meant otherwise."""
        if self.has_bare_log:
            notes.add(_BASE_10)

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
        So is a derivative at a corner, unless `limits` asks for what `Tape.run` makes of it.
        """
        inputs = {name: np.asarray(value, dtype=np.float64) for name, value in values.items()}
        tape = _tape(self, tuple(wrt))
        with np.errstate(all="ignore"):
            outputs = tape.run(tape.prepare(()), [inputs[name] for name in self.names], limits)
        shape = np.broadcast_shapes(*{each.shape for each in inputs.values()})
        value, *derivatives = (np.full(shape, output) for output in outputs)
        return value, derivatives


@lru_cache(maxsize=256)
def parse(text: str) -> Formula:
    """Read a formula, or raise an InputError that names the place."""
    parsed = ParsedText(text)
    return Formula(text, parsed.tree, parsed.left_side, parsed.has_bare_log)


def _natural(name: str) -> tuple[list[str | int], str]:
    pieces = re.split(r"([0-9]+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


@lru_cache(maxsize=256)
def _tape(formula: Formula, wrt: tuple[str, ...]) -> Tape:
    graph = ExpressionGraph(formula.tree, formula.names)
    return Tape(graph, [graph.result, *graph.derivatives(graph.result, wrt)], formula.names)
