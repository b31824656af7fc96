"""The XML of one part of a package, read and written with lxml. Entities and the network are off."""

import re
from collections.abc import Callable, Iterator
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
_FEWEST_BATCHES = 8  # a shorter part is quicker to keep whole

# Cell text spells a character that XML cannot hold as _x000D_, and so must protect such a spelling itself.
_SPELLED = re.compile("_x([0-9A-Fa-f]{4})_")
_TO_SPELL = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class XmlPart:
    """A parsed part. Whoever edits it sets `changed`, and only then is it written again.

    A tree takes over ten times the memory of its XML. So the items of a long list, such as the rows of a sheet, are
    parsed in batches. The last batch stays in the tree, and the earlier ones are set aside as XML.
    """

    def __init__(self, root: Element, items: Element | None = None, set_aside: list[bytes] | None = None) -> None:
        self.root = root
        self.changed = False
        self._items = items
        self._set_aside = set_aside or []

    @classmethod
    def whole(cls, xml: bytes) -> "XmlPart":
        if len(xml) > limits.MOST_NODES:
            limits.check_nodes(_most_nodes(xml))
        return cls(_parsed(xml))

    @classmethod
    def in_batches(cls, xml: bytes, list_name: str, read: Callable[[Element], None]) -> "XmlPart":
        """Parse a part in which the element `list_name` may be long. `read` gets each batch of its children in turn."""
        set_aside = []
        if len(xml) <= _FEWEST_BATCHES * _BATCH_BYTES:
            root = _parsed(xml)
        else:
            parser = etree.XMLPullParser(["start"], tag=f"{{*}}{list_name}", **_PARSING)
            for batch in _finished_batches(parser, xml):
                read(_without_alternatives(batch))
                set_aside.append(_serialised(batch))
            root = _checked(parser.close())
        items = next(root.iter(f"{{*}}{list_name}"), None)
        if items is not None:
            read(_without_alternatives(items))
        return cls(root, items, set_aside)

    def batch(self, index: int) -> Element:
        """A batch of the long list, numbered in the order in which they were read. After editing it, call `keep`."""
        if index == len(self._set_aside) and self._items is not None:
            return self._items
        return _parsed(self._set_aside[index])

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


def _parsed(xml: bytes) -> Element:
    return _checked(etree.fromstring(xml, etree.XMLParser(**_PARSING)))


def _checked(element: Element) -> Element:
    if element.getroottree().docinfo.doctype:
        raise ValueError("the format forbids a document type, whose entities could swell without bound")
    return element


def _serialised(element: Element) -> bytes:
    return etree.tostring(element, encoding="UTF-8", xml_declaration=False)


def _most_nodes(xml: bytes) -> int:
    """An upper bound on the elements and attributes, known before they take any memory."""
    return xml.count(b"<") + xml.count(b"=")


def _finished_batches(parser: "etree.XMLPullParser[Element]", xml: bytes) -> Iterator[Element]:
    """Feed the parser. After each piece, take the finished items out of the list whose start it has reported."""
    items, nodes = None, 0
    for start in range(0, len(xml), _BATCH_BYTES):
        piece = xml[start : start + _BATCH_BYTES]
        parser.feed(piece)
        for _, element in parser.read_events():
            if items is None:
                items = _checked(element)
        if items is not None and len(items) > 1:
            batch = items.makeelement(items.tag, nsmap=items.nsmap)
            batch.extend(items[:-1])  # the parser may still be inside the last one
            yield batch
        else:
            nodes += _most_nodes(piece)
            limits.check_nodes(nodes)


def _without_alternatives(batch: Element) -> Element:
    """Of content that is offered in several forms, keep the one that needs no extension (ECMA-376, part 3)."""
    for offer in list(batch.iter(f"{_COMPATIBILITY}AlternateContent")):
        understood = namespace(batch).strip("{}")
        chosen = [
            form
            for form in offer
            if all(form.nsmap.get(need) == understood for need in form.get("Requires", "").split())
        ]
        offer[:] = chosen[:1]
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


def child(parent: Element, *path: str) -> Element | None:
    return next(iter(children(parent, *path)), None)


def add_child(parent: Element, name: str, text: str | None = None, /, **attributes: str) -> Element:
    element = etree.SubElement(parent, namespace(parent) + name, attributes)
    element.text = text
    return element


def ensure_child(parent: Element, name: str, after: tuple[str, ...]) -> Element:
    """The child of this name. A new one goes behind those named in `after`, since the format fixes their order."""
    found = child(parent, name)
    if found is None:
        places = [parent.index(element) for earlier in after for element in children(parent, earlier)]
        found = add_child(parent, name)
        parent.insert(max(places, default=-1) + 1, found)
    return found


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


def set_text(element: Element, text: str) -> None:
    """Store a cell's text in an element, with the spaces at its ends."""
    element.text = write_text(text)
    if text != text.strip():
        element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def rich_text(string: Element, own: str) -> str:
    """The text of a shared or inline string in the namespace `own`, without its phonetic guide."""
    text = ""
    for piece in string:
        if piece.tag == f"{own}t":
            text += read_text(piece.text or "")
        elif piece.tag == f"{own}r":
            text += rich_text(piece, own)
    return text
