"""A workbook's own scatter charts and SLOPE calls say what its owner fits."""

from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.needs import needs_libreoffice
from tests.reports.workbooks import Shown
from tests.workbook.books import replaced
from tests.workbook.libreoffice import resave
from xlfit.tables import read_table

COLUMNS = {
    "No.": [1, 2, 3, 4, 5, 6],
    "U (V)": [0.5, 1.0, 1.5, 2.0, 2.5, 3.0],
    "I (mA)": [1.02, 1.98, 3.05, 3.96, 5.03, 5.97],
    "P (mW)": [0.51, 1.98, 4.58, 7.92, 12.58, 17.91],
}
_, U, CURRENT, POWER = COLUMNS.values()
SLOPE = stats.linregress(U, CURRENT).slope


def cells(letter, rows=(2, 7)):
    return f"='My data'!${letter}${rows[0]}:${letter}${rows[1]}"


def save(charts=(), formulas=(), extend=None, kind="scatter"):
    """The columns in A1:D7 and another table below. `charts` have a title, x and y."""
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet("My data")
        for index, (heading, values) in enumerate(COLUMNS.items()):
            sheet.write_column(0, index, [heading, *values])
        for index, column in enumerate([["Trial", 1, 2, 3], ["m", 10, 20, 30], ["T", 5, 7, 9.1]]):
            sheet.write_column(10, index, column)
        for title, x, y in charts:
            chart = book.add_chart({"type": kind})
            chart.add_series({"values": y, "categories": x})
            chart.set_title({"name": title})
            sheet.insert_chart("H2", chart)
        for row, formula in enumerate(formulas):
            sheet.write_formula(row, 5, formula, None, 1)
        if extend:
            extend(book, sheet)


def offers(said):
    return [line.split("   ")[0].strip() for line in said.splitlines() if line.startswith("  --")]


OHM = ("Ohm’s law", cells("B"), cells("C"))
HEAT = ("Power", cells("B"), cells("D"))


def test_the_only_series_is_fitted_and_named(run):
    save([OHM], ["=SLOPE(C2:C7,B2:B7)", "=INTERCEPT($C$1:$C$9,$B$1:$B$9)"])
    result = run("fit t.xlsx --json")
    assert (result["x"], result["y"], result["slope"]) == ("U (V)", "I (mA)", pytest.approx(SLOPE))
    assert "own series “Ohm’s law”" in result["notes"][0]


def named(book, sheet):
    book.define_name("volts", cells("B"))
    book.define_name("current", cells("C"))


def as_table(book, sheet):
    sheet.add_table("A1:D7", {"name": "Lab", "columns": [{"header": heading} for heading in COLUMNS]})


@pytest.mark.parametrize(
    ("formula", "extend"),
    [
        ("=1000/SLOPE(C2:C7, B2:B7)", None),
        ("=INDEX(LINEST('My data'!C2:C7,'my data'!B2:B7,TRUE,TRUE),1,1)", None),
        ("=INTERCEPT(current,volts)", named),
        ("=SLOPE(Lab[I (mA)],Lab[U (V)])", as_table),
    ],
)
def test_a_formula_names_the_ranges(run, formula, extend):
    save(formulas=[formula], extend=extend)
    assert run("fit t.xlsx --json")["slope"] == pytest.approx(SLOPE)


def test_several_series_come_first_and_every_offer_works(run):
    save([OHM, HEAT], ["=SLOPE(C2:C5,B2:B5)", "=LINEST(D2:D7,B2:C7)"])
    said = run("fit t.xlsx", status=2)
    titles = [line.split("   ")[1] for line in said.splitlines()[1:5]]
    assert titles == ["Ohm’s law", "Power", "SLOPE, My data!F1", "LINEST, My data!F2"]
    results = [run(f"fit t.xlsx {options} --outliers none --alpha 0.2 --json") for options in offers(said)]
    assert [(result["x"], result["y"], result["n"]) for result in results] == [
        ("U (V)", "I (mA)", 6),
        ("U (V)", "P (mW)", 6),
        ("U (V)", "I (mA)", 4),
        ("U (V), I (mA)", "P (mW)", 6),
        ("U (V)", "I (mA)", 6),
        ("m", "T", 3),
    ]
    assert "has 4 series" in run("fit t.xlsx --chart 5", status=2)
    assert "leave out --x" in run("fit t.xlsx --chart 1 --x B", status=2)
    assert run("fit t.xlsx --x U --y P --json")["y"] == "P (mW)"
    assert run("fit t.xlsx --chart 1 --sigma A --json")["weighting"] == "absolute"
    assert "P (mW) must be in mA" in run("fit t.xlsx --chart 1 --sigma P", status=1)


