"""The summary workbook: a sheet for each lab with a row for each file, and a sheet of charts."""

import io
import math
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from xlfit.core.rounding import figure
from xlfit.files import write_atomically
from xlfit.marking.gradebook import MISSING, TWICE, StudentWork
from xlfit.marking.verdicts import STATUSES, SUMMARY, Answer, Script, joined
from xlfit.printable import printable
from xlfit.reports.charts import Plot, Trace, draw
from xlfit.reports.page import LINE_HEIGHT, Box, Page, line_count
from xlfit.reports.printing import set_up_printing
from xlfit.reports.styles import ALARM, BODY_SIZE, INK, decimals
from xlfit.text import Lang, Text, listing, sentences
from xlfit.workbook import recalculate

# The comment of the zip file. Whatever program saves the workbook again leaves it out.
_UNTOUCHED = b"xlfit mark"

_MARKS, _CHARTS = Text("Marks", "批改结果"), Text("Charts", "图表")
# The headings, with the widths of their columns.
_COLUMNS = {
    Text("No.", "序号"): 5,
    Text("File", "文件"): 22,
    Text("Name", "姓名"): 16,
    Text("Student ID", "学号"): 13,
    Text("Verdict", "总评"): 12,
    Text("Mistakes", "错误数"): 11,
    Text("Which", "错误"): 26,
    Text("Score", "得分"): 8,
    Text("Out of", "满分"): 8,
    Text("Result from the readings", "由测量数据得出的结果"): 32,
    Text("Notes", "说明"): 54,
}
_PARTS = {Text("given", "学生答案"): 13, Text("recomputed", "重算值"): 14, Text("verdict", "判定"): 20}
_STATED_WIDTH, _LONGEST, _MOST_LINES = 26, 1000, 12
_HEADING_ROWS = 3

_GREEN, _AMBER, _RED, _GREY, _BLUE = "E6F2E2", "FFF4D6", "FBE5E1", "E4E4E4", "EAF0F9"
_FILLS = {
    "right": _GREEN,
    **dict.fromkeys(("carried", "unreadable", "incomplete"), _AMBER),
    **dict.fromkeys(("wrong", "mistakes"), _RED),
    "unmarked": _GREY,
    "heading": _BLUE,
}
_FONTS = {
    **dict.fromkeys(("wrong", "mistakes"), Font("Calibri", BODY_SIZE, bold=True, color=ALARM)),
    "heading": Font("Calibri", BODY_SIZE, bold=True, color=INK),
    "title": Font("Calibri", 14, bold=True, color=INK),
}
_ALIGNMENTS = {"heading": Alignment("center", "center", wrap_text=True), "title": Alignment(vertical="center")}
_WORDS, _NUMBERS = Alignment("left", "center", wrap_text=True), Alignment("center", "center", shrink_to_fit=True)

# A cell's value, and a key of the fills and fonts above.
_Cell = tuple[float | str | None, str]

_NUMBER = Text("No. on the sheet “{sheet}”", "“{sheet}”中的序号")
_RECOMPUTED = Text("Recomputed from the readings", "由测量数据重算")
_GIVEN, _MEDIAN = Text("Given, where it differs", "与之不符的学生答案"), Text("Median", "中位数")
_OFF_SCALE = Text("Answers too far off to be drawn: No. {numbers}.", "偏差过大而未画出的答案：第 {numbers} 号。")
_NOTHING = Text("No workbook has a result to draw.", "没有可画出的结果。")
_MOST_CHARTS = 12  # a calibration may have a thousand samples


@dataclass(frozen=True)
class _Row:
    """One file of a student's `entry`, or none if nothing was handed in."""

    entry: StudentWork
    script: Script | None


