"""What the procedure did, written out: round by round with the numbers put in, and as sources for a report."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.findings import FAILED, PASSED, findings, weighting_words
from xlfit.core.fit import Fit
from xlfit.core.outliers import RejectionRound, is_linear
from xlfit.core.procedure import Procedure
from xlfit.core.rounding import figure, fill, format_result, round_result
from xlfit.core.sample import AUTO
from xlfit.steps.document import WorkedOut, equation_of
from xlfit.steps.fit_steps import fit_steps
from xlfit.steps.fitting import FitFigure, FitSource, Fitting, Linear, Series
from xlfit.steps.model import Ref, Step, formula
from xlfit.text import Text, listing, sentences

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
_Row = tuple[Text, str | Text | None, Text | None]


@dataclass(frozen=True)
class Screened(FitSource):
    """What the procedure made of a fitting.

    | `part` | is |
    | --- | --- |
    | passed, has_finding | 1 if every round passed the R0 check, and if there is a finding; else 0 |
    | rejected_count, first_reading | how many rows it rejected; the series `column` in the first of them |
    | keep | a series that is 0 in those rows, and else 1 |
    | rejected, tests | those rows as text, such as "6, 9", and the tests that they failed |
    | finding, weighting_words | the words of `xlfit.core.findings` |
    """

    part: str
    column: Ref = ""

    def value(self, working: Any) -> float | Floats | Text | str:
        procedure: Procedure = working.procedure(self.fitting)
        rows = procedure.rejected
        match self.part:
            case "passed":
                return float(procedure.passed)
            case "has_finding":
                return float(bool(findings(procedure).en))
            case "rejected_count":
                return len(rows)
            case "first_reading":
                return float(working.column(self.column)[rows[0] - 1]) if rows else math.nan
            case "keep":
                return np.where(np.isin(np.arange(len(working.column(self.fitting.y.name))) + 1, rows), 0.0, 1.0)
            case "rejected":
                return ", ".join(map(str, rows))
            case "tests":
                return reasons(procedure)
        return findings(procedure) if self.part == "finding" else weighting_words(procedure.fit)

    def plain(self, cells: Any) -> str:
        return str(cells.screened(self))


def equation(fit: Fit) -> str:
    """`y = (-0.023 ± 0.067) + (1.996 ± 0.012)x`, or any other fit's coefficients in turn; no ± on exact data."""
    exact = fit.is_exact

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


def reasons(procedure: Procedure) -> Text:
    """The tests by which the first rows were rejected."""
    rounds = [made for made in procedure.rounds[:EXPLAINED] if made.rejects]
    tests = sentences(REASON.format(number=made.number, row=made.worst_row, test=outlier_test(made)) for made in rounds)
    more = " …" if len(procedure.rejected) > EXPLAINED else ""
    return Text(tests.en + more, tests.zh + more)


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


def _round(made: RejectionRound, procedure: Procedure) -> Iterator[_Row]:
    """A curve is worked out as its straightened line."""
    fit, last, found = made.fit.straight, made is procedure.rounds[-1], findings(procedure)
    by_hand = fit.solution.is_line and len(fit.names) == 2 and fit.sample.sigma is None
    declared = _steps_for(by_hand, fit.sample.sigma is not None)

    def work_out(step: Step) -> float:
        if isinstance(step.source, FitFigure):
            return step.source.of(fit, procedure.alpha, made.rule)
        return step.evaluate({name: work_out(declared[name]) for name in step.needs})

    def worked(name: str) -> str:
        figures = {each: work_out(declared[each]) for each in (*declared[name].needs, name)}
        return str(WorkedOut.of(equation_of(declared[name], declared), figures))

    yield _CHECK, _WORSE_THAN_MEAN if fit.r2 < 0 else worked("r"), None
    critical = fill("R0(n = {}, α = {}) = {}", str(fit.n), procedure.alpha, fit.r0(procedure.alpha))
    if last and not procedure.passed:
        yield _CHECK, critical, FAILED
        yield _CHECK, weighting_words(made.fit), found
        return
    yield _CHECK, critical, PASSED
    if by_hand:
        yield from ((_LINE, worked(name), None) for name in ("b", "a"))
    else:
        yield from ((_COEFFICIENTS, f"{name} = {figure(b)}", None) for name, b in zip(fit.names, fit.coef, strict=True))
    yield _SCATTER, worked("s"), None
    yield _gross_errors(made, procedure)
    if last:
        if by_hand:
            yield _RESULT, worked("usual_b_sd"), None
        yield _RESULT, worked("usual_a_sd") if by_hand else None, weighting_words(made.fit)
        yield _RESULT, equation(made.fit), found if found.en else None


@cache
def _steps_for(by_hand: bool, weighted: bool) -> dict[str, Step]:
    """Those of the unweighted line, or else those that any fit has. σs is the plain scatter, whatever the weights."""
    x, y = Series("x"), Series("y")
    fitting = Fitting(y, (x,), Linear(degree=1 if by_hand else 2), Series("sigma") if weighted else "none")
    declared = {step.name: step for step in fit_steps(fitting, with_usual=by_hand)}
    if by_hand:  # these rows have no table of sums to refer to
        declared["a"] = replace(declared["a"], formula=declared["a"].also[0])
        declared["s"] = replace(declared["s"], formula=formula("SQRT(ss_residual/(n-2))"))
        declared["ss_residual"] = replace(declared["ss_residual"], symbol="Σv²")
    return declared


def _gross_errors(made: RejectionRound, procedure: Procedure) -> _Row:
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
