import io
import re

import numpy as np
import openpyxl
import pytest

from tests.reports import oracle
from tests.reports.workbooks import Shown, cells, example, readings
from xlfit.cli import main
from xlfit.labs import BUILT_IN

VOLTAGE, CURRENT = readings("resistance")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def new(tmp_path):
    """Run the command, on a table with this heading and these columns if given, and show the workbook."""

    def run(*arguments, heading=None, columns=(), status=0):
        if columns:
            rows = [",".join("" if cell is None else str(cell) for cell in row) for row in zip(*columns, strict=True)]
            (tmp_path / "table.csv").write_text("\n".join([heading, *rows] if heading else rows), encoding="utf-8")
            arguments += ("--data", "table.csv")
        assert main(["new", *arguments, "-o", "out.xlsx"]) == status
        assert (tmp_path / "out.xlsx").exists() == (status == 0)
        return None if status else Shown((tmp_path / "out.xlsx").read_bytes())

    return run


def test_without_a_lab_it_lists_them(capsys):
    assert main(["new", "--lang", "zh"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines if line.startswith(" ")] == list(BUILT_IN)
    assert lines[lines.index("电学") + 1].split() == ["resistance", "伏安法测电阻"]


def test_it_names_the_workbook_for_the_lab_and_prints_the_result(tmp_path, capsys):
    assert main(["new", "resistance"]) == 0
    assert (
        capsys.readouterr().out
        == "Wrote resistance.xlsx\nResistance Rx = (501.1 ± 2.8) Ω (k = 1, relative uncertainty 0.56 %)\n"
        "Reading No. 6 is rejected as a gross error.\n"
    )
    assert Shown((tmp_path / "resistance.xlsx").read_bytes())["result"] == [pytest.approx(501.1161223)]


def test_a_filled_in_workbook_is_replaced_only_with_force(tmp_path, capsys):
    path = tmp_path / "pendulum.xlsx"
    assert main(["new", "pendulum", "--blank"]) == main(["new", "pendulum", "--blank"]) == 0
    book = openpyxl.load_workbook(path)
    cells(book, "data")[0].value = 0.5
    book.save(path)
    work = path.read_bytes()
    assert main(["new", "pendulum", "--blank"]) == 1
    assert "--force" in capsys.readouterr().err
    assert path.read_bytes() == work
    assert main(["new", "pendulum", "--blank", "--force"]) == 0
    assert Shown(path.read_bytes())["data"] == []


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["missing.toml"], "missing.toml"),
        (["line", "--profile", "missing.toml"], "missing.toml"),
        (["line", "--data", "missing.csv"], "missing.csv"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, capsys, arguments, said):
    assert main(["new", *arguments]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert re.search(said, line)
    assert not list(tmp_path.iterdir())


def test_an_unknown_lab_or_another_ending_is_wrong_usage(new, capsys):
    assert main(["new", "line", "-o", "report.csv"]) == 2
    assert "must end in .xlsx" in capsys.readouterr().err
    new("resistence", status=2)
    assert re.search("no lab resistence.*resistance", capsys.readouterr().err)


@pytest.mark.parametrize(("name", "lang"), [("resistance", "zh"), ("steel", "en"), ("qsar", "en"), ("line", "en")])
def test_readings_come_from_an_earlier_report(new, tmp_path, name, lang):
    (tmp_path / "earlier.xlsx").write_bytes(example(name, lang, exercise=True).data)
    assert new(name, "--data", "earlier.xlsx")["result"] == example(name)["result"]


def test_a_profile_and_a_lab_file(new, tmp_path):
    (tmp_path / "course.toml").write_text("digits = 1")
    (tmp_path / "mine.toml").write_text('title = "Mine"\ncolumns = [{symbol = "p"}, {symbol = "q"}]')
    shown = new("mine.toml", "--profile", "course.toml", heading="q,p", columns=[CURRENT, VOLTAGE])
    assert "2.00 ± 0.02" in shown.values


@pytest.mark.parametrize(
    ("heading", "columns"),
    [
        (None, [VOLTAGE, CURRENT]),
        ("I (mA),U (V)", [CURRENT, VOLTAGE]),
        ("电流,电压", [CURRENT, VOLTAGE]),
        ("Strom / mA,Spannung / V", [CURRENT, VOLTAGE]),
        ("second (milliamps),first [Volts]", [CURRENT, VOLTAGE]),
        ("甲(毫安),乙（伏）", [CURRENT, VOLTAGE]),
        ("U (V),I (MA)", [VOLTAGE, CURRENT]),
        ("V,mA", [VOLTAGE, CURRENT]),
        ("No.,first,second", [range(1, 12), VOLTAGE, CURRENT]),
        ("T,i,u", [[20] * 11, CURRENT, VOLTAGE]),
    ],
)
def test_columns_are_found_by_heading_unit_or_order(new, heading, columns):
    shown = new("resistance", heading=heading, columns=columns)
    assert shown["data"] == example("resistance")["data"]
    assert "109.25" not in shown.values


@pytest.mark.parametrize(
    ("lab", "heading", "columns", "said"),
    [
        ("resistance", "U (V),I (Ω)", [VOLTAGE, CURRENT], "is in Ω, but the lab takes I in mA"),
        ("photoelectric", "ν/THz,U/V", [CURRENT[1:], VOLTAGE[1:]], "ν/THz is (in THz, but|not λ)"),
        ("photoelectric", "频率/10^14Hz,U/V", [CURRENT[1:], VOLTAGE[1:]], "Hz is (in 10.*, but|not λ)"),
        ("photoelectric", "ν,U", [CURRENT[1:], VOLTAGE[1:]], "ν is not λ"),
        ("pendulum", "L,T^2", [VOLTAGE, CURRENT], "is not T itself"),
        ("pendulum", "L/m,50 swings/s", [VOLTAGE, CURRENT], "is not T itself"),
        ("density", "a,b", [VOLTAGE, CURRENT], "needs the columns m, d, h"),
        ("resistance", "a,b,c", [VOLTAGE, CURRENT, CURRENT], "needs the columns U, I, .* a, b, c"),
        ("resistance", None, [range(1, 12), CURRENT, CURRENT], "needs the columns"),
        ("resistance", "No.,U,I", [range(1, 12), VOLTAGE, [None] * 11], "needs the columns U, I"),
        ("young", "m,s", [VOLTAGE, CURRENT], "needs the columns m, s1, s2"),
        ("pendulum", "L,T", [[1, -2, 3], [1, 2, 3]], "line 3, column A.* is -2"),
        ("line", "x,y", [[1, 2, 3, 4], [1, "2.0l", 3, 4]], "line 3, column B"),
        ("line", "x,y", [range(10_001)] * 2, "at most 10000 rows"),
    ],
)
def test_a_table_that_does_not_suit_the_lab_is_refused(new, capsys, lab, heading, columns, said):
    new(lab, heading=heading, columns=columns, status=1)
    assert re.search(said, capsys.readouterr().err)


@pytest.mark.parametrize(
    ("lab", "heading", "factors"),
    [
        ("resistance", "U (V),I (A)", [1, 0.001]),
        ("resistance", "U(毫伏),I(安)", [1000, 0.001]),
        ("resistance", "volts,amps", [1, 0.001]),
        ("pendulum", "length_centimetres,T", [100, 1]),
        ("pendulum", "cm,s", [100, 1]),
        ("pendulum", "L/mm,50T/s", [1000, 50]),
        ("pendulum", "L,T×20", [1, 20]),
    ],
)
def test_another_multiple_of_the_unit_or_the_quantity_is_converted(new, capsys, lab, heading, factors):
    columns = np.round(np.array(readings(lab)) * np.array(factors)[:, None], 9)
    assert new(lab, heading=heading, columns=columns.tolist())["data"] == example(lab)["data"]
    assert " × " in capsys.readouterr().out


@pytest.mark.parametrize(("heading", "unit"), [("sigma_y", 1), ("u(I)/µA", 1000), ("不确定度", 1), ("yerr", 1)])
def test_a_column_of_uncertainties_gives_weights_and_error_bars(new, heading, unit):
    sigma = 0.2 + np.array(VOLTAGE) / 20
    shown = new("line", heading=f"{heading},U/V,I/mA", columns=[unit * sigma, VOLTAGE, CURRENT])
    coef, cov = np.polyfit(VOLTAGE, CURRENT, 1, w=1 / sigma, cov="unscaled")
    assert shown["result"] + shown["result_sd"] == pytest.approx([*coef[::-1], *np.sqrt(np.diag(cov))[::-1]])
    assert shown.book.worksheets[0]._charts[0].series[0].errBars


def test_ranges_choose_the_readings(new, tmp_path):
    rows = [["U", *VOLTAGE], ["T", *[20] * 11], ["I", *CURRENT]]
    (tmp_path / "rows.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    shown = new("resistance", "--data", "rows.csv", "--x", "B1:L1", "--y", "B3:L3")
    assert shown["result"] == example("resistance")["result"]
    assert new("line", "--force", "--data", "rows.csv", "--x", "B1:L1", "--y", "B3:L3", "--sigma", "0.5")["result_sd"][
        1
    ] == pytest.approx(0.5 / 110**0.5)


def test_a_calibration_takes_as_many_samples_and_replicates_as_the_table_brings(new):
    x, y = readings("calibration")
    samples = [[0.01 * n + 0.001 * k for k in range(8)] + [None] for n in range(1, 36)]
    shown = new(
        "calibration", heading=",".join(["x", "y", *(f"Sample {n}a" for n in range(35))]), columns=[x, y, *samples]
    )
    slope, intercept = np.polyfit(x, y, 1)
    assert shown["result"] == pytest.approx([(np.mean(sample[:8]) - intercept) / slope for sample in samples])
    assert shown["sample_names"][34] == "Sample 34a"


def test_a_direct_lab_takes_a_column_for_each_quantity(new):
    columns = [[0.05, None, None], [1.2, 1.21, 1.19], [40.1, 40.0, None]]
    shown = new("density", heading="m/kg,d/cm,h", columns=columns)
    values, sds = oracle.density(mass=[50], diameters=[12, 12.1, 11.9], heights=[40.1, 40])
    assert shown["result"] + shown["result_sd"] == pytest.approx(values + sds)


def test_more_rows_get_room_but_no_more_calls(new):
    def calls(shown):
        book = openpyxl.load_workbook(io.BytesIO(shown.data))
        return sum(str(value).count("LSQ_") for sheet in book for row in sheet.values for value in row)

    x = np.arange(200.0)
    y = 2 * x + np.random.default_rng(0).normal(size=200)
    shown = new("resistance", heading="U,I", columns=[x, y])
    assert len(shown["data"]) == 400
    assert shown["result"] == pytest.approx(oracle.resistance(x, y)[0])
    assert calls(shown) == calls(example("resistance"))


@pytest.mark.parametrize("count", [1, 5])
def test_a_regression_takes_as_many_variables_as_the_table_has(new, count):
    x = np.random.default_rng(count).normal(size=(count, 25))
    y = x.sum(axis=0) + np.sin(np.arange(25)) / 10
    shown = new("regression", heading=",".join(["y", *"abcde"[:count]]), columns=[y, *x])
    assert shown["result"] == pytest.approx(oracle.regression(*x, y)[0])


def test_the_textbooks_order_of_the_qsar_table(new):
    pi, sigma, activity = readings("qsar")
    shown = new("qsar", heading="meta,para,log1/C,pi,sigma", columns=[["H"] * 22, ["F"] * 22, activity, pi, sigma])
    assert shown["result"] == example("qsar")["result"]
    assert shown["labels"][0] == "H, F"


def test_a_general_lab_takes_names_and_units_from_the_headings_as_text(new):
    shown = new("line", heading="=1+1 (V),Current (mA)", columns=[VOLTAGE, CURRENT])
    assert shown["column_names"] == ["=1+1", "Current"]
    assert "(1.996 ± 0.012) mA/V" in shown.values


def test_the_examples_other_readings_never_mix_with_real_ones(new):
    shown = new("young", heading="m,s1,s2", columns=readings("young"))
    assert shown["result"] == []
    assert "Diameter of the wire d" in shown.summary


@pytest.mark.parametrize(
    ("lab", "heading", "others"),
    [
        ("young", "m,s1,s2,d (mm),L,D,K", [[0.601, 0.598, 0.603, 0.599, 0.602, 0.597], [850], [1500], [70]]),
        ("calibration", "x,y,Sample 1,Sample 2,样品 3", [[0.184, 0.187, 0.183], [0.012, 0.014, 0.011], [0.452, 0.455]]),
    ],
)
def test_further_columns_supply_them(new, lab, heading, others):
    columns = readings(lab)
    columns += [values + [None] * (len(columns[0]) - len(values)) for values in others]
    assert new(lab, heading=heading, columns=columns)["result"] == example(lab)["result"]


def test_an_exercise_on_a_table_in_another_encoding(new, tmp_path):
    (tmp_path / "gbk.csv").write_text("电压,电流\n1,2\n2,4.1\n3,5.9\n", encoding="gbk")
    shown = new("resistance", "--exercise", "--data", "gbk.csv", "--encoding", "gbk")
    assert (shown["data"], shown["answer_slope"], shown["result"]) == ([1, 2, 2, 4.1, 3, 5.9], [], [])


def test_a_slip_in_the_first_reading_does_not_lose_the_headings_units(new):
    length, period = readings("pendulum")
    shown = new("pendulum", heading="L/cm,T/s", columns=[["about 40", *(round(100 * x) for x in length[1:])], period])
    assert shown["result"] == pytest.approx(oracle.pendulum(np.array(length[1:]), np.array(period[1:]))[0])


def test_a_regression_is_weighted_by_sigma_y_but_takes_a_plain_sigma_as_a_variable(new):
    pi, sigma, activity = readings("qsar")
    doubt = 0.3 + np.array(pi) / 10
    shown = new("regression", heading="pi,sigma,sigma_y,y", columns=[pi, sigma, doubt, activity])
    design = np.column_stack([np.ones(22), pi, sigma]) / doubt[:, None]
    assert shown["result"] == pytest.approx(np.linalg.lstsq(design, activity / doubt)[0])
