"""The portable edition shows what the add-in's edition shows: every number to nine digits, and every word.

The add-in's edition is held to SciPy and GTC by the other tests of reports. Here each portable workbook is saved with
no stored value, so the program under test must work out all of it.
"""

import os
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.needs import needs_gnumeric, needs_libreoffice
from tests.reports.oracle import TABLE_LABS
from tests.reports.portable.editions import (
    KINDS,
    LABS,
    differences,
    example,
    in_gnumeric,
    in_ironcalc,
    page_of,
    uncomputed,
    varied,
)
from tests.workbook.libreoffice import resave
from xlfit.labs.profile import Profile
from xlfit.labs.report import by_rows
from xlfit.reports import render
from xlfit.workbook import recalculate

STEPS = np.arange(12.0)
NOISE = np.round(np.random.default_rng(1).normal(0, 0.05, 12), 3)
LONG = np.arange(1.0, 201)
WALK = np.round(np.random.default_rng(4).normal(size=60).cumsum(), 3)


def with_readings(name, x, y, **entries):
    report = example(name)
    return report.filled({**report.entries, "data": by_rows([list(map(float, x)), list(map(float, y))]), **entries})


def with_settings(name, kind, **entries):
    report = varied(name, kind)
    return replace(report, entries={**report.entries, **entries})


SPECIAL = {
    "years": lambda: with_readings("line", 2000 + STEPS, 380 + 2.1 * STEPS + NOISE),
    "timestamps": lambda: with_readings("line", 1.7e9 + 60 * STEPS, 1e6 + 0.5 * STEPS + NOISE),
    "tiny numbers": lambda: with_readings("line", STEPS * 1e-19, (STEPS + NOISE) * -1e-34),
    "a tie in the result": lambda: with_readings("line", [1, 2, 3, 4], [2.0, 4.2, 6.3, 8.35]).with_profile(
        Profile(rounding="nearest", digits=1)
    ),
    "a tie in the uncertainty": lambda: with_readings(
        "line", [-1, -1, 1, 1], [0.025, -0.025, 2.035, 1.985]
    ).with_profile(Profile(rounding="nearest", digits=1)),
    "two equally bad points": lambda: with_readings(
        "line", np.arange(21), np.arange(21) + np.isin(np.arange(21), [5, 15]) * 3 + np.arange(21) % 2 * 0.1
    ),
    "a last digit": lambda: with_readings("line", STEPS, np.round(0.11 * STEPS + 0.01 * (STEPS == 4), 2)),
    "one slip in exact data": lambda: with_readings("line", STEPS, np.round(0.11 * STEPS + 0.09 * (STEPS == 4), 2)),
    "a slip and uneven scatter": lambda: with_readings(
        "line", np.geomspace(1, 1000, 12), np.geomspace(1, 1000, 12) * (1 + NOISE / 2) * (1 + (STEPS == 10))
    ),
    "a typed origin": lambda: with_readings("origin", STEPS, 2 * STEPS + NOISE * STEPS),
    "a slip among six": lambda: with_readings(
        "pendulum", STEPS[:6] + 50, 10 * STEPS[:6] + 90 + NOISE[:6] - 9 * (STEPS[:6] == 0)
    ),
    "overload codes": lambda: with_readings("line", STEPS, np.where(STEPS > 8, 9.9e37, STEPS + NOISE)),
    "many far rows": lambda: with_readings(
        "line", LONG[:30], np.where(LONG[:30] % 3 == 1, -127, LONG[:30] + WALK[:30] % 0.1)
    ),
    "a peak": lambda: with_readings("line", STEPS, STEPS + 30 * np.exp(-((STEPS - 6.3) ** 2) / 2) + NOISE),
    "levelling off": lambda: with_readings("resistance", STEPS, np.minimum(STEPS, 8.2) + NOISE / 5),
    "an S in replicates": lambda: with_readings(
        "line", np.repeat(STEPS, 2), np.repeat(np.tanh(STEPS / 2 - 3), 2) + WALK[:24] % 0.02
    ),
    "a drift": lambda: with_readings("line", LONG[:30], LONG[:30] + WALK[:30]),
    "a drift with no trend": lambda: with_readings("line", LONG[:30], WALK[30:]),
    "growth that is suspected": lambda: with_readings(
        "line", np.geomspace(1, 100, 12), np.geomspace(1, 100, 12) + NOISE * np.geomspace(1, 5, 12)
    ),
    "a decay that is even in y": lambda: with_readings(
        "curve", STEPS, 9 * np.exp(-STEPS / 3) + NOISE / 2, form=["exp"]
    ),
    "a hyperbola": lambda: with_readings(
        "curve", 2**STEPS / 8, 1 / (1 + 32 / 2**STEPS) + NOISE / 20, form=["hyperbola"]
    ),
    "a slip in a repeated reading": lambda: with_settings(
        "young", "example", constant_1=[0.601, 0.6, 0.101, 0.601, None, 0.599]
    ),
    "a slip in a sample": lambda: with_settings(
        "calibration", "example", samples=[0.184, 0.287, 0.184, None, None, None, 0.1, 0.2]
    ),
    "two points": lambda: with_readings("line", [1, 2], [2, 4.1]),
    "one x": lambda: with_readings("line", [3] * 5, NOISE[:5]),
    "one y": lambda: with_readings("line", STEPS, [3] * 12),
    "a weight for a zero": lambda: with_readings("relative", STEPS, 2 * STEPS),
    "200 rows": lambda: with_readings(
        "line", LONG, 3 * LONG + np.random.default_rng(2).normal(size=200) + 9 * (LONG % 90 == 0)
    ),
    "120 standards": lambda: with_readings(
        "calibration", LONG[:120], (LONG / 200 + np.random.default_rng(3).normal(size=200) * (LONG + 20) / 9000)[:120]
    ),
    "a negative y in a curve": lambda: with_readings("curve", STEPS, np.log(STEPS + 1) - 1 + NOISE / 9),
    "a chosen form": lambda: with_settings("curve", "example", form=["Exp"]),
    "chosen weights": lambda: with_settings("calibration", "uneven", choice_weights=["1/y^2"], limits_method=["din"]),
    "a chosen quadratic": lambda: with_settings("calibration", "gross", choice_model=["quadratic"]),
    "a chosen line": lambda: with_settings("calibration", "bend", choice_model=["line"], choice_weights=["none"]),
    "a curve that turns": lambda: with_readings("calibration", STEPS, 0.2 - (STEPS - 8) ** 2 / 340 + NOISE / 99),
}

