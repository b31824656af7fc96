"""Filling a report from a table: which of its columns is which of the lab's."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlfit.core.arrays import Floats
from xlfit.errors import InputError
from xlfit.labs.experiment import declared
from xlfit.labs.lab import MAX_COLUMNS, MAX_ROWS, Constant, Lab, LabColumn, Quantity, Room
from xlfit.labs.labfile import parse_lab, resized
from xlfit.labs.report import Report, by_rows, read_report
from xlfit.printable import printable
from xlfit.tables import DataColumn, DataTable
from xlfit.text import LANGS, Text, listing, sentences
from xlfit.units import conversion, other_multiple, split_multiple
from xlfit.values import Cell
from xlfit.workbook.book import Book

_SAMPLE = re.compile(r"sample|unknown|样品|试样", re.IGNORECASE)
# Headings for the uncertainty of y. Among the variables of a regression, only those that name y are taken so.
_DOUBT = r"(σ|sigma|sd|std\.?\s*dev|err(or)?|unc(ertainty)?|不确定度|标准差|误差)"
_SIGMA_OF_Y = re.compile(rf"({_DOUBT}|u|δ|delta|d)[ _-]?(of )?\(?y\)?|y[ _-]?的?{_DOUBT}", re.IGNORECASE)
_SIGMA = re.compile(rf"{_DOUBT}|[uσ]\(.+\)", re.IGNORECASE)

_UNCLEAR = Text(
    "{source}: the lab needs the columns {needed}, but the file's numbers are in {found}. "
    "Give it just those, in that order, or head them with those symbols.",
    "{source}：本实验需要 {needed} 各列，而文件中的数值列是 {found}。"
    "请只保留所需的列并按此顺序排列，或用这些符号作列标题。",
)
_UNHEADED = Text(
    "{source}: this lab has several parts, so every column of a part needs its heading: {headings}.",
    "{source}：本实验分为几个部分，因此每个部分的各列都要有列标题：{headings}。",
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
_TAKEN, _UNUSED = (
    Text("Columns taken: {pairs}.", "所用的列：{pairs}。"),
    Text("Not used: {labels}.", "未用的列：{labels}。"),
)


def with_table(report: Report, table: DataTable, source: str) -> tuple[Report, Text]:
    """The report with the table's readings, and words that say which column became what."""
    lab, numeric = report.lab, table.numeric
    if lab.parts:
        return _with_headed_columns(report, table, source)
    # The columns of constants and of samples come after the lab's own.
    further = [column for column in numeric[len(lab.columns) :] if not column.role]
    constants = [(each, found) for each in lab.constants if (found := _headed(each, table)) and found in further]
    samples = [each for each in further if report.experiment.whole.method.takes_samples and _SAMPLE.match(each.heading)]
    apart = [*samples, *(column for _, column in constants)]
    free = [column for column in numeric if column not in apart and not _numbers_rows(lab, table, column)]
    replicates = [_present(column.numbers()) for column in samples]

    sigma = _sigma_among(lab, free)
    room = Room(len(free) - bool(sigma), bool(sigma), len(samples), max(map(len, replicates), default=0))
    lab = _with_room(lab, room, sigma, source)
    report = replace(report, lab=lab)
    pairs = list(zip(lab.columns, _matched(lab, table, free, sigma, source), strict=True))
    if not pairs and not constants:
        raise _unclear(lab.constants, free, source)
    entries = _table_entries(report, pairs, source)
    entries |= _constant_entries(constants, source)
    entries |= report.experiment.whole.method.sample_entries(replicates, [printable(column.name) for column in samples])
    if lab.label.en and (words := [column.texts() for column in table.columns if column not in numeric]):
        entries["labels"] = [printable(", ".join(filter(None, row))) for row in zip(*words, strict=True)]

    return report.filled(entries), _told(lab, [*pairs, *constants], free, source)


