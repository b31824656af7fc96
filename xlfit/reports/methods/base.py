"""What the renderer asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar

from xlfit.reports.calc import Calc
from xlfit.reports.charts import Plot, Trace, along_span, draw, write_span
from xlfit.reports.fit import Fit
from xlfit.reports.lab import Lab, Quantity
from xlfit.reports.page import Page
from xlfit.reports.readings import Derived, block, name_of, per_unit, unit_of
from xlfit.reports.results import statement
from xlfit.text import Lang, Text

GRAPHS, CHECKS = Text("Graphs", "图线"), Text("Checks", "检验")
CALCULATION = Text("Least-squares fit", "最小二乘拟合")
FITTED_LINE, _FITTED_CURVE = Text("Fitted line", "拟合直线"), Text("Fitted curve", "拟合曲线")

# A curve is drawn through this many points.
_CURVE_POINTS = 33


class Method(ABC):
    """`answers` maps what an exercise asks for, besides the results, to the cell in which a live report has it."""

    answers: ClassVar[Mapping[str, str]] = {
        "r": "r",
        "slope": "b",
        "intercept": "a",
        "s": "s",
        "slope_sd": "b_sd",
        "intercept_sd": "a_sd",
    }
    has_uncertainty: ClassVar[bool] = True
    legend: ClassVar[Text] = Text("ŷ and v belong to the last round.", "ŷ 和 v 为末轮拟合的数值。")

    def __init__(self, lab: Lab, lang: Lang) -> None:
        self.lab, self.lang = lab, lang
        self.x, self.y = block(lab, lab.x), block(lab, lab.y)
        self.y_unit = unit_of(lab, lab.y)
        self.fits = self.make_fits()
        self.fit = self.fits[0]

    @abstractmethod
    def make_fits(self) -> list[Fit]: ...

    @abstractmethod
    def columns(self) -> list[Derived]:
        """The calculated columns of the table of readings."""

    def write_inputs(self, page: Page) -> None:  # noqa: B027 (most methods have none)
        """Any further input cells."""

    @abstractmethod
    def write(self, page: Page) -> None:
        """The graphs, the calculation, the checks and the results."""

    def problems(self, page: Page) -> list[tuple[str, str]]:
        """Conditions under which the fits give no result after all, each with its words."""
        return []

    @property
    def statement_lines(self) -> int:
        return 2 + len(self.lab.results) // 6

    def statement(self, page: Page) -> Calc:
        return statement(page, self.lab)

    def answered_fit(self) -> Text:
        """Which fit an exercise asks about."""
        return Text("Give the figures of the last round, after any rejection.", "请填写剔除粗差后末轮拟合的数值。")

    def title(self, page: Page, quantity: Quantity) -> str:
        return per_unit(name_of(page, self.lab, quantity), unit_of(self.lab, quantity))

    def draw_curve(self, page: Page, value: Callable[[str], str]) -> None:
        """The graphs of a fitted curve, whose `value` at a cell of x is given as a formula."""
        fit, x_title = self.fit, self.title(page, self.lab.x)
        x = fit.plotted_x(page, self.x, self.y)
        write_span(page, f"[{self.x}]", _CURVE_POINTS)
        curve = Trace("line", _FITTED_CURVE, "span", along_span(page, "curve", value("[@span]")))
        page.section(GRAPHS)
        draw(
            page,
            Plot(x_title, self.title(page, self.lab.y), [*fit.points(page, "rejected_y", x, self.y), curve]),
            fit.residual_plot(page, x, x_title, self.y_unit, "[@v]+0"),
        )

    def used_columns(self) -> list[str]:
        """The blocks of readings from which x and y come."""
        lab = self.lab
        used = {name for axis in (lab.x, lab.y) for name in (axis.formula.names if axis.formula else [axis.symbol])}
        return [block(lab, column) for column in lab.columns if column.symbol in used]
