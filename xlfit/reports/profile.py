"""A course profile: the conventions on which courses disagree."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from xlfit.core.outliers import RULES
from xlfit.core.rounding import DIGITS, ROUNDINGS
from xlfit.reports.schema import Section, is_number, read_toml
from xlfit.text import Text

OPTIONS: dict[str, tuple[int | str, ...]] = {
    "digits": DIGITS,
    "rounding": tuple(ROUNDINGS),
    "outlier_rule": RULES,
}

_LEVEL = Text("a significance level above 0 and below 0.5", "大于 0、小于 0.5 的显著性水平")
_COVERAGE = Text(
    "a factor from 1 to 10, or a probability from 0.5 to below 1", " 1 到 10 的包含因子，或 0.5 到 1 之间的置信概率"
)


@dataclass(frozen=True)
class Profile:
    """`coverage` is a factor on the standard uncertainty or, below 1, a probability for Student's t."""

    alpha: float = 0.01
    outlier_rule: str = "chauvenet"
    outlier_alpha: float = 0.05
    digits: int | str = 2
    rounding: str = "up"
    coverage: float = 1


def load_profile(path: Path) -> Profile:
    return parse_profile(read_toml(path), str(path))


def parse_profile(values: Mapping[str, Any], source: str) -> Profile:
    section = Section(values, [field.name for field in fields(Profile)], source)
    given = {key: section.option(key, options) for key, options in OPTIONS.items()}
    for key in ("alpha", "outlier_alpha"):
        given[key] = section.get(key, _LEVEL, lambda value: is_number(value) and 0 < value < 0.5)
    given["coverage"] = section.get("coverage", _COVERAGE, lambda value: is_number(value) and 0.5 <= value <= 10)
    return Profile(**{key: value for key, value in given.items() if value is not None})
