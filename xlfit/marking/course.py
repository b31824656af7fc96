"""What the teacher hands out: a workbook for each student, and the key that keeps the lab and their readings."""

import json
import secrets
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path, PurePath
from typing import Any, cast

from xlfit.batch.pool import run_each
from xlfit.cells.numerals import to_number
from xlfit.errors import InputError, XlfitError
from xlfit.files import in_the_way, write_atomically
from xlfit.labs import BUILT_IN, Experiment, Lab, Report, Stamp, load_lab, parse_lab, resized_like
from xlfit.labs.intake import with_sigma
from xlfit.labs.lab import Entries
from xlfit.labs.report import FORMAT, STAMP
from xlfit.labs.simulate import Simulator
from xlfit.marking.roster import Student, file_names
from xlfit.marking.verdicts import Readings
from xlfit.text import Text, printable
from xlfit.values import Cell
from xlfit.workbook import read_book
from xlfit.workbook.patch import Edit, patch_sheet
from xlfit.workbook.recalculation import recalculate_book
from xlfit.workbook.sheet import Value

# The keys of a lab file that change how a report looks or is scored, and none of its right answers.
_LOOKS = {
    *("title", "aim", "name", "label", "book", "sections", "example", "rows", "headings"),
    *("decimals", "min", "max", "accepted", "plausible", "extrapolate", "points"),
}
_HEADING = "# The teacher’s key, for “xlfit mark --key”. Keep it from the students.\n"

_NOT_A_KEY = Text("{path} is not a key from “xlfit new --roster”.", "{path} 不是“xlfit new --roster”生成的密钥文件。")
_OTHER_LAB = Text("This is not a report of “{lab}”.", "这不是“{lab}”的报告。")

_LONGEST_NAME = 200

_NO_FOLDER = Text("{path}: with --roster, -o names a folder.", "{path}：使用 --roster 时，-o 应为文件夹。")


@dataclass(frozen=True)
class Course:
    """`profile` is the table of a profile's file. What the teacher did not give is None.

    A key has all of it, with a secret `seed` and the `kind` of workbook: "exercise", "portable" or "live". It has the
    `readings` that everyone was handed, and the `students`, each with any readings that were simulated for her.
    """

    lab: Lab | None = None
    profile: Mapping[str, Any] | None = None
    seed: str = ""
    kind: str = ""
    readings: Readings = field(default_factory=dict)
    students: Mapping[Student, Readings] = field(default_factory=dict)

    def lab_for(self, stamp: Stamp) -> tuple[Lab, bool]:
        """The lab by which a workbook is marked, and whether that is more than the workbook's own word."""
        if lab := self.lab:
            titles = stamp.definition.get("title")
            has_title = lab.title.en in (titles.values() if isinstance(titles, dict) else [titles])
            if not (has_title or stamp.name == PurePath(lab.source).name or describes(stamp, lab)):
                raise InputError(_OTHER_LAB.format(lab=lab.title))
            if self.kind:
                return lab, True
        return _lab_for(self.lab, stamp.name, json.dumps(stamp.definition), stamp.format < FORMAT)


@lru_cache(maxsize=64)
def _lab_for(lab: Lab | None, name: str, definition: str, is_earlier: bool) -> tuple[Lab, bool]:
    """A general lab takes the room and the weights that `xlfit new` gave the workbook."""
    own = json.loads(definition)
    lab = lab or (load_lab(name) if name in BUILT_IN else None)
    # A built-in lab may have changed since an earlier release handed it out.
    if lab is None or (is_earlier and lab.source in BUILT_IN and substance(own) != substance(lab.definition)):
        return parse_lab(own, name or STAMP), False
    lab, fit = resized_like(lab, own), own.get("fit")
    if lab.general and lab.source in BUILT_IN and isinstance(fit, dict) and "sigma" in fit:
        lab = with_sigma(lab, fit["sigma"])
    return lab, True


def describes(stamp: Stamp, lab: Lab) -> bool:
    return substance(stamp.definition) == substance(lab.definition)


def substance(definition: object) -> object:
    """What in a lab's definition decides the right answers."""
    if isinstance(definition, list):
        return [substance(item) for item in definition]
    if not isinstance(definition, Mapping):
        return definition
    return {key: substance(value) for key, value in sorted(definition.items()) if key not in _LOOKS}


def _write_key(course: Course, path: Path) -> None:
    assert course.lab
    facts: dict[str, object] = {"seed": course.seed, "kind": course.kind, "source": PurePath(course.lab.source).name}
    facts |= {"profile": course.profile, "lab": course.lab.definition, "readings": course.readings}
    lines = [f"{name} = {_as_toml(value)}" for name, value in facts.items()]
    students = (f"  {_as_toml({**vars(student), 'readings': own})}," for student, own in course.students.items())
    text = "\n".join([_HEADING, *lines, "students = [", *students, "]\n"])
    write_atomically(path, text.encode(), most_permissions=0o600)


def read_key(path: Path) -> Course:
    try:
        facts = tomllib.loads(path.read_text("utf-8-sig"))
        students = {Student(one["id"], one["name"], one["account"]): one["readings"] for one in facts["students"]}
        lab = parse_lab(facts["lab"], facts["source"])
        return Course(lab, facts["profile"], facts["seed"], facts["kind"], facts["readings"], students)
    except (ValueError, LookupError, TypeError):
        raise InputError(_NOT_A_KEY.format(path=path)) from None


def _as_toml(value: object) -> str:
    """TOML spells strings, numbers and truth values as JSON does, but for the character DEL."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_as_toml(key)} = {_as_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def readings_in(experiment: Experiment, entries: Entries) -> Readings:
    """The order of the rows makes no difference, and neither do empty ones."""
    found = {}
    for part in (part for part in experiment.parts if part.readings):
        cells, width = entries.get(part.lab.cells("data"), ()), len(part.readings)
        found[part.lab.cells("data")] = _spelt(cells[start : start + width] for start in range(0, len(cells), width))
    for name, entry in experiment.entries.items():
        if not entry.defaults:
            found[name] = _spelt([cell] for cell in experiment.cells_of(entry, entries))
    return {name: rows for name, rows in found.items() if rows}


def _spelt(rows: Iterable[Sequence[Cell]]) -> list[str]:
    numbers = ([to_number(cell) for cell in row] for row in rows)
    spelt = (" ".join("_" if number is None else f"{number + 0.0:.12g}" for number in row) for row in numbers)
    return sorted(row for row in spelt if row.strip("_ "))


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
    _write_key(course, key_path)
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
