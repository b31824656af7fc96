"""What the teacher set: the lab, the settings and the points, and the key that keeps them until the marking."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from xlfit.errors import InputError
from xlfit.files import write_atomically
from xlfit.labs import BUILT_IN, Lab, Stamp, load_lab, parse_lab, resized_like
from xlfit.labs.intake import with_sigma
from xlfit.labs.report import FORMAT, STAMP
from xlfit.marking.roster import Student
from xlfit.marking.verdicts import Readings
from xlfit.text import Text

# The keys of a lab file that change how a report looks or is scored, and none of its right answers.
_LOOKS = {
    *("title", "aim", "name", "label", "book", "sections", "example", "rows", "headings"),
    *("decimals", "min", "max", "accepted", "plausible", "extrapolate", "points"),
}
_HEADING = "# The teacher’s key, for “xlfit mark --key”. Keep it from the students.\n"

_NOT_A_KEY = Text("{path} is not a key from “xlfit new --roster”.", "{path} 不是“xlfit new --roster”生成的密钥文件。")
_OTHER_LAB = Text("This is not a report of “{lab}”.", "这不是“{lab}”的报告。")


@dataclass(frozen=True)
class Course:
    """`profile` is the table of a profile's file. What the teacher did not give is None.

    A key has all of it, with a secret `seed` and the `kind` of workbook: "exercise", "portable" or "live". It has the
    `readings` that everyone was handed, and the `students`, each with any readings that were simulated for her.
    """

    lab: Lab | None = None
    profile: Mapping[str, Any] | None = None
    seed: str = ""
    kind: str = ""
    readings: Readings = field(default_factory=dict)
    students: Mapping[Student, Readings] = field(default_factory=dict)

    def lab_for(self, stamp: Stamp) -> tuple[Lab, bool]:
        """The lab by which a workbook is marked, and whether that is more than the workbook's own word."""
        if lab := self.lab:
            titles = stamp.definition.get("title")
            has_title = lab.title.en in (titles.values() if isinstance(titles, dict) else [titles])
            if not (has_title or stamp.name == PurePath(lab.source).name or describes(stamp, lab)):
                raise InputError(_OTHER_LAB.format(lab=lab.title))
            if self.kind:
                return lab, True
        return _lab_for(self.lab, stamp.name, json.dumps(stamp.definition), stamp.format < FORMAT)


@lru_cache(maxsize=64)
def _lab_for(lab: Lab | None, name: str, definition: str, is_earlier: bool) -> tuple[Lab, bool]:
    """A general lab takes the room and the weights that `xlfit new` gave the workbook."""
    own = json.loads(definition)
    lab = lab or (load_lab(name) if name in BUILT_IN else None)
    # A built-in lab may have changed since an earlier release handed it out.
    if lab is None or (is_earlier and lab.source in BUILT_IN and substance(own) != substance(lab.definition)):
        return parse_lab(own, name or STAMP), False
    lab, fit = resized_like(lab, own), own.get("fit")
    if lab.general and lab.source in BUILT_IN and isinstance(fit, dict) and "sigma" in fit:
        lab = with_sigma(lab, fit["sigma"])
    return lab, True


def describes(stamp: Stamp, lab: Lab) -> bool:
    return substance(stamp.definition) == substance(lab.definition)


def substance(definition: object) -> object:
    """What in a lab's definition decides the right answers."""
    if isinstance(definition, list):
        return [substance(item) for item in definition]
    if not isinstance(definition, Mapping):
        return definition
    return {key: substance(value) for key, value in sorted(definition.items()) if key not in _LOOKS}


def write_key(course: Course, path: Path) -> None:
    assert course.lab
    facts: dict[str, object] = {"seed": course.seed, "kind": course.kind, "source": PurePath(course.lab.source).name}
    facts |= {"profile": course.profile, "lab": course.lab.definition, "readings": course.readings}
    lines = [f"{name} = {_as_toml(value)}" for name, value in facts.items()]
    students = (f"  {_as_toml({**vars(student), 'readings': own})}," for student, own in course.students.items())
    text = "\n".join([_HEADING, *lines, "students = [", *students, "]\n"])
    write_atomically(path, text.encode(), most_permissions=0o600)


def read_key(path: Path) -> Course:
    try:
        facts = tomllib.loads(path.read_text("utf-8-sig"))
        students = {Student(one["id"], one["name"], one["account"]): one["readings"] for one in facts["students"]}
        lab = parse_lab(facts["lab"], facts["source"])
        return Course(lab, facts["profile"], facts["seed"], facts["kind"], facts["readings"], students)
    except (ValueError, LookupError, TypeError):
        raise InputError(_NOT_A_KEY.format(path=path)) from None


def _as_toml(value: object) -> str:
    """TOML spells strings, numbers and truth values as JSON does, but for the character DEL."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_as_toml(key)} = {_as_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
