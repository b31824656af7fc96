"""Runs a function on many files in worker processes. A file that fails, hangs or kills its worker costs only itself."""

import gc
import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from types import ModuleType
from typing import Generic, TypeVar, cast

from xlfit.errors import XlfitError
from xlfit.text import Text

File = TypeVar("File")  # a path, or whatever else says which file is meant
T = TypeVar("T")

MOST_MEMORY = 4_000_000_000  # bytes that a worker may take beyond what it starts with; only Linux enforces it
MOST_SECONDS = 600  # for one file

_FORKS = sys.platform == "linux"
_FILES_PER_SPAWN = 20  # a spawned worker first has to import everything, which pays only with enough to do

_TOO_MUCH = Text(
    "xlfit gave up on this file, which may need too much memory or more than {seconds} seconds.",
    "已放弃此文件：它可能需要过多内存，或处理时间超过 {seconds} 秒。",
).format(seconds=MOST_SECONDS)
_FAULT = Text("xlfit failed on this file: {error}", "xlfit 处理此文件时出错：{error}")


def reason_for(error: Exception) -> Text:
    """Why a file could not be done."""
    if isinstance(error, XlfitError):
        return error.message
    if isinstance(error, OSError) and error.strerror:
        return Text(f"{error.strerror}.", f"{error.strerror}。")
    return _TOO_MUCH if isinstance(error, MemoryError) else _FAULT.format(error=repr(error))


def run_each(
    work: Callable[[File], T], files: Sequence[File], *, jobs: int | None = None, progress: bool = False
) -> Iterator[tuple[int, T | XlfitError]]:
    """Yield the index of each file with `work(file)`, or with the error that says why not, as they finish.

    `work`, files and results must be picklable, and `work` must not be defined in the main script. `jobs` defaults to
    all cores where that pays. `progress` draws a bar if standard error is a terminal.
    """
    if jobs is None:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        jobs = cores if _FORKS else min(cores, 1 + len(files) // _FILES_PER_SPAWN)
    if jobs < 1:
        raise ValueError("jobs must be at least 1")
    results = _results(work, files, min(jobs, 60))  # Windows cannot wait for many more at once
    if progress and len(files) > 1 and sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # no thread, since workers may yet be forked
        return iter(tqdm(results, total=len(files), unit="file", leave=False))
    return results


def _results(work: Callable[[File], T], files: Sequence[File], jobs: int) -> Iterator[tuple[int, T | XlfitError]]:
    waiting = deque(enumerate(files))
    if multiprocessing.current_process().daemon:  # such a process may have no children
        yield from ((index, _attempt(work, file)) for index, file in waiting)
        return
    workers: list[_Worker[T]] = []
    try:
        while waiting or workers:
            while waiting and len(workers) < jobs:
                workers.append(_Worker(work))
                workers[-1].give(*waiting.popleft())
            ready = wait([worker.pipe for worker in workers], min(w.deadline for w in workers) - time.monotonic())
            for worker in [w for w in workers if w.pipe in ready or w.deadline <= time.monotonic()]:
                index, result = worker.index, worker.take()
                if waiting and not worker.pipe.closed:
                    worker.give(*waiting.popleft())
                else:
                    workers.remove(worker)
                    worker.stop()
                yield index, result
    finally:
        for worker in workers:
            worker.stop()


class _Worker(Generic[T]):
    """A process that does one file at a time, so that its death can be laid to that file."""

    def __init__(self, work: Callable[[File], T]) -> None:
        context = multiprocessing.get_context("fork") if _FORKS else multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(work, theirs, self.pipe if _FORKS else None), daemon=True)
        # A spawned process would first run the caller's script again, which need not have a `__main__` guard.
        main = sys.modules["__main__"]
        sys.modules["__main__"] = main if _FORKS else ModuleType("__main__")
        try:
            self._process.start()
        finally:
            sys.modules["__main__"] = main
        theirs.close()

    def give(self, index: int, file: object) -> None:
        self.index, self.deadline = index, time.monotonic() + MOST_SECONDS
        with suppress(OSError):  # if it has died, `take` will say so
            self.pipe.send(file)

    def take(self) -> T | XlfitError:
        """The result. A worker that has none by now is dead or overdue, and is stopped."""
        with suppress(EOFError, OSError):
            if self.pipe.poll():
                return cast("T | XlfitError", self.pipe.recv())
        self.stop()
        return XlfitError(_TOO_MUCH)

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(work: Callable[[File], object], pipe: Connection, parents_end: Connection | None) -> None:
    """A worker's whole life: it takes a file from the pipe, sends the result back, and waits for the next."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    if parents_end:
        parents_end.close()  # or a killed parent would leave its workers waiting for ever
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a dying engine's last words would spoil the one clear line
    _limit_memory()
    # Collecting while a workbook's many small objects are being made would find nothing, and slowly.
    gc.freeze()
    gc.disable()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_attempt(work, pipe.recv()))
            gc.collect(0)


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        pages_in_use = int(Path("/proc/self/statm").read_text().split()[0])
        most = pages_in_use * resource.getpagesize() + MOST_MEMORY
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (most if soft == resource.RLIM_INFINITY else min(most, soft), hard))


def _attempt(work: Callable[[File], T], file: File) -> T | XlfitError:
    try:
        return work(file)
    except Exception as error:
        return XlfitError(reason_for(error))
