"""Addresses of cells and ranges in A1 notation. Rows and columns count from 1."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple, TypeAlias

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384

Position: TypeAlias = tuple[int, int]

_PLAIN = re.compile(r"\$?([A-Z]{1,2})\$?([1-9][0-9]{0,5})(?::\$?([A-Z]{1,2})\$?([1-9][0-9]{0,5}))?")  # the common case
_CORNER = re.compile(r"(?:(\$?)([A-Za-z]{1,3}))?(?:(\$?)([0-9]{1,7}))?")


class Area(NamedTuple):
    """A rectangle of cells on one sheet."""

    sheet: str
    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top + 1, self.right - self.left + 1

    @property
    def size(self) -> int:
        return (self.bottom - self.top + 1) * (self.right - self.left + 1)

    @property
    def ref(self) -> str:
        """`A1` or `A1:B2`, without the sheet."""
        _, top, left, bottom, right = self
        first = f"{column_letters(left)}{top}"
        return first if top == bottom and left == right else f"{first}:{column_letters(right)}{bottom}"

    def positions(self) -> Iterator[Position]:
        return product(range(self.top, self.bottom + 1), range(self.left, self.right + 1))

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def overlap(self, other: "Area") -> "Area | None":
        sheet, top, left, bottom, right = other
        if left > self.right or right < self.left or top > self.bottom or bottom < self.top or sheet != self.sheet:
            return None
        return Area(sheet, max(top, self.top), max(left, self.left), min(bottom, self.bottom), min(right, self.right))

    def crossing(self, cell: "Area") -> "Area | None":
        """Implicit intersection: the one cell of this area in the row or column of `cell`."""
        row = self.top if self.top == self.bottom else cell.top
        column = self.left if self.left == self.right else cell.left
        return Area(self.sheet, row, column, row, column) if self.holds(row, column) else None

    def resized(self, height: int, width: int) -> "Area":
        return Area(self.sheet, self.top, self.left, self.top + height - 1, self.left + width - 1)

    def span(self, other: "Area") -> "Area":
        """The smallest area that holds both."""
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Area(self.sheet, top, left, max(self.bottom, other.bottom), max(self.right, other.right))


@cache
def column_number(letters: str) -> int:
    """A is 1, Z is 26 and AA is 27. Any text but up to three letters is 0."""
    number = 0
    for letter in letters.upper() if re.fullmatch("[A-Za-z]{1,3}", letters) else "":
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


@cache
def column_letters(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)


def cell_name(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"


def split_sheet(reference: str) -> tuple[str | None, str]:
    """`'My data'!A1` as ("My data", "A1"); the sheet is None where none is named."""
    sheet, mark, rest = reference.rpartition("!")
    if not mark or rest.endswith("]"):  # the heading of a table's column may hold a "!"
        return None, reference
    return (sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet), rest


def parse_area(sheet: str, ref: str, shift: Position = (0, 0)) -> Area | None:
    """`A1`, `$A$1:B2`, `A:B` or `1:2`, its relative parts moved by `shift`; None for anything else."""
    if shift == (0, 0) and (plain := _PLAIN.fullmatch(ref)):
        left, top, right, bottom = plain.groups()
        area = Area(sheet, int(top), column_number(left), int(bottom or top), column_number(right or left))
        if area.top <= area.bottom and area.left <= area.right:
            return area
    # As in Excel, the corners may come in any order, and a reference that is moved off the sheet wraps round.
    rows, columns = [], []
    corners = ref.split(":")
    for corner in corners:
        match = _CORNER.fullmatch(corner)
        if not match:
            return None
        fixed_column, letters, fixed_row, digits = match.groups()
        if letters:
            if (column := column_number(letters)) > LAST_COLUMN:
                return None
            columns.append(column if fixed_column else (column + shift[1] - 1) % LAST_COLUMN + 1)
        if digits:
            if not 1 <= (row := int(digits)) <= LAST_ROW:
                return None
            rows.append(row if fixed_row else (row + shift[0] - 1) % LAST_ROW + 1)
    if len(rows) == len(columns) == len(corners):
        return Area(sheet, min(rows), min(columns), max(rows), max(columns))
    if len(corners) == 2 == len(columns) and not rows:
        return Area(sheet, 1, min(columns), LAST_ROW, max(columns))
    if len(corners) == 2 == len(rows) and not columns:
        return Area(sheet, min(rows), 1, max(rows), LAST_COLUMN)
    return None
