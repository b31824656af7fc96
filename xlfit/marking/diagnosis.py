"""Why a student's numbers are what they are: the account that explains all of them with the fewest mistakes."""

import math
from collections.abc import Sequence

from xlfit.errors import MathError
from xlfit.labs import Working
from xlfit.labs.sections import Question
from xlfit.marking.accounts import RIGHT, UNEXPLAINED, WRONG, Account, Finding
from xlfit.marking.carrying import rests_on, rests_on_a_fit
from xlfit.marking.causes import Inquiry, follows_soundly
from xlfit.marking.figures import Figure
from xlfit.marking.routes import Declared, Key, Route

# The cost of a number that is right although the route should have spoilt it. Any reading might have been dropped, so
# one of them may fit a wrong number by chance, and such a route needs more to speak for it.
_DESPITE_ROUTE, _DESPITE_DROP = 0.05, 0.3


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
