"""A table with no fit: trials that are each worked out and then averaged, or readings for a graph."""

from xlfit.labs.lab import MAX_COLUMNS
from xlfit.labs.methods.base import Method


class Trials(Method, name="table"):
    keys = ("constants", "results")
    column_counts = range(1, MAX_COLUMNS + 1)
