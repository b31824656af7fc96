"""The table that every host must answer alike, typed into real LibreOffice."""

from datetime import date

from openpyxl.utils import get_column_letter as letter

from tests.hosts.table import check, each_case, expected_grid
from tests.needs import needs_libreoffice
from xlfit.values import CellError, OpenRange

pytestmark = needs_libreoffice

_MAKES = {"#DIV/0!": "=1/0", "#N/A": "=NA()", "#NAME?": "=nameless", "#REF!": "=#REF!"}


def _literal(value):
    if isinstance(value, bool):
        return f"{value}()".upper()
    if isinstance(value, date):
        return f"DATE({value.year};{value.month};{value.day})"
    return "" if value is None else '"{}"'.format(value.replace('"', '""')) if isinstance(value, str) else repr(value)


def _content(cell):
    if isinstance(cell, CellError):
        return _MAKES[cell.code]
    return f"={_literal(cell)}" if isinstance(cell, bool | date) else cell


def _lay_out(calc, grid, left):
    for row, cells in enumerate(grid):
        for column, cell in enumerate(cells):
            calc.type(f"{letter(left + column)}{row + 1}", _content(cell))
    first, last = letter(left), letter(left + len(grid[0]) - 1)
    if isinstance(grid, OpenRange):
        return f"{first}:{last}"
    return f"{first}1" if len(grid) == len(grid[0]) == 1 else f"{first}1:{last}{len(grid)}"


@each_case
def test_a_case_typed_into_a_cell(calc, case):
    args = [
        _lay_out(calc, arg, 30 * place) if isinstance(arg, list) else _literal(arg)
        for place, arg in enumerate(case.args, 1)
    ]
    formula, expected = f"={case.name}({';'.join(args)})", expected_grid(case)
    target = f"A1:{letter(len(expected[0]))}{len(expected)}"
    (calc.type if target == "A1:A1" else calc.type_array)(target, formula)
    check(case, calc.read(target), flags_as_numbers=True)
