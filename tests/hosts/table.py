"""One table of calls that every host must answer alike: each function's example, and awkward inputs.

An argument is a value typed into the formula, None (skipped), or a grid (a list of rows), which stands for a
reference to cells. In a grid None is an empty cell and a `CellError` an error cell, so `EMPTY_CELL` is a reference
to one empty cell. An `OpenRange` stands for whole columns that hold its rows from row 1 on.
"""

import math
from dataclasses import dataclass
from datetime import date

import pytest

import xlfit
from xlfit.registry import functions
from xlfit.values import CellError, OpenRange


@dataclass(frozen=True)
class Case:
    """`gives` is the result's first cell or its error, known from outside xlfit, to `digits` significant digits."""

    label: str
    name: str
    args: tuple
    gives: object
    digits: int = 9


def column(*cells):
    return [[cell] for cell in cells]


EMPTY_CELL = [[None]]
VALUE, NUM, DIV0, NA, NAME, REF = map(CellError, ["#VALUE!", "#NUM!", "#DIV/0!", "#N/A", "#NAME?", "#REF!"])

# By hand: sxx = 10 and sxy = 19.9; without the second point, 8.75 and 17.25.
_XS, _YS = (1, 2, 3, 4, 5), (2.1, 3.9, 6.2, 7.8, 10.1)
X, Y = column(*_XS), column(*_YS)
_SLOPE, _SLOPE_OF_FOUR = 1.99, 17.25 / 8.75


def _y_with(row, cell):
    return [[cell] if number == row else cells for number, cells in enumerate(Y, 1)]


_AWKWARD = [
    Case("a blank", "LSQ_SLOPE", (_y_with(2, None), X), _SLOPE_OF_FOUR),
    Case("a gap marked NA", "LSQ_SLOPE", (_y_with(2, NA), X), _SLOPE_OF_FOUR),
    Case("a gap of spaces", "LSQ_SLOPE", (_y_with(2, "  "), X), _SLOPE_OF_FOUR),
    Case("a zero is no gap", "LSQ_SLOPE", (_y_with(2, 0), X), 2.38),
    Case("a division by zero in the data", "LSQ_SLOPE", (_y_with(2, DIV0), X), DIV0),
    Case("an unknown name in the data", "LSQ_SLOPE", (_y_with(2, NAME), X), NAME),
    Case("a lost reference in the data", "LSQ_SLOPE", (_y_with(2, REF), X), REF),
    Case("an error in an array function", "LSQ_LIMITS", (_y_with(2, DIV0), X), DIV0),
    Case("an error as an option", "LSQ_R0", (11, [[DIV0]]), DIV0),
    Case("full-width digits", "LSQ_SLOPE", (_y_with(2, "３．９"), X), _SLOPE),
    Case("a decimal comma", "LSQ_SLOPE", (_y_with(2, "3,9"), X), _SLOPE),
    Case("a number after a space", "LSQ_SLOPE", (_y_with(2, " 3.9"), X), _SLOPE),
    Case("a typo", "LSQ_SLOPE", (_y_with(1, "2.l"), X), VALUE),
    Case("headings", "LSQ_SLOPE", ([["电流 I / mA"], *Y], [["U / V"], *X]), _SLOPE),
    Case("data in rows", "LSQ_SLOPE", ([list(_YS)], [list(_XS)]), _SLOPE),
    Case("flags in a row", "LSQ_CHAUVENET", ([list(_YS)], [list(_XS)]), True),
    Case("flags with a gap", "LSQ_CHAUVENET", (_y_with(1, None), X), ""),
    Case("a failed check", "LSQ_R0CHECK", (column(1, 3, 2, 3, 1), X), False),
    Case("flags as keep", "LSQ_SLOPE", (Y, X, column(True, False, True, True, True)), _SLOPE_OF_FOUR),
    Case("tiny x", "LSQ_SLOPE", (Y, column(*(x * 1e-9 for x in _XS))), 1.99e9),
    Case("timestamps", "LSQ_SLOPE", (Y, column(*(x + 1.7e12 for x in _XS))), _SLOPE, digits=13),
    # 1 January 2024 is day 45292, and the line through Y at 1…5 meets the axis at 0.05.
    Case("dates", "LSQ_INTERCEPT", (Y, column(*(date(2024, 1, x) for x in _XS))), 0.05 - _SLOPE * 45291),
    Case("lengths differ", "LSQ_SLOPE", (Y, X[:4]), VALUE),
    Case("constant x", "LSQ_SLOPE", (Y, column(2, 2, 2, 2, 2)), NUM),
    Case("collinear columns", "LSQ_REGRESS", (Y, [[x, 2 * x] for x in _XS]), NUM),
    Case("the log of zero", "LSQ_CURVE", (_y_with(1, 0), X, "power"), NUM),
    Case("an unknown part", "LSQ_LINE", (Y, X, "steepness"), VALUE),
    Case("r2 through the origin", "LSQ_LINE", (Y, X, "r2", None, None, None, True), 0.9995053518),
    Case("centred r2 through the origin", "LSQ_LINE", (Y, X, " R2_Centred ", None, None, None, True), 0.9972480929),
    Case("one sigma for all", "LSQ_SLOPE_SD", (Y, X, None, 0.1), 0.0316227766),
    Case("twice that sigma in a cell", "LSQ_SLOPE_SD", (Y, X, None, [[0.2]]), 0.0632455532),
    Case("an empty cell as alpha", "LSQ_R0", (11, EMPTY_CELL), 0.7347863374),
    Case("empty cells as keep and sigma", "LSQ_SLOPE", (Y, X, EMPTY_CELL, EMPTY_CELL), _SLOPE),
    Case("a zero as alpha", "LSQ_R0", (11, [[0]]), NUM),
    Case("an empty cell where a value is needed", "LSQ_FORMAT", (EMPTY_CELL, 0.1), VALUE),
    Case("whole columns", "LSQ_SLOPE", (OpenRange([["y"], *Y]), OpenRange([["x"], *X])), _SLOPE),
    Case("whole columns of unequal length", "LSQ_SLOPE", (OpenRange(Y), OpenRange([*X, [6], [7]])), _SLOPE),
    Case("flags for whole columns", "LSQ_CHAUVENET", (OpenRange(Y), OpenRange(X)), True),
    Case("a carry", "LSQ_FORMAT", (0.9962, 0.0996), "1.00 ± 0.10"),
    Case("binary noise", "LSQ_FORMAT", (5, [[0.1 + 0.2]]), "5.00 ± 0.30"),
    Case("a tie goes up to even", "LSQ_FORMAT", (2.675, 0.12), "2.68 ± 0.12"),
    Case("a tie goes down to even", "LSQ_FORMAT", (2.665, 0.12), "2.66 ± 0.12"),
    Case("a Chinese unit", "LSQ_FORMAT", (501.116, 2.78, "欧姆"), "(501.1 ± 2.8) 欧姆"),
    Case("Chauvenet's k", "LSQ_CHAUVENET_K", (10,), 1.9599639845),
]

