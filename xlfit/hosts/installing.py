"""What installing and checking either add-in needs: its sources, starting Python as it does, and what was found."""

import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from xlfit.errors import InputError
from xlfit.text import Text, sentences

# Python inherits its host's folder, often a workbook's. -P keeps that off the module path, and -E ignores the
# PYTHON variables. -I would do both, but would also hide an xlfit installed with `pip install --user`.
FLAGS = ("-E", "-P")

_SECONDS_TO_START = 60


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


def addin_folder() -> Path:
    """The folder `addin`: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    shipped = package / "addin"
    return shipped if shipped.is_dir() else package.parent / "addin"
