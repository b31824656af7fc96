"""Each formula of formulas.txt agrees with LibreOffice, differs for a stated reason, or is refused."""

import io
import re

import openpyxl
import pytest

from tests.needs import needs_libreoffice
from tests.workbook.engine.corpus import CASES, corpus_workbook
from tests.workbook.libreoffice import resave
from xlfit.workbook import recalculate
from xlfit.workbook.engine.signatures import SIGNATURES


def _reader(data):
    page = openpyxl.load_workbook(io.BytesIO(data), data_only=True)["Data"]
    return lambda case: [_plain(cell.value) for row in page[case.ref] for cell in row]


def _plain(value):
    """LibreOffice gives some results a date format, and has no flags apart from numbers."""
    if isinstance(value, bool | int | float):
        return float(value)
    return value or "" if isinstance(value, str | None) else openpyxl.utils.datetime.to_excel(value)


def _agrees(ours, theirs):
    if isinstance(ours, float):
        return theirs == pytest.approx(ours, rel=1e-10, abs=0)
    # LibreOffice saves several errors of its own as #VALUE! or #NUM!.
    return ours == theirs or (ours.startswith("#") and theirs in ("#VALUE!", "#NUM!"))


@pytest.fixture(scope="module")
def result():
    return recalculate(corpus_workbook())


@pytest.fixture(scope="module")
def saved_by_libreoffice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    (folder / "corpus.xlsx").write_bytes(corpus_workbook())
    return resave([folder / "corpus.xlsx"], folder)[0].read_bytes()


def _disagreements(ours, theirs, cases):
    pairs = ((case.formula, ours(case), theirs(case)) for case in cases)
    return [pair for pair in pairs if not all(map(_agrees, *pair[1:]))]


@needs_libreoffice
def test_formulas_agree_with_libreoffice(result, saved_by_libreoffice):
    compared = [case for case in CASES if case.expected is None]
    assert len(compared) >= 300
    assert _disagreements(_reader(result.data), _reader(saved_by_libreoffice), compared) == []


@needs_libreoffice
def test_libreoffices_own_spelling_of_the_workbook_gives_the_same(result, saved_by_libreoffice):
    again = recalculate(saved_by_libreoffice)
    compared = [case for case in CASES if case.expected is None]
    assert _disagreements(_reader(again.data), _reader(result.data), compared) == []


def test_formulas_that_differ_have_excels_value(result):
    def expected(case):
        return [float(case.expected) if re.fullmatch(r"-?\d[\d.]*", case.expected) else case.expected]

    stated = [case for case in CASES if case.expected not in (None, "refused")]
    ours = _reader(result.data)
    assert [ours(case) for case in stated] == [pytest.approx(expected(case)) for case in stated]


def test_only_the_stated_formulas_are_refused(result):
    skipped = {cell.cell for cell in result.skipped}
    refused = [case.formula for case in CASES if case.ref.partition(":")[0] in skipped]
    assert refused == [case.formula for case in CASES if case.expected == "refused"]


def test_every_function_that_is_computed_has_a_formula_here():
    called = {
        name for case in CASES if case.expected != "refused" for name in re.findall(r"([A-Z][\w.]*)\(", case.formula)
    }
    assert set(SIGNATURES) <= called
