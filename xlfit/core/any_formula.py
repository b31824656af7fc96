"""A fit of any formula, as the common result type."""

from dataclasses import dataclass

import numpy as np

from xlfit.core import nonlinear
from xlfit.core.arrays import Floats
from xlfit.core.fit import Fit
from xlfit.core.noise import is_exact
from xlfit.core.sample import Sample, norm
from xlfit.core.solution import Solution


@dataclass(slots=True)
class _FormulaModel:
    found: nonlinear.Solution

    def predict(self, x: Floats) -> Floats:
        return self.found.at(x)[0]

    def residuals(self, sample: Sample) -> Floats:
        return sample.y - self.predict(sample.x)

    @np.errstate(all="ignore")
    def reach(self, x: Floats) -> Floats:
        return self.found.at(x)[1] @ self.found.root


def fit_formula(sample: Sample, formula: str, start: nonlinear.Start | None = None) -> Fit:
    found = nonlinear.solve(formula, sample.x, sample.y, sample.sigma, start, sample.rows)
    model, misfit = _FormulaModel(found), norm(sample.weigh(found.residuals))
    if misfit < 1e-10 * norm(sample.weigh(sample.y)) and is_exact(sample, model.predict, misfit, slack=4):
        misfit = 0.0
    return Fit(sample, Solution(model, found.names, found.coef.tolist(), found.root.tolist(), misfit))
