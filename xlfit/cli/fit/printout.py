"""An analysis as lines of text, or as JSON."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

import numpy as np

from xlfit.cli.fit.analysis import Comparison, FittedTable, Readings
from xlfit.core.findings import findings
from xlfit.core.procedure import Procedure
from xlfit.core.rounding import figure, format_result
from xlfit.errors import MathError
from xlfit.steps.document import display_width
from xlfit.steps.rounds import equation, steps
from xlfit.tables import DataColumn
from xlfit.text import Lang, Text, listing, sentences

_AXES = Text("{path}: x is {x}, and y is {y}.", "{path}：x 为 {x}，y 为 {y}。")
_SIGMA = Text("The uncertainties of y are {column}.", "y 的不确定度为 {column}。")
_COLUMN = Text("{heading} in {range}", "{heading}（{range}）")
_COUNTING = Text("Rows count the readings: row 1 is {place}.", "以下的行号是数据的序号：第 1 行即{place}。")
_ROW = Text("row {row} ({place})", "第 {row} 行（{place}）")
_GAPS = Text("Left out for a gap: {rows}.", "因有空缺而未采用：{rows}。")
_MORE_GAPS = Text("There are {count} gaps in all, which --json lists.", "空缺共 {count} 处，可用 --json 列出。")
_ROUND = Text("Round {number}", "第 {number} 轮")
_REJECTED = Text("Rejected: row {row} ({place}), x = {x}, y = {y}", "已剔除：第 {row} 行（{place}），x = {x}，y = {y}")
_MORE = Text("Rejected: {count} more, which --json lists.", "另有 {count} 个点被剔除，可用 --json 列出。")
_SUSPECT = Text("To check: row {row} ({place}), x = {x}, y = {y}", "请核对：第 {row} 行（{place}），x = {x}，y = {y}")
_RESULT = Text("Result, from {n} readings: {equation}", "结果（{n} 个点）：{equation}")
_RESULT_AND_FINDINGS = Text("{result}. {findings}", "{result}。{findings}")
_NO_RESULT = Text("The R0 check fails, so no result is stated.", "R0 检验未通过，不给出结果。")
_SLOPE = Text("The slope is {slope} per {unit}. Below, x is in days.", "斜率为每{unit} {slope}。下式中 x 以天为单位。")
_UNITS_OF_TIME = {24: Text("hour", "小时"), 1440: Text("minute", "分钟"), 86400: Text("second", "秒")}  # in a day
_COEFFICIENT = Text(
    "  {name} = {value}; {level} % limits {lower:g} to {upper:g}",
    "  {name} = {value}；{level} % 区间 {lower:g} 至 {upper:g}",
)
_FEWEST_UNITS = 5
_MOST_SHOWN = 12


def as_lines(done: FittedTable | Comparison, lang: Lang) -> list[str]:
    """What was read, any working round by round, and the result."""
    lines = [line[lang] for line in _opening(done, lang)]
    if isinstance(done, Comparison):
        return lines + [line[lang] for line in _compared(done) if line.en]
    return [*lines, *_working(done.procedure, lang), "", *(line[lang] for line in _closing(done))]


def _compared(done: Comparison) -> Iterator[Text]:
    yield _RESULT.format(n=done.found.n, equation=done.title)
    for name, value, sd, (lower, upper) in done.found.rows():
        stated, level = format_result(value, sd) if sd else figure(value), figure(100 * (1 - done.alpha))
        yield _COEFFICIENT.format(name=name, value=stated, level=level, lower=lower, upper=upper)
    yield done.found.finding


def _stated(analysis: FittedTable) -> str:
    """The fitted model with the values of its parameters."""
    fit = analysis.procedure.fit
    return equation(fit) if fit.solution.is_line else f"{analysis.form}; {equation(fit)}"


def _opening(analysis: Readings, lang: Lang) -> Iterator[Text]:
    def described(column: DataColumn) -> str:
        return _COLUMN.format(heading=column.heading, range=column.range)[lang] if column.heading else column.range

    table = analysis.table
    yield _AXES.format(path=table.path, x=listing(map(described, analysis.xs)), y=described(analysis.y))
    if isinstance(analysis.sigma, DataColumn):
        yield _SIGMA.format(column=described(analysis.sigma))
    yield from analysis.notes
    yield _COUNTING.format(place=table.where(0))
    if analysis.gaps:
        rows = (_ROW.format(row=row, place=table.where(row - 1))[lang] for row in analysis.gaps[:_MOST_SHOWN])
        yield _GAPS.format(rows=listing(rows, _MOST_SHOWN))
    if len(analysis.gaps) > _MOST_SHOWN:
        yield _MORE_GAPS.format(count=len(analysis.gaps))


def _working(procedure: Procedure, lang: Lang) -> Iterator[str]:
    rows = [[cell[lang] if isinstance(cell, Text) else str(cell or "") for cell in row] for row in steps(procedure)]
    room = max(display_width(step) for _, step, *_ in rows) + 2
    for number, made in groupby(rows, key=lambda row: row[0]):
        yield from ("", _ROUND.format(number=number)[lang])
        for step, parts in groupby(made, key=lambda row: row[1]):
            for count, text in enumerate(text for part in parts for text in part[2:] if text):
                label = "" if count else step
                yield f"  {label}{' ' * (room - display_width(label))}{text}"


def _closing(analysis: FittedTable) -> Iterator[Text]:
    procedure, sample, found = analysis.procedure, analysis.sample, findings(analysis.procedure)

    def naming(row: int, words: Text) -> Text:
        [point] = analysis.points([row])
        x = ", ".join(f"{value:.15g}" for value in sample.x[point])
        return words.format(row=row, place=analysis.table.where(row - 1), x=x, y=f"{sample.y[point]:.15g}")

    yield from (naming(row, _REJECTED) for row in procedure.rejected[:_MOST_SHOWN])
    if len(procedure.rejected) > _MOST_SHOWN:
        yield _MORE.format(count=len(procedure.rejected) - _MOST_SHOWN)
    yield from (naming(row, _SUSPECT) for row in procedure.suspects[:_MOST_SHOWN])
    if not procedure.passed:
        yield sentences([_NO_RESULT, found])
        return
    yield from _slope_against_time(analysis)
    result = _RESULT.format(n=procedure.fit.n, equation=_stated(analysis))
    yield _RESULT_AND_FINDINGS.format(result=result, findings=found) if found.en else result


def _slope_against_time(analysis: FittedTable) -> Iterator[Text]:
    """A line's slope per second, minute or hour: the longest of them of which the readings span five."""
    fit, days = analysis.procedure.fit, float(np.ptp(analysis.sample.x))
    if not (fit.solution.is_line and analysis.xs[0].holds_times) or days >= _FEWEST_UNITS:
        return
    in_a_day = next((count for count in _UNITS_OF_TIME if days * count >= _FEWEST_UNITS), max(_UNITS_OF_TIME))
    slope, sd = fit.slope / in_a_day, fit.slope_sd / in_a_day
    figures = figure(slope) if fit.is_exact else format_result(slope, sd, analysis.y.unit, bracket=True)
    yield _SLOPE.format(slope=figures, unit=_UNITS_OF_TIME[in_a_day])


