"""Finding the LSQ_ calls in a formula as LibreOffice's interface spells it, with `;` between arguments."""

from __future__ import annotations

import re
from typing import NamedTuple

_QUOTED = r"'(?:[^']|'')*'"
_PREFIX = rf"(?:(?:{_QUOTED}|\[\d+\]|[\w.]+)!)?(?:[\w.]*\.|_xldudf_)?"
_TOKEN = re.compile(
    rf'"(?:[^"]|"")*"|(?<![\w.])(?P<spelling>{_PREFIX}(?P<name>LSQ_\w+))\s*\(|{_QUOTED}|[][(){{}};]', re.IGNORECASE
)


class Call(NamedTuple):
    """`spelling`, the name with any prefix, begins at `start`; the closing bracket stands at `end`."""

    name: str
    spelling: str
    args: tuple[str, ...]
    start: int
    end: int


def calls(formula: str) -> list[Call]:
    """Every call, inner ones first."""
    found = []
    brackets: list[tuple[re.Match, list[int]]] = []
    for token in _TOKEN.finditer(formula):
        if token["name"] or token[0] in "([{":
            brackets.append((token, [token.end() - 1]))
        elif token[0] in ";)]}" and brackets:
            opening, cuts = brackets[-1]
            cuts.append(token.start())
            if token[0] != ";":
                brackets.pop()
                if opening["name"]:
                    args = tuple(formula[cuts[i] + 1 : cuts[i + 1]].strip() for i in range(len(cuts) - 1))
                    found.append(Call(opening["name"].upper(), opening["spelling"], args, opening.start(), cuts[-1]))
    return found
