"""No row is left out for its numbers. `xlfit fit` and `xlfit new --data` ask, and ask alike."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.reports.workbooks import Shown
from xlfit.errors import UsageError
from xlfit.tables import read_table

TWO_RUNS = [1, 2, 3, 4, 5] * 2, [2.1, 3.9, 6.1, 8.0, 10.1, 2.5, 4.9, 7.6, 10.0, 12.4]
IN_DOUBT = {
    "a reading that equals the sums": ([10, 20, 30, 40, 100], [5, 10, 16, 19, 50], 4),
    "a check standard at the means": ([1, 2, 3, 4, 5, 3], [0.101, 0.199, 0.302, 0.398, 0.5, 0.3], 5),
    "two runs": (*TWO_RUNS, 5),
}


def text(*columns, head="U,I"):
    return "\n".join([head, *(",".join(map(str, row)) for row in zip(*columns, strict=True))]) + "\n"


def offers(said):
    return [line.split("   ")[0].strip() for line in said.splitlines() if line.startswith("  --")]


@pytest.mark.parametrize(("x", "y", "count"), IN_DOUBT.values(), ids=IN_DOUBT)
def test_both_commands_offer_both_readings(fit, run, x, y, count):
    said = fit(text(x, y), "", status=2)
    assert f"line {count + 2} of the file" in said
    assert run("new resistance --data t.csv", status=2) == said
    first, *_, whole = offers(said)
    for options, n in ((first, count), (whole, len(x))):
        result = fit(text(x, y), f"{options} --json")
        assert (result["n"], result["slope"]) == (n, pytest.approx(stats.linregress(x[:n], y[:n]).slope))
        run(f"new resistance --data t.csv {options} --force")
        assert Shown(Path("resistance.xlsx").read_bytes())["data"][1::2] == y[:n]


def test_a_wider_table_is_offered_as_ranges_that_keep_their_headings(run):
    x, y = TWO_RUNS
    Path("t.csv").write_text(text(x, y, y, head="m/kg,s1/cm,s2/cm"))
    assert offers(run("new young --data t.csv", status=2)) == ["--range A2:C6", "--range A7:C11", "--range A2:C11"]
    assert "s1 ← s1/cm × 10" in run("new young --data t.csv --range A7:C11")


def test_a_fit_asks_for_its_columns_before_its_rows(fit):
    table = text(range(1, 11), *TWO_RUNS, head="No.,U,I")
    assert "Choose two with --x and --y" in fit(table, "", status=2)
    assert offers(fit(table, "--x U --y I", status=2))[0] == "--x B2:B6 --y C2:C6"


def test_a_further_column_hides_no_second_run_from_a_report(run):
    Path("t.csv").write_text(text(*TWO_RUNS, [20.1, 20.2] * 5, head="U,I,T"))
    assert "line 7 of the file" in run("fit t.csv --x U --y I", status=2)
    assert "line 7 of the file" in run("new resistance --data t.csv", status=2)


def test_an_offer_keeps_a_calibrations_samples(run):
    Path("t.csv").write_text(text(*TWO_RUNS, [5.1, 5.2, 5.0, *[""] * 7], head="x,y,Sample 1"))
    assert offers(run("new calibration --data t.csv", status=2))[0] == "--range A2:C6"


def test_an_offer_that_spans_a_remark_works(fit):
    table = text(*TWO_RUNS).replace("\n1,2.5", "\nsecond wire\n1,2.5")
    assert [fit(table, f"{options} --json")["n"] for options in offers(fit(table, "", status=2))] == [5, 5, 10]


@pytest.mark.parametrize(
    "table",
    [
        text([1, 2, 3, 4, 5, 2], [2.1, 3.9, 6.1, 8.0, 9.9, 4.1]),
        text(
            ["Std 1", "Std 2", "Std 3", "Std 4", "Std 5", "Blank"],
            [1, 2, 3, 4, 5, 0],
            [2, 4, 6.1, 8, 9.9, 0],
            head="S,U,I",
        ),
        "U,I\n1,1\n1,1.01\n\n2,4\n2,4.01\n\n3,9\n3,9.01\n",
    ],
    ids=["a repeated standard", "a blank at the end", "replicates in groups on a curve"],
)
def test_readings_that_raise_no_doubt(fit, table):
    assert fit(table)["n"] == 6


@given(
    st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=4, max_size=9),
    st.sampled_from([np.sum, np.mean, np.std, np.max]),
    st.lists(st.sampled_from(["\n", "\n", "\n", "\n\n", "\n\n\n"]), min_size=10, max_size=10),
)
def test_no_row_of_numbers_is_ever_dropped(tmp_path_factory, rows, summary, ends):
    rows = [*map(list, rows), summary(rows, axis=0).tolist()]
    path = tmp_path_factory.getbasetemp() / "doubts.csv"
    path.write_text("x,y\n" + "".join(f"{x},{y}{end}" for (x, y), end in zip(rows, ends, strict=False)))
    try:
        table = read_table(path)
    except UsageError as error:
        assert f"   {len(rows)} readings of" in error.details[-1].en
    else:
        assert np.column_stack([column.numbers() for column in table.columns]).tolist() == rows