@pytest.mark.parametrize(
    ("charts", "formulas"),
    [
        ([("By number", cells("A"), cells("C"))], []),
        ([("Two points", cells("B", (2, 3)), cells("C", (2, 3)))], []),
        ([("Empty", cells("J"), cells("K"))], []),
        ([], ["=SLOPE(LN(C2:C7),B2:B7)"]),
        ([], ["=LINEST(C2:C7,B2:B7^{1,2})"]),
        ([], ["=SLOPE([1]Other!C2:C7,[1]Other!B2:B7)"]),
        ([], ["=SLOPE(C2:C7,B2:B6)"]),
        ([], ["=SLOPE(C2:C7,C2:C7)"]),
    ],
)
def test_a_series_that_cannot_be_fitted_is_named_but_not_offered(run, charts, formulas):
    save(charts, formulas)
    said = run("fit t.xlsx", status=2)
    assert "passed over" in said
    assert offers(said) == ['--x B2:B7 --y C2:C7 --sheet "My data"', '--x B12:B14 --y C12:C14 --sheet "My data"']
    save([*charts, OHM], formulas)
    assert "passed over" in run("fit t.xlsx --json")["notes"][1]


def test_only_a_scatter_chart_has_an_x(run):
    save([OHM], kind="line")
    assert "--chart" not in run("fit t.xlsx", status=2)


def test_a_formula_that_is_filled_across_gives_a_series_for_each_cell(run):
    save(formulas=["=SLOPE(C2:C7,$B2:$B7)"], extend=lambda book, sheet: sheet.write_formula("G1", "=7", None, 1))
    shared = [("<f>SLOPE", '<f t="shared" ref="F1:G1" si="0">SLOPE'), ("<f>7</f>", '<f t="shared" si="0"/>')]
    Path("t.xlsx").write_bytes(replaced(Path("t.xlsx").read_bytes(), "xl/worksheets/sheet1.xml", *shared))
    assert run("fit t.xlsx --chart 2 --json")["y"] == "P (mW)"


def test_a_sheet_narrows_the_choice(run):
    def second(book, _):
        sheet = book.add_worksheet("Rows")
        sheet.write_row("A1", ["t", 1, 2, 3, 4])
        sheet.write_row("A2", ["s", 3, 6.1, 9, 12])
        sheet.write_formula("A4", "=SLOPE(2:2,1:1)", None, 1)

    save([OHM], extend=second)
    assert run("fit t.xlsx --sheet rows --json")["ranges"] == {"x": "B1:E1", "y": "B2:E2"}


def test_a_report_takes_the_series_by_its_headings_whichever_axis_has_them(run):
    save([("Swapped", cells("C", (2, 6)), cells("B", (2, 6)))])
    run("new resistance --data t.xlsx")
    assert Shown(Path("resistance.xlsx").read_bytes())["data"][::2] == U[:5]
    run("new line --data t.xlsx")
    assert Shown(Path("line.xlsx").read_bytes())["data"][::2] == CURRENT[:5]


def test_a_chart_of_other_quantities_does_not_displace_the_labs_own(run):
    save([HEAT])
    assert offers(run("new resistance --data t.xlsx", status=2))[0] == "--chart 1"
    assert "I ← I (mA)" in run("new resistance --data t.xlsx --range A1:D7")


def test_a_report_says_that_it_passes_over_a_chart(run):
    save([HEAT], extend=lambda book, sheet: [sheet.write_row(row, 0, ["-"] * 3) for row in range(10, 14)])
    said = run("new resistance --data t.xlsx")
    assert "I ← I (mA)" in said
    assert "add --chart" in said


@needs_libreoffice
def test_a_chart_as_libreoffice_saves_it(run, tmp_path):
    save([OHM, HEAT])
    (tmp_path / "out").mkdir()
    [path] = resave([tmp_path / "t.xlsx"], tmp_path / "out")
    assert "Ohm’s law" in run(f"fit {path}", status=2)
    assert run(f"fit {path} --chart 1 --json")["slope"] == pytest.approx(SLOPE)


@settings(max_examples=25)
@given(st.permutations("BCD"), st.integers(2, 5), st.integers(2, 5))
def test_any_two_ranges_of_a_chart_are_read_as_they_are(tmp_path_factory, letters, x_top, y_top):
    book, count = openpyxl.Workbook(), 8 - max(x_top, y_top)
    sheet = book.active
    for row in [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]:
        sheet.append(row)
    x, y = (f"{letter}{top}:{letter}{top + count - 1}" for letter, top in zip(letters, (x_top, y_top), strict=False))
    chart = openpyxl.chart.ScatterChart()
    chart.series.append(openpyxl.chart.Series(f"Sheet!{y}", f"Sheet!{x}"))
    sheet.add_chart(chart)
    book.save(path := tmp_path_factory.getbasetemp() / "chart.xlsx")
    wanted = [[cell.value for (cell,) in sheet[ref]] for ref in (x, y)]
    assert [column.numbers().tolist() for column in read_table(path).columns] == wanted
