"""Build the Windows installer, which has Python inside: `python addin/windows/build.py`.

Run it in a clone, on Linux, with pip, micromamba and makensis at hand. Python comes from conda-forge and the libraries
from PyPI. Nothing for Windows is run here: the files are only laid out, and NSIS packs them as installer.nsi says.

    bin/xlfit.exe   the command; this folder alone goes on PATH
    runtime/        Python, with xlfit and its libraries
    licences/       the licence of each part
"""

import argparse
import json
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PYTHON = "3.13"
_DLL_NAME = "python" + PYTHON.replace(".", "")
FOR_WINDOWS = ("--platform", "win_amd64", "--python-version", PYTHON, "--only-binary", ":all:")
# pip judges a dependency's markers by the machine it runs on, so those for Windows alone are named.
_WINDOWS_ONLY = ("pywin32", "colorama")

# The conda packages whose DLLs the standard library needs. TLS, SQLite and Tk are not among them: xlfit uses none.
_NATIVE_PACKAGES = ("bzip2", "libexpat", "libffi", "liblzma", "libmpdec", "libzlib")
_VC_RUNTIME = ("vcruntime140.dll", "vcruntime140_1.dll")
# Patterns under runtime/.
_NOT_OURS_TO_SHIP = (
    "Lib/site-packages/xlwings/pro",  # xlwings PRO is under a commercial licence
    "Lib/site-packages/xlwings/xlwingslib*",  # its file reader
    "Lib/site-packages/xlwings-*/licenses/LICENSE_PRO.txt",
    "Lib/site-packages/pythonwin",  # holds Microsoft's MFC library
)
_UNUSED = (
    *(f"Lib/{name}" for name in ("ensurepip", "idlelib", "pydoc_data", "sqlite3", "test", "tkinter", "turtledemo")),
    *(f"DLLs/{name}.pyd" for name in ("_*test*", "_hashlib", "_sqlite3", "_ssl", "_tkinter")),
    *(f"Lib/site-packages/{name}" for name in ("adodbapi", "bin", "isapi", "pywin32_system32", "*.chm", "*.pth")),
    "Lib/site-packages/*/direct_url.json",  # names a folder of the machine that built it
    *(f"Lib/site-packages/**/{name}" for name in ("Demos", "demos", "test", "tests", "*.lib", "*.pyi")),
    "**/__pycache__",
)
# With this file beside it, Python ignores the registry, PYTHONPATH and every other Python's packages.
_MODULE_PATH = ("DLLs", "Lib", r"Lib\site-packages", r"Lib\site-packages\win32", r"Lib\site-packages\win32\lib")


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the Windows installer, which has Python inside.")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER", help="default: dist")
    parser.add_argument("--quick", action="store_true", help="compress less: a larger file, built in seconds")
    parser.add_argument(
        "--with-vc-runtime",
        action="store_true",
        help="include Microsoft's Visual C++ runtime, if your licence of Visual Studio lets you pass it on",
    )
    args = parser.parse_args()
    for program in ("micromamba", "makensis"):
        if shutil.which(program) is None:
            parser.error(f"`{program}` is not on PATH")
    with TemporaryDirectory() as scratch:
        try:
            installer = build(Path(scratch), args.output, quick=args.quick, with_vc_runtime=args.with_vc_runtime)
        except subprocess.CalledProcessError as error:
            sys.exit(f"This step failed: {' '.join(map(str, error.cmd))}")
    print(f"Wrote {installer} ({installer.stat().st_size / 1e6:.0f} MB).")


