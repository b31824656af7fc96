"""A formula and its derivatives as one graph, in which each distinct subexpression stands once."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from xlfit.core.formula.operations import OPERATIONS
from xlfit.core.formula.parser import read
from xlfit.core.formula.tree import Binary, Call, Name, Negate, Node, Number, children

_rule = cache(read)


class Graph:
    """Nodes are numbered so that each follows its arguments.

    First come the inputs, in the order of `names`, then the rest of the formula's `formula_size` nodes, of which
    `result` is its value, and then those of any derivatives.
    """

    def __init__(self, tree: Node, names: Sequence[str]) -> None:
        self.inputs = {name: index for index, name in enumerate(names)}
        self.nodes: list[tuple[str, tuple[int, ...]]] = [("input", ())] * len(names)
        self.uses = [frozenset([name]) for name in names]
        self.numbers: dict[int, np.float64] = {}
        self._known: dict[object, int] = {}
        self.zero, self.one, self.two = map(self.number, (0.0, 1.0, 2.0))
        self.result = self.add(tree, self.inputs)
        self.formula_size = len(self.nodes)

    def number(self, value: float) -> int:
        index = self._node(float(value).hex(), "number", ())
        self.numbers[index] = np.float64(value)
        return index

    def add(self, node: Node, scope: Mapping[str, int]) -> int:
        """Enter a tree whose names stand for the nodes in `scope`."""
        arguments = [self.add(child, scope) for child in children(node)]
        match node:
            case Number(value):
                return self.number(value)
            case Name(name):
                return scope[name]
            case Negate():
                return self.apply("negate", *arguments)
            case Binary(operation) | Call(operation):
                return self.apply(operation, *arguments)

    def apply(self, operation: str, *arguments: int) -> int:
        """The node for an operation, with the shortcuts that change no bit of the result."""
        if all(argument in self.numbers for argument in arguments):
            with np.errstate(all="ignore"):
                return self.number(OPERATIONS[operation].compute(*(self.numbers[index] for index in arguments)))
        first, last = arguments[0], arguments[-1]
        if operation == "negate" and self.nodes[first][0] == "negate":
            return self.nodes[first][1][0]
        if operation in ("+", "*"):
            arguments = first, last = min(arguments), max(arguments)
            if first == (self.zero if operation == "+" else self.one):
                return last
        if (operation, last) in (("+", self.zero), ("*", self.one), ("/", self.one), ("^", self.one)):
            return first
        if (operation, last) == ("^", self.two):
            return self.apply("*", first, first)
        return self._node((operation, arguments), operation, arguments)

    def derivatives(self, result: int, names: Sequence[str]) -> list[int]:
        """The nodes of ∂result/∂name, by the chain rule from the result down (reverse mode)."""
        slopes = {result: self.one}
        for index in range(result, -1, -1):
            operation, arguments = self.nodes[index]
            if index not in slopes or not arguments:
                continue
            scope = {"f": index, "g": slopes[index], "u": arguments[0], "v": arguments[-1]}
            rules = OPERATIONS[operation].rules
            if operation == "*" and arguments[0] == arguments[1]:
                rules = ("2*g*u",)
            for argument, rule in zip(arguments, rules, strict=False):
                if not self.uses[argument].isdisjoint(names):
                    slopes[argument] = self.apply("+", slopes.get(argument, self.zero), self.add(_rule(rule), scope))
        return [slopes.get(self.inputs.get(name, -1), self.zero) for name in names]

    def _node(self, key: object, operation: str, arguments: tuple[int, ...]) -> int:
        if key not in self._known:
            self._known[key] = len(self.nodes)
            self.nodes.append((operation, arguments))
            self.uses.append(frozenset().union(*(self.uses[argument] for argument in arguments)))
        return self._known[key]
