"""A report before it is a workbook: the lab, the language, and what stands in the input cells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from xlfit.cells.numerals import read_angle
from xlfit.labs.experiment import Experiment, Part, declared
from xlfit.labs.lab import MAX_ROWS, Entries, Lab
from xlfit.labs.labfile import parse_lab
from xlfit.labs.profile import SETTINGS, Profile, parse_profile
from xlfit.labs.schema import TEXTS, is_number, is_text
from xlfit.labs.sections import Field
from xlfit.steps.words import Named, Ratio, Words, divided
from xlfit.text import Lang, Text
from xlfit.values import Cell

_NUMBERS = Text("a list of at most {most} numbers", "最多 {most} 个数组成的列表")
_UNEVEN = Text("has {count} readings, but {other} has {wanted}.", "有 {count} 个数据，而 {other} 有 {wanted} 个。")


@dataclass(frozen=True)
class Report:
    """An input that `entries` does not name takes its default. `rows` is the length of a lab's only table."""

    lab: Lab
    lang: Lang
    exercise: bool
    rows: int
    entries: Entries

    @property
    def experiment(self) -> Experiment:
        return declared(self.lab, self.exercise)

    @property
    def readings(self) -> list[list[Cell]]:
        """The block `data`, a list for each of the lab's columns."""
        return self.readings_of(self.lab)

    def readings_of(self, part: Lab) -> list[list[Cell]]:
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
        return replace(self, rows=max(self.rows, rows), entries=entries)

    def typed(self, field: Field) -> str:
        cells = self.entries.get(field.group, ())
        return str(cells[field.index] or "") if field.index < len(cells) else field.default[self.lang]

    def unit(self, unit: Words) -> str:
        """A unit as text. In a general lab it is made of those that the student typed."""
        match unit:
            case Named(name):
                return self.typed(self.experiment.fields[name])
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
    return report.filled({name: cells for part in parts for name, cells in _example_entries(part, lang).items()})


def _without_answers(definition: Mapping[str, Any], exercise: bool) -> dict[str, Any]:
    """The book's figures belong to the book's readings, and in an exercise the accepted values would be the answers."""
    kept = without(definition, "book")
    if exercise and "results" in kept:
        kept["results"] = [without(result, "accepted") for result in kept["results"]]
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

    def numbers(symbol: str, most: int) -> list[Cell]:
        cells = readings.items(symbol, _NUMBERS.format(most=most), _is_reading, most)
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
