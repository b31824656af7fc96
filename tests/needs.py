"""Marks for tests that need another program. They skip where it is absent, but never in CI."""

import os
import shutil

import pytest


def _needs(name, *programs):
    absent = [program for program in programs if shutil.which(program) is None]
    skip = bool(absent) and not os.environ.get("CI")
    return pytest.mark.skipif(skip, reason=f"needs {name} (not on PATH: {', '.join(absent)})")


needs_libreoffice = _needs("LibreOffice", "soffice")
needs_tex = _needs("TeX", "xelatex")
needs_node = _needs("Node", "node", "npm")
needs_gnumeric = _needs("Gnumeric", "ssconvert")
needs_wine = _needs(
    "Wine and the tools that build the installer",
    "wine",
    "makensis",
    "micromamba",
    "x86_64-w64-mingw32-ld",
    "localedef",
)
