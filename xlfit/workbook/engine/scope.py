"""What references mean in one workbook."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import formualizer as fz

from xlfit.workbook.address import LAST_COLUMN, LAST_ROW, Area, Position, parse_area, split_sheet
from xlfit.workbook.book import DefinedName, SheetTable
from xlfit.workbook.engine import refusals
from xlfit.workbook.engine.refusals import Refusal
from xlfit.workbook.sheet import CellFormula

_STRUCTURED = re.compile(r"([^\[]*)\[(.*)]", re.DOTALL)
_ITEM = re.compile(r"\[((?:'.|[^\[\]'])*)]", re.DOTALL)
_LEADS_ANYWHERE = re.compile(r'[^"\[]*(:[^\[]*|INDIRECT|OFFSET)', re.IGNORECASE)
_OTHER_BOOK = re.compile(r"\[(?!0]).*]|\.xl\w+$|[/\\]", re.IGNORECASE)


def _heading(spelled: str) -> str:
    """A line break in a table's heading is stored as LF, CR LF or `_x000a_`, and not alike in table and formula."""
    return re.sub(r"(\r|_x000d_)?(\n|_x000a_)", "\n", spelled.casefold())


@dataclass(eq=False)
class Scope:
    """All that a formula's meaning depends on, so that the workbooks of a class can share one scope.

    Whole columns and rows are cut to `extent`, just beyond the last cell. `spills` are what dynamic arrays fill now.
    """

    sheets: tuple[str, ...]
    names: tuple[DefinedName, ...]
    tables: tuple[SheetTable, ...]
    spills: frozenset[Area] = frozenset()
    extent: Position = (1, 1)

    def __post_init__(self) -> None:
        self._sheet_places = {name.casefold(): place for place, name in enumerate(self.sheets)}
        self._texts = {(name.sheet, name.name.casefold()): name.text for name in self.names}
        self.spill_at = {area[:3]: area for area in self.spills}  # by the sheet, row and column of their formulas
        self.longer_extent = self.extent[0] + min(self.extent[0], 10_000), 2 * self.extent[1]

    def cut(self, area: Area, longer: bool = False) -> Area:
        """Whole columns or rows, and ranges nearly as long, end where the workbook's cells do.

        That makes A:A and B2:B1048576 equally long, which they are not. So the `longer` cut, against which a result is
        checked, goes about twice as far and gives ranges of unequal size unequal lengths.
        """
        height, width = area.shape
        if height <= 1_000_000 and width <= 16_000:
            return area
        rows, columns = self.longer_extent if longer else self.extent
        if longer:
            rows, columns = rows + LAST_ROW - height, columns + LAST_COLUMN - width
        if height > 1_000_000:
            area = area._replace(bottom=min(area.bottom, area.top + rows - 1))
        if width > 16_000:
            area = area._replace(right=min(area.right, area.left + columns - 1))
        return area

    def is_cut(self, shape: tuple[int, int]) -> bool:
        """Whether an array is as long as the whole columns or rows that were cut short."""
        return shape[0] == self.extent[0] or shape[1] == self.extent[1]

    def resolve(self, reference: str, cell: Area, shift: Position = (0, 0)) -> list[Area] | str:
        """The cells meant by a reference in `cell` (an area for each sheet), or the formula of a defined name.

        An empty list stands for the row of a table that `cell` is not in.
        """
        if area := parse_area(cell.sheet, reference, shift):
            return [area]
        sheet, ref = split_sheet(reference)
        if sheet is not None and _OTHER_BOOK.search(sheet) and sheet.casefold() not in self._sheet_places:
            raise Refusal(refusals.OUTSIDE, name=reference)
        sheets = [cell.sheet] if sheet is None or sheet == "[0]" else self._sheets(sheet)
        if area := parse_area(sheets[0], ref, shift):
            return [Area(name, *area[1:]) for name in sheets]
        for owner in (sheets[0], None):
            if (text := self._texts.get((owner, ref.casefold()))) is not None:
                return text
        if re.match(r"\[[1-9]\d*]!", reference):  # a table of another workbook
            raise Refusal(refusals.OUTSIDE, name=reference)
        return self._structured(ref, cell)

    def area(self, reference: str, cell: Area, shift: Position = (0, 0)) -> Area | None:
        """The cells of a range, of a table's column or of a name for fixed cells; None for any other name."""
        found = self.resolve(reference.strip(), cell, shift)
        if isinstance(found, str) and "(" not in found and ("$" in found or "[" in found):
            with suppress(Refusal):
                found = self.resolve(found, cell)
        return found[0] if isinstance(found, list) and len(found) == 1 else None

    def mentioned(self, formula: CellFormula, cell: Area) -> Iterator[Area]:
        """The cells that a formula may read, found from its text alone. In doubt, that is all of them."""
        everything = [Area(name, 1, 1, LAST_ROW, LAST_COLUMN) for name in self.sheets]
        if formula.kind == "table":  # a what-if table repeats the formulas in its margins
            yield cell._replace(top=cell.top - 1, left=cell.left - 1)
        texts = [(formula.text, (cell.top - formula.origin[0], cell.left - formula.origin[1]))]
        for text, shift in texts:  # the list grows by the formulas of the names that they use
            try:
                words = [token.value.removesuffix("(") for token in fz.tokenize(f"={text}").tokens()]
            except fz.TokenizerError:
                words = [":"]
            for word in words:
                try:
                    found = self.resolve(word, cell, shift)
                except Refusal:
                    found = everything if _LEADS_ANYWHERE.fullmatch(word) else []
                if not isinstance(found, str):
                    yield from found
                elif (name := (found, (cell.top - 1, cell.left - 1))) not in texts:
                    texts.append(name)

    def _sheets(self, names: str) -> list[str]:
        """The sheet with this name, or all the sheets of `First:Last`."""
        try:
            places = [self._sheet_places[name.casefold()] for name in names.split(":")]
        except KeyError:
            raise Refusal(refusals.UNKNOWN_NAME, name=names) from None
        return list(self.sheets[min(places) : max(places) + 1])

    def _structured(self, reference: str, cell: Area) -> list[Area]:
        """`Table[Column]`, `Table[[#This Row],[A]:[B]]`, `[@Column]` and their like."""
        match = _STRUCTURED.fullmatch(reference)
        name, inner = match.groups() if match else (reference, "")
        for table in self.tables:
            area = table.area
            if table.name.casefold() == name.casefold() if name else area.overlap(cell):
                break
        else:
            raise Refusal(refusals.UNKNOWN_NAME, name=name or reference)
        items = ["#this row"] if inner.startswith("@") else []
        inner = inner.removeprefix("@")
        items += _ITEM.findall(inner) if inner.lstrip().startswith("[") else [inner] if inner else []

        first, last = area.top + table.header_rows, area.bottom - table.total_rows
        bands = {
            "#all": (area.top, area.bottom),
            "#data": (first, last),
            "#headers": (area.top, first - 1),
            "#totals": (last + 1, area.bottom),
            "#this row": (max(first, cell.top), min(last, cell.top)),
        }
        headings = list(map(_heading, table.columns))
        rows = [bands[item.lower()] for item in items if item.lower() in bands] or [bands["#data"]]
        wanted = [_heading(re.sub("'(.)", r"\1", item)) for item in items if item.lower() not in bands]
        top, bottom = min(top for top, _ in rows), max(bottom for _, bottom in rows)
        if not set(wanted) <= set(headings) or (top > bottom and "#this row" not in map(str.lower, items)):
            raise Refusal(refusals.UNKNOWN_NAME, name=reference)
        columns = [area.left + headings.index(heading) for heading in wanted] or [area.left, area.right]
        return [Area(area.sheet, top, min(columns), bottom, max(columns))] if top <= bottom else []
