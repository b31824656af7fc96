"""Seeded readings of every awkward kind, and the comparison of a report's two editions cell by cell."""

import io
import math
import subprocess
import zlib

import ironcalc
import numpy as np
import openpyxl

from tests.reports.workbooks import degrees, lab_of
from xlfit.labs import example_report, load_lab
from xlfit.labs.labfile import BUILT_IN
from xlfit.labs.profile import Profile
from xlfit.labs.report import by_rows
from xlfit.reports import lay_out
from xlfit.reports.formulas.portable import Portable
from xlfit.reports.render import saved

# Labs of a teacher's own, for what no built-in lab has. Each takes the readings of `resistance`.
_OWN = """title = "own"
method = "{method}"
columns = [{{ symbol = "x" }}, {{ symbol = "y" }}]
fit = {{ {fit} }}
example.readings.x = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
example.readings.y = [2.03, 4.01, 6.05, 7.95, 9.90, 11.93, 14.05, 16.02, 18.10, 19.94, 22.07, 23.96]
"""
OWN_LABS = {
    "origin": _OWN.format(method="line", fit="origin = true"),
    "relative": _OWN.format(method="line", fit='sigma = "1/y"'),
    "cubic": _OWN.format(method="polynomial", fit='degree = 3, sigma = "auto"'),
    "known-sigma": _OWN.format(method="calibration", fit='sigma = "0.03+0.004*x", model = "auto"')
    + "example.samples = [[5.1, 5.2], [30], [0.1]]",
}
LABS = [name for name in BUILT_IN if name != "diprotic"] + list(OWN_LABS)
GENERAL_LABS = ("line", "curve", "regression", "calibration", "steel")
KINDS = ("example", "gaps", "gross", "two gross", "exact", "flat", "slip", "uneven", "bend", "runaway")
PROFILES = (
    None,
    Profile(alpha=0.05, outlier_rule="grubbs", outlier_alpha=0.1, digits=1, rounding="nearest", coverage=0.95),
    Profile(outlier_rule="3sigma", digits="auto", coverage=0.683, combine="separate"),
    Profile(outlier_rule="chauvenet", digits="auto", rounding="nearest", coverage=2),
    Profile(outlier_rule="none", digits=1),
)


def example(name, lang="en"):
    return example_report(lab_of(OWN_LABS[name]) if name in OWN_LABS else load_lab(name), lang)


def varied(name, kind, seed=0):
    """A lab's example with other readings in its last column. The language and the profile go round with the seed."""
    turn = LABS.index(name) + KINDS.index(kind) + seed
    rng = np.random.default_rng([zlib.crc32(f"{name} {kind}".encode()), seed])
    report = example(name, "zh" if turn % 3 == 0 else "en")
    entries = dict(report.entries)
    for key, cells in report.entries.items():
        if key.startswith("constant_") and len(cells) > 1 and kind != "example":
            entries[key] = (
                [cells[0]] * len(cells) if kind == "exact" else [cells[i] for i in rng.integers(0, 2, len(cells))]
            )
    for part in (part for part in report.lab.with_parts if part.columns):
        columns = [[degrees(cell) for cell in column] for column in report.readings_of(part)]
        columns[-1] = _readings(np.array(columns[0]), np.array(columns[-1]), kind, rng)
        entries[part.cells("data")] = by_rows(columns)
    report = report.filled(entries)
    profile = PROFILES[turn % len(PROFILES)]
    return report.with_profile(profile) if profile else report


def _readings(x, y, kind, rng):
    n, span = len(y), np.ptp(y)
    place = 10.0 ** math.floor(math.log10(span) - 4)
    position = (y - y.min()) / span
    new = y + rng.normal(0, 0.002 * span, n) * (kind != "example")
    rows = rng.permutation(n)
    match kind:
        case "gross" | "two gross" | "runaway":
            sizes = {"gross": [0.1], "two gross": [0.2, -0.06], "runaway": [0.3, -0.1, 0.03, -0.01, 0.003]}[kind]
            smooth = np.polyval(np.polyfit(x, y, 1), x) if kind == "runaway" else new
            new = smooth + rng.normal(0, 1e-4 * span, n)
            new[rows[: len(sizes)]] += span * np.array(sizes)
        case "exact":
            return [float(f"{value:.12g}") for value in round(y[0] / place) * place + 1000 * place * np.round(x, 6)]
        case "flat":
            new = y.mean() + rng.normal(0, 0.02 * span, n)
        case "slip":
            new[rows[0]] += 9 * span
        case "uneven":
            new = y + rng.normal(0, 0.05 * span, n) * (0.005 + position)
        case "bend":
            new += 0.2 * span * position**2
    cells = [float(f"{value:.12g}") for value in np.round(np.abs(new) / place) * place]
    if kind == "gaps":
        cells[rows[0]] = None
    return cells


def uncomputed(report):
    """The portable workbook with no stored value."""
    return saved(lay_out(report, Portable))


def page_of(data):
    """The values on a workbook's visible sheet, by row and column."""
    sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets[0]
    cells = (cell for row in sheet.iter_rows() for cell in row)
    return {(cell.row, cell.column): cell.value for cell in cells if cell.value not in (None, "")}


def differences(expected, found, digits=9):
    """The cells that differ: in any letter of a text, or within nine digits of a number.

    A number such as a residual may be a difference of readings, so it has nine digits only of the scatter's size.
    """
    numbers = sorted(abs(cell) for cell in expected.values() if isinstance(cell, float) and cell)
    noise = 10.0 ** -(digits + 3) * numbers[len(numbers) // 2] if numbers else 0

    def agree(one, other):
        if isinstance(one, int | float) and isinstance(other, int | float):
            return math.isclose(one, other, rel_tol=10.0**-digits, abs_tol=noise)
        return one == other

    places = sorted(expected.keys() | found.keys())
    return [
        (place, expected.get(place), found.get(place))
        for place in places
        if not agree(expected.get(place), found.get(place))
    ]


def in_ironcalc(path):
    """The same after IronCalc has."""
    computed = path.with_name(f"ironcalc-{path.name}")
    model = ironcalc.load_from_xlsx(str(path), "en", "UTC")
    model.evaluate()
    model.save_to_xlsx(str(computed))
    return computed.read_bytes()


def in_gnumeric(path):
    """The workbook's bytes after Gnumeric has worked out every formula."""
    computed = path.with_name(f"gnumeric-{path.name}")
    subprocess.run(["ssconvert", "--recalc", path, computed], check=True, capture_output=True, timeout=600)
    return computed.read_bytes()
