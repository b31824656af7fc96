"""`xlfit.core.curves.compare_forms` in cells: each empirical form is fitted, and they are ranked by their scatter."""

from dataclasses import dataclass

from xlfit.core.curves import (
    A_OUT_OF_RANGE,
    CURVATURE_ALPHA,
    DIGITS_LOST,
    FORMS,
    LARGEST_LOG,
    LEAST_SPREAD,
    LINE,
    NO_CURVATURE,
    PARABOLA,
    POLE,
    CurveForm,
    Substitution,
)
from xlfit.core.formula import in_cell, parse
from xlfit.core.linear.design import FEW_LEVELS
from xlfit.core.sample import TOO_FEW
from xlfit.reports.formulas.calc import Calc, first, put_in, quote
from xlfit.reports.formulas.portable.analysis import read_points
from xlfit.reports.formulas.portable.least_squares import Design, LeastSquares, Points
from xlfit.reports.formulas.sheet import HUGE, Column, Sheet, flag, only_if
from xlfit.steps.fitting import Series


@dataclass(frozen=True)
class _Candidate:
    """`is_fitted` is a flag, and `key` the scatter by which the form is ranked: HUGE if the data rule it out."""

    name: str
    equation: str
    is_fitted: str
    s: str
    key: str
    remark: str

    def spelt(self, part: str) -> str:
        scatter = f'IF({self.is_fitted}=1,{self.s},"")'
        return {"name": quote(self.name), "equation": quote(self.equation), "s": scatter, "remark": self.remark}[part]


class Ranking:
    def __init__(self, sheet: Sheet, y: Series, x: Series) -> None:
        self.sheet, self.points = sheet, read_points(sheet, y, (x,))
        self.line = LeastSquares(sheet.within("line"), self.points, Design())
        line = _Candidate("line", LINE, self.line.has_points, self.line.s, self.line.s, '""')
        self.candidates = [line, *(self._curve(name, form) for name, form in FORMS.items()), self._parabola()]
        self.ranks = [sheet.cell(f"rank_{each.name}", self._rank(each)) for each in self.candidates]

    def _rank(self, candidate: _Candidate) -> str:
        """Of equal ones, the earlier in the list comes first."""
        place = self.candidates.index(candidate)
        earlier = (f"({other.key}<={candidate.key}*(1+1E-10))" for other in self.candidates[:place])
        later = (f"({other.key}*(1+1E-10)<{candidate.key})" for other in self.candidates[place + 1 :])
        return "+".join(["1", *earlier, *later])

    def _substituted(
        self, sheet: Sheet, variable: str, column: Column, change: Substitution
    ) -> tuple[Column, list[tuple[str, str]]]:
        """The transformed column, and the cases in which the substitution is refused."""
        if change.formula == "v":
            return column, []
        lang, used = sheet.page.lang, f"{self.points.used.here}=1"
        values = sheet.column(f"tried_{variable}", f'IF({used},{_spelt(change.formula, column.here)},"")', '"refused"')
        row = sheet.cell(f"refused_{variable}", values.row_of('"refused"'))
        largest, least = f"MAX({values.all})", f"MIN({values.all})"
        is_lost = f"AND({largest}>{least},{largest}-{least}<={LEAST_SPREAD:.6E}*MAX({largest},-{least}))"
        refusals = [
            (f"{row}>0", put_in(change.refusal[lang], row=Calc(row), variable=variable)),
            (is_lost, DIGITS_LOST.format(variable=variable)[lang]),
        ]
        return sheet.column(variable, f"IF(ISNUMBER({values.here}),{values.here},0)"), refusals

    def _curve(self, name: str, form: CurveForm) -> _Candidate:
        sheet, points = self.sheet.within(name), self.points
        y, y_refusals = self._substituted(sheet, "y", points.y, form.y)
        x, x_refusals = self._substituted(sheet, "x", points.x[0], form.x)
        line = LeastSquares(sheet, Points(y, (x,), points.used), Design())
        fitted = _spelt(form.y.inverse, f"({y.here}-{line.residuals.values.here})")
        residuals = sheet.column("v", f"IF({points.used.here}=1,{points.y.here}-{fitted},0)", '"pole"')
        pole = sheet.cell("pole", residuals.row_of('"pole"'))
        lang = sheet.page.lang
        refusals = [*y_refusals, *x_refusals, (f"{pole}>0", put_in(POLE[lang], row=Calc(pole)))]
        if form.fits_log_of_a:
            refusals.append((f"ABS({line.coef(0)})>{LARGEST_LOG}", A_OUT_OF_RANGE[lang]))
        remark = sheet.text("remark", first(*refusals))
        is_fitted = sheet.cell("is_fitted", flag(f'{remark}=""', f"{line.has_points}=1"))
        s = sheet.cell("original_s", f"(1-{line.is_exact})*SQRT(SUMSQ({residuals.all})/{line.dof})")
        return _Candidate(name, form.equation, is_fitted, s, sheet.cell("key", f"IF({is_fitted}=1,{s},{HUGE})"), remark)

    def _parabola(self) -> _Candidate:
        """It must earn its third coefficient."""
        sheet, line = self.sheet.within("parabola"), self.line
        fit, lang = LeastSquares(sheet, self.points, Design(degree=2)), self.sheet.page.lang
        is_small = f"IF({fit.is_exact}=1,FALSE,{fit.coef(2)}^2<={fit.cov(2, 2)}*FINV({CURVATURE_ALPHA},1,{fit.dof}))"
        is_needless = sheet.cell("is_needless", flag(f"OR({line.is_exact}=1,{is_small})"))
        key = sheet.cell("key", f"IF({fit.has_points}=0,{HUGE},MAX({fit.s},{is_needless}*{line.s}))")
        remark = first(
            (f"{fit.n}<4", put_in(TOO_FEW[lang], n=Calc(fit.n), needed="4")),
            (f"{fit.has_points}=0", FEW_LEVELS.format(degree=2)[lang]),
            (f"{is_needless}=1", NO_CURVATURE[lang]),
        )
        return _Candidate("parabola", PARABOLA, fit.has_points, fit.s, key, sheet.text("remark", remark))

    def _place_of(self, rank: int) -> str:
        """Which candidate has this rank, counted from 1."""
        places = (f"{place}*({cell}={rank})" for place, cell in enumerate(self.ranks, 1))
        return self.sheet.cell(f"place_{rank}", f"{self.line.has_points}*({'+'.join(places)})")

    def cell(self, part: str, rank: int) -> str:
        """The "name", the "equation", the scatter "s" or the "remark" of the form in this place."""
        options = [each.spelt(part) for each in self.candidates]
        return only_if(f"{self._place_of(rank)}>0", f"CHOOSE({self._place_of(rank)},{','.join(options)})")


def _spelt(formula: str, cell: str) -> str:
    return f"({in_cell(parse(formula).tree, lambda _: cell)})"
