"""The statistics that a report can list: the course's definition of each, its cell formula and its working."""

from dataclasses import dataclass

from xlfit.text import Text


@dataclass(frozen=True)
class Statistic:
    """In `formula`, {data} is y, x and the keep flags, {m} counts the predictors, and {part} calls for `part`.

    The part and the cell are named as the statistic, unless given. An `early` one is found before the R0 check.
    """

    label: Text
    formula: str = ""
    working: str = ""
    part: str = ""
    cell: str = ""
    early: bool = False
    whole: bool = False


def _sum(label: str, working: str = "") -> Statistic:
    return Statistic(Text(label, label), working=working, early=True)


STATISTICS = {
    "n": Statistic(Text("Number of points n", "数据点数 n"), early=True, whole=True),
    "sum_x": _sum("Σx"),
    "sum_y": _sum("Σy"),
    "sum_xx": _sum("Σx²"),
    "sum_xy": _sum("Σxy"),
    "sum_yy": _sum("Σy²"),
    "sxx": _sum("sxx = Σx² − (Σx)²/n", "{~sum_xx} − {~sum_x}²/{~n}"),
    "sxy": _sum("sxy = Σxy − Σx·Σy/n", "{~sum_xy} − {~sum_x} × {~sum_y}/{~n}"),
    "syy": _sum("syy = Σy² − (Σy)²/n", "{~sum_yy} − {~sum_y}²/{~n}"),
    "r": Statistic(
        Text("Correlation R = sxy/√(sxx·syy)", "相关系数 R = sxy/√(sxx·syy)"),
        working="{~sxy}/√({~sxx} × {~syy})",
        early=True,
    ),
    "multiple_r": Statistic(
        Text("Multiple R = √(1 − Q/S)", "复相关系数 R = √(1 − Q/S)"),
        working="√(1 − {~ss_residual}/{~ss_total})",
        part="r",
        cell="r",
        early=True,
    ),
    "r0": Statistic(
        Text("Smallest significant |R|: R0", "起码相关系数 R0"), "LSQ_R0([~n],[profile_alpha],{m})", early=True
    ),
    "b": Statistic(Text("Slope b = sxy/sxx", "斜率 b = sxy/sxx"), "LSQ_SLOPE({data})", "{~sxy}/{~sxx}"),
    "a": Statistic(
        Text("Intercept a = (Σy − b·Σx)/n", "截距 a = (Σy − b·Σx)/n"),
        "LSQ_INTERCEPT({data})",
        "({~sum_y} − {~b} × {~sum_x})/{~n}",
    ),
    "ss_total": Statistic(Text("Total sum of squares S = Σ(y − ȳ)²", "总差方和 S = Σ(y − ȳ)²")),
    "ss_residual": Statistic(Text("Residual sum of squares Q = Σv²", "剩余差方和 Q = Σv²")),
    "ss_regression": Statistic(
        Text("Regression sum of squares U = S − Q", "回归差方和 U = S − Q"), working="{~ss_total} − {~ss_residual}"
    ),
    "dof": Statistic(Text("Degrees of freedom df", "自由度 df"), whole=True),
    "s": Statistic(Text("Scatter σs = √(Q/df)", "剩余标准差 σs = √(Q/df)"), working="√({~ss_residual}/{~dof})"),
    "k": Statistic(
        Text("Chauvenet’s coefficient k", "肖维涅系数 k"),
        'IF([profile_outlier_rule]="chauvenet",LSQ_CHAUVENET_K([~n]),"")',
    ),
    "worst": Statistic(Text("Largest |v|/σs", "最大的 |v|/σs"), "MAX(MAX({part}),-MIN({part}))/[~s]", part="residuals"),
    "b_sd": Statistic(
        Text("Uncertainty of b: σb = σs/√sxx", "斜率的标准差 σb = σs/√sxx"), "LSQ_SLOPE_SD({data})", "{~s}/√{~sxx}"
    ),
    "a_sd": Statistic(
        Text("Uncertainty of a: σa = σb·√(Σx²/n)", "截距的标准差 σa = σb·√(Σx²/n)"),
        "LSQ_INTERCEPT_SD({data})",
        "{~b_sd} × √({~sum_xx}/{~n})",
    ),
    "f": Statistic(
        Text("Variance ratio F = (U/m)/(Q/df)", "方差比 F = (U/m)/(Q/df)"),
        working="({~ss_regression}/{m})/({~ss_residual}/{~dof})",
    ),
    "f_critical": Statistic(Text("Critical value Fα(m, df)", "临界值 Fα(m, df)")),
}
