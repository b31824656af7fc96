"""What a class handed in: every file of the folders and zips given, as a workbook to mark or with its failure."""

import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from xlfit.batch.discovery import PathLike, find_workbooks
from xlfit.errors import InputError
from xlfit.marking.verdicts import NO_REPORT, Script
from xlfit.text import Text

# The limits of one zip, with all the zips inside it. A class of 1,000 students needs about 50 MB.
MOST_FILES = 10_000
MOST_BYTES = 1_000_000_000
MOST_DEPTH = 3

_ENCRYPTED_FLAG, _UTF8_NAME_FLAG = 0x1, 0x800
_FOREIGN = (".xls", ".xlsb", ".ods", ".et")  # of which only the values can be read
_WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".xltm", *_FOREIGN)
# What operating systems leave in folders and zips. Nobody handed these in.
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}

_BAD_ZIP = Text("The zip {fault}. Hand in the .xlsx workbook itself.", "压缩包{fault}。请直接提交 .xlsx 工作簿。")
_DAMAGED = _BAD_ZIP.format(fault=Text("is damaged or cut short", "已损坏或不完整"))
_EMPTY = _BAD_ZIP.format(fault=Text("holds no files", "是空的"))
_PASSWORD = _BAD_ZIP.format(fault=Text("has a password", "设有密码"))
_UNUSUAL = _BAD_ZIP.format(fault=Text("is compressed in an unusual way", "的压缩方式不常见"))
_TOO_DEEP = _BAD_ZIP.format(fault=Text(f"lies within others, and only {MOST_DEPTH} deep are opened", "嵌套过深"))
_TOO_LARGE = Text(
    "The zip holds more than {files:,} files or {bytes:,} bytes of workbooks. Unpack it first.",
    "压缩包中的文件超过 {files:,} 个，或工作簿超过 {bytes:,} 字节。请先解压。",
).format(files=MOST_FILES, bytes=MOST_BYTES)


def collect(paths: PathLike | Iterable[PathLike], scratch: Path, names: Sequence[str] = ()) -> list[Script]:
    """Every file that was handed in. The workbooks of zips are unpacked into the folder `scratch`.

    The students' `names` settle how a zip spells its files' names.
    """
    hand_ins: list[Script] = []
    for number, found in enumerate(find_workbooks(paths, every_file=True)):
        file = Script(found.path, source=found.path, shown=found.name.as_posix())
        if not _is_litter(found.name.parts):
            hand_ins += _Unpacker(scratch / str(number), names).opened(file)
    return hand_ins


def _is_litter(parts: Iterable[str]) -> bool:
    return any(part.lower() in _LITTER or part.startswith(("~$", "._", ".~lock", ".DS_Store")) for part in parts)


def is_foreign(file: Script) -> bool:
    return file.path.suffix.lower() in _FOREIGN and not _is_workbook_inside(file.source)


def _is_workbook_inside(path: Path) -> bool:
    """Whether a file is a workbook whatever its name, as after a mail program has renamed it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return False


class _Unpacker:
    """Opens one file, and the zips within it, under one set of limits.

    Each copy is named by a number, so no name in a zip can lead out of the folder or replace another file.
    """

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self._folder, self._names = folder, names
        self._files = self._copies = self._bytes = 0

    def opened(self, file: Script, depth: int = 0) -> list[Script]:
        suffix = file.path.suffix.lower()
        # A path that is no file is left to fail with the system's own reason.
        if suffix in _WORKBOOKS or not file.source.is_file() or _is_workbook_inside(file.source):
            return [file]
        if suffix != ".zip":
            return [replace(file, failure=NO_REPORT)]
        if depth == MOST_DEPTH:
            return [replace(file, failure=_TOO_DEEP)]
        try:
            with zipfile.ZipFile(file.source) as archive:
                return list(self._members(archive, file, depth)) or [replace(file, failure=_EMPTY)]
        except InputError as error:
            return [replace(file, failure=error.message)]
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            return [replace(file, failure=_DAMAGED)]

    def _members(self, archive: zipfile.ZipFile, parent: Script, depth: int) -> Iterator[Script]:
        entries = archive.infolist()
        self._files += len(entries)
        self._bytes += sum(entry.file_size for entry in entries if _may_be_marked(entry.filename))
        if self._files > MOST_FILES or self._bytes > MOST_BYTES:
            raise InputError(_TOO_LARGE)
        for name, entry in sorted(((_name_of(each, self._names), each) for each in entries), key=lambda pair: pair[0]):
            parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            if name.endswith(("/", "\\")) or not parts or _is_litter(parts):
                continue
            inner = "/".join(parts)
            self._copies += 1
            copy = self._folder / str(self._copies)
            file = Script(Path(f"{parent.path}/{inner}"), source=copy, shown=f"{parent.shown}/{inner}")
            if not _may_be_marked(entry.filename):
                yield replace(file, failure=NO_REPORT)
            elif problem := self._copy(archive, entry, file.source):
                yield replace(file, failure=problem)
            else:
                yield from self.opened(file, depth + 1)

    def _copy(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: Path) -> Text | None:
        """Unpack one file, or say why not. `zipfile` stops at the stated size, even where that is a lie."""
        if entry.flag_bits & _ENCRYPTED_FLAG:
            return _PASSWORD
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return _UNUSUAL  # `zipfile` unpacks the others with no bound on memory
        self._folder.mkdir(exist_ok=True)
        try:
            with archive.open(entry) as packed, target.open("xb") as copy:
                shutil.copyfileobj(packed, copy)
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError):
            return _DAMAGED
        except OSError as error:  # a full disk is no fault of the student's
            raise OSError(error.errno, error.strerror, str(target)) from None
        return None


def _may_be_marked(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in {*_WORKBOOKS, ".zip", ""}


def _name_of(entry: zipfile.ZipInfo, students: Sequence[str]) -> str:
    """Windows writes a name in its own code page, such as GBK, and macOS in UTF-8. Neither says so.

    A short name in GBK may be valid UTF-8 too, and then a student's name in it tells.
    """
    if entry.flag_bits & _UTF8_NAME_FLAG or entry.filename.isascii():
        return entry.filename
    readings = []
    for encoding in ("utf-8", "gb18030", "cp437"):
        with suppress(UnicodeError):
            readings.append(entry.filename.encode("cp437").decode(encoding))
    names = [name for name in students if not name.isascii()]
    return max(readings or [entry.filename], key=lambda text: any(name in text for name in names))
