"""What the checks found, and how a fit was weighted, in words. Cells, commands and reports all use these."""

from collections.abc import Iterator

from xlfit.core.checks import Checks, exceeds_sigma, passes_r0
from xlfit.core.curves import changes_y
from xlfit.core.fit import Fit
from xlfit.core.outliers import RUNAWAY
from xlfit.core.procedure import Procedure
from xlfit.core.rounding import figure, format_result
from xlfit.core.sample import AUTO
from xlfit.text import Text, listing, sentences

# With no more degrees of freedom than this, R0 is at least 0.99 at the usual α.
FEW_DOF = 2
MOST_NAMED = 8

PASSED = Text("|R| ≥ R0: y depends on x.", "|R| ≥ R0：y 与 x 相关。")
FAILED = Text(
    "|R| < R0: the readings do not show that y depends on x. Stop.", "|R| < R0：数据不能表明 y 与 x 相关，停止计算。"
)
SLOPE_NOT_TOLD = Text("The slope b = {slope} is not told from zero.", "斜率 b = {slope} 与零无显著差别。")
MODEL_NOT_TOLD = Text("The model is not told from a constant y.", "该模型与常数 y 无显著差别。")
TOO_FEW_FOR_R0 = Text(
    "{n} readings are too few for the check at this α, so take more.",
    "{n} 个数据太少，不足以在此 α 下通过检验，请增加测量点。",
)
THE_SLOPE = Text("The slope is b = {slope}.", "斜率 b = {slope}。")
FAR_ROW = Text(
    "Check row {rows}: it lies far from the others. Without it{passes}, {result}.",
    "请核对第 {rows} 行：该点明显偏离其余各点。去掉该点后{passes}，{result}。",
)
FAR_ROWS = Text(
    "Check rows {rows}: they lie far from the others. Without them{passes}, {result}.",
    "请核对第 {rows} 行：这些点明显偏离其余各点。去掉这些点后{passes}，{result}。",
)
DISCORDANT = Text("Its readings scatter far more than the standards do.", "其读数的离散远大于各标准的离散。")
FAR_READING = Text("Check the reading {value}.", "请核对读数 {value}。")
THEN_PASSES = Text(" the R0 check passes", "检验即可通过")
SLOPE_IS, MEAN_IS = Text("b = {value}", "b = {value}"), Text("the mean is {value}", "平均值为 {value}")
BENDS = Text(
    "The readings bend or drift away from the {model}, by up to {percent} % of their range. No point is rejected on "
    "that account.",
    "数据弯曲或漂移，系统地偏离{model}，最大偏离为其变化范围的 {percent} %，不因此剔除任何点。",
)
THE_LINE, THE_MODEL = Text("line", "直线"), Text("model", "该模型")
WEIGHTED = Text(
    "The scatter grows with the signal, so the fit is weighted and no point is rejected on that account.",
    "离散随信号增大，因此采用加权拟合，且不因此剔除任何点。",
)
UNEVEN = Text(
    "{cause}, so no point is rejected on that account, and the uncertainties may be too small. "
    'sigma = "auto" allows for it.',
    "{cause}，不因此剔除任何点；不确定度可能偏小，sigma = “auto” 可计入这一影响。",
)
ALLOWED_FOR = Text("{cause}, so no point is rejected on that account.", "{cause}，不因此剔除任何点。")
GROWS = Text("The scatter grows with the signal", "离散随信号增大")
MAY_GROW = Text("The scatter may grow with the signal", "离散可能随信号增大")
EVEN_IN_Y = Text(
    "The scatter is more even in y than along the straightened line", "离散在 y 中比在改直后的直线上更均匀"
)
EXCEEDS_SIGMA = Text(
    "χ² = {chi2} is far above df = {dof}: the readings scatter more than their uncertainties allow, so the stated "
    "uncertainty may be too small.",
    "χ² = {chi2} 远大于自由度 {dof}：数据的离散超出所给的不确定度，结果的不确定度可能偏小。",
)
WIDENED = Text(
    "The usual uncertainties would be too small, so they are widened up to {factor}-fold.",
    "通常算法给出的不确定度偏小，已予放大，最多放大到 {factor} 倍。",
)

