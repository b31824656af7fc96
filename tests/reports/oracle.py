"""Each lab worked out with SciPy or GTC. A lab takes its columns and gives its results and their uncertainties."""

import GTC
import numpy as np
from GTC import type_a
from scipy import constants, linalg, optimize, stats

TIGHT = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "jac": "3-point"}
BACKGROUND = (36, 24, 36, 26, 26, 23)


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


SAMPLES = [[0.184, 0.187, 0.183], [0.012, 0.014, 0.011], [0.452, 0.455]]


def calibration(concentration, signal):
    """An unweighted line through all the standards."""
    x, y = complete(concentration, signal)
    (slope, intercept), misfit, *_ = np.polyfit(x, y, 1, full=True)
    s = np.sqrt(misfit[0] / (len(x) - 2))
    means, counts = np.array([np.mean(sample) for sample in SAMPLES]), np.array([len(sample) for sample in SAMPLES])
    sd = s / slope * np.sqrt(1 / counts + 1 / len(x) + (means - y.mean()) ** 2 / (slope**2 * len(x) * x.var()))
    return (means - intercept) / slope, sd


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
    """The power law, with the uncertainties of its straight line."""
    fit, _ = straight(np.log(x), np.log(y))
    return [np.exp(fit.intercept), fit.slope], [np.exp(fit.intercept) * fit.intercept_stderr, fit.stderr]


def absorbance(ph, pka1, pka2, middle):
    h, ka1, ka2 = 10.0**-ph, 10.0**-pka1, 10.0**-pka2
    return (0.353 * h**2 + middle * ka1 * h + 0.337 * ka1 * ka2) / (h**2 + ka1 * h + ka1 * ka2)


def diprotic(ph, measured):
    """Chauvenet's criterion, with each residual brought to the mean leverage."""
    ph, measured = complete(ph, measured)
    while True:
        fit = optimize.least_squares(
            lambda p, x, y: absorbance(x, *p) - y, [3.6, 4.4, 0.47], args=(ph, measured), **TIGHT
        )
        n, inverse = len(ph), linalg.inv(fit.jac.T @ fit.jac)
        s = np.sqrt(fit.fun @ fit.fun / (n - 3))
        scores = np.abs(fit.fun) / s * np.sqrt((1 - 3 / n) / (1 - np.diag(fit.jac @ inverse @ fit.jac.T)))
        if scores.max() <= stats.norm.isf(0.25 / n):
            return fit.x[:2], s * np.sqrt(np.diag(inverse))[:2]
        ph, measured = np.delete([ph, measured], scores.argmax(), axis=1)


def measured_quantity(readings, *limits, divisor=3**0.5):
    """A GTC number: the mean with its type A uncertainty, plus an error within each limit."""
    mean = type_a.estimate(readings) if len(readings) > 1 else readings[0]
    return mean + sum(GTC.ureal(0, limit / divisor) for limit in limits)


def from_gtc(*results):
    return [GTC.value(result) for result in results], [GTC.uncertainty(result) for result in results]


def density_results(
    mass=(38.32,),
    diameters=(12.012, 12.008, 12.015, 12.005, 12.010, 12.013),
    heights=(40.02, 40.06, 40.04, 40.00, 40.04, 40.02),
):
    volume = np.pi * (measured_quantity(diameters, 0.004) / 20) ** 2 * measured_quantity(heights, 0.02) / 10
    return volume, measured_quantity(mass, 0.02) / volume


def density(**readings):
    return from_gtc(*density_results(**readings))


def half_life(time, counts, background=BACKGROUND):
    """The weighted slope in GTC's own arithmetic, so that the background's uncertainty follows through it."""
    time, counts = complete(time, counts)
    level = type_a.estimate(background)
    while True:
        sigma = np.sqrt(counts) / (counts - level.x)
        line = np.polyfit(time, np.log(counts - level.x), 1, w=1 / sigma)
        scores = np.abs(np.log(counts - level.x) - np.polyval(line, time)) / sigma
        if scores.max() <= stats.norm.isf(0.25 / len(time)):
            break
        time, counts = np.delete([time, counts], scores.argmax(), axis=1)
    y = [GTC.log(count - level) + GTC.ureal(0, sd) for count, sd in zip(counts, sigma, strict=True)]
    weights = [(count - level) ** 2 / count for count in counts]
    centre = sum(w * t for w, t in zip(weights, time, strict=True)) / sum(weights)
    pulls = [w * (t - centre) for w, t in zip(weights, time, strict=True)]
    rise, run = (sum(pull * value for pull, value in zip(pulls, values, strict=True)) for values in (y, time))
    return from_gtc(-np.log(2) * run / rise)


