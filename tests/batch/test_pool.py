"""One file's failure, of whatever kind, costs only that file."""

import io
import os
import sys
from pathlib import Path

import pytest

from tests.batch.workers import act
from xlfit.batch import pool
from xlfit.batch.pool import run_each
from xlfit.errors import XlfitError


def _run(*names, **options):
    results = dict(run_each(act, list(map(Path, names)), **options))
    return [result.message.en if isinstance(result, XlfitError) else result for _, result in sorted(results.items())]


@pytest.mark.parametrize("jobs", [1, 2, None])
@pytest.mark.parametrize(
    ("name", "words"),
    [("die", "gave up"), ("refuse", "no good"), ("fault", "KeyError"), ("absent", "No such file")],
)
def test_the_other_files_are_done(name, words, jobs):
    first, failed, *others = _run("a", name, "b", name, "c", jobs=jobs)
    assert words in failed
    assert [first, *others] == ["A", "B", failed, "C"]


def test_a_file_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(pool, "MOST_SECONDS", 0.3)
    hung, other = _run("hang", "a", jobs=1)
    assert "gave up" in hung and other == "A"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_memory_is_capped():
    swollen, other = _run("swell", "a", jobs=1)
    assert "too much memory" in swollen and other == "A"


def test_jobs_sets_the_number_of_processes():
    assert len(set(_run(*["pid"] * 6, jobs=3)) - {os.getpid()}) == 3


def test_workers_stop_when_the_caller_does():
    results = run_each(act, [Path("a"), Path("hang")], jobs=2)
    assert next(results) == (0, "A")
    results.close()
    assert pool.multiprocessing.active_children() == []


@pytest.mark.parametrize("terminal", [True, False])
def test_the_bar_is_drawn_only_on_a_terminal(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    assert _run("a", "b", progress=True) == ["A", "B"]
    assert ("0/2" in screen.getvalue()) is terminal
