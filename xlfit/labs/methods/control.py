"""A control problem: which x keep the band ŷ ± z·σs of each property within its limits."""

from collections.abc import Iterator

from xlfit.labs.checks import f_check
from xlfit.labs.graphs import across, fit_graph, graph_chapter
from xlfit.labs.lab import LabColumn
from xlfit.labs.methods.fitted import CALCULATION, FITTED_LINE, FittedMethod
from xlfit.labs.sections import RESULT, Chapter, Entry, Graph, Item, Result, Styled, Table, Value
from xlfit.steps.fitting import Fitting
from xlfit.steps.model import Step, Typed, conditions, formula, known
from xlfit.steps.words import Case, Filled, FirstOf, Words
from xlfit.text import Text

_LEFT = ("n", "b", "a", "s", "b_sd", "a_sd", "dof")
_RIGHT = ("r", "r0", "f", "f_critical", "ss_total", "ss_residual", "ss_regression")
# Each kind of limit, with the edge of the band that must keep to it and the test, as they are printed.
_LIMITS = {"at_least": ("−", "≥"), "at_most": ("+", "≤")}

_DEMANDS = Text("Requirements", "控制要求")
_LIMIT_NAMES = {"at_least": Text("at least", "不低于"), "at_most": Text("at most", "不高于")}
_LIMIT, _LOWEST, _HIGHEST = Text("Limit", "控制限"), Text("Lowest", "下限"), Text("Highest", "上限")
_LIMIT_ON = Text("the limit on {symbol}", "{symbol} 的控制限")
_Z = Text(
    "The band ŷ ± z·σs must stay within them. z = 2 holds 95.4 % of the readings.",
    "带 ŷ ± z·σs 须在上述范围内。z = 2 时带内含 95.4 % 的点。",
)
_WORKED = Text("Requirement, numbers put in", "控制条件（代入数据）")
_HEADS = (_WORKED, Text("Lowest x", "x 的下限"), Text("Highest x", "x 的上限"))
_NO_LIMIT = Text("No result yet. Type at least one limit.", "尚无结果。请至少输入一个控制限。")
_NO_X = Text("No x meets all the requirements.", "没有一个 x 能同时满足各项要求。")
_BEYOND = Text(
    "The range reaches beyond the measured x ({x_min} to {x_max}). That part is an extrapolation.",
    "此范围超出了 x 的测量范围（{x_min} 至 {x_max}），超出的部分属于外推。",
)
_WITHIN = Text("The range lies within the measured x.", "此范围在 x 的测量范围之内。")


