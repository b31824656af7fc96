"""Arguments that are neither data pairs nor one cell: loose readings, replicates, matrices and tables of names."""

import math
import re
from typing import Any, TypeAlias

import numpy as np

from xlfit import notes
from xlfit.cells.block import Block, flatten, read_block
from xlfit.cells.numerals import is_blank, is_heading, plain, refusal
from xlfit.cells.options import read_text
from xlfit.core.arrays import Floats, Indices
from xlfit.errors import InputError
from xlfit.text import Text, listing
from xlfit.values import CellError, OpenRange

_GAP = Text("In row {row} of {name}, a number is missing.", "{name} 第 {row} 行缺少数值。")
_LEFT_OUT = Text("Rows of {name} left out as headings or gaps: {rows}.", "{name} 中作为标题或空缺未计入的行：{rows}。")
_NO_NAME = Text("In row {row} of {name}, the name is missing.", "{name} 第 {row} 行缺少名称。")
_NAME_CELL = Text("In row {row} of {name}, the name", "{name} 第 {row} 行的名称")
_TWICE = Text("In row {row} of {name}, {key} is named a second time.", "{name} 第 {row} 行重复给出了 {key}。")
_WIDTH = Text(
    "{name} must have {width} columns, with the names in the first.", "{name} 应有 {width} 列，第一列为名称。"
)
_NOT_A_START = Text(
    "start must be a list of numbers, or up to four columns: names, values, lower bounds and upper bounds.",
    "start 应为一列数值，或至多四列：名称、初值、下限、上限。",
)
_INFINITE = {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}

# Numbers in the parameters' order, perhaps after a text; or each name's start, lower bound and upper bound.
StartCells: TypeAlias = list[str | float | None] | dict[str, list[float | None]]


