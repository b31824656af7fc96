"""A table that has been found: its columns, their names, their places in the file and their numbers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, compress, pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfit.cells.numerals import Numeral, plain, refusal, scan_number, shown
from xlfit.core.arrays import Floats, Indices
from xlfit.errors import InputError
from xlfit.tables import notation
from xlfit.tables.grid import SAMPLE, Kind
from xlfit.tables.layout import Region
from xlfit.tables.notation import CellFault, is_clock_time
from xlfit.text import Text
from xlfit.units import conversion, other_multiple, parse_unit, split_cell, split_heading
from xlfit.values import Cell, CellError
from xlfit.workbook.address import column_letters

_COLUMNS_CONSULTED = 10  # on what a point or a comma means
_COUNTER = re.compile(r"#|n[or]\.?|id|index|number|row|run|trial|point|序号|编号|(?:测量)?次数", re.IGNORECASE)
_BEFORE_DETAILS = re.compile(r", | \(")  # as in "Temp, °F (sensor 2)"
_CLOCK = re.compile(r"|t|(?:local |utc )?time(?: of day|stamp)?|clock|(?:uhr)?zeit|hora|heure|时间|时刻", re.IGNORECASE)
_ISO_STAMP = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]+")
_DATE = re.compile(r"date|datum|fecha|日期", re.IGNORECASE)
_UNITS = re.compile(r".*(?:\b|_)(?:units?|einheit|unité|unidad)[ _0-9]*|.*单位", re.IGNORECASE)
_AC_OR_DC = re.compile(r"^[AD]C[ _]*|[ _]*[AD]C$", re.IGNORECASE)  # which a meter writes beside its unit

_LINE = Text("line {line} of the file", "文件的第 {line} 行")
_COLUMN = Text("column {letter} of the file", "文件的 {letter} 列")
_PLACE = Text("{path}: line {line}, column {letter}{heading}", "{path}：第 {line} 行 {letter} 列{heading}")
_HEADING = Text(" ({heading})", "（{heading}）")
_FAULT = Text("{place} is {shown}: {problem}", "{place}是{shown}：{problem}")
_OTHER_UNIT = Text(
    "the unit changes there from “{old}” to “{new}”. Use one unit.", "单位由“{old}”变为“{new}”，请统一。"
)
_CONVERTED = Text("The readings of {label} are converted to {unit}.", "{label} 的读数已统一换算为 {unit}。")
_DATED = Text("The times in {label} take their days from {dates}.", "{label} 中各时刻的日期取自 {dates}。")
_IN_DAYS = Text("{label} is counted in days.", "{label} 以天为单位。")


@dataclass(frozen=True, eq=False)
class DataColumn:
    """One quantity of a table, with a cell for each reading. In the file it may be a column or a row.

    Cells are read one by one, so that a faulty one can be named. A long column of a text file is first tried all at
    once, which succeeds if every cell is plain.
    """

    region: Region = field(repr=False)
    index: int  # in the region's grid
    role: str = ""  # "x", "y" or "sigma", where the column was chosen as that
    log_of: Indices | None = None  # for times that are the x of a log: the readings that have a y

    @property
    def letter(self) -> str:
        """The column's letter in a spreadsheet, or the row's number."""
        return str(self.index + 1) if self.region.grid.is_flipped else column_letters(self.index + 1)

    @cached_property
    def heading(self) -> str:
        """The heading in the file, with the unit that stands beside the numbers if it has another."""
        written = self.region.headings[self.index]
        name, unit = split_heading(written)
        return written if self._unit in ("", unit) else f"{name or self.letter} ({self._unit})"

    @property
    def name(self) -> str:
        return split_heading(self.heading)[0]

    @property
    def unit(self) -> str:
        return "d" if self.holds_times else split_heading(self.heading)[1]

    @property
    def names(self) -> list[str]:
        """All that stands over the column, both whole and without units or details."""
        texts = [self.region.grid.label(row, self.index) for row in self.region.heading_rows]
        return [part for text in texts for part in (text, split_heading(text)[0], _BEFORE_DETAILS.split(text)[0])]

    @property
    def range(self) -> str:
        """The cells of the readings, such as B2:B9."""
        return self.region.grid.range(self.region.rows, self.index, self.index)

    @property
    def counts_up(self) -> bool:
        """Whether the column is just 1, 2, 3, … or 0, 1, 2, …, with no unit."""
        texts = (self.region.grid.label(row, self.index) for row in self.region.rows)
        start = 0 if str(self.cell(0)) in ("0", "0.0") else 1
        return not self.unit and all(text == str(count) for count, text in enumerate(texts, start))

    @property
    def is_counter(self) -> bool:
        """Whether the column only numbers the readings, by its cells and by its heading."""
        return bool(_COUNTER.fullmatch(self.heading)) and self.counts_up

    def texts(self) -> list[str]:
        return [self.region.grid.label(row, self.index) for row in self.region.rows]

    @property
    def label(self) -> str:
        return self.heading or self.letter

    @cached_property
    def filled(self) -> Indices:
        """The readings, counted from 0, that have no gap here."""
        kinds = self.region.grid.kinds[:, self.index][self.region.rows]
        filled = np.flatnonzero((kinds != Kind.EMPTY) & (kinds != Kind.GAP))
        return filled if self.log_of is None else filled[np.isin(filled, self.log_of, kind="table")]

    @cached_property
    def holds_times(self) -> bool:
        """Whether most cells are dates or times."""
        kinds = self.region.grid.kinds[self.region.rows[self.filled[:SAMPLE]], self.index]
        return 2 * int((kinds == Kind.TIME).sum()) > len(kinds)

    def cell(self, reading: int) -> Cell:
        return self.region.grid.cell(self.region.rows[reading], self.index)

    def place(self, reading: int) -> Text:
        """Where a reading's cell stands in the file, in words that can begin a message."""
        grid, row = self.region.grid, self.region.rows[reading]
        letter = column_letters(grid.position(row, self.index)[1] + 1)
        heading = _HEADING.format(heading=self.heading) if self.heading else ""
        return _PLACE.format(path=grid.path, line=grid.line(row, self.index), letter=letter, heading=heading)

    def numbers(self) -> Floats:
        """NaN at a gap. A cell that is neither a number nor a gap raises an InputError that says where it is."""
        return self._reading[0]

    @property
    def notes(self) -> list[Text]:
        """What a user should know of how the cells were read."""
        return self._reading[1]

    @cached_property
    def _reading(self) -> tuple[Floats, list[Text]]:
        values, in_days = np.full(len(self.region.rows), np.nan), _IN_DAYS.format(label=self.label)
        try:
            if self.holds_times:
                values[self.filled], notes = self._days()
                return values, [*notes, in_days]
            values[self.filled] = self._plain_numbers()
            if _DATE.fullmatch(self.name) and (days := notation.packed_dates(values)) is not None:
                return days, [in_days]
            values[self.filled] *= self._factors()
        except CellFault as fault:
            raise self._explained(*fault.args) from None
        return values, [_CONVERTED.format(label=self.label, unit=self._unit)] if len(set(self._units)) > 1 else []

    def _explained(self, index: int, problem: Text | None) -> InputError:
        cell, place = self.cell(self.filled[index]), self.place(self.filled[index])
        if problem:
            return InputError(_FAULT.format(place=place, shown=shown(cell), problem=problem))
        return InputError(cell.message) if isinstance(cell, CellError) and cell.message else refusal(cell, place)

    def _load(self, index: int, dtype: str, mark: str = ".") -> NDArray[Any]:
        """A column's cells in the filled rows, all at once. Raises ValueError where they must be read one by one."""
        grid = self.region.grid
        if not grid.text or grid.is_flipped or len(self.filled) <= SAMPLE:
            raise ValueError("not a long column of text")
        return grid.text.load(self.region.rows[self.filled], index, dtype, mark)

    def _plain_numbers(self) -> Floats:
        """The numbers of the filled cells, without regard to their units."""
        own, table = self._numerals([self.index]), self._numerals(self.region.numeric[:_COLUMNS_CONSULTED])
        separator = self.region.grid.text.separator if self.region.grid.text else ""
        meanings = {mark: notation.meaning(mark, own, table, separator) for mark in ".,"}
        mark, *other_marks = {numeral.decimal_mark or numeral.doubtful_mark for numeral in own} - {""} or {"."}
        if not other_marks and meanings[mark] == "decimals":
            with suppress(ValueError):
                if np.isfinite(values := self._load(self.index, "float64", mark)).all():
                    return values
        cells: Iterator[Cell] = map(self.cell, self.filled.tolist())
        if self._has_units_in_cells:
            cells = (parts[0] if (parts := split_cell(cell)) else cell for cell in cells)
        return np.fromiter(notation.read_numbers(cells, meanings), float)

    def _numerals(self, indices: list[int]) -> list[Numeral]:
        """How the first numbers in these columns are written, where they are text."""
        grid, rows = self.region.grid, self.region.rows[self.filled[:SAMPLE]]
        cells = (grid.cell(*at) for at in product(rows, indices) if grid.kinds[at] == Kind.NUMBER)
        return [numeral for cell in cells if isinstance(cell, str) and (numeral := scan_number(cell))]

    # Units beside the numbers

    @cached_property
    def _has_units_in_cells(self) -> bool:
        have_units = [bool(split_cell(self.cell(reading))) for reading in self.filled[:30]]
        return have_units.count(True) > max(2, 2 * have_units.count(False))

    @cached_property
    def _units(self) -> list[str]:
        """The unit of each filled cell, from the cell itself or from the next column; empty if there are none."""
        if self._has_units_in_cells:
            units = [parts[1] if (parts := split_cell(self.cell(reading))) else "" for reading in self.filled]
            only = set(units) - {""}
            return [*only] * len(units) if len(only) == 1 else units
        return self._unit_columns.get(self.index + 1, []) if self._units_follow else []

    @cached_property
    def _unit(self) -> str:
        """The largest of the `_units`."""
        return max(dict.fromkeys(self._units), key=lambda unit: conversion(unit, self._units[0]) or 0, default="")

    @cached_property
    def _unit_columns(self) -> dict[int, list[str]]:
        """The texts of the region's columns of units: those headed so, and those in which the prefix changes."""
        region, rows, found = self.region, self.region.rows[self.filled], {}
        for index in set(region.columns) - set(region.numeric):
            if any(parse_unit(_AC_OR_DC.sub("", region.grid.label(row, index))) for row in rows[:30]):
                try:
                    texts = self._load(index, "U20").tolist()
                except ValueError:
                    texts = [region.grid.label(row, index) for row in rows]
                units = {text: _AC_OR_DC.sub("", text.strip()) for text in set(texts)}
                changes = any(other_multiple(*pair) for pair in combinations([*filter(None, units.values())][:30], 2))
                if changes or _UNITS.fullmatch(region.headings[index]):
                    found[index] = [units[text] for text in texts]
        return found

    @property
    def _units_follow(self) -> bool:
        """Whether each column of units clearly belongs to the numbers just before it."""
        numeric, units = self.region.numeric, self._unit_columns
        return all(index - 1 in numeric and (index + 1 not in numeric or index + 2 in units) for index in units)

    def _factors(self) -> Floats:
        """What turns each filled cell's number into the largest unit. Raises CellFault where that is not known."""
        factors = {unit: factor for unit in set(self._units) if (factor := conversion(unit, self._unit))}
        # Units that may be another column's must not change at all.
        unsure = [] if self._units_follow else [(units, units[:1]) for units in self._unit_columns.values()]
        for units, known in [(self._units, list(factors)), *unsure]:
            for index, unit in enumerate(units):
                if unit not in known:
                    raise CellFault(index, _OTHER_UNIT.format(old=units[0], new=unit))
        return np.array([factors[unit] for unit in self._units] or 1.0)

    # Dates and times

    def _days(self) -> tuple[Floats, list[Text]]:
        kinds = self.region.grid.kinds[self.region.rows[self.filled], self.index]
        if _ISO_STAMP.fullmatch(str(self.cell(self.filled[0]))) and (kinds == Kind.TIME).all():
            with suppress(ValueError):
                stamps = self._load(self.index, "datetime64[us]")
                return (stamps - np.datetime64("1899-12-30")) / np.timedelta64(1, "D"), []
        cells = [self.cell(reading) for reading in self.filled]
        is_log = self.log_of is not None
        days, notes = notation.read_times(cells, plain(" ".join([self.heading, *self.names])), is_log)
        if not is_clock_time(cells[0]):
            return days, notes
        if is_log and days.max() < 1 and (dates := self._dates_beside(days)):
            # A date is often written only at the day's first reading.
            written = dates.filled[np.searchsorted(dates.filled, self.filled, "right") - 1]
            return days + dates.numbers()[written], [*notes, _DATED.format(label=self.label, dates=dates.label)]
        days, carried = notation.past_midnight(days, is_log)
        return days, notes + carried

    def _dates_beside(self, clock: Floats) -> "DataColumn | None":
        """The column next to these clock times that gives their days, as loggers write them."""
        for index in sorted({self.index - 1, self.index + 1} & set(self.region.numeric)):
            dates = DataColumn(self.region, index)
            if not dates.holds_times or dates.filled[0] > self.filled[0] or is_clock_time(dates.cell(dates.filled[0])):
                continue
            # With one reading a day, the times may as well be durations, such as the hours of sleep.
            written = [dates.cell(reading) for reading in self.filled]
            if len(set(written) - {None}) == len(written) and not _CLOCK.fullmatch(self.name):
                continue
            try:
                days = dates.numbers()[dates.filled]
            except InputError:
                new_date = [later not in (earlier, None) for earlier, later in pairwise(written)]
                if new_date == (np.diff(clock) <= -0.5).tolist():  # a log that passes midnight shows its days itself
                    continue
                raise
            if ((days >= 1) & (days % 1 == 0)).all():
                return dates
        return None


