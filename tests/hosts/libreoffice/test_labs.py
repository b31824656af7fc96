"""The lab templates in real LibreOffice."""

from pathlib import Path

import openpyxl
import pytest
from scipy.stats import linregress

from tests.needs import needs_libreoffice
from xlfit.cli import main
from xlfit.values import CellError

pytestmark = needs_libreoffice

TEMPLATES = Path(__file__).parents[3] / "templates"


def _same(stored):
    if isinstance(stored, int | float):
        return pytest.approx(float(stored), rel=1e-9, abs=1e-13)
    return CellError(stored) if stored == "#N/A" else stored or ""


def _named(path, name):
    book = openpyxl.load_workbook(path, data_only=True)
    ((sheet, address),) = book.defined_names[name].destinations
    return book[sheet][address]


@pytest.mark.parametrize("path", sorted(TEMPLATES.glob("*.xlsx")), ids=lambda path: path.stem)
def test_a_template_computes_the_values_that_it_stores(calc, path):
    calc.open(path.as_uri())
    calc.recalculate()
    computed = calc.read_sheets()
    formulas, stored = openpyxl.load_workbook(path), openpyxl.load_workbook(path, data_only=True)
    cells = [(sheet.title, cell) for sheet in formulas for row in sheet.rows for cell in row if cell.data_type == "f"]
    assert any("LSQ_" in cell.value for _, cell in cells)
    assert {(sheet, cell.coordinate): computed[sheet][cell.row - 1][cell.column - 1] for sheet, cell in cells} == {
        (sheet, cell.coordinate): _same(stored[sheet][cell.coordinate].value) for sheet, cell in cells
    }


def test_the_result_follows_an_edit_and_survives_recalc(calc, tmp_path):
    calc.open((TEMPLATES / "resistance-en.xlsx").as_uri())
    assert calc.value("result") == pytest.approx(501.1, abs=0.05)

    # With the gross error at U = 5 V mended, every point is kept.
    row = [volts for volts, _ in calc.read("data")].index(5)
    calc.type("data", 9.96, 1, row)
    volts, milliamps = zip(*(cells for cells in calc.read("data") if cells[0] != ""), strict=True)
    assert calc.value("result") == pytest.approx(1000 / linregress(volts, milliamps).slope, rel=1e-12)

    saved = tmp_path / "saved.xlsx"
    calc.save(saved.as_uri())
    assert main(["recalc", str(saved), "--in-place"]) == 0
    assert _named(saved, "result").value == pytest.approx(calc.value("result"), rel=1e-12)
    openpyxl.load_workbook(saved).save(saved)  # drops every stored value
    assert main(["recalc", str(saved), "--in-place"]) == 0
    assert _named(saved, "result").value == pytest.approx(calc.value("result"), rel=1e-12)
