"""Write every built-in lab's example here, in both languages and both editions: python templates/build.py"""

from collections.abc import Iterator
from pathlib import Path

from xlfit.labs import BUILT_IN, Report, example_report, load_lab
from xlfit.reports import render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.formulas.portable import Portable, is_nonlinear
from xlfit.text import LANGS

FOLDER = Path(__file__).parent


def templates() -> Iterator[tuple[Path, Report, type[Cells]]]:
    """Each template's path, its report and its edition. A nonlinear lab has no portable edition."""
    for name in BUILT_IN:
        for lang in LANGS:
            report, file = example_report(load_lab(name), lang), f"{name}-{lang}.xlsx"
            yield FOLDER / file, report, AddIn
            if not any(map(is_nonlinear, report.experiment.fittings)):
                yield FOLDER / "portable" / file, report, Portable


if __name__ == "__main__":
    for path, report, spelling in templates():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(render(report, spelling))
