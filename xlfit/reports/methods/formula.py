"""The direct fit of a model, with a linear system beside it where the lab has rearranged the model into one."""

from collections.abc import Mapping
from typing import ClassVar

from xlfit.core.formula import Formula
from xlfit.reports.calc import Calc, quote, when
from xlfit.reports.fit import Fit
from xlfit.reports.lab import System
from xlfit.reports.methods.base import CALCULATION, CHECKS, Method
from xlfit.reports.notation import in_cell, on_paper
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import VALUE, Derived, as_number, figure, row_formula, transform, transforms
from xlfit.reports.results import RESULT, UNCERTAINTY, Estimate, derive, write_results
from xlfit.reports.verdicts import write_checks
from xlfit.text import Text

_ROUNDS = ("n", "ss_total", "ss_residual", "multiple_r", "r0", "dof", "s")

_MODEL = Text("the model", "该模型")
_SYSTEM = Text("The linear system beside the direct fit", "矛盾方程组与直接拟合的比较")
_PARAMETERS = Text("Parameters", "拟合参数")
_PARAMETER, _DIRECT, _SOLVED = (
    Text("Parameter", "参数"),
    Text("Direct fit", "直接拟合"),
    Text("Linear system", "矛盾方程组"),
)
_SCATTER = Text("Scatter σs of {symbol}", "{symbol} 的剩余标准差 σs")
_UNKNOWN = Text("Unknown", "未知数")


class AnyFormula(Method):
    answers: ClassVar[Mapping[str, str]] = {"r": "r", "s": "s"}

    @property
    def model(self) -> Formula:
        assert self.lab.model is not None
        return self.lab.model

    def _fixed(self) -> dict[str, str]:
        """The model's constants, with their cells. LSQ_FIT gets them as further columns of x."""
        constants = enumerate(self.lab.constants, 1)
        return {constant.symbol: f"[value_{n}]" for n, constant in constants if constant.symbol in self.model.names}

    def make_fits(self) -> list[Fit]:
        lab = self.lab
        variables = [lab.x.symbol, *self._fixed()]
        names = {name: f"x{n}" for n, name in enumerate(variables, 1)}
        model = quote(in_cell(self.model.tree, lambda name: names.get(name, name), prefix=""))
        more = f",{model},[start]" if lab.system else f',{model},""'
        predictors = max(1, len(lab.parameters) - 1)
        # No leverage is known for a curve, so the rule sees the residuals of round 1 as repeated readings.
        tested = f'LSQ_FIT([{self.y}],[variables]{more},"residuals"),""'
        return [Fit(self.y, "variables", self.used_columns(), "LSQ_FIT", more, predictors, _MODEL, tested)]

    def _value(self, x: str, start: str = "") -> str:
        """The model at x, with the parameters in the cells `{start}p_N`."""
        cells = {name: f"[{start}p_{n}]" for n, name in enumerate(self.lab.parameters, 1)}
        return row_formula(self.lab, self.model, **{self.lab.x.symbol: x}, **cells)

    def columns(self) -> list[Derived]:
        fitted = self.fit.residual_columns(self._value(f"[@{self.x}]"), self.y, self.y_unit)
        return [*transforms(self.lab, self.lang), *fitted, self.fit.verdict_column(self.lang)]

    def write(self, page: Page) -> None:
        lab, fit = self.lab, self.fit
        given = (f'IF(ISBLANK([@{self.x}]),"",{cell})' for cell in (f"[@{self.x}]", *self._fixed().values()))
        page.hidden_column("variables", *given)
        self.draw_curve(page, self._value)
        page.section(CALCULATION)
        page.row(Box(f"{lab.y.symbol} = {on_paper(self.model.tree)}", "text"))
        fit.write_rounds(page, _ROUNDS)
        page.section(CHECKS)
        write_checks(page, lab, fit)
        self._write_parameters(page)
        page.section(RESULT)
        places = {name: n for n, name in enumerate(lab.parameters, 1)}
        parameters = {name: Estimate(f"[p_{n}]", f"[p_sd_{n}]") for name, n in places.items()}
        estimates = derive(page, lab, parameters, lambda p, q: f"INDEX({fit.part('cov')},{places[p]},{places[q]})")
        write_results(page, lab, estimates)

    def _write_parameters(self, page: Page) -> None:
        lab, fit = self.lab, self.fit
        page.section(_SYSTEM if lab.system else _PARAMETERS)
        rows = [
            [
                Box(name),
                *(
                    figure(fit.if_passed(f"INDEX({fit.part(part)},{n},1)"), f"{cell}_{n}")
                    for part, cell in (("coef", "p"), ("sd", "p_sd"))
                ),
            ]
            for n, name in enumerate(lab.parameters, 1)
        ]
        if not lab.system:
            page.table((1, 1, 1), (_PARAMETER, VALUE, UNCERTAINTY), rows)
            return
        self._write_system(page, lab.system)
        for n, (name, boxes) in enumerate(zip(lab.parameters, rows, strict=True), 1):
            formula = lab.system.parameters[name]
            solved = figure(fit.if_passed(in_cell(formula.tree, lambda a: f"[system_{a}]")), f"system_p_{n}")
            boxes[:1] = Box(f"{name} = {on_paper(formula.tree)}"), solved
        x, y = f"[@{as_number(self.x)}]", f"[@{as_number(self.y)}]"
        page.hidden_column("system_v", when("[@keep]=1", f"{y}-({self._value(x, 'system_')})"))
        scatter = when("COUNT([system_v])>0", "SQRT(SUMSQ([system_v])/[dof])")
        rows.append([Box(_SCATTER.format(symbol=lab.y.symbol)), figure(scatter), figure(Calc("[s]")), Box(None)])
        page.table((2.4, 2, 1, 2), (_PARAMETER, _SOLVED, _DIRECT, UNCERTAINTY), rows)

    def _write_system(self, page: Page, system: System) -> None:
        lab = self.lab
        page.hidden_column("system_y", transform(lab, system.y, self.lang))
        page.hidden_column("system_x", *(transform(lab, formula, self.lang) for formula in system.x))
        places = range(1, len(system.x) + 1)

        def unknown(n: int, keep: str) -> str:
            return f'INDEX(LSQ_REGRESS([system_y],[system_x],"coef",0.05,{keep},"",TRUE),{n},1)'

        # The direct fit starts from the system's answer for all readings, or finds its own start where that has none.
        for n in places:
            page.hidden_cell(f"start_a{n}", when("COUNTA([data])>0", unknown(n, '""')))
        starts = [in_cell(system.parameters[name].tree, lambda a: f"[start_{a}]") for name in lab.parameters]
        page.hidden("start", [when(f"ISNUMBER({'+'.join(starts)})", start) for start in starts])
        equation = " + ".join(f"a{n}·x{n}" for n in places)
        page.row(Box(f"y = {equation},    y = {on_paper(system.y.tree)}", "text"))
        rows = (
            [
                Box(f"x{n} = {on_paper(formula.tree)}"),
                Box(f"a{n}", "value"),
                figure(self.fit.if_passed(unknown(n, "[keep]")), f"system_a{n}"),
            ]
            for n, formula in zip(places, system.x, strict=True)
        )
        page.table((2.4, 2, 3), ("x", _UNKNOWN, VALUE), rows)
        page.row(height=5)
