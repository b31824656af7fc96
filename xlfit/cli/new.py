"""`xlfit new`: write a lab report workbook, or list the labs."""

import argparse
from pathlib import Path

from xlfit.errors import InputError
from xlfit.files import write_atomically
from xlfit.text import LANGS, Text

_EXISTS = Text(
    "{path} exists already and may hold someone’s work. Name another file with -o, or replace it with --force.",
    "{path} 已存在，其中可能有填好的内容。请用 -o 另取文件名，或用 --force 覆盖。",
)
_NOT_XLSX = Text("{path}: the name of the workbook must end in .xlsx.", "{path}：工作簿的文件名应以 .xlsx 结尾。")
_WROTE = Text("Wrote {path}", "已生成 {path}")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lab", nargs="?", metavar="LAB", help="a lab's name, or a .toml file; without it, list the labs"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="the workbook to write (default: LAB.xlsx)")
    parser.add_argument("--lang", type=str.lower, choices=LANGS, default="en", help="the report's language")
    readings = parser.add_mutually_exclusive_group()
    readings.add_argument("--blank", action="store_true", help="leave out the example readings")
    readings.add_argument("--data", type=Path, metavar="FILE", help="take the readings from a CSV or xlsx table")
    parser.add_argument("--encoding", metavar="NAME", help="the encoding of a CSV file that is not UTF-8, such as gbk")
    parser.add_argument("--exercise", action="store_true", help="give empty answer cells in place of the calculation")
    parser.add_argument("--profile", type=Path, metavar="FILE", help="the course's settings, as a TOML file")
    parser.add_argument("--force", action="store_true", help="replace the workbook if it exists")


def run(args: argparse.Namespace) -> int:
    from xlfit import reports
    from xlfit.workbook import read_book

    if args.lab is None:
        for name in reports.BUILT_IN:
            print(f"{name:19}{reports.load_lab(name).title[args.lang]}")
        return 0
    lab = reports.load_lab(args.lab)
    path = args.output or Path(f"{Path(lab.source).stem}.xlsx")
    if path.suffix.lower() != ".xlsx":
        raise InputError(_NOT_XLSX.format(path=path))
    report = (reports.blank_report if args.blank or args.data else reports.example_report)(
        lab, args.lang, args.exercise
    )
    if args.data:
        from xlfit.reports.intake import with_table
        from xlfit.tables import read_table

        table = read_table(args.data, args.encoding)
        report, taken = with_table(report, table, str(args.data))
        for note in (*table.notes, taken):
            print(note[args.lang])
    if args.profile:
        report = report.with_profile(reports.load_profile(args.profile))
    workbook = reports.render(report)
    if not args.force and path.exists() and path.read_bytes() not in (b"", workbook):
        raise InputError(_EXISTS.format(path=path))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, workbook)
    print(_WROTE.format(path=path)[args.lang])
    for summary in reports.named_cells(read_book(workbook), "summary"):
        print(summary)
    return 0
