"""Calls that point at somebody's copy of the add-in get their bare names back, and the dead links go."""

import re
from bisect import bisect_left
from collections.abc import Callable

from xlfit.registry import functions
from xlfit.workbook.book import Book
from xlfit.workbook.markup import Element, children, relation_id

# These patterns read the text of a formula. Strings and quoted names match too, so that what is in them is passed over.
_STRING, _QUOTED = '"[^"]*"', "(?:'[^']*')+"
_CALL = re.compile(
    rf"""
    (?<![\w.])
    (?: (?: {_QUOTED} | \[(?P<link>\d+)] | [\w.]+ ) ! )?  # a book: 'C:\x.xlam'!, [1]!, xlfit.xlam!
    (?: [\w.]*?\. | _xl\w*?_ )?                           # a prefix: _xll., ORG.XLFIT.FUNCTIONS., _xldudf_
    (?P<name>LSQ_\w+) (?=\()
    | {_STRING} | {_QUOTED}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LINK = re.compile(rf"{_STRING}|(?<![\w\]])\[(?P<link>\d+)](?=[\w.:]*!|[^\[\]]*?'!)")  # [2]Data!A1, '[2]My data'!A1
_PREFIXED = re.compile(rb"lsq_(?<=[!._]lsq_)")  # a pattern that begins with letters is searched for far faster
_ADD_IN = re.compile(r"(?:^|[/\\])xlfit[^/\\]*\.xlam?$", re.IGNORECASE)

# Formulas stand in cells, names, tables, charts, validations and conditional formats; shapes have theirs in attributes.
_FOLDERS_WITH_FORMULAS = re.compile(r"(?:sheets|tables|charts|drawings|ctrlProps)/[^/]+\.xml$")
_FORMULA_ELEMENTS = (
    "f",
    "formula",
    "formula1",
    "formula2",
    "definedName",
    "calculatedColumnFormula",
    "totalsRowFormula",
)
_FORMULA_ATTRIBUTES = ("macro", "link", "textlink", "fmlaLink")


def bare_names(formula: str) -> str:
    """The formula with every prefix of an LSQ_ call removed."""
    return _CALL.sub(_bare, formula)


def _bare(match: re.Match[str]) -> str:
    name = (match["name"] or "").upper()
    return name if name in functions() and match["name"] != match[0] else match[0]


def mend_links(book: Book) -> None:
    """Write bare names throughout the package, then remove the add-in's links that nothing uses any more."""
    workbook = book.package.document(book.part)
    # A formula names a link by its place in this list, counted from 1, so those after a dead one get new numbers.
    listed = children(workbook.root, "externalReferences", "externalReference")
    texts = [formula.text for sheet in book.sheets.values() for formula in sheet.formulas.values()]
    all_text = "\n".join(texts + [name.text for name in book.names]).encode(errors="replace").lower()
    if not listed and not _PREFIXED.search(all_text):
        return
    called: set[str] = set()
    still_used: set[str] = set()

    def make_bare(formula: str) -> str:
        called.update(match["link"] for match in _CALL.finditer(formula))
        still_used.update(match["link"] for match in _LINK.finditer(bare_names(formula)))
        return bare_names(formula)

    def renumbered(match: re.Match[str]) -> str:
        return f"[{int(match['link']) - bisect_left(dead, int(match['link']))}]" if match["link"] else match[0]

    _change_formulas(book, make_bare)
    links = {link.id: link for link in book.package.relations(book.part) if link.kind == "externalLink"}
    dead: list[int] = []
    for number, entry in enumerate(listed, 1):
        link = links.get(relation_id(entry))
        if link is None or str(number) in still_used:
            continue
        if str(number) in called or any(_ADD_IN.search(file.target) for file in book.package.relations(link.target)):
            dead.append(number)
            book.package.remove(book.part, link)
    if dead:
        _change_formulas(book, lambda formula: _LINK.sub(renumbered, formula))
        for references in children(workbook.root, "externalReferences"):
            references[:] = [entry for number, entry in enumerate(listed, 1) if number not in dead]
            if len(references) == 0:
                workbook.root.remove(references)
        workbook.changed = True


def _change_formulas(book: Book, change: Callable[[str], str]) -> None:
    def change_tree(root: Element) -> bool:
        changed = False
        for element in root.iter(*(f"{{*}}{name}" for name in _FORMULA_ELEMENTS)):
            if element.text and (new := change(element.text)) != element.text:
                element.text, changed = new, True
        for name in _FORMULA_ATTRIBUTES:
            for element in root.xpath(f".//*[@{name}]"):
                if (new := change(element.attrib[name])) != element.attrib[name]:
                    element.attrib[name], changed = new, True
        return changed

    parts = [book.part, *(sheet.part for sheet in book.sheets.values())]
    parts += filter(_FOLDERS_WITH_FORMULAS.search, book.package.parts())
    for document in {book.package.document(part) for part in parts}:
        document.edit(change_tree)
