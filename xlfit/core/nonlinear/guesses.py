"""Random values for the nonlinear parameters, on the scales that the formula and the data imply.

A formula bends where the argument of a function changes by about 1, and where the two sides of a sum are about equal.
Each guess picks two rows of the data, a *near* and a *far* one, and asks that of them. So nothing depends on units, or
on recognising a model. In a·EXP(−(x − m)²/w), for example, m is put near a reading, and w then makes the exponent
change by about 1 between the two rows. The amplitude a is linear, and needs no guess.

A parameter is *open* until it has a value, and then keeps it. Each of these steps calls only itself and those below:

    guess_terms   find the parts of the formula that hold no linear parameter, and guess each at rows of its own
    shape         from the leaves up, choose the exponents, rates, frequencies and corners
    set_change    make an expression change by a given amount between the two rows
    balance       where nothing outside says how large a sum is, make its two sides about equal
    set_value     make an expression take a given value at the near row, by undoing one operation at a time
"""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from xlfit.core.arrays import Floats, Indices
from xlfit.core.formula import Binary, Call, Name, Negate, Node, Number
from xlfit.core.formula.tree import COMPARISONS, OPERATIONS, Value, children, names_in, walk, with_children
from xlfit.core.nonlinear.model import PERIODIC
from xlfit.core.nonlinear.problem import Problem

# Sizes are drawn log-normally. Each pair is the median, and the standard deviation in powers of ten.
_EXPONENT = 1.2, 0.35
_ARGUMENT_CHANGE = 0.8, 0.5  # between the two rows
_SLOW_TURN = 1.5, 0.5  # in radians, of an angle whose period is too long to show in the spectrum
_RATIO = 1.0, 0.7  # of two things that should be about equal
_WILD_RATIO = 1.0, 1.0
# The chance of a positive sign.
_EITHER_SIGN, _POSITIVE_EXPONENT, _MOSTLY_POSITIVE = 0.5, 0.6, 0.8
# The standard deviation of a function's argument at the near row, where a phase or an offset is left to set it.
_ARGUMENT_SD = 1.5
# A centre or a corner misses the near row by about this share of the way to the far one.
_MISS = 0.05
# One side of a sum takes up to this share of the whole. Above 1, the other side has the opposite sign.
_LARGEST_SHARE = 1.2
# A value at the near row that is below this share of that at the far one counts as 0, and so gives no scale.
_NEGLIGIBLE = 0.03
# A pole or a threshold outside the data lies about this share of their range away.
_BEYOND = 1 / 3
# The odds among several kinds of guess.
_POSITION_ODDS = 6, 3, 2, 4  # at a reading, between the readings, beyond them, and no position at all
_TURN_ODDS = 3, 1, 1  # at a frequency of the spectrum, at half of it, and slowly
_SCALE_ODDS = 2, 1, 1, 1  # the size of 1, of x, of 1/x and of y

_FACTORS = {"RADIANS": np.pi / 180, "DEGREES": 180 / np.pi}
_LOGARITHMS = {"LOG10": np.log(10), "LOG2": np.log(2)}


