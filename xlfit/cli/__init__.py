"""The `xlfit` command.

Each command has a module with `configure(parser)` and `run(args)`, which returns the exit status. Only the module of
the command that was typed is imported. An `XlfitError`, `OSError` or `MemoryError` that it raises becomes one line.
"""

import argparse
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from xlfit import __version__
from xlfit.cli.options import complain, expand_wildcards
from xlfit.errors import UsageError, XlfitError
from xlfit.text import Lang, Text

_COMMANDS = {
    "new": "write a lab report workbook, or list the labs",
    "export": "write a filled report as a Word or LaTeX file",
    "recalc": "recompute workbooks with no spreadsheet program",
    "mark": "check a class's workbooks against each one's own data",
    "fit": "fit a line or a curve to a table in a file",
    "install": "put the functions into Excel or LibreOffice",
    "uninstall": "take them out again",
    "doctor": "say what is wrong with a set-up, and the cure",
}
_SHARED_MODULES = dict.fromkeys(["install", "uninstall", "doctor"], "hosts")
_NO_MEMORY = Text(
    "There is not enough memory for this. Close other programs, or try a smaller file.",
    "内存不足。请关闭其他程序，或改用较小的文件。",
)
_INTERRUPTED = Text("interrupted", "已中断")


def _parser(typed: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="xlfit", description="Least squares for people who work in spreadsheets.")
    parser.add_argument("--version", action="version", version=f"xlfit {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in typed[:1]:
            module = import_module(f"xlfit.cli.{_SHARED_MODULES.get(name, name)}")
            command.set_defaults(command=name, run=module.run)
            module.configure(command)
    return parser


def start() -> int:
    """The entry point of a process that runs one command and ends."""
    # Most objects are made by imports and live to the end. Looking through them for garbage, on the way and again
    # on exit, would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    if sys.argv[1:2] == ["recalc"]:  # NumPy's own threads, which it starts on import, would compete with the workers
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Exit status: 0 done, 1 some file or cell could not be done, 2 wrong usage."""
    _write_utf8_when_redirected()
    typed = list(sys.argv[1:] if argv is None else argv)
    lang: Lang = "en"
    try:
        try:
            args = _parser(typed).parse_args(typed)
            lang = args.lang
            unmatched = expand_wildcards(args)
            status: int = args.run(args)
            for complaint in unmatched:
                complain(complaint[lang])
            return status or int(bool(unmatched))
        finally:
            print(end="", flush=True)  # so that a closed pipe is found here, and not as Python exits
    except UsageError as error:
        complain(error.message[lang], [line[lang] for line in error.details])
        return 2
    except XlfitError as error:
        problem = error.message[lang]
    except OSError as error:
        # The reader has seen enough, as with `| head`. On Windows that is an invalid argument, with no other detail.
        is_invalid = sys.platform == "win32" and error.errno == errno.EINVAL and not (error.filename or error.winerror)
        if is_invalid or isinstance(error, BrokenPipeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        where = f"{error.filename}: " if error.filename else ""
        problem = _NO_MEMORY[lang] if error.errno == errno.ENOMEM else f"{where}{error.strerror or error}"
    except MemoryError:
        problem = _NO_MEMORY[lang]
    except KeyboardInterrupt:
        problem = _INTERRUPTED[lang]
    complain(problem)  # only here has the failed work let go of its memory
    return 1


def _write_utf8_when_redirected() -> None:
    """Windows would write to a file or pipe in its code page, which lacks σ and √. A terminal keeps its encoding."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
