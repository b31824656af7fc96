"""Lining up y, x, keep and sigma row by row, and lining results up with them again."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfit import notes
from xlfit.cells.block import Block
from xlfit.cells.numerals import is_heading
from xlfit.core.arrays import Flags, Floats, Indices
from xlfit.core.sample import Sample
from xlfit.errors import InputError, MathError
from xlfit.text import Text, listing
from xlfit.values import CheckedGrid, Scalar

_NOT_A_VECTOR = Text("{name} must be one column or one row.", "{name} 应为一列或一行。")
_LENGTHS = Text(
    "The lengths differ: y has {n} cells and {name} has {count}.", "长度不同：y 有 {n} 个单元格，{name} 有 {count} 个。"
)
SIGMA_NOT_POSITIVE = Text(
    "In row {row} of sigma, the uncertainty is not greater than zero.", "sigma 第 {row} 行的不确定度不大于零。"
)
_NO_NUMBERS = Text("No row can be used: {name} holds no number.", "没有可用的行：{name} 中没有数值。")
_NO_NUMBERS_IN_COLUMN = Text(
    "No row can be used: column {column} of {name} holds no number.", "没有可用的行：{name} 的第 {column} 列没有数值。"
)
_NONE_KEPT = Text("No row can be used: keep leaves them all out.", "没有可用的行：keep 排除了所有的行。")
_OUT_OF_RANGE = Text("The result for row {row} is not a finite number.", "第 {row} 行的结果不是有限的数。")
_HEADINGS = Text("Rows left out as headings: {rows}.", "作为标题未计入的行：{rows}。")
_GAPS = Text("Rows left out for a gap: {rows}.", "因有空缺未计入的行：{rows}。")
_NOT_KEPT = Text("Rows left out by keep: {rows}.", "由 keep 排除的行：{rows}。")


class _Replicate(int):
    """A reading's number, counted along each row in turn. Messages show its row and its place there, as in 4(2)."""

    replicates: int

    def __str__(self) -> str:
        row, place = divmod(self - 1, self.replicates)
        return f"{row + 1}({place + 1})"


@dataclass(slots=True)
class DataPoints:
    """The readings that can be fitted, and the layout they came from."""

    sample: Sample
    across: bool  # the data lie in rows
    every_x: Floats  # for every row, NaN at a gap
    further: list[Floats] = field(default_factory=list)  # sigma or the like for every cell of y, NaN at a gap
    replicates: int = 1  # the cells of y beside each x

    @property
    def used(self) -> Indices:
        """The cells of y that are in the sample, counted along each row in turn."""
        return self.sample.row_numbers.astype(np.intp) - 1

    @property
    def with_x(self) -> Indices:
        return np.flatnonzero(~np.isnan(self.every_x).any(axis=1))

    @property
    def further_used(self) -> list[Floats]:
        return [values[self.used] for values in self.further]

    def line_up(self, values: NDArray[Any]) -> list[list[Scalar]]:
        """A value, or several, for each point, laid out like y with empty text in the other places."""
        return line_up(values, self.used, len(self.every_x), self.across, self.replicates)

    def flags(self, row_numbers: Indices) -> Flags:
        """True at these points, in an array of y's shape."""
        flags = np.zeros((len(self.every_x), self.replicates), dtype=bool)
        flags.flat[row_numbers.astype(np.intp) - 1] = True
        return flags[:, 0] if self.replicates == 1 else flags.T if self.across else flags


