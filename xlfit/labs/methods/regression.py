"""Multiple regression of the last column on all the others."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from xlfit.core.formula import Name
from xlfit.labs.checks import f_check
from xlfit.labs.graphs import across
from xlfit.labs.lab import Room
from xlfit.labs.methods.fitted import INTERCEPT, FittedMethod
from xlfit.labs.results import COVERAGE
from xlfit.labs.sections import VALUE, Chapter, Item, Result, Styled, Table, Value
from xlfit.steps.fitting import FitFigure, Fitting, Linear, Series
from xlfit.steps.model import Step, conditions, formula, known
from xlfit.steps.words import Case, FirstOf, Ratio, Stated, Words
from xlfit.text import Text

_ROUNDS = ("n", "ss_total", "ss_residual", "ss_regression", "r", "r0", "dof", "s", "f", "f_critical", "q2")
_P_FORMAT = '[<0.001]"< 0.001";0.000'

_COEFFICIENT = Text("Coefficient", "回归系数")
_HEADS = (_COEFFICIENT, VALUE, "t", "p", "VIF", Text("Verdict at α", "在 α 水平下"))
_OF, _CONSTANT = Text("a{n}, of {x}", "a{n}（{x} 的系数）"), Text("a0, the intercept", "a0（常数项）")
_NO_X = Text("must list an x and a y besides the uncertainties.", "除不确定度外还应有 x 和 y。")
_MATTERS, _DOES_NOT = Text("significant", "显著"), Text("not significant", "不显著")
_DIAGNOSTICS = Text(
    "Q² is R² for readings that were each left out of the fit and predicted; a useful equation has Q² above 0.5. "
    "A variance inflation factor (VIF) above 10 means that the other variables nearly determine this one.",
    "Q² 是留一法交叉验证的 R²，有预测能力的方程应有 Q² > 0.5。方差膨胀因子 VIF 大于 10，说明该变量与其他变量严重共线。",
)
_COLLINEAR = Text(
    "{x} is nearly determined by the other variables (VIF above 10), so its coefficient is poorly known. ",
    "{x} 与其他变量严重共线（VIF 大于 10），其回归系数不可靠。",
)


class Regression(FittedMethod, name="regression"):
    keys = ("fit",)
    fit_keys = ("sigma", "origin")
    asked = ("r", "s")

    def declare(self) -> None:
        sigma, origin = self.read_sigma(), self.fit_table.flag("origin")
        variables = [series for series in self.readings.values() if series is not sigma]
        if len(variables) < 2:
            raise self.lab.keys.fault("columns", _NO_X)
        *x, y = variables
        fitting = self.screen(Fitting(y, tuple(x), Linear(origin), sigma))
        # The variable of each coefficient by its number; a0 has none.
        self.variables: dict[int, Series | None] = {} if origin else {0: None}
        self.variables |= dict(enumerate(x, 1))
        # With one x the fit is a line, whose steps have other names.
        steps = [f"p_{place}" for place in range(1, fitting.size + 1)]
        if fitting.is_line:
            steps = ["b"] if origin else ["a", "b"]
        self.coefficients = dict(zip(self.variables, steps, strict=True))
        terms, usual = [], []
        for place, (n, series) in enumerate(self.variables.items(), 1):
            self.add(*(Step(f"coefficient_{part}_{n}", source=FitFigure(fitting, part, (place,))) for part in "tp"))
            if series is None:
                terms.append(self.coefficients[n])
                usual.append(Result("a0", INTERCEPT, y.unit, Name("a0")))
                continue
            terms.append(f"{self.coefficients[n]}*{series.name}")
            usual.append(Result(f"a{n}", _COEFFICIENT, Ratio(y.unit, series.unit), Name(f"a{n}")))
            self.add(Step(f"vif_{n}", source=FitFigure(fitting, "vif", (n,))))
            self.cautions.append(Case(conditions(f"vif_{n}>10"), _COLLINEAR.format(x=series.symbol)))
        self.residual_series(fitting, formula("+".join(terms)))
        self.span("", "fitted")
        self.axes = self.series["fitted"].title, y.title
        # The coefficients' cells also go by the names that a line's have.
        names = ["answer_slope" if n else "answer_intercept" for n in self.variables]
        usual = [replace(each, aliases=(name, f"{name}_sd")) for each, name in zip(usual, names, strict=True)]
        self.add_results({f"a{n}": step for n, step in self.coefficients.items()}, usual)

    def chapters(self) -> Iterator[Chapter]:
        yield self.graph(across("line", "y = ŷ", formula("span")), (self.series["fitted"], self.fitting.y))
        rows = [self._coefficient_row(n) for n in self.variables]
        yield self.rounds(_ROUNDS, Table((1.4, 1, 1, 1, 1, 2), _HEADS, rows), Styled(_DIAGNOSTICS, "note"))
        yield self.checks(f_check(self.fitting))
        yield self.result_chapter()

    def _coefficient_row(self, n: int) -> list[Item]:
        p, series = f"coefficient_p_{n}", self.variables[n]
        verdict = FirstOf((Case(conditions(f"{p}<alpha"), _MATTERS), Case(known(p), _DOES_NOT)))
        return [
            _OF.format(n=n, x=series.symbol) if series else _CONSTANT,
            Value(self.coefficients[n]),
            Value(f"coefficient_t_{n}"),
            Value(p, _P_FORMAT),
            Value(f"vif_{n}", "0.00") if n else "",
            Styled(verdict, "value"),
        ]

    def statement(self) -> list[Words]:
        terms: list[Words] = []
        for result, series in zip(self.results, self.variables.values(), strict=True):
            stated = Stated(result.value, result.expanded)
            terms += [" + (" if terms else "(", stated, (")·", series.symbol) if series else ")"]
        return [(self.fitting.y.symbol, " = ", *terms, Text(" (", "（"), COVERAGE, Text(")", "）"))]

    def room_for(self, room: Room) -> dict[str, Any]:
        """A general regression has an x for every variable but one."""
        changes = super().room_for(room)
        if self.lab.general and not self.fitting.absolute and room.variables != len(self.lab.columns):
            symbols = [*(f"x{number}" for number in range(1, max(room.variables, 2))), "y"]
            sigma = changes.get("columns", [])[-1:]
            changes["columns"] = [*({"symbol": symbol} for symbol in symbols), *sigma]
        return changes
