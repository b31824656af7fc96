"""The course's procedure in cells: the R0 check, the search for gross errors, and the fit of the readings kept.

A fit's cells are named `all_STAT` for round 1, with all readings, and `STAT` for the last round. In the formulas
and words here, `~` stands for the start of such a name.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xlfit.reports.calc import Calc, first, joined, when
from xlfit.reports.charts import Plot, Trace
from xlfit.reports.lab import Lab
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import QUANTITY, Derived, block, per_unit, unit_of
from xlfit.reports.statistics import STATISTICS
from xlfit.text import Lang, Text

FITTED, RESIDUAL = Text("Fitted", "拟合值"), Text("Residual", "残差")
_VERDICT = Text("Verdict", "判定")
_KEPT, _REJECTED = Text("kept", "保留"), Text("rejected", "剔除")
_INCOMPLETE, _TEXT = Text("incomplete", "不完整"), Text("text: retype", "文本，请重输")
_HEADS = (
    Text("Last round, numbers put in", "末轮代入数据"),
    Text("Round 1:\nall readings", "第一轮：\n全部数据"),
    Text("Last round:\nreadings kept", "末轮：\n保留的数据"),
)
_POINTS, _CROSSES = Text("Readings", "测量点"), Text("Rejected", "剔除点")

_NO_ADD_IN = Text(
    "The LSQ_ functions are missing here. Set them up with “xlfit install”, or save this file and run “xlfit recalc”.",
    "此处没有 LSQ_ 函数。请用“xlfit install”安装，或保存本文件后运行“xlfit recalc”。",
)
_BLANK = Text("No result yet. Type your readings into the shaded cells.", "尚无结果。请在带底色的单元格中输入数据。")
_NOT_YET = Text("No result yet. ", "尚无结果。")
_FAILS = Text(
    "The R0 check fails{which}: {what} does not describe these readings, so no result is stated.",
    "R0 检验未通过{which}：{what}不能描述这组数据，不给出结果。",
)
_SUSPECT = Text(
    " Without reading No. {row} it would pass: look for a slip there.",
    "去掉第 {row} 号数据即可通过，请检查该数据是否记错。",
)
_STRAY = Text(" Look for a slip in reading No. {rows}.", "请检查第 {rows} 号数据是否记错。")
_NO_REFIT = Text(
    "No result: the readings that are left cannot be fitted, or a course setting is not valid.",
    "没有结果：剔除后的数据无法拟合，或课程设置有误。",
)

_R0_CHECK = Text("R0 check", "R0 检验")
_PASS = Text(
    "|R| = {r} ≥ R0 = {~r0} (n = {~n}, α = {profile_alpha}). Passed: {what} describes the readings.",
    "|R| = {r} ≥ R0 = {~r0}（n = {~n}，α = {profile_alpha}），通过：{what}能够描述这组数据。",
)
_FAIL = Text(
    "|R| = {r} < R0 = {~r0} (n = {~n}, α = {profile_alpha}). Failed: the procedure stops here.",
    "|R| = {r} < R0 = {~r0}（n = {~n}，α = {profile_alpha}），未通过：处理到此为止。",
)
_GROSS = Text("Gross errors", "粗差判别")
_NO_RULE = Text("The course rejects no readings.", "本课程不剔除数据。")
_RULES = Text("Grubbs’s test", "格拉布斯准则"), Text("Chauvenet’s criterion", "肖维涅准则")
_NONE = Text("{rule} rejects no reading.", "按{rule}，没有粗差。")
_ONE = Text(
    "{rule} rejects reading No. {rows} ({symbol} = {x}{unit}). ",
    "按{rule}，剔除第 {rows} 号数据（{symbol} = {x}{unit}）。",
)
_SEVERAL = Text("{rule} rejects readings No. {rows}. ", "按{rule}，剔除第 {rows} 号数据。")
_REFIT = Text("Refit", "重新拟合")
_NO_NEED = Text("None is needed.", "无需重新拟合。")
_F_CHECK = Text("F check", "F 检验")
_F_PASS = Text(
    "F = {f} > Fα({m}, {~dof}) = {~f_critical}. The regression is significant.",
    "F = {f} > Fα({m}, {~dof}) = {~f_critical}，回归显著。",
)
_F_FAIL = Text(
    "F = {f} ≤ Fα({m}, {~dof}) = {~f_critical}. The regression is not significant.",
    "F = {f} ≤ Fα({m}, {~dof}) = {~f_critical}，回归不显著。",
)

_CHECK_SHARES = (1, 4.5)
_OWN = re.compile(r'"[^"]*"|(~)')


@dataclass(frozen=True)
class Fit:
    """One fit of a report, with `tag` before the names of its cells.

    `columns` are the blocks of readings it rests on, and `more` the arguments of `function` between x and the part.
    Where the fit's own will not do, `tested` is the y and x for the outlier rule, and `why` explains an error.
    `what` names the model in words, and `which` tells the fit from another.
    """

    y: str
    x: str
    columns: Sequence[str]
    function: str = "LSQ_LINE"
    more: str = ""
    predictors: int = 1
    what: Text = Text("a straight line", "直线")  # noqa: RUF009 (a Text is frozen)
    tested: str = ""
    why: str = ""
    tag: str = ""
    which: str = ""

    def own(self, template: str, last: bool = True) -> Calc:
        """A name, or a formula, with `~` spelt out for a round."""
        start = self.tag if last else f"{self.tag}all_"
        return Calc(_OWN.sub(lambda match: match[0].replace("~", start) if match[1] else match[0], template))

    def part(self, part: str, last: bool = True, alpha: str = "[profile_alpha]") -> Calc:
        return Calc(f'{self.function}([{self.y}],[{self.x}]{self.more},"{part}",{alpha}{self._keep(last)})')

    def if_passed(self, formula: str, last: bool = True) -> Calc:
        return self.own(when("[~passed]=1", formula), last)

    def _keep(self, last: bool) -> str:
        return f",[{self.tag}keep]" if last else ""

    def statistic(self, name: str, last: bool = True) -> Box:
        """The cell of one of the STATISTICS. Those that the R0 check needs come before it, and the rest after."""
        statistic = STATISTICS[name]
        formula = (statistic.formula or "{part}").format(
            part=self.part(statistic.part or name, last),
            data=f"[{self.y}],[{self.x}]{self._keep(last)}",
            m=self.predictors,
        )
        started = f"[{self.tag}all_passed]=1" if last else "COUNTA([data])>0"
        cell = self.own(when(started if statistic.early else "[~passed]=1", formula), last)
        return Box(cell, "value" if statistic.whole else "figure", self.own(f"~{statistic.cell or name}", last))

    def write_rounds(self, page: Page, names: Iterable[str]) -> None:
        """A table of statistics for the first round and the last, with the last one's working."""
        rows = []
        for name in names:
            statistic = STATISTICS[name]
            working = page.say(statistic.working, m=str(self.predictors))
            shown = self.own(when(f'[~{statistic.cell or name}]<>""', working)) if statistic.working else None
            boxes = Box(shown, "value"), self.statistic(name, last=False), self.statistic(name)
            rows.append([Box(statistic.label), *boxes])
        page.table((3.4, 2, 1, 1), (QUANTITY, *_HEADS), rows)

    def screen(self, page: Page) -> None:
        """The hidden cells that decide: passed (1, 0 or empty), the rows rejected, and a keep flag for each row."""
        for last in (False, True):
            page.hidden_cell(self.own("~passed", last), self.own('IFERROR(IF(ABS([~r])-[~r0]>=0,1,0),"")', last))
        rows = f'IFERROR({self._rejected("rows", page.lang)},"?")'
        page.hidden_cell(f"{self.tag}rejected", self.own(f'IF([~all_passed]=1,{rows},"")'))
        # Where the rule itself failed, no row is kept, so that no result is stated.
        listed = 'IF([~rejected]="?",0,IF(ISERROR(FIND(" "&[@number]&","," "&[~rejected]&",")),1,0))'
        page.hidden_column(f"{self.tag}keep", self.own(listed))

    def _rejected(self, part: str, lang: Lang) -> str:
        data = self.tested or f"[{self.y}],[{self.x}]"
        return f'LSQ_REJECTED({data},[profile_outlier_rule],[profile_outlier_alpha],"{part}","{lang}")'

    def problem(self, page: Page) -> Calc:
        """Why this fit gives no result, or empty text."""
        data = f"[{self.y}],[{self.x}]"
        why = self.why or f'LSQ_WHY("{page.lang}","{self.function}",{data}{self.more},"f_critical",[profile_alpha])'
        fails = page.say(_FAILS, what=self.what, which=self.which)
        # A slip can keep a curve from being fitted at all. It then shows as a y far from all the others.
        stray = page.say(_STRAY, rows=Calc(f'LSQ_REJECTED([{self.y}],"","grubbs")'))
        suspect = page.say(_SUSPECT, row=Calc(f"LSQ_SUSPECT({data},[profile_alpha])"))
        hint = Calc(f'IFERROR({stray if self.tested else suspect},"")')
        cases = (
            (self.own("[~passed]=1"), ""),
            ("COUNTA([data])=0", _BLANK[page.lang]),
            (self.own("[~all_passed]=0"), joined(fails, hint)),
            (self.own("[~passed]=0"), fails),
            (self.own("[~all_passed]=1"), _NO_REFIT[page.lang]),
        )
        return first(
            *cases, otherwise=Calc(f'IFERROR({joined(_NOT_YET[page.lang], Calc(why), hint)},"{_NO_ADD_IN[page.lang]}")')
        )

    def write_checks(self, page: Page, lab: Lab, f_check: bool = False) -> None:
        """The verdicts in words."""
        lang = page.lang
        refit = first((self.own('[~rejected]=""'), _NO_NEED[lang]), otherwise=self._r0_check(page, last=True))
        rows = [
            (_R0_CHECK, Box(self._r0_check(page, last=False))),
            (_GROSS, Box(self.if_passed_first(self._gross_errors(page, lab)), lines=3)),
            (_REFIT, Box(self.if_passed_first(refit))),
        ]
        if f_check:
            values = {"f": Calc('IF([~f]="","∞",[~f])'), "m": str(self.predictors)}
            verdict = first(("[~f]>[~f_critical]", page.say(_F_PASS, **values)), otherwise=page.say(_F_FAIL, **values))
            rows.append((_F_CHECK, Box(self.if_passed(verdict))))
        page.table(_CHECK_SHARES, (), ([Box(label[lang] + self.which), box] for label, box in rows))

    def if_passed_first(self, formula: str) -> Calc:
        return when(f"[{self.tag}all_passed]=1", formula)

    def _r0_check(self, page: Page, last: bool) -> Calc:
        passes, fails = (page.say(words, r=Calc("ABS([~r])"), what=self.what) for words in (_PASS, _FAIL))
        return self.own(when('[~passed]<>""', first(("[~passed]=1", passes), otherwise=fails)), last)

    def _gross_errors(self, page: Page, lab: Lab) -> Calc:
        lang, column = page.lang, lab.columns[0]
        rule = first(('[profile_outlier_rule]="grubbs"', _RULES[0][lang]), otherwise=_RULES[1][lang])
        rows = self.own("[~rejected]")
        x = Calc(f"INDEX([{block(lab, column)}],VALUE({rows}))")
        unit = unit_of(lab, column)
        unit = Calc(f'IF({unit}="",""," ")&{unit}') if isinstance(unit, Calc) else f" {unit}".rstrip()
        one = page.say(_ONE, rule=rule, rows=rows, symbol=column.symbol, x=x, unit=unit)
        which = first((f'ISERROR(FIND(",",{rows}))', one), otherwise=page.say(_SEVERAL, rule=rule, rows=rows))
        return first(
            ('[profile_outlier_rule]="none"', _NO_RULE[lang]),
            (f'{rows}=""', page.say(_NONE, rule=rule)),
            otherwise=joined(which, Calc(self._rejected("why", lang))),
        )

    @property
    def _cells(self) -> str:
        return ",".join(f"[@{name}]" for name in self.columns)

    def residual_columns(self, fitted: str, y: str, unit: str, scatter: str = "~s", last: bool = True) -> list[Derived]:
        """The table's columns for ŷ, given as a formula, and for its residual from the block `y`."""
        hat, v, s = (self.own(name, last) for name in ("~fitted", "~v", scatter))
        formula = when(f"COUNT({self._cells})={len(self.columns)}", self.own(fitted, last))
        return [
            Derived(FITTED, f"ŷ{self.which}", unit, hat, formula, s),
            Derived(RESIDUAL, "v = y − ŷ", unit, v, f'IFERROR([@{y}]-[@{hat}],"")', s),
        ]

    def verdict_column(self, lang: Lang) -> Derived:
        """The table's column that says what became of each row."""
        cells, count = self._cells, len(self.columns)
        cases = (
            (f"COUNTA({cells})=0", ""),
            (f"COUNTA({cells})<{count}", _INCOMPLETE[lang]),
            (self.own('AND([@~keep]=0,[~rejected]<>"?")'), _REJECTED[lang]),
            (f"COUNT({cells})<{count}", _TEXT[lang]),
            (self.own("[~all_passed]=1"), _KEPT[lang]),
        )
        return Derived(_VERDICT, self.which, "", f"{self.tag}verdict", first(*cases))

    def mark_rejected(self, page: Page) -> None:
        for name in (self.y, f"{self.tag}verdict"):
            page.alarm(name, self.own(f'[@~verdict]="{_REJECTED[page.lang]}"'))

    def points(self, page: Page, name: str, x: str, y: str) -> list[Trace]:
        """The readings, with a cross through those rejected. #N/A is the one value that every chart passes over."""
        page.hidden_column(f"{self.tag}{name}", self.own(f"IF([@~keep]=0,[@{y}],NA())"))
        return [Trace("points", _POINTS, x, y), Trace("crosses", _CROSSES, x, f"{self.tag}{name}")]

    def plotted_x(self, page: Page, x: str, y: str) -> str:
        """A column of x for the charts, since Excel plots against 1, 2, 3 where x holds any text."""
        page.hidden_column(f"{self.tag}plot_x", f"IF(COUNT([@{x}],[@{y}])=2,[@{x}],NA())")
        return f"{self.tag}plot_x"

    def residual_plot(
        self, page: Page, x: str, x_title: str, unit: str, residual: str, more: Sequence[Trace] = ()
    ) -> Plot:
        """The last round's residuals, given as a formula, against the block `x`."""
        page.hidden_column(f"{self.tag}plot_v", self.own(f"IFERROR({residual},NA())"))
        traces = self.points(page, "rejected_v", x, f"{self.tag}plot_v")
        return Plot(x_title, per_unit(f"{RESIDUAL[page.lang]} v{self.which}", unit), [*traces, *more])


def plotted(page: Page, name: str, *formulas: str) -> str:
    """A hidden block of values for a chart's line."""
    page.hidden(name, [Calc(f"IFERROR({formula},NA())") for formula in formulas])
    return name
