"""`xlfit.core.linearity` in cells: whether the readings depart smoothly from the model."""

from collections.abc import Callable

from xlfit.core.linearity import BEND_ALPHA, CUBIC_ALPHA, FEWEST_WAVE_DOF, JUMP, STRICT_ALPHA
from xlfit.core.residuals import EXACT_SHARE
from xlfit.reports.formulas.portable.far_points import FarPoints
from xlfit.reports.formulas.portable.least_squares import LeastSquares, Points
from xlfit.reports.formulas.portable.residuals import Residuals
from xlfit.reports.formulas.sheet import HUGE, Column, Sheet, combine, dot, flag, squares, total

_EXACT = f"{EXACT_SHARE:G}"


class TermTest:
    """The F test of one more term. `f` and `p` mean something only where the flag `is_tested` is 1."""

    def __init__(self, sheet: Sheet, before: Residuals, term: Column, allowed: str, alpha: float) -> None:
        self.after = after = before.with_term(sheet, term)
        is_new = f"{squares(after.basis[-1].values)}>1E-14*{dot(term, term)}"
        self.is_tested = sheet.cell("is_tested", flag(allowed, f"{before.dof}>1", is_new))
        self.is_exact = sheet.cell("is_exact", flag(f"{after.squares}<={_EXACT}*{before.squares}"))
        self.f = sheet.cell("f", f"MAX({before.squares}-{after.squares},0)/({after.squares}/{after.dof})")
        self.p = sheet.cell("p", f"IF({self.is_exact}=1,0,FDIST({self.f},1,{after.dof}))")
        self.fails = sheet.cell("fails", flag(f"{self.is_tested}=1", f"{self.p}<{alpha}"))


class PowerTests:
    """Mandel's test of a `square`d term, and then that of a `cube`d one."""

    def __init__(self, fit: LeastSquares) -> None:
        sheet, x, level = fit.sheet.within("bend"), fit.points.x, fit.fitted
        if fit.design.highest_on:
            level = sheet.column("level", f"IF({fit.design.highest_on}=1,{fit.fitted.here},{x[0].here})")
        elif len(x) == fit.design.degree == 1:
            level = x[0]
        centre = "0" if fit.design.origin else fit.mean("bend_centre", level)
        square, cube = (
            combine(lambda w, value, power=power: f"{w}*({value}-{centre})^{power}", fit.root_weight, level)
            for power in (2, 3)
        )
        self.square = TermTest(sheet.within("square"), fit.residuals, square, f"{fit.is_exact}=0", BEND_ALPHA)
        has_more = f"AND({self.square.is_tested}=1,{self.square.is_exact}=0)"
        self.cube = TermTest(sheet.within("cube"), self.square.after, cube, has_more, CUBIC_ALPHA)
        left = fit.residuals.squares
        for test in (self.square, self.cube):
            left = f"IF({test.is_tested}=1,{test.after.squares},{left})"
        self.share_left = sheet.cell("share_left", f"{left}/{fit.residuals.squares}")


class Levels:
    """The different x of some points. Each stands in the first row that has it, and `count` says how many there are."""

    def __init__(self, sheet: Sheet, points: Points) -> None:
        self.sheet, x = sheet, points.x[0]
        # Inside SUMPRODUCT, the rows that have this row's x.
        self._same = f"{points.used.all}*({x.all}={x.here})"
        is_first = (
            f"SUMPRODUCT({self._same}*({sheet.row.all}<={sheet.row.here}))={points.used.here},{points.used.here}=1"
        )
        self._x = sheet.column("x", f"IF(AND({is_first}),{x.here},{HUGE})", otherwise=HUGE)
        self.count = sheet.cell("count", dot(combine(lambda each: f"1*({each}<{HUGE})", self._x)))

    def pooled(self, formula: Callable[[Callable[..., str]], str]) -> Column:
        """A figure for each level, and 0 in the other rows. `formula` is given the sum over a level of some columns."""

        def summed(*columns: Column) -> str:
            return f"SUMPRODUCT({'*'.join([self._same, *(column.all for column in columns)])})"

        return self.sheet.column("pooled", f"IF({self._x.here}<{HUGE},{formula(summed)},0)")

    def steps(self, pooled: Column, ends: int = 0) -> Column:
        """The size of the step to each level from the one before, apart from so many steps at both `ends`."""
        lower = f"SUMPRODUCT(1*({self._x.all}<{self._x.here}))"
        before = pooled.at(self._x.row_of(f"SMALL({self._x.all},{lower})"))
        counts = f"AND({lower}>{ends},{lower}<{self.count}-{ends})"
        return self.sheet.column("steps", f"IF({counts},ABS({pooled.here}-{before}),0)")


