"""One fitting of a lab in plain cells: its points, its rounds, its last fit, and whether that can be trusted."""

from collections.abc import Callable
from functools import cached_property

from xlfit.core.sample import AUTO, NONE, WEIGHTINGS
from xlfit.reports.formulas.portable.checks import Asking, CheckCells
from xlfit.reports.formulas.portable.far_points import last_digit
from xlfit.reports.formulas.portable.least_squares import Design, LeastSquares, Points
from xlfit.reports.formulas.portable.rounds import Rounds, Settings, chauvenet_limit
from xlfit.reports.formulas.portable.scatter import Substituted
from xlfit.reports.formulas.sheet import Column, Sheet, combine, dot, flag, only_if
from xlfit.steps.fitting import CalibrationCurve, Fitting, Linear, Series
from xlfit.steps.model import Choice

# These have no value where there are only as many points as coefficients.
_NEED_SCATTER = ("s", "sd", "cov", "r0")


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
        self.weighting = option_of(sigma) if isinstance(sigma, Choice) else f'"{NONE if fitting.absolute else sigma}"'
        # Those of the WEIGHTINGS that it may have.
        self.named_weightings = [name for name in WEIGHTINGS if isinstance(sigma, Choice) or sigma == name]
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
        line = CheckCells(self.sheet.within("trial"), self.points, Design(), self.asking)
        asked = self._option_of(model.choice)
        bent = f'IF({asked}="auto",{line.powers.square.fails},IF({asked}="quadratic",1,0))'
        return Design(degree=2, highest_on=self.sheet.cell("is_quadratic", bent))

    @cached_property
    def first(self) -> CheckCells:
        """The checks of all the readings."""
        return CheckCells(self.sheet.within("first"), self.points, self.design, self.asking)

    @cached_property
    def screening(self) -> Rounds:
        return Rounds(self.sheet, self.first, self.settings)

    def _last_checks(self) -> CheckCells:
        """Those of the readings that enter the fit."""
        screened = self.leader or self
        if self.fitting.all_rows:
            return screened.first if screened.points is self.points and screened.design == self.design else self.first
        kept = self.sheet.column("kept", f"{self.points.used.here}*{screened.screening.keep.here}")
        return CheckCells(self.sheet.within("last"), self.points.only(kept), self.design, self.asking)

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


def part_of(analysis: Analysis, part: str, index: tuple[int, ...]) -> str:
    fit = analysis.fit
    if index:
        formula = _of_coefficient(fit, part, [place - 1 for place in index])
    elif part.startswith(("sum_", "sx", "sy", "sw")):
        formula = _sum(fit, part)
    else:
        formula = _statistic(analysis, part)
    if part in _NEED_SCATTER and not (fit.points.absolute and index):
        formula = only_if(f"{fit.dof}>0", formula)
    return only_if(f"{analysis.is_valid}=1", formula)


def _of_coefficient(fit: LeastSquares, part: str, places: list[int]) -> str:
    place = places[0]
    if part == "vif":
        return fit.inflation(place + (not fit.design.origin))
    if max(places) >= len(fit.powers):
        return "NA()"
    t = f"{fit.coef(place)}/{fit.sd(place)}"
    formulas = {
        "coef": fit.coef(place),
        "sd": fit.sd(place),
        "cov": fit.cov(place, places[-1]),
        "t": t,
        "p": f"2*NORMSDIST(-ABS({t}))" if fit.points.absolute else f"TDIST(ABS({t}),{fit.dof},2)",
    }
    return only_if(f"{max(places)}<{fit.size}", formulas[part])


def _sum(fit: LeastSquares, part: str) -> str:
    """The letters of a sum's name say its factors. Those of sxx and its like are taken about their means."""
    letters, points = part.removeprefix("sum_").removeprefix("s"), fit.points
    weight = [fit.root_weight] * 2 if "w" in letters else [points.used]
    columns = {"x": points.x[0], "y": points.y}
    if not part.startswith("sum_"):
        for letter, column in columns.items():
            mean = fit.sheet.cell(f"{part}_mean_{letter}", f"{dot(*weight, column)}/{dot(*weight)}")
            columns[letter] = combine(lambda value, mean=mean: f"{value}-{mean}", column)
    return dot(*weight, *(columns[letter] for letter in letters if letter != "w"))


def _statistic(analysis: Analysis, part: str) -> str:
    fit, settings = analysis.fit, analysis.settings
    match part:
        case "n" | "dof" | "s" | "ss_total" | "ss_residual" | "ss_regression":
            return str(getattr(fit, part))
        case "r":
            sign = f"SIGN({fit.coef(len(fit.powers) - 1)})*" if analysis.fitting.is_line else ""
            return f"{sign}SQRT({fit.ss_regression}/{fit.ss_total})"
        case "f":
            return f"{fit.ss_regression}/{fit.model_dof}/({fit.ss_residual}/{fit.dof})"
        case "q2":
            return _q2(fit)
        case "r0":
            return fit.r0(settings.alpha)
        case "f_critical":
            return fit.f_critical(settings.alpha)
        case "k":
            return f'IF({settings.rule}="chauvenet",{chauvenet_limit(fit)},IF({settings.rule}="3sigma",3,NA()))'
        case "worst":
            v = fit.plain_residuals.all
            return f"MAX(MAX({v}),-MIN({v}))/{fit.s}"
        case "has_weights":
            return f"IF({fit.weight_sum}={fit.n},0,1)"
        case "model":
            return f"1+{fit.design.highest_on or 0}"
    raise KeyError(part)


def _q2(fit: LeastSquares) -> str:
    """1 − PRESS/S, with S about the mean. A point whose leverage is 1 cannot be predicted from the others."""
    v, h = fit.residuals.values, fit.residuals.leverage
    mean = fit.mean("q2_mean", fit.points.y)
    press = dot(combine(lambda v, h: f"({v}/(1-{h}))^2", v, h))
    about_mean = dot(combine(lambda w, y: f"({w}*({y}-{mean}))^2", fit.root_weight, fit.points.y))
    alone = dot(combine(lambda h: f"1*({h}>=1-1E-12)", h))
    return only_if(f"{alone}=0", f"1-(1-{fit.is_exact})*{press}/{about_mean}")