def _with_headed_columns(report: Report, table: DataTable, source: str) -> tuple[Report, Text]:
    """With several parts, only its heading says which column is which: `x`, or `x_spring` where two have an x."""
    lab = report.lab
    entries: dict[str, Sequence[Cell]] = {}
    taken: list[tuple[Quantity, DataColumn]] = []
    for part in lab.parts:
        others = [each for other in lab.parts if other is not part for each in other.columns]
        pairs = [
            (wanted, found)
            for wanted in part.columns
            if (found := table.find(part.cells(wanted.symbol)) or _headed(wanted, table))
            and (found.name == part.cells(wanted.symbol) or all(_headed(each, table) != found for each in others))
        ]
        if not pairs:
            continue
        if len(pairs) < len(part.columns):
            raise _unheaded(lab, source)
        named = [
            (replace(wanted, headings=(*wanted.headings, part.cells(wanted.symbol))), found) for wanted, found in pairs
        ]
        own = _table_entries(replace(report, lab=part), named, source)
        while own["data"] and own["data"][-len(pairs) :] == [None] * len(pairs):  # the other tables are longer
            own["data"] = own["data"][: -len(pairs)]
        entries |= {part.cells(name): cells for name, cells in own.items()}
        taken += named
    free = [column for column in table.numeric if all(column != found for _, found in taken)]
    constants = [(each, found) for each in lab.all_constants if (found := _headed(each, table)) and found in free]
    if not taken and not constants:
        raise _unheaded(lab, source)
    entries |= _constant_entries(constants, source)
    return report.filled(entries), _told(lab, [*taken, *constants], table.numeric, source)


def _unheaded(lab: Lab, source: str) -> InputError:
    headings = [part.cells(column.symbol) for part in lab.parts for column in part.columns]
    return InputError(_UNHEADED.format(source=source, headings=listing(headings, most=len(headings) or 1)))


def with_earlier(report: Report, book: Book, source: str) -> Report:
    """The report with all that was typed into an earlier one of the same lab, the answers apart."""
    earlier = read_report(book)
    if earlier.lab.title != report.lab.title:
        raise InputError(_OTHER_LAB.format(source=source))
    answers = {name for question in report.experiment.questions for name in (question.entry, question.live)}
    return report.filled({name: cells for name, cells in earlier.entries.items() if name not in answers})


def _constant_entries(constants: Sequence[tuple[Constant, DataColumn]], source: str) -> dict[str, Sequence[Cell]]:
    entries: dict[str, Sequence[Cell]] = {}
    for constant, column in constants:
        entries[f"constant_{constant.number}"] = values = _present(_converted(constant, column, source))
        if len(values) > constant.readings:
            what = _READINGS.format(label=column.label)
            raise InputError(_TOO_MANY.format(source=source, most=constant.readings, what=what))
    return entries


def _told(lab: Lab, taken: Sequence[tuple[Quantity, DataColumn]], offered: Sequence[DataColumn], source: str) -> Text:
    """Which column became what, and which were left."""
    said = [_TAKEN.format(pairs=listing((_account(lab, *pair, source) for pair in taken), most=2 * MAX_COLUMNS))]
    if unused := [column.label for column in offered if column not in (found for _, found in taken)]:
        said.append(_UNUSED.format(labels=listing(unused)))
    return sentences([*(note for _, column in taken for note in column.notes), *said])


def takes_series(report: Report, series: DataTable) -> bool:
    """Whether the x and y of a workbook's own chart are all that the lab would take from the table around them."""
    lab, around = report.lab, DataTable.of(series.region)
    has_samples = report.experiment.whole.method.takes_samples and any(
        _SAMPLE.match(column.heading) for column in around.numeric
    )
    has_constants = any(_headed(constant, around) for constant in lab.constants)
    if has_samples or has_constants or not len(lab.columns) == len(series.columns) == 2:
        return False
    return lab.general or all(_headed(wanted, series) for wanted in lab.columns)


def with_sigma(lab: Lab, sigma: str | float) -> Lab:
    """A general lab with a named weighting, or with one uncertainty for every y."""
    if not lab.general:
        raise InputError(_NO_SIGMA.format(source=lab.source, label=f"--sigma {sigma}"))
    return parse_lab({**lab.definition, "fit": {**lab.definition.get("fit", {}), "sigma": sigma}}, lab.source)


