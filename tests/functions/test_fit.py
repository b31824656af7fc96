"""LSQ_FIT, called as a cell calls it."""

import numpy as np
import pytest
from scipy.optimize import least_squares

import xlfit
from tests.everyday import MODELS, simulate
from tests.nist_nonlinear import REFERENCES
from tests.oracle import digits

each_reference = pytest.mark.parametrize("reference", REFERENCES, ids=lambda reference: reference.name)

DECAY = "a*EXP(-x/tau)+c"
X = np.linspace(0, 10, 15)
Y = 3 * np.exp(-X / 2) + 1


def fit(y, x, formula, start=None, part="coef", sigma=None):
    """The numbers in the cells, or the error."""
    y, x, sigma = (None if values is None else np.asarray(values).tolist() for values in (y, x, sigma))
    result = xlfit.call("LSQ_FIT", y, x, formula, start, part, None, None, sigma)
    return result if isinstance(result, xlfit.CellError) else np.squeeze(result)


@pytest.mark.parametrize("start", [0, 1])
@each_reference
def test_nist_from_each_start(reference, start):
    arguments = reference.y, reference.x, reference.formula, reference.starts[start]
    assert digits(fit(*arguments), reference.coef) >= 9
    # Lanczos1's residuals are at the rounding error of its data.
    assert digits(fit(*arguments, "sd"), reference.sd) >= (2.5 if reference.name == "Lanczos1" else 8)


@each_reference
def test_nist_with_no_start(reference):
    found = fit(reference.y, reference.x, reference.formula)
    if reference.name == "ENSO":  # NIST lists the longer of two like cycles first.
        found = found[[0, 1, 2, 6, 7, 8, 3, 4, 5]]
    assert digits(found, reference.coef) >= 8


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.__name__.strip("_"))
def test_everyday_models_need_no_start_in_any_units(model, seed):
    formula, x, y, function, truth = simulate(model, seed)
    nearest = least_squares(
        lambda shares: (function(x, *shares * truth) - y) / np.ptp(y),
        np.ones(len(truth)),
        "3-point",
        method="lm",
        diff_step=1e-7,
        xtol=1e-14,
        ftol=1e-14,
    )
    assert fit(y, x, formula) == pytest.approx(nearest.x * truth, rel=1e-4, abs=0)


def test_the_diprotic_acid_of_the_chemistry_course():
    ph = [2.9, 3, 3.1, 3.2, 3.3, 3.4, 3.5, 3.6, 3.7, 4.28, 4.38, 4.46, 4.54, 4.64, 4.72, 4.78, 4.85, 4.91]
    rising = [0.370, 0.374, 0.378, 0.382, 0.387, 0.393, 0.398, 0.403, 0.407]
    formula = "(0.353*10^(-2*x)+A*10^(-pKa1-x)+0.337*10^(-pKa1-pKa2))/(10^(-2*x)+10^(-pKa1-x)+10^(-pKa1-pKa2))"
    absorbance = rising + rising[::-1]
    assert fit(absorbance, ph, formula) == pytest.approx([0.467935, 3.649823, 4.447911], abs=5e-7)
    assert fit(absorbance, ph, formula, part="sd") == pytest.approx([0.001309, 0.008070, 0.007577], abs=5e-7)

    constants = fit(absorbance, 10 ** -np.array(ph), "(0.353*x^2+A*K1*x+0.337*K1*K2)/(x^2+K1*x+K1*K2)")[1:]
    assert -np.log10(constants) == pytest.approx([3.649823, 4.447911], abs=5e-7)


@pytest.mark.parametrize("start", [[2, 0, 1], [[2], [0], [1]], [["tau", 1], ["a", 2], ["c", 0]], [["TAU", 1]]])
def test_a_start_is_a_list_or_names_with_values(start):
    assert fit(Y, X, DECAY, start) == pytest.approx([3, 1, 2], rel=1e-13)


def test_exact_data_have_no_uncertainty():
    assert fit(Y, X, DECAY, part="sd").tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("formula", "start", "code", "words"),
    [
        ("2x+a", None, "#VALUE!", "formula, at character 2"),
        (DECAY, [1, 2], "#VALUE!", "start"),
        ("a*b*x", None, "#NUM!", "a, b"),
        ("a*LN(x)+b", None, "#NUM!", "row 2"),
    ],
)
def test_errors(formula, start, code, words):
    error = xlfit.call("LSQ_FIT", ["y", *Y.tolist()], ["x", *X.tolist()], formula, start)
    assert error.code == code and words in error.message.en


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_and_bands_cover_95_percent(weighted):
    random, trials = np.random.default_rng(0), 600
    sigma = 0.02 * (Y if weighted else np.ones(len(X)))
    inside = np.zeros(3 + len(X))
    for _ in range(trials):
        y, new = Y + sigma * random.normal(size=(2, len(X)))
        parts = [fit(y, X, DECAY, [3, 1, 2], part, sigma if weighted else None) for part in ("interval", "band")]
        lower, upper = np.vstack(parts).T
        truth = np.array([3, 1, 2, *new])
        inside += (lower < truth) & (truth < upper)
    # Three and a half standard deviations of a share of 600.
    assert inside / trials == pytest.approx(0.95, abs=0.031)
    assert inside[3:].mean() / trials == pytest.approx(0.95, abs=0.012)


def test_as_many_points_as_parameters_give_the_curve_through_them():
    y, x = [4, 2.5, 1.75], [0, 1, 2]
    assert fit(y, x, DECAY) == pytest.approx([3, 1, 1 / np.log(2)], rel=1e-12)
    assert fit(y, x, DECAY, part="sd").code == "#NUM!"
    assert fit([4, 2.5, 3], x, DECAY).code == "#NUM!"


def test_replicates_at_one_x_can_fix_one_parameter():
    assert fit([0.49, 0.51], [30, 30], "EXP(-x/tau)") == pytest.approx(30 / np.log(2), rel=1e-12)
