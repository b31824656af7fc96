"""How near a written number must be to the right one, and the form that a stated result must have.

A number is right within the profile's tolerance, an uncertainty within ten times that, and R within a fifth of it.
Every allowance below is a distance to both sides, so a closer number never fares worse than a farther one.
"""

import math
from dataclasses import dataclass
from decimal import Decimal

from xlfit.core.rounding import round_result
from xlfit.labs import Profile, Question, Working
from xlfit.marking.parse_answers import Written

_TIMES = {"value": 1.0, "uncertainty": 10.0, "correlation": 0.2}
_USUAL_DIGITS = {"value": 3, "uncertainty": 2, "correlation": 3}
_STEP_DIGITS = 4  # which a calculation by hand keeps
_ZERO = 1e-9  # what stands for zero in a calculation on exact data


@dataclass(frozen=True, eq=False)
class Figure:
    """A number that a student wrote for a `step` of the `right` working. A stated result has two.

    The value of a stated result is rounded to the `place` at which its uncertainty ends.
    """

    question: Question
    step: str
    kind: str
    written: Written
    right: Working
    place: float = 0.0

    @property
    def is_stated(self) -> bool:
        return self.question.kind == "stated"

    @property
    def rounding(self) -> float:
        """How much its last digit may hide. A cell drops the zeros of 2.00, and 1200 may stand for 1203."""
        digits = max(_USUAL_DIGITS[self.kind], self.written.digits)
        place = place_of(self.written.value, digits)
        return place if self.kind == "uncertainty" else place / 2

    def is_near(self, value: float, further: float = 0.0) -> bool:
        """Whether it is right for `value`. `further` is how far the student's own earlier roundings move that."""
        profile, gap = self.right.measured.profile, abs(self.written.value - value)
        share = (1 if self.kind == "correlation" else abs(value)) * profile.tolerance_percent / 100
        if not math.isfinite(value + further):
            return False
        if gap <= (_TIMES[self.kind] * share * (1 + _ZERO) + further if value else _ZERO):
            return True
        if self.kind == "uncertainty":  # which the course may round a long way
            digits = profile.digits if self.is_stated else _USUAL_DIGITS[self.kind]
            ends = (abs(value) + share + further, abs(abs(value) - share - further))
            scale = self.written.scale
            rounded = (float(round_result(0.0, end / scale, digits, profile.rounding)[1]) * scale for end in ends)
            return any(gap <= abs(each - value) * (1 + _ZERO) for each in rounded)
        return gap <= further + (share + self.place / 2 if self.place else self._by_hand)

    @property
    def _by_hand(self) -> float:
        """How far steps of four digits can move a figure of a fit. An intercept is a difference of large numbers."""
        formula = self.right.experiment.steps[self.step].formula
        if formula is None or not self.question.fittings:
            return 0.0
        values = {name: self.right[name] for name in formula.names}
        pairs = zip(formula.evaluate(values, formula.names)[1], values.values(), strict=True)
        return sum(abs(float(slope)) * place_of(value, _STEP_DIGITS) / 2 for slope, value in pairs)

    def shows(self, value: float) -> bool:
        """Whether it is `value` to the digits written, as far as a calculation by hand can be."""
        return abs(self.written.value - value) <= max(self.rounding, abs(value) * 10.0 ** (1 - _STEP_DIGITS))

    def abridges(self, value: float) -> bool:
        """Whether it is `value` to fewer digits than are usual."""
        digits = self.written.digits
        place, beyond = place_of(value, digits), abs(self.written.value) - abs(value)
        is_short = digits < _USUAL_DIGITS[self.kind] and self.written.value * value > 0
        return is_short and -place / 2 <= beyond <= (place if self.kind == "uncertainty" else place / 2)


def place_of(value: float, digits: int) -> float:
    """What a 1 in the last of so many significant digits is worth."""
    return 10.0 ** (Decimal(value).adjusted() + 1 - digits) if value and math.isfinite(value) else 0.0


def last_place(u: float, profile: Profile) -> float:
    return 10.0 ** int(round_result(0.0, u, profile.digits, profile.rounding)[1].as_tuple().exponent) if u else 0.0


def has_course_form(value: Written, u: Written, profile: Profile) -> bool:
    """Whether `u` has the course's digits, and `value` ends at the same place."""
    # 0.030 may be 0.0296 rounded up, which has two digits under the setting "auto".
    for source in (abs(float(u.number)), abs(float(u.number)) * (1 - 1e-6)):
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
