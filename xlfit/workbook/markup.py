"""The XML of one part of a package, read and written with lxml. Entities and the network are off."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from lxml import etree

from xlfit.workbook import limits

Element: TypeAlias = etree._Element

# Without comments and processing instructions, the text of an element is all in one piece.
_PARSING: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "load_dtd": False,
    "remove_comments": True,
    "remove_pis": True,
    "collect_ids": False,
}
_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
_BATCH_BYTES = 250_000
_LONG = 2_000_000  # bytes; a shorter part is quicker to keep whole

# Cell text spells a character that XML cannot hold as _x000D_, and so must protect such a spelling itself.
_SPELLED = re.compile("_x([0-9A-Fa-f]{4})_")
_TO_SPELL = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class XmlPart:
    """A parsed part. Whoever edits it sets `changed`, and only then is it written again.

    A tree takes over ten times the memory of its XML. So the children of the element `list_name`, such as the rows of a
    sheet, are parsed in batches, and `read` gets each in turn. The last batch stays in the tree, and the earlier ones
    are set aside as XML.
    """

    def __init__(self, xml: bytes, list_name: str = "", read: Callable[[Element], None] = lambda batch: None) -> None:
        self.changed = False
        self._set_aside: list[bytes] = []
        parser = etree.XMLParser(**_PARSING)
        self.root = _checked(self._in_batches(xml, list_name, read) if len(xml) > _LONG else etree.XML(xml, parser))
        self._items = next(self.root.iter(f"{{*}}{list_name}"), None) if list_name else None
        if self._items is not None:
            read(_without_alternatives(self._items))

    def _in_batches(self, xml: bytes, list_name: str, read: Callable[[Element], None]) -> Element:
        """The root. After each piece that the parser is fed, the finished items are taken out of the list."""
        parser = etree.XMLPullParser(["start"] if list_name else [], tag=f"{{*}}{list_name or '*'}", **_PARSING)
        items, nodes = None, 0
        for start in range(0, len(xml), _BATCH_BYTES):
            parser.feed(piece := xml[start : start + _BATCH_BYTES])
            if items is None:
                items = next((_checked(element) for _, element in parser.read_events()), None)
            if items is not None and len(items) > 1:
                batch = items.makeelement(items.tag, nsmap=items.nsmap)
                batch.extend(items[:-1])  # the parser may still be inside the last one
                read(_without_alternatives(batch))
                self._set_aside.append(_serialised(batch))
            else:
                nodes += piece.count(b"<") + piece.count(b"=")  # no fewer than its elements and attributes
                limits.NODES.check(nodes)
        return parser.close()

    def batch(self, index: int) -> Element:
        """A batch of the long list, numbered in the order in which they were read. After editing it, call `keep`."""
        if index == len(self._set_aside) and self._items is not None:
            return self._items
        return etree.XML(self._set_aside[index])

    def keep(self, index: int, batch: Element) -> None:
        if index < len(self._set_aside):
            self._set_aside[index] = _serialised(batch)
        self.changed = True

    def edit(self, change: Callable[[Element], bool]) -> None:
        """Apply `change` to the tree and to each batch outside it. It returns whether it changed anything."""
        self.changed |= change(self.root)
        for index in range(len(self._set_aside)):
            batch = self.batch(index)
            if change(batch):
                self.keep(index, batch)

    def xml(self) -> bytes:
        if self._items is None or not self._set_aside:
            return _DECLARATION + _serialised(self.root)
        self._items.insert(0, etree.Comment("batches"))  # the only comment, since parsing drops them
        before, after = _serialised(self.root).split(b"<!--batches-->")
        del self._items[0]
        children = (batch[batch.index(b">") + 1 : batch.rindex(b"<")] for batch in self._set_aside)
        return b"".join([_DECLARATION, before, *children, after])


def _checked(element: Element) -> Element:
    if element.getroottree().docinfo.doctype:
        raise ValueError("the format forbids a document type, whose entities could swell without bound")
    return element


def _serialised(element: Element) -> bytes:
    return etree.tostring(element, encoding="UTF-8", xml_declaration=False)


def _without_alternatives(batch: Element) -> Element:
    """Of content that is offered in several forms, keep the one that needs no extension (ECMA-376, part 3)."""
    etree.strip_elements(batch, f"{_COMPATIBILITY}Choice")
    etree.strip_tags(batch, f"{_COMPATIBILITY}*")
    return batch


def namespace(element: Element) -> str:
    """The `{…}` that its name starts with. Strict and ordinary workbooks use the same names in different namespaces."""
    name = str(element.tag)
    return name[: name.find("}") + 1]


def children(parent: Element, *path: str) -> list[Element]:
    """The elements at a path of names below `parent`, all in its own namespace."""
    own, found = namespace(parent), [parent]
    for name in path:
        found = [below for element in found for below in element.iterchildren(own + name)]
    return found


def add_child(parent: Element, name: str, text: str | None = None, /, **attributes: str) -> Element:
    element = etree.SubElement(parent, namespace(parent) + name, attributes)
    element.text = text
    return element


def ensure_child(parent: Element, name: str, after: tuple[str, ...]) -> Element:
    """The child of this name. A new one goes behind those named in `after`, since the format fixes their order."""
    if not children(parent, name):
        places = [parent.index(element) for earlier in after for element in children(parent, earlier)]
        parent.insert(max(places, default=-1) + 1, add_child(parent, name))
    return children(parent, name)[0]


def relation_id(element: Element) -> str:
    """Its attribute `r:id`, which names one of the part's relationships."""
    return next((value for name, value in element.items() if name.endswith("/relationships}id")), "")


def is_true(value: str | None) -> bool:
    return value is not None and value.strip() in ("1", "true")


def read_text(stored: str) -> str:
    """Text as a cell shows it (the type ST_Xstring of ECMA-376)."""
    if "_x" not in stored:
        return stored
    return _SPELLED.sub(lambda match: chr(int(match[1], 16)), stored)


def write_text(text: str) -> str:
    return _TO_SPELL.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def rich_text(string: Element, own: str) -> str:
    """The text of a shared or inline string in the namespace `own`, without its phonetic guide."""
    text = ""
    for piece in string:
        if piece.tag == f"{own}t":
            text += read_text(piece.text or "")
        elif piece.tag == f"{own}r":
            text += rich_text(piece, own)
    return text
