"""Why a student's numbers are what they are: the account that explains all of them with the fewest mistakes.

An account supposes that the student took one route, and has a finding on each number. Each mistake that it needs adds
to its cost, and the cheapest account is believed.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

from xlfit.errors import MathError
from xlfit.labs import Working
from xlfit.labs.sections import Question
from xlfit.labs.simulate import rests_on
from xlfit.marking.carry_forward import Span, from_own, inputs_of, rests_on_a_fit, roundings, spans_from_own
from xlfit.marking.known_mistakes import Declared, Key, Route
from xlfit.marking.tolerance import Figure
from xlfit.marking.verdicts import Code, Verdict

# The exact and the rounded value of some steps.
Rounded: TypeAlias = Mapping[str, tuple[float, float]]

# The costs. A mistake in the route costs 1.
OWN_MISTAKE, UNEXPLAINED = 1.1, 1.6
# A number that is right to the digits needed but not to all. Three of them may tell of a mistake in the route.
ONLY_NEAR = 0.4

# From so many unexplained numbers on, an explanation of fewer others is taken for chance.
_MANY_UNEXPLAINED = 3

_AMPLE_DIGITS = 5
_TWO_DIGITS = range(2, 3)
_MOST_POWER = 40
_USUAL_POWERS = (-9, -6, -3, -2, 2, 3, 6, 9)

# The cost of a number that is right although the route should have spoilt it. Any reading might have been dropped, so
# one of them may fit a wrong number by chance, and such a route needs more to speak for it.
_DESPITE_ROUTE, _DESPITE_DROP = 0.05, 0.3


@dataclass(frozen=True)
class Finding:
    """The verdict on one number, and the mistakes that first show in it.

    `power` is the power of ten of a wrong unit factor, and `rounded` are the figures that were rounded too early.
    """

    verdict: Verdict
    codes: tuple[Code, ...] = ()
    power: int = 0
    rounded: Rounded = field(default_factory=dict)

    @property
    def is_unexplained(self) -> bool:
        return self.verdict == "wrong" and not self.codes


RIGHT, CARRIED, WRONG = Finding("right"), Finding("carried"), Finding("wrong")
# A finding, and what the number stood for in the student's later steps.
Cause: TypeAlias = tuple[Finding, Span]


@dataclass
class Account:
    """`workings` are those along the `route`. `rejected` is the finding on the readings said to be rejected.

    `meant` has what each number that is not right stood for in the student's later steps.
    """

    route: Route
    workings: Sequence[Working]
    cost: float
    rejected: dict[Question, Finding] = field(default_factory=dict)
    findings: dict[Figure, Finding] = field(default_factory=dict)
    meant: dict[str, Span] = field(default_factory=dict)

    @property
    def all_findings(self) -> list[Finding]:
        return [*self.rejected.values(), *self.findings.values()]

    @property
    def codes(self) -> set[Code]:
        return {code for finding in self.all_findings for code in finding.codes}

    @property
    def is_guesswork(self) -> bool:
        """Whether more of the wrong numbers are unexplained than explained. A guess of one digit often fits."""
        faulty = [each for each in self.all_findings if each.verdict != "right" and each.codes != ("digits",)]
        unexplained = sum(finding.is_unexplained for finding in faulty)
        return unexplained >= _MANY_UNEXPLAINED and 2 * unexplained > len(faulty)

    def blame(self, *codes: Code, cost: float = 0.0) -> Finding:
        """The finding for a number that these mistakes explain. Each counts only where it first shows."""
        new = tuple(code for code in dict.fromkeys(codes) if code not in self.codes)
        if set(new) - set(self.route.codes):
            self.cost += cost
        return Finding("wrong", new) if new else CARRIED

    def route_codes_in(self, figure: Figure | None) -> tuple[Code, ...]:
        """Those of the route's mistakes that can change a figure or, for None, the readings that are rejected."""
        unseen: tuple[Code, ...] = ()
        if figure is None or figure.kind == "correlation":
            unseen = ("axes-swapped", "n-minus-1")
        elif figure.kind == "value":
            unseen = ("n-minus-1",)
        return tuple(code for code in self.route.codes if code not in unseen) or self.route.codes


