"""`xlfit.core.checks` in cells: the four questions about a fit."""

from dataclasses import dataclass, replace
from functools import cached_property

from xlfit.core.checks import CURVE_R2, FEWEST_EFFECTIVE_DOF, LEAST_WIDENING, R0_ALPHA, STATED_ALPHA
from xlfit.core.linearity import BEND_ALPHA, STRICT_ALPHA
from xlfit.reports.formulas.portable.far_points import FarPoints
from xlfit.reports.formulas.portable.least_squares import Design, LeastSquares, Points
from xlfit.reports.formulas.portable.linearity import DurbinWatson, PowerTests, creeps_away
from xlfit.reports.formulas.portable.scatter import Scatter, Substituted
from xlfit.reports.formulas.sheet import Column, Sheet, combine, dot, flag, total


@dataclass(frozen=True)
class Asking:
    """What all the checks of one fitting share. `auto` and `unweighted` are flags; "0" where they never hold.

    The third question is asked only while `unweighted` is 1.
    """

    last_digit: str
    auto: str = "0"
    unweighted: str = "0"
    curve: Substituted | None = None


class CheckCells:
    """`plain`, `weighted`, `rest` and `fit` are as in the core. `far` is 1 in the far rows, and `bends` is a flag."""

    def __init__(self, sheet: Sheet, points: Points, design: Design, asking: Asking) -> None:
        self.sheet, self.asking = sheet, asking
        self.plain = self.weighted = LeastSquares(sheet, points, design)
        far_points = FarPoints(self.plain, asking.last_digit)
        self.scatter = None
        if asking.unweighted != "0":
            self.scatter = Scatter(far_points, asking.unweighted, asking.curve)
            self.unweighted_rest = LeastSquares(sheet.within("first_rest"), points.only(far_points.rest.weight), design)
            self.weighted = LeastSquares(sheet.within("weighted"), self._under(self.scatter.is_found, "found"), design)
            far_points = FarPoints(self.weighted, asking.last_digit)
        sigma = self.weighted.points.sigma
        self.weighted_misses = far_points.rest.misses
        self._misses = sheet.column("misses", self.weighted_misses.here + (f"*{sigma.here}" if sigma else ""))
        self._creeps = creeps_away(far_points, self._misses) if len(points.x) == 1 else "0"
        self.far = sheet.column("is_far", f"{far_points.far.here}*(1-{self._creeps})")
        self.far_count = sheet.cell("far_rows", f"SUM({self.far.all})")
        others = sheet.column("is_rest", f"{points.used.here}-{self.far.here}")
        self.rest = LeastSquares(sheet.within("others"), self.weighted.points.only(others), design)
        if points.x:  # repeated readings are asked the first question only
            self.powers = PowerTests(self.rest)
            self._waves = DurbinWatson(self.rest) if len(points.x) == 1 else None
        self.uneven = sheet.cell("uneven", f"{self.scatter.is_clear}*(1-{self.bends})") if self.scatter else "0"

    def _under(self, condition: str, name: str) -> Points:
        """The points with the weights of the uneven scatter while a flag is 1, and else with their own."""
        points = self.plain.points
        assert self.scatter
        own = points.sigma.here if points.sigma else "1"
        sigma = self.sheet.column(f"{name}_sigma", f"IF({condition}=1,{self.scatter.sigma},{own})", otherwise="1")
        return replace(points, sigma=sigma)

    # The second question

    @cached_property
    def bends(self) -> str:
        signs = [f"{self._creeps}=1", f"{self.powers.square.fails}=1", f"{self.powers.cube.fails}=1"]
        if waves := self._waves:
            alpha = str(BEND_ALPHA)
            if self.scatter:
                is_strict = f"AND({self.scatter.is_found}=1,{PowerTests(self.plain).square.fails}=1)"
                alpha = f"IF({is_strict},{STRICT_ALPHA},{BEND_ALPHA})"
            signs.append(f"AND({waves.is_tested}=1,{waves.p}<{alpha})")
        return self.sheet.cell("bends", flag(f"OR({','.join(signs)})"))

    @cached_property
    def departure(self) -> str:
        rest = self.rest.points
        y = self.sheet.sparse_column("rest_y", f"{rest.used.here}=1", rest.y.here)
        of_rest, of_all = (
            f"MAX(MAX({v.all}),-MIN({v.all}))" for v in (self.rest.plain_residuals, self.plain.plain_residuals)
        )
        return self.sheet.cell("departure", f"IF({self.far_count}>0,{of_rest},{of_all})/(MAX({y.all})-MIN({y.all}))")

    @property
    def share_left(self) -> str:
        unbent = f"IF({self.bends}=1,{self.powers.share_left},1)"
        return self.sheet.cell("share_left", f"{self.rest.ss_residual}/{self.weighted.ss_residual}*{unbent}")

    # The third question

    def may_reject(self, sheet: Sheet, row: str, limit: str) -> str:
        """The condition that the rule may reject this row, which lies outside its limit."""
        scatter, rest = self.scatter, self.rest.points
        sides = []
        for place, x in enumerate(rest.x):
            own = sheet.cell(f"worst_x_{place}", x.at(row))
            sides += [f"SUMPRODUCT({rest.used.all}*({x.all}{sign}{own}))" for sign in ("<=", ">=")]
        is_inside = f"AND({self.far.at(row)}=1,MIN({','.join(sides)})>0)"
        if not scatter:
            return f"IF({self.bends}=1,{is_inside},TRUE)"
        is_error = f"AND({scatter.beside_errors}=1,{self.far.at(row)}=1)"
        miss = f"ABS({self._misses.at(row)})*{self.weighted.root_weight.at(row)}"
        if_suspected = f"OR({scatter.is_found}*{self.asking.auto}=0,{miss}>{limit}*{self.rest.scale})"
        return f"IF({self.bends}=1,{is_inside},IF({scatter.is_clear}=1,{is_error},{if_suspected}))"

    def relative_sigma(self, x: str) -> str:
        """What an uneven scatter is proportional to at any x."""
        assert self.scatter
        fitted = f"IF({self.scatter.beside_errors}=1,{self.unweighted_rest.predict(x)},{self.plain.predict(x)})"
        return self.scatter.sigma_at(fitted)

    # The fourth question

    @cached_property
    def is_weighted(self) -> str:
        """The flag that "auto" has chosen weights."""
        if not self.scatter or self.asking.auto == "0":
            return "0"
        passes = self.plain.passes_r0(str(R0_ALPHA), "usual")
        return self.sheet.cell("is_weighted", f"{self.asking.auto}*{self.scatter.grows}*{self.uneven}*{passes}")

    @cached_property
    def fit(self) -> LeastSquares:
        if self.asking.auto == "0":
            return self.plain
        return Widened(self, self._under(self.is_weighted, "chosen"))

    def factors(self, fit: LeastSquares) -> tuple[str, str]:
        """What widens all the uncertainties of the stated `fit` alike, and what its R0 check allows for."""
        sheet, t = self.sheet.within("widen"), f"TINV({STATED_ALPHA},"
        shift = combine(lambda w, miss, v: f"({w}*{miss}-{v})^2", fit.root_weight, self._misses, fit.residuals.values)
        reach = sheet.cell("reach", f"({self.far_count}>0)*SQRT({dot(shift)})/({fit.scale}*{t}{fit.dof}))")
        drift = "1"
        if waves := self._waves:
            rho, size = waves.correlation, fit.size
            effective = sheet.cell(
                "effective", f"MAX({waves.levels}*(1-{rho})/(1+{rho}),{size}+{FEWEST_EFFECTIVE_DOF})"
            )
            larger_t = f"{t}-INT(-{effective}))/{t}{waves.levels})"
            widening = f"SQRT({waves.share}*{self.rest.dof}/({effective}-{size}))*{larger_t}"
            drift = sheet.cell("drift", f"{self.bends}*{waves.is_tested}*({waves.p}<{STRICT_ALPHA})*{widening}")
        factor = sheet.cell("factor", f"IF({self.asking.auto}=1,MAX({drift},{reach},1),1)", otherwise="1")
        left = f"{self.rest.ss_residual}*{self.powers.share_left}"
        is_curve = f"AND({self.asking.auto}=1,{left}<(1-{CURVE_R2})*{self.rest.ss_total})"
        return factor, sheet.cell("r0_factor", f"IF({is_curve},MAX({reach},1),{factor})", otherwise="1")


