"""What marking says of an answer and of a workbook."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from xlfit.marking.roster import Student
from xlfit.text import Lang, Text, sentences

Verdict: TypeAlias = Literal["right", "blank", "unreadable", "carried", "wrong"]
Status: TypeAlias = Literal["review", "right", "incomplete", "mistakes", "unmarked"]
# What was measured: the sorted rows of each table and of each other quantity, by the names of their cells.
Readings: TypeAlias = dict[str, list[str]]

# The defined name by which a summary is told from a report.
SUMMARY = "xlfit_summary"

# By their codes.
MISTAKES = {
    "altered": Text("workbook altered", "工作簿被改动"),
    "axes-swapped": Text("x and y swapped", "x 与 y 互换"),
    "digits": Text("significant figures wrong", "有效数字不当"),
    "n-minus-1": Text("σs divided by n − 1", "σs 误用 n − 1 作分母"),
    "other-method": Text("another method used", "未用规定的方法"),
    "outlier-kept": Text("outlier kept", "未剔除粗差"),
    "point-dropped": Text("good point dropped", "误删正常数据"),
    "unit-factor": Text("unit factor wrong", "单位换算错误"),
    "unit-wrong": Text("unit wrong or missing", "单位错误或缺失"),
}
VERDICTS: dict[Verdict, Text] = {
    "right": Text("right", "正确"),
    "carried": Text("carried over", "沿用前面的错误"),
    "blank": Text("blank", "未填"),
    "unreadable": Text("cannot be read", "无法识别"),
    "wrong": Text("wrong", "错误"),
}
STATUSES: dict[Status, Text] = {
    "review": Text("review", "待复核"),
    "right": Text("all right", "全部正确"),
    "incomplete": Text("incomplete", "未完成"),
    "mistakes": Text("mistakes", "有错误"),
    "unmarked": Text("not marked", "未批改"),
}
MISSING, TWICE = Text("nothing handed in", "未交"), Text("handed in twice", "重复提交")
NO_REPORT = Text(
    "This is not a workbook from “xlfit new”, or a .zip of one. Hand in the filled-in .xlsx workbook itself. "
    "If it is in another format, save or export it as .xlsx first.",
    "这不是由“xlfit new”生成的工作簿或其 .zip 压缩包。请提交填好的 .xlsx 工作簿本身；其他格式请先另存或导出为 .xlsx。",
)

_UNEXPLAINED = Text("wrong: {label}", "{label} 有误")


@dataclass(frozen=True)
class Answer:
    """One answer with its verdict. A wrong one has the `codes` of the mistakes that first show in it, if known.

    `number` is what is `given` as it was read, and `why` explains a fault with the student's own numbers.
    """

    key: str
    label: Text
    given: float | str | None
    expected: float | str | None
    worth: float
    number: float | None = None
    verdict: Verdict = "blank"
    codes: tuple[str, ...] = ()
    why: Text | None = None

    @property
    def words(self) -> Text:
        return joined(MISTAKES[code] for code in self.codes) if self.codes else VERDICTS[self.verdict]

    @property
    def points(self) -> float:
        """A mistake costs the answer in which it first shows. Answers that only carry it on keep their points."""
        return self.worth if self.verdict in ("right", "carried") else 0.0


@dataclass
class Script:
    """One file. With a `failure` it could not be marked, and with `doubts` a teacher must look at it.

    `notes` are about this student alone, and go into the feedback. `class_notes` and `doubts` may name others, and are
    for the teacher. `alterations` say how the workbook differs from the one that was handed out.
    """

    path: Path
    failure: Text | None = None
    source: Path = Path()  # what is read: for a file in a zip, where `path` goes on through the zip, its unpacked copy
    shown: str = ""  # the path within the folder that was given
    title: Text | None = None  # of the lab
    lang: Lang | None = None
    student: Student = field(default=Student("", ""))  # as typed, until she is found on the roster
    is_enrolled: bool = False
    terms: object = None  # the kind of workbook, the lab and the settings that it was marked by
    trusted_terms: bool = True  # False if they rest on the workbook's own word
    is_exercise: bool = False
    readings: Readings = field(default_factory=dict)
    holds_example: bool = False
    cautions: list[Text] = field(default_factory=list)  # why the readings give no result, or no plausible one
    answers: list[Answer] = field(default_factory=list)
    results: list[Text] = field(default_factory=list)  # as recomputed from the readings, each stated in full
    overwritten: list[str] = field(default_factory=list)
    alterations: list[Text] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)
    class_notes: list[Text] = field(default_factory=list)
    doubts: list[Text] = field(default_factory=list)

    @property
    def is_no_report(self) -> bool:
        return self.failure == NO_REPORT

    @property
    def problem(self) -> Text | None:
        """Why it has no score."""
        return sentences(filter(None, [self.failure, *self.doubts])) if self.failure or self.doubts else None

    @property
    def codes(self) -> list[str]:
        """The code of each kind of mistake, once."""
        altered = ["altered"] if self.alterations else []
        return list(dict.fromkeys([*altered, *(code for answer in self.answers for code in answer.codes)]))

    @property
    def mistakes(self) -> list[Text]:
        """Each kind of mistake once in words, and then each wrong answer that no known mistake explains."""
        unexplained = [answer for answer in self.answers if answer.verdict == "wrong" and not answer.codes]
        return [MISTAKES[code] for code in self.codes] + [_UNEXPLAINED.format(label=a.label) for a in unexplained]

    @property
    def all_notes(self) -> list[Text]:
        return [*self.alterations, *self.notes, *self.class_notes]

    @property
    def status(self) -> Status:
        if self.problem:
            return "unmarked" if self.failure else "review"
        if self.mistakes:
            return "mistakes"
        return "right" if all(answer.verdict == "right" for answer in self.answers) else "incomplete"

    @property
    def score(self) -> float | None:
        return None if self.problem else round(math.fsum(answer.points for answer in self.answers), 6)

    @property
    def max_score(self) -> float | None:
        return None if self.problem else round(math.fsum(answer.worth for answer in self.answers), 6)

    def as_json(self, lang: Lang) -> dict[str, Any]:
        answers = {
            answer.key: {
                "label": answer.label[lang],
                "given": answer.given,
                "expected": answer.expected,
                "verdict": answer.verdict,
                "words": answer.words[lang],
                "mistakes": answer.codes,
                "points": answer.points,
                "why": answer.why and answer.why[lang],
            }
            for answer in self.answers
        }
        return {
            "path": str(self.path),
            "name": self.student.name,
            "id": self.student.id,
            "lab": self.title and self.title[lang],
            "status": self.status,
            "problem": self.problem and self.problem[lang],
            "score": self.score,
            "max_score": self.max_score,
            "results": [result[lang] for result in self.results],
            "mistake_count": len(self.mistakes),
            "mistakes": self.codes,
            "answers": answers,
            "overwritten": self.overwritten,
            "notes": [note[lang] for note in self.all_notes],
        }


def joined(texts: Iterable[Text]) -> Text:
    """Each once, in a list with semicolons."""
    own = dict.fromkeys(texts)
    return Text("; ".join(text.en for text in own), "；".join(text.zh for text in own))
