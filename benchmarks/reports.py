"""`xlfit new`, the whole command, on the example and on tables of growing length."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, best_times, peak_megabytes


def _measure(work: str, rows: int = 0, goal: str = "", lab: str = "line", portable: bool = False) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "xlfit", "new", lab, "-o", str(Path(scratch, "report.xlsx")), "--force"]
        command += ["--portable"] if portable else []
        if rows:
            x = np.arange(rows) / 10
            table = np.column_stack([x, 2 * x + np.random.default_rng(rows).normal(size=rows)])
            np.savetxt(Path(scratch, "table.csv"), table, fmt="%.3f", delimiter=",", header="x,y", comments="")
            command += ["--data", str(Path(scratch, "table.csv"))]
        [seconds] = best_times(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), rounds=2)
        return Row(work, seconds, note=f"{peak_megabytes(command)} MB{goal}")


def run() -> Iterator[Row]:
    yield _measure("`xlfit new line`")
    for lab in ("resistance", "line", "calibration"):
        yield _measure(f"`xlfit new {lab} --portable`", goal="; the goal is 1 s", lab=lab, portable=True)
    yield _measure("`xlfit new --data`, 200 rows", 200)
    yield _measure("`xlfit new --data`, 2,000 rows", 2_000)
    yield _measure("`xlfit new --data`, 10,000 rows", 10_000, goal="; the goal is 4 s and 250 MB")
