"""Multiple regression of the last column on all the others."""

from collections.abc import Mapping
from typing import ClassVar

from xlfit.reports.calc import Calc, joined, when
from xlfit.reports.charts import Plot, Trace, draw, write_span
from xlfit.reports.fit import FITTED, Fit
from xlfit.reports.methods.base import CALCULATION, CHECKS, GRAPHS, Method
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import VALUE, Derived, block, figure, per_unit
from xlfit.reports.results import RESULT, Estimate, rounded, write_results
from xlfit.reports.verdicts import write_checks
from xlfit.text import Text

ROUNDS = ("n", "ss_total", "ss_residual", "ss_regression", "multiple_r", "r0", "dof", "s", "f", "f_critical")

_EQUATION = Text("a regression equation", "回归方程")
_HEADS = (Text("Coefficient", "回归系数"), VALUE, "t", "p", Text("Verdict at α", "在 α 水平下"))
_OF, _CONSTANT = Text("a{n}, of {x}", "a{n}（{x} 的系数）"), Text("a0, the intercept", "a0（常数项）")
_MATTERS, _DOES_NOT = Text("significant", "显著"), Text("not significant", "不显著")


class Regression(Method):
    answers: ClassVar[Mapping[str, str]] = {"r": "r", "s": "s"}

    def make_fits(self) -> list[Fit]:
        blocks = [block(self.lab, column) for column in self.lab.columns]
        return [Fit(self.y, "predictors", blocks, "LSQ_REGRESS", predictors=len(blocks) - 1, what=_EQUATION)]

    def columns(self) -> list[Derived]:
        terms = (f"+[a_{n}]*[@{name}]" for n, name in enumerate(self.fit.columns[:-1], 1))
        fitted = self.fit.residual_columns("[a_0]" + "".join(terms), self.y, self.y_unit)
        return [*fitted, self.fit.verdict_column(self.lang)]

    def write(self, page: Page) -> None:
        lab, fit = self.lab, self.fit
        self._write_graphs(page)
        page.section(CALCULATION)
        fit.write_rounds(page, ROUNDS)
        page.row(height=5)
        labels = [_CONSTANT, *(_OF.format(n=n, x=column.symbol) for n, column in enumerate(lab.columns[:-1], 1))]
        rows = []
        for n, label in enumerate(labels):
            value, t, p = (fit.if_passed(f"INDEX({fit.part(part)},{n + 1},1)") for part in ("coef", "t", "p"))
            verdict = f'IF([p_{n}]<[profile_alpha],"{_MATTERS[self.lang]}","{_DOES_NOT[self.lang]}")'
            p_box = Box(p, "value", f"p_{n}", number_format='[<0.001]"< 0.001";0.000')
            verdict_box = Box(when(f"ISNUMBER([p_{n}])", verdict), "value")
            rows.append([Box(label), figure(value, f"a_{n}"), figure(t), p_box, verdict_box])
        page.table((2.4, 1, 1, 1, 2), _HEADS, rows)
        page.section(CHECKS)
        write_checks(page, lab, fit, f_check=True)
        page.section(RESULT)
        estimates = [Estimate(f"[a_{n}]", f"INDEX({fit.part('sd')},{n + 1},1)") for n in range(len(labels))]
        write_results(page, lab, estimates)

    def _write_graphs(self, page: Page) -> None:
        x = self.fit.plotted_x(page, "fitted", self.y)
        write_span(page, "[fitted]")
        x_title = per_unit(f"{FITTED[self.lang]} ŷ", self.y_unit)
        traces = [*self.fit.points(page, "rejected_y", x, self.y), Trace("line", "y = ŷ", "span", "span")]
        page.section(GRAPHS)
        draw(
            page,
            Plot(x_title, self.title(page, self.lab.y), traces),
            self.fit.residual_plot(page, x, x_title, self.y_unit, f"[@{self.y}]-[@{x}]"),
        )

    def statement(self, page: Page) -> Calc:
        parts: list[str] = [f"{self.lab.y.symbol} = "]
        for n, column in enumerate([None, *self.lab.columns[:-1]], 1):
            stated = rounded(f"[result_{n}]", f"[factor_{n}]*[result_sd_{n}]")
            parts += [" + (", stated, f")·{column.symbol}"] if column else ["(", stated, ")"]
        return joined(*parts)
