"""The edition that needs nothing installed: every LSQ_ call is spelt out in functions that Excel 2010, WPS, LibreOffice
and Google Sheets all have, with no array formula.

Each module mirrors one of `xlfit.core`, whose constants and words it imports, and tests hold the two to the same
results. `formulas.sheet` explains the notation.
"""

from collections.abc import Sequence
from dataclasses import replace

from xlfit.errors import InputError
from xlfit.labs.experiment import Part
from xlfit.labs.propagation import CHOICES
from xlfit.labs.report import Report
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.formulas.numerals import SixDigits, fill, stated
from xlfit.reports.formulas.portable.analysis import Analysis, part_of
from xlfit.reports.formulas.portable.calibration import Limits, UnknownCells
from xlfit.reports.formulas.portable.findings import Findings, repeat_findings
from xlfit.reports.formulas.portable.forms import Ranking
from xlfit.reports.formulas.portable.rounds import Settings
from xlfit.reports.formulas.sheet import Column, flag, only_if
from xlfit.reports.page import Page
from xlfit.steps.fitting import CalibrationCurve, FitFigure, Fitting, Nonlinear, Series
from xlfit.steps.model import Source
from xlfit.text import Text

# Each row of readings costs some hundreds of hidden cells.
MOST_ROWS = 500
# LibreOffice works out a run of 100 like formulas on several threads. With chains of cells as long as these, version
# 7.4 then reads some cells before they have their values, and states a wrong result.
_LONGEST_RUN = 90

_NONLINEAR = Text(
    "{source} has no portable edition: its model is not linear in its parameters, and plain formulas cannot search for "
    "the best ones. Leave out --portable.",
    "{source} 没有免安装版：其模型对参数不是线性的，普通公式无法迭代求解。请去掉 --portable。",
)
_TOO_LONG = Text(
    "The portable edition has at most {most} rows of readings, and this report has {rows}. Leave out --portable.",
    "免安装版最多有 {most} 行数据，此报告有 {rows} 行。请去掉 --portable。",
)


def is_nonlinear(fitting: Fitting) -> bool:
    model = fitting.model
    return isinstance(model, Nonlinear) or (isinstance(model, CalibrationCurve) and model.choice.default == "4pl")


class Portable(Cells):
    """Raises an InputError for a lab that plain formulas cannot follow."""

    def __init__(self, page: Page, report: Report, part: Part) -> None:
        super().__init__(page, report, part)
        if any(map(is_nonlinear, part.fittings)):
            raise InputError(_NONLINEAR.format(source=report.lab.source))
        if self.rows.count > MOST_ROWS:
            raise InputError(_TOO_LONG.format(most=MOST_ROWS, rows=self.rows.count))
        page.longest_run = _LONGEST_RUN
        self.settings = Settings(self.sheet, self.option_of(CHOICES["outlier_rule"]))
        self._analyses: dict[str, Analysis] = {}
        self._rankings: dict[tuple[Series, Series], Ranking] = {}

    def _analysis(self, fitting: Fitting) -> Analysis:
        if fitting.tag not in self._analyses:
            # The first round of a screened fitting is there already.
            same = (each for each in self.part.fittings if fitting.tag == each.first_round().tag)
            followed = fitting.leader or next(same, None)
            leader = self._analysis(followed) if followed else None
            sheet = self.sheet.within(f"{fitting.tag}fit")
            self._analyses[fitting.tag] = Analysis(sheet, fitting, self.settings, leader, self.option_of)
        return self._analyses[fitting.tag]

    def spell(self, source: Source) -> str:
        return source.portable(self)

    def ranking(self, y: Series, x: Series) -> Ranking:
        if (y, x) not in self._rankings:
            self._rankings[y, x] = Ranking(self.sheet.within(f"forms_{len(self._rankings)}"), y, x)
        return self._rankings[y, x]

    def sample(self, fitting: Fitting, entry: str) -> UnknownCells:
        return UnknownCells(self._analysis(fitting), entry)

    def standards(self, fitting: Fitting, method: str) -> Limits:
        return Limits(self._analysis(fitting), method)

    def screen(self, fitting: Fitting, part: str) -> str:
        return str(getattr(Findings(self._analysis(fitting)), part)())

    def figure(self, wanted: FitFigure) -> str:
        return part_of(self._analysis(wanted.fitting), wanted.part, wanted.index)

    def finding_of(self, readings: str, size: int) -> str:
        return repeat_findings(replace(self.sheet.within(readings), row_count=size), Column.named(readings))

    def say(self, pieces: Sequence[str], numbers: Sequence[str]) -> str:
        return fill(pieces, [SixDigits(self.sheet.within(f"figure_{each.strip('[]')}"), each) for each in numbers])

    def stated(self, value: str, u: str, unit: Calc) -> str:
        sheet = self.sheet.within(f"stated_{value.strip('[]')}_{u.strip('[]')}")
        sheet = sheet.within("if", sheet.cell("are_numbers", flag(f"COUNT({value},{u})=2")))
        text = stated(sheet, value, u, f"TRIM({unit})", "[digits]", "[rounding]")
        return only_if(f"AND(COUNT([digits],[rounding])=2,{u}>=0)", text)
