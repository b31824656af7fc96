"""Whether y depends on x, which points are gross errors, and whether a straight line is enough."""

import math
from typing import Annotated

import numpy as np

from xlfit.cells.block import Block
from xlfit.cells.options import choice, read_count, read_switch
from xlfit.core.calibration.unknowns import recovery
from xlfit.core.checks import passes_r0
from xlfit.core.distributions import chauvenet_k, grubbs_g, r0
from xlfit.core.fit import Fit
from xlfit.core.linearity import FTest, fails, lack_of_fit, mandel
from xlfit.core.outliers import Rule, kept
from xlfit.core.residuals import has_scatter
from xlfit.core.solution import around
from xlfit.errors import MathError
from xlfit.functions import arguments
from xlfit.functions.arguments import Alpha01, Alpha05, Keep, Language, OptionalX, Origin, Sigma, XColumns, XData, YData
from xlfit.functions.fitting import fitted, note_beyond_reach
from xlfit.functions.tables import labelled, or_empty, weighting_row
from xlfit.registry import Arg, Array, Example, function
from xlfit.text import Lang, Text

Count = Annotated[int, Arg("The number of points.", "数据点的个数。", read_count)]

_TEST, _VERDICT = Text("test", "检验"), Text("verdict", "结论")
_MANDEL, _LACK_OF_FIT = Text("Mandel", "Mandel 检验"), Text("lack of fit", "失拟检验")
_BENDS = Text("The readings bend: a straight line is not enough.", "数据弯曲：仅用直线不够。")
_NO_BEND = Text("No bend is shown at α = {alpha:g}.", "在 α = {alpha:g} 水平上未见弯曲。")
_LACKS_FIT = Text(
    "The line misses the readings by more than their replicates scatter.", "直线与数据的偏离超过了重复测量的离散。"
)
_NO_LACK = Text("No lack of fit is shown at α = {alpha:g}.", "在 α = {alpha:g} 水平上未见失拟。")
_EXACT = Text("The points lie exactly on a line, so there is nothing to test.", "各点恰在一条直线上，无须检验。")
_MANDEL_NEEDS = Text(
    "Mandel's test needs at least 4 points at 3 different x.", "Mandel 检验至少需要 4 个点，且有 3 个不同的 x。"
)
_LACK_NEEDS = Text(
    "The test for lack of fit needs replicates, and at least 3 different x.",
    "失拟检验需要重复测量，且至少有 3 个不同的 x。",
)


@function(
    summary=Text("R0, the smallest |R| that is significant for n points.", "起码相关系数 R0：n 个点时显著的最小 |R|。"),
    example=Example((11,), gives=0.7347863374),
    m=Arg("The number of predictors; 1 by default.", "自变量的个数，默认 1。", read_count),
)
def lsq_r0(n: Count, alpha: Alpha01 = 0.01, m: int = 1) -> float:
    return r0(n, alpha, m)


@function(
    summary=Text("TRUE when |R| ≥ R0, which shows that y depends on x.", "|R| ≥ R0 时为 TRUE，表明 y 与 x 相关。"),
    details=Text(
        "It does not show that the dependence is straight: LSQ_LINEARITY tests that.",
        "它不能表明两者成直线关系；这要用 LSQ_LINEARITY 检验。",
    ),
    example=Example(arguments.RESISTANCE, gives=True),
)
def lsq_r0check(y: YData, x: XColumns, alpha: Alpha01 = 0.01, keep: Keep = None, sigma: Sigma = None) -> bool:
    return fitted(y, x, keep, sigma, several_x=True).fit.is_significant(alpha)


@function(
    summary=Text("TRUE when the variance ratio F exceeds its critical value.", "方差比 F 超过临界值时为 TRUE。"),
    details=Text(
        "It always agrees with LSQ_R0CHECK: the two are one test.", "它与 LSQ_R0CHECK 是同一检验，结论总是一致。"
    ),
    example=Example(arguments.RESISTANCE, gives=True),
)
def lsq_fcheck(y: YData, x: XColumns, alpha: Alpha01 = 0.01, keep: Keep = None, sigma: Sigma = None) -> bool:
    return lsq_r0check(y, x, alpha, keep, sigma)


