"""Small fits in cells: Gram–Schmidt steps on the residuals, and the fit of some of the points from sums alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from xlfit.core.far_points import LEAST_PIVOT
from xlfit.reports.formulas.sheet import Column, Sheet, combine, dot, flag, squares, total


@dataclass(frozen=True)
class Direction:
    """A column q that is orthogonal to the earlier ones, and 1/Σq². That is 0 for a term that is switched off.

    `shares` say how much of each earlier direction was taken out of the term to make it.
    """

    values: Column
    inverse: str
    shares: Sequence[str]

    def share_in(self, column: Column) -> str:
        return f"{dot(column, self.values)}*{self.inverse}"


def orthogonalize(sheet: Sheet, term: Column, basis: Sequence[Direction]) -> Direction:
    """One Gram–Schmidt step: what is left of the term when its share of each direction is taken out."""
    shares = [sheet.cell(f"share_{place}", each.share_in(term)) for place, each in enumerate(basis)]
    values = _less(term, shares, [each.values for each in basis])
    if len(basis) > 1:  # or else it is short enough to be written out wherever it is used
        values = sheet.column("values", values.here)
    return Direction(values, sheet.cell("inverse", f"1/{squares(values)}"), shares)


def _less(column: Column, shares: Sequence[str], terms: Sequence[Column]) -> Column:
    """What is left of a column when a share of each term is taken out."""
    return combine(lambda own, *others: own + "".join(map("-{}*{}".format, shares, others)), column, *terms)


@dataclass(frozen=True)
class Residuals:
    """Weighted residuals, 0 in the rows that are not used, and the directions that they are orthogonal to."""

    sheet: Sheet
    values: Column
    basis: Sequence[Direction]
    dof: str

    @cached_property
    def squares(self) -> str:
        return self.sheet.cell("squares", squares(self.values))

    @property
    def leverage(self) -> Column:
        inverses = [each.inverse for each in self.basis]
        return combine(lambda *terms: _leverage(terms, inverses), *(each.values for each in self.basis))

    @property
    def studentized(self) -> str:
        """|v|/√(1 − h) in this row. A point that alone decides a coefficient cannot be tested, and gets 0."""
        h = self.leverage.here
        return f"IF({h}<1-1E-12,ABS({self.values.here})/SQRT(1-{h}),0)"

    def with_term(self, sheet: Sheet, term: Column) -> "Residuals":
        direction = orthogonalize(sheet.within("term"), term, self.basis)
        size = sheet.cell("size", direction.share_in(self.values))
        values = _less(self.values, [size], [direction.values])
        return Residuals(sheet, values, [*self.basis, direction], f"({self.dof}-1)")


class SubsetFit:
    """The fit of `values` by the `basis` with one more `weight` a row, which is 0 for a row that is left out.

    It needs no columns of its own: the weighted products of the columns are reduced by symmetric Gaussian elimination.
    `pivots[k]` is the sum of squares that is left of term k when it is fitted to those before it, and `left` is that of
    the values. It loses digits unless they are residuals already.
    """

    def __init__(self, sheet: Sheet, basis: Sequence[Direction], values: Column, weight: Column) -> None:
        self.sheet, self.basis, self.values, self.weight = sheet, basis, values, weight
        self._columns = [*(each.values for each in basis), values]
        self._rows: list[list[str]] = []
        self._inverses: list[str] = []
        for i, column in enumerate(self._columns):
            self._rows.append([])
            for j in range(i + 1):
                reduced = dot(column, self._columns[j], weight) + self._taken(self._rows[i], j)
                self._rows[i].append(sheet.cell(f"entry_{i}_{j}", reduced))
            self._inverses.append(sheet.cell(f"inverse_{i}", f"1/{self._rows[i][i]}"))
        *self.pivots, self.left = (row[-1] for row in self._rows)

    def _taken(self, reduced: Sequence[str], j: int) -> str:
        """What the terms before the jth take out of a row's jth entry."""
        return "".join(f"-{reduced[k]}*{self._rows[j][k]}*{self._inverses[k]}" for k in range(j))

    @property
    def is_determined(self) -> str:
        """The flag that these points decide every coefficient that is switched on."""
        pairs = zip(self.pivots, self.basis, strict=True)
        tests = (f"OR({each.inverse}=0,{pivot}*{each.inverse}>{LEAST_PIVOT:G})" for pivot, each in pairs)
        return self.sheet.cell("is_determined", flag(*tests))

    @cached_property
    def _unmixing(self) -> list[list[str]]:
        """Entry (k, j) is how much of term j the kth of these points' own orthogonal terms holds."""
        rows: list[list[str]] = []
        for k in range(len(self.basis)):
            shares = [
                total(f"{self._rows[k][i]}*{self._inverses[i]}*{rows[i][j]}" for i in range(j, k)) for j in range(k)
            ]
            rows.append([*(self.sheet.cell(f"unmixing_{k}_{j}", f"-{share}") for j, share in enumerate(shares)), "1"])
        return rows

    @cached_property
    def misses(self) -> Column:
        """The residuals of all the rows from this fit."""
        count, last = len(self.basis), self._rows[-1]
        sums = (
            total(f"{self._unmixing[k][j]}*{last[k]}*{self._inverses[k]}" for k in range(j, count))
            for j in range(count)
        )
        coef = [self.sheet.cell(f"coef_{j}", each) for j, each in enumerate(sums)]
        return _less(self.values, coef, self._columns[:-1])

    @cached_property
    def squares(self) -> str:
        """The same as `left`, with all its digits."""
        return self.sheet.cell("squares", dot(self.weight, combine(lambda miss: f"{miss}^2", self.misses)))

    @property
    def distance(self) -> str:
        """This row's miss over √(1 + h)."""
        terms = [
            total(f"{share}*{each.values.here}" for share, each in zip(row, self.basis, strict=False))
            for row in self._unmixing
        ]
        return f"ABS({self.misses.here})/SQRT(1+{_leverage(terms, self._inverses)})"

    def distance_at(self, row: str) -> str:
        """The same for one row, where the terms and the values stand in cells."""
        reduced: list[str] = []
        for j, column in enumerate(self._columns):
            reduced.append(self.sheet.cell(f"reduced_{j}", column.at(row) + self._taken(reduced, j)))
        return self.sheet.cell("distance", f"ABS({reduced[-1]})/SQRT(1+{_leverage(reduced[:-1], self._inverses)})")


def _leverage(terms: Sequence[str], inverses: Sequence[str]) -> str:
    return total(f"{term}^2*{inverse}" for term, inverse in zip(terms, inverses, strict=False))
