"""Sheets as students lay them out. Whatever stands around the readings, no other numbers are ever taken for them."""

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlfit.errors import InputError, UsageError
from xlfit.tables import read_table, x_and_y
from xlfit.tables.sheets import TableFile

X, Y = [1, 2, 3, 4, 5], [2.1, 3.9, 6.1, 8.0, 9.9]
BARE = [list(row) for row in zip(X, Y, strict=True)]
DOWN = [["x", "y"], *BARE]
ACROSS = [["x", *X], ["y", *Y]]
OTHER = [["m", "T"], [1, 5], [2, 7], [3, 9.1]]
OTHER_ACROSS = [["V", 1, 2, 3, 4, 5], ["W", 3, 6, 9, 12, 15]]
PARAMETERS = [["R", 0.2, 1], ["dR", 0.01, 2], ["T", 2.7, 3]]


def placed(**blocks):
    """The cells of blocks of rows, each given under the name of its first cell."""
    cells = {}
    for corner, rows in blocks.items():
        top, left = openpyxl.utils.coordinate_to_tuple(corner)
        cells |= {(top + i, left + j): cell for i, row in enumerate(rows) for j, cell in enumerate(row)}
    return {position: cell for position, cell in cells.items() if cell is not None}


@pytest.fixture(scope="module", params=["xlsx", "csv"])
def save(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("layouts") / f"t.{request.param}"

    def save(cells):
        if request.param == "xlsx":
            book = openpyxl.Workbook()
            for (row, column), cell in cells.items():
                book.active.cell(row, column, cell)
            book.save(path)
        else:
            height, width = (range(1, max(numbers) + 1) for numbers in zip(*cells, strict=True))
            lines = (",".join(str(cells.get((row, column), "")) for column in width) for row in height)
            path.write_text("\n".join(lines), encoding="utf-8")
        return path

    return save


def points(path, within=None, **choices):
    [x], y = x_and_y(read_table(path, choices=choices, within=within))
    pairs = [(a, b) for a, b in zip(x.numbers().tolist(), y.numbers().tolist(), strict=True) if a == a and b == b]
    return [list(values) for values in zip(*pairs, strict=True)]


ONE_TABLE = {
    "results below": placed(A1=DOWN, A8=[["confidence", 0.95], ["slope", 1.97], [1.97, 0.03]]),
    "results right below": placed(A1=DOWN, A7=[["k", 1.97], ["b", 0.09]]),
    "one result right below": placed(A1=DOWN, A7=[["gradient", 1.97]]),
    "figures under their names": placed(A1=DOWN, A7=[["k", "b"], [1.97, 0.09]]),
    "labelled statistics": placed(B1=DOWN, A7=[["Mean", 3, 6], ["Max", 5, 9.9], ["Min", 1, 2.1]]),
    "labelled figures after an empty row": placed(B1=DOWN, A8=[["R", 6, 12], ["T", 7, 14]]),
    "samples under the standards": placed(A1=DOWN, A7=[["unknown", 5.5], [None, 5.6]]),
    "parameters above": placed(A1=PARAMETERS, B5=DOWN),
    "parameters right above": placed(A1=PARAMETERS, B4=DOWN),
    "parameters above bare readings": placed(A1=[["gain", 2], ["offset", 3]], A3=BARE),
    "a row of parameters above": placed(A1=[["m", "g"], [0.2, 9.8]], A4=DOWN),
    "parameters beside": placed(A1=DOWN, D1=[[name, 2.5] for name in "abcdefgh"]),
    "parameters to the left": placed(D3=DOWN, A1=[[name, 2.5] for name in "abcdefgh"]),
    "an empty row among the readings": placed(A1=DOWN[:4], A6=DOWN[4:]),
    "two empty rows among the readings": placed(A1=DOWN[:4], A7=DOWN[4:]),
    "an empty row under the headings": placed(A1=DOWN[:1], A3=BARE),
    "an empty column between x and y": placed(A1=[[x, None, y] for x, y in DOWN]),
    "rows": placed(B3=ACROSS),
    "rows with their units apart": placed(A1=[["x", "V", *X], ["y", "mA", *Y]]),
    "rows under numbered trials": placed(A1=[[None, *(f"Trial {n}" for n in X)]], A2=ACROSS),
    "rows with a mean": placed(A1=[[None, *(f"第{n}次" for n in X), "平均值"], ["x", *X, 3.01], ["y", *Y, 6]]),
    "rows with results below": placed(A1=ACROSS, A4=[["slope", 1.97], ["intercept", 0.09]]),
    "rows with results right below": placed(A1=ACROSS, A3=[["k", 1.97], ["b", 0.09]]),
    "rows with parameters right above": placed(A1=[["R", 0.2], ["T", 2.7]], A3=ACROSS),
    "rows with results beside": placed(A1=ACROSS, H1=[["k", 1.97], ["b", 0.09]]),
    "rows with an empty row between": placed(A1=ACROSS[:1], A3=ACROSS[1:]),
    "rows of cells merged in pairs": placed(A1=[[part for cell in row for part in (cell, None)] for row in ACROSS]),
    "a remark before the last readings": placed(A1=[*DOWN[:4], ["range changed"], *DOWN[4:]]),
    "a remark after the first readings": placed(A1=[*DOWN[:3], ["换量程"], *DOWN[3:]]),
    "a word beside the last reading": placed(A1=DOWN, C6=[["average"]]),
    "results under the x of named rows": placed(A1=[[f"S{x}", x, y] for x, y in BARE], A7=[["k", 1.97], ["b", 0.09]]),
    "rows with a gap": placed(A1=[["x", 0, *X], ["y", None, *Y]]),
}


@pytest.mark.parametrize("cells", ONE_TABLE.values(), ids=ONE_TABLE)
def test_one_table_needs_no_options(save, cells):
    assert points(save(cells)) == [X, Y]


IN_DOUBT = {
    "figures with no label below": placed(A1=DOWN, A8=[[1.97, 0.03]]),
    "a result under a caption": placed(A1=[*DOWN, ["Results"], [6.5, 0.03]]),
    "a prediction under a caption": placed(A1=[*DOWN, ["Prediction"], [6, 11.91]]),
    "a last reading under a remark": placed(A1=[*DOWN, ["range changed"], [6, 12.1]]),
    "a named row after an empty one": placed(B1=DOWN, A8=[["repeat", 6, 12.1]]),
    "figures far below": placed(A1=DOWN, A10=[[507.6, 14], [20, 30]]),
    "sums with no label": placed(A1=DOWN, A7=[[15, 30]]),
    "sums and means with no label": placed(A1=DOWN, A8=[[15, 30], [3, 6]]),
    "statistics with unknown labels": placed(B1=DOWN, A7=[["Promedio", 3.01, 6], ["Desviación", 1.58, 3.1]]),
    "large figures below": placed(A1=DOWN, A8=[[507.6, 14]]),
    "rounded means with no label": placed(A1=[*DOWN, [3, 6.001]]),
    "slope and intercept with no label": placed(A1=[*DOWN, [1.97, 0.09], [0.03, 0.1]]),
    "statistics with labels after them": placed(A1=[*DOWN, [3.2, 6.4, "平均值"], [1.58, 3.1, "sd"]]),
    "named rows and their statistics": placed(
        A1=[["Sample"], *([f"Std {n}"] for n in X), ["SD", 1.58, 3.1], ["Max", 5, 9.9]], B1=DOWN
    ),
    "named rows and an unknown": placed(A1=[["Sample"], *([f"S{n}"] for n in X), ["Unknown 1", 2.7, 5.5]], B1=DOWN),
    "the meters' ranges under the headings": placed(A1=[[None, "x", "y"], ["range", 10, 20]], B3=BARE),
    "the second with no headings": placed(A1=DOWN, A8=OTHER[1:]),
    "the second with larger x": placed(A1=DOWN, A8=[[100, 11], [200, 12], [300, 13]]),
    "the second under a caption": placed(A1=DOWN, A7=[["Run 2"], [6, 1], [7, 2], [8, 3]]),
    "the second where x goes on": placed(A1=DOWN, A7=[["Sample 2"], [6, 13], [7, 18], [8, 23]]),
    "LINEST's figures below": placed(A1=DOWN, A8=[[1.97, 0.09], [0.03, 0.1], [0.999, 0.09]]),
    "LINEST's figures right below": placed(A1=[*DOWN, [1.97, 0.09], [0.03, 0.1], [0.999, 0.09]]),
    "sums right below": placed(A1=[*DOWN, [15, 30]]),
    "rows with sums": placed(A1=[["x", *X, 15], ["y", *Y, 30]]),
}


@pytest.mark.parametrize("cells", IN_DOUBT.values(), ids=IN_DOUBT)
def test_where_no_words_set_rows_apart_both_readings_are_offered(save, cells):
    path = save(cells)
    with pytest.raises(UsageError) as caught:
        points(path)
    offers = [line.en.split() for line in caught.value.details if line.en.startswith("--x")]
    *parts, whole = [points(path, x=words[1], y=words[3]) for words in offers]
    assert [X, Y] in parts
    assert len(whole[0]) > len(X)


SEVERAL = {
    "one below the other": (placed(A1=DOWN, A8=OTHER), "A2:A6", "B2:B6"),
    "the second of two": (placed(A1=OTHER, A7=DOWN), "A8:A12", "B8:B12"),
    "with no empty row between": (placed(A1=DOWN, A7=OTHER), "A2:A6", "B2:B6"),
    "side by side": (placed(A1=OTHER, D1=DOWN), "D2:D6", "E2:E6"),
    "side by side and equally long": (placed(A1=[*OTHER, [4, 1], [5, 2]], D1=DOWN), "D2:D6", "E2:E6"),
    "two beside a long one": (
        placed(A1=[["m", "T"], *[[n, n] for n in range(20)]], D1=OTHER, D7=DOWN),
        "D8:D12",
        "E8:E12",
    ),
    "rows above rows": (placed(B1=ACROSS, B7=OTHER_ACROSS * 2), "C1:G1", "C2:G2"),
    "rows one empty row apart": (placed(A1=OTHER_ACROSS, A4=ACROSS), "B4:F4", "B5:F5"),
    "rows beside rows": (placed(A1=OTHER_ACROSS, H1=ACROSS), "I1:M1", "I2:M2"),
    "rows under columns": (placed(A1=OTHER, A6=ACROSS), "B6:F6", "B7:F7"),
    "rows right under columns": (placed(A1=OTHER, A5=ACROSS), "B5:F5", "B6:F6"),
    "columns under rows": (placed(A1=OTHER_ACROSS, B4=DOWN), "B5:B9", "C5:C9"),
    "columns right under rows": (placed(A1=OTHER_ACROSS, B3=DOWN), "B4:B8", "C4:C8"),
}


@pytest.mark.parametrize(("cells", "x", "y"), SEVERAL.values(), ids=SEVERAL)
def test_several_tables_are_listed_and_each_can_be_chosen(save, cells, x, y):
    path = save(cells)
    with pytest.raises(UsageError, match="tables") as caught:
        points(path)
    assert any(line.en.startswith(f"--x {x} --y {y} ") for line in caught.value.details)
    assert points(path, x=x, y=y) == [X, Y]
    assert points(path, x="x", y="y") == [X, Y]
    assert points(path, within=f"{x.split(':')[0]}:{y.split(':')[1]}") == [X, Y]


def test_lone_figures_below_the_table_are_no_gaps(save):
    table = read_table(save(ONE_TABLE["results under the x of named rows"]))
    assert table.numeric[0].numbers().tolist() == X


def test_an_empty_row_among_standards_that_rise_tenfold(save):
    assert points(save(placed(A1=[["c", "A"], [1, 2], [10, 21], [100, 190]], A6=[[1000, 2100]])))[0] == [
        1,
        10,
        100,
        1000,
    ]


def test_readings_that_leap_ahead_on_the_same_line(save):
    assert points(save(placed(A1=DOWN, A8=[[10, 19.9], [20, 40]])))[0] == [*X, 10, 20]


def test_trials_numbered_under_a_merged_heading(save):
    path = save(placed(A1=[["m", "t/s"], [None, 1, 2, "mean"], *([x, x, y, y] for x, y in BARE)]))
    assert points(path, x="m", y="mean") == points(path, x="B", y="C") == [X, Y]


@pytest.mark.parametrize("between", [[None, "±0.05", "±0.1"], ["error", 0.05, 0.1], ["Units", "V", "mA"]])
def test_headings_above_a_row_of_settings(save, between):
    table = read_table(save(placed(A1=[["No", "U", "I"], between, *([x, x, y] for x, y in BARE)])))
    assert [column.name for column in table.columns[1:]] == ["U", "I"]
    assert table.columns[2].numbers().tolist() == Y


def in_a_workbook(tmp_path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_formulas_that_sum_up_the_readings_are_no_readings(tmp_path):
    assert points(in_a_workbook(tmp_path, [*DOWN, ["=STDEV(A2:A6)", "=STDEV(B$2:B$6)"]])) == [X, Y]
    assert points(in_a_workbook(tmp_path, [["x", *X, "=MAX(B1:F1)"], ["y", *Y, "=MAX(B2:F2)"]])) == [X, Y]
    running = [[f"=SUM(C$2:C{x + 1})", y, 1] for x, y in BARE]
    assert points(in_a_workbook(tmp_path, [["t", "y", "dt"], *running]), x="t", y="y") == [X, Y]


def test_an_x_that_is_merged_over_its_replicates(tmp_path):
    rows = [["c", "A"], [1, 2.1], [None, 2], [2, 4.1], [None, 3.8], [3, 6], [None, 6.3]]
    assert points(in_a_workbook(tmp_path, rows, ["A2:A3", "A4:A5", "A6:A7"]))[0] == [1, 1, 2, 2, 3, 3]


def test_letters_choose_a_table_only_if_no_other_has_them(save):
    assert points(save(placed(A1=PARAMETERS, B5=DOWN)), x="B", y="C") == [X, Y]
    assert points(save(placed(A1=OTHER, D1=DOWN)), x="D", y="E:E") == [X, Y]
    with pytest.raises(UsageError, match="2 of its tables have the columns --x A --y B"):
        points(save(placed(A1=DOWN, A8=OTHER)), x="A", y="B")


def test_x_and_y_are_not_taken_from_two_tables(save):
    with pytest.raises(UsageError, match="none of its tables"):
        points(save(placed(A1=DOWN, A8=OTHER)), x="x", y="T")


def test_a_name_that_could_be_a_letter_or_a_heading(save):
    path = save(placed(A1=[["t", "s", "b"], *([x, y, 50 - 7 * x] for x, y in BARE)]))
    with pytest.raises(UsageError, match="“B” is ambiguous") as caught:
        points(path, x="A", y="B")
    assert [line.en.split()[1] for line in caught.value.details] == ["C2:C6", "B2:B6"]
    assert points(path, x="A", y="B:B") == points(path, x="t", y="s") == [X, Y]
    # The absorbance A cannot be column A, which is x.
    assert points(save(placed(A1=[["c", "A"], *BARE])), x="c", y="A") == [X, Y]


def test_a_heading_that_stands_twice(save):
    with pytest.raises(UsageError, match="several columns have that heading"):
        points(save(placed(A1=[["t", "U", "U"], *([x, y, -y] for x, y in BARE)])), x="t", y="U")


def test_named_rows_with_no_headings_can_be_read_either_way(save):
    path = save(placed(A1=[[name, x, y, 7] for name, x, y in zip("pqrst", X, Y, strict=True)]))
    assert points(path, x="B", y="C") == [X, Y]
    assert points(path, x="p", y="q") == [[1, 2.1, 7], [2, 3.9, 7]]


def test_a_range_down_a_column_does_not_go_with_the_name_of_a_row(save):
    path = save(placed(A1=[[name, x, y] for name, x, y in zip("pqrst", X, Y, strict=True)]))
    with pytest.raises(UsageError, match="“q” does not name one column"):
        points(path, x="B1:B5", y="q")


def test_numbers_as_headings(save):
    assert points(save(placed(A1=[["t", 400, 500], *([x, -y, y] for x, y in BARE)])), x="t", y="500") == [X, Y]


def test_names_along_either_edge(save):
    rows = [["sample", "a", "b", "c", "d", "e"], ["x", *X], ["y", *Y], ["z", *Y[::-1]]]
    assert points(save(placed(A1=rows)), x="x", y="y") == [X, Y]


@pytest.mark.parametrize(
    "choices",
    [
        {"x": "A1:A6", "y": "B1:B6"},
        {"x": "$a$2:$a$900", "y": "b2:b900"},
        {"x": "A2:A6", "y": "y"},
        {"x": "A2:A6"},
        {"y": "B2:B6"},
    ],
)
def test_ways_to_type_a_range(save, choices):
    assert points(save(placed(A1=DOWN)), **choices) == [X, Y]


def test_ranges_need_not_line_up(save):
    path = save(placed(A1=[[x] for x in X], C9=[Y]))
    assert points(path, x="A1:A5", y="C9:G9") == [X, Y]
    assert points(path, x="A2:A9", y="D9:K9") == [X[1:], Y[1:]]


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"x": "A2:A6", "y": "B2:B5"}, "equally long"),
        ({"x": "A2:A6", "y": "F2:F6"}, "no numbers in F2:F6"),
        ({"x": "A2:A6", "sigma": "A2:B6"}, "one column or one row"),
        ({"x": "A2:A6", "y": "A2:A6"}, "the same column"),
        ({"x": "A2:A11", "y": "B2:B11"}, 'line 8, column A .* is "m"'),
    ],
)
def test_a_wrong_range_is_explained(save, choices, cause):
    with pytest.raises(InputError, match=cause):
        points(save(placed(A1=DOWN, A8=OTHER)), **choices)


