"""Marking one workbook."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from xlfit.cells.numerals import is_blank
from xlfit.core.arrays import Floats
from xlfit.core.rounding import figure
from xlfit.errors import InputError, XlfitError
from xlfit.labs import Lab, Profile, Stamp, Working, example_report, measure, named_cells
from xlfit.labs.profile import SETTINGS
from xlfit.labs.report import STAMP, NewerFormat, read_stamp
from xlfit.marking.answers import as_the_key, mark_answers, stated_results
from xlfit.marking.course import Claim, Course, Terms, own_profile
from xlfit.marking.known_mistakes import Key
from xlfit.marking.roster import as_text
from xlfit.marking.similar import Readings
from xlfit.marking.submission import Paper
from xlfit.marking.tampering import has_earlier_checks, is_frozen, is_intact, overwritten_cells, typed_statement
from xlfit.marking.verdicts import SUMMARY, Answer, Script, joined
from xlfit.text import Text, listing, sentences
from xlfit.workbook import Book, read_book, read_file, recalculate
from xlfit.workbook.patch import Edit, patch_sheet

NOT_A_REPORT = Text(
    "This is not a workbook from “xlfit new”. Fill in the workbook that was handed out, and hand that in.",
    "这不是由“xlfit new”生成的工作簿。请填写发下的工作簿并提交。",
)
_AGAIN = Text("Put that right, and hand the workbook in again.", "请改正后重新提交工作簿。")
_OVERWRITTEN = Text("Formulas overwritten with values: {cells}.", "公式被改成了数值：{cells}。")
_FROZEN = Text("The report is frozen: it holds values and no formulas.", "报告已冻结：其中只有数值，没有公式。")
_STALE = Text(
    "The results stored in the file are missing or out of date; its formulas were computed afresh.",
    "文件中保存的结果缺失或已过时，已按其中的公式重新计算。",
)
_EARLIER_CHECKS = Text(
    "This portable report is from release 0.2.0, whose formulas make other checks, and its page states another result. "
    "It was marked on its readings alone.",
    "此免安装版报告由 0.2.0 版生成，其公式所作的检验与现在不同，页面上的结果也不同。已仅按其测量数据批改。",
)
_SPELT_OUT = Text(
    "Readings typed as text were taken as numbers: {readings}. Type only the number.",
    "以下以文字输入的数据已按数值处理：{readings}。请只输入数值。",
)
_STILL_OPEN = Text("The answers given are right. Still open: {labels}.", "已作答的部分正确。尚缺：{labels}。")
_UNANSWERED = Text("No question is answered.", "没有作答。")
_EXAMPLE = Text("The readings are those of the lab’s example.", "测量数据与该实验的示例数据相同。")
_IMPLAUSIBLE = Text(
    "The readings give {symbol} = {value}, outside the plausible range of {low} to {high}. Check them and their units.",
    "由测量数据得 {symbol} = {value}，超出了 {low} 至 {high} 的合理范围。请检查读数及其单位。",
)
_IMPLAUSIBLE_ANSWER = Text(
    "The answer {symbol} = {value} is outside the plausible range of {low} to {high}.",
    "答案 {symbol} = {value} 超出了 {low} 至 {high} 的合理范围。",
)
_OTHER_SETTINGS = Text(
    "Its course settings differ from the course’s, by which it was marked: {settings}.",
    "其中的课程设置与课程规定的不同（已按课程规定批改）：{settings}。",
)
_INVALID = Text("not valid", "设置有误")


def mark_alone(path: Path, course: Course) -> tuple[Claim, Terms | None, Script] | None:
    """Mark a workbook as if it were the whole class. None for a summary that marking wrote.

    Its claim and the terms that were used come back too, to be checked against those of the real class.
    """
    book = read_book(read_file(path))
    if book.area(SUMMARY) and not any(map(book.area, (STAMP, "student_name", "result"))):
        return None
    claim = _claim(book)
    [terms] = course.terms([claim])
    if not isinstance(terms, Terms):
        return claim, None, Script(path, terms or NOT_A_REPORT)
    return claim, terms, _script(path, book, claim, terms)


def mark_by(path: Path, terms: Mapping[Path, Terms]) -> Script:
    book = read_book(read_file(path))
    return _script(path, book, _claim(book), terms[path])


def _claim(book: Book) -> Claim:
    stamp: Stamp | None = None
    try:
        stamp = read_stamp(book)
    except NewerFormat:
        raise
    except InputError:
        pass  # the page may still be a report's
    named = book.area("student_name")
    page = book.sheets[named.sheet] if named else next(iter(book.sheets.values()))
    cells = {key: next(iter(named_cells(book, f"profile_{key}")), None) for key in SETTINGS}
    settings = {key: cell for key, cell in cells.items() if not is_blank(cell)}
    return Claim(stamp, as_text(page.values.get((1, 1))) if named else "", settings)


def _script(path: Path, book: Book, claim: Claim, terms: Terms) -> Script:
    lab = terms.lab_sized_for(claim.stamp)
    script = Script(path, title=lab.title, lang=claim.stamp.lang if claim.stamp else None)
    try:
        paper = Paper.read(book, claim.stamp, lab)
        if paper.has_uncomputed_inputs:
            paper = _recalculated(paper)
        script.lang = paper.report.lang
        script.name, script.student_id = as_text(paper.cell("student_name")), as_text(paper.cell("student_id"))
        script.alterations = list(paper.alterations())
        script.notes += _settings_notes(claim, terms.profile)
        _mark(script, paper, terms.profile, own_settings=own_profile(claim, paper.experiment.usual_profile))
    except XlfitError as error:
        script.problem = sentences([error.message, _AGAIN])
    return script


def _mark(script: Script, paper: Paper, profile: Profile, own_settings: Profile | None) -> None:
    key = _key(paper, profile)
    script.readings = _readings(key.working)
    script.results = stated_results(paper, key)
    if paper.report.exercise:
        script.answers, remarks = mark_answers(paper, key)
    else:
        script.answers, remarks = _mark_live(script, paper, key, as_handed_out=own_settings == profile)
    if script.readings.spelt == _example_readings(paper.report.lab):
        script.notes.append(_EXAMPLE)
    if paper.spelt_out:
        typed = (f"{str(paper.cell(*at))[:20]} → {figure(number, 10)}" for at, number in paper.spelt_out.items())
        script.notes.append(_SPELT_OUT.format(readings=listing(typed, most=4)))
    if key.obstacle:
        script.notes.append(key.obstacle)
    script.notes += [*paper.hidden_rows(), *remarks, *_implausible(key, script.answers), *_what_is_open(script)]


def _key(paper: Paper, profile: Profile) -> Key:
    experiment, as_typed = paper.experiment, None
    if paper.changed_givens:
        with suppress(XlfitError):
            as_typed = Working(experiment, measure(experiment, paper.as_typed, profile))
    return Key(Working(experiment, measure(experiment, paper.as_given, profile)), as_typed)


def _mark_live(script: Script, paper: Paper, key: Key, as_handed_out: bool) -> tuple[list[Answer], list[Text]]:
    """A live report is marked on the values stored in it or, where those are not right, on what its formulas give."""
    if is_frozen(paper):
        answers, remarks = mark_answers(paper, key)
        return answers, [_FROZEN, *remarks]
    script.overwritten = overwritten_cells(paper)
    stored, remarks = mark_answers(_with_statement(paper), key)
    if not script.overwritten and all(answer.verdict == "right" for answer in stored):
        return stored, remarks
    is_unchanged = as_handed_out and not (script.overwritten or paper.changed_givens)
    if is_unchanged and has_earlier_checks(paper):
        return as_the_key(paper, key), [_EARLIER_CHECKS]
    if is_unchanged and is_intact(paper):
        answers, remarks = as_the_key(paper, key), []
    else:
        answers, remarks = mark_answers(_with_statement(_recalculated(paper)), key)
    if script.overwritten:
        remarks.insert(0, _OVERWRITTEN.format(cells=listing(script.overwritten, most=8)))
    if [answer.verdict for answer in stored] != [answer.verdict for answer in answers]:
        remarks.append(_STALE)
    return answers, remarks


def _with_statement(paper: Paper) -> Paper:
    """A result written into the box at the top is what a reader takes for the stated one."""
    typed, stated = typed_statement(paper), paper.report.entries.get("stated")
    if typed is None or not stated or all(cell in typed for cell in stated if isinstance(cell, str)):
        return paper
    return paper.with_cell("stated", 0, typed)


def _recalculated(paper: Paper) -> Paper:
    """The paper with every formula computed. A reading such as `850mm` is first replaced by its number."""
    places = {paper.located.cells[name][index]: number for (name, index), number in paper.spelt_out.items()}
    if not paper.report.exercise:
        patch_sheet(paper.located.sheet, {at: Edit(number) for at, number in places.items() if at})
    book = read_book(recalculate(paper.book.package.save()).data)
    return Paper.read(book, paper.stamp, paper.report.lab)


def _settings_notes(claim: Claim, profile: Profile) -> list[Text]:
    own = own_profile(claim, profile)
    if own == profile:
        return []
    changed = (f"{key} = {getattr(own, key)}" for key in SETTINGS if own and getattr(own, key) != getattr(profile, key))
    return [_OTHER_SETTINGS.format(settings=listing(changed) if own else _INVALID)]


def _implausible(key: Key, answers: list[Answer]) -> Iterator[Text]:
    """A note on each result that lies outside the lab's plausible range, by the readings or else as answered."""
    answered = {answer.key: answer.number for answer in answers}
    for result in key.experiment.results:
        if result.plausible is None:
            continue
        low, high = result.plausible
        right = math.nan if key.obstacle else key.working[result.value]
        asked = (each for each in key.experiment.questions if each.result is result and each.step == result.value)
        own = [(_IMPLAUSIBLE_ANSWER, answered.get(question.key)) for question in asked]
        for words, value in [(_IMPLAUSIBLE, right), *own]:
            if value is not None and (value < low or value > high):
                yield words.format(symbol=result.symbol, value=figure(value, 4), low=figure(low), high=figure(high))
                break


