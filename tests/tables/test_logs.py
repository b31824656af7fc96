"""What a log says of itself: how its times are written, its units, and the names of its values."""

from datetime import time
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.reports.workbooks import Shown
from xlfit.tables import read_table, x_and_y

T, Y = [0, 1, 2, 3, 4, 5], [20.03, 20.43, 21.04, 21.46, 21.96, 22.49]
SLOPE = stats.linregress(T, Y).slope
DAY = 86400


def lines(pattern, x=T):
    return "".join(pattern.format(x=a, y=b, comma=str(b).replace(".", ",")) + "\n" for a, b in zip(x, Y, strict=True))


def numbers(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "log.txt"
    path.write_text(text, encoding="utf-8")
    [x], y = x_and_y(read_table(path))
    return x.numbers(), y.numbers()


# Times

HALF_MINUTES = ["00:00", "00:30", "01:00", "01:30", "02:00", "02:30"]


@pytest.mark.parametrize(
    ("heading", "seconds"),
    [
        *(
            (heading, 30)
            for heading in ("Time (mm:ss)", "t [m:ss]", "MM:SS", "t/min:sec", "时间（分：秒）", "t,A\nmm:ss")
        ),
        *((heading, 30) for heading in ("Time (min)", "t/s", "mm:ss,A\nTime")),
        *((heading, 1800) for heading in ("Time", "Time (hh:mm)", "Time (hh:mm:ss)", "t (h:min:s)", "时间(时:分:秒)")),
    ],
)
def test_the_heading_says_how_times_are_written(fit, heading, seconds):
    result = fit(f"{heading},A\n" + lines("{x},{y}", HALF_MINUTES))
    assert result["slope"] == pytest.approx(SLOPE * DAY / seconds)


@given(st.integers(1, 3599), st.lists(st.integers(1, 3000), min_size=3, max_size=8))
def test_a_timer_that_gains_its_hours(tmp_path_factory, before, steps):
    seconds = [0, max(before, 120), *(3600 + np.cumsum(steps) % 3600 // 60).tolist()]
    seconds = sorted(set(seconds))
    times = [f"{s // 60}:{s % 60:02}" if s < 3600 else f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds]
    x, _ = numbers(tmp_path_factory, "Time\tA\n" + "".join(f"{when}\t{n}\n" for n, when in enumerate(times)))
    assert x * DAY == pytest.approx(seconds)


def test_a_clock_that_leaves_out_its_zero_seconds_stays_a_clock(fit):
    times = ["10:00", "10:00:30", "10:01", "10:01:30", "10:02", "10:02:30"]
    assert fit("Time,A\n" + lines("{x},{y}", times))["slope"] == pytest.approx(SLOPE * DAY / 30)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["58:00", "58:30", "59:00", "59:30", "00:00", "00:30"], 'line 6, column A (mm:ss) is "00:00": the minutes'),
        (["22:00", "22:30", "23:00", "23:30", "24:00:00", "24:30:00"], "has taken minutes and seconds for hours"),
    ],
)
def test_minutes_that_are_refused(fit, times, cause):
    assert cause in fit("mm:ss,A\n" + lines("{x},{y}", times), "", status=1)


@pytest.mark.parametrize("code", ["h:mm", "mm:ss"])
def test_minutes_in_a_workbook_are_read_as_they_show(run, code):
    book = openpyxl.Workbook()
    book.active.append(["Time (mm:ss)", "A"])
    for count, y in enumerate(Y):
        parts = divmod(30 * count, 60)
        book.active.append([time(*parts) if code == "h:mm" else time(0, *parts), y])
        book.active.cell(count + 2, 1).number_format = code
    book.save("t.xlsx")
    assert run("fit t.xlsx --outliers none --json")["slope"] == pytest.approx(SLOPE * DAY / 30)


@pytest.mark.parametrize(("pattern", "unit"), [("0:00:0{x}", "second"), ("0:0{x}:01", "minute"), ("{x}:00:01", "hour")])
def test_the_slope_is_also_given_in_a_unit_of_time_that_suits(fit, pattern, unit):
    # SciPy's slope is 0.494571, and its standard error 0.011234, which is rounded up.
    said = fit("Time,T (K)\n" + lines(pattern + ",{y}") + pattern.format(x=6) + ",\n", "")
    assert f"The slope is (0.495 ± 0.012) K per {unit}." in said


