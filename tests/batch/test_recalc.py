import errno
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.workbook.books import stored, workbook
from xlfit.batch.discovery import find_workbooks
from xlfit.batch.recalc import recalc

DATA = workbook({"D1": "=LSQ_SLOPE(B1:B5,A1:A5)"})
OTHER = workbook({"D1": "=7"})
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
    [file] = recalc("lab.xlsx", output=".", force=True).files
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
    script = "import os, xlfit; os.fsync = lambda _: os._exit(9); xlfit.recalc('.', in_place=True, jobs=2)"
    Path("more.xlsx").write_bytes(DATA)
    # The output's pipe stays open, and the run would time out, for as long as any worker lives.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).returncode == 9
    assert [path.read_bytes() for path in Path().glob("*.xlsx")] == [DATA, DATA]


def test_a_script_needs_no_main_guard_where_workers_are_spawned():
    Path("script.py").write_text(
        "from xlfit.batch import pool, recalc\npool._FORKS = False\nprint(recalc.recalc('lab.xlsx', jobs=2).ok)\n"
    )
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout.split() == ["True"]


def _save_during_the_run(monkeypatch, path, data):
    """Late in the run: when the draft of the new file is being made."""
    create = os.open

    def save_and_create(name, *args):
        if str(name).endswith(".tmp"):
            Path(path).write_bytes(data)
        return create(name, *args)

    monkeypatch.setattr(os, "open", save_and_create)


@pytest.mark.parametrize("options", [{"in_place": True}, {"in_place": True, "force": True}, {"output": "out"}])
def test_a_save_during_the_run_is_not_lost(monkeypatch, options):
    _save_during_the_run(monkeypatch, "lab.xlsx", OTHER)
    assert "changed while" in recalc("lab.xlsx", **options).files[0].problem.en
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == {Path("lab.xlsx"): OTHER}


def test_a_file_saved_in_the_place_of_a_copy_during_the_run_is_not_lost(monkeypatch):
    _save_during_the_run(monkeypatch, "out/lab.xlsx", OTHER)
    assert "--force" in recalc("lab.xlsx", output="out").files[0].problem.en
    assert Path("out/lab.xlsx").read_bytes() == OTHER


@pytest.mark.parametrize("lock", ["~$lab.xlsx", ".~lock.lab.xlsx#", ".~lab.xlsx"])
def test_a_file_that_is_open_elsewhere_is_left_alone(lock):
    Path(lock).touch()
    [file] = recalc(".", in_place=True, force=True).files
    assert "Close it" in file.problem.en
    assert lock in file.problem.zh
    assert Path("lab.xlsx").read_bytes() == DATA
    assert recalc(".").ok


def test_a_read_only_file_is_left_alone_but_can_be_copied_again_and_again():
    Path("lab.xlsx").chmod(0o444)
    assert "read-only" in recalc("lab.xlsx", in_place=True, force=True).files[0].problem.en
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"lab.xlsx": DATA}
    assert recalc("lab.xlsx").ok
    assert recalc("lab.xlsx", freeze=True).ok


def test_a_run_replaces_its_own_earlier_copy():
    recalc("lab.xlsx")
    Path("lab.xlsx").write_bytes(OTHER)
    assert _slope(recalc(Path("lab.xlsx").resolve()).files[0].output) == 7


def _another_students_file():
    Path("late/lab.xlsx").write_bytes(OTHER)


def _a_copy_of_another_workbook():
    Path("b").mkdir()
    Path("b/lab.xlsx").write_bytes(OTHER)
    recalc("b", output="late")


def _a_copy_that_was_edited():
    recalc("lab.xlsx", output="late")
    with zipfile.ZipFile("late/lab.xlsx", "a") as archive:  # unlike a spreadsheet program, this keeps the seal
        archive.writestr("remarks.txt", "well done")


def _a_copy_that_was_moved():
    recalc("lab.xlsx").files[0].output.rename("late/lab.xlsx")


@pytest.mark.parametrize(
    "make", [_another_students_file, _a_copy_of_another_workbook, _a_copy_that_was_edited, _a_copy_that_was_moved]
)
def test_any_other_file_is_replaced_only_by_force(make):
    Path("late").mkdir()
    make()
    theirs = Path("late/lab.xlsx").read_bytes()
    assert "--force" in recalc("lab.xlsx", output="late").files[0].problem.en
    assert {path.name: path.read_bytes() for path in Path("late").iterdir()} == {"lab.xlsx": theirs}
    assert recalc("lab.xlsx", output="late", force=True).ok
    assert _slope("late/lab.xlsx") == SLOPE


def test_a_copy_is_found_only_without_its_original():
    recalc(".")
    recalc(".", output="frozen", freeze=True)
    assert [file.path for file in find_workbooks(".")] == [Path("lab.xlsx")]
    assert len(find_workbooks("recalculated")) == 1
    Path("theirs.xlsx").write_bytes(Path("recalculated/lab.xlsx").read_bytes())
    assert [file.path.name for file in find_workbooks(".")] == ["lab.xlsx", "theirs.xlsx"]


@pytest.mark.skipif(os.name == "nt", reason="Windows does not have these permissions")
def test_a_copy_is_as_private_as_its_original():
    Path("lab.xlsx").chmod(0o600)
    assert recalc("lab.xlsx").files[0].output.stat().st_mode & 0o777 == 0o600
    Path("recalculated/lab.xlsx").chmod(0o644)
    assert recalc("lab.xlsx", freeze=True).files[0].output.stat().st_mode & 0o777 == 0o600