def sound_speed(number, position):
    number, position = complete(number, position)
    pairs = len(number) // 2
    steps = (position[-pairs:] - position[:pairs]) / (number[-pairs:] - number[:pairs])
    wavelength = 2 * type_a.estimate(steps)
    return from_gtc(wavelength, wavelength * measured_quantity([37.52], 0.05))


def grating(order, wavelength, left, right):
    x, y = complete(order * wavelength / 1000, np.sin(np.radians(left - right) / 2))
    kept = chauvenet(x[:, None], y)
    [slope], misfit, *_ = linalg.lstsq(x[kept, None], y[kept])
    fitted = GTC.ureal(slope, np.sqrt(misfit / (kept.sum() - 1)) / linalg.norm(x[kept]))
    return from_gtc(1 / fitted, 1000 * fitted)


def common(limit):
    """An instrument's error, which all the rows of a column share."""
    return GTC.ureal(0, limit / np.sqrt(3))


def means(*trials):
    """Of lists of uncertain numbers from the same rows: type A from their scatter, and all that they share."""
    scatters = type_a.multi_estimate_real([[GTC.value(each) for each in column] for column in trials])
    return [sum(column) / len(column) + scatter - scatter.x for column, scatter in zip(trials, scatters, strict=True)]


def fitted_line(x, y, dx=0, dy=0):
    """a and b, where all x share the error dx and all y the error dy."""
    a, b = type_a.line_fit(*screened(x, y)).a_b
    return a + dy - b.x * dx, b


def surface_tension(load, scale, low, high):
    k = 9.80 / fitted_line(load, scale)[1]
    [stretch] = means(list(high - low + common(0.1)))
    return from_gtc(k, 1000 * k * stretch / (np.pi * (33.10 + common(0.02) + 34.96 + common(0.02))))


def titration(khp, before, after, acid, start, end):
    [base] = means(list((khp + common(0.0002)) / 204.22 / ((after - before + common(0.05)) / 1000)))
    [molar_mass] = means(list((acid + common(0.0002)) / ((end - start + common(0.05)) / 1000 * base)))
    return from_gtc(base, molar_mass)


def prism(*verniers):
    def turn(one, two, three, four):
        errors = sum(common(1 / 60) for _ in range(4)) / 2
        return means(list((np.mod(three - one, 360) + np.mod(four - two, 360)) / 2 + errors))[0]

    apex, deviation = turn(*verniers[:4]) / 2, turn(*verniers[4:])
    return from_gtc(apex, deviation, GTC.sin((apex + deviation) * np.pi / 360) / GTC.sin(apex * np.pi / 360))


def collisions(*times):
    heavy, light = 312.4 + common(0.1), 156.8 + common(0.1)
    before, first, second, alone, both = (10 / (column + common(0.01)) for column in times)
    elastic = means(list((first * heavy + second * light) / (before * heavy)), list((second - first) / before))
    ratio = both / alone * ((heavy + light) / heavy)
    return from_gtc(*elastic, *means(list(ratio), list(ratio * both / alone)))


def millikan(voltage, time):
    """In SI units."""
    gap, fall, air = 5e-3 + common(1e-5), 2e-3 + common(1e-5), 1.83e-5 + common(1e-7)
    charges = []
    for balance, seconds in zip(voltage + common(1), time + common(0.01), strict=True):
        radius = GTC.sqrt(9 * air * fall / (2 * 981 * 9.80 * seconds))
        slipping = air / (1 + 8.12e-8 / radius)
        charge = 18 * np.pi / np.sqrt(2 * 981 * 9.80) * (slipping * fall / seconds) ** 1.5 * gap / balance
        charges.append(charge / round(charge.x / 1.602e-19))
    return from_gtc(*means(charges))


