"""What installing and checking an add-in needs: its sources, starting Python as it does, and what was found."""

import io
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from xlfit.errors import InputError
from xlfit.files import write_atomically
from xlfit.text import Text, sentences

# Python inherits its host's folder, often a workbook's. -P keeps that off the module path, and -E ignores the
# PYTHON variables. -I would do both, but would also hide an xlfit installed with `pip install --user`.
FLAGS = ("-E", "-P")

_SECONDS_TO_START = 60
_FIND_ARCHIVE = b'import pathlib, sys\n\nsys.path.insert(0, str(pathlib.Path(__file__).with_name("xlfit.zip")))\n\n'


@dataclass(frozen=True)
class HostFinding:
    """One fact about a set-up. A fault (`ok` is False) comes with its cure."""

    ok: bool
    what: Text
    cure: Text | None = None


def refuse(faults: Iterable[HostFinding]) -> None:
    """Stop an install at the first fault, if there is one, and give its cure."""
    for fault in faults:
        raise InputError(sentences([fault.what, fault.cure]) if fault.cure else fault.what)


def probe(python: str, code: str, fault: Text, cure: Text, flags: tuple[str, ...] = FLAGS) -> str | HostFinding:
    """What `code` prints in that interpreter, or else `fault` with its {python} and {reason} filled in."""
    command = [python, *flags, "-c", code]
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=_SECONDS_TO_START, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        lines = error.stderr.strip().splitlines() if isinstance(error, subprocess.CalledProcessError) else []
        return HostFinding(False, fault.format(python=python, reason=lines[-1] if lines else error), cure)
    return done.stdout.strip()


def write_personal_modules(folder: Path) -> None:
    """For xlwings Lite: a module with the functions, and beside it all of xlfit as one archive."""
    package, archive = Path(__file__).resolve().parents[1], io.BytesIO()
    with ZipFile(archive, "w", ZIP_DEFLATED) as files:
        for path in sorted(package.rglob("*.py")):
            files.write(path, path.relative_to(package.parent))
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / "xlfit.zip", archive.getvalue())
    write_atomically(folder / "xlfit_functions.py", _FIND_ARCHIVE + (package / "hosts" / "lite.py").read_bytes())


def addin_folder() -> Path:
    """The folder `addin`: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    shipped = package / "addin"
    return shipped if shipped.is_dir() else package.parent / "addin"