def _table_entries(
    report: Report, pairs: Sequence[tuple[LabColumn, DataColumn]], source: str
) -> dict[str, Sequence[Cell]]:
    lab = report.lab
    if lab.general:
        # A general lab takes its units from the headings, but uncertainties must be in the unit of their y.
        units = [printable(column.unit) or wanted.unit for wanted, column in pairs]
        if _is_sigma(lab, lab.columns[-1]):
            units[-1] = units[-2]
            pairs = [*pairs[:-1], (replace(pairs[-1][0], unit=units[-1]), pairs[-1][1])]
    columns = [_readings(lab, wanted, column, source) for wanted, column in pairs]
    if columns and len(columns[0]) > MAX_ROWS:
        raise InputError(_TOO_MANY.format(source=source, most=MAX_ROWS, what=_ROWS))
    entries: dict[str, Sequence[Cell]] = {"data": by_rows(columns)}
    if lab.general:
        entries["column_units"] = [wanted.unit or unit for (wanted, _), unit in zip(pairs, units, strict=True)]
        entries["column_names"] = [
            wanted.name[report.lang] if column.name in ("", wanted.symbol) else printable(column.name)
            for wanted, column in pairs
        ]
    return entries


def _present(values: Floats) -> list[float]:
    present: list[float] = values[~np.isnan(values)].tolist()
    return present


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


def _with_room(lab: Lab, room: Room, sigma: DataColumn | None, source: str) -> Lab:
    if lab.general and room.variables + room.sigma > MAX_COLUMNS:
        raise InputError(_TOO_MANY.format(source=source, most=MAX_COLUMNS, what=_COLUMNS))
    roomy = resized(lab, room)
    if sigma and sigma.role and not any(_is_sigma(roomy, column) for column in roomy.columns):
        raise InputError(_NO_SIGMA.format(source=source, label=sigma.label))
    return roomy


def _names_of(wanted: Quantity) -> list[str]:
    headings = wanted.headings if isinstance(wanted, LabColumn) else ()
    return [wanted.symbol, *headings, *(text[lang] for text in (wanted.label, wanted.name) for lang in LANGS)]


def _headed(wanted: Quantity, table: DataTable) -> DataColumn | None:
    """The column whose heading names the quantity, or else a multiple of it such as 50T."""
    multiples = (column for column in table.numeric if split_multiple(column.name)[1] == wanted.symbol)
    return next(filter(None, map(table.find, _names_of(wanted))), None) or next(multiples, None)


def _numbers_rows(lab: Lab, table: DataTable, column: DataColumn) -> bool:
    """Whether a column merely numbers the rows. One that looks so may be readings after all, if they have no unit."""
    if column.role or not column.is_counter:
        return False
    needed = len(table.numeric) <= (2 if lab.general else len(lab.columns))
    needed = needed and not all(wanted.unit for wanted in lab.columns)
    return not needed and all(column.heading != wanted.symbol for wanted in lab.columns)


def _matched(
    lab: Lab, table: DataTable, free: Sequence[DataColumn], sigma: DataColumn | None, source: str
) -> list[DataColumn]:
    """For each of the lab's columns the one chosen, or so headed, or alone in its unit, or else the next left."""
    left: list[DataColumn] = list(free)
    found: dict[str, DataColumn] = {}

    def take(wanted: LabColumn, column: DataColumn | None) -> None:
        if column and column in left and wanted.symbol not in found:
            found[wanted.symbol] = left.pop(left.index(column))

    measured = [wanted for wanted in lab.columns if not _is_sigma(lab, wanted)]
    for wanted in lab.columns:
        if wanted not in measured:
            take(wanted, sigma)
    # A chart may have the lab's quantities on either axis, so there the headings and the units decide.
    chosen = [] if table.is_charted and not lab.general else free
    for wanted, column in zip(measured, [column for column in chosen if column.role == "x"], strict=False):
        take(wanted, column)
    for wanted, column in zip(measured[::-1], [column for column in chosen[::-1] if column.role == "y"], strict=False):
        take(wanted, column)
    for wanted in lab.columns:
        take(wanted, _headed(wanted, table))
    for wanted in lab.columns:
        alike = [column for column in left if wanted.unit and column.unit and conversion(column.unit, wanted.unit)]
        rivals = [each for each in lab.columns if each.symbol not in found and conversion(each.unit, wanted.unit)]
        if len(alike) == 1 and rivals == [wanted]:
            take(wanted, alike[0])
    if len(found) < len(lab.columns) != len(found) + len(left):
        raise _unclear(lab.columns, free, source)
    for wanted in lab.columns:
        if wanted.symbol not in found:
            take(wanted, left[0])
            if found[wanted.symbol].name.casefold() in _calculated_names(lab):
                label = found[wanted.symbol].label
                raise InputError(_OTHER_QUANTITY.format(source=source, label=label, symbol=wanted.symbol))
    return [found[wanted.symbol] for wanted in lab.columns]


