"""Readings whose numbers suggest totals or a second table. Numbers are no proof, so the user is asked."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from xlfit.core.arrays import Floats, Indices
from xlfit.core.distributions import f_tail
from xlfit.errors import InputError
from xlfit.tables.cell_types import Kind, is_words
from xlfit.tables.extent import ROWS_COMPARED
from xlfit.tables.grid import SAMPLE
from xlfit.tables.headings import cell_text, stem
from xlfit.tables.layout import FEWEST_READINGS, Region
from xlfit.tables.selection import MOST_LISTED, ChoiceError, offer
from xlfit.tables.table import DataColumn, DataTable
from xlfit.text import Text

_FEWEST_ABOVE = 4  # readings that show a trend or a total by more than chance
_MOST_TOTALS = 5  # rows, as LINEST gives
_LEVEL = 0.01  # of Chow's test
_LEAST_GAIN = 25  # the residual variance of one line through all, over that of a line for each part
_LEAST_SCATTER = 0.001  # as a share of y's variance, since a few rounded readings may lie exactly on a line
_LEAST_MISFIT = 0.05  # of one line through runs that follow each other without a break, as a share of y's variance

_TOTALS = Text(
    "{path}: {place} could be a reading, or the sums, the means or the line of those before it. Choose:",
    "{path}：{place}可能是测量数据，也可能是此前各数据的总和、平均值或拟合结果。请选择：",
)
_SECOND_TABLE = Text(
    "{path}: the numbers do not carry on as before at {place}, so there may be several tables. Choose:",
    "{path}：数据在{place}与此前不连贯，可能有多个表格。请选择：",
)
_ALL = Text("{offer}, all in one fit", "{offer}，全部合并拟合")


@np.errstate(all="ignore")
def check_one_table(table: DataTable, columns: list[DataColumn]) -> None:
    """Raise ChoiceError, with the ranges for both ways to read it, if a table may hold more than readings.

    The first and the last of the `columns` are taken as x and y.
    """
    try:
        x, y = columns[0].numbers(), columns[-1].numbers()
    except InputError:
        return  # the faulty cell is named if its column is used
    used = np.flatnonzero(~np.isnan(x) & ~np.isnan(y))
    if len(used) < len(x):
        x, y = x[used], y[used]
    if len(used) <= FEWEST_READINGS:
        return
    problem, cuts = _TOTALS, list(_totals(x, y))[:1] if len(columns) > 1 else []
    if not cuts:
        problem, cuts = _SECOND_TABLE, list(_breaks(x, y, _seams(table.region, used, x))) or _new_runs(x, y)
    if cuts:
        has_more = any(not column.role and column not in (columns[0], columns[-1]) for column in table.numeric)
        parts = [part for part in np.split(used, cuts)[:MOST_LISTED] if len(part) >= FEWEST_READINGS]
        *offers, whole = (offer(columns, part, whole_rows=has_more) for part in [*parts, used])
        message = problem.format(path=table.path, place=table.where(used[cuts[0]]))
        raise ChoiceError(message, [*offers, _ALL.format(offer=whole)])


def _line(x: Floats, y: Floats) -> tuple[float, float, float]:
    """The slope, the intercept and the residual sum of squares."""
    dx, dy = x - x.mean(), y - y.mean()
    slope = (dx @ dy) / (dx @ dx) if dx.any() else 0.0
    return slope, y.mean() - slope * x.mean(), ((dy - slope * dx) ** 2).sum()


def _totals(x: Floats, y: Floats) -> Iterator[int]:
    """The last rows that equal the sums, the means, or the slope and the intercept of the rows above them."""
    for count in range(max(_FEWEST_ABOVE, len(x) - _MOST_TOTALS), len(x)):
        row, above = np.array([x[count], y[count]]), (x[:count], y[:count])
        sums, spans = np.array([each.sum() for each in above]), np.array([np.ptp(each[:SAMPLE]) for each in above])
        is_sum = np.allclose(row, sums, rtol=1e-9, atol=0)
        is_mean = (abs(row - sums / count) <= np.minimum(abs(row) / 1000, spans / 100)).all()  # it may be rounded
        is_line = np.allclose(row, _line(x[: min(count, SAMPLE)], y[: min(count, SAMPLE)])[:2], rtol=0.02, atol=0)
        if spans.all() and (is_sum or is_mean or is_line):
            yield count


def _seams(region: Region, used: Indices, x: Floats) -> dict[int, bool]:
    """The `used` readings before which the layout changes: False after just one empty row, and else True."""
    grid, rows = region.grid, region.rows[used[: SAMPLE + 1]]
    skipped, seams = np.diff(region.rows), {}
    usual = np.median(skipped[:SAMPLE])
    for reading in np.flatnonzero(skipped > usual)[:SAMPLE].tolist():
        between = grid.kinds[region.rows[reading] + 1 : region.rows[reading + 1], region.numeric[0]]
        is_marked = (between == Kind.WORDS).any() or (between == Kind.EMPTY).sum() > 2 * usual - 1
        seams[int(np.searchsorted(used, reading + 1))] = bool(is_marked)
    before, after = region.numeric[0] - 1, region.numeric[-1] + 1
    if before >= 0 and len(used) <= SAMPLE:
        # Most rows may have like labels, such as Std 1 and Std 2, or none, and some at either end another.
        labels = [stem(cell_text(grid, row, before)) if is_words(grid.kinds[row, before]) else "" for row in rows]
        [(label, count)] = Counter(labels).most_common(1)
        alike = np.flatnonzero((np.array(labels) == label) | (x == 0))  # a blank has a name of its own
        if 2 * count > len(rows):
            seams |= {int(alike[0]): True, int(alike[-1]) + 1: True}
    if after < grid.kinds.shape[1]:  # a word such as Mean after a row's numbers
        seams |= dict.fromkeys(np.flatnonzero(grid.kinds[rows, after] == Kind.TOTAL)[:1].tolist(), True)
    return {seam: seams[seam] for seam in sorted(seams) if 0 < seam < len(used)}


def _breaks(x: Floats, y: Floats, seams: dict[int, bool]) -> Iterator[int]:
    """The seams at which x starts again or the readings leave their line, and those marked where x has no order."""
    start = 0
    for seam, end in pairwise([*seams, len(x)]):
        before, after = np.arange(max(start, seam - ROWS_COMPARED), seam), np.arange(seam, end)[:ROWS_COMPARED]
        if len(before) < FEWEST_READINGS:  # too short to show a trend, so look from the other side
            before, after = after[::-1], before[::-1]
        direction = np.sign(x[before[-1]] - x[before[0]])
        steps, next_step = direction * np.diff(x[before]), direction * (x[after[0]] - x[before[-1]])
        if len(before) < FEWEST_READINGS or not direction or steps.min() < 0:
            is_break = seams[seam] or _lie_apart(x, y, [before, after])
        elif seams[seam] or not 0 <= next_step <= 3 * steps.max():
            is_break = next_step < -1.5 * steps.max() or _lie_apart(x, y, [before, after])
        else:
            is_break = False
        if is_break:
            yield (start := seam)


def _new_runs(x: Floats, y: Floats) -> list[int]:
    """Where x, having gone one way, falls back by half its span; provided that the runs lie on quite other lines."""
    steps = np.sign(x[_FEWEST_ABOVE - 1] - x[0]) * np.diff(x)
    first_run = int(np.argmax(steps < 0)) + 1
    starts: list[int] = (np.flatnonzero(steps < -np.ptp(x[:first_run]) / 2)[: MOST_LISTED + 1] + 1).tolist()
    if first_run < _FEWEST_ABOVE or starts[:1] != [first_run] or len(starts) > MOST_LISTED:
        return []
    fits_badly = _line(x, y)[2] > _LEAST_MISFIT * len(y) * y.var()
    return starts if fits_badly and _lie_apart(x, y, np.split(np.arange(len(x)), starts)) else []


def _lie_apart(x: Floats, y: Floats, parts: list[Indices]) -> bool:
    """Whether a line for each part fits better than one for all: by Chow's test, and by far."""
    rows = np.concatenate(parts)
    together = _line(x[rows], y[rows])[2]
    least = _LEAST_SCATTER * len(parts[0]) * float(y[parts[0]].var())
    apart = least + sum(_line(x[part], y[part])[2] for part in parts)
    dof_together, dof_apart = len(rows) - 2, sum(max(0, len(part) - 2) for part in parts)
    if not dof_apart or not together / dof_together > _LEAST_GAIN * apart / dof_apart > 0:
        return False
    extra = dof_together - dof_apart
    return f_tail((together - apart) / extra / (apart / dof_apart), extra, dof_apart) < _LEVEL