def test_a_range_may_reach_beyond_the_last_row(save):
    assert points(save(placed(A1=DOWN)), x="A3:A9", y="B2:B8") == [X[1:], Y[:-1]]


def test_what_is_left_out_is_listed(save):
    notes = [note.en for note in read_table(save(placed(A1=PARAMETERS, B5=DOWN, B12=[["slope", 1.97]]))).notes]
    assert notes[-2].endswith(": 12.")
    assert notes[-1].endswith(": B1:C3.")


def test_rows_of_text_stay_as_typed(tmp_path):
    (tmp_path / "t.csv").write_bytes("学号;姓名\n007;张三\n\n008;李四\n".encode("gbk"))
    [tab] = TableFile(tmp_path / "t.csv", None).tabs
    rows = [[tab.grid.cell(row, column) for column in (0, 1)] for row in range(4)]
    assert rows == [["学号", "姓名"], ["007", "张三"], [None, None], ["008", "李四"]]


def test_a_table_does_not_take_in_the_rows_of_a_wider_one_below_it(save):
    assert points(save(placed(A1=OTHER, E1=PARAMETERS, C8=ACROSS, B11=[["slope", 1.97]])), x="x", y="y") == [X, Y]
    assert points(save(placed(C1=DOWN, A8=OTHER_ACROSS)), x="x", y="y") == [X, Y]


