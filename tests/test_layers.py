"""Imports point one way, and heavy libraries load only when they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "xlfit"
LAYERS = "text errors values notes files core cells units registry steps functions api workbook hosts"
ORDER = [*LAYERS.split(), "tables", "labs", "reports", "export", "batch", "marking", "cli", "__main__"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", ORDER)
def test_a_layer_imports_only_from_earlier_ones(layer):
    paths = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    assert paths
    names = [name for path in paths for name in imports(path)]
    inside = {name[1] for name in names if name[0] == "xlfit"} - {"__version__"}
    assert inside <= set(ORDER[: ORDER.index(layer) + 1])
    if ORDER.index(layer) <= ORDER.index("api"):
        assert {name[0] for name in names} <= {"xlfit", "numpy", *sys.stdlib_module_names}


def test_every_module_has_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")} == {
        *ORDER,
        "__init__",
    }


@pytest.mark.parametrize(
    ("args", "unwanted"),
    [
        (["-c", "import xlfit; xlfit.call('LSQ_R0', 5); xlfit.fit_line"], "formualizer openpyxl xlwings scipy"),
        (["-m", "xlfit", "--help"], "numpy formualizer openpyxl xlwings"),
        (["-m", "xlfit", "recalc", PACKAGE.parent / "templates" / "line-en.xlsx"], "openpyxl xlwings"),
    ],
    ids=["import", "help", "recalc"],
)
def test_what_is_not_loaded(args, unwanted, tmp_path):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *args], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "xlfit" in loaded
    assert not loaded & set(unwanted.split())
