"""The five-step procedure for a straight line."""

from xlfit.reports.calc import joined
from xlfit.reports.charts import Plot, Trace, along_span, draw, write_span
from xlfit.reports.fit import Fit
from xlfit.reports.methods.base import CALCULATION, CHECKS, FITTED_LINE, GRAPHS, Method
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import Derived, transforms
from xlfit.reports.results import RESULT, Estimate, derive, rounded, write_results
from xlfit.reports.verdicts import write_checks
from xlfit.text import Text

ROUNDS = (
    *("n", "sum_x", "sum_y", "sum_xx", "sum_xy", "sum_yy", "sxx", "sxy", "syy", "r", "r0"),
    *("b", "a", "ss_residual", "dof", "s", "k", "worst", "b_sd", "a_sd"),
)
_LOWER, _UPPER = Text("Lower limit", "下限"), Text("Upper limit", "上限")
_EQUATION = Text("The line, with standard uncertainties:  ", "直线方程（附标准不确定度）：")


class Line(Method):
    legend = Text(
        "ŷ, v and the limits belong to round 1; the graphs show the last round.",
        "ŷ、v 和上下限为第一轮的数值，图线为末轮的结果。",
    )

    def make_fits(self) -> list[Fit]:
        return [Fit(self.y, self.x, self.used_columns())]

    def columns(self) -> list[Derived]:
        """The textbook's table of limits, which belongs to round 1."""
        limits = [
            Derived(
                name, f"ŷ {sign} k·σs", self.y_unit, cell, f'IFERROR([@all_fitted]{step}[all_k]*[all_s],"")', "all_s"
            )
            for name, sign, step, cell in ((_LOWER, "−", "-", "lower"), (_UPPER, "+", "+", "upper"))
        ]
        fitted = self.fit.residual_columns(f"[~a]+[~b]*[@{self.x}]", self.y, self.y_unit, last=False)
        return [*transforms(self.lab, self.lang), *fitted, *limits, self.fit.verdict_column(self.lang)]

    def write(self, page: Page) -> None:
        self.write_graphs(page)
        page.section(CALCULATION)
        self.fit.write_rounds(page, ROUNDS)
        page.section(CHECKS)
        write_checks(page, self.lab, self.fit)
        page.section(RESULT)
        equation = joined("y = (", rounded("[a]", "[a_sd]"), ") + (", rounded("[b]", "[b_sd]"), ")x")
        page.row(Box(self.fit.if_passed(joined(_EQUATION[self.lang], equation)), "text"))
        self.write_results(page)

    def write_results(self, page: Page) -> None:
        parameters = {name: Estimate(f"[{name}]", f"[{name}_sd]") for name in "ab"}
        write_results(page, self.lab, derive(page, self.lab, parameters, lambda *_: "-[sum_x]/[n]*[b_sd]^2"))

    def write_graphs(self, page: Page) -> None:
        fit, x_title = self.fit, self.title(page, self.lab.x)
        x = fit.plotted_x(page, self.x, self.y)
        spanned = f"[{self.x}]"
        if self.lab.extrapolate:
            spanned += "," + page.hidden_cell("x_intercept", fit.if_passed("-[a]/[b]"))
        write_span(page, spanned)
        line = Trace("line", FITTED_LINE, "span", along_span(page, "line", "[a]+[b]*[@span]"))
        limits = [
            Trace("dashes", name, "span", along_span(page, cell, f"{sign}[k]*[s]"))
            for name, sign, cell in (("± k·σs", "", "limit_above"), ("", "-", "limit_below"))
        ]
        page.section(GRAPHS)
        draw(
            page,
            Plot(x_title, self.title(page, self.lab.y), [*fit.points(page, "rejected_y", x, self.y), line]),
            fit.residual_plot(page, x, x_title, self.y_unit, f"[@{self.y}]-[a]-[b]*[@{x}]", limits),
        )
