"""`python -m benchmarks.accuracy` prints the correct digits of xlfit and its peers on NIST's reference sets."""

import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import openpyxl
import statsmodels.api as sm
from openpyxl.utils import get_column_letter

from benchmarks import accuracy_nonlinear
from tests.nist_linear import NAMES, certified, load, through_cells
from tests.oracle import digits, exact_fit, powers
from tests.workbook.libreoffice import resave


def _terms(data):
    """The columns besides the constant."""
    return data["x"] ** np.arange(1, data["degree"] + 1) if data["model"] == "polynomial" else data["x"]


def _design(data):
    return sm.add_constant(_terms(data)) if data["intercept"] else _terms(data)


def _exact(data):
    polynomial = data["model"] == "polynomial"
    rows = powers(data["x"][:, 0], data["degree"], not data["intercept"]) if polynomial else _design(data)
    return exact_fit(rows, data["y"])[0]


def _numpy(data):
    if data["model"] == "polynomial" and data["intercept"]:
        return np.polyfit(data["x"][:, 0], data["y"], data["degree"])[::-1]
    return np.linalg.lstsq(_design(data), data["y"])[0]


def _libreoffice(data):
    terms = _terms(data)
    book, (n, m) = openpyxl.Workbook(), terms.shape
    for row in np.c_[data["y"], terms].tolist():
        book.active.append([f"={value!r}" for value in row])  # openpyxl would write a number with 16 digits
    linest = f"LINEST(A1:A{n},B1:{get_column_letter(m + 1)}{n},{data['intercept']})"
    book.active.append([f"=INDEX({linest},1,{m + 1 - k})" for k in range(not data["intercept"], m + 1)])
    with tempfile.TemporaryDirectory() as folder:
        book.save(Path(folder, "set.xlsx"))
        [saved] = resave([Path(folder, "set.xlsx")], Path(folder))
        *_, last = openpyxl.load_workbook(saved, data_only=True).active.values
    return last[: m + data["intercept"]]


def _r(data):
    table = "\n".join(" ".join(map(repr, row)) for row in np.c_[data["y"], _terms(data)].tolist())
    model = "V1 ~ ." if data["intercept"] else "V1 ~ . - 1"
    script = f'b <- coef(lm({model}, read.table(file("stdin")))); b[is.na(b)] <- 0; cat(sprintf("%.17g", b))'
    done = subprocess.run(["Rscript", "-e", script], input=table, capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.split()]


def linear_table():
    solvers = {
        "Exact arithmetic": _exact,
        "xlfit": lambda data: through_cells(data, "coef"),
        "LibreOffice `LINEST`": _libreoffice if shutil.which("soffice") else None,
        "NumPy": _numpy,
        "statsmodels (QR)": lambda data: sm.OLS(data["y"], _design(data)).fit(method="qr").params,
        "R `lm`": _r if shutil.which("Rscript") else None,
    }
    solvers = {name: solver for name, solver in solvers.items() if solver}
    rows = {}
    for name in NAMES:
        data = load(name)
        coef, sd = certified(data)
        rows[name] = [digits(solver(data), coef) for solver in solvers.values()] + [
            digits(through_cells(data, "sd"), sd)
        ]
    rows["**worst**"] = np.min(list(rows.values()), axis=0)
    lines = [["Set", *solvers, "xlfit's standard deviations"], ["---"] * (len(solvers) + 2)]
    lines += [[name, *(f"{max(0.0, count):.1f}" for count in row)] for name, row in rows.items()]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' warnings about conditioning
    print(linear_table(), accuracy_nonlinear.table(), sep="\n\n")
