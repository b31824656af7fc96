"""A report before it is a workbook: the lab, the language, and what stands in the input cells.

A workbook says which report it is: a hidden cell, its stamp, holds the lab's definition and the rest as JSON.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import PurePath
from typing import Any

from xlfit.cells.numerals import read_angle
from xlfit.errors import InputError
from xlfit.labs.experiment import Experiment, Part, declared
from xlfit.labs.lab import MAX_ROWS, CellLaw, Entries, Lab
from xlfit.labs.labfile import parse_lab
from xlfit.labs.profile import SETTINGS, Profile, parse_profile
from xlfit.labs.schema import NUMBERS, TEXTS, is_number, is_text, one_or_more
from xlfit.labs.sections import Field
from xlfit.steps.words import Named, Ratio, Words, divided
from xlfit.text import LANGS, Lang, Text
from xlfit.values import Cell
from xlfit.workbook import Book
from xlfit.workbook.address import column_letters
from xlfit.workbook.sheet import CellFormula

_UNEVEN = Text("has {count} readings, but {other} has {wanted}.", "有 {count} 个数据，而 {other} 有 {wanted} 个。")

STAMP, PLACES = "xlfit_report", "xlfit_places"
_CELL = re.compile(r"(?<![\w.])\$?[A-Za-z]{1,3}\$?[0-9]+(?![\w(])")
_PLACE = re.compile(r"\(ROWS\((.+)\)-([02])\)\*COLUMNS\((.+)\)")
# Release 0.1.0 wrote format 1, which has no `name`. Release 0.2.0 wrote format 2, whose labs have no parts, and whose
# portable reports make other checks. Both are otherwise read as they are.
FORMAT = 3
_LONGEST_CELL = 32_767
# The defined names that a report has. A student's own, which may span whole columns, are left unread.
_OWN_NAME = re.compile(
    r"(data|labels|notes|samples|form)(_\w+)?|result|stated|error_bars"
    r"|(answer|band|choice|column|constant|fit|limits?|own|profile|quantity|report|result|sample|section|student|y\d)_\w+"
)

_TOO_LONG = Text("{source} has too much text for a workbook to carry.", "{source} 的文字太多，无法存入工作簿。")
_NOT_A_REPORT = Text("This is not a workbook from “xlfit new”.", "这不是由“xlfit new”生成的工作簿。")
_NEWER = Text("This workbook is from a newer xlfit.", "此工作簿由更新版本的 xlfit 生成。")


@dataclass(frozen=True)
class Report:
    """An input that `entries` does not name takes its default. `rows` is the length of a lab's only table."""

    lab: Lab
    lang: Lang
    exercise: bool
    rows: int
    entries: Entries
    is_example: bool = False

    @property
    def experiment(self) -> Experiment:
        return declared(self.lab, self.exercise)

    def readings_of(self, part: Lab) -> list[list[Cell]]:
        """The block `data`, a list for each column."""
        cells, count = list(self.entries.get(part.cells("data"), ())), len(part.columns)
        return [cells[start::count] for start in range(count)]

    def rows_of(self, part: Lab) -> int:
        """A part has the rows that its lab file gives it, or as many as its readings need."""
        return max([part.rows, *map(len, self.readings_of(part))]) if part.id else self.rows

    @property
    def profile(self) -> Profile:
        """The settings in the workbook's own cells. One that is not valid raises an InputError."""
        cells = {key: next(iter(self.entries.get(f"profile_{key}", ())), None) for key in SETTINGS}
        given = {key: value for key, value in cells.items() if value is not None}
        return parse_profile(given, self.lab.source, self.experiment.usual_profile)

    def with_profile(self, profile: Profile) -> "Report":
        return replace(self, entries={**self.entries, **profile.entries})

    def filled(self, entries: Entries) -> "Report":
        """The report with these entries, and with room for all their readings."""
        rows = len(entries.get("data", ())) // max(1, len(self.lab.columns))
        return replace(self, rows=max(self.rows, rows), entries=entries, is_example=False)

    def typed(self, field: Field) -> str:
        cells = self.entries.get(field.group, ())
        return str(cells[field.index] or "") if field.index < len(cells) else field.default[self.lang]

    def unit(self, unit: Words) -> str:
        """A unit or a name as text. In a general lab it is made of what the student typed."""
        match unit:
            case Named(name, default):
                return self.typed(self.experiment.fields[name]) or default
            case Ratio(above, below):
                return divided(self.unit(above), self.unit(below))
        return str(unit)