def test_a_report_takes_clock_times_in_the_labs_own_unit(run):
    Path("t.csv").write_text("t (mm:ss),A\n" + lines("{x},{y}", HALF_MINUTES))
    Path("lab.toml").write_text('title = "Decay"\ncolumns = [{symbol = "t", unit = "s"}, {symbol = "A"}]')
    run("new lab.toml --data t.csv")
    assert Shown(Path("lab.xlsx").read_bytes())["data"][::2] == pytest.approx([0, 30, 60, 90, 120, 150])


@pytest.mark.parametrize("options", ["--x Time --y A1", "--x A2:A10 --y C2:C10"])
def test_a_row_with_no_y_is_a_gap_whatever_its_time(fit, options):
    result = fit("Time\tT\tA1\n" + lines("{x}:00:22\t30\t{y}") + "0:00:00\n" * 3, f"{options} --json")
    assert (result["slope"], result["gaps"]) == (pytest.approx(24 * SLOPE), [7, 8, 9])


# Units

VOLTS = [1.56, 1.32, 1.08, 0.84, 0.597, 0.361]


def metered(pattern, units=("V", "mV")):
    shown = [(volts, units[0]) if volts > 1 else (round(1000 * volts), units[1]) for volts in VOLTS]
    return "".join(pattern.format(t=t, value=value, unit=unit) + "\n" for t, (value, unit) in enumerate(shown))


@pytest.mark.parametrize(
    "text",
    [
        "t,mode,value,unit\n" + metered("{t},DC,{value},{unit}"),
        "t,U,range\n" + metered("{t},{value},{unit}", ("V DC", "mV DC")),
        "t,U,单位\n" + metered("{t},{value},{unit}", ("伏", "毫伏")),
        "t,U,range\n" + metered("{t},{value},{unit}") + "6,,OL\n",
        "t,unit,U,unit\n" + metered("{t},s,{value},{unit}"),
        metered("{t} {value} {unit}"),
        "t,U\n" + metered("{t},{value} {unit}"),
    ],
)
def test_a_prefix_that_changes_is_converted(fit, text):
    result = fit(text)
    assert result["slope"] == pytest.approx(stats.linregress(T, VOLTS).slope)
    assert "converted to" in result["notes"][-1]


@pytest.mark.parametrize(
    "text",
    [
        "t,unit,value\n" + metered("{t},{unit},{value}"),
        "t,value,mode,unit\n" + metered("{t},{value},hold,{unit}"),
        "t,value,unit\n" + metered("{t},{value},{unit}", ("V", "mA")),
        "t,value,unit\n" + metered("{t},{value},{unit}", ("V", "")),
        "t,value\n" + metered("{t},{value} {unit}", ("°C", "°F")),
    ],
)
def test_any_other_change_of_unit_is_refused_at_its_line(fit, text):
    said = fit(text, "", status=1)
    assert "line 5, column" in said
    assert "the unit changes there" in said


def test_labels_that_look_like_units_change_nothing(fit):
    assert fit("t,y,group\n" + lines("{x},{y},A").replace("A\n", "C\n", 3))["slope"] == pytest.approx(SLOPE)


@given(st.lists(st.sampled_from(["μA", "mA", "A"]), min_size=4, max_size=8), st.sampled_from([1, 300]))
def test_any_prefixes_give_the_same_currents(tmp_path_factory, units, repeats):
    units, amperes = units * repeats, {"μA": 1e-6, "mA": 1e-3, "A": 1}
    _, y = numbers(tmp_path_factory, "t,I,unit\n" + "".join(f"{t},7,{unit}\n" for t, unit in enumerate(units)))
    assert y * max(map(amperes.get, units)) == pytest.approx([7 * amperes[unit] for unit in units])


# Serial monitors and instruments


@pytest.mark.parametrize(
    "pattern",
    [
        "t:{x},Temp:{y}",
        "t:{x}\tTemp:{y}",
        "t:{x} Temp:{y}",
        "t: {x} s, Temp: {y} °C",
        "t = {x}; Temp = {comma}",
        "09:41:1{x}.204 -> t:{x},Temp:{y}",
    ],
)
def test_named_values(fit, pattern):
    result = fit("Starting\n" + lines(pattern))
    assert (result["x"][0], result["y"][:4], result["slope"]) == ("t", "Temp", pytest.approx(SLOPE))


