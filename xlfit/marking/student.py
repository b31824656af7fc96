"""Marking one workbook by itself."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from xlfit.core.rounding import figure
from xlfit.errors import InputError, XlfitError
from xlfit.labs import Profile, Working, measure, named_cells
from xlfit.labs.profile import SETTINGS, parse_profile
from xlfit.labs.report import STAMP, NewerFormat, read_stamp
from xlfit.marking.answers import mark_answers, stated_results
from xlfit.marking.course import Course, readings_in, substance
from xlfit.marking.handins import is_foreign
from xlfit.marking.readings import holds_example
from xlfit.marking.roster import Student, as_text
from xlfit.marking.submission import Doubt, Paper, values_only
from xlfit.marking.verdicts import NO_REPORT, SUMMARY, Answer, Script
from xlfit.steps.model import option_words
from xlfit.text import Text, listing, sentences
from xlfit.workbook import Book, read_book, read_file

_AGAIN = Text("Put that right, and hand the workbook in again.", "请改正后重新提交工作簿。")
_NO_STAMP = Text("The workbook has lost the description of its lab.", "工作簿中的实验定义已丢失。")
_OTHER_KIND = Text("It is not the kind of workbook that was handed out.", "它不是发下的那一种工作簿。")
_OVERWRITTEN = Text("Formulas overwritten with values: {cells}.", "公式被改成了数值：{cells}。")
_EARLIER_CHECKS = Text(
    "This portable report is from release 0.2.0, whose formulas make other checks, and its page states another result. "
    "It was marked on its readings alone.",
    "此免安装版报告由 0.2.0 版生成，其公式所作的检验与现在不同，页面上的结果也不同。已仅按其测量数据批改。",
)
_SPELT_OUT = Text(
    "Readings typed as text were taken as numbers: {readings}. Type only the number.",
    "以下以文字输入的数据已按数值处理：{readings}。请只输入数值。",
)
_IMPLAUSIBLE = Text(
    "The readings give {symbol} = {value}, outside the plausible range of {low} to {high}.",
    "由测量数据得 {symbol} = {value}，超出了 {low} 至 {high} 的合理范围。",
)
_OTHER_SETTINGS = Text(
    "Its course settings differ from the course’s, by which it was marked: {settings}.",
    "其中的课程设置与课程规定的不同（已按课程规定批改）：{settings}。",
)


def mark_file(script: Script, course: Course) -> Script | None:
    """The script with its marks, or with why it has none. None for a summary that marking wrote."""
    if script.failure:
        return script
    try:
        book = values_only(script.source) if is_foreign(script) else read_book(read_file(script.source))
        is_named = book and any(map(book.area, (STAMP, "student_name", "result")))
        if book and not is_named and book.area(SUMMARY):
            return None
        if not book or not (is_named or "xlfit" in book.sheets):  # a report's hidden sheet
            return replace(script, failure=NO_REPORT)
        _mark(script, _read(script, book, course), course)
    except Doubt as doubt:
        script.doubts.append(doubt.message)
    except XlfitError as error:
        script.failure = sentences([error.message, _AGAIN])
    return script


def _read(script: Script, book: Book, course: Course) -> Paper:
    script.student = _typed_student(book)
    try:
        stamp = read_stamp(book)
    except NewerFormat:
        raise
    except InputError:
        raise Doubt(_NO_STAMP) from None
    lab, script.trusted_terms = course.lab_for(stamp)
    script.title, script.lang, script.is_exercise = lab.title, stamp.lang, stamp.exercise
    if course.kind and stamp.exercise != (course.kind == "exercise"):
        script.doubts.append(_OTHER_KIND)
    paper = Paper(book, stamp, lab, is_foreign(script))
    script.student = _typed_student(paper.book)
    if paper.spelt_out:
        typed = (f"{str(paper.page.values[at])[:20]} → {figure(number, 10)}" for at, number in paper.spelt_out.items())
        script.notes.append(_SPELT_OUT.format(readings=listing(typed, most=4)))
    return paper.recalculated() if paper.has_uncomputed_cells else paper


def _typed_student(book: Book) -> Student:
    return Student(*(as_text(next(iter(named_cells(book, name)), None)) for name in ("student_id", "student_name")))


def _mark(script: Script, paper: Paper, course: Course) -> None:
    experiment, lab = paper.experiment, paper.report.lab
    profile, other_settings = _settings(paper, course)
    # A general lab has the room that its table needed, which may differ from one workbook to the next.
    definition = "" if lab.general and script.trusted_terms else substance(lab.definition)
    script.terms = script.is_exercise, profile, repr((definition, lab.definition.get("points")))
    script.trusted_terms &= course.profile is not None or profile == experiment.usual_profile
    script.alterations, script.overwritten = paper.alterations, paper.overwritten
    if other_settings:
        script.notes.append(_OTHER_SETTINGS.format(settings=listing(other_settings)))
    if script.overwritten:
        script.notes.append(_OVERWRITTEN.format(cells=listing(script.overwritten, most=8)))

    right = Working(experiment, measure(experiment, {**paper.as_typed, **experiment.given}, profile))
    if obstacle := right.obstacle:
        script.cautions = [obstacle]
    else:
        script.cautions, script.results = list(_implausible(right)), stated_results(paper.report, right)
    script.readings = readings_in(experiment, paper.as_typed)
    script.holds_example = holds_example(script.readings, lab)
    script.answers = _answers(paper, right)
    if script.is_exercise or paper.is_frozen or all(answer.verdict == "right" for answer in script.answers):
        return
    if paper.has_earlier_checks and not (script.overwritten or script.alterations or other_settings):
        script.answers = [replace(each, verdict="right", codes=(), why=None) for each in script.answers]
        script.notes.append(_EARLIER_CHECKS)
    else:  # the values that are stored in a report may be out of date
        script.answers = _answers(paper.recalculated(), right)


def _settings(paper: Paper, course: Course) -> tuple[Profile, list[str]]:
    """The teacher's settings, or else the workbook's; and those in the workbook that differ."""
    usual = Profile() if paper.stamp.format == 1 else paper.experiment.usual_profile
    typed = {key: next(iter(paper.report.entries.get(f"profile_{key}", ())), None) for key in SETTINGS}
    cells = {key: cell for key, cell in typed.items() if as_text(cell)}
    profile = parse_profile(cells if course.profile is None else course.profile, paper.page.name, usual)
    other = {key: cell for key, cell in cells.items() if option_words(cell, "en") != getattr(profile, key)}
    return profile, [f"{key} = {as_text(cell)[:20]}" for key, cell in other.items()]


def _answers(paper: Paper, right: Working) -> list[Answer]:
    altered = None
    if paper.changed_givens:
        with suppress(XlfitError):
            altered = measure(paper.experiment, paper.as_typed, right.measured.profile)
    return mark_answers(replace(paper.report, entries=paper.as_typed), right, altered)


def _implausible(working: Working) -> Iterator[Text]:
    for result in working.experiment.results:
        if result.plausible:
            (low, high), value = result.plausible, working[result.value]
            if value < low or value > high:
                numbers = {"value": figure(value, 4), "low": figure(low), "high": figure(high)}
                yield _IMPLAUSIBLE.format(symbol=result.symbol, **numbers)
