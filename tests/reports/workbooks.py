"""Making reports and reading them back with openpyxl, as a student's viewer would show them."""

import io
import re
from functools import cache

import openpyxl
import pytest
from openpyxl.utils import range_boundaries

from xlfit.labs import BUILT_IN, example_report, load_lab, parse_lab
from xlfit.labs.report import by_rows
from xlfit.labs.schema import parse_toml
from xlfit.reports import render
from xlfit.workbook import recalculate

# The formula of `measurement` is the student's own, so there is nothing to ask for.
EXERCISES = [name for name in BUILT_IN if name != "measurement"]


def mostly_slow(cases, quick=("resistance", "young", "titration")):
    """Parameters for a test that makes a workbook of each. All but a few are left to the slow tests."""
    return [case if case in quick else pytest.param(case, marks=pytest.mark.slow) for case in cases]


class Shown:
    """A workbook's stored values."""

    def __init__(self, data):
        self.data = data
        self.book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
        self.sheet = self.book.worksheets[0]
        self.columns = range_boundaries(self.sheet.print_area.rpartition("!")[2])[2]
        self.rows = [row[: self.columns] for row in self.sheet.values]
        self.values = [cell for row in self.rows for cell in row if cell not in (None, "")]
        self.text = "\n".join(value for value in self.values if isinstance(value, str))
        self.numbers = [value for value in self.values if isinstance(value, int | float)]

    def __getitem__(self, name):
        return [cell.value for cell in cells(self.book, name) if cell.value not in (None, "")]

    @property
    def summary(self):
        return self["summary"][0]

    @property
    def stated(self):
        return self["stated"]

    @property
    def errors(self):
        return [cell.coordinate for row in self.sheet.iter_rows() for cell in row if cell.data_type == "e"]


def cells(book, name):
    [(sheet, area)] = book.defined_names[name].destinations
    found = book[sheet][area]
    return [cell for row in found for cell in row] if isinstance(found, tuple) else [found]


@cache
def example(name, lang="en", exercise=False):
    return Shown(render(example_report(load_lab(name), lang, exercise)))


def changed(name, columns=None, lang="en", profile=None, **entries):
    """A lab's example with other columns of readings, or other entries."""
    report = example_report(load_lab(name), lang)
    if columns is not None:
        entries["data"] = by_rows(columns)
    report = report.filled({**report.entries, **entries})
    return Shown(render(report.with_profile(profile) if profile else report))


def typed_into(data, name, place, value):
    """The workbook after a script has changed one cell and `xlfit recalc` has run."""
    book = openpyxl.load_workbook(io.BytesIO(data))
    cells(book, name)[place].value = value
    saved = io.BytesIO()
    book.save(saved)
    return Shown(recalculate(saved.getvalue()).data)


def readings(name):
    """The example's columns, with angles as their numbers of degrees."""
    report = example_report(load_lab(name))
    return [list(map(degrees, column)) for part in report.lab.with_parts for column in report.readings_of(part)]


def degrees(cell):
    if not isinstance(cell, str):
        return cell
    whole, minutes = re.findall(r"\d+", cell)
    return int(whole) + int(minutes) / 60


def lab_of(text):
    return parse_lab(parse_toml(text), "mine.toml")


def shown_for(text, lang="en", profile=None, **entries):
    """The example of a teacher's own lab."""
    report = example_report(lab_of(text), lang)
    report = report.filled({**report.entries, **entries})
    return Shown(render(report.with_profile(profile) if profile else report))
