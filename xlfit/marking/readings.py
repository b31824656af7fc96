"""Whose readings a workbook holds: those handed out, the example's, a classmate's, or the student's own."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

from xlfit.errors import XlfitError
from xlfit.labs import BUILT_IN, Lab, example_report, load_lab
from xlfit.marking.course import Course, readings_in
from xlfit.marking.identity import Register
from xlfit.marking.verdicts import Readings, Script
from xlfit.text import Text, listing

# So many workbooks that agree are taken to be as they were handed out.
FEWEST_WITNESSES = 3
_FEWEST_EQUAL_ROWS, _SHARE_OF_ROWS = 4, 0.75

_EXAMPLE = Text("The readings are those of the lab’s example.", "测量数据与该实验的示例数据相同。")
_REPLACED = Text("The readings are not those that the student was handed.", "测量数据不是发给该学生的那一组。")
_OF_ANOTHER = Text("It holds the readings that {students} was handed.", "其中是发给 {students} 的测量数据。")
_SAME = Text("The readings are the same as in {files}.", "测量数据与 {files} 相同。")
_NEARLY = Text("The readings are nearly the same as in {files}.", "测量数据与 {files} 几乎相同。")


def holds_example(readings: Readings, lab: Lab) -> bool:
    """Whether any table is the example's. In a lab with none, all the readings must be."""
    example = _example(lab)
    tables = [name for name in example if name.startswith("data")]
    return any(readings.get(name) == example[name] for name in tables) or readings == example


@lru_cache(maxsize=32)
def _example(lab: Lab) -> Readings:
    """A workbook does not describe its lab's example, but a built-in lab of its title has it."""
    if not any("example" in each.definition for each in lab.with_parts):
        lab = next((each for each in map(load_lab, BUILT_IN) if each.title == lab.title), lab)
    try:
        report = example_report(lab)
    except XlfitError:
        return {}
    return readings_in(report.experiment, report.entries)


def check_readings(scripts: Sequence[Script], course: Course) -> None:
    """Doubt readings that were replaced, and a student's own that give no sound result."""
    register, counts = Register(course.students), Counter(repr(script.readings) for script in scripts)
    simulated = any(course.students.values())
    for script in scripts:
        if simulated:
            # The course system may know a student by another id than the key does.
            students = register.with_id(script.student.id) or register.with_name(script.student.name)
            owners = [student for student, own in course.students.items() if own == script.readings]
            if students.isdisjoint(owners):
                script.doubts.append(_OF_ANOTHER.format(students=listing(owners)) if owners else _REPLACED)
        elif any(script.readings.get(name) != rows for name, rows in course.readings.items()):
            script.doubts.append(_REPLACED)
        if course.kind:
            were_given = simulated or script.readings == course.readings
        elif script.holds_example:
            were_given = script.is_exercise
        else:  # with no key, the table that most of the class has is the teacher's
            were_given = counts[repr(script.readings)] >= max(FEWEST_WITNESSES, len(scripts) // 2 + 1)
        remarks = [*script.cautions, _EXAMPLE] if script.holds_example else script.cautions
        script.notes += remarks if were_given else []
        script.doubts += [] if were_given else remarks


def note_copies(scripts: Sequence[Script]) -> tuple[list[list[Script]], list[list[Script]]]:
    """Note on each workbook which others of its lab have its readings, or most. Returns those groups and pairs."""
    groups: defaultdict[frozenset[tuple[str, str, Text | None]], list[Script]] = defaultdict(list)
    for script in scripts:
        readings = frozenset((name, row, script.title) for name, rows in script.readings.items() for row in rows)
        groups[readings].append(script)
    identical = [group for group in groups.values() if _note(_SAME, group, group)]
    tables = [({row for row in rows if row[0].startswith("data")}, group) for rows, group in groups.items()]
    alike = []
    for (rows, group), (other_rows, others) in combinations(tables, 2):
        needed = max(_FEWEST_EQUAL_ROWS, _SHARE_OF_ROWS * max(len(rows), len(other_rows)))
        if len(rows & other_rows) >= needed and _note(_NEARLY, group, others) and _note(_NEARLY, others, group):
            alike += [[one, other] for one in group for other in others]
    return identical, alike


def _note(words: Text, scripts: Sequence[Script], others: Sequence[Script]) -> bool:
    """Whether there was anything to note. A student on the roster who hands in twice has copied from nobody."""
    noted = False
    for script in scripts:
        strangers = (other for other in others if not (other.is_enrolled and other.student == script.student))
        if files := [other.shown for other in strangers if other is not script]:
            script.class_notes.append(words.format(files=listing(files, most=5)))
            noted = True
    return noted
