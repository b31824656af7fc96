"""One table, as people type it and as spreadsheets in different countries save it."""

import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlfit.errors import InputError, UsageError
from xlfit.tables import grid, read_table

X, Y = [1, 2, 3, 4, 5], [2.1, 3.9, 6.2, 7.8, 10.1]


def body(pattern="{x},{y}", mark="."):
    return "".join(pattern.format(x=x, y=str(y).replace(".", mark)) + "\n" for x, y in zip(X, Y, strict=True))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "t.csv"

    def read(text, encoding=None):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, encoding)

    return read


def numbers(table):
    return [[None if math.isnan(value) else value for value in column.numbers()] for column in table.numeric]


HEADED = {
    "plain": "U,I\n" + body(),
    "semicolons and decimal commas": "U;I\n" + body("{x};{y}", ","),
    "tabs and decimal commas": "U\tI\n" + body("{x}\t{y}", ","),
    "quoted decimal commas": '"U","I"\n' + body('"{x}","{y}"', ","),
    "spaces": "  U    I\n" + body("  {x}   {y}"),
    "spaces and decimal commas": "U I\n" + body("{x},0 {y}", ","),
    "spaces after commas": "U, I\n" + body("{x}, {y}"),
    "full-width commas": "U，I\n" + body("{x}，{y}"),
    "a Markdown table": "| U | I |\n| --- | --- |\n" + body("| {x} | {y} |"),
    "a commented header": "# run 1\n# U I\n" + body("{x} {y}"),
    "a byte-order mark": "\ufeffU,I\n" + body(),
    "Windows lines": ("U,I\n" + body()).replace("\n", "\r\n"),
    "old Mac lines": ("U,I\n" + body()).replace("\n", "\r"),
    "doubled lines": ("U,I\n" + body()).replace("\n", "\r\r\n"),
    "a sep line": "sep=:\nU:I\n" + body("{x}:{y}"),
    "a title": "Ohm's law, run 1\n\nU,I\n" + body(),
    "a title with numbers": "Run 3\nDate,2024-03-01\nTemperature,23.5\nU,I\n" + body(),
    "a title padded by a spreadsheet": "Lab 3, 12 May, 2024;;\n;;\nU;I;\n" + body("{x};{y};", ","),
    "empty rows and columns": ",,,\n,U,,I\n,,,\n" + body(",{x},,{y}\n,,,"),
    "text beside the numbers": "Sample,U,I,Remark\n" + body('S{x},{x},{y},"fine, I think"'),
    "dates beside the numbers": "Day,U,I\n" + body("2024-03-0{x},{x},{y}"),
    "notes below": "U,I\n" + body() + "\nRoom temperature,23.5\nMeasured on 3 May\n",
    "a note right below": "U,I\n" + body() + "12 May was a hot day\n",
    "totals below": "Sample,U,I\n" + body("S{x},{x},{y}") + "Total,15,30.1\nMean,3,6.02\n",
    "a mean under y": "U,I\n" + body() + "平均值,6.02\n",
    "a comment among the rows": "U,I\n" + body().replace("3,", "# new range\n3,"),
    "quantities in rows": "U,1,2,3,4,5\nI,2.1,3.9,6.2,7.8,10.1\n",
    "quantities in rows, under a title": "Table 1\nU;1;2;3;4;5\nI;2,1;3,9;6,2;7,8;10,1\n",
}


@pytest.mark.parametrize("text", HEADED.values(), ids=HEADED)
def test_every_spelling_gives_the_same_table(read, text):
    table = read(text)
    assert numbers(table) == [X, Y]
    assert [column.name for column in table.numeric] == ["U", "I"]


@pytest.mark.parametrize(
    "text", [body(), "My readings\n" + body(), body("{x};{y}", ","), "1 2 3 4 5\n2.1 3.9 6.2 7.8 10.1"]
)
def test_no_header_is_needed(read, text):
    table = read(text)
    assert numbers(table) == [X, Y]
    assert [column.heading for column in table.numeric] == ["", ""]


@pytest.mark.parametrize(
    "text",
    [
        *(f"{head}\n{body()}" for head in ["U (V),I (mA)", "U/V,I/mA", "U [V],I[mA]", "U（V）,I（mA）", "U_V,I_mA"]),
        *(f"{head}\n{body()}" for head in ["U in V,I / mA", "U,I\nV,mA", "Title\nU,I\n(V),(mA)", '"U\n(V)","I\n(mA)"']),
        "U (V)  I / mA\n" + body("{x}  {y}"),
        "U,I\n" + body("{x} V,{y}mA"),
    ],
)
def test_units(read, text):
    table = read(text)
    assert [(column.name, column.unit) for column in table.numeric] == [("U", "V"), ("I", "mA")]
    assert numbers(table) == [X, Y]


def test_headings_that_only_look_like_numbers_or_units(read):
    assert [(c.name, c.unit) for c in read("1/T,ln(p)\n" + body()).numeric] == [("1/T", ""), ("ln(p)", "")]
    assert [c.name for c in read("2θ,I\n" + body()).numeric] == ["2θ", "I"]


def test_a_heading_is_found_in_any_case_unless_case_tells_two_apart(read):
    table = read("t (s),T (K),Load\n" + body("{x},{y},{x}"))
    assert [table.find(name).letter for name in ("t", "T", "t(s)", " LOAD ")] == ["A", "B", "A", "C"]
    assert table.find("s") is None


def test_gaps_keep_the_rows_aligned(read):
    table = read("U,I\n1,\n2,3.9\n\n3,#N/A\n4,7.8\n,9\n6,12\n7\n")
    assert numbers(table) == [[1, 2, 3, 4, None, 6, 7], [None, 3.9, None, 7.8, 9, 12, None]]
    assert [table.line(reading) for reading in range(7)] == [2, 3, 5, 6, 7, 8, 9]


