"""Rounding and figures in plain formulas, against the core's decimal arithmetic, in each program."""

import io

import numpy as np
import pytest

from tests.needs import needs_gnumeric, needs_libreoffice
from tests.reports.portable.editions import in_gnumeric, page_of
from tests.workbook.libreoffice import resave
from xlfit.core.rounding import figure, format_result
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.formulas.numerals import SixDigits, stated
from xlfit.reports.formulas.sheet import Sheet
from xlfit.reports.page import Box, Page
from xlfit.workbook import recalculate

TIES = [(2.345, 0.12), (2.355, 0.12), (-0.125, 0.11), (1005, 120), (100000.3 - 100000, 0.3), (7.25, 0.25), (7.35, 0.35)]
CARRIES = [(9.9996, 0.0995), (0.5, 0.096), (999.96, 2.96), (1, 0.1), (1e5, 1000), (-0.0004, 0.2), (0, 0.02)]
POWERS = [
    (2.00285e11, 2.05e9),
    (6.63e-34, 1.2e-36),
    (1e-4, 1e-5),
    (3e-5, 4e-6),
    (1e120, 3e118),
    (1700000000.123, 0.011),
]
EXACT = [(2, 0), (0, 0), (-1500, 0), (1.25e-7, 0), (3e15, 0), (0.1234567891, 0)]
FIGURES = [0, 1521.3305, 109.1505, 109.1515, 999999.5, 999999.4, 1e6, 1e-4, 9.999996e-5, -0.055, 1.23456789e-109, 1000]
SETTINGS = [(2, "up"), (1, "up"), ("auto", "up"), (2, "nearest"), (1, "nearest"), ("auto", "nearest")]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """A workbook with no stored values, and the text that each row must show."""
    rng, page, expected = np.random.default_rng(1), Page("en", {}, 8), []
    sizes = 10.0 ** rng.uniform(-12, 12, 20)
    drawn = zip(sizes * rng.normal(size=20), sizes * 10 ** rng.uniform(-6, 1, 20), strict=True)

    def add(text, formula):
        page.row(Box(Calc(formula)))
        expected.append(text)

    def cell(number):
        return page.hidden(f"number_{len(page.areas)}", [float(number)])

    for turn, (value, u) in enumerate([*TIES, *CARRIES, *POWERS, *EXACT, *drawn]):
        for digits, rounding in SETTINGS if (value, u) in TIES + CARRIES else [SETTINGS[turn % 6]]:
            sheet, unit = Sheet(page, f"s{len(expected)}_", 0), "m" * (turn % 2)
            options = "3" if digits == "auto" else str(digits), str(int(rounding == "up"))
            text = format_result(value, u, unit, digits, rounding)
            add(text, stated(sheet, cell(value), cell(u), f'"{unit}"', *options))
    for value in [*FIGURES, *-sizes]:
        add(figure(value), SixDigits(Sheet(page, f"f{len(expected)}_", 0), cell(value)).text)
    saved, path = io.BytesIO(), tmp_path_factory.mktemp("numerals") / "numerals.xlsx"
    page.finish().save(saved)
    path.write_bytes(saved.getvalue())
    return path, expected


def test_in_recalc(book):
    path, expected = book
    assert list(page_of(recalculate(path.read_bytes()).data).values()) == expected


@needs_libreoffice
def test_in_libreoffice(book):
    path, expected = book
    assert list(page_of(resave([path], path.parent)[0].read_bytes()).values()) == expected


@needs_gnumeric
def test_in_gnumeric(book):
    path, expected = book
    assert list(page_of(in_gnumeric(path)).values()) == expected
