"""Columns that are given as ranges, such as `B2:B9` or `C4:K4`."""

from dataclasses import replace

import numpy as np

from xlfit.cells.numerals import plain
from xlfit.tables.cell_types import Kind
from xlfit.tables.grid import Grid
from xlfit.tables.headings import heading_rows
from xlfit.tables.layout import Region
from xlfit.tables.selection import ChoiceError
from xlfit.tables.table import DataColumn
from xlfit.text import Text, listing
from xlfit.workbook.address import Area, parse_area, split_sheet

_NO_NUMBERS = Text("There are no numbers in {range}.", "{range} 中没有数值。")
_NOT_A_LINE = Text(
    "--{role} {range} must be part of one column or one row. Put replicates one under another, each beside its x.",
    "--{role} {range} 应在同一列或同一行内。重复测量值请上下排列，每个旁边写上对应的 x。",
)
_UNEQUAL = Text("The ranges must be equally long, and {ranges} are not.", "各区域应等长，而 {ranges} 不等长。")


def parse_range(typed: str) -> Area | None:
    """The cells of `B2:B9` or `Data!$B$2:$B$9`; None for any other text. The sheet's name may be empty."""
    sheet, cells = split_sheet(plain(typed).removeprefix("="))
    return parse_area(sheet or "", cells) if ":" in cells else None


def columns_in(ranges: dict[str, Area], sheets: dict[str, tuple[Grid, list[Region]]]) -> list[DataColumn]:
    """A column for the range of each role. A wide range for "x" gives several.

    `sheets` has the grid and its regions for each role. Headings at the start of the ranges are left out, and so are
    empty rows and the remarks within a table.
    """
    regions = {role: _region_in(area, role, ranges, sheets[role][0]) for role, area in ranges.items()}
    if len({area.shape[regions[role].grid.is_flipped] for role, area in ranges.items()}) > 1:
        raise ChoiceError(_UNEQUAL.format(ranges=listing(area.ref for area in ranges.values())))

    # A range may reach beyond the last row that holds anything.
    length = max(len(region.rows) for region in regions.values())
    regions = {role: _lengthened(region, length) for role, region in regions.items()}
    kinds = np.hstack([region.grid.kinds[:, region.columns][region.rows] for region in regions.values()])
    has_number = (kinds >= Kind.NUMBER).any(axis=1)
    is_kept = kinds.any(axis=1) & (np.arange(length) >= has_number.argmax())

    hosts = {role: host_of(region, sheets[role][1], int(has_number.argmax())) for role, region in regions.items()}
    for role, region in regions.items():
        rows = hosts[role].rows
        is_kept &= has_number | np.isin(region.rows, rows) | (region.rows < rows[0]) | (region.rows > rows[-1])
    columns = []
    for role, region in regions.items():
        beside = sorted({*region.columns, *hosts[role].columns})
        own = Region(region.grid, region.rows[is_kept], beside, hosts[role].heading_rows)
        columns += [DataColumn(own, index, role=role) for index in region.columns]
    return [column for column in columns if len(column.filled) or column.role != "x"]


def host_of(region: Region, found: list[Region], first: int = 0) -> Region:
    """The table that the region's `first` row lies in; or else the region with the headings just above that row."""
    row = region.rows[first]
    for host in found:
        inside = host.rows[0] <= row <= host.rows[-1] and region.columns[0] in host.columns
        if inside and host.grid.is_flipped == region.grid.is_flipped:
            return host
    return replace(region, heading_rows=heading_rows(region.grid, row, region.columns)[-1:])


def _region_in(area: Area, role: str, ranges: dict[str, Area], grid: Grid) -> Region:
    if min(area.shape) > 1 and role != "x":
        raise ChoiceError(_NOT_A_LINE.format(role=role, range=area.ref))
    across = (ranges.get("y", area) if min(area.shape) > 1 else area).shape[0] == 1
    rows = np.arange(area.top - 1, min(area.bottom, grid.kinds.shape[0]))
    columns = np.arange(area.left - 1, min(area.right, grid.kinds.shape[1]))
    if not (grid.kinds[np.ix_(rows, columns)] >= Kind.SLIP).any():
        raise ChoiceError(_NO_NUMBERS.format(range=area.ref))
    return Region(grid.flipped, columns, rows.tolist(), []) if across else Region(grid, rows, columns.tolist(), [])


def _lengthened(region: Region, length: int) -> Region:
    """The region with `length` rows, on a grid that is padded with empty rows if it ends before them."""
    if len(region.rows) == length:
        return region
    grid = replace(region.grid, kinds=np.pad(region.grid.kinds, [(0, length - len(region.rows)), (0, 0)]))
    return replace(region, grid=grid, rows=region.rows[0] + np.arange(length))
