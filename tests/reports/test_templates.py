"""The workbooks in templates/, as files and on paper."""

import io
import re
import subprocess
from pathlib import Path
from xml.etree.ElementTree import canonicalize
from zipfile import ZipFile

import pytest

from tests.needs import needs_libreoffice
from tests.reports.workbooks import Shown, example
from xlfit.reports import BUILT_IN
from xlfit.text import LANGS

FOLDER = Path(__file__).parents[2] / "templates"
TEMPLATES = {f"{name}-{lang}": (name, lang) for name in BUILT_IN for lang in LANGS}


def without_values(data):
    """Every part of a package, less the stored values, whose last digits depend on the machine."""
    with ZipFile(io.BytesIO(data)) as package:
        parts = {part: package.read(part) for part in package.namelist() if part.startswith("xl/")}
    return {part: canonicalize(re.sub(rb"(<(?:c:)?v>)[^<]*", rb"\1", xml)) for part, xml in parts.items()}


def test_there_is_a_template_for_each_lab_and_language():
    assert {path.stem for path in FOLDER.glob("*.xlsx")} == set(TEMPLATES)


@pytest.mark.parametrize("template", TEMPLATES)
def test_the_template_is_up_to_date(template):
    stored, fresh = Shown((FOLDER / f"{template}.xlsx").read_bytes()), example(*TEMPLATES[template])
    cure = "run: python templates/build.py"
    assert without_values(stored.data) == without_values(fresh.data), cure
    assert stored.text == fresh.text, cure
    assert stored.numbers == pytest.approx(fresh.numbers, rel=1e-7, abs=0), cure
    assert stored["result"]
    assert "fullCalcOnLoad" not in without_values(stored.data)["xl/workbook.xml"]


@needs_libreoffice
def test_without_the_add_in_every_template_prints_its_result_on_two_a4_pages(tmp_path):
    paths = [FOLDER / f"{template}.xlsx" for template in TEMPLATES]
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    for form in ("pdf", "csv:Text - txt - csv (StarCalc):44,34,76"):
        command = ["soffice", profile, "--headless", "--convert-to", form, "--outdir", tmp_path, *paths]
        subprocess.run(command, check=True, capture_output=True, timeout=600)
    for template, (name, lang) in TEMPLATES.items():
        pdf, text = (tmp_path / f"{template}.pdf").read_bytes(), (tmp_path / f"{template}.csv").read_text("utf-8")
        assert re.findall(rb"/Type\s*/Page\b.*?/MediaBox\s*\[0 0 (\d+)\S* (\d+)", pdf) == [(b"595", b"841")] * 2, (
            template
        )
        assert example(name, lang).summary in text, template
        assert not re.search(r"#[A-Z#]|Err:", text), template
