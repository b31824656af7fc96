"""Filling a report from a table: which of its columns is which of the lab's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.errors import InputError
from xlfit.labs.experiment import declared
from xlfit.labs.lab import MAX_COLUMNS, MAX_ROWS, Lab, LabColumn, Quantity, Room
from xlfit.labs.labfile import parse_lab, resized
from xlfit.labs.report import Report, read_report
from xlfit.tables import DataColumn, DataTable
from xlfit.text import LANGS, Lang, Text, listing, printable, sentences
from xlfit.units import conversion, other_multiple, parse_unit, split_multiple
from xlfit.values import Cell
from xlfit.workbook.book import Book

_SAMPLE = re.compile(r"sample|unknown|样品|试样", re.IGNORECASE)
# Headings for the uncertainty of y. Among the variables of a regression, only those that name y are taken so.
_DOUBT = r"(σ|sigma|sd|std\.?\s*dev|err(or)?|unc(ertainty)?|不确定度|标准差|误差)"
_SIGMA_OF_Y = re.compile(rf"({_DOUBT}|u|δ|delta|d)[ _-]?(of )?\(?y\)?|y[ _-]?的?{_DOUBT}", re.IGNORECASE)
_SIGMA = re.compile(rf"{_DOUBT}|[uσ]\(.+\)", re.IGNORECASE)

_UNCLEAR = Text(
    "{source}: the lab needs the columns {needed}, but the file's numbers are in {found}. {cure}",
    "{source}：本实验需要 {needed} 各列，而文件中的数值列是 {found}。{cure}",
)
_HEAD_THEM = Text("Head each column with its symbol.", "请用这些符号作列标题。")
_OR_ORDER_THEM = Text(
    "Give it just those, in that order, or head them with those symbols.",
    "请只保留所需的列并按此顺序排列，或用这些符号作列标题。",
)
_OTHER_LAB = Text("{source} is a report of another lab.", "{source} 是另一个实验的报告。")
_OTHER_UNIT = Text(
    "{source}: column {label} is in {given}, but the lab takes {symbol} in {wanted}. Convert it, or mend its heading.",
    "{source}：{label} 列的单位是 {given}，而本实验中 {symbol} 的单位是 {wanted}。请换算数据或改正列标题。",
)
_OTHER_QUANTITY = Text(
    "{source}: column {label} is not {symbol} itself, which is what the lab takes. Convert it, or mend its heading.",
    "{source}：{label} 列不是本实验所需的 {symbol} 本身。请换算数据或改正列标题。",
)
_NO_SIGMA = Text(
    "{source}: this lab takes no weights or uncertainties, such as {label}. The labs “line” and “calibration” do.",
    "{source}：本实验不使用权重或不确定度（{label}）。“line”和“calibration”实验可以使用。",
)
_OUT_OF_RANGE = Text(
    "{place} is {value:g}, which {symbol} cannot be in this lab.",
    "{place}是 {value:g}，超出了本实验中 {symbol} 的取值范围。",
)
_TOO_MANY = Text("{source}: a report has room for at most {most} {what}.", "{source}：报告最多容纳 {most} {what}。")
_ROWS, _COLUMNS = Text("rows", "行"), Text("columns", "列")
_READINGS = Text("readings of {label}", "个 {label} 的读数")
_TAKEN = Text("Columns taken: {pairs}.", "所用的列：{pairs}。")
_UNUSED = Text("Not used: {labels}.", "未用的列：{labels}。")


def with_table(report: Report, table: DataTable, source: str) -> tuple[Report, Text]:
    """The report with the table's readings, and words that say which column became what."""
    lab, numeric, method = report.lab, table.numeric, report.experiment.whole.method
    parts = [(part, columns) for part in lab.parts if (columns := _by_heading(lab, part, table))]
    # The columns of constants and of samples come after the lab's own.
    spoken_for = numeric[: len(lab.columns)] + [column for _, columns in parts for column in columns]
    further = [column for column in numeric if column not in spoken_for and (lab.parts or not column.role)]
    constants = {each: found for each in lab.all_constants if (found := _headed(each, table)) and found in further}
    samples = [column for column in further if method.takes_samples and _SAMPLE.match(column.heading)]
    replicates = [_present(column.numbers()) for column in samples]
    free = [each for each in numeric if each not in (*samples, *constants.values()) and not _counts(lab, table, each)]

    sigma = None if lab.parts else _sigma_among(lab, free)
    room = Room(len(free) - bool(sigma), bool(sigma), len(samples), max(map(len, replicates), default=0))
    report = replace(report, lab=_with_room(lab, room, sigma, source))
    if lab.columns:
        parts = [(report.lab, _matched(report.lab, table, free, sigma))]
    if not parts and not constants:
        raise _unclear(lab, table, free)

    taken = [pair for part, columns in parts for pair in _pairs(part, columns)]
    entries = {name: cells for part, own in parts for name, cells in table_entries(part, own, report.lang).items()}
    for constant, column in constants.items():
        taken.append(_Pair(constant, column, _factor(constant, column)))
        entries[f"constant_{constant.number}"] = values = _present(taken[-1].numbers())
        _check_room(len(values), constant.readings, _READINGS.format(label=column.label), source)
    entries |= report.experiment.whole.method.sample_entries(replicates, [printable(column.name) for column in samples])
    if lab.label.en and (words := [column.texts() for column in table.columns if column not in numeric]):
        entries["labels"] = [printable(", ".join(filter(None, row))) for row in zip(*words, strict=True)]

    said = [note for pair in taken for note in pair.column.notes]
    said.append(_TAKEN.format(pairs=listing(taken, most=2 * MAX_COLUMNS)))
    if unused := [column.label for column in free if all(column != pair.column for pair in taken)]:
        said.append(_UNUSED.format(labels=listing(unused)))
    return report.filled(entries), sentences(said)


