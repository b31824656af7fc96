"""What `install`, `uninstall` and `doctor` share: the spreadsheet programs, and the option for the language."""

import argparse
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from xlfit.hosts.checks import Finding
from xlfit.text import LANGS, Lang

HOSTS = {"excel": "Excel", "libreoffice": "LibreOffice"}


class Setup(Protocol):
    """The module `setup` of a host."""

    def build(self, lang: Lang) -> bytes: ...
    def install(self, lang: Lang) -> Path: ...
    def uninstall(self) -> list[Path]: ...
    def diagnose(self) -> list[Finding]: ...


def setup(host: str) -> Setup:
    return cast(Setup, import_module(f"xlfit.hosts.{host}.setup"))


def add_lang(parser: argparse.ArgumentParser, of_what: str = "the messages") -> None:
    parser.add_argument("--lang", choices=LANGS, default="en", help=f"the language of {of_what} (default: en)")
