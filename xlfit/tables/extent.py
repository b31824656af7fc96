"""Where a table begins and ends, once its columns are known. Only words, formulas and the layout decide that.

The rows fall into stretches of readings, with breaks between them: empty rows, remarks, headings or labelled figures.
A table is one stretch, and those beside it that nothing sets apart from it.
"""

from itertools import pairwise

import numpy as np

from xlfit.core.arrays import Flags, Indices
from xlfit.tables.cell_types import Kind, is_words
from xlfit.tables.grid import Grid

ROWS_COMPARED = 12  # on either side of a break


class _Rows:
    """What each row of a grid is to a table in the given columns."""

    def __init__(self, grid: Grid, columns: list[int], leftmost: int, free: Flags) -> None:
        self.grid, self.columns = grid, columns
        kinds = grid.kinds[:, columns]
        numbers, words = (kinds >= Kind.NUMBER).sum(axis=1, dtype=np.int32), is_words(kinds).sum(axis=1, dtype=np.int32)
        slips = ((kinds == Kind.SLIP) | (kinds == Kind.QUANTITY)).sum(axis=1, dtype=np.int32)
        pair = min(2, len(columns))

        self.has_number, self.has_slip, self.has_words = numbers > 0, slips > 0, words > 0
        self.full = numbers >= pair
        self.like_a_point = self.full | (self.has_number & self.has_slip)
        comment = (kinds[:, 0] == Kind.COMMENT) & ((kinds == Kind.WORDS).sum(axis=1, dtype=np.int32) < 2)
        self.heading = ~comment & (kinds[:, 0] < Kind.NUMBER) & self.has_words & (words + slips >= pair)
        self.heading &= words + slips > numbers
        total = np.zeros(len(kinds), bool)  # a word such as Mean, in the first column or before it
        for left in range(max(0, min(leftmost, columns[0] - 1)), columns[0]):
            total = (total & ~grid.numbers[:, left]) | (grid.kinds[:, left] == Kind.TOTAL)
        taken = self.has_number & ~free[:, columns].any(axis=1)
        self.ending = self.heading | total | (kinds[:, 0] == Kind.TOTAL) | taken
        # A figure with its name before it, such as "k, 1.97", or else a reading whose first cell is mistyped.
        self.labelled = (kinds[:, 0] == Kind.WORDS) & self.has_number & ~self.heading
        self.reading = (self.has_number | (slips >= pair)) & ~(comment | self.ending | self.labelled)
        self.caption = (self.has_words | self.has_slip) & ~(self.reading | self.labelled | comment)


def is_double_spaced(rows: Indices) -> bool:
    """Whether nearly all of these rows have one row between them, as in a file with every other line empty."""
    return len(rows) > 3 and bool((np.diff(rows) == 2).mean() > 0.8)


def reading_rows(grid: Grid, columns: list[int], leftmost: int, seed: Indices, free: Flags) -> Indices:
    """The rows of the table that has its numbers in `columns`, and some of them in the rows `seed`.

    `leftmost` is the table's first column, labels included.
    `free` is False at the numbers of the tables that were found before.
    """
    rows = _Rows(grid, columns, leftmost, free)
    readings, seed = np.flatnonzero(rows.reading), seed[rows.reading[seed]]
    if not len(seed):
        return readings[:0]
    steps = np.diff(readings)
    usual_step = 2 if is_double_spaced(readings) else 1
    no_break = (steps <= usual_step) & ~(rows.has_words | rows.has_number)[readings[:-1] + 1]
    edges = [0, *(np.flatnonzero((steps > 1) & ~no_break) + 1).tolist(), len(readings)]
    stretches = list(pairwise(edges))

    own = int(np.searchsorted(edges, np.searchsorted(readings, seed[len(seed) // 2]), "right")) - 1
    start, end = stretches[own]
    for seam, further in stretches[own + 1 :]:
        if _is_set_apart(rows, readings[start:seam], readings[seam:further]):
            break
        if rows.like_a_point[readings[seam:further]].any():  # lone figures after the last break are no gaps
            end = further
    for further, _ in reversed(stretches[:own]):
        if _is_set_apart(rows, readings[start:end][::-1], readings[further:start][::-1]):
            break
        start = further

    top, bottom = _first_reading(rows, readings[start:end]), readings[end - 1] + 1
    return _before_formulas(rows, top + np.flatnonzero((rows.reading | rows.labelled)[top:bottom]))


def _is_set_apart(rows: _Rows, table: Indices, beyond: Indices) -> bool:
    """Whether the stretch `beyond` a break is no part of the `table`. Both are in the order that leads away from it."""
    table, beyond, kinds = table[-ROWS_COMPARED:], beyond[:ROWS_COMPARED], rows.grid.kinds
    between = slice(min(table[-1], beyond[0]) + 1, max(table[-1], beyond[0]))
    # Under the standards of a calibration often stand samples, each with a name and a signal.
    most_labelled = 1 if rows.full[beyond].any() else 0
    if rows.ending[between].any() or rows.labelled[between].sum() > most_labelled:
        return True
    if rows.caption[between].any() and len(beyond) == 1 and beyond[0] > table[0]:  # one result under its caption
        return True
    # Every row beyond has something that no row of the table has: words, a label, or a number just beside it.
    sides = [side for side in (rows.columns[0] - 1, rows.columns[-1] + 1) if 0 <= side < kinds.shape[1]]
    labels = [kinds[:, side] for side in sides if side < rows.columns[0]]
    marks = [rows.has_words, *labels, *(rows.grid.numbers[:, side] for side in sides)]
    return any(mark[beyond].all() and not mark[table].any() for mark in marks)


def _first_reading(rows: _Rows, readings: Indices) -> int:
    """The row where the table starts. Under a row of headings, whatever looks like a reading is one."""
    above = np.flatnonzero((rows.has_words | rows.has_number | rows.has_slip)[: readings[0]])[-2:].tolist()
    if above and rows.heading[above[-1]]:
        heading, first = rows.grid.kinds[np.ix_([above[-1], readings[0]], rows.columns)] != Kind.EMPTY
        # A row with no x may number the trials under one heading that is merged across them.
        is_subheading = not first[0] and heading[0] and (first & ~heading).any() and len(readings) > 1
        return int(readings[1] if is_subheading else readings[np.argmax(rows.has_number[readings])])
    if len(above) == 2 and rows.heading[above[0]] and rows.labelled[above[1]]:
        label = str(rows.grid.cell(above[1], rows.columns[0])).strip()
        if not label.strip("lIOo"):  # letters that are typed for 1 and 0
            return int(above[1])
    return int(readings[np.argmax(rows.like_a_point[readings])])


def _before_formulas(rows: _Rows, found: Indices) -> Indices:
    """The rows before one that is computed from those above it, as by =AVERAGE(A2:A9) or LINEST."""

    def sums_up(count: int) -> bool:
        column = rows.columns[np.argmax(rows.grid.numbers[found[count], rows.columns])]
        top, left = rows.grid.position(found[1], column)
        areas = rows.grid.ranges_used(*rows.grid.position(found[count], column))
        return any(area.holds(top + 1, left + 1) for area in areas)

    count = next(filter(sums_up, range(max(3, len(found) - ROWS_COMPARED), len(found))), None)
    # Where the readings have such a formula too, it is a running total.
    return found if count is None or sums_up(count - 1) else found[:count]