def _calculated_names(lab: Lab) -> set[str]:
    """What the x and y that the lab calculates are called. A column so headed holds no reading."""
    calculated = [series for fitting in declared(lab).fittings for series in fitting.inputs if series.formula]
    names = [series.symbol for series in calculated if isinstance(series.symbol, str)]
    names += [series.heading[lang] for series in calculated if isinstance(series.heading, Text) for lang in LANGS]
    return {name.casefold() for name in names if name}


def _unclear(needed: Sequence[Quantity], free: Sequence[DataColumn], source: str) -> InputError:
    symbols, labels = [each.symbol for each in needed], [column.label for column in free]
    return InputError(_UNCLEAR.format(source=source, needed=listing(symbols, most=20), found=listing(labels, most=20)))


# The numbers


def _factor(wanted: Quantity, column: DataColumn, source: str) -> float:
    """What turns a column's numbers into the lab's quantity in the lab's unit: 1/50 for `50T/s`, or 10 for cm to mm."""
    multiple, name = split_multiple(column.name)
    is_own_name = any(name.casefold() == each.casefold() for each in _names_of(wanted))
    # A heading such as T², 1/T or ln T is another quantity, even with no unit to show it.
    pattern = (
        rf"{re.escape(wanted.symbol)}\s*(\^|\*\*|[²³⁻]).*|(1\s*/|√|ln|lg|log|sqrt)\s*\(?{re.escape(wanted.symbol)}\)?"
    )
    if not is_own_name and (multiple != 1 or re.fullmatch(pattern, name)):
        raise InputError(_OTHER_QUANTITY.format(source=source, label=column.label, symbol=wanted.symbol))
    unit_alone = column.heading != wanted.symbol and other_multiple(column.heading, wanted.unit)
    given = column.heading if unit_alone and not column.holds_times else column.unit
    factor = conversion(given, wanted.unit) if given and wanted.unit else 1.0
    if factor is None or not multiple:
        facts = {"label": column.label, "given": given, "symbol": wanted.symbol, "wanted": wanted.unit}
        raise InputError(_OTHER_UNIT.format(source=source, **facts))
    return factor / multiple


def _is_free(lab: Lab, wanted: Quantity) -> bool:
    """Whether a column may hold any quantity in any unit, as those of a general lab may."""
    general = (column.keys for part in (lab, *lab.parts) if part.general for column in part.columns)
    return isinstance(wanted, LabColumn) and not wanted.unit and any(keys is wanted.keys for keys in general)


def _converted(wanted: Quantity, column: DataColumn, source: str) -> Floats:
    factor, values = _factor(wanted, column, source), column.numbers()
    # Fifteen digits drop the binary noise of the product, so that 1.234 m is shown as 1234 mm.
    return values if factor == 1 else np.array([float(f"{value * factor:.15g}") for value in values.tolist()])


def _account(lab: Lab, wanted: Quantity, column: DataColumn, source: str) -> str:
    factor = 1.0 if _is_free(lab, wanted) else _factor(wanted, column, source)
    return f"{wanted.symbol} ← {column.label}" + ("" if factor == 1 else f" × {factor:g}")


def _readings(lab: Lab, wanted: LabColumn, column: DataColumn, source: str) -> list[Cell]:
    """A column's numbers, held to the limits that the report's own cells would set."""
    if _is_sigma(lab, wanted):
        wanted = replace(wanted, headings=(*wanted.headings, column.name))
    values = column.numbers() if _is_free(lab, wanted) else _converted(wanted, column, source)
    least, most = -np.inf if wanted.least is None else wanted.least, np.inf if wanted.most is None else wanted.most
    for index in np.flatnonzero((values < least) | (values > most)).tolist():
        raise InputError(_OUT_OF_RANGE.format(place=column.place(index), value=values[index], symbol=wanted.symbol))
    return [None if np.isnan(value) else value for value in values.tolist()]
