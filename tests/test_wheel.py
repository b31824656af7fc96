"""The built wheel does the main job away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest


def test_the_wheel_holds_all_that_the_commands_need(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, Path(__file__).parents[1]]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")

    def python(*args):
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run([sys.executable, *args], cwd=tmp_path, env=env, check=True, capture_output=True).stdout

    assert b"site" in python("-c", "import pathlib, xlfit; print(pathlib.Path(xlfit.__file__).parents[1].name)")
    python("-m", "xlfit", "new", "resistance")
    python("-m", "xlfit", "recalc", "resistance.xlsx")
    book = openpyxl.load_workbook(tmp_path / "recalculated" / "resistance.xlsx", data_only=True)
    [(sheet, cell)] = book.defined_names["result"].destinations
    assert book[sheet][cell].value == pytest.approx(501.1161223)
    for host, name in (("excel", "xlfit.xlam"), ("libreoffice", "xlfit.oxt")):
        python("-m", "xlfit", "install", host, "--output", name)
        assert zipfile.is_zipfile(tmp_path / name)
