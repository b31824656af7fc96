"""A control problem: which x keep the band of each property within its limits."""

from collections.abc import Mapping
from typing import ClassVar

from xlfit.reports import fields
from xlfit.reports.calc import Calc, first, joined, when
from xlfit.reports.charts import Kind, Plot, Trace, along_span, draw, write_span
from xlfit.reports.fit import Fit
from xlfit.reports.lab import Column
from xlfit.reports.methods.base import CALCULATION, CHECKS, FITTED_LINE, GRAPHS, Method
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import QUANTITY, Derived, block, figure, unit_of
from xlfit.reports.results import RESULT, label_of_result
from xlfit.reports.statistics import STATISTICS
from xlfit.reports.verdicts import write_checks
from xlfit.text import Text

_LEFT = ("n", "b", "a", "s", "b_sd", "a_sd", "dof")
_RIGHT = ("r", "r0", "f", "f_critical", "ss_total", "ss_residual", "ss_regression")

_DEMANDS = Text("Requirements", "控制要求")
_AT_LEAST, _AT_MOST = Text("at least", "不低于"), Text("at most", "不高于")
_Z = Text(
    "The band ŷ ± z·σs must stay within them. z = 2 holds 95.4 % of the readings.",
    "带 ŷ ± z·σs 须在上述范围内。z = 2 时带内含 95.4 % 的点。",
)
_LINES: tuple[tuple[Kind, Text | str, str], ...] = (
    ("line", FITTED_LINE, "[~a]+[~b]*[@span]"),
    ("dashes", "± z·σs", "[~a]+[~b]*[@span]+[band_z]*[~s]"),
    ("dashes", "", "[~a]+[~b]*[@span]-[band_z]*[~s]"),
    ("dots", Text("Limit", "控制限"), "IF(COUNT([@span],[~at_least])=2,[~at_least],NA())"),
    ("dots", "", "IF(COUNT([@span],[~at_most])=2,[~at_most],NA())"),
)
_HEADS = (
    Text("Requirement, numbers put in", "控制条件（代入数据）"),
    Text("Lowest x", "x 的下限"),
    Text("Highest x", "x 的上限"),
)
_NO_Z = Text(
    "No result yet. Type z, and at least one limit, as numbers.", "尚无结果。请以数值输入 z 和至少一个控制限。"
)
_NO_X = Text("No x meets all the requirements.", "没有一个 x 能同时满足各项要求。")
_BEYOND = Text(
    "The range reaches beyond the measured x ({low} to {high}). That part is an extrapolation.",
    "此范围超出了 x 的测量范围（{low} 至 {high}），超出的部分属于外推。",
)
_WITHIN = Text("The range lies within the measured x.", "此范围在 x 的测量范围之内。")


