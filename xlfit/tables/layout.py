"""Finding the tables on a sheet.

The longest run of numbers down a column is taken as a seed. Its surroundings show whether the quantities lie in
columns or in rows. The table then grows sideways and lengthways from the seed, its numbers are marked as taken, and
the longest run that is left becomes the next seed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice

import numpy as np

from xlfit.core.arrays import Flags, Floats, Indices
from xlfit.tables.cell_types import Kind, is_words
from xlfit.tables.extent import is_double_spaced, reading_rows
from xlfit.tables.grid import SAMPLE, Grid
from xlfit.tables.headings import cell_text, heading_rows, headings, stem
from xlfit.tables.number_locale import Habits

FEWEST_READINGS = 3
_MOST_SEEDS = 300


@dataclass(frozen=True, eq=False)
class Region:
    """Where a table lies in a grid: a reading in each of the `rows`, and a quantity or a label in each column."""

    grid: Grid
    rows: Indices
    columns: list[int]
    heading_rows: list[int]
    # What its columns share as they are read: how each spells its numbers, and those that were loaded together.
    habits: dict[int, Habits] = field(default_factory=dict, init=False)
    loaded: dict[tuple[int, str], Floats] = field(default_factory=dict, init=False)  # by column and decimal mark

    @cached_property
    def headings(self) -> dict[int, str]:
        return headings(self.grid, self.heading_rows, self.columns, self.numeric)

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that mostly hold numbers, dates or times."""
        return _numeric(self.grid, self.rows, self.columns)

    @property
    def range(self) -> str:
        """The cells of the numbers, such as A2:B9."""
        return self.grid.range(self.rows, self.numeric[0], self.numeric[-1])

    @property
    def is_labelled(self) -> bool:
        """Whether each row has a name before its numbers, as a list of parameters has."""
        return _is_labelled(self.grid, self.rows, self.numeric[0])


def find_regions(grid: Grid) -> list[Region]:
    """Every region of numbers in the grid, in reading order."""
    free = grid.numbers.copy(order="K")
    regions: list[Region] = []
    for seed, column in islice(_seeds(grid, free), _MOST_SEEDS):
        region = _region_around(grid, seed, column, free)
        if region:
            own = free.T if region.grid.is_flipped else free
            for member in region.columns:
                own[:, member][region.rows] = False
            own[np.ix_(region.heading_rows, region.columns)] = False
            regions.append(region)
        if free[seed, column].all():  # the seed is part of no table
            free[seed, column] = False
    return sorted(regions, key=lambda region: region.grid.position(region.rows[0], region.numeric[0]))


def tables_among(regions: list[Region]) -> list[Region]:
    """The regions that could be the readings, without the parameters and results that are jotted around them."""
    long = [region for region in regions if len(region.rows) >= FEWEST_READINGS]
    wide = [region for region in long if len(region.numeric) > 1]

    def is_jotting(region: Region) -> bool:
        if len(region.numeric) == 1:
            return bool(wide) and (region.is_labelled or not region.heading_rows)
        outdone = any(len(other.rows) > len(region.rows) for other in wide)
        return region.is_labelled and not region.heading_rows and outdone

    tables = [region for region in long if not is_jotting(region)]
    return tables or sorted(regions, key=lambda region: -len(region.rows) * len(region.numeric))[:1]


def _seeds(grid: Grid, free: Flags) -> Iterator[tuple[Indices, int]]:
    """The rows and the column of each run of numbers that is still `free` when its turn comes, the longest first.

    Runs with numbers beside them come before all others. A list of parameters has none, however long it is.
    """
    rows = _rows_that_count(grid)
    for paired in (True, False):
        if not free.any():
            return
        flags = free if len(rows) == len(free) else free[rows]
        columns, starts, ends = _runs(flags[:, :-1] & flags[:, 1:] if paired else flags)
        while len(starts):
            longest = np.argmax(ends - starts)
            seed, column = rows[starts[longest] : ends[longest]], int(columns[longest])
            yield seed[free[seed, column]], column
            left = free[rows[starts], columns] | free[rows[ends - 1], columns]
            columns, starts, ends = columns[left], starts[left], ends[left]


def _rows_that_count(grid: Grid) -> Indices:
    """Every row; or, where most readings have an empty line after them, just the rows that hold something."""
    if is_double_spaced(np.flatnonzero(grid.numbers.any(axis=1))):
        return np.flatnonzero(grid.kinds.any(axis=1))
    return np.arange(len(grid.kinds))


def _runs(flags: Flags) -> tuple[Indices, Indices, Indices]:
    """Each unbroken run of True down a column: its column, its first row and the row after its last."""
    padded = np.pad(flags.T, [(0, 0), (1, 1)])
    columns, edges = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), len(flags) + 1)
    return columns[::2], edges[::2], edges[1::2]  # a start and an end take turns


