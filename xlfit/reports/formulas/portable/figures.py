"""The figures of a fit that `xlfit.steps.fitting.FitFigure` lists. Each is an error if it has none."""

from xlfit.reports.formulas.portable.analysis import Analysis
from xlfit.reports.formulas.portable.least_squares import LeastSquares
from xlfit.reports.formulas.portable.rounds import chauvenet_limit
from xlfit.reports.formulas.portable.sheet import combine, dot, only_if

# These have no value where there are only as many points as coefficients.
_NEED_SCATTER = ("s", "sd", "cov", "r0")


def part_of(analysis: Analysis, part: str, index: tuple[int, ...]) -> str:
    fit = analysis.fit
    if index:
        formula = _of_coefficient(fit, part, [place - 1 for place in index])
    elif part.startswith(("sum_", "sx", "sy", "sw")):
        formula = _sum(fit, part)
    else:
        formula = _statistic(analysis, part)
    if part in _NEED_SCATTER and not (fit.points.absolute and index):
        formula = only_if(f"{fit.dof}>0", formula)
    return only_if(f"{analysis.is_valid}=1", formula)


def _of_coefficient(fit: LeastSquares, part: str, places: list[int]) -> str:
    place = places[0]
    if part == "vif":
        return fit.inflation(place + (not fit.design.origin))
    if max(places) >= len(fit.powers):
        return "NA()"
    t = f"{fit.coef(place)}/{fit.sd(place)}"
    formulas = {
        "coef": fit.coef(place),
        "sd": fit.sd(place),
        "cov": fit.cov(place, places[-1]),
        "t": t,
        "p": f"2*NORMSDIST(-ABS({t}))" if fit.points.absolute else f"TDIST(ABS({t}),{fit.dof},2)",
    }
    return only_if(f"{max(places)}<{fit.size}", formulas[part])


def _sum(fit: LeastSquares, part: str) -> str:
    """The letters of a sum's name say its factors. Those of sxx and its like are taken about their means."""
    letters, points = part.removeprefix("sum_").removeprefix("s"), fit.points
    weight = [fit.root_weight] * 2 if "w" in letters else [points.used]
    columns = {"x": points.x[0], "y": points.y}
    if not part.startswith("sum_"):
        for letter, column in columns.items():
            mean = fit.sheet.cell(f"{part}_mean_{letter}", f"{dot(*weight, column)}/{dot(*weight)}")
            columns[letter] = combine(lambda value, mean=mean: f"{value}-{mean}", column)
    return dot(*weight, *(columns[letter] for letter in letters if letter != "w"))


def _statistic(analysis: Analysis, part: str) -> str:
    fit, settings = analysis.fit, analysis.settings
    match part:
        case "n" | "dof" | "s" | "ss_total" | "ss_residual" | "ss_regression":
            return str(getattr(fit, part))
        case "r":
            sign = f"SIGN({fit.coef(len(fit.powers) - 1)})*" if analysis.fitting.is_line else ""
            return f"{sign}SQRT({fit.ss_regression}/{fit.ss_total})"
        case "f":
            return f"{fit.ss_regression}/{fit.model_dof}/({fit.ss_residual}/{fit.dof})"
        case "q2":
            return _q2(fit)
        case "r0":
            return fit.r0(settings.alpha)
        case "f_critical":
            return fit.f_critical(settings.alpha)
        case "k":
            return f'IF({settings.rule}="chauvenet",{chauvenet_limit(fit)},IF({settings.rule}="3sigma",3,NA()))'
        case "worst":
            v = fit.plain_residuals.all
            return f"MAX(MAX({v}),-MIN({v}))/{fit.s}"
        case "has_weights":
            return f"IF({fit.weight_sum}={fit.n},0,1)"
        case "model":
            return f"1+{fit.design.highest_on or 0}"
    raise KeyError(part)


def _q2(fit: LeastSquares) -> str:
    """1 − PRESS/S, with S about the mean. A point whose leverage is 1 cannot be predicted from the others."""
    v, h = fit.residuals.values, fit.residuals.leverage
    mean = fit.mean("q2_mean", fit.points.y)
    press = dot(combine(lambda v, h: f"({v}/(1-{h}))^2", v, h))
    about_mean = dot(combine(lambda w, y: f"({w}*({y}-{mean}))^2", fit.root_weight, fit.points.y))
    alone = dot(combine(lambda h: f"1*({h}>=1-1E-12)", h))
    return only_if(f"{alone}=0", f"1-(1-{fit.is_exact})*{press}/{about_mean}")
