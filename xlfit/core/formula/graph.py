"""A formula and its derivatives as one graph, in which each subexpression stands once, and tapes that compute it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, reduce

import numpy as np

from xlfit.core.formula.parser import ParsedText
from xlfit.core.formula.tree import FUNCTIONS, OPERATIONS, Binary, Call, Name, Negate, Node, Number, Value, children

# What to compute, into which slot, and from which three; None stands for an argument that the operation lacks.
_Step = tuple[Callable[..., Value], int, int, int | None, int | None]

_parsed_rule = cache(ParsedText)


class ExpressionGraph:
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
        self._derivatives: dict[tuple[int, tuple[str, ...]], list[int]] = {}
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
            case Call("MIN"):
                return reduce(lambda u, v: self.apply("IF", self.apply("<=", u, v), u, v), arguments)
            case Call("MAX"):
                return reduce(lambda u, v: self.apply("IF", self.apply(">=", u, v), u, v), arguments)
            case Call("AND" | "OR" as operation):
                return reduce(lambda u, v: self.apply(operation, u, v), arguments)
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
        if operation == "IF" and arguments[1] == last:
            return last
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
        """The nodes of ∂result/∂name, by the chain rule in reverse mode. A node's adjoint is ∂result/∂node."""
        key = result, tuple(names)
        if key in self._derivatives:
            return self._derivatives[key]
        adjoints = {result: self.one}
        for index in range(result, -1, -1):
            adjoint = adjoints.get(index, self.zero)
            if adjoint != self.zero:
                for target, share in self._chain_rule(index, adjoint, names):
                    adjoints[target] = self.apply("+", adjoints.get(target, self.zero), share)
        self._derivatives[key] = [adjoints.get(self.inputs.get(name, -1), self.zero) for name in names]
        return self._derivatives[key]

    def _chain_rule(self, index: int, adjoint: int, names: Sequence[str]) -> Iterator[tuple[int, int]]:
        """What a node adds to the adjoints of earlier nodes: pairs of such a node and its share."""
        operation, arguments = self.nodes[index]
        if not arguments:
            return
        if operation == "IF":
            # Straight to the inputs, so that a branch which is undefined where it is not taken spoils nothing.
            condition, *branches = arguments
            for name, *slopes in zip(names, *(self.derivatives(branch, names) for branch in branches), strict=True):
                slope = self.apply("IF", condition, *slopes)
                if slope != self.zero:
                    yield self.inputs[name], self.apply("*", adjoint, slope)
            return
        scope = {"f": index, "g": adjoint, "u": arguments[0], "v": arguments[-1]}
        is_square = operation == "*" and arguments[0] == arguments[1]
        for argument, rule in zip(arguments, ("2*g*u",) if is_square else OPERATIONS[operation].rules, strict=False):
            if not self.uses[argument].isdisjoint(names):
                yield argument, self.add(_parsed_rule(rule).tree, scope)

    def tree(self, result: int) -> Node:
        """A node as a syntax tree again."""
        trees: list[Node] = [Name(name) for name in self.inputs]
        for index in range(len(trees), result + 1):
            operation, arguments = self.nodes[index]
            parts = tuple(trees[argument] for argument in arguments)
            if operation == "number":
                trees.append(Number(float(self.numbers[index])))
            elif operation == "negate":
                trees.append(Negate(*parts))
            elif operation in FUNCTIONS:
                trees.append(Call(operation, parts))
            elif operation == "*" and arguments[0] == arguments[1]:
                trees.append(Binary("^", parts[0], Number(2.0)))
            else:
                trees.append(Binary(operation, *parts))
        return trees[result]

    def _node(self, key: object, operation: str, arguments: tuple[int, ...]) -> int:
        if key not in self._known:
            self._known[key] = len(self.nodes)
            self.nodes.append((operation, arguments))
            self.uses.append(frozenset().union(*(self.uses[argument] for argument in arguments)))
        return self._known[key]


class Tape:
    """The steps that lead to `outputs`. Those that need none of the `varying` inputs are taken once, in `prepare`.

    The varying inputs must be the graph's first. The caller silences NumPy's warnings.
    """

    def __init__(self, graph: ExpressionGraph, outputs: Sequence[int], varying: Sequence[str]) -> None:
        needed = set(outputs)
        for index in range(max(outputs, default=0), -1, -1):
            if index in needed:
                needed.update(graph.nodes[index][1])
        self._outputs = outputs
        self._count = len(varying)
        self._formula_size = graph.formula_size
        self._blank: list[Value] = [np.array(graph.numbers.get(index, np.nan)) for index in range(len(graph.nodes))]
        self._once: list[_Step] = []
        self._each: list[_Step] = []
        for index in sorted(needed):
            operation, arguments = graph.nodes[index]
            if arguments:
                steps = self._once if graph.uses[index].isdisjoint(varying) else self._each
                second, third, *_ = (*arguments[1:], None, None)
                steps.append((OPERATIONS[operation].compute, index, arguments[0], second, third))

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
        for compute, target, first, second, third in steps:
            if second is None:
                slots[target] = compute(slots[first])
            elif third is not None:
                slots[target] = compute(slots[first], slots[second], slots[third])
            elif limits and target >= self._formula_size:
                slots[target] = _limit(compute, slots[first], slots[second])
            else:
                slots[target] = compute(slots[first], slots[second])


def _limit(compute: Callable[..., Value], u: Value, v: Value) -> Value:
    """The result, with 0 for 0·∞ and its like. A NaN that came in, such as LN(-1), is no limit and stays."""
    result = compute(u, v)
    if not math.isnan(np.vdot(result, result)):  # the quickest test for any NaN
        return result
    return np.where(np.isnan(result) & ~(np.isnan(u) | np.isnan(v)), 0.0, result)
