"""Arguments that are neither data pairs nor one cell: loose readings, matrices and tables of names."""

from typing import Any

import numpy as np

from xlfit import notes
from xlfit.cells.block import Block, flatten, read_block
from xlfit.cells.numerals import is_blank, is_heading, plain, refusal
from xlfit.core.arrays import Floats, Indices
from xlfit.errors import InputError
from xlfit.text import Text, listing
from xlfit.values import CellError

_GAP = Text("In row {row} of {name}, a number is missing.", "{name} 第 {row} 行缺少数值。")
_LEFT_OUT = Text("Rows of {name} left out as headings or gaps: {rows}.", "{name} 中作为标题或空缺未计入的行：{rows}。")
_NO_NAME = Text("In row {row} of {name}, the name is missing.", "{name} 第 {row} 行缺少名称。")
_NAME_CELL = Text("In row {row} of {name}, the name", "{name} 第 {row} 行的名称")
_TWICE = Text("In row {row} of {name}, {key} is named a second time.", "{name} 第 {row} 行重复给出了 {key}。")
_WIDTH = Text(
    "{name} must have {width} columns, with the names in the first.", "{name} 应有 {width} 列，第一列为名称。"
)
_NOT_A_START = Text(
    "start must be a list of numbers, or two columns of names and values.", "start 应为一列数值，或名称与数值两列。"
)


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
    for row, column in np.argwhere(np.isnan(block.values)).tolist():
        raise _no_number(block, row, column)
    return block.values


def _no_number(block: Block, row: int, column: int) -> InputError:
    if (row, column) in block.odd:
        return block.refusal(row, column)
    return InputError(_GAP.format(row=row + 1, name=block.name))


def read_rows(cells: Any, name: str) -> list[list[object]] | None:
    """A range as it is; None if it is empty."""
    flat, width = flatten(cells, name)
    if all(map(is_blank, flat)):
        return None
    return [list(flat[start : start + width]) for start in range(0, len(flat), width)]


def named_numbers(rows: list[list[object]], name: str, count: int) -> dict[str, list[float]]:
    """Rows of a name and `count` numbers. A heading and empty rows are left out."""
    block = read_block([[None, *row[1 : count + 1]] for row in rows], name)
    if block is None or len(rows[0]) <= count:
        raise InputError(_WIDTH.format(name=name, width=count + 1))
    table: dict[str, list[float]] = {}
    for index, (key, *cells) in enumerate(row[: count + 1] for row in rows):
        if all(map(is_blank, (key, *cells))) or (not table and all(is_heading(c) and plain(str(c)) for c in cells)):
            continue
        if isinstance(key, CellError):
            raise refusal(key, _NAME_CELL.format(row=index + 1, name=name))
        if not isinstance(key, str) or is_blank(key):
            raise InputError(_NO_NAME.format(row=index + 1, name=name))
        if plain(key) in table:
            raise InputError(_TWICE.format(row=index + 1, name=name, key=plain(key)))
        for column in np.flatnonzero(np.isnan(block.values[index, 1:])).tolist():
            raise _no_number(block, index, column + 1)
        table[plain(key)] = block.values[index, 1:].tolist()
    return table


def read_start(cells: Any, name: str) -> list[float] | dict[str, float] | None:
    """Starting values: a list in the parameters' order, or names beside values. A name with no value is left open."""
    rows = read_rows(cells, name)
    if rows is None:
        return None
    if len(rows[0]) == 2 and any(is_heading(row[0]) and not is_blank(row[0]) for row in rows):
        given: list[list[object]] = [[None, None] if is_blank(row[1]) else row for row in rows]
        return {key: numbers[0] for key, numbers in named_numbers(given, name, 1).items()}
    block = read_block(rows, name)
    if block is None or min(block.values.shape) > 1:
        raise InputError(_NOT_A_START)
    numbers, places = numbers_in(block)
    for gap in np.flatnonzero(np.diff(places) > 1).tolist():
        raise InputError(_GAP.format(row=places[gap] + 2, name=name))
    start: list[float] = numbers.tolist()
    return start
