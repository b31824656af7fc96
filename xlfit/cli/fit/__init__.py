"""`xlfit fit`: the procedure on a table in a file, with a plot and a live report if they are asked for."""

import argparse
import json
from pathlib import Path

from xlfit.cells.numerals import plain, to_number
from xlfit.cli.columns import add_selection
from xlfit.cli.fit.analysis import FittedTable, StartValue, analyse
from xlfit.cli.fit.printout import as_json, as_lines
from xlfit.cli.options import UsageError, add_lang
from xlfit.core.curves import FORMS
from xlfit.errors import InputError
from xlfit.files import write_atomically
from xlfit.printable import printable
from xlfit.text import Text

_RULES = ("chauvenet", "grubbs", "3sigma", "none")
_PICTURES = (".png", ".svg", ".pdf")
_PLOT_MARK = "drawn by xlfit fit"  # in a plot's metadata, so that a later run knows that it may replace the file

_ENDING = Text("{path}: the name must end in {endings}.", "{path}：文件名应以 {endings} 结尾。")
_IS_INPUT = Text("{path} holds the readings. Name another file.", "{path} 是数据文件，请另取文件名。")
_EXISTS = Text(
    "{path} exists already and may hold someone’s work. Name another file, or replace it with --force.",
    "{path} 已存在，其中可能有填好的内容。请另取文件名，或用 --force 覆盖。",
)
_WROTE = Text("Wrote {path}", "已生成 {path}")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, text, xlsx, xls or ods file")
    add_selection(parser)
    parser.add_argument(
        "--model",
        default="line",
        help=f"line (default), poly2, poly3 and so on, a curve ({', '.join(FORMS)}), 4pl, 5pl, "
        'or a formula, as "a*EXP(-x/t)"',
    )
    parser.add_argument(
        "--start",
        type=_start,
        default={},
        metavar="a=1,b=2",
        help="starting values for a formula; a=1:0:5 also keeps a between 0 and 5",
    )
    parser.add_argument("--origin", action="store_true", help="fit with no intercept")
    parser.add_argument("--alpha", type=_level, default=0.01, help="the level of the R0 check (default: 0.01)")
    parser.add_argument(
        "--outliers",
        type=str.lower,
        choices=_RULES,
        default=_RULES[0],
        metavar="RULE",
        help="the rule for gross errors: chauvenet (default), grubbs, 3sigma or none",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the fit into a png, svg or pdf file")
    parser.add_argument("-o", "--output", type=Path, metavar="REPORT.xlsx", help="write the fit as a live report")
    parser.add_argument("--force", action="store_true", help="replace the plot or the report if it exists")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_lang(parser, "the working")


def _level(typed: str) -> float:
    level = to_number(typed)
    if level is None or not 0 < level < 1:
        raise argparse.ArgumentTypeError("must be a number between 0 and 1, such as 0.05")
    return level


def _start(typed: str) -> dict[str, StartValue]:
    """`a=1,b=2:0:5` as a value for each name, or as a value with its lower and upper bound, any of them left open."""
    start: dict[str, StartValue] = {}
    for entry in filter(str.strip, plain(typed).replace(";", ",").split(",")):
        name, _, values = (part.strip() for part in entry.partition("="))
        parts = values.split(":")
        numbers = [to_number(part) for part in parts]
        unreadable = any(number is None and part.strip() for part, number in zip(parts, numbers, strict=True))
        if not name or not values or name in start or unreadable or len(parts) not in (1, 3):
            raise argparse.ArgumentTypeError(f"cannot read {printable(entry)!r}: type a=1,b=2, or a=1:0:5 with bounds")
        start[name] = float(numbers[0] or 0) if len(parts) == 1 else (numbers[0], numbers[1], numbers[2])
    return start


def run(args: argparse.Namespace) -> int:
    _check_output(args.plot, _PICTURES, args.file)
    _check_output(args.output, (".xlsx",), args.file)
    analysis = analyse(args)
    if args.json:
        print(json.dumps(as_json(analysis, args.lang), indent=2))
    else:
        print(*map(printable, as_lines(analysis, args.lang)), sep="\n")
    if args.plot:
        _write_plot(analysis, args)
    if args.output:
        _write_report(analysis, args)
    return 0 if analysis.procedure.passed else 1


def _check_output(path: Path | None, endings: tuple[str, ...], source: Path) -> None:
    if path is None:
        return
    if path.suffix.lower() not in endings:
        raise UsageError(_ENDING.format(path=path, endings=" / ".join(endings)))
    if path.exists() and path.samefile(source):
        raise UsageError(_IS_INPUT.format(path=path))


def _write_plot(analysis: FittedTable, args: argparse.Namespace) -> None:
    from xlfit.cli.fit.plot import picture  # matplotlib is slow to load

    data = picture(analysis, args.lang, args.plot.suffix.lower().lstrip("."), _PLOT_MARK)
    is_earlier_plot = args.plot.is_file() and _PLOT_MARK.encode() in args.plot.read_bytes()
    _write(args.plot, data, args, may_replace=args.force or is_earlier_plot)


def _write_report(analysis: FittedTable, args: argparse.Namespace) -> None:
    from xlfit.reports import fit_report

    data = fit_report(
        analysis.xs,
        analysis.y,
        analysis.sigma,
        model=args.model,
        start=args.start,
        origin=args.origin,
        alpha=args.alpha,
        outliers=args.outliers,
        lang=args.lang,
    )
    _write(args.output, data, args, may_replace=args.force)


def _write(path: Path, data: bytes, args: argparse.Namespace, may_replace: bool) -> None:
    if not may_replace and path.exists() and path.read_bytes() not in (b"", data):
        raise InputError(_EXISTS.format(path=path))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)
    if not args.json:
        print(printable(_WROTE.format(path=path)[args.lang]))
