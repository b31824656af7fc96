"""What all commands share: wildcards, the encoding of their output, and failures that are one line."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlfit.cli import main, options

TEMPLATE = Path(__file__).parents[2] / "templates" / "line-en.xlsx"
TABLE = "x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.8\n5,10.1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def matches(pattern):
    return [Path(path).as_posix() for path in options.matches(pattern)]


def test_a_pattern_passes_over_hidden_files_and_lock_files():
    touch("b.xlsx", "a.xlsx", "a.csv", "~$a.xlsx", "._a.xlsx", "late/week 2/c.xlsx")
    assert matches("*.xlsx") == matches("?.xlsx") == ["a.xlsx", "b.xlsx"]
    assert matches("**/*.xlsx") == ["a.xlsx", "b.xlsx", "late/week 2/c.xlsx"]


@given(st.text("ab[]!-实验", min_size=1, max_size=6))
def test_only_the_star_and_the_question_mark_are_special(tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("names")
    touch(*(folder / f"{stem}.xlsx" for stem in (name, "a", "b")))
    assert options.matches(str(folder / f"{name}.xls?")) == [str(folder / f"{name}.xlsx")]


def test_a_long_windows_path_is_no_pattern():
    assert options.matches(r"\\?\C:\gone.xlsx") == [r"\\?\C:\gone.xlsx"]


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_a_file_that_has_the_very_name_is_meant():
    touch("why?.xlsx", "why1.xlsx")
    assert matches("why?.xlsx") == ["why?.xlsx"]


def test_a_pattern_that_matches_nothing_does_not_stop_the_others(capsys):
    for name in ("a.xlsx", "b.xlsx"):
        shutil.copy(TEMPLATE, name)
    assert main(["recalc", "*.xlsx", "*.xlsm"]) == 1
    assert "xlfit: No file matches *.xlsm." in capsys.readouterr().err
    assert sorted(path.name for path in Path("recalculated").glob("*.xlsx")) == ["a.xlsx", "b.xlsx"]


@pytest.mark.parametrize("command", [["recalc"], ["mark"], ["fit"], ["new"], ["new", "line", "--data"]], ids=" ".join)
def test_every_command_says_that_nothing_matches(command, capsys):
    assert main([*command, "*.xlsx", "--lang", "zh"]) == 1
    assert capsys.readouterr().err == "xlfit: 没有与 *.xlsx 匹配的文件。\n"


def test_where_one_file_is_read_a_pattern_must_match_one(capsys):
    Path("monday.csv").write_text(TABLE)
    assert main(["fit", "monday.csv", "--json"]) == 0
    by_name = json.loads(capsys.readouterr().out)
    assert main(["fit", "*.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == by_name

    touch("tuesday.csv")
    assert main(["fit", "*.csv"]) == 2
    assert "matches 2 files (monday.csv, tuesday.csv)" in capsys.readouterr().err


def test_a_file_to_write_is_never_a_pattern():
    touch("precious.oxt")
    main(["install", "libreoffice", "--output", "*.oxt"])
    assert Path("precious.oxt").read_bytes() == b""


def test_redirected_output_is_utf8_whatever_the_system_would_choose():
    Path("a.csv").write_text(TABLE)

    def run(file):
        command = [sys.executable, "-m", "xlfit", "fit", file, "--lang", "zh"]
        return subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)

    assert "结果" in run("a.csv").stdout.decode("utf-8")
    assert "没有与" in run("b*.csv").stderr.decode("utf-8")


def test_help_into_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    done = subprocess.run([sys.executable, "-m", "xlfit", "--help"], stdout=writing, stderr=subprocess.PIPE, env=env)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "Cannot allocate memory")], ids=repr)
@pytest.mark.parametrize("command", ["new", "recalc a", "mark a", "fit a", "install excel", "uninstall", "doctor"])
def test_running_out_of_memory_is_one_line(command, error, monkeypatch, capsys):
    def run(_):
        raise error

    name = command.split()[0]
    monkeypatch.setattr(f"xlfit.cli.{'hosts' if name in ('install', 'uninstall', 'doctor') else name}.run", run)
    assert main(command.split()) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "not enough memory" in line
