"""A table with no fit: trials that are each worked out and then averaged, or readings for a graph."""

from collections.abc import Iterator

from xlfit.labs.lab import MAX_COLUMNS
from xlfit.labs.methods.base import Method
from xlfit.labs.sections import Chapter


class Trials(Method, name="table"):
    keys = ("constants", "results")
    column_counts = range(1, MAX_COLUMNS + 1)

    def declare(self) -> None:
        self.derive_results({})

    def chapters(self) -> Iterator[Chapter]:
        if self.results:
            yield self.result_chapter()
