"""Writing the scores into a course system's own export. Every other cell stays as it is, and in a CSV every byte."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from xlfit.cells.numerals import to_number
from xlfit.errors import InputError
from xlfit.files import write_atomically
from xlfit.marking.gradebook import StudentWork
from xlfit.marking.roster import Student, as_text, listed_in, sheets_of
from xlfit.tables.decoding import decode
from xlfit.tables.sheets import TableFile
from xlfit.text import Text, listing
from xlfit.workbook import read_book
from xlfit.workbook.patch import Edit, patch_sheet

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


class Export:
    """A file with a row for each student. `cells` has the sheet, row and column of her score, counted from 0."""

    def __init__(self, path: Path, column: str, encoding: str | None) -> None:
        self.data, file = path.read_bytes(), TableFile(path, encoding)
        self.is_text = file.book is None
        self.sheets = {"": self._split(path, encoding)} if self.is_text else sheets_of(file)
        self.cells: dict[Student, tuple[str, int, int]] = {}
        headings: dict[str, int] = {}
        for sheet, rows in self.sheets.items():
            for student, row, headings in listed_in(rows):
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
    works: Sequence[StudentWork], source: Path, column: str, path: Path, encoding: str | None
) -> list[Text]:
    """Write the `source` with the scores to `path`, and return what the teacher should know.

    If `path` exists, the scores go into it, but only into cells that are empty or still as they were exported.
    """
    exported = Export(source, column, encoding)
    target = Export(path, column, encoding) if path.exists() and path.stat().st_size else exported
    is_copy = not (path.exists() and path.samefile(source))
    labs = Counter(work.student for work in works)
    scores, left, replaced = {}, [], []
    for work in (work for work in works if work.marked and work.scripts[0].is_enrolled):
        student, score = work.student, work.score if labs[work.student] == 1 else None
        shown = target.shown(student)
        if to_number(shown) == score:
            continue
        if (
            score is not None
            and student in target.cells
            and (not shown or (is_copy and shown == exported.shown(student)))
        ):
            scores[student] = score
            replaced += [student] if to_number(shown) is not None else []
        else:
            left.append(student)
    write_atomically(path, target.with_scores(scores))
    remarks = ((_REPLACED, replaced), (_NOT_ENTERED, left))
    return [words.format(path=path, students=listing(students)) for words, students in remarks if students]