@function(
    summary=Text(
        "The first row of y whose slip makes the R0 check fail, or empty text.",
        "因其差错而使 R0 检验不通过的（第一）行的行号；没有则为空文本。",
    ),
    example=Example(arguments.SLIPPED, gives=4.0),
)
def lsq_suspect(y: YData, x: XColumns, alpha: Alpha01 = 0.01, keep: Keep = None) -> int | str | None:
    made = fitted(y, x, keep, several_x=True)
    checks = made.checks
    if not checks.far or passes_r0(checks.plain, alpha) or not passes_r0(checks.rest, alpha):
        return None
    return checks.far[0] if made.points.replicates == 1 else str(checks.far[0])


@function(
    summary=Text("Chauvenet's coefficient k for n points.", "n 个点的肖维涅系数 k。"),
    example=Example((11,), gives=2.0004235691),
)
def lsq_chauvenet_k(n: Count) -> float:
    return chauvenet_k(n)


@function(
    summary=Text("Grubbs's two-sided critical value for n readings.", "n 次测量的格拉布斯双侧临界值。"),
    example=Example((10,), gives=2.2899540845),
)
def lsq_grubbs_g(n: Count, alpha: Alpha05 = 0.05) -> float:
    return grubbs_g(n, alpha)


@function(
    summary=Text(
        "For each row, TRUE if kept and FALSE if Chauvenet's criterion rejects it.",
        "按肖维涅准则逐行判断：保留为 TRUE，作为粗差剔除为 FALSE。",
    ),
    details=Text(
        "Give the result as `keep` to fit without the gross errors. Where all the other points fit exactly, "
        "one that is off by a unit of the last decimal place is kept. Where more than three points and more than "
        "a quarter of them would go, the result is #NUM!. This is the rule alone: LSQ_REJECTED first asks whether "
        "the scatter is even and the readings straight.",
        "把结果用作 `keep`，即可在剔除粗差后拟合。其余各点完全吻合时，只差末位一个单位的点予以保留。"
        "若将剔除三个以上且超过四分之一的点，结果为 #NUM!。"
        "本函数只用准则本身；LSQ_REJECTED 会先检查离散是否均匀、数据是否弯曲。",
    ),
    example=Example(arguments.RESISTANCE, gives=True),
    repeat=Arg(
        "TRUE (default) drops the worst point and fits again; FALSE drops all that are outside in one pass.",
        "TRUE（默认）每次剔除最差的一点后重新拟合；FALSE 一次剔除所有超限的点。",
        read_switch,
    ),
)
def lsq_chauvenet(
    y: YData, x: OptionalX = None, repeat: bool = True, keep: Keep = None, sigma: Sigma = None, origin: Origin = False
) -> Array:
    return _flags(y, x, keep, sigma, origin, Rule("chauvenet"), repeat)


@function(
    summary=Text(
        "For each row, TRUE if kept and FALSE if Grubbs's test rejects it.",
        "按格拉布斯检验逐行判断：保留为 TRUE，作为粗差剔除为 FALSE。",
    ),
    details=Text(
        "Clean data lose a point in about α of cases. Where more than three points and more than a quarter of them "
        "would go, the result is #NUM!.",
        "没有粗差的数据约以概率 α 被剔除一点。若将剔除三个以上且超过四分之一的点，结果为 #NUM!。",
    ),
    example=Example(arguments.RESISTANCE, gives=True),
)
def lsq_grubbs(
    y: YData, x: OptionalX = None, alpha: Alpha05 = 0.05, keep: Keep = None, sigma: Sigma = None, origin: Origin = False
) -> Array:
    return _flags(y, x, keep, sigma, origin, Rule("grubbs", alpha), repeat=True)


def _flags(
    y: Block, x: Block | None, keep: Block | None, sigma: Block | str | None, origin: bool, rule: Rule, repeat: bool
) -> object:
    made = fitted(y, x, keep, sigma, origin and x is not None, several_x=True)
    note_beyond_reach(made.fit, rule)
    return made.points.line_up(kept(made.fit.sample, rule, origin, repeat))


