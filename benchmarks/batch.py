"""`xlfit recalc`, the whole command, beside one LibreOffice process that recalculates and saves twin workbooks.

A portable report is its own twin.
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import xlsxwriter

from benchmarks.harness import Row, best_times, peak_megabytes
from benchmarks.twins import twin
from tests.workbook.libreoffice import resave
from xlfit.labs import example_report, load_lab
from xlfit.reports import render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.formulas.portable import Portable
from xlfit.workbook import read_book
from xlfit.workbook.patch import Edit, patch_sheet


def _lab_reports(count: int, edition: type[Cells] = AddIn) -> Iterator[bytes]:
    """Resistance reports, each with readings of its own and so with every stored result out of date."""
    example = render(example_report(load_lab("resistance")), edition)
    noise = np.random.default_rng(1)
    for _ in range(count):
        book = read_book(example)
        area = book.area("data")
        sheet = book.sheets[area.sheet]
        currents = [at for at in area.positions() if at[1] == area.right and at in sheet.values]
        edits = {at: Edit(round(sheet.values[at] + noise.normal(0, 0.05), 2)) for at in currents}
        patch_sheet(sheet, edits)
        yield book.package.save()


def _every_lab(count: int) -> Iterator[bytes]:
    """The templates in turn, so that no workbook has the formulas of the one before."""
    templates = sorted((Path(__file__).parents[1] / "templates").glob("*-en.xlsx"))
    return (path.read_bytes() for path in islice(cycle(templates), count))


def _points(rows: int, formulas: Iterable[str]) -> list[bytes]:
    """A noisy line in columns A and B, with the formulas down column D."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        page = book.add_worksheet()
        page.write_column("A1", range(rows))
        page.write_column("B1", (2 * np.arange(rows) + np.random.default_rng(rows).normal(size=rows)).round(3))
        page.write_column("D1", list(formulas))
    return [buffer.getvalue()]


def _calls(count: int) -> list[bytes]:
    return _points(count + 10, (f"=LSQ_SLOPE(B{row}:B{row + 10},A{row}:A{row + 10})" for row in range(1, count + 1)))


def _one_fit(rows: int) -> list[bytes]:
    return _points(rows, [f"=LSQ_SLOPE(B1:B{rows},A1:A{rows})"])


def _filled_down(rows: int) -> list[bytes]:
    return _points(rows, [f"=INDEX(LSQ_CHAUVENET($B$1:$B${rows},$A$1:$A${rows}),ROW())"] * rows)


def _saved(folder: Path, workbooks: Iterable[bytes]) -> list[Path]:
    folder.mkdir()
    for number, data in enumerate(workbooks):
        (folder / f"{number:04}.xlsx").write_bytes(data)
    return sorted(folder.iterdir())


def _measure(work: str, workbooks: Iterable[bytes], goal: float | None = None) -> Row:
    """With a goal, LibreOffice is timed too."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths = _saved(folder / "in", workbooks)
        command = [sys.executable, "-m", "xlfit", "recalc", str(folder / "in"), "-o", str(folder / "out")]

        # An installed package has its bytecode compiled, whatever this shell says.
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        subprocess.run([*command[:4], str(paths[0]), *command[-2:]], check=True, stdout=subprocess.DEVNULL, env=env)

        def ours() -> None:
            shutil.rmtree(folder / "out")
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=env)

        note = f"largest process {peak_megabytes(command, env)} MB"
        if goal is None:
            return Row(work, *best_times(ours, rounds=2), note=note)
        twins = _saved(folder / "twins", (twin(path.read_bytes()) for path in paths))
        resave(twins[:1], folder)  # its first start builds a profile, which is not counted
        own, theirs = best_times(ours, lambda: resave(twins, folder), rounds=2 if len(paths) > 1 else 4)
        return Row(work, own, "LibreOffice", theirs, goal, note)


def run() -> Iterator[Row]:
    yield _measure("1 lab workbook, cold start", _lab_reports(1), goal=4)
    yield _measure("20 lab workbooks", _lab_reports(20))
    yield _measure("200 lab workbooks", _lab_reports(200), goal=15)
    yield _measure("200 workbooks of all the labs, mixed", _every_lab(200))
    yield _measure("100 portable reports", _lab_reports(100, Portable), goal=8)
    yield _measure("2,000 lab workbooks", _lab_reports(2000))
    yield _measure("1,000 different calls", _calls(1_000))
    yield _measure("10,000 different calls", _calls(10_000), goal=2)
    yield _measure("100,000 different calls", _calls(100_000))
    yield _measure("one fit over 10,000 rows", _one_fit(10_000))
    yield _measure("one fit over 100,000 rows", _one_fit(100_000), goal=1)
    yield _measure("one fit over 1,000,000 rows", _one_fit(1_000_000))
    yield _measure("`INDEX(LSQ_CHAUVENET(…), i)` down 1,000 rows", _filled_down(1_000))
    yield _measure("`INDEX(LSQ_CHAUVENET(…), i)` down 10,000 rows", _filled_down(10_000))
