"""The quantities outside the table: the mean of each, and its uncertainty of type A and of type B (GUM, 4.2 and 4.3).

The Nth has the input cells `constant_N` and `limit_N`, and the steps `value_N`, `type_a_N`, `type_b_N` and `u_N`.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlfit.core.checks import examine
from xlfit.core.findings import check_findings
from xlfit.core.linear import fit_linear
from xlfit.core.sample import Sample
from xlfit.labs.lab import DISTRIBUTIONS, Constant, Lab, LabColumn, Quantity
from xlfit.labs.propagation import Component, Estimate, Known
from xlfit.labs.schema import TAKEN
from xlfit.labs.sections import QUANTITY, VALUE, Entry, Item, Question, Styled, Table, Value
from xlfit.steps.model import CellRef, Source, Step, Summary, conditions, formula, known
from xlfit.steps.words import PerUnit, Words
from xlfit.text import LANGS, Text

_ACROSS = 6
_DIVISORS_SHOWN = {"uniform": "√3", "normal": "3", "triangular": "√6"}

MEAN, TYPE_A = Text("Mean", "平均值"), Text("Type A: s/√n", "A 类：s/√n")
MEAN_OF, U_OF = Text("Mean of {symbol}", "{symbol} 的平均值"), Text("u({symbol})", "u({symbol})")
TYPE_A_OF = Text("Type A of {symbol}", "{symbol} 的 A 类分量")
_TYPE_B_OF = Text("Type B of {symbol}", "{symbol} 的 B 类分量")
TYPE_B, COMBINED = Text("Type B: Δ/{divisor}", "B 类：Δ/{divisor}"), "u = √(A² + B²)"
LIMIT, _LIMIT_OF = Text("Error limit Δ", "误差限 Δ"), Text("Error limit of {label}", "{label} 的误差限")
_COMMON = Text("Instrument’s error, common to all rows", "仪器误差（各行共有）")
_REPEATS = Text("Repeated readings", "各次读数")
_LIMITS = Text("Error limits, added in quadrature", "各项误差限（按方和根合成）")
_READINGS_OF = Text("Readings of {symbol}", "{symbol} 的各次读数")
_LIMITS_OF = Text("Limits of {symbol}", "{symbol} 的各项误差限")
# Repeated readings stand side by side, and not in rows.
_ROW, _READING = Text("Check row", "行："), Text("Check reading", "次读数：")
_COLON = Text(": ", "：")


@dataclass(frozen=True)
class FarReadings(Source):
    """What the first of the standard checks says of the repeated readings in the cells `entry`, if anything."""

    entry: CellRef
    label: Text

    def value(self, working: Any) -> Text | str:
        readings = working.measured.typed[self.entry]
        places = np.flatnonzero(~np.isnan(readings))
        sample = Sample(readings[places], np.empty((len(places), 0)), rows=places + 1)
        found = check_findings(examine(fit_linear(sample), fit_linear))
        words = (self.label[lang] + _COLON[lang] + found[lang].replace(_ROW[lang], _READING[lang]) for lang in LANGS)
        return Text(*(f"{each} " for each in words)) if found.en else ""

    def plain(self, cells: Any) -> str:
        found, lang = cells.far_readings(self.entry), cells.lang
        words = f'SUBSTITUTE({found},"{_ROW[lang]}","{_READING[lang]}")'
        return f'IF({found}="","",{cells.quote(self.label[lang] + _COLON[lang])}&{words}&" ")'


def declare_constants(lab: Lab, found: Known) -> dict[str, Step]:
    """The steps of a lab's own constants, which are added to what is `found`."""
    for constant in lab.constants:
        n, symbol = constant.number, constant.symbol
        if symbol in found.symbols:
            raise lab.keys.fault("constants", TAKEN.format(symbol=symbol))
        found.symbols[symbol] = f"value_{n}"
        if not constant.exact:
            type_a = [Component(formula(f"type_a_{n}"), f"dof_of_{n}")] if constant.readings > 1 else []
            found.add(Estimate(symbol, f"value_{n}", f"u_{n}", (Component(formula(f"type_b_{n}")), *type_a)), {})
    return {step.name: step for constant in lab.constants for step in constant_steps(constant)}


def constant_questions(constant: Constant, steps: Mapping[str, Step]) -> Iterator[Question]:
    n = constant.number
    if constant.readings > 1:
        yield Question.about(steps[f"value_{n}"], constant.unit, f"mean_{n}")
    for name in () if constant.exact else ("type_a", "type_b", "u"):
        yield Question.about(steps[f"{name}_{n}"], constant.unit)


def constant_steps(constant: Constant) -> Iterator[Step]:
    n, symbol = constant.number, constant.symbol
    readings = (f"constant_{n}",)
    yield Step(f"value_{n}", MEAN_OF.format(symbol=symbol), source=Summary("AVERAGE", readings), symbol=symbol)
    if constant.exact:
        return
    yield Step(f"count_{n}", source=Summary("COUNT", readings), kind="count")
    if constant.readings > 1:
        yield Step(f"spread_{n}", source=Summary("STDEV", readings), kind="uncertainty")
    type_a = f"spread_{n}/SQRT(count_{n})" if constant.readings > 1 else "0"
    yield Step(f"type_a_{n}", TYPE_A_OF.format(symbol=symbol), formula(type_a), kind="uncertainty")
    yield from type_b_steps(constant, str(n))
    combined = formula(f"SQRT(type_a_{n}^2+type_b_{n}^2)")
    yield Step(f"u_{n}", U_OF.format(symbol=symbol), combined, kind="uncertainty")
    yield Step(f"dof_of_{n}", formula=formula(f"count_{n}-1"), kind="count", when=conditions(f"count_{n}>1"))


