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
from xlfit.cli.options import UsageError, add_lang, add_workbooks, check_output, complain
from xlfit.labs.profile import parse_profile
from xlfit.labs.schema import read_toml
from xlfit.marking.course import Course, read_key
from xlfit.marking.export import Export, write_export
from xlfit.marking.feedback import write_feedback
from xlfit.marking.gradebook import read_gradebook, write_gradebook
from xlfit.marking.roster import Student, read_roster
from xlfit.marking.stages import Marked, mark
from xlfit.marking.summary import read_summary, write_summary
from xlfit.marking.verdicts import MISSING, STATUSES, TWICE, Script, joined
from xlfit.text import Text, listing, printable, sentences

_USUAL_OUTPUT = Path("summary.xlsx")
_READ = {".xlsx": read_summary, ".csv": read_gradebook}
_WRITE = {".xlsx": write_summary, ".csv": write_gradebook}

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
    pages = write_feedback(marked.scripts, given, args.feedback, lang) if args.feedback else []
    missing, warnings, written = [work.student for work in marked.works if not work.scripts], [], {}
    for path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
        written[".csv" if path == export else path.suffix.lower()] = str(path)
        if path == export:
            warnings += write_export(marked.works, args.roster, args.column, path, args.encoding)
        else:
            earlier = {row["id"] for row in _WRITE[path.suffix.lower()](marked.works, path, lang) if row["file"]}
            missing = [student for student in missing if student.id not in earlier]
    failures = [script for script in marked.scripts if script.failure]
    if args.json:
        found = {"ok": not failures, "summary": written.get(".xlsx"), "gradebook": written.get(".csv")}
        print(json.dumps(found | _as_json(marked, pages, missing, warnings, args), indent=2))
        return int(bool(failures))
    for script in sorted(marked.scripts, key=lambda script: (bool(script.failure), not script.doubts)):
        if script.failure and script.problem:
            complain(f"{script.path}{f' ({script.student})' if script.is_enrolled else ''}: {script.problem[lang]}")
        else:
            print(printable(_line(script)[lang]), flush=True)
    for line in [*warnings, *_closing(marked, missing, [*outputs, *filter(None, [args.feedback])])]:
        print(printable(line[lang]))
    return int(bool(failures))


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
        alike = (
            path for path in args.output or () if args.roster and path.suffix.lower() == args.roster.suffix.lower()
        )
        if (export := next(alike, None)) is None:
            raise UsageError(_NO_EXPORT)
        Export(args.roster, args.column, args.encoding)
    for path in (path for path in outputs if path != export):
        check_output(path, list(_READ))
        _READ[path.suffix.lower()](path)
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
    marked: Marked, pages: list[Path], missing: list[Student], warnings: list[Text], args: argparse.Namespace
) -> dict[str, object]:
    paired = zip_longest(marked.scripts, pages)
    return {
        "students": [script.as_json(args.lang) | {"feedback": page and str(page)} for script, page in paired],
        "identical_readings": [[str(script.path) for script in group] for group in marked.identical],
        "similar_readings": [[str(script.path) for script in pair] for pair in marked.alike],
        "missing": [{"id": student.id, "name": student.name} for student in missing],
        "twice": [[str(script.path) for script in work.marked] for work in marked.works if work.twice],
        "passed_over": [str(path) for path in marked.passed_over],
        "warnings": [warning[args.lang] for warning in warnings],
    }
