"""The zip package of a workbook: guarded opening, its parts and their relationships, and saving with changes."""

import io
import posixpath
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from xlfit.errors import InputError
from xlfit.text import Text
from xlfit.workbook import limits
from xlfit.workbook.markup import Element, XmlPart, children

NOT_A_WORKBOOK = Text("This is not an .xlsx or .xlsm workbook.", "这不是 .xlsx 或 .xlsm 工作簿。")
_DAMAGED = Text("The workbook is damaged: {part} cannot be read.", "工作簿已损坏：无法读取 {part}。")
_EMPTY = Text("The file is empty.", "文件是空的。")
_CUT_SHORT = Text("The workbook is damaged or cut short.", "工作簿已损坏或不完整。")
_ENCRYPTED = Text("The workbook is encrypted: save it without a password.", "工作簿已加密：请去掉密码后另存。")
_OLD_FORMAT = Text("This is the old .xls format: save it as .xlsx.", "这是旧的 .xls 格式：请另存为 .xlsx。")

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how both .xls files and encrypted workbooks begin
_CONTENT_TYPES = "[Content_Types].xml"


class Relation(NamedTuple):
    """A link from one part to another. `kind` is the last word of its type, such as `worksheet`."""

    id: str
    kind: str
    target: str


def read_file(path: Path) -> bytes:
    """The bytes of a workbook, refused unread where the file alone is beyond the limit."""
    limits.BYTES.check(path.stat().st_size)
    return path.read_bytes()


class Package:
    """An open package. Changes stay in memory until `save`. Raises InputError for whatever cannot be read."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._zip = _open(data)
        entries = self._zip.infolist()
        limits.PARTS.check(len(entries))
        limits.BYTES.check(sum(max(entry.file_size, entry.compress_size) for entry in entries))
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError(_ENCRYPTED)
        self._entries = {_key(entry.filename): entry for entry in entries}
        self._documents: dict[str, XmlPart] = {}
        self._removed: set[str] = set()

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._entries

    def parts(self) -> list[str]:
        return [entry.filename for key, entry in self._entries.items() if key not in self._removed]

    def document(self, part: str, list_name: str = "", read: Callable[[Element], None] = lambda batch: None) -> XmlPart:
        """An XML part, parsed once. See `XmlPart` for one that may be long."""
        key = _key(part)
        if key not in self._documents:
            with reading(part):
                self._documents[key] = XmlPart(self._read(self._entries[key]), list_name, read)
        return self._documents[key]

    def tree(self, part: str) -> Element:
        return self.document(part).root

    def relations(self, part: str) -> list[Relation]:
        """What `part` links to; "" stands for the package itself."""
        if _relations_of(part) not in self:
            return []
        found = []
        for link in children(self.tree(_relations_of(part)), "Relationship"):
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", posixpath.dirname(part), target)).lstrip("/")
            found.append(Relation(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target))
        return found

    def related(self, part: str, kind: str) -> list[str]:
        """The parts of one kind that `part` links to."""
        return [link.target for link in self.relations(part) if link.kind == kind]

    def remove(self, owner: str, relation: Relation) -> None:
        """Take a part out, with the link that `owner` has to it, its own links and its content type."""
        self._removed |= {_key(relation.target), _key(_relations_of(relation.target))}
        self._drop(_relations_of(owner), "Id", relation.id)
        self._drop(_CONTENT_TYPES, "PartName", f"/{relation.target}")

    def save(self) -> bytes:
        """The package with its changes; the very bytes that were opened if there are none."""
        changed = {key: document for key, document in self._documents.items() if document.changed}
        if not changed and not self._removed:
            return self._data
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for key, entry in self._entries.items():
                if key in self._removed:
                    continue
                with reading(entry.filename):
                    content = changed[key].xml() if key in changed else self._read(entry)
                # A photo hardly shrinks, and packing it again would take longer than all else.
                shrinks = key in changed or entry.compress_size < 0.9 * entry.file_size
                method = zipfile.ZIP_DEFLATED if shrinks else zipfile.ZIP_STORED
                new = zipfile.ZipInfo(entry.filename, entry.date_time)  # without the old zip file's extras
                new.create_system, new.external_attr = entry.create_system, entry.external_attr
                archive.writestr(new, content, method, compresslevel=1)
        return buffer.getvalue()

    def _read(self, entry: zipfile.ZipInfo) -> bytes:
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("zipfile unpacks other methods without bound, and no spreadsheet writes them")
        with self._zip.open(entry) as stream:
            return stream.read(entry.file_size + 1)  # bounded, even where the stated size is a lie

    def _drop(self, part: str, attribute: str, value: str) -> None:
        document = self.document(part)
        document.root[:] = [entry for entry in document.root if _key(entry.get(attribute, "")) != _key(value)]
        document.changed = True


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
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from None
        raise InputError(_DAMAGED.format(part=part)) from None
    except (LookupError, ValueError, EOFError, RuntimeError, struct.error, zipfile.BadZipFile, zlib.error):
        raise InputError(_DAMAGED.format(part=part)) from None


@lru_cache(maxsize=1024)
def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lower()


def _relations_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
