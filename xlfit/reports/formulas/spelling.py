"""The seam between a report and the functions that it calls.

Steps, series and words are spelt in plain functions, the same in every edition. What plain arithmetic cannot give in
one cell is asked of a Spelling. It may declare hidden cells and columns of its own with `page.define` and
`page.define_column`, which are written only if something refers to them.

It can rely on these names (see `calc` for the notation):

- `[row]`: the hidden column 1, 2, 3, …
- each series of `Fitting.inputs`: a hidden column of numbers, with empty text at a gap. No formula of a Spelling is
  used while one of them holds anything else, or while there are no readings: `[fittable]` is then FALSE.
- each step, such as `[alpha]`: a number, or empty text.
- `[profile_outlier_rule]`, `[profile_outlier_alpha]`, `[profile_digits]` and `[profile_rounding]`, as they were typed.
- `[{entry}_option]` for each Choice: the option in small letters, or its default; empty text if it is no option.
- `[{tag}keep]` for each screened fitting: a hidden column that is 0 in a rejected row and else 1.

A formula that it returns may give an error where there is no value. The caller turns that into empty text.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from xlfit.labs import Method
from xlfit.labs.fitting import BestForm, Fitting, Pairs, Part, Unknown
from xlfit.labs.lab import MAX_ROWS
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.page import Page


@dataclass(frozen=True)
class Screening:
    """Formulas for what the course's procedure (`xlfit.core.procedure`) made of a fitting."""

    passed: str  # TRUE if every round passed the R0 check, FALSE if one failed; an error if there is no fit
    why: str  # the reason for that error, in words
    rejected: str  # the rejected rows as text, such as "6, 9", in the order of rejection
    tests: str  # the tests by which they were rejected, in words
    finding: str  # `xlfit.core.findings.findings`
    weighting_words: str  # `xlfit.core.findings.weighting_words`


class Spelling(ABC):
    """One edition's formulas. Raise an InputError here for a lab that the edition cannot follow."""

    # A table with more rows than this is fitted as it stands, with empty cells at its gaps; see `readings`.
    most_rows_in_full: ClassVar[int] = MAX_ROWS

    def __init__(self, page: Page, method: Method) -> None:
        self.page, self.method = page, method

    @abstractmethod
    def screen(self, fitting: Fitting) -> Screening: ...

    @abstractmethod
    def figure(self, source: Part | Unknown | Pairs | BestForm) -> str:
        """The number that a step with this source has."""

    @abstractmethod
    def far_readings(self, readings: str, size: int) -> str:
        """The finding for a hidden column with `size` repeated readings, and with empty text at its gaps."""

    @abstractmethod
    def ranking(self, forms: BestForm, rank: int) -> tuple[str, str, str, str]:
        """The name, the equation, the σs and the remark of the form in this place of `core.curves.compare_forms`."""

    @abstractmethod
    def say(self, pieces: Sequence[str], numbers: Sequence[str]) -> str:
        """Text with a number between each two of its pieces, as `xlfit.core.rounding.fill` writes them."""

    @abstractmethod
    def stated(self, value: str, u: str, unit: Calc) -> str:
        """The text of `xlfit.core.rounding.format_result`, by the course's settings."""

    def obstacles(self, inputs: Sequence[str]) -> list[tuple[str, str]]:
        """Conditions under which this edition can state no result, each with its words. They come before all others.

        `inputs` are the names of all the blocks of input cells.
        """
        return []
