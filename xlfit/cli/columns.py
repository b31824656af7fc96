"""The options that say where in a file the readings are. `xlfit fit` and `xlfit new --data` share them."""

import argparse
from collections.abc import Callable
from pathlib import Path

from xlfit.cells.numerals import plain, to_number
from xlfit.cli.options import UsageError, counting_number
from xlfit.core.sample import AUTO, NONE, WEIGHTINGS
from xlfit.tables import ChoiceError, DataTable, read_table
from xlfit.text import Text

_CHART_AND_CELLS = Text(
    "--chart names the cells itself, so leave out --x, --y and --range.",
    "--chart 已指定了单元格，请去掉 --x、--y 和 --range。",
)


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--x", metavar="COL", help="x: a heading, a column's letter, or a range such as A2:A9 or C4:K4")
    parser.add_argument("--y", metavar="COL", help="y, in the same way")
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
    given = {role: typed for role, typed in choices.items() if typed is not None}
    try:
        return read_table(path, args.encoding, args.sheet, given, args.range, args.chart, suits, suits is None)
    except ChoiceError as error:
        raise UsageError(error.message, error.details) from None


def typed_sigma(typed: str | None) -> str | float | None:
    """What --sigma says by itself: a weighting's name, or one uncertainty for all. None where it names cells.

    A whole number names a column, so the uncertainty 2 is typed as 2.0.
    """
    word = plain(typed or "").lower().replace("²", "^2")
    if word in (AUTO, NONE, *WEIGHTINGS):
        return word
    return None if word.isdecimal() else to_number(word)
