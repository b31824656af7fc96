"""The questions of one workbook, each with what the student wrote, what is right, and the verdict."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from xlfit.cells.numerals import is_blank, plain, to_number
from xlfit.core.outliers import Rule, elimination
from xlfit.core.rounding import figure as shown
from xlfit.core.rounding import format_result
from xlfit.errors import MathError, XlfitError
from xlfit.labs import Measured, Question, Report, Working
from xlfit.marking.mistakes import ALTERED, RIGHT, Examiner, Finding, Route, single_mistake
from xlfit.marking.parse_answers import read_reply
from xlfit.marking.tolerance import Figure, has_course_form, last_place, place_of
from xlfit.marking.verdicts import VERDICTS, Answer
from xlfit.steps.words import per_unit
from xlfit.text import Text, sentences
from xlfit.values import CellError

_NONE = re.compile(
    r"(none|no|nil|nothing|n/?a)( (readings?|points?|outliers?))?( (is|are|was|were))?( rejected)?"
    r"|(无|没有)(粗差|剔除)?|未剔除|[-–—/0]+",
    re.IGNORECASE,
)
_FEWEST_GUESSES = 3

_WRONG_UNIT = Text("The unit should be {unit}, or a multiple of it.", "单位应为 {unit} 或其倍数单位。")
_COURSE_FORM = Text(
    "Round the uncertainty to the course’s digits, and end the value at the same place, as in {stated}.",
    "不确定度应按课程规定的位数修约，测量值的末位与它对齐，如 {stated}。",
)
_NOT_READ = Text("No number could be read here.", "无法识别出数值。")
_NOTHING_TO_FIND = Text("The readings give no such result.", "由测量数据得不出这个结果。")
_NO_SUCH_ROW = Text("The table has no such reading.", "表中没有这个数据。")


class Asked:
    """A question, with what stands in its `cell` of a report, and its `value` in the `right` working."""

    def __init__(self, question: Question, report: Report, right: Working, obstacle: Text | None) -> None:
        self.question, self.right, self.obstacle, self.unit = question, right, obstacle, report.unit(question.unit)
        cells = report.entries.get(question.entry if report.exercise else question.live, ())
        self.cell = cells[question.index] if question.index < len(cells) else None
        self.lab_points = report.lab.definition.get("points", {})
        is_withheld = question.kind == "rejected" or (question.result and obstacle)
        self.value = math.nan if is_withheld else right[question.step]
        self.reply = None if question.kind == "rejected" else read_reply(self.cell, self.unit, self.value)
        # The number after ±, which only a stated result has.
        self.u_step = question.result.expanded if question.result and question.kind == "stated" else ""
        self.u = right.get(self.u_step, math.nan)

    @property
    def is_needless(self) -> bool:
        """Whether there is nothing to work out: no answer, a 0 by definition, or a fit beyond an R that fails."""
        if self.question.fittings and self.question.kind != "correlation" and self.obstacle:
            return not all(self.right.procedure(fitting).passed for fitting in self.question.fittings)
        step = self.right.experiment.steps.get(self.question.step)
        return step is not None and (math.isnan(self.value) or (step.formula is not None and not step.needs))

    @property
    def worth(self) -> float:
        """The lab's points come before the profile's, and in each a result's symbol before its number."""
        key, result = self.question.key, self.question.result
        keys = [f"{key.rpartition('_')[0]}_{result.symbol}", key] if result else [key]
        tables = self.lab_points, self.right.measured.profile.points
        points = next((float(table[each]) for table in tables for each in keys if each in table), 1.0)
        # A result that should be withheld counts only against someone who gives it.
        return 0.0 if self.is_needless and not (result and self.reply) else points

    @property
    def label(self) -> Text:
        question = self.question
        if question.kind == "stated" or question.fittings:
            return question.label
        return Text(question.label.en + per_unit(self.unit), question.label.zh + per_unit(self.unit))

    @property
    def expected(self) -> float | str | None:
        profile = self.right.measured.profile
        if math.isfinite(self.value) and self.u > 0:
            return format_result(self.value, self.u, self.unit, profile.digits, profile.rounding)
        return self.value if math.isfinite(self.value) else None

    def figures(self) -> Iterator[Figure]:
        question, reply = self.question, self.reply
        if reply and math.isfinite(self.value):
            kind = "value" if question.kind == "stated" else question.kind
            if self.unit == "%" and not question.result:  # a percent error, which is given as an uncertainty is
                kind = "uncertainty"
            u = reply.u if math.isfinite(self.u) else None
            place = last_place(abs(u.value), self.right.measured.profile) if u else 0.0
            if question.result and question.kind == "stated" and not self.u > 0:
                place = place_of(self.value, question.result.digits)
            yield Figure(question, question.step, kind, reply.value, self.right, place)
            if u:
                yield Figure(question, self.u_step, "uncertainty", u, self.right)

    def rows(self) -> set[int] | None:
        """The readings in `6`, `No. 3, 6`, `U = 5` or `none`, counted from 1. None if that cannot be read."""
        text = plain(f"{self.cell:g}" if isinstance(self.cell, float) else str(self.cell or ""))[:1000]
        if _NONE.fullmatch(text.rstrip(".。")):
            return set()
        rows: set[int] = set()
        for series in self.right.experiment.part_of(self.question.fittings[0]).readings:
            pattern = rf"(?<![A-Za-z]){re.escape(str(series.symbol))}\s*=\s*(-?[0-9]+(?:[.,][0-9]+)?)"
            for number in map(to_number, re.findall(pattern, text)):
                found = np.flatnonzero(self.right.measured.columns[series.name] == number) + 1
                rows.update(found.tolist() if len(found) == 1 else ())
            text = re.sub(pattern, "", text)
        return rows.union(map(int, re.findall("[0-9]{1,6}", text))) or None

    def answer(self, findings: Sequence[Finding], expected: float | str | None) -> Answer:
        """With no findings, no number could be read."""
        cell, number = self.cell, self.reply.value.value if self.reply else None
        given = cell if isinstance(cell, float) else cell.code if isinstance(cell, CellError) else str(cell)
        answer = Answer(self.question.key, self.label, None if is_blank(cell) else given, expected, self.worth, number)
        if findings:
            verdict = max((finding.verdict for finding in findings), key=list(VERDICTS).index)
            codes = tuple(dict.fromkeys(finding.code for finding in findings if finding.code))
            why = sentences(finding.why for finding in findings)
            return replace(answer, verdict=verdict, codes=codes, why=why if why.en else None)
        if self.is_needless:
            return replace(answer, verdict="right")
        return answer if is_blank(cell) else replace(answer, verdict="unreadable", why=_NOT_READ)


