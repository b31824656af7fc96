"""Random values for the nonlinear parameters, on the scales that the formula and the data imply.

A formula bends where the terms of a sum are about equal, and where the argument of a function changes by about 1. Each
guess picks two points of the data, a *near* and a *far* one, and asks that of them. So nothing depends on units, or on
recognising a model. In a·EXP(−(x − m)²/w), for example, m is as large as x at the near point, and w as the square of
the way to the far one. The amplitude a is linear, and needs no guess.

This is dimensional analysis. The logarithm of a product's size is linear in the logarithms of the parameters, so each
demand is a linear equation in those, and together they are solved by least squares. Signs are left to chance.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import product

import numpy as np

from xlfit.core.arrays import Floats, Indices
from xlfit.core.formula import Binary, Call, Formula, Name, Negate, Node, Number
from xlfit.core.formula.tree import Value, names_in, walk
from xlfit.core.nonlinear.model import PERIODIC, SeparableModel
from xlfit.core.nonlinear.problem import Problem

# The standard deviations of the logarithms of an exponent, and of a ratio that should be about 1.
_EXPONENT_SD, _RATIO_SD = 0.8, 1.4
# The chances of a positive sign, of a sum that is 0 at a reading, and of an argument whose value is about 1, and not
# its change.
_POSITIVE, _CANCELLING, _BY_VALUE = 0.7, 0.5, 0.3
# Those of an angle's frequency: one of the spectrum; half of one, or of the sum or difference of two, since that is how
# the square or the product of waves shows; and one too slow to show.
_TURNS = 0.45, 0.15, 0.25, 0.15
# The weights of demands that matter more, and less, than the usual ones.
_STRICT, _WEAK, _LAST_RESORT = 100.0, 0.3, 1e-4
_FACTORS = {"RADIANS": np.pi / 180, "DEGREES": 180 / np.pi, "ABS": 1.0}

_formula_of = lru_cache(maxsize=1024)(Formula.of)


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
    """A row of nonlinear parameters for each of `count` guesses. Those in `given` keep their values.

    Exponents come first. Then each term is guessed at points of its own, beginning with what stands in its functions:
    how large EXP(−r·x) is, and so the A of 1 + A·EXP(−r·x), can be told only once r has a value.
    """
    model = problem.model
    known: dict[str, Value] = {name: np.full(count, given[name]) for name in model.nonlinear if name in given}
    exponents, in_functions, bases = _roles(model)
    for name in model.nonlinear:
        if name in exponents and name not in known:
            values = _signs(random, count) * np.exp(random.normal(0, _EXPONENT_SD, count))
            known[name] = _within_bounds(problem, random, name, values)
    for term, stage in product(model.terms, (in_functions, set(model.nonlinear))):
        names = [model.order[index] for index in term if model.order[index] not in known]
        if not stage.isdisjoint(names):
            for name, values in _Demands(model, features, random, known, names, count).solve().items():
                if name in stage:
                    known[name] = _within_bounds(problem, random, name, np.exp(values) if name in bases else values)
    return np.column_stack([known[name] for name in model.nonlinear])


@lru_cache(maxsize=256)
def _roles(model: SeparableModel) -> tuple[set[str], set[str], set[str]]:
    """The names in exponents, such as the b of x^b; in functions; and the b of b^x, whose logarithm is guessed."""
    exponents, in_functions, bases = set[str](), set[str](), set[str]()
    for node in walk(model.formula.tree):
        if isinstance(node, Binary) and node.operator == "^":
            if names_in(node.left) and model.variables.keys().isdisjoint(names_in(node.right)):
                exponents.update(names_in(node.right))
                continue
            in_functions.update(names_in(node))
            bases.update([node.left.name] if isinstance(node.left, Name) else [])
        elif isinstance(node, Call):
            in_functions.update(names_in(node))
    return exponents, in_functions, bases


def _signs(random: np.random.Generator, count: int) -> Floats:
    return np.where(random.random(count) < _POSITIVE, 1.0, -1.0)


def _within_bounds(problem: Problem, random: np.random.Generator, name: str, values: Floats) -> Value:
    """A guess beyond a lone bound is mirrored in it. One outside a pair of bounds is drawn anew between them."""
    if problem.bounds is None:
        return values
    lower, upper = (limits[problem.model.order.index(name)] for limits in problem.bounds)
    nearest = np.clip(values, lower, upper)
    if np.isinf(upper - lower):
        return 2 * nearest - values
    return np.where(nearest == values, values, random.uniform(lower, upper, len(values)))


class _Demands:
    """The equations in the logarithms of the `names`, for many guesses side by side.

    A *size* has the shape 2 × guesses × (names + 1). It is the logarithm of a node's value at the near point, and of
    its change on the way to the far one: each as a factor for every parameter's logarithm, and then a constant.
    """

    def __init__(
        self,
        model: SeparableModel,
        features: DataFeatures,
        random: np.random.Generator,
        known: Mapping[str, Value],
        names: list[str],
        count: int,
    ) -> None:
        self.model, self.features, self.random, self.known, self.count = model, features, random, known, count
        self.x, self.y = features.pairs(random, count)
        units: Floats = np.eye(len(names) + 1)[:, None, None] + np.zeros((2, count, 1))
        self.unknowns: dict[str, Floats] = dict(zip(names, units, strict=False))  # the size of each
        self.constant: Floats = units[-1]
        self.signs = {name: _signs(random, count) for name in names}
        self.cancels = random.random(count) < _CANCELLING
        self.equations: list[Floats] = []
        self.frequencies: set[bytes] = set()  # the factors of each one that has been asked for
        self.size = cache(self._size)  # so that what stands twice in the formula is asked for once

    def solve(self) -> dict[str, Floats]:
        """The values of each name. A term with no linear parameter should be as large as y, and all else about 1."""
        for term in _terms(self.model.formula.tree):
            if (size := self.size(term)) is not None:
                self.demand(size[0], np.log(np.abs(self.y)) + self.noise(), _WEAK)
        for size in self.unknowns.values():
            self.demand(size[0], self.noise(), _LAST_RESORT)
        rows = np.stack(self.equations, axis=1)
        rows[~np.isfinite(rows).all(axis=2)] = 0
        normal = rows.mT @ rows * (1 + 1e-14 * np.eye(rows.shape[2]))  # which rounding cannot make singular
        logs = np.linalg.solve(normal[:, :-1, :-1], -normal[:, :-1, -1:])[:, :, 0].T
        return {name: self.signs[name] * np.exp(log) for name, log in zip(self.unknowns, logs, strict=True)}

    def demand(self, size: Floats, logarithm: Floats, weight: Value = 1.0) -> None:
        self.equations.append(((size - self.constant[0] * logarithm[:, None]).T * weight).T)

    def varies(self, node: Node) -> bool:
        return not self.model.variables.keys().isdisjoint(_formula_of(node).names)

    def noise(self) -> Floats:
        return self.random.normal(0, _RATIO_SD, self.count)

    def value(self, node: Node, points: Indices | slice = slice(None)) -> Floats:
        """At the near and at the far point. A name that is not yet known counts with its sign alone."""
        formula = _formula_of(node)
        values = {name: self.known.get(name, self.signs.get(name, 1.0)) for name in formula.names}
        values |= {name: self.x[:, points, column] for name, column in self.model.variables.items()}
        return np.broadcast_to(formula.evaluate(values)[0], (2, self.count))

    def _size(self, node: Node) -> Floats | None:
        """Make the demands within a node, and give its size: None if it is 0, or other parameters have a say."""
        names = set(_formula_of(node).names)
        if names <= {*self.known, *self.model.variables}:
            near, far = self.value(node)
            logs: Floats = np.log(np.abs([near, np.where(far == near, near, far - near)]))
            return logs[:, :, None] * self.constant if near.any() else None
        match node:
            case _ if names.isdisjoint(self.unknowns):
                return None
            case Name(name):
                return self.unknowns[name]
            case Negate(operand):
                return self.size(operand)
            case Binary("+" | "-"):
                return self.balance(_terms(node))
            case Binary("*" | "/" as operator, left, right):
                one, other = self.size(left), self.size(right)
                return None if one is None or other is None else one + other if operator == "*" else one - other
            case Binary("^", base, exponent) if names_in(base) and not self.varies(exponent):
                return None if (size := self.size(base)) is None else size * self.value(exponent)[:, :, None]
            case Binary("^", base, exponent):  # (1 + r)^x is about EXP(r·x)
                rate = next((term for term in _terms(base) if names_in(term)), Call("LN", (base,)))
                self.bend("EXP", Binary("*", rate, exponent))
            case Binary(_, left, right):  # a comparison
                self.balance([left, Negate(right)])
            case Call("MIN" | "MAX", arguments):
                return self.balance(arguments)
            case Call("IF", (condition, *branches)):
                self.size(condition)
                return self.balance(branches)
            case Call("SQRT", (argument,)):
                return self.size(Binary("^", argument, Number(0.5)))
            case Call(function, (argument,)) if function in _FACTORS:
                return self.size(Binary("*", argument, Number(_FACTORS[function])))
            case Call(function, arguments):
                for argument in arguments:
                    self.bend(function, argument)
        return 0 * self.constant

    def balance(self, terms: Sequence[Node]) -> Floats | None:
        """Ask that the terms be about equal; or closely so, where a constant is to cancel what varies, as in x − m."""
        terms = sorted((term for term in terms if self.size(term) is not None), key=lambda term: not self.varies(term))
        sizes = [size for size in map(self.size, terms) if size is not None]
        for term, size in zip(terms[1:], sizes[1:], strict=True):
            if self.varies(terms[0]) and not self.varies(term):
                logarithm = np.where(self.cancels, self.cancel(terms[0], term), self.noise())
                self.demand(size[0] - sizes[0][0], logarithm, np.where(self.cancels, _STRICT, 1.0))
            else:
                self.demand(size[0] - sizes[0][0], self.noise())
        return np.where(self.cancels[:, None], sizes[0][1], sizes[0]) if sizes else None

    def cancel(self, varying: Node, constant: Node) -> Floats:
        """Give a constant the sign that cancels a varying term. Returns the logarithm of the ratio that they need.

        Half the guesses take the points of another guess, since a second centre or corner needs a place of its own.
        """
        points = np.arange(self.count) - self.random.integers(2, size=self.count)
        near, far = self.value(varying, points)
        place = near + self.random.normal(0, 0.05, self.count) * (far - near)  # a centre or corner is just beside it
        if name := next((name for name in names_in(constant) if name in self.signs), None):
            self.signs[name][self.cancels & (place * self.value(constant)[0] > 0)] *= -1
        logarithm: Floats = np.log(np.abs(place / self.value(varying)[0]))
        return logarithm

    def bend(self, function: str, argument: Node) -> None:
        """Ask that a function's argument change by about 1, or that an angle turn at a frequency of the data."""
        size = self.size(argument)
        if size is None or not size[:, :, :-1].any():
            return
        if not (function in PERIODIC and self.varies(argument)):
            self.demand(np.where(self.random.random((self.count, 1)) < _BY_VALUE, size[0], size[1]), self.noise())
        elif (frequency := size[1, 0, :-1].tobytes()) not in self.frequencies:
            column = next(column for name, column in self.model.variables.items() if name in names_in(argument))
            near, far = self.x[:, :, column]
            one, other = (self.features.frequencies(column, self.random, self.count) * (far - near) for _ in range(2))
            turns = np.log(
                np.abs([one, one / 2, (one + _signs(self.random, self.count) * other) / 2, np.exp(self.noise())])
            )
            self.demand(size[1], np.choose(self.random.choice(4, self.count, p=_TURNS), turns), _STRICT)
            self.frequencies.add(frequency)


def _terms(node: Node) -> list[Node]:
    """The terms of a sum, with their signs."""
    if isinstance(node, Binary) and node.operator in ("+", "-"):
        return _terms(node.left) + [term if node.operator == "+" else Negate(term) for term in _terms(node.right)]
    return [node]
