"""The one renderer: a report in, a workbook with its values computed out."""

import io
from dataclasses import asdict
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from openpyxl import Workbook
from openpyxl.writer.excel import ExcelWriter

from xlfit.errors import InputError
from xlfit.reports import fields, verdicts
from xlfit.reports.calc import Calc, first
from xlfit.reports.exercise import working_columns, write_answers
from xlfit.reports.methods import METHODS
from xlfit.reports.methods.base import Method
from xlfit.reports.page import Box, Page
from xlfit.reports.printing import set_up_printing
from xlfit.reports.profile import OPTIONS, Profile
from xlfit.reports.readings import (
    QUANTITY,
    count_columns,
    faulty_inputs,
    figure,
    write_constants,
    write_numbers,
    write_table,
)
from xlfit.reports.report import Report
from xlfit.reports.stamp import write_stamp
from xlfit.text import Text
from xlfit.workbook import recalculate

_FEWEST_COLUMNS = 8
# The same report is the same bytes on any day.
_EPOCH = datetime(2000, 1, 1)

_NAME, _ID, _DATE = Text("Name", "姓名"), Text("Student ID", "学号"), Text("Date", "日期")
_READINGS, _NOTES = Text("Readings", "测量数据"), Text("Notes", "备注")
_LEGEND = Text("Type in the shaded cells only. ", "只需填写带底色的单元格。")
_UNDEFINED = Text(
    "No result: its formula has no value for these readings, or a course setting is not valid.",
    "没有结果：计算公式对这组数据没有意义，或课程设置有误。",
)
_BOOK = Text("Beside the textbook", "与教材对照")
_BOOK_HEADS = (QUANTITY, Text("In the book", "教材数值"), Text("Exact", "准确值"))
_LIVE = Text(
    "The exact figures are this report’s own, so the comparison holds for the book’s readings alone.",
    "准确值取自本报告，因此只在表中仍为教材数据时才可对照。",
)
_NO_CELL = Text(
    "{source}: book.figures names no cell of this report: {cell}.",
    "{source}：book.figures 中的 {cell} 不是本报告的单元格。",
)
_SETTINGS = Text("Course settings", "课程设置")
_SETTING_NAMES = {
    "alpha": Text("α of R0 and F", "R0、F 的 α"),
    "outlier_rule": Text("Outlier rule", "粗差准则"),
    "outlier_alpha": Text("α for Grubbs", "格拉布斯 α"),
    "digits": Text("Digits of u", "u 的位数"),
    "rounding": Text("Rounding", "u 的修约"),
    "coverage": Text("Coverage", "包含因子或概率"),
}


def render(report: Report) -> bytes:
    """The workbook, with every value and chart cache stored."""
    return recalculate(_saved(lay_out(report))).data


def lay_out(report: Report) -> Workbook:
    lab, lang = report.lab, report.lang
    method = METHODS[lab.method](lab, lang)
    derived = working_columns(lab, lang) if report.exercise else method.columns()
    page = Page(lang, report.entries, report.rows, max(_FEWEST_COLUMNS, count_columns(lab, derived)))
    write_stamp(page, report)
    _write_heading(page, report, method.statement_lines)
    page.section(_READINGS)
    write_table(page, lab, derived)
    if not report.exercise:
        page.row(Box(_LEGEND[lang] + method.legend[lang], "note"))
    page.row(Box(_NOTES, "text"), Box(None, "field", "notes"), starts=(0, 1))
    write_constants(page, lab, calculated=not report.exercise)
    method.write_inputs(page)
    if report.exercise:
        write_answers(page, method)
    else:
        method.write(page)
        _write_verdict(page, method)
        _write_book(page, report)
        write_numbers(page, lab)
    _write_settings(page)
    set_up_printing(page)
    return page.finish()


def _write_heading(page: Page, report: Report, lines: int) -> None:
    page.row(Box(report.lab.title, "title"), height=27)
    page.row(height=5)
    page.row(
        *(Box(_NAME, "text"), Box(None, "field", "student_name")),
        *(Box(_ID, "caption"), Box(None, "field", "student_id", number_format="@")),
        *(Box(_DATE, "caption"), Box(None, "field", "report_date", number_format="yyyy-mm-dd")),
        shares=(0.4, 2, 0.9, 1.7, 0.8, 1.6),
        height=18,
    )
    page.row(height=4)
    if report.lab.aim.en:
        page.row(Box(report.lab.aim, "text"))
    if not report.exercise:
        page.row(height=4)
        page.row(Box(Calc("[summary]"), "banner", "banner", lines=lines))


def _write_verdict(page: Page, method: Method) -> None:
    """What the banner says: the result, or else the first thing that stands in its way."""
    lab = method.lab
    for fit in method.fits:
        fit.screen(page)
        fit.mark_rejected(page)
    problems = [page.hidden_cell(f"{fit.tag}fit_problem", verdicts.problem(page, fit)) for fit in method.fits]
    cases = [("COUNTA([data])=0", problems[0]), *faulty_inputs(page, lab)]
    cases += [*((f'{problem}<>""', problem) for problem in problems), *method.problems(page)]
    problem = page.hidden_cell("problem", first(*cases))
    stated = 'COUNTIF([stated],"?*")>=MAX(1,COUNT([result]))' if method.has_uncertainty else "COUNT([result])>0"
    summary = first((f'{problem}<>""', problem), (stated, method.statement(page)), otherwise=_UNDEFINED[page.lang])
    page.hidden_cell("summary", summary)
    page.alarm("banner", "AND(COUNT([result])=0,COUNTA([data])>0)")
    page.publish(summary="banner", **{f"fit_{name}": cell for name, cell in method.answers.items()})


def _write_book(page: Page, report: Report) -> None:
    lab = report.lab
    if not (lab.book_note.en or lab.book_figures):
        return
    page.section(_BOOK)
    boxes = []
    for printed in lab.book_figures:
        if printed.cell not in page.areas:
            raise InputError(_NO_CELL.format(source=lab.source, cell=printed.cell))
        boxes.append([Box(printed.name), Box(printed.printed, "value"), figure(Calc(f"[{printed.cell}]"))])
    if boxes:
        half = -(-len(boxes) // 2)
        rows = ([*left, *right] for left, right in zip(boxes[:half], [*boxes[half:], [Box()] * 3], strict=False))
        page.table((1.4, 1, 1, 2, 1, 1), _BOOK_HEADS * 2, rows)
        page.row(Box(_LIVE, "note"))
    page.row(Box(lab.book_note, "text"))


def _write_settings(page: Page) -> None:
    page.section(_SETTINGS)
    boxes = []
    for key, default in asdict(Profile()).items():
        name = f"profile_{key}"
        if key in OPTIONS:
            cell = fields.choice(name, page.lang, OPTIONS[key], default)
        else:
            bounds = (0.5, 10) if key == "coverage" else (0, 0.5)
            cell = Box(default, "input", name, validation=fields.numbers(page.lang, *bounds))
        boxes += [Box(_SETTING_NAMES[key], "caption"), cell]
    page.table((1.4, 1, 1, 1, 2, 1), (), (boxes[:6], boxes[6:]))


def _saved(book: Workbook) -> bytes:
    book.properties.creator = "xlfit"
    book.properties.created = book.properties.modified = _EPOCH
    # A spreadsheet without the add-in would otherwise throw the stored values away.
    book.calculation.fullCalcOnLoad = None
    draft, final = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, ZipFile(draft, "w")).save()
    with ZipFile(draft) as source, ZipFile(final, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return final.getvalue()