class DataFeatures:
    """Where in the data something happens: the rows that stand out, and the frequencies.

    x is sorted. `signal` is what a term should explain: y itself, or the residuals of the best fit so far.
    """

    def __init__(self, x: Floats, y: Floats, signal: Floats) -> None:
        self._x, self._y = x, y
        away = signal - np.median(signal)
        self._signal = away / (np.abs(away).max() or 1)
        # Averaging over neighbours keeps a narrow peak and thins out noise.
        width = 1 + len(y) // 2000
        interest = np.convolve(self._signal, np.ones(width) / width, "same") ** 2 + 1e-300
        self._chances = 0.5 / len(y) + 0.5 * interest / interest.sum()
        self._edges = np.cumsum(self._chances)
        self._spectra: dict[int, tuple[Floats, float]] = {}

    def sample(self, random: np.random.Generator, count: int) -> tuple[Indices, Floats]:
        """About `count` rows, with the weights that let them stand for all. Uneven spacing keeps aliases out."""
        drawn = _draw(self._edges, (np.arange(count) + random.random(count)) / count)
        rows, times = np.unique(drawn, return_counts=True)
        return rows, np.sqrt(times / (count * self._chances[rows]))

    def pairs(self, random: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """x at `count` near and far points (2 × count × columns), at all distances, and y at the near ones."""
        size = len(self._y)
        near = _draw(self._edges, random.random(count))
        distance = np.where(random.random(count) < 0.5, size ** random.random(count), random.uniform(1, size, count))
        far = (near + distance.astype(np.intp) * random.choice((-1, 1), count)) % size
        return self._x[np.array([near, far])], self._y[near]

    def frequencies(self, column: int, random: np.random.Generator, count: int) -> Floats:
        """Angular frequencies along a column of x, drawn in proportion to their power in the signal."""
        if column not in self._spectra:
            self._spectra[column] = _spectrum(self._x[:, column], self._signal)
        edges, unit = self._spectra[column]
        return (_draw(edges, random.random(count)) + random.random(count) - 0.5) * unit


def usual_gap(x: Floats) -> float:
    """Half the shortest period that x can show: its step if even, else the lower quartile of its steps."""
    gaps = np.sort(np.diff(np.unique(x)))
    return float(gaps[len(gaps) // 4]) if len(gaps) else 1.0


def _draw(edges: Floats, shares: Floats) -> Indices:
    return np.searchsorted(edges[:-1], shares * float(edges[-1]))


def _spectrum(x: Floats, signal: Floats) -> tuple[Floats, float]:
    """The running sum of a periodogram up to the Nyquist frequency, and the width of its bins."""
    span = float(np.ptp(x)) or 1.0
    cells = int(min(4 * span / usual_gap(x), 64 * len(x), 2**20)) + 1
    place = (x - x.min()) / span
    centred = place - place.mean()
    level = signal - signal.mean() - centred * np.nan_to_num(centred.dot(signal) / centred.dot(centred))
    padded = 1 << (4 * cells).bit_length()
    amplitudes = np.abs(np.fft.rfft(np.bincount(np.rint(place * cells).astype(np.intp), level), padded))
    # The fourth power lets a peak stand out from the many bins of noise.
    return np.cumsum(amplitudes[: padded // 8 + 1] ** 4), 2 * np.pi * cells / (padded * span)


def guess(
    problem: Problem, features: DataFeatures, random: np.random.Generator, given: Mapping[str, float], count: int
) -> Floats:
    """A row of nonlinear parameters for each of `count` guesses. Those in `given` keep their values."""
    model = problem.model
    guesses = _Guesses(problem, features, random, count)
    guesses.known |= {name: np.full(count, given[name]) for name in model.nonlinear if name in given}
    guesses.guess_terms(guesses.tree)
    for node in walk(guesses.tree):
        if isinstance(node, Name) and node.name in model.nonlinear:
            guesses.set_value(node)
    return np.column_stack([np.broadcast_to(guesses.known[name], count) for name in model.nonlinear])


class _Guesses:
    """Many guesses, made side by side. A parameter has one value a guess, and x has two: near and far."""

    def __init__(self, problem: Problem, features: DataFeatures, random: np.random.Generator, count: int) -> None:
        self.model, self.bounds = problem.model, problem.bounds
        self.features, self.random, self.count = features, random, count
        self.tree = _simplified(self.model.formula.tree, self.model.variables)
        self.names = {id(node): frozenset(names_in(node)) for node in walk(self.tree)}
        self.known: dict[str, Value] = {}
        self.choose_rows()

    def choose_rows(self) -> None:
        self.x, self.near_y = self.features.pairs(self.random, self.count)
        self.known |= {name: self.x[:, :, column] for name, column in self.model.variables.items()}

    # The steps

    def guess_terms(self, node: Node, has_amplitude: bool = False) -> None:
        """A term with no linear amplitude must itself be as large as y, or as y's variation if there are others."""
        if not self.names[id(node)].isdisjoint(self.model.order[: self.model.linear_count]):
            is_product = isinstance(node, Binary) and node.operator in "*/"
            for child in reversed(children(node)) if is_product else children(node):
                self.guess_terms(child, has_amplitude=is_product)
        elif self.is_open(node):
            self.choose_rows()
            self.shape(node)
            if has_amplitude:
                self.balance(node)
            else:
                variation = self.signs(_EITHER_SIGN) * np.ptp(self.near_y) * self.size(_RATIO)
                self.set_value(node, self.near_y if node is self.tree else self.pick(self.near_y, variation))

    def shape(self, node: Node) -> None:
        """What stays open is a factor or an added constant, for the enclosing expression to decide."""
        if not (self.is_open(node) and self.varies(node)):
            return
        for child in children(node):
            self.shape(child)
        match node:
            case Binary("^", _, exponent):
                self.set_value(exponent, self.signs(_POSITIVE_EXPONENT) * self.size(_EXPONENT))
            case Binary("*" | "/", left, right) if self.is_open(left) and self.is_open(right):
                self.balance(right if self.varies(right) else left)
            case Binary(operation) | Call(operation) if operation in (*COMPARISONS, "MIN", "MAX"):
                # The two sides cross at about the near row, so that the corner lies among the data.
                first, second = self.in_turn(*children(node))
                self.choose_rows()
                self.set_value(first, self.near_y)
                self.set_value(second, self.close_to_near(first))
            case Call(function, arguments) if function not in ("LN", "ABS", "IF", "AND", "OR"):
                for argument in arguments:
                    self.set_change(argument, self.usual_change(function, argument))
                    if function != "EXP":  # a constant in an exponent is a factor
                        self.set_value(argument, self.random.normal(0, _ARGUMENT_SD, self.count))

    def set_change(self, node: Node, change: Value) -> None:
        """An added constant has no part in the change, and stays open."""
        if not (self.is_open(node) and self.varies(node)):
            return
        match node:
            case Negate(operand):
                self.set_change(operand, -change)
            case Binary("+", left, right):
                self.set_change(left, change)
                self.set_change(right, change * self.signs(_EITHER_SIGN) if self.varies(left) else change)
            case Binary("^", base, exponent):
                self.set_change(base, np.abs(change) ** (1 / np.abs(self.near(exponent))))
            case Binary("*" | "/" as operator, left, right) if self.varies(left) != self.varies(right):
                varying, factor = (left, right) if self.varies(left) else (right, left)
                power = {id(left): 1, id(right): -1 if operator == "/" else 1}
                if self.is_open(factor):
                    self.set_value(varying)
                    near, far = self.value(varying) ** power[id(varying)]
                    span = far - near if np.any(far != near) else near  # replicates at one x count from 0
                    self.set_value(factor, (change / span) ** power[id(factor)])
                elif power[id(varying)] == 1:
                    self.set_change(varying, change / self.near(factor) ** power[id(factor)])
                else:
                    self.set_value(node, change)
            case Binary() | Call("IF"):
                self.set_value(node, change)

    def balance(self, node: Node) -> None:
        """A factor of the whole stays open."""
        if not (self.is_open(node) and self.varies(node)):
            return
        match node:
            case Binary("+", left, right):
                first, second = self.in_turn(left, right)
                self.balance(first)
                self.set_value(first)
                self.set_value(second, self.counterpart(first, is_constant=not self.varies(second)))
            case Call("LN", (argument,)):
                self.balance(argument)
                self.set_value(argument, self.size(_RATIO))
            case Call("EXP", (argument,)):
                self.set_value(argument, self.random.normal(0, _ARGUMENT_SD, self.count))
            case _:
                for child in children(node):
                    self.balance(child)

    def set_value(self, node: Node, target: Value | None = None) -> None:
        """No parameter in the node stays open. With no `target`, any size will do."""
        if not self.is_open(node):
            return
        if target is None:
            target = self.any_size()
        match node:
            case Name(name):
                self.known[name] = self.within_bounds(name, target)
            case Negate(operand):
                self.set_value(operand, -target)
            case Binary("+", left, right):
                first, second = self.in_turn(left, right)
                self.set_value(first, target * self.random.uniform(0, _LARGEST_SHARE, self.count))
                self.set_value(second, target - self.near(first))
            case Binary("*" | "/" as operator, left, right):
                first, second = self.in_turn(left, right)
                self.set_value(first)
                if operator == "*":
                    self.set_value(second, target / self.near(first))
                else:
                    self.set_value(second, target * self.near(right) if second is left else self.near(left) / target)
            case Binary("^", base, exponent):
                self.set_value(exponent, self.size(_EXPONENT))
                power = self.near(exponent)
                self.set_value(base, np.abs(target) ** (1 / power) * np.where(power % 2 == 1, np.sign(target), 1))
            case Call("LN", (argument,)):
                self.set_value(argument, np.exp(target))
            case Call("EXP", (argument,)):
                self.set_value(argument, np.log(np.abs(target)))
            case _:
                for child in children(node):
                    self.set_value(child, target)

    # What is known of a node

    def is_open(self, node: Node) -> bool:
        return not self.names[id(node)] <= self.known.keys()

    def varies(self, node: Node) -> bool:
        return not self.names[id(node)].isdisjoint(self.model.variables)

    def in_turn(self, left: Node, right: Node) -> list[Node]:
        """First the side that is known, or else the one that varies with x. The other is then made to suit it."""
        return sorted((left, right), key=lambda side: (self.is_open(side), not self.varies(side)))

    def value(self, node: Node) -> Floats:
        """The value of a node that has no open parameter, at the near and at the far row."""
        return np.broadcast_to(self.evaluate(node), (2, self.count))

    def near(self, node: Node) -> Value:
        return self.value(node)[0]

    def evaluate(self, node: Node) -> Value:
        operands = list(map(self.evaluate, children(node)))
        match node:
            case Number(value):
                return np.float64(value)
            case Name(name):
                return self.known[name]
            case Negate():
                return -operands[0]
            case Call("MIN" | "MAX" as function):
                return (np.minimum if function == "MIN" else np.maximum)(*operands)
            case Binary(operation) | Call(operation):
                return OPERATIONS[operation].compute(*operands)

    # Random draws, one for each guess

    def usual_change(self, function: str, argument: Node) -> Value:
        """How much a function's argument changes between the rows. An angle turns at a frequency that the data show."""
        columns = [column for name, column in self.model.variables.items() if name in self.names[id(argument)]]
        if function in PERIODIC and columns:
            near, far = self.x[:, :, columns[0]]
            turn = self.features.frequencies(columns[0], self.random, self.count) * (far - near)
            # The square of a sine shows twice its frequency.
            return self.pick(turn, turn / 2, self.size(_SLOW_TURN), odds=_TURN_ODDS)
        return self.signs(_EITHER_SIGN) * self.size(_ARGUMENT_CHANGE) * (np.pi if function == "SINC" else 1)

    def counterpart(self, side: Node, is_constant: bool) -> Value:
        """What is added to this side of a sum: about as much, as in K + x, or minus a position, as in x − m."""
        near, far = self.value(side)
        scale = np.where(np.abs(near) > _NEGLIGIBLE * np.abs(far), near, far)
        as_much = self.signs(_MOSTLY_POSITIVE) * scale * self.size(_RATIO)
        if not (is_constant and self.varies(side)):
            return as_much
        low, high = near.min(), near.max()
        between = low + (high - low) * self.random.random(self.count)
        gap = _BEYOND * (high - low) * self.size(_RATIO)
        beyond = self.pick(low - gap, high + gap)
        return self.pick(-self.close_to_near(side), -between, -beyond, as_much, odds=_POSITION_ODDS)

    def close_to_near(self, node: Node) -> Value:
        near, far = self.value(node)
        return near + self.random.normal(0, _MISS, self.count) * (far - near)

    def any_size(self) -> Value:
        """For a parameter whose place says nothing of its size."""
        x, y = self.features.pairs(self.random, self.count)
        scale = self.pick(1.0, x[0, :, 0], 1 / x[0, :, 0], y, odds=_SCALE_ODDS)
        return self.signs(_MOSTLY_POSITIVE) * scale * self.size(_WILD_RATIO)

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

    def size(self, distribution: tuple[float, float]) -> Floats:
        median, decades = distribution
        return median * 10 ** self.random.normal(0, decades, self.count)

    def signs(self, chance_of_plus: float) -> Floats:
        return np.where(self.random.random(self.count) < chance_of_plus, 1.0, -1.0)

    def pick(self, *values: Value, odds: tuple[int, ...] = (1, 1)) -> Value:
        edges = np.cumsum(odds)
        return np.choose(np.searchsorted(edges, self.random.uniform(0, edges[-1], self.count)), values)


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
