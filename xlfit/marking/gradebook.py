"""The gradebook: a CSV file with one row for each student, which keeps the rows of an earlier run."""

import csv
import io
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from xlfit.files import in_the_way, write_atomically
from xlfit.marking.identity import id_key
from xlfit.marking.roster import Student, bare
from xlfit.marking.verdicts import MISSING, STATUSES, TWICE, Script, joined
from xlfit.text import ABOUT, LANGS, Lang, Text, printable, sentences

# A row of a gradebook or a summary. Both have the keys id, lab, file and result.
Row: TypeAlias = dict[str, Any]

_HEADINGS = {
    "en": ["id", "name", "score", "max_score", "status", "lab", "result", "mistakes", "file", "notes", "check"],
    "zh": ["学号", "姓名", "得分", "满分", "总评", "实验", "结果", "错误", "文件", "说明", "校验码"],
}
GRADEBOOK_STARTS = tuple(",".join(headings).encode("utf-8-sig") for headings in _HEADINGS.values())
_LONGEST = 2000

_SCORES = Text("{file} scores {score:g}.", "{file} 得 {score:g} 分。")


@dataclass(frozen=True)
class StudentWork:
    """What one student handed in for one lab: nothing, one file or several."""

    student: Student
    scripts: list[Script]

    @property
    def marked(self) -> list[Script]:
        return [script for script in self.scripts if not script.failure]

    @property
    def twice(self) -> bool:
        return len(self.marked) > 1

    @property
    def score(self) -> float | None:
        """None unless all her workbooks have one and the same, and she has an id to enter it under."""
        scores = {script.score for script in self.marked}
        return scores.pop() if len(scores) == 1 and self.student.id else None


def owner_of(script: Script) -> object:
    """What one student's files have in common. Words such as “n/a” are nobody's id."""
    if script.is_enrolled:
        return script.student
    has_id = any(map(str.isdigit, script.student.id)) or (script.student.id and script.student.name)
    return (id_key(script.student.id), bare(script.student.name)) if has_id else script.path


def by_student(scripts: Sequence[Script], roster: Sequence[Student]) -> list[StudentWork]:
    """The students of the roster in its order, and then the files of anyone else."""
    groups: defaultdict[object, list[Script]] = defaultdict(list, {student: [] for student in roster})
    for script in scripts:
        groups[owner_of(script)].append(script)
    works = []
    for who, own in groups.items():
        student = who if isinstance(who, Student) else own[0].student
        labs: list[Text | None] = [*dict.fromkeys(script.title for script in own if script.title)]
        first = next(iter(labs), None)  # a file of no known lab goes with this one
        for lab in labs or [None]:
            works.append(StudentWork(student, [each for each in own if (each.title or first) == lab]))
    return works


def merged(earlier: list[Row], fresh: list[Row], works: Sequence[StudentWork]) -> list[Row]:
    """The fresh rows, and the earlier ones of students who have no report in this run. Another lab starts afresh.

    An earlier row goes if its file was marked again, since that may have turned out to be another student's.
    """
    labs = {script.title[lang] for work in works for script in work.scripts if script.title for lang in LANGS}
    if labs.isdisjoint(row["lab"] for row in earlier):
        return fresh
    ids = {id_key(row["id"]) for row in fresh if row["lab"]} - {""}
    results, listed = {row["file"]: row["result"] for row in fresh}, {row["id"] for row in fresh}

    def is_outdated(row: Row) -> bool:
        if not row["file"]:
            return row["id"] in listed
        is_marked_again = row["file"] in results and (results[row["file"]] == row["result"] or not row["id"])
        return is_marked_again or (id_key(row["id"]) in ids and (row["lab"] in labs or not row["lab"]))

    kept = [row for row in earlier if not is_outdated(row)]
    kept_ids = {row["id"] for row in kept} - {""}
    order = {student_id: place for place, student_id in enumerate(dict.fromkeys(row["id"] for row in earlier + fresh))}
    rows = kept + [row for row in fresh if row["lab"] or row["id"] not in kept_ids]
    return sorted(rows, key=lambda row: order[row["id"]])


def read(path: Path) -> list[Row]:
    """The rows of an earlier gradebook. Raises an InputError if anyone has edited, sorted or deleted any."""
    if not (path.exists() and path.stat().st_size):
        return []
    with suppress(csv.Error, ValueError), path.open(encoding="utf-8-sig", newline="") as file:
        headings, *rows = filter(None, csv.reader(file))
        if headings in _HEADINGS.values() and rows and rows == list(_checked([row[:-1] for row in rows])):
            return [dict(zip(_HEADINGS["en"][:-1], row[:-1], strict=True)) for row in rows]
    raise in_the_way(path, "-o")


def write(works: Sequence[StudentWork], path: Path, lang: Lang) -> list[Row]:
    """UTF-8 with the byte-order mark by which Excel knows it. Returns the rows."""
    rows = merged(read(path), [_row(work, lang) for work in works], works)
    csv.writer(buffer := io.StringIO()).writerows([_HEADINGS[lang], *_checked([list(row.values()) for row in rows])])
    write_atomically(path, buffer.getvalue().encode("utf-8-sig"), last_check=lambda: read(path))
    return rows


def _checked(rows: list[list[str]]) -> Iterator[list[str]]:
    """Each row with a check of it and of its place. The x keeps Excel from taking that for a number."""
    for place, row in enumerate(rows):
        yield [*row, f"x{zlib.crc32(chr(0).join([*row, f'{place}/{len(rows)}']).encode()):08x}"]


def _row(work: StudentWork, lang: Lang) -> Row:
    scripts, marked = work.scripts, work.marked
    first = min(marked or scripts, key=lambda script: script.status != "review", default=None)
    status = MISSING if first is None else TWICE if work.twice and not first.problem else STATUSES[first.status]
    notes = [ABOUT.format(what=each.shown, words=each.problem) for each in scripts if each.problem]
    if work.twice or work.score is None:
        notes += [_SCORES.format(file=each.shown, score=each.score) for each in marked if not each.problem]
    row = {
        "id": work.student.id,
        "name": work.student.name,
        "score": "" if work.score is None else f"{work.score:g}",
        "max_score": f"{first.max_score:g}" if first and not first.problem else "",
        "status": status[lang],
        "lab": first.title[lang] if first and first.title else "",
        "result": joined(result for script in marked for result in script.results)[lang],
        "mistakes": joined(mistake for script in marked for mistake in script.mistakes)[lang],
        "file": "; ".join(script.shown for script in scripts),
        "notes": sentences(dict.fromkeys([*notes, *(note for each in scripts for note in each.all_notes)]))[lang],
    }
    return {key: _as_text(text) for key, text in row.items()}


def _as_text(text: str) -> str:
    """Text that no spreadsheet takes for a formula: an apostrophe goes before =, +, - or @.

    Excel splits at semicolons where those separate lists, so a sign after a semicolon gets one too.
    """
    pieces = printable(text[:_LONGEST]).split(";")
    return ";".join(f"'{piece}" if piece.lstrip(' "').startswith(tuple("=+-@＝＋－＠")) else piece for piece in pieces)
