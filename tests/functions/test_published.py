"""Worked examples from standards and books, to the digits printed there."""

import math

import numpy as np
import pytest

from tests.sheet import array, flat, lsq, numbers


def printed(text):
    """Each figure to within one unit of its last printed place."""
    return [pytest.approx(float(word), abs=10.0 ** -len(word.partition(".")[2]), rel=0) for word in text.split()]


def half_width(interval):
    [[lower, upper]] = interval
    return (upper - lower) / 2


def test_york():
    """Pearson's (1901) points with York's weights: Neri et al. (1989); York et al., Am. J. Phys. 72, 367 (2004)."""
    x, y = numbers("0 0.9 1.8 2.6 3.3 4.4 5.2 6.1 6.5 7.4"), numbers("5.9 5.4 4.4 4.6 3.5 3.7 2.8 2.8 2.4 1.5")
    sigma_x = np.array([1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1]) ** -0.5
    sigma_y = np.array([1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500]) ** -0.5
    assert flat("YORK", y, x, sigma_y, sigma_x, part="coef") == printed("5.47991022 -0.480533407")
    assert flat("YORK", y, x, sigma_y, sigma_x, part="sd") == printed("0.294970735 0.0579850090")
    assert [lsq("YORK", y, x, sigma_y, sigma_x, part="chi2") / 8] == printed("1.483294149")


def test_iso_28037():
    """ISO/TS 28037:2010, clause 6.3, unequal weights."""
    x, y, sigma = [1, 2, 3, 4, 5, 6], [3.2, 4.3, 7.6, 8.6, 11.7, 12.8], [0.5, 0.5, 0.5, 1, 1, 1]
    assert flat("LINE", y, x, "coef", sigma=sigma) == printed("0.885 2.057")
    assert flat("LINE", y, x, "sd", sigma=sigma) == printed("0.530 0.178")
    assert [flat("LINE", y, x, "cov", sigma=sigma)[1], lsq("LINE", y, x, "chi2", sigma=sigma)] == printed(
        "-0.082 4.131"
    )
    assert [lsq("INVERSE", 10.5, y, x, part, sigma=sigma, sigma0=1) for part in ("x", "sd")] == printed("4.674 0.533")


def test_eurachem():
    """Eurachem/CITAC Guide, Quantifying Uncertainty in Analytical Measurement (2012), example A5."""
    x = np.repeat([0.1, 0.3, 0.5, 0.7, 0.9], 3)
    y = numbers(".028 .029 .029 .084 .083 .081 .135 .131 .133 .180 .181 .183 .215 .230 .216")
    assert flat("LINE", y, x, "coef") + flat("LINE", y, x, "sd") == printed("0.0087 0.2410 0.0029 0.0050")
    assert [lsq("INVERSE", [0.0712, 0.0716], y, x, part) for part in ("x", "sd")] == printed("0.260 0.018")


def test_din_32645():
    """The worked example of DIN 32645 (1994)."""
    x, y = np.arange(1, 11) / 20, [3060, 3522, 3707, 4280, 5058, 5510, 5703, 6205, 7156, 7178]
    limits = [lsq("LOD", y, x, "critical"), lsq("LOD", y, x, "din"), lsq("LOQ", y, x, "din")]
    assert limits == printed("0.0698 0.1396 0.21195")
    assert [half_width(lsq("INVERSE", 3500, y, x, "interval", 0.01))] == printed("0.07434")


MASSART = [4.0, 21.2, 44.6, 61.8, 78.0, 105.2], [0, 10, 20, 30, 40, 50]


@pytest.mark.parametrize(("y0", "answer"), [([15], "6.1 4.9"), ([90], "43.9 4.9"), ([90] * 5, "43.9 3.2")])
def test_massart(y0, answer):
    """Massart et al., Handbook of Chemometrics and Qualimetrics, Part A (1997), chapter 8, example 1."""
    assert [lsq("INVERSE", y0, *MASSART), half_width(lsq("INVERSE", y0, *MASSART, "interval"))] == printed(answer)


