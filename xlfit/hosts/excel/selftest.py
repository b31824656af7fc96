"""`xlfit doctor --excel`: one workbook computed by the real Excel and by the batch engine, cell against cell."""

import math
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xlwings as xw
from openpyxl import Workbook, load_workbook
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from xlfit.hosts.installing import HostFinding
from xlfit.registry import call, functions
from xlfit.text import Text, listing
from xlfit.values import CellError, OpenRange
from xlfit.workbook import recalculate
from xlfit.workbook.address import column_letters

# A workbook of trial calls, one to a sheet, and the values that a host has left in it

# A function's name and its arguments, which are as in an `Example`.
Call = tuple[str, tuple[object, ...]]
Grid = list[list[Any]]


class Logarithms(list[list[float]]):
    """An argument that Excel itself computes, as LN(range) of these cells."""


def write_calls(calls: Sequence[Call]) -> bytes:
    """Each call at A1 of its own sheet, as an array formula if its result is a grid, with its ranges to the right."""
    book = Workbook()
    book.remove(book.worksheets[0])
    for number, (name, args) in enumerate(calls, 1):
        sheet = book.create_sheet(f"Call{number}")
        height, width = _size((name, args))
        column, typed = width + 2, []
        for arg in args:
            if isinstance(arg, list):
                reference = _place(sheet, arg, column)
                typed.append(f"LN({reference})" if isinstance(arg, Logarithms) else reference)
                column += len(arg[0]) + 1
            else:
                typed.append(_literal(arg))
        formula = f"={name}({','.join(typed)})"
        block = f"A1:{column_letters(width)}{height}"
        sheet["A1"] = ArrayFormula(block, formula) if height * width > 1 else formula
    stream = BytesIO()
    book.save(stream)
    return stream.getvalue()


def read_results(calls: Sequence[Call], workbook: bytes) -> list[Grid]:
    """The values stored for each call, as rows."""
    book = load_workbook(BytesIO(workbook), data_only=True)
    blocks = (
        sheet.iter_rows(1, height, 1, width) for sheet, (height, width) in zip(book, map(_size, calls), strict=True)
    )
    return [[[_stored(cell) for cell in row] for row in block] for block in blocks]


def _size(trial: Call) -> tuple[int, int]:
    result = call(trial[0], *trial[1])
    return (len(result), len(result[0])) if isinstance(result, list) else (1, 1)


def _stored(cell: Any) -> object:
    if cell.data_type == "e":
        return CellError(cell.value)
    return "" if cell.value is None else cell.value  # openpyxl reads empty text as no value


def _literal(value: object) -> str:
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else str(value).upper()


def _place(sheet: Worksheet, grid: Grid, column: int) -> str:
    """Write `grid` from row 1 of `column`, and return the reference to it."""
    for row, cells in enumerate(grid, 1):
        for offset, value in enumerate(cells):
            cell = sheet.cell(row, column + offset, value.code if isinstance(value, CellError) else value)
            if isinstance(value, float):
                cell.value, cell.data_type = repr(value), "n"  # openpyxl would write only 16 digits
    first, last = column_letters(column), column_letters(column + len(grid[0]) - 1)
    return f"{first}:{last}" if isinstance(grid, OpenRange) else f"{first}1:{last}{len(grid)}"


# The test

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
# Whether a formula entered in the plain way gets the whole of LN(range), or one cell of it, is up to Excel.
# Here y = 2^x, so the slope of ln y is ln 2.
_COMPUTED: Call = ("LSQ_SLOPE", (Logarithms([[2], [4], [8], [16]]), _X))