class Control(Method):
    answers: ClassVar[Mapping[str, str]] = {name: f"y1_{cell}" for name, cell in Method.answers.items()}
    has_uncertainty = False

    def make_fits(self) -> list[Fit]:
        return [
            Fit(y, self.x, (self.x, y), tag=f"y{n}_", which=f" ({column.symbol})")
            for n, column in enumerate(self.lab.columns[1:], 1)
            for y in [block(self.lab, column)]
        ]

    def _properties(self) -> list[tuple[Fit, Column]]:
        return list(zip(self.fits, self.lab.columns[1:], strict=True))

    def answered_fit(self) -> Text:
        return Text(
            f"Give the figures for {self.lab.columns[1].symbol}.", f"请填写 {self.lab.columns[1].symbol} 的拟合数值。"
        )

    def columns(self) -> list[Derived]:
        return [
            extra
            for fit, column in self._properties()
            for extra in (
                *fit.residual_columns(f"[~a]+[~b]*[@{self.x}]", fit.y, unit_of(self.lab, column)),
                fit.verdict_column(self.lang),
            )
        ]

    def write_inputs(self, page: Page) -> None:
        page.section(_DEMANDS)
        shares = (4.4, 1, 1, 1, 1)
        for fit, column in self._properties():
            page.row(
                Box(self.title(page, column)),
                Box(_AT_LEAST, "caption"),
                fields.number(f"{fit.tag}at_least", self.lang, column.at_least),
                Box(_AT_MOST, "caption"),
                fields.number(f"{fit.tag}at_most", self.lang, column.at_most),
                shares=shares,
            )
        page.row(
            Box(_Z, "text"), Box("z", "caption"), fields.number("band_z", self.lang, 2, least=0), shares=(6.4, 1, 1)
        )

    def write(self, page: Page) -> None:
        page.section(CALCULATION)
        symbols = [column.symbol for _, column in self._properties()]
        rows = (
            [box for name in pair for box in (Box(STATISTICS[name].label), *(fit.statistic(name) for fit in self.fits))]
            for pair in zip(_LEFT, _RIGHT, strict=True)
        )
        page.table((3, *[1] * len(symbols)) * 2, (QUANTITY, *symbols, QUANTITY, *symbols), rows)
        self._write_graphs(page)
        page.section(CHECKS)
        for fit in self.fits:
            for name in ("n", "r", "r0"):
                page.hidden_cell(f"{fit.tag}all_{name}", str(fit.statistic(name, last=False).value))
            write_checks(page, self.lab, fit, f_check=True)
        self._write_range(page)

    def _write_graphs(self, page: Page) -> None:
        x_title = self.title(page, self.lab.x)
        write_span(page, f"[{self.x}]")
        lines, residuals = [], []
        for fit, column in self._properties():
            x = fit.plotted_x(page, self.x, fit.y)
            traces = fit.points(page, "rejected_y", x, fit.y)
            for number, (kind, name, shape) in enumerate(_LINES):
                traces.append(Trace(kind, name, "span", along_span(page, f"{fit.tag}line_{number}", fit.own(shape))))
            lines.append(Plot(x_title, self.title(page, column), traces))
            residual = f"[@{fit.tag}v]+0"
            residuals.append(fit.residual_plot(page, x, x_title, unit_of(self.lab, column), residual))
        page.section(GRAPHS)
        draw(page, *lines, height=200)
        draw(page, *residuals, height=150)

    def _control(self, fit: Fit) -> str:
        return fit.own(f"LSQ_CONTROL([{fit.y}],[{fit.x}],[~at_least],[~at_most],[band_z],[~keep])")

    def _write_range(self, page: Page) -> None:
        page.section(RESULT)
        rows = []
        for fit in self.fits:
            demands = [
                when(
                    f"ISNUMBER([~{limit}])",
                    page.say(f"{{~a}} + {{~b}}·x {sign} {{band_z}} × {{~s}} {test} {{~{limit}}}   "),
                )
                for limit, sign, test in (("at_least", "−", "≥"), ("at_most", "+", "≤"))
            ]
            bounds = [
                figure(fit.if_passed(f"INDEX({self._control(fit)},1,{place})"), f"{name} {fit.tag}{name}")
                for place, name in ((1, "lowest"), (2, "highest"))
            ]
            rows.append([Box(fit.if_passed(joined(*demands))), *bounds])
        page.table((4.4, 2, 2), _HEADS, rows)
        page.row(height=5)
        for n, (outcome, bound, pick) in enumerate(
            zip(self.lab.results, ("lowest", "highest"), ("MAX", "MIN"), strict=True), 1
        ):
            value = when(f'AND([problem]="",COUNT([{bound}])>0)', f"{pick}([{bound}])")
            boxes = Box(label_of_result(page, self.lab, outcome)), figure(value, f"result result_{n}")
            page.row(*boxes, shares=(4.4, 4))
        page.publish(result="result")
        low, high = Calc(f"MIN([{self.x}])"), Calc(f"MAX([{self.x}])")
        beyond = f"OR(COUNT([result])<2,MIN([result])<{low},MAX([result])>{high})"
        note = first((beyond, page.say(_BEYOND, low=low, high=high)), otherwise=_WITHIN[self.lang])
        page.row(Box(when("COUNT([result])>0", note), "text"))

    def problems(self, page: Page) -> list[tuple[str, str]]:
        limits = [fit.own("[~at_least],[~at_most]") for fit in self.fits]
        typed = ",".join(["[band_z]", *limits])
        impossible = [
            f"IF(COUNT({cells})>0,ISERROR(INDEX({self._control(fit)},1,1)),FALSE)"
            for fit, cells in zip(self.fits, limits, strict=True)
        ]
        crossed = "AND(COUNT([lowest])>0,COUNT([highest])>0,MAX([lowest])>MIN([highest]))"
        return [
            (f"OR(COUNT([band_z])=0,COUNT({typed})<MAX(2,COUNTA({typed})))", _NO_Z[self.lang]),
            (f"OR({','.join(impossible)},{crossed})", _NO_X[self.lang]),
        ]

    def statement(self, page: Page) -> Calc:
        low, high = (Calc(f"ROUND([result_{n}],[places])") for n in (1, 2))
        # The ends are stated to a thousandth of the measured range.
        page.hidden_cell("places", self.fit.if_passed(f"3-INT(LOG10(MAX([{self.x}])-MIN([{self.x}])))"))
        return joined(
            f"{self.lab.x.name[self.lang]}:  ",
            when("ISNUMBER([result_1])", page.say("{low} ≤ ", low=low)),
            self.lab.x.symbol,
            when("ISNUMBER([result_2])", page.say(" ≤ {high}", high=high)),
            " ",
            unit_of(self.lab, self.lab.x),
        )