def by_rows(columns: Iterable[Sequence[Cell]]) -> list[Cell]:
    return [cell for row in zip_longest(*columns) for cell in row]


def blank_report(lab: Lab, lang: Lang = "en", exercise: bool = False) -> Report:
    return Report(parse_lab(_without_answers(lab.definition, exercise), lab.source), lang, exercise, lab.rows, {})


def example_report(lab: Lab, lang: Lang = "en", exercise: bool = False) -> Report:
    report = blank_report(lab, lang, exercise) if exercise else Report(lab, lang, exercise, lab.rows, {})
    parts = declared(lab).parts
    entries = {name: cells for part in parts for name, cells in _example_entries(part, lang).items()}
    return replace(report.filled(entries), is_example=True)


def _without_answers(definition: Mapping[str, Any], exercise: bool) -> dict[str, Any]:
    """The book's figures belong to the book's readings, and in an exercise the accepted values would be the answers.

    An exercise that asks for the percent error must give the accepted value.
    """
    kept = without(definition, "book")
    if exercise and "results" in kept:
        kept["results"] = [each if each.get("percent_error") else without(each, "accepted") for each in kept["results"]]
    if "parts" in kept:
        kept["parts"] = [_without_answers(part, exercise) for part in kept["parts"]]
    return kept


def without(table: Mapping[str, Any], unwanted: str) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key != unwanted}


def _example_entries(part: Part, lang: Lang) -> Entries:
    lab, method = part.lab, part.method
    keys = ["note", "readings", *method.example_keys]
    if lab.general:
        keys += ["names", "units"]
    if lab.label.en:
        keys.append("labels")
    example = lab.keys.section("example", keys)
    symbols = [column.symbol for column in lab.columns]
    readings = example.section("readings", symbols + [constant.symbol for constant in lab.constants])
    readings = replace(readings, values={symbol: one_or_more(given) for symbol, given in readings.values.items()})

    def numbers(symbol: str, most: int) -> list[Cell]:
        cells = readings.items(symbol, NUMBERS.format(most=most), _is_reading, most)
        return [cell if isinstance(cell, str) else float(cell) for cell in cells]

    columns = [numbers(symbol, MAX_ROWS) for symbol in symbols]
    for symbol, column in zip(symbols, columns, strict=True):
        if len(column) != len(columns[0]):
            raise readings.fault(symbol, _UNEVEN.format(count=len(column), other=symbols[0], wanted=len(columns[0])))
    names, units = example.section("names", symbols), example.section("units", symbols)
    entries: dict[str, Sequence[Cell]] = {
        "data": by_rows(columns),
        "notes": [example.text("note", 200)[lang]],
        "labels": example.items("labels", TEXTS, is_text, MAX_ROWS),
        "column_names": [names.text(column.symbol)[lang] or column.name[lang] for column in lab.columns],
        "column_units": [units.string(column.symbol, 30) or column.unit for column in lab.columns],
        **method.example_entries(example),
    }
    entries = {lab.cells(name): cells for name, cells in entries.items()}
    for constant in lab.constants:
        if constant.symbol in readings.values:
            entries[f"constant_{constant.number}"] = numbers(constant.symbol, constant.readings)
    return entries


def _is_reading(item: object) -> bool:
    return is_number(item) or (isinstance(item, str) and read_angle(item) is not None)


class NewerFormat(InputError):
    """The workbook is from a later release."""


@dataclass(frozen=True)
class Stamp:
    """`name` is that of a built-in lab, such as "young", or of a lab file, such as "young.toml"."""

    format: int
    name: str
    lang: Lang
    exercise: bool
    rows: int
    definition: Mapping[str, Any]


