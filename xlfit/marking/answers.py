"""The questions of one workbook, each with what the student wrote, what the key has, and the verdict."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlfit.cells.numerals import is_blank, plain, to_number
from xlfit.core.rounding import figure as shown
from xlfit.core.rounding import format_result
from xlfit.labs import Question
from xlfit.marking.diagnosis import Examiner, Finding
from xlfit.marking.explaining import Explainer
from xlfit.marking.known_mistakes import Key
from xlfit.marking.parse_answers import Reply, read_reply
from xlfit.marking.submission import Paper
from xlfit.marking.tolerance import Figure, has_course_form
from xlfit.marking.verdicts import VERDICTS, Answer, Code, Verdict
from xlfit.text import Text, sentences
from xlfit.values import Cell, CellError

_NONE = re.compile(
    r"(none|no|nil|nothing|n/?a)( (readings?|points?|outliers?))?( (is|are|was|were))?( rejected)?"
    r"|(无|没有)(粗差|剔除)?|未剔除|[-–—/0]+",
    re.IGNORECASE,
)
_PER_UNIT = Text("{label} / {unit}", "{label} / {unit}")

_NO_UNIT = Text("The result has no unit. Its unit is {unit}.", "结果没有写单位，单位应为 {unit}。")
_WRONG_UNIT = Text("The unit should be {unit}, or a multiple of it.", "单位应为 {unit} 或其倍数单位。")
_COURSE_FORM = Text(
    "The uncertainty keeps {digits} and is rounded {how}, and the value ends at the same place, as in {stated}.",
    "不确定度取{digits}，{how}，测量值的末位与它对齐，如 {stated}。",
)
_DIGITS: dict[int | str, Text] = {
    1: Text("one digit", "一位"),
    2: Text("two digits", "两位"),
    "auto": Text("one digit, or two if it starts with 1 or 2,", "一位（首位为 1 或 2 时取两位）"),
}
_ROUNDINGS = {"up": Text("up", "只进不舍"), "nearest": Text("to the nearest", "按四舍六入五成双修约")}
_NO_UNCERTAINTY = Text("A result is stated with its uncertainty: {stated}.", "结果应连同不确定度一起表示：{stated}。")
_NOT_READ = Text("No number could be read in “{typed}”.", "无法从“{typed}”中识别出数值。")
_NOTHING_TO_FIND = Text("The readings give no such result.", "由测量数据得不出这个结果。")
_REJECTS, _REJECTS_NONE = (
    Text("The course’s rule rejects No. {rows}.", "按课程的准则应剔除第 {rows} 号数据。"),
    Text("The course’s rule rejects no reading.", "按课程的准则不应剔除任何数据。"),
)


@dataclass(frozen=True)
class Asked:
    """A question, with what stands in its `cell` and what the `key` has for it."""

    question: Question
    cell: Cell
    unit: str
    key: Key

    @property
    def value(self) -> float:
        return self.key.working[self.question.step]

    @property
    def u_step(self) -> str | None:
        """The step of the number after ± in a stated result, if there is one."""
        result = self.question.result
        if result and self.question.kind == "stated" and math.isfinite(self.key.working.get(result.expanded, math.nan)):
            return result.expanded
        return None

    @property
    def should_be_blank(self) -> bool:
        return not math.isfinite(self.value) or bool(self.question.result and self.key.obstacle)

    @property
    def may_be_blank(self) -> bool:
        """A zero need not be written. Nor need a fit be worked out beyond its R, where that shows no dependence."""
        needless = self.question.kind != "correlation" and not self.key.passes_r0(self.question.fittings)
        return self.should_be_blank or self.value == 0 or needless

    @cached_property
    def reply(self) -> Reply | None:
        return read_reply(self.cell, self.unit, self.value)

    @property
    def is_of_fit(self) -> bool:
        return bool(self.question.fittings)

    @property
    def label(self) -> Text:
        """The words that ask for a figure of the fit end in its symbol, which is enough in a list."""
        if self.is_of_fit:
            symbol = self.question.label.en.split()[-1]
            return self.key.experiment.part_of(self.question.fittings[0]).titled(Text(symbol, symbol))
        if not self.unit or self.question.kind == "stated":
            return self.question.label
        return _PER_UNIT.format(label=self.question.label, unit=f"({self.unit})" if "/" in self.unit else self.unit)

    @property
    def expected(self) -> float | str | None:
        if self.should_be_blank:
            return None
        if self.u_step:
            profile = self.key.measured.profile
            return format_result(self.value, self.key.working[self.u_step], self.unit, profile.digits, profile.rounding)
        return self.value

    @cached_property
    def figures(self) -> list[Figure]:
        """The numbers to be judged: one, or the two of a stated result."""
        question, reply = self.question, self.reply
        if reply is None or self.should_be_blank:
            return []
        rounds_up = self.key.measured.profile.rounding == "up"
        figure = Figure(question.key, question.step, reply.value, rounds_up=rounds_up, exact=self.key.is_exact)
        if question.kind == "correlation":
            return [replace(figure, kind="correlation")]
        if question.kind == "uncertainty":
            return [replace(figure, kind="uncertainty")]
        if self.u_step is None:
            return [figure]
        stated = [replace(figure, stated=True)]
        if reply.u:
            stated.append(replace(figure, step=self.u_step, written=reply.u, kind="uncertainty", stated=True))
        return stated


def asked_in(paper: Paper, key: Key) -> Iterator[Asked]:
    """The questions about numbers. One that has no answer, as for a sample never measured, counts only if filled in."""
    for question in key.experiment.questions:
        if question.kind != "rejected" and paper.asks(question):
            asked = Asked(question, paper.answer(question), paper.report.unit(question.unit), key)
            if math.isfinite(asked.value) or asked.reply:
                yield asked


def declared_rows(question: Question, paper: Paper, key: Key) -> frozenset[int] | None:
    """The readings in `6`, `No. 3, 6`, `U = 5` or `none`; None for no answer or one that cannot be read.

    They are counted from 1 down the table. A number that no row has is counted as 0.
    """
    cell, part = paper.answer(question), key.experiment.part_of(question.fittings[0])
    text = plain(f"{cell:g}" if isinstance(cell, float) else str(cell or ""))[:1000]
    if _NONE.fullmatch(text.rstrip(".。")):
        return frozenset()
    rows: set[int] = set()
    for series in part.readings:
        pattern = rf"(?<![A-Za-z]){re.escape(str(series.symbol))}\s*=\s*(-?[0-9]+(?:[.,][0-9]+)?)"
        for number in map(to_number, re.findall(pattern, text)):
            found = np.flatnonzero(key.measured.columns[series.name] == number) + 1
            if len(found) == 1:
                rows.add(int(found[0]))
        text = re.sub(pattern, "", text)
    rows.update(paper.row_printed(int(digits), question.fittings[0]) for digits in re.findall("[0-9]{1,6}", text))
    return frozenset(rows) or None


def mark_answers(paper: Paper, key: Key) -> tuple[list[Answer], list[Text]]:
    """The answers, and notes on them. Where two ways of rejecting readings are right, the student's own is the key."""
    marked = [_Marker(paper, key).marked()]
    if any(answer.verdict == "wrong" for answer in marked[0][0]) and (other := key.by_the_rule_alone()):
        marked.append(_Marker(paper, other).marked())
    return max(marked, key=lambda pair: sum(answer.verdict == "right" for answer in pair[0]))


