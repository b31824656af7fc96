"""Recalculating files and folders of workbooks."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from xlfit.batch.discovery import PathLike, find_workbooks
from xlfit.batch.pool import Failed, run_each
from xlfit.files import write_atomically
from xlfit.registry import functions
from xlfit.text import Text
from xlfit.workbook import ErrorCell, Recalculation, SkippedCell, read_file, recalculate

_IS_INPUT = Text(
    "Its copy would replace the input {path}: choose another folder, or --in-place.",
    "其副本会覆盖输入文件 {path}：请另选文件夹，或使用 --in-place。",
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
class Report:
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
    jobs: int | None = None,
    progress: bool = False,
) -> Report:
    """Recompute workbooks, or folders of them, and write copies to the folder `output` or replace them `in_place`.

    `freeze` turns formulas that call LSQ_ functions into values. A file that cannot be done is in the report and
    stops no other; only finding no workbook at all raises InputError.
    """
    found = find_workbooks(paths, skip=None if in_place else output)
    inputs = set() if in_place else {_identity(file.path) for file in found} - {None}
    # Loaded once, before the workers are forked.
    import_module("xlfit.workbook.engine")
    functions()
    reports: dict[int, FileReport] = {}
    work = partial(_recalculate_file, freeze=freeze)
    # Only this process writes, so a worker can be killed at any moment.
    for index, result in run_each(work, [file.path for file in found], jobs=jobs, progress=progress):
        path, name = found[index]
        target = path if in_place else Path(output, name)
        if isinstance(result, Failed):
            reports[index] = FileReport(path, problem=result.reason)
        elif _identity(target) in inputs:
            reports[index] = FileReport(path, problem=_IS_INPUT.format(path=target))
        else:
            reports[index] = _write(path, target, result)
    return Report(tuple(reports[index] for index in range(len(found))))


def _recalculate_file(path: Path, freeze: bool) -> Recalculation:
    return recalculate(read_file(path), freeze=freeze)


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for one file under any name, letter case or link."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _write(path: Path, target: Path, result: Recalculation) -> FileReport:
    try:
        if not (target.is_file() and target.stat().st_size == len(result.data) and target.read_bytes() == result.data):
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, result.data)
    except OSError as error:
        return FileReport(path, problem=_UNWRITTEN.format(path=target, reason=Failed.of(error).reason))
    return FileReport(path, target, None, result.computed, result.errors, result.skipped)
