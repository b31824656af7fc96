"""Successive differences (逐差法): the slope is the mean of Δy/Δx over pairs of readings half a table apart."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.core.differences import successive_differences
from xlfit.labs.graphs import across
from xlfit.labs.methods.fitted import FITTED_LINE
from xlfit.labs.methods.line import Line
from xlfit.labs.profile import Profile
from xlfit.labs.sections import Chapter, Question
from xlfit.steps.fit_steps import fit_steps
from xlfit.steps.fitting import FitSource, Fitting, Series
from xlfit.steps.model import Step, Summary, conditions, formula, known
from xlfit.steps.words import Ratio
from xlfit.text import Text

_PAIR = Text("Slope of the pair", "逐差斜率")
_TITLE = Text("Successive differences", "逐差法")
_PAIRS, _DOF = Text("Number of pairs p", "逐差的对数 p"), Text("Degrees of freedom df = p − 1", "自由度 df = p − 1")
_SLOPE = Text("Slope b, the mean of Δy/Δx", "斜率 b，即 Δy/Δx 的平均值")
_SPREAD = Text("Standard deviation s of Δy/Δx", "Δy/Δx 的标准差 s")
_SLOPE_SD = Text("Uncertainty of b: σb = s/√p", "斜率的标准差 σb = s/√p")
_INTERCEPT = Text("Intercept a = ȳ − b·x̄", "截距 a = ȳ − b·x̄")
_INTERCEPT_SD = Text("Uncertainty of a: σa = √(σs²/n + (x̄·σb)²)", "截距的标准差 σa = √(σs²/n + (x̄·σb)²)")


class PairSlopes(FitSource):
    """A series with Δy/Δx beside the first row of each pair, of the rows that a fitting kept."""

    def value(self, working: Any) -> Floats:
        sample = working.fit(self.fitting).sample
        slopes = np.full(len(working.column(self.fitting.y.name)), np.nan)
        slopes[sample.row_numbers[: len(sample.y) // 2] - 1] = successive_differences(sample).slopes
        return slopes

    def plain(self, cells: Any) -> str:
        """The kept rows are counted to find the second of each pair."""
        fitting, row = self.fitting, cells.rows.row
        x, y, kept, partner = fitting.x[0].name, fitting.y.name, f"{fitting.tag}paired", f"{fitting.tag}partner"
        cells.rows.column(kept, f'IF(AND(COUNT([@{x}],[@{y}])=2,[@{fitting.keep}]=1),[@{row}],"")')
        place = f'COUNTIF([{kept}],"<="&[@{row}])+ROUNDUP(COUNT([{kept}])/2,0)'
        cells.rows.column(partner, f'IF([@{kept}]="","",IFERROR(SMALL([{kept}],{place}),""))')
        slope = f"(INDEX([{y}],[@{partner}])-[@{y}])/(INDEX([{x}],[@{partner}])-[@{x}])"
        return f'IF([@{partner}]="","",{slope})'


class SuccessiveDifferences(Line, name="differences"):
    """The R0 check and any rule for gross errors judge the least-squares line, and the pairs are of the rows kept."""

    keys = ("constants", "fit", "results")
    fit_keys = ("x", "y", "extrapolate")
    # The method is for work by hand, where there is no fitted line to judge a reading by.
    usual_profile = Profile(outlier_rule="none")
    legend = Text(
        "Of n readings, No. i is paired with No. i + n/2, rounded up. An odd middle one is not used.",
        "n 个数据中，第 i 个与第 i + n/2（向上取整）个配对；n 为奇数时中间一个不用。",
    )
    instruction = Text("Find the slope by successive differences.", "请用逐差法求斜率。")

    def steps_of(self, fitting: Fitting) -> list[Step]:
        """Those of the least-squares line, with a, b and their uncertainties replaced. ȳ is independent of b."""
        steps = {step.name.removeprefix(fitting.tag): step for step in fit_steps(fitting)}
        names = {name: fitting.tag + name for name in (*steps, "pairs", "pair_spread", "pair_slopes")}
        unit, slopes = Ratio(fitting.y.unit, fitting.x[0].unit), (names["pair_slopes"],)
        self.add(Series(slopes[0], "Δy/Δx", _PAIR, unit, source=PairSlopes(fitting)))
        # A pair with the same x has no slope, and the mean of the others would not be the method's.
        all_pairs = conditions("pairs=INT(n/2)", **names)

        def step(name: str, label: Text, text: str = "", **more: Any) -> None:
            steps[name] = Step(names[name], label, formula(text, **names) if text else None, **more)

        # The degrees of freedom become those of the pairs, so nothing of the line may rest on them.
        del steps["f"]
        steps["s"] = replace(steps["s"], formula=None, also=())
        step("pairs", _PAIRS, source=Summary("COUNT", slopes), kind="count", when=known(names["n"]), symbol="p")
        step("dof", _DOF, "pairs-1", kind="count", symbol="df")
        step("b", _SLOPE, source=Summary("AVERAGE", slopes), when=all_pairs, symbol="b")
        step("pair_spread", _SPREAD, source=Summary("STDEV", slopes), kind="uncertainty", when=all_pairs, symbol="s")
        step("b_sd", _SLOPE_SD, "pair_spread/SQRT(pairs)", kind="uncertainty", symbol="σb")
        step("a", _INTERCEPT, "y_mean-b*x_mean", symbol="a")
        step("a_sd", _INTERCEPT_SD, "SQRT(s^2/n+(x_mean*b_sd)^2)", kind="uncertainty", symbol="σa")
        return list(steps.values())

    def columns_of(self, fitting: Fitting) -> list[Series]:
        residuals = [] if self.exercise else [self.series["fitted"], self.series["v"]]
        return [*self.transforms(), self.series["pair_slopes"], *residuals]

    def chapters(self) -> Iterator[Chapter]:
        yield self.graph(across("line", FITTED_LINE, self.line_at("span")))
        of_pairs = ("n", "pairs", "b", "pair_spread", "b_sd", "dof")
        yield Chapter(_TITLE, [self.working_table([*of_pairs, "a", "a_sd"], unworked=of_pairs)])
        yield self.checks()
        yield self.result_chapter()

    def fit_questions(self) -> Iterator[Question]:
        needs_intercept = any("a" in self.steps[result.value].needs for result in self.results)
        return self.ask(("slope", "intercept", "slope_sd") if needs_intercept else ("slope", "slope_sd"), self.fitting)
