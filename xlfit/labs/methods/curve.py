"""Empirical curves: compare the usual forms, then make the chosen one straight and fit it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from xlfit.core.curves import FORMS, CurveForm, compare_forms
from xlfit.core.formula import Formula, Name, on_paper
from xlfit.labs.graphs import across
from xlfit.labs.methods.fitted import FITTED, FITTED_CURVE, PARAMETER, RESIDUAL, SIGMA, FittedMethod
from xlfit.labs.results import stated_in_full
from xlfit.labs.sections import Chapter, Item, Result, Styled, Table, Value
from xlfit.steps.fit_steps import line_rounds
from xlfit.steps.fitting import Fitting, Series, Straightened
from xlfit.steps.model import Choice, Source, Step, conditions, formula, known, option_words, renamed
from xlfit.steps.words import Case, FirstOf, Words
from xlfit.text import Text

_UNCHANGED = FORMS["exp"].x
_FORMS = {"line": CurveForm("y = a + b·x", _UNCHANGED, _UNCHANGED), **FORMS}
_CHOICE = Choice("form", tuple(_FORMS))

_STRAIGHT = Text("Made straight", "曲线改直")
_COMPARE = Text("Choice of a form", "函数形式的选择")
_CHOOSE = Text(
    "The form to fit. Left empty, it is the best for all readings, the parabola apart.",
    "要拟合的函数形式；留空则取按全部数据比较最好的一种（抛物线除外）。",
)
_RANKING_HEADS = Text("Form", "名称"), Text("Equation", "函数形式"), Text("σs in y", "y 的 σs"), Text("Remark", "备注")
_FIT = Text("The straight line, with X and Y as its x and y", "改直后的直线（以 X、Y 作为 x、y）")
_ORIGINAL = Text("Scatter σs in the original y", "按原变量 y 计算的剩余标准差 σs")
_CARRIED = Text(
    "The uncertainties are those of the straight line. Where its intercept is ln a, u(a) is a times σa.",
    "不确定度取改直后直线的数值；截距为 ln a 时，u(a) 等于 a 乘以 σa。",
)
_ONLY_NUMBERS = Text("cannot be a named weighting for a curve made straight.", "在曲线改直时不能是 1/y 这类权重。")


@dataclass(frozen=True)
class Ranked(Source):
    """What `compare_forms` says of the form in one place: its "name", its "equation", its scatter "s" or its "remark".

    The `part` "number" is the place of the best form in the list of forms, counted from 1.
    """

    y: Series
    x: Series
    part: str
    rank: int = 1

    def value(self, working: Any) -> float | Text | str:
        ranked = compare_forms(working.points(Fitting(self.y, (self.x,))))
        if self.part == "number":  # the parabola is compared too, but no substitution makes it straight
            return next(list(_FORMS).index(each.name) + 1 for each in ranked if each.name in _FORMS)
        candidate = ranked[self.rank - 1]
        if self.part == "s":
            return candidate.fit.s if candidate.fit else math.nan
        if self.part == "name":
            return Text(candidate.name, option_words(candidate.name, "zh"))
        return getattr(candidate, self.part) or ""

    def call(self, addin: Any) -> str:
        table = f'LSQ_COMPARE([{self.y.name}],[{self.x.name}],"","{addin.lang}")'
        columns = {"name": 1, "equation": 2, "s": 3, "remark": 8}
        return self._spelt(addin, lambda part, rank: f"INDEX({table},{rank + 1},{columns[part]})")

    def portable(self, edition: Any) -> str:
        return self._spelt(edition, edition.ranking(self.y, self.x).cell)

    def _spelt(self, cells: Any, cell: Callable[[str, int], str]) -> str:
        """The series that are fitted rest on the best form, so this cannot wait until they are fittable."""
        spelt = cell(self.part if self.part != "number" else "name", self.rank)
        names = [*_FORMS, "parabola"]
        place = f"MATCH({spelt},{cells.page.hidden('forms', names)},0)"
        if self.part == "number":
            spelt = f"IF({place}<{len(names)},{place},MATCH({cell('name', 2)},[forms],0))"
        elif self.part == "name":
            shown = cells.page.hidden("form_names", [option_words(name, cells.lang) for name in names])
            spelt = f"INDEX({shown},{place})"
        return f'IF([{cells.rows.name("input_problem")}]="",{spelt},NA())'


def _by_form(options: Sequence[Formula]) -> Formula:
    """The one of these formulas that belongs to the chosen form. Forms that have the same one share a test."""
    *others, chosen = {option.tree: option for option in options}.values()
    for option in others:
        tests = [f"form_number={place}" for place, each in enumerate(options, 1) if each.tree == option.tree]
        test = tests[0] if len(tests) == 1 else f"OR({','.join(tests)})"
        chosen = formula(f"IF({test},this,other)", this=option, other=chosen)
    return chosen


def _words_by_form(options: Sequence[str]) -> FirstOf:
    return FirstOf(tuple(Case(conditions(f"form_number={n}"), words) for n, words in enumerate(options, 1)))


_EQUATION = _words_by_form([form.equation for form in _FORMS.values()])


class Curve(FittedMethod, name="curve"):
    keys = ("fit",)
    fit_keys = ("x", "y", "sigma")
    column_keys = ()
    column_counts = range(2, 4)
    instruction = Text(
        "Give the figures of the straightened line, in its last round.", "请填写改直后末轮直线拟合的数值。"
    )

    def declare(self) -> None:
        self.x, self.y = self.read_axes()
        self.sigma = self.read_sigma()
        self.add(Step("form_picked", source=_CHOICE), Step("form_best", source=Ranked(self.y, self.x, "number")))
        # Where the forms cannot be compared, the line is tried, and its fit says what is wrong.
        self.summarise("form_found", "SUM", "form_best")
        self.define("form_number", "IF(form_picked>0,form_picked,MAX(form_found,1))")
        self.add(*(Step(f"ranked_s_{n}", source=Ranked(self.y, self.x, "s", n)) for n in range(1, len(_FORMS) + 2)))
        straight_x, straight_y = self._straightened("x", self.x), self._straightened("y", self.y)
        logged = [form.fits_log_of_a for form in _FORMS.values()]
        changed = [form.changes_y for form in _FORMS.values()]
        for name, flags in (("form_logs_a", logged), ("form_changes_y", changed)):
            self.define(name, _by_form([formula(str(int(flag))) for flag in flags]))
        slope = self._slope()
        sigma = self._straightened_sigma(slope)
        self.add(slope)
        curve = Straightened(self.y, self.x, tuple(_FORMS), slope, "form_number", "form_changes_y", "form_logs_a")
        self.screen(Fitting(straight_y, (straight_x,), sigma=sigma, curve=curve if isinstance(sigma, str) else None))
        self.axes = "X", "Y"
        self.define("curve_a", _by_form([formula("EXP(a)" if each else "a") for each in logged]))
        a_sd = _by_form([formula("curve_a*a_sd" if each else "a_sd") for each in logged])
        self.add_read_off(Result("a", PARAMETER, law=Name("a")), "curve_a", a_sd)
        self.add_read_off(Result("b", PARAMETER, law=Name("b")), "b", formula("b_sd"))
        y, fitted = self.y, self._at(self.x.name)
        self.span("", self.x.name)
        self.add(
            Series("fitted", "ŷ", FITTED, y.unit, fitted, known(y.name), "curve_s"),
            Series("v", "v = y − ŷ", RESIDUAL, y.unit, formula(f"{y.name}-fitted"), scatter="curve_s"),
            Step("curve_s", formula=formula("IF(s>0,SQRT(curve_squares/dof),0)"), kind="uncertainty"),
        )
        self.figures.over_rows("curve_squares", "SUMSQ", "v", "keep=1")

    def _straightened(self, axis: str, series: Series) -> Series:
        """X or Y."""
        changes = [getattr(form, axis).formula for form in _FORMS.values()]
        shown = _words_by_form([f" = {on_paper(formula(change, v=axis).tree)}" for change in changes])
        chosen = _by_form([formula(change, v=series.formula or series.name) for change in changes])
        return Series(f"straight_{axis}", (axis.upper(), shown), _STRAIGHT, formula=chosen)

    def _slope(self) -> Series:
        """|dY/dy|."""
        slopes = [Formula.of(formula(form.y.formula).derivative("v")) for form in _FORMS.values()]
        slope = renamed(_by_form(slopes), {"v": self.y.formula or self.y.name})
        return Series("straight_slope", formula=formula("ABS(slope)", slope=slope))

    def _straightened_sigma(self, slope: Series) -> Series | str:
        """σY = |dY/dy|·σ."""
        if isinstance(self.sigma, str):
            if self.sigma not in ("none", "auto"):
                raise self.fit_table.fault("sigma", _ONLY_NUMBERS)
            return self.sigma
        sigma = formula("sigma*slope", sigma=self.sigma.formula or self.sigma.name, slope=slope.formula or "")
        return Series("straight_sigma", "σY", SIGMA, formula=sigma)

    def _at(self, x: str) -> Formula:
        """The curve at x: the straight line there, with the substitution for y undone."""
        line = formula("a+b*straight", straight=_by_form([formula(form.x.formula, v=x) for form in _FORMS.values()]))
        return _by_form([formula(form.y.inverse, v=line) for form in _FORMS.values()])

    def input_chapters(self) -> Iterator[Chapter]:
        choice = Table((5.4, 2), (), [[Styled(_CHOOSE, "text"), _CHOICE]])
        yield Chapter(_COMPARE, [choice] if self.exercise else [choice, self._ranking()])

    def _ranking(self) -> Table:
        """The forms and the parabola, from the least scatter in y to the most."""
        rows: list[list[Item]] = []
        for rank in range(1, len(_FORMS) + 2):
            name, equation, remark = (Ranked(self.y, self.x, part, rank) for part in ("name", "equation", "remark"))
            rows.append([name, Styled(equation, "value"), Value(f"ranked_s_{rank}"), Styled(remark, "value")])
        return Table((1.4, 2, 1, 4), _RANKING_HEADS, rows)

    def transforms(self) -> list[Series]:
        x, y = self.fitting.x[0], self.fitting.y
        return [replace(x, symbol="X"), replace(y, symbol="Y")] if self.exercise else [x, y]

    def chapters(self) -> Iterator[Chapter]:
        axes = (self.x, self.y, self.sigma) if isinstance(self.sigma, Series) else (self.x, self.y)
        yield self.graph(across("curve", FITTED_CURVE, self._at("span")), axes)
        yield self.rounds([name for name in line_rounds(self.fitting) if name not in ("k", "worst")], title=_FIT)
        yield self.checks()
        scatter: list[Item] = [Styled(_EQUATION, "text"), Styled(_ORIGINAL, "caption"), Value("curve_s")]
        yield self.result_chapter(Table((2.4, 4, 1), (), [scatter]), Styled(_CARRIED, "note"))

    def statement(self) -> list[Words]:
        a, b = map(stated_in_full, self.results)
        return [(_EQUATION, ":    a = ", a), ("b = ", b)]
