"""Every cell and every plotted point of a workbook is what Python's own document has."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from openpyxl.utils import range_boundaries

from tests.reports.test_parts import LAB, as_a_part
from tests.reports.workbooks import Shown, cells, lab_of, mostly_slow
from xlfit.labs import BUILT_IN, Profile, document, example_report, load_lab
from xlfit.reports import render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.portable import Portable, is_nonlinear
from xlfit.steps.document import Diagram, FilledTable, Paragraph, WorkedOut, as_text


def on_the_page(shown, report):
    """All that is printed from the first section on, without the numbers beside empty rows of readings."""
    tables = [cells(shown.book, part.lab.cells("data")) for part in report.experiment.parts if part.readings]
    unused = {cell.row for table in tables for cell in table}
    unused -= {cell.row for table in tables for cell in table if cell.value is not None}
    # Each chapter begins with its number. A table that fills a page stands last, and in the document first.
    last = range_boundaries(shown.sheet.print_area.split("!")[1])[3]
    starts = [row for row, values in enumerate(shown.rows[:last], 1) if re.match(r"\d+  ", str(values[0]))]
    moved = starts[-1] if tables and tables[0][0].row > starts[-1] else last + 1
    numbers = [*range(moved, last + 1), *range(starts[0], moved)]
    rows = [shown.sheet[row][: shown.columns] for row in numbers if row not in unused]
    filled = (cell for row in rows for cell in row if cell.value not in (None, ""))
    return [re.sub(r"^\d+  ", "", cell.value) if cell.style == "Report section" else cell.value for cell in filled]


def in_the_document(worked, general):
    found = []
    for title, blocks in worked.sections:
        found.append(title)
        for block in blocks:
            if isinstance(block, Paragraph):
                found.append(block.line)
            elif isinstance(block, FilledTable):
                found += [cell for row in (*block.heads, *block.rows) for cell in row]
            elif general and not title.startswith("first: "):  # the titles follow what is typed, and so stand in cells
                found += [block.title, block.y_title, block.x_title, block.residual_title, block.x_title]
    found = [as_text(cell) if isinstance(cell, tuple) else cell for cell in found]
    return [cell for cell in found if cell != "" and (isinstance(cell, str) or not math.isnan(cell))]


def plotted(series):
    x, y = ({point.idx: point.v for point in axis.numRef.numCache.pt} for axis in (series.xVal, series.yVal))
    pairs = ((x[place], y[place]) for place in x.keys() & y.keys())
    return sorted((float(x), float(y)) for x, y in pairs if "#N/A" not in (x, y))


def assert_alike(report, edition):
    shown, worked = Shown(render(report, edition)), document(report)
    assert [line.strip() for line in shown.summary.splitlines()] == list(worked.statement)
    page, own = (
        on_the_page(shown, report),
        in_the_document(worked, report.lab.general or any(part.general for part in report.lab.parts)),
    )
    for cell, expected in zip(page, own, strict=True):
        if isinstance(cell, str) and "°" in cell and not isinstance(expected, str):
            degrees, minutes = cell.rstrip("′'").split("°")
            assert int(degrees) + int(minutes) / 60 == pytest.approx(expected)
        else:
            assert cell == (expected if isinstance(expected, str) else pytest.approx(expected, rel=1e-7, abs=1e-30))
    charts = iter(shown.sheet._charts)
    for _, blocks in worked.sections:
        diagrams = [block for block in blocks if isinstance(block, Diagram)]
        for marks in (plot for each in diagrams for plot in (each.marks, each.residuals) if plot):
            for series, mark in zip(next(charts).series, marks, strict=True):
                points = sorted((x, y) for x, y in zip(mark.x, mark.y, strict=True) if math.isfinite(x + y))
                np.testing.assert_allclose(plotted(series), points, rtol=1e-7, atol=1e-10)
    assert next(charts, None) is None


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("name", mostly_slow(BUILT_IN))
def test_a_built_in_report(name, lang):
    assert_alike(example_report(load_lab(name), lang), AddIn)


@pytest.mark.parametrize("name", mostly_slow(BUILT_IN))
def test_with_a_slip_and_other_settings_in_the_portable_edition_where_there_is_one(name):
    report = example_report(load_lab(name))
    data = list(report.entries["data"])
    if data and isinstance(data[-len(report.lab.columns) - 1], float):
        data[-len(report.lab.columns) - 1] *= 1.2
    report = replace(report, entries={**report.entries, "data": data}).with_profile(Profile(coverage=0.95, digits=1))
    assert_alike(report, AddIn if any(map(is_nonlinear, report.experiment.fittings)) else Portable)


@pytest.mark.parametrize("edition", [AddIn, Portable])
def test_a_lab_of_parts(edition):
    assert_alike(example_report(lab_of(LAB)), edition)


@pytest.mark.parametrize("name", ["steel", "qsar", "curve", "calibration", "half-life", "sound-speed"])
@pytest.mark.slow
def test_each_method_as_a_part_in_the_portable_edition(name):
    assert_alike(example_report(as_a_part(name)), Portable)


def test_an_equation_is_kept_as_trees():
    blocks = (block for _, blocks in document(example_report(load_lab("young"))).sections for block in blocks)
    pieces = [piece for block in blocks if isinstance(block, Paragraph) for piece in block.line]
    modulus = next(piece for piece in pieces if isinstance(piece, WorkedOut))
    assert modulus.equation.symbol == "E"
    assert modulus.equation.numbers.evaluate(modulus.values)[0] == pytest.approx(2.003e11, rel=1e-3)