def _region_around(grid: Grid, seed: Indices, column: int, free: Flags) -> Region | None:
    """The region that holds the numbers in the rows `seed` of one `column`."""
    has_numbers = np.asarray(free[_some(seed)].any(axis=0))
    core = _stretch(has_numbers, column)
    if len(core) == 1:  # cells that are merged in pairs leave every other column empty
        core = [2 * index + column % 2 for index in _stretch(has_numbers[column % 2 :: 2], column // 2)]
        core = [column] if has_numbers[core[0] + 1 : core[-1] : 2].any() else core
    if _lies_across(grid, seed, core):
        fullest = int(seed[np.argmax(free[seed][:, core].sum(axis=1))])
        grid, free, seed, column = grid.flipped, free.T, np.array(core), fullest
    # A seed may be a short piece of a table with many gaps, so the columns are judged again from all its rows.
    rows = seed
    for _ in range(2):
        columns = _columns_beside(grid, _some(rows), column, free)
        main = _main_columns(grid, _some(rows), columns) or [column]
        if len(rows) > SAMPLE and rows is not seed:
            break
        rows = reading_rows(grid, main, columns[0], rows, free)
        if not len(rows):
            return None
    region = Region(grid, rows, columns, heading_rows(grid, rows[0], main))
    return region if region.numeric else None


def _some(rows: Indices) -> Indices:
    """Enough rows to judge by: the first ones, and others spread over the rest."""
    return rows if len(rows) <= SAMPLE else np.concatenate([rows[:SAMPLE], rows[SAMPLE :: len(rows) // SAMPLE]])


def _stretch(flags: Flags, index: int) -> list[int]:
    """The indices of the unbroken run of True around `index`."""
    breaks = np.flatnonzero(~flags)
    start = breaks[breaks < index].max(initial=-1) + 1
    return list(range(start, breaks[breaks > index].min(initial=len(flags))))


def _is_labelled(grid: Grid, rows: Indices, column: int) -> bool:
    return column > 0 and is_words(grid.kinds[_some(rows), column - 1]).mean() > 0.5


def _lies_across(grid: Grid, rows: Indices, columns: list[int]) -> bool:
    """Whether a rectangle of numbers has a row for each quantity, as textbooks print them."""
    height, width = len(rows), len(columns)
    if width < FEWEST_READINGS or height > 4 * width:
        return False
    before = grid.kinds[rows, max(0, columns[0] - 2) : columns[0]]
    labelled = ((before != Kind.EMPTY) & (before < Kind.NUMBER)).any(axis=1).mean() > 0.5
    above = heading_rows(grid, rows[0], columns)[-1:]
    names = [name for row in above for column in columns if (name := cell_text(grid, row, column))]
    if 2 * len(names) > width and rows[0] - above[0] <= 2:
        return bool(labelled and (_is_series(names) or (height == 2 and width > 3)))
    if labelled:
        labels = [cell_text(grid, row, columns[0] - 1) for row in rows]
        return width > height or (width > 3 and height <= 2 * width and not _is_series(labels))
    return width >= max(4, 2 * height)


def _is_series(names: list[str]) -> bool:
    """Whether names just count, as in "Trial 1", "Trial 2": they then tell readings apart, and not quantities."""
    return len(set(names)) > 2 and len(set(map(stem, names))) == 1


def _columns_beside(grid: Grid, rows: Indices, column: int, free: Flags) -> list[int]:
    """The columns of the table that has numbers in these `rows` of one `column`.

    An empty column parts two tables. It is passed over where one side has a single column of numbers, which cannot be
    a table by itself.
    """
    counts = free[rows].sum(axis=0)
    is_text = ((grid.kinds[rows] != Kind.EMPTY) & ~grid.numbers[rows]).mean(axis=0) > 0.5
    above = is_words(grid.kinds[max(0, rows[0] - 1)])
    is_unused = ~grid.numbers[rows].any(axis=0) & above & above[column]  # a heading with no numbers under it
    occupied = (counts > 0) | is_text | is_unused
    runs = groupby(range(len(occupied)), occupied.__getitem__)
    groups = [group for is_occupied, run in runs if is_occupied and counts[group := list(run)].any()]
    own = next((index for index, group in enumerate(groups) if column in group), None)
    if own is None:
        return [column]

    def long(group: list[int]) -> list[int]:
        return [member for member in group if 2 * counts[member] > len(rows)]

    def is_lone(group: list[int]) -> bool:
        """A single column of numbers, unless it is a list of parameters."""
        members = [member for member in group if counts[member]]
        return len(members) == 1 and not (_is_labelled(grid, rows, members[0]) and not above[members[0]])

    columns = groups[own]
    for side in (groups[own + 1 :], groups[:own][::-1]):
        for group in side:
            if not long(group) or not (is_lone(group) or is_lone(columns)):
                break
            columns = sorted(columns + group)
    return columns


def _numeric(grid: Grid, rows: Indices, columns: list[int]) -> list[int]:
    kinds = grid.kinds[_some(rows)][:, columns]
    numbers = (kinds >= Kind.NUMBER).sum(axis=0)
    others = ((kinds != Kind.EMPTY) & (kinds != Kind.GAP)).sum(axis=0) - numbers
    return [column for column, count, rest in zip(columns, numbers, others, strict=True) if count and count >= rest]


def _main_columns(grid: Grid, rows: Indices, columns: list[int]) -> list[int]:
    """The columns that decide where a table begins and ends. A few figures jotted beside it must not."""
    counts = {column: int(grid.numbers[rows, column].sum()) for column in _numeric(grid, rows, columns)}
    ranked = sorted(counts, key=lambda column: -counts[column])
    return sorted(
        column for rank, column in enumerate(ranked) if rank < 2 or 4 * counts[column] >= 3 * counts[ranked[0]]
    )