class DurbinWatson:
    """Its figures mean something only where the flag `is_tested` is 1."""

    def __init__(self, fit: LeastSquares) -> None:
        sheet, w, whole = fit.sheet.within("waves"), fit.root_weight, fit.residuals.squares
        levels = Levels(sheet.within("levels"), fit.points)
        pooled = levels.pooled(lambda summed: f"{summed(w, fit.residuals.values)}/SQRT({summed(w, w)})")
        self.levels, between = levels.count, sheet.cell("squares", f"SUMSQ({pooled.all})")
        dof, pure_dof = sheet.cell("dof", f"{self.levels}-{fit.size}"), f"({fit.n}-{self.levels})"
        lack = f"FDIST({between}/{dof}/(({whole}-{between})/{pure_dof}),{dof},{pure_dof})<{STRICT_ALPHA}"
        lacks_fit = f"IF(OR({pure_dof}=0,{whole}-{between}<=1E-12*{whole}),TRUE,{lack})"
        conditions = f"{fit.is_exact}=0", f"{dof}>={FEWEST_WAVE_DOF}", f"{between}>{_EXACT}*{whole}", lacks_fit
        self.is_tested = sheet.cell("is_tested", flag(*conditions))
        self.share = f"{between}/{whole}"
        d = sheet.cell("d", f"SUMSQ({levels.steps(pooled).all})/{between}")

        lowest = [f"({j}<{fit.size})*(2-2*COS(PI()*{j}/{self.levels}))" for j in range(1, len(fit.powers))]
        mean = sheet.cell("mean", f"(2*{self.levels}-2-{total(lowest)})/{dof}")
        mean_square = f"(6*{self.levels}-8-{total(f'({each})^2' for each in lowest)})/{dof}"
        both = sheet.cell("both", f"{mean}*(4-{mean})/(2*({mean_square}-{mean}^2)/({dof}+2))-1")
        below = sheet.cell("below", f"MAX(INT({both}*{mean}/2+0.4999),1)")
        above = sheet.cell("above", f"MAX(INT({both}*(4-{mean})/2+0.4999),1)")
        self.p = sheet.cell("p", f"FDIST({below}*(4-{d})/({above}*{d}),{above},{below})")
        self.correlation = sheet.cell("rho", f"MIN(MAX(1-{d}/2+{fit.size}*(3-{d})/{self.levels},0),1)")


def creeps_away(points: FarPoints, misses: Column) -> str:
    """The flag that the far readings leave the rest step by step. `misses` are in y's units."""
    outer, far, used, x = points.sheet.within("creep"), points.far, points.fit.points.used, points.fit.points.x[0]
    sheet = outer.within("if", outer.cell("is_asked", flag(f"{points.count}>1")))
    far_x = sheet.sparse_column("x", f"{far.here}=1", x.here)
    lowest, highest = sheet.cell("lowest", f"MIN({far_x.all})"), sheet.cell("highest", f"MAX({far_x.all})")
    between = dot(combine(lambda used, far, x: f"({used}-{far})*({x}>{lowest})*({x}<{highest})", used, far, x))
    above = sheet.cell("above", dot(far, combine(lambda miss: f"{miss}>0", misses)))
    levels = Levels(sheet.within("levels"), points.fit.points)
    means = levels.pooled(lambda summed: f"{summed(misses)}/{summed()}")
    is_smooth = f"MAX({levels.steps(means, ends=1).all})<{JUMP}*MAX(MAX({means.all}),-MIN({means.all}))"
    return sheet.cell(
        "creeps", flag(f"{highest}>{lowest}", f"{between}=0", f"OR({above}=0,{above}={points.count})", is_smooth)
    )
