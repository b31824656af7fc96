"""Calling worksheet functions in tests, and the data that many of them share."""

import numpy as np

import xlfit
from xlfit import CellError
from xlfit.registry import lookup

VALUE, NUM, DIV0, NA = map(CellError, ["#VALUE!", "#NUM!", "#DIV/0!", "#N/A"])

# By hand: sxx = 10 and sxy = 19.9.
X = [1.0, 2.0, 3.0, 4.0, 5.0]
Y = [2.1, 3.9, 6.2, 7.8, 10.1]

# The textbook's resistance table.
U = [float(volts) for volts in range(11)]
CURRENT = [0.00, 2.00, 4.01, 6.05, 7.85, 9.60, 11.83, 13.75, 16.02, 18.10, 19.94]


def numbers(text):
    return [float(word) for word in text.split()]


def with_cell(cells, row, cell):
    return [cell if number == row else old for number, old in enumerate(cells, 1)]


def lsq(name, *args, **named):
    """Call `LSQ_name`; named arguments go to their places, with those between them skipped."""
    params = [param.name for param in lookup(f"LSQ_{name}").params][len(args) :]
    assert set(named) <= set(params)
    return xlfit.call(f"LSQ_{name}", *args, *(named.get(param) for param in params))


def flat(name, *args, **named):
    """The cells of an array result, row by row."""
    result = lsq(name, *args, **named)
    assert isinstance(result, list), result
    return [cell for row in result for cell in row]


def array(name, *args, **named):
    return np.array(lsq(name, *args, **named), dtype=float)


def fails(result, error, *words):
    """Assert that a result is this error, with these words in its English message and a Chinese one beside it."""
    assert result == error
    assert all(word in result.message.en for word in words), result.message.en
    assert any("\u4e00" <= letter <= "\u9fff" for letter in result.message.zh)
