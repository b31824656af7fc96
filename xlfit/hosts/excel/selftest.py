"""`xlfit doctor --excel`: one workbook computed by the real Excel and by the batch engine, cell against cell."""

import math
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xlwings as xw
from openpyxl import Workbook
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from xlfit.errors import InputError
from xlfit.registry import call, functions
from xlfit.text import Text, listing, sentences
from xlfit.values import CellError, OpenRange
from xlfit.workbook import read_book, recalculate
from xlfit.workbook.address import cell_name, column_letters

# A function's name and its arguments, which are as in an `Example`.
Call = tuple[str, tuple[object, ...]]

_X = [[1], [2], [3], [4]]
# What the examples leave out: gaps, errors, empty options, whole columns and rows, and text outside ASCII.
_AWKWARD: list[Call] = [
    ("LSQ_LIMITS", ([[2.1], [None], [6.2], [7.8]], _X)),
    ("LSQ_SLOPE", ([[2.1], [CellError("#N/A")], ["６．２"], [7.8]], _X, [[None]], None, True)),
    ("LSQ_SLOPE", ([[2.1], [CellError("#DIV/0!")], [6.2], [7.8]], _X)),
    ("LSQ_SLOPE", (_X, [[2], [2], [2], [2]])),
    ("LSQ_CHAUVENET", (OpenRange([[2.1], [3.9], [6.2]]), OpenRange([[1], [2], [3], [4]]))),
    ("LSQ_CHAUVENET", ([[2.1, 3.9, 6.2, 7.8]], [[1, 2, 3, 4]])),
    ("LSQ_WHY", ("zh", "LSQ_SLOPE", [["2.l"], [3.9], [6.2], [7.8]], _X)),
]
# Whether a formula that is entered in the plain way gets the whole of LN(range), or one cell of it, is up to Excel.
_COMPUTED_RANGE = "=LSQ_SLOPE(LN(B1:B3), C1:C3)"

_AGREE = Text(
    "Excel agrees with the batch engine on all {functions} functions ({calls} calls).",
    "全部 {functions} 个函数（{calls} 次调用）在 Excel 与批处理引擎中结果一致。",
)
_DIFFERS = Text(
    "Excel and the batch engine differ on {calls}. The first gives {got} in Excel, and should give {wanted}. "
    "Close Excel and run `xlfit install excel`. If the difference stays, please report it.",
    "Excel 与批处理引擎在 {calls} 上结果不同：第一个在 Excel 中得 {got}，应为 {wanted}。"
    "请关闭 Excel 并运行 `xlfit install excel`。若差异仍在，请报告此问题。",
)
_PLAIN_ENTRY = Text("A formula such as {formula} works in a plain cell.", "{formula} 这类公式可直接输入。")
_ARRAY_ENTRY = Text(
    "In a plain cell {formula} gives {got}, so enter such a formula with Ctrl+Shift+Enter.",
    "直接输入 {formula} 得 {got}，请按 Ctrl+Shift+Enter 输入这类公式。",
)
_NO_ANSWER = Text(
    "Excel could not compute the self-test ({reason}). Start Excel, close any dialog, and try again.",
    "Excel 无法完成自检（{reason}）。请启动 Excel，关闭所有对话框后重试。",
)


def run(addin: Path) -> Text:
    """Say that all calls agree, and how to enter a computed range. Raises InputError if any call differs."""
    calls = [*((name, function.example.args) for name, function in functions().items()), *_AWKWARD]
    book, stream = trial_book(calls), BytesIO()
    last = book.create_sheet()
    for row in [(_COMPUTED_RANGE, 2, 1), (None, 4, 2), (None, 8, 3)]:
        last.append(row)
    book.save(stream)
    *from_excel, computed_range = read_book(_compute_in_excel(addin, stream.getvalue())).sheets.values()
    *from_engine, _ = read_book(recalculate(stream.getvalue()).data).sheets.values()

    differences = [
        (name, got, wanted)
        for (name, _), theirs, ours in zip(calls, from_excel, from_engine, strict=True)
        for position, wanted in ours.values.items()
        if not _same(got := theirs.values.get(position, ""), wanted)
    ]
    if differences:
        names, (_, got, wanted) = dict.fromkeys(name for name, _, _ in differences), differences[0]
        raise InputError(_DIFFERS.format(calls=listing(names), got=got, wanted=wanted))
    slope = computed_range.values.get((1, 1))
    is_right = _same(slope, math.log(2))  # since y = 2^x
    advice = (_PLAIN_ENTRY if is_right else _ARRAY_ENTRY).format(formula=_COMPUTED_RANGE, got=slope)
    if not is_right and not isinstance(slope, CellError):  # an error misleads nobody, but a wrong number does
        raise InputError(advice)
    return sentences([_AGREE.format(functions=len(functions()), calls=len(calls)), advice])


def trial_book(calls: Sequence[Call]) -> Workbook:
    """Each call at A1 of its own sheet, as an array formula if its result is a grid, with its ranges to the right."""
    book = Workbook()
    book.remove(book.worksheets[0])
    for name, args in calls:
        sheet, result = book.create_sheet(), call(name, *args)
        height, width = (len(result), len(result[0])) if isinstance(result, list) else (1, 1)
        sheet.cell(1, width)  # the result's own columns
        formula = f"={name}({','.join(_argument(sheet, arg) for arg in args)})"
        sheet["A1"] = ArrayFormula(f"A1:{cell_name(height, width)}", formula) if height * width > 1 else formula
    return book


def _argument(sheet: Worksheet, arg: Any) -> str:
    """An argument as it is typed. A grid is first written into the sheet's next free columns."""
    if isinstance(arg, str):
        return '"' + arg.replace('"', '""') + '"'
    if not isinstance(arg, list):
        return "" if arg is None else str(arg).upper()
    left = sheet.max_column + 1
    for row, values in enumerate(arg, 1):
        for column, value in enumerate(values, left):
            cell = sheet.cell(row, column, value.code if isinstance(value, CellError) else value)
            if isinstance(value, float):
                cell.value, cell.data_type = repr(value), "n"  # openpyxl would write only 16 digits
    first, last = column_letters(left), column_letters(sheet.max_column)
    return f"{first}:{last}" if isinstance(arg, OpenRange) else f"{first}1:{last}{len(arg)}"


def _compute_in_excel(addin: Path, workbook: bytes) -> bytes:
    """In an Excel of its own, so that the user's open workbooks are not touched."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "self-test.xlsx")
        path.write_bytes(workbook)
        try:
            with xw.App(visible=False, add_book=False) as excel:
                excel.display_alerts = False
                excel.api.Workbooks.Open(str(addin))  # started by a program, Excel passes over XLSTART
                book = excel.api.Workbooks.Open(str(path))
                excel.api.CalculateFull()
                book.Close(SaveChanges=True)
        except Exception as error:  # COM's errors have no narrower base
            raise InputError(_NO_ANSWER.format(reason=error)) from None
        return path.read_bytes()


def _same(got: object, wanted: object) -> bool:
    if isinstance(got, float) and isinstance(wanted, float):
        return math.isclose(got, wanted, rel_tol=1e-12)
    return type(got) is type(wanted) and got == wanted  # in Python TRUE equals 1