def follows_soundly(figure: Figure, right: Iterable[Figure], key: Working) -> bool:
    """Whether a number comes from earlier `right` ones that were written with digits to spare."""
    ample = {
        other.step: other.written.value
        for other in right
        if other.kind != "correlation"
        and other.written.digits >= (other.needed_digits + 1 if figure.stated else _AMPLE_DIGITS)
    }
    return bool(ample) and any(map(figure.equals, from_own(key, figure, ample)))


class Inquiry:
    """Looks for the cause of one `figure`, and adds its cost to the `account`.

    `before` are the student's earlier numbers on which it rests, and `key` is the right working.
    """

    def __init__(self, figure: Figure, before: Sequence[Figure], account: Account, key: Working) -> None:
        self.figure, self.before, self.account, self.key = figure, before, account, key
        self.working = account.workings[0]
        self.right = key[figure.step]
        self.on_route = [working[figure.step] for working in account.workings]
        self.route_codes = account.route_codes_in(figure) if self.on_route[0] != self.right else ()

    def cause(self) -> Cause:
        """The first explanation that fits, from the likeliest to the least likely."""
        return (
            self._on_the_route()
            or self._right_enough()
            or self._carried()
            or self._wrong_factor()
            or self._too_short()
            or self._nearly_carried()
            or self._rounded_early()
            or self._unexplained()
        )

    def _on_the_route(self) -> Cause | None:
        value = next(filter(self.figure.equals, self.on_route), None)
        if value is None:
            return None
        return self.account.blame(*self.account.route_codes_in(self.figure)), (value, value)

    def _right_enough(self) -> Cause | None:
        """A number that agrees to the digits needed is right, unless it is just what a coarse rounding gives."""
        judged_right = (other for other in self.before if self.account.findings[other] is RIGHT)
        if self.figure.stated and follows_soundly(self.figure, judged_right, self.key):
            return RIGHT, (self.right, self.right)
        if not self.figure.is_near(self.right):
            return None
        if not self.account.meant and (cause := self._first_that_fits(self._roundings(_TWO_DIGITS))):
            return cause
        self.account.cost += ONLY_NEAR
        return RIGHT, (self.right, self.right)

    def _carried(self) -> Cause | None:
        return next(((CARRIED, span) for span in self._carried_spans if self.figure.equals(*span)), None)

    def _wrong_factor(self) -> Cause | None:
        for value in (low for low, high in self._spans if low == high):
            if power := self._power_off(value):
                finding = self.account.blame(*self.route_codes, "unit-factor", cost=OWN_MISTAKE)
                return replace(finding, power=power), (value * 10.0**power,) * 2
        return None

    def _too_short(self) -> Cause | None:
        """Too few digits are a new mistake each time. But 500 for 501.1 may be 1000/2.0, with all its digits."""
        span = next((span for span in self._spans if self.figure.abridges(*span)), None)
        if span is None:
            return None
        if self.figure.kind == "value" and (cause := self._first_that_fits(self._roundings(_TWO_DIGITS))):
            return cause
        return Finding("wrong", ("digits",)), span

    def _nearly_carried(self) -> Cause | None:
        """A number that follows from an earlier mistake, to the digits needed."""
        account = self.account
        if not account.meant or not set(self.route_codes) <= account.codes:
            return None
        if not any(self.figure.is_near(*span) for span in self._spans):
            return None
        account.cost += ONLY_NEAR
        return CARRIED, (self.figure.written.value,) * 2

    def _rounded_early(self) -> Cause | None:
        # The fewer digits a number has, the more roundings would fit it by chance.
        digits = self.figure.in_full.digits
        counts = range(0) if digits < 2 else range(2 if digits == 2 else 1, 7)
        return self._first_that_fits([*self._as_written(), *self._roundings(counts)])

    def _unexplained(self) -> Cause:
        self.account.cost += UNEXPLAINED
        return WRONG, self._whatever_rounds_to_it()

    # What the student's earlier numbers give

    @property
    def _spans(self) -> list[Span]:
        return [(value, value) for value in self.on_route] + self._carried_spans

    @cached_property
    def _carried_spans(self) -> list[Span]:
        """What the student's earlier wrong numbers give for this one, as they were meant or as they were written."""
        figure, account, spans = self.figure, self.account, []
        # A figure that was rounded early for one answer is likely to be used so again.
        early = {name: pair[1] for finding in account.findings.values() for name, pair in finding.rounded.items()}
        choices = [early] if early else []
        if meant := {other.step: account.meant[other.step] for other in self.before if other.step in account.meant}:
            written = {other.step: other.written.value for other in self.before}
            # An earlier answer that is right was not spoilt by the wrong ones before it.
            right = {name: self.key[name] for name in written if name not in meant}
            spans = list(spans_from_own(self.working, figure, {n: (v, v) for n, v in right.items()} | meant))
            choices += [written | right, written]
        return spans + [(value, value) for own in choices for value in from_own(self.working, figure, own)]

    # What rounded figures give

    @cached_property
    def _own(self) -> dict[str, float]:
        return {name: (low + high) / 2 for name, (low, high) in self.account.meant.items()}

    @cached_property
    def _inputs(self) -> dict[str, float]:
        """The figures that the student had before them for this step, unrounded."""
        step, carried = self.figure.step, self.working.given(self._own)
        names = inputs_of(self.key.experiment, step)
        return {name: carried[name] for name in ((*names, step) if self.figure.stated else names)}

    def _as_written(self) -> list[dict[str, float]]:
        """The student's own earlier answers, which are rounded: each by itself, and all together."""
        inputs = self._inputs
        written = {other.step: other.written.value for other in self.before if other.step in inputs}
        rounded = {name: value for name, value in written.items() if value != inputs[name]}
        singly = [{name: value} for name, value in rounded.items()]
        return [*singly, rounded] if len(rounded) > 1 else singly

    def _roundings(self, counts: range) -> Iterator[dict[str, float]]:
        return roundings(self.key.experiment, self._inputs, counts)

    def _first_that_fits(self, choices: Iterable[dict[str, float]]) -> Cause | None:
        """The first choice of rounded figures that gives the number, or else that does so with a wrong unit factor."""
        if self.account.is_guesswork:
            return None  # some rounding would fit by chance
        with_factor: tuple[Rounded, float, int] | None = None
        for choice in choices:
            rounded = {name: (self._inputs[name], value) for name, value in choice.items()}
            for value in from_own(self.working, self.figure, self._own | choice):
                if self.figure.equals(value):
                    finding = self.account.blame(*self.route_codes, "rounded-early", cost=OWN_MISTAKE)
                    return replace(finding, rounded=rounded), self._whatever_rounds_to_it()
                if with_factor is None and self._is_usual_factor(power := self._power_off(value)):
                    with_factor = rounded, value, power
        if with_factor is None:
            return None
        figures, value, power = with_factor
        finding = self.account.blame(*self.route_codes, "rounded-early", "unit-factor", cost=UNEXPLAINED)
        return replace(finding, rounded=figures, power=power), (value * 10.0**power,) * 2

    def _is_usual_factor(self, power: int) -> bool:
        """Two mistakes in one number are easily imagined, so the second must be a likely one."""
        is_common = self.figure.written.digits > 2 and power in _USUAL_POWERS
        return power != 0 and (is_common or "unit-factor" in self.account.codes)

    def _power_off(self, value: float) -> int:
        """The power of ten by which the number is off from `value`, if it has the digits to show that; else 0."""
        figure = self.figure
        ratio = figure.written.value / value if value else math.nan
        if figure.kind == "correlation" or not 0 < ratio < math.inf:
            return 0
        power = round(math.log10(ratio))
        if not 0 < abs(power) <= _MOST_POWER:
            return 0
        is_sure = figure.written.shortened(1).digits > 1 or power % 3 == 0 or "unit-factor" in self.account.codes
        return power if is_sure and figure.equals(value * 10.0**power) else 0

    def _whatever_rounds_to_it(self) -> Span:
        """An uncertainty may have been rounded up."""
        value = self.figure.written.value
        place = self.figure.in_full.last_place if value else 0.0
        return value - (place if self.figure.kind == "uncertainty" else place / 2), value + place / 2


