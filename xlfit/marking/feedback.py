"""Feedback: one page for each file, in the language of the report, with nobody else's data."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path, PurePosixPath
from zlib import crc32

from xlfit.batch.discovery import path_digest, told_apart
from xlfit.core.rounding import figure
from xlfit.files import in_the_way, write_atomically
from xlfit.marking.identity import uploads_in
from xlfit.marking.roster import file_names
from xlfit.marking.verdicts import Answer, Script
from xlfit.text import Lang, Text, printable

# A page begins with the check of the rest, which begins with digests of the paths that led to the student's file.
_START = "<!DOCTYPE html>\n<!-- xlfit mark {check:08x} -->\n"
PAGE_START = _START.partition("{")[0].encode()
_SOURCES = re.compile(rb"<!-- from ([0-9a-f ]*) -->")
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

_FEEDBACK, _TITLE = Text("Feedback", "批改反馈"), Text("Feedback: {lab}", "批改反馈：{lab}")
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
_REVIEW = Text("Your teacher will look at this workbook before it gets a score.", "此工作簿须经教师复核后才有得分。")
_HOW = Text(
    "The right answers come from your own readings. An answer that only carries on a mistake keeps its points.",
    "正确答案是根据你自己的测量数据算出的。只是沿用前面错误的答案不再扣分。",
)


def write(scripts: Sequence[Script], given: Sequence[Path], target: Path, lang: Lang) -> list[Path]:
    """Write a page for each file into a folder or a zip, and return their paths. `lang` is for other files.

    Earlier pages that came from the paths now `given` go, since their file may have turned out to be another's.
    Other pages stay, and none that was edited is ever replaced.
    """
    is_zip = target.suffix.lower() == ".zip"
    in_download = ((_name_in_download(script), ".html") for script in scripts)
    names = told_apart(in_download) if is_zip else file_names(map(_name_in_folder, scripts), ".html")
    pages = {}
    for name, script in zip(names, scripts, strict=True):
        sources = b" ".join(map(path_digest, [script.path, *(path for path in given if path in script.path.parents)]))
        body = b"<!-- from %s -->\n%s" % (sources, _page(script, script.lang or lang).encode())
        pages[name] = _START.format(check=crc32(body)).encode() + body
    earlier = _pages_in(target, is_zip)
    marked = {path_digest(path) for path in [*given, *(script.path for script in scripts)]}
    stale = {name for name, data in earlier.items() if marked & set(b" ".join(_SOURCES.findall(data)).split())}
    for name in sorted(earlier.keys() & {*pages, *stale}):
        if not _is_untouched(earlier[name]):
            raise in_the_way(target / name, "--feedback")
    (target.parent if is_zip else target).mkdir(parents=True, exist_ok=True)
    if is_zip:
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in ({name: data for name, data in earlier.items() if name not in stale} | pages).items():
                archive.writestr(name, data)
        write_atomically(target, packed.getvalue())
    else:
        for name in stale:
            (target / name).unlink()
        for name, data in pages.items():
            write_atomically(target / name, data)
    return [target / name for name in pages]


def _pages_in(target: Path, is_zip: bool) -> dict[str, bytes]:
    """A zip that holds anything else is not ours."""
    if not (is_zip and target.exists() and target.stat().st_size):
        return {path.name: path.read_bytes() for path in target.glob("*.html")}
    if zipfile.is_zipfile(target):
        with zipfile.ZipFile(target) as archive:
            if all(name.endswith(".html") for name in archive.namelist()):
                return {name: archive.read(name) for name in archive.namelist()}
    raise in_the_way(target, "--feedback")


def _is_untouched(data: bytes) -> bool:
    length = len(_START.format(check=0))
    return not data or data[:length] == _START.format(check=crc32(data[length:])).encode()


def _name_in_folder(script: Script) -> str:
    """A page is named after its student, or else after its file and the folder that may say whose that is."""
    path = PurePosixPath(script.shown)
    if script.is_enrolled:
        return f"{script.student.id}_{script.student.name}" + (path.suffix if script.failure else "")
    return f"{path.parent.name.removesuffix('.zip')}_{path.stem}"


def _name_in_download(script: Script) -> str:
    """Canvas finds the student by the numbers in a file's name, and Moodle by those in its folder's."""
    path = PurePosixPath(script.shown)
    parts = path.parts[1:] if path.parent.parts and path.parts[0].lower().endswith(".zip") else path.parts
    upload = next((match.string for match in uploads_in(parts) or uploads_in(script.path.parts[-2:])), "/".join(parts))
    if upload.rstrip("_").endswith("_assignsubmission_file"):
        return f"{upload}/{path.stem}"
    return upload.removesuffix(PurePosixPath(upload).suffix)


def _page(script: Script, lang: Lang) -> str:
    """The page as HTML. It loads nothing and runs nothing."""
    title = _TITLE.format(lab=script.title)[lang] if script.title else _FEEDBACK[lang]
    # What is typed in a workbook that is in doubt may be another student's name.
    student = "" if script.doubts and not script.is_enrolled else str(script.student)
    who = [text[:_LONGEST] for text in (student, PurePosixPath(script.shown).name) if text]
    lines = [
        f'<html lang="{lang}"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"{_tag('title', title)}<style>{_STYLE}</style></head><body>",
        _tag("h1", title),
        _tag("p", " · ".join(who)),
    ]
    if script.problem:
        lines += [_tag("h2", _UNMARKED[lang]), _tag("p", (script.failure or _REVIEW)[lang])]
    else:
        lines += _marks(script, lang)
    return "\n".join([*lines, "</body></html>\n"])


def _marks(script: Script, lang: Lang) -> Iterator[str]:
    yield from (
        _tag("p", _SCORE.format(score=script.score, most=script.max_score)[lang], "score"),
        f"<table><tr>{''.join(_tag('th', head[lang]) for head in _HEADS)}</tr>",
        *(_row(answer, lang) for answer in script.answers),
        "</table>",
        _tag("p", _HOW[lang], "small"),
    )
    if explained := [(answer.label, answer.why) for answer in script.answers if answer.why]:
        yield _tag("h2", _MISTAKES[lang])
        for label, why in explained:
            yield f"<p>{_tag('b', _ABOUT.format(label=label)[lang])} {_tag('span', why[lang])}</p>"
    if notes := [*script.alterations, *script.notes]:
        yield from (_tag("h2", _NOTES[lang]), *(_tag("p", note[lang]) for note in notes))


def _row(answer: Answer, lang: Lang) -> str:
    nothing = _NONE if answer.key.startswith("rejected") else _NO_ANSWER
    cells = [
        _tag("td", answer.label[lang]),
        _tag("td", _shown(answer.given, 8) or "–"),
        _tag("td", _shown(answer.expected, 6) or nothing[lang]),
        _tag("td", answer.words[lang], answer.verdict),
        _tag("td", f"{answer.points:g} / {answer.worth:g}"),
    ]
    return f"<tr>{''.join(cells)}</tr>"


def _shown(value: float | str | None, digits: int) -> str:
    return figure(value, digits) if isinstance(value, float) else (value or "")[:_LONGEST]


def _tag(name: str, text: str, style: str = "") -> str:
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{escape(printable(text))}</{name}>"
