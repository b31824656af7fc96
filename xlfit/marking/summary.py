"""The summary workbook: a sheet for each lab with a row for each file, and a sheet of charts."""

import io
import json
import math
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from html import escape, unescape
from itertools import count
from pathlib import Path
from typing import Any

from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from xlfit.core.rounding import figure
from xlfit.files import in_the_way, write_atomically
from xlfit.marking.gradebook import Row, StudentWork, merged
from xlfit.marking.verdicts import MISSING, STATUSES, SUMMARY, TWICE, Script, joined
from xlfit.reports.charts import Plot, Trace, draw
from xlfit.reports.page import LINE_HEIGHT, Page, line_count
from xlfit.reports.printing import set_up_printing
from xlfit.reports.styles import ALARM, BODY_SIZE, INK
from xlfit.text import Lang, Text, printable, sentences
from xlfit.workbook import recalculate

# The comment of the zip file. Whatever program saves the workbook again leaves it out.
_UNTOUCHED = b"xlfit mark"
_ROWS = "xlfit/rows.xml"  # the rows as JSON, for a later run to keep

_MARKS, _CHARTS = Text("Marks", "批改结果"), Text("Charts", "图表")
# The keys of a row and of an answer that have columns, each with its heading and its width.
_COLUMNS = {
    "number": (Text("No.", "序号"), 5),
    "file": (Text("File", "文件"), 22),
    "name": (Text("Name", "姓名"), 16),
    "id": (Text("Student ID", "学号"), 13),
    "verdict": (Text("Verdict", "总评"), 12),
    "mistake_count": (Text("Mistakes", "错误数"), 11),
    "mistakes": (Text("Which", "错误"), 26),
    "score": (Text("Score", "得分"), 8),
    "max_score": (Text("Out of", "满分"), 8),
    "result": (Text("Result from the readings", "由测量数据得出的结果"), 32),
    "notes": (Text("Notes", "说明"), 54),
}
_PARTS = {
    "given": (Text("given", "学生答案"), 24),
    "expected": (Text("recomputed", "重算值"), 24),
    "words": (Text("verdict", "判定"), 20),
}
_LONGEST, _MOST_LINES = 1000, 12
_FILLS = {
    "right": "E6F2E2",
    **dict.fromkeys(("carried", "unreadable", "incomplete", "review"), "FFF4D6"),
    **dict.fromkeys(("wrong", "mistakes"), "FBE5E1"),
    "unmarked": "E4E4E4",
    "heading": "EAF0F9",
}
_BOLD_COLOURS = {"wrong": ALARM, "mistakes": ALARM, "heading": INK}

_NUMBER, _RESULT = Text("No. on the sheet “{sheet}”", "“{sheet}”中的序号"), Text("From the readings", "由测量数据重算")
_MOST_CHARTS = 12  # a calibration may have a thousand samples


def read(path: Path) -> list[Row]:
    """The rows of an earlier summary. Raises an InputError if replacing the file would lose someone's work."""
    if not (path.exists() and path.stat().st_size):
        return []
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if archive.comment == _UNTOUCHED:
            text = archive.read(_ROWS).decode() if _ROWS in archive.namelist() else "[]"
            return list(json.loads(unescape(text.removeprefix("<rows>").removesuffix("</rows>"))))
    raise in_the_way(path, "-o")


def write(works: Sequence[StudentWork], path: Path, lang: Lang) -> list[Row]:
    """Returns the rows, in which work for review comes first. At least one of the files must be a report."""
    rows = merged(read(path), [row for work in works for row in _rows(work, lang)], works)
    rows.sort(key=lambda row: row["status"] != "review")
    charts = Page(lang, {}, columns=8)
    charts.sheet.title = _CHARTS[lang]
    charts.hidden("summary", ["xlfit mark"])
    charts.publish(**{SUMMARY: "summary"})
    # The largest group comes first, and takes the rows whose lab is not known.
    titles = [title for title, _ in Counter(row["lab"] for row in rows if row["lab"]).most_common()]
    for number, title in enumerate(titles):
        name = f"{_MARKS[lang]} {number + 1}" if len(titles) > 1 else _MARKS[lang]
        own = [row for row in rows if (row["lab"] or titles[0]) == title]
        _write_sheet(charts.book.create_sheet(name, number), title, own, lang)
        _draw_results(charts, title, own, name)
    set_up_printing(charts)
    charts.sheet.protection.sheet = charts.sheet.sheet_view.tabSelected = False
    book = charts.finish()
    book.active = 0
    book.properties.creator = "xlfit"
    book.save(draft := io.BytesIO())
    saved = io.BytesIO(recalculate(draft.getvalue()).data)  # stores the charts' points, for viewers
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_ROWS, f"<rows>{escape(json.dumps(rows), quote=False)}</rows>")
        archive.comment = _UNTOUCHED
    write_atomically(path, saved.getvalue(), last_check=lambda: read(path))
    return rows


