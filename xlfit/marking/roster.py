"""A class's roster: a plain list, or the export of Canvas, Moodle or Blackboard.

The scores go back into that same file. Every other cell stays as it is, and in a CSV every byte.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xlfit.batch.discovery import told_apart
from xlfit.cells.numerals import plain, to_number
from xlfit.errors import InputError
from xlfit.files import write_atomically
from xlfit.tables.decoding import decode
from xlfit.tables.sheets import TableFile
from xlfit.text import Text, listing, printable
from xlfit.workbook import read_book
from xlfit.workbook.patch import Edit, patch_sheet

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

_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
# What Canvas and Blackboard add to a column's name: “Lab 1 (771)” and “Lab 1 [Total Pts: 9 Score] |12345”.
_DETAILS = re.compile(r" (\([0-9]+\)|\[.*\] ?\|[0-9]+)$")

_NO_COLUMN = Text(
    "{path} does not have just one column “{name}”. Its columns are {headings}.",
    "{path} 中没有唯一名为“{name}”的列。现有的列：{headings}。",
)
_NOT_WRITABLE = Text(
    "{path}: scores can be written only into text or .xlsx. Save it as one of those.",
    "{path}：得分只能写入文本文件或 .xlsx 文件，请先另存。",
)
_NOT_ENTERED = Text(
    "{path} has another score or no row for {students}, and was left so. Clear a cell to have it filled in.",
    "{path} 中 {students} 已有不同的得分或没有对应的行，未作改动。清空单元格后即可填入。",
)
_REPLACED = Text("The export had other scores for {students}.", "导出的文件中 {students} 原有不同的得分。")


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
    for rows in _sheets_of(TableFile(path, encoding)).values():
        for student, _, _ in _listed_in(rows):
            if not student.id:
                raise InputError(_NO_ID.format(path=path, name=student.name))
            other = students.setdefault(plain(student.id).casefold(), student)
            if other != student:
                raise InputError(_TWICE.format(path=path, id=student.id, one=other.name, other=student.name))
    if not 0 < len(students) <= MOST_STUDENTS:
        raise InputError((_TOO_MANY if students else _NOBODY).format(path=path, most=MOST_STUDENTS))
    return list(students.values())


def _sheets_of(file: TableFile) -> dict[str, list[list[str]]]:
    sheets = {}
    for grid in (tab.grid for tab in file.tabs if tab.visible):
        formats = file.book.sheets[grid.sheet].formats if file.book else {}
        height, width = grid.kinds.shape
        sheets[grid.sheet] = [
            [as_text(grid.cell(row, column), formats.get((row + 1, column + 1), "")) for column in range(width)]
            for row in range(height)
        ]
    return sheets


def _listed_in(rows: Iterable[Sequence[str]]) -> Iterator[tuple[Student, int, dict[str, int]]]:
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


class Export:
    """A file with a row for each student. `cells` has the sheet, row and column of her score, counted from 0."""

    def __init__(self, path: Path, column: str, encoding: str | None) -> None:
        self.data, file = path.read_bytes(), TableFile(path, encoding)
        self.is_text = file.book is None
        self.sheets = {"": self._split(path, encoding)} if self.is_text else _sheets_of(file)
        self.cells: dict[Student, tuple[str, int, int]] = {}
        headings: dict[str, int] = {}
        for sheet, rows in self.sheets.items():
            for student, row, headings in _listed_in(rows):
                found = [place for heading, place in headings.items() if _is_headed(heading, column)]
                self.cells |= {student: (sheet, row, found[0])} if len(found) == 1 else {}
        if not self.cells:
            raise InputError(_NO_COLUMN.format(path=path, name=column, headings=listing(headings, most=30)))

    def _split(self, path: Path, encoding: str | None) -> list[list[str]]:
        """The cells of a text file. Its fields as they are spelt, and the ends of its lines, are kept."""
        if self.data.startswith((b"PK", b"\xd0\xcf")):
            raise InputError(_NOT_WRITABLE.format(path=path))
        text = decode(self.data, encoding)
        self.encoding = next(
            (name for name in _ENCODINGS if self.data.endswith(text.encode(name, "replace"))), encoding or "utf-8"
        )
        self.mark = self.data.removesuffix(text.encode(self.encoding))  # of byte order
        self.delimiter = max(",;\t", key=re.sub(r'"[^"]*"', "", text).count)
        self.lines = re.findall(r'((?:"[^"]*"|[^\r\n])*)(\r\n|\r|\n|$)', text)
        field = re.compile(rf'((?:"[^"]*"|[^{self.delimiter}])*){self.delimiter}')
        self.fields = [field.findall(line + self.delimiter) for line, _ in self.lines]
        return [
            [as_text(re.sub(r'(?s)^"(.*)"$', r"\1", each).replace('""', '"')) for each in row] for row in self.fields
        ]

    def shown(self, student: Student) -> str:
        if student not in self.cells:
            return ""
        sheet, row, column = self.cells[student]
        return "".join(self.sheets[sheet][row][column : column + 1])

    def with_scores(self, scores: Mapping[Student, float]) -> bytes:
        if not self.is_text:
            book = read_book(self.data)
            for student, score in scores.items():
                sheet, row, column = self.cells[student]
                patch_sheet(book.sheets[sheet], {(row + 1, column + 1): Edit(score, frozen=True)})
            return book.package.save()
        for student, score in scores.items():
            _, row, column = self.cells[student]
            fields = self.fields[row]
            fields += [""] * (column + 1 - len(fields))
            fields[column] = f'"{score:g}"' if fields[column].startswith('"') else f"{score:g}"
        lines = (self.delimiter.join(fields) + end for fields, (_, end) in zip(self.fields, self.lines, strict=True))
        return self.mark + "".join(lines).encode(self.encoding)


def _is_headed(heading: str, column: str) -> bool:
    return column.casefold() in (heading.casefold(), _DETAILS.sub("", heading).casefold())


def write_export(
    earned: Mapping[Student, float | None], source: Path, column: str, path: Path, encoding: str | None
) -> list[Text]:
    """Write the `source` with the scores to `path`, and return what the teacher should know.

    If `path` exists, the scores go into it, but only into cells that are empty or still as they were exported.
    """
    exported = Export(source, column, encoding)
    target = Export(path, column, encoding) if path.exists() and path.stat().st_size else exported
    is_copy = not (path.exists() and path.samefile(source))
    scores, left, replaced = {}, [], []
    for student, score in earned.items():
        shown = target.shown(student)
        if to_number(shown) == score:
            continue
        is_free = not shown or (is_copy and shown == exported.shown(student))
        if score is not None and student in target.cells and is_free:
            scores[student] = score
            replaced += [student] if to_number(shown) is not None else []
        else:
            left.append(student)
    write_atomically(path, target.with_scores(scores))
    remarks = ((_REPLACED, replaced), (_NOT_ENTERED, left))
    return [words.format(path=path, students=listing(students)) for words, students in remarks if students]
