"""A file's cells before anything is known of the table in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xlfit.errors import InputError
from xlfit.text import Text
from xlfit.values import Cell

MOST_BYTES = 200_000_000
MOST_CELLS = 20_000_000  # in the rectangle that holds everything, empty ones included
# The separator and the kind of each column are judged from this many rows.
SAMPLE = 1000

Row: TypeAlias = Sequence[Cell]

_TOO_LARGE = Text("The table is too large: it has more than {most:,} {what}.", "表格过大：超过 {most:,} {what}。")


@dataclass(frozen=True)
class Grid:
    """The rows that hold something, each with its line in the file. A sheet has a name and no separator."""

    rows: list[Row]
    lines: list[int]
    separator: str = ""
    sheet: str = ""


def check_bytes(count: int) -> None:
    if count > MOST_BYTES:
        raise InputError(_TOO_LARGE.format(most=MOST_BYTES, what=Text("bytes", "字节")))


def check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise InputError(_TOO_LARGE.format(most=MOST_CELLS, what=Text("cells", "个单元格")))