def test_the_labels_of_a_list_take_no_reading_from_a_table_above_them(save):
    cells = placed(A1=ACROSS, H1=OTHER_ACROSS, B5=OTHER, F5=PARAMETERS, J5=[["slope", 1.97], ["intercept", 0.09]])
    assert points(save(cells), x="x", y="y") == [X, Y]


@pytest.mark.parametrize("gap", [[6, None], [None, None]])
def test_a_column_that_begins_beside_a_table_after_a_gap_in_it_does_not_end_it(save, gap):
    rows = [*DOWN, gap, [7, 14.1, 0.3], [8, 15.8, 0.2]]
    assert points(save(placed(A1=rows)), x="x", y="y") == [[*X, 7, 8], [*Y, 14.1, 15.8]]


@settings(max_examples=25, deadline=None)
@given(
    st.permutations([None, OTHER, OTHER_ACROSS, PARAMETERS, [["slope", 1.97], ["intercept", 0.09]]]),
    st.lists(st.tuples(st.booleans(), st.integers(0, 2), st.integers(1, 3)), min_size=5, max_size=5),
    st.sampled_from([DOWN, ACROSS]),
)
def test_headings_find_their_table_in_any_arrangement(save, blocks, steps, wanted):
    """Each block stands below or beside the one before it, with at least one empty row or column between."""
    corners, top, left, bottom = {}, 1, 1, 1
    for block, (below, shift, gap) in zip(blocks, steps, strict=True):
        block = block or wanted
        if below:
            top, left = bottom + gap, 1 + shift
        corners[f"{openpyxl.utils.get_column_letter(left)}{top}"] = block
        left, bottom = left + len(block[0]) + gap, max(bottom, top + len(block))
    path = save(placed(**corners))
    assert points(path, x="x", y="y") == [X, Y]
    with pytest.raises(UsageError):
        points(path)


@given(
    st.lists(st.sampled_from(["", "", "", "\n", "\n\n", "range changed\n", "# reset\n"]), min_size=4, max_size=9),
    st.sets(st.integers(0, 8), max_size=1),
)
def test_no_reading_is_lost_among_remarks_and_empty_rows(tmp_path_factory, between, labelled):
    rows = [f"{extra}{'repeat' * (x in labelled)},{x},{2 * x}\n" for x, extra in enumerate(between)]
    path = tmp_path_factory.getbasetemp() / "remarks.csv"
    path.write_text(",x,y\n" + "".join(rows).replace("range", ",range").replace("#", ",#"))
    try:
        assert points(path)[0] == list(range(len(between)))
    except UsageError as error:
        assert f"   {len(between)} readings of" in error.details[-1].en
