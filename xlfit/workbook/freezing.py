"""Freezing: formulas become plain values, so that a reader needs no add-in.

A formula that stayed live on top of a frozen one would follow some of its inputs and not others, and so show a wrong
number. Whatever rests on a frozen cell is therefore frozen too.
"""

import json
from contextlib import suppress
from itertools import count

from xlfit.errors import InputError
from xlfit.text import Lang, Text
from xlfit.workbook.address import Position, cell_name
from xlfit.workbook.book import Book
from xlfit.workbook.engine.evaluation import Evaluation
from xlfit.workbook.markup import add_child, children, ensure_child
from xlfit.workbook.patch import Edit, cells_to_edit, patch_sheet, set_formulas
from xlfit.workbook.sheet import CellFormula, StoredSheet, Value

_HALF_LIVE = Text(
    "It cannot be frozen: {cell} may rest on an LSQ_ function, but cannot be computed. {reason} "
    "Change that formula, or type its value in.",
    "无法冻结：{cell} 可能依赖 LSQ_ 函数的结果，但它本身无法计算。{reason}请修改该公式，或直接填入数值。",
)

_FROZEN = "xlfit_frozen"  # the defined name of the cell with the notice

_NOTICE = Text(
    "Frozen copy: its numbers no longer follow the readings. To change a reading, use the original workbook.",
    "已冻结的副本：各数值不再随测量数据更新。如需修改数据，请使用原工作簿。",
)
_NOTICE_HEIGHT = "16"  # points
_NOTICE_FONT = {"b": {}, "sz": {"val": "10"}, "color": {"rgb": "FFB02418"}, "rFont": {"val": "Calibri"}}


def freeze_book(book: Book, result: Evaluation) -> None:
    """Freeze the cells that call LSQ_ functions, all of a lab report's formulas, and the cells that rest on those.

    The computed values must have been stored. Raises InputError if a cell that needs freezing has no value to keep.
    """
    frozen = set(result.from_lsq)
    if not frozen:
        return
    # A lab report has a stamp on its hidden sheet, and a page that the student sees.
    stamp, page = book.area("xlfit_report"), book.area("student_name") or book.area("data")
    if stamp and page:
        frozen |= {(sheet, position) for sheet, position in result.values if sheet in (stamp.sheet, page.sheet)}
    frozen = result.readers_of(frozen)
    for (name, position), reason in result.skipped.items():
        if (name, position) in frozen:
            raise InputError(_HALF_LIVE.format(cell=f"{name}!{cell_name(*position)}", reason=reason))

    for name, sheet in book.sheets.items():
        positions = {position for own, position in frozen if own == name}
        # The text of a shared formula stands in its first cell only, so those that stay need a text of their own.
        orphans = {at: f for at, f in sheet.formulas.items() if f.origin in positions and at not in positions}
        set_formulas(sheet, {at: _own_text(formula, at) for at, formula in orphans.items()})
        patch_sheet(sheet, {at: Edit(sheet.values.get(at), frozen=True) for at in sorted(positions)})
    # Excel calls a workbook damaged whose calculation chain lists a cell with no formula, and needs no chain.
    for link in book.package.relations(book.part):
        if link.kind == "calcChain":
            book.package.remove(book.part, link)
    if stamp and page:
        _mark_as_frozen(book, book.sheets[page.sheet], _language(book.grid(stamp.resized(1, 1))[0][0]))


def _own_text(formula: CellFormula, position: Position) -> str:
    """The formula as it reads in this cell."""
    from openpyxl.formula.translate import Translator  # slow to load, and seldom needed

    moved = Translator(f"={formula.text}", cell_name(*formula.origin)).translate_formula(cell_name(*position))
    return str(moved).removeprefix("=")


def _language(stamp: Value) -> Lang:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if json.loads(str(stamp))["lang"] == "zh":
            return "zh"
    return "en"


def _mark_as_frozen(book: Book, sheet: StoredSheet, lang: Lang) -> None:
    """A frozen lab report says that it is frozen, and none of its cells can be typed in."""
    for styles in map(book.package.document, book.package.related(book.part, "styles")):
        for protection in children(styles.root, "cellXfs", "xf", "protection"):
            protection.set("locked", "1")
        styles.changed = True
    if not book.area(_FROZEN):
        _write_notice(book, sheet, _NOTICE[lang])
    # Locked cells are kept from typing only on a protected sheet. There is no password, as in the live report.
    protection = ensure_child(sheet.document.root, "sheetProtection", after=("sheetData", "sheetCalcPr"))
    for forbidden in ("sheet", "insertRows", "deleteRows"):
        protection.set(forbidden, "1")
    sheet.document.changed = True


def _write_notice(book: Book, sheet: StoredSheet, notice: str) -> None:
    """It goes in the first empty row, which is the gap under the title."""
    used = {row for row, _ in sheet.values} | sheet.hidden_rows
    used.update(row for area in sheet.merged() for row in range(area.top, area.bottom + 1))
    row = next(row for row in count(2) if row not in used)
    patch_sheet(sheet, {(row, 1): Edit(notice, frozen=True)})
    for _, cell in cells_to_edit(sheet, [(row, 1)]):
        cell.set("s", "0")  # the plain style, whose text runs on into the next cells
        for string in children(cell, "is"):
            run = add_child(string, "r")
            font = add_child(run, "rPr")
            for name, attributes in _NOTICE_FONT.items():
                add_child(font, name, None, **attributes)
            run.extend(children(string, "t"))
        for row_element in cell.iterancestors("{*}row"):
            row_element.attrib.update({"ht": _NOTICE_HEIGHT, "customHeight": "1"})

    workbook = book.package.document(book.part)
    quoted = sheet.name.replace("'", "''")
    for names in children(workbook.root, "definedNames"):
        add_child(names, "definedName", f"'{quoted}'!$A${row}", name=_FROZEN)
    workbook.changed = True
