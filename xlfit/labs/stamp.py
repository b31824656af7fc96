"""A workbook says what it is: a hidden cell holds its lab's definition, its language and its kind, as JSON."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from xlfit.errors import InputError
from xlfit.labs.lab import MAX_ROWS, Entries
from xlfit.labs.labfile import parse_lab
from xlfit.labs.report import Report, without
from xlfit.text import LANGS, Lang, Text
from xlfit.values import Cell
from xlfit.workbook import Book

STAMP = "xlfit_report"
# Release 0.1.0 wrote format 1, which has no `name`. Release 0.2.0 wrote format 2, whose labs have no parts, and whose
# portable reports make other checks. Both are otherwise read as they are.
FORMAT = 3
_LONGEST_CELL = 32_767
# The defined names that a report has. A student's own, which may span whole columns, are left unread.
_OWN_NAME = re.compile(
    r"(data|labels|notes|samples|form)(_\w+)?|result|stated"
    r"|(answer|band|choice|column|constant|fit|limits?|profile|report|result|sample|section|student|y\d)_\w+"
)

_TOO_LONG = Text("{source} has too much text for a workbook to carry.", "{source} 的文字太多，无法存入工作簿。")
_NOT_A_REPORT = Text("This is not a workbook from “xlfit new”.", "这不是由“xlfit new”生成的工作簿。")
_NEWER = Text("This workbook is from a newer xlfit.", "此工作簿由更新版本的 xlfit 生成。")


class NewerFormat(InputError):
    """The workbook is from a later release."""


@dataclass(frozen=True)
class Stamp:
    """`name` is that of a built-in lab, such as "young", or of a lab file, such as "young.toml"."""

    format: int
    name: str
    lang: Lang
    exercise: bool
    rows: int
    definition: Mapping[str, Any]


def stamp_text(report: Report) -> str:
    lab = report.lab
    definition = without(lab.definition, "example")
    if lab.parts:
        definition["parts"] = [without(part.definition, "example") for part in lab.parts]
    facts = {
        "format": FORMAT,
        "name": PurePath(lab.source).name,
        "lang": report.lang,
        "exercise": report.exercise,
        "rows": report.rows,
        "lab": definition,
    }
    text = json.dumps(facts, ensure_ascii=False, separators=(",", ":"))
    if len(text) > _LONGEST_CELL:
        raise InputError(_TOO_LONG.format(source=lab.source))
    return text


def named_cells(book: Book, name: str) -> list[Cell]:
    """The stored values of a defined name, row by row; none if there is no such name."""
    area = book.area(name)
    return [cell for row in book.grid(area) for cell in row] if area else []


def read_stamp(book: Book) -> Stamp:
    try:
        facts = json.loads(str(named_cells(book, STAMP)[0]))
        version, lang, exercise, rows, lab = (facts[key] for key in ("format", "lang", "exercise", "rows", "lab"))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(_NOT_A_REPORT) from None
    if version not in range(1, FORMAT + 1):
        raise NewerFormat(_NEWER)
    if lang not in LANGS or type(rows) is not int or not 0 < rows <= MAX_ROWS or not isinstance(lab, dict):
        raise InputError(_NOT_A_REPORT)
    if version == 2 and lab.get("method") == "curve" and isinstance(lab.get("fit", {}), dict):
        lab["fit"] = {"sigma": "none", **lab.get("fit", {})}  # which the built-in lab now has as "auto"
    return Stamp(version, str(facts.get("name", "")), lang, bool(exercise), rows, lab)


def read_entries(book: Book) -> Entries:
    """What now stands in a report's named cells: its inputs, its answers and its results."""
    return {name.name: named_cells(book, name.name) for name in book.names if _OWN_NAME.fullmatch(name.name)}


def read_report(book: Book) -> Report:
    """The report in a workbook, by the workbook's own account of its lab."""
    stamp = read_stamp(book)
    lab = parse_lab(stamp.definition, stamp.name or STAMP)
    return Report(lab, stamp.lang, stamp.exercise, stamp.rows, read_entries(book))