def type_b_steps(quantity: Quantity, n: str) -> Iterator[Step]:
    """From the input cells `limit_N` to the step `type_b_N`."""
    yield Step(f"limits_squared_{n}", source=Summary("SUMSQ", (f"limit_{n}",)))
    yield Step(f"whole_limit_{n}", formula=formula(f"SQRT(limits_squared_{n})"))
    type_b = formula(f"whole_limit_{n}/SQRT({round(DISTRIBUTIONS[quantity.distribution] ** 2)})")
    label = _TYPE_B_OF.format(symbol=quantity.symbol)
    yield Step(f"type_b_{n}", label, type_b, kind="uncertainty", when=known(f"value_{n}"))


def limit_table(columns: Sequence[LabColumn], exercise: bool) -> Table:
    """Each instrument's limits, which bound an error that is common to the rows of its column. 0 is an empty cell."""
    most = max(len(column.limits) for column in columns)
    rows: list[list[Item]] = []
    for column in columns:
        n, label = f"column_{column.number}", _LIMIT_OF.format(label=column.label)
        cells = [Entry(f"limit_{n}", label, column.limits if any(column.limits) else (), least=0)] * len(column.limits)
        divisor = Styled(_DIVISORS_SHOWN[column.distribution], "value")
        rows.append([PerUnit(column.label, column.unit), *cells, *[""] * (most - len(cells)), divisor])
        rows[-1] += [] if exercise else [Value(f"type_b_{n}")]
    heads: list[Text | str] = [_COMMON, *[LIMIT] * most, "C", TYPE_B.format(divisor="C")]
    return Table((), heads[: len(rows[0])], rows)


def constant_tables(constants: Sequence[Constant]) -> list[Table]:
    """The repeated readings and the lists of limits under headings of their own, and then a row for each quantity."""
    repeats = [(_READINGS_OF, each, [_readings(each)] * each.readings) for each in constants if each.readings > 1]
    limits = [(_LIMITS_OF, each, [_limits(each)] * len(each.limits)) for each in constants if len(each.limits) > 1]
    tables = [_lists(title, lists) for title, lists in ((_REPEATS, repeats), (_LIMITS, limits)) if lists]
    if all(constant.exact for constant in constants):
        return [Table((5.4, 2), (QUANTITY, VALUE), [_row(constant, False)[:2] for constant in constants])]
    divisors = {_DIVISORS_SHOWN[constant.distribution] for constant in constants if constant.limits} or {"√3"}
    mixed = len(divisors) > 1
    type_b = TYPE_B.format(divisor="C" if mixed else min(divisors))
    heads: list[Words] = [QUANTITY, VALUE, LIMIT, *(["C"] if mixed else []), TYPE_A, type_b, COMBINED]
    shares = (2.4 if mixed else 3, *[1] * (len(heads) - 1))
    return [*tables, Table(shares, heads, [_row(constant, mixed) for constant in constants])]


def _readings(constant: Constant) -> Entry:
    given = () if constant.value is None or constant.readings > 1 else (constant.value,)
    needed = min(2, constant.readings)
    return Entry(f"constant_{constant.number}", constant.label, given, needed, decimals=constant.decimals)


def _limits(constant: Constant) -> Entry:
    return Entry(f"limit_{constant.number}", _LIMIT_OF.format(label=constant.label), constant.limits, least=0)


def _lists(title: Text, lists: Sequence[tuple[Text, Constant, list[Entry]]]) -> Table:
    """Lists of input cells under the numbers 1, 2, 3, …. A long list fills several rows of the same length."""
    rows: list[list[Item]] = []
    for label, constant, cells in lists:
        lines = math.ceil(len(cells) / _ACROSS)
        across = math.ceil(len(cells) / lines)
        row: list[Item] = [*cells[:across], *[""] * (_ACROSS - across)]
        rows.append([PerUnit(label.format(symbol=constant.symbol), constant.unit), *row])
        rows += [["", *row]] * (lines - 1)
    return Table((), (title, *map(str, range(1, _ACROSS + 1))), rows)


def _row(constant: Constant, show_divisor: bool) -> list[Item]:
    n = constant.number
    row: list[Item] = [PerUnit(constant.label, constant.unit)]
    row.append(Value(f"value_{n}") if constant.readings > 1 else _readings(constant))
    if constant.exact:
        return [*row, *[""] * (4 + show_divisor)]
    row.append(Value(f"whole_limit_{n}") if len(constant.limits) > 1 else _limits(constant))
    if show_divisor:
        row.append(Styled(_DIVISORS_SHOWN[constant.distribution], "value"))
    return [*row, Value(f"type_a_{n}"), Value(f"type_b_{n}"), Value(f"u_{n}")]
