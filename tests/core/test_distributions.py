import math

import mpmath as mp
import pytest

from xlfit.core.distributions import f_critical, f_tail, normal_critical, t_critical, t_tail

DOFS = [1, 2, 3, 4.5, 9, 29, 30, 31, 200, 10_000, 1_000_000]
TAILS = [0.999, 0.6, 0.5, 0.1, 0.05, 1e-3, 1e-12, 1e-60, 1e-140]


@mp.workdps(60)
def true_f_tail(f, dof1, dof2):
    """The incomplete beta function's series of positive terms, from whichever end converges."""

    def lower(a, b, x, y):
        total = term = mp.mpf(1)
        k = 0
        while term > total * mp.mpf(10) ** -40:
            term *= (a + b + k) * x / (a + 1 + k)
            total, k = total + term, k + 1
        return x**a * y**b / (a * mp.beta(a, b)) * total

    a, b, f = mp.mpf(dof1) / 2, mp.mpf(dof2) / 2, mp.mpf(f)
    x, y = a * f / (a * f + b), b / (a * f + b)
    if y < 0.9:
        return lower(b, a, y, x) if y < b / (a + b) or x > 0.9 else 1 - lower(a, b, x, y)
    with mp.workdps(400):  # a far tail is the small difference of 1 and this
        x, y = a * f / (a * f + b), b / (a * f + b)
        return 1 - x**a * y**b / (a * mp.beta(a, b)) * mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)


def assert_quantile(tail_at, found, alpha):
    """The true quantile lies within 1e-12 of the one found."""
    assert tail_at(mp.mpf(found) * (1 + 1e-12)) < alpha < tail_at(mp.mpf(found) * (1 - 1e-12))


@pytest.mark.parametrize("dof", DOFS)
def test_t_has_twelve_digits(dof):
    for alpha in [*TAILS, 1e-290]:
        t = t_critical(alpha, dof)
        with mp.workdps(60):
            assert_quantile(lambda at: true_f_tail(at**2, 1, dof), t, alpha)
            assert t_tail(-t, dof) == pytest.approx(float(true_f_tail(mp.mpf(t) ** 2, 1, dof)), rel=1e-12, abs=0)


F_DOFS = [(1, 1), (2, 9), (7, 3), (30, 31), (5, 1e6), (1e6, 4), (200, 1e4), (1e4, 1e4)]


@pytest.mark.parametrize("dofs", [*F_DOFS, pytest.param((1e6, 1e6), marks=pytest.mark.slow)], ids=str)
def test_f_has_twelve_digits(dofs):
    for alpha in TAILS:
        f = f_critical(alpha, *dofs)
        assert_quantile(lambda at: true_f_tail(at, *dofs), f, alpha)
        assert f_tail(f, *dofs) == pytest.approx(float(true_f_tail(f, *dofs)), rel=1e-12, abs=0)


@pytest.mark.parametrize("alpha", [*TAILS, 1e-290])
def test_the_normal_has_twelve_digits(alpha):
    z = normal_critical(alpha)
    with mp.workdps(40):
        assert_quantile(lambda at: mp.erfc(at / mp.sqrt(2)), z, alpha)
        assert t_tail(z, math.inf) == pytest.approx(float(mp.erfc(z / mp.sqrt(2))), rel=1e-12, abs=0)


def test_the_ends():
    assert t_tail(0, 5) == f_tail(-1, 2, 5) == 1
    assert t_tail(1e200, 50) == f_tail(math.inf, 2, 5) == 0
