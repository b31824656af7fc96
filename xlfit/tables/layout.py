"""Finding the tables on a sheet.

The longest run of numbers down a column is taken as a seed. Its surroundings show whether the quantities lie in
columns or in rows. The table then grows sideways and lengthways from the seed, its numbers are marked as taken, and
the longest run that is left becomes the next seed.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, groupby

import numpy as np

from xlfit.core.arrays import Flags, Indices
from xlfit.tables.grid import SAMPLE, Grid, Kind, is_words
from xlfit.units import is_unit

FEWEST_READINGS = 3
_MOST_SUMMARIES = 12  # rows of formulas under a table
_MOST_SEEDS = 300
_MOST_HEADING_ROWS = 4  # such as a name, a symbol, a unit and a comment
_FURTHEST_HEADING = 8  # rows above the first reading, empty ones included
# What instruments write in place of a reading
_NO_READING = re.compile(
    r"undetermined|no c[tq]|n\.?d\.?|not detected|over(?:flow|load|range)?|ovrflw|<\s*lo[dq]|未检出", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Region:
    """Where a table lies in a grid: a reading in each of the `rows`, and a quantity or a label in each column."""

    grid: Grid
    rows: Indices
    columns: list[int]
    heading_rows: list[int]

    @cached_property
    def headings(self) -> dict[int, str]:
        """A heading for each column: its name, with the unit from a row of units."""
        grid, rows = self.grid, self.heading_rows
        unit_row = next((row for row in reversed(rows[1:]) if self._holds_units(row)), None)
        # The names are in the nearest row that tells the most columns apart, which "Avg, Avg" or a lone word does not.
        name_rows = sorted(rows if unit_row is None else rows[: rows.index(unit_row)], key=self._count_names)
        found = {}
        for column in self.columns:
            name = next(filter(None, (grid.label(row, column) for row in reversed(name_rows))), "")
            unit = "" if unit_row is None else grid.label(unit_row, column).strip("-")
            if unit[:1] in "([（【" and unit[-1:] in ")]）】":
                unit = unit[1:-1]
            found[column] = f"{name} ({unit})" if name and unit else name or unit
        return found

    def _holds_units(self, row: int) -> bool:
        texts = [text for column in self.numeric if (text := self.grid.label(row, column).strip("-"))]
        units = [text for text in texts if is_unit(text)]
        # A letter could be a symbol, and m/g a mass in grams. One such as mA shows what the row is for.
        is_certain = any(text.replace(" ", "").isalpha() and len(text) > 1 for text in units)
        return len(units) == len(texts) or (is_certain and 2 * len(units) >= len(texts))

    def _count_names(self, row: int) -> int:
        texts = {self.grid.label(row, column) for column in self.numeric if is_words(self.grid.kinds[row, column])}
        return sum(not text.startswith("±") for text in texts)

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that mostly hold numbers, dates or times."""
        kinds = self.grid.kinds[_some(self.rows)][:, self.columns]
        numbers, filled = (kinds >= Kind.NUMBER).sum(axis=0), ((kinds != Kind.EMPTY) & (kinds != Kind.GAP)).sum(axis=0)
        return list(compress(self.columns, (numbers > 0) & (2 * numbers >= filled)))


def find_regions(grid: Grid) -> list[Region]:
    """Every region of numbers in the grid, in reading order."""
    free = grid.numbers.copy(order="K")
    # Where nearly every other line of a file is empty, those lines break no run.
    steps = np.diff(np.flatnonzero(free.any(axis=1)))
    is_spaced = len(steps) > 2 and (steps == 2).mean() > 0.8
    rows = np.flatnonzero(grid.kinds.any(axis=1)) if is_spaced else np.arange(len(free))
    regions: list[Region] = []
    for _ in range(_MOST_SEEDS):
        if not free.any():
            break
        run, column = _longest_run(free[rows] if is_spaced else free)
        if region := _region_around(grid, rows[run], column, free):
            own = free.T if region.grid.is_flipped else free
            for member in region.columns:
                own[:, member][region.rows] = False
            own[np.ix_(region.heading_rows, region.numeric)] = False
            regions.append(region)
        if free[rows[run], column].all():  # the seed is part of no table
            free[rows[run], column] = False
    return sorted(regions, key=lambda region: region.grid.position(region.rows[0], region.numeric[0]))


