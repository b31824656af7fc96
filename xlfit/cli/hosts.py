"""`xlfit install`, `xlfit uninstall` and `xlfit doctor`."""

import argparse
import platform
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from xlfit import __version__
from xlfit.cli.options import add_lang, check_output, write_files
from xlfit.errors import XlfitError
from xlfit.hosts.installing import write_personal_modules
from xlfit.text import Text

_HOSTS = {"excel": "Excel", "libreoffice": "LibreOffice"}
_SUFFIXES = {"excel": ".xlam", "libreoffice": ".oxt"}
_INSTALLED = Text(
    "Added to {host} ({path}). Restart it and type =LSQ_SLOPE( in a cell.",
    "已安装到 {host}（{path}）。请重新启动它，然后在单元格中输入 =LSQ_SLOPE(。",
)
_FOR_LITE = Text(
    "Wrote {path}. Under the name “personal”, drop it into xlwings Lite’s Menu > Files, and restart Lite.",
    "已写入 {path}。请把该文件夹以“personal”为名拖入 xlwings Lite 的 Menu > Files，然后重新启动 Lite。",
)
_REMOVED = Text("Removed from {host} ({path}).", "已从 {host} 中卸载（{path}）。")
_NOTHING = Text("Nothing to remove from {host}.", "{host} 中没有需要卸载的内容。")
_OK, _FAULT = Text("ok     {what}", "正常  {what}"), Text("FAULT  {what}", "故障  {what}")


def configure(parser: argparse.ArgumentParser) -> None:
    match parser.get_default("command"):
        case "install":
            parser.add_argument("host", choices=[*_HOSTS, "lite"], type=str.lower, help="the spreadsheet program")
            add_lang(parser, "the function wizard's help and of the messages")
            where = "only build the add-in, as this file; for lite, the folder (default: personal)"
            parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=where)
        case "uninstall":
            parser.add_argument(
                "host", nargs="?", choices=_HOSTS, type=str.lower, help="the spreadsheet program (default: both)"
            )
            add_lang(parser)
        case "doctor":
            parser.add_argument(
                "--excel", action="store_true", help="also compute every function in the real Excel (Windows)"
            )
            add_lang(parser)


def run(args: argparse.Namespace) -> int:
    return {"install": _install, "uninstall": _uninstall, "doctor": _doctor}[args.command](args)


def _setup(host: str) -> ModuleType:
    """The module with a host's `build`, `install`, `uninstall` and `diagnose`."""
    return import_module(f"xlfit.hosts.{host}.setup")


def _install(args: argparse.Namespace) -> int:
    if args.host == "lite":
        write_personal_modules(folder := args.output or Path("personal"))
        done = _FOR_LITE.format(path=folder)
    elif args.output is None:
        done = _INSTALLED.format(path=_setup(args.host).install(args.lang), host=_HOSTS[args.host])
    else:
        # The program would not load it under another name, and a slip must not replace a workbook.
        check_output(args.output, [_SUFFIXES[args.host]])
        done = write_files({args.output: _setup(args.host).build(args.lang)}, force=True)
    print(done[args.lang])
    return 0


def _uninstall(args: argparse.Namespace) -> int:
    for host in [args.host] if args.host else _HOSTS:
        path = _setup(host).uninstall()
        print((_REMOVED if path else _NOTHING).format(host=_HOSTS[host], path=path)[args.lang])
    return 0


def _doctor(args: argparse.Namespace) -> int:
    print(f"xlfit {__version__}, Python {platform.python_version()} ({sys.executable}), {platform.system()}")
    checks = [_setup(host).diagnose for host in _HOSTS] + ([_setup("excel").self_test] if args.excel else [])
    status = 0
    for check in checks:
        try:
            print(_OK.format(what=check())[args.lang])
        except XlfitError as error:
            print(_FAULT.format(what=error.message)[args.lang])
            status = 1
    return status
