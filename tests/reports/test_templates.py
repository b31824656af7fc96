"""The workbooks in templates/, as files and on paper."""

import io
import re
import statistics
import subprocess
import zlib
from xml.etree.ElementTree import canonicalize
from zipfile import ZipFile

import openpyxl
import pytest

from templates.build import FOLDER, PAGES, page, templates
from tests.needs import needs_libreoffice
from tests.reports.workbooks import Shown, example, mostly_slow
from xlfit.labs import BUILT_IN
from xlfit.reports import lay_out

CSV = "csv:Text - txt - csv (StarCalc):44,34,76"
ERROR = re.compile("#[A-Z#]|Err:")
CURE = "run: python templates/build.py"
TEMPLATES = {path.relative_to(FOLDER).as_posix(): (report, spelling) for path, report, spelling in templates()}
WITH_ADD_IN = [name for name in TEMPLATES if "/" not in name]


def without_values(data):
    """Every part of a package, less the stored values, whose last digits depend on the machine."""
    with ZipFile(io.BytesIO(data)) as package:
        parts = {part: package.read(part) for part in package.namelist() if part.startswith("xl/")}
    return {part: canonicalize(re.sub(rb"(<(?:c:)?v>)[^<]*", rb"\1", xml)) for part, xml in parts.items()}


def contents(book):
    """Each sheet's formulas and constants."""
    rows = ((sheet.title, cell) for sheet in book for row in sheet.iter_rows() for cell in row)
    return {(title, cell.coordinate): cell.value for title, cell in rows if cell.value is not None}


def test_there_is_a_template_for_each_lab_language_and_edition():
    assert {path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.xlsx")} == set(TEMPLATES)
    assert len(TEMPLATES) == 2 * (2 * len(BUILT_IN) - 1)  # diprotic is nonlinear


@pytest.mark.parametrize("lang", PAGES)
def test_the_page_is_up_to_date_and_has_a_picture_and_a_link_for_each_template(lang):
    text = PAGES[lang].read_text("utf-8")
    assert text == page(lang), CURE
    links = re.findall(r'(?:\]\(|src=")([^)"]+)', text)
    assert [link for link in links if not (FOLDER / link).is_file()] == []
    assert {name for name in TEMPLATES if name.endswith(f"-{lang}.xlsx")} <= set(links)


@pytest.mark.parametrize("template", mostly_slow(WITH_ADD_IN, ["resistance-en.xlsx", "titration-zh.xlsx"]))
def test_the_template_is_up_to_date(template):
    report, _ = TEMPLATES[template]
    stored, fresh = Shown((FOLDER / template).read_bytes()), example(report.lab.source, report.lang)
    assert without_values(stored.data) == without_values(fresh.data), CURE
    assert stored.text == fresh.text, CURE
    assert stored.numbers == pytest.approx(fresh.numbers, rel=1e-7, abs=1e-13), CURE
    assert stored["result"]
    assert "fullCalcOnLoad" not in without_values(stored.data)["xl/workbook.xml"]


@pytest.mark.parametrize("template", mostly_slow(sorted(TEMPLATES.keys() - WITH_ADD_IN), ["portable/young-zh.xlsx"]))
def test_the_portable_template_has_todays_formulas_and_starts_empty(template):
    stored = Shown((FOLDER / template).read_bytes())
    assert contents(openpyxl.load_workbook(FOLDER / template)) == pytest.approx(
        contents(lay_out(*TEMPLATES[template]))
    ), CURE
    assert re.search("No result yet|尚无结果", stored.summary)
    assert not [name for name in stored.book.defined_names if name.startswith(("data", "result")) and stored[name]]


def most_used_size(pdf):
    """Of the type in a PDF file, in points."""
    streams = (zlib.decompress(each) for each in re.findall(rb"stream\n(x.*?)endstream", pdf, re.DOTALL))
    return statistics.mode(float(size) for stream in streams for size in re.findall(rb"/F\d+ ([\d.]+) Tf", stream))


def convert(paths, form, folder):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", form, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=600)


@needs_libreoffice
def test_computed_without_the_add_in_a_report_says_what_is_missing(tmp_path):
    paths = [
        tmp_path / f"{name}.xlsx" for name in ("resistance", "steel", "diprotic", "curve", "calibration", "density")
    ]
    for path in paths:  # saved with no stored values, which LibreOffice must then compute
        openpyxl.load_workbook(FOLDER / f"{path.stem}-en.xlsx").save(path)
    convert(paths, CSV, tmp_path)
    for path in paths:
        text = path.with_suffix(".csv").read_text("utf-8")
        assert "xlfit install" in text, path.stem
        assert "--portable" in text, path.stem
        assert not ERROR.search(text), path.stem


@needs_libreoffice
def test_without_the_add_in_every_template_prints_its_result_at_full_size_on_the_a4_pages_that_it_plans(tmp_path):
    paths = [FOLDER / template for template in WITH_ADD_IN]
    for form in ("pdf", CSV):
        convert(paths, form, tmp_path)
    for path in paths:
        pdf, text = (tmp_path / f"{path.stem}.pdf").read_bytes(), (tmp_path / f"{path.stem}.csv").read_text("utf-8")
        pages = re.findall(rb"/Type\s*/Page\b.*?/MediaBox\s*\[0 0 (\d+)\S* (\d+)", pdf)
        planned = len(openpyxl.load_workbook(path).active.row_breaks.brk) + 1
        assert pages == [(b"595", b"841")] * planned and planned <= 4, path.stem
        assert most_used_size(pdf) >= 9, path.stem
        assert Shown(path.read_bytes()).summary in text, path.stem
        assert not ERROR.search(text), path.stem
