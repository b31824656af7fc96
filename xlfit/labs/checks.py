"""What a report says of the procedure's checks of one fitting."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlfit.core.findings import MOST_NAMED
from xlfit.core.outliers import RULES
from xlfit.labs.sections import Item, Styled
from xlfit.steps.fitting import Fitting, Linear, Series
from xlfit.steps.model import Ref, Source, conditions, known
from xlfit.steps.words import Case, Filled, FirstOf, Named, Spaced, Words
from xlfit.text import Text, listing

_R0_CHECK, _GROSS, _REFIT = Text("R0 check", "R0 检验"), Text("Gross errors", "粗差判别"), Text("Refit", "重新拟合")
_R0_NUMBERS = Text(
    "|R| = {{{tag}r_size}} {sign} R0 = {{{tag}r0}} (n = {{{tag}n}}, α = {{alpha}}). ",
    "|R| = {{{tag}r_size}} {sign} R0 = {{{tag}r0}}（n = {{{tag}n}}，α = {{alpha}}），",
)
_PASS = Text("Passed: y depends on x.", "通过：y 与 x 相关。")
_FAIL = Text("Failed: the procedure stops here.", "未通过：处理到此为止。")
_FAIL_NOTED = Text("Failed, but the course states a result all the same.", "未通过，但按课程设置仍给出结果。")
_NOTED = Text("The R0 check fails{which}. ", "R0 检验未通过{which}。")
_NO_RESULT = Text(
    "The R0 check fails{which}: the readings do not show that y depends on x, so no result is stated. ",
    "R0 检验未通过{which}：数据不能表明 y 与 x 相关，不给出结果。",
)
_NO_RULE = Text("No reading is rejected, since the rule is set to none.", "粗差准则设为“无”，不剔除数据。")
_RULE_NAMES = {
    "chauvenet": Text("Chauvenet’s criterion", "按肖维涅准则"),
    "grubbs": Text("Grubbs’s test", "按格拉布斯准则"),
    "3sigma": Text("The 3σ rule", "按3σ 准则"),
}
_NONE = Text(" rejects no reading.", "，没有粗差。")
_POWERLESS = Text(" With five points or fewer it never can.", "点数不超过 5 时，该准则不可能剔除任何点。")
_HELD_BACK = Text("No reading is rejected. ", "不剔除任何数据。")
_ONE, _SEVERAL = Text(" rejects reading No. ", "，剔除第 "), Text(" rejects readings No. ", "，剔除第 ")
_NO_NEED = Text("None is needed.", "无需重新拟合。")
_F_CHECK = Text("F check", "F 检验")
_F_NUMBERS = "F = {{{tag}f}} {sign} Fα = {{{tag}f_critical}}"
_F_PASS = Text(f"{_F_NUMBERS}. The regression is significant.", f"{_F_NUMBERS}，回归显著。")
_F_FAIL = Text(f"{_F_NUMBERS}. The regression is not significant.", f"{_F_NUMBERS}，回归不显著。")
_F_EXACT = Text("The readings fit exactly, so F is infinite.", "数据与方程完全吻合，F 为无穷大。")
_LEFT_OUT = (
    (Text("Reading No. ", "第 "), Text(" is rejected as a gross error{which}. ", " 号数据是粗差，已剔除{which}。")),
    (Text("Readings No. ", "第 "), Text(" are rejected as gross errors{which}. ", " 号数据是粗差，已剔除{which}。")),
)
_HALF_FILLED = Text(
    "Half filled, and left out wherever the missing reading is needed: No. {rows}. ",
    "第 {rows} 号数据不完整，在用到所缺读数的计算中未予采用。",
)


@dataclass(frozen=True)
class HalfFilled(Source):
    """The words that name the rows in which some of these `columns` have a reading, and others have none."""

    columns: tuple[Ref, ...]

    def value(self, working: Any) -> Text | str:
        gaps = np.isnan([working.column(name) for name in self.columns])
        rows = np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)) + 1
        return _HALF_FILLED.format(rows=listing(rows, MOST_NAMED)) if len(rows) else ""

    def plain(self, cells: Any) -> str:
        return str(cells.rows.naming(cells.rows.half_filled(self.columns), _HALF_FILLED))


def failure(fitting: Fitting) -> Case:
    """Why no result is stated, where the R0 check fails."""
    words = _NO_RESULT.format(which=fitting.which), Named(f"{fitting.tag}finding")
    return Case(conditions(f"{fitting.tag}passed=0", "r0_check=1"), words)


def finding(fitting: Fitting) -> Words:
    """What the result's own line adds."""
    failed = Case(conditions(f"{fitting.tag}passed=0"), _NOTED.format(which=fitting.which))
    words = FirstOf((failed,), f"{fitting.which} ".lstrip()), Named(f"{fitting.tag}finding"), " "
    count, rows = f"{fitting.tag}rejected_count", Named(f"{fitting.tag}rejected")
    one, several = ((before, rows, after.format(which=fitting.which)) for before, after in _LEFT_OUT)
    rejected = FirstOf((Case(conditions(f"{count}=1"), one), Case(conditions(f"{count}>1"), several)))
    return rejected, Case(conditions(f"{fitting.tag}has_finding=1"), words)


