"""Finding the workbooks that a command was given, and naming their copies."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from xlfit.errors import InputError
from xlfit.text import Text, listing

PathLike: TypeAlias = str | os.PathLike[str]

# The last four cannot be read, but a student who handed one in must not be passed over in silence.
_SUFFIXES = {".xlsx", ".xlsm", ".xltx", ".xltm", ".xls", ".xlsb", ".ods", ".et"}
_NONE = Text("There are no workbooks in {paths}.", "{paths} 中没有工作簿。")


class Found(NamedTuple):
    """A workbook. `name` is its path within the folder that was given, and no other file of the run has it."""

    path: Path
    name: Path


def find_workbooks(paths: PathLike | Iterable[PathLike], *, skip: PathLike | None = None) -> list[Found]:
    """The files given and the workbooks in the folders given, at any depth, each once.

    Lock files, hidden files and the folder `skip` are passed over. A path that does not exist stays in the list, to
    fail like any other file. Raises InputError if nothing is left.
    """
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    skipped = skip and os.path.realpath(skip)
    found: dict[str, Found] = {}
    for path in given:
        files = _walk(path, skipped) if path.is_dir() else [] if path.name.startswith("~$") else [path]
        for file in files:
            found.setdefault(
                os.path.realpath(file), Found(file, file.relative_to(path) if file != path else Path(file.name))
            )
    if not found:
        raise InputError(_NONE.format(paths=listing(given)))
    return _named_apart(list(found.values()))


def _walk(folder: Path, skipped: PathLike | None) -> list[Path]:
    files: list[Path] = []
    # A folder that cannot be listed is kept as if it were a file, so that it is reported.
    tree = os.walk(folder, onerror=lambda error: files.append(Path(error.filename)))
    for parent, folders, names in tree:
        folders[:] = [name for name in folders if name[0] != "." and os.path.realpath(Path(parent, name)) != skipped]
        shown = (Path(parent, name) for name in names if not name.startswith(("~$", ".")))
        files += [file for file in shown if file.suffix.lower() in _SUFFIXES]
    return sorted(files)


def _named_apart(files: list[Found]) -> list[Found]:
    """Files of one name go by their folders' names too, and failing that by a number."""
    uses = Counter(_key(file.name) for file in files)
    taken = {key for key, count in uses.items() if count == 1}
    named = []
    for path, name in files:
        if uses[_key(name)] > 1:
            name = wanted = Path(*Path(os.path.abspath(path)).parts[1:][-len(name.parts) - 1 :])  # noqa: PTH100
            number = 1
            while _key(name) in taken:
                number += 1
                name = wanted.with_stem(f"{wanted.stem} ({number})")
            taken.add(_key(name))
        named.append(Found(path, name))
    return named


def _key(name: Path) -> str:
    return str(name).casefold()  # Windows and macOS do not tell letter cases apart
