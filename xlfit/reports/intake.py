"""Filling a report from a table: which of its columns is which of the lab's."""

import re
from collections.abc import Sequence
from dataclasses import replace

from xlfit import tables
from xlfit.errors import InputError
from xlfit.printable import printable
from xlfit.reports.example import by_rows
from xlfit.reports.lab import MAX_COLUMNS, MAX_ROWS, REPLICATES, SAMPLES, Column, Lab, Quantity
from xlfit.reports.labfile import parse_lab
from xlfit.reports.report import Report
from xlfit.reports.start import filled
from xlfit.tables.units import other_multiple, same_unit
from xlfit.text import LANGS, Text, listing
from xlfit.values import Cell

_COUNTER = re.compile(r"#|n[or]?\.?|i|id|index|number|row|run|trial|point|序号|编号|次数|测量次数", re.IGNORECASE)
_SAMPLE = re.compile(r"sample|unknown|样品|试样", re.IGNORECASE)

_UNCLEAR = Text(
    "{source}: the lab needs the columns {needed}, but the file's numbers are in {found}. "
    "Give it just those, in that order, or head them with those symbols.",
    "{source}：本实验需要 {needed} 各列，而文件中的数值列是 {found}。"
    "请只保留所需的列并按此顺序排列，或用这些符号作列标题。",
)
_OTHER_UNIT = Text(
    "{source}: column {label} is in {given}, but the lab takes {symbol} in {wanted}. Convert it, or mend its heading.",
    "{source}：{label} 列的单位是 {given}，而本实验中 {symbol} 的单位是 {wanted}。请换算数据或改正列标题。",
)
_OUT_OF_RANGE = Text(
    "{place} is {value:g}, which {symbol} cannot be in this lab.",
    "{place}是 {value:g}，超出了本实验中 {symbol} 的取值范围。",
)
_TOO_MANY = Text("{source}: a report has room for at most {most} {what}.", "{source}：报告最多容纳 {most} {what}。")
_ROWS, _COLUMNS, _SAMPLES = Text("rows", "行"), Text("columns", "列"), Text("samples", "个样品")
_READINGS = Text("readings of {label}", "个 {label} 的读数")
_TAKEN = Text("Columns taken: {pairs}.", "所用的列：{pairs}。")


def with_table(report: Report, table: tables.Table, source: str) -> tuple[Report, Text]:
    """The report with the table's readings, and words that say which column became what."""
    lab = report.lab
    entries, apart = _read_apart(lab, table, source)
    free = [
        column
        for column in table.numeric
        if column not in apart
        and not (_COUNTER.fullmatch(column.heading) and column.counts_rows and not _claims(lab, table, column))
    ]
    if lab.general and lab.method == "regression":
        lab = _widened(lab, len(free), source)
    pairs = list(zip(lab.columns, _matched(lab, table, free, source), strict=True))
    columns = [_readings(wanted, column, source) for wanted, column in pairs]
    if len(columns[0]) > MAX_ROWS:
        raise InputError(_TOO_MANY.format(source=source, most=MAX_ROWS, what=_ROWS))
    entries["data"] = by_rows(columns)
    if lab.general:
        entries["column_names"] = [
            wanted.name[report.lang] if column.name in ("", wanted.symbol) else printable(column.name)
            for wanted, column in pairs
        ]
        entries["column_units"] = [printable(column.unit) or wanted.unit for wanted, column in pairs]
    if lab.label.en and (words := [column.texts() for column in table.columns if column not in table.numeric]):
        entries["labels"] = [printable(", ".join(filter(None, row))) for row in zip(*words, strict=True)]
    taken = listing((f"{wanted.symbol} ← {column.label}" for wanted, column in pairs), most=MAX_COLUMNS)
    return filled(replace(report, lab=lab), entries), _TAKEN.format(pairs=taken)