def test_lines_left_out_below_the_table_are_named(read):
    assert read("U,I\n" + body() + "Sum,30.1\n\nA note\n").notes[0].en.endswith(": 7, 9.")


@pytest.mark.parametrize("typo", ["2.l", "l.2", "n/a", "#DIV/0!", "2.1 mA", "inf", "1e999", "1_0", "2..1"])
@pytest.mark.parametrize("row", [0, 2, 4])
@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("head", ["Title\nU,I", "\n"])
def test_a_typo_is_named_wherever_it_stands(read, typo, row, column, head):
    rows = [[str(x), str(y)] for x, y in zip(X, Y, strict=True)]
    rows[row][column] = typo
    with pytest.raises(InputError, match=f"t.csv: line {row + 3}, column {'AB'[column]}") as caught:
        numbers(read(head + "\n" + "\n".join(map(",".join, rows))))
    assert typo in str(caught.value)


def test_a_mistyped_first_reading_is_no_title_even_before_an_empty_line(read):
    with pytest.raises(InputError, match="line 2, column A"):
        numbers(read("U,I\nO,0.1\n\n" + body()))


def test_a_second_table_is_not_run_together_with_the_first(read):
    with pytest.raises(InputError, match="has several tables"):
        numbers(read(f"U,I\n{body()}\nU,I\n{body()}"))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("1\t1,234\n2\t2,5\n3\t3,701", [1.234, 2.5, 3.701]),
        ("1\t1,234\n2\t0,370\n3\t3,701", [1.234, 0.37, 3.701]),
        ("0,5\t1,234\n1\t2,468\n1,5\t3,701", [1.234, 2.468, 3.701]),
        ("1;1,234\n2;2,468\n3;3,701", [1.234, 2.468, 3.701]),
        ('0.5,"1,234"\n1,"2,468"\n1.5,"3,701"', [1234, 2468, 3701]),
        ('1,"1,234"\n2,"1,002,468"\n3,"3,701.5"', [1234, 1002468, 3701.5]),
        ("0,5;1.234\n1;2.468\n1,5;3.701", [1234, 2468, 3701]),
        ("1;1.234\n2;2.468,5\n3;3.701", [1234, 2468.5, 3701]),
        ("1;1\u00a0234,5\n2;2\u202f468\n3;3'701.5", [1234.5, 2468, 3701.5]),
        ("1,1.234\n2,2.468\n3,3.701", [1.234, 2.468, 3.701]),
        ("1,7%\n2,12.5%\n3,110 %", [0.07, 0.125, 1.1]),
        ("1,−０．５\n2,1.2E-3\n3,+4", [-0.5, 0.0012, 4]),
    ],
)
def test_the_file_settles_what_a_mark_means(read, text, wanted):
    assert numbers(read(text))[1] == wanted


@pytest.mark.parametrize(
    "text",
    [
        "1\t1,234\n2\t2,468\n3\t3,701",
        '1,"1,234"\n2,"2,468"\n3,"3,701"',
        "1;1.625\n2;1,5\n3;1,75",
        "1;1,625\n2;1.5\n3;1.75",
        "1;1,002\n2;998\n3;750",
    ],
)
def test_a_mark_that_stays_in_doubt_is_refused(read, text):
    with pytest.raises(InputError, match=r"line 1, column B .* decimals or thousands"):
        numbers(read(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("U,I\n" + body(mark=","), "Line 2 has 3 cells .* semicolons"),
        (body().replace("6.2", "6,2"), "Line 3 has 3 cells"),
        (body("{x} {x} {y}").replace("3 3", "3  "), "Line 3 has 2 cells"),
        ("U,I\n" + body().replace("3,", '3,"'), "quotation mark in line 4"),
        ("", "no table of numbers"),
        ("U,I\n", "no table of numbers"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_the_encoding_is_found_unless_it_is_named(read, encoding):
    data = ("电压\t电流\n" + body("{x}\t{y}")).encode(encoding)
    assert [column.heading for column in read(data).numeric] == ["电压", "电流"]
    with pytest.raises(InputError, match="not utf-8 text"):
        read(data, "utf-8")
    assert [column.heading for column in read(data, encoding).numeric] == ["电压", "电流"]
    with pytest.raises(InputError, match="not a known encoding"):
        read(data, "base64")


def test_a_table_beyond_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 9)
    with pytest.raises(InputError, match="too large"):
        read(body())


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=3, max_size=12),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (";", "."), (" ", ".")]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_what_the_csv_module_writes_comes_back_to_the_last_bit(read, rows, locale, quoting, headed):
    text = io.StringIO()
    spelt = [[repr(value).replace(".", locale[1]) for value in row] for row in rows]
    csv.writer(text, delimiter=locale[0], quoting=quoting).writerows([["x", "y"]] * headed + spelt)
    try:
        assert numbers(read(text.getvalue())) == [list(column) for column in zip(*rows, strict=True)]
    except UsageError as asked:  # a last row may happen to equal the sums or the means of those above
        assert f"   {len(rows)} readings of" in asked.details[-1].en


@given(
    st.lists(st.lists(st.sampled_from([*'1,;\t "#.-%x', "2,5", "1,234", "Sum", "3 V", "\r"]), max_size=8), max_size=8)
)
def test_any_text_gives_a_table_or_a_clear_error(read, lines):
    try:
        table = read("\n".join(map("".join, lines)))
        assert len({len(column) for column in numbers(table)}) <= 1
    except InputError as error:
        assert "t.csv" in str(error)
