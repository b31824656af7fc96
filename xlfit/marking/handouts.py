"""A workbook for each student on a roster, and the teacher's key to them."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from xlfit.batch.pool import run_each
from xlfit.errors import InputError, XlfitError
from xlfit.files import in_the_way, write_atomically
from xlfit.labs import Report
from xlfit.labs.lab import Entries
from xlfit.labs.simulate import Simulator
from xlfit.marking.course import Course, read_key, substance, write_key
from xlfit.marking.readings import readings_in
from xlfit.marking.roster import Student, file_names
from xlfit.text import Text, printable
from xlfit.workbook import read_book
from xlfit.workbook.patch import Edit, patch_sheet
from xlfit.workbook.recalculation import recalculate_book
from xlfit.workbook.sheet import Value

_LONGEST_NAME = 200

_NO_FOLDER = Text("{path}: with --roster, -o names a folder.", "{path}：使用 --roster 时，-o 应为文件夹。")


def write_handouts(
    report: Report,
    template: bytes,
    course: Course,
    roster: Sequence[Student],
    folder: Path,
    simulate: bool,
    force: bool,
) -> Path:
    """Write the report's workbook, the `template`, under each student's id and name. Returns the path of the key.

    To `simulate`, each gets readings of her own that are like the report's. A key that exists gives its seed and keeps
    its students. Nothing is written if a workbook or a key with other contents is in the way, unless by `force`.
    """
    if folder.is_file() or folder.suffix.lower() == ".xlsx":
        raise InputError(_NO_FOLDER.format(path=folder))
    named = folder.resolve() if folder.name in ("", "..") else folder
    key_path = named.with_name(f"{named.name}.key.toml")
    earlier = read_key(key_path) if key_path.exists() else None
    seed = earlier.seed if earlier else secrets.token_hex(16)
    simulator = Simulator(report) if simulate else None
    own: dict[Student, Entries] = {
        student: {**report.entries, **simulator.entries_for(f"{seed}\n{student.id}")} if simulator else {}
        for student in roster
    }
    course = replace(
        course,
        seed=seed,
        readings={} if simulate else readings_in(report.experiment, report.entries),
        students={student: readings_in(report.experiment, entries) for student, entries in own.items()},
    )
    if earlier and _is_same_handout(earlier, course):
        ids = {student.id for student in roster}
        others = {student: readings for student, readings in earlier.students.items() if student.id not in ids}
        course = replace(course, students={**others, **course.students})
    elif earlier and not force:
        raise in_the_way(key_path, "--force")

    names = file_names((f"{student.id}_{student.name}" for student in own), ".xlsx")
    workbooks = {}
    for index, workbook in run_each(partial(_filled, template=template), list(own.items()), progress=True):
        path = folder / names[index]
        if isinstance(workbook, XlfitError):
            raise workbook
        if not force and path.exists() and path.read_bytes() not in (b"", workbook):
            raise in_the_way(path, "--force")
        workbooks[path] = workbook
    folder.mkdir(parents=True, exist_ok=True)
    write_key(course, key_path)
    for path, workbook in workbooks.items():
        write_atomically(path, workbook)
    return key_path


def _is_same_handout(earlier: Course, course: Course) -> bool:
    """Whether the workbooks of both can be marked by one key."""
    terms = [
        (key.kind, key.profile, key.readings, key.lab and substance(key.lab.definition)) for key in (earlier, course)
    ]
    return terms[0] == terms[1] and all(earlier.students.get(one, own) == own for one, own in course.students.items())


def _filled(handed: tuple[Student, Entries], template: bytes) -> bytes:
    """The template with one student's entries. That is far quicker than laying the report out again."""
    book, (student, entries) = read_book(template), handed
    who = {"student_name": student.name, "student_id": student.id}
    for name, cells in {**entries, **{name: [printable(text[:_LONGEST_NAME])] for name, text in who.items()}}.items():
        if area := book.area(name):
            edits = {at: Edit(cast(Value, cell)) for at, cell in zip(area.positions(), cells, strict=False)}
            patch_sheet(book.sheets[area.sheet], edits)
    return recalculate_book(book).data
