"""An account: one explanation of all of a student's numbers, and what it costs to believe it.

An account supposes that the student took one route, and has a finding on each number. Each mistake that it needs adds
to its cost, and the cheapest account is believed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from xlfit.labs import Working
from xlfit.labs.sections import Question
from xlfit.marking.carrying import Span
from xlfit.marking.figures import Figure
from xlfit.marking.routes import Route
from xlfit.marking.verdicts import Code, Verdict

# The exact and the rounded value of some steps.
Rounded: TypeAlias = Mapping[str, tuple[float, float]]

# The costs. A mistake in the route costs 1.
OWN_MISTAKE, UNEXPLAINED = 1.1, 1.6
# A number that is right to the digits needed but not to all. Three of them may tell of a mistake in the route.
ONLY_NEAR = 0.4

# From so many unexplained numbers on, an explanation of fewer others is taken for chance.
_MANY_UNEXPLAINED = 3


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