# On the parabola y = 20x − x², the signal 36 lies at x = 2, and none is above 100.
_PARABOLA = (column(*(20 * x - x * x for x in _XS)), X, "quadratic")
# y = 10 − 10/(1 + x/3), which is 8 at x = 12.
_LOGISTIC = (column(0, 2.5, 4, 5, 7.5, 9), column(0, 1, 2, 3, 9, 27), "4pl")
_SIGMA = column(0.1, 0.1, 0.2, 0.2, 0.4)

_CALIBRATION = [
    Case("samples with gaps", "LSQ_CALIBRATE", ([[6.0, 6.04], [None, None], [4.03, None]], Y, X), 3.0),
    Case("samples under a heading", "LSQ_CALIBRATE", (column("A450", 6.02), Y, X), ""),
    Case("one sample typed in", "LSQ_CALIBRATE", (6.02, Y, X, None, "sd"), (0.107 / 3 * 1.2) ** 0.5 / 1.99),
    Case("an error in the second row only", "LSQ_CALIBRATE", (column(36, 101, 51), *_PARABOLA), 2.0),
    Case("an error in the first row only", "LSQ_CALIBRATE", (column(101, 36), *_PARABOLA, "interval"), NUM),
    Case("an error in the only row", "LSQ_CALIBRATE", (101, *_PARABOLA), NUM),
    Case("a sample that is no number", "LSQ_CALIBRATE", (column(6.02, DIV0, "OVRFLW"), Y, X), 3.0),
    Case("a table of samples", "LSQ_CALIBRATE", (column(6, 20), Y, X, "auto", "table", *[None] * 3, "zh"), "读数个数"),
    Case("a 4PL curve", "LSQ_CALIBRATE", (column(8, 11), *_LOGISTIC), 12.0),
    Case("a formula as the curve", "LSQ_CALIBRATE", (8, *_LOGISTIC[:2], "v*x/(k+x)"), 12.0),
    Case("the model chosen", "LSQ_CALIBRATE", (36, *_PARABOLA[:2], "auto", "model"), "quadratic"),
    Case("a relative sigma", "LSQ_INVERSE", (6.02, Y, X, "sd_scaled", None, None, 7), (0.107 / 3 * 1.2) ** 0.5 / 1.99),
    Case("a detection limit with sigma", "LSQ_LOD", (Y, X, None, None, None, 0.1), 0.33 / 1.99),
    Case("a quantification limit with weights", "LSQ_LOQ", (column(2, 4, 6, 8, 10), X, None, None, None, _SIGMA), 0.5),
    Case("auto on even scatter", "LSQ_SLOPE", (Y, X, None, "auto"), _SLOPE),
    Case("standards read back", "LSQ_LINEARITY", (Y, X, "recovery"), 100 * 2.05 / 1.99),
    Case("the pairs' differences", "LSQ_DIFFERENCES", (Y, X, "differences"), 5.7),
    Case("angles as text", "LSQ_DIFFERENCES", (column("9°30′", "10°", "12°30'", "13°0′0″"), X[:4]), 1.5),
]
# By hand: Q = 0.107 and S = 39.708; the first point has v = 0.06 and h = 0.6.
_PRESS = (0.06 / 0.4) ** 2 + (0.13 / 0.7) ** 2 + (0.18 / 0.8) ** 2 + (0.21 / 0.7) ** 2 + (0.1 / 0.4) ** 2
_DIAGNOSTICS = [
    Case("leverage", "LSQ_LINE", (Y, X, "leverage"), 0.6),
    Case("studentized", "LSQ_LINE", (Y, X, "studentized"), 0.06 / (0.4 * (0.107 - 0.06**2 / 0.4) / 2) ** 0.5),
    Case("cook", "LSQ_LINE", (Y, X, "cook"), 0.06**2 * 0.6 / (2 * 0.107 / 3 * 0.4**2)),
    Case("press", "LSQ_LINE", (Y, X, "press"), _PRESS),
    Case("q2", "LSQ_LINE", (Y, X, "q2"), 1 - _PRESS / 39.708),
    Case("aic", "LSQ_LINE", (Y, X, "aic"), 5 * (math.log(math.tau * 0.107 / 5) + 1) + 6),
    Case("vif", "LSQ_REGRESS", (Y, [[x, x * x] for x in _XS], "vif"), 374 / 14),
    Case("mean_band", "LSQ_LINE", (Y, X, "mean_band"), 2.04 - 3.182446305284 * (0.107 / 3 * 0.6) ** 0.5),
]

