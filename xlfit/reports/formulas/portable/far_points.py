"""`xlfit.core.far_points` in cells: which readings lie far from what the rest agree on."""

from functools import cached_property

from xlfit.core.far_points import FAR_ALPHA, ONE_IN
from xlfit.core.residuals import MOST_DIGITS
from xlfit.reports.formulas.portable.least_squares import LeastSquares, Points
from xlfit.reports.formulas.portable.residuals import SubsetFit
from xlfit.reports.formulas.sheet import HUGE, Column, Sheet, combine, dot, flag


def last_digit(sheet: Sheet, points: Points) -> str:
    """`xlfit.core.residuals.last_digit`: one unit of the last decimal place that the readings have."""
    used, count = f"{points.used.here}=1", f"SUM({points.used.all})"
    sizes = sheet.sparse_column("sizes", used, f"ABS({points.y.here})")
    median = sheet.cell("median", f"SMALL({sizes.all},INT({count}/2)+1)")
    finest = sheet.cell("finest", f"MAX({MOST_DIGITS - 1}-INT(LOG10(IF({median}>0,{median},MAX({sizes.all})))),0)")
    coarsest = sheet.cell("coarsest", f"MAX({finest}-{MOST_DIGITS},0)")
    size = f"{sizes.here}*10^{coarsest}"
    tests = "".join(f"IF(ABS({size}-ROUND({size},{more}))<=1E-14*{size},{more}," for more in range(MOST_DIGITS))
    decimals = sheet.column("decimals", f"IF({used},{tests}{MOST_DIGITS}{')' * MOST_DIGITS},0)")
    return sheet.cell("unit", f"10^-MIN({coarsest}+MAX({decimals.all}),{finest})")


class FarPoints:
    """`far` is 1 in the rows that lie far from the rest, and `count` says how many there are."""

    def __init__(self, fit: LeastSquares, last_digit: str) -> None:
        self.fit, outer, points = fit, fit.sheet.within("far"), fit.points
        self._outside = outer.cell("outside", f"MIN(INT({fit.n}/{ONE_IN}),{fit.dof}-1)")
        self.sheet = sheet = outer.within("if", outer.cell("is_asked", flag(f"{self._outside}>0", f"{fit.is_exact}=0")))
        median = "0"
        if not fit.design.origin:
            readings = sheet.sparse_column("y", f"{points.used.here}=1", points.y.here)
            median = sheet.cell("median", f"SMALL({readings.all},INT({fit.n}/2)+1)")
        self._values = combine(lambda w, y: f"{w}*({y}-{median})", fit.root_weight, points.y)
        core = self._core()
        self._misses = sheet.column("misses", core.misses.here)
        z = sheet.cell("z", f"-NORMSINV({FAR_ALPHA}/{fit.n}/2)")
        limit = sheet.cell(
            "limit", f"IF({core.is_determined}=1,{z}*SQRT({core.squares}/({fit.dof}-{self._outside})),{HUGE})"
        )
        is_doubtful = f"AND({points.used.here}>{core.weight.here},{core.distance}>{limit})"
        distances = sheet.column("distances", f"IF({is_doubtful},{core.distance},0)")
        least = self._least_far(distances, z, last_digit)
        self.far = sheet.column("flags", flag(f"{least}>0", f"{distances.here}>={least}"))
        self.count = sheet.cell("count", f"SUM({self.far.all})")

    def _core(self) -> SubsetFit:
        one = self._nearest("from_fit", self.fit.residuals.studentized)
        other = self._nearest("from_median", f"ABS({self._values.here})")
        is_better = f"AND({one.is_determined}=1,OR({other.is_determined}=0,{one.squares}<={other.squares}))"
        pick = self.sheet.cell("pick", flag(is_better))
        return self._nearest("core", f"ABS(IF({pick}=1,{one.misses.here},{other.misses.here}))")

    def _nearest(self, name: str, score: str) -> SubsetFit:
        """The fit of the rows with the smallest scores."""
        fit, sheet = self.fit, self.sheet
        scores = sheet.column(name, f"IF({fit.points.used.here}=1,{score},{HUGE})")
        largest = sheet.cell(f"{name}_largest", f"SMALL({scores.all},{fit.n}-{self._outside})*(1+1E-9)")
        return SubsetFit(
            sheet.within(name), fit.basis, self._values, combine(lambda each: f"1*({each}<={largest})", scores)
        )

    def _least_far(self, distances: Column, z: str, last_digit: str) -> str:
        """The distance of the nearest far row, or 0. The kth case tests the kth farthest against all nearer ones."""
        fit, points = self.fit, self.fit.points
        doubtful = self.sheet.cell("doubtful", dot(combine(lambda each: f"1*({each}>0)", distances)))
        cases, k = self.sheet.table("k", range(1, max(self.sheet.row_count // ONE_IN, 2) + 1))
        sheet = cases.within("if", cases.cell("is_tested", flag(f"{k.here}<={doubtful}")))
        kth = sheet.cell("kth", f"SMALL({distances.all},ROWS({distances.all})+1-{k.here})")
        row = sheet.cell("row", distances.row_of(kth))
        nearer = combine(lambda used, each: f"{used}*({each}<{kth})", points.used, distances)
        rest = SubsetFit(sheet, fit.basis, self._misses, nearer)
        dof = sheet.cell("dof", f"{dot(nearer)}-{fit.size}")
        least_sd = f"{last_digit}/{points.sigma.at(row)}" if points.sigma else last_digit
        if points.absolute:
            least_sd = f"MAX({least_sd},1)"
        limit = f"MAX(TINV({FAR_ALPHA}/{fit.n},{dof})*SQRT(MAX({rest.left},0)/{dof}),{z}*{least_sd})"
        failed = sheet.cases("failed", f'IF({rest.distance_at(row)}>{limit},{kth},"")', otherwise='""')
        return self.sheet.cell("least", f"MIN({failed.all})")

    @cached_property
    def rest(self) -> SubsetFit:
        """The fit of the rows that are not far. Its misses are weighted."""
        others = combine(lambda used, far: f"{used}-{far}", self.fit.points.used, self.far)
        values = combine(
            lambda v, miss: f"({self.count}=0)*{v}+({self.count}>0)*{miss}", self.fit.residuals.values, self._misses
        )
        return SubsetFit(self.fit.sheet.within("rest"), self.fit.basis, values, others)
