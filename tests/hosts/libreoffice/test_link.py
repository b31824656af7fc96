"""The worker and the line to it, with no LibreOffice."""

import io
import json
import os
import sys
import zipfile
from importlib import import_module

import pytest

from xlfit.hosts.libreoffice import oxt

K = ("LSQ_CHAUVENET_K", [10.0])
ANSWER = pytest.approx(1.9599639845)


@pytest.fixture
def link(extension_path):
    return import_module("xlfit_calc.link")


@pytest.fixture
def worker(link):
    settings = json.loads(zipfile.ZipFile(io.BytesIO(oxt.build("en"))).read("settings.json"))
    line = link.Link(settings["command"])
    yield line
    line.close()


def test_one_worker_serves_many_calls(worker):
    assert worker.ask(K) == ANSWER
    first = worker.worker.process
    assert worker.ask(("LSQ_CHAUVENET_K", ["ten"])) == b"#VALUE!"
    assert worker.worker.process is first


def test_a_dead_worker_is_restarted(worker):
    for _ in range(2):
        assert worker.ask(K) == ANSWER
        worker.worker.process.kill()


def test_the_worker_ends_with_its_parent(worker):
    worker.ask(K)
    worker.worker.process.stdin.close()
    assert worker.worker.process.wait(30) == 0


def test_code_beside_a_workbook_is_not_imported(worker, tmp_path, monkeypatch):
    for module in ("xlfit", "numpy", "pickle", "sitecustomize"):
        (tmp_path / f"{module}.py").write_text("import os; os._exit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.curdir)
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    assert worker.ask(K) == ANSWER


@pytest.mark.parametrize("code", ["import absent", "print('not a pickle', flush=True); input()"])
def test_a_worker_that_cannot_start_is_an_error(link, code):
    with pytest.raises(link.WorkerError, match="stopped"):
        link.Link([sys.executable, "-c", code]).ask(K)


def test_a_python_that_is_gone_is_an_error(link, tmp_path):
    with pytest.raises(link.WorkerError):
        link.Link([str(tmp_path / "python")]).ask(K)


@pytest.mark.parametrize("request_", [K, "more than a pipe holds " * 100_000], ids=["small", "large"])
def test_a_silent_worker_is_an_error_and_is_not_waited_for_by_every_cell(link, worker, request_):
    real = worker.command
    worker.command, worker.patience, worker.rest = [sys.executable, "-c", "import time; time.sleep(600)"], 0.2, 600
    with pytest.raises(link.WorkerError, match="no answer"):
        worker.ask(request_)
    worker.command, worker.patience = real, 60
    with pytest.raises(link.WorkerError, match="no answer"):
        worker.ask(K)
    worker.resting_until = 0
    assert worker.ask(K) == ANSWER
