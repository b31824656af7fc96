"""`python -m benchmarks [NAME…]` prints the timings as Markdown tables."""

import sys
from importlib import import_module

from benchmarks.harness import Row

NAMES = (
    "batch",
    "filled_down",
    "fits",
    "nonlinear",
    "comparing",
    "release",
    "cells",
    "calc",
    "excel",
    "commands",
    "reports",
    "marking",
)


def _duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def _line(row: Row) -> str:
    peer = ratio = goal = ""
    if row.theirs is not None:
        peer, ratio = f"{row.peer}: {_duration(row.theirs)}", f"{row.theirs / row.ours:#.3g}×"
        if row.goal is not None:
            goal = f"{row.goal:g}×, {'met' if row.theirs / row.ours >= row.goal else 'missed'}"
    return "| " + " | ".join([row.work, _duration(row.ours), peer, ratio, goal, row.note]) + " |"


for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n\n| Work | xlfit | Peer | Ratio | Goal | Note |\n|{' --- |' * 6}")
    for measured in import_module(f"benchmarks.{name}").run():
        print(_line(measured), flush=True)
