"""`xlfit fit`: the procedure on a table in a file, with a plot and a live report if they are asked for."""

import argparse
import json
from pathlib import Path

from xlfit.cells.numerals import plain, to_number
from xlfit.cli.columns import add_selection
from xlfit.cli.fit.analysis import FittedTable, analyse
from xlfit.cli.fit.printout import as_json, as_lines
from xlfit.cli.options import add_lang, check_output, write_files
from xlfit.core.curves import FORMS
from xlfit.core.outliers import RULES
from xlfit.printable import printable
from xlfit.text import Text

_PLOT_MARK = "drawn by xlfit fit"  # in a plot's metadata, so that a later run knows that it may replace the file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, text, xlsx, xls or ods file")
    add_selection(parser)
    models = f'line (default), poly2, poly3 and so on, {", ".join(FORMS)}, 4pl, 5pl, or a formula, as "a*EXP(-x/t)"'
    parser.add_argument("--model", default="line", help=models)
    parser.add_argument(
        "--start", type=_start, metavar="a=1,b=2", help="starting values for a formula; a=1:0:5 keeps a between 0 and 5"
    )
    parser.add_argument("--origin", action="store_true", help="fit with no intercept")
    parser.add_argument("--alpha", type=_level, default=0.01, help="the level of the R0 check (default: 0.01)")
    parser.add_argument(
        "--outliers", type=str.lower, choices=RULES, default="chauvenet", help="for gross errors (default: chauvenet)"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the fit into a png, svg or pdf file")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write a live .xlsx report, or .docx or .tex")
    parser.add_argument("--force", action="store_true", help="replace the plot or the report if it exists")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_lang(parser, "the working")


def _level(typed: str) -> float:
    level = to_number(typed)
    if level is None or not 0 < level < 1:
        raise argparse.ArgumentTypeError("must be a number between 0 and 1, such as 0.05")
    return level


def _start(typed: str) -> dict[str, list[float | None]]:
    """`a=1,b=2:0:5` as a value, a lower and an upper bound for each name, any of them left open."""
    start: dict[str, list[float | None]] = {}
    for entry in filter(str.strip, plain(typed).replace(";", ",").split(",")):
        name, _, values = (part.strip() for part in entry.partition("="))
        parts = values.split(":")
        unreadable = any(part.strip() and to_number(part) is None for part in parts)
        if not name or not values or name in start or unreadable or len(parts) not in (1, 3):
            raise argparse.ArgumentTypeError(f"cannot read {printable(entry)!r}: type a=1,b=2, or a=1:0:5 with bounds")
        start[name] = [*map(to_number, parts), None, None][:3]
    return start


def run(args: argparse.Namespace) -> int:
    check_output(args.plot, (".png", ".svg", ".pdf"), args.file)
    check_output(args.output, (".xlsx", ".docx", ".tex"), args.file)
    analysis = analyse(args)
    if args.json:
        print(json.dumps(as_json(analysis, args.lang), indent=2))
    else:
        print(*map(printable, as_lines(analysis, args.lang)), sep="\n")
    for path, write in ((args.plot, _write_plot), (args.output, _write_report)):
        wrote = write(analysis, args)[args.lang] if path else ""
        if wrote and not args.json:
            print(printable(wrote))
    return 0 if analysis.procedure.passed else 1


def _write_plot(analysis: FittedTable, args: argparse.Namespace) -> Text:
    from xlfit.cli.fit.plot import diagram
    from xlfit.export.picture import picture  # matplotlib is slow to load

    data = picture(diagram(analysis, args.lang), args.plot.suffix.lower().lstrip("."), _PLOT_MARK)
    is_earlier_plot = args.plot.is_file() and _PLOT_MARK.encode() in args.plot.read_bytes()
    return write_files({args.plot: data}, args.force or is_earlier_plot)


def _write_report(analysis: FittedTable, args: argparse.Namespace) -> Text:
    from xlfit.cli.export import write_up
    from xlfit.labs import Profile
    from xlfit.reports import fit_report, render

    report = fit_report(analysis.xs, analysis.y, analysis.sigma, args.model, args.start, args.origin, args.lang)
    report = report.with_profile(Profile(alpha=args.alpha, outlier_rule=args.outliers))
    is_live = args.output.suffix.lower() == ".xlsx"
    return write_files({args.output: render(report)} if is_live else write_up(report, args.output), args.force)
