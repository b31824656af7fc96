"""`xlfit.core.procedure` in cells. A sheet has no loop, so a fixed number of rounds is written out."""

from xlfit.core.outliers import RUNAWAY_COUNT, RUNAWAY_ONE_IN
from xlfit.reports.formulas.portable.checks import CheckCells
from xlfit.reports.formulas.portable.least_squares import LeastSquares, Points
from xlfit.reports.formulas.sheet import Column, Sheet, flag, total

# Of clean sets of 200 readings, about one in a thousand would need more.
MOST_REJECTIONS = 5


def grubbs_limit(fit: LeastSquares, alpha: str) -> str:
    """The critical value of |v|/(σ·√(1 − h))."""
    if fit.points.absolute:
        return f"-NORMSINV({alpha}/{fit.n}/2)"
    return f"IF({fit.dof}>1,SQRT({fit.dof}/(1+({fit.dof}-1)/TINV({alpha}/{fit.n},{fit.dof}-1)^2)),1E+99)"


def chauvenet_limit(fit: LeastSquares) -> str:
    return f"-NORMSINV(1/(4*{fit.n}))"


def tie_breaker(sheet: Sheet, points: Points) -> Column:
    """Factors just above 1 that grow with x, then y, then the row. They order scores that differ only by noise."""
    x, y, row = points.x[-1], points.y, sheet.row
    earlier = f"({y.all}<{y.here})+({y.all}={y.here})*({row.all}<{row.here})"
    earlier = f"{points.used.all}*(({x.all}<{x.here})+({x.all}={x.here})*({earlier}))"
    return sheet.column("order", f"IF({points.used.here}=1,1+1E-10*SUMPRODUCT({earlier}),1)", otherwise="1")


class Round:
    """One pass, with the `row` that has the highest `score`. `others` is 1 for the rest of the points.

    Its flag `is_outside` needs the checks' consent, and the next round's fit, to become a rejection.
    """

    def __init__(self, fit: LeastSquares, settings: "Settings", checks: CheckCells, order: Column) -> None:
        self.fit, sheet = fit, fit.sheet
        size = f"IF({settings.is_grubbs}=1,{fit.residuals.studentized},ABS({fit.residuals.values.here}))"
        sizes = sheet.column("sizes", f"{size}*{order.here}")
        self.row = sheet.cell("worst", sizes.row_of(f"MAX({sizes.all})"))
        self.score = sheet.cell("score", f"(1-{fit.is_exact})*MAX({sizes.all})/{order.at(self.row)}/{fit.scale}")
        self.others = sheet.column("others", f"IF({sheet.row.here}={self.row},0,{fit.points.used.here})")
        self.limit = sheet.cell("limit", settings.limit(fit))
        outside = flag(f"{fit.dof}>1", f"{self.score}>{self.limit}", f"{fit.passes_r0(settings.alpha)}=1")
        self.is_outside = sheet.cell("is_outside", outside)
        self.may_reject = sheet.cell("may_reject", flag(checks.may_reject(sheet, self.row, self.limit)))
        # By how much the worst point misses the fit of the others.
        self.miss = f"ABS({fit.plain_residuals.at(self.row)})/(1-{fit.residuals.leverage.at(self.row)})"


class Settings:
    """The course's settings. `rule` is the name of the rule for gross errors, and `can_screen` that it can be used."""

    def __init__(self, sheet: Sheet, rule: str) -> None:
        self.rule, self.alpha = rule, sheet.cell("alpha", "IF(ISNUMBER([alpha]),[alpha],0)")
        self.is_grubbs = sheet.cell("is_grubbs", flag(f'{rule}="grubbs"'))
        self.can_screen = "AND([rule_alpha]>0,[rule_alpha]<1)"

    def limit(self, fit: LeastSquares) -> str:
        """The rule's limit for a score."""
        limits = {"chauvenet": chauvenet_limit(fit), "grubbs": grubbs_limit(fit, "[rule_alpha]"), "3sigma": "3"}
        return "".join(f'IF({self.rule}="{name}",{limit},' for name, limit in limits.items()) + "1E+99)))"


class Rounds:
    """The rounds of one fit. `rejects[i]` is the flag that round i's worst point is rejected in the end.

    `keep` is 0 in the rejected rows. The flag `needs_more` says that the rounds did not suffice, and `held_back` that
    the checks stopped them.
    """

    def __init__(self, sheet: Sheet, checks: CheckCells, settings: Settings) -> None:
        points, design = checks.plain.points, checks.plain.design
        order = tie_breaker(sheet, points)
        self.rounds = [Round(checks.plain, settings, checks, order)]
        drops: list[str] = []
        held: list[str] = []
        for number in range(2, MOST_REJECTIONS + 2):
            made = self.rounds[-1]
            is_reached = sheet.cell(f"reaches_{number}", f"{made.is_outside}*{drops[-1] if drops else 1}")
            later = sheet.within(f"round_{number}", is_reached)
            others = LeastSquares(later, points.only(made.others), design)
            self.rounds.append(Round(others, settings, checks, order))
            is_spared = f"AND({others.is_exact}=1,{made.miss}<={checks.asking.last_digit}*(1+1E-6))"
            is_gross = later.cell("is_gross", flag(f"{others.has_points}=1", f"NOT({is_spared})"))
            drops.append(later.cell("drops", f"{is_gross}*{made.may_reject}"))
            held.append(f"{is_gross}-{drops[-1]}")
        one_more = sheet.cell("one_more", f"{drops[-1]}*{self.rounds[-1].is_outside}*{self.rounds[-1].may_reject}")
        count = sheet.cell("count", "+".join([*drops, one_more]))
        self.runs_away = sheet.cell(
            "runs_away", flag(f"{count}>{RUNAWAY_COUNT}", f"{count}>{self.rounds[0].fit.n}/{RUNAWAY_ONE_IN}")
        )
        self.needs_more = sheet.cell("needs_more", f"{one_more}*(1-{self.runs_away})")
        self.held_back = sheet.cell("held_back", f"{total(held)}*(1-{self.runs_away})")
        self.rejects = [sheet.cell(f"rejects_{i}", f"{drop}*(1-{self.runs_away})") for i, drop in enumerate(drops)]
        rows = zip(self.rejects, self.rounds, strict=False)
        is_rejected = ",".join(f"{sheet.row.here}={rejects}*{made.row}" for rejects, made in rows)
        self.keep = sheet.column("keep", f"IF(OR({is_rejected}),0,1)", otherwise="1")
