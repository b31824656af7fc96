"""Feedback: one page for each student, in the language of the report, with nobody else's data."""

from collections.abc import Sequence
from html import escape
from pathlib import Path, PurePosixPath
from zlib import crc32

from xlfit.core.rounding import figure
from xlfit.errors import InputError
from xlfit.marking.roster import LONGEST_FILE_NAME, file_stems
from xlfit.marking.verdicts import Answer, Script
from xlfit.printable import printable
from xlfit.text import Lang, Text

_START = "<!DOCTYPE html>\n<!-- xlfit mark {check:08x} -->\n"
_STYLE = """
@page { size: A4; margin: 14mm }
body { font: 10.5pt/1.35 Calibri, Carlito, "Microsoft YaHei", "PingFang SC", sans-serif; color: #1c1c1c;
  max-width: 182mm; margin: 8mm auto; padding: 0 3mm; overflow-wrap: anywhere }
@media print { body { margin: 0 auto; padding: 0 } }
h1 { font-size: 15pt; color: #1f3864; margin: 0 0 2mm }
h2 { font-size: 11.5pt; color: #1f3864; margin: 4mm 0 1mm }
p { margin: 1.2mm 0 }
table { border-collapse: collapse; width: 100%; margin-top: 3mm; font-size: 9.5pt; line-height: 1.25 }
th, td { border-bottom: 1px solid #d0d5dd; padding: 0.6mm 1.4mm; text-align: left }
th { background: #eaf0f9; color: #1f3864 }
td:last-child, th:last-child { text-align: right; white-space: nowrap }
.score { font-size: 13pt; font-weight: bold }
.small { color: #555555; font-size: 9pt }
.right { background: #e6f2e2 }
.wrong { background: #fbe5e1; color: #a11b0b; font-weight: bold }
.carried, .blank, .unreadable { background: #fff4d6 }
"""
_LONGEST = 120  # of what a student typed

_FEEDBACK = Text("Feedback", "批改反馈")
_TITLE = Text("Feedback: {lab}", "批改反馈：{lab}")
_SCORE = Text("Score: {score:g} of {most:g}", "得分：{score:g} / {most:g}")
_HEADS = (
    Text("Quantity", "物理量"),
    Text("Your answer", "你的答案"),
    Text("Right answer", "正确答案"),
    Text("Verdict", "判定"),
    Text("Points", "得分"),
)
_NO_ANSWER, _NONE = Text("no result", "不应给出结果"), Text("none", "无")
_MISTAKES, _NOTES, _UNMARKED = Text("What went wrong", "错在哪里"), Text("Notes", "说明"), Text("Not marked", "未批改")
_ABOUT = Text("{label}:", "{label}：")
_FROM_YOUR_READINGS = Text(
    "The right answers are worked out from your own readings.", "正确答案是根据你自己的测量数据算出的。"
)
_CARRIED = Text(
    " An answer that only carries on an earlier mistake keeps its points.", "只是沿用前面错误的答案不再扣分。"
)
_IN_THE_WAY = Text(
    "{path} exists and may hold someone’s work. Name another folder with --feedback, or delete it.",
    "{path} 已存在，其中可能有填好的内容。请用 --feedback 另选文件夹，或先删除它。",
)


def write_feedback(scripts: Sequence[Script], folder: Path, lang: Lang = "en") -> list[Path]:
    """Write a page for each file and return their paths. `lang` is for files that are no reports.

    Only pages that marking wrote and nobody has edited are replaced.
    """
    paths = [folder / f"{stem}.html" for stem in file_stems(map(_label, scripts))]
    for path in paths:
        if path.exists() and not _is_untouched(path):
            raise InputError(_IN_THE_WAY.format(path=path))
    folder.mkdir(parents=True, exist_ok=True)
    for script, path in zip(scripts, paths, strict=True):
        body = page(script, script.lang or lang).encode()
        path.write_bytes(_START.format(check=crc32(body)).encode() + body)
    return paths


def is_feedback(path: Path) -> bool:
    start = _START.partition("{")[0].encode()
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _is_untouched(path: Path) -> bool:
    data, length = path.read_bytes(), len(_START.format(check=0))
    return data[:length] == _START.format(check=crc32(data[length:])).encode()


def _label(script: Script) -> str:
    """A page is named after its student, or else after its file and the folders that may say whose that is."""
    path = PurePosixPath(script.shown)
    if script.enrolled:
        return f"{script.enrolled.id}_{script.enrolled.name}" + (path.suffix if script.problem else "")
    return "_".join([*(part.removesuffix(".zip") for part in path.parent.parts), path.stem])[-LONGEST_FILE_NAME:]


def page(script: Script, lang: Lang) -> str:
    """The page as HTML. It loads nothing and runs nothing."""
    title = _TITLE.format(lab=script.title)[lang] if script.title else _FEEDBACK[lang]
    student = script.student
    who = [text[:_LONGEST] for text in (student.name, student.id, PurePosixPath(script.shown).name) if text]
    lines = [
        f'<html lang="{lang}"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{_tag('title', title)}<style>{_STYLE}</style></head><body>",
        _tag("h1", title),
        _tag("p", " · ".join(who)),
    ]
    if script.problem:
        lines += [_tag("h2", _UNMARKED[lang]), _tag("p", script.problem[lang])]
    else:
        lines += _marks(script, lang)
    explained = "".join(answer.why.en for answer in script.answers if answer.why)
    if notes := [note for note in (*script.alterations, *script.notes) if note.en not in explained]:
        lines += [_tag("h2", _NOTES[lang]), *(_tag("p", note[lang]) for note in notes)]
    return "\n".join([*lines, "</body></html>\n"])


def _marks(script: Script, lang: Lang) -> list[str]:
    carries = any(answer.verdict == "carried" for answer in script.answers)
    lines = [
        _tag("p", _SCORE.format(score=script.score, most=script.max_score)[lang], "score"),
        f"<table><tr>{''.join(_tag('th', head[lang]) for head in _HEADS)}</tr>",
        *(_row(answer, lang) for answer in script.answers),
        "</table>",
        _tag("p", _FROM_YOUR_READINGS[lang] + (_CARRIED[lang] if carries else ""), "small"),
    ]
    explained = [
        f"<p>{_tag('b', _ABOUT.format(label=answer.label)[lang])} {_escaped(answer.why[lang])}</p>"
        for answer in script.answers
        if answer.why
    ]
    return [*lines, _tag("h2", _MISTAKES[lang]), *explained] if explained else lines


def _row(answer: Answer, lang: Lang) -> str:
    nothing = _NONE if answer.key.startswith("rejected") else _NO_ANSWER
    cells = [
        _tag("td", (answer.in_words or answer.label)[lang]),
        _tag("td", _shown(answer.given, 8) or "–"),
        _tag("td", _shown(answer.expected, 6) or nothing[lang]),
        _tag("td", answer.words[lang], answer.verdict),
        _tag("td", f"{answer.points:g} / {answer.worth:g}"),
    ]
    return f"<tr>{''.join(cells)}</tr>"


def _shown(value: float | str | None, digits: int) -> str:
    return figure(value, digits) if isinstance(value, float) else (value or "")[:_LONGEST]


def _tag(name: str, text: str, style: str = "") -> str:
    return f'<{name} class="{style}">{_escaped(text)}</{name}>' if style else f"<{name}>{_escaped(text)}</{name}>"


def _escaped(text: str) -> str:
    return escape(printable(text))