def with_earlier(report: Report, book: Book, source: str) -> Report:
    """The report with all that was typed into an earlier one of the same lab, the answers apart."""
    earlier = read_report(book)
    if earlier.lab.title != report.lab.title:
        raise InputError(_OTHER_LAB.format(source=source))
    answers = {name for question in report.experiment.questions for name in (question.entry, question.live)}
    return report.filled({name: cells for name, cells in earlier.entries.items() if name not in answers})


def takes_series(report: Report, series: DataTable) -> bool:
    """Whether the x and y of a workbook's own chart are all that the lab would take from the table around them."""
    lab, around = report.lab, DataTable.of(series.region)
    has_samples = any(_SAMPLE.match(column.heading) for column in around.numeric)
    has_constants = any(_headed(constant, around) for constant in lab.constants)
    if has_constants or (has_samples and report.experiment.whole.method.takes_samples):
        return False
    is_named = lab.general or all(_headed(wanted, series) for wanted in lab.columns)
    return is_named and len(lab.columns) == len(series.columns) == 2


def with_sigma(lab: Lab, sigma: str | float) -> Lab:
    """A general lab with a named weighting, or with one uncertainty for every y."""
    if not lab.general:
        raise InputError(_NO_SIGMA.format(source=lab.source, label=f"--sigma {sigma}"))
    return parse_lab({**lab.definition, "fit": {**lab.definition.get("fit", {}), "sigma": sigma}}, lab.source)


def _with_room(lab: Lab, room: Room, sigma: DataColumn | None, source: str) -> Lab:
    if lab.general:
        _check_room(room.variables + room.sigma, MAX_COLUMNS, _COLUMNS, source)
    roomy = resized(lab, room)
    if sigma and sigma.role and not any(_is_sigma(roomy, column) for column in roomy.columns):
        raise InputError(_NO_SIGMA.format(source=source, label=sigma.label))
    return roomy


def _check_room(count: int, most: int, what: Text, source: object) -> None:
    if count > most:
        raise InputError(_TOO_MANY.format(source=source, most=most, what=what))


# Which column is which


def _is_sigma(lab: Lab, column: LabColumn) -> bool:
    """Whether a column of the lab holds the uncertainty of each y."""
    return bool(lab.definition.get("fit", {}).get("sigma") == column.symbol)


def _sigma_among(lab: Lab, free: Sequence[DataColumn]) -> DataColumn | None:
    """The table's column with the uncertainty of each y, if it has one."""
    found = [column for column in free if column.role == "sigma"]
    if len(free) > 2:
        patterns = (_SIGMA_OF_Y, _SIGMA) if len(lab.columns) == 2 else (_SIGMA_OF_Y,)
        found += [each for pattern in patterns for each in free if not each.role and pattern.fullmatch(each.name)]
    return next(iter(found), None)


