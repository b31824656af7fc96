"""The questions of one workbook, each with what the student wrote and what the key has."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlfit.cells.numerals import plain, to_number
from xlfit.core.rounding import format_result
from xlfit.labs import Question
from xlfit.marking.figures import Figure
from xlfit.marking.paper import Paper
from xlfit.marking.routes import Key
from xlfit.marking.written import Reply, read_reply
from xlfit.text import Text
from xlfit.values import Cell

_NONE = re.compile(
    r"(none|no|nil|nothing|n/?a)( (readings?|points?|outliers?))?( (is|are|was|were))?( rejected)?"
    r"|(无|没有)(粗差|剔除)?|未剔除|[-–—/0]+",
    re.IGNORECASE,
)
_PER_UNIT = Text("{label} / {unit}", "{label} / {unit}")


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
