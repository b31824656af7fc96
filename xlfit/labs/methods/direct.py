"""Direct measurements: no fit, only quantities that are read a few times each and propagated into the results."""

from xlfit.labs.methods.base import Method
from xlfit.labs.schema import NONE_LISTED


class Direct(Method, name="direct"):
    keys = ("constants", "results")
    column_counts = range(0)

    def declare(self) -> None:
        # A part may work from the constants and results before it alone.
        for key in ("results",) if self.lab.id else self.keys:
            if not self.lab.definition.get(key):
                raise self.lab.keys.fault(key, NONE_LISTED)
        super().declare()