@pytest.mark.parametrize(("y0", "weight", "answer"), [(15, 1.67, "5.9 2.5"), (90, 0.145, "44.1 7.9")])
def test_massart_weighted(y0, weight, answer):
    """Example 3 there. Its weights are relative, so the uncertainty is rescaled by χ²/dof and takes Student's t."""
    sigma = np.array([1.984, 1.417, 1.262, 0.372, 0.199, 0.109]) ** -0.5
    x, sd = (lsq("INVERSE", y0, *MASSART, part, sigma=sigma, sigma0=weight**-0.5) for part in ("x", "sd"))
    assert [x, 2.776445 * sd * math.sqrt(lsq("LINE", *MASSART, "chi2", sigma=sigma) / 4)] == printed(answer)


def test_standard_addition():
    """Harvey, Analytical Chemistry, solutions manual, problem 5.9."""
    x, y = [0, 60, 120, 180], [0.595, 1.1781, 1.7628, 2.3426]
    assert [lsq("LINE", y, x, "x_intercept"), lsq("SD", y, x)] == printed("-61.31 0.00155")
    slope, s = 0.0097125, 0.00155483118055
    by_the_manual = s / slope * math.sqrt(1 / 4 + np.mean(y) ** 2 / (slope**2 * 18000))
    assert lsq("LINE", y, x, "x_intercept_sd") == pytest.approx(by_the_manual, rel=1e-10)


@pytest.mark.parametrize("ones_at", [None, 0, 2])
def test_hald_cement_as_matlab_regress_gives_it(ones_at):
    """Woods, Steinour and Starke (1932), known through Hald (1952); the figures are MATLAB's and Octave's."""
    x = np.c_[
        [7, 1, 11, 11, 7, 11, 3, 1, 2, 21, 1, 11, 10],
        [26, 29, 56, 31, 52, 55, 71, 31, 54, 47, 40, 66, 68],
        [6, 15, 8, 8, 6, 9, 17, 22, 18, 4, 23, 9, 8],
        [60, 52, 20, 47, 33, 22, 6, 44, 22, 26, 34, 12, 12],
    ]
    y = numbers("78.5 74.3 104.3 87.6 95.9 109.2 102.7 72.5 93.1 115.9 83.8 113.3 109.4")
    origin, at = ones_at is not None, ones_at or 0
    x = np.insert(x, at, 1, axis=1) if origin else x
    coef = flat("REGRESS", y, x, "coef", origin=origin)
    assert [coef.pop(at), *coef] == printed("62.4054 1.5511 0.5102 0.1019 -0.1441")
    assert flat("REGRESS", y, x, "stats", origin=origin) == printed("0.9824 111.4792 0.00000047562 5.9830")
    assert lsq("REGRESS", y, x, "interval", origin=origin)[at] == printed("-99.1785523927 223.9892909925")
    assert lsq("REGRESS", y, x, "residual_interval", origin=origin)[5] == printed("-0.5623428795 8.4132282838")


def test_anscombes_third_set():
    """Anscombe, The American Statistician 27, 17 (1973)."""
    x, y = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5], numbers("7.46 6.77 12.74 7.11 7.81 8.84 6.08 5.39 8.15 6.42 5.73")
    assert [*flat("LINE", y, x, "coef"), lsq("R", y, x)] == printed("3.00 0.500 0.816")
    assert np.flatnonzero(array("CHAUVENET", y, x) == 0).tolist() == [2]


def test_the_tables_of_critical_values():
    """Chauvenet: Statistics How To. Grubbs: Harvey, Analytical Chemistry, appendix 7. R: Oxford Reference."""
    chauvenet = [lsq("CHAUVENET_K", n) for n in (3, 5, 8, 15, 25, 40, 100, 1000)]
    assert chauvenet == printed("1.383 1.645 1.863 2.128 2.326 2.498 2.807 3.481")
    assert [lsq("GRUBBS_G", n) for n in (3, 4, 6, 10, 14)] == printed("1.155 1.481 1.887 2.290 2.507")
    assert [lsq("GRUBBS_G", n, 0.01) for n in (3, 4, 6, 10, 14)] == printed("1.155 1.496 1.973 2.482 2.755")
    assert [lsq("R0", n) for n in (4, 7, 12, 30, 120)] == printed("0.990 0.874 0.708 0.463 0.234")
    assert [lsq("R0", n, 0.05) for n in (4, 7, 12, 30, 120)] == printed("0.950 0.754 0.576 0.361 0.179")
