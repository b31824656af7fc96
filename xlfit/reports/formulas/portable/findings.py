"""What the procedure made of a fitting, in the words of `xlfit.core.findings` and of LSQ_REJECTED."""

from collections.abc import Iterator

from xlfit.cells.points import SIGMA_NOT_POSITIVE
from xlfit.core import findings
from xlfit.core.checks import AS_IF_KNOWN, CHI2_ALPHA
from xlfit.core.fit import CONSTANT_Y
from xlfit.core.linear.design import COLLINEAR, CONSTANT_X, FEW_LEVELS
from xlfit.core.outliers import RUNAWAY
from xlfit.core.sample import TOO_FEW, WEIGHTINGS, ZERO_WEIGHT
from xlfit.reports.formulas.calc import Calc, first, joined, put_in, term
from xlfit.reports.formulas.numerals import SixDigits, fill, row_list, sentences, stated
from xlfit.reports.formulas.portable.analysis import Analysis
from xlfit.reports.formulas.portable.checks import Asking, CheckCells, Widened
from xlfit.reports.formulas.portable.far_points import last_digit
from xlfit.reports.formulas.portable.least_squares import Design, LeastSquares, Points
from xlfit.reports.formulas.portable.rounds import MOST_REJECTIONS, Round
from xlfit.reports.formulas.sheet import Column, Sheet, flag, only_if
from xlfit.steps.rounds import EXPLAINED, PLAIN_TEST, REASON, STUDENTIZED_TEST, TEST_DIGITS
from xlfit.text import Text

_CANNOT_FOLLOW = Text(
    "The portable edition cannot follow here: {why}. The edition with the LSQ_ functions can.",
    "免安装版无法处理此情形：{why}。请改用带 LSQ_ 函数的版本。",
)
_MANY_ERRORS = _CANNOT_FOLLOW.format(
    why=Text(f"more than {MOST_REJECTIONS} readings are gross errors", f"粗差多于 {MOST_REJECTIONS} 个")
)
_NONLINEAR = _CANNOT_FOLLOW.format(why=Text("a 4PL curve needs a nonlinear fit", "4PL 曲线需要非线性拟合"))
_DIGITS_LOST = _CANNOT_FOLLOW.format(
    why=Text(
        "the variables are nearly collinear, or the scatter is only in the last digits of the numbers",
        "各自变量接近共线，或离散仅出现在数值的最后几位",
    )
)
_BAD_RULE = Text("Check the outlier rule and its α under “Course settings”.", "请检查“课程设置”中的粗差准则及其 α。")


