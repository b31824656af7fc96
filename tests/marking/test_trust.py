"""Nothing in a student's file decides how it is marked, and nothing harmless is held against a student."""

import io
import json
import re
import shutil
from functools import cache
from pathlib import Path

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.cell_range import CellRange

from tests.marking.students import student
from tests.marking.term import mark, solve, typed
from tests.reports.workbooks import cells
from xlfit.cli import main
from xlfit.labs import example_report, load_lab
from xlfit.reports import render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.portable import Portable
from xlfit.workbook import recalculate

RELEASED = Path(__file__).with_name("release-0.1.0")
YOUNG = Path(__file__).parents[2] / "xlfit" / "labs" / "built_in" / "young.toml"


@cache
def handout(lab="young", exercise=True, edition=AddIn):
    """A live report has its last reading changed a little, or it would hold the example."""
    report = example_report(load_lab(lab), exercise=exercise)
    *others, last = report.entries["data"]
    return render(report.filled({**report.entries, "data": [*others, last + 0.01 * (not exercise)]}), edition)


def solved(fault=None, **entries):
    return typed(handout(), solve(handout(), fault) | entries)


def edited(data, edit):
    book = openpyxl.load_workbook(io.BytesIO(data))
    edit(book)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def point(book, name, target):
    book.defined_names[name] = DefinedName(name, attr_text=target)


def move_rows(book, first, count):
    """Insert rows, or delete them, and move the names and merged cells as a spreadsheet does."""
    sheet = book.worksheets[0]
    (sheet.insert_rows if count > 0 else sheet.delete_rows)(first, abs(count))
    for merged in list(sheet.merged_cells.ranges):
        if first <= merged.min_row < first - count:
            sheet.merged_cells.remove(merged)
        elif merged.min_row >= first:
            merged.shift(row_shift=count)
    for name, defined in list(book.defined_names.items()):
        area = CellRange(defined.attr_text.replace("$", ""))
        if area.title == sheet.title and area.max_row >= first:
            gone = first <= area.min_row < first - count
            area.max_row, area.min_row = area.max_row + count, area.min_row + count * (area.min_row >= first)
            point(book, name, "#REF!" if gone else f"{sheet.title}!{area.coord}")

    def followed(row):
        return "#REF!" if first <= int(row[0]) < first - count else str(int(row[0]) + count * (int(row[0]) >= first))

    for cell in cells(book, "xlfit_places"):
        cell.value = re.sub(r"(?<=\$)[0-9]+", followed, cell.value)


def change_stamp(change):
    def edit(book):
        [cell] = cells(book, "xlfit_report")
        stamp = json.loads(cell.value)
        change(stamp)
        cell.value = json.dumps(stamp)

    return edit


@pytest.fixture
def marked(tmp_path):
    def marked(*workbooks, **options):
        folder = tmp_path / "class"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for number, data in enumerate(workbooks):
            (folder / f"{number}.xlsx").write_bytes(data)
        scripts = mark(folder, **options).scripts
        return scripts if len(workbooks) > 1 else scripts[0]

    return marked


def verdict(script, key):
    return next(answer.verdict for answer in script.answers if answer.key == key)


def notes(script):
    return " ".join(note.en for note in script.all_notes)


@pytest.mark.parametrize(
    "change",
    [
        lambda stamp: stamp["lab"]["results"][0].update(formula="10000/b"),
        lambda stamp: stamp["lab"].update(title="Mine", results=[{"symbol": "E", "formula": "10000/b"}]),
        lambda stamp: stamp.update(lab={"title": stamp["lab"]["title"], "columns": 7}),
    ],
)
def test_a_changed_definition_is_marked_by_the_real_lab(change, marked):
    script = marked(edited(solved(result=[1586.25]), change_stamp(change)))  # 10000/b
    assert script.codes == ["altered"]
    assert [verdict(script, key) for key in ("slope", "result_1", "stated_1")] == ["right", "wrong", "right"]


@pytest.mark.parametrize("damage", [{"columns": 7}, {"rows": float("nan")}, {"method": ["line"]}])
def test_a_damaged_definition_of_an_unknown_lab_stops_nobody_else(damage, marked):
    def edit(book):
        book.worksheets[0]["A1"] = "Mine"
        change_stamp(lambda stamp: stamp.update(name="mine.toml", lab={**stamp["lab"], "title": "Mine", **damage}))(
            book
        )

    damaged, other = marked(edited(solved(), edit), solved())
    assert (damaged.status, other.status) == ("unmarked", "right")


