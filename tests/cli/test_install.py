"""`xlfit install` and `xlfit doctor`, as far as they need no spreadsheet program."""

import platform
import zipfile

import pytest

from xlfit.cli import main
from xlfit.hosts.libreoffice import setup

off_windows = pytest.mark.skipif(platform.system() == "Windows", reason="the message is for other systems")


@pytest.mark.parametrize(
    ("host", "name", "part"), [("libreoffice", "a.oxt", "xlfit.idl"), ("Excel", "a.XLAM", "xl/vbaProject.bin")]
)
def test_output_only_builds(tmp_path, monkeypatch, host, name, part):
    monkeypatch.setattr(setup, "find_unopkg", pytest.fail)
    assert main(["install", host, "--output", str(tmp_path / name)]) == 0
    assert part in zipfile.ZipFile(tmp_path / name).namelist()


def test_output_does_not_replace_a_workbook(tmp_path, capsys):
    workbook = tmp_path / "readings.xlsx"
    workbook.write_bytes(b"readings")
    assert main(["install", "libreoffice", "--output", str(workbook)]) == 2
    assert "must end in .oxt" in capsys.readouterr().err
    assert workbook.read_bytes() == b"readings"


@off_windows
def test_a_refusal_is_one_line_in_the_chosen_language(capsys):
    assert main(["install", "excel", "--lang", "zh"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "只能在 Windows 上运行" in line


@off_windows
def test_the_doctor_fails_only_for_a_fault(monkeypatch, capsys):
    monkeypatch.setattr(setup, "find_unopkg", lambda: None)
    assert main(["doctor"]) == 0
    assert "LibreOffice was not found" in capsys.readouterr().out
    assert main(["doctor", "--excel"]) == 1
    assert "FAULT  The Excel add-in runs on Windows only" in capsys.readouterr().out
