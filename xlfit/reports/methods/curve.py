"""Empirical curves: compare the usual forms, then make the chosen one straight and fit it."""

from typing import NamedTuple

from xlfit.reports import fields
from xlfit.reports.calc import Calc, joined, quote, when
from xlfit.reports.fit import Fit
from xlfit.reports.methods.base import CHECKS, Method
from xlfit.reports.methods.line import ROUNDS
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import Derived, as_number, beside, figure
from xlfit.reports.results import RESULT, Estimate, write_results
from xlfit.reports.verdicts import write_checks
from xlfit.text import Text


class _Form(NamedTuple):
    """A form and its X and Y on paper; then X, Y and its value as cell formulas."""

    equation: str
    x_shown: str
    y_shown: str
    x: str
    y: str
    value: str


_FORMS = {
    "line": _Form("y = a + b·x", "x", "y", "{x}+0", "{y}+0", "{a}+{b}*{x}"),
    "power": _Form("y = a·x^b", "ln x", "ln y", "LN({x})", "LN({y})", "{a}*{x}^{b}"),
    "exp": _Form("y = a·e^(bx)", "x", "ln y", "{x}+0", "LN({y})", "{a}*EXP({b}*{x})"),
    "exp_inverse": _Form("y = a·e^(b/x)", "1/x", "ln y", "1/{x}", "LN({y})", "{a}*EXP({b}/{x})"),
    "log": _Form("y = a + b·ln x", "ln x", "y", "LN({x})", "{y}+0", "{a}+{b}*LN({x})"),
    "inverse": _Form("y = a + b/x", "1/x", "y", "1/{x}", "{y}+0", "{a}+{b}/{x}"),
    "hyperbola": _Form("1/y = a + b/x", "1/x", "1/y", "1/{x}", "1/{y}", "{x}/({a}*{x}+{b})"),
    "logistic": _Form("1/y = a + b·e^(−x)", "e^(−x)", "1/y", "EXP(-{x})", "1/{y}", "1/({a}+{b}*EXP(-{x}))"),
}
_ROUNDS = [name for name in ROUNDS if name not in ("k", "worst")]
# The columns of LSQ_COMPARE that the report shows.
_COMPARED = (1, 2, 3, 8)

_STRAIGHT = Text("Made straight", "曲线改直")
_CURVE = Text("the chosen form", "所选函数形式")
_COMPARE = Text("Choice of a form", "函数形式的选择")
_CHOOSE = Text(
    "The form to fit. Left empty, it is the best for all readings, the parabola apart.",
    "要拟合的函数形式；留空则取按全部数据比较最好的一种（抛物线除外）。",
)
_FIT = Text("The straight line, with X and Y as its x and y", "改直后的直线（以 X、Y 作为 x、y）")
_ORIGINAL = Text("Scatter σs in the original y", "按原变量 y 计算的剩余标准差 σs")
_EVEN = Text(
    "The uncertainties below take that scatter as even in y, so they differ from those of the straightened line.",
    "下面的不确定度按原变量 y 等精度计算，因此与改直后直线的 σa、σb 不同。",
)
_HEADS = (Text("Form", "名称"), Text("Equation", "函数形式"), Text("σs in y", "y 的 σs"), Text("Remark", "备注"))


def _chosen(field: str, **cells: str) -> Calc:
    """The chosen form's entry: as words, or as a formula in the given cells."""
    entries = (
        getattr(form, field).format(**cells) if cells else quote(getattr(form, field)) for form in _FORMS.values()
    )
    return Calc(f"CHOOSE([form_number],{','.join(entries)})")