def numbers_in(block: Block) -> tuple[Floats, Indices]:
    """The numbers of any range, row by row, and their places in that order. Gaps and headings are left out."""
    places = np.flatnonzero(~np.isnan(block.values))
    upright = block.transposed() if len(block.values) == 1 else block
    first_row = places[0] // upright.values.shape[1] if len(places) else 0
    for (row, column), cell in upright.odd.items():
        if row >= first_row or not is_heading(cell):
            raise upright.refusal(row, column)
    if notes.wanted() and len(places):
        gaps = np.isnan(upright.values)
        rows = np.flatnonzero(gaps[: places[-1] // gaps.shape[1] + 1].any(axis=1)) + 1
        if len(rows):
            notes.add(_LEFT_OUT.format(name=block.name, rows=listing(rows.tolist())))
    return block.values.ravel()[places], places


def full_matrix(block: Block) -> Floats:
    """A range in which every cell must be a number."""
    rows, columns = block.values.shape
    return np.array([[_number(block, row, column) for column in range(columns)] for row in range(rows)])


def _number(block: Block, row: int, column: int) -> float:
    """A cell that must be a number."""
    if (row, column) in block.odd:
        raise block.refusal(row, column)
    if math.isnan(number := block.values.item(row, column)):
        raise InputError(_GAP.format(row=row + 1, name=block.name))
    return number


def read_rows(cells: Any, name: str) -> list[list[object]] | None:
    """A range as it is; None if it is empty."""
    flat, width = flatten(cells, name)
    if all(map(is_blank, flat)):
        return None
    return [list(flat[start : start + width]) for start in range(0, len(flat), width)]


def named_numbers(rows: list[list[object]], name: str, count: int, optional: bool = False) -> dict[str, list[Any]]:
    """Rows of a name and `count` numbers. Headings and empty rows are left out.

    Where the numbers are `optional`, one that is not given is None, and a name alone is left out.
    """
    block = read_block([[None, *row[1 : count + 1]] for row in rows], name)
    if block is None or len(rows[0]) <= count:
        raise InputError(_WIDTH.format(name=name, width=count + 1))
    table: dict[str, list[Any]] = {}
    for index, (key, *cells) in enumerate(row[: count + 1] for row in rows):
        given = [cell for cell in cells if not (optional and is_blank(cell))]
        are_headings = not is_blank(cells[0]) and all(is_heading(cell) and not is_blank(cell) for cell in given)
        if not given or all(map(is_blank, (key, *cells))) or (are_headings and not table):
            continue
        if isinstance(key, CellError):
            raise refusal(key, _NAME_CELL.format(row=index + 1, name=name))
        if not isinstance(key, str) or is_blank(key):
            raise InputError(_NO_NAME.format(row=index + 1, name=name))
        if plain(key) in table:
            raise InputError(_TWICE.format(row=index + 1, name=name, key=plain(key)))
        table[plain(key)] = [
            None if optional and is_blank(cell) else _number(block, index, column)
            for column, cell in enumerate(cells, 1)
        ]
    return table


def read_start(cells: Any, name: str) -> StartCells | None:
    """Starting values: a list in the parameters' order, or rows of a name, a value and bounds, which may be empty."""
    rows = read_rows(cells, name)
    if rows is None:
        return None
    table = [[None if _is_open(cell) else cell for cell in row] for row in rows]
    if min(len(table), len(table[0])) > 1 and all(map(is_heading, table[0])) and not _has_names(table[1:]):
        table = [list(column) for column in zip(*table, strict=True)]  # the parameters stood side by side
    width = len(table[0])
    if width == 1 or not _has_names(table):
        return _start_list(rows, name)
    if len(table) == 1 and width > 2:
        # Only the formula can tell whether the text is a parameter's name or the heading of a list.
        entries = named_numbers(table, name, width - 1, optional=True)
        if not entries and any(table[0][1:]):
            raise InputError(_NOT_A_START)
        return [cell for text, numbers in entries.items() for cell in (text, *numbers)] or None
    if any(cell is not None for row in table for cell in row[4:]):
        raise InputError(_NOT_A_START)
    return named_numbers([[*row, None, None] for row in table], name, 3, optional=True)


def _has_names(rows: list[list[object]]) -> bool:
    return any(is_heading(row[0]) for row in rows)


def _start_list(rows: list[list[object]], name: str) -> StartCells:
    block = read_block(rows, name)
    if block is None or min(block.values.shape) > 1:
        raise InputError(_NOT_A_START)
    numbers, places = numbers_in(block)
    gaps = np.flatnonzero(np.diff(places) > 1)
    if len(gaps):
        raise InputError(_GAP.format(row=places[gaps[0]] + 2, name=name))
    return list(numbers.tolist())


def _is_open(cell: object) -> bool:
    """Whether a cell is empty, or says infinity as people write a bound that is none."""
    return is_blank(cell) or (isinstance(cell, str | float) and plain(str(cell)).lower() in _INFINITE)


def read_groups(cells: Any, name: str) -> tuple[Block, list[str]] | None:
    """Labels, which may be text or numbers: each cell as its label's place in the list, and that list."""
    flat, width = flatten(cells, name)
    texts = [cell if isinstance(cell, CellError) else read_text(cell, name) for cell in flat]
    labels = [text for text in dict.fromkeys(texts) if isinstance(text, str)]
    rows: list[Any] = [texts[start : start + width] for start in range(0, len(texts), width)]
    places: dict[object, float] = {label: place for place, label in enumerate(labels)}
    block = read_block(OpenRange(rows) if type(cells) is OpenRange else rows, name, places.get)
    return None if block is None else (block, labels)


def read_names(cells: Any, name: str) -> list[str]:
    """Names in one cell, as "a,d", or in several."""
    texts = (plain(read_text(cell, name) or "") for cell in flatten(cells, name)[0])
    return re.findall(r"[^\s,;、]+", " ".join(texts))


def read_sample_rows(block: Block) -> tuple[Floats, dict[int, InputError]]:
    """A row of replicates for each sample, NaN at a gap or a heading; and the error of each row that cannot be read.

    One bad cell, such as a plate reader's "OVRFLW", costs only its own sample.
    """
    readings = block.values.copy()
    with_numbers = np.flatnonzero(~np.isnan(readings).all(axis=1))
    heading_rows = with_numbers[0] if len(with_numbers) else 0
    unreadable: dict[int, InputError] = {}
    for (row, column), cell in block.odd.items():
        if row not in unreadable and (row >= heading_rows or not is_heading(cell)):
            unreadable[row] = block.refusal(row, column)
            readings[row] = np.nan
    return readings, unreadable
