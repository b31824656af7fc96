"""A table that has been found: its columns, their names and their places in the file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from xlfit.cells.numerals import plain
from xlfit.tables.column_values import ColumnValues
from xlfit.tables.headings import cell_text
from xlfit.tables.layout import Region
from xlfit.text import Text
from xlfit.units import split_heading
from xlfit.workbook.address import column_letters

_COUNTER = re.compile(r"#|n[or]\.?|id|index|number|row|run|trial|point|序号|编号|(?:测量)?次数", re.IGNORECASE)
_BEFORE_DETAILS = re.compile(r", | \(")  # as in "Temp, °F (sensor 2)"

_LINE = Text("line {line} of the file", "文件的第 {line} 行")
_COLUMN = Text("column {letter} of the file", "文件的 {letter} 列")


@dataclass(frozen=True, eq=False)
class DataColumn(ColumnValues):
    """One quantity of a table, with a cell for each reading. In the file it may be a column or a row."""

    role: str = ""  # "x", "y" or "sigma", where the column was chosen as that

    @property
    def unit(self) -> str:
        return "d" if self.holds_times else split_heading(self.heading)[1]

    @property
    def names(self) -> tuple[list[str], ...]:
        """The heading, the name in it, and all that stands over the column: from the most exact to the loosest."""
        texts = self.headings_above
        parts = [part for text in texts for part in (text, split_heading(text)[0], _BEFORE_DETAILS.split(text)[0])]
        return [self.heading], [self.name], parts

    @property
    def range(self) -> str:
        """The cells of the readings, such as B2:B9."""
        return self.region.grid.range(self.region.rows, self.index, self.index)

    @property
    def counts_up(self) -> bool:
        """Whether the column is just 1, 2, 3, … or 0, 1, 2, …, with no unit."""
        texts = (cell_text(self.region.grid, row, self.index) for row in self.region.rows)
        start = 0 if str(self.cell(0)) in ("0", "0.0") else 1
        return not self.unit and all(text == str(count) for count, text in enumerate(texts, start))

    @property
    def is_counter(self) -> bool:
        """Whether the column only numbers the readings, by its cells and by its heading."""
        return bool(_COUNTER.fullmatch(self.heading)) and self.counts_up

    def texts(self) -> list[str]:
        return [cell_text(self.region.grid, row, self.index) for row in self.region.rows]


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
        for fold in (str, str.casefold):
            wanted = _squeezed(fold(name))
            for names in zip(*(column.names for column in self.columns), strict=True):
                spelt = [[_squeezed(fold(text)) for text in texts] for texts in names]
                if wanted and (found := [c for c, own in zip(self.columns, spelt, strict=True) if wanted in own]):
                    return found
        return []

    def find(self, name: str) -> DataColumn | None:
        """The one column that is `headed` so."""
        found = self.headed(name)
        return found[0] if len(found) == 1 else None


def _squeezed(text: str) -> str:
    return "".join(plain(text).split())
