"""`xlfit recalc`."""

import argparse
import json
from collections.abc import Iterator

from xlfit.batch.recalc import FileReport, recalc
from xlfit.cli.options import add_lang, add_workbooks, complain
from xlfit.text import Lang, Text, listing, printable

_DONE = Text("Workbooks recalculated{where}: {done} of {count}.", "已重算 {count} 个工作簿中的 {done} 个{where}。")
_INTO = Text(" into {folder}", "，副本在 {folder}")
_KEPT = Text("Not computed, stored value kept.", "未计算，保留原值。")


def configure(parser: argparse.ArgumentParser) -> None:
    add_workbooks(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "-o", "--output", default="recalculated", metavar="DIR", help="folder for the copies (default: %(default)s)"
    )
    where.add_argument("--in-place", action="store_true", help="replace the workbooks themselves")
    parser.add_argument(
        "--freeze", action="store_true", help="turn LSQ_ formulas, and all that rest on them, into plain values"
    )
    parser.add_argument(
        "--force", action="store_true", help="let a copy replace a file that is not an earlier copy of its workbook"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_lang(parser)


def run(args: argparse.Namespace) -> int:
    options = {name: getattr(args, name) for name in ("output", "in_place", "freeze", "force", "jobs")}
    report = recalc(args.paths, progress=True, **options)
    if args.json:
        print(json.dumps({"ok": report.ok, "files": [_as_json(file, args.lang) for file in report.files]}, indent=2))
        return int(not report.ok)
    for file in report.files:
        for line in _cell_lines(file, args.lang):
            print(printable(f"{file.path}: {line}"), flush=True)
    for file in report.files:
        if file.problem:
            complain(f"{file.path}: {file.problem[args.lang]}")
    if done := sum(not file.problem for file in report.files):
        where = "" if args.in_place else _INTO.format(folder=args.output)
        print(_DONE.format(done=done, count=len(report.files), where=where)[args.lang])
    return int(not report.ok)


def _cell_lines(file: FileReport, lang: Lang) -> Iterator[str]:
    """Cells with the same reason share a line."""
    groups: dict[str, list[str]] = {}
    for error in file.errors:
        groups.setdefault(f"{error.code} {error.message[lang]}", []).append(f"{error.sheet}!{error.cell}")
    for cell in file.skipped:
        groups.setdefault(f"{_KEPT[lang]} {cell.reason[lang]}", []).append(f"{cell.sheet}!{cell.cell}")
    for note, cells in groups.items():
        yield f"{listing(cells, most=len(cells))[lang]}: {note}"


def _as_json(file: FileReport, lang: Lang) -> dict[str, object]:
    return {
        "path": str(file.path),
        "output": file.output and str(file.output),
        "ok": file.ok,
        "problem": file.problem and file.problem[lang],
        "computed": file.computed,
        "errors": [
            {"sheet": error.sheet, "cell": error.cell, "code": error.code, "message": error.message[lang]}
            for error in file.errors
        ],
        "skipped": [{"sheet": cell.sheet, "cell": cell.cell, "reason": cell.reason[lang]} for cell in file.skipped],
    }
