"""The one renderer: a report in, a workbook with its values computed out."""

import io
import re
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from openpyxl import Workbook
from openpyxl.utils.indexed_list import IndexedList
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.writer.excel import ExcelWriter

from xlfit.errors import InputError
from xlfit.labs import Report
from xlfit.labs.experiment import Experiment, Part
from xlfit.labs.outline import beside_the_book, outline
from xlfit.labs.profile import OPTIONS, SETTINGS, Profile
from xlfit.labs.report import STAMP, stamp_text
from xlfit.labs.sections import Piece, ReadingsTable, Table
from xlfit.reports import fields
from xlfit.reports.chapters import ChapterWriter
from xlfit.reports.example import left_of_example
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.page import Box, Page
from xlfit.reports.printing import set_up_printing
from xlfit.reports.styles import COLUMN_FONT
from xlfit.reports.summary import define_summary
from xlfit.text import Text
from xlfit.workbook import recalculate

_FEWEST_COLUMNS = 8
_OWN_BLOCKS = ("own_inputs", "own_result", "own_result_sd", "own_stated")
_ROWS_OF_A_PAGE = range(41, 61)
# Excel's limits, the second by the height of a row.
_LONGEST_FORMULA, _MOST_SUMMARY_LINES = 8192, 24
# The same report is the same bytes on any day.
_EPOCH = datetime(2000, 1, 1)
# Some programs read an empty cell as 0 if it has a type.
_EMPTY_NUMBER = re.compile(rb' t="n"(?: ?/>|></c>)')

_NAME, _ID, _DATE = Text("Name", "姓名"), Text("Student ID", "学号"), Text("Date", "日期")
_TOO_INVOLVED = Text(
    "{source}: a formula, or its derivative, is too long for a cell. Split it into simpler results.",
    "{source}：某个公式或其导数过长，单元格容纳不下。请把它分成几个较简单的结果。",
)
_AT_THE_END = Text(
    "The table of readings is on the last page. Click here to go to it.", "测量数据表在最后一页，点击此处前往。"
)
_SETTINGS = Text("Course settings", "课程设置")
_SETTING_NAMES = {
    "alpha": Text("α of R0 and F", "R0、F 的 α"),
    "outlier_rule": Text("Outlier rule", "粗差准则"),
    "outlier_alpha": Text("Grubbs’s α", "格拉布斯 α"),
    "digits": Text("Digits of u", "u 的位数"),
    "rounding": Text("Rounding", "u 的修约"),
    "coverage": Text("Coverage", "k 或 P"),
    "combine": Text("Combine", "A、B 类合成"),
    "r0_check": Text("If R0 fails", "R0 未通过时"),
}


def render(report: Report, edition: type[Cells] = AddIn) -> bytes:
    """The workbook in one `edition`, with every value and chart cache stored."""
    return recalculate(saved(lay_out(report, edition))).data


def lay_out(report: Report, edition: type[Cells] = AddIn) -> Workbook:
    """The workbook with its formulas, before they are computed."""
    experiment, chapters = report.experiment, outline(report)
    pieces = [(part, piece) for part, chapter in chapters for piece in chapter.pieces]
    page = Page(report.lang, report.entries, max(_FEWEST_COLUMNS, *(_columns_for(*each) for each in pieces)))
    page.book._fonts = IndexedList([COLUMN_FONT, *page.book._fonts[1:]])  # type: ignore[attr-defined]
    page.book._named_styles["Normal"].font = COLUMN_FONT  # type: ignore[attr-defined]
    page.sheet.sheet_view.zoomScale = 120
    parts = [edition(page, report, part) for part in experiment.parts]
    writer = ChapterWriter(report, parts)
    page.hidden("stamp", [stamp_text(report)])
    page.publish(**{STAMP: "stamp"})
    _write_heading(page, experiment)
    # A table that fills a page, mostly with room for readings, would push the graph and the result out of sight.
    at_the_end = chapters[:1] if not report.lab.parts and report.rows in _ROWS_OF_A_PAGE else []
    if at_the_end:
        page.row(Box(_AT_THE_END, "link"))
    link = page.sheet.cell(page.last_row, 1)
    for part, chapter in chapters[len(at_the_end) :]:
        writer.write(part, chapter)
    if report.exercise:
        _write_settings(page, experiment.usual_profile)
    for part, chapter in at_the_end:
        writer.write(part, chapter)
        link.hyperlink = Hyperlink(link.coordinate, location=page.address("data").partition(":")[0])
    set_up_printing(page)
    if not report.exercise:
        _write_settings(page, experiment.usual_profile)  # not printed, since the checks and results name them
        for part in experiment.parts:
            for chapter in beside_the_book(part):
                writer.write(part, chapter)
        define_summary(parts, writer.choices, left_of_example(parts, report) if report.is_example else "")
        _publish_results(page, experiment)
    book = page.finish()
    if page.longest_formula > _LONGEST_FORMULA:
        raise InputError(_TOO_INVOLVED.format(source=report.lab.source))
    return book


