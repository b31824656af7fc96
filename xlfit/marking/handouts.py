"""A workbook for each student on a roster, with simulated readings of their own that are like the example's."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import cast

from xlfit import reports
from xlfit.batch.pool import Failed, run_each
from xlfit.errors import InputError
from xlfit.files import write_atomically
from xlfit.labs import Report
from xlfit.labs.lab import Entries
from xlfit.labs.simulate import Simulator
from xlfit.marking.roster import file_stems, read_roster
from xlfit.printable import printable
from xlfit.text import Text
from xlfit.workbook import read_book, recalculate
from xlfit.workbook.patch import Edit, patch_sheet
from xlfit.workbook.sheet import Value

_EXISTS = Text(
    "{path} exists already and may hold someone’s work. Name another folder with -o, or replace it with --force.",
    "{path} 已存在，其中可能有填好的内容。请用 -o 另选文件夹，或用 --force 覆盖。",
)
_NO_FOLDER = Text("{path}: with --roster, -o names a folder.", "{path}：使用 --roster 时，-o 应为文件夹。")
_LONGEST_NAME = 200


def write_handouts(
    report: Report,
    roster: Path,
    folder: Path,
    *,
    simulate: bool,
    force: bool = False,
    encoding: str | None = None,
    render: Callable[[Report], bytes] = reports.render,
) -> list[Path]:
    """Write the report under each student's id and name, and return the paths.

    To `simulate`, each gets readings of their own that are like the report's. Nothing is written if a file with other
    contents is in the way, unless by `force`.
    """
    if folder.is_file() or folder.suffix.lower() == ".xlsx":
        raise InputError(_NO_FOLDER.format(path=folder))
    students = read_roster(roster, encoding)
    simulator = Simulator(report) if simulate else None
    paths = [folder / f"{stem}.xlsx" for stem in file_stems(f"{student.id}_{student.name}" for student in students)]
    entries: dict[Path, Entries] = {}
    for student, path in zip(students, paths, strict=True):
        entries[path] = {
            **(simulator.entries_for(student.id) if simulator else {}),
            "student_name": [printable(student.name[:_LONGEST_NAME])],
            "student_id": [printable(student.id[:_LONGEST_NAME])],
        }
    workbooks = {}
    for index, workbook in run_each(partial(_filled, template=render(report), entries=entries), paths, progress=True):
        path = paths[index]
        if isinstance(workbook, Failed):
            raise InputError(workbook.reason)
        if not force and path.exists() and path.read_bytes() not in (b"", workbook):
            raise InputError(_EXISTS.format(path=path))
        workbooks[path] = workbook
    folder.mkdir(parents=True, exist_ok=True)
    for path, workbook in workbooks.items():
        write_atomically(path, workbook)
    return paths


def _filled(path: Path, template: bytes, entries: Mapping[Path, Entries]) -> bytes:
    """The template with one student's entries. That is far quicker than laying the report out again."""
    book = read_book(template)
    for name, cells in entries[path].items():
        if area := book.area(name):
            edits = {at: Edit(cast(Value, cell)) for at, cell in zip(area.positions(), cells, strict=False)}
            patch_sheet(book.sheets[area.sheet], edits)
    return recalculate(book.package.save()).data
