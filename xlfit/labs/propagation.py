"""The steps from the uncertainties of a result's inputs to its own (GUM, JCGM 100:2008, 5.1, 5.2 and G.4).

Every result rests on *estimates*: measured constants, the means of columns and the parameters of fits. Its *gradient*
says how it changes with each. A result that uses earlier ones gets its gradient from theirs by the chain rule, so that
what they share counts once.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, groupby
from typing import NamedTuple, TypeAlias

from xlfit.core.formula import Formula
from xlfit.labs.profile import OPTIONS, Profile
from xlfit.labs.sections import Result
from xlfit.steps.model import ENDLESS_DOF, Choice, Ref, Step, StudentsT, Typed, conditions, formula, known

# The derivative of a step by each estimate that it rests on, under the name of that estimate's step.
Gradient: TypeAlias = Mapping[Ref, Formula]

# The settings that are picked from a list. Each one's step is its place there, counted from 1.
CHOICES = {
    key: Choice(f"profile_{key}", tuple(map(str, options)), str(getattr(Profile(), key)))
    for key, options in OPTIONS.items()
}
SETTING_STEPS = (
    Step("alpha", source=Typed("profile_alpha", default=0.01)),
    Step("typed_coverage", source=Typed("profile_coverage", default=1)),
    Step("coverage", formula=formula("typed_coverage"), when=conditions("typed_coverage>=0.5")),
    # Student's t is worked out even where the coverage is a factor, and then goes unused.
    Step("probability", formula=formula("IF(coverage<1,coverage,0.95)")),
    Step("normal_factor", source=StudentsT("probability")),
    Step("rule_alpha", source=Typed("profile_outlier_alpha", default=0.05)),
    *(Step(key, source=choice) for key, choice in CHOICES.items()),
)


@dataclass(frozen=True)
class Component:
    """A part of an uncertainty that is independent of the others: its size, and the step of its degrees of freedom."""

    size: Formula
    dof: Ref = ""


@dataclass(frozen=True)
class Estimate:
    """A measured constant with the `components` of its uncertainty, or else a parameter of a fit.

    The parameters of one fit have the same step `fit`, as do the means of one table, and `dof` is empty where
    their uncertainties are absolute. `covariances` has the step of its covariance with each earlier one of them, under
    that one's `value`.
    """

    symbol: str
    value: Ref
    sd: Ref
    components: tuple[Component, ...] = ()
    fit: Ref = ""
    dof: Ref = ""
    covariances: Mapping[Ref, Ref] = field(default_factory=dict)


class Contribution(NamedTuple):
    """A row of an uncertainty budget: the step `share` is |`slope`| times the estimate's uncertainty."""

    estimate: Estimate
    slope: Ref
    share: Ref


@dataclass
class Known:
    """What later formulas may use: the step of each constant and result, its uncertainty, and what that rests on."""

    symbols: dict[str, Ref] = field(default_factory=dict)
    uncertainties: dict[Ref, Ref] = field(default_factory=dict)
    estimates: dict[Ref, Estimate] = field(default_factory=dict)
    gradients: dict[Ref, Gradient] = field(default_factory=dict)

    def add(self, estimate: Estimate, derivatives: Mapping[Ref, Formula]) -> None:
        """An estimate, which also follows some earlier steps, with these `derivatives` by them."""
        name = estimate.value
        self.estimates[name], self.uncertainties[name] = estimate, estimate.sd
        self.gradients[name] = {name: formula("1"), **self.gradient(derivatives)}

    def gradient(self, derivatives: Mapping[Ref, Formula]) -> Gradient:
        """That of something which has these `derivatives` by some steps, by the chain rule."""
        terms: dict[str, Formula] = {}
        for step, outer in derivatives.items():
            for estimate, inner in self.gradients.get(step, {}).items():
                term = outer if estimate == step else formula("outer*inner", outer=outer, inner=inner)
                terms[estimate] = formula("sum+term", sum=terms[estimate], term=term) if estimate in terms else term
        return terms