def test_a_portable_report_is_marked_like_any_other(marked):
    portable = handout("resistance", False, Portable)
    uncomputed = edited(portable, lambda book: setattr(cells(book, "data")[3], "value", 2.02))
    written = edited(portable, lambda book: setattr(cells(book, "result")[0], "value", 777.0))
    scripts = marked(portable, uncomputed, written)
    assert [(script.status, len(script.overwritten)) for script in scripts] == [("right", 0)] * 2 + [("mistakes", 1)]


def test_the_options_of_xlfit_new_are_no_alteration(tmp_path):
    rows = "1,2.1,0.1\n2,3.9,0.1\n3,6.2,0.2\n4,7.8,0.2\n5,10.1,0.3\n6,12.3,0.3\n"
    (tmp_path / "data.csv").write_text(f"x,y,sigma_y\n{rows}")
    for options in ([], ["--x", "x", "--y", "y", "--sigma", "1/x"]):
        words = ["new", "line", "--data", str(tmp_path / "data.csv"), "-o", str(tmp_path / "a.xlsx"), "--force"]
        assert main([*words, *options]) == 0
        assert mark(tmp_path / "a.xlsx").scripts[0].status == "right"


def test_the_built_in_lab_outweighs_most_of_the_class(marked):
    cheat = solved("definition")
    assert [script.codes for script in marked(cheat, cheat, cheat, solved())] == [["altered"]] * 3 + [[]]


def test_readings_cannot_be_hidden_from_the_marking_by_their_name(marked):
    def edit(book):
        block = cells(book, "data")
        point(book, "data", f"Report!{block[0].coordinate}:{block[3 * 7 - 1].coordinate}")

    script = marked(edited(solved(), edit))
    assert script.status == "right"


def test_the_name_of_a_summary_does_not_hide_a_workbook(marked):
    assert marked(edited(solved(), lambda book: point(book, "xlfit_summary", "xlfit!$A$1"))).status == "right"


@pytest.mark.parametrize("name", ["stated", "summary"])
@pytest.mark.parametrize("text", ['="(777.0 ± 0.1) Ω"', "(777.0 ± 0.1) Ω", '=IF(A1="","","(777.0 ± 0.1) Ω")'])
def test_a_result_written_into_a_live_report(name, text, marked):
    data = edited(handout("resistance", False), lambda book: setattr(cells(book, name)[0], "value", text))
    for script in marked(data, recalculate(data).data):
        assert (script.status, verdict(script, "stated_1")) == ("mistakes", "wrong")


def test_a_given_value_changed_in_a_live_report(marked):
    script = marked(recalculate(typed(handout(exercise=False), {"constant_5": [10.0]})).data)
    assert (script.codes, script.max_score - script.score) == (["altered"], 1)
    assert "Gravity g: 10 in place of 9.8" in notes(script)


@pytest.mark.parametrize("text", [None, "no idea"])
def test_an_exercise_with_no_answer_scores_nothing(text, marked):
    script = marked(typed(handout(), {name: [text] for name in solve(handout())}))
    assert (script.status, script.score) == ("incomplete", 0)
    assert "are right" not in notes(script)


@pytest.mark.parametrize("exercise", [True, False])
def test_readings_typed_with_their_units(exercise, marked):
    entries = {"constant_2": ["850mm"], "constant_3": ["1,500.0"], "constant_4": ["7 cm"], "limit_2": ["3 mm"]}
    script = marked(solved(**entries) if exercise else recalculate(typed(handout(exercise=False), entries)).data)
    assert script.status == "right"
    assert "7 cm → 70" in notes(script)


def test_a_rejected_reading_goes_by_its_printed_number_after_rows_are_inserted(marked):
    entries = student("resistance", 1)
    data = typed(handout("resistance"), entries)
    script = marked(edited(data, lambda book: move_rows(book, cells(book, "data")[4].row, 2)))
    assert script.status == "right"
    assert script.answers[0].expected == entries["answer_rejected"][0]


def test_deleted_settings_are_those_of_the_course(marked, tmp_path):
    data = edited(solved(), lambda book: move_rows(book, cells(book, "profile_alpha")[0].row - 1, -4))
    assert marked(data).status == "right"
    (tmp_path / "course.toml").write_text("digits = 1")
    assert marked(data, profile=tmp_path / "course.toml").codes == ["digits"]


def test_a_renamed_sheet_an_inserted_column_and_a_sheet_of_working_are_harmless(marked):
    def edit(book):
        sheet = book.worksheets[0]
        sheet.title = "Mine"
        sheet.insert_cols(1)
        for merged in sheet.merged_cells.ranges:
            merged.shift(col_shift=1)
        for name, defined in list(book.defined_names.items()):
            area = CellRange(defined.attr_text.replace("$", ""))
            if area.title == "Report":
                area.shift(col_shift=1)
                point(book, name, f"Mine!{area.coord}")
        book.create_sheet("Working", 0).append(["Slope b", 1, "Value"])

    assert marked(edited(solved(), edit)).status == "right"


