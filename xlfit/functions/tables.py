"""The labelled tables that describe a fit."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfit.core.arrays import Floats
from xlfit.core.checks import Checks
from xlfit.core.curves import Candidate
from xlfit.core.distributions import f_tail
from xlfit.core.findings import check_findings, weighting_words
from xlfit.core.fit import Fit
from xlfit.core.robust import Coefficients
from xlfit.core.uncertainty import Propagation
from xlfit.errors import MathError
from xlfit.text import Lang, Text, sentences
from xlfit.values import CellError

Table = list[list[object]]

_WEIGHTS, _POINTS, _REMARK = Text("weights", "权重"), Text("points n", "点数 n"), Text("remark", "备注")
_COEFFICIENT, _VALUE = Text("coefficient", "系数"), Text("value", "数值")
_UNCERTAINTY, _F = Text("uncertainty", "标准不确定度"), Text("F", "方差比 F")
_OPEN_END = CellError(MathError.code, Text("The data set no limit on this side.", "数据在这一侧给不出限值。"))


def labelled(rows: Iterable[Iterable[object]], lang: Lang) -> Table:
    """A grid in one language, each row padded to the width of the first."""
    table = [[cell[lang] if isinstance(cell, Text) else cell for cell in row] for row in rows]
    return [row + [None] * (len(table[0]) - len(row)) for row in table]


def _if_any(fit: Fit, figure: str) -> object:
    """One figure that the data cannot give, such as R for equal y, need not cost the whole table."""
    try:
        return getattr(fit, figure)
    except MathError:
        return None


def or_empty(values: Floats) -> NDArray[Any]:
    """Cells, with empty text where there is no number."""
    return np.where(np.isfinite(values), values.astype(object), "")


def tests_of(fit: Fit) -> NDArray[Any]:
    """A column of t and one of p. Exact data have none, and nor has a fixed parameter."""
    return or_empty(np.array([fit.t, fit.p]).T if fit.scale else np.full((len(fit.names), 2), np.nan))


def limit_cells(limits: Floats) -> Table:
    return [[end if math.isfinite(end) else _OPEN_END for end in ends] for ends in limits.tolist()]


def estimate_heading(alpha: float) -> list[Text]:
    """What stands over an uncertainty and the two limits of an interval."""
    level = f"{100 * (1 - alpha):g} %"
    return [_UNCERTAINTY, Text(f"lower {level}", f"{level} 下限"), Text(f"upper {level}", f"{level} 上限")]


def weighting_row(fit: Fit) -> list[object]:
    return [_WEIGHTS, weighting_words(fit)]


def summary_table(checks: Checks, alpha: float, lang: Lang) -> Table:
    """Its last row says how the points were weighted, and what the checks found."""
    fit = checks.fit
    heading = [_COEFFICIENT, _VALUE, *estimate_heading(alpha), "t", "p"]
    columns = (fit.names, fit.coef, fit.sd, *fit.interval(alpha).T, *tests_of(fit).T)
    statistics: list[tuple[object, object]] = [
        (_POINTS, fit.n),
        (Text("degrees of freedom", "自由度"), fit.dof),
        (Text("scatter σs", "剩余标准差 σs"), _if_any(fit, "s")),
        (Text("R", "相关系数 R" if fit.model_dof == 1 else "复相关系数 R"), _if_any(fit, "r")),
        ("R²", _if_any(fit, "r2")),
        (Text("adjusted R²", "调整 R²"), _if_any(fit, "r2_adjusted")),
        (_F, _if_any(fit, "f")),
        (Text("p of F", "F 的 p 值"), _if_any(fit, "f_p")),
    ]
    if fit.sample.absolute:
        statistics.append(("χ²", fit.chi2))
    remarks = [_WEIGHTS, sentences([weighting_words(fit), check_findings(checks)])]
    return labelled([heading, *zip(*columns, strict=True), *statistics, remarks], lang)


def coefficients_table(found: Coefficients, alpha: float) -> Table:
    rows = [[*cells, *limit_cells(limits[None])[0]] for *cells, limits in found.rows()]
    return [[_COEFFICIENT, _VALUE, *estimate_heading(alpha)], *rows, [_POINTS, found.n], [_REMARK, found.finding]]


def anova_table(fit: Fit, lang: Lang) -> Table:
    f, m, dof = fit.variance_ratio, fit.model_dof, fit.dof
    p = None if f is None else f_tail(f, m, dof)
    columns = Text("sum of squares", "差方和"), Text("dof", "自由度"), Text("mean square", "方差"), _F, "p"
    rows: Table = [
        [Text("source", "来源"), *columns],
        [Text("regression U", "回归 U"), fit.ss_regression, m, fit.ss_regression / m, f, p],
        [Text("residual Q", "剩余 Q"), fit.ss_residual, dof, fit.ss_residual / dof],
        [Text("total S", "总 S"), fit.ss_total, m + dof],
    ]
    return labelled(rows if fit.sample.sigma is None else [*rows, weighting_row(fit)], lang)


def comparison_table(candidates: list[Candidate], lang: Lang) -> Table:
    rows: Table = [[Text("model", "模型"), Text("form", "形式"), "σs", "R", "a", "b", "c", _REMARK]]
    for candidate in candidates:
        fit = candidate.fit
        figures: list[object] = [None] * 5
        if fit is not None:
            figures[: 2 + len(fit.names)] = [fit.s, fit.r, *fit.coef]
        rows.append([candidate.name, candidate.equation, *figures, candidate.remark])
    return labelled(rows, lang)


def budget_table(result: Propagation, lang: Lang) -> Table:
    effects = Text("sensitivity", "灵敏系数"), Text("contribution", "不确定度分量")
    heading = [Text("input", "输入量"), _VALUE, _UNCERTAINTY, *effects, Text("share of variance", "方差占比")]
    contributions = abs(result.sensitivities) * result.uncertainties
    columns = (result.names, result.values, result.uncertainties, result.sensitivities, contributions, result.shares)
    total = [Text("result", "结果"), result.value, result.sd, None, result.sd, result.shares.sum()]
    return labelled([heading, *zip(*columns, strict=True), total], lang)
