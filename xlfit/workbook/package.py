"""The zip package of a workbook: guarded opening, its parts and their relationships, and saving with changes."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.parsers import expat

from xlfit.errors import InputError
from xlfit.text import Text
from xlfit.workbook import limits
from xlfit.workbook.markup import attributes, element, elements, escape

NOT_A_WORKBOOK = Text("This is not an .xlsx or .xlsm workbook.", "这不是 .xlsx 或 .xlsm 工作簿。")
_DAMAGED = Text("The workbook is damaged: {part} cannot be read.", "工作簿已损坏：无法读取 {part}。")
_EMPTY = Text("The file is empty.", "文件是空的。")
_CUT_SHORT = Text("The workbook is damaged or cut short.", "工作簿已损坏或不完整。")
_ENCRYPTED = Text("The workbook is encrypted: save it without a password.", "工作簿已加密：请去掉密码后另存。")
_OLD_FORMAT = Text("This is the old .xls format: save it as .xlsx.", "这是旧的 .xls 格式：请另存为 .xlsx。")

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how both .xls files and encrypted workbooks begin
_NOT_ELEMENTS = re.compile(r"<!--.*?-->|<!\[CDATA\[(.*?)]]>", re.DOTALL)
_CONTENT_TYPES = "[Content_Types].xml"


class Relation(NamedTuple):
    """A link from one part to another. `kind` is the last word of its type, such as `worksheet`."""

    id: str
    kind: str
    target: str


def read_file(path: Path) -> bytes:
    """The bytes of a workbook, refused unread where the file alone is beyond the limit."""
    limits.check_bytes(path.stat().st_size)
    return path.read_bytes()


class Package:
    """An open package. Changes stay in memory until `save`. Raises InputError for whatever cannot be read."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._zip = _open(data)
        entries = self._zip.infolist()
        limits.check_parts(len(entries))
        limits.check_bytes(sum(entry.file_size for entry in entries))
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError(_ENCRYPTED)
        self._entries = {_key(entry.filename): entry for entry in entries}
        self._texts: dict[str, str] = {}
        self._changes: dict[str, str | None] = {}

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._entries

    def parts(self) -> list[str]:
        return [entry.filename for key, entry in self._entries.items() if self._changes.get(key, "") is not None]

    def text(self, part: str) -> str:
        """An XML part, checked to be well formed, with neither comments nor CDATA."""
        key = _key(part)
        if key not in self._texts:
            with reading(part):
                raw = self._read(self._entries[key])
                xml = raw.decode()
                if "<!" in xml:
                    xml = _NOT_ELEMENTS.sub(lambda match: escape(match[1] or ""), xml)
                    if "<!" in xml:
                        raise ValueError("a workbook has no document type, whose entities could swell without bound")
                expat.ParserCreate().Parse(raw, True)
            self._texts[key] = xml
        return self._texts[key]

    def write(self, part: str, xml: str) -> None:
        if xml != self.text(part):
            self._texts[_key(part)] = self._changes[_key(part)] = xml

    def relations(self, part: str) -> list[Relation]:
        """What `part` links to; "" stands for the package itself."""
        if _relations_of(part) not in self:
            return []
        found = []
        for link, _ in elements("Relationship", self.text(_relations_of(part))):
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", posixpath.dirname(part), target)).lstrip("/")
            found.append(Relation(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target))
        return found

    def remove(self, owner: str, relation: Relation) -> None:
        """Take a part out, with the link that `owner` has to it, its own links and its content type."""
        self._changes[_key(relation.target)] = self._changes[_key(_relations_of(relation.target))] = None
        self._drop(_relations_of(owner), "Relationship", "Id", relation.id)
        self._drop(_CONTENT_TYPES, "Override", "PartName", f"/{relation.target}")

    def save(self) -> bytes:
        """The package with its changes; the very bytes that were opened if there are none."""
        if not self._changes:
            return self._data
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for key, entry in self._entries.items():
                if key not in self._changes:
                    with reading(entry.filename):
                        archive.writestr(copy(entry), self._read(entry), compresslevel=1)
                elif (xml := self._changes[key]) is not None:
                    archive.writestr(copy(entry), xml, compresslevel=1)
        return buffer.getvalue()

    def _read(self, entry: zipfile.ZipInfo) -> bytes:
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("zipfile unpacks other methods without bound, and no spreadsheet writes them")
        with self._zip.open(entry) as stream:
            return stream.read(entry.file_size + 1)  # bounded, even where the stated size is a lie

    def _drop(self, part: str, tag: str, name: str, value: str) -> None:
        def kept(match: re.Match[str]) -> str:
            return "" if _key(attributes(match["attributes"]).get(name, "")) == _key(value) else match[0]

        self.write(part, element(tag).sub(kept, self.text(part)))


def _open(data: bytes) -> zipfile.ZipFile:
    if not data:
        raise InputError(_EMPTY)
    if data.startswith(_COMPOUND_FILE):
        raise InputError(_ENCRYPTED if "EncryptedPackage".encode("utf-16-le") in data else _OLD_FORMAT)
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise InputError(_CUT_SHORT if data.startswith(b"PK") else NOT_A_WORKBOOK) from None


@contextmanager
def reading(part: str) -> Iterator[None]:
    """Whatever goes wrong in making sense of a part is reported as damage to that part."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, expat.ExpatError):
        raise InputError(_DAMAGED.format(part=part)) from None


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lower()


def _relations_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
