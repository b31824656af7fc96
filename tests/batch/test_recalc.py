import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.workbook.books import stored, workbook
from xlfit.batch.recalc import recalc

DATA = workbook({"D1": "=LSQ_SLOPE(B1:B5,A1:A5)"})
SLOPE = pytest.approx(1.99)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lab.xlsx").write_bytes(DATA)


def _slope(path):
    return stored(Path(path).read_bytes(), "D1")


def test_a_copy_is_written_and_the_input_left_alone():
    report = recalc("lab.xlsx")
    assert report.ok
    assert report.files[0].output == Path("recalculated/lab.xlsx")
    assert _slope("recalculated/lab.xlsx") == SLOPE
    assert Path("lab.xlsx").read_bytes() == DATA


def test_a_second_run_neither_reads_its_own_copies_nor_writes_again():
    recalc(".")
    written = Path("recalculated/lab.xlsx").stat()
    assert len(recalc(".").files) == 1
    assert Path("recalculated/lab.xlsx").stat().st_mtime_ns == written.st_mtime_ns


def test_in_place():
    assert recalc([Path("lab.xlsx")], in_place=True).ok
    assert _slope("lab.xlsx") == SLOPE
    assert list(Path().iterdir()) == [Path("lab.xlsx")]


def test_a_copy_never_replaces_an_input():
    [file] = recalc("lab.xlsx", output=".").files
    assert "--in-place" in file.problem.en
    assert Path("lab.xlsx").read_bytes() == DATA


def test_two_inputs_of_one_name_both_get_a_copy():
    Path("b").mkdir()
    Path("b/lab.xlsx").write_bytes(workbook({"D1": "=7"}))
    assert [_slope(file.output) for file in recalc(["lab.xlsx", "b"]).files] == [SLOPE, 7]


def _failing(error):
    def fail(_):
        raise error

    return fail


def test_a_full_disk_leaves_the_old_file(monkeypatch):
    monkeypatch.setattr(os, "fsync", _failing(OSError(errno.ENOSPC, "No space left on device")))
    assert "No space left" in recalc("lab.xlsx", in_place=True).files[0].problem.en
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"lab.xlsx": DATA}


def test_ctrl_c_leaves_the_old_file(monkeypatch):
    monkeypatch.setattr(os, "fsync", _failing(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        recalc("lab.xlsx", in_place=True)
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"lab.xlsx": DATA}


def test_a_kill_leaves_the_old_file_and_no_worker():
    script = (
        "import os; from xlfit.batch.recalc import recalc; os.fsync = lambda _: os._exit(9); recalc('.', in_place=True)"
    )
    Path("more.xlsx").write_bytes(DATA)
    # The output's pipe stays open, and the run would time out, for as long as any worker lives.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).returncode == 9
    assert [path.read_bytes() for path in Path().glob("*.xlsx")] == [DATA, DATA]


def test_a_script_needs_no_main_guard_where_workers_are_spawned():
    Path("script.py").write_text(
        "from xlfit.batch import pool, recalc\npool._FORKS = False\nprint(recalc.recalc('lab.xlsx', jobs=2).ok)\n"
    )
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout.split() == ["True"]
