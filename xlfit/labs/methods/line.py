"""The five-step procedure for a straight line."""

from collections.abc import Iterator
from typing import ClassVar

from xlfit.core.formula import Formula, Name
from xlfit.labs.graphs import across
from xlfit.labs.methods.fitted import FITTED_LINE, INTERCEPT, PRODUCTS, SLOPE, FittedMethod
from xlfit.labs.methods.measurement import ALONE, Kragten
from xlfit.labs.sections import Chapter, Result, Styled
from xlfit.steps.fit_steps import line_rounds
from xlfit.steps.fitting import Fitting, Linear, Series
from xlfit.steps.model import conditions, formula, known
from xlfit.steps.words import Case, Stated, Words
from xlfit.text import Text

_LOWER, _UPPER = Text("Lower limit", "下限"), Text("Upper limit", "上限")
_EQUATION = Text("The line, with standard uncertainties:  ", "直线方程（附标准不确定度）：")
_BARS = Series("bars", "± Δy", Text("Error bar", "误差棒"), Text("drawn only", "仅用于作图"))


class Line(FittedMethod, name="line"):
    keys: ClassVar[tuple[str, ...]] = ("constants", "fit", "results", "error_bars", "own_result")
    fit_keys: ClassVar[tuple[str, ...]] = ("x", "y", "sigma", "origin", "extrapolate")
    legend = Text(
        "ŷ, v and any limits belong to round 1; the graph shows the last round.",
        "表中 ŷ、v 等为第一轮的数值，图线为末轮的结果。",
    )

    def declare(self) -> None:
        x, y = self.read_axes()
        origin = self.fit_table.flag("origin")
        fitting = self.screen(Fitting(y, (x,), Linear(origin), self.read_sigma()))
        for tag in ("all_", ""):
            self.residual_series(fitting, self.line_at(x.name, tag), tag)
        usual = [Result("a", INTERCEPT, "{y}", Name("a")), Result("b", SLOPE, "{y}/{x}", Name("b"))]
        if origin:
            self.add_results({"b": "b"}, usual[1:])
        else:
            self.define("x_intercept", "-a/b")
            if self.fit_table.flag("extrapolate"):
                self.span("", x.name, "x_intercept")
            self.add_results({"a": "a", "b": "b"}, usual)
        for key in ("own_result", "error_bars"):
            if self.lab.id and self.lab.keys.flag(key):
                raise self.lab.keys.fault(key, ALONE)
        self.own: list[tuple[Chapter, Words]] = []
        if self.lab.keys.flag("own_result") and not self.exercise:
            # a and b are correlated. So a follows b by its regression on b, and the rest of σa is a change of its own.
            rest = "SQRT(MAX(a_sd^2-a_with_b^2,0))"
            self.define("a_with_b", "0" if origin else "IF(b_sd>0,cov_1_2/b_sd,0)")
            changes = {"b": {"b": "b_sd"}} if origin else {"a": {"a": rest}, "b": {"a": "a_with_b", "b": "b_sd"}}
            self.own.append(Kragten(self, 3, 1, changes).beside_the_results())
        self.bars = [_BARS] if self.lab.keys.flag("error_bars") and not (self.exercise or fitting.absolute) else []
        self.add(*self.bars)

    def statement(self) -> list[Words]:
        return [*super().statement(), *(line for _, line in self.own)]

    def line_at(self, x: str, tag: str = "") -> Formula:
        return formula(f"{tag}b*{x}" if self.fitting.origin else f"{tag}a+{tag}b*{x}")

    def columns_of(self, fitting: Fitting) -> list[Series]:
        """The textbook's table of limits, which belongs to round 1."""
        fitted, v = self.series["all_fitted"], self.series["all_v"]
        if self.exercise:
            return [*self.transforms(), *([] if fitting.weighted else PRODUCTS), fitted, v]
        # Beside columns for two or more of x, y and sigma, the page has no room for the limits.
        limits = list(self._limits()) if len(self.transforms()) < 2 else []
        return [*self.bars, *self.transforms(), fitted, v, *limits]

    def _limits(self) -> Iterator[Series]:
        """ŷ ± k·σ. Weights that are only relative give a row no σ of its own, and then there are no limits."""
        fitted, sigma = self.series["all_fitted"], self.fitting.sigma
        if isinstance(sigma, Series):
            scatter, shown, when = sigma.name, "σ", conditions()
        else:
            scatter, shown, when = "all_s", "σs", self._unweighted("all_")
        for name, heading, sign, printed in (("lower", _LOWER, "-", "−"), ("upper", _UPPER, "+", "+")):
            limit = formula(f"all_fitted{sign}all_k*{scatter}")
            yield Series(name, f"ŷ {printed} k·{shown}", heading, fitted.unit, limit, when, fitted.scatter)

    def _unweighted(self, tag: str) -> tuple[Formula, ...]:
        return conditions(f"{tag}has_weights=0") if self.fitting.weighted else ()

    def chapters(self) -> Iterator[Chapter]:
        ends = () if self.fitting.absolute else (("± k·σs", "k*s"), ("", "-(k*s)"))
        limits = [across("dashes", name, formula(limit), when=self._unweighted("")) for name, limit in ends]
        yield self.graph(across("line", FITTED_LINE, self.line_at("span")), limits=limits)
        yield self.rounds(line_rounds(self.fitting))
        yield self.checks()
        intercept = () if self.fitting.origin else ("(", Stated("a", "a_sd"), ") + ")
        equation = "y = ", intercept, "(", Stated("b", "b_sd"), ")x"
        yield self.result_chapter(Styled(Case(known("result_1"), (_EQUATION, equation)), "text"))
        yield from (chapter for chapter, _ in self.own)
