"""A fit's ŷ at any x, with its uncertainty and its confidence bands.

With g the derivatives of ŷ by the coefficients, var(ŷ) = gᵀ·cov·g. A new reading adds its own variance to that
(Draper and Smith, Applied Regression Analysis, 3rd edition, 1998).
"""

import numpy as np
from numpy.typing import ArrayLike

from xlfit.core.arrays import Floats
from xlfit.core.fit.estimates import around, row_lengths
from xlfit.core.fit.goodness import Goodness
from xlfit.errors import InputError
from xlfit.text import Text

_SIGMA0 = Text(
    "sigma0, the uncertainty of one new reading, is needed because the rows of sigma differ.",
    "sigma 各行不同，需要给出 sigma0（一次新测量的不确定度）。",
)
_NOT_NUMBERS = Text("x must be finite numbers, or NumPy dates.", "x 应为有限的数或 NumPy 日期。")
_COLUMNS = Text("x needs {m} column(s), as in the fit.", "x 应与拟合时一样有 {m} 列。")


class Prediction(Goodness):
    """The third layer of a `Fit`."""

    def predict(self, x: ArrayLike) -> Floats:
        """ŷ at each x: numbers, or one row of numbers a point where the fit has several variables."""
        return self.solution.model.predict(self._rows(x))

    def predict_sd(self, x: ArrayLike) -> Floats:
        """The standard uncertainty of ŷ at each x, √(gᵀ·cov·g)."""
        solution = self.solution
        return row_lengths(solution.widened(solution.model.prediction_root(self._rows(x)))) * self.scale

    def reading_sd(self, x: ArrayLike, sigma0: ArrayLike | None = None) -> Floats:
        """The standard uncertainty of one new reading at each x: `sigma0` if given, and else the fit's scatter."""
        rows, widening = self._rows(x), self.solution.widening
        if sigma0 is not None:
            return np.full(len(rows), sigma0, dtype=float)
        if widening and widening.reading_sd:
            return np.maximum(self._usual_reading_sd(rows), widening.reading_sd(rows, self.predict(rows)))
        return self._usual_reading_sd(rows)

    def _usual_reading_sd(self, rows: Floats) -> Floats:
        sample = self.sample
        if sample.weighting:
            return self.scale * sample.weighting.sigma(rows, self.predict(rows))
        if sample.sigma is None:
            return np.full(len(rows), self.scale)
        if np.ptp(sample.sigma):
            raise InputError(_SIGMA0)
        return np.full(len(rows), sample.sigma[0])

    def band(self, x: ArrayLike, *, new: bool = True, level: float = 0.95, sigma0: ArrayLike | None = None) -> Floats:
        """At each x, ŷ ± t·√(predict_sd² + reading_sd²) for a `new` reading, or ŷ ± t·predict_sd for the curve."""
        sd = np.hypot(self.predict_sd(x), self.reading_sd(x, sigma0)) if new else self.predict_sd(x)
        return around(self.predict(x), self.quantile(1 - level) * sd)

    def _rows(self, x: ArrayLike) -> Floats:
        """A caller's x as an array with a row for each point."""
        given, m = np.asarray(x), self.sample.x.shape[1]
        if given.dtype.kind == "M":  # dates count in days, as they did in the fit
            given = given - np.datetime64("1899-12-30")
        if given.dtype.kind == "m":
            given = given / np.timedelta64(1, "D")
        if given.dtype.kind not in "fiu" or not np.isfinite(given).all():
            raise InputError(_NOT_NUMBERS)
        rows = given.astype(float, copy=False)
        if rows.ndim < 2:
            rows = rows.reshape((-1, 1) if m == 1 else (1, -1))
        if rows.shape[1:] != (m,):
            raise InputError(_COLUMNS.format(m=m))
        return rows
