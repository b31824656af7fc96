"""A linear least-squares fit in plain cells, by Gram–Schmidt orthogonalization.

Each variable is centred first, so that years or large offsets keep their digits. Each term of the model is then made
orthogonal to those before it, and y's share of each is one sum (Björck, Numerical Methods for Least Squares Problems,
1996). Rows are left out by giving them the weight 0.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from xlfit.core.arrays import EPS
from xlfit.reports.formulas.portable.residuals import Direction, Residuals, orthogonalize
from xlfit.reports.formulas.sheet import Column, Sheet, combine, dot, flag, squares, total

# With less of a term left than this (a variance inflation factor above 10⁶), plain sums would not keep nine digits.
_LEAST_SHARE_LEFT = 1e-6
# Residuals within the first multiple of the binary noise are none. Below the second, they have too few digits.
_EXACT_NOISE, _CLEAR_OF_NOISE = 2, 1000


@dataclass(frozen=True)
class Points:
    """Columns of numbers. `used` is 1 or 0, and `sigma` is above zero in every row, if there is one."""

    y: Column
    x: tuple[Column, ...]
    used: Column
    sigma: Column | None = None
    absolute: bool = False

    def only(self, used: Column) -> "Points":
        return replace(self, used=used)


@dataclass(frozen=True)
class Design:
    """The terms of a model. `highest_on` is a flag that switches the highest power on, where a cell chooses that."""

    origin: bool = False
    degree: int = 1
    highest_on: str = ""


class LeastSquares:
    """Each figure is the reference of a hidden cell, or a short formula in such cells."""

    r0_factor = "1"  # the widening that its R0 check allows for

    def __init__(self, sheet: Sheet, points: Points, design: Design) -> None:
        self.sheet, self.points, self.design = sheet, points, design
        used, sigma = points.used, points.sigma
        self.root_weight = sheet.column("root_weight", f"{used.here}/{sigma.here}") if sigma else used
        self.n = sheet.cell("n", f"SUM({used.all})")
        self.weight_sum = sheet.cell("weight_sum", f"SUMSQ({self.root_weight.all})")
        self.centres = [self.mean(f"centre_{place}", x) for place, x in enumerate(points.x)]
        self.level = "0" if design.origin else self.mean("level", points.y)
        # Each term's variable and power. The constant has the power 0.
        self.powers = [(place, power) for place in range(len(points.x)) for power in range(1, design.degree + 1)]
        if not design.origin:
            self.powers.insert(0, (0, 0))
        self.size = f"({len(self.powers) - 1}+{design.highest_on})" if design.highest_on else str(len(self.powers))
        self.dof = sheet.cell("dof", f"{self.n}-{self.size}")
        self.model_dof = self.size if design.origin else f"({self.size}-1)"
        self.terms = [self._weighted_term(index) for index in range(len(self.powers))]
        self.basis: list[Direction] = []
        for index, term in enumerate(self.terms):
            if index == 0 and not design.origin:
                self.basis.append(Direction(self.root_weight, sheet.cell("inverse_0", f"1/{self.weight_sum}"), ()))
            else:
                self.basis.append(orthogonalize(sheet.within(f"term_{index}"), term, self.basis))
        self.centred_y = combine(lambda w, y: f"{w}*({y}-{self.level})", self.root_weight, points.y)
        self._left = orthogonalize(sheet.within("y"), self.centred_y, self.basis)
        residuals = self._left.values if len(self.basis) > 1 else sheet.column("v", self._left.values.here)
        self.residuals = Residuals(sheet, residuals, self.basis, self.dof)
        # y's share of each direction. What the residuals still hold of it is added, which mends rounding errors.
        self._shares = [
            sheet.cell(f"share_{index}", f"{first}+{each.share_in(self._left.values)}")
            for index, (first, each) in enumerate(zip(self._left.shares, self.basis, strict=True))
        ]
        # The coefficient of each centred term, in y less its `level`.
        self.centred_coef = [sheet.cell(f"beta_{index}", self._value(row)) for index, row in enumerate(self._unmixing)]
        self._add_sums_of_squares()

    def _add_sums_of_squares(self) -> None:
        """`scale` is the scatter of a point whose sigma is 1, and `s` that of the `plain_residuals`, in y's units."""
        sheet, v, sigma, left = self.sheet, self.residuals.values, self.points.sigma, self.residuals.squares
        explained = [f"{share}^2*{squares(each.values)}" for share, each in zip(self._shares, self.basis, strict=True)]
        self.ss_regression = sheet.cell("ss_regression", total(explained if self.design.origin else explained[1:]))
        self.is_exact = sheet.cell("is_exact", flag(f"{left}<={4 * _EXACT_NOISE**2}*{self._noise_squares}"))
        self.ss_residual = sheet.cell("ss_residual", f"(1-{self.is_exact})*{left}")
        self.ss_total = sheet.cell("ss_total", f"{self.ss_regression}+{self.ss_residual}")
        self.scale = "1" if self.points.absolute else sheet.cell("scale", f"SQRT({self.ss_residual}/{self.dof})")
        self.plain_residuals = sheet.column("plain_v", f"{v.here}*{sigma.here}") if sigma else v
        self.s = sheet.cell("s", f"(1-{self.is_exact})*SQRT(SUMSQ({self.plain_residuals.all})/{self.dof})")

    def mean(self, name: str, column: Column) -> str:
        return self.sheet.cell(name, f"{dot(self.root_weight, self.root_weight, column)}/{self.weight_sum}")

    def _term(self, index: int, x: Sequence[str]) -> str:
        """(x − centre)^power; through the origin, x·(x − centre)^(power − 1)."""
        place, power = self.powers[index]
        if not power:
            return "1"
        factors = [f"({x[place]}-{self.centres[place]})"] * power
        if self.design.origin:
            factors[0] = x[place]
        if self.design.highest_on and power == self.design.degree:
            factors.append(self.design.highest_on)
        return "*".join(factors)

    def _weighted_term(self, index: int) -> Column:
        return combine(lambda w, *x: f"{w}*{self._term(index, x)}", self.root_weight, *self.points.x)

    # Whether the figures mean anything

    @cached_property
    def has_points(self) -> str:
        """The flag that the fit is determined, and has a point to spare from which to judge the scatter."""
        return self.sheet.cell("has_points", flag(f"{self.is_determined}=1", f"{self.dof}>0"))

    @cached_property
    def is_determined(self) -> str:
        """The flag that there are as many points as coefficients, and that no term is lost among the others."""
        conditions = [f"{self.dof}>=0"]
        for index, (_, power) in enumerate(self.powers):
            if power:
                conditions.append(self._unless_off(index, f"{self.is_new(index)}=1"))
        return self.sheet.cell("is_determined", flag(*conditions))

    def is_new(self, index: int) -> str:
        """The flag that more than rounding errors is left of a term when the earlier ones are taken out."""
        term = self.terms[index]
        left = squares(self.basis[index].values)
        return self.sheet.cell(f"is_new_{index}", flag(f"{left}>1E-22*{dot(term, term)}"))

    @cached_property
    def is_precise(self) -> str:
        """The flag that plain sums keep their digits here."""
        inflations = (self.inflation(index) for index, (_, power) in enumerate(self.powers) if power)
        clear = f"OR({self.is_exact}=1,{self.residuals.squares}>{_CLEAR_OF_NOISE**2}*{self._noise_squares})"
        return self.sheet.cell("is_precise", flag(f"MAX({','.join(inflations)})<{1 / _LEAST_SHARE_LEFT:G}", clear))

    def _unless_off(self, index: int, condition: str) -> str:
        switched = self.design.highest_on and self.powers[index][1] == self.design.degree
        return f"OR({self.design.highest_on}=0,{condition})" if switched else condition

    def inflation(self, index: int) -> str:
        """A centred term's variance at unit scale times its sum of squares: in a regression, its VIF."""
        term = self.terms[index]
        variance = self.usual_product(self._unmixing[index], self._unmixing[index])
        return self.sheet.cell(f"inflation_{index}", f"{variance}*{dot(term, term)}")

    @cached_property
    def _noise_squares(self) -> str:
        """The sum of squares that the last bits of y and x alone could leave; see `xlfit.core.residuals`."""
        w, y, fitted_squares = self.root_weight, self.points.y, self.ss_regression
        rises = (
            f"{self.centred_coef[index]}^2*{dot(w, w, self.points.x[place], self.points.x[place])}"
            for index, (place, power) in enumerate(self.powers)
            if power == 1
        )
        through_x = f"MIN({EPS**2:.3E}*{total(rises)},1E-23*{fitted_squares})"
        return self.sheet.cell("noise_squares", f"{EPS**2:.3E}*({dot(w, w, y, y)}+{fitted_squares})+{through_x}")

    @cached_property
    def fitted(self) -> Column:
        """ŷ, and 0 in the rows that are not used."""
        points = self.points
        return combine(lambda used, y, v: f"{used}*{y}-{v}", points.used, points.y, self.plain_residuals)

    def f_critical(self, alpha: str) -> str:
        return f"FINV({alpha},{self.model_dof},{self.dof})*{self.r0_factor}^2"

    def r0(self, alpha: str, name: str = "course") -> str:
        return self.sheet.cell(f"{name}_r0", f"1/SQRT(1+{self.dof}/({self.model_dof}*{self.f_critical(alpha)}))")

    def passes_r0(self, alpha: str, name: str = "course") -> str:
        """The `name` tells the cells for one alpha from those for another."""
        reaches = f"{self.ss_regression}>={self.r0(alpha, name)}^2*{self.ss_total}"
        return self.sheet.cell(f"{name}_passes", flag(f"{self.has_points}=1", f"{self.ss_total}>0", reaches))

    # The coefficients

    @cached_property
    def _unmixing(self) -> list[list[str]]:
        """Entry (i, k) is how much of term i direction k holds: the inverse of Gram–Schmidt's triangle."""
        count = len(self.basis)
        rows = [["1" if i == k else "0" for k in range(count)] for i in range(count)]
        for k, direction in enumerate(self.basis):
            for i in range(k):
                taken = total(f"{direction.shares[j]}*{rows[i][j]}" for j in range(i, k))
                rows[i][k] = self.sheet.cell(f"unmixing_{i}_{k}", f"-{taken}")
        return rows

    def _value(self, row: Sequence[str]) -> str:
        return total(f"{entry}*{share}" for entry, share in zip(row, self._shares, strict=True) if entry != "0")

    def _combination(self, name: str, factors: Sequence[str]) -> list[str]:
        """How a sum of the centred coefficients, with these factors, rests on each direction."""
        columns = (zip(factors, column, strict=True) for column in zip(*self._unmixing, strict=True))
        sums = (total(f"{factor}*{entry}" for factor, entry in column if entry != "0") for column in columns)
        return [self.sheet.cell(f"{name}_{k}", each) for k, each in enumerate(sums)]

    @cached_property
    def coefficient_rows(self) -> list[list[str]]:
        """The same for each coefficient of the model as the user writes it, by the binomial theorem."""
        rows, skipped = [], int(self.design.origin)
        for index, (variable, wanted) in enumerate(self.powers):
            factors = []
            for place, power in self.powers:
                if power < wanted or (wanted and place != variable):
                    factors.append("0")
                else:
                    minus_centre = [f"(-{self.centres[place]})" for _ in range(power - wanted)]
                    factors.append("*".join([str(math.comb(power - skipped, wanted - skipped)), *minus_centre]))
            rows.append(self._combination(f"coef_row_{index}", factors))
        return rows

    def coef(self, index: int) -> str:
        """On exact data, a coefficient within the binary noise is zero."""
        row = self.coefficient_rows[index]
        value = self.sheet.cell(
            f"raw_coef_{index}", f"{'' if self.powers[index][1] else f'{self.level}+'}{self._value(row)}"
        )
        noise = f"{4 * _EXACT_NOISE**2}*{self._noise_squares}*{self.usual_product(row, row)}"
        return self.sheet.cell(f"coef_{index}", f"IF(AND({self.is_exact}=1,{value}^2<={noise}),0,{value})")

    def product(self, one: list[str], other: list[str]) -> str:
        """The covariance at unit scale of two sums of the coefficients."""
        return self.usual_product(one, other)

    def usual_product(self, one: list[str], other: list[str]) -> str:
        return total(f"{a}*{b}*{each.inverse}" for a, b, each in zip(one, other, self.basis, strict=True))

    def cov(self, one: int, other: int) -> str:
        rows = self.coefficient_rows
        return self.sheet.cell(f"cov_{one}_{other}", f"{self.scale}^2*{self.product(rows[one], rows[other])}")

    def sd(self, index: int) -> str:
        return f"SQRT({self.cov(index, index)})"

    # At any x

    def predict(self, x: str) -> str:
        terms = (f"{beta}*{self._term(index, [x])}" for index, beta in enumerate(self.centred_coef))
        return f"({self.level}+{total(terms)})"

    def predict_variance(self, name: str, x: str) -> str:
        row = self._combination(name, [self._term(index, [x]) for index in range(len(self.powers))])
        return f"{self.scale}^2*{self.product(row, row)}"
