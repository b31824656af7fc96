"""The results: how each follows from the fit, its uncertainty, and the statement rounded as the course wants."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from xlfit.reports.calc import Calc, joined, term, when
from xlfit.reports.lab import Lab, Outcome
from xlfit.reports.notation import in_cell, on_paper
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import QUANTITY, VALUE, figure, per_unit, unit_of
from xlfit.text import Text

RESULT, UNCERTAINTY = Text("Result", "结果"), Text("Uncertainty u", "不确定度 u")
_FACTOR, STATED = Text("Coverage", "包含因子"), Text("Stated result", "结果表示")
_BUDGET = (
    Text("Input q", "输入量 q"),
    VALUE,
    Text("u(q)", "u(q)"),
    Text("∂{symbol}/∂q", "∂{symbol}/∂q"),
    Text("Contribution", "不确定度分量"),
)
_SINGLE = "u({symbol}) = |∂{symbol}/∂{name}|·u({name}) = {slope} × {sd} = {u}"
_COVARIANCE = Text(
    "u({symbol}) = {u}: the contributions in quadrature, with the covariance of the fitted parameters.",
    "u({symbol}) = {u}：各分量按方和根合成，并计入拟合参数的协方差。",
)
_ACCEPTED = Text(
    "The accepted value of {symbol} is {accepted}{unit}. The result differs from it by {percent} %, or {times} u.",
    "{symbol} 的公认值为 {accepted}{unit}，测量结果与它相差 {percent} %，即 {times} u。",
)
# A column of LSQ_PROPAGATE's budget.
_SENSITIVITY = 4


@dataclass(frozen=True)
class Estimate:
    """Formulas for a value, its standard uncertainty, and that uncertainty's degrees of freedom."""

    value: str
    sd: str
    dof: str = "[dof]"


def unit_of_result(lab: Lab, outcome: Outcome) -> str:
    """A unit such as `{y}` or `{y}/{x}` is made of the units of x, y or the columns that it names."""
    known = {f"{{{column.symbol}}}": column for column in lab.columns} | {"{x}": lab.x, "{y}": lab.y}
    pieces = outcome.unit.split("/", 1)
    if not all(piece in known for piece in pieces):
        return outcome.unit
    units = [unit_of(lab, known[piece]) for piece in pieces]
    if len(units) == 1 or not units[1]:
        return units[0]
    y, x = map(term, units)
    simple = f'ISERROR(FIND("/",SUBSTITUTE(SUBSTITUTE({x},"·","/")," ","/")))'
    return Calc(f'IF({x}="",{y},IF({y}="","1",{y})&"/"&IF({simple},{x},"("&{x}&")"))')


def label_of_result(page: Page, lab: Lab, outcome: Outcome) -> str:
    return per_unit(outcome.label[page.lang], unit_of_result(lab, outcome))


def rounded(value: str, u: str, unit: str = "") -> Calc:
    return Calc(f"LSQ_FORMAT({value},{u},{term(unit)},[profile_digits],[profile_rounding])")


def write_results(page: Page, lab: Lab, estimates: Sequence[Estimate], labels: Sequence[str] = ()) -> None:
    """The table of results. Its cells are `result_N`, `result_sd_N` and `stated_N`, counted from 1."""
    page.row(height=4)
    rows = []
    for n, (outcome, estimate) in enumerate(zip(lab.results, estimates, strict=True), 1):
        known = f"COUNT([result_{n}],[result_sd_{n}])=2"
        factor = f"IF([profile_coverage]<1,TINV(1-[profile_coverage],{estimate.dof}),[profile_coverage])"
        factor = f"IF(ISBLANK([profile_coverage]),1,IF(N([profile_coverage])<0.5,NA(),{factor}))"
        stated = rounded(f"[result_{n}]", f"[factor_{n}]*[result_sd_{n}]", unit_of_result(lab, outcome))
        rows.append(
            [
                Box(labels[n - 1] if labels else label_of_result(page, lab, outcome)),
                figure(when('[problem]=""', estimate.value), f"result result_{n}"),
                figure(when(f'[result_{n}]<>""', estimate.sd), f"result_sd result_sd_{n}"),
                Box(when(known, factor), "value", f"factor_{n}", number_format="0.00"),
                Box(when(known, stated), "strong", f"stated stated_{n}"),
            ]
        )
    page.table((2.4, 1, 1, 1, 2), (QUANTITY, VALUE, UNCERTAINTY, _FACTOR, STATED), rows)
    page.publish(result="result", result_sd="result_sd")
    for n, outcome in enumerate(lab.results, 1):
        if outcome.accepted:
            accepted = Calc(repr(outcome.accepted).upper())
            gap = f"ABS([result_{n}]-({accepted}))"
            words = page.say(
                _ACCEPTED,
                symbol=outcome.symbol,
                accepted=accepted,
                unit=f" {outcome.unit}".rstrip(),
                percent=Calc(f"ROUND(100*{gap}/ABS({accepted}),2)"),
                times=Calc(f"ROUND({gap}/[result_sd_{n}],1)"),
            )
            page.row(Box(when(f'[result_{n}]<>""', words), "text"))


