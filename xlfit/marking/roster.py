"""A class's roster: a plain list, or the export of Canvas, Moodle or Blackboard."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xlfit.batch.discovery import told_apart
from xlfit.cells.numerals import plain
from xlfit.errors import InputError
from xlfit.tables.sheets import TableFile
from xlfit.text import Text, printable

MOST_STUDENTS = 10_000

# Headings without their spaces and punctuation, in small letters. A student's id is the first of hers that is filled.
_ID_HEADINGS = (
    *("studentid", "studentnumber", "studentno", "idnumber", "sisuserid", "matriculationnumber"),
    *("学号", "学生学号", "学工号", "学号工号", "id", "username", "userid", "identifier", "emailaddress"),
)
_NAME_HEADINGS = ("name", "studentname", "fullname", "姓名", "学生姓名", "名字", "student", "学生")
_GIVEN_NAME_HEADINGS, _FAMILY_NAME_HEADINGS = ("firstname", "givenname"), ("lastname", "surname", "familyname")
_LONGEST_FILE_NAME = 60  # characters, of up to four bytes each
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*\s\ufffd]+')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)", re.IGNORECASE)

_NOBODY = Text(
    "{path} has no students under two columns headed id and name.",
    "{path} 中没有学生：名单应有标题为“学号”和“姓名”（或 id 和 name）的两列。",
)
_TOO_MANY = Text("{path}: a roster has at most {most:,} students.", "{path}：名单最多 {most:,} 名学生。")
_NO_ID = Text("{path}: {name} has no id.", "{path}：{name} 没有学号。")
_TWICE = Text("{path}: the id {id} stands for both {one} and {other}.", "{path}：学号 {id} 同时属于 {one} 和 {other}。")


@dataclass(frozen=True)
class Student:
    """`account` is what a course system calls her in the names of a download."""

    id: str
    name: str
    account: str = field(default="", compare=False)

    def __str__(self) -> str:
        return f"{self.id} {self.name}".strip()


def as_text(cell: object, number_format: str = "") -> str:
    """A name or an id as it shows. A spreadsheet turns an id into a number, and a format such as 000000 pads it."""
    if isinstance(cell, float):
        return f"{cell:.15g}".zfill(len(number_format) if set(number_format) == {"0"} else 0)
    return "" if cell is None else " ".join(str(cell).split())


def read_roster(path: Path, encoding: str | None = None) -> list[Student]:
    """The students of every visible sheet."""
    students: dict[str, Student] = {}
    for rows in sheets_of(TableFile(path, encoding)).values():
        for student, _, _ in listed_in(rows):
            if not student.id:
                raise InputError(_NO_ID.format(path=path, name=student.name))
            other = students.setdefault(plain(student.id).casefold(), student)
            if other != student:
                raise InputError(_TWICE.format(path=path, id=student.id, one=other.name, other=student.name))
    if not 0 < len(students) <= MOST_STUDENTS:
        raise InputError((_TOO_MANY if students else _NOBODY).format(path=path, most=MOST_STUDENTS))
    return list(students.values())


def sheets_of(file: TableFile) -> dict[str, list[list[str]]]:
    sheets = {}
    for grid in (tab.grid for tab in file.tabs if tab.visible):
        formats = file.book.sheets[grid.sheet].formats if file.book else {}
        height, width = grid.kinds.shape
        sheets[grid.sheet] = [
            [as_text(grid.cell(row, column), formats.get((row + 1, column + 1), "")) for column in range(width)]
            for row in range(height)
        ]
    return sheets


def listed_in(rows: Iterable[Sequence[str]]) -> Iterator[tuple[Student, int, dict[str, int]]]:
    """Each student with her row, and the column of each heading in her block. Both count from 0.

    Blocks side by side repeat their headings, as do a long list's pages.
    """
    blocks: list[dict[str, int]] = []
    for number, row in enumerate(rows):
        if headed := _blocks(row):
            blocks = headed
            continue
        for columns in blocks:
            cells = {bare(heading): row[column] if column < len(row) else "" for heading, column in columns.items()}
            if student := _student(cells):
                yield student, number, columns


def _blocks(row: Sequence[str]) -> list[dict[str, int]]:
    """The nth block has the nth column of each heading. It needs an id and a name."""
    blocks: list[dict[str, int]] = [{} for _ in row]
    for column, heading in enumerate(row):
        blocks[row[:column].count(heading)][heading] = column
    wanted = set(_ID_HEADINGS), {*_NAME_HEADINGS, *_GIVEN_NAME_HEADINGS, *_FAMILY_NAME_HEADINGS}
    return [block for block in blocks if all(each.intersection(map(bare, block)) for each in wanted)]


def _student(cells: dict[str, str]) -> Student | None:
    def first(headings: Iterable[str]) -> str:
        return next(filter(None, map(cells.get, headings)), "")

    cells["identifier"] = re.sub(r"^\D+(?=\d+$)", "", cells.get("identifier", ""))  # Moodle's “Participant 301”
    name = first(_NAME_HEADINGS) or f"{first(_GIVEN_NAME_HEADINGS)} {first(_FAMILY_NAME_HEADINGS)}".strip()
    is_canvas = {"student", "id", "section"} <= cells.keys()
    if is_canvas and (not cells["id"] or name == "Student, Test"):  # the row “Points Possible”, and its test student
        return None
    student = Student(first(_ID_HEADINGS), name, cells["id"] if is_canvas else first(("identifier", "username")))
    # A list may end in a row such as “Total, 120”.
    return student if any(map(str.isdigit, student.id)) or any(map(str.isalpha, name)) else None


def bare(text: str) -> str:
    """Without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", plain(text).casefold())


def file_names(labels: Iterable[str], suffix: str) -> list[str]:
    """A file name for each label, which is safe on every system."""
    stems = [_NOT_IN_FILE_NAMES.sub("_", printable(label))[:_LONGEST_FILE_NAME].strip("._-~") for label in labels]
    return told_apart((f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem or "student", suffix) for stem in stems)