@function(
    summary=Text(
        "For each row: ŷ, the residual v, and Chauvenet's limits ŷ − k·σs and ŷ + k·σs.",
        "逐行给出 ŷ、残差 v 以及肖维涅界限 ŷ − k·σs 和 ŷ + k·σs。",
    ),
    example=Example(arguments.RESISTANCE, gives=-0.055),
)
def lsq_limits(y: YData, x: XData, keep: Keep = None, sigma: Sigma = None, origin: Origin = False) -> Array:
    made = fitted(y, x, keep, sigma, origin)
    fit = made.fit
    limits = around(fit.fitted, chauvenet_k(fit.n) * fit.point_sd)
    note_beyond_reach(fit)
    return made.points.line_up(np.column_stack([fit.fitted, fit.residuals, limits]))


@function(
    summary=Text(
        "Whether a straight line is enough: Mandel's test, and the test for lack of fit.",
        "仅用直线是否足够：Mandel 检验和失拟检验。",
    ),
    details=Text(
        "Mandel's test asks whether a parabola fits clearly better. The test for lack of fit needs replicates. "
        "`recovery` is each standard read back from the line, in % of its x; a blank has none. F is empty where the "
        "parabola, or the replicates, leave no scatter at all.",
        "Mandel 检验判断抛物线是否明显更好。失拟检验需要重复测量。"
        "`recovery` 是各标准点由直线回算的 x 占其真值的百分数，"
        "空白没有此值。抛物线或重复测量完全没有离散时，F 为空。",
    ),
    example=Example((*arguments.RESISTANCE, "mandel_f"), gives=3.6690951164),
    part=Arg(
        'What to return: "table" (default), "mandel_f", "mandel_p", "lack_of_fit_f", "lack_of_fit_p" or "recovery".',
        '返回的内容："table"（默认）、"mandel_f"、"mandel_p"、"lack_of_fit_f"、"lack_of_fit_p" 或 "recovery"。',
        choice(("table", "mandel_f", "mandel_p", "lack_of_fit_f", "lack_of_fit_p", "recovery")),
    ),
)
def lsq_linearity(
    y: YData,
    x: XData,
    part: str = "table",
    alpha: Alpha01 = 0.01,
    keep: Keep = None,
    sigma: Sigma = None,
    lang: Language = "en",
) -> Array:
    made = fitted(y, x, keep, sigma)
    fit = made.fit
    if part == "table":
        return _table(fit, alpha, lang)
    if part == "recovery":
        return made.points.line_up(or_empty(recovery(fit)))
    test, needs = (mandel(fit), _MANDEL_NEEDS) if part.startswith("mandel") else (lack_of_fit(fit), _LACK_NEEDS)
    if test is None:
        raise MathError(_why_untested(fit, needs))
    return test.p if part.endswith("_p") else _finite_f(test)


def _finite_f(test: FTest) -> float | None:
    return test.f if math.isfinite(test.f) else None


def _why_untested(fit: Fit, needs: Text) -> Text:
    return _EXACT if fit.dof and not has_scatter(fit) else needs


def _table(fit: Fit, alpha: float, lang: Lang) -> object:
    def row(name: Text, test: FTest | None, failed: Text, passed: Text, needs: Text) -> list[object]:
        if test is None:
            return [name, None, None, None, None, _why_untested(fit, needs)]
        verdict = failed if fails(test, alpha) else passed.format(alpha=alpha)
        return [name, _finite_f(test), test.p, test.dof1, test.dof2, verdict]

    heading = [_TEST, "F", "p", Text("dof 1", "自由度 1"), Text("dof 2", "自由度 2"), _VERDICT]
    bend = row(_MANDEL, mandel(fit), _BENDS, _NO_BEND, _MANDEL_NEEDS)
    lack = row(_LACK_OF_FIT, lack_of_fit(fit), _LACKS_FIT, _NO_LACK, _LACK_NEEDS)
    return labelled([heading, bend, lack, weighting_row(fit)], lang)