class Control(FittedMethod, name="control"):
    column_keys = ("at_least", "at_most")
    column_counts = range(2, 4)

    def declare(self) -> None:
        x = self.readings[self.lab.columns[0].symbol]
        first = self.lab.columns[1].symbol
        self.instruction = Text(f"Give the figures for {first}.", f"请填写 {first} 的拟合数值。")
        self.add(Step("z", source=Typed("band_z")))
        for n, column in enumerate(self.lab.columns[1:], 1):
            tag = f"y{n}_"
            fitting = self.screen(Fitting(self.readings[column.symbol], (x,), tag=tag, which=f" ({column.symbol})"))
            self.residual_series(fitting, formula(f"{tag}a+{tag}b*{x.name}"), tag)
            self._declare_bounds(tag)
        tags = [fitting.tag for fitting in self.fittings]
        self.summarise("limits", "COUNT", *(f"{tag}limit_{kind}" for tag in tags for kind in _LIMITS))
        self.summarise("lowest", "MAX", *(f"{tag}lowest" for tag in tags))
        self.summarise("highest", "MIN", *(f"{tag}highest" for tag in tags))
        self.summarise("x_min", "MIN", x.name)
        self.summarise("x_max", "MAX", x.name)
        for n, (name, end) in enumerate(((_LOWEST, "lowest"), (_HIGHEST, "highest")), 1):
            step = Step(f"result_{n}", name, formula(end), kind="result")
            # The ends are stated to a thousandth of the measured range.
            rounded = Step(f"rounded_{n}", formula=formula(f"ROUND(result_{n},3-INT(LOG10(x_max-x_min)))"))
            self.add_result(Result(self.lab.columns[0].symbol, name, x.unit), step, rounded)
        self.obstacles += [Case(conditions("limits=0"), _NO_LIMIT), Case(conditions("lowest>highest"), _NO_X)]

    def _declare_bounds(self, tag: str) -> None:
        """The x at which each edge of the band meets its limit. The slope's sign says which end that is."""
        for kind, sign, is_lowest, is_highest in (("at_least", "+", ">", "<"), ("at_most", "-", "<", ">")):
            self.add(Step(f"{tag}limit_{kind}", source=Typed(tag + kind)))
            crossing = f"({tag}limit_{kind}{sign}z*{tag}s-{tag}a)/{tag}b"
            self.define(f"{tag}lowest_{kind}", crossing, f"{tag}b{is_lowest}0")
            self.define(f"{tag}highest_{kind}", crossing, f"{tag}b{is_highest}0")
        self.summarise(f"{tag}lowest", "MAX", *(f"{tag}lowest_{kind}" for kind in _LIMITS))
        self.summarise(f"{tag}highest", "MIN", *(f"{tag}highest_{kind}" for kind in _LIMITS))

    def input_chapters(self) -> Iterator[Chapter]:
        rows = [self._demands(*pair) for pair in zip(self.fittings, self.lab.columns[1:], strict=True)]
        band = Entry("band_z", Text("z", "z"), (2,), needed=1, least=0)
        z: list[Item] = [Styled(_Z, "text"), Styled("z", "caption"), band]
        yield Chapter(_DEMANDS, [Table((4.4, 1, 1, 1, 1), (), rows), Table((6.4, 1, 1), (), [z])])

    def _demands(self, fitting: Fitting, column: LabColumn) -> list[Item]:
        row: list[Item] = [fitting.y.title]
        for kind, words in _LIMIT_NAMES.items():
            given = column.keys.number(kind)
            label = _LIMIT_ON.format(symbol=column.symbol)
            row += [Styled(words, "caption"), Entry(fitting.tag + kind, label, () if given is None else (given,))]
        return row

    def chapters(self) -> Iterator[Chapter]:
        yield graph_chapter(*map(self._graph, self.fittings))
        symbols = [column.symbol for column in self.lab.columns[1:]]
        figures = self.figures_table(zip(_LEFT, _RIGHT, strict=True), (3, *[1] * len(symbols)) * 2, symbols)
        yield Chapter(CALCULATION, [figures])
        yield self.checks(*map(f_check, self.fittings))
        demands = Table((4.4, 2, 2), _HEADS, [self._worked_demands(fitting.tag) for fitting in self.fittings])
        block = "" if self.lab.id else "result"
        ends: list[list[Item]] = [[result.heading, Value(result.value, block=block)] for result in self.results]
        beyond = Filled(_BEYOND)
        within = Case(conditions("result_1>=x_min", "result_2<=x_max"), _WITHIN)
        remark = FirstOf((within, Case(known("result_1"), beyond), Case(known("result_2"), beyond)))
        yield Chapter(RESULT, [demands, Table((4.4, 4), (), ends), Styled(remark, "text")])

    def _graph(self, fitting: Fitting) -> Graph:
        tag = fitting.tag
        line = f"{tag}a+{tag}b*span"
        guides = [
            across("line", FITTED_LINE, formula(line), tag),
            across("dashes", "± z·σs", formula(f"{line}+z*{tag}s"), tag),
            across("dashes", "", formula(f"{line}-z*{tag}s"), tag),
            across("dots", _LIMIT, formula(f"{tag}limit_at_least"), tag),
            across("dots", "", formula(f"{tag}limit_at_most"), tag),
        ]
        return fit_graph(fitting, fitting.inputs, self.series[f"{tag}v"], guides)

    def _worked_demands(self, tag: str) -> list[Item]:
        demands = tuple(
            Filled(f"{{{tag}a}} + {{{tag}b}}·x {edge} {{z}} × {{{tag}s}} {test} {{{tag}limit_{kind}}}   ")
            for kind, (edge, test) in _LIMITS.items()
        )
        return [demands, Value(f"{tag}lowest"), Value(f"{tag}highest")]

    def statement(self) -> list[Words]:
        x = self.lab.columns[0]
        ends = Filled("{rounded_1} ≤ "), x.symbol, Filled(" ≤ {rounded_2}")
        return [(x.name, ":  ", ends, " ", self.fitting.x[0].unit, Filled(Text("  (z = {z})", "（z = {z}）")))]