def statement(page: Page, lab: Lab) -> Calc:
    """All the results in one line."""
    parts = []
    for n, outcome in enumerate(lab.results, 1):
        name = outcome.label[page.lang] if len(lab.results) < 3 else outcome.symbol
        parts += [f"{';    ' * (n > 1)}{name} = ", Calc(f"[stated_{n}]")]
    return joined(*parts)


def derive(
    page: Page, lab: Lab, parameters: Mapping[str, Estimate], covariance: Callable[[str, str], str]
) -> list[Estimate]:
    """Write how each result follows from the fit's parameters and the constants, and return its formulas."""
    inputs = dict(parameters)
    for n, constant in enumerate(lab.constants, 1):
        inputs[constant.symbol] = Estimate(f"[value_{n}]", "0" if constant.exact else f"[u_{n}]")
    estimates = []
    for n, outcome in enumerate(lab.results, 1):
        assert outcome.formula is not None
        tree, names = outcome.formula.tree, outcome.formula.names
        if outcome.formula.text.strip() in parameters:
            estimates.append(parameters[names[0]])
            continue
        used = {name: inputs[name] for name in names}
        values, sds = ([Calc(getattr(estimate, key)) for estimate in used.values()] for key in ("value", "sd"))
        call = f"LSQ_PROPAGATE({term(in_cell(tree, str, prefix=''))},{page.hidden(f'inputs_{n}', names, values, sds)}"
        fitted = [name for name in names if name in parameters]
        matrix = f",{_covariances(page, n, used, fitted, covariance)}" if len(fitted) > 1 else ""
        numbers = on_paper(tree, lambda name: f"{{{name}}}", times=" × ")
        working = page.say(f"{numbers} = {{result_{n}}}", **dict(zip(names, values, strict=True)))
        shown = joined(f"{outcome.symbol} = {on_paper(tree)}", when(f'[result_{n}]<>""', joined(" = ", working)))
        page.row(Box(shown, "text", lines=1 + (len(names) > 3)))
        _write_budget(page, n, outcome, used, f'{call},"budget")', bool(matrix))
        value = in_cell(tree, lambda name: inputs[name].value)
        estimates.append(Estimate(value, f'{call},"sd"{matrix})', _effective_dof(lab, n, names)))
    return estimates


def _covariances(
    page: Page, n: int, used: Mapping[str, Estimate], fitted: Sequence[str], covariance: Callable[[str, str], str]
) -> Calc:
    def entry(one: str, other: str) -> str | float:
        if one == other:
            return when('[problem]=""', f"{used[one].sd}^2")
        return when('[problem]=""', covariance(*sorted((one, other)))) if {one, other} <= set(fitted) else 0

    return page.hidden(f"covariance_{n}", *([entry(one, other) for other in used] for one in used))


def _write_budget(
    page: Page, n: int, outcome: Outcome, used: Mapping[str, Estimate], budget: str, covaries: bool
) -> None:
    """How the uncertainty comes about: a line for one uncertain input, and a table for several."""
    known = f'[result_{n}]<>""'
    uncertain = [
        (name, estimate, f"INDEX({budget},{place + 1},{_SENSITIVITY})", f"part_{n}_{place}")
        for place, (name, estimate) in enumerate(used.items(), 1)
        if estimate.sd != "0"
    ]
    values: dict[str, str] = {"symbol": outcome.symbol, "u": Calc(f"[result_sd_{n}]")}
    if len(uncertain) == 1:
        [(name, estimate, slope, _)] = uncertain
        words = page.say(_SINGLE, name=name, slope=Calc(f"ABS({slope})"), sd=Calc(estimate.sd), **values)
    else:
        rows = (
            [
                Box(name),
                *(figure(when(known, cell)) for cell in (estimate.value, estimate.sd)),
                figure(when(known, slope), f"{part}_slope"),
                figure(when(known, f"ABS([{part}_slope])*{estimate.sd}"), part),
            ]
            for name, estimate, slope, part in uncertain
        )
        page.table((1.4, 1, 1, 2, 2), [head.format(symbol=outcome.symbol) for head in _BUDGET], rows)
        squares = " + ".join(f"{{{part}}}²" for *_, part in uncertain)
        words = page.say(_COVARIANCE if covaries else f"u({{symbol}}) = √({squares}) = {{u}}", **values)
    page.row(Box(when(known, words), "text", lines=1 + (len(uncertain) > 4)))


def _effective_dof(lab: Lab, n: int, names: Sequence[str]) -> str:
    """Welch–Satterthwaite. The fit counts as one component, and a type B uncertainty as known exactly."""
    shares, terms = "", ""
    for number, constant in enumerate(lab.constants, 1):
        if constant.symbol in names and not constant.exact:
            share = f"[part_{n}_{names.index(constant.symbol) + 1}]/[result_sd_{n}]"
            shares += f"-({share})^2"
            if constant.readings > 1:
                type_a = f"IF([u_{number}]=0,0,{share}*[type_a_{number}]/[u_{number}])"
                terms += f"+{type_a}^4/(COUNT([constant_{number}])-1)"
    # TINV cuts the degrees of freedom to a whole number, so binary noise must not take them just below one.
    return f"IF([result_sd_{n}]=0,[dof],ROUND(1/MAX((1{shares})^2/[dof]{terms},1E-6),6))" if shares else "[dof]"