class Examiner:
    """Holds one student's `figures`, in the order of the working, against the `key`."""

    def __init__(self, figures: Sequence[Figure], declared: Declared, key: Key) -> None:
        self.figures, self.declared, self.key = figures, declared, key
        self._right: set[Figure] = set()
        for figure in figures:
            if figure.equals(key.working[figure.step]) or self._follows_from_right_ones(figure):
                self._right.add(figure)

    def best_account(self) -> Account:
        plain = best = self._account(self.key.course, [self.key.working])
        if plain.cost <= 1:
            return plain  # no mistaken route is as cheap
        # One number in a page of unexplained ones fits some route by chance.
        witnesses = 2 if plain.is_guesswork else 1
        for route in self.key.mistaken(self.declared):
            if len(route.codes) >= best.cost:
                break
            try:
                workings = self.key.follow(route)
            except MathError:
                continue
            if self._is_worth_trying(route, workings, witnesses, best.cost):
                account = self._account(route, workings, best.cost)
                if account.cost < best.cost and not account.is_guesswork:
                    best = account
        if best.is_guesswork:
            best.findings |= {figure: WRONG for figure, finding in best.findings.items() if finding.codes}
        return best

    def _follows_from_right_ones(self, figure: Figure) -> bool:
        return follows_soundly(figure, self._right.intersection(self._before(figure)), self.key.working)

    def _before(self, figure: Figure) -> list[Figure]:
        """The student's earlier numbers on which this one rests."""
        steps, earlier = rests_on(self.key.experiment, figure.step), self.figures[: self.figures.index(figure)]
        return [other for other in earlier if other.step in steps and not other.stated]

    def _is_worth_trying(self, route: Route, workings: Sequence[Working], witnesses: int, too_dear: float) -> bool:
        """Whether a route gives so many answers that the course's does not, before right ones have ruled it out."""
        if any(self._declares(each, route) and not self._declares(each, self.key.course) for each in self.declared):
            witnesses -= 1
        cost = float(len(route.codes))
        for figure in self._touched_by(route):
            if witnesses == 0 or cost >= too_dear:
                break
            given = _gives(workings, figure)
            if given and figure not in self._right:
                witnesses -= 1
            elif not given and figure in self._right:
                cost += _despite(route)
        return witnesses == 0

    def _touched_by(self, route: Route) -> Sequence[Figure]:
        """The numbers that a route's mistakes can change. All but an altered value act through a fit."""
        if not route.codes:
            return ()
        if "altered" in route.codes:
            return self.figures
        return [figure for figure in self.figures if rests_on_a_fit(self.key.experiment, figure.step)]

    def _declares(self, question: Question, route: Route) -> bool:
        """Whether the student lists the readings that a route leaves out of a table's first fit, or out of any."""
        dropped = self.key.left_out(route, question.fittings)
        return self.declared[question] in (frozenset(dropped[0]), frozenset(sum(dropped, ())))

    def _account(self, route: Route, workings: Sequence[Working], too_dear: float = math.inf) -> Account:
        """The account by one route. It is left unfinished once its cost is `too_dear`."""
        account = Account(route, workings, len(route.codes))
        touched = set(self._touched_by(route))
        account.rejected = {question: self._judge_declared(question, account) for question in self.declared}
        for figure in self.figures:
            if account.cost >= too_dear:
                break
            if figure in self._right:
                account.findings[figure] = RIGHT
                if figure in touched and not _gives(workings, figure):
                    account.cost += _despite(route)
                continue
            finding, meant = Inquiry(figure, self._before(figure), account, self.key.working).cause()
            account.findings[figure] = finding
            if finding is not RIGHT and not figure.stated:
                account.meant[figure.step] = meant
        return account

    def _judge_declared(self, question: Question, account: Account) -> Finding:
        if self._declares(question, self.key.course):
            if not self._declares(question, account.route):
                account.cost += _despite(account.route)
            return RIGHT
        if self._declares(question, account.route):
            return account.blame(*account.route_codes_in(None))
        account.cost += UNEXPLAINED
        return WRONG


def _despite(route: Route) -> float:
    return _DESPITE_DROP if "point-dropped" in route.codes else _DESPITE_ROUTE


def _gives(workings: Sequence[Working], figure: Figure) -> bool:
    return any(figure.equals(working[figure.step]) for working in workings)
