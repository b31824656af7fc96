"""Whether a straight line is enough."""

import math
from typing import Annotated

from xlfit.cells.options import choice
from xlfit.core.calibration.unknowns import recovery
from xlfit.core.fit import Fit
from xlfit.core.linearity import FTest, fails, lack_of_fit, mandel
from xlfit.core.residuals import has_scatter
from xlfit.errors import MathError
from xlfit.functions.arguments import RESISTANCE, Alpha01, Keep, Language, Sigma, XData, YData
from xlfit.functions.fitting import fitted
from xlfit.functions.tables import labelled, or_empty, weighting_row
from xlfit.registry import Arg, Example, function
from xlfit.text import Lang, Text

_HEADING = (
    Text("test", "检验"),
    "F",
    "p",
    Text("dof 1", "自由度 1"),
    Text("dof 2", "自由度 2"),
    Text("verdict", "结论"),
)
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

LinearityPart = Annotated[
    str,
    Arg(
        'What to return: "table" (default), "mandel_f", "mandel_p", "lack_of_fit_f", "lack_of_fit_p" or "recovery".',
        '返回的内容："table"（默认）、"mandel_f"、"mandel_p"、"lack_of_fit_f"、"lack_of_fit_p" 或 "recovery"。',
        choice(("table", "mandel_f", "mandel_p", "lack_of_fit_f", "lack_of_fit_p", "recovery")),
    ),
]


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
    example=Example((*RESISTANCE, "mandel_f"), gives=3.6690951164),
    returns_array=True,
)
def lsq_linearity(
    y: YData,
    x: XData,
    part: LinearityPart = "table",
    alpha: Alpha01 = 0.01,
    keep: Keep = None,
    sigma: Sigma = None,
    lang: Language = "en",
) -> object:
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

    rows = [
        row(_MANDEL, mandel(fit), _BENDS, _NO_BEND, _MANDEL_NEEDS),
        row(_LACK_OF_FIT, lack_of_fit(fit), _LACKS_FIT, _NO_LACK, _LACK_NEEDS),
    ]
    return labelled([_HEADING, *rows, weighting_row(fit)], lang)