class Findings:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.fit = analysis, analysis.fit
        self.sheet, self.lang = analysis.sheet.within("found"), analysis.sheet.page.lang
        alpha = analysis.settings.alpha
        self.passes = self.sheet.cell("passed", f"{analysis.last.plain.passes_r0(alpha)}*{self.fit.passes_r0(alpha)}")
        self.checks = analysis.first if analysis.fitting.even else analysis.last
        # The conditions that the user gave weights, and that the model is a line.
        self._has_own_weights = "TRUE" if self.fit.points.absolute else f'LEFT({analysis.weighting},2)="1/"'
        switch = self.fit.design.highest_on
        self._is_line = f"{switch}=0" if switch else str(analysis.fitting.is_line).upper()

    def passed(self) -> str:
        return only_if(f"AND({self.analysis.is_valid}=1,{self.fit.dof}>0,{self.fit.ss_total}>0)", f"{self.passes}=1")

    def why(self) -> str:
        return first(*self._why())

    def finding(self) -> str:
        return sentences(self._findings(), self.lang)

    def _why(self) -> Iterator[tuple[str, str]]:
        """The reasons that there is no fit, each with its condition."""
        analysis, fit, lang = self.analysis, self.fit, self.lang
        row = Calc(analysis.bad_sigma_row)
        yield f"NOT({analysis.settings.can_screen})", _BAD_RULE[lang]
        if fit.points.absolute:
            yield f"{row}>0", put_in(SIGMA_NOT_POSITIVE[lang], row=row)
        elif analysis.named_weightings:
            name = Calc(analysis.weighting)
            variable = first(*((f'{name}="{each}"', WEIGHTINGS[each][0]) for each in analysis.named_weightings))
            yield f"{row}>0", put_in(ZERO_WEIGHT[lang], row=row, variable=variable, name=name)
        needed = Calc(f"({fit.size}+({fit.n}>={fit.size}))")
        yield f"{fit.dof}<1", put_in(TOO_FEW[lang], n=Calc(fit.n), needed=needed)
        yield analysis.is_nonlinear, _NONLINEAR[lang]
        yield f"{fit.has_points}=0", self._undetermined()
        yield f"{analysis.screening.needs_more}=1", _MANY_ERRORS[lang]
        yield f"{fit.is_precise}=0", _DIGITS_LOST[lang]
        yield "TRUE", CONSTANT_Y[lang]

    def _undetermined(self) -> str:
        """Why enough points still decide no fit."""
        fit, lang = self.fit, self.lang
        terms = [(index, place) for index, (place, power) in enumerate(fit.powers) if power == 1]
        if len(terms) > 1:
            column = first(*((f"{fit.is_new(index)}=0", str(place + 1)) for index, place in terms))
            return put_in(COLLINEAR[lang], column=column)
        few_levels = FEW_LEVELS.format(degree=fit.design.degree)[lang]
        return first((f"{fit.is_new(terms[0][0])}=0", CONSTANT_X[lang]), otherwise=few_levels)

    def rejected(self) -> str:
        screening = self.analysis.screening
        rows = zip(screening.rejects, screening.rounds, strict=False)
        listed = "&".join(f'IF({rejects}=1,", "&{made.row},"")' for rejects, made in rows)
        return f"MID({listed},3,99)"

    def tests(self) -> str:
        screening = self.analysis.screening
        cases = []
        for number, made in enumerate(screening.rounds[:EXPLAINED], 1):
            reason = put_in(REASON[self.lang], number=str(number), row=Calc(made.row), test=self._test(made))
            cases.append((f"{screening.rejects[number - 1]}=1", reason))
        return f'{sentences(cases, self.lang)}&IF({screening.rejects[EXPLAINED]}=1," …","")'

    def _test(self, made: Round) -> Calc:
        """The worst point of a round against its limit."""
        fit, row, sheet = made.fit, made.row, made.fit.sheet.within("test")
        sd = sheet.cell("sd", f"{fit.scale}*{fit.points.sigma.at(row) if fit.points.sigma else 1}")
        v = sheet.cell("v", f"ABS({fit.plain_residuals.at(row)})")
        numbers = {"v": v, "k": made.limit, "sd": sd, "score": made.score}
        numbers["width"] = sheet.cell("width", f"{made.limit}*{sd}")
        figures = {name: SixDigits(sheet.within(name), value, TEST_DIGITS) for name, value in numbers.items()}

        def written(test: str, *names: str) -> str:
            pieces = test.format(sign=">", sigma="σ").split("{}")
            text = fill(pieces, [figures[name] for name in names])
            return f'IF({self._has_own_weights},{text},SUBSTITUTE({text},"σ","σs"))'

        plain, studentized = written(PLAIN_TEST, "v", "k", "sd", "width"), written(STUDENTIZED_TEST, "score", "k")
        return Calc(sheet.text("text", f"IF({self.analysis.settings.is_grubbs}=1,{studentized},{plain})"))

    def _findings(self) -> Iterator[tuple[str, str]]:
        analysis, fit, lang = self.analysis, self.fit, self.lang
        failed, is_few = f"{self.passes}=0", f"{fit.dof}<={findings.FEW_DOF}"
        slope = _stated(fit, int(not fit.design.origin))
        not_told = first(
            (self._is_line, put_in(findings.SLOPE_NOT_TOLD[lang], slope=slope)), otherwise=findings.MODEL_NOT_TOLD[lang]
        )
        yield failed, first((is_few, put_in(findings.TOO_FEW_FOR_R0[lang], n=Calc(fit.n))), otherwise=not_told)
        yield f"AND({failed},{is_few},{self._is_line})", put_in(findings.THE_SLOPE[lang], slope=slope)
        yield f"{analysis.screening.runs_away}=1", RUNAWAY[lang]
        rest, kept = self.checks.rest, analysis.last.plain.points.used
        suspects = self.sheet.sparse_column("suspects", f"{self.checks.far.here}*{kept.here}=1", self.sheet.row.here)
        rest_passes = f"AND({failed},{rest.passes_r0(analysis.settings.alpha)}=1)"
        yield f"COUNT({suspects.all})>0", far_rows(self.sheet, suspects, self._result_of(rest), rest_passes)
        yield from self._doubts()

    def _result_of(self, rest: LeastSquares) -> str:
        """A line's slope, or else all the coefficients."""
        skipped = int(rest.design.origin)
        slope = put_in(findings.SLOPE_IS[self.lang], value=_stated(rest, 1 - skipped))
        if self._is_line == "TRUE":
            return slope
        parts = (joined("; " * bool(n), f"a{n + skipped} = ", _stated(rest, n)) for n in range(len(rest.powers)))
        return first((self._is_line, slope), otherwise=joined(*parts))

    def _doubts(self) -> Iterator[tuple[str, str]]:
        checks, fit, lang, sheet = self.checks, self.fit, self.lang, self.sheet
        model = first((self._is_line, findings.THE_LINE[lang]), otherwise=findings.THE_MODEL[lang])
        percent = _figure(sheet.within("percent"), f"100*{checks.departure}", 2)
        cases = [(f"{checks.bends}=1", put_in(findings.BENDS[lang], model=model, percent=percent))]
        if checks.scatter:
            curve = checks.asking.curve
            even_in_y = [(f"{curve.is_on}=1", findings.EVEN_IN_Y[lang])] if curve else []
            grows, may_grow = (first(*even_in_y, otherwise=each[lang]) for each in (findings.GROWS, findings.MAY_GROW))
            is_allowed_for = (
                f"{self.analysis.screening.held_back}+{fit.is_sandwich if isinstance(fit, Widened) else 0}>0"
            )
            cases += [
                (f"{checks.is_weighted}=1", findings.WEIGHTED[lang]),
                (f"{checks.uneven}>{checks.asking.auto}", put_in(findings.UNEVEN[lang], cause=grows)),
                (is_allowed_for, put_in(findings.ALLOWED_FOR[lang], cause=may_grow)),
            ]
        doubt = sheet.text("doubt", first(*cases))
        yield f'{doubt}<>""', Calc(doubt)
        if fit.points.absolute:
            exceeds = f"{fit.ss_residual}>{fit.dof}*FINV({CHI2_ALPHA},{fit.dof},{AS_IF_KNOWN:.0f})"
            chi2 = _figure(sheet.within("chi2"), fit.ss_residual, 6)
            yield exceeds, put_in(findings.EXCEEDS_SIGMA[lang], chi2=chi2, dof=Calc(fit.dof))
        if isinstance(fit, Widened):
            factor = _figure(sheet.within("factor"), fit.widened_by, 3)
            yield f"OR({fit.is_sandwich}=1,{fit.factor}>1)", put_in(findings.WIDENED[lang], factor=factor)

    def weighting_words(self) -> str:
        analysis, lang = self.analysis, self.lang
        if self.fit.points.absolute:
            return term(findings.ABSOLUTE[lang])
        cases = [(self._has_own_weights, put_in(findings.NAMED_WEIGHTS[lang], name=Calc(analysis.weighting)))]
        if analysis.asking.auto != "0" and analysis.last.scatter:
            floor = analysis.last.scatter.floor
            ratio = Calc(f"ROUND(1/{floor},-INT(1E-9-LOG10({floor})))")
            cases.append((f"{analysis.last.is_weighted}=1", put_in(findings.AUTO_WEIGHTED[lang], ratio=ratio)))
            cases.append((f"{analysis.asking.auto}*{analysis.last.scatter.grows}=1", findings.AUTO_UNWEIGHTED[lang]))
        return term(joined(first(*cases, otherwise=findings.UNWEIGHTED[lang])))