def line_up(values: NDArray[Any], places: Indices, length: int, across: bool, width: int = 1) -> list[list[Scalar]]:
    """`length` rows of `width` places each. Values that are not floats go in as they are."""
    table = values[:, None] if values.ndim == 1 else values
    if table.dtype == float:
        faulty = ~np.isfinite(table).all(axis=1)
        if faulty.any():
            raise MathError(_OUT_OF_RANGE.format(row=places[faulty.argmax()] // width + 1))
        table = np.add(table, 0.0)  # no −0
    cells = np.full((length * width, table.shape[1]), "", dtype=object)
    cells[places] = table
    grid = cells.reshape(length, -1)
    return CheckedGrid((grid.T if across else grid).tolist())


def read_points(
    y: Block,
    x: Block | None,
    keep: Block | None = None,
    sigma: Block | str | None = None,
    *,
    several_x: bool = False,
    further: Sequence[Block] = (),
) -> DataPoints:
    """Pair the cells. Several y beside one x are replicates, and each of them is a point.

    `further` are more ranges like sigma: a number for each row, for each cell of y, or one for all.
    """
    plain = keep is None and sigma is None and not further and y.complete and x is not None and x.complete
    if plain and x and y.values.shape == (len(x.values), 1) and (several_x or x.values.shape[1] == 1):
        return DataPoints(Sample(y.values[:, 0], x.values), False, x.values)

    across = y.values.shape[1] > 1 and (len(y.values) == 1 or (x is not None and len(x.values) == 1))
    y = y.transposed() if across else y
    replicates = y.values.shape[1]
    data = [y] if x is None else [y, _upright(x, across, len(y.values) if several_x else None)]
    numbers = [_beside(block, across, replicates) for block in (sigma, *further) if isinstance(block, Block)]
    n = max(len(block.values) for block in data if block is y or (block.open and y.open))
    y_values, *x_values = (_column_values(block, n, y.open) for block in data)
    every_x = x_values[0] if x_values else np.empty((n, 0))
    columns = [
        np.broadcast_to(_column_values(block, n, y.open, one_for_all=True), (n, replicates)) for block in numbers
    ]

    heading_rows = _heading_rows(data, n)
    wanted = np.repeat(np.arange(n)[:, None] >= heading_rows, replicates, axis=1)
    if keep is not None:
        keep = _beside(keep, across, replicates)
        _refuse_odd([keep], wanted)
        wanted &= np.abs(_column_values(keep, n, y.open)) > 0
    _refuse_odd(data + numbers, wanted)
    gaps = np.isnan(every_x).any(axis=1, keepdims=True) | np.logical_or.reduce(np.isnan([y_values, *columns]))
    used = np.flatnonzero(wanted & ~gaps)
    if not len(used):
        _refuse_empty(data + numbers, wanted)

    sample = Sample(y_values.ravel()[used], every_x[used // replicates], rows=_numbered(used, replicates))
    points = DataPoints(sample, across, every_x, [values.ravel() for values in columns], replicates)
    if isinstance(sigma, str):
        points.sample = sample.weighted(sigma)
    elif sigma is not None:
        sample.sigma = points.further_used[0]
        sample.refuse(sample.sigma <= 0, SIGMA_NOT_POSITIVE)
    if notes.wanted():
        unreadable = [row for block in data + numbers for row, _ in block.odd if heading_rows <= row < n]
        gaps[unreadable] &= wanted[unreadable]  # no gaps: only keep can have let such cells pass
        filled = np.flatnonzero(~np.isnan(np.hstack([y_values, every_x])).all(axis=1))
        _note(heading_rows, max([*filled[-1:], *unreadable], default=-1) + 1, wanted, gaps)
    return points


def _numbered(cells: Indices, replicates: int) -> Indices:
    """The numbers by which messages know these cells of y."""
    if replicates == 1:
        return cells + 1
    numbers = [_Replicate(cell + 1) for cell in cells.tolist()]
    for number in numbers:
        number.replicates = replicates
    return np.array(numbers, dtype=object)


def read_grouped(
    y: Block, x: Block, group: tuple[Block, list[str]], keep: Block | None, sigma: Block | str | None
) -> tuple[Sample, list[str]]:
    """The points, and the label of each. `group` is as `read_groups` gives it."""
    places, labels = group
    points = read_points(y, x, keep, sigma, further=[places])
    return points.sample, [labels[int(place)] for place in points.further_used[-1]]


def read_york_points(
    y: Block, x: Block, sigma_y: Block, sigma_x: Block, rho: Block | None, keep: Block | None
) -> DataPoints:
    """Points whose `further` columns are sigma_y, sigma_x and rho."""
    if rho is None or rho.is_empty:
        rho = Block("rho", np.zeros((1, 1)), {}, complete=True)
    return read_points(y, x, keep, further=(sigma_y, sigma_x, rho))


def _upright(block: Block, across: bool, several_for: int | None = None) -> Block:
    """The block with one row a point. `several_for` is the number of points, if it may have several columns."""
    rows, columns = block.values.shape
    if several_for is None or (1 in (rows, columns) and several_for > 1):
        if rows > 1 and columns > 1:
            raise InputError(_NOT_A_VECTOR.format(name=block.name))
        return block.transposed() if columns > 1 else block
    return block.transposed() if across else block


def _beside(block: Block, across: bool, replicates: int) -> Block:
    """The block with one row an x, and with either one column or one for each replicate."""
    turned = block.transposed() if across else block
    return turned if turned.values.shape[1] == replicates else _upright(block, across)


def _column_values(block: Block, n: int, may_cut: bool, one_for_all: bool = False) -> Floats:
    """The block's values for n rows. Beside whole columns of data, another whole column may run on below them."""
    values = block.values
    if len(values) == n or (may_cut and block.open and len(values) > n):
        return values[:n]
    if block.open and len(values) < n:
        return np.vstack([values, np.full((n - len(values), values.shape[1]), np.nan)])
    if one_for_all and len(values) == 1:
        if block.odd:
            raise block.refusal(0, 0)
        return np.repeat(values, n, axis=0)
    raise InputError(_LENGTHS.format(n=n, name=block.name, count=len(values)))


def _heading_rows(data: list[Block], n: int) -> int:
    """How many leading rows hold nothing but headings and gaps."""
    if not any(block.odd for block in data):
        return 0
    first = n
    for block in data:
        has_number = ~np.isnan(block.values).all(axis=1)
        unreadable = [row for (row, _), cell in block.odd.items() if not is_heading(cell)]
        first = min([first, *np.flatnonzero(has_number)[:1].tolist(), *unreadable])
    return first


def _refuse_odd(blocks: list[Block], wanted: Flags) -> None:
    """Raise for the first cell that is wanted, and is neither a number nor a gap."""
    faults = [
        (row, order, column)
        for order, block in enumerate(blocks)
        for row, column in block.odd
        if row < len(wanted) and (wanted[row, column] if block.name == "y" else wanted[row].any())
    ]
    if faults:
        # In a row of headings, the fault is the one cell that cannot be a heading.
        row, order, column = min(faults, key=lambda at: (at[0], is_heading(blocks[at[1]].odd[at[0], at[2]]), at))
        raise blocks[order].refusal(row, column)


def _refuse_empty(blocks: list[Block], wanted: Flags) -> None:
    """Raise for the argument that leaves no row to fit, if one alone does."""
    for block in blocks:
        empty = np.isnan(block.values).all(axis=0)
        if empty.any():
            message = _NO_NUMBERS if empty.all() else _NO_NUMBERS_IN_COLUMN
            raise MathError(message.format(name=block.name, column=empty.argmax() + 1))
    if not wanted.any():
        raise MathError(_NONE_KEPT)


def _note(heading_rows: int, last_row: int, wanted: Flags, gaps: Flags) -> None:
    rows = np.arange(1, len(wanted) + 1)[:, None]
    inside = (rows > heading_rows) & (rows <= last_row)
    for note, chosen in ((_HEADINGS, rows <= heading_rows), (_GAPS, inside & gaps), (_NOT_KEPT, ~(wanted | gaps))):
        if chosen.any():
            notes.add(note.format(rows=listing(_numbered(np.flatnonzero(chosen), chosen.shape[1]).tolist())))
