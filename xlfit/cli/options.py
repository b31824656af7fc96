"""What the commands share: options, wildcards, the error for wrong usage, and the line that reports a fault."""

import argparse
import glob
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from xlfit.errors import InputError
from xlfit.printable import printable
from xlfit.text import LANGS, Text, listing

# The arguments, of any command, that name one file to read. A formula, a heading or a file to write is never expanded.
_ONE_FILE = ("file", "data", "lab", "profile", "roster")

_NO_MATCH = Text("No file matches {pattern}.", "没有与 {pattern} 匹配的文件。")
_SEVERAL = Text(
    "{pattern} matches {count} files ({files}), but only one can be used here.",
    "{pattern} 匹配 {count} 个文件（{files}），但此处只能使用一个。",
)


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


def expand_wildcards(args: argparse.Namespace) -> list[Text]:
    """Replace each pattern with `*` or `?` by the files that it matches, which the shells of Windows leave to us.

    In the list `args.paths`, a pattern that matches nothing does not stop the work on the others. The complaints
    about such patterns are returned.
    """
    for name in _ONE_FILE:
        typed = getattr(args, name, None)
        if isinstance(typed, Path):
            setattr(args, name, Path(_only_match(str(typed))))
        elif isinstance(typed, str):
            setattr(args, name, _only_match(typed))

    if "paths" not in args:
        return []
    found = {pattern: matches(pattern) for pattern in args.paths}
    args.paths = [path for paths in found.values() for path in paths]
    if not args.paths:
        raise InputError(_NO_MATCH.format(pattern=listing(found)))
    return [_NO_MATCH.format(pattern=pattern) for pattern, paths in found.items() if not paths]


def matches(pattern: str) -> list[str]:
    """The paths that `pattern` stands for, in order. A plain name stands for itself, whether or not it exists."""
    prefix = r"\\?" if pattern.startswith("\\\\?\\") else ""  # how Windows marks a long path
    if os.path.lexists(pattern) or not {"*", "?"} & set(pattern.removeprefix(prefix)):
        return [pattern]
    # Brackets are common in names, as in "report[1].xlsx", so they mean themselves.
    paths = glob.glob(pattern.replace("[", "[[]"), recursive=True)  # noqa: PTH207 (Path.glob takes hidden files too)
    # Excel keeps a lock file named "~$…" beside each open workbook.
    return sorted(path for path in paths if not Path(path).name.startswith("~$"))


def _only_match(pattern: str) -> str:
    paths = matches(pattern)
    if not paths:
        raise InputError(_NO_MATCH.format(pattern=pattern))
    if len(paths) > 1:
        raise UsageError(_SEVERAL.format(pattern=pattern, count=len(paths), files=listing(paths, most=3)))
    return paths[0]