def as_the_key(paper: Paper, key: Key) -> list[Answer]:
    """What a live report that is intact comes to: each answer as the key has it."""
    return [
        replace(_unjudged(asked, paper), given=asked.expected, verdict="right")
        for asked in asked_in(paper, key)
        if math.isfinite(asked.value)
    ]


def stated_results(paper: Paper, key: Key) -> list[Text]:
    """Each result that the readings give, in full."""
    results = []
    for question in key.experiment.questions:
        asked = Asked(question, None, paper.report.unit(question.unit), key)
        if question.result and question.kind == "stated" and (stated := asked.expected) is not None:
            name = question.result.symbol if question.result.law else question.result.full_name
            words = stated if isinstance(stated, str) else f"{shown(stated)} {asked.unit}".strip()
            results.append(Text("{name} = {words}", "{name} = {words}").format(name=name, words=words))
    return results


def _unjudged(asked: Asked, paper: Paper) -> Answer:
    """The answer before it has a verdict."""
    question = asked.question
    counts = math.isfinite(asked.value) and not paper.is_optional(question)
    return Answer(
        key=question.key,
        label=asked.label,
        given=_given(asked.cell),
        expected=asked.expected,
        verdict="blank",
        number=asked.reply.value.value if asked.reply else None,
        worth=asked.key.measured.profile.points.get(question.key, 1.0) if counts else 0.0,
        in_words=question.label if asked.is_of_fit else None,
    )


