"""A simulated class that does the exercise `young` with NumPy and SciPy alone, some of them with a planted fault."""

import json
import math
from decimal import Decimal
from unittest import mock

import numpy as np
from scipy import stats

from tests.marking.students import chauvenet, to_digits, up
from xlfit.cli import main
from xlfit.labs import named_cells
from xlfit.labs.schema import read_toml
from xlfit.marking import stages
from xlfit.marking.course import Course
from xlfit.workbook import read_book
from xlfit.workbook.patch import Edit, patch_sheet

LIMITS = {"d": 0.004, "L": 3, "D": 5, "K": 0.5}
# Each fault, with the codes that it should get.
FAULTS = {
    "axes-swapped": ["axes-swapped"],
    "n-minus-1": ["n-minus-1"],
    "point-dropped": ["point-dropped"],
    "unit-factor": ["unit-factor"],
    "kilograms": ["unit-wrong"],
    "no-unit": ["unit-wrong"],
    "all-digits": ["digits"],
    "short-slope": ["digits"],
    "differences": ["other-method"],
    "wrong-mean": [],
    "limits-by-3": [],
    "g-is-10": ["altered"],
    "no-limits": ["altered"],
    "definition": ["altered"],
}


def solve(workbook, fault=None, digits=7):
    """The entries of a student who works from the readings in a handout."""
    book = read_book(workbook)
    table = np.array([cell for cell in named_cells(book, "data") if cell is not None]).reshape(-1, 3)
    entries, constants = _other_quantities(book, fault)
    x, y = table[:, 0], table[:, 1:].mean(axis=1)
    kept = chauvenet(x, y)
    if fault == "point-dropped":
        kept[np.flatnonzero(kept)[-1]] = False
    x, y = (y[kept], x[kept]) if fault == "axes-swapped" else (x[kept], y[kept])
    fit, n = stats.linregress(x, y), len(x)
    s = math.sqrt(np.sum((y - fit.intercept - fit.slope * x) ** 2) / (n - 1 if fault == "n-minus-1" else n - 2))
    slope, slope_sd = fit.slope, s / math.sqrt(n * x.var())
    if fault == "differences":
        half = n // 2
        slopes = (y[-half:] - y[:half]) / (x[-half:] - x[:half])
        slope, slope_sd = slopes.mean(), stats.sem(slopes)
    entries |= {
        "answer_r": fit.rvalue,
        "answer_slope": round(slope) if fault == "short-slope" else slope,
        "answer_intercept": y.mean() - slope * x.mean(),
        "answer_s": s,
        "answer_slope_sd": slope_sd,
        "answer_intercept_sd": slope_sd * math.sqrt(np.mean(x**2)),
    }
    (d, u_d), *lengths = constants.values()
    (length, _), (distance, _), (arm, _) = lengths
    g = 10 if fault == "g-is-10" else 9.8
    modulus = 8 * g * length * distance / (math.pi * d**2 * arm * slope) * (1 if fault == "unit-factor" else 1e6)
    u = modulus * math.hypot(slope_sd / slope, 2 * u_d / d, *(u / value for value, u in lengths))
    entries = {
        name: [to_digits(value, digits)] for name, value in {**entries, "result": modulus, "result_sd": u}.items()
    }
    entries["answer_rejected"] = [", ".join(map(str, np.flatnonzero(~kept) + 1)) or "none"]
    entries["answer_stated"] = [_stated(modulus, u, fault)]
    if fault == "definition":
        stamp = json.loads(named_cells(book, "xlfit_report")[0])
        stamp["lab"]["results"][0]["formula"] = "10000/b"
        entries["xlfit_report"] = [json.dumps(stamp)]
    return entries


def by_hand(workbook, digits, pi=math.pi):
    """An honest student who rounds each step to so many digits, and works on from the rounded number."""
    book = read_book(workbook)

    def step(value):
        return to_digits(value, digits)

    table = np.array([cell for cell in named_cells(book, "data") if cell is not None]).reshape(-1, 3)
    entries, (b, b_sd) = line_by_hand(table[:, 0], np.array([step(y) for y in table[:, 1:].mean(axis=1)]), step)
    values, relative = [], [step(b_sd / b)]
    for n, limit in enumerate(LIMITS.values(), 1):
        own, (value, u) = quantity_by_hand(n, named_cells(book, f"constant_{n}"), limit, step)
        entries |= own
        values.append(value)
        relative.append(step((2 if n == 1 else 1) * u / value))
    d, length, distance, arm = values
    modulus = step(step(8 * 9.8 * length * distance) / step(pi * step(d * d) * arm * b) * 1e6)
    u = step(modulus * step(math.hypot(*relative)))
    return entries | {"result": [modulus], "result_sd": [u], "answer_stated": [_stated(modulus, u, None)]}