def stamp_text(report: Report) -> str:
    lab = report.lab
    definition = without(lab.definition, "example")
    if lab.parts:
        definition["parts"] = [without(part.definition, "example") for part in lab.parts]
    facts = {
        "format": FORMAT,
        "name": PurePath(lab.source).name,
        "lang": report.lang,
        "exercise": report.exercise,
        "rows": report.rows,
        "lab": definition,
    }
    text = json.dumps(facts, ensure_ascii=False, separators=(",", ":"))
    if len(text) > _LONGEST_CELL:
        raise InputError(_TOO_LONG.format(source=lab.source))
    return text


def named_cells(book: Book, name: str) -> list[Cell]:
    """The stored values of a defined name, row by row; none if there is no such name."""
    area = book.area(name)
    return [cell for row in book.grid(area) for cell in row] if area else []


def read_stamp(book: Book) -> Stamp:
    try:
        facts = json.loads(str(named_cells(book, STAMP)[0]))
        version, lang, exercise, rows, lab = (facts[key] for key in ("format", "lang", "exercise", "rows", "lab"))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(_NOT_A_REPORT) from None
    if version not in range(1, FORMAT + 1):
        raise NewerFormat(_NEWER)
    if lang not in LANGS or type(rows) is not int or not 0 < rows <= MAX_ROWS or not isinstance(lab, dict):
        raise InputError(_NOT_A_REPORT)
    if version == 2 and lab.get("method") == "curve" and isinstance(lab.get("fit", {}), dict):
        lab["fit"] = {"sigma": "none", **lab.get("fit", {})}  # which the built-in lab now has as "auto"
    return Stamp(version, str(facts.get("name", "")), lang, bool(exercise), rows, lab)


def names_in_place(book: Book) -> Book:
    """The workbook with the name of each input back on the cells that its page shows and its formulas read.

    A name goes along with cells that are cut and pasted, and misses a row that is inserted at the end of a table. So
    the hidden sheet has a formula beside each name, with its rows and its columns as ranges that nobody can cut.
    """
    listed, places = book.area(PLACES), {}
    for row in range(listed.top, listed.bottom + 1) if listed else ():
        assert listed
        sheet = book.sheets[listed.sheet]
        formula = sheet.formulas.get((row, listed.right))
        found = _PLACE.fullmatch(formula.text if formula else "")
        if found and (rows := book.area(found[1])) and (columns := book.area(found[3])):
            ends = int(found[2]) // 2
            area = columns._replace(top=rows.top + ends, bottom=rows.bottom - ends)
            places[sheet.values.get((row, listed.left))] = f"{found[1].rpartition('!')[0]}!{area.ref}"
    return replace(book, names=tuple(each._replace(text=places.get(each.name, each.text)) for each in book.names))


def read_entries(book: Book) -> Entries:
    """What now stands in a report's named cells: its inputs, its answers and its results."""
    book = names_in_place(book)
    entries = {name.name: named_cells(book, name.name) for name in book.names if _OWN_NAME.fullmatch(name.name)}
    return entries | {"formula": _own_formulas(book)} if book.area("own_inputs") else entries


def _own_formulas(book: Book) -> list[Cell]:
    """The student's formula in each of its cells, with REF for any cell that is not one of those above it."""
    area, inputs = book.area("formula"), book.area("own_inputs")
    if not (area and inputs):
        return []
    sheet = book.sheets[area.sheet]
    rows = [row for row, column in inputs.positions() if (row, column) in sheet.formulas]

    def law(typed: CellFormula) -> CellLaw:
        letters = column_letters(typed.origin[1])
        above = {f"{letters}{fixed}{row}": f"q{n}" for n, row in enumerate(rows, 1) for fixed in ("", "$")}
        return CellLaw(_CELL.sub(lambda cell: above.get(cell[0], "REF"), typed.text.replace("_xlfn.", "")))

    return [law(sheet.formulas[at]) if at in sheet.formulas else sheet.values.get(at) for at in area.positions()]


def read_report(book: Book) -> Report:
    """The report in a workbook, by the workbook's own account of its lab."""
    stamp = read_stamp(book)
    lab = parse_lab(stamp.definition, stamp.name or STAMP)
    return Report(lab, stamp.lang, stamp.exercise, stamp.rows, read_entries(book))