def _names_of(wanted: Quantity) -> list[str]:
    headings = wanted.headings if isinstance(wanted, LabColumn) else ()
    return [wanted.symbol, *headings, *(text[lang] for text in (wanted.label, wanted.name) for lang in LANGS)]


def _headed(wanted: Quantity, table: DataTable) -> DataColumn | None:
    """The column whose heading names the quantity, or else a multiple of it such as 50T."""
    multiples = (column for column in table.numeric if split_multiple(column.name)[1] == wanted.symbol)
    return next(filter(None, map(table.find, _names_of(wanted))), None) or next(multiples, None)


def _counts(lab: Lab, table: DataTable, column: DataColumn) -> bool:
    """Whether a column merely numbers the rows. One that looks so may be readings after all, if they have no unit."""
    has_too_few = len(table.numeric) <= (2 if lab.general else len(lab.columns))
    is_wanted = any(column.heading == each.symbol or (has_too_few and not each.unit) for each in lab.columns)
    return not column.role and not is_wanted and column.is_counter


def _by_heading(lab: Lab, part: Lab, table: DataTable) -> list[DataColumn]:
    """A part's columns, all or none. Only a heading says which is which: `x`, or `x_spring` where two have an x."""
    shared = [_headed(each, table) for other in lab.parts if other is not part for each in other.columns]
    found = [table.find(part.cells(wanted.symbol)) or _headed(wanted, table) for wanted in part.columns]
    own = [column for column in found if column and column not in shared]
    if 0 < len(own) < len(found):
        raise _unclear(lab, table, table.numeric)
    return own


def _matched(lab: Lab, table: DataTable, free: Sequence[DataColumn], sigma: DataColumn | None) -> list[DataColumn]:
    """For each of the lab's columns the one chosen, or so headed, or alone in its unit, or else the next left."""
    left: list[DataColumn] = list(free)
    found: dict[str, DataColumn] = {}

    def take(wanted: LabColumn, column: DataColumn | None) -> None:
        if column and column in left and wanted.symbol not in found:
            found[wanted.symbol] = left.pop(left.index(column))

    for wanted in lab.columns:
        take(wanted, sigma if _is_sigma(lab, wanted) else None)
    # A chart may have the lab's quantities on either axis, so there the headings and the units decide.
    if lab.general or not table.is_charted:
        measured = [wanted for wanted in lab.columns if not _is_sigma(lab, wanted)]
        for role, places in (("x", measured), ("y", measured[-1:])):
            for wanted, column in zip(places, [each for each in free if each.role == role], strict=False):
                take(wanted, column)
    for wanted in lab.columns:
        take(wanted, _headed(wanted, table))
    for wanted in lab.columns:
        alike = [column for column in left if wanted.unit and column.unit and conversion(column.unit, wanted.unit)]
        rivals = [each for each in lab.columns if each.symbol not in found and conversion(each.unit, wanted.unit)]
        if len(alike) == 1 and rivals == [wanted]:
            take(wanted, alike[0])
    missing = [wanted.symbol for wanted in lab.columns if wanted.symbol not in found]
    if missing and len(missing) != len(left):
        raise _unclear(lab, table, free)
    for symbol, column in zip(missing, left, strict=False):
        if column.name.casefold() in _calculated_names(lab):
            raise InputError(_OTHER_QUANTITY.format(source=table.path, label=column.label, symbol=symbol))
        found[symbol] = column
    return [found[wanted.symbol] for wanted in lab.columns]


def _calculated_names(lab: Lab) -> set[str]:
    """What the x and y that the lab calculates are called. A column so headed holds no reading."""
    calculated = [series for fitting in declared(lab).fittings for series in fitting.inputs if series.formula]
    names = [series.symbol for series in calculated if isinstance(series.symbol, str)]
    names += [series.heading[lang] for series in calculated if isinstance(series.heading, Text) for lang in LANGS]
    return {name.casefold() for name in names if name}