class Budget:
    """How the uncertainty of a `result` comes about, from its `gradient` by the lab's `estimates`."""

    def __init__(self, result: Result, gradient: Gradient, estimates: Mapping[str, Estimate]) -> None:
        self.steps: list[Step] = []
        self.components: list[Component] = []
        self.covaries = False
        n, used = result.value, [each for each in estimates.values() if each.value in gradient]
        used.sort(key=lambda each: not each.fit)
        self.rows = [Contribution(each, f"{n}_by_{each.value}", f"{n}_share_{each.value}") for each in used]
        self.gradient = {row.estimate.value: formula(row.slope) for row in self.rows}  # for later results to use
        for estimate, slope, share in self.rows:
            self.steps.append(Step(slope, formula=gradient[estimate.value], when=known(n)))
            self.steps.append(Step(share, formula=formula(f"ABS({slope})*{estimate.sd}"), kind="uncertainty"))
        fitted = groupby((row for row in self.rows if row.estimate.fit), key=lambda row: row.estimate.fit)
        shares = [self._whole_fit(list(rows)) for _, rows in fitted]
        for estimate, slope, share in (row for row in self.rows if not row.estimate.fit):
            shares.append(share)
            self.components += [Component(formula(f"{slope}*u", u=each.size), each.dof) for each in estimate.components]
        if shares:
            squares = "+".join(f"{share}^2" for share in shares)
            combined = formula(f"SQRT({squares})" if len(shares) > 1 else shares[0])
            self.steps.append(Step(result.sd, formula=combined, kind="uncertainty", when=known(result.value)))

    def _whole_fit(self, rows: Sequence[Contribution]) -> str:
        """The step for what the parameters of one fit contribute together, with their covariances."""
        name = rows[0].share
        if len(rows) > 1:
            terms = [f"{row.share}^2" for row in rows]
            for one, other in combinations(rows, 2):
                terms.append(f"2*{one.slope}*{other.slope}*{other.estimate.covariances[one.estimate.value]}")
            name, self.covaries = f"{name}_together", True
            self.steps.append(Step(name, formula=formula(f"SQRT(MAX({'+'.join(terms)},0))"), kind="uncertainty"))
        self.components.append(Component(formula(name), rows[0].estimate.dof))
        return name


def stating_steps(result: Result, components: Sequence[Component]) -> Iterator[Step]:
    """From the standard uncertainty u of a result to the expanded one, U.

    At a probability, "welch" multiplies u by Student's t at the Welch–Satterthwaite degrees of freedom,
    u⁴/Σ(uᵢ⁴/νᵢ). "separate" gives each component its own factor: U = √(Σ(tᵢ·uAᵢ)² + (k·uB)²).
    """
    u, n = result.sd, result.value
    estimated = [component for component in components if component.dof]
    if len(components) == 1 or not estimated:
        yield Step(f"t_{n}", source=StudentsT("probability", estimated[0].dof if estimated else ""))
        at_probability = f"t_{n}"
    else:
        terms = "+".join(f"(({component.size.text})/{u})^4/{component.dof}" for component in estimated)
        # t is taken at a whole number of degrees of freedom, so binary noise must not bring them just below one.
        effective = f"IF({u}>0,ROUND(1/MAX({terms},{1 / ENDLESS_DOF}),6),{ENDLESS_DOF})"
        yield Step(f"dof_{n}", formula=formula(effective))
        yield Step(f"t_{n}", source=StudentsT("probability", f"dof_{n}"))
        squares = []
        for place, component in enumerate(estimated, 1):
            yield Step(f"t_{n}_{place}", source=StudentsT("probability", component.dof))
            yield Step(f"type_a_{n}_{place}", formula=formula("ABS(size)", size=component.size), kind="uncertainty")
            squares.append(f"(t_{n}_{place}*type_a_{n}_{place}/{u})^2")
        given = "+".join(f"({component.size.text})^2" for component in components if not component.dof)
        yield Step(f"type_b_{n}", formula=formula(f"SQRT({given or 0})"), kind="uncertainty")
        squares.append(f"(normal_factor*type_b_{n}/{u})^2")
        yield Step(f"separate_{n}", formula=formula(f"IF({u}>0,SQRT({'+'.join(squares)}),normal_factor)"))
        at_probability = f"IF(combine=1,t_{n},separate_{n})"
    factor = f"IF(coverage<1,{at_probability},coverage)"
    yield Step(result.factor, formula=formula(factor), kind="factor", when=conditions(f"{u}>=0"))
    yield Step(result.expanded, formula=formula(f"{result.factor}*{u}"), kind="uncertainty")
    yield from _relative_steps(result)


def _relative_steps(result: Result) -> Iterator[Step]:
    """The relative uncertainty is that of the two numbers as they are stated, so that a reader can check it."""
    names = {name: f"{result.value}_{name}" for name in ("exponent", "place", "units")}
    names |= {"U": result.expanded, "value": result.value}
    count = "IF(digits<3,digits,IF(ROUND(U/10^exponent,9)<3,2,1))"
    rounded = "IF(rounding=1,-INT(-units),IF(MOD(units,2)=0.5,units-0.5,ROUND(units,0)))"
    yield Step(names["exponent"], formula=formula("INT(LOG10(U)+1E-10)", **names))
    yield Step(names["place"], formula=formula(f"10^(exponent+1-{count})", **names))
    yield Step(names["units"], formula=formula("ROUND(U/place,8)", **names))
    yield Step(result.relative, formula=formula(f"100*{rounded}/ABS(ROUND(value/place,0))", **names))
