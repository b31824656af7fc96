"""The file xlfit.xlam: writing one, and reading back what it was built for."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pyopenvba  # type: ignore[import-untyped]

from xlfit.hosts.excel import vba
from xlfit.hosts.excel.launch import Launch
from xlfit.text import Lang

NAME = "xlfit.xlam"
# A module of comments alone, which hold a `Build` as JSON.
_RECORD = "XlfitBuild"


@dataclass(frozen=True)
class Build:
    """What an add-in is built for."""

    launch: Launch
    lang: Lang

    def to_bytes(self) -> bytes:
        """The add-in."""
        record = "".join(f"' {line}\r\n" for line in json.dumps(asdict(self), indent=2).splitlines())
        with TemporaryDirectory() as folder:
            path = Path(folder) / NAME
            with pyopenvba.ExcelFile.create_new(path) as addin:
                project = addin.vba_project()
                project.delete_module("Module1")
                for name, source in {**vba.modules(self.launch, self.lang), _RECORD: record}.items():
                    if name in project.module_names():
                        addin.set_module(name, source)
                    else:
                        project.add_module(name, source)
                addin.save()
            return path.read_bytes()


def sources(path: Path) -> dict[str, str]:
    """The VBA in an add-in, by module."""
    with pyopenvba.ExcelFile(path) as addin:
        return {name: pyopenvba.vba.split_attribute_header(source)[1] for name, source in addin.vba_modules().items()}


def read_build(path: Path) -> Build | None:
    """What the add-in at `path` was built for; None if the file is damaged or not xlfit's."""
    try:
        record = json.loads("".join(line[1:] for line in sources(path)[_RECORD].splitlines()))
        return Build(Launch(**record["launch"]), record["lang"])
    except PermissionError:
        raise
    except Exception:  # damage surfaces in zipfile, zlib, pyopenvba or json, each with errors of its own
        return None