# The second group is the first raised by 1, and a row without a label is a gap.
_TWO = (column(*_YS, *(y + 1 for y in _YS), 50), [*X, *X, [6]])
_COMPARING = [
    Case("groups in Chinese", "LSQ_GROUPS", (*_TWO, column(*"甲甲甲甲甲乙乙乙乙乙", None), None, "b", "coef"), 0.05),
    Case("groups by number", "LSQ_GROUPS", (*_TWO, column(*[1] * 5, *[2] * 5, NA), None, None, "ss_residual"), 0.214),
    Case("an error among the groups", "LSQ_GROUPS", (*_TWO, column(*"AAAAABBBBB", DIV0)), DIV0),
    Case("a column for each group", "LSQ_GROUPS", ([[y, y + 1] for y in _YS], X, [["A", "B"]]), "coefficient"),
    Case("an overload code", "LSQ_ROBUST", (column(3, 5, 7, 9.9e37, 11, 13), [*X, [6]], None, "coef"), 1.0),
    Case("a bias", "LSQ_AGREE", (Y, X, "bland-altman", "coef"), 3.02),
    Case("an open interval", "LSQ_AGREE", (Y[:3], X[:3], None, "interval"), NUM),
    Case("replicates", "LSQ_SLOPE", ([[y, y + 1] for y in _YS], X), _SLOPE),
]

EXAMPLES = [Case(name, name, found.example.args, found.example.gives) for name, found in functions().items()]
CASES = EXAMPLES + _AWKWARD + _CALIBRATION + _DIAGNOSTICS + _COMPARING

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.label)


def expected_grid(case):
    """The whole result as `xlfit.call` gives it, as rows; a host that needs an array range takes its size."""
    return _grid(xlfit.call(case.name, *case.args))


def check(case, result, *, flags_as_numbers=False):
    """Assert that a host's result (a value, a `CellError` or rows of them) is the right one.

    `flags_as_numbers` is for a host in which TRUE and FALSE are 1 and 0.
    """

    def like(cell, digits):
        if isinstance(cell, bool):
            return float(cell) if flags_as_numbers else _Flag(cell)
        return pytest.approx(cell, rel=10.0 ** (1 - digits) / 2, abs=1e-13) if isinstance(cell, int | float) else cell

    grid = _grid(result)
    assert grid[0][0] == like(case.gives, case.digits), f"{grid[0][0]!r} is not {case.gives!r}"
    # Another build of NumPy may differ in the last bits.
    expected = [[like(cell, 11) for cell in row] for row in expected_grid(case)]
    assert grid == expected, f"{grid!r} is not {expected!r}"


def _grid(result):
    return [list(row) for row in result] if isinstance(result, list | tuple) else [[result]]


@dataclass(eq=False)
class _Flag:
    """Equal to TRUE or FALSE alone, where Python would accept 1 or 0."""

    value: bool

    def __eq__(self, other):
        return other is self.value
