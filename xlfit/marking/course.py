"""Which lab and which settings each workbook is marked by.

A workbook says what it is, but a student can change what it says. So the lab is the teacher's file, or else the
built-in lab of that name, or else the one that most of the class has. The settings are the teacher's profile, or else
those of most of the class.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from xlfit.errors import InputError
from xlfit.labs import BUILT_IN, Lab, Profile, Stamp, load_lab, parse_lab, resized_like
from xlfit.labs.experiment import declared
from xlfit.labs.intake import with_sigma
from xlfit.labs.profile import parse_profile
from xlfit.labs.schema import is_number
from xlfit.steps.fitting import WEIGHTING_NAMES
from xlfit.text import Text

# The keys of a lab file that change how a report looks, and none of its right answers.
_LOOKS = {
    *("title", "aim", "name", "label", "book", "sections", "example", "rows", "headings"),
    *("decimals", "min", "max", "accepted", "plausible", "extrapolate"),
}
# So many workbooks that agree are taken to be as they were handed out.
_FEWEST_WITNESSES = 3

_OTHER_LAB = Text(
    "This is a report of “{own}”, not of “{wanted}”. Hand in the workbook of that lab.",
    "这是“{own}”的报告，不是“{wanted}”的。请提交该实验的工作簿。",
)
_FAULTY_LAB = Text(
    "The workbook’s hidden description of its lab is damaged. {why} Copy the readings into a fresh workbook.",
    "工作簿中隐藏的实验定义已损坏。{why}请把数据抄入一份新的工作簿。",
)
_OWN_LAB = Text(
    "It was marked by a lab definition that a student can change, found in only {count} of the workbooks. "
    "Give --lab to be sure of it.",
    "批改所依据的实验定义只见于 {count} 个工作簿，而学生可以改动它。用 --lab 指定实验文件才可靠。",
)
_OWN_SETTINGS = Text(
    "It was marked by course settings that a student can change, found in only {count} of the workbooks. "
    "Give --profile to be sure of them.",
    "批改所依据的课程设置只见于 {count} 个工作簿，而学生可以改动它。用 --profile 指定课程设置才可靠。",
)


@dataclass(frozen=True)
class Claim:
    """What a workbook says of itself: its hidden `stamp`, the `title` on its page, and the `settings` in its cells."""

    stamp: Stamp | None
    title: str
    settings: Mapping[str, Any]

    @property
    def is_old(self) -> bool:
        return self.stamp is not None and self.stamp.format == 1


@dataclass(frozen=True)
class Terms:
    """What one workbook is marked by. The lab's `definition` is JSON, so that it can be sent to a worker and compared.

    `doubts` tell the teacher where the terms rest on too few workbooks.
    """

    definition: str
    source: str
    profile: Profile
    doubts: tuple[Text, ...] = field(default=(), compare=False)

    @property
    def lab(self) -> Lab:
        return _parsed(self.definition, self.source)

    def lab_sized_for(self, stamp: Stamp | None) -> Lab:
        """A general lab with as many columns and samples as the table from which the workbook was made."""
        return _sized(self.lab, as_json(stamp.definition)) if stamp else self.lab


@dataclass(frozen=True)
class Course:
    """What the teacher gave: a lab file's `definition` as JSON, and the table of a `profile`, each with its source."""

    definition: str | None = None
    lab_source: str = ""
    profile: Mapping[str, Any] | None = None
    profile_source: str = ""

    def terms(self, claims: Sequence[Claim]) -> list[Terms | Text | None]:
        """For each workbook its terms, or why it has none, or None if it is no report of any known lab."""
        found: list[Terms | Text | None] = [None] * len(claims)
        for title, places in _by_lab(claims).items():
            group = [claims[place] for place in places]
            try:
                terms = self._terms_of_group(title, group)
            except InputError as error:
                terms = _FAULTY_LAB.format(why=error.message)
            for place in places:
                found[place] = terms
        return found

    def _terms_of_group(self, title: str, group: Sequence[Claim]) -> Terms | Text | None:
        if self.definition is None:
            chosen = _lab_of_group(title, group)
            if chosen is None:
                return None
            definition, source, doubts = chosen
        else:
            definition, source, doubts = self.definition, self.lab_source, []
            lab = _parsed(definition, source)
            if not any(_may_be_of(claim, lab) for claim in group):
                return _OTHER_LAB.format(own=title[:100], wanted=lab.title)
        # Release 0.1.0 had the same usual settings for every method.
        old = 2 * sum(claim.is_old for claim in group) > len(group)
        usual = Profile() if old else declared(_parsed(definition, source)).usual_profile
        if self.profile is not None:
            profile = parse_profile(self.profile, self.profile_source, usual)
        else:
            profile, count = _profile_of_group(group, usual)
            if profile != usual and not _is_witnessed(count, len(group)):
                doubts.append(_OWN_SETTINGS.format(count=count))
        return Terms(definition, source, profile, tuple(doubts))


def as_json(definition: object) -> str:
    return json.dumps(definition, sort_keys=True)


def substance(definition: object, old: bool = False) -> object:
    """What in a lab's definition decides the right answers. An `old` one had no choice of "auto"."""
    if isinstance(definition, list):
        return [substance(item, old) for item in definition]
    if not isinstance(definition, Mapping):
        return definition
    kept = {
        key: substance(value, old)
        for key, value in definition.items()
        if key not in _LOOKS and not (old and value == "auto")
    }
    return {key: value for key, value in kept.items() if value != {}}