def stated_results(report: Report, right: Working) -> list[Text]:
    """Each result in full, where nothing stands in their way."""
    results = []
    for question in right.experiment.questions:
        if question.result and question.kind == "stated":
            asked, name = Asked(question, report, right, None), question.result.full_name
            if (stated := asked.expected) is not None:
                words = stated if isinstance(stated, str) else f"{shown(stated)} {asked.unit}".strip()
                named = {"name": question.result.symbol if question.result.law else name, "words": words}
                results.append(Text("{name} = {words}", "{name} = {words}").format(**named))
    return results


def mark_answers(report: Report, right: Working, altered: Measured | None = None) -> list[Answer]:
    """`altered` is what the student typed, if she changed a given value.

    The procedure rejects nothing where the scatter is uneven, the data bend or the rule would take too many readings.
    No course teaches that, so the rule's own rejections are right too.
    """
    experiment, profile = right.experiment, right.measured.profile
    route = Route(experiment, right.measured, {fitting.tag: right.fit(fitting) for fitting in experiment.fittings})
    answers = _marked(report, route, right, altered)
    procedures = {fitting: right.procedure(fitting) for fitting in experiment.fittings}
    held_back = [fitting for fitting, procedure in procedures.items() if procedure.held_back or procedure.runaway]
    if held_back and not right.obstacle and any(answer.verdict == "wrong" for answer in answers):
        with suppress(MathError):
            rule, rejected = Rule(profile.outlier_rule, profile.outlier_alpha), {}
            for fitting in held_back:
                fitter = right.fitter(fitting)
                rounds = elimination(fitter(right.sample(fitting)), rule, fitter)
                rejected[fitting] = [row for made in rounds for row in made.rejected_rows]
            route = route.without(rejected)
            by_rule = _marked(report, route, route.fitted, altered)
            return max(answers, by_rule, key=lambda own: sum(answer.verdict == "right" for answer in own))
    return answers


