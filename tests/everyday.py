"""Simulated readings from everyday models, in random units."""

import numpy as np


def _decay(random, u, xs, ys):
    a, c, tau = ys * random.uniform(1, 3), ys * random.uniform(-9, 9), xs * random.uniform(0.1, 0.8)
    return "a*EXP(-x/tau)+c", u * xs, lambda x, a, c, tau: a * np.exp(-x / tau) + c, [a, c, tau]


def _peak(random, u, xs):
    """x, perhaps far from 0, with a centre and a width."""
    offset = random.choice([0, -0.5, -7, 1e4])
    return (u + offset) * xs, (offset + random.uniform(0.3, 0.7)) * xs, random.uniform(0.06, 0.2) * xs


def _gaussian(random, u, xs, ys):
    x, m, s = _peak(random, u, xs)
    return "a*EXP(-(x-m)^2/(2*s^2))", x, lambda x, a, m, s: a * np.exp(-(((x - m) / s) ** 2) / 2), [ys, m, s]


def _gaussian_on_baseline(random, u, xs, ys):
    x, m, s = _peak(random, u, xs)
    truth = [ys, ys * random.uniform(-9, 9), m, s]
    return "a*EXP(-((x-m)/s)^2)+c", x, lambda x, a, c, m, s: a * np.exp(-(((x - m) / s) ** 2)) + c, truth


def _lorentzian(random, u, xs, ys):
    x, m, g = _peak(random, u, xs)
    return "a*g^2/((x-m)^2+g^2)", x, lambda x, a, g, m: a / (1 + ((x - m) / g) ** 2), [ys, g, m]


def _michaelis_menten(random, u, xs, ys):
    return "Vmax*x/(Km+x)", u * xs, lambda x, k, v: v * x / (k + x), [xs * random.uniform(0.05, 0.8), ys]


def _logistic(random, u, xs, ys):
    x = xs * 10 ** (4 * u - 2) * (u > 0)  # with a blank at x = 0
    truth = [2 * ys, random.uniform(0.8, 2), xs * random.uniform(0.3, 3), ys * random.choice([0.5, 4])]
    return "d+(a-d)/(1+(x/c)^b)", x, lambda x, a, b, c, d: d + (a - d) / (1 + (x / c) ** b), truth


def _logistic_in_logs(random, u, xs, ys):
    def model(x, bottom, hill, middle, top):
        return bottom + (top - bottom) / (1 + 10 ** ((middle - x) * hill))

    truth = [ys, random.choice([-1, 1]) * random.uniform(0.8, 2), np.log10(xs) + 0.4, ys + 3 * abs(ys)]
    return "Bottom+(Top-Bottom)/(1+10^((LogEC50-x)*Hill))", np.log10(xs) + 4 * u - 2, model, truth


def _damped_sine(random, u, xs, ys):
    def model(x, a, c, phi, tau, w):
        return a * np.exp(-x / tau) * np.sin(w * x + phi) + c

    cycles = random.uniform(2, min(len(u) / 5, 50))
    truth = [abs(ys), ys, random.uniform(-2.5, 2.5), xs * random.uniform(0.4, 1.5), 2 * np.pi * cycles / xs]
    return "a*EXP(-x/tau)*SIN(w*x+phi)+c", u * xs, model, truth


def _power(random, u, xs, ys):
    b = random.choice([-1, 1]) * random.uniform(0.4, 2.5)
    return "a*x^b", (0.2 + u) * xs, lambda x, a, b: a * x**b, [ys / xs**b, b]


def _arrhenius(random, u, xs, ys):
    truth = [ys, random.uniform(2e4, 9e4)]
    return "A*EXP(-Ea/(8.314*x))", 280 + 80 * u, lambda x, a, e: a * np.exp(-e / (8.314 * x)), truth


MODELS = (
    _decay,
    _gaussian,
    _gaussian_on_baseline,
    _lorentzian,
    _michaelis_menten,
    _logistic,
    _logistic_in_logs,
    _damped_sine,
    _power,
    _arrhenius,
)


def simulate(model, seed):
    """The formula, x, y, the same model as a function for SciPy, and the true parameters in alphabetical order."""
    random = np.random.default_rng([seed, MODELS.index(model)])
    u = np.linspace(0, 1, random.choice([15, 40, 600]))
    x_unit, y_unit = 10 ** random.uniform(-9, 9, 2)
    formula, x, function, truth = model(random, u, x_unit, y_unit * random.choice([-1, 1]))
    y = function(x, *truth)
    return formula, x, y + random.normal(0, np.ptp(y) * random.choice([0, 0.002, 0.02]), len(y)), function, truth
