"""`xlfit new`: write a lab report workbook, or list the labs."""

import argparse
from functools import partial
from pathlib import Path

from xlfit.cli.columns import add_selection, read_selected, typed_sigma
from xlfit.cli.options import add_lang, check_output, write_files
from xlfit.errors import UsageError
from xlfit.labs import BUILT_IN, Lab, Report, blank_report, example_report, load_profile, named_cells
from xlfit.labs.intake import takes_series, with_earlier, with_sigma, with_table
from xlfit.labs.labfile import SUBJECTS, load_lab
from xlfit.labs.report import STAMP
from xlfit.labs.schema import read_toml
from xlfit.marking.course import Course, write_handouts
from xlfit.marking.roster import read_roster
from xlfit.reports import render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.portable import Portable
from xlfit.text import Text, listing, printable
from xlfit.workbook import Book, read_book, read_file

_NO_LAB = Text(
    "There is no lab {name}. Give a .toml file or one of {labs}.",
    "没有名为 {name} 的实验。请给出 .toml 文件或以下之一：{labs}。",
)
_NO_DATA = Text(
    "Columns can only be chosen from a table: name one with --data.", "只有用 --data 给出数据表时才能选择列。"
)
_WROTE_CLASS = Text(
    "Wrote {count} workbooks into {path}, and the key {key}. Keep the key for marking, and from the students.",
    "已在 {path} 中生成 {count} 个工作簿，并生成密钥文件 {key}。密钥文件供批改时使用，请勿发给学生。",
)
_SIMULATED = Text("The readings are simulated.", "测量数据为模拟数据。")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lab", nargs="?", metavar="LAB", help="a lab's name, or a .toml file; without it, list the labs"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="the workbook to write (default: LAB.xlsx)")
    add_lang(parser, "the report")
    readings = parser.add_mutually_exclusive_group()
    readings.add_argument("--blank", action="store_true", help="leave out the example readings")
    readings.add_argument("--data", type=Path, metavar="FILE", help="take the readings from a CSV or xlsx table")
    add_selection(parser)
    parser.add_argument("--exercise", action="store_true", help="give empty answer cells in place of the calculation")
    parser.add_argument(
        "--portable", action="store_true", help="write the edition that is live with nothing installed: no LSQ_ calls"
    )
    parser.add_argument("--profile", type=Path, metavar="FILE", help="the course's settings, as a TOML file")
    parser.add_argument(
        "--roster",
        type=Path,
        metavar="FILE",
        help="a class list with the columns id and name: write a workbook for each student into the folder -o",
    )
    parser.add_argument("--force", action="store_true", help="replace the workbook if it exists")


def run(args: argparse.Namespace) -> int:
    if args.lab is None:
        for subject, names in SUBJECTS.items():
            print(subject[args.lang], *(f"  {name:19}{load_lab(name).title[args.lang]}" for name in names), sep="\n")
        return 0
    report, notes = _report(args)
    write = _write_class if args.roster else _write_one
    for line in [*(note[args.lang] for note in notes), *write(report, args)]:
        print(printable(line))
    return 0


def lab_named(name: str) -> Lab:
    if name.lower() not in BUILT_IN and not name.lower().endswith(".toml"):
        raise UsageError(_NO_LAB.format(name=name, labs=listing(BUILT_IN, most=len(BUILT_IN))))
    return load_lab(name)


def _write_one(report: Report, args: argparse.Namespace) -> list[str]:
    """Write the workbook, and return the lines that tell of it and of its result."""
    path = args.output or Path(f"{Path(report.lab.source).stem}.xlsx")
    check_output(path, [".xlsx"])
    workbook = render(report, Portable if args.portable else AddIn)
    wrote = write_files({path: workbook}, args.force)
    summary = "".join(map(str, named_cells(read_book(workbook), "summary")))
    return [wrote[args.lang], *summary.splitlines()]


def _write_class(report: Report, args: argparse.Namespace) -> list[str]:
    """Write a workbook for each student. In place of the example's readings, each gets simulated ones."""
    folder, roster = args.output or Path(Path(report.lab.source).stem), read_roster(args.roster, args.encoding)
    simulate = not (args.blank or args.data)
    # The book's figures belong to the book's readings.
    report = blank_report(report.lab, report.lang, report.exercise).filled(report.entries)
    settings = {name.removeprefix("profile_"): cells[0] for name, cells in report.profile.entries.items()}
    kind = "exercise" if args.exercise else "portable" if args.portable else "live"
    course = Course(report.lab, settings | (read_toml(args.profile) if args.profile else {}), kind=kind)
    template = render(report, Portable if args.portable else AddIn)
    key = write_handouts(report, template, course, roster, folder, simulate, args.force)
    wrote = _WROTE_CLASS.format(count=len(roster), path=folder, key=key)[args.lang]
    return [wrote, _SIMULATED[args.lang]] if simulate else [wrote]


def _report(args: argparse.Namespace) -> tuple[Report, list[Text]]:
    """The report that the options ask for, and what there is to say of its readings."""
    lab, notes = lab_named(args.lab), []
    sigma = typed_sigma(args.sigma)
    if sigma is not None:
        lab = with_sigma(lab, sigma)
    if args.data and lab.parts and (earlier := _earlier_report(args.data)):
        report = with_earlier(blank_report(lab, args.lang, args.exercise), earlier, str(args.data))
    elif args.data:
        blank = blank_report(lab, args.lang, args.exercise)
        table = read_selected(args.data, args, partial(takes_series, blank))
        report, taken = with_table(blank, table, str(args.data))
        notes = [*table.notes, taken]
    elif args.x or args.y or args.range or args.sheet or args.chart or (args.sigma and sigma is None):
        raise UsageError(_NO_DATA)
    else:
        report = (blank_report if args.blank else example_report)(lab, args.lang, args.exercise)
    if args.profile:
        report = report.with_profile(load_profile(args.profile, report.experiment.usual_profile))
    return report, notes


def _earlier_report(path: Path) -> Book | None:
    book = read_book(read_file(path)) if path.suffix.lower() == ".xlsx" else None
    return book if book and book.area(STAMP) else None