@dataclass(eq=False)
class DataTable:
    """Readings in columns, and `notes` on what was read and what was left out."""

    region: Region
    columns: list[DataColumn]
    notes: list[Text] = field(default_factory=list)
    is_charted: bool = False  # its x and y are those of the workbook's own chart or formula

    @classmethod
    def of(cls, region: Region) -> "DataTable":
        """The table in a region, with a column for each of the region's that holds something."""
        columns = (DataColumn(region, index) for index in region.columns)
        return cls(region, [column for column in columns if len(column.filled)])

    @property
    def path(self) -> Path:
        return self.region.grid.path

    @property
    def fittable(self) -> list[DataColumn]:
        """The columns that mostly hold numbers, dates or times, and any that was chosen."""
        return [column for column in self.columns if column.role or column.index in column.region.numeric]

    @property
    def numeric(self) -> list[DataColumn]:
        """Those without the dates and times that were not chosen."""
        return [column for column in self.fittable if column.role or not column.holds_times]

    def line(self, reading: int) -> int | None:
        """The line of the file that holds a reading; None where the readings lie side by side."""
        grid = self.region.grid
        return None if grid.is_flipped else grid.line(self.region.rows[reading], 0)

    def where(self, reading: int) -> Text:
        """A reading's line or column, in words."""
        if self.region.grid.is_flipped:
            return _COLUMN.format(letter=column_letters(int(self.region.rows[reading]) + 1))
        return _LINE.format(line=self.line(reading))

    def headed(self, name: str) -> list[DataColumn]:
        """The columns with this name in any row of headings. Case counts only where it must, as between t and T."""
        wanted = _squeezed(name)
        spellings = [([column.heading], [column.name], column.names) for column in self.columns]  # the most exact first
        for fold in (str, str.casefold):
            for texts in zip(*spellings, strict=True):
                has_name = [fold(wanted) in map(fold, map(_squeezed, own)) for own in texts]
                if wanted and any(has_name):
                    return list(compress(self.columns, has_name))
        return []

    def find(self, name: str) -> DataColumn | None:
        """The one column that is `headed` so."""
        found = self.headed(name)
        return found[0] if len(found) == 1 else None


def _squeezed(text: str) -> str:
    return "".join(plain(text).split())