def test_a_frozen_report_is_marked_on_its_values(marked):
    script = marked(recalculate(handout(exercise=False), freeze=True).data)
    assert (script.status, script.overwritten) == ("right", [])


def test_a_workbook_and_its_recalculated_copy_count_once(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.xlsx").write_bytes(typed(handout(exercise=False), {"constant_2": [851.0]}))
    assert main(["recalc", "."]) == main(["mark", "."]) == 0
    assert "Marked 1 of 1: all right 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    "change",
    [
        lambda stamp: stamp.update(name="", format=1, lab={**stamp["lab"], "results": []}),
        lambda stamp: stamp.update(exercise=False),
        lambda stamp: stamp.clear(),
    ],
)
def test_a_workbook_that_claims_to_be_another_kind_gets_no_score(change, marked):
    scripts = marked(edited(solved(), change_stamp(change)), solved(), solved())
    assert [script.status for script in scripts] == ["review", "right", "right"]


def test_a_teachers_own_version_of_a_lab(marked, tmp_path):
    (tmp_path / "young.toml").write_text(YOUNG.read_text("utf-8").replace("value = 9.80", "value = 10"), "utf-8")
    own = handout(str(tmp_path / "young.toml"))
    honest = typed(own, solve(own, "g-is-10"))
    cheat = edited(honest, change_stamp(lambda stamp: stamp["lab"]["constants"][4].update(value=9.9)))
    assert [script.status for script in marked(cheat, honest, honest)] == ["review", "right", "right"]
    lab = load_lab(str(tmp_path / "young.toml"))
    assert [script.codes for script in marked(cheat, cheat, honest, lab=lab)] == [["altered"], ["altered"], []]
    assert "not a report of “Young" in marked(handout("resistance"), lab=lab).problem.en


def swap(book, one, other):
    names = book.defined_names
    names[one].attr_text, names[other].attr_text = names[other].attr_text, names[one].attr_text


def moved(book, name, **by):
    area = CellRange(book.defined_names[name].attr_text.replace("$", ""))
    for edge, distance in by.items():
        setattr(area, edge, getattr(area, edge) + distance)
    point(book, name, f"{area.title}!{area.coord}")


def beside_the_table(book):
    corner = cells(book, "data")[2]
    point(book, "answer_mean_1", f"Report!{corner.offset(0, 1).coordinate}")


@pytest.mark.parametrize(
    "cut_and_paste",
    [
        lambda book: swap(book, "answer_slope", "answer_intercept"),
        lambda book: swap(book, "constant_2", "constant_3"),
        lambda book: point(book, "answer_slope", "#REF!"),
        lambda book: point(book, "answer_slope", book.defined_names["answer_r"].attr_text),
        lambda book: point(book, "answer_stated", book.defined_names["section_1"].attr_text),
        lambda book: point(book, "result", "xlfit!$Z$9"),
        lambda book: moved(book, "constant_1", min_col=1),
        lambda book: moved(book, "data", max_col=1),
        lambda book: moved(book, "data", max_col=1, min_col=1),
        lambda book: book.defined_names.clear(),
        beside_the_table,
    ],
)
def test_names_that_were_moved_or_lost_are_for_review_unless_the_report_knows_their_places(cut_and_paste, marked):
    earlier = (RELEASED.parents[1] / "data" / "release-0.2.0" / "young-exercise.xlsx").read_bytes()
    for data, knows_places in ((solved(), True), (typed(earlier, solve(earlier)), False)):
        assert marked(data).status == "right"
        damaged = edited(data, cut_and_paste)
        is_read = knows_places and openpyxl.load_workbook(io.BytesIO(damaged)).defined_names
        assert (marked(damaged).status, marked(damaged).score) == (("right", 20) if is_read else ("review", None))


def test_a_reading_above_the_tables_name_is_on_the_page_and_counts(marked):
    assert marked(edited(solved(), lambda book: moved(book, "data", min_row=1))).status == "right"


def test_an_exercise_of_the_first_release(marked):
    old = (RELEASED / "young-exercise.xlsx").read_bytes()
    answers = {name: cell for name, cell in solve(old).items() if not name[-1].isdigit()}
    assert [script.status for script in marked(typed(old, answers), solved())] == ["right", "right"]
    for script in mark(sorted(RELEASED.glob("*.xlsx"))).scripts:
        assert not script.mistakes, script.shown
