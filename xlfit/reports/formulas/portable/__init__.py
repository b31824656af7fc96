"""The edition that needs nothing installed: every LSQ_ call is spelt out in functions that Excel 2010, WPS, LibreOffice
and Google Sheets all have, with no array formula.

Each module mirrors one of `xlfit.core`, whose constants and words it imports, and tests hold the two to the same
results. `sheet` explains the notation.
"""

from collections.abc import Sequence
from dataclasses import replace

from xlfit.errors import InputError
from xlfit.labs import Method
from xlfit.labs.fitting import BestForm, CalibrationCurve, Fitting, Nonlinear, Pairs, Part, Unknown
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.formulas.portable.analysis import Analysis
from xlfit.reports.formulas.portable.calibration import Sample
from xlfit.reports.formulas.portable.figures import differences, part_of
from xlfit.reports.formulas.portable.findings import Findings, repeat_findings
from xlfit.reports.formulas.portable.forms import Ranking
from xlfit.reports.formulas.portable.numerals import Figure, stated
from xlfit.reports.formulas.portable.rounds import Settings
from xlfit.reports.formulas.portable.sheet import Column, Sheet, flag, only_if
from xlfit.reports.formulas.portable.words import fill
from xlfit.reports.formulas.spelling import Screening, Spelling
from xlfit.reports.page import Page
from xlfit.text import Text

# Each row of readings costs about 200 hidden cells.
MOST_ROWS = 500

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


class Portable(Spelling):
    def __init__(self, page: Page, method: Method) -> None:
        super().__init__(page, method)
        if any(map(is_nonlinear, method.fittings)):
            raise InputError(_NONLINEAR.format(source=method.lab.source))
        if page.rows > MOST_ROWS:
            raise InputError(_TOO_LONG.format(most=MOST_ROWS, rows=page.rows))
        self.sheet = Sheet(page, "plain_")
        self.settings = Settings(self.sheet)
        self._analyses: dict[str, Analysis] = {}
        self._rankings: dict[BestForm, Ranking] = {}
        self._figures: dict[str, Figure] = {}
        self._stated: dict[tuple[str, str, str], str] = {}

    def _analysis(self, fitting: Fitting) -> Analysis:
        if fitting.tag not in self._analyses:
            leader = self._analysis(fitting.leader) if fitting.leader else None
            sheet = self.sheet.within(f"{fitting.tag}fit")
            self._analyses[fitting.tag] = Analysis(sheet, fitting, self.settings, leader)
        return self._analyses[fitting.tag]

    def _ranking(self, forms: BestForm) -> Ranking:
        if forms not in self._rankings:
            self._rankings[forms] = Ranking(self.sheet.within(f"forms_{len(self._rankings)}"), forms)
        return self._rankings[forms]

    def screen(self, fitting: Fitting) -> Screening:
        return Findings(self._analysis(fitting)).screening()

    def figure(self, source: Part | Unknown | Pairs | BestForm) -> str:
        match source:
            case Part(fitting, part, index):
                return part_of(self._analysis(fitting), part, index)
            case Unknown(fitting, entry, part):
                return Sample(self._analysis(fitting), entry).figure(part)
            case Pairs(fitting, part):
                return differences(self._analysis(fitting), part)
            case BestForm():
                return self._ranking(source).best()

    def far_readings(self, readings: str, size: int) -> str:
        return repeat_findings(replace(self.sheet.within(readings), rows=size), Column.named(readings))

    def ranking(self, forms: BestForm, rank: int) -> tuple[str, str, str, str]:
        return self._ranking(forms).row(rank)

    def say(self, pieces: Sequence[str], numbers: Sequence[str]) -> str:
        for number in numbers:
            if number not in self._figures:
                sheet = self.sheet.within(f"figure_{len(self._figures)}")
                self._figures[number] = Figure(sheet, sheet.cell("value", f"IF(ISNUMBER({number}),{number},0)"))
        return fill(pieces, [self._figures[number] for number in numbers])

    def stated(self, value: str, u: str, unit: Calc) -> str:
        if (value, u, unit) not in self._stated:
            sheet, settings = self.sheet.within(f"stated_{len(self._stated)}"), self.settings
            are_numbers = sheet.cell("are_numbers", flag(f"COUNT({value},{u})=2"))
            sheet = sheet.within("if_so", are_numbers)
            text = stated(sheet, value, u, sheet.text("unit", f"TRIM({unit})"), settings.digits, settings.rounds_up)
            self._stated[value, u, unit] = only_if(f"AND({settings.can_round},{u}>=0)", text)
        return self._stated[value, u, unit]