def build(scratch: Path, output: Path, *, quick: bool = False, with_vc_runtime: bool = False) -> Path:
    """Write the installer into `output`. What was downloaded stays in `scratch`, under python/ and wheels/."""
    python, wheels, payload = scratch / "python", scratch / "wheels", scratch / "payload"
    _run("micromamba", "create", "-qy", "-p", python, "--platform", "win-64", "-c", "conda-forge", f"python={PYTHON}")
    _pip("wheel", "--no-deps", "--wheel-dir", wheels, ROOT)
    [xlfit] = wheels.iterdir()
    _pip("download", *FOR_WINDOWS, "--dest", wheels, xlfit, *_WINDOWS_ONLY)
    _pip("install", "--no-compile", "--target", scratch / "distlib", "distlib")

    runtime = payload / "runtime"
    packages = ["python", *_NATIVE_PACKAGES]
    _add_python(python, runtime)
    if with_vc_runtime:
        packages.append("vc14_runtime")
        for name in _VC_RUNTIME:
            shutil.copy(python / name, runtime)
    _add_libraries(wheels, runtime)
    for pattern in (*_NOT_OURS_TO_SHIP, *_UNUSED):
        _delete(runtime, pattern)
    _add_command(scratch / "distlib", payload / "bin" / "xlfit.exe")
    _add_conda_licences(python, packages, payload / "licences")
    _add_wheel_licences([runtime / "Lib" / "site-packages", scratch / "distlib"], payload / "licences")

    version = xlfit.name.split("-")[1]
    installer = output.resolve() / f"xlfit-{version}-setup.exe"
    installer.parent.mkdir(parents=True, exist_ok=True)
    settings = {"VERSION": version, "PAYLOAD": payload, "OUTPUT": installer}
    settings["COMPRESSOR"] = "zlib" if quick else "/SOLID lzma"
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    _run("makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defines, HERE / "installer.nsi")
    return installer


def _add_python(python: Path, runtime: Path) -> None:
    for name in ("DLLs", "Lib"):
        shutil.copytree(python / name, runtime / name, ignore=shutil.ignore_patterns("site-packages"))
    # conda keeps the libraries' DLLs in a folder that it puts on PATH. Beside python.exe they are found without that.
    dlls = [file for name in _NATIVE_PACKAGES for file in _record(python, name)["files"] if file.endswith(".dll")]
    for file in ("python.exe", "python3.dll", f"{_DLL_NAME}.dll", *dlls):
        shutil.copy(python / file, runtime)
    (runtime / f"{_DLL_NAME}._pth").write_text("\n".join(_MODULE_PATH))
    shutil.copy(HERE / "user_path.py", runtime)
    shutil.copy(HERE / "to_word.py", runtime)


def _add_libraries(wheels: Path, runtime: Path) -> None:
    packages = runtime / "Lib" / "site-packages"
    # The wheels were chosen for Windows. An older pip would now hold them to the version of the Python that runs it.
    options = ("--no-compile", "--no-deps", "--ignore-requires-python")
    _pip("install", *FOR_WINDOWS, *options, "--target", packages, *wheels.iterdir())
    # xlwings' DLLs go where its list of files says that they are, and pywin32's where Windows will find them.
    for dll in [*packages.glob("xlwings*.dll"), *packages.glob("pywin32_system32/*.dll")]:
        shutil.move(dll, runtime)


def _add_command(distlib: Path, command: Path) -> None:
    """A launcher like those that pip makes: distlib's stub, then a `#!` line, then a zip that holds the script."""
    script = BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", (ROOT / "xlfit" / "__main__.py").read_bytes())
    stub = (distlib / "distlib" / "t64.exe").read_bytes()
    command.parent.mkdir()
    command.write_bytes(stub + b"#!<launcher_dir>\\..\\runtime\\python.exe\r\n" + script.getvalue())


def _add_conda_licences(python: Path, packages: list[str], licences: Path) -> None:
    for name in packages:
        record = _record(python, name)
        source = Path(record["extracted_package_dir"], "info", "licenses")
        shutil.copytree(source, licences / f"{name}-{record['version']}")
    shutil.copy(HERE / "licences.txt", licences / "README.txt")


def _add_wheel_licences(folders: list[Path], licences: Path) -> None:
    """Raises an error for a library that comes with no licence, since we could not tell whether we may ship it."""
    for library in metadata.distributions(path=list(map(str, folders))):
        files = [file for file in library.files or () if file.locate().is_file() and _is_licence(file)]
        if not files:
            raise FileNotFoundError(f"{library.name} comes with no licence")
        texts = [f"===== {file} =====\n\n{file.read_binary().decode('utf-8', 'replace')}" for file in files]
        (licences / f"{library.name}-{library.version}.txt").write_text("\n\n".join(texts), "utf-8")


def _is_licence(file: metadata.PackagePath) -> bool:
    is_named_so = any(word in str(file).lower() for word in ("licence", "license", "copying"))
    return is_named_so and file.suffix != ".py"


def _record(python: Path, package: str) -> dict:
    """What conda has recorded of an installed package."""
    [path] = python.glob(f"conda-meta/{package}-[0-9]*.json")
    return json.loads(path.read_bytes())


def _delete(folder: Path, pattern: str) -> None:
    for path in sorted(folder.glob(pattern), reverse=True):  # what is inside a folder comes before it
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _pip(*args: object) -> None:
    _run(sys.executable, "-m", "pip", "-qq", *args)


def _run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdin=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
