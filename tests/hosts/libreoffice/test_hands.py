"""A report in a student's hands: whatever she does to the shaded cells, it states what follows from them, or nothing.

The test keeps its own account of where the cells are, since their names go along with those that are cut.
"""

import random
import re
import shutil
from pathlib import Path

import pytest

from tests.needs import needs_libreoffice
from xlfit import InputError, MathError
from xlfit.labs import Working, example_report, load_lab, measure, read_report, read_stamp
from xlfit.labs.report import by_rows
from xlfit.marking.submission import Doubt, Paper
from xlfit.reports import render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.portable import Portable
from xlfit.steps.model import holds
from xlfit.workbook import read_book
from xlfit.workbook.address import cell_name

pytestmark = needs_libreoffice

EARLIER = Path(__file__).parents[2] / "data" / "release-0.2.0"
INPUTS = ("data", "constant_", "limit_", "samples")


def address(top, left, bottom, right):
    return f"{cell_name(top + 1, left + 1)}:{cell_name(bottom + 1, right + 1)}"


class Student:
    """`places` has the corners of each block of input cells."""

    def __init__(self, calc, path, seed):
        self.calc, self.rng = calc, random.Random(seed)
        calc.open(path.as_uri())
        names = [each.name for each in read_book(path.read_bytes()).names if each.name.startswith(INPUTS)]
        self.places = {name: calc.place_of(name) for name in names}
        self.tables = [name for name in names if name.startswith("data")]

    def visible(self):
        blocks = {name: self.calc.read(address(*place)) for name, place in self.places.items()}
        return {name: [None if cell == "" else cell for row in rows for cell in row] for name, rows in blocks.items()}

    def act(self):
        actions = [self.type, self.type, self.clear, self.cut, self.cut, self.drag, self.copy, self.swap]
        action = self.rng.choice(actions + [self.sort, self.insert, self.delete] * bool(self.tables))
        return action.__name__, action()

    def _block(self, height=1, width=1):
        """Some shaded cells, most often among the first rows of a table."""
        roomy = [each for each in self.places.items() if each[1][2] - each[1][0] >= height - 1]
        roomy = [each for each in roomy if each[1][3] - each[1][1] >= width - 1]
        weights = [len(roomy) if name in self.tables else 1 for name, _ in roomy]
        [(_, (top, left, bottom, right))] = self.rng.choices(roomy, weights)
        row = self.rng.randint(top, min(bottom - height + 1, top + 12))
        column = self.rng.randint(left, right - width + 1)
        return address(row, column, row + height - 1, column + width - 1)

    def _two_blocks(self):
        size = self.rng.choice([(1, 1), (1, 1), (1, 2), (3, 2), (2, 1)]) if self.tables else (1, 1)
        return self._block(*size), self._block(*size)

    def type(self):
        cell = self._block()
        old = self.calc.value(cell)
        self.calc.type(cell, round(old * self.rng.uniform(0.98, 1.02), 3) if isinstance(old, float) else 1.5)
        return cell

    def clear(self):
        self.calc.type(cell := self._block(), None)
        return cell

    def _paste(self, how, source, target):
        self.calc.command(source, how)
        self.calc.command(target, "Paste")
        return source, target

    def cut(self):
        return self._paste("Cut", *self._two_blocks())

    def copy(self):
        return self._paste("Copy", *self._two_blocks())

    def drag(self):
        source, target = self._two_blocks()
        self.calc.drag(source, target.partition(":")[0])
        return source, target

    def swap(self):
        """Two cells change places by way of a third, as when readings were typed into the wrong columns."""
        one, other, spare = (self._block() for _ in range(3))
        return [self._paste("Cut", *pair) for pair in ((one, spare), (other, one), (spare, other))]

    def sort(self):
        self.calc.unprotect()
        self.calc.sort(table := address(*self.places[self.rng.choice(self.tables)]), 0)
        return table

    def insert(self):
        """A copy of the first reading goes into a new row, which may be the table's first or its last."""
        name = self.rng.choice(self.tables)
        top, left, bottom, right = self.places[name]
        first, row = self.calc.read(address(top, left, top, right)), self.rng.choice([top, top + 2, bottom + 1])
        self._move_rows(name, row, 1)
        for column, value in enumerate(first[0]):
            self.calc.type(address(row, left, row, right), value or None, column)
        return row

    def delete(self):
        name = self.rng.choice(self.tables)
        top, _, bottom, _ = self.places[name]
        self._move_rows(name, row := self.rng.choice([top, top + 2, bottom]), -1)
        return row

    def _move_rows(self, table, row, count):
        self.calc.move_rows("A1", row, count > 0)
        for name, (top, left, bottom, right) in self.places.items():
            if name == table:
                self.places[name] = top, left, bottom + count, right
            elif top >= row:
                self.places[name] = top + count, left, bottom + count, right


