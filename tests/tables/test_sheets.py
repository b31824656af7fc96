"""Tables in workbooks."""

import subprocess
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter

from tests.needs import needs_libreoffice
from xlfit.errors import InputError
from xlfit.tables import read_table

X, Y = [1000, 2000, 3000, 4000, 5000], [2.1, 3.9, 6.2, 7.8, 1010.125]
ROWS = [["U (V)", "I (mA)"], *map(list, zip(X, Y, strict=True))]


def saved(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def numbers(table):
    return [column.numbers().tolist() for column in table.numeric]


def test_a_table_away_from_the_corner_under_a_merged_title(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("C2:E2", "Ohm’s law")
        for index, row in enumerate(ROWS):
            sheet.write_row(index + 3, 2, row)
        sheet.write_formula("D6", "=1.95*2", value=3.9)
        sheet.write_string("D7", " 6,2")
    table = read_table(tmp_path / "t.xlsx")
    assert numbers(table) == [X, Y]
    assert ([column.letter for column in table.numeric], table.line(0)) == (["C", "D"], 5)


def test_the_first_sheet_with_a_table_is_read_unless_another_is_named(tmp_path):
    path = saved(tmp_path / "t.xlsx", Cover=[["Lab", 3]], Data=ROWS, More=[[1, 5], [2, 6], [3, 7]])
    assert numbers(read_table(path)) == [X, Y]
    assert "“Data”" in read_table(path).notes[0].en
    assert numbers(read_table(path, sheet="more"))[1] == [5, 6, 7]
    with pytest.raises(InputError, match="Cover, Data, More"):
        read_table(path, sheet="Other")


@pytest.mark.parametrize(("cell", "words"), [("#DIV/0!", "holds the error #DIV/0!"), (True, "is TRUE")])
def test_an_error_cell_is_named(tmp_path, cell, words):
    with pytest.raises(InputError, match=rf"line 7, column B \(I \(mA\)\) {words}"):
        numbers(read_table(saved(tmp_path / "t.xlsx", Data=[*ROWS, [6000, cell]])))


def test_a_formula_that_was_never_computed_is_no_gap(tmp_path):
    assert numbers(read_table(saved(tmp_path / "t.xlsx", Data=[*ROWS, [6000, "=2*B2"]])))[1] == [*Y, 4.2]
    with pytest.raises(InputError, match="Data!B7 has no stored value"):
        numbers(read_table(saved(tmp_path / "t.xlsx", Data=[*ROWS, [6000, "=MYSTERY(B2)"]])))


def test_a_writers_placeholder_is_not_taken_for_a_value(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for row, x in enumerate(X):
            sheet.write_row(row, 0, [x, f"=A{row + 1}/8"])
    assert numbers(read_table(tmp_path / "t.xlsx")) == [X, [125, 250, 375, 500, 625]]


def test_zip_entries_whose_two_timestamps_differ(tmp_path):
    path = saved(tmp_path / "t.xlsx", Data=ROWS)
    data = bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as package:
        for entry in package.infolist():
            data[entry.header_offset + 10] ^= 1
    path.write_bytes(data)
    assert numbers(read_table(path)) == [X, Y]


def test_dates_are_read_as_serial_numbers_in_a_sheet_and_in_text(tmp_path):
    (tmp_path / "t.csv").write_text("Day,y\n2024-01-01,1\n2024/1/2,2\n2024-01-03 12:00,3\n")
    book = saved(tmp_path / "t.xlsx", Data=[["Day", "y"], *([date(2024, 1, day), day] for day in (1, 2, 3))])
    assert read_table(book).find("day").numbers().tolist() == [45292, 45293, 45294]
    assert read_table(tmp_path / "t.csv").find("day").numbers().tolist() == [45292, 45293, 45294.5]


def test_a_stray_cell_in_the_far_corner_is_named(tmp_path):
    book = openpyxl.load_workbook(saved(tmp_path / "t.xlsx", Data=ROWS))
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="too large: it reaches to Data!XFD1048576"):
        read_table(tmp_path / "t.xlsx")


def test_a_damaged_workbook_is_named(tmp_path):
    path = saved(tmp_path / "t.xlsx", Data=ROWS)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=r"t\.xlsx: .*damaged"):
        read_table(path)


@needs_libreoffice
@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods", "csv", "csv:Text - txt - csv (StarCalc):59,34,76"])
def test_the_table_as_libreoffice_saves_it(tmp_path, tmp_path_factory, kind):
    book = openpyxl.load_workbook(saved(tmp_path / "t.xlsx", Data=[["Ohm’s law"], [], *ROWS]))
    for x, y in book.active["A4:B8"]:
        x.number_format, y.number_format = '#,##0.0 "V"', "[$-407]#,##0.000" if ":" in kind else "#,##0.000"
    book.save(tmp_path / "t.xlsx")
    profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'tables-profile').as_uri()}"
    kind = "csv:Text - txt - csv (StarCalc):44,34,76" if kind == "csv" else kind
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", "out", "t.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=180)
    [path] = (tmp_path / "out").iterdir()
    assert numbers(read_table(path)) == [X, Y]