class Widened(LeastSquares):
    """The fit that "auto" states. While the flag `is_sandwich` is 1, it is widened for an uneven scatter."""

    def __init__(self, checks: CheckCells, points: Points) -> None:
        super().__init__(checks.sheet.within("stated"), points, checks.plain.design)
        sheet, scatter, sigma = self.sheet, checks.scatter, checks.weighted.points.sigma
        assert scatter and sigma
        self.factor, self.r0_factor = checks.factors(self)
        ratios = sheet.column("ratios", f"MAX({checks.rest.scale}*{sigma.here}/{self.scale},{self.factor})")
        self._gram = [[self._entry(ratios, i, j) for j in range(i + 1)] for i in range(len(self.basis))]
        growths = [
            sheet.cell(f"growth_{place}", f"{self._sandwich(row, row)}/{self.usual_product(row, row)}")
            for place, row in enumerate(self.coefficient_rows)
        ]
        largest = sheet.cell("largest", f"SQRT(MAX({','.join(growths)}))")
        conditions = f"{checks.asking.auto}*{scatter.is_found}=1", f"{checks.is_weighted}=0"
        self.is_sandwich = sheet.cell(
            "is_sandwich", flag(*conditions, f"OR({scatter.grows}=0,{largest}>{LEAST_WIDENING!r})")
        )
        self.widened_by = sheet.cell("widened_by", f"IF({self.is_sandwich}=1,{largest},{self.factor})")

    def _entry(self, ratios: Column, i: int, j: int) -> str:
        one, other = self.basis[i], self.basis[j]
        products = dot(one.values, other.values, ratios, ratios)
        return self.sheet.cell(f"gram_{i}_{j}", f"{products}*{one.inverse}*{other.inverse}")

    def _sandwich(self, one: list[str], other: list[str]) -> str:
        return total(
            f"{a}*{b}*{self._gram[max(i, j)][min(i, j)]}" for i, a in enumerate(one) for j, b in enumerate(other)
        )

    def product(self, one: list[str], other: list[str]) -> str:
        return f"IF({self.is_sandwich}=1,{self._sandwich(one, other)},{self.factor}^2*{self.usual_product(one, other)})"
