"""How near a written number must be to the right one, and the form that a stated result must have."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal

from xlfit.core.rounding import round_result
from xlfit.labs import Profile
from xlfit.marking.parse_answers import Written

# The significant digits to which a working answer must be right.
VALUE_DIGITS, UNCERTAINTY_DIGITS = 3, 2
# R = 1 tells nothing of how good a fit is, so it stands only for 1.00000.
_DIGITS_OF_ONE = 6
_ZERO = 1e-9  # what stands for zero in a calculation on exact data


@dataclass(frozen=True, eq=False)
class Figure:
    """A number that a student wrote for a `step` of the working, in answer to the question with this `key`.

    A `stated` figure is half of a result such as 501.1 ± 2.8, whose digits the course's form settles.
    `rounds_up` is the course's way with an uncertainty, and `exact` says that the readings have no scatter.
    """

    key: str
    step: str
    written: Written
    kind: Literal["value", "uncertainty", "correlation"] = "value"
    stated: bool = False
    rounds_up: bool = False
    exact: bool = False

    @property
    def needed_digits(self) -> int:
        return UNCERTAINTY_DIGITS if self.kind == "uncertainty" else VALUE_DIGITS

    @cached_property
    def in_full(self) -> Written:
        """With the digits that are needed. A cell drops the zeros of 2.00, and 1200 may stand for 1203."""
        if self.stated:
            return self.written.shortened(self.needed_digits)
        if self.kind == "correlation" and abs(self.written.number) == 1 and self.written.digits == 1:
            return self.written.padded(_DIGITS_OF_ONE)
        return self.written.shortened(self.needed_digits).padded(self.needed_digits)

    def equals(self, low: float, high: float | None = None) -> bool:
        """Whether a value from `low` to `high` gives every digit that is written, and at least those needed."""
        return self._fits(self.in_full, low, low if high is None else high)

    def abridges(self, low: float, high: float | None = None) -> bool:
        """Whether it is such a value to fewer digits than are needed."""
        short, high = self.written.shortened(1), low if high is None else high
        # 1000 is within half a last place of 501, but 501 to one digit is 500.
        if short.number.as_tuple().digits == (1,) and max(abs(low), abs(high)) < 0.9 * abs(short.value):
            return False
        return self._fits(short, low, high)

    def is_near(self, low: float, high: float | None = None) -> bool:
        """Whether it agrees with such a value to the digits needed, though not to all that are written."""
        value = self.written.value
        nearest = min(max(value, low), low if high is None else high)
        if self.stated or not nearest or not math.isfinite(low):
            return False
        digits = self.needed_digits
        tolerance = 10.0 ** (math.floor(math.log10(abs(nearest))) + 1 - digits) / 2
        if self.kind == "correlation":
            # What counts in R is its distance from 1.
            return abs(value - nearest) <= min(tolerance, (1 - abs(nearest)) / 2)
        return abs(value - nearest) <= tolerance or f"{value:.{digits}g}" == f"{nearest:.{digits}g}"

    def _fits(self, written: Written, low: float, high: float) -> bool:
        if self.exact and all(abs(value) < _ZERO for value in (written.value, low, high)):
            return True
        if not written.value and not self.stated:
            return low <= 0 <= high  # a bare 0 has no digits
        if self.kind == "correlation" and str(abs(written.number))[:-1].strip("9") == "0.":
            # Chemists cut R after its first digit that is not 9, and never round it up.
            if low > 0:
                low -= written.last_place / 2
            else:
                high += written.last_place / 2
        return written.fits(low, high, self.rounds_up and self.kind == "uncertainty")


def has_course_form(value: Written, u: Written, profile: Profile, unrounded: Iterable[float] = ()) -> bool:
    """Whether `u` has the course's digits, and `value` ends at the same place.

    `unrounded` are the uncertainties, where they are known, from one of which `u` must be rounded the course's way.
    """
    sources = [each / u.scale for each in unrounded]
    if not sources:
        # 0.030 may be 0.0296 rounded up, which has two digits under the setting "auto".
        sources = [abs(float(u.number)), abs(float(u.number)) * (1 - 1e-6)]
    for source in sources:
        wanted = round_result(0.0, source, profile.digits, profile.rounding)[1]
        in_values_unit = wanted * Decimal(f"{u.scale / value.scale:.12g}").normalize()
        if u.number == wanted and _ends_like(u.number, wanted) and _ends_like(value.number, in_values_unit):
            return True
    return False


def _ends_like(number: Decimal, model: Decimal) -> bool:
    """Whether two numbers end at one decimal place. The zeros that end a whole number may only hold places."""
    own, wanted = int(number.as_tuple().exponent), int(model.as_tuple().exponent)
    if own == 0 and wanted > 0:
        return number.scaleb(-wanted) == int(number.scaleb(-wanted))
    return own == wanted
