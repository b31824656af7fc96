"""Turning the cells of a table's column into numbers."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfit.cells.numerals import plain, refusal, scan_number, shown
from xlfit.core.arrays import Floats, Indices
from xlfit.errors import InputError
from xlfit.tables import number_locale
from xlfit.tables.cell_types import Kind
from xlfit.tables.datetimes import TimeCells, is_clock_time, packed_dates, past_midnight, read_times
from xlfit.tables.grid import SAMPLE
from xlfit.tables.headings import cell_text
from xlfit.tables.layout import Region
from xlfit.text import Text
from xlfit.units import conversion, other_multiple, parse_unit, split_cell, split_heading
from xlfit.values import Cell, CellError
from xlfit.workbook.address import column_letters

_COLUMNS_CONSULTED = 10  # on what a point or a comma means
_READ_TOGETHER = 3  # columns
_CLOCK = re.compile(r"|t|(?:local |utc )?time(?: of day|stamp)?|clock|(?:uhr)?zeit|hora|heure|时间|时刻", re.IGNORECASE)
_YEARLESS = re.compile(r"[0-9]{1,2}(?:月[0-9]{1,2}日|-[A-Z][a-z]{2})")  # as spreadsheets shorten a date
_ISO_STAMP = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]+")
_DATE = re.compile(r"date|datum|fecha|日期", re.IGNORECASE)
_UNITS = re.compile(r".*(?:\b|_)(?:units?|einheit|unité|unidad)[ _0-9]*|.*单位", re.IGNORECASE)
_AC_OR_DC = re.compile(r"^[AD]C[ _]*|[ _]*[AD]C$", re.IGNORECASE)  # which a meter writes beside its unit

_PLACE = Text("{path}: line {line}, column {letter}{heading}", "{path}：第 {line} 行 {letter} 列{heading}")
_HEADING = Text(" ({heading})", "（{heading}）")
_AMBIGUOUS = Text(
    "{place} is {shown}, and the file does not show whether “{mark}” marks decimals or thousands. "
    "Save it without thousands separators, and with one decimal mark throughout.",
    "{place}是{shown}，从文件中看不出“{mark}”是小数点还是千位分隔符。请去掉千位分隔符、统一小数点后重新保存。",
)
_NO_YEAR = Text(
    "{place} is {shown}, a date with no year. Write the year too, as in 2024-03-14, or give the workbook itself.",
    "{place}是{shown}，日期缺少年份。请写上年份，如 2024-03-14，或直接使用工作簿文件。",
)
_OTHER_UNIT = Text(
    "{place}: the unit changes there from “{first}” to “{other}”. Give all the readings in one unit.",
    "{place}：单位在此处由“{first}”变为“{other}”。请把全部数据换算为同一单位。",
)
_CONVERTED = Text("The readings of {label} are converted to {unit}.", "{label} 的读数已统一换算为 {unit}。")
_DATED = Text("The times in {label} take their days from {dates}.", "{label} 中各时刻的日期取自 {dates}。")
_IN_DAYS = Text("{label} is counted in days.", "{label} 以天为单位。")


@dataclass(frozen=True, eq=False)
class ColumnValues:
    """The cells of one column of a region, and the numbers that they stand for.

    Cells are read one by one, so that a faulty one can be named. A long column of a text file is first tried all at
    once, which succeeds if every cell is plain.
    """

    region: Region = field(repr=False)
    index: int  # in the region's grid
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
    def headings_above(self) -> list[str]:
        return [cell_text(self.region.grid, row, self.index) for row in self.region.heading_rows]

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
        if self.holds_times:
            values[self.filled], notes = self._days()
            return values, [*notes, in_days]
        values[self.filled] = self._plain_numbers()
        if _DATE.fullmatch(self.name) and (days := packed_dates(values)) is not None:
            return days, [in_days]
        values[self.filled] *= self._factors()
        return values, [_CONVERTED.format(label=self.label, unit=self._unit)] if len(set(self._units)) > 1 else []

    def _load(self, columns: list[int], dtype: str, mark: str = ".") -> NDArray[Any]:
        """These columns of the filled rows, all at once. Raises ValueError where they have to be read one by one."""
        grid = self.region.grid
        if not grid.text or grid.is_flipped or len(self.filled) <= SAMPLE:
            raise ValueError("not a long column of text")
        return grid.text.load(self.region.rows[self.filled], columns, dtype, mark)

    # Numbers

    def _plain_numbers(self) -> Floats:
        """The numbers of the filled cells, without regard to their units."""
        region, text = self.region, self.region.grid.text
        others = [ColumnValues(region, index) for index in region.numeric[:_COLUMNS_CONSULTED]]
        own, table = self._habits(), [other._habits() for other in others]
        meanings = {mark: number_locale.meaning(mark, own, table, text.separator if text else "") for mark in ".,"}
        mark, *other_marks = (own.decimal | own.thousands | own.doubtful) or {"."}
        if not other_marks and meanings[mark] == "decimals":
            # Much of the work is splitting the lines, so a narrow table with no gaps is read whole.
            full = [other.index for other in others if len(other.filled) == len(region.rows)]
            indices = full if self.index in full and len(full) <= _READ_TOGETHER else [self.index]
            with suppress(ValueError):
                if (self.index, mark) not in region.loaded:
                    values = self._load(indices, "float64", mark).T
                    region.loaded.update({(index, mark): each for index, each in zip(indices, values, strict=True)})
                if np.isfinite(region.loaded[self.index, mark]).all():
                    return region.loaded[self.index, mark]
        return np.array([self._number(reading, meanings) for reading in self.filled.tolist()])

    def _habits(self) -> number_locale.Habits:
        if self.index not in self.region.habits:
            self.region.habits[self.index] = number_locale.habits_of(map(self._bare_cell, self.filled[:SAMPLE]))
        return self.region.habits[self.index]

    def _bare_cell(self, reading: int) -> Cell:
        """A cell without its unit, if most of the column's cells have one."""
        cell = self.cell(reading)
        parts = split_cell(cell) if self._has_units_in_cells else None
        return parts[0] if parts else cell

    def _number(self, reading: int, meanings: dict[str, str]) -> float:
        """One cell's number. `meanings` says what each mark stands for in `1,234` or `1.234`."""
        cell = self._bare_cell(reading)
        if isinstance(cell, CellError) and cell.message:
            raise InputError(cell.message)
        numeral = scan_number(cell) if isinstance(cell, str) else None
        mark = numeral.doubtful_mark if numeral else ""
        value = number_locale.number(cell, thousands=mark if meanings.get(mark) == "thousands" else "")
        if value is None and _YEARLESS.fullmatch(str(cell).strip()):
            raise InputError(_NO_YEAR.format(place=self.place(reading), shown=shown(cell)))
        if value is None:
            raise refusal(cell, self.place(reading))
        if mark and not meanings[mark]:
            raise InputError(_AMBIGUOUS.format(place=self.place(reading), shown=shown(cell), mark=mark))
        return value

    # Units beside the numbers

    @cached_property
    def _has_units_in_cells(self) -> bool:
        counts = Counter(bool(split_cell(self.cell(reading))) for reading in self.filled[:30])
        return counts[True] > max(2, 2 * counts[False])

    @cached_property
    def _units(self) -> list[str]:
        """The unit of each filled cell, from the cell itself or from a column of units; empty if there are none."""
        if self._has_units_in_cells:
            units = [parts[1] if (parts := split_cell(self.cell(reading))) else "" for reading in self.filled]
            only = set(units) - {""}
            return [*only] * len(units) if len(only) == 1 else units
        beside, is_clear = self._unit_columns
        return self._units_in(self.index + 1) if is_clear and self.index + 1 in beside else []

    @cached_property
    def _unit(self) -> str:
        """The largest of the `_units`."""
        return max(dict.fromkeys(self._units), key=lambda unit: conversion(unit, self._units[0]) or 0, default="")

    @cached_property
    def _unit_columns(self) -> tuple[list[int], bool]:
        """The region's columns of units, and whether each clearly belongs to the numbers just before it."""
        region, found = self.region, []
        for index in set(region.columns) - set(region.numeric):
            texts = filter(None, (cell_text(region.grid, row, index) for row in region.rows[:30]))
            are_units = [bool(parse_unit(_AC_OR_DC.sub("", text))) for text in texts]
            if 2 * sum(are_units) > len(are_units) or (any(are_units) and _UNITS.fullmatch(region.headings[index])):
                found.append(index)
        numeric = region.numeric
        return found, all(at - 1 in numeric and (at + 1 not in numeric or at + 2 in found) for at in found)

    def _units_in(self, index: int) -> list[str]:
        """The texts of another column. Unless it is headed as units, they count only if the prefix changes."""
        try:
            texts = self._load([index], "U20")[:, 0].tolist()
        except ValueError:
            texts = [cell_text(self.region.grid, row, index) for row in self.region.rows[self.filled]]
        units = {text: _AC_OR_DC.sub("", text.strip()) for text in set(texts)}
        changes = any(other_multiple(*pair) for pair in combinations(list(units.values())[:30], 2))
        return [units[text] for text in texts] if changes or _UNITS.fullmatch(self.region.headings[index]) else []

    def _factors(self) -> Floats:
        """What turns each filled cell's number into the largest unit. Raises InputError where that is not known."""
        beside, is_clear = self._unit_columns
        for index in [] if is_clear else beside:
            units = self._units_in(index)
            self._check_units(units, set(units[:1]))
        factors = {unit: factor for unit in set(self._units) if (factor := conversion(unit, self._unit))}
        self._check_units(self._units, set(factors))
        return np.array([factors[unit] for unit in self._units] or 1.0)

    def _check_units(self, units: list[str], known: set[str]) -> None:
        for reading, unit in zip(self.filled, units, strict=False):
            if unit not in known:
                raise InputError(_OTHER_UNIT.format(place=self.place(reading), first=units[0], other=unit))

    # Dates and times

    def _days(self) -> tuple[Floats, list[Text]]:
        kinds = self.region.grid.kinds[self.region.rows[self.filled], self.index]
        if _ISO_STAMP.fullmatch(str(self.cell(self.filled[0]))) and (kinds == Kind.TIME).all():
            with suppress(ValueError):
                stamps = self._load([self.index], "datetime64[us]")[:, 0]
                return (stamps - np.datetime64("1899-12-30")) / np.timedelta64(1, "D"), []
        cells = [self.cell(reading) for reading in self.filled]
        heading = plain(" ".join([self.heading, *self.headings_above]))
        column = TimeCells(cells, heading, lambda index: self.place(self.filled[index]), self.log_of is not None)
        days, notes = read_times(column)
        if not is_clock_time(cells[0]):
            return days, notes
        if column.is_log and days.max() < 1 and (dates := self._dates_beside(days)):
            # A date is often written only at the day's first reading.
            written = dates.filled[np.searchsorted(dates.filled, self.filled, "right") - 1]
            return days + dates.numbers()[written], [*notes, _DATED.format(label=self.label, dates=dates.label)]
        days, carried = past_midnight(days, column)
        return days, notes + carried

    def _dates_beside(self, clock: Floats) -> "ColumnValues | None":
        """The column next to these clock times that gives their days, as loggers write them."""
        for index in sorted({self.index - 1, self.index + 1} & set(self.region.numeric)):
            dates = ColumnValues(self.region, index)
            if not dates.holds_times or dates.filled[0] > self.filled[0] or is_clock_time(dates.cell(dates.filled[0])):
                continue
            written = [dates.cell(reading) for reading in self.filled]
            # With one reading a day, the times may as well be durations, such as the hours of sleep.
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
