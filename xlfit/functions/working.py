"""The procedure written out, each formula with its numbers put in."""

from collections.abc import Iterator

from xlfit.core.findings import FAILED, PASSED, findings, weighting_words
from xlfit.core.fit import Fit
from xlfit.core.outliers import RejectionRound, is_linear
from xlfit.core.procedure import Procedure
from xlfit.core.rounding import figure, fill, format_result, round_result
from xlfit.core.sample import AUTO, plain_sums
from xlfit.text import Text, listing

HEADING = (Text("round", "轮次"), Text("step", "步骤"), Text("working", "计算"), Text("verdict", "结论"))

_CHECK = Text("1 R0 check", "1 相关系数检验")
_LINE = Text("2 Line", "2 求 a 和 b")
_COEFFICIENTS = Text("2 Fit", "2 求系数")
_SCATTER = Text("3 Scatter", "3 剩余标准差")
_GROSS = Text("4 Gross errors", "4 剔除粗差")
_RESULT = Text("5 Result", "5 结果")

_REJECT = Text("Row {row} is a gross error: drop it and start again.", "第 {row} 行是粗差：剔除后重新计算。")
_NONE_OUTSIDE = Text("No point is outside the limits.", "没有超出界限的点。")
_NO_RULE = Text("No test for gross errors is made.", "不作粗差检验。")
_SPARED = Text(
    "Row {row} is off by no more than its last digit, and is kept.", "第 {row} 行的偏差不超过末位的一个单位，予以保留。"
)
_HELD = Text("Row {row} is kept: the result's line says why.", "第 {row} 行予以保留，原因见结果一行。")
_SKIPPED = Text("These rounds are not shown. They drop rows {rows}.", "这些轮次从略，其中剔除的行：{rows}。")
_WORST = Text("worst point, row {row} (x = {x}): {test}", "偏离最大的是第 {row} 行（x = {x}）：{test}")
_WORSE_THAN_MEAN = Text("The model fits worse than the mean of y.", "模型的拟合还不如 y 的平均值。")

REASON = Text("Round {number}, row {row}: {test}.", "第 {number} 轮，第 {row} 行：{test}。")
EXPLAINED = 3  # rejections whose reasons one cell has room for
# A point against its limit, to TEST_DIGITS digits. Each {{}} is a number.
PLAIN_TEST = "|v| = {{}} {sign} k·{sigma} = {{}} × {{}} = {{}}"
STUDENTIZED_TEST = "|v|/({sigma}·√(1 − h)) = {{}} {sign} {{}}"
_FORMULA_TEST = "|v|/{sigma}·√((1 − h̄)/(1 − h)) = {{}} {sign} k = {{}}"
TEST_DIGITS = 4

# A step's name, its working and its verdict.
Line = tuple[Text, str | Text | None, Text | None]


def equation(fit: Fit) -> str:
    """`y = (-0.023 ± 0.067) + (1.996 ± 0.012)x`, or any other fit's coefficients in turn; no ± on exact data."""
    exact = not (fit.sample.absolute or fit.solution.misfit)

    def shown(value: float, sd: float) -> tuple[float, float]:
        return (float(f"{value:.12g}"), 0.0) if exact else (value, sd)

    if not fit.solution.is_line:
        coefficients = zip(fit.names, fit.coef.tolist(), [0.0] * len(fit.names) if exact else fit.sd, strict=True)
        return "; ".join(f"{name} = {format_result(*shown(value, sd))}" for name, value, sd in coefficients)
    a, a_sd = shown(fit.intercept, 0.0 if exact else fit.intercept_sd)
    b, b_sd = shown(fit.slope, 0.0 if exact else fit.slope_sd)
    alone = not a and not a_sd
    slope = format_result(b if alone else abs(b), b_sd, bracket=True)
    term = f"{slope}·x" if "×" in slope else f"{slope}x"
    sign = "-" if round_result(b, b_sd)[0] < 0 else "+"
    return f"y = {term}" if alone else f"y = {format_result(a, a_sd, bracket=True)} {sign} {term}"


def outlier_test(made: RejectionRound) -> str:
    """The worst point against its limit."""
    fit, sign = made.fit.straight, ">" if made.score > made.limit else "≤"
    sigma = "σs" if fit.sample.sigma is None else "σ"
    numbers = [made.score, made.limit]
    if made.rule.studentizes:
        test = STUDENTIZED_TEST
    elif not is_linear(fit):
        test = _FORMULA_TEST
    else:
        v, s = abs(float(fit.residuals[made.worst])), float(fit.point_sd[made.worst])
        test, numbers = PLAIN_TEST, [v, made.limit, s, made.limit * s]
    return fill(test.format(sign=sign, sigma=sigma), *numbers, digits=TEST_DIGITS)


