"""XML as text. Parts are read and patched with patterns, so that whatever is not changed stays as it was written."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache

PREFIX = r"(?:[\w.-]++:)?"  # any tag may carry a namespace prefix

_ATTRIBUTE = re.compile(rf"""\s{PREFIX}([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_ENTITY = re.compile(r"&(#?\w+);")
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
# Cell text spells a character that XML cannot hold as _x000D_, and so must protect such a spelling itself.
_SPELLED = re.compile("_x([0-9A-Fa-f]{4})_")
_TO_SPELL = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@cache
def element(name: str) -> re.Pattern[str]:
    """Matches an element that does not nest, with the groups `prefix`, `attributes` and `body` (None if empty)."""
    attributes = r"""(?P<attributes>(?:\s(?:[^>"'/]++|"[^"]*+"|'[^']*+')*+)?)"""
    return re.compile(
        rf"<(?P<prefix>{PREFIX})(?P<name>{name}){attributes}(?:/>|>(?P<body>[^<]*+.*?)</\1\2\s*>)", re.DOTALL
    )


def elements(name: str, xml: str) -> Iterator[tuple[Mapping[str, str], str]]:
    """The attributes and the raw body of each element of this name."""
    if name in xml:
        for match in element(name).finditer(xml):
            yield attributes(match["attributes"]), match["body"] or ""


@lru_cache(maxsize=1024)
def attributes(text: str) -> Mapping[str, str]:
    """Attributes by their names without prefix."""
    return {name: unescape(double or single) for name, double, single in _ATTRIBUTE.findall(text)}


def with_attribute(text: str, name: str, value: str | None) -> str:
    """The attributes in `text` with one of them set, or removed by None."""
    new = "" if value is None else f' {name}="{value}"'
    changed, found = _attribute(name).subn(new, text, count=1)
    return changed if found else text.rstrip() + new


@cache
def _attribute(name: str) -> re.Pattern[str]:
    return re.compile(rf"""\s+{name}\s*=\s*(?:"[^"]*"|'[^']*')""")


def is_true(value: str | None) -> bool:
    return value in ("1", "true")


def unescape(text: str) -> str:
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return _NAMED.get(name) or chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def read_text(raw: str) -> str:
    """The text of a cell from its XML."""
    text = unescape(raw.replace("\r\n", "\n"))
    return _SPELLED.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def write_text(text: str) -> str:
    return escape(_TO_SPELL.sub(lambda match: f"_x{ord(match[0]):04X}_", text))