_AGREE = Text(
    "Excel agrees with the batch engine on all {functions} functions ({calls} calls).",
    "全部 {functions} 个函数（{calls} 次调用）在 Excel 与批处理引擎中结果一致。",
)
_DIFFERS = Text(
    "{name} gives {got} in Excel, but {wanted} in the batch engine.",
    "{name} 在 Excel 中得 {got}，在批处理引擎中得 {wanted}。",
)
_TAKES_ARRAYS = Text(
    "A computed range, as in =LSQ_SLOPE(LN(B2:B9), A2:A9), works in a plain cell.",
    "普通单元格中可以使用计算所得的区域，如 =LSQ_SLOPE(LN(B2:B9), A2:A9)。",
)
_NEEDS_ARRAY_ENTRY = Text(
    "A computed range, as in =LSQ_SLOPE(LN(B2:B9), A2:A9), can give {got} in a plain cell of this Excel.",
    "在此 Excel 的普通单元格中，计算所得的区域（如 =LSQ_SLOPE(LN(B2:B9), A2:A9)）可能得 {got}。",
)
_ENTER_AS_ARRAY = Text("Enter such a formula with Ctrl+Shift+Enter.", "请按 Ctrl+Shift+Enter 输入这类公式。")
_ALL_FAIL = Text("Every function gives {got} in Excel.", "所有函数在 Excel 中都得 {got}。")
_NO_EXCEL = Text("Excel could not compute the self-test: {reason}", "Excel 无法完成自检：{reason}")
_TRY_BY_HAND = Text(
    "Start Excel, close any dialog, and type =LSQ_R0(11) into a cell. It should show 0.7348.",
    "请启动 Excel，关闭所有对话框，在单元格中输入 =LSQ_R0(11)，结果应为 0.7348。",
)
_REPORT = Text(
    "Close Excel and run `xlfit install excel`. If the difference stays, please report it.",
    "请关闭 Excel 并运行 `xlfit install excel`。若差异仍在，请报告此问题。",
)


def run(addin: Path) -> list[HostFinding]:
    """A finding for each call that differs, or one that says that all agree; then one on computed ranges."""
    calls = [*((name, function.example.args) for name, function in functions().items()), *_AWKWARD]
    try:
        computed = _compute_in_excel(addin, write_calls([*calls, _COMPUTED]))
        *from_excel, [[slope]] = read_results([*calls, _COMPUTED], computed)
    except Exception as error:  # COM's errors have no narrower base
        return [HostFinding(False, _NO_EXCEL.format(reason=_reason(error)), _TRY_BY_HAND)]
    if all(isinstance(grid[0][0], CellError) for grid in from_excel):
        return [HostFinding(False, _ALL_FAIL.format(got=from_excel[0][0][0]), _TRY_BY_HAND)]
    return [*_compare(calls, from_excel), _judge_computed_range(slope)]


def _reason(error: Exception) -> str:
    """A COM error prints as a tuple of codes. Its words are Excel's description, or else the system's."""
    details = getattr(error, "excepinfo", None)
    return str((details and details[2]) or getattr(error, "strerror", None) or error)


def _judge_computed_range(slope: object) -> HostFinding:
    if _same(slope, math.log(2)):
        return HostFinding(True, _TAKES_ARRAYS)
    # An error is Excel's own limit, and misleads nobody. A wrong number is a fault.
    return HostFinding(isinstance(slope, CellError), _NEEDS_ARRAY_ENTRY.format(got=slope), _ENTER_AS_ARRAY)


def _compare(calls: list[Call], from_excel: list[Grid]) -> list[HostFinding]:
    findings, from_engine = [], read_results(calls, recalculate(write_calls(calls)).data)
    for (name, _), got, wanted in zip(calls, from_excel, from_engine, strict=True):
        if pairs := _differences(got, wanted):
            ours, theirs = (listing(side, most=3) for side in zip(*pairs, strict=True))
            findings.append(HostFinding(False, _DIFFERS.format(name=name, got=ours, wanted=theirs), _REPORT))
    return findings or [HostFinding(True, _AGREE.format(functions=len(functions()), calls=len(calls)))]


def _compute_in_excel(addin: Path, workbook: bytes) -> bytes:
    """In an Excel of its own, so that the user's open workbooks are not touched."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "self-test.xlsx")
        path.write_bytes(workbook)
        with xw.App(visible=False, add_book=False) as excel:
            excel.display_alerts = False
            excel.api.Workbooks.Open(str(addin))  # started by a program, Excel passes over XLSTART
            book = excel.api.Workbooks.Open(str(path))
            excel.api.CalculateFull()
            book.Close(SaveChanges=True)
        return path.read_bytes()


def _differences(got: Grid, wanted: Grid) -> list[tuple[object, object]]:
    return [pair for rows in zip(got, wanted, strict=True) for pair in zip(*rows, strict=True) if not _same(*pair)]


def _same(got: object, wanted: object) -> bool:
    if isinstance(got, bool) or isinstance(wanted, bool):
        return got is wanted
    if isinstance(got, int | float) and isinstance(wanted, int | float):
        return math.isclose(got, wanted, rel_tol=1e-12)
    return got == wanted