UNWEIGHTED = Text("Unweighted; the uncertainties are scaled by the residuals.", "等权拟合；不确定度按残差缩放。")
AUTO_UNWEIGHTED = Text(
    'Unweighted, since "auto" found no clear growth in the scatter; the uncertainties are scaled by the residuals.',
    "等权拟合（“auto” 未发现离散明显增大）；不确定度按残差缩放。",
)
AUTO_WEIGHTED = Text(
    'Weighted by "auto", for a scatter that grows about {ratio}-fold with the signal; the uncertainties are scaled '
    "by the residuals.",
    "由 “auto” 加权（离散随信号增大到约 {ratio} 倍）；不确定度按残差缩放。",
)
NAMED_WEIGHTS = Text(
    "Weighted by {name}; the uncertainties are scaled by the residuals.", "按 {name} 加权；不确定度按残差缩放。"
)
ABSOLUTE = Text(
    "Weighted by sigma; the uncertainties are absolute, not scaled by the residuals.",
    "按 sigma 加权；不确定度按绝对值处理，不随残差缩放。",
)


def weighting_words(fit: Fit) -> Text:
    """How the points are weighted, and whether the uncertainties are absolute or scaled."""
    sample, weighting = fit.sample, fit.sample.weighting
    if weighting is None:
        if sample.absolute:
            return ABSOLUTE
        return AUTO_UNWEIGHTED if sample.auto and not changes_y(fit) else UNWEIGHTED
    if weighting.floor is None:
        return NAMED_WEIGHTS.format(name=weighting.name)
    ratio = float(f"{1 / weighting.floor:.0e}")  # of the scatter at the strongest and weakest signals, to one digit
    return AUTO_WEIGHTED.format(ratio=f"{ratio:.0f}")


def findings(procedure: Procedure) -> Text:
    """Whole sentences for the result's own line; empty where the procedure found nothing to say."""
    checks = procedure.checks
    found: list[Text] = []
    if not procedure.passed:
        found += _failure(procedure.fit.straight)
    if procedure.runaway:
        found.append(RUNAWAY)
    if procedure.suspects:
        rest_passes = not procedure.passed and passes_r0(checks.rest, procedure.alpha)
        found.append(far_rows(procedure.suspects, checks.rest, rest_passes))
    return sentences([*found, *_doubts(checks, procedure.fit, procedure.held_back)])


def check_findings(checks: Checks) -> Text:
    """The same for a fit that went through no rounds."""
    return sentences([*([far_rows(checks.far, checks.rest)] if checks.far else []), *_doubts(checks, checks.fit)])


def far_rows(rows: list[int], rest: Fit, rest_passes: bool = False) -> Text:
    """The rows to check, and the result without them."""
    # With no uncertainty to round them by, the coefficients would show their binary noise.
    coef = [value if rest.scale else float(f"{value:.10g}") for value in rest.solution.coef]
    stated = list(map(format_result, coef, rest.sd.tolist()))
    if not rest.sample.x.shape[1]:
        result: Text | str = MEAN_IS.format(value=stated[0])
    elif rest.solution.is_line:
        result = SLOPE_IS.format(value=stated[-1])
    else:
        result = "; ".join(f"{name} = {value}" for name, value in zip(rest.names, stated, strict=True))
    words = FAR_ROW if len(rows) == 1 else FAR_ROWS
    return words.format(rows=listing(rows, MOST_NAMED), passes=THEN_PASSES if rest_passes else "", result=result)


def _failure(line: Fit) -> Iterator[Text]:
    slope = format_result(line.slope, line.slope_sd) if line.solution.is_line else None
    if line.dof <= FEW_DOF:
        yield TOO_FEW_FOR_R0.format(n=line.n)
        if slope:
            yield THE_SLOPE.format(slope=slope)
    else:
        yield SLOPE_NOT_TOLD.format(slope=slope) if slope else MODEL_NOT_TOLD


def _doubts(checks: Checks, fit: Fit, held_back: bool = False) -> Iterator[Text]:
    """The answers to the second, third and fourth questions. `fit` is the one that is stated."""
    line, widening = fit.straight, fit.solution.widening
    if checks.departure is not None:
        model = THE_LINE if line.solution.is_line else THE_MODEL
        yield BENDS.format(model=model, percent=figure(100 * checks.departure, 2))
    elif fit.weighting == AUTO:
        yield WEIGHTED
    elif checks.uneven and not fit.sample.auto:
        yield UNEVEN.format(cause=EVEN_IN_Y if changes_y(fit) else GROWS)
    elif held_back or (widening and widening.reading_sd):
        yield ALLOWED_FOR.format(cause=EVEN_IN_Y if changes_y(fit) else MAY_GROW)
    if exceeds_sigma(line):
        yield EXCEEDS_SIGMA.format(chi2=figure(line.chi2), dof=line.dof)
    if widening:
        yield WIDENED.format(factor=figure(line.widened_by, 3))