def as_json(done: FittedTable | Comparison, lang: Lang) -> dict[str, object]:
    """What was read, what was left out, and the result, under the keys that the manual lists."""
    return {
        "x": ", ".join(x.label for x in done.xs),
        "y": done.y.label,
        "ranges": {"x": ", ".join(x.range for x in done.xs), "y": done.y.range},
        "gaps": done.gaps,
        "notes": [note[lang] for note in done.notes],
        **(_fit_json(done, lang) if isinstance(done, FittedTable) else _comparison_json(done, lang)),
    }


def _comparison_json(done: Comparison, lang: Lang) -> dict[str, object]:
    parameters = {
        name: {"value": value, "sd": sd, "interval": [end if math.isfinite(end) else None for end in ends]}
        for name, value, sd, ends in done.found.rows()
    }
    figures = {"model": done.method, "parameters": parameters, "n": done.found.n, "findings": done.found.finding[lang]}
    if done.groups:
        with suppress(MathError):  # the findings then say why there is no test
            figures["compare_p"] = done.groups.test.p
            figures["compare_f"] = done.groups.test.f if done.groups.test.f < math.inf else None
    return figures


def _fit_json(analysis: FittedTable, lang: Lang) -> dict[str, object]:
    procedure, fit, sample, table = analysis.procedure, analysis.procedure.fit, analysis.sample, analysis.table
    has_line = procedure.passed and fit.solution.is_line
    parameters = zip(fit.names, fit.coef.tolist(), fit.sd.tolist(), strict=True)
    rejected_points = [
        {"row": row, "line": table.line(row - 1), "x": sample.x[at].squeeze().tolist(), "y": float(sample.y[at])}
        for row, at in zip(procedure.rejected, analysis.points(procedure.rejected), strict=True)
    ]
    return {
        "model": analysis.form,
        "passed": procedure.passed,
        "parameters": {name: {"value": value, "sd": sd} for name, value, sd in parameters},
        **{key: getattr(fit, key) if has_line else None for key in ("slope", "intercept", "slope_sd", "intercept_sd")},
        "s": fit.s if procedure.passed else None,
        "equation": _stated(analysis) if procedure.passed else None,
        "r": fit.r if fit.r2 >= 0 else None,
        "r0": fit.r0(procedure.alpha),
        "n": fit.n,
        "weighting": fit.weighting,
        "bends": procedure.checks.bends,
        "uneven": procedure.checks.uneven,
        "findings": findings(procedure)[lang],
        "rejected": procedure.rejected,
        "rejected_points": rejected_points,
        "suspect": procedure.suspects[0] if procedure.suspects else None,
        "suspects": procedure.suspects,
    }
