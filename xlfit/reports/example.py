"""A lab's example, as entries for its input cells."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from xlfit.reports.lab import MAX_ROWS, REPLICATES, SAMPLES, Entries, Lab
from xlfit.reports.schema import TEXTS, Section, is_number, is_text
from xlfit.text import Lang, Text
from xlfit.values import Cell

_NUMBERS = Text("a list of at most {most} numbers", "最多 {most} 个数组成的列表")
_SAMPLES = Text(
    f"at most {SAMPLES} lists of at most {REPLICATES} numbers", f"最多 {SAMPLES} 个列表，每个最多 {REPLICATES} 个数"
)
_UNEVEN = Text("has {count} readings, but {other} has {wanted}.", "有 {count} 个数据，而 {other} 有 {wanted} 个。")


def by_rows(columns: Iterable[Sequence[Cell]]) -> list[Cell]:
    return [cell for row in zip_longest(*columns) for cell in row]


def example_entries(lab: Lab, lang: Lang) -> Entries:
    keys = ["note", "readings"] + ["names", "units"] * lab.general + ["labels"] * bool(lab.label.en)
    top = Section(lab.definition, lab.definition, lab.source)
    example = top.section("example", keys + ["samples"] * (lab.method == "calibration"))
    symbols = [column.symbol for column in lab.columns]
    readings = example.section("readings", symbols + [constant.symbol for constant in lab.constants])

    def numbers(symbol: str, most: int) -> list[Cell]:
        return readings.items(symbol, _NUMBERS.format(most=most), is_number, most)

    columns = [numbers(symbol, MAX_ROWS) for symbol in symbols]
    for symbol, column in zip(symbols, columns, strict=True):
        if len(column) != len(columns[0]):
            raise readings.fault(symbol, _UNEVEN.format(count=len(column), other=symbols[0], wanted=len(columns[0])))
    samples = example.items("samples", _SAMPLES, _are_replicates, SAMPLES)
    names, units = example.section("names", symbols), example.section("units", symbols)
    entries: dict[str, Sequence[Cell]] = {
        "data": by_rows(columns),
        "notes": [example.text("note", 200)[lang]],
        "labels": example.items("labels", TEXTS, is_text, MAX_ROWS),
        "samples": [cell for sample in samples for cell in sample + [None] * (REPLICATES - len(sample))],
        "column_names": [names.text(column.symbol)[lang] or column.name[lang] for column in lab.columns],
        "column_units": [units.string(column.symbol, 30) or column.unit for column in lab.columns],
    }
    for number, constant in enumerate(lab.constants, 1):
        if constant.symbol in readings.values:
            entries[f"constant_{number}"] = numbers(constant.symbol, constant.readings)
    return entries


def _are_replicates(item: object) -> bool:
    return isinstance(item, list) and len(item) <= REPLICATES and all(map(is_number, item))