def tables_among(regions: list[Region]) -> list[Region]:
    """The regions that could be the readings, without the parameters and results that are jotted around them."""
    long = [region for region in regions if len(region.rows) >= FEWEST_READINGS]
    wide = [region for region in long if len(region.numeric) > 1]

    def is_jotting(region: Region) -> bool:
        is_labelled = _is_labelled(region.grid, region.rows, region.numeric[0])
        if len(region.numeric) == 1:
            return bool(wide) and (is_labelled or not region.heading_rows)
        return is_labelled and not region.heading_rows and any(len(other.rows) > len(region.rows) for other in wide)

    tables = [region for region in long if not is_jotting(region)]
    return tables or sorted(regions, key=lambda region: -len(region.rows) * len(region.numeric))[:1]


def _longest_run(numbers: Flags) -> tuple[slice, int]:
    """The rows and the column of the longest unbroken run of numbers down a column.

    Runs with numbers beside them come before all others. A list of parameters has none, however long it is.
    """
    paired = numbers[:, :-1] & numbers[:, 1:]
    padded = np.pad((paired if paired.any() else numbers).T, [(0, 0), (1, 1)])
    columns, edges = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), len(numbers) + 1)
    longest = 2 * np.argmax(edges[1::2] - edges[::2])  # a start and an end take turns
    return slice(edges[longest], edges[longest + 1]), int(columns[longest])


def _region_around(grid: Grid, seed: Indices, column: int, free: Flags) -> Region | None:
    """The region that holds the numbers in the rows `seed` of one `column`."""
    has_numbers = np.asarray(free[_some(seed)].any(axis=0))
    # A remark, or cells that are merged in pairs, may leave single columns without numbers.
    span = _stretch(has_numbers | (np.append(False, has_numbers[:-1]) & np.append(has_numbers[1:], False)), column)
    core = (span.start + np.flatnonzero(has_numbers[span])).tolist()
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
        rows = _reading_rows(grid, main, columns[0], rows, free)
        if not len(rows):
            return None
    region = Region(grid, rows, columns, heading_rows(grid, rows[0], main))
    return region if region.numeric else None


