"""How often the default procedure is right, in seeded simulations.

Run it alone with `python -m benchmarks.procedure [SEED]`. It prints the table of docs/method.md. Every set has a design
of its own, drawn at random, so another seed tries other designs too.
"""

import sys
from itertools import product

import numpy as np

import xlfit

SPACINGS = {
    "even steps": lambda top, n: np.linspace(1, top, n),
    "dilutions": lambda top, n: np.geomspace(1, top, n),
    "triplicate dilutions": lambda top, n: np.repeat(np.geomspace(1, top, n // 3), 3),
}
# The mixed noise has equal parts in the middle of the range, on a logarithmic scale.
NOISES = {
    "even": lambda x: np.full(len(x), 0.01 * x.max()),
    "proportional": lambda x: 0.03 * x,
    "mixed": lambda x: 0.03 * np.hypot(x, np.sqrt(x.max())),
}
# Each shape rises by about 1 while u runs from 0 to 1. `k` is drawn from 0 to 1, and makes it wider or later.
PEAKS_AND_SATURATION = (
    lambda u, k: 1 / (1 + ((u - 0.3 - 0.2 * k) / (0.08 + 0.1 * k)) ** 2),
    lambda u, k: np.exp(-(((u - 0.8 + 0.2 * k) / (0.12 + 0.1 * k)) ** 2)),
    lambda u, k: u / (0.1 + 0.6 * k + u),
    lambda u, k: 1 - np.exp(-(2 + 4 * k) * u),
    lambda u, k: np.minimum(u, 0.55 + 0.15 * k),
)
# Each straightened form: its x, its a and b, y from them, and |dy/dY|.
FORMS = {
    "power": (lambda n: np.geomspace(1, 10, n), (2, 1.5), lambda x, a, b: a * x**b, np.abs),
    "exp": (lambda n: np.linspace(0, 10, n), (5, -0.3), lambda x, a, b: a * np.exp(b * x), np.abs),
    "exp_inverse": (lambda n: np.linspace(1, 6, n), (8, -3), lambda x, a, b: a * np.exp(b / x), np.abs),
    "log": (lambda n: np.geomspace(1, 100, n), (1, 2), lambda x, a, b: a + b * np.log(x), np.ones_like),
    "inverse": (lambda n: np.linspace(1, 10, n), (1, 4), lambda x, a, b: a + b / x, np.ones_like),
    "hyperbola": (lambda n: np.geomspace(0.5, 64, n), (1, 4), lambda x, a, b: 1 / (a + b / x), np.square),
    "logistic": (lambda n: np.linspace(0, 5, n), (1, 9), lambda x, a, b: 1 / (a + b * np.exp(-x)), np.square),
}


def run(x, y, **options):
    return xlfit.procedure(x=x, y=y, sigma="auto", **options)


def covers(outcome, truth, place=1):
    lower, upper = outcome.fit.interval()[place]
    return lower < truth < upper


def any_spacing(n, rng):
    """x from 0 to 1: in even steps, or in steps of which some are three times the others."""
    x = np.cumsum(rng.uniform(1, rng.choice([1, 3]), n))
    return (x - x[0]) / np.ptp(x)


def simulate(x, sigma, sets, rng):
    """The shares of sets in which the slope is covered, the fit is weighted, and the line is said to bend."""
    outcomes = [run(x, x + sigma * rng.normal(size=len(x))) for _ in range(sets)]
    return np.mean([(covers(each, 1), each.fit.weighting == "auto", each.bends) for each in outcomes], axis=0)


def silent_bends(sets, rng):
    """The share of peaks and saturations that are weighted, or stated with no word of a bend."""
    silent = []
    for number in range(sets):
        u = any_spacing(rng.integers(10, 31), rng)
        shape = PEAKS_AND_SATURATION[number % len(PEAKS_AND_SATURATION)](u, rng.uniform())
        outcome = run(u, 0.1 + shape + rng.normal(0, rng.uniform(0.002, 0.02), len(u)))
        silent.append(outcome.fit.weighting == "auto" or (outcome.passed and not outcome.bends))
    return np.mean(silent)


def s_curves(sets, rng):
    """The share of S-curves of 15 points that are called bent."""
    bent = []
    for _ in range(sets):
        u = any_spacing(15, rng)
        y = 1 / (1 + np.exp(-rng.uniform(6, 16) * (u - rng.uniform(0.45, 0.55))))
        bent.append(run(u, y + rng.normal(0, rng.uniform(0.005, 0.03), 15)).bends)
    return np.mean(bent)


def drift(sets, rng, rho=0.8):
    """The share of drifting logs whose slope is covered, and of those with no trend that get a slope."""
    covered, sloped = [], []
    for _ in range(sets):
        errors = rng.normal(size=rng.integers(30, 151))
        errors[0] /= np.sqrt(1 - rho * rho)
        for index in range(1, len(errors)):
            errors[index] += rho * errors[index - 1]
        x = np.arange(len(errors), dtype=float)
        covered.append(covers(run(x, x + errors), 1))
        sloped.append(run(x, errors).passed)
    return np.mean(covered), np.mean(sloped)


def straightened(name, even_in_y, sets, rng):
    """The shares of sets in which a and b are covered. The worst reading scatters by 1 to 5 % of its y."""
    spacing, truth, law, stretch = FORMS[name]
    covered = []
    for _ in range(sets):
        x = spacing(rng.integers(8, 21))
        y = law(x, *truth)
        sigma = np.ones(len(x)) if even_in_y else stretch(y)
        sigma *= rng.uniform(0.01, 0.05) / (sigma / y).max()
        outcome = run(x, y + sigma * rng.normal(size=len(x)), model=name)
        covered.append([covers(outcome, value, place) for place, value in enumerate(truth)])
    return np.mean(covered, axis=0)


def slips(n, count, sets, rng):
    """The share of sets in which every slip of 30σ is named or rejected, and that in which the line is said to bend."""
    found = []
    for _ in range(sets):
        x, rows = any_spacing(n, rng), rng.choice(n, count, replace=False)
        y = rng.uniform(100, 2000) * x + rng.normal(size=n)
        y[rows] += 30 * rng.choice([-1, 1], count)
        outcome = run(x, y)
        found.append((set(rows + 1) <= {*outcome.rejected, *outcome.suspects}, outcome.bends))
    return np.mean(found, axis=0)


def clean(sets, rng):
    """The shares of clean sets that get exactly the textbook's answer, and that get any remark but a rejection."""
    found = []
    for _ in range(sets):
        x = any_spacing(rng.integers(6, 31), rng)
        y = 100 * x + rng.normal(size=len(x))
        outcome = run(x, y)
        try:
            textbook = xlfit.fit_line(x=x, y=y, keep=xlfit.chauvenet(x=x, y=y))
        except xlfit.MathError:  # the rule ran away
            textbook = xlfit.fit_line(x=x, y=y)
        same = np.allclose([outcome.fit.coef, outcome.fit.sd], [textbook.coef, textbook.sd], rtol=1e-12, atol=0)
        found.append((same, bool(outcome.finding.en)))
    return np.mean(found, axis=0)


def rows(sets, rng):
    """Each measure with its goal and the share that was found."""
    yield (
        "peaks and saturation that are weighted, or stated with no word of a bend",
        "under 1",
        silent_bends(10 * sets, rng),
    )
    yield "S-curves of 15 points that are called bent", "90", s_curves(5 * sets, rng)
    by_size = {9: [], 15: []}
    for noise, sigma in NOISES.items():
        shares = []
        for space, decades, n in product(SPACINGS.values(), (1, 2, 3), (9, 15, rng.integers(18, 34))):
            x = space(10**decades * rng.uniform(0.7, 1.4), n)
            shares.append(simulate(x, sigma(x), sets, rng))
            by_size[min(n, 15)].append(shares[-1][0])
        yield f"slope covered, {noise} noise", "90", np.mean(shares, axis=0)[0]
        yield f"straight lines that are called bent, {noise} noise", "", np.mean(shares, axis=0)[2]
    yield "slope covered in the worst design of 15 points or more", "85", min(by_size[15])
    yield "slope covered in the worst design of 9 points", "78", min(by_size[9])
    covered, sloped = drift(5 * sets, rng)
    yield "slope covered under drift at ρ = 0.8, with 30 to 150 points", "90", covered
    yield "drift with no trend that gets a slope", "under 10", sloped
    for even_in_y, variable in ((True, "y"), (False, "Y")):
        worst = min(straightened(name, even_in_y, 2 * sets, rng).min() for name in FORMS)
        yield f"a or b covered in the worst straightened form, scatter even in {variable}", "88", worst
    for n, count, goal in ((5, 1, ""), (6, 1, "95"), (10, 2, "90")):
        named, bent = slips(n, count, 5 * sets, rng)
        yield f"{count} of {n} readings off by 30σ: named or rejected", goal, named
    yield "2 of 10 readings off by 30σ: taken for a bend", "", bent
    same, remarked = clean(20 * sets, rng)
    yield "clean sets that get exactly the textbook's answer", "90", same
    yield "clean sets that get any remark but a rejection", "under 12", remarked


def main(seed=4001, sets=500):
    print("| Measure | Goal | Found |")
    print("| --- | --- | --- |")
    for measure, goal, share in rows(sets, np.random.default_rng(seed)):
        print(f"| {measure} | {goal and goal + ' %'} | {100 * share:.1f} % |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