def fresh_results(report, entries):
    """Each value and its uncertainty as they follow from these cells, or None where it should not be stated."""
    experiment, results = report.experiment, []
    for part in experiment.parts:
        try:
            working = Working(experiment, measure(experiment, {**report.entries, **entries}, report.profile))
            working.check(part)
            is_sound = not any(holds(case.when, working) for case in part.obstacles)
        except (InputError, MathError):
            is_sound = False
        results += [[working[each.value], working.get(each.sd, "")] if is_sound else None for each in part.results]
    return results


def stated_results(calc):
    values, sds = (calc.read(name) for name in ("result", "result_sd"))
    return [[value, sd] for [value], [sd] in zip(values, sds, strict=True)]


def readings_in(entries, names):
    return {name: [cell for cell in entries[name] if cell is not None] for name in names}


def as_marked(calc, path, lab):
    calc.save(path.as_uri())
    book = read_book(path.read_bytes())
    return Paper(book, read_stamp(book), load_lab(lab)).report.entries


@pytest.mark.parametrize("edition", [Portable, AddIn])
@pytest.mark.parametrize("lab", ["resistance", "young", "density", "titration", "line", "calibration", "measurement"])
def test_the_result_follows_the_visible_cells_or_none_is_stated(installed, lab, edition, tmp_path):
    report, path, stated = example_report(load_lab(lab)), tmp_path / "report.xlsx", 0
    path.write_bytes(render(report, edition))
    for seed in range(4):
        student, history = Student(installed, path, f"{lab} {edition.__name__} {seed}"), []
        for _ in range(6):
            history.append(student.act())
            found, expected = stated_results(installed), fresh_results(report, student.visible())
            for own, fresh in zip(found, expected, strict=True):
                assert own[0] == "" or own == pytest.approx(fresh), history
            if found[0][0] == "":
                assert re.search("No result|no result|Now type", installed.value("summary")), history
            stated += found[0][0] != ""
        visible, saved = student.visible(), tmp_path / "saved.xlsx"
        assert readings_in(as_marked(installed, saved, lab), visible) == readings_in(visible, visible), history
        entries = read_report(read_book(saved.read_bytes())).entries
        assert {name: entries[name] for name in visible} == visible, history
    assert stated >= 6  # of 24: a report that gave up at the first touch would not do


@pytest.mark.parametrize(("file", "lab"), [("young-en", "young"), ("pendulum-portable", "pendulum")])
def test_a_report_of_an_earlier_release_is_marked_by_its_visible_cells_or_left_to_the_teacher(
    installed, file, lab, tmp_path
):
    path, read = Path(shutil.copy(EARLIER / f"{file}.xlsx", tmp_path)), 0
    for seed in range(12):
        student = Student(installed, path, f"{file} {seed}")
        history = [student.act() for _ in range(2)]
        try:
            entries = as_marked(installed, tmp_path / "saved.xlsx", lab)
        except Doubt:
            continue
        visible, read = student.visible(), read + 1
        assert readings_in(entries, visible) == readings_in(visible, visible), history
    assert read >= 4


def test_columns_that_change_places_by_cut_and_paste_give_the_result_of_the_right_ones(installed, tmp_path):
    report, path = example_report(load_lab("resistance")), tmp_path / "report.xlsx"
    path.write_bytes(render(report.filled({"data": by_rows(report.readings_of(report.lab)[::-1])}), Portable))
    installed.open(path.as_uri())
    top, left, _, right = installed.place_of("data")
    for rows in (range(6), range(6, 11)):
        one, other = (address(top + rows[0], column, top + rows[-1], column) for column in (left, right))
        spare = address(top + 12, left, top + 11 + len(rows), left)
        for source, target in ((one, spare), (other, one), (spare, other)):
            installed.command(source, "Cut")
            installed.command(target, "Paste")
    assert installed.read(address(top + 1, left, top + 1, right)) == [[1, 2]]
    assert installed.value("result") == pytest.approx(501.1, abs=0.05)


def test_a_reading_that_is_dragged_up_among_the_units_is_named(installed, tmp_path):
    path = tmp_path / "report.xlsx"
    path.write_bytes(render(example_report(load_lab("line")), Portable))
    installed.open(path.as_uri())
    top, left, _, right = installed.place_of("data")
    installed.drag(address(top + 1, left, top + 1, right), cell_name(top, left + 1))
    assert "row of units holds a number" in installed.value("summary")
    assert stated_results(installed)[0] == ["", ""]


def test_an_essay_has_room_from_the_start_and_grows_with_its_text(installed, tmp_path):
    path, line = tmp_path / "report.xlsx", 9 / 72 * 2540
    path.write_bytes(render(example_report(load_lab("density")), Portable))
    installed.open(path.as_uri())
    assert installed.height("section_1") >= 4 * line
    installed.type("section_1", "Words of an essay that goes on and on. " * 70)  # under 130 letters fit a line
    assert installed.height("section_1") >= 21 * line
