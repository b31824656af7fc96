"""`xlfit install`, `xlfit uninstall` and `xlfit doctor`."""

import argparse
import platform
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType

from xlfit import __version__
from xlfit.cli.options import add_lang
from xlfit.errors import InputError, XlfitError
from xlfit.files import write_atomically
from xlfit.hosts.installing import HostFinding, write_personal_modules
from xlfit.text import Text, listing

_HOSTS = {"excel": "Excel", "libreoffice": "LibreOffice"}
_SUFFIXES = {"excel": ".xlam", "libreoffice": ".oxt"}
_INSTALLED = Text(
    "Added to {host} ({path}). Restart it and type =LSQ_SLOPE( in a cell.",
    "已安装到 {host}（{path}）。请重新启动它，然后在单元格中输入 =LSQ_SLOPE(。",
)
_BUILT = Text("Wrote {path}.", "已写入 {path}。")
_FOR_LITE = Text(
    "Wrote {path}. Under the name “personal”, drop it into xlwings Lite’s Menu > Files, and restart Lite.",
    "已写入 {path}。请把该文件夹以“personal”为名拖入 xlwings Lite 的 Menu > Files，然后重新启动 Lite。",
)
_WRONG_SUFFIX = Text("{path}: the name must end in {suffix}.", "{path}：文件名必须以 {suffix} 结尾。")

_REMOVED = Text("Removed from {host} ({paths}).", "已从 {host} 中卸载（{paths}）。")
_NOTHING = Text("Nothing to remove from {host}.", "{host} 中没有需要卸载的内容。")

_MARKS = {True: Text("ok   ", "正常"), False: Text("FAULT", "故障")}


def configure(parser: argparse.ArgumentParser) -> None:
    match parser.get_default("command"):
        case "install":
            parser.add_argument("host", choices=[*_HOSTS, "lite"], type=str.lower, help="the spreadsheet program")
            add_lang(parser, "the function wizard's help and of the messages")
            parser.add_argument(
                "-o",
                "--output",
                type=Path,
                metavar="FILE",
                help="only build the add-in, as this file; for lite, the folder (default: personal)",
            )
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
        print(_FOR_LITE.format(path=folder)[args.lang])
        return 0
    if args.output is None:
        path = _setup(args.host).install(args.lang)
        print(_INSTALLED.format(path=path, host=_HOSTS[args.host])[args.lang])
        return 0
    # The program would not load it under another name, and a slip must not replace a workbook.
    if args.output.suffix.lower() != _SUFFIXES[args.host]:
        raise InputError(_WRONG_SUFFIX.format(path=args.output, suffix=_SUFFIXES[args.host]))
    write_atomically(args.output, _setup(args.host).build(args.lang))
    print(_BUILT.format(path=args.output)[args.lang])
    return 0


def _uninstall(args: argparse.Namespace) -> int:
    for host in [args.host] if args.host else _HOSTS:
        paths = _setup(host).uninstall()
        print((_REMOVED if paths else _NOTHING).format(host=_HOSTS[host], paths=listing(paths))[args.lang])
    return 0


def _doctor(args: argparse.Namespace) -> int:
    print(f"xlfit {__version__}, Python {platform.python_version()} ({sys.executable}), {platform.system()}")
    checks = [_setup(host).diagnose for host in _HOSTS]
    if args.excel:
        checks.append(_setup("excel").self_test)
    findings = [finding for check in checks for finding in _findings(check)]
    for finding in findings:
        print(f"{_MARKS[finding.ok][args.lang]}  {finding.what[args.lang]}")
        if finding.cure:
            print(f"       {finding.cure[args.lang]}")
    return 0 if all(finding.ok for finding in findings) else 1


def _findings(check: Callable[[], list[HostFinding]]) -> list[HostFinding]:
    """A check that cannot be made is a fault, and the others are still made."""
    try:
        return check()
    except XlfitError as error:
        return [HostFinding(False, error.message)]
