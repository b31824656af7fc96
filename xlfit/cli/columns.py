"""The options that say where in a file the readings are. `xlfit fit` and `xlfit new --data` share them."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from xlfit.cells.numerals import plain, to_number
from xlfit.cli.options import counting_number
from xlfit.core.arrays import Floats, Indices
from xlfit.core.sample import WEIGHTING_NAMES
from xlfit.errors import InputError, UsageError
from xlfit.tables import DataColumn, DataTable, read_table, x_and_y
from xlfit.text import Text, listing
from xlfit.units import parse_unit

_CHART_AND_CELLS = Text(
    "--chart names the cells itself, so leave out --x, --y and --range.",
    "--chart 已指定了单元格，请去掉 --x、--y 和 --range。",
)
_UNITS_DIFFER = Text("Replicates need one unit, unlike {labels}.", "平行读数 {labels} 的单位应相同。")


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--x", metavar="COL", help="x: a heading, a column's letter, or a range such as A2:A9 or C4:K4")
    parser.add_argument("--y", metavar="COL", help="y, in the same way; a wider range such as B2:D9 holds replicates")
    parser.add_argument(
        "--sigma",
        metavar="COL",
        help="the standard uncertainties of y, in the same way; or one for all, such as 0.05; "
        "or a weighting: auto, none, 1/x, 1/x^2, 1/y or 1/y^2",
    )
    parser.add_argument(
        "--chart", type=counting_number, metavar="N", help="the Nth series of the workbook's own charts and SLOPE calls"
    )
    parser.add_argument("--range", metavar="RANGE", help="look for the table only in these cells, such as A1:D9")
    parser.add_argument("--sheet", metavar="NAME", help="a workbook's sheet (default: the first with a table)")
    parser.add_argument("--encoding", metavar="NAME", help="a text file's encoding, if not recognised, such as big5")


def read_selected(path: Path, args: argparse.Namespace, suits: Callable[[DataTable], bool] | None = None) -> DataTable:
    """The table that the options of `add_selection` choose. With --x and --y it has only the columns chosen.

    A command that can use more than an x and a y says which of the workbook's own series `suits` it.
    """
    if args.chart and (args.x or args.y or args.range):
        raise UsageError(_CHART_AND_CELLS)
    choices = {"x": args.x, "y": args.y, "sigma": args.sigma if typed_sigma(args.sigma) is None else None}
    choices["by"] = vars(args).get("by")
    given = {role: typed for role, typed in choices.items() if typed is not None}
    table = read_table(path, args.encoding, args.sheet, given, args.range, args.chart, suits, suits is None)
    replicates = [column for column in table.columns if column.role == "y"]
    return _stacked(table, replicates) if len(replicates) > 1 else table


@dataclass(frozen=True, eq=False)
class _Stacked(DataColumn):
    """Columns that stand side by side, as one: the readings run along each row in turn."""

    parts: tuple[DataColumn, ...] = ()

    @cached_property
    def heading(self) -> str:
        first, last = self.parts[0], self.parts[-1]
        return first.heading if first.name == last.name else f"{first.name}…{last.heading}"

    @property
    def range(self) -> str:
        return self.region.grid.range(self.region.rows, self.index, self.parts[-1].index)

    @cached_property
    def filled(self) -> Indices:
        return np.sort(np.concatenate([part.filled * len(self.parts) + k for k, part in enumerate(self.parts)]))

    @cached_property
    def _reading(self) -> tuple[Floats, list[Text]]:
        notes = dict.fromkeys(note for part in self.parts for note in part.notes)
        return np.column_stack([part.numbers() for part in self.parts]).ravel(), list(notes)

    def place(self, reading: int) -> Text:
        return self.parts[reading % len(self.parts)].place(reading // len(self.parts))


def _stacked(table: DataTable, replicates: list[DataColumn]) -> DataTable:
    """The table with a row for each reading, in which the other chosen columns repeat."""
    if len({column.unit for column in replicates if parse_unit(column.unit)}) > 1:
        raise InputError(_UNITS_DIFFER.format(labels=listing(column.label for column in replicates)))

    def stack(role: str, parts: list[DataColumn]) -> DataColumn:
        region = replace(parts[0].region, rows=np.repeat(parts[0].region.rows, len(parts)))
        return _Stacked(region, parts[0].index, role, parts=tuple(parts))

    with_y = np.unique(np.concatenate([column.filled for column in replicates]))
    xs = [x if x.log_of is None else replace(x, log_of=with_y) for x in x_and_y(table)[0]]
    others = [column for column in table.columns if column.role in ("sigma", "by")]
    columns = [stack(column.role or "x", [column] * len(replicates)) for column in xs + others]
    columns.insert(len(xs), stack("y", replicates))
    return replace(table, region=columns[0].region, columns=columns)


def typed_sigma(typed: str | None) -> str | float | None:
    """What --sigma says by itself: a weighting's name, or one uncertainty for all. None where it names cells.

    A whole number names a column, so the uncertainty 2 is typed as 2.0.
    """
    word = plain(typed or "").lower().replace("²", "^2")
    if word in WEIGHTING_NAMES:
        return word
    return None if word.isdecimal() else to_number(word)