def steps(procedure: Procedure) -> Iterator[list[object]]:
    """Rows under the `HEADING`."""
    shown = 0
    for made in procedure.rounds:
        if made.number > shown + 1:
            rows = listing(procedure.rejected[shown : made.number - 1], most=50)
            yield [f"{shown + 1}–{made.number - 1}", _GROSS, None, _SKIPPED.format(rows=rows)]
        shown = made.number
        for step, working, verdict in _round(made, procedure):
            yield [made.number, step, working, verdict]


def _round(made: RejectionRound, procedure: Procedure) -> Iterator[Line]:
    """A curve is worked out as its straightened line."""
    fit, last = made.fit.straight, made is procedure.rounds[-1]
    working = _ByHand(fit) if _is_textbook_line(fit) else _Working(fit)
    found = findings(procedure)
    yield _CHECK, working.correlation(), None
    critical = fill("R0(n = {}, α = {}) = {}", str(fit.n), procedure.alpha, fit.r0(procedure.alpha))
    if last and not procedure.passed:
        yield _CHECK, critical, FAILED
        yield _CHECK, weighting_words(fit), found
        return
    yield _CHECK, critical, PASSED
    yield from working.coefficients()
    yield _SCATTER, working.scatter(), None
    yield _gross_errors(made, procedure)
    if last:
        yield from working.uncertainties()
        yield _RESULT, equation(made.fit), found if found.en else None


def _gross_errors(made: RejectionRound, procedure: Procedure) -> Line:
    if made.rule.name == "none":
        return _GROSS, None, _NO_RULE
    if made.rejects:
        verdict = _REJECT
    elif made.score <= made.limit:
        verdict = _NONE_OUTSIDE
    elif procedure.held_back or procedure.runaway or procedure.fit.weighting == AUTO:
        verdict = _HELD
    else:
        verdict = _SPARED
    x = ", ".join(map(figure, made.fit.sample.x[made.worst]))
    return _GROSS, _WORST.format(row=made.worst_row, x=x, test=outlier_test(made)), verdict.format(row=made.worst_row)


def _is_textbook_line(fit: Fit) -> bool:
    return fit.solution.is_line and len(fit.names) == 2 and fit.sample.sigma is None


class _Working:
    """The working of any fit, from its sums of squares."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def correlation(self) -> str | Text:
        fit = self.fit
        if fit.r2 < 0:
            return _WORSE_THAN_MEAN
        return fill("|R| = √(1 − Q/S) = √(1 − {}/{}) = {}", fit.ss_residual, fit.ss_total, abs(fit.r))

    def coefficients(self) -> Iterator[Line]:
        for name, value in zip(self.fit.names, self.fit.coef.tolist(), strict=True):
            yield _COEFFICIENTS, f"{name} = {figure(value)}", None

    def scatter(self) -> str:
        fit = self.fit
        squares = fit.ss_residual if fit.sample.sigma is None else fit.variance * fit.dof
        return fill(f"σs = √(Σv²/(n − {fit.n - fit.dof})) = √({{}}/{{}}) = {{}}", squares, str(fit.dof), fit.s)

    def uncertainties(self) -> Iterator[Line]:
        yield _RESULT, None, weighting_words(self.fit)


class _ByHand(_Working):
    """The unweighted line, from the sums that a student forms."""

    def __init__(self, fit: Fit) -> None:
        super().__init__(fit)
        self.sums = plain_sums(fit.sample)

    def correlation(self) -> str:
        sums = self.sums
        return fill("R = sxy/√(sxx·syy) = {}/√({} × {}) = {}", sums["sxy"], sums["sxx"], sums["syy"], self.fit.r)

    def coefficients(self) -> Iterator[Line]:
        fit, sums = self.fit, self.sums
        yield _LINE, fill("b = sxy/sxx = {}/{} = {}", sums["sxy"], sums["sxx"], fit.slope), None
        x_mean, y_mean = sums["sum_x"] / fit.n, sums["sum_y"] / fit.n
        yield _LINE, fill("a = ȳ − b·x̄ = {} − {} × {} = {}", y_mean, fit.slope, x_mean, fit.intercept), None

    def uncertainties(self) -> Iterator[Line]:
        fit, sums = self.fit, self.sums
        intercept_sd, slope_sd = fit.usual_sd.tolist()
        yield _RESULT, fill("σb = σs/√sxx = {}/√{} = {}", fit.s, sums["sxx"], slope_sd), None
        numbers = slope_sd, sums["sum_xx"], str(fit.n), intercept_sd
        yield _RESULT, fill("σa = σb·√(Σx²/n) = {} × √({}/{}) = {}", *numbers), weighting_words(fit)
