"""Finding the workbooks that a command was given, naming their copies, and telling those from people's own files."""

import hashlib
import io
import os
import zipfile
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

_LABEL = b"xlfit copy "
_DIGITS = 32
_SEAL_LENGTH = len(_LABEL) + 2 * _DIGITS


class Found(NamedTuple):
    """A workbook. `name` is its path within the folder that was given, and no other file of the run has it."""

    path: Path
    name: Path


def find_workbooks(
    paths: PathLike | Iterable[PathLike], *, skip: PathLike | None = None, every_file: bool = False
) -> list[Found]:
    """The files given and the workbooks (or `every_file`) in the folders given, at any depth, each once.

    Lock files, hidden files and the folder `skip` are passed over, and so is an untouched copy that `xlfit recalc` made
    of another of these files. A path that does not exist stays in the list, to fail like any other file. Raises
    InputError if nothing is left.
    """
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    found: dict[str, Found] = {}
    for path in given:
        if path.is_dir():
            for file in _walk(path, skip):
                if every_file or file.suffix.lower() in _SUFFIXES or file.is_dir():
                    name = Path(file.name) if file == path else file.relative_to(path)
                    found.setdefault(os.path.realpath(file), Found(file, name))
        elif not path.name.startswith("~$"):
            found.setdefault(os.path.realpath(path), Found(path, Path(path.name)))
    if not found:
        raise InputError(_NONE.format(paths=listing(given)))
    present = {path_digest(file.path) for file in found.values()}
    originals = [file for file in found.values() if original_of(file.path) not in present]
    return _named_apart(originals or list(found.values()))  # two files can each be the other's copy


def _walk(top: Path, skip: PathLike | None) -> list[Path]:
    """All files that are not hidden. A folder that cannot be listed is among them, so that it is reported."""
    files: list[Path] = []
    # Links to folders are followed, but not round in a circle, nor up to a folder that holds the one given.
    passed = {os.path.realpath(folder) for folder in (skip, top, *top.resolve().parents) if folder}
    tree = os.walk(top, followlinks=True, onerror=lambda error: files.append(Path(error.filename)))
    for parent, folders, names in tree:
        to_enter = []
        for name in sorted(folders, key=lambda name: (Path(parent, name).is_symlink(), name)):
            real = os.path.realpath(Path(parent, name))
            if not name.startswith(".") and real not in passed:
                passed.add(real)
                to_enter.append(name)
        folders[:] = to_enter
        files += [Path(parent, name) for name in names if not name.startswith(("~$", "."))]
    return sorted(files)


def _named_apart(files: list[Found]) -> list[Found]:
    """Files of one name go by their folders' names too, and failing that by a number."""
    uses = Counter(str(name).casefold() for _, name in files)
    names = {path: name for path, name in files if uses[str(name).casefold()] == 1}
    for path, name in files:
        _root, *parts = Path(os.path.abspath(path)).parts  # noqa: PTH100 (a link keeps its own name)
        names.setdefault(path, Path(*parts[-len(name.parts) - 1 :]))
    spelt = told_apart(((str(name).removesuffix(name.suffix), name.suffix) for name in names.values()), " ({})")
    apart = dict(zip(names, map(Path, spelt), strict=True))
    return [Found(path, apart[path]) for path, _ in files]


def told_apart(names: Iterable[tuple[str, str]], numbering: str = "_{}") -> list[str]:
    """Each stem with its suffix, and a number between them if an earlier name is the same."""
    taken: dict[str, str] = {}
    for stem, suffix in names:
        name, number = stem + suffix, 1
        while name.casefold() in taken:  # Windows and macOS do not tell letter cases apart
            number += 1
            name = stem + numbering.format(number) + suffix
        taken[name.casefold()] = name
    return list(taken.values())


# A copy that `xlfit recalc` wrote ends with a seal, in the comment that a zip file may have. The seal holds two
# digests: one of the original's path, and one of the copy's own path and content. So a copy that was edited, moved or
# handed in by someone else is no longer taken for ours.


def sealed(data: bytes, original: Path, copy: Path) -> bytes:
    """A workbook's bytes as they are to be written to `copy`."""
    buffer = io.BytesIO(data)
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.comment = bytes(_SEAL_LENGTH)
    content = buffer.getvalue()[:-_SEAL_LENGTH]
    return content + _LABEL + path_digest(original) + path_digest(copy, content)


def original_of(path: Path) -> bytes | None:
    """The `path_digest` of the file that this one is an untouched copy of; None for any other file."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            length = stream.seek(-_SEAL_LENGTH, os.SEEK_END)
            seal = stream.read()
            if not seal.startswith(_LABEL):
                return None
            stream.seek(0)
            untouched = seal[-_DIGITS:] == path_digest(path, stream.read(length))
    except OSError:
        return None
    return seal[len(_LABEL) : -_DIGITS] if untouched else None


def path_digest(path: Path, content: bytes = b"") -> bytes:
    digest = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(path))) + b"\0")
    digest.update(content)
    return digest.hexdigest()[:_DIGITS].encode()