class _Marker:
    """Marks one paper by one key."""

    def __init__(self, paper: Paper, key: Key) -> None:
        self.paper, self.key = paper, key
        self.asked = list(asked_in(paper, key))
        self.rejected = [each for each in key.experiment.questions if each.kind == "rejected" and paper.asks(each)]
        declared = {each: rows for each in self.rejected if (rows := declared_rows(each, paper, key)) is not None}
        figures = [figure for asked in self.asked for figure in asked.figures]
        self.account = Examiner(figures, declared, key).best_account()
        self.explainer = Explainer(paper, key, self.account)
        # An empty cell is a right answer only from someone who has done some of the work.
        self.attempted = any(asked.reply and asked.reply.value.value for asked in self.asked)

    def marked(self) -> tuple[list[Answer], list[Text]]:
        answers = [self._rejected(question) for question in self.rejected]
        needless = False  # whether a result that should not be stated has been counted
        for asked in self.asked:
            answer = _unjudged(asked, self.paper)
            if asked.reply is None or not (self.attempted or asked.reply.value.value or asked.value):
                answers.append(self._without_number(asked, answer))
            elif not asked.should_be_blank:
                answers.append(self._with_number(asked, asked.reply, answer))
            elif needless:
                answers.append(replace(answer, verdict="carried"))
            else:
                answers.append(replace(answer, verdict="wrong", why=self.key.obstacle or _NOTHING_TO_FIND))
                needless = True
        order = [question.key for question in self.key.experiment.questions]
        return sorted(answers, key=lambda answer: order.index(answer.key)), self.explainer.route_notes()

    def _rejected(self, question: Question) -> Answer:
        cell, finding = self.paper.answer(question), self.account.rejected.get(question)
        rejected, *_ = self.key.left_out(self.key.course, question.fittings)
        rows = ", ".join(self.paper.printed(rejected, question.fittings[0]))
        worth = self.key.measured.profile.points.get(question.key, 1.0)
        answer = Answer(question.key, question.label, _given(cell), rows or None, "blank", worth=worth)
        if finding is None and not is_blank(cell):
            return replace(answer, verdict="unreadable", why=_NOT_READ.format(typed=str(cell)[:40]))
        if finding is None:
            return replace(answer, verdict="right") if self.attempted and not rows else answer
        if finding.verdict == "wrong":
            why = self.explainer.rejected(finding) or (_REJECTS.format(rows=rows) if rows else _REJECTS_NONE)
            return replace(answer, verdict="wrong", codes=finding.codes, why=why)
        return replace(answer, verdict=finding.verdict)

    def _without_number(self, asked: Asked, answer: Answer) -> Answer:
        if asked.may_be_blank and self.attempted:
            return replace(answer, verdict="right")
        if is_blank(asked.cell) or asked.reply:
            return answer
        return replace(answer, verdict="unreadable", why=_NOT_READ.format(typed=str(answer.given)[:40]))

    def _with_number(self, asked: Asked, reply: Reply, answer: Answer) -> Answer:
        findings = [self.account.findings[figure] for figure in asked.figures]
        verdict: Verdict = max((finding.verdict for finding in findings), key=list(VERDICTS).index)
        codes = [code for finding in findings for code in finding.codes]
        wrong = (pair for pair in zip(asked.figures, findings, strict=True) if pair[1].verdict == "wrong")
        why = [self.explainer.figure(figure, finding) for figure, finding in wrong]
        # The form of a number that is wrong for no known reason is beside the point.
        if not any(finding.is_unexplained for finding in findings):
            for code, words in self._faults_of_form(asked, reply, findings):
                verdict = "wrong"
                codes.append(code)
                why.append(words)
        return replace(answer, verdict=verdict, codes=tuple(dict.fromkeys(codes)), why=sentences(why) if why else None)

    def _faults_of_form(self, asked: Asked, reply: Reply, findings: list[Finding]) -> Iterator[tuple[Code, Text]]:
        """A stated result needs its unit and the course's digits. Any other answer just must not have a wrong unit."""
        stated = asked.question.kind == "stated"
        if asked.unit and stated and reply.unit == "none":
            yield "unit-wrong", _NO_UNIT.format(unit=asked.unit)
        elif asked.unit and (reply.unit == "other" or (stated and reply.unit == "unknown")):
            yield "unit-wrong", _WRONG_UNIT.format(unit=asked.unit)
        if asked.u_step is None or not self.key.working[asked.u_step]:
            return
        profile = self.key.measured.profile
        if reply.u is None:
            yield "digits", _NO_UNCERTAINTY.format(stated=asked.expected)
        elif not reply.u.value or not has_course_form(reply.value, reply.u, profile, self._unrounded(asked, findings)):
            how = {"digits": _DIGITS[profile.digits], "how": _ROUNDINGS[profile.rounding]}
            yield "digits", _COURSE_FORM.format(stated=asked.expected, **how)

    def _unrounded(self, asked: Asked, findings: list[Finding]) -> list[float]:
        """What a stated uncertainty was rounded from, if it is right: the key's, or the student's own."""
        working, result = self.key.working, asked.question.result
        assert result
        own = [figure for figure in self.account.findings if figure.step == result.sd]
        verdicts = {findings[-1].verdict, *(self.account.findings[figure].verdict for figure in own)}
        if verdicts != {"right"}:
            return []
        longer = [working[result.factor] * figure.written.value for figure in own if figure.written.digits > 2]
        return [working[result.expanded], self.account.workings[0][result.expanded], *longer]


def _given(cell: Cell) -> float | str | None:
    if is_blank(cell):
        return None
    return cell if isinstance(cell, float) else cell.code if isinstance(cell, CellError) else str(cell)