def _marked(report: Report, course: Route, right: Working, altered: Measured | None) -> list[Answer]:
    names = {question: question.entry if report.exercise else question.live for question in right.experiment.questions}
    obstacle = right.obstacle
    asked = [Asked(question, report, right, obstacle) for question, name in names.items() if name in report.entries]
    figures = {each: list(each.figures()) for each in asked}
    routes = [course]
    examiner = Examiner(routes)
    if altered:
        with suppress(XlfitError):
            fits = {each.tag: Working(right.experiment, altered).fit(each) for each in right.experiment.fittings}
            routes.append(Route(right.experiment, altered, fits, code="altered", why=ALTERED))
    answers = {each: _rejected(each, examiner, routes) for each in asked if each.question.kind == "rejected"}
    for part in (part for part in right.experiment.parts if part.fittings):
        own = [one for each in asked for one in figures[each] if set(each.question.fittings) <= set(part.fittings)]
        routes += filter(None, [single_mistake(routes[-1], part.fittings, own)])
    for each in asked:
        if each.reply and not figures[each]:
            answers[each] = each.answer([examiner.blame("", obstacle or _NOTHING_TO_FIND)], None)
        elif each not in answers:
            findings = [examiner.judge(figure) for figure in figures[each]]
            answers[each] = each.answer([*findings, *_faults_of_form(each, findings, examiner)], each.expected)
    return _without_luck(
        [answers[each] for each in asked if each.reply or each.question.kind == "rejected" or each.expected is not None]
    )


def _rejected(asked: Asked, examiner: Examiner, routes: list[Route]) -> Answer:
    """The readings that a student says she rejected. If those are wrong, that way is added to her routes."""
    fittings, rows = asked.question.fittings, asked.rows()
    each_fit = [routes[0].left_out(fitting) for fitting in fittings]
    findings = [] if rows is None else [RIGHT]
    if rows is not None and rows not in (each_fit[0], set().union(*each_fit)):
        findings = [Finding("wrong", why=_NO_SUCH_ROW)]
        with suppress(MathError):
            if rows <= {row for fitting in fittings for row in asked.right.points(fitting).row_numbers.tolist()}:
                routes.append(routes[-1].without(dict.fromkeys(fittings, rows)))
                findings = [examiner.blame(routes[-1].code, routes[-1].why)]
    return asked.answer(findings, ", ".join(map(str, sorted(each_fit[0]))) or None)


def _faults_of_form(asked: Asked, findings: Sequence[Finding], examiner: Examiner) -> Iterator[Finding]:
    """A stated result needs its unit and the course's digits. Any other answer just must not have a wrong unit."""
    reply, is_stated = asked.reply, asked.question.kind == "stated"
    # The form of a number that is wrong for no known reason is beside the point.
    if reply is None or any(finding.verdict == "wrong" and not finding.code for finding in findings):
        return
    if asked.unit and (reply.unit == "other" or (is_stated and reply.unit != "right")):
        yield examiner.blame("unit-wrong", _WRONG_UNIT.format(unit=asked.unit))
    profile, in_minutes = asked.right.measured.profile, bool(asked.question.result and asked.question.result.in_minutes)
    if asked.u > 0 and not (
        reply.u and reply.u.value and (in_minutes or has_course_form(reply.value, reply.u, profile))
    ):
        yield examiner.blame("digits", _COURSE_FORM.format(stated=asked.expected), where="stated")


def _without_luck(answers: list[Answer]) -> list[Answer]:
    """Where most numbers are wrong, the rest seem to follow only by chance. One number in every cell is no work."""
    given = [answer for answer in answers if answer.number is not None]
    wrong = sum(answer.verdict == "wrong" for answer in given)
    is_one_number = len({answer.number for answer in given}) == 1
    if len(given) < _FEWEST_GUESSES or not (is_one_number or 2 * wrong > len(given)):
        return answers
    lucky = [each for each in given if is_one_number or each.verdict == "carried"]
    return [replace(each, verdict="wrong", codes=(), why=None) if each in lucky else each for each in answers]
