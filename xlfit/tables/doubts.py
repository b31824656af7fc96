"""Readings whose numbers suggest totals or a second table. Numbers are no proof, so the user is asked."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from xlfit.core.arrays import Floats, Indices
from xlfit.errors import InputError, UsageError
from xlfit.tables.grid import SAMPLE, Kind, is_words
from xlfit.tables.layout import FEWEST_READINGS, Region, stem
from xlfit.tables.selection import MOST_LISTED, offer
from xlfit.tables.table import DataColumn, DataTable
from xlfit.text import Text

_FEWEST_ABOVE = 4  # readings that show a trend or a total by more than chance
_MOST_TOTALS = 5  # rows, as LINEST gives
_ROWS_COMPARED = 12  # on either side of a seam
_LEAST_GAIN = 25  # the residual variance of one line through all, over that of a line for each part
_LEAST_SCATTER = 0.001  # as a share of y's variance, since a few rounded readings may lie exactly on a line

_SEAM = Text(
    "{path}: at {place} the readings may go on, or results (sums, means, a line) or another table may begin. Choose:",
    "{path}：{place}起可能仍是测量数据，也可能是总和、平均值、拟合结果或另一个表格。请选择：",
)
_ALL = Text("{offer}, all in one fit", "{offer}，全部合并拟合")


@np.errstate(all="ignore")
def check_one_table(table: DataTable, columns: list[DataColumn]) -> None:
    """Raise UsageError, with the ranges for both ways to read it, if a table may hold more than readings.

    The first and the last of the `columns` are taken as x and y.
    """
    try:
        x, y = columns[0].numbers(), columns[-1].numbers()
    except InputError:
        return  # the faulty cell is named if its column is used
    used = np.flatnonzero(~np.isnan(x) & ~np.isnan(y))
    if len(used) < FEWEST_READINGS:
        return
    x, y = x[used], y[used]
    totals = list(_totals(x, y))[:1] if len(columns) > 1 else []
    if cuts := totals or list(_breaks(table.region, used, x, y)) or _new_runs(x, y):
        has_more = any(not column.role and column not in columns for column in table.numeric)
        parts = [part for part in np.split(used, cuts)[:MOST_LISTED] if len(part) >= FEWEST_READINGS]
        *offers, whole = (offer(columns, part, whole_rows=has_more) for part in [*parts, used])
        message = _SEAM.format(path=table.path, place=table.where(used[cuts[0]]))
        raise UsageError(message, [*offers, _ALL.format(offer=whole)])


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


def _skips(region: Region, used: Indices) -> dict[int, bool]:
    """The `used` readings that follow skipped rows, and for each whether those are more than one empty row."""
    steps, skips = np.diff(region.rows), {}
    usual = np.median(steps[:SAMPLE])
    for reading in np.flatnonzero(steps > usual)[:SAMPLE].tolist():
        between = region.grid.kinds[region.rows[reading] + 1 : region.rows[reading + 1], region.numeric[0]]
        is_marked = (between == Kind.WORDS).any() or (between == Kind.EMPTY).sum() > 2 * usual - 1
        skips[int(np.searchsorted(used, reading + 1))] = bool(is_marked)
    return skips


def _new_labels(region: Region, used: Indices, x: Floats) -> Iterator[int]:
    """Where the rows begin and end that have the usual label, such as Std 1 or none; and where Mean follows a row."""
    grid, rows, before, after = region.grid, region.rows[used], region.numeric[0] - 1, region.numeric[-1] + 1
    if before >= 0 and len(used) <= SAMPLE:
        labels = [stem(grid.label(row, before)) if is_words(grid.kinds[row, before]) else "" for row in rows]
        [(usual, count)] = Counter(labels).most_common(1)
        alike = np.flatnonzero((np.array(labels) == usual) | (x == 0))  # a blank has a name of its own
        if 2 * count > len(used):
            yield from (int(alike[0]), int(alike[-1]) + 1)
    if after < grid.kinds.shape[1]:
        yield from np.flatnonzero(grid.kinds[rows, after] == Kind.TOTAL)[:1].tolist()


def _breaks(region: Region, used: Indices, x: Floats, y: Floats) -> Iterator[int]:
    """The seams of the layout that are too plain to pass over, or at which x starts again or y leaves its line."""
    skips, labels, start = _skips(region, used), set(_new_labels(region, used, x)), 0
    seams = sorted({*skips, *labels} - {0, len(x)})
    for seam, end in pairwise([*seams, len(x)]):
        is_marked = seam in labels or skips[seam]
        before, after = np.arange(max(start, seam - _ROWS_COMPARED), seam), np.arange(seam, end)[:_ROWS_COMPARED]
        if len(before) < FEWEST_READINGS:  # too short to show a trend, so look from the other side
            before, after = after[::-1], before[::-1]
        direction = np.sign(x[before[-1]] - x[before[0]])
        steps, next_step = direction * np.diff(x[before]), direction * (x[after[0]] - x[before[-1]])
        if (seam in labels and seam in skips) or (skips.get(seam) and seam == len(x) - 1):
            is_break = True
        elif len(before) < FEWEST_READINGS or not direction or steps.min() < 0:
            is_break = is_marked or _lie_apart(x, y, [before, after])
        else:
            is_unusual = is_marked or not 0 <= next_step <= 3 * steps.max()
            is_break = is_unusual and (next_step < -1.5 * steps.max() or _lie_apart(x, y, [before, after]))
        if is_break:
            yield (start := seam)


def _new_runs(x: Floats, y: Floats) -> list[int]:
    """Where x, having gone one way, falls back by half its span; provided that the runs lie on quite other lines."""
    steps = np.sign(x[:_FEWEST_ABOVE][-1] - x[0]) * np.diff(x)
    first_run = int(np.argmax(steps < 0)) + 1
    starts: list[int] = (np.flatnonzero(steps < -np.ptp(x[:first_run]) / 2)[: MOST_LISTED + 1] + 1).tolist()
    if first_run < _FEWEST_ABOVE or starts[:1] != [first_run] or len(starts) > MOST_LISTED:
        return []
    return starts if _lie_apart(x, y, np.split(np.arange(len(x)), starts)) else []


def _lie_apart(x: Floats, y: Floats, parts: list[Indices]) -> bool:
    """Whether a line for each part leaves far less residual variance than one line for all."""
    rows = np.concatenate(parts)
    least = _LEAST_SCATTER * len(parts[0]) * float(y[parts[0]].var())
    apart = least + sum(_line(x[part], y[part])[2] for part in parts)
    dof = sum(max(0, len(part) - 2) for part in parts)
    return dof > 0 and _line(x[rows], y[rows])[2] / (len(rows) - 2) > _LEAST_GAIN * apart / dof > 0