@lru_cache(maxsize=64)
def _parsed(definition: str, source: str) -> Lab:
    return parse_lab(json.loads(definition), source)


@lru_cache(maxsize=64)
def _sized(lab: Lab, definition: str) -> Lab:
    try:
        return resized_like(lab, json.loads(definition))
    except InputError:
        return lab


@cache
def _built_in(name: str) -> tuple[Text, str]:
    """A built-in lab's title and definition."""
    lab = load_lab(name)
    return lab.title, as_json(lab.definition)


@cache
def _built_in_titled() -> dict[str, str]:
    return {words: name for name in BUILT_IN for words in (_built_in(name)[0].en, _built_in(name)[0].zh)}


def _titles(claim: Claim) -> list[str]:
    """Each title under which a workbook may belong to a lab."""
    titles: list[object] = []
    if claim.stamp and claim.stamp.name in BUILT_IN:
        titles.append(_built_in(claim.stamp.name)[0].en)
    title = claim.stamp.definition.get("title") if claim.stamp else None
    titles += title.values() if isinstance(title, dict) else [title]
    return list(dict.fromkeys(title for title in [*titles, claim.title] if title and isinstance(title, str)))


def _by_lab(claims: Sequence[Claim]) -> dict[str, list[int]]:
    """The places of the workbooks under each lab's title. A workbook goes by the commonest of its titles."""
    titles = [_titles(claim) for claim in claims]
    counts = Counter(title for own in titles for title in own)
    groups: defaultdict[str, list[int]] = defaultdict(list)
    for place, own in enumerate(titles):
        if own:
            groups[max(own, key=counts.__getitem__)].append(place)
    return groups


def _lab_of_group(title: str, group: Sequence[Claim]) -> tuple[str, str, list[Text]] | None:
    """The definition and the source of the lab that these workbooks share, and any doubt about it."""
    stamps = [claim.stamp for claim in group if claim.stamp]
    names = Counter(stamp.name for stamp in stamps if stamp.name)
    name = max(names, key=lambda name: (names[name], name in BUILT_IN), default="")
    if name in BUILT_IN:
        return _weighted_as_most_are(name, stamps)
    kinds = Counter(as_json(substance(stamp.definition)) for stamp in stamps)
    kind, count = next(iter(kinds.most_common(1)), ("", 0))
    if not name.lower().endswith(".toml"):
        # Release 0.1.0 stored no name, and a teacher may have changed a copy of a built-in lab but kept its title.
        titles = [title, *(each for claim in group for each in _titles(claim))]
        if built_in := next(filter(None, map(_built_in_titled().get, titles)), None):
            definition = _built_in(built_in)[1]
            if not _is_witnessed(count, len(group)) or kind == as_json(substance(json.loads(definition), old=True)):
                return definition, built_in, []
    if not stamps:
        return None
    alike = (stamp for stamp in stamps if as_json(substance(stamp.definition)) == kind)
    [(definition, _)] = Counter(as_json(stamp.definition) for stamp in alike).most_common(1)
    return definition, name or title, [] if _is_witnessed(count, len(group)) else [_OWN_LAB.format(count=count)]


def _weighted_as_most_are(name: str, stamps: Sequence[Stamp]) -> tuple[str, str, list[Text]]:
    """A built-in lab. A general one may have been handed out with another weighting, by `xlfit new --sigma`."""
    definition = _built_in(name)[1]
    lab = _parsed(definition, name)
    fits = (stamp.definition.get("fit") for stamp in stamps)
    [(spelt, count)] = Counter(
        as_json(fit.get("sigma") if isinstance(fit, dict) else None) for fit in fits
    ).most_common(1)
    sigma = json.loads(spelt)
    is_option = is_number(sigma) or sigma in WEIGHTING_NAMES
    if not (lab.general and is_option) or sigma == lab.definition.get("fit", {}).get("sigma"):
        return definition, name, []
    doubts = [] if _is_witnessed(count, len(stamps)) else [_OWN_LAB.format(count=count)]
    return as_json(with_sigma(lab, sigma).definition), name, doubts


def _profile_of_group(group: Sequence[Claim], usual: Profile) -> tuple[Profile, int]:
    """The settings that most workbooks have, and how many have them. In a tie the usual ones win."""
    counts = Counter(filter(None, (own_profile(claim, usual) for claim in group if claim.settings)))
    profile = max(counts, key=lambda own: (counts[own], own == usual), default=usual)
    return profile, counts[profile]


def own_profile(claim: Claim, usual: Profile) -> Profile | None:
    """The settings in a workbook's cells, with the `usual` ones where a cell is empty. None if they are not valid."""
    try:
        return parse_profile(claim.settings, "", usual)
    except InputError:
        return None


def _is_witnessed(count: int, total: int) -> bool:
    return count >= _FEWEST_WITNESSES and 2 * count > total


def _may_be_of(claim: Claim, lab: Lab) -> bool:
    """Whether a workbook has the lab's title, or else measures the same quantities."""
    if {lab.title.en, lab.title.zh} & set(_titles(claim)):
        return True
    return claim.stamp is not None and _symbols(claim.stamp.definition) == _symbols(lab.definition)


def _symbols(definition: Mapping[str, Any]) -> list[object]:
    lists = (definition.get(key) for key in ("columns", "constants", "results", "parts"))
    return [
        item.get("symbol", item.get("id"))
        for items in lists
        if isinstance(items, list)
        for item in items
        if isinstance(item, dict)
    ]
