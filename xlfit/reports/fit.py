"""The course's procedure in cells: the R0 check, the search for gross errors, and the fit of the readings kept.

A fit's cells are named `all_STAT` for round 1, with all readings, and `STAT` for the last round. In the formulas
and words here, `~` stands for the start of such a name.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xlfit.reports.calc import Calc, first, when
from xlfit.reports.charts import Plot, Trace
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import QUANTITY, Derived, per_unit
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

    def part(self, part: str, last: bool = True) -> Calc:
        return Calc(f'{self.function}([{self.y}],[{self.x}]{self.more},"{part}",[profile_alpha]{self._keep(last)})')

    def if_passed(self, formula: str, last: bool = True) -> Calc:
        return self.own(when("[~passed]>0", formula), last)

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
        started = f'[{self.tag}listed]<>""' if last else "COUNTA([data])>0"
        cell = self.own(when(started if statistic.early else "[~passed]>0", formula), last)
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
        """The hidden cells that decide: whether each round passed, the rows rejected, and a keep flag for each row."""
        for last in (False, True):
            page.hidden_cell(self.own("~passed", last), self.own("IFERROR(IF(ABS([~r])-[~r0]>=0,1,0),0)", last))
        # This is " 6, 9," or " ," once the rule has been applied, and empty until then.
        listed = self.if_passed(f'" "&{self.rejected("rows", page.lang)}&","', last=False)
        listed = page.hidden_cell(f"{self.tag}listed", listed)
        page.hidden_cell(f"{self.tag}rejected", f'IFERROR(MID({listed},2,LEN({listed})-2),"")')
        kept = f'IF(COUNTA({self._cells})=0,1,IF(ISERROR(FIND(" "&[@number]&",",{listed})),1,0))'
        page.hidden_column(f"{self.tag}keep", kept)

    def rejected(self, part: str, lang: Lang) -> Calc:
        data = self.tested or f"[{self.y}],[{self.x}]"
        return Calc(f'LSQ_REJECTED({data},[profile_outlier_rule],[profile_outlier_alpha],"{part}","{lang}")')

    @property
    def _cells(self) -> str:
        return ",".join(f"[@{name}]" for name in self.columns)

    def residual_columns(self, fitted: str, y: str, unit: str, scatter: str = "~s", last: bool = True) -> list[Derived]:
        """The table's columns for ŷ, given as a formula, and for its residual from the block `y`."""
        hat, v, s = (self.own(name, last) for name in ("~fitted", "~v", scatter))
        formula = when(f"COUNT({self._cells})={len(self.columns)}", self.own(fitted, last))
        return [
            Derived(FITTED, f"ŷ{self.which}", unit, hat, formula, s),
            Derived(RESIDUAL, "v = y − ŷ", unit, v, when(f'[@{hat}]<>""', f"[@{y}]-[@{hat}]"), s),
        ]

    def verdict_column(self, lang: Lang) -> Derived:
        """The table's column that says what became of each row."""
        cells, count = self._cells, len(self.columns)
        cases = (
            (f"COUNTA({cells})=0", ""),
            (self.own("[@~keep]=0"), _REJECTED[lang]),
            (f"COUNT({cells})={count}", first((self.own('[~listed]<>""'), _KEPT[lang]))),
            (f"COUNTA({cells})={count}", _TEXT[lang]),
        )
        return Derived(_VERDICT, self.which, "", f"{self.tag}verdict", first(*cases, otherwise=_INCOMPLETE[lang]))

    def mark_rejected(self, page: Page) -> None:
        # A calculated y has formats for its digits, and LibreOffice applies only one set of formats to a cell.
        for name in ("number", *({self.y} & set(self.columns)), f"{self.tag}verdict"):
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
        page.hidden_column(f"{self.tag}plot_v", self.own(f"IF(ISNUMBER([@{x}]),IFERROR({residual},NA()),NA())"))
        traces = self.points(page, "rejected_v", x, f"{self.tag}plot_v")
        return Plot(x_title, per_unit(f"{RESIDUAL[page.lang]} v{self.which}", unit), [*traces, *more])
