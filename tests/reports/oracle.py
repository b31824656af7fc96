"""Each lab worked out with SciPy alone. A lab takes its columns and gives its results and their uncertainties."""

import numpy as np
from scipy import constants, linalg, optimize, stats


def complete(*columns):
    table = np.array(columns, dtype=float)
    return table[:, ~np.isnan(table).any(axis=0)]


def chauvenet(design, y):
    """Which rows are left when the worst is dropped, and the rest refitted, for as long as it is beyond k·s."""
    kept = np.ones(len(y), dtype=bool)
    while True:
        v = np.abs(y - design @ linalg.lstsq(design[kept], y[kept])[0]) * kept
        n = kept.sum()
        if v.max() <= stats.norm.isf(0.25 / n) * np.sqrt(v @ v / (n - design.shape[1])):
            return kept
        kept[v.argmax()] = False


def screened(x, y):
    x, y = complete(x, y)
    kept = chauvenet(np.column_stack([np.ones_like(x), x]), y)
    return x[kept], y[kept]


def straight(x, y):
    x, y = screened(x, y)
    fit = stats.linregress(x, y)
    return fit, np.sqrt(np.sum((y - fit.intercept - fit.slope * x) ** 2) / (len(x) - 2))


def proportional(value, fit, *relative):
    """A result that goes as the slope or its inverse, and as other readings with these relative uncertainties."""
    return [value], [abs(value) * linalg.norm([fit.stderr / fit.slope, *relative])]


def line(x, y):
    fit, _ = straight(x, y)
    return [fit.intercept, fit.slope], [fit.intercept_stderr, fit.stderr]


def resistance(voltage, current):
    fit, _ = straight(voltage, current)
    return proportional(1000 / fit.slope, fit)


def pendulum(length, period):
    fit, _ = straight(length, period**2)
    return proportional(4 * np.pi**2 / fit.slope, fit)


def newton_rings(order, left, right):
    fit, _ = straight(order, ((right - left) * 1e-3) ** 2)
    return proportional(fit.slope / (4 * 589.3e-9), fit)


def photoelectric(wavelength, voltage):
    fit, _ = straight(constants.c / (wavelength * 1e-9) / 1e14, voltage)
    return proportional(constants.e * fit.slope / 1e14, fit)


DIAMETERS = np.array([0.601, 0.598, 0.603, 0.599, 0.602, 0.597]) * 1e-3


def young(load, loading, unloading):
    fit, _ = straight(load, (loading + unloading) / 2 * 1e-3)
    d, u_d = DIAMETERS.mean(), np.hypot(stats.sem(DIAMETERS), 0.004e-3 / np.sqrt(3))
    modulus = 8 * 9.8 * 0.85 * 1.5 / (np.pi * d**2 * 0.07 * fit.slope)
    return proportional(modulus, fit, 2 * u_d / d, *(np.array([3 / 850, 5 / 1500, 0.5 / 70]) / np.sqrt(3)))


def standard_addition(added, signal):
    fit, s = straight(added, signal)
    x, y = screened(added, signal)
    sd = s / fit.slope * np.sqrt(1 / len(x) + y.mean() ** 2 / (fit.slope**2 * len(x) * x.var()))
    return [fit.intercept / fit.slope], [sd]


def calibration(concentration, signal):
    fit, s = straight(concentration, signal)
    x, y = screened(concentration, signal)
    samples = [[0.184, 0.187, 0.183], [0.012, 0.014, 0.011], [0.452, 0.455]]
    means, counts = np.array([np.mean(sample) for sample in samples]), np.array([len(sample) for sample in samples])
    sd = s / fit.slope * np.sqrt(1 / counts + 1 / len(x) + (means - y.mean()) ** 2 / (fit.slope**2 * len(x) * x.var()))
    return (means - fit.intercept) / fit.slope, sd


def steel(carbon, strength, elongation):
    ends = [
        (limit + 2 * s - fit.intercept) / fit.slope
        for limit, (fit, s) in [(32, straight(carbon, strength)), (33, straight(carbon, elongation))]
    ]
    return ends, None


def regression(*columns):
    *x, y = complete(*columns)
    design = np.column_stack([np.ones_like(y), *x])
    kept = chauvenet(design, y)
    design, y = design[kept], y[kept]
    coef, misfit, *_ = linalg.lstsq(design, y)
    return coef, np.sqrt(np.diag(linalg.inv(design.T @ design)) * misfit / (len(y) - len(coef)))


def curve(x, y):
    """The power law. Its uncertainties carry an even scatter in y, about the best curve nearby, through ln y."""
    ln_x, ln_y = screened(np.log(x), np.log(y))
    design = np.column_stack([np.ones_like(ln_x), ln_x])
    ln_a, b = linalg.lstsq(design, ln_y)[0]
    fitted = np.exp(ln_a + b * ln_x)
    misfit = linalg.lstsq(design * fitted[:, None], np.exp(ln_y) - fitted)[1]
    sd = linalg.norm(linalg.pinv(design) / fitted, axis=1) * np.sqrt(misfit / (len(ln_x) - 2))
    return [np.exp(ln_a), b], [np.exp(ln_a) * sd[0], sd[1]]


def absorbance(ph, pka1, pka2, middle):
    h, ka1, ka2 = 10.0**-ph, 10.0**-pka1, 10.0**-pka2
    return (0.353 * h**2 + middle * ka1 * h + 0.337 * ka1 * ka2) / (h**2 + ka1 * h + ka1 * ka2)


def diprotic(ph, measured):
    def fit(x, y):
        return optimize.curve_fit(absorbance, x, y, [3.6, 4.4, 0.47], xtol=1e-14, ftol=1e-14)

    ph, measured = complete(ph, measured)
    kept = chauvenet(np.ones((len(ph), 1)), measured - absorbance(ph, *fit(ph, measured)[0]))
    coef, cov = fit(ph[kept], measured[kept])
    return coef[:2], np.sqrt(np.diag(cov))[:2]


LABS = {
    "resistance": resistance,
    "steel": steel,
    "diprotic": diprotic,
    "qsar": regression,
    "line": line,
    "curve": curve,
    "regression": regression,
    "calibration": calibration,
    "standard-addition": standard_addition,
    "pendulum": pendulum,
    "young": young,
    "newton-rings": newton_rings,
    "photoelectric": photoelectric,
}
