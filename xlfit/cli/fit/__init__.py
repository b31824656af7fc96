"""`xlfit fit`: the procedure on a table in a file, with a plot and a live report if they are asked for."""

import argparse
import json
from pathlib import Path

from xlfit.cells.numerals import plain, to_number
from xlfit.cli.columns import add_selection
from xlfit.cli.fit.analysis import METHODS, Comparison, FittedTable, Readings, analyse, compare
from xlfit.cli.fit.plot import diagram
from xlfit.cli.fit.printout import as_json, as_lines
from xlfit.cli.options import add_lang, check_output, write_files
from xlfit.core.curves import FORMS
from xlfit.core.outliers import RULES
from xlfit.errors import InputError, MathError, UsageError
from xlfit.text import ABOUT, Text, printable

_NO_USE = Text("--{option} does not go with {job}.", "--{option} 不能用于 {job}。")
_ONE_FIT = Text("a plain fit", "普通拟合")
_PLOT_MARK = "drawn by xlfit fit"  # in a plot's metadata, so that a later run knows that it may replace the file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, text, xlsx, xls or ods file")
    add_selection(parser)
    models = f'line (default), poly2, poly3 and so on, {", ".join(FORMS)}, 4pl, 5pl, or a formula, as "a*EXP(-x/t)"'
    parser.add_argument("--model", help=models)
    parser.add_argument(
        "--start", type=_start, metavar="a=1,b=2", help="starting values for a formula; a=1:0:5 keeps a between 0 and 5"
    )
    parser.add_argument("--origin", action="store_true", help="fit with no intercept")
    parser.add_argument("--alpha", type=_level, help="the level of the R0 check (0.01), or of a comparison (0.05)")
    parser.add_argument("--outliers", type=str.lower, choices=RULES, help="for gross errors (default: chauvenet)")
    parser.add_argument("--by", metavar="COL", help="fit each group that this column names, and compare the curves")
    parser.add_argument("--shared", metavar="a,d", help="the parameters that those groups have in common")
    parser.add_argument("--method", type=str.lower, choices=METHODS, help="fit through outliers, or compare methods")
    parser.add_argument("--ratio", metavar="R", help="Deming's var y / var x of the errors (default: 1)")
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
    _settle(args)
    try:
        done = compare(args) if args.by or args.method else analyse(args)
    except MathError as error:
        raise InputError(ABOUT.format(what=args.file, words=error.message)) from None
    if args.json:
        print(json.dumps(as_json(done, args.lang), indent=2))
    else:
        print(*map(printable, as_lines(done, args.lang)), sep="\n")
    for path, write in ((args.plot, _write_plot), (args.output, _write_report)):
        wrote = write(done, args)[args.lang] if path else ""
        if wrote and not args.json:
            print(printable(wrote))
    return 1 if isinstance(done, FittedTable) and not done.procedure.passed else 0


def _settle(args: argparse.Namespace) -> None:
    """Refuse an option that the job would pass over, and fill in the defaults."""
    job = f"--method {args.method}" if args.method else "--by" if args.by else ""
    applies = {"shared": args.by, "ratio": "deming" in job}
    applies |= dict.fromkeys(("origin", "outliers", "output"), not job)
    applies |= dict.fromkeys(("by", "model", "start", "sigma"), not args.method)
    for option, is_used in applies.items():
        if vars(args)[option] and not is_used:
            raise UsageError(_NO_USE.format(option=option, job=job or _ONE_FIT))
    args.model, args.outliers = args.model or "line", args.outliers or "chauvenet"
    args.alpha = args.alpha or (0.05 if job else 0.01)


def _write_plot(done: FittedTable | Comparison, args: argparse.Namespace) -> Text:
    from xlfit.export.picture import picture  # matplotlib is slow to load

    data = picture(diagram(done, args.lang), args.plot.suffix.lower().lstrip("."), _PLOT_MARK)
    is_earlier_plot = args.plot.is_file() and _PLOT_MARK.encode() in args.plot.read_bytes()
    return write_files({args.plot: data}, args.force or is_earlier_plot)


def _write_report(analysis: Readings, args: argparse.Namespace) -> Text:
    from xlfit.cli.export import write_up
    from xlfit.labs import Profile
    from xlfit.reports import fit_report, render

    report = fit_report(analysis.xs, analysis.y, analysis.sigma, args.model, args.start, args.origin, args.lang)
    report = report.with_profile(Profile(alpha=args.alpha, outlier_rule=args.outliers))
    is_live = args.output.suffix.lower() == ".xlsx"
    return write_files({args.output: render(report)} if is_live else write_up(report, args.output), args.force)
