"""One fitting of a lab in plain cells: its points, its rounds, its last fit, and whether that can be trusted."""

from collections.abc import Callable
from functools import cached_property

from xlfit.core.sample import AUTO, NONE, WEIGHTINGS
from xlfit.reports.formulas.portable.checks import Asking, Checks
from xlfit.reports.formulas.portable.far_points import last_digit
from xlfit.reports.formulas.portable.least_squares import Design, Points
from xlfit.reports.formulas.portable.rounds import Rounds, Settings
from xlfit.reports.formulas.portable.scatter import Substituted
from xlfit.reports.formulas.portable.sheet import Column, Sheet, flag
from xlfit.steps.fitting import CalibrationCurve, Fitting, Linear, Series
from xlfit.steps.model import Choice


def read_points(sheet: Sheet, y: Series, x: tuple[Series, ...], sigma: Series | None = None) -> Points:
    """The rows that have a number in every series. In the others x and y are 0, and sigma is 1."""
    cells = [f"[@{series.name}]" for series in (y, *x, *([sigma] if sigma else []))]
    used = sheet.column("used", flag(f"COUNT({','.join(cells)})={len(cells)}"))

    def numbers(name: str, series: Series, at_a_gap: int) -> Column:
        return sheet.column(name, f"IF({used.here}=1,[@{series.name}],{at_a_gap})")

    columns = tuple(numbers(f"x_{place}", series, 0) for place, series in enumerate(x))
    sigmas = numbers("sigma", sigma, 1) if sigma else None
    return Points(numbers("y", y, 0), columns, used, sigmas, absolute=sigma is not None)


class Analysis:
    """`fit` is the one whose figures the report shows. They mean something only while the flag `is_valid` is 1.

    A fitting that has a `leader` takes its rows from that one's rounds, and its model if a cell chooses that.
    """

    def __init__(
        self,
        sheet: Sheet,
        fitting: Fitting,
        settings: Settings,
        leader: "Analysis | None",
        option_of: Callable[[Choice], str],
    ) -> None:
        self.sheet, self.fitting, self.settings, self.leader = sheet, fitting, settings, leader
        sigma, self._option_of = fitting.sigma, option_of
        # The name of the weighting, as a formula.
        if isinstance(sigma, Choice):
            self.weighting = option_of(sigma)
        else:
            self.weighting = f'"{sigma}"' if isinstance(sigma, str) else f'"{NONE}"'
        self.points = self._points()
        self.asking = self._asking()
        self.design = self._design()
        self.last = self._last_checks()
        self.fit = self.last.fit

    def _asking(self) -> Asking:
        fitting, sheet = self.fitting, self.sheet
        auto = sheet.cell("auto", flag(f'{self.weighting}="{AUTO}"')) if fitting.may_be_auto else "0"
        unweighted = "0"
        if fitting.may_be_auto or (fitting.sigma == NONE and not fitting.even):
            unweighted = sheet.cell("unweighted", flag(f'LEFT({self.weighting},2)<>"1/"'))
        behind = fitting.curve
        curve = Substituted(f"[{behind.changes_y}]", Column.named(behind.slope.name)) if behind else None
        return Asking(last_digit(sheet.within("digit"), self.points), auto, unweighted, curve)

    def _points(self) -> Points:
        fitting = self.fitting
        if self.leader and self.leader.fitting.inputs == fitting.inputs:
            return self.leader.points
        known = fitting.sigma if isinstance(fitting.sigma, Series) else None
        points = read_points(self.sheet, fitting.y, fitting.x, known)
        if not self.named_weightings:
            return points
        relative = self.relative_sigma(points.x[0].here, points.y.here)
        sigma = self.sheet.column("sigma", f"IF({points.used.here}=1,{relative},1)")
        return Points(points.y, points.x, points.used, sigma)

    @property
    def named_weightings(self) -> list[str]:
        """Those of the WEIGHTINGS that it may have."""
        sigma = self.fitting.sigma
        return [name for name in WEIGHTINGS if isinstance(sigma, Choice) or sigma == name]

    def relative_sigma(self, x: str, y: str) -> str:
        """What a named weighting makes σ proportional to; 1 for any other."""
        formula = "1"
        for name in self.named_weightings:
            variable, power = WEIGHTINGS[name]
            formula = f'IF({self.weighting}="{name}",ABS({x if variable == "x" else y})^{power},{formula})'
        return formula

    def _design(self) -> Design:
        model = self.fitting.model
        if isinstance(model, Linear):
            return Design(model.origin, model.degree)
        assert isinstance(model, CalibrationCurve)
        if self.leader:
            return self.leader.design
        line = Checks(self.sheet.within("trial"), self.points, Design(), self.asking)
        asked = self._option_of(model.choice)
        bent = f'IF({asked}="auto",{line.powers.square.fails},IF({asked}="quadratic",1,0))'
        return Design(degree=2, highest_on=self.sheet.cell("is_quadratic", bent))

    @cached_property
    def first(self) -> Checks:
        """The checks of all the readings."""
        return Checks(self.sheet.within("first"), self.points, self.design, self.asking)

    @cached_property
    def screening(self) -> Rounds:
        return Rounds(self.sheet, self.first, self.settings)

    def _last_checks(self) -> Checks:
        """Those of the readings that enter the fit."""
        screened = self.leader or self
        if self.fitting.all_rows:
            return screened.first if screened.points is self.points and screened.design == self.design else self.first
        kept = self.sheet.column("kept", f"{self.points.used.here}*{screened.screening.keep.here}")
        return Checks(self.sheet.within("last"), self.points.only(kept), self.design, self.asking)

    @cached_property
    def bad_sigma_row(self) -> str:
        """The first row whose sigma is not above zero, or 0."""
        sigma = self.points.sigma
        if sigma is None:
            return "0"
        is_bad = self.sheet.column("is_bad_sigma", flag(f"{sigma.here}<=0"))
        return self.sheet.cell("bad_sigma_row", is_bad.row_of("1"))

    @cached_property
    def is_nonlinear(self) -> str:
        """The condition that a cell has chosen a model that plain formulas cannot fit."""
        model = (self.leader or self).fitting.model
        return f'{self._option_of(model.choice)}="4pl"' if isinstance(model, CalibrationCurve) else "FALSE"

    @cached_property
    def is_valid(self) -> str:
        conditions = [f"{self.fit.is_determined}=1", f"{self.fit.is_precise}=1", f"{self.bad_sigma_row}=0"]
        conditions.append(f"NOT({self.is_nonlinear})")
        if not self.fitting.all_rows:
            conditions.append(f"{(self.leader or self).screening.needs_more}=0")
            conditions.append(self.settings.can_screen)
        return self.sheet.cell("is_valid", flag(*conditions))
