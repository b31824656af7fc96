"""`xlfit mark`."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from xlfit.cli.new import lab_named
from xlfit.cli.options import add_lang, add_workbooks, check_output, complain
from xlfit.errors import UsageError
from xlfit.labs.profile import parse_profile
from xlfit.labs.schema import read_toml
from xlfit.marking import feedback, gradebook, summary
from xlfit.marking.course import Course, read_key
from xlfit.marking.roster import Export, Student, read_roster, write_export
from xlfit.marking.stages import Marked, mark
from xlfit.marking.verdicts import MISSING, STATUSES, TWICE, Script, joined
from xlfit.text import Lang, Text, listing, printable, sentences

_USUAL_OUTPUT = Path("summary.xlsx")
_FORMATS = {".xlsx": summary, ".csv": gradebook}

_NO_EXPORT = Text(
    "--column needs the export as --roster, and an -o with the same ending.",
    "使用 --column 时，须用 --roster 给出导出的文件，并用 -o 给出扩展名相同的文件。",
)
_LINE = Text("{who}: {verdict}.", "{who}：{verdict}。")
_SCORE = Text("Score {score:g} of {most:g}.", "得分 {score:g} / {most:g}。")
_COUNT = Text("{status} {count}", "{status} {count} 个")
_PASSED_OVER = Text("passed over", "未批改的其他文件")
_DONE = Text(
    "Marked {done} of {count}: {counts}. Wrote {paths}.",
    "已批改 {count} 个文件中的 {done} 个：{counts}。已生成 {paths}。",
)


class _Once(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: Any, *_: Any) -> None:
        if getattr(args, self.dest) is not None:
            raise argparse.ArgumentError(self, "may be given only once")
        setattr(args, self.dest, value)


def configure(parser: argparse.ArgumentParser) -> None:
    add_workbooks(parser)
    outputs = f"a summary (.xlsx) or a gradebook (.csv); give it twice for both (default: {_USUAL_OUTPUT})"
    parser.add_argument("-o", "--output", type=Path, action="append", metavar="FILE", help=outputs)
    lab = parser.add_mutually_exclusive_group()
    lab.add_argument("--key", type=Path, action=_Once, metavar="FILE", help="the key that xlfit new --roster wrote")
    lab.add_argument("--lab", action=_Once, metavar="FILE", help="the lab that was set, if there is no key")
    parser.add_argument("--profile", type=Path, action=_Once, metavar="FILE", help="the course's settings and points")
    parser.add_argument("--roster", type=Path, action=_Once, metavar="FILE", help="the class list, or an export")
    parser.add_argument("--column", action=_Once, metavar="NAME", help="write the export to -o, with the scores here")
    parser.add_argument("--encoding", metavar="NAME", help="the roster's encoding, if it is guessed wrongly")
    parser.add_argument("--feedback", type=Path, metavar="DIR", help="a folder or a .zip for the pages of feedback")
    parser.add_argument("--json", action="store_true", help="print the marks as JSON")
    add_lang(parser, "the summary, the gradebook and the messages")


def run(args: argparse.Namespace) -> int:
    outputs: list[Path] = args.output or [_USUAL_OUTPUT]
    course, lang = _course(args), args.lang
    roster = read_roster(args.roster, args.encoding) if args.roster else list(course.students)
    export = _export_among(outputs, args)
    own_files = filter(None, [args.roster, args.profile, args.lab, args.key, args.feedback, *outputs])
    marked = mark(args.paths, course, roster, own_files, args.jobs)
    # A mistyped folder must not replace yesterday's marks with an empty list.
    if not any(script.title for script in marked.scripts):
        outputs, args.feedback = [], None
    given = list(map(Path, args.paths))
    pages = feedback.write(marked.scripts, given, args.feedback, lang) if args.feedback else []
    missing, warnings = [work.student for work in marked.works if not work.scripts], []
    for path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path == export:
            warnings += write_export(marked.scores, args.roster, args.column, path, args.encoding)
        else:
            kept = {row["id"] for row in _FORMATS[path.suffix.lower()].write(marked.works, path, lang) if row["file"]}
            missing = [student for student in missing if student.id not in kept]
    is_ok = not any(script.failure for script in marked.scripts)
    if args.json:
        written = {".csv" if path == export else path.suffix.lower(): str(path) for path in outputs}
        found = {"ok": is_ok, "summary": written.get(".xlsx"), "gradebook": written.get(".csv")}
        print(json.dumps(found | _as_json(marked, pages, missing, warnings, lang), indent=2))
        return int(not is_ok)
    for script in sorted(marked.scripts, key=lambda script: (bool(script.failure), not script.doubts)):
        if script.failure and script.problem:
            complain(f"{script.path}{f' ({script.student})' if script.is_enrolled else ''}: {script.problem[lang]}")
        else:
            print(printable(_line(script)[lang]), flush=True)
    for line in [*warnings, *_closing(marked, missing, [*outputs, *filter(None, [args.feedback])])]:
        print(printable(line[lang]))
    return int(not is_ok)


def _course(args: argparse.Namespace) -> Course:
    course = read_key(args.key) if args.key else Course(lab_named(args.lab) if args.lab else None)
    if args.profile:
        course = replace(course, profile={**(course.profile or {}), **read_toml(args.profile)})
    parse_profile(course.profile or {}, str(args.profile or args.key))  # so that a fault is laid to the right file
    return course


def _export_among(outputs: list[Path], args: argparse.Namespace) -> Path | None:
    """The output that is to be the export with the scores. All are checked now, before the marking takes its time."""
    export = None
    if args.column:
        ending = args.roster and args.roster.suffix.lower()
        if (export := next((path for path in args.output or () if path.suffix.lower() == ending), None)) is None:
            raise UsageError(_NO_EXPORT)
        Export(args.roster, args.column, args.encoding)
    for path in (path for path in outputs if path != export):
        check_output(path, list(_FORMATS))
        _FORMATS[path.suffix.lower()].read(path)
    return export


def _line(script: Script) -> Text:
    who = f"{script.shown} ({script.student.name[:60]})" if script.student.name else script.shown
    verdict = joined(script.mistakes) if script.status == "mistakes" else STATUSES[script.status]
    score = script.problem or _SCORE.format(score=script.score, most=script.max_score)
    return sentences([_LINE.format(who=who, verdict=verdict), score, *script.all_notes])


def _closing(marked: Marked, missing: list[Student], written: list[Path]) -> Iterator[Text]:
    twice = [work.student for work in marked.works if work.twice]
    for what, names in ((MISSING, missing), (TWICE, twice), (_PASSED_OVER, marked.passed_over)):
        if names:
            shown = listing(names, most=5 if what is _PASSED_OVER else len(names))
            yield _LINE.format(who=Text(what.en.capitalize(), what.zh), verdict=shown)
    if written:
        counts, total = Counter(script.status for script in marked.scripts), len(marked.scripts)
        parts = joined(_COUNT.format(status=words, count=counts[key]) for key, words in STATUSES.items() if counts[key])
        yield _DONE.format(done=total - counts["unmarked"], count=total, counts=parts, paths=listing(written))


def _as_json(
    marked: Marked, pages: list[Path], missing: list[Student], warnings: list[Text], lang: Lang
) -> dict[str, object]:
    paired = zip_longest(marked.scripts, pages)
    return {
        "students": [script.as_json(lang) | {"feedback": page and str(page)} for script, page in paired],
        "identical_readings": [[str(script.path) for script in group] for group in marked.identical],
        "similar_readings": [[str(script.path) for script in pair] for pair in marked.alike],
        "missing": [{"id": student.id, "name": student.name} for student in missing],
        "twice": [[str(script.path) for script in work.marked] for work in marked.works if work.twice],
        "passed_over": [str(path) for path in marked.passed_over],
        "warnings": [warning[lang] for warning in warnings],
    }
