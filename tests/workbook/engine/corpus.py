"""The formulas of formulas.txt, and a workbook that holds them all beside their data."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import openpyxl
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

COLUMNS = {
    "A": [1, 2, 3, 4, 5, 6],
    "B": [2.1, 3.9, 6.2, 7.8, 10.1, -3.9],
    "C": [2.5, None, "n/a", 7.25, 4, 4],
    "D": ["apple", "Bean", "cat", "dog", "Egg", "数据"],
    "E": [1, 2, "=1/0", 4, 5, 6],
    "F": [5] * 6,
    "G": [1e6 + tenths / 10 for tenths in (1, 2, 4, 3, 9, 5)],
    "H": [None, "3", "abc", '=""', "=NA()", "=0.1+0.2"],
    "I": [6, 5, 4, 3, 2, 1],
    "K": ["x", 1, 2, 3, 4, 5],
    "L": ["y", 2.1, 3.9, 6.2, 7.8, 10.1],
}
NAMES = {
    "readings": "Data!$B$1:$B$6",
    "growing": "OFFSET(Data!$A$1,0,0,COUNT(Data!$A:$A),1)",
    "g": "9.81",
    "mean_y": "AVERAGE(readings)",
}
# A file spells the functions that came after Excel 2007 with a prefix.
_NEWER = re.compile(
    r"(?<![\w.])((?!ERROR\.)[A-Z]+(?:\.[A-Z2]+)+|IFS|IFNA|SWITCH|XOR|CONCAT|TEXTJOIN|M(?:AX|IN)IFS|COT|SEC|CSC|GAMMA|DAYS"
    r"|PHI|GAUSS|AGGREGATE|UNICHAR|UNICODE|NUMBERVALUE|XLOOKUP|XMATCH|FILTER|SORT|UNIQUE|SEQUENCE|[HV]STACK)\("
)


class Case(NamedTuple):
    formula: str
    is_array: bool
    ref: str
    expected: str | None  # None: whatever LibreOffice gives


def _cases():
    row = 1
    for line in Path(__file__).with_name("formulas.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            written, _, note = line.partition(" → ")
            array = re.fullmatch(r"(?:(\d)x(\d))?\{(.*)}", written)
            height, width = (int(array[1]), int(array[2])) if array and array[1] else (1, 1)
            ref = f"N{row}:{'NOP'[width - 1]}{row + height - 1}"
            yield Case(array[3] if array else written, bool(array), ref, note.partition(" | ")[0] or None)
            row += height


CASES = list(_cases())


def corpus_workbook():
    book = openpyxl.Workbook()
    page = book.active
    page.title = "Data"
    for letter, values in COLUMNS.items():
        for row, value in enumerate(values, 1):
            page[f"{letter}{row}"] = value
    page.add_table(Table(displayName="Lab", ref="K1:L6"))
    more = book.create_sheet("More")
    more.append([10, 20])
    more.append([30, 40])
    book.create_sheet("数据 2")["A1"] = 7
    for name, text in NAMES.items():
        book.defined_names[name] = DefinedName(name, attr_text=text)
    for case in CASES:
        text = "=" + _NEWER.sub(r"_xlfn.\1(", case.formula)
        page[case.ref.partition(":")[0]] = ArrayFormula(case.ref, text) if case.is_array else text
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