# IronCalc 0.9.1 takes 1E-21>0 for FALSE, and its FDIST is 0 where it should be 1E-19.
BEYOND_IRONCALC = ("photoelectric", "millikan", "tiny numbers", "a curve that turns")
# Its STDEV sums squares in one pass, and loses digits on readings that hardly differ. Texts must agree all the same.
DIGITS_IN_IRONCALC = {"density": 7, "prism": 7, "measurement": 5}


def cases(group):
    """CI runs every lab with every kind of readings. Elsewhere each lab takes its turn with a few."""
    if group == "special":
        return list(SPECIAL)
    if group in TABLE_LABS:  # what a fit makes of awkward readings is tried on the other labs
        return ["example", "gaps", "gross"]
    every = 1 if os.environ.get("CI") else 5
    return KINDS[LABS.index(group) % every :: every]


@cache
def editions(group, case):
    """What the add-in's edition shows, and the portable workbook."""
    report = SPECIAL[case]() if group == "special" else varied(group, case)
    return page_of(render(report)), uncomputed(report)


def saved(group, names, folder):
    paths = [folder / f"case{number}.xlsx" for number in range(len(names))]
    for name, path in zip(names, paths, strict=True):
        path.write_bytes(editions(group, name)[1])
    return paths


def assert_agree(group, names, books, digits=9):
    pages = zip(names, map(page_of, books), strict=True)
    found = {name: differences(editions(group, name)[0], page, digits) for name, page in pages}
    found = {name: cells[:3] for name, cells in found.items() if cells}
    assert not found, found


@pytest.mark.filterwarnings("ignore:Workbook contains no default style")
class Agreement:
    """The tests of a `group` of cases. Several files share the groups out, so that they can run side by side."""

    def test_in_recalc(self, group):
        names = cases(group)
        results = [recalculate(editions(group, name)[1]) for name in names]
        skipped = [cell for result in results for cell in result.skipped]
        assert not skipped, skipped[:3]
        assert_agree(group, names, [result.data for result in results])

    @needs_libreoffice
    def test_in_libreoffice_without_the_extension(self, group, tmp_path):
        names = cases(group)
        assert_agree(group, names, [path.read_bytes() for path in resave(saved(group, names, tmp_path), tmp_path)])

    def test_in_ironcalc(self, group, tmp_path):
        if group in BEYOND_IRONCALC:
            pytest.skip("IronCalc takes so small a result for 0")
        names = [name for name in cases(group) if name not in BEYOND_IRONCALC]
        assert_agree(group, names, map(in_ironcalc, saved(group, names, tmp_path)), DIGITS_IN_IRONCALC.get(group, 9))

    @needs_gnumeric
    def test_in_gnumeric(self, group, tmp_path):
        names = cases(group)
        assert_agree(group, names, map(in_gnumeric, saved(group, names, tmp_path)))
