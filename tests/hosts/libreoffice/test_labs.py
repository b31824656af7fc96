"""The lab templates in real LibreOffice."""

import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy.stats import linregress

from tests.hosts.libreoffice.office import Profile
from tests.needs import needs_libreoffice
from tests.reports import oracle
from tests.reports.workbooks import degrees, readings
from xlfit.cli import main
from xlfit.labs import BUILT_IN, load_lab
from xlfit.text import LANGS
from xlfit.values import CellError

pytestmark = needs_libreoffice

TEMPLATES = Path(__file__).parents[3] / "templates"


def _copy(template, folder):
    """LibreOffice locks a file that it has open, and another test may want the same one."""
    return Path(shutil.copy(TEMPLATES / template, folder))


def _same(stored):
    if isinstance(stored, int | float):
        return pytest.approx(float(stored), rel=1e-9, abs=1e-13)
    return CellError(stored) if stored == "#N/A" else stored or ""


def _named(book, name):
    ((sheet, address),) = book.defined_names[name].destinations
    return book[sheet][address]


def _check_against_stored_values(calc, path):
    calc.open(path.as_uri())
    calc.recalculate()
    computed = calc.read_sheets()
    formulas, stored = openpyxl.load_workbook(path), openpyxl.load_workbook(path, data_only=True)
    cells = [(sheet.title, cell) for sheet in formulas for row in sheet.rows for cell in row if cell.data_type == "f"]
    assert any("LSQ_" in cell.value for _, cell in cells)
    assert {(sheet, cell.coordinate): computed[sheet][cell.row - 1][cell.column - 1] for sheet, cell in cells} == {
        (sheet, cell.coordinate): _same(stored[sheet][cell.coordinate].value) for sheet, cell in cells
    }


@pytest.mark.parametrize("lang", LANGS)
@pytest.mark.parametrize("lab", BUILT_IN)
def test_a_template_computes_the_values_that_it_stores(calc, lab, lang, tmp_path):
    _check_against_stored_values(calc, _copy(f"{lab}-{lang}.xlsx", tmp_path))


@pytest.mark.parametrize("lab", [name for name in BUILT_IN if load_lab(name).columns])
def test_a_report_with_gaps_agrees_with_recalc(calc, lab, tmp_path):
    book = openpyxl.load_workbook(TEMPLATES / f"{lab}-en.xlsx")
    data = _named(book, "data")
    data[1][-1].value, data[3][0].value = None, "=NA()"
    book.save(tmp_path / "gaps.xlsx")
    assert main(["recalc", str(tmp_path / "gaps.xlsx"), "--in-place"]) == 0
    _check_against_stored_values(calc, tmp_path / "gaps.xlsx")


def test_a_blank_report_agrees_with_recalc(calc, tmp_path):
    assert main(["new", "young", "--blank", "-o", str(tmp_path / "blank.xlsx")]) == 0
    _check_against_stored_values(calc, tmp_path / "blank.xlsx")


def test_the_result_follows_an_edit_and_survives_recalc(calc, tmp_path):
    calc.open(_copy("resistance-en.xlsx", tmp_path).as_uri())
    assert calc.value("result") == pytest.approx(501.1, abs=0.05)

    # With the gross error at U = 5 V mended, every point is kept.
    row = [volts for volts, _ in calc.read("data")].index(5)
    calc.type("data", 9.96, 1, row)
    volts, milliamps = zip(*(cells for cells in calc.read("data") if cells[0] != ""), strict=True)
    assert calc.value("result") == pytest.approx(1000 / linregress(volts, milliamps).slope, rel=1e-12)

    saved = tmp_path / "saved.xlsx"
    calc.save(saved.as_uri())
    openpyxl.load_workbook(saved).save(tmp_path / "no values.xlsx")
    for path in (saved, tmp_path / "no values.xlsx"):
        assert main(["recalc", str(path), "--in-place"]) == 0
        result = _named(openpyxl.load_workbook(path, data_only=True), "result")
        assert result.value == pytest.approx(calc.value("result"), rel=1e-12)


def _check_against_the_oracle(calc, lab):
    rows = [[degrees(cell) if cell != "" else np.nan for cell in row] for row in calc.read("data")]
    values, sds = oracle.LABS[lab](*np.array(rows, dtype=float).T)
    assert [value for [value] in calc.read("result")] == pytest.approx(list(values), rel=1e-9)
    assert [sd for [sd] in calc.read("result_sd")] == pytest.approx(list(sds), rel=1e-6)


@pytest.mark.parametrize(("lab", "typed"), [("half-life", 1700), ("sound-speed", 63.8), ("grating", "115°23'30\"")])
def test_a_new_lab_matches_an_outside_calculation_on_other_readings(calc, lab, typed, tmp_path):
    calc.open(_copy(f"{lab}-en.xlsx", tmp_path).as_uri())
    calc.type("data", typed, len(readings(lab)) - 1, 2)
    if lab == "grating":
        in_seconds = calc.value("result")
        calc.type("data", 115 + 23.5 / 60, 3, 2)
        assert calc.value("result") == pytest.approx(in_seconds, rel=1e-12)
    _check_against_the_oracle(calc, lab)


def test_density_does_too(calc, tmp_path):
    calc.open(_copy("density-zh.xlsx", tmp_path).as_uri())
    calc.type("constant_1", 12.3)
    values, sds = oracle.density(mass=[12.3])
    assert [cell for [cell] in calc.read("result") + calc.read("result_sd")] == pytest.approx(values + sds, rel=1e-12)


@pytest.mark.parametrize(("lab", "new"), [("resistance", (2.5, 5.1)), ("pendulum", (0.65, 1.623))])
def test_the_result_follows_rows_that_are_deleted_and_inserted(calc, lab, new, tmp_path):
    calc.open(_copy(f"{lab}-en.xlsx", tmp_path).as_uri())
    calc.move_rows("data", 1, False)
    _check_against_the_oracle(calc, lab)
    for row in (3, 7):  # the first brings the table back to its old length
        calc.move_rows("data", row, True)
        _check_against_the_oracle(calc, lab)
        for column, value in enumerate(new):
            calc.type("data", value, column, row)
        _check_against_the_oracle(calc, lab)
    if lab == "resistance":
        [row] = [row for row in calc.read_sheets()["Report"] if "rejected" in row]
        assert row[:3] == [6, 5, 9.6]
    saved = tmp_path / "saved.xlsx"
    calc.save(saved.as_uri())
    openpyxl.load_workbook(saved).save(saved)  # which drops the values
    assert main(["recalc", str(saved), "--in-place"]) == 0
    result = _named(openpyxl.load_workbook(saved, data_only=True), "result")
    assert result.value == pytest.approx(calc.value("result"), rel=1e-12)


def test_without_the_add_in_an_edit_of_one_constant_says_that_the_functions_are_missing(tmp_path):
    profile = Profile(tmp_path)
    with profile.running() as calc:
        calc.open(_copy("young-zh.xlsx", tmp_path).as_uri())
        calc.type("constant_2", 1700)
        assert calc.value("summary").startswith("此处没有 LSQ_ 函数")
        assert calc.value("result") == ""