def repeat_findings(sheet: Sheet, readings: Column) -> str:
    """The finding for repeated readings of one quantity, which stand in a column as long as those of the `sheet`."""
    used = sheet.column("used", flag(f"ISNUMBER({readings.here})"))
    points = Points(sheet.column("y", f"IF({used.here}=1,{readings.here},0)"), (), used)
    checks = CheckCells(sheet, points, Design(), Asking(last_digit(sheet.within("digit"), points)))
    suspects = sheet.sparse_column("suspects", f"{checks.far.here}=1", sheet.row.here)
    mean = put_in(findings.MEAN_IS[sheet.page.lang], value=_stated(checks.rest, 0))
    return first((f"COUNT({suspects.all})>0", far_rows(sheet, suspects, mean)))


def far_rows(sheet: Sheet, rows: Column, result: str, rest_passes: str = "FALSE") -> Calc:
    """`xlfit.core.findings.far_rows`. The column has the number of each row that is named, and empty text elsewhere."""
    lang, count = sheet.page.lang, f"COUNT({rows.all})"
    values = {
        "rows": Calc(sheet.text("far_list", row_list(rows.all, lang))),
        "passes": first((rest_passes, findings.THEN_PASSES[lang])),
        "result": Calc(sheet.text("far_result", result)),
    }
    return first(
        (f"{count}=1", put_in(findings.FAR_ROW[lang], **values)), otherwise=put_in(findings.FAR_ROWS[lang], **values)
    )


def _stated(fit: LeastSquares, index: int) -> Calc:
    """A coefficient with its standard uncertainty."""
    sheet = fit.sheet.within(f"stated_{index}")
    return Calc(sheet.text("text", stated(sheet, fit.coef(index), sheet.cell("sd", fit.sd(index)), '""', "2", "1")))


def _figure(sheet: Sheet, value: str, digits: int) -> Calc:
    return Calc(SixDigits(sheet, sheet.cell("value", value), digits).text)