def _rows(work: StudentWork, lang: Lang) -> Iterator[Row]:
    for script in work.scripts or [Script(Path(), MISSING, student=work.student)]:
        verdicts = [STATUSES[script.status] if work.scripts else MISSING, *([TWICE] if work.twice else [])]
        yield script.as_json(lang) | {
            "file": script.shown,
            "verdict": joined(verdicts)[lang],
            "mistake_count": None if script.problem else len(script.mistakes),
            "mistakes": joined(script.mistakes)[lang],
            "result": joined(script.results)[lang],
            "notes": sentences(filter(None, [script.problem, *script.all_notes] if work.scripts else []))[lang],
        }


def _write_sheet(sheet: Worksheet, title: str, rows: Sequence[Row], lang: Lang) -> None:
    fullest = sorted((row["answers"] for row in rows), key=len, reverse=True)
    labels = {key: answer["label"] for answers in fullest for key, answer in answers.items()}
    columns = [*_COLUMNS.values(), *list(_PARTS.values()) * len(labels)]
    put = partial(_put, sheet, {})
    sheet["A1"].font = Font("Calibri", 14, bold=True, color=INK)
    sheet["A1"], sheet["A1"].data_type = printable(title), "s"
    for column, (heading, width) in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
        put(3, column, heading[lang], "heading")
    for column, label in zip(count(len(_COLUMNS) + 1, len(_PARTS)), labels.values()):
        put(2, column, label, "heading")
        sheet.merge_cells(None, 2, column, 2, column + len(_PARTS) - 1)
    for number, row in enumerate(rows, 1):
        cells = [({"number": number, **row}.get(key), row["status"] if key == "verdict" else "") for key in _COLUMNS]
        for answer in (row["answers"].get(key, {}) for key in labels):
            cells += [(answer.get(key), answer.get("verdict", "") if key == "words" else "") for key in _PARTS]
        lines = (line_count(str(cell)[:_LONGEST], width) for (cell, _), (_, width) in zip(cells, columns, strict=True))
        sheet.row_dimensions[number + 3].height = min(max(lines), _MOST_LINES) * LINE_HEIGHT + 3
        for column, (value, style) in enumerate(cells, 1):
            put(number + 3, column, value, style)
    sheet.freeze_panes = "D4"
    sheet.auto_filter.ref = f"A3:{get_column_letter(len(columns))}{len(rows) + 3}"
    # Paper takes the overview alone, without the single answers.
    sheet.print_area, sheet.print_title_rows = f"A1:{get_column_letter(len(_COLUMNS))}{len(rows) + 3}", "3:3"
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0


def _put(sheet: Worksheet, made: dict[object, Any], row: int, column: int, value: Any, style: str) -> None:
    """The styles that were `made` are used again, since openpyxl is slow to look one up."""
    if value in (None, ""):
        return
    cell: Any = sheet.cell(row, column)
    if isinstance(value, str):
        # A file spells a character as _x0041_, so the same letters typed by a student need escaping.
        cell.value = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", printable(value[:_LONGEST]))
        cell.data_type = "s"
    else:
        cell.value = value
    if (looks := (style, cell.data_type)) not in made:
        cell.number_format = "@" if isinstance(value, str) else "General"  # so text stays text when it is edited
        cell.font = Font("Calibri", BODY_SIZE, bold=style in _BOLD_COLOURS, color=_BOLD_COLOURS.get(style))
        cell.alignment = Alignment("left", "center", wrap_text=True)
        cell.fill = PatternFill("solid", _FILLS[style]) if style in _FILLS else PatternFill()
        made[looks] = cell._style
    cell._style = copy(made[looks])


def _draw_results(page: Page, title: str, rows: Sequence[Row], sheet: str) -> None:
    """A chart of each result. `sheet` names the sheet on which these rows are numbered."""
    results: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for number, row in enumerate(rows, 1):
        for key, answer in row["answers"].items():
            if key.removeprefix("result_").isdecimal() and answer["expected"] and row["score"] is not None:
                results[printable(answer["label"])][number] = answer["expected"]
    page.section(Text(printable(title), printable(title)))
    for label, values in list(results.items())[:_MOST_CHARTS]:
        power = math.floor(math.log10(max(map(abs, values.values()))))
        scale = 1 if -4 < power < 6 else 10.0**power  # an axis marked 200000000000 cannot be read
        x, y = f"number_{page.last_row}", f"result_{page.last_row}"
        page.hidden(x, list(values))
        page.hidden(y, [value / scale for value in values.values()])
        axis = label if scale == 1 else f"{label}  ({figure(scale).removeprefix('1')})"
        draw(page, Plot(_NUMBER.format(sheet=sheet)[page.lang], axis, [Trace("points", _RESULT, x, y)]), height=280)
