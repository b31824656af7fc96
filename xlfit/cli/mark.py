"""`xlfit mark`."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from xlfit.cli.options import UsageError, add_lang, add_workbooks, complain
from xlfit.errors import InputError
from xlfit.labs import BUILT_IN, Lab, load_lab
from xlfit.marking.classwide import Marked, mark
from xlfit.marking.feedback import write_feedback
from xlfit.marking.gradebook import MISSING, TWICE, StudentWork, entries, is_untouched_gradebook, write_gradebook
from xlfit.marking.roster import Student, read_roster
from xlfit.marking.summary import is_untouched_summary, write_summary
from xlfit.marking.verdicts import STATUSES, Script, joined
from xlfit.printable import printable
from xlfit.text import Lang, Text, listing, sentences

_USUAL_OUTPUT = Path("summary.xlsx")

_NO_LAB = Text(
    "There is no lab {name}. Give a .toml file or a built-in lab’s name.",
    "没有名为 {name} 的实验。请给出 .toml 文件或内置实验的名称。",
)
_BAD_ENDING = Text(
    "{path}: the name must end in .xlsx for a summary, or in .csv for a gradebook.",
    "{path}：汇总表的文件名应以 .xlsx 结尾，成绩表应以 .csv 结尾。",
)
_IN_THE_WAY = Text(
    "{path} exists and may hold someone’s work. Name another file with -o, or delete it.",
    "{path} 已存在，其中可能有填好的内容。请用 -o 另取文件名，或先删除它。",
)
_LINE = Text("{who}: {verdict}. Score {score:g} of {most:g}.", "{who}：{verdict}。得分 {score:g} / {most:g}。")
_COUNT = Text("{status} {count}", "{status} {count} 个")
_STUDENTS = Text("{what}: {students}.", "{what}：{students}。")
_PASSED_OVER = Text("Passed over, as your own files: {files}.", "以下是你自己的文件，未批改：{files}。")
_DONE = Text("Marked {done} of {count}: {counts}.", "已批改 {count} 个文件中的 {done} 个：{counts}。")
_WROTE = {
    ".xlsx": Text("The summary is {path}.", "汇总表：{path}。"),
    ".csv": Text("The gradebook is {path}.", "成绩表：{path}。"),
}
_FEEDBACK = Text("The feedback is in {path}.", "反馈：{path}。")


def configure(parser: argparse.ArgumentParser) -> None:
    add_workbooks(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        metavar="FILE",
        help=f"a summary (.xlsx) or a gradebook (.csv); give it twice for both (default: {_USUAL_OUTPUT})",
    )
    parser.add_argument(
        "--lab", metavar="FILE", help="the lab that was set (default: the built-in one, or that of most of the class)"
    )
    parser.add_argument(
        "--profile", type=Path, metavar="FILE", help="the course's settings and points (default: most of the class's)"
    )
    parser.add_argument("--roster", type=Path, metavar="FILE", help="the class list, with the columns id and name")
    parser.add_argument("--encoding", metavar="NAME", help="the roster's encoding, if it is guessed wrongly")
    parser.add_argument("--feedback", type=Path, metavar="DIR", help="write a page for each student into this folder")
    parser.add_argument("--json", action="store_true", help="print the marks as JSON")
    add_lang(parser, "the summary, the gradebook and the messages")


def run(args: argparse.Namespace) -> int:
    outputs: list[Path] = args.output or [_USUAL_OUTPUT]
    for path in outputs:
        _check_output(path)
    roster = read_roster(args.roster, args.encoding) if args.roster else []
    marked = mark(
        args.paths,
        lab=_lab(args.lab),
        profile=args.profile,
        roster=roster,
        own_files=filter(None, [args.roster, args.profile, args.lab, args.feedback, *outputs]),
        jobs=args.jobs,
        progress=True,
    )
    scripts, lang = marked.scripts, args.lang
    listed = entries(scripts, roster)
    # A mistyped folder must not replace yesterday's marks with an empty list.
    if not any(script.title for script in scripts):
        outputs, args.feedback = [], None
    pages = write_feedback(scripts, args.feedback, lang) if args.feedback else []
    for path in outputs:
        (write_gradebook if path.suffix.lower() == ".csv" else write_summary)(listed, path, lang)
    if args.json:
        print(json.dumps(_as_json(marked, listed, outputs, pages, lang), indent=2))
    else:
        _print(marked, listed, outputs, args.feedback, lang)
    return int(any(script.problem for script in scripts))


def _lab(name: str | None) -> Lab | None:
    if name is not None and name.lower() not in BUILT_IN and not name.lower().endswith(".toml"):
        raise UsageError(_NO_LAB.format(name=name))
    return None if name is None else load_lab(name)


def _check_output(path: Path) -> None:
    """Only what marking wrote, and nobody has changed since, may be replaced."""
    suffix = path.suffix.lower()
    if suffix not in _WROTE:
        raise InputError(_BAD_ENDING.format(path=path))
    is_untouched = is_untouched_gradebook if suffix == ".csv" else is_untouched_summary
    if path.exists() and path.stat().st_size and not is_untouched(path):
        raise InputError(_IN_THE_WAY.format(path=path))


def _print(marked: Marked, listed: list[StudentWork], outputs: list[Path], feedback: Path | None, lang: Lang) -> None:
    for script in marked.scripts:
        if not script.problem:
            print(printable(_line(script)[lang]), flush=True)
    for script in marked.scripts:
        if script.problem:
            complain(f"{script.path}: {script.problem[lang]}")
    for line in _closing(marked, listed, outputs, feedback):
        print(printable(line[lang]))


def _line(script: Script) -> Text:
    name = script.student.name[:60]
    who = f"{script.shown} ({name})" if name else script.shown
    verdict = joined(script.mistakes) if script.mistakes else STATUSES[script.status]
    line = _LINE.format(who=who, verdict=verdict, score=script.score, most=script.max_score)
    return sentences([line, *script.all_notes])


def _closing(marked: Marked, listed: list[StudentWork], outputs: list[Path], feedback: Path | None) -> Iterator[Text]:
    for what, students in ((MISSING, _missing(listed)), (TWICE, [entry.student for entry in listed if entry.twice])):
        if students:
            names = listing((f"{student.id} {student.name}".strip() for student in students), most=len(students))
            yield _STUDENTS.format(what=Text(what.en.capitalize(), what.zh), students=names)
    if marked.passed_over:
        yield _PASSED_OVER.format(files=listing(marked.passed_over, most=5))
    yield from marked.warnings
    if outputs:
        counts = Counter(script.status for script in marked.scripts)
        parts = [_COUNT.format(status=words, count=counts[key]) for key, words in STATUSES.items() if counts[key]]
        total = len(marked.scripts)
        lines = [_DONE.format(done=total - counts["unmarked"], count=total, counts=joined(parts))]
        lines += [_WROTE[path.suffix.lower()].format(path=path) for path in outputs]
        yield sentences([*lines, _FEEDBACK.format(path=feedback)] if feedback else lines)


def _missing(listed: list[StudentWork]) -> list[Student]:
    return [entry.student for entry in listed if not entry.scripts]


def _as_json(marked: Marked, listed: list[StudentWork], outputs: list[Path], pages: list[Path], lang: Lang) -> object:
    written = {path.suffix.lower(): str(path) for path in outputs}
    return {
        "ok": not any(script.problem for script in marked.scripts),
        "summary": written.get(".xlsx"),
        "gradebook": written.get(".csv"),
        "students": [_student(script, page, lang) for script, page in zip_longest(marked.scripts, pages)],
        "identical_readings": [[str(script.path) for script in group] for group in marked.identical],
        "similar_readings": [[str(script.path) for script in pair] for pair in marked.alike],
        "missing": [{"id": student.id, "name": student.name} for student in _missing(listed)],
        "twice": [[str(script.path) for script in entry.marked] for entry in listed if entry.twice],
        "passed_over": [str(path) for path in marked.passed_over],
        "warnings": [warning[lang] for warning in marked.warnings],
    }


def _student(script: Script, feedback: Path | None, lang: Lang) -> dict[str, object]:
    return {
        "path": str(script.path),
        "name": script.student.name,
        "id": script.student.id,
        "lab": script.title and script.title[lang],
        "status": script.status,
        "problem": script.problem and script.problem[lang],
        "score": script.score,
        "max_score": script.max_score,
        "results": [result[lang] for result in script.results],
        "mistake_count": len(script.mistakes),
        "mistakes": script.codes,
        "answers": {
            answer.key: {
                "label": answer.label[lang],
                "given": answer.given,
                "expected": answer.expected,
                "verdict": answer.verdict,
                "mistakes": answer.codes,
                "points": answer.points,
                "why": answer.why and answer.why[lang],
            }
            for answer in script.answers
        },
        "overwritten": script.overwritten,
        "notes": [note[lang] for note in script.all_notes],
        "feedback": feedback and str(feedback),
    }