def viscosity(diameter, time):
    d, speed = (diameter + common(0.004)) / 1000, 1 / (time + common(0.2)) * (0.150 + common(0.001))
    weight, tube = (7800 + common(20) - 960 - common(2)) * 9.80, 0.05 + common(0.0001)
    return from_gtc(*means(list(d**2 * weight / (18 * speed * (1 + d * 2.4 / tube)))))


def freezing_point(time, temperature):
    thermometer = common(0.01)
    (a1, b1), (a2, b2) = (fitted_line(time[rows], temperature[rows]) for rows in (time <= 105, time >= 165))
    freezes = (a2 * b1 - a1 * b2) / (b1 - b2) + thermometer
    depression = measured_quantity([6.52, 6.53, 6.51, 6.52, 6.53, 6.51], 0.01) - freezes
    molality = depression / (20.0 + common(0.1))
    return from_gtc(freezes, depression, (0.2011 + common(0.0002)) / molality / ((19.48 + common(0.02)) / 1000))


def steepest(y, x):
    """The top of the parabola through the three largest neighbouring slopes."""
    slopes, middles = np.diff(y) / np.diff(x), (x[1:] + x[:-1]) / 2
    near = slice(np.abs(slopes).argmax() - 1, np.abs(slopes).argmax() + 2)
    square, linear, _ = np.polyfit(middles[near] - middles[near][1], slopes[near], 2)
    return middles[near][1] - linear / (2 * square)


def ph_titration(volume, ph):
    end = steepest(ph, volume) + common(0.1)
    acid = (0.1 + common(0.0002)) * end / (25 + common(0.03))
    return from_gtc(end, acid, np.interp(end.x / 2, volume, ph) + common(0.02))


def solar_cell(voltage, current):
    power = voltage * current
    efficiency = 100 * (power.max() / 1000) / ((520 + common(20)) * (12.5 + common(0.2)) / 1e4)
    peak = [voltage.max(), current.max(), power.max(), voltage[power.argmax()]]
    return [*peak, power.max() / peak[0] / peak[1], efficiency.x], [efficiency.u]


def diode(voltage, current):
    a, b = fitted_line(voltage[-5:], current[-5:], common(0.005), common(0.05))
    return from_gtc(-a / b, 1000 / b)


def timing(time):
    [mean] = means(list(time + common(0.01)))
    return [mean.x, time.std(ddof=1), np.ptp(time)], [mean.u]


def arrhenius(celsius, time):
    """The shared errors go through the least-squares slope as GTC's own arithmetic takes them."""
    x, y = 1 / (celsius + 273.15 + common(0.2)), np.array([-GTC.log(each) for each in time + common(0.5)])
    x, y = x - x.sum() / len(x), y - y.sum() / len(y)
    scatter = fitted_line(1 / (celsius + 273.15), -np.log(time))[1]
    return from_gtc(-((x * y).sum() / (x * x).sum() + scatter - scatter.x) * 8.314 / 1000)


# Those whose tables are not simply x and y. A lab of several parts takes the columns of all.
def kragten(law, values, uncertainties):
    """Each input is raised by its uncertainty in turn (Eurachem guide, appendix E)."""
    raised = np.array(values) + np.diag(uncertainties)
    return [law(*values)], [linalg.norm([law(*row) - law(*values) for row in raised])]


WIRE = ([4.42, 4.45, 4.41, 4.44], 0.02), ([0.502, 0.498, 0.501, 0.497, 0.503, 0.499], 0.004), ([0.801], 0.001)


def resistivity(resistance, diameter, length):
    return resistance * np.pi * diameter**2 / (4 * length)


def measurement():
    return kragten(resistivity, *from_gtc(*(measured_quantity(*each) for each in WIRE)))


TABLE_LABS = {
    "surface-tension": surface_tension,
    "titration": titration,
    "prism": prism,
    "collisions": collisions,
    "millikan": millikan,
    "viscosity": viscosity,
    "freezing-point": freezing_point,
    "ph-titration": ph_titration,
    "solar-cell": solar_cell,
    "diode": diode,
    "timing": timing,
    "arrhenius": arrhenius,
}
LABS = {
    **TABLE_LABS,
    "measurement": measurement,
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
    "density": density,
    "half-life": half_life,
    "sound-speed": sound_speed,
    "grating": grating,
}
