"""What installing and checking any add-in needs: its sources, starting Python as it does, and the common faults.

A fault is a message that ends with its cure.
"""

import io
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from xlfit.errors import InputError
from xlfit.files import write_atomically
from xlfit.text import Text, sentences

# Python inherits its host's folder, often a workbook's. -P keeps that off the module path, and -E ignores the
# PYTHON variables. -I would do both, but would also hide an xlfit installed with `pip install --user`.
FLAGS = ("-E", "-P")

_MOST_SECONDS = 120
_FIND_ARCHIVE = b'import pathlib, sys\n\nsys.path.insert(0, str(pathlib.Path(__file__).with_name("xlfit.zip")))\n\n'

NOT_INSTALLED = Text(
    "The add-in for {host} is not installed. Run `xlfit install {host}` to add it.",
    "尚未为 {host} 安装加载项。运行 `xlfit install {host}` 即可安装。",
)
INSTALLED = Text("The add-in for {host} starts {python}.", "{host} 的加载项使用 {python}。")
OUTDATED = Text(
    "The add-in was built for another version of xlfit or its libraries. Close {host} and run `xlfit install {host}`.",
    "加载项是为另一版本的 xlfit 或其依赖库生成的。请关闭 {host}，然后运行 `xlfit install {host}`。",
)
_NO_START = Text(
    "{python} cannot serve {host} ({reason}). Install xlfit again with pip, then run `xlfit install {host}`.",
    "{python} 无法为 {host} 提供服务（{reason}）。请用 pip 重新安装 xlfit，然后运行 `xlfit install {host}`。",
)


def refuse(faults: Iterable[Text]) -> None:
    """Raise InputError with all the faults, if there are any."""
    if found := list(faults):
        raise InputError(sentences(found))


def run_program(*command: str) -> str:
    """What a program prints. Raises OSError, with the program's last words if it has any, where it fails."""
    try:
        done = subprocess.run(command, input="", capture_output=True, errors="replace", timeout=_MOST_SECONDS)
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"no answer in {_MOST_SECONDS} s") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines()  # of a traceback, only the last line is for a user
        raise OSError(lines[-1] if "Traceback" in done.stderr else " ".join(lines)[:400])
    return done.stdout


def faults_of_python(host: str, python: str, code: str, expected: str) -> Iterator[Text]:
    """Start `python` as the add-in does. `code` imports what the host needs, and prints which xlfit that is."""
    try:
        if run_program(python, *FLAGS, "-c", code).strip() != expected:
            yield OUTDATED.format(host=host)
    except OSError as error:
        yield _NO_START.format(python=python, host=host, reason=error)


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