def line_by_hand(x, y, step, part=""):
    """The entries of a straight line, and its slope with its uncertainty."""
    kept = chauvenet(x, y)
    x, y, n = x[kept], y[kept], kept.sum()
    sxx, sxy, syy = (step(np.sum((p - p.mean()) * (q - q.mean()))) for p, q in ((x, x), (x, y), (y, y)))
    b = step(sxy / sxx)
    a = step(step(y.mean()) - b * step(x.mean()))
    s = step(math.sqrt(step(np.sum((y - a - b * x) ** 2)) / (n - 2)))
    b_sd = step(s / math.sqrt(sxx))
    answers = {"r": step(sxy / math.sqrt(sxx * syy)), "slope": b, "intercept": a, "s": s, "slope_sd": b_sd}
    answers["intercept_sd"] = step(b_sd * math.sqrt(step(np.mean(x**2))))
    answers["rejected"] = ", ".join(map(str, np.flatnonzero(~kept) + 1)) or "none"
    return {f"answer_{key}{part}": [cell] for key, cell in answers.items()}, (b, b_sd)


def quantity_by_hand(n, readings, limit, step):
    """The entries of the nth other quantity, and its value with its uncertainty. A type A of 0 is left blank."""
    mean, type_a, type_b = step(np.mean(readings)), 0, step(limit / step(math.sqrt(3)))
    entries = {f"answer_type_b_{n}": [type_b]}
    if len(readings) > 1:
        type_a = step(stats.sem(readings))
        entries |= {f"answer_mean_{n}": [mean], f"answer_type_a_{n}": [type_a]}
    u = step(math.hypot(type_a, type_b))
    return entries | {f"answer_u_{n}": [u]}, (mean, u)


def _other_quantities(book, fault):
    """The entries of section 2, and each quantity's value and standard uncertainty."""
    entries, constants = {"constant_5": 10} if fault == "g-is-10" else {}, {}
    divisor = 3 if fault == "limits-by-3" else math.sqrt(3)
    for n, (symbol, limit) in enumerate(LIMITS.items(), 1):
        if fault == "no-limits":
            limit = entries[f"limit_{n}"] = 0
        readings = named_cells(book, f"constant_{n}")
        mean, type_a = np.mean(readings), stats.sem(readings) if len(readings) > 1 else 0
        if len(readings) > 1:
            mean = entries[f"answer_mean_{n}"] = 0.9 if fault == "wrong-mean" else mean
        constants[symbol] = mean, math.hypot(type_a, limit / divisor)
        entries[f"answer_type_a_{n}"], entries[f"answer_type_b_{n}"] = type_a, limit / divisor
        entries[f"answer_u_{n}"] = constants[symbol][1]
    return entries, constants


def _stated(modulus, u, fault):
    if fault == "all-digits":
        return f"{modulus:.0f}±{u:.0f} Pa"
    power = math.floor(math.log10(modulus))
    spread = up(u / 10**power)
    unit = {"kilograms": "kg", "no-unit": ""}.get(fault, "Pa")
    return f"({Decimal(modulus / 10**power).quantize(spread)} ± {spread})×10^{power} {unit}"


def hand_out(*words, seed="term"):
    """`xlfit new`, with a seed that is the same in every run."""
    with mock.patch("secrets.token_hex", return_value=seed):
        assert main(["new", *words]) == 0


def mark(paths, lab=None, profile=None):
    return stages.mark(paths, Course(lab, profile and read_toml(profile)), jobs=1)


def typed(workbook, entries):
    """The workbook with these values in its named cells."""
    book = read_book(workbook)
    for name, cells in entries.items():
        area = book.area(name)
        patch_sheet(book.sheets[area.sheet], dict(zip(area.positions(), map(Edit, cells), strict=False)))
    return book.package.save()


def roster(count):
    return "id,name\n" + "".join(f"2026{number:04},Student {number:03}\n" for number in range(1, count + 1))


def fault_of(number):
    """Every second student makes the next of the faults."""
    return list(FAULTS)[number // 2 % len(FAULTS)] if number % 2 else None
