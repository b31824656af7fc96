"""From a function's arguments to its fit, and to what the checks find in it."""

from functools import cached_property, lru_cache, partial

from xlfit import notes
from xlfit.cells.block import Block
from xlfit.cells.points import DataPoints, read_points
from xlfit.core.checks import Checks, examine
from xlfit.core.findings import check_findings, weighting_words
from xlfit.core.fit import Fit
from xlfit.core.fitters import Fitter
from xlfit.core.linear import fit_linear
from xlfit.core.sample import AUTO
from xlfit.functions.remarks import note_doubts


class Fitted:
    """The `fit` of some points. The checks are made only for "auto", for a table, and for `LSQ_WHY`."""

    def __init__(self, points: DataPoints, fitter: Fitter) -> None:
        self.points, self._fitter = points, fitter
        self._plain = fitter(points.sample)
        self.fit = self.checks.fit if points.sample.auto else self._plain
        if notes.wanted():
            note_checks(self.checks)

    @cached_property
    def checks(self) -> Checks:
        return examine(self._plain, self._fitter)


def note_checks(checks: Checks) -> None:
    if checks.fit.weighting == AUTO:
        notes.add(weighting_words(checks.fit))
    note_doubts(checks.fit)
    if (found := check_findings(checks)).en:
        notes.add(found)


@lru_cache(maxsize=4)
def fitted(
    y: Block,
    x: Block,
    keep: Block | None = None,
    sigma: Block | str | None = None,
    origin: bool = False,
    degree: int = 1,
    several_x: bool = False,
) -> Fitted:
    """A linear fit. Remembered, since a sheet takes many parts from one fit. Blocks are compared by identity."""
    points = read_points(y, x, keep, sigma, several_x=several_x)
    return Fitted(points, partial(fit_linear, origin=origin, degree=degree))


def line(y: Block, x: Block, keep: Block | None = None, sigma: Block | str | None = None, origin: bool = False) -> Fit:
    return fitted(y, x, keep, sigma, origin).fit