def check_rows(fitting: Fitting, column: Series, lines: int) -> Iterator[list[Item]]:
    """The R0 check, the gross errors on so many `lines`, and the refit."""
    tag, screened = fitting.tag, known(f"{fitting.tag}passed")
    refit = FirstOf((Case(conditions(f"{tag}rejected_count=0"), _NO_NEED),), _r0_check(tag))
    yield [(_R0_CHECK, fitting.which), _r0_check(f"{tag}all_")]
    yield [(_GROSS, fitting.which), Styled(Case(screened, _gross_errors(fitting, column)), "label", lines)]
    yield [(_REFIT, fitting.which), Case(screened, refit)]


def _r0_check(tag: str) -> FirstOf:
    failed = FirstOf((Case(conditions("r0_check=2"), _FAIL_NOTED),), _FAIL)
    cases = (
        Case(conditions(f"{tag}r_size{test}{tag}r0"), (Filled(_R0_NUMBERS.format(tag=tag, sign=sign)), verdict))
        for test, sign, verdict in ((">=", "≥", _PASS), ("<", "<", failed))
    )
    return FirstOf(tuple(cases))


def _gross_errors(fitting: Fitting, column: Series) -> FirstOf:
    tag, place = fitting.tag, {name: number for number, name in enumerate(RULES, 1)}
    rule = FirstOf(tuple(Case(conditions(f"outlier_rule={place[name]}"), words) for name, words in _RULE_NAMES.items()))
    rows, tests = Named(f"{tag}rejected"), Named(f"{tag}tests")
    reading = column.symbol, " = ", Filled(f"{{{tag}first_reading}}"), Spaced(column.unit)
    powerless: Words = ""
    if isinstance(fitting.model, Linear) and not fitting.absolute and not fitting.origin:
        powerless = Case(conditions(f"{tag}n<=5", f"outlier_rule={place['chauvenet']}"), _POWERLESS)
    one = rule, _ONE, rows, Text(" (", " 号数据（"), reading, Text("). ", "）。"), tests
    cases = (
        Case(conditions(f"outlier_rule={place['none']}"), _NO_RULE),
        Case(conditions(f"{tag}rejected_count=1"), one),
        Case(conditions(f"{tag}rejected_count>1"), (rule, _SEVERAL, rows, Text(". ", " 号数据。"), tests)),
        Case(conditions(f"{tag}has_finding=1"), (_HELD_BACK, Named(f"{tag}finding"))),
    )
    return FirstOf(cases, (rule, _NONE, powerless))


def f_check(fitting: Fitting) -> list[Item]:
    """One more row of the checks."""
    tag = fitting.tag
    cases = (
        Case(conditions(f"{tag}f>{tag}f_critical"), Filled(_F_PASS.format(tag=tag, sign=">"))),
        Case(known(f"{tag}f"), Filled(_F_FAIL.format(tag=tag, sign="≤"))),
        Case(conditions(f"{tag}ss_residual=0", f"{tag}ss_total>0"), _F_EXACT),
    )
    return [(_F_CHECK, fitting.which), FirstOf(cases)]
