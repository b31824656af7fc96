"""A lab's results: how a lab file describes them, and how a report works them out and states them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from xlfit.core.formula import Binary, Call, Formula, Name, Node, on_paper
from xlfit.core.rounding import figure
from xlfit.labs.lab import Lab
from xlfit.labs.propagation import Budget
from xlfit.labs.schema import NEEDS_ONE, Section, is_number
from xlfit.labs.sections import (
    QUANTITY,
    STATED,
    UNCERTAINTY,
    VALUE,
    Item,
    Piece,
    Question,
    Result,
    Styled,
    Table,
    Value,
)
from xlfit.steps.model import Step, conditions, formula, known
from xlfit.steps.words import Case, Equation, Filled, FirstOf, Named, Words
from xlfit.text import Text, listing

MOST_RESULTS = 8

TAKEN = Text("uses {symbol}, which already stands for something else.", "所用的 {symbol} 已有别的含义。")
_RANGE = Text("two numbers, the lower first", "两个数，小的在前")
_NUMBER_OR_FORMULA = Text("a number or a formula", "一个数或公式")

_FACTOR = Text("Coverage", "包含因子")
_BUDGET_HEADS = (
    Text("Input q", "输入量 q"),
    VALUE,
    Text("u(q)", "u(q)"),
    Text("∂{symbol}/∂q", "∂{symbol}/∂q"),
    Text("Contribution", "不确定度分量"),
)
_WITH_COVARIANCE = Text(
    ": the contributions in quadrature, with the covariance of the fitted parameters.",
    "：各分量按方和根合成，并计入拟合参数的协方差。",
)
_ACCEPTED = Text("The accepted value of {symbol} is ", "{symbol} 的公认值为 ")
_DIFFERS = Text(". The result differs from it by {{{n}_off}} %", "，测量结果与它相差 {{{n}_off}} %")
_IN_US = Text(", or {{{n}_off_us}} u", "，即 {{{n}_off_us}} u")
_IMPLAUSIBLE = Text(
    "{symbol} is implausible: this lab should give {low} to {high}{unit}. Check the readings and their units. ",
    "{symbol} 不合理：本实验的结果应在 {low} 至 {high}{unit} 之间。请检查读数及其单位。",
)
_RELATIVE_NOTE = Text(", relative uncertainty {{{step}}} %", "，相对不确定度 {{{step}}} %")
_STATED, _U = Text("Stated {symbol}", "{symbol} 的结果表示"), Text("u({symbol})", "u({symbol})")

COVERAGE = FirstOf((Case(conditions("coverage<1"), Filled("P = {coverage}")),), Filled("k = {coverage}"))


def read_results(lab: Lab, parameters: Collection[str], earlier: Collection[str]) -> list[Result]:
    """The results that the lab file lists. Each may use the `parameters`, the `earlier` symbols and those before it."""
    for symbol in {constant.symbol for constant in lab.constants} & set(parameters):
        raise lab.keys.fault("constants", TAKEN.format(symbol=symbol))
    keys = ("symbol", "name", "unit", "formula", "accepted", "plausible")
    sections = lab.keys.sections("results", keys, MOST_RESULTS)
    results: list[Result] = []
    used: set[str] = set()
    for section in sections:
        section.need("symbol")
        usable = list(dict.fromkeys([*parameters, *earlier, *(result.symbol for result in results)]))
        law = section.formula("formula", usable, ())
        used.update(law.names)
        symbol, name, unit = section.string("symbol", 20), section.text("name"), section.string("unit", 30)
        results.append(Result(symbol, name, unit, law.tree, _accepted(section, usable), _plausible(section)))
    if sections and parameters and not used & set(parameters):
        raise sections[-1].fault("formula", NEEDS_ONE.format(known=listing(parameters)))
    return results


def _accepted(section: Section, usable: Sequence[str]) -> Node | None:
    value = section.get("accepted", _NUMBER_OR_FORMULA, lambda value: is_number(value) or isinstance(value, str))
    if isinstance(value, str):
        return section.formula("accepted", (), usable).tree
    return None if value is None else formula(repr(float(value))).tree


def _plausible(section: Section) -> tuple[float, float] | None:
    def is_range(value: object) -> bool:
        return isinstance(value, list) and len(value) == 2 and all(map(is_number, value)) and value[0] < value[1]

    ends = section.get("plausible", _RANGE, is_range)
    return None if ends is None else (float(ends[0]), float(ends[1]))


def comparison_steps(result: Result, accepted: Formula) -> Iterator[Step]:
    """How far a result lies from its accepted value."""
    n = result.value
    yield Step(f"{n}_accepted", formula=accepted)
    yield Step(f"{n}_off", formula=formula(f"ROUND(100*ABS({n}-{n}_accepted)/ABS({n}_accepted),2)"))
    yield Step(f"{n}_off_us", formula=formula(f"ROUND(ABS({n}-{n}_accepted)/{result.sd},1)"))


def derivation(result: Result, in_steps: Formula, budget: Budget) -> Iterator[Piece]:
    """How a result and its uncertainty are worked out: a line for one uncertain input, and a table for several."""
    if isinstance(result.law, Name) and len(budget.rows) == 1:
        return
    symbol, there, rows = result.symbol, known(result.value), budget.rows
    yield Styled(Equation(symbol, result.law, in_steps, result.value), "text", lines=1 + (len(in_steps.names) > 3))
    if len(rows) == 1:
        estimate = rows[0].estimate
        slope = Call("ABS", (Binary("/", Name(f"∂{symbol}"), Name(f"∂{estimate.symbol}")),))
        law, numbers = Binary("*", slope, Name(f"u({estimate.symbol})")), formula(f"ABS({rows[0].slope})*{estimate.sd}")
        yield Styled(Case(there, Equation(f"u({symbol})", law, numbers, result.sd)), "text")
    elif rows:
        cells: list[list[Item]] = [
            [row.estimate.symbol, *map(Value, (row.estimate.value, row.estimate.sd, row.slope, row.share))]
            for row in rows
        ]
        yield Table((1.4, 1, 1, 2, 2), [head.format(symbol=symbol) for head in _BUDGET_HEADS], cells)
        in_quadrature = None if budget.covaries else formula(f"SQRT({'+'.join(f'{row.share}^2' for row in rows)})")
        total = Equation(f"u({symbol})", None, in_quadrature, result.sd), _WITH_COVARIANCE if budget.covaries else ""
        yield Styled(Case(there, total), "text", lines=1 + (len(rows) > 4))


def results_table(results: Sequence[Result], named: bool) -> Table:
    """The stated results. Where they are `named`, their cells form the blocks `result`, `result_sd` and `stated`."""
    value, sd, stated = ("result", "result_sd", "stated") if named else ("", "", "")
    rows: list[list[Item]] = [
        [
            result.heading,
            Value(result.value, block=value),
            Value(result.sd, block=sd) if result.sd else Styled("", "value", block=sd),
            Value(result.factor, "0.00") if result.sd else "",
            Styled(Named(result.stated) if result.sd else "", "strong", block=stated),
        ]
        for result in results
    ]
    return Table((2.4, 1, 1, 1, 2), (QUANTITY, VALUE, UNCERTAINTY, _FACTOR, STATED), rows)


def comparisons(results: Sequence[Result]) -> Iterator[Styled]:
    """Each result beside its accepted value, if it has one."""
    for result in results:
        if result.accepted:
            n, law = result.value, f"{on_paper(result.accepted)} = " if Formula.of(result.accepted).names else ""
            value = Filled(f"{{{n}_accepted}}"), " " if result.unit else "", result.unit
            gap = Filled(_DIFFERS.format(n=n)), Filled(_IN_US.format(n=n))
            words = _ACCEPTED.format(symbol=result.symbol), law, value, gap, Text(".", "。")
            yield Styled(Case(known(f"{n}_off"), words), "text")


def stated_in_full(result: Result) -> Words:
    """A result with its coverage and its relative uncertainty."""
    relative = Filled(_RELATIVE_NOTE.format(step=result.relative))
    return Named(result.stated), Text("  (", "（"), COVERAGE, relative, Text(")", "）")


def implausible(result: Result) -> Iterator[Case]:
    """The caution for a result outside its plausible range."""
    if result.plausible:
        low, high = result.plausible
        unit = f" {result.unit}".rstrip() if isinstance(result.unit, str) else ""
        words = _IMPLAUSIBLE.format(symbol=result.symbol, low=figure(low), high=figure(high), unit=unit)
        yield Case(conditions(f"MIN({result.value}-({low!r}),({high!r})-{result.value})<0"), words)


def result_questions(result: Result, index: int) -> Iterator[Question]:
    """What an exercise asks about the lab's result of this `index`: its value, its uncertainty, and both as stated."""
    n, symbol = index + 1, Text(result.symbol, result.symbol) if result.law else result.full_name
    asked = Question(
        f"result_{n}", result.value, "value", symbol, "result", index, result.unit, "result", result=result
    )
    yield replace(asked, alias=result.aliases[0])
    if result.sd:
        sd = replace(asked, key=f"result_sd_{n}", step=result.sd, kind="uncertainty", label=_U.format(symbol=symbol))
        yield replace(sd, entry="result_sd", live="result_sd", alias=result.aliases[1])
    live, label = "stated" if result.sd else "", _STATED.format(symbol=symbol)
    yield replace(asked, key=f"stated_{n}", kind="stated", label=label, entry="answer_stated", live=live)
