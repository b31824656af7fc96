"""What the commands share: options, wildcards, writing files, and reporting wrong usage and other faults."""

import argparse
import glob
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from xlfit.errors import InputError, UsageError
from xlfit.files import in_the_way, write_atomically
from xlfit.text import LANGS, Text, listing, printable

# The arguments, of any command, that name one file to read. A formula, a heading or a file to write is never expanded.
_ONE_FILE = ("file", "data", "lab", "profile", "roster", "key")

_ENDING = Text("{path}: the name must end in {endings}.", "{path}：文件名应以 {endings} 结尾。")
_IS_INPUT = Text("{path} holds the readings. Name another file.", "{path} 是数据文件，请另取文件名。")
_WROTE = Text("Wrote {path}", "已生成 {path}")
_NO_MATCH = Text("No file matches {pattern}.", "没有与 {pattern} 匹配的文件。")
_SEVERAL = Text(
    "{pattern} matches {count} files ({files}), but only one can be used here.",
    "{pattern} 匹配 {count} 个文件（{files}），但此处只能使用一个。",
)


def complain(problem: str, details: Sequence[str] = ()) -> None:
    print(printable(f"xlfit: {problem}"), file=sys.stderr)
    for line in details:
        print(printable(f"  {line}"), file=sys.stderr)


def add_lang(parser: argparse.ArgumentParser, of_what: str = "the messages") -> None:
    parser.add_argument(
        "--lang", type=str.lower, choices=LANGS, default="en", help=f"the language of {of_what} (default: en)"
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


def check_output(path: Path | None, endings: Sequence[str], source: Path | None = None) -> None:
    """Refuse a name to write to that has none of the `endings`, or is that of the file that is read."""
    if path and path.suffix.lower() not in endings:
        raise UsageError(_ENDING.format(path=path, endings=" / ".join(endings)))
    if path and source and path.exists() and path.samefile(source):
        raise UsageError(_IS_INPUT.format(path=path))


def write_files(files: Mapping[Path, bytes], force: bool) -> Text:
    """Write them and say so, or write none if that would replace other contents without `force`."""
    for path, data in files.items():
        if not force and path.exists() and path.read_bytes() not in (b"", data):
            raise in_the_way(path, "--force")
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    return _WROTE.format(path=listing(files))


def expand_wildcards(args: argparse.Namespace) -> list[Text]:
    """Replace each pattern with `*` or `?` by the files that it matches, which the shells of Windows leave to us.

    In the list `args.paths`, a pattern that matches nothing does not stop the work on the others. The complaints
    about such patterns are returned.
    """
    for name in _ONE_FILE:
        if typed := getattr(args, name, None):
            paths = matches(str(typed))
            if not paths:
                raise InputError(_NO_MATCH.format(pattern=typed))
            if len(paths) > 1:
                raise UsageError(_SEVERAL.format(pattern=typed, count=len(paths), files=listing(paths, most=3)))
            setattr(args, name, type(typed)(paths[0]))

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
