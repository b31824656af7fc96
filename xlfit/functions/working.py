"""The straight-line procedure written out, each formula with its numbers put in."""

from collections.abc import Iterator

from xlfit.core.fit import Fit
from xlfit.core.procedure import Procedure, Round
from xlfit.core.rounding import figure, fill, format_result, round_result
from xlfit.core.sample import plain_sums
from xlfit.text import Text, listing

HEADING = (Text("round", "轮次"), Text("step", "步骤"), Text("working", "计算"), Text("verdict", "结论"))

_CHECK = Text("1 R0 check", "1 相关系数检验")
_LINE = Text("2 Line", "2 求 a 和 b")
_SCATTER = Text("3 Scatter", "3 剩余标准差")
_GROSS = Text("4 Gross errors", "4 剔除粗差")
_RESULT = Text("5 Result", "5 结果")

_PASSED = Text("|R| ≥ R0: a straight line describes the data.", "|R| ≥ R0：数据可用直线描述。")
_FAILED = Text(
    "|R| < R0: a straight line does not describe the data. Stop.", "|R| < R0：数据不能用直线描述，停止计算。"
)
_SUSPECT = Text("Check row {row}: without it the R0 check passes.", "请核对第 {row} 行：去掉该点后检验即可通过。")
_REJECT = Text("Row {row} is a gross error: drop it and start again.", "第 {row} 行是粗差：剔除后重新计算。")
_NONE_OUTSIDE = Text("No point is outside the limits.", "没有超出界限的点。")
_SPARED = Text(
    "Row {row} is off by no more than its last digit, and is kept.", "第 {row} 行的偏差不超过末位的一个单位，予以保留。"
)
_SKIPPED = Text("These rounds are not shown. They drop rows {rows}.", "这些轮次从略，其中剔除的行：{rows}。")
_WORST = Text("worst point, row {row} (x = {x}): {test}", "偏离最大的是第 {row} 行（x = {x}）：{test}")


def _intercept(fit: Fit) -> float:
    """a, without what is left of a zero after the readings were stored in binary."""
    return 0.0 if abs(fit.intercept) < 1e-14 * abs(fit.sample.y).max() else fit.intercept


def equation(fit: Fit) -> str:
    """`y = (-0.023 ± 0.067) + (1.996 ± 0.012)x`, with no ± on exact data."""
    exact = not (fit.sample.absolute or fit.solution.misfit)
    a, b = _intercept(fit), fit.slope
    if exact:
        a, b = float(f"{a:.12g}"), float(f"{b:.12g}")
    a_sd, b_sd = (0.0, 0.0) if exact else (fit.intercept_sd, fit.slope_sd)
    alone = not a and not a_sd
    slope = format_result(b if alone else abs(b), b_sd, bracket=True)
    term = f"{slope}·x" if "×" in slope else f"{slope}x"
    sign = "-" if round_result(b, b_sd)[0] < 0 else "+"
    return f"y = {term}" if alone else f"y = {format_result(a, a_sd, bracket=True)} {sign} {term}"


def outlier_test(made: Round) -> str:
    """The worst point against its limit."""
    sign = ">" if made.score > made.limit else "≤"
    if made.rule.studentises:
        return fill(f"|v|/(σs·√(1 − h)) = {{}} {sign} {{}}", made.score, made.limit, digits=4)
    v, s = abs(float(made.fit.residuals[made.worst])), made.fit.s
    return fill(f"|v| = {{}} {sign} k·σs = {{}} × {{}} = {{}}", v, made.limit, s, made.limit * s, digits=4)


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


def _round(made: Round, procedure: Procedure) -> Iterator[tuple[Text, str | Text | None, Text | None]]:
    fit, sums, last = made.fit, plain_sums(made.fit.sample), made is procedure.rounds[-1]
    n, b, s, sxx, sxy = fit.n, fit.slope, fit.s, sums["sxx"], sums["sxy"]
    failed = last and not procedure.passed
    yield _CHECK, fill("R = sxy/√(sxx·syy) = {}/√({} × {}) = {}", sxy, sxx, sums["syy"], fit.r), None
    critical = fill("R0(n = {}, α = {}) = {}", str(n), procedure.alpha, procedure.r0(fit))
    yield _CHECK, critical, _FAILED if failed else _PASSED
    if failed:
        if procedure.suspect:
            yield _CHECK, None, _SUSPECT.format(row=procedure.suspect)
        return
    yield _LINE, fill("b = sxy/sxx = {}/{} = {}", sxy, sxx, b), None
    x_mean, y_mean = sums["sum_x"] / n, sums["sum_y"] / n
    yield _LINE, fill("a = ȳ − b·x̄ = {} − {} × {} = {}", y_mean, b, x_mean, _intercept(fit)), None
    yield _SCATTER, fill("σs = √(Σv²/(n − 2)) = √({}/{}) = {}", fit.ss_residual, str(n - 2), s), None
    row, x = made.worst_row, figure(fit.sample.x[made.worst, 0])
    verdict = _REJECT if made.rejects else _SPARED if made.score > made.limit else _NONE_OUTSIDE
    yield _GROSS, _WORST.format(row=row, x=x, test=outlier_test(made)), verdict.format(row=row)
    if last:
        b_sd = fit.slope_sd
        yield _RESULT, fill("σb = σs/√sxx = {}/√{} = {}", s, sxx, b_sd), None
        yield (
            _RESULT,
            fill("σa = σb·√(Σx²/n) = {} × √({}/{}) = {}", b_sd, sums["sum_xx"], str(n), fit.intercept_sd),
            None,
        )
        yield _RESULT, equation(fit), None
