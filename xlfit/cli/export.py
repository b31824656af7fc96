"""`xlfit export`: a filled report as a Word or LaTeX file."""

import argparse
from dataclasses import replace
from pathlib import Path

from xlfit.cli.options import add_lang, check_output, write_files
from xlfit.errors import InputError, XlfitError
from xlfit.labs import Report, blank_report, document, read_report
from xlfit.text import Text, printable
from xlfit.workbook import read_book, read_file
from xlfit.workbook.recalculation import read_contents

_REFUSED = Text("{path} cannot be exported. {why}", "无法导出 {path}。{why}")
_EXERCISE = Text("It is an exercise, and its working is yours to do.", "这是一份练习，计算应由你自己完成。")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="WORKBOOK", help="a report from xlfit new, filled in")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="a .docx or .tex (default: WORKBOOK.docx)")
    parser.add_argument("--force", action="store_true", help="replace the file and its graphs if they exist")
    add_lang(parser)


def run(args: argparse.Namespace) -> int:
    path = args.output or args.file.with_suffix(".docx")
    check_output(path, (".docx", ".tex"), args.file)
    try:
        files = write_up(_filled_report(read_file(args.file)), path)
    except XlfitError as error:
        raise InputError(_REFUSED.format(path=args.file, why=error.message)) from None
    print(printable(write_files(files, args.force)[args.lang]))
    return 0


def write_up(report: Report, path: Path) -> dict[Path, bytes]:
    """The file in the format that `path` ends in, and any beside it. Raises an XlfitError if there is no result."""
    if report.exercise:
        raise InputError(_EXERCISE)
    # A textbook's own figures are no part of a student's work.
    worked = document(replace(report, lab=blank_report(report.lab).lab))
    if not worked.has_result:
        raise InputError(Text(*[" ".join(worked.statement)] * 2))
    if path.suffix.lower() == ".tex":
        from xlfit.export.latex import as_latex

        return as_latex(worked, path)
    from xlfit.export.word import as_word  # python-docx is slow to load

    return {path: as_word(worked)}


def _filled_report(data: bytes) -> Report:
    """Only the input cells are read, so the workbook is computed only if one of them holds a formula."""
    book = read_book(data, formats=True)
    report = read_report(book)
    outputs = {question.live for question in report.experiment.questions}
    inputs = filter(None, map(book.area, report.entries.keys() - outputs - {"result", "result_sd", "stated"}))
    if any(place in book.sheets[area.sheet].formulas for area in inputs for place in area.positions()):
        report = read_report(read_contents(data))
    if day := book.area("report_date"):
        dated = [book.shown(day.sheet).get((day.top, day.left))]
        report = replace(report, entries={**report.entries, "report_date": dated})
    return report
