"""Simulated students, who work a straight-line lab through with SciPy and NumPy alone."""

import math
from dataclasses import dataclass, replace
from decimal import ROUND_UP, Context, Decimal

import numpy as np
from scipy import stats

from xlfit.labs import Working, blank_report, load_lab, measure
from xlfit.marking.answers import mark_answers

CODES = ("axes-swapped", "n-minus-1", "outlier-kept", "point-dropped", "unit-factor")


@dataclass(frozen=True)
class Experiment:
    """`result` is `scale` times the slope to the `power`."""

    x: np.ndarray
    law: object
    noise: float
    decimals: int
    scale: float
    power: int
    unit: str
    straighten: object = None


EXPERIMENTS = {
    "resistance": Experiment(np.arange(1.0, 13), lambda u, k: 2.137 * k * u + 0.3, 0.08, 2, 1000, -1, "Ω"),
    "pendulum": Experiment(
        np.arange(4, 16) / 10, lambda x, k: 2.007 * np.sqrt(x + 0.02 * k), 0.006, 3, 4 * np.pi**2, -1, "m/s²", np.square
    ),
}


def chauvenet(x, y):
    kept = np.ones(len(x), dtype=bool)
    while True:
        fit = stats.linregress(x[kept], y[kept])
        v = np.abs(y - fit.intercept - fit.slope * x) * kept
        if v.max() <= stats.norm.isf(0.25 / kept.sum()) * math.sqrt(v @ v / (kept.sum() - 2)):
            return kept
        kept[v.argmax()] = False


def to_digits(value, digits):
    return float(f"{value:.{digits}g}")


def up(value, digits=2):
    return Context(prec=digits, rounding=ROUND_UP).plus(Decimal(f"{value:.11e}"))


def student(lab, seed, mistakes=(), digits=6, declares=True):
    """The entries of a student with readings of their own, among them one gross error."""
    experiment, random = EXPERIMENTS[lab], np.random.default_rng(seed)
    x = experiment.x
    read = experiment.law(x, random.uniform(0.8, 1.2)) + random.normal(0, experiment.noise, len(x))
    read[random.integers(3, 9)] += 12 * experiment.noise
    read = read.round(experiment.decimals)
    entries = {"data": np.column_stack([x, read]).ravel().tolist(), "student_name": [f"Student {seed:02}"]}
    y = experiment.straighten(read) if experiment.straighten else read
    kept = chauvenet(x, y)
    good = np.flatnonzero(kept)
    if "outlier-kept" in mistakes:
        kept[:] = True
    if "point-dropped" in mistakes:
        kept[random.choice(good)] = False
    x, y = (y[kept], x[kept]) if "axes-swapped" in mistakes else (x[kept], y[kept])
    fit, n = stats.linregress(x, y), len(x)
    s = math.sqrt(np.sum((y - fit.intercept - fit.slope * x) ** 2) / (n - 1 if "n-minus-1" in mistakes else n - 2))
    slope_sd = s / math.sqrt(n * x.var())
    slope = fit.slope
    result = experiment.scale * slope**experiment.power / (1000 if "unit-factor" in mistakes else 1)
    u = result * slope_sd / slope
    answers = {
        "answer_r": fit.rvalue,
        "answer_slope": fit.slope,
        "answer_intercept": fit.intercept,
        "answer_s": s,
        "answer_slope_sd": slope_sd,
        "answer_intercept_sd": slope_sd * math.sqrt(np.mean(x**2)),
        "result": result,
        "result_sd": u,
    }
    entries |= {name: [to_digits(value, digits)] for name, value in answers.items()}
    if declares:
        entries["answer_rejected"] = [", ".join(map(str, np.flatnonzero(~kept) + 1)) or "none"]
        entries["answer_stated"] = [f"{Decimal(result).quantize(up(u))} ± {up(u)} {experiment.unit}"]
    return entries


def exercise(lab, entries, lang="en"):
    report = blank_report(load_lab(lab), lang, exercise=True)
    return replace(report, entries=entries)


def marked(report, profile=None):
    """An exercise's answers by their keys, marked with no workbook made."""
    experiment = report.experiment
    right = Working(experiment, measure(experiment, report.entries, profile or experiment.usual_profile))
    cells = {question.entry: [] for question in experiment.questions} | dict(report.entries)
    return {answer.key: answer for answer in mark_answers(replace(report, entries=cells), right)}


def mistakes_in(answers):
    """The codes, and the key of each wrong answer that has none."""
    return sorted(name for a in answers.values() if a.verdict == "wrong" for name in a.codes or [a.key])