def _columns_for(part: Part, piece: Piece) -> int:
    if isinstance(piece, ReadingsTable):
        return 1 + bool(part.lab.label.en) + len(piece.symbols) + len(piece.calculated)
    return 1 + len(piece.rows[0]) if isinstance(piece, Table) and not piece.shares else 0


def _write_heading(page: Page, experiment: Experiment) -> None:
    lab = experiment.lab
    page.row(Box(lab.title, "title"), height=24)
    page.row(height=5)  # `xlfit recalc --freeze` writes its notice here
    page.row(
        *(Box(_NAME, "text"), Box(None, "field", "student_name")),
        *(Box(_ID, "caption"), Box(None, "field", "student_id", number_format="@")),
        *(Box(_DATE, "caption"), Box(None, "field", "report_date", number_format="yyyy-mm-dd")),
        starts=(0, 1, *(page.columns - left for left in (5, 4, 2, 1))),
        height=15,
    )
    page.row(height=4)
    if lab.aim.en:
        page.row(Box(lab.aim, "text"))
    if not experiment.exercise:
        page.row(height=4)
        page.row(Box(Calc("[summary]"), "banner", "banner", lines=_summary_lines(experiment)))


def _summary_lines(experiment: Experiment) -> int:
    """Room for the results, and for what the checks may find."""
    lines = 0
    for part in (part for part in experiment.parts if part.results):
        own = len(part.method.statement())
        # One line that holds several results, such as a regression's equation, runs on.
        lines += own + len(part.results) // 4 if own == 1 else own
    return min(lines + (3 if experiment.fittings else 2), _MOST_SUMMARY_LINES)


def _publish_results(page: Page, experiment: Experiment) -> None:
    page.publish(summary="banner", **{name: name for name in _OWN_BLOCKS if name in page.areas})
    if "formula" in page.areas:
        page.digits("formula")
    for question in experiment.questions:
        if question.live:
            page.publish(**{question.live: question.live if question.live in page.areas else question.step})
    tables = ",".join(f"[{part.readings[0].name}]" for part in experiment.parts if part.readings)
    if experiment.results:
        page.alarm("banner", f"AND(COUNT([result])=0,{f'COUNT({tables})>0' if tables else 'TRUE'})")


def _write_settings(page: Page, usual: Profile) -> None:
    page.section(_SETTINGS)
    boxes = []
    for key in SETTINGS:
        name, default = f"profile_{key}", getattr(usual, key)
        if key in OPTIONS:
            cell = fields.choice(name, page.lang, OPTIONS[key], default)
        else:
            bounds = (0.5, 10) if key == "coverage" else (0, 0.5)
            cell = Box(default, "input", name, validation=fields.numbers(page.lang, *bounds))
        boxes += [Box(_SETTING_NAMES[key], "caption"), cell]
    for row in (boxes[:6], boxes[6:12], [*boxes[12:], *[Box(None, "text")] * 2]):
        page.row(*row, shares=(2, 1, 1, 1, 1, 1))


def saved(book: Workbook) -> bytes:
    """The package, with no stored values."""
    book.properties.creator = "xlfit"
    book.properties.created = book.properties.modified = _EPOCH
    # A spreadsheet without the add-in would otherwise throw the stored values away.
    book.calculation.fullCalcOnLoad = None
    draft, final = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, ZipFile(draft, "w")).save()
    with ZipFile(draft) as source, ZipFile(final, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), _EMPTY_NUMBER.sub(b"/>", source.read(name)), ZIP_DEFLATED)
    return final.getvalue()
