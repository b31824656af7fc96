"""`xlfit.core.scatter` in cells: whether the scatter grows with the signal."""

from dataclasses import dataclass

from xlfit.core.residuals import EXACT_SHARE
from xlfit.core.scatter import (
    AKAIKE_GAIN,
    CLEAR_GAIN,
    FEWEST_DOF,
    FLOORS,
    LEAST_FLOOR_SHARE,
    LEAST_STEP,
    LOG_ODDS_AGAINST_ERROR,
    SUSPECTED_GAIN,
)
from xlfit.reports.formulas.portable.far_points import FarPoints
from xlfit.reports.formulas.portable.least_squares import LeastSquares
from xlfit.reports.formulas.portable.residuals import SubsetFit
from xlfit.reports.formulas.sheet import HUGE, Column, Sheet, combine, dot, flag, logarithm, total


@dataclass(frozen=True)
class Substituted:
    """The flag `is_on` says that the line is a curve's with y substituted, and `slope` is then |dY/dy|."""

    is_on: str
    slope: Column


class _Likeliest:
    """What the `misses` of the rows in `part` say of the scatter. A substituted y is tried as a floor of 0."""

    def __init__(
        self, sheet: Sheet, fit: LeastSquares, misses: Column, part: Column, curve: Substituted | None
    ) -> None:
        points, used, is_on = fit.points, f"{fit.points.used.here}=1", curve.is_on if curve else "0"
        self.fitted = sheet.sparse_column("fitted", used, f"{points.y.here}-{misses.here}")
        lowest, highest = (
            sheet.cell("lowest", f"MIN({self.fitted.all})"),
            sheet.cell("highest", f"MAX({self.fitted.all})"),
        )
        self.weakest = sheet.cell("weakest", f"IF(ABS({lowest})<=ABS({highest}),{lowest},{highest})")
        self.span = sheet.cell("span", f"IF({self.weakest}={lowest},{highest}-{lowest},{lowest}-{highest})")
        position = f"({self.fitted.here}-{self.weakest})/{self.span}"
        if curve:
            position = f"IF({is_on}=1,{curve.slope.here}/MAX({curve.slope.all}),{position})"
        self.position = sheet.column("u", f"IF({used},{position},1)", otherwise="1")
        has_dof = f"{dot(part)}-{fit.size}>={FEWEST_DOF}"
        if fit.design.origin:  # the rows in which every x is 0 play no part
            part = combine(lambda part, *x: f"{part}*({total(f'({each}<>0)' for each in x)}>0)", part, *points.x)
        above = sheet.sparse_column(
            "above", f"AND({part.here}=1,{self.position.here}>{LEAST_STEP:G})", self.position.here
        )
        step = sheet.cell("step", f"MIN({above.all},1)")
        dof, even = (
            sheet.cell("dof", f"{dot(part)}-{fit.size}"),
            SubsetFit(sheet.within("even"), fit.basis, misses, part),
        )

        trials, floors = sheet.table("floors", FLOORS.tolist())
        trial = trials.within("if", trials.cell("is_tried", flag(f"{LEAST_FLOOR_SHARE}*{step}<={floors.here}")))
        variance = combine(lambda u: f"(1-{is_on})*{floors.here}^2+{u}^2", self.position)
        uneven = SubsetFit(trial, fit.basis, misses, combine(lambda part, each: f"{part}/{each}", part, variance))
        # A term that is switched off has no factor in the determinant.
        logs = (f"IFERROR(LN({one}/{other}),0)" for one, other in zip(uneven.pivots, even.pivots, strict=True))
        gain = f"-({dof}*LN({uneven.left}/{even.left})+{dot(part, logarithm(variance))}+{total(logs)})/2"
        gains = trial.cases("gain", gain, f"-{HUGE}")
        self.gain = sheet.cell("gain", f"MAX({gains.all})")
        self.floor = sheet.cell("floor", f"(1-{is_on})*{floors.at(gains.row_of(self.gain))}")
        self.is_found = sheet.cell("is_found", flag(has_dof, f"{self.gain}>{SUSPECTED_GAIN:G}"))


class Scatter:
    """The flag `is_found` says that an uneven scatter is at least suspected, and `sigma` is then proportional to it.

    It is looked for only while the flag `is_unweighted` is 1.
    """

    def __init__(self, points: FarPoints, is_unweighted: str, curve: Substituted | None) -> None:
        fit, rest, errors = points.fit, points.rest, points.count
        outer = fit.sheet.within("scatter")
        sheet = outer.within("if", outer.cell("is_asked", flag(f"{is_unweighted}=1", f"{fit.is_exact}=0")))
        self.grows = f"(1-{curve.is_on})" if curve else "1"
        of_all = _Likeliest(sheet.within("all"), fit, fit.residuals.values, fit.points.used, curve)
        left = sheet.cell("left", f"MAX({rest.squares}/{fit.residuals.squares},{EXACT_SHARE:G})")
        dof = f"({fit.dof}-{errors})"
        gross = f"({fit.dof}*LN(1/{fit.dof})-{dof}*LN({left}/{dof})-{errors}*LN((1-{left})/{errors}))/2"
        growth_wins = f"AND({of_all.is_found}=1,{of_all.gain}>{gross}-{errors}*{LOG_ODDS_AGAINST_ERROR!r})"
        self.beside_errors = aside = sheet.cell("beside_errors", f"IF({errors}=0,0,IF({growth_wins},0,1))")
        misses = sheet.column("rest_misses", rest.misses.here)
        of_rest = _Likeliest(sheet.within("rest", aside), fit, misses, rest.weight, curve)

        def chosen(name: str) -> str:
            return sheet.cell(name, f"IF({aside}=1,{getattr(of_rest, name)},{getattr(of_all, name)})")

        self.floor, self._weakest, self._span = chosen("floor"), chosen("weakest"), chosen("span")
        has_scatter = f"OR({aside}=0,{rest.squares}>1E-20*{dot(rest.weight, fit.points.y, fit.points.y)})"
        gain = chosen("gain")
        is_found = flag(f"{chosen('is_found')}=1", has_scatter, f"OR({aside}=0,{gain}>{AKAIKE_GAIN})")
        self.is_found = sheet.cell("is_suspected", is_found)
        self.is_clear = sheet.cell("is_clear", flag(f"{self.is_found}=1", f"{gain}>{CLEAR_GAIN!r}"))
        position = f"IF({aside}=1,{of_rest.position.here},{of_all.position.here})"
        self.sigma = f"SQRT({self.floor}^2+{position}^2)"

    def sigma_at(self, fitted: str) -> str:
        """The same at a signal on the line that the scatter was judged by."""
        return f"SQRT({self.floor}^2+MAX(({fitted}-{self._weakest})/{self._span},0)^2)"
