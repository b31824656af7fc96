"""The gradebook: a CSV file with one row for each student, for Excel or for a course system."""

import csv
import io
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from xlfit.files import write_atomically
from xlfit.marking.roster import Student, id_key
from xlfit.marking.verdicts import STATUSES, Script, joined
from xlfit.printable import printable
from xlfit.text import LANGS, Lang, Text, sentences

MISSING, TWICE = Text("nothing handed in", "未交"), Text("handed in twice", "重复提交")

_HEADINGS = (
    Text("id", "学号"),
    Text("name", "姓名"),
    Text("score", "得分"),
    Text("max_score", "满分"),
    Text("status", "总评"),
    Text("lab", "实验"),
    Text("result", "结果"),
    Text("mistakes", "错误"),
    Text("file", "文件"),
    Text("notes", "说明"),
    Text("check", "校验码"),
)
_SCORES = Text("{file} scores {score:g}.", "{file} 得 {score:g} 分。")
_CHOOSE = Text("The scores differ, so choose one.", "各份得分不同，请选定一份。")
_NOT_MARKED = Text("{file}: {problem}", "{file}：{problem}")
_LONGEST = 2000


@dataclass(frozen=True)
class StudentWork:
    """What one student handed in for one lab: nothing, one file or several."""

    student: Student
    scripts: list[Script]

    @property
    def marked(self) -> list[Script]:
        return [script for script in self.scripts if not script.problem]

    @property
    def twice(self) -> bool:
        """A workbook with its printout as a PDF is handed in once."""
        return len(self.marked) > 1


def entries(scripts: Sequence[Script], roster: Sequence[Student]) -> list[StudentWork]:
    """The students of the roster in its order, and then the files of anyone else."""
    by_student: defaultdict[object, list[Script]] = defaultdict(list, {student: [] for student in roster})
    for script in scripts:
        by_student[script.enrolled or id_key(script.student_id) or script.path].append(script)
    found = []
    for who, own in by_student.items():
        student = who if isinstance(who, Student) else own[0].student
        labs: list[Text | None] = [*dict.fromkeys(script.title for script in own if script.title)]
        first = next(iter(labs), None)  # a file of no known lab goes with this one
        found += [
            StudentWork(student, [each for each in own if (each.title or first) == lab]) for lab in labs or [None]
        ]
    return found


def write_gradebook(listed: Sequence[StudentWork], path: Path, lang: Lang = "en") -> None:
    """UTF-8 with the byte-order mark by which Excel knows it."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(heading[lang] for heading in _HEADINGS)
    for entry in listed:
        row = _row(entry, lang)
        writer.writerow([*row, _check(row)])
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, buffer.getvalue().encode("utf-8-sig"))


def is_gradebook(path: Path) -> bool:
    """Whether a file starts with a gradebook's headings."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        first = file.readline(_LONGEST)
    return any(first.startswith(",".join(heading[lang] for heading in _HEADINGS)) for lang in LANGS)


def is_untouched_gradebook(path: Path) -> bool:
    """Whether each row still has the check that it was written with, so that replacing it loses nobody's work."""
    if not is_gradebook(path):
        return False
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            headings, *rows = filter(None, csv.reader(file))
        except csv.Error:
            return False
    return len(headings) == len(_HEADINGS) and all(row[-1] == _check(row[:-1]) for row in rows)


def _check(row: Sequence[str]) -> str:
    return f"x{zlib.crc32(chr(0).join(row).encode()):08x}"  # the x keeps Excel from taking it for a number


def _row(entry: StudentWork, lang: Lang) -> list[str]:
    scripts, marked = entry.scripts, entry.marked
    first = next(iter(marked or scripts), None)
    status = MISSING if first is None else TWICE if entry.twice else STATUSES[first.status]
    scores = {script.score for script in marked}
    words = [
        status[lang],
        first.title[lang] if first and first.title else "",
        joined(list(dict.fromkeys(result for script in marked for result in script.results)))[lang],
        joined(list(dict.fromkeys(mistake for script in marked for mistake in script.mistakes)))[lang],
        "; ".join(script.shown for script in scripts),
        sentences(dict.fromkeys(_notes(entry)))[lang],
    ]
    return [
        _as_text(entry.student.id),
        _as_text(entry.student.name),
        f"{scores.pop():g}" if len(scores) == 1 else "",
        f"{marked[0].max_score:g}" if marked else "",
        *map(_as_text, words),
    ]


def _notes(entry: StudentWork) -> Iterator[Text]:
    if entry.twice:
        yield from (_SCORES.format(file=script.shown, score=script.score) for script in entry.marked)
        if len({script.score for script in entry.marked}) > 1:
            yield _CHOOSE
    for script in entry.scripts:
        if script.problem:
            yield _NOT_MARKED.format(file=script.shown, problem=script.problem)
        yield from script.all_notes


def _as_text(text: str) -> str:
    """Text that no spreadsheet takes for a formula: an apostrophe goes before =, +, - or @.

    Excel splits at semicolons where those separate lists, so a sign after a semicolon gets one too.
    """
    pieces = printable(text[:_LONGEST]).split(";")
    return ";".join(f"'{piece}" if piece.lstrip(' "').startswith(tuple("=+-@＝＋－＠")) else piece for piece in pieces)
