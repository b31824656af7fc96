"""A workbook says what it is: a hidden cell holds its lab's definition, its language and its kind, as JSON."""

import json
import re

from xlfit.errors import InputError
from xlfit.reports.lab import MAX_ROWS
from xlfit.reports.labfile import parse_lab
from xlfit.reports.page import Page
from xlfit.reports.report import Report
from xlfit.text import LANGS, Text
from xlfit.values import Cell
from xlfit.workbook import Book

STAMP = "xlfit_report"
_FORMAT = 1
_LONGEST_CELL = 32_767
_ENTRY = re.compile(
    r"data|labels|notes|samples|form|result|(answer|band|column|constant|limits?|profile|report|result|sample|student|y\d)_\w+"
)

_TOO_LONG = Text("{source} has too much text for a workbook to carry.", "{source} 的文字太多，无法存入工作簿。")
_NOT_A_REPORT = Text("This is not a workbook from “xlfit new”.", "这不是由“xlfit new”生成的工作簿。")
_NEWER = Text("This workbook is from a newer xlfit.", "此工作簿由更新版本的 xlfit 生成。")


def write_stamp(page: Page, report: Report) -> None:
    definition = {key: value for key, value in report.lab.definition.items() if key != "example"}
    facts = {"format": _FORMAT, "lang": report.lang, "exercise": report.exercise, "rows": report.rows}
    text = json.dumps({**facts, "lab": definition}, ensure_ascii=False, separators=(",", ":"))
    if len(text) > _LONGEST_CELL:
        raise InputError(_TOO_LONG.format(source=report.lab.source))
    page.hidden("stamp", [text])
    page.publish(**{STAMP: "stamp"})


def named_cells(book: Book, name: str) -> list[Cell]:
    """The stored values of a defined name, row by row; none if there is no such name."""
    area = book.area(name)
    return [cell for row in book.grid(area) for cell in row] if area else []


def read_report(book: Book) -> Report:
    """The report in a workbook, with what now stands in its input cells and its cells of results."""
    try:
        facts = json.loads(str(named_cells(book, STAMP)[0]))
        version, lang, exercise, rows, definition = (
            facts[key] for key in ("format", "lang", "exercise", "rows", "lab")
        )
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(_NOT_A_REPORT) from None
    if version != _FORMAT:
        raise InputError(_NEWER)
    if lang not in LANGS or type(rows) is not int or not 0 < rows <= MAX_ROWS or not isinstance(definition, dict):
        raise InputError(_NOT_A_REPORT)
    entries = {name.name: named_cells(book, name.name) for name in book.names if _ENTRY.fullmatch(name.name)}
    return Report(parse_lab(definition, STAMP), lang, bool(exercise), rows, entries)
