"""A course profile: the conventions on which courses disagree."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from xlfit.core.outliers import RULES
from xlfit.core.rounding import DIGITS, ROUNDINGS
from xlfit.labs.schema import Section, is_number, read_toml
from xlfit.text import Text

# The settings that a report has a cell for, and the values of those that are picked from a list.
SETTINGS = ("alpha", "outlier_rule", "outlier_alpha", "digits", "rounding", "coverage", "combine", "r0_check")
OPTIONS: dict[str, tuple[int | str, ...]] = {
    "digits": DIGITS,
    "rounding": tuple(ROUNDINGS),
    "outlier_rule": RULES,
    "combine": ("welch", "separate"),
    "r0_check": ("stop", "warn"),
}

_LEVEL = Text("a significance level above 0 and below 0.5", "大于 0、小于 0.5 的显著性水平")
_COVERAGE = Text(
    "a factor from 1 to 10, or a probability from 0.5 to below 1", " 1 到 10 的包含因子，或 0.5 到 1 之间的置信概率"
)
_TOLERANCE = Text("a percentage above 0 and up to 5, such as 0.5", "大于 0、不超过 5 的百分数，如 0.5")
_POINTS = Text("a table of marks, such as slope = 2", "各答案的分值表，如 slope = 2")
_MISPLACED = Text(
    "is a setting, and not the marks for an answer. Move its line above [points].",
    "是一项设置，不是答案的分值。请把这一行移到 [points] 之前。",
)


@dataclass(frozen=True)
class Profile:
    """`coverage` is a factor on the standard uncertainty or, below 1, a probability for Student's t.

    `points` are the marks for each answer, by its key, and `tolerance_percent` is how far off a right answer may be.
    """

    alpha: float = 0.01
    outlier_rule: str = "chauvenet"
    outlier_alpha: float = 0.05
    digits: int | str = 2
    rounding: str = "up"
    coverage: float = 1
    combine: str = "welch"
    r0_check: str = "stop"
    points: Mapping[str, float] = field(default_factory=dict, compare=False)
    tolerance_percent: float = field(default=0.5, compare=False)

    @property
    def entries(self) -> dict[str, list[Any]]:
        """The settings, by the names of their cells."""
        return {f"profile_{key}": [getattr(self, key)] for key in SETTINGS}


def load_profile(path: Path, usual: Profile | None = None) -> Profile:
    """A setting that the file leaves out stays as it is in `usual`."""
    return parse_profile(read_toml(path), str(path), usual)


def parse_profile(values: Mapping[str, Any], source: str, usual: Profile | None = None) -> Profile:
    section = Section(values, source).only((*SETTINGS, "tolerance_percent", "points"))
    given = {key: section.option(key, options) for key, options in OPTIONS.items()}
    for key in ("alpha", "outlier_alpha"):
        given[key] = section.get(key, _LEVEL, lambda value: is_number(value) and 0 < value < 0.5)
    given["coverage"] = section.get("coverage", _COVERAGE, lambda value: is_number(value) and 0.5 <= value <= 10)
    given["tolerance_percent"] = section.get(
        "tolerance_percent", _TOLERANCE, lambda value: is_number(value) and 0 < value <= 5
    )
    if keys := section.get("points", _POINTS, lambda value: isinstance(value, dict)):
        points = section.section("points", keys)
        for key in (*SETTINGS, "tolerance_percent"):
            if key in keys:
                raise points.fault(key, _MISPLACED)
        given["points"] = {key: points.number(key, least=0) for key in keys}
    return replace(usual or Profile(), **{key: value for key, value in given.items() if value is not None})
