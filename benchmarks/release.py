"""The whole procedure with its checks, beside release 0.2.0, which is taken from the checkout's history.

Run as a script, this file times one work with whichever xlfit is first on the path. So each side has its own process.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import xlfit
from benchmarks.harness import Row

RELEASE_COMMIT = "5678c9a"
CHECKOUT = Path(__file__).parents[1]
# How many sets, the points in each, and how many of those are off by 30σ.
WORKS = {
    "`procedure`, 10,000 sets of 12 points": (10_000, 12, 0),
    "`procedure`, 8 clean sets of a million rows": (8, 1_000_000, 0),
    "`procedure`, 3 sets of a million rows with 10 slips in each": (3, 1_000_000, 10),
}


def _seconds_here(sets: int, n: int, slips: int) -> float:
    procedure, rng, spent = xlfit.procedure, np.random.default_rng(2027), 0.0
    for _ in range(sets):
        x = np.sort(rng.uniform(0, 10, n))
        y = 1 + 2 * x + rng.normal(0, 0.1, n)
        y[rng.choice(n, slips, replace=False)] += 3
        start = time.process_time()
        procedure(x=x, y=y)
        spent += time.process_time() - start
    return spent


def _seconds(folder: Path | str, work: tuple[int, int, int]) -> float:
    # With one thread, since the processor time of BLAS's idle ones would count too.
    environment = {**os.environ, "PYTHONPATH": f"{folder}{os.pathsep}{CHECKOUT}", "OPENBLAS_NUM_THREADS": "1"}
    return float(subprocess.check_output([sys.executable, __file__, *map(str, work)], env=environment))


def _unpack_release(folder: str) -> bool:
    """False where there is no git, or no history."""
    command = ["git", "archive", RELEASE_COMMIT, "xlfit"]
    try:
        archive = subprocess.check_output(command, cwd=CHECKOUT, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return False
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return True


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as release:
        has_release = _unpack_release(release)
        for name, work in WORKS.items():
            if has_release:
                ours, theirs = np.min([(_seconds(CHECKOUT, work), _seconds(release, work)) for _ in range(3)], axis=0)
                yield Row(name, ours, "0.2.0", theirs, 1, "processor time")
            else:
                yield Row(name, _seconds(CHECKOUT, work), note="no peer: 0.2.0 is not in this checkout's history")


if __name__ == "__main__":
    print(_seconds_here(*map(int, sys.argv[1:])))
