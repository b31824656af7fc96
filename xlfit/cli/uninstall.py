"""`xlfit uninstall`."""

import argparse

from xlfit.cli.hosts import HOSTS, setup
from xlfit.cli.options import add_lang
from xlfit.text import Text, listing

_REMOVED = Text("Removed from {host} ({paths}).", "已从 {host} 中卸载（{paths}）。")
_NOTHING = Text("Nothing to remove from {host}.", "{host} 中没有需要卸载的内容。")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "host", nargs="?", choices=HOSTS, type=str.lower, help="the spreadsheet program (default: both)"
    )
    add_lang(parser)


def run(args: argparse.Namespace) -> int:
    for host in [args.host] if args.host else HOSTS:
        paths = setup(host).uninstall()
        print((_REMOVED if paths else _NOTHING).format(host=HOSTS[host], paths=listing(paths))[args.lang])
    return 0
