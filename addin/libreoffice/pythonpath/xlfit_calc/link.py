"""The line to the worker, a lasting child process on the user's own Python."""

from __future__ import annotations

import os
import pickle
import subprocess
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue


class WorkerError(Exception):
    """The worker cannot start, keeps dying or does not answer."""


class Link:
    """Waits `patience` seconds for an answer. After a failure, calls fail at once for `rest` seconds.

    Otherwise every cell of a workbook would wait its turn to fail.
    """

    def __init__(self, command: list[str], patience: float = 30, rest: float = 5):
        self.command, self.patience, self.rest = command, patience, rest
        self.worker: _Worker | None = None
        self.failure, self.resting_until = "", 0.0

    def ask(self, request: object) -> object:
        if time.monotonic() >= self.resting_until:
            try:
                return self._ask(request)
            except Empty:
                self.failure = f"no answer in {self.patience:g} s"
            except (OSError, WorkerError) as error:
                self.failure = str(error)
            self.resting_until = time.monotonic() + self.rest
        raise WorkerError(self.failure)

    def _ask(self, request: object) -> object:
        fresh = self.worker is None
        worker = self.worker = self.worker or _Worker(self.command)
        worker.requests.put(request)
        answer = None
        try:
            answer = worker.answers.get(timeout=self.patience)
        finally:
            if answer is None:
                self.close()
        if answer is None and fresh:
            raise WorkerError(f"{self.command[0]} stopped")
        return self._ask(request) if answer is None else answer

    def close(self) -> None:
        if self.worker:
            self.worker.process.kill()
            self.worker.requests.put(None)
            self.worker = None


class _Worker:
    """The pipes are served by a thread, since on Windows neither a read nor a write can be given a time limit."""

    def __init__(self, command: list[str]):
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # LibreOffice's folder may be a workbook's, and its libraries are not for another Python.
            cwd=os.path.dirname(command[0]),  # noqa: PTH120
            env={name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.requests: SimpleQueue = SimpleQueue()
        self.answers: SimpleQueue = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        # Whatever breaks the exchange, the caller hears None and starts another worker.
        with suppress(Exception), self.process as process:
            try:
                for request in iter(self.requests.get, None):
                    pickle.dump(request, process.stdin, protocol=4)
                    process.stdin.flush()
                    self.answers.put(pickle.load(process.stdout))
            finally:
                self.answers.put(None)