class Curve(Method):
    def make_fits(self) -> list[Fit]:
        data = f"[{self.y}],[{self.x}]"
        unranked = f'LSQ_WHY("{self.lang}","LSQ_COMPARE",{data})'
        ruled_out = f'LSQ_WHY("{self.lang}","LSQ_CURVE",{data},[model],"f_critical",[profile_alpha])'
        why = f'IF([rank_1]="",{unranked},{ruled_out})'
        return [Fit("straight_y", "straight_x", self.used_columns(), what=_CURVE, why=why)]

    def answered_fit(self) -> Text:
        return Text("Give the figures of the straightened line, in its last round.", "请填写改直后末轮直线拟合的数值。")

    def _value(self, x: str) -> Calc:
        return _chosen("value", x=x, a="[curve_a]", b="[curve_b]")

    def _part(self, part: str, row: int) -> str:
        data, rest = f"[{self.y}],[{self.x}]", f'"{part}",0.05,[keep]'
        return (
            f'IF([model]="line",INDEX(LSQ_LINE({data},{rest}),{row},1),INDEX(LSQ_CURVE({data},[model],{rest}),{row},1))'
        )

    def columns(self) -> list[Derived]:
        cells = {"x": f"[@{as_number(self.x)}]", "y": f"[@{as_number(self.y)}]"}
        straight = [
            Derived(
                _STRAIGHT,
                joined(axis.upper(), when('[form_number]<>""', joined(" = ", _chosen(f"{axis}_shown")))),
                names=f"straight_{axis}",
                formula=when('[form_number]<>""', beside(self.fit.columns, _chosen(axis, **cells), self.lang)),
            )
            for axis in "xy"
        ]
        fitted = self.fit.residual_columns(self._value(cells["x"]), self.y, self.y_unit, "curve_s")
        return [*straight, *fitted, self.fit.verdict_column(self.lang)]

    def write_inputs(self, page: Page) -> None:
        page.section(_COMPARE)
        page.row(Box(_CHOOSE, "text"), fields.choice("form", self.lang, _FORMS), shares=(5.4, 2))

    def write(self, page: Page) -> None:
        fit = self.fit
        self._write_comparison(page)
        self.draw_curve(page, self._value)
        page.section(_FIT)
        fit.write_rounds(page, _ROUNDS)
        page.section(CHECKS)
        write_checks(page, self.lab, fit)
        page.section(RESULT)
        for n, name in enumerate("ab", 1):
            page.hidden_cell(f"curve_{name}", fit.if_passed(self._part("coef", n)))
        scatter = figure(fit.if_passed(self._part("s", 1)), "curve_s")
        page.row(
            Box(fit.if_passed(_chosen("equation")), "text"), Box(_ORIGINAL, "caption"), scatter, shares=(2.4, 4, 1)
        )
        page.row(Box(_EVEN, "note"))
        estimates = [Estimate(f"[curve_{name}]", self._part("sd", n)) for n, name in enumerate("ab", 1)]
        write_results(page, self.lab, estimates)

    def _write_comparison(self, page: Page) -> None:
        table = f'LSQ_COMPARE([{self.y}],[{self.x}],"","{self.lang}")'
        rows = []
        for rank in range(1, len(_FORMS) + 2):
            name, equation, s, remark = (
                when("COUNTA([data])>0", f"INDEX({table},{rank + 1},{place})") for place in _COMPARED
            )
            rows.append([Box(name, "label", f"rank_{rank}"), Box(equation, "value"), figure(s), Box(remark, "value")])
        page.table((1.4, 2, 1, 4), _HEADS, rows)
        # The parabola is compared, but no substitution makes it straight.
        best = 'IF([rank_1]="parabola",[rank_2],[rank_1])'
        model = page.hidden_cell("model", f'IF(TRIM([form])="",{best},LOWER(TRIM([form])))')
        page.hidden_cell("form_number", f'IFERROR(MATCH({model},{page.hidden("forms", list(_FORMS))},0),"")')

    def problems(self, page: Page) -> list[tuple[str, str]]:
        # A first row that the form rules out passes for a heading in the straight line, but not in the curve.
        return [('[curve_a]=""', Calc(f'IFERROR({self.fit.why},"")'))]

    def statement(self, page: Page) -> Calc:
        return joined(_chosen("equation"), ":    a = ", Calc("[stated_1]"), ";    b = ", Calc("[stated_2]"))
