"""Random values for the nonlinear parameters, on the scales that the formula and the data imply.

A formula bends where the argument of a function changes by about 1, and where the two sides of a sum are about
equal. Each guess picks two rows of the data, asks that of them, and solves down the tree for the parameters. So
nothing depends on units, or on recognising a model.
"""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.formula import Binary, Call, Name, Negate, Node, Number
from xlfit.core.formula.tree import COMPARISONS, OPERATIONS, Value, children, names_in, walk, with_children
from xlfit.core.nonlinear.data_features import Landmarks
from xlfit.core.nonlinear.model import PERIODIC
from xlfit.core.nonlinear.problem import Problem

_FACTORS = {"RADIANS": np.pi / 180, "DEGREES": 180 / np.pi}
_LOGARITHMS = {"LOG10": np.log(10), "LOG2": np.log(2)}


class Guesser:
    """Values are arrays over the guesses; those that vary with x have two rows, for a near and a far point."""

    def __init__(self, problem: Problem, random: np.random.Generator) -> None:
        self.model, self.bounds, self.random = problem.model, problem.bounds, random
        self.tree = _simplified(self.model.formula.tree, self.model.variables)
        self.names = {id(node): frozenset(names_in(node)) for node in walk(self.tree)}
        self.values: dict[str, Value] = {}

    def draw(self, landmarks: Landmarks, given: Mapping[str, float], count: int) -> Floats:
        """A row of nonlinear parameters for each of `count` guesses. Those in `given` keep their values."""
        nonlinear = self.model.nonlinear
        self.landmarks, self.count = landmarks, count
        self.values = {name: np.full(self.count, given[name]) for name in nonlinear if name in given}
        self.term(self.tree)
        return np.column_stack([np.broadcast_to(self.value(Name(name)), self.count) for name in nonlinear])

    def term(self, node: Node) -> None:
        """Go down the part of the tree that holds linear parameters. Each term gets points of its own."""
        if isinstance(node, Call) and node.function == "IF":
            condition, *branches = node.arguments
            self.choose_points()
            self.aim(condition, None)
            for branch in branches:
                self.term(branch)
        elif not self.has_linear(node):
            height = self.choose_points()
            share = self.pick(height, self.signs() * self.about(np.ptp(height)))
            self.aim(node, height if node is self.tree else share)
        elif isinstance(node, Binary) and node.operator in "*/":
            for side in (node.right, node.left):
                if self.has_linear(side):
                    self.term(side)
                else:
                    self.choose_points()
                    self.aim(side, None)
        else:
            for child in children(node):
                self.term(child)

    def choose_points(self) -> Floats:
        self.x, height = self.landmarks.pairs(self.random, self.count)
        self.values |= {name: self.x[:, :, column] for name, column in self.model.variables.items()}
        return height

    def aim(self, node: Node, want: Value | None) -> None:
        """Give the node a lively shape and, if a parameter is left for it, the value `want` at the near point."""
        if not self.free(node) or (want is None and not self.varies(node)):
            return
        match node:
            case Name(name):
                self.values[name] = self.within_bounds(name, want)
            case Negate(operand):
                self.aim(operand, None if want is None else -want)
            case Binary("+", left, right):
                self.aim_sum(left, right, want)
            case Binary("^", base, exponent):
                self.aim(exponent, self.signs(0.6) * self.about(1.2, 0.35))
                power = self.near(exponent)
                if want is not None:
                    want = np.abs(want) ** (1 / power) * np.where(power % 2 == 1, np.sign(want), 1)
                self.aim(base, want)
            case Binary(operator, left, right) if operator in COMPARISONS:
                self.aim_equal(left, right)
            case Binary(operator, left, right):
                self.aim_product(operator, left, right, want)
            case Call("LN", (argument,)):
                self.aim(argument, None if want is None else np.exp(want))
                self.aim(argument, self.about(1))
            case Call("ABS", (argument,)):
                self.aim(argument, want)
            case Call("IF", (condition, *branches)):
                self.aim(condition, None)
                for branch in branches:
                    self.aim(branch, want)
            case Call("MIN" | "MAX", (left, right)):
                if want is not None:
                    self.aim(min(left, right, key=self.varies), want)
                self.aim_equal(left, right)
            case Call("AND" | "OR", conditions):
                for condition in conditions:
                    self.choose_points()
                    self.aim(condition, None)
            case Call(function, arguments):
                for argument in arguments:
                    change = self.turn(argument) if function in PERIODIC else self.signs() * self.about(0.8, 0.5)
                    self.stretch(argument, change * np.pi if function == "SINC" else change)
                    if function == "EXP" and want is not None:
                        self.aim(argument, np.log(np.abs(want)))
                    self.aim(argument, self.random.normal(0, 1.5, self.count))

    def aim_equal(self, left: Node, right: Node) -> None:
        """Make two sides cross at about the near point, so that a corner lies among the data."""
        first, second = sorted((left, right), key=lambda side: (self.free(side), not self.varies(side)))
        if self.free(first):
            self.aim(first, self.choose_points())
        near, far = np.broadcast_to(self.settle(first), (2, self.count))
        self.aim(second, near + self.random.normal(0, 0.05, self.count) * (far - near))

    def aim_sum(self, left: Node, right: Node, want: Value | None) -> None:
        first, second = sorted((left, right), key=lambda side: (self.free(side), not self.varies(side)))
        self.aim(first, None if want is None else want * self.random.uniform(0, 1.2, self.count))
        near, far = np.broadcast_to(self.settle(first), (2, self.count))
        if want is not None:
            self.aim(second, want - near)
            return
        level = self.signs(0.8) * self.about(np.where(np.abs(near) > 0.03 * np.abs(far), near, far))
        if self.varies(second) or not self.varies(first):
            self.aim(second, level)
        else:
            # A constant beside x is a position at a point, between the points or beyond them, or a level as in K + x.
            low, high = near.min(), near.max()
            close = near + self.random.normal(0, 0.05, self.count) * (far - near)
            between = low + (high - low) * self.random.random(self.count)
            beyond = np.where(self.signs() > 0, high + self.about((high - low) / 3), low - self.about((high - low) / 3))
            self.aim(second, self.pick(-close, -between, -beyond, level, odds=(3, 1.5, 1, 2)))

    def aim_product(self, operator: str, left: Node, right: Node, want: Value | None) -> None:
        if want is None:
            self.aim(right, None)
            self.aim(left, None)
            return
        first, second = sorted((left, right), key=lambda side: (self.free(side), not self.varies(side)))
        self.aim(first, None)
        known = self.near(first)
        self.aim(second, want / known if operator == "*" else want * known if first is right else known / want)

    def stretch(self, node: Node, change: Value) -> None:
        """Make the node differ by `change` between the two points. An added constant is left open."""
        if not (self.free(node) and self.varies(node)):
            return
        match node:
            case Negate(operand):
                self.stretch(operand, -change)
            case Binary("+", left, right):
                self.stretch(left, change)
                self.stretch(right, change * self.signs() if self.varies(left) else change)
            case Binary("^", base, exponent):
                self.aim(exponent, self.about(1.2, 0.3))
                self.stretch(base, np.abs(change) ** (1 / np.abs(self.near(exponent))))
            case Binary("*" | "/" as operator, left, right) if self.varies(left) != self.varies(right):
                shape, factor = (left, right) if self.varies(left) else (right, left)
                divides = operator == "/"
                if self.free(factor):
                    near, far = self.settle(shape) ** (-1 if divides and shape is right else 1)
                    span = far - near if np.any(far != near) else near  # replicates at one x: count from 0
                    self.aim(factor, (change / span) ** (-1 if divides and factor is right else 1))
                elif divides and shape is right:
                    self.aim(node, change)
                else:
                    self.stretch(shape, change * self.near(factor) ** (1 if divides else -1))
            case Binary() | Call("MIN" | "MAX" | "IF"):
                self.aim(node, change)

    def turn(self, angle: Node) -> Value:
        """How far an angle turns between the two points, at frequencies that the data show."""
        columns = [column for name, column in self.model.variables.items() if name in self.names[id(angle)]]
        if not columns:
            return 0.0
        near, far = self.x[:, :, columns[0]]
        shown = self.landmarks.frequencies(columns[0], self.random, self.count) * (far - near)
        # The square of a sine shows twice its frequency, and less than one period shows none.
        return self.pick(shown, shown / 2, self.about(1.5, 0.5), odds=(3, 1, 1))

    def settle(self, node: Node) -> Value:
        """The node's value, once every parameter in it has one."""
        self.aim(node, None)
        if self.free(node):
            self.aim(node, self.anything())
        return self.value(node)

    def near(self, node: Node) -> Value:
        return np.broadcast_to(self.settle(node), (2, self.count))[0]

    def value(self, node: Node) -> Value:
        match node:
            case Number(value):
                return np.float64(value)
            case Name(name):
                if name not in self.values:
                    self.values[name] = self.within_bounds(name, self.anything())
                return self.values[name]
            case Negate(operand):
                return -self.value(operand)
            case Call("MIN" | "MAX" as function, arguments):
                return (np.minimum if function == "MIN" else np.maximum)(*map(self.value, arguments))
            case Binary(operation) | Call(operation):
                return OPERATIONS[operation].compute(*map(self.value, children(node)))

    def within_bounds(self, name: str, values: Value) -> Value:
        """A guess beyond a lone bound is mirrored in it. One outside a pair of bounds is drawn anew between them."""
        if self.bounds is None:
            return values
        index = self.model.order.index(name)
        lower, upper = self.bounds.lower[index], self.bounds.upper[index]
        nearest = np.clip(values, lower, upper)
        if np.isinf(upper - lower):
            return 2 * nearest - values
        anew = lower + (upper - lower) * self.random.random(self.count)
        return np.where(nearest == values, values, anew)

    def free(self, node: Node) -> bool:
        return not self.names[id(node)] <= self.values.keys()

    def varies(self, node: Node) -> bool:
        return not self.names[id(node)].isdisjoint(self.model.variables)

    def has_linear(self, node: Node) -> bool:
        return not self.names[id(node)].isdisjoint(self.model.order[: self.model.linear_count])

    def anything(self) -> Floats:
        """For a parameter whose place says nothing of its size."""
        x, y = self.landmarks.pairs(self.random, self.count)
        return self.signs(0.8) * self.about(self.pick(1.0, x[0, :, 0], 1 / x[0, :, 0], y, odds=(2, 1, 1, 1)), 1)

    def about(self, size: Value, decades: float = 0.7) -> Floats:
        result: Floats = size * 10 ** self.random.normal(0, decades, self.count)
        return result

    def signs(self, positive: float = 0.5) -> Floats:
        return np.where(self.random.random(self.count) < positive, 1.0, -1.0)

    def pick(self, *options: Value, odds: tuple[float, ...] = (1, 1)) -> Value:
        """One of the options for each guess."""
        edges = np.cumsum(odds)
        return np.choose(np.searchsorted(edges, self.random.uniform(0, edges[-1], self.count)), options)


def _simplified(node: Node, variables: Mapping[str, int]) -> Node:
    """The same formula in fewer kinds of node."""
    parts = tuple(_simplified(child, variables) for child in children(node))
    match node:
        case Binary("-"):
            return Binary("+", parts[0], Negate(parts[1]))
        case Binary("^", base, exponent) if not names_in(base) or variables.keys() & names_in(exponent):
            return Call("EXP", (Binary("*", Call("LN", parts[:1]), parts[1]),))
        case Call("SQRT"):
            return Binary("^", parts[0], Number(0.5))
        case Call(function) if function in _LOGARITHMS:
            return Binary("/", Call("LN", parts), Number(_LOGARITHMS[function]))
        case Call(function) if function in _FACTORS:
            return Binary("*", parts[0], Number(_FACTORS[function]))
        case Call("MIN" | "MAX" | "AND" | "OR" as function):
            return reduce(lambda left, right: Call(function, (left, right)), parts)
    return with_children(node, parts)
