"""A lab's results: how a lab file describes them, and how a report works them out and states them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from xlfit.core.formula import Binary, Call, Formula, Name, Node, on_paper
from xlfit.core.rounding import figure
from xlfit.labs.constants import U_OF
from xlfit.labs.lab import Lab
from xlfit.labs.propagation import Budget, Component
from xlfit.labs.schema import NEEDS_ONE, TAKEN, Section, is_number
from xlfit.labs.sections import (
    QUANTITY,
    RESULT,
    STATED,
    UNCERTAINTY,
    VALUE,
    Chapter,
    Item,
    Piece,
    Question,
    Result,
    Styled,
    Table,
    Value,
)
from xlfit.steps.model import Ref, Source, Step, conditions, formula, known
from xlfit.steps.words import Case, Digits, Equation, Filled, FirstOf, Named, PerUnit, Spaced, Stated, Words
from xlfit.text import Text, listing

MOST_RESULTS = 8
_KEYS = ("symbol", "name", "unit", "formula", "accepted", "plausible", "digits", "format", "percent_error")

_NO_ANGLE = Text("is for a result whose unit is °.", "只适用于单位为 ° 的结果。")
_RANGE = Text("two numbers, the lower first", "两个数，小的在前")
_NUMBER_OR_FORMULA = Text("a number or a formula", "一个数或公式")

_FACTOR = Text("Coverage", "包含因子")
_INPUT, _CONTRIBUTION = Text("Input q", "输入量 q"), Text("Contribution", "不确定度分量")
_WITH_COVARIANCE = Text(
    ": the contributions in quadrature, with the covariance of those from one table.",
    "：各分量按方和根合成，并计入同一表所得各量的协方差。",
)
_ACCEPTED = Text("The accepted value of {symbol} is ", "{symbol} 的公认值为 ")
_DIFFERS = Text(". The result differs from it by {{{n}_off}} %", "，测量结果与它相差 {{{n}_off}} %")
_IN_US = Text(", or {{{n}_off_us}} u", "，即 {{{n}_off_us}} u")
_IMPLAUSIBLE = Text(
    "{symbol} is implausible: this lab should give {low} to {high}{unit}. Check the readings and their units. ",
    "{symbol} 不合理：本实验的结果应在 {low} 至 {high}{unit} 之间。请检查读数及其单位。",
)
_ERROR = Text("Percent error of {symbol}", "{symbol} 的百分误差")
_RELATIVE = Text(", relative uncertainty ", "，相对不确定度 ")
_STATED = Text("Stated {symbol}", "{symbol} 的结果表示")

COVERAGE = FirstOf((Case(conditions("coverage<1"), Filled("P = {coverage}")),), Filled("k = {coverage}"))


def read_results(
    lab: Lab, parameters: Collection[str], earlier: Collection[str], functions: Mapping[str, tuple[int, int]] | None
) -> list[Result]:
    """The results that the lab file lists. Each may use the `parameters`, the `earlier` symbols and those before it.

    The `functions` take the lab's columns.
    """
    for symbol in {constant.symbol for constant in lab.constants} & set(parameters):
        raise lab.keys.fault("constants", TAKEN.format(symbol=symbol))
    sections = lab.keys.sections("results", _KEYS, MOST_RESULTS)
    columns = [column.symbol for column in (*lab.columns, *lab.calculated)]
    results: list[Result] = []
    used: set[str] = set()
    for section in sections:
        section.need("symbol")
        usable = list(dict.fromkeys([*parameters, *earlier, *(result.symbol for result in results)]))
        law = section.checked("formula", section.parsed("formula", functions=functions), [*usable, *columns], ())
        used.update(law.names)
        results.append(_result(section, law.tree, usable))
    if sections and parameters and not used & set(parameters):
        raise sections[-1].fault("formula", NEEDS_ONE.format(known=listing(parameters)))
    return results


def _result(section: Section, law: Node, usable: Sequence[str]) -> Result:
    symbol, name, unit = section.string("symbol", 20), section.text("name"), section.string("unit", 30)
    in_minutes, asks_error = section.option("format", ["dms"]) is not None, section.flag("percent_error")
    if in_minutes and unit != "°":
        raise section.fault("format", _NO_ANGLE)
    if asks_error:
        section.need("accepted")
    digits = section.whole("digits", 1, 10) or Result.digits
    ends = section.get("plausible", _RANGE, _is_range)
    plausible = (float(ends[0]), float(ends[1])) if ends else None
    return Result(symbol, name, unit, law, _accepted(section, usable), plausible, digits, in_minutes, asks_error)


def _accepted(section: Section, usable: Sequence[str]) -> Node | None:
    value = section.get("accepted", _NUMBER_OR_FORMULA, lambda value: is_number(value) or isinstance(value, str))
    if isinstance(value, str):
        return section.formula("accepted", (), usable).tree
    return None if value is None else formula(repr(float(value))).tree


def _is_range(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(is_number, value)) and value[0] < value[1]


def comparison_steps(result: Result, accepted: Formula) -> Iterator[Step]:
    """How far a result lies from its accepted value."""
    n = result.value
    yield Step(f"{n}_accepted", formula=accepted)
    label = _ERROR.format(symbol=result.symbol)
    yield Step(f"{n}_error", label, formula(f"100*ABS({n}-{n}_accepted)/ABS({n}_accepted)"))
    yield Step(f"{n}_off", formula=formula(f"ROUND({n}_error,2)"))
    yield Step(f"{n}_off_us", formula=formula(f"ROUND(ABS({n}-{n}_accepted)/{result.sd},1)") if result.sd else None)


def derivation(result: Result, in_steps: Formula, budget: Budget) -> Iterator[Piece]:
    """How a result and its uncertainty are worked out: a line for one uncertain input, and a table for several."""
    symbol, there, rows = result.symbol, known(result.value), budget.rows
    if isinstance(in_steps.tree, Name) and len(budget.components) == 1:
        return
    numbers = None if isinstance(in_steps.tree, Name) else in_steps
    law = None if result.law == Name(symbol) else result.law
    yield Styled(Equation(symbol, law, numbers, result.value), "text", lines=1 + (len(in_steps.names) > 3))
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
        yield Table((1.4, 1, 1, 2, 2), (_INPUT, VALUE, "u(q)", f"∂{symbol}/∂q", _CONTRIBUTION), cells)
        in_quadrature = None if budget.covaries else formula(f"SQRT({'+'.join(f'{row.share}^2' for row in rows)})")
        total = Equation(f"u({symbol})", None, in_quadrature, result.sd), _WITH_COVARIANCE if budget.covaries else ""
        yield Styled(Case(there, total), "text", lines=1 + (len(rows) > 4))
    if len(budget.components) > 1 and any(component.dof for component in budget.components):
        yield _separate_working(result, budget.components)


def _separate_working(result: Result, components: Sequence[Component]) -> Styled:
    """U = √((t·uA)² + (k·uB)²) with the numbers put in, where the course combines the two types in that way."""
    n = result.value
    estimated = range(1, 1 + sum(bool(component.dof) for component in components))
    terms = {f"(t{place}*uA{place})^2": f"(t_{n}_{place}*type_a_{n}_{place})^2" for place in estimated}
    if len(estimated) == 1:
        terms = {"(t*uA)^2": terms.popitem()[1]}
    if len(estimated) < len(components):
        terms["(k*uB)^2"] = f"(normal_factor*type_b_{n})^2"
    law, numbers = (formula(f"SQRT({'+'.join(each)})") for each in (terms, terms.values()))
    equation = Equation(f"U({result.symbol})", law.tree, numbers, result.expanded)
    return Styled(Case(conditions("coverage<1", "combine=2", f"{n}={n}"), equation), "text", lines=1 + len(terms) // 3)


def results_table(results: Sequence[Result], prefix: str | None) -> Table:
    """The stated results. Their cells form the blocks `result`, `result_sd` and `stated`, with any `prefix`."""
    value, sd, stated = ("" if prefix is None else prefix + name for name in ("result", "result_sd", "stated"))
    rows: list[list[Item]] = [
        [
            result.heading,
            Value(result.value, block=value),
            Value(result.sd, block=sd) if result.sd else Styled("", "value", block=sd),
            Value(result.factor, "0.00") if result.sd else "",
            Styled(Named(result.stated) if result.stated else "", "strong", block=stated),
        ]
        for result in results
    ]
    return Table((2.4, 1, 1, 1, 2), (QUANTITY, VALUE, UNCERTAINTY, _FACTOR, STATED), rows)


def comparisons(results: Sequence[Result]) -> Iterator[Styled]:
    """Each result beside its accepted value, if it has one."""
    for result in results:
        if result.accepted:
            gap = Filled(_DIFFERS.format(n=result.value)), Filled(_IN_US.format(n=result.value))
            words = accepted_value(result, Filled(f"{{{result.value}_accepted}}")), gap, Text(".", "。")
            yield Styled(Case(known(f"{result.value}_off"), words), "text")


def accepted_value(result: Result, number: Words = "") -> Words:
    """With no `number`, an accepted value that is a formula is left as that."""
    assert result.accepted
    shown: Words = on_paper(result.accepted)
    if number:
        shown = (shown, " = ", number) if Formula.of(result.accepted).names else number
    return _ACCEPTED.format(symbol=result.symbol), shown, Spaced(result.unit)


@dataclass(frozen=True)
class InMinutes(Source):
    """The words `3602.4 ± 0.6`, for a number of `minutes`, as `60°02.4′ ± 0.6′`.

    Where they have a power of ten, since the uncertainty is large, the words `in_degrees` stand instead.
    """

    minutes: Words
    in_degrees: Words

    def value(self, working: Any) -> str:
        parts = re.fullmatch(r"(-?)(\d+)([^×]*)", working.text(self.minutes))
        if not parts:
            return str(working.text(self.in_degrees))
        degrees, minutes = divmod(int(parts[2]), 60)
        return f"{parts[1]}{degrees}°{minutes:02}{parts[3].replace(' ±', '′ ±')}′"

    def plain(self, cells: Any) -> str:
        text = cells.words(self.minutes)
        end = f'FIND(".",SUBSTITUTE({text}," ",".")&".")'
        sign, whole = f'IF(LEFT({text})="-","-","")', f"ABS(VALUE(LEFT({text},{end}-1)))"
        rest = f'SUBSTITUTE(MID({text},{end},99)," ±","′ ±")'
        angle = f'{sign}&INT({whole}/60)&"°"&TEXT(MOD({whole},60),"00")&{rest}&"′"'
        return f'IF(ISERROR(FIND("×",{text})),{angle},{cells.words(self.in_degrees)})'


def stated_texts(result: Result, may_be_exact: bool) -> dict[Ref, Words]:
    """The words that state a result: with its uncertainty, or to its own digits where it has none."""
    n = result.value
    exact = Case(known(n), (Digits(n, result.digits), Spaced(result.unit)))
    words: Words = Stated(n, result.expanded, result.unit) if result.sd else exact
    if result.sd and may_be_exact:
        words = FirstOf((Case(conditions(f"{result.sd}=0"), exact),), words)
    if not result.in_minutes:
        return {result.stated: words}
    angle = InMinutes(Named(f"{n}_in_minutes"), Named(f"{n}_in_degrees"))
    return {result.stated: angle, f"{n}_in_minutes": Stated(f"{n}_minutes", f"{n}_minutes_u"), f"{n}_in_degrees": words}


def stated_in_full(result: Result) -> Words:
    """A result with its coverage and its relative uncertainty, if it has an uncertainty."""
    if not result.sd:
        return Named(result.stated)
    relative = Case(conditions(f"{result.relative}<99.5"), (_RELATIVE, Digits(result.relative, 2), " %"))
    coverage = Case(conditions(f"{result.sd}>0"), (Text("  (", "（"), COVERAGE, relative, Text(")", "）")))
    return Named(result.stated), coverage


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
    asked = Question(f"result_{n}", result.value, "value", symbol, "result", index, result.unit, result=result)
    yield replace(asked, live="result", alias=result.aliases[0])
    if result.sd:
        sd = replace(asked, key=f"result_sd_{n}", step=result.sd, kind="uncertainty", label=U_OF.format(symbol=symbol))
        yield replace(sd, entry="result_sd", live="result_sd", alias=result.aliases[1])
    live, label = "stated" if result.stated else "", _STATED.format(symbol=symbol)
    yield replace(asked, key=f"stated_{n}", kind="stated", label=label, entry="answer_stated", live=live)
    if result.asks_error:
        label = _ERROR.format(symbol=symbol)
        yield Question(f"error_{n}", f"{result.value}_error", "value", label, f"answer_error_{n}", unit="%")


def results_asked(results: Sequence[Result], questions: Sequence[Question]) -> Chapter:
    """An exercise's cells for the answers to those of its `questions` that are about the results."""
    numbers = (VALUE, UNCERTAINTY) if any(result.sd for result in results) else (VALUE,)
    rows: list[list[Item]] = []
    errors: list[Table] = []
    for result in results:
        value, *sd, stated = (question for question in questions if question.result is result)
        no_sd = [Styled("", "value", block="result_sd")] * (len(numbers) - 1 - len(sd))
        rows.append([result.heading, value, *sd, *no_sd, stated])
        for error in (question for question in questions if question.step == f"{result.value}_error"):
            words = accepted_value(result), Text(". ", "。"), PerUnit(error.label, "%")
            errors.append(Table((5.4, 2), (), [[words, error]]))
    shares = (3.4, *[2 / len(numbers)] * len(numbers), 2)
    return Chapter(RESULT, [Table(shares, (QUANTITY, *numbers, STATED), rows), *errors])