def test_named_values_are_matched_by_name_and_a_fault_by_its_line(fit):
    text = lines("t:{x},Temp:{y}")
    assert fit(text.replace("t:2,Temp:21.04", "Temp:21.04,t:2"))["slope"] == pytest.approx(SLOPE)
    assert 'line 3, column B (Temp) is "ovf"' in fit(text.replace("21.04", "ovf"), "", status=1)
    assert "left out as notes or totals: 3." in fit(text.replace("t:2,Temp:21.04", "mp:21.04"), "")


@pytest.mark.parametrize("separator", [",", "\t", " ", ", ", ";"])
def test_a_time_stamp_and_an_arrow(fit, separator):
    text = "09:41:09.100 -> ms,T,light\n".replace(",", separator)
    text += lines("09:41:1{x}.204 -> " + separator.join(["{x}000", "{y}", "50{x}"]))
    assert "B “ms”, C “T”, D “light”" in fit(text, "", status=2)
    assert fit(text, "--x ms --y T --json")["slope"] == pytest.approx(SLOPE / 1000)
    assert fit(text, "--x A --y T --json")["slope"] == pytest.approx(SLOPE * DAY)


@pytest.mark.parametrize("value", ["{y}", "Temp: {y}"])
def test_one_stamped_value_is_fitted_against_its_time(fit, value):
    assert fit(lines("09:41:1{x}.204 -> " + value))["slope"] == pytest.approx(SLOPE * DAY)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("count", [1, 3, 41])
def test_nul_characters_in_a_header(fit, encoding, count):
    text = "Spectrometer: X1" + "\0" * count + "\r\nWave;T (°C)\r\n" + lines("{x};{y}")
    assert fit(text.encode(encoding))["slope"] == pytest.approx(SLOPE)


def test_nul_characters_never_join_two_numbers(fit):
    assert "line 4, column B" in fit("t,T\n" + lines("{x},{y}").replace("21.04", "21.\0\0\0\0" + "4"), "", status=1)


def test_decimal_commas_with_a_comma_and_a_space_between_the_cells(fit):
    assert fit("##FIRSTX= 400,10\n##XYPOINTS= (XY..XY)\n" + lines("40{x},10, {comma}"))["slope"] == pytest.approx(SLOPE)


@pytest.mark.parametrize(
    "row",
    [
        *("A1,NTC,,Undetermined", "A1,NTC,-,Undetermined", "A1,NTC,N/A,No Ct", "A1,NTC,OVER,OVER"),
        *("A1,NTC,Blank,Undetermined", "A1,NTC,Control,n.d."),
    ],
)
@pytest.mark.parametrize("count", [1, 12])
def test_a_word_among_the_readings_is_no_heading(fit, row, count):
    result = fit("Well,Task,Quantity,CT\n" + f"{row}\n" * count + lines("B{x},STANDARD,{x},{y}"))
    assert (result["x"], result["y"], result["slope"]) == ("Quantity", "CT", pytest.approx(SLOPE))


def test_headings_show_that_every_comma_parts_two_cells(fit):
    assert "3 columns of numbers" in fit("a,b,c\n" + lines("{x},{x}0, {x}00"), "", status=2)


def test_a_header_of_named_values_is_no_log(fit):
    assert fit("Gain: 1, Offset: 2\n" * 9 + lines("{x},{y}"))["slope"] == pytest.approx(SLOPE)


def test_stamped_messages_before_the_readings(fit):
    assert fit("09:41:09.1 -> DHT22 test\n" + lines("09:41:1{x}.2 -> {x},{y}"))["slope"] == pytest.approx(SLOPE)


def test_words_beside_an_x_do_not_end_the_table(fit):
    text = "t,A1,A2\n" + lines("{x},{y},{y}").replace("21.46,21.46", "OVER,OVER")
    assert 'line 5, column B (A1) is "OVER"' in fit(text, "--x t --y A1", status=1)


def test_replicates_side_by_side_are_a_point_each(fit):
    assert "from 12 readings" in fit("c,a,b\n" + lines("{x},{y},{y}"), "--x A2:A7 --y B2:C7")


def test_a_running_number_beside_a_clock_is_not_taken_for_x(fit):
    assert "A “Time”, B “No.”, C “U”" in fit("Time,No.,U\n" + lines("10:0{x}:00,{x},{y}"), "", status=2)
    assert fit("No.,U\n" + lines("{x},{y}"))["x"] == "No."