def _unclear(lab: Lab, table: DataTable, free: Sequence[DataColumn]) -> InputError:
    symbols = [part.cells(column.symbol) for part in lab.with_parts for column in part.columns]
    needed = listing(symbols or [constant.symbol for constant in lab.all_constants], most=60)
    found, cure = listing((column.label for column in free), most=20), _OR_ORDER_THEM if lab.columns else _HEAD_THEM
    return InputError(_UNCLEAR.format(source=table.path, needed=needed, found=found, cure=cure))


# The numbers


class _Pair(NamedTuple):
    """A quantity of the lab, and the table's column whose numbers times `factor` are its readings."""

    wanted: Quantity
    column: DataColumn
    factor: float

    def __str__(self) -> str:
        return f"{self.wanted.symbol} ← {self.column.label}" + ("" if self.factor == 1 else f" × {self.factor:g}")

    def numbers(self) -> Floats:
        values = self.column.numbers()
        # Fifteen digits drop the binary noise of the product, so that 1.234 m is shown as 1234 mm.
        return values if self.factor == 1 else np.array([float(f"{value * self.factor:.15g}") for value in values])


def _pairs(lab: Lab, columns: Sequence[DataColumn]) -> list[_Pair]:
    """A general lab takes any quantity in any unit, but uncertainties must be in the unit of their y."""
    pairs: list[_Pair] = []
    for wanted, column in zip(lab.columns, columns, strict=True):
        if lab.general and pairs and _is_sigma(lab, wanted) and (parse_unit(column.unit) or not column.unit):
            wanted = replace(wanted, unit=pairs[-1].wanted.unit or pairs[-1].column.unit)
        pairs.append(_Pair(wanted, column, 1.0 if lab.general and not wanted.unit else _factor(wanted, column)))
    return pairs


def _factor(wanted: Quantity, column: DataColumn) -> float:
    """What turns a column's numbers into the lab's quantity in the lab's unit: 1/50 for `50T/s`, or 10 for cm to mm."""
    multiple, name = split_multiple(column.name)
    facts = {"source": column.region.grid.path, "label": column.label, "symbol": wanted.symbol}
    # A heading such as T², 1/T or ln T is another quantity, even with no unit to show it.
    symbol = re.escape(wanted.symbol)
    is_function = re.fullmatch(rf"{symbol}\s*(\^|\*\*|[²³⁻]).*|(1\s*/|√|ln|lg|log|sqrt)\s*\(?{symbol}\)?", name)
    if (multiple != 1 or is_function) and name.casefold() not in map(str.casefold, _names_of(wanted)):
        raise InputError(_OTHER_QUANTITY.format(**facts))
    unit_alone = column.heading != wanted.symbol and other_multiple(column.heading, wanted.unit)
    given = column.heading if unit_alone and not column.holds_times else column.unit
    factor = conversion(given, wanted.unit) if given and wanted.unit else 1.0
    if factor is None or not multiple:
        raise InputError(_OTHER_UNIT.format(given=given, wanted=wanted.unit, **facts))
    return factor / multiple


def table_entries(lab: Lab, columns: Sequence[DataColumn], lang: Lang) -> dict[str, Sequence[Cell]]:
    """The readings, held to the limits that the report's own cells would set, and a general lab's headings."""
    pairs = _pairs(lab, columns)
    values = np.array([pair.numbers() for pair in pairs])
    for wanted, column, own in zip(lab.columns, columns, values, strict=True):
        for index in np.flatnonzero(wanted.refuses(own)).tolist():
            raise InputError(_OUT_OF_RANGE.format(place=column.place(index), value=own[index], symbol=wanted.symbol))
    if lab.id:  # the table of another part may be longer
        values = values[:, : max(column.filled[-1] for column in columns) + 1]
    _check_room(values.shape[1], MAX_ROWS, _ROWS, columns[0].region.grid.path)
    data = [None if np.isnan(value) else value for value in values.T.ravel().tolist()]
    entries: dict[str, Sequence[Cell]] = {lab.cells("data"): data}
    if lab.general:
        entries[lab.cells("column_units")] = [printable(wanted.unit or column.unit) for wanted, column, _ in pairs]
        entries[lab.cells("column_names")] = [
            wanted.name[lang] if column.name in ("", wanted.symbol) else printable(column.name)
            for wanted, column, _ in pairs
        ]
    return entries


def _present(values: Floats) -> list[float]:
    return [float(value) for value in values[~np.isnan(values)]]
