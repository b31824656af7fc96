"""Turning the bytes of a user's file into text. Tables, lab files, profiles and rosters all come through here."""

import re

from xlfit.errors import InputError
from xlfit.text import Text

# What Excel, WPS and Notepad save on Chinese and Western Windows. GB18030 includes GBK. A file of numbers has few
# letters to judge by, so a longer list would bring wrong guesses.
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_PADDING = re.compile(rb"\x00(?:\x00{3}|\x00{0,2}(?=\r\n|\n[^\x00]))")  # an instrument's NULs, which UTF-16 never has

_NOT_TEXT = Text("The file is not {encoding} text.", "文件不是 {encoding} 文本。")
_NO_SUCH_ENCODING = Text("--encoding {encoding} is not a known encoding.", "--encoding {encoding} 不是已知的编码。")


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text in `data`, without a byte-order mark. Unless `encoding` names the encoding, chardet finds it."""
    if encoding is None:
        import chardet  # only a text file pays for loading it

        found = chardet.detect(_PADDING.sub(b"", data), include_encodings=_CANDIDATES, max_bytes=len(data) + 1)
        encoding = found["encoding"] or "utf-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(_NOT_TEXT.format(encoding=encoding)) from None
    except LookupError:
        raise InputError(_NO_SUCH_ENCODING.format(encoding=encoding)) from None
