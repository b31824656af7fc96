"""Marking a class, stage by stage."""

import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from xlfit.batch.discovery import PathLike
from xlfit.batch.pool import run_each
from xlfit.errors import InputError, XlfitError
from xlfit.marking import handins, readings
from xlfit.marking.course import Course
from xlfit.marking.feedback import PAGE_START
from xlfit.marking.gradebook import GRADEBOOK_STARTS, StudentWork, by_student, owner_of
from xlfit.marking.identity import Register, account_of, identify
from xlfit.marking.roster import Student
from xlfit.marking.student import mark_file
from xlfit.marking.verdicts import Script
from xlfit.text import Text

# A profile serves many labs, so it may give points for usual answers that this one does not ask for.
_USUAL_KEY = re.compile(
    r"(rejected|r|s|slope|intercept|mean|type_a|type_b|u|calculated|figure|result|stated|error)(_\w+)?"
)

_NOTHING_TO_MARK = Text(
    "There is nothing to mark: those files are summaries, gradebooks or feedback.",
    "这些文件都是汇总表、成绩表或反馈，没有可批改的工作簿。",
)
_NO_SUCH_ANSWER = Text(
    "points.{key} is no answer. The keys are those of xlfit mark --json, such as slope and stated_1.",
    "points.{key} 不是任何答案的键。键名与 xlfit mark --json 中的相同，如 slope、stated_1。",
)
_OTHER_TERMS = Text(
    "Its kind, its lab or its settings differ from those of other workbooks. Give --key, or --lab and --profile.",
    "它的种类、实验定义或课程设置与其他工作簿不同。请给出 --key，或 --lab 和 --profile。",
)
_OWN_TERMS = Text(
    "It was marked by its own lab or settings, which a student can change. Give --key, or --lab and --profile.",
    "它是按其自带的实验定义或课程设置批改的，而学生可以改动这些。请给出 --key，或 --lab 和 --profile。",
)


@dataclass(frozen=True)
class Marked:
    """The files in the order found and by student, and those of them whose readings are the same, or nearly."""

    scripts: list[Script]
    works: list[StudentWork]
    identical: list[list[Script]]
    alike: list[list[Script]]
    passed_over: list[Path]

    @property
    def scores(self) -> dict[Student, float | None]:
        """Of those on the roster who handed in a report. Reports of two labs have no one score."""
        labs = Counter(work.student for work in self.works)
        works = (work for work in self.works if work.marked and work.scripts[0].is_enrolled)
        return {work.student: work.score if labs[work.student] == 1 else None for work in works}


def mark(
    paths: PathLike | Iterable[PathLike],
    course: Course,
    roster: Sequence[Student] = (),
    own_files: Iterable[PathLike] = (),
    jobs: int | None = None,
) -> Marked:
    """Mark workbooks, and folders and zips of them. `own_files` are the teacher's, and are left out."""
    own, names = {Path(os.path.realpath(path)) for path in own_files}, [student.name for student in roster]
    with tempfile.TemporaryDirectory(prefix="xlfit-") as scratch:
        files = [file for file in handins.collect(paths, Path(scratch), names) if not _is_named(file, own)]
        scripts = _mark_each([file for file in files if not (file.failure and _is_teachers(file))], course, jobs)
    _check_points(scripts, course)
    identify(scripts, roster)
    scripts = _without_attachments(scripts)
    with_readings = [script for script in scripts if script.readings]
    for title in dict.fromkeys(script.title for script in with_readings):
        of_lab = [script for script in with_readings if script.title == title]
        _check_terms(of_lab, course)
        readings.check_readings(of_lab, course)
    identical, alike = readings.note_copies(with_readings)
    kept = {script.path for script in scripts}
    passed_over = [file.path for file in files if file.path not in kept]
    return Marked(scripts, by_student(scripts, roster), identical, alike, passed_over)


def _is_named(file: Script, own: set[Path]) -> bool:
    """Whether a file is one of the teacher's `own`, or a page in her folder or zip of feedback."""
    path = Path(os.path.realpath(file.path))
    return path in own or (path.suffix == ".html" and not own.isdisjoint(path.parents))


def _is_teachers(file: Script) -> bool:
    """Whether a file is a lab file, a profile, a key, a gradebook or feedback. A summary shows only once it is read."""
    with suppress(OSError), file.path.open("rb") as stream:
        return file.path.suffix.lower() == ".toml" or stream.read(200).startswith((*GRADEBOOK_STARTS, PAGE_START))
    return False


def _mark_each(files: Sequence[Script], course: Course, jobs: int | None) -> list[Script]:
    results = dict(run_each(partial(mark_file, course=course), files, jobs=jobs, progress=True))
    scripts = []
    for index, file in enumerate(files):
        if result := results[index]:
            scripts.append(replace(file, failure=result.message) if isinstance(result, XlfitError) else result)
    if not scripts:
        raise InputError(_NOTHING_TO_MARK)
    return scripts


def _check_points(scripts: Sequence[Script], course: Course) -> None:
    asked = {answer.key for script in scripts for answer in script.answers}
    for key in (course.profile or {}).get("points", ()):
        if asked and key not in asked and not _USUAL_KEY.fullmatch(key):
            raise InputError(_NO_SUCH_ANSWER.format(key=key))


def _without_attachments(scripts: Sequence[Script]) -> list[Script]:
    """Leaves out a photo, a receipt or any other file that is no report, if its student has handed one in."""
    reports = [script for script in scripts if not script.is_no_report]
    typed = Register(script.student for script in reports if script.student.id)
    # The owners of the reports of each student, account and folder, and of each name without its ending.
    owners: defaultdict[object, set[object]] = defaultdict(set)
    for script in reports:
        for place in (owner_of(script), account_of(script), script.path.with_suffix(""), *script.path.parents):
            owners[place].add(owner_of(script))

    def is_attachment(script: Script) -> bool:
        if script.is_enrolled or account_of(script):
            return bool(owners[script.student if script.is_enrolled else account_of(script)])
        is_in_her_folder = len(owners[script.path.parent]) == 1
        return is_in_her_folder or bool(owners[script.path.with_suffix("")] or typed.named_in(script.shown))

    return [script for script in scripts if not (script.is_no_report and is_attachment(script))]


def _check_terms(scripts: Sequence[Script], course: Course) -> None:
    """With no key, each workbook says what it is. One that differs from most is in doubt."""
    counts = Counter(script.terms for script in scripts)
    for script in () if course.kind else scripts:
        if any(count >= counts[script.terms] for terms, count in counts.items() if terms != script.terms):
            script.doubts.append(_OTHER_TERMS)
        elif not script.trusted_terms and counts[script.terms] < readings.FEWEST_WITNESSES:
            script.class_notes.append(_OWN_TERMS)
