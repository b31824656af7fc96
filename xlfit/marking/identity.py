"""Whose each file is. The name of its folder or file comes before what is typed in it, and a conflict is a doubt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from xlfit.cells.numerals import plain
from xlfit.marking.roster import Student, bare
from xlfit.marking.verdicts import Script
from xlfit.text import Text

# How Moodle, Blackboard and Canvas begin the name of an upload. Blackboard's title and username may both hold a _.
_UPLOADS = (
    re.compile(r"(?P<name>.*)_(?P<account>[0-9]+)_assignsubmission_"),
    re.compile(r"(?P<name>)[^_]*_(?P<account>.+?)_attempt_(?=[0-9]{4}-)"),
    re.compile(r"(?P<name>[^_]*)_(?:LATE_|late_)?(?P<account>[0-9]+)_(?=[0-9]+_|(?:text|link)\.html)"),
)
_SHORT_ID = 3

_NOBODYS = Text("It matches no one student on the roster.", "无法与名单中的某一名学生对应。")
_CONFLICT = Text(
    "It was handed in by {student}, but “{typed}” is typed in it.", "它由 {student} 提交，但其中填写的是“{typed}”。"
)
_SHARED_ID = Text("Another student’s workbook has the id {id} too.", "另一名学生的工作簿也填写了学号 {id}。")


class Register:
    """Finds the students of a roster."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._spelt = [(student, _words(student.id), _words(student.name)) for student in students]
        self._by_id: defaultdict[str, set[Student]] = defaultdict(set)
        self._by_name: defaultdict[str, set[Student]] = defaultdict(set)
        self.by_account = {student.account.casefold(): student for student, *_ in self._spelt if student.account}
        for student, _, name in self._spelt:
            self._by_id[id_key(student.id)].add(student)
            words = name.split()
            for start in range(len(words)):  # the family name may come first or last
                self._by_name["".join(words[start:] + words[:start])].add(student)

    def with_id(self, student_id: str) -> set[Student]:
        found = self._by_id[id_key(student_id)]
        return {student for student in found if student.id == student_id} or found

    def with_name(self, name: str) -> set[Student]:
        return self._by_name[bare(name)]

    def uploaders(self, upload: re.Match[str]) -> set[Student]:
        pieces = upload["account"].casefold().split("_")
        for account in ("_".join(pieces[start:]) for start in range(len(pieces))):
            if account in self.by_account:
                return {self.by_account[account]}
        return self.with_name(upload["name"]) if upload["name"] else self.with_id(pieces[-1])

    def named_in(self, path: str) -> set[Student]:
        """Those whose id, or else name, stands in the outermost part of a path that has any."""
        for words in map(_words, path.split("/")):
            # A short id counts only at the start: the 2 of “report (2).xlsx” is nobody's.
            by_id = {
                student
                for student, own, _ in self._spelt
                if (own in words if len(student.id) > _SHORT_ID else words.startswith(own))
            }
            if found := by_id or {student for student, _, own in self._spelt if own.strip() and own in words}:
                return found
        return set()


def uploads_in(parts: Sequence[str]) -> list[re.Match[str]]:
    """The parts of a path that a course system may have named."""
    return [match for pattern in _UPLOADS for part in parts if (match := pattern.match(part))]


def identify(scripts: Sequence[Script], roster: Sequence[Student]) -> None:
    """Give each script its student, or a doubt. With no roster, a student is who she says she is."""
    register, claimants = Register(roster), defaultdict(set)
    found = [next(filter(None, map(register.uploaders, uploads_in(each.path.parts))), set()) for each in scripts]
    for script, uploaders in zip(scripts, found, strict=True):
        if roster:
            # An export lists everyone who can have uploaded into a download.
            is_stranger = bool(register.by_account and any(found) and account_of(script) and not uploaders)
            _enrol(script, register, set() if is_stranger else uploaders or register.named_in(script.shown) or None)
        elif any(map(str.isdigit, script.student.id)):
            claimants[id_key(script.student.id)].add((bare(script.student.name), account_of(script)))
    for script in scripts:
        if len(claimants[id_key(script.student.id)]) > 1:
            script.doubts.append(_SHARED_ID.format(id=script.student.id))


def account_of(script: Script) -> str:
    return next((upload["account"] for upload in uploads_in(script.shown.split("/"))), "")


def _enrol(script: Script, register: Register, named: set[Student] | None) -> None:
    """`named` are those whose file it may be by its path, or None if that says nothing."""
    typed = script.student
    by_id, by_name = register.with_id(typed.id), register.with_name(typed.name)
    claimed = by_id & by_name if by_id and by_name else by_id or by_name
    found = claimed if named is None else named & claimed or named
    if len(found) != 1:
        script.student = Student("" if by_id else typed.id, typed.name)
        script.doubts.append(_NOBODYS)
        return
    [script.student], script.is_enrolled = found, True
    conflict = _CONFLICT.format(student=script.student, typed=str(typed)[:100])
    if (by_id or by_name) and script.student not in claimed:
        script.doubts.append(conflict)
    elif typed.id and not by_id and script.student.id != script.student.account:
        script.class_notes.append(conflict)


def _words(text: str) -> str:
    """The runs of digits and of letters in a text, each between spaces. A Chinese character is a word."""
    return " " + " ".join(re.findall(r"[0-9]+|[一-鿿]|[^0-9一-鿿_\W]+", plain(text).casefold())) + " "


def id_key(student_id: str) -> str:
    """An id without what typing changes: letter case, spaces, and the zeros that a spreadsheet drops in front."""
    text = "".join(plain(student_id).casefold().split())
    return text.lstrip("0") or text
