"""What the commands share: options, the error for wrong usage, and the line that reports a fault."""

import argparse
import sys
from collections.abc import Sequence

from xlfit.errors import InputError
from xlfit.printable import printable
from xlfit.text import LANGS, Text


class UsageError(InputError):
    """The cure is to type the command another way, so the exit status is 2. `details` follow, a line each."""

    def __init__(self, message: Text, details: Sequence[Text] = ()) -> None:
        super().__init__(message)
        self.details = details


def complain(problem: str, details: Sequence[str] = ()) -> None:
    print(printable(f"xlfit: {problem}"), file=sys.stderr)
    for line in details:
        print(printable(f"  {line}"), file=sys.stderr)


def add_lang(parser: argparse.ArgumentParser, of_what: str = "the messages") -> None:
    parser.add_argument(
        "--lang", type=str.lower, choices=LANGS, default="en", help=f"the language of {of_what} (default: en)"
    )


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", metavar="NAME", help="the encoding of a text file, where it is not recognised, such as big5"
    )


def add_workbooks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a workbook, or a folder of them")
    parser.add_argument(
        "--jobs", type=counting_number, metavar="N", help="workbooks at a time (default: one for each core)"
    )


def counting_number(typed: str) -> int:
    if not typed.isdecimal() or int(typed) < 1:
        raise argparse.ArgumentTypeError("must be a whole number from 1 up")
    return int(typed)