def _read_apart(lab: Lab, table: tables.Table, source: str) -> tuple[dict[str, Sequence[Cell]], list[tables.Column]]:
    """The readings of constants and of unknown samples, and the columns that held them."""

    def few(column: tables.Column, most: int) -> list[Cell]:
        values: list[Cell] = [value for value in column.numbers().tolist() if value == value]
        if len(values) > most:
            raise InputError(_TOO_MANY.format(source=source, most=most, what=_READINGS.format(label=column.label)))
        return values + [None] * (most - len(values))

    entries: dict[str, Sequence[Cell]] = {}
    used = []
    for number, constant in enumerate(lab.constants, 1):
        for column in table.numeric[len(lab.columns) :]:
            if column.name == constant.symbol:
                _check_unit(constant, column, source)
                entries[f"constant_{number}"] = few(column, constant.readings)
                used.append(column)
    if lab.method == "calibration":
        used = [column for column in table.numeric[len(lab.columns) :] if _SAMPLE.match(column.heading)]
        if len(used) > SAMPLES:
            raise InputError(_TOO_MANY.format(source=source, most=SAMPLES, what=_SAMPLES))
        entries["samples"] = [value for column in used for value in few(column, REPLICATES)]
    return entries, used


def _widened(lab: Lab, count: int, source: str) -> Lab:
    """The regression with an x for every column but one."""
    if count > MAX_COLUMNS:
        raise InputError(_TOO_MANY.format(source=source, most=MAX_COLUMNS, what=_COLUMNS))
    symbols = [*(f"x{number}" for number in range(1, max(count, 2))), "y"]
    return parse_lab({**lab.definition, "columns": [{"symbol": symbol} for symbol in symbols]}, lab.source)


def _headed(wanted: Column, table: tables.Table) -> tables.Column | None:
    headings = [
        wanted.symbol,
        *wanted.headings,
        *(text[lang] for text in (wanted.label, wanted.name) for lang in LANGS),
    ]
    return next(filter(None, map(table.find, headings)), None)


def _claims(lab: Lab, table: tables.Table, column: tables.Column) -> bool:
    """Whether a column that looks like row numbers may be readings after all."""
    return len(table.numeric) <= (2 if lab.general else len(lab.columns)) or any(
        column.heading == wanted.symbol for wanted in lab.columns
    )


def _matched(lab: Lab, table: tables.Table, free: Sequence[tables.Column], source: str) -> list[tables.Column]:
    """For each of the lab's columns the one so headed, or else the only one in its unit, or else the next left."""
    left, found = list(free), {}
    for wanted in lab.columns:
        if (column := _headed(wanted, table)) in left:
            found[wanted.symbol] = left.pop(left.index(column))
    for wanted in lab.columns:
        alike = [column for column in left if wanted.unit and same_unit(column.unit, wanted.unit)]
        rivals = [other for other in lab.columns if other.unit == wanted.unit and other.symbol not in found]
        if len(alike) == 1 and rivals == [wanted]:
            found[wanted.symbol] = left.pop(left.index(alike[0]))
    if len(found) < len(lab.columns) != len(found) + len(left):
        needed, there = (
            listing(names, most=20) for names in ([c.symbol for c in lab.columns], [c.label for c in free])
        )
        raise InputError(_UNCLEAR.format(source=source, needed=needed, found=there))
    return [found.get(wanted.symbol) or left.pop(0) for wanted in lab.columns]


def _check_unit(wanted: Quantity, column: tables.Column, source: str) -> None:
    unit_alone = column.heading != wanted.symbol and other_multiple(column.heading, wanted.unit)
    given = column.heading if unit_alone else column.unit
    if given and wanted.unit and not same_unit(given, wanted.unit):
        facts = {"label": column.label, "given": given, "symbol": wanted.symbol, "wanted": wanted.unit}
        raise InputError(_OTHER_UNIT.format(source=source, **facts))


def _readings(wanted: Column, column: tables.Column, source: str) -> list[Cell]:
    """A column's numbers, held to the limits that the report's own cells would set."""
    _check_unit(wanted, column, source)
    values: list[float] = column.numbers().tolist()
    for index, value in enumerate(values):
        if (wanted.least is not None and value < wanted.least) or (wanted.most is not None and value > wanted.most):
            raise InputError(_OUT_OF_RANGE.format(place=column.place(index), value=value, symbol=wanted.symbol))
    return [value if value == value else None for value in values]
