"""The module for xlwings Lite, under Pyodide in Node: from the folder of personal modules, and from the built wheel.

Lite's own conversion is licensed separately and is not run here. `as_lite_passes` does what its source does for the
options `ndim=2, err_to_str=True`.
"""

import json
import shutil
import subprocess
import sys
from datetime import date
from importlib import metadata
from pathlib import Path

import pytest
from openpyxl.utils.datetime import to_excel

from tests.hosts.table import CASES, X, Y, check, each_case
from tests.needs import needs_node
from xlfit.cli import main
from xlfit.hosts import lite
from xlfit.values import CellError, OpenRange

# One release of Pyodide, with the Python and the wheel platform that belong to it.
PYODIDE, PYTHON, PLATFORM = "314.0.8", "3.14", "pyemscripten_2026_0_wasm32"

IN_PYODIDE = """
import json, shutil, site, sys
from importlib.metadata import entry_points
from pathlib import Path

def wheel(name):
    return next(Path("/trial").glob(f"{name}-*.whl"))

shutil.unpack_archive(wheel("micropip"), site.getsitepackages()[0], "zip")
import micropip
is_personal = Path("/trial/personal").exists()
for name in ("numpy", "xlwings", *(() if is_personal else ["xlfit"])):
    # With no index to ask, a dependency that WebAssembly lacks fails here.
    await micropip.install(f"emfs:{wheel(name)}", index_urls=["file:///trial/no-index"])

if is_personal:
    sys.path.append("/trial/personal")
    import xlfit_functions as module
else:
    [entry] = entry_points(group="xlwings_lite")
    module = entry.load()

def expand(arg):
    return arg["rows"] + [[None] * len(arg["rows"][0])] * (2**20 - len(arg["rows"])) if isinstance(arg, dict) else arg

calls = json.loads(Path("/trial/calls.json").read_text())
results = {label: getattr(module, name)(*map(expand, args)) for label, (name, args) in calls.items()}
Path("/trial/results.json").write_text(json.dumps({"platform": sys.platform, "results": results}))
"""


def as_lite_passes(arg):
    def cell(value):
        if isinstance(value, date):
            return to_excel(value)
        return value.code if isinstance(value, CellError) else None if value == "" else value

    rows = [list(map(cell, row)) for row in (arg if isinstance(arg, list) else [[arg]])]
    # Whole columns get their million rows on the other side.
    return {"rows": rows} if isinstance(arg, OpenRange) else None if rows == [[None]] else rows


def as_excel_shows(result):
    if isinstance(result, list):
        return list(map(as_excel_shows, result))
    return CellError(result) if isinstance(result, str) and result.startswith("#") else result


@pytest.fixture(scope="module", params=["personal", "wheel"])
def results(request, tmp_path_factory):
    folder, here = tmp_path_factory.mktemp("pyodide"), Path(__file__).parent
    calls = {case.label: (case.name, list(map(as_lite_passes, case.args))) for case in CASES}
    (folder / "calls.json").write_text(json.dumps(calls))
    (folder / "run.py").write_text(IN_PYODIDE)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    for_pyodide = ["--only-binary=:all:", "--python-version", PYTHON, "--platform", PLATFORM]
    install = [sys.executable, "-m", "xlfit", "install", "lite"]
    for command in (
        [shutil.which("npm"), "install", "--prefix", folder, "--no-audit", "--no-fund", f"pyodide@{PYODIDE}"],
        [*pip, "download", "--no-deps", *for_pyodide, "micropip", "numpy", f"xlwings=={metadata.version('xlwings')}"],
        install if request.param == "personal" else [*pip, "wheel", "--no-deps", here.parents[1]],
        ["node", here / "lite.mjs", folder],
    ):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr[-3000:]
    answer = json.loads((folder / "results.json").read_text())
    assert answer["platform"] == "emscripten"
    return answer["results"]


@needs_node
@each_case
def test_the_table_under_pyodide(results, case):
    check(case, as_excel_shows(results[case.label]))


def test_the_users_own_personal_modules_stay(tmp_path):
    (tmp_path / "mine.py").write_text("x = 1")
    for _ in range(2):
        assert main(["install", "lite", "-o", str(tmp_path)]) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.py", "xlfit.zip", "xlfit_functions.py"]
    assert main(["install", "lite", "-o", str(tmp_path / "mine.py")]) == 1
    assert (tmp_path / "mine.py").read_text() == "x = 1"


def test_an_error_that_lite_cannot_return_is_still_an_error():
    assert lite.LSQ_SLOPE([["#SPILL!"], *Y[1:]], X) == "#VALUE!"


def test_whole_rows_end_at_their_last_filled_cell():
    y, x = ([[cell for [cell] in column] + [None] * (16384 - 5)] for column in (Y, X))
    assert lite.LSQ_CHAUVENET(y, x) == [[True] * 5]