def is_untouched_summary(path: Path) -> bool:
    """Whether a file is a summary that nobody has saved since, so that replacing it loses nobody's work."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == _UNTOUCHED
    return False


def write_summary(listed: Sequence[StudentWork], path: Path, lang: Lang = "en") -> None:
    """At least one of the files must be a report."""
    charts = Page(lang, {}, columns=8)
    charts.sheet.title = _CHARTS[lang]
    charts.hidden("summary", ["xlfit mark"])
    charts.publish(**{SUMMARY: "summary"})
    groups = _by_lab([_Row(entry, script) for entry in listed for script in _files(entry)])
    for number, (title, rows) in enumerate(groups.items()):
        name = f"{_MARKS[lang]} {number + 1}" if len(groups) > 1 else _MARKS[lang]
        _MarksSheet(charts.book.create_sheet(name, number), rows, lang).write(title)
        draw_results(charts, title, [row.script for row in rows], name)
    set_up_printing(charts)
    charts.sheet.protection.sheet = charts.sheet.sheet_view.tabSelected = False
    book = charts.finish()
    book.active = 0
    book.properties.creator = "xlfit"
    draft = io.BytesIO()
    book.save(draft)
    saved = io.BytesIO(recalculate(draft.getvalue()).data)  # stores the charts' points, for viewers
    with zipfile.ZipFile(saved, "a") as archive:
        archive.comment = _UNTOUCHED
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, saved.getvalue())


def _files(entry: StudentWork) -> Sequence[Script | None]:
    return entry.scripts or [None]


def _by_lab(rows: list[_Row]) -> dict[Text, list[_Row]]:
    """The largest group first. It takes the rows whose lab is not known."""
    labs = [row.script.title if row.script else None for row in rows]
    titles = [title for title, _ in Counter(filter(None, labs)).most_common()]
    return {
        title: [row for row, lab in zip(rows, labs, strict=True) if (lab or titles[0]) == title] for title in titles
    }


class _MarksSheet:
    def __init__(self, sheet: Worksheet, rows: list[_Row], lang: Lang) -> None:
        self.sheet, self.rows, self.lang = sheet, rows, lang
        fullest = sorted((row.script.answers for row in rows if row.script), key=len, reverse=True)
        self.labels: dict[str, Text] = {}
        for answer in (answer for answers in fullest for answer in answers):
            self.labels.setdefault(answer.key, answer.label)
        self.widths = list(_COLUMNS.values())
        for key in self.labels:
            self.widths += [_STATED_WIDTH if key.startswith("stated") else width for width in _PARTS.values()]
        self._styles: dict[tuple[str, str, bool], Any] = {}

    def write(self, title: Text) -> None:
        sheet = self.sheet
        self._put(1, 1, title[self.lang], "title")
        self._write_headings()
        for number, row in enumerate(self.rows, 1):
            cells = [(number, ""), *self._overview(row), *self._answers(row.script)]
            sizes = zip(cells, self.widths, strict=False)
            lines = max(line_count(text[:_LONGEST], width) for (text, _), width in sizes if isinstance(text, str))
            sheet.row_dimensions[number + _HEADING_ROWS].height = min(lines, _MOST_LINES) * LINE_HEIGHT + 3
            for column, (value, style) in enumerate(cells, 1):
                self._put(number + _HEADING_ROWS, column, value, style)
        last_row = len(self.rows) + _HEADING_ROWS
        sheet.freeze_panes = "D4"
        sheet.auto_filter.ref = f"A3:{get_column_letter(len(self.widths))}{last_row}"
        # Paper takes the overview alone, without the single answers.
        sheet.print_area, sheet.print_title_rows = f"A1:{get_column_letter(len(_COLUMNS))}{last_row}", "3:3"
        sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        sheet.page_setup.paperSize, sheet.page_setup.orientation = sheet.PAPERSIZE_A4, "landscape"
        sheet.page_setup.fitToHeight = 0

    def _write_headings(self) -> None:
        headings = [*_COLUMNS, *list(_PARTS) * len(self.labels)]
        for column, (heading, width) in enumerate(zip(headings, self.widths, strict=True), 1):
            self.sheet.column_dimensions[get_column_letter(column)].width = width
            self._put(2, column, None, "heading")
            self._put(3, column, heading[self.lang], "heading")
        for place, label in enumerate(self.labels.values()):
            column = len(_COLUMNS) + 1 + place * len(_PARTS)
            self._put(2, column, label[self.lang], "heading")
            self.sheet.merge_cells(None, 2, column, 2, column + len(_PARTS) - 1)

    def _overview(self, row: _Row) -> Iterator[_Cell]:
        script, lang = row.script, self.lang
        student = script.student if script else row.entry.student
        yield from ((text, "") for text in (script.shown if script else "", student.name, student.id))
        if script is None:
            yield MISSING[lang], "unmarked"
            return
        verdict = joined([STATUSES[script.status], TWICE]) if row.entry.twice else STATUSES[script.status]
        notes = [script.problem, *script.all_notes] if script.problem else script.all_notes
        yield verdict[lang], script.status
        yield None if script.problem else len(script.mistakes), ""
        yield joined(script.mistakes)[lang], ""
        yield from ((score, "") for score in (script.score, script.max_score))
        yield joined(script.results)[lang], ""
        yield sentences(notes)[lang], ""

    def _answers(self, script: Script | None) -> Iterator[_Cell]:
        answers = {answer.key: answer for answer in script.answers} if script else {}
        for answer in map(answers.get, self.labels):
            if answer:
                yield from ((answer.given, ""), (answer.expected, ""), (answer.words[self.lang], answer.verdict))
            else:
                yield from [(None, "")] * len(_PARTS)

    def _put(self, row: int, column: int, value: float | str | None, style: str) -> None:
        if value in (None, "") and not style:
            return
        cell: Any = self.sheet.cell(row, column)
        if isinstance(value, str):
            # A file spells a character as _x0041_, so the same letters typed by a student need escaping.
            cell.value = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", printable(value[:_LONGEST]))
            cell.data_type = "s"
            # Text that looks like a formula must stay text even after the cell is edited.
            number_format = "@" if value.startswith(tuple("=+-@")) else "General"
        else:
            cell.value, number_format = value, _six_digits(value or 0)
        # openpyxl looks up each font and fill that is set, which for a class takes longer than the marking.
        looks = style, number_format, isinstance(value, str)
        if looks in self._styles:
            cell._style = copy(self._styles[looks])
            return
        cell.number_format = number_format
        cell.font = _FONTS.get(style, Font("Calibri", BODY_SIZE))
        cell.alignment = _ALIGNMENTS.get(style, _WORDS if isinstance(value, str) else _NUMBERS)
        if style in _FILLS:
            cell.fill = PatternFill("solid", _FILLS[style])
        self._styles[looks] = copy(cell._style)


def _six_digits(value: float) -> str:
    """The number format in which a cell keeps every digit, and shows six."""
    if float(f"{value:.6g}") == value:
        return "General"
    power = math.floor(math.log10(abs(value)))
    return decimals(5 - power) if -4 < power < 6 else "0.00000E+00"


def draw_results(page: Page, title: Text, scripts: Sequence[Script | None], sheet: str) -> None:
    """`sheet` names the sheet on which these workbooks are numbered. None is a student who handed nothing in."""
    results: dict[str, dict[int, Answer]] = {}
    for number, script in enumerate(scripts, 1):
        for answer in script.answers if script else ():
            if answer.key.removeprefix("result_").isdecimal() and isinstance(answer.expected, float):
                results.setdefault(answer.key, {})[number] = answer
    page.section(Text(printable(title.en), printable(title.zh)))
    for answers in list(results.values())[:_MOST_CHARTS]:
        _draw(page, answers, sheet, len(scripts))
    if not results:
        page.row(Box(_NOTHING, "text"))


def _draw(page: Page, answers: dict[int, Answer], sheet: str, count: int) -> None:
    expected = {number: float(answer.expected or 0) for number, answer in answers.items()}
    middle = median(expected.values())
    # One answer in the wrong unit would otherwise squeeze all the others into a line.
    reach = max(1.5 * (max(expected.values()) - min(expected.values())), 0.02 * abs(middle))
    given = {n: a.number for n, a in answers.items() if a.number is not None and a.verdict != "right"}
    near = {number: value for number, value in given.items() if abs(value - middle) <= reach}

    # An axis marked 200000000000 cannot be read.
    power = math.floor(math.log10(abs(middle))) if middle else 0
    power = 0 if -4 < power < 6 else power

    def blocks(name: str, points: dict[int, float]) -> tuple[str, str]:
        x, y = (f"{name}_{axis}_{page.last_row}" for axis in "xy")
        page.hidden(x, list(points))
        page.hidden(y, [value / 10.0**power for value in points.values()])
        return x, y

    traces = [Trace("points", _RECOMPUTED, *blocks("recomputed", expected))]
    if near:
        traces.append(Trace("crosses", _GIVEN, *blocks("given", near)))
    traces.append(Trace("dashes", _MEDIAN, *blocks("median", {0: middle, count + 1: middle})))
    label = printable(next(iter(answers.values())).label[page.lang])
    if power:
        label += f"  ({figure(10.0**power).removeprefix('1')})"
    draw(page, Plot(_NUMBER.format(sheet=sheet)[page.lang], label, traces), height=280)
    if far := [number for number in given if number not in near]:
        page.row(Box(_OFF_SCALE.format(numbers=listing(far, most=40)), "note"))
