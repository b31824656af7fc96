"""`xlfit fit` with --method, --by and replicates side by side, against R and SciPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from xlfit.cli import main
from xlfit.export import picture
from xlfit.labs import named_cells
from xlfit.workbook import read_book

DATA = Path(__file__).parents[1] / "data/comparing"
ALBA = DATA / "s_alba.csv", "--model", "4pl"
PLATE = "c (mM),A1,A2,A3\n1,2.1,1.9,2.0\n2,3.9,,4.0\n3,6.2,5.9,6.0\n4,7.8,9.9,8.0\n5,10.1,9.9,10.0\n6,,12.2,12\n"
CELLS = np.genfromtxt(PLATE.splitlines()[1:], delimiter=",")
SOUND = np.delete(np.arange(18), [4, 10, 15])
LINE = stats.linregress(np.repeat(CELLS[:, 0], 3)[SOUND], CELLS[:, 1:].ravel()[SOUND])


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def fit(table, *words, status=0):
        if isinstance(table, str):
            Path("t.csv").write_text(table, encoding="utf-8")
        assert main(["fit", "t.csv" if isinstance(table, str) else str(table), *words]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in words else out + err

    return fit


@pytest.fixture
def drawn(monkeypatch):
    figures, draw = [], picture.draw
    monkeypatch.setattr(picture, "draw", lambda diagram: figures.append(draw(diagram)) or figures[-1])
    return figures


@pytest.mark.parametrize("by", ["herbicide", "C", "C2:C69"])
def test_groups(fit, by):
    result = fit(*ALBA, "--by", by, "--shared", "a,d", "--json")
    assert result["parameters"]["c (Bentazone)"]["value"] == pytest.approx(28.63, rel=1e-3)
    assert [result["compare_f"], result["compare_p"]] == pytest.approx([0.5876, 0.5588], rel=1e-3)


def test_groups_of_replicates_with_signs_or_numbers_as_labels(fit):
    rows = [(x, label, a * x + 0.1 * (x % 2), a * x) for label, a in (("+", 1), ("-", 3)) for x in range(5)]
    table = "x,drug,y1,y2\n" + "".join(",".join(map(str, row)) + "\n" for row in rows) + "9,,1,1\n"
    result = fit(table, "--x", "x", "--y", "C2:D12", "--by", "drug", "--json")
    assert [result["parameters"][f"b ({label})"]["value"] for label in "+-"] == pytest.approx([1, 3])
    assert result["gaps"] == [21, 22]
    table = "g,x,y\n" + "".join(f"{int(label == '+')},{x},{y}\n" for x, label, y, _ in rows)
    assert fit(table, "--by", "g", "--json")["parameters"]["b (0)"]["value"] == pytest.approx(3)


def test_each_group_has_its_own_colour_and_marker(fit, drawn):
    assert "c (Glyphosate) = 66.9 ± 6.0" in fit(*ALBA, "--by", "C", "--shared", "a,d", "--plot", "p.png")
    points = [bars.lines[0] for bars in drawn[0].axes[0].containers]
    assert [len(each.get_xdata()) for each in points] == [32, 36]
    assert len({each.get_marker() for each in points}) == len({each.get_color() for each in points}) == 2


def test_a_blank_stays_on_a_logarithmic_axis(fit, drawn):
    doses = [0, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000]
    table = "".join(f"{x},{100 / (1 + x / 8) + (-1) ** k}\n" for k, x in enumerate(doses))
    fit(table, "--model", "4pl", "--plot", "p.png")
    assert drawn[0].axes[0].get_xscale() == "symlog"
    assert drawn[0].axes[0].get_xlim()[0] <= 0


@pytest.mark.parametrize(
    ("name", "method", "expected"),
    [
        ("phones", "mm", [-52.4235, 1.100957]),
        ("creatinine", "passing-bablok", [-0.1171729, 1.0880089]),
        ("creatinine", "weighted-deming", [-0.1254945, 1.1119563]),
        ("creatinine", "bland-altman", [0.007685, -0.298894, 0.314264]),
    ],
)
def test_methods(fit, drawn, name, method, expected):
    result = fit(DATA / f"{name}.csv", "--method", method, "--json", "--plot", "p.svg")
    assert [each["value"] for each in result["parameters"].values()] == pytest.approx(expected, abs=2e-4)
    names = [text.get_text() for text in drawn[0].legends[0].texts]
    assert ("no weight" if method == "mm" else "y = x") in names
    assert "结果" in fit(DATA / f"{name}.csv", "--method", method, "--lang", "zh")


def test_an_open_interval_and_the_options_of_a_method(fit):
    table = "1,2.1\n2,3.9\n3,6.2\n"
    assert fit(table, "--method", "theil-sen", "--json")["parameters"]["b"]["interval"] == [None, None]
    slope = fit(table, "--method", "deming", "--ratio", "1e12", "--alpha", "0.1", "--json")["parameters"]["b"]
    assert slope["value"] == pytest.approx(2.05)
    assert slope["interval"][1] == pytest.approx(2.05 + stats.t.isf(0.05, 1) * slope["sd"])
    assert "too narrow" in fit(PLATE, "--y", "B2:D7", "--method", "deming")


@pytest.mark.parametrize(
    ("words", "status", "says"),
    [
        ("--shared a", 2, "--shared does not go with a plain fit"),
        ("--method mm --ratio 2", 2, "--ratio does not go with --method mm"),
        ("--method mm --model poly2", 2, "--model"),
        ("--by C -o r.xlsx", 2, "--output does not go with --by"),
        ("--by C --shared k", 1, "the parameters are a, b"),
        ("--by weed", 2, "does not name one column"),
        ("--method deming --ratio=-1 --x A2:A69 --y B2:B69", 1, "--ratio must be greater"),
        ("--method deming --x A2:A69 --y B2:B69", 1, "does not clearly rise"),
    ],
)
def test_refusals(fit, words, status, says):
    assert says in fit(ALBA[0], *words.split(), status=status)


@pytest.mark.parametrize("across", [False, True])
def test_replicates(fit, across):
    rows = [line.split(",") for line in PLATE.splitlines()]
    table = "\n".join(map(",".join, zip(*rows, strict=True))) if across else PLATE
    cells = ["--x", "B1:G1", "--y", "B2:G4"] if across else ["--y", "B2:D7"]
    result = fit(table, *cells, "--json", "-o", "r.xlsx")
    assert [result["slope"], result["slope_sd"]] == pytest.approx([LINE.slope, LINE.stderr])
    assert result["rejected_points"] == [{"row": 11, "line": None if across else 5, "x": 4, "y": 9.9}]
    assert (result["gaps"], result["y"], result["ranges"]["y"]) == ([5, 16], "A1…A3", cells[-1])
    assert main(["new", "line", "--data", "t.csv", *cells, "-o", "n.xlsx"]) == 0
    for name in ("r.xlsx", "n.xlsx"):
        results = named_cells(read_book(Path(name).read_bytes()), "result")
        assert results == pytest.approx([LINE.intercept, LINE.slope])


def test_a_faulty_replicate_is_named(fit):
    assert "line 4, column C" in fit(PLATE.replace("5.9", "5.g"), "--y", "B2:D7", status=1)
    assert "one unit" in fit(PLATE.replace("A1,A2", "A1 (V),A2 (mV)"), "--y", "B2:D7", status=1)
