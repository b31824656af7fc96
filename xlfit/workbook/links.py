"""Calls that point at somebody's copy of the add-in get their bare names back, and the dead links go."""

import re
from collections.abc import Callable

from xlfit.registry import functions
from xlfit.workbook.book import Book
from xlfit.workbook.markup import PREFIX, attributes, element, elements

_QUOTE, _APOSTROPHE = '(?:"|&quot;)', "(?:'|&apos;)"
_STRING = rf"{_QUOTE}.*?{_QUOTE}"
_QUOTED = rf"(?:{_APOSTROPHE}.*?{_APOSTROPHE})++"
# A book or path before "!", then dotted or underscored words: [1]!, 'C:\x.xlam'!, _xll., _xldudf_, ORG.XLFIT.….
_CALL = re.compile(
    rf"(?<![\w.])(?:(?:{_QUOTED}|\[(?P<link>\d+)]|[\w.]++)!)?(?:[\w.]*?\.|_xl\w*?_)?(?P<name>LSQ_\w+)(?=\()"
    rf"|{_STRING}|{_QUOTED}",
    re.IGNORECASE | re.DOTALL,
)
_LINK = re.compile(rf"{_STRING}|(?<![\w\]])\[(?P<link>\d+)](?=[\w.:]*!|[^\[\]]*?{_APOSTROPHE}!)", re.S)
# Formulas stand in cells, names, tables, charts, validations and conditional formats; macros in attributes.
_FORMULAS = re.compile(
    rf"(<{PREFIX}(?:f|formula[12]?|definedName|calculatedColumnFormula|totalsRowFormula)(?:\s[^>]*)?(?<!/)>)([^<]+)"
    r'|(\s(?:macro|link|textlink|fmlaLink)=")([^"]+)'
)
_PREFIXED = re.compile(r"[!._]lsq_")
_ADD_IN = re.compile(r"(?:^|[/\\])xlfit[^/\\]*\.xlam?$", re.IGNORECASE)


def bare_names(formula: str) -> str:
    """The formula with every prefix of an LSQ_ call removed."""
    return _CALL.sub(_bare, formula)


def _bare(match: re.Match[str]) -> str:
    name = (match["name"] or "").upper()
    return name if name in functions() and match["name"] != match[0] else match[0]


def mend_links(book: Book) -> None:
    """Write bare names throughout the package, then remove the add-in's links that nothing uses any more."""
    package = book.package
    targets = {link.id: link for link in package.relations(book.part) if link.kind == "externalLink"}
    ids = [link.get("id", "") for link, _ in elements("externalReference", package.text(book.part))]
    texts = [formula.text for sheet in book.sheets.values() for formula in sheet.formulas.values()]
    if not ids and not _PREFIXED.search("\n".join(texts + [name.text for name in book.names]).lower()):
        return
    called: set[int] = set()
    used: set[int] = set()

    def strip(formula: str) -> str:
        called.update(int(call["link"]) for call in _CALL.finditer(formula) if call["link"])
        formula = bare_names(formula)
        used.update(int(link["link"]) for link in _LINK.finditer(formula) if link["link"])
        return formula

    _change_formulas(book, strip)
    dead = {
        number: targets[id]
        for number, id in enumerate(ids, 1)
        if id in targets and number not in used
        if number in called or any(_ADD_IN.search(to.target) for to in package.relations(targets[id].target))
    }
    if not dead:
        return

    def renumber(link: re.Match[str]) -> str:  # a formula names a link by its place in the list
        return f"[{int(link['link']) - sum(gone < int(link['link']) for gone in dead)}]" if link["link"] else link[0]

    def unlisted(entry: re.Match[str]) -> str:
        return "" if targets.get(attributes(entry["attributes"]).get("id", "")) in dead.values() else entry[0]

    _change_formulas(book, lambda formula: _LINK.sub(renumber, formula))
    xml = package.text(book.part)
    if len(dead) == len(ids):
        package.write(book.part, element("externalReferences").sub("", xml))
    else:
        package.write(book.part, element("externalReference").sub(unlisted, xml))
    for link in dead.values():
        package.remove(book.part, link)


def _change_formulas(book: Book, change: Callable[[str], str]) -> None:
    def changed(match: re.Match[str]) -> str:
        return (match[1] or match[3]) + change(match[2] or match[4])

    for part in book.package.parts():
        if part == book.part or re.search(r"(?:sheets|tables|charts|drawings|ctrlProps)/[^/]+\.xml$", part):
            book.package.write(part, _FORMULAS.sub(changed, book.package.text(part)))
