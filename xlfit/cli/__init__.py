"""The `xlfit` command.

Each command is a module with `configure(parser)` and `run(args)`, which returns the exit status. Only the
module of the command that was typed is imported. An `XlfitError` or `OSError` that it raises becomes one line.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from xlfit import __version__
from xlfit.cli.options import UsageError, complain
from xlfit.errors import XlfitError

_COMMANDS = {
    "new": "write a lab report workbook, or list the labs",
    "recalc": "recompute workbooks with no spreadsheet program",
    "mark": "check a class's workbooks against each one's own data",
    "fit": "run the straight-line procedure on a CSV or xlsx table",
    "install": "put the functions into Excel or LibreOffice",
    "uninstall": "take them out again",
    "doctor": "say what is wrong with a set-up, and the cure",
}


def _parser(typed: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="xlfit", description="Least squares for people who work in spreadsheets.")
    parser.add_argument("--version", action="version", version=f"xlfit {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in typed[:1]:
            module = import_module(f"xlfit.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def start() -> int:
    """The entry point of a process that runs one command and ends."""
    # Most objects are made by imports and live to the end. Looking through them for garbage, on the way and again
    # on exit, would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Exit status: 0 done, 1 some file or cell could not be done, 2 wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console or pipe may lack Ω or Chinese
    typed = list(sys.argv[1:] if argv is None else argv)
    args = _parser(typed).parse_args(typed)
    try:
        status: int = args.run(args)
        print(end="", flush=True)
    except XlfitError as error:
        complain(error.message[args.lang])
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:  # the reader has seen enough, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        complain(f"{where}{error.strerror or error}")
    except KeyboardInterrupt:
        complain("interrupted")
    else:
        return status
    return 1
