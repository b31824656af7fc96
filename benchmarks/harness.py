"""Timing xlfit and a peer side by side."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One line of the report. Times are seconds; `goal` is the ratio peer / xlfit to reach."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    goal: float | None = None
    note: str = ""


def best_times(*works: Callable[[], object], rounds: int = 5, at_least: float = 0.05) -> list[float]:
    """Seconds for one call of each work, the best of `rounds`.

    The works take turns, so that a busy moment hits them alike. A quick one is repeated for `at_least` seconds.
    """
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            calls, start = 0, time.perf_counter()
            while (spent := time.perf_counter() - start) < at_least or not calls:
                work()
                calls += 1
            best[index] = min(best[index], spent / calls)
    return best


def peak_megabytes(command: list[str], env: dict[str, str] | None = None) -> int:
    """Of a command's largest process. A small process measures it, because a child starts with its parent's peak."""
    code = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
    )
    return round(int(subprocess.check_output([sys.executable, "-c", code, *command], env=env)) / 1e6)
