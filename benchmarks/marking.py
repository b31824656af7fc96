"""Handing out and marking a class of 200 through the command line, in seconds of CPU with all workers."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row
from tests.marking.term import fault_of, roster, solve, typed

STUDENTS = 200
# For each kind of workbook its options, and the goals for handing it out and for marking it.
KINDS = {
    "exercises": (["--exercise"], None, None),
    "live reports": ([], None, None),
    "portable reports": (["--portable"], 10.0, 5.0),
}


def _timed(work: str, goal: float | None, folder: Path, *words: str) -> Row:
    before = os.times()
    subprocess.run([sys.executable, "-m", "xlfit", *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Row(work, seconds, note=f"CPU; goal {goal:g} s, {'met' if seconds <= goal else 'missed'}" if goal else "CPU")


def run() -> Iterator[Row]:
    for kind, (options, to_write, to_mark) in KINDS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder, work = Path(scratch), f"{STUDENTS} {kind}"
            (folder / "roster.csv").write_text(roster(STUDENTS))
            words = "new", "young", "--roster", "roster.csv", "-o", "class", *options
            yield _timed(f"xlfit new --roster, {work}", to_write, folder, *words)
            if "--exercise" in options:
                work += ", half with a mistake"
                for number, path in enumerate(sorted((folder / "class").iterdir()), 1):
                    handout = path.read_bytes()
                    path.write_bytes(typed(handout, solve(handout, fault_of(number))))
            words = "mark", "class", "--key", "class.key.toml", "--feedback", "feedback"
            yield _timed(f"xlfit mark --feedback, {work}", to_mark, folder, *words)
