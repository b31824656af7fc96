"""Direct measurements: no fit, only quantities that are read a few times each and propagated into the results."""

from collections.abc import Iterator

from xlfit.labs.methods.base import Method
from xlfit.labs.schema import NONE_LISTED
from xlfit.labs.sections import Chapter


class Direct(Method, name="direct"):
    keys = ("constants", "results")
    column_counts = range(0)

    def declare(self) -> None:
        # A part may work from the constants and results before it alone.
        for key in ("results",) if self.lab.id else self.keys:
            if not self.lab.definition.get(key):
                raise self.lab.keys.fault(key, NONE_LISTED)
        self.derive_results({})

    def chapters(self) -> Iterator[Chapter]:
        yield self.result_chapter()
