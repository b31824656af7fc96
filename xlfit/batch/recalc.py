"""Recalculating files and folders of workbooks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from importlib import import_module
from pathlib import Path

from xlfit.batch.discovery import PathLike, find_workbooks, original_of, path_digest, sealed
from xlfit.batch.pool import reason_for, run_each
from xlfit.errors import InputError, XlfitError
from xlfit.files import check_writable, in_the_way, write_atomically
from xlfit.registry import functions
from xlfit.text import Text
from xlfit.workbook import ErrorCell, Recalculation, SkippedCell, read_file, recalculate

_IS_INPUT = Text(
    "Its copy would replace the input {path}: choose another folder, or --in-place.",
    "其副本会覆盖输入文件 {path}：请另选文件夹，或使用 --in-place。",
)
_CHANGED = Text(
    "It changed while it was being recalculated, so nothing was written. Run the command again.",
    "重算期间此文件被改动，因此未写入。请重新运行命令。",
)
_UNWRITTEN = Text("{path} could not be written: {reason}", "无法写入 {path}：{reason}")


@dataclass(frozen=True, slots=True)
class FileReport:
    """What became of one workbook. With a `problem` nothing was written, and `output` is None."""

    path: Path
    output: Path | None = None
    problem: Text | None = None
    computed: int = 0
    errors: tuple[ErrorCell, ...] = ()
    skipped: tuple[SkippedCell, ...] = ()

    @property
    def ok(self) -> bool:
        """Whether every cell was computed and stored. An error value is a result like any other."""
        return not (self.problem or self.skipped)


@dataclass(frozen=True, slots=True)
class RecalcReport:
    """The files of a run, in the order given."""

    files: tuple[FileReport, ...]

    @property
    def ok(self) -> bool:
        return all(file.ok for file in self.files)


def recalc(
    paths: PathLike | Iterable[PathLike],
    *,
    output: PathLike = "recalculated",
    in_place: bool = False,
    freeze: bool = False,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> RecalcReport:
    """Recompute workbooks, or folders of them, and write copies to the folder `output` or replace them `in_place`.

    `freeze` turns formulas that call LSQ_ functions, and all that rest on them, into values. A copy replaces an earlier
    copy of the same workbook, but any other file only with `force`. A file that cannot be done is in the report and
    stops no other; only finding no workbook at all raises InputError.

    >>> import openpyxl
    >>> book = openpyxl.Workbook()
    >>> for row in [(1, 2.1, "=LSQ_SLOPE(B1:B3, A1:A3)"), (2, 3.9), (3, 6.1)]:
    ...     book.active.append(row)
    >>> book.save("readings.xlsx")
    >>> [file] = xlfit.recalc("readings.xlsx").files
    >>> file.ok, file.computed
    (True, 1)
    >>> round(openpyxl.load_workbook(file.output, data_only=True).active["C1"].value, 9)
    2.0
    """
    found = find_workbooks(paths, skip=None if in_place else output)
    copies = {} if in_place else {file.path: Path(output, file.name) for file in found}
    inputs = {_identity(path) for path in copies} - {None}
    # Loaded once, before the workers are forked.
    import_module("xlfit.workbook.engine")
    functions()
    reports: dict[int, FileReport] = {}
    work = partial(_recalculate_file, copies=copies, freeze=freeze)
    # Only this process writes, so a worker can be killed at any moment.
    for index, done in run_each(work, [file.path for file in found], jobs=jobs, progress=progress):
        path = found[index].path
        target = copies.get(path, path)
        if isinstance(done, XlfitError):
            reports[index] = FileReport(path, problem=done.message)
        elif _identity(target) in inputs:
            reports[index] = FileReport(path, problem=_IS_INPUT.format(path=target))
        else:
            reports[index] = _write(path, target, *done, force)
    return RecalcReport(tuple(reports[index] for index in range(len(found))))


def _recalculate_file(path: Path, copies: Mapping[Path, Path], freeze: bool) -> tuple[Recalculation, bytes]:
    """A worker's task. With the result goes a digest of the input as the worker read it."""
    data = read_file(path)
    result = recalculate(data, freeze=freeze)
    if path in copies:
        result = replace(result, data=sealed(result.data, path, copies[path]))
    return result, sha256(data).digest()


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for one file under any name, letter case or link."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _write(path: Path, target: Path, result: Recalculation, digest: bytes, force: bool) -> FileReport:
    """Write the result to `target`, which is `path` itself or its copy, unless that would lose someone's work."""

    def check() -> None:
        if sha256(read_file(path)).digest() != digest:
            raise InputError(_CHANGED)
        if target != path and not force and target.exists() and original_of(target) != path_digest(path):
            raise in_the_way(target, "--force")
        check_writable(target)

    try:
        if target.is_file() and target.stat().st_size == len(result.data) and target.read_bytes() == result.data:
            check()
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            # A copy is as private as its original.
            write_atomically(target, result.data, most_permissions=path.stat().st_mode, last_check=check)
    except XlfitError as error:
        return FileReport(path, problem=error.message)
    except OSError as error:
        return FileReport(path, problem=_UNWRITTEN.format(path=target, reason=reason_for(error)))
    return FileReport(path, target, None, result.computed, result.errors, result.skipped)
