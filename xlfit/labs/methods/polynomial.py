"""A polynomial y = a0 + a1·x + a2·x² + …, of the degree that the lab gives."""

from collections.abc import Iterator

from xlfit.core.formula import Formula, Name, on_paper, parse
from xlfit.labs.checks import f_check
from xlfit.labs.graphs import across
from xlfit.labs.methods.fitted import FITTED_CURVE, FittedMethod
from xlfit.labs.sections import Chapter, Result, Styled
from xlfit.steps.fit_steps import MODEL_ROUNDS
from xlfit.steps.fitting import Fitting, Linear
from xlfit.steps.model import renamed
from xlfit.text import Text

_MOST_DEGREE = 10
_COEFFICIENT = Text("Coefficient", "系数")


class Polynomial(FittedMethod, name="polynomial"):
    keys = ("constants", "fit", "results")
    fit_keys = ("x", "y", "sigma", "origin", "degree")

    def declare(self) -> None:
        x, y = self.read_axes()
        model = Linear(self.fit_table.flag("origin"), self.fit_table.whole("degree", 2, _MOST_DEGREE) or 2)
        powers = range(1 if model.origin else 0, model.degree + 1)
        self.coefficients = {f"a{power}": f"p_{place}" for place, power in enumerate(powers, 1)}
        terms = {0: "a0", 1: "a1*x"}
        self.law = parse("+".join(terms.get(power, f"a{power}*x^{power}") for power in powers))
        fitting = self.screen(Fitting(y, (x,), model, self.read_sigma()))
        self.residual_series(fitting, self._at(x.name))
        self.add_results(self.coefficients, [Result(each, _COEFFICIENT, "", Name(each)) for each in self.coefficients])

    def _at(self, x: str) -> Formula:
        return renamed(self.law, {**self.coefficients, "x": x})

    def chapters(self) -> Iterator[Chapter]:
        yield self.graph(across("curve", FITTED_CURVE, self._at("span")))
        yield self.rounds((*MODEL_ROUNDS, "f", "f_critical"))
        yield self.checks(f_check(self.fitting))
        yield self.result_chapter(Styled(f"y = {on_paper(self.law.tree)}", "text"))