def _what_is_open(script: Script) -> list[Text]:
    if script.status != "incomplete":
        return []
    still_open = [answer.label for answer in script.answers if answer.verdict != "right"]
    if any(answer.verdict == "right" and answer.number for answer in script.answers):
        return [_STILL_OPEN.format(labels=joined(still_open))]
    return [_UNANSWERED]


def _readings(working: Working) -> Readings:
    rows = _rows(working)
    if not working.experiment.fittings:
        return Readings(rows, np.empty(0))
    fitting = working.experiment.fittings[0]
    fit = working.procedure(fitting).rounds[0].fit.straight
    by_x = np.lexsort((fit.sample.y, *fit.sample.x.T))
    return Readings(rows, fit.residuals[by_x], fit.dof if fit.s else 0)


def _rows(working: Working) -> Floats:
    """A lab with no table, or with several, has a row for each number that was read."""
    experiment = working.experiment
    if not experiment.whole.readings:
        names = [*working.measured.columns, *(name for name in experiment.entries if name not in experiment.given)]
        values = np.concatenate([working.numbers(name) for name in names] or [np.zeros(1)])
        return np.column_stack([np.arange(len(values)), values])
    table = np.column_stack(list(working.measured.columns.values()))
    table = table[~np.isnan(table).all(axis=1)]
    return table[np.lexsort(table.T[::-1])]


@lru_cache(maxsize=32)
def _example_readings(lab: Lab) -> list[str] | None:
    try:
        report = example_report(lab)
        return _readings(Working(report.experiment, measure(report.experiment, report.entries, Profile()))).spelt
    except XlfitError:
        return None  # the lab has no example
