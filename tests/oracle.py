"""Least squares in exact rational arithmetic, and the count of correct digits."""

import math
from fractions import Fraction


def exact_fit(rows, y, sigma=None):
    """Coefficients, their standard deviations and s for a design matrix given row by row."""
    rows = [[Fraction(value) for value in row] for row in rows]
    y = [Fraction(value) for value in y]
    weights = [1] * len(y) if sigma is None else [1 / Fraction(value) ** 2 for value in sigma]
    p = len(rows[0])
    points = list(zip(weights, rows, y, strict=True))
    table = [
        [sum(w * row[i] * row[j] for w, row, _ in points) for j in range(p)]
        + [Fraction(i == j) for j in range(p)]
        + [sum(w * row[i] * value for w, row, value in points)]
        for i in range(p)
    ]
    for i in range(p):
        table[i] = [value / table[i][i] for value in table[i]]
        for k in range(p):
            if k != i:
                table[k] = [a - table[k][i] * b for a, b in zip(table[k], table[i], strict=True)]
    coef = [row[-1] for row in table]
    squares = sum((value - sum(c * t for c, t in zip(coef, row, strict=True))) ** 2 for _, row, value in points)
    variance = squares / max(len(y) - p, 1)
    sd = [math.sqrt(table[i][p + i] * (variance if sigma is None else 1)) for i in range(p)]
    return [float(c) for c in coef], sd, math.sqrt(variance)


def powers(x, degree, origin=False):
    return [[Fraction(value) ** k for k in range(origin, degree + 1)] for value in x]


def digits(found, expected):
    """Correct digits in the worst of several values; absolute where the expected value is zero. At most 15."""
    worst = max(abs(a - b) / (abs(b) or 1) for a, b in zip(found, expected, strict=True))
    return min(15.0, -math.log10(worst)) if worst else 15.0
