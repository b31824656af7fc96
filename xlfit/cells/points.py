"""Lining up y, x, keep and sigma row by row, and lining results up with them again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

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
_ABSOLUTE = Text(
    "sigma is taken as absolute: the uncertainties are not rescaled by the residuals.",
    "sigma 按绝对值处理：不确定度不随残差缩放。",
)


@dataclass(slots=True)
class DataPoints:
    """The rows that can be fitted, and the layout they came from."""

    sample: Sample
    across: bool  # the data lie in rows
    every_x: Floats  # for every row, NaN at a gap
    further: list[Floats] = field(default_factory=list)  # sigma or the like for every row, NaN at a gap

    @property
    def used(self) -> Indices:
        return self.sample.row_numbers - 1

    @property
    def further_used(self) -> list[Floats]:
        return [values[self.used] for values in self.further]

    @property
    def with_x(self) -> Indices:
        """The rows that have an x, with or without a y."""
        return np.flatnonzero(~np.isnan(self.every_x).any(axis=1))

    def line_up(self, values: Floats | Flags, rows: Indices | None = None) -> list[list[Scalar]]:
        """A value, or several, for each row that was used (or each of `rows`), with empty text in the others."""
        return line_up(values, self.used if rows is None else rows, len(self.every_x), self.across)


def line_up(values: Floats | Flags, rows: Indices, length: int, across: bool) -> list[list[Scalar]]:
    table = values[:, None] if values.ndim == 1 else values
    if table.dtype != bool:
        faulty = ~np.isfinite(table).all(axis=1)
        if faulty.any():
            raise MathError(_OUT_OF_RANGE.format(row=rows[faulty.argmax()] + 1))
        table = np.add(table, 0.0)  # no −0
    grid = np.full((length, table.shape[1]), "", dtype=object)
    grid[rows] = table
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
    """Pair the cells. `further` are more columns like sigma: a number for each row, or one for all."""
    plain = keep is None and sigma is None and not further and y.complete and x is not None and x.complete
    if plain and x and y.values.shape == (len(x.values), 1) and (several_x or x.values.shape[1] == 1):
        return DataPoints(Sample(y.values[:, 0], x.values), False, x.values)

    across = y.values.shape[1] > 1
    y = _upright(y, across)
    data = [y] if x is None else [y, _upright(x, across, len(y.values) if several_x else None)]
    numbers = [_upright(block, across) for block in ([sigma] if isinstance(sigma, Block) else further)]
    flags = [] if keep is None else [_upright(keep, across)]
    n = max(len(block.values) for block in data if block is y or (block.open and y.open))
    y_values, *x_values = (_column_values(block, n, y.open) for block in data)
    every_x = x_values[0] if x_values else np.empty((n, 0))
    columns = [_column_values(block, n, y.open, one_for_all=True)[:, 0] for block in numbers]

    heading_rows = _heading_rows(data, n)
    wanted = np.arange(n) >= heading_rows
    for block in flags:
        _refuse_odd([block], wanted)
        wanted &= np.abs(_column_values(block, n, y.open)[:, 0]) > 0
    _refuse_odd(data + numbers, wanted)
    missing = np.isnan(np.column_stack([y_values, every_x, *columns]))
    used = np.flatnonzero(wanted & ~missing.any(axis=1))
    if not len(used):
        _refuse_empty(data + numbers, wanted)

    sample = Sample(y_values[used, 0], every_x[used], rows=used + 1)
    if isinstance(sigma, str):
        sample = sample.weighted(sigma)
    elif sigma is not None:
        sample.sigma = columns[0][used]
        sample.refuse(sample.sigma <= 0, SIGMA_NOT_POSITIVE)
    if notes.wanted():
        unreadable = [row for block in data + numbers for row, _ in block.odd if heading_rows <= row < n]
        missing[unreadable] = False  # no gaps: only keep can have let such cells pass
        _note(heading_rows, wanted, missing, 1 + every_x.shape[1], absolute=bool(numbers))
    return DataPoints(sample, across, every_x, columns)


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
    """Raise for the first cell, in a row that is wanted, that is neither a number nor a gap."""
    faults = [(row, order, column) for order, block in enumerate(blocks) for row, column in block.odd]
    faults = [fault for fault in faults if fault[0] < len(wanted) and wanted[fault[0]]]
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


def _note(heading_rows: int, wanted: Flags, missing: Flags, data_columns: int, absolute: bool) -> None:
    rows = np.arange(1, len(wanted) + 1)
    filled = np.flatnonzero(~missing[:, :data_columns].all(axis=1))
    inside = (rows > heading_rows) & (rows <= filled.max(initial=-1) + 1)
    gaps = missing.any(axis=1)
    for note, chosen in ((_HEADINGS, rows <= heading_rows), (_GAPS, inside & gaps), (_NOT_KEPT, ~(wanted | gaps))):
        if chosen.any():
            notes.add(note.format(rows=listing(rows[chosen].tolist())))
    if absolute:
        notes.add(_ABSOLUTE)