def _some(rows: Indices) -> Indices:
    """Enough rows to judge by: the first ones, and others spread over the rest."""
    return rows if len(rows) <= SAMPLE else np.concatenate([rows[:SAMPLE], rows[SAMPLE :: len(rows) // SAMPLE]])


def _stretch(flags: Flags, index: int) -> slice:
    """The unbroken run of True around `index`."""
    breaks = np.flatnonzero(~flags)
    return slice(breaks[breaks < index].max(initial=-1) + 1, breaks[breaks > index].min(initial=len(flags)))


def _is_labelled(grid: Grid, rows: Indices, column: int) -> bool:
    """Whether most rows have a name before this column, as a list of parameters has."""
    return column > 0 and is_words(grid.kinds[_some(rows), column - 1]).mean() > 0.5


def _lies_across(grid: Grid, rows: Indices, columns: list[int]) -> bool:
    """Whether a rectangle of numbers has a row for each quantity, as textbooks print them."""
    height, width = len(rows), len(columns)
    if width < FEWEST_READINGS or height > 4 * width:
        return False
    before = grid.kinds[rows, max(0, columns[0] - 2) : columns[0]]
    labelled = ((before != Kind.EMPTY) & (before < Kind.NUMBER)).any(axis=1).mean() > 0.5
    above = heading_rows(grid, rows[0], columns)[-1:]
    names = [name for row in above for column in columns if (name := grid.label(row, column))]
    if 2 * len(names) > width and rows[0] - above[0] <= 2:
        return bool(labelled and (_is_series(names) or (height == 2 and width > 3)))
    if labelled:
        labels = [grid.label(row, columns[0] - 1) for row in rows]
        return width > height or (width > 3 and height <= 2 * width and not _is_series(labels))
    return width >= max(4, 2 * height)


def _is_series(names: list[str]) -> bool:
    """Whether names just count, as in "Trial 1", "Trial 2": they then tell readings apart, and not quantities."""
    return len(set(names)) > 2 and len(set(map(stem, names))) == 1


def _columns_beside(grid: Grid, rows: Indices, column: int, free: Flags) -> list[int]:
    """The columns of the table that has numbers in these `rows` of one `column`.

    An empty column parts two tables. It is passed over where one side has a single column of numbers, which cannot be
    a table by itself, unless that is a list of parameters.
    """
    counts = free[rows].sum(axis=0)
    is_text = ((grid.kinds[rows] != Kind.EMPTY) & ~grid.numbers[rows]).mean(axis=0) > 0.5
    above = is_words(grid.kinds[max(0, rows[0] - 1)])
    is_unused = ~grid.numbers[rows].any(axis=0) & above & above[column]  # a heading with no numbers under it
    runs = groupby(range(len(counts)), ((counts > 0) | is_text | is_unused).__getitem__)
    groups = [group for is_occupied, run in runs if is_occupied and counts[group := list(run)].any()]

    def is_lone(group: list[int]) -> bool:
        members = [member for member in group if counts[member]]
        return len(members) == 1 and (above[members[0]] or not _is_labelled(grid, rows, members[0]))

    columns = next((group for group in groups if column in group), [column])
    for side in ([each for each in groups if each[0] > column], [each for each in groups[::-1] if each[-1] < column]):
        for group in side:
            if 2 * counts[group].max() <= len(rows) or not (is_lone(group) or is_lone(columns)):
                break
            columns = sorted(columns + group)
    return columns


def _main_columns(grid: Grid, rows: Indices, columns: list[int]) -> list[int]:
    """The columns that decide where a table begins and ends. A few figures jotted beside it must not."""
    counts = {column: int(grid.numbers[rows, column].sum()) for column in Region(grid, rows, columns, []).numeric}
    ranked = sorted(counts, key=lambda column: -counts[column])
    return sorted({*ranked[:2], *(column for column in ranked if 4 * counts[column] >= 3 * counts[ranked[0]])})


def _reading_rows(grid: Grid, columns: list[int], leftmost: int, seed: Indices, free: Flags) -> Indices:
    """The rows of the table that has its numbers in `columns`, and some of them in the rows `seed`.

    It reaches both ways over empty rows and remarks, as far as headings, a total, a list of named figures or another
    table. `leftmost` is its first column, labels included. `free` is False at the numbers of the tables found before.
    """
    kinds, pair = grid.kinds[:, columns], min(2, len(columns))
    numbers, words = (kinds >= Kind.NUMBER).sum(axis=1, dtype=np.int16), is_words(kinds).sum(axis=1, dtype=np.int16)
    slips = ((kinds == Kind.SLIP) | (kinds == Kind.QUANTITY)).sum(axis=1, dtype=np.int16)
    comment = (kinds[:, 0] == Kind.COMMENT) & ((kinds == Kind.WORDS).sum(axis=1, dtype=np.int16) < 2)
    heading = ~comment & (kinds[:, 0] < Kind.NUMBER) & (words > 0) & (words + slips >= pair) & (words + slips > numbers)
    # A figure with its name before it, such as "k, 1.97", or else a reading whose first cell is mistyped.
    named = (kinds[:, 0] == Kind.WORDS) & (numbers > 0) & ~heading
    taken = (numbers > 0) & ~free[:, columns].any(axis=1)
    ending = heading | taken | _are_totals(grid, leftmost, columns[0]) | _are_listed(grid, columns, seed, named)
    ending |= _are_wider(grid, columns, seed)
    reading = ((numbers > 0) | (slips >= pair)) & ~(comment | ending | named)
    if not len(own := np.flatnonzero(reading[seed])):
        return own

    span = _stretch(~ending, seed[own[len(own) // 2]])
    readings = span.start + np.flatnonzero(reading[span])
    points = readings[((numbers > 0) & (numbers + slips >= pair))[readings]]
    # A lone figure beyond the outermost points is a reading with a gap only if it touches them or the headings.
    top, last = points[[0, -1]] if len(points) else readings[[0, -1]]
    above = np.flatnonzero((numbers + words + slips)[: readings[0]])[-2:]
    if len(above) and heading[above[-1]]:
        has_name, has_cell = kinds[[above[-1], readings[0]]] != Kind.EMPTY
        # A row with no x may number the trials under one heading that is merged across them.
        is_subheading = not has_cell[0] and has_name[0] and (has_cell & ~has_name).any() and len(readings) > 1
        top = readings[1] if is_subheading else readings[np.argmax(numbers[readings] > 0)]
    elif len(above) == 2 and heading[above[0]] and grid.label(above[1], columns[0]) in ("l", "I", "O", "o"):
        top = above[1]  # letters that are typed for 1 and 0
    return _before_formulas(grid, top + np.flatnonzero((reading | named)[top : _stretch(reading, last).stop]), columns)


def _are_totals(grid: Grid, leftmost: int, first: int) -> Flags:
    """The rows with a word such as Mean in the `first` column of numbers, or before it with no number between."""
    total = np.zeros(len(grid.kinds), bool)
    for left in range(max(0, min(leftmost, first - 1)), first):
        total = (total & ~grid.numbers[:, left]) | (grid.kinds[:, left] == Kind.TOTAL)
    return np.asarray(total | (grid.kinds[:, first] == Kind.TOTAL))


def _are_listed(grid: Grid, columns: list[int], seed: Indices, named: Flags) -> Flags:
    """The rows of two or more `named` figures with no reading between. Beyond an empty row, a label is a name too."""
    numbers, listed = grid.numbers[:, columns], np.zeros(len(named), bool)
    rows, block = np.flatnonzero(numbers.any(axis=1)), _stretch(np.asarray(grid.kinds.any(axis=1)), seed[0])
    labelled = is_words(grid.kinds[:, max(0, columns[0] - 1)]) & numbers[:, :2].all(axis=1)
    for has_name in [named[rows]] if labelled[block].any() else [named[rows], labelled[rows]]:
        listed[rows] |= has_name & (np.append(has_name[1:], False) | np.append(False, has_name[:-1]))
    return listed


def _are_wider(grid: Grid, columns: list[int], seed: Indices) -> Flags:
    """The rows of a wider table: beyond a break, their numbers run on for two cells where those of the seed end."""
    wider, width = np.zeros(len(grid.numbers), bool), grid.numbers.shape[1]
    for near, far in ((columns[0] - 1, columns[0] - 2), (columns[-1] + 1, columns[-1] + 2)):
        if 0 <= far < width and not grid.numbers[seed, near].any():
            wider |= grid.numbers[:, near] & grid.numbers[:, far]
    wider[_stretch(np.asarray(grid.numbers[:, columns].any(axis=1)), seed[0])] = False
    return wider & grid.numbers[:, columns].any(axis=1)


def _before_formulas(grid: Grid, rows: Indices, columns: list[int]) -> Indices:
    """The rows before one that is computed from those above it, as by =AVERAGE(A2:A9) or LINEST."""

    def sums_up(count: int) -> bool:
        column = columns[np.argmax(grid.numbers[rows[count], columns])]
        top, left = grid.position(rows[1], column)
        return any(area.holds(top + 1, left + 1) for area in grid.ranges_used(*grid.position(rows[count], column)))

    count = next(filter(sums_up, range(max(FEWEST_READINGS, len(rows) - _MOST_SUMMARIES), len(rows))), None)
    # Where the readings have such a formula too, it is a running total.
    return rows if count is None or sums_up(count - 1) else rows[:count]


def heading_rows(grid: Grid, first: int, columns: list[int]) -> list[int]:
    """The rows above `first` that name the `columns` of numbers, from the top down."""
    found: list[int] = []
    for row in reversed(range(max(0, first - SAMPLE), first)):
        if len(found) == _MOST_HEADING_ROWS or (not found and first - row > _FURTHEST_HEADING):
            break
        kinds = grid.kinds[row, columns].tolist()
        numbers = sum(kind >= Kind.NUMBER for kind in kinds)
        names = sum(kind not in (Kind.EMPTY, Kind.GAP) for kind in kinds) - numbers
        if numbers:
            above = grid.kinds[max(0, row - 1), columns]
            if row < first - 1 or (row > 0 and (above >= Kind.NUMBER).sum() > 1):
                break
            # Under names, these are settings or the numbers of trials. Else wavelengths, say, may head the columns.
            is_under_names = row > 0 and is_words(above).sum() > 1 and not (above >= Kind.NUMBER).any()
            if is_under_names or (names and (len(columns) > 2 or kinds[-1] < Kind.NUMBER)):
                found.append(row)
            if not is_under_names:
                break
        elif names >= min(2, len(columns)) or (names and kinds[0] in (Kind.EMPTY, Kind.GAP)):
            # Rows that say the same, such as Undetermined for each control, must not crowd out the names.
            if not found or any(grid.cell(row, column) != grid.cell(found[0], column) for column in columns):
                found.insert(0, row)
        elif found and (names or found[0] - row >= first - found[-1]):
            break  # a title, or the empty row that sets one apart
    if grid.text and grid.text.separator == " " and not grid.is_flipped:
        # Words with spaces between them can be matched to the columns only if they are as many.
        found = [row for row in found if grid.text.widths[row] == grid.text.widths[first]]
    return [row for row in found if not any(_NO_READING.fullmatch(grid.label(row, column)) for column in columns)]


def stem(name: str) -> str:
    """A name without its count, so that "Trial 1" and "Trial 2" are alike."""
    return re.sub("[0-9一二三四五六七八九十]+", "#", name)
