"""The steps of a least-squares fit, as the course defines them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from xlfit.core.formula import Formula, parse
from xlfit.steps.fitting import FitFigure, Fitting
from xlfit.steps.model import Kind, Step, conditions, renamed
from xlfit.text import Text

_N, _DOF = Text("Number of points n", "数据点数 n"), Text("Degrees of freedom df", "自由度 df")
_R0, _K = Text("Smallest significant |R|: R0", "起码相关系数 R0"), Text("Limit k of |v|/σ", "|v|/σ 的界限 k")
_WORST = Text("Largest |v|/σs", "最大的 |v|/σs")
_TOTAL = Text("Total sum of squares S = Σ{w}(y − ȳ)²", "总差方和 S = Σ{w}(y − ȳ)²")
_RESIDUAL = Text("Residual sum of squares Q = Σ{w}v²", "剩余差方和 Q = Σ{w}v²")
_CHI2 = Text("χ² = Q = Σwv², to be near df", "χ² = Q = Σwv²，应接近 df")
_REGRESSION = Text("Regression sum of squares U = S − Q", "回归差方和 U = S − Q")
_SCATTER = Text("Scatter σs = √(Q/df)", "剩余标准差 σs = √(Q/df)")
_PLAIN_SCATTER = Text("Scatter σs = √(Σv²/df)", "剩余标准差 σs = √(Σv²/df)")
_F = Text("Variance ratio F = (U/m)/(Q/df)", "方差比 F = (U/m)/(Q/df)")
_F_CRITICAL = Text("Critical value Fα(m, df)", "临界值 Fα(m, df)")
_Q2 = Text("Cross-validated Q² = 1 − PRESS/S", "交叉验证系数 Q² = 1 − PRESS/S")
_MULTIPLE_R = Text("Multiple R = √(1 − Q/S)", "复相关系数 R = √(1 − Q/S)")
_R = Text("Correlation R = {formula}", "相关系数 R = {formula}")
_SLOPE = Text("Slope b = {formula}", "斜率 b = {formula}")
_INTERCEPT = Text("Intercept a = {formula}", "截距 a = {formula}")
_SLOPE_SD = Text("Uncertainty of b: σb = {formula}", "斜率的标准差 σb = {formula}")
_INTERCEPT_SD = Text("Uncertainty of a: σa = {formula}", "截距的标准差 σa = {formula}")
_AS_STATED = Text("{symbol} as stated, wider if the checks ask", "采用的 {symbol}（按检验结果，必要时放大）")
# What stands for a step in an equation, where that is neither its name nor its label.
_SYMBOLS = {
    "dof": "df",
    "r": "R",
    "r0": "R0",
    "s": "σs",
    "f": "F",
    "b_sd": "σb",
    "a_sd": "σa",
    "ss_total": "S",
    "ss_residual": "Q",
    "ss_regression": "U",
}

# The steps that a table of rounds lists.
MODEL_ROUNDS = ("n", "ss_total", "ss_residual", "r", "r0", "dof", "s")
_LINE_ROUNDS = (
    *("n", "sum_w", "sum_x", "sum_y", "sum_xx", "sum_xy", "sum_yy", "sxx", "sxy", "syy", "r", "r0"),
    *("b", "a", "ss_residual", "dof", "s", "k", "worst", "usual_b_sd", "usual_a_sd", "b_sd", "a_sd"),
)


def line_rounds(fitting: Fitting) -> list[str]:
    """The steps of a line that a hand calculation goes through."""
    unused = set() if fitting.weighted else {"sum_w"}
    if not fitting.may_be_auto:
        unused |= {"usual_b_sd", "usual_a_sd"}
    if fitting.origin:
        unused |= {"sum_w", "sum_x", "sum_y", "sxx", "sxy", "syy", "a", "usual_a_sd", "a_sd"}
    if fitting.absolute:
        unused |= {"s", "worst"}
    return [name for name in _LINE_ROUNDS if name not in unused]


def fit_steps(fitting: Fitting, with_usual: bool = False) -> list[Step]:
    """A line has the steps `a` and `b`. Any other fit has `p_1`, `p_2`, … for its coefficients."""
    if not fitting.is_line:
        return [*_common_steps(fitting), *_model_steps(fitting)]
    steps = [*_common_steps(fitting), *_line_steps(fitting)]
    return list(_beside_the_usual(fitting, steps)) if with_usual or fitting.may_be_auto else steps


def _beside_the_usual(fitting: Fitting, steps: Sequence[Step]) -> Iterator[Step]:
    """Where the checks may widen a line's uncertainties, the textbook's formulas give `usual_b_sd` and `usual_a_sd`."""
    tag = fitting.tag
    for step in steps:
        name = step.name.removeprefix(tag)
        if name in ("b_sd", "a_sd") and step.formula:
            usual = renamed(step.formula, {f"{tag}b_sd": f"{tag}usual_b_sd"})
            yield Step(f"{tag}usual_{name}", step.label, usual, kind=step.kind, symbol=step.symbol)
            yield replace(step, label=_AS_STATED.format(symbol=f"σ{name[0]}"), formula=None, also=())
        elif name == "cov_1_2":
            yield replace(step, formula=None, source=FitFigure(fitting, "cov", (1, 2)))
        else:
            yield step


def _step(
    fitting: Fitting,
    name: str,
    label: Text | str = "",
    formula: str = "",
    *,
    part: str | None = None,
    index: tuple[int, ...] = (),
    kind: Kind = "value",
    also: Sequence[str] = (),
    proportional_to: Sequence[str] = (),
) -> Step:
    """A step with the fitting's tag before every name. Its source is the part of that name, unless `part` is "".

    A label that is only a symbol, such as Σx, stands for the step in an equation too.
    """

    def tagged(text: str) -> Formula:
        parsed = parse(text)
        return renamed(parsed, {each: fitting.tag + each for each in parsed.names})

    return Step(
        name=fitting.tag + name,
        label=label if isinstance(label, Text) else Text(label, label),
        formula=tagged(formula) if formula else None,
        source=None if part == "" else FitFigure(fitting, part or name, index),
        kind=kind,
        also=tuple(map(tagged, also)),
        proportional_to=tuple(fitting.tag + each for each in proportional_to),
        symbol=label if isinstance(label, str) and label and "=" not in label else _SYMBOLS.get(name, name),
    )


def _common_steps(fitting: Fitting) -> Iterator[Step]:
    w = "w" if fitting.weighted else ""
    yield _step(fitting, "n", _N, kind="count")
    yield _step(fitting, "dof", _DOF, kind="count")
    yield _step(fitting, "r0", _R0)
    yield _step(fitting, "r_size", "|R|", "ABS(r)", part="")
    yield _step(fitting, "ss_total", _TOTAL.format(w=w))
    yield _step(fitting, "ss_residual", _CHI2 if fitting.absolute else _RESIDUAL.format(w=w))
    yield _step(fitting, "ss_regression", _REGRESSION, "ss_total-ss_residual")
    if fitting.absolute:
        yield _step(fitting, "s", _PLAIN_SCATTER, kind="uncertainty")
    else:
        # Under relative weights σs is the scatter of a reading whose weight is 1.
        part = "" if fitting.weighted else "s"
        also = _OTHER_SCATTERS if fitting.is_line and not fitting.origin else ()
        yield _step(fitting, "s", _SCATTER, "SQRT(ss_residual/dof)", part=part, kind="uncertainty", also=also)
    yield _step(fitting, "k", _K)
    yield _step(fitting, "has_weights", kind="count")
    unweighted = conditions(f"{fitting.tag}has_weights=0") if fitting.weighted else ()
    yield replace(_step(fitting, "worst", _WORST), when=unweighted)
    yield _step(fitting, "f", _F, f"(ss_regression/{max(1, fitting.size - (not fitting.origin))})/(ss_residual/dof)")
    yield _step(fitting, "f_critical", _F_CRITICAL)
    yield _step(fitting, "q2", _Q2)


_OTHER_SCATTERS = (
    "SQRT((syy-2*b*sxy+b^2*sxx+sum_w*(y_mean-a-b*x_mean)^2)/dof)",  # from the residuals about any a and b
    "SQRT((1-r^2)*syy/dof)",
    "SQRT((syy-b*sxy)/dof)",
)


def _model_steps(fitting: Fitting) -> Iterator[Step]:
    scale = () if fitting.absolute else ("s",)
    places = range(1, fitting.size + 1)
    yield _step(fitting, "r", _MULTIPLE_R, "SQRT(1-ss_residual/ss_total)")
    for place in places:
        yield _step(fitting, f"p_{place}", part="coef", index=(place,))
        yield _step(fitting, f"p_{place}_sd", part="sd", index=(place,), kind="uncertainty", proportional_to=scale)
    for one, other in combinations(places, 2):
        yield _step(fitting, f"cov_{one}_{other}", part="cov", index=(one, other), proportional_to=scale * 2)


def _line_steps(fitting: Fitting) -> Iterator[Step]:
    """With weights w = 1/σ², every sum is weighted and Σw takes the place of n (Bevington and Robinson, 6.3)."""
    w, total, count = ("w", "Σw", "sum_w") if fitting.weighted else ("", "n", "n")
    # With known uncertainties the weights alone set σb, and the scatter plays no part.
    scale, scale_shown = ("1", "1") if fitting.absolute else ("s", "σs")
    yield _step(fitting, "sum_w", "Σw", part="sum_w" if w else "n")
    for name, shown in (("x", "x"), ("y", "y"), ("xx", "x²"), ("xy", "xy"), ("yy", "y²")):
        yield _step(fitting, f"sum_{name}", f"Σ{w}{shown}", part=f"sum_{w}{name}")
    yield _step(fitting, "x_mean", "x̄", f"sum_x/{count}", part="")
    yield _step(fitting, "y_mean", "ȳ", f"sum_y/{count}", part="")
    if fitting.origin:
        yield _step(fitting, "r", _R.format(formula=f"Σ{w}xy/√(Σ{w}x²·Σ{w}y²)"), "sum_xy/SQRT(sum_xx*sum_yy)")
        yield _step(fitting, "b", _SLOPE.format(formula=f"Σ{w}xy/Σ{w}x²"), "sum_xy/sum_xx", part="coef", index=(1,))
        label = _SLOPE_SD.format(formula=f"{scale_shown}/√Σ{w}x²")
        yield _step(fitting, "b_sd", label, f"{scale}/SQRT(sum_xx)", part="sd", index=(1,), kind="uncertainty")
        return
    yield _step(fitting, "sxx", f"sxx = Σ{w}x² − (Σ{w}x)²/{total}", f"sum_xx-sum_x^2/{count}", part=f"s{w}xx")
    yield _step(fitting, "sxy", f"sxy = Σ{w}xy − Σ{w}x·Σ{w}y/{total}", f"sum_xy-sum_x*sum_y/{count}", part=f"s{w}xy")
    yield _step(fitting, "syy", f"syy = Σ{w}y² − (Σ{w}y)²/{total}", f"sum_yy-sum_y^2/{count}", part=f"s{w}yy")
    yield _step(fitting, "r", _R.format(formula="sxy/√(sxx·syy)"), "sxy/SQRT(sxx*syy)")
    also = [f"(sum_xy-{count}*x_mean*y_mean)/(sum_xx-{count}*x_mean^2)"]
    yield _step(fitting, "b", _SLOPE.format(formula="sxy/sxx"), "sxy/sxx", part="coef", index=(2,), also=also)
    label = _INTERCEPT.format(formula=f"(Σ{w}y − b·Σ{w}x)/{total}")
    yield _step(fitting, "a", label, f"(sum_y-b*sum_x)/{count}", part="coef", index=(1,), also=["y_mean-b*x_mean"])
    label = _SLOPE_SD.format(formula=f"{scale_shown}/√sxx")
    also = [] if fitting.absolute else ["ABS(b)*SQRT((1/r^2-1)/dof)"]
    yield _step(fitting, "b_sd", label, f"{scale}/SQRT(sxx)", part="sd", index=(2,), kind="uncertainty", also=also)
    label = _INTERCEPT_SD.format(formula=f"σb·√(Σ{w}x²/{total})")
    formula, also = f"b_sd*SQRT(sum_xx/{count})", [f"{scale}*SQRT(sum_xx/{count}/sxx)"]
    yield _step(fitting, "a_sd", label, formula, part="sd", index=(1,), kind="uncertainty", also=also)
    yield _step(fitting, "cov_1_2", "cov(a, b)", "-x_mean*b_sd^2", part="")
