"""A report sheet, written from the top down, with a hidden sheet for what serves the formulas and charts.

Cutting and pasting a cell takes every reference to it along, even on a protected sheet. So no formula refers to an
input cell. It reads what stands at that cell's place, in a range whose ends are locked and cannot be cut.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise, product
from typing import Any

from openpyxl import Workbook
from openpyxl.utils import absolute_coordinate, get_column_letter, quote_sheetname
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.dimensions import RowDimension
from openpyxl.worksheet.worksheet import Worksheet

from xlfit.labs.lab import Entries
from xlfit.labs.report import PLACES
from xlfit.reports import styles
from xlfit.reports.formulas.calc import Calc, first
from xlfit.reports.styles import Style
from xlfit.steps.document import display_width
from xlfit.steps.model import option_words
from xlfit.text import Lang, Text
from xlfit.values import Cell, CellError

# The sheet's width and that of its first column, in digits of `styles.COLUMN_FONT`; and such a digit's in points.
WIDTH, _FIRST_WIDTH, DIGIT_WIDTH = 82, 4.5, 6.36
LINE_HEIGHT = 12.0
_NUMBER_WIDTH = 8.5  # of a cell for six digits with their power of ten
# On the hidden sheet, a block of one row stands beside its name. The blocks that are columns come after the longest.
_LONGEST_ROW = 30
# A formula tests this many cases, and leaves the rest to another cell.
_CASES_IN_A_CELL = 12

_PLACEHOLDER = re.compile(r'"[^"]*"|\[(@?)(\w+)\]')


@dataclass(frozen=True)
class Box:
    """A cell to place. `names` are those of the blocks it belongs to, and `lines` the room a formula's text needs.

    An input cell takes the next value of its first name from the entries; `value` is then its default.
    """

    value: Text | str | float | None = None
    style: Style = "label"
    names: str = ""
    lines: int = 1
    number_format: str = ""
    validation: DataValidation | None = None


class _GrowingRow(RowDimension):
    """A row with a height to begin with, which a program still fits to what is typed."""

    customHeight = False


class Page:
    """Cells are placed under names, and formulas refer to them by those; see `formulas.calc`."""

    def __init__(self, lang: Lang, entries: Entries, columns: int) -> None:
        self.lang, self.columns = lang, columns
        self.book = Workbook()
        self.sheet: Worksheet = self.book.worksheets[0]
        self.sheet.title = Text("Report", "实验报告")[lang]
        self.helper: Worksheet = self.book.create_sheet("xlfit")
        self.helper.sheet_state = "hidden"
        self.areas: dict[str, CellRange] = {}
        self.last_row = self.longest_formula = 0
        self.longest_run = 0  # if set, a filled-down formula gains or loses its brackets after so many rows
        self.edges = [0.0, *accumulate([_FIRST_WIDTH] + [(WIDTH - _FIRST_WIDTH) / (columns - 1)] * (columns - 1))]
        self._entries = entries
        self._taken: Counter[str] = Counter()  # the cells so far of each input that has a defined name
        self._inputs: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._unlocked: set[tuple[int, int]] = set()
        self._table_rows: set[int] = set()
        self._styles = styles.named_styles()
        self._formulas: list[tuple[Any, str, int]] = []
        self._templates: dict[tuple[str, str], list[str | int]] = {}
        self._published: dict[str, str] = {}
        self._digits: dict[str, list[str]] = defaultdict(list)
        self._alarms: list[tuple[str, str]] = []
        self.sections: list[int] = []
        self.heights: dict[int, float] = {}  # of the rows that are printed, in points
        self.stretchable: dict[int, float] = {}  # rows that may grow to fill a page, each up to this height
        self._definitions: dict[str, Callable[[], object]] = {}
        self._helper_rows, self._helper_columns, self._beside = 2, _LONGEST_ROW + 1, columns + 3
        self._validations: dict[str, DataValidation] = {}
        self._set_up()

    def _set_up(self) -> None:
        """Register the styles, size the columns, and lock all but the inputs, with no password."""
        for style in self._styles.values():
            self.book.add_named_style(style)
        for column, (left, right) in enumerate(pairwise(self.edges), 1):
            self.sheet.column_dimensions[get_column_letter(column)].width = right - left
        self.sheet.sheet_view.showGridLines = False
        protection = self.sheet.protection
        protection.sheet = self.helper.protection.sheet = True
        protection.formatCells = protection.formatColumns = protection.formatRows = False

    def words(self, text: Text | str) -> str:
        return text[self.lang] if isinstance(text, Text) else text

    def section(self, title: Text) -> None:
        """Begin a numbered section, which a page break does not split."""
        self.row(height=6)
        self.sections.append(self.last_row)
        self.row(Box(f"{len(self.sections)}  {title[self.lang]}", "section"), height=16.5)

    def row(self, *boxes: Box, shares: Sequence[float] = (), starts: Sequence[int] = (), height: float = 0) -> None:
        """Add a row. Its boxes divide it by `shares`, or begin at the columns `starts`.

        With neither, each takes one column, and the last takes all that are left.
        """
        self.last_row += 1
        starts = self._starts(shares) if shares else starts or range(len(boxes))
        heights = [LINE_HEIGHT]
        for box, start, end in zip(boxes, starts, [*starts[1:], self.columns], strict=False):
            cell = self._place(box, self.last_row, start + 1)
            if end - start > 1:
                self.sheet.merge_cells(None, self.last_row, start + 1, self.last_row, end)
            size, lines = styles.FONT_SIZES.get(box.style, styles.BODY_SIZE), box.lines
            if isinstance(cell.value, str) and self._styles[box.style].alignment.wrap_text:
                # Half an em to a letter leaves room for a wider font, where the one asked for is missing.
                lines = line_count(cell.value, (self.edges[end] - self.edges[start] - 0.5) * DIGIT_WIDTH / (size / 2))
            heights.append(size * (1.33 + (lines - 1) * (1.45 if self.lang == "zh" else 1.2)))
        self.heights[self.last_row] = height or math.ceil(max(heights) / 0.75) * 0.75  # whole pixels

    def essay(self, name: str, lines: int) -> None:
        """Add a box that grows with its text.

        A program fits a row to its unmerged cells. So two stand beside it, unseen: one that has the least number of
        lines, and one as wide as the box that repeats its text.
        """
        self.row(Box(None, "essay", name))
        self.heights[self.last_row] = max(self.heights[self.last_row], lines * LINE_HEIGHT)
        self.sheet.row_dimensions[self.last_row] = _GrowingRow(self.sheet, self.last_row)
        for column, value in enumerate(("\n".join("." * lines), Calc(f'A{self.last_row}&""')), self.columns + 2):
            self._place(Box(value, "unseen"), self.last_row, column)
        self.sheet.column_dimensions[get_column_letter(self.columns + 3)].width = WIDTH - 2

    def fill_down(self, boxes: Sequence[Box], count: int) -> None:
        """Add the rows of readings, a box to a column."""
        rows = range(self.last_row + 1, self.last_row + count + 1)
        self.last_row += count
        self._table_rows.update(rows)
        self.heights |= dict.fromkeys(rows, LINE_HEIGHT if count <= 40 else 11.25)  # so that 60 rows fit on a page
        for column, box in enumerate(boxes, 1):
            first_cell = self._place(box, rows[0], column)
            for index in range(1, count):
                cell: Any = self.sheet.cell(rows[index], column)
                cell._style = copy(first_cell._style)  # far quicker than setting a style by its name
                self._write(cell, box.value, index)
            for name in _names(box):
                self._extend(name, self.sheet.cell(self.last_row, column))
            if box.style == "input":
                self._unlocked.update(product(rows, [column]))

    def put(self, name: str, values: Iterable[object]) -> None:
        """Write values into a block, row by row."""
        area = self.areas[name]
        places = product(range(area.min_row, area.max_row + 1), range(area.min_col, area.max_col + 1))
        for (row, column), value in zip(places, values, strict=False):
            self._write(self.sheet.cell(row, column), value, 0)

    def hidden(self, name: str, *columns: Sequence[Cell]) -> Calc:
        """Put formulas and values on the hidden sheet, side by side under `name`, and return their reference.

        A single row stands beside its name. A name that is there already stays as it is.
        """
        if name in self.areas:
            return Calc(f"[{name}]")
        if len(columns[0]) == 1:
            self._helper_rows += 1
            self.helper.cell(self._helper_rows, 1, name)
            corners = [(self._helper_rows, 2 + number) for number in range(len(columns))]
        else:
            corners = [(3, self._helper_columns + number) for number in range(1, len(columns) + 1)]
            self._helper_columns += len(columns)
            self.helper.cell(2, corners[0][1], name)
        for (top, left), values in zip(corners, columns, strict=True):
            for index, value in enumerate(values):
                cell = self.helper.cell(top + index, left)
                self._write(cell, value, index)
                if index in (0, len(values) - 1):
                    self._extend(name, cell)
        return Calc(f"[{name}]")

    def define(self, name: str, *cells: str) -> None:
        """Declare a hidden cell, or a column of them, to be written if a formula refers to it and it is not placed."""
        self.define_later(name, lambda: self.hidden(name, [Calc(cell) for cell in cells]))

    def define_later(self, name: str, write: Callable[[], object]) -> None:
        """`write` is called if the name is needed, and must write or define it."""
        self._definitions[name] = write

    def define_first(self, name: str, cases: Sequence[tuple[str, str]]) -> None:
        """Declare a cell with the words of the first case that holds, however many there are."""
        for start in range(0, len(cases), _CASES_IN_A_CELL):
            end = start + _CASES_IN_A_CELL
            rest = Calc(f"[{name}_{end}]") if end < len(cases) else ""
            self.define(f"{name}_{start}" if start else name, first(*cases[start:end], otherwise=rest))

    def numbers_to(self, last: int) -> str:
        """Declare the column 1, 2, 3, …, and return its name."""
        self.define_later(f"rows_to_{last}", lambda: self.hidden(f"rows_to_{last}", range(1, last + 1)))
        return f"rows_to_{last}"

    # Reading the inputs

    def _frame(self, row: int, column: int) -> tuple[int, int]:
        """The nearest rows above and below an input cell in which its column is locked."""
        top = bottom = row
        while (top, column) in self._unlocked:
            top -= 1
        while (bottom, column) in self._unlocked:
            bottom += 1
        return top, bottom

    def _span(self, top: int, bottom: int, column: int = 0) -> str:
        """Some rows of a column, or else of the empty margin, which follow any that are inserted between them."""
        letter = get_column_letter(column or self.columns + 1)
        return f"{quote_sheetname(self.sheet.title)}!${letter}${top}" + f":${letter}${bottom}" * (bottom > top)

    def at(self, row: int, column: int, further: str = "") -> str:
        """What stands at the place of an input cell, or some rows `further` down than the row above it."""
        top, bottom = self._frame(row, column)
        anchor = row - 1 if further else row
        place = f"ROW({self._span(anchor, anchor)})-ROW({self._span(top, top)})+1"
        return f"INDEX({self._span(top, bottom, column)},{place}{further and '+'}{further})"

    def length_of(self, name: str) -> str:
        """How many rows a table now has, those that were inserted at its ends included."""
        above, below = self.areas[name].min_row - 1, self.areas[name].max_row + 1
        return f"(ROW({self._span(below, below)})-ROW({self._span(above, above)})-1)"

    def _copy(self, name: str) -> None:
        """An input's cells in one row, with empty text at a gap."""
        cells = (self.at(*place) for place in self._inputs[name])
        self.hidden(f"typed_{name}", *([Calc(f'IFERROR(IF(TRIM({cell})="","",{cell}),"?")')] for cell in cells))

    def size_of(self, name: str) -> int:
        """How many cells an input has."""
        return len(self._inputs[name])

    def disturbed(self, names: Iterable[str]) -> str:
        """The condition that rows were inserted among the cells of some inputs, or deleted there."""
        frames = {self._frame(*self._inputs[name][0]) for name in names}
        tests = (f"ROWS({self._span(top, bottom)})<>{bottom - top + 1}" for top, bottom in sorted(frames))
        return f"IFERROR(OR({','.join(tests)}),TRUE)"

    @property
    def inputs(self) -> list[str]:
        """The addresses of the blocks of input cells."""
        return [self.address(name) for name in self._taken]

    def _record_places(self) -> None:
        """Each input's rows and columns, by ranges that cannot be cut; see `xlfit.labs.report.names_in_place`."""
        places = []
        for area in (self.areas[name] for name in self._taken):
            ends = int(area.min_row in self._table_rows)
            columns = f"${get_column_letter(area.min_col)}$2:${get_column_letter(area.max_col)}$2"
            rows = self._span(area.min_row - ends, area.max_row + ends)
            places.append(Calc(f"(ROWS({rows})-{2 * ends})*COLUMNS({quote_sheetname(self.sheet.title)}!{columns})"))
        if places:
            self.hidden("places", list(self._taken), places)
            self.publish(**{PLACES: "places"})

    # Names and formats

    def area(self, name: str) -> CellRange:
        """Where a block lies. One that was only declared is written now."""
        while name not in self.areas:
            self._definitions.pop(name)()
        return self.areas[name]

    def publish(self, **names: str) -> None:
        """Make defined names of blocks."""
        self._published |= names

    def digits(self, name: str, places: str = "") -> None:
        """Show a block's numbers to as many decimal places as a formula gives, or else to six digits."""
        self._digits[places and self._on_the_page(places)].append(self.areas[name].coord)

    def alarm(self, name: str, condition: str) -> None:
        """Make a block stand out where a condition holds. One that is the same in all rows may name hidden cells."""
        self._alarms.append((name, condition if "[@" in condition else self._on_the_page(condition)))

    def _on_the_page(self, formula: str) -> str:
        """A hidden cell of the page itself, since in Google Sheets no format may refer to another sheet."""
        self._beside += 1
        letter = get_column_letter(self._beside)
        self._write(self.sheet.cell(1, self._beside), Calc(formula), 0)
        self.sheet.column_dimensions[letter].hidden = True
        return f"${letter}$1"

    def address(self, name: str) -> str:
        """A block's full address."""
        area = self.area(name)
        return f"{quote_sheetname(area.title or '')}!{absolute_coordinate(area.coord)}"

    def finish(self) -> Workbook:
        """Put the addresses into the formulas, and write every declared block that they need."""
        self._record_places()
        for row, height in self.heights.items():
            self.sheet.row_dimensions[row].height = height
        for name in self._published.values():
            self.area(name)
        alarms = [(name, self._resolved(condition, self.sheet.title, 0)) for name, condition in self._alarms]
        for cell, formula, index in self._formulas:  # the list grows as declared blocks are written
            resolved = self._resolved(formula, cell.parent.title, index)
            cell.value = f"=({resolved})" if self.longest_run and index // self.longest_run % 2 else f"={resolved}"
            self.longest_formula = max(self.longest_formula, len(cell.value))
        for defined, name in self._published.items():
            self.book.defined_names[defined] = DefinedName(defined, attr_text=self.address(name))
        for name, validation in self._validations.items():
            validation.sqref = self.areas[name].coord
            self.sheet.add_data_validation(validation)
        formats = self.sheet.conditional_formatting
        for name, condition in alarms:
            formats.add(self.areas[name].coord, styles.alarm(condition))
        for places, cells in self._digits.items():
            for rule in styles.places_of(places) if places else styles.six_digits():
                formats.add(" ".join(cells), rule)
        return self.book

    def _starts(self, shares: Sequence[float]) -> list[int]:
        """The column at which each box starts. Equal shares get equally many columns, and the first gets the rest.

        Beside a table of many columns, one of those is too narrow for a number.
        """
        column = self.edges[-1] - self.edges[-2]
        least = math.ceil(_NUMBER_WIDTH / column)
        counts = [max(least, int(share / sum(shares) * WIDTH / column + 0.4)) for share in shares[1:]]
        while sum(counts) > self.columns - least:
            counts[counts.index(max(counts))] -= 1
        return [0, *accumulate(counts[:-1], initial=self.columns - sum(counts))] if counts else [0]

    def _place(self, box: Box, row: int, column: int) -> Any:
        cell = self.sheet.cell(row, column)
        cell.style = self._styles[box.style].name
        if box.number_format:
            cell.number_format = box.number_format
        names = list(dict.fromkeys(box.names.split()))
        value: object = self.words(box.value) if isinstance(box.value, Text) else box.value
        if box.style in styles.INPUTS and names:
            value = self._entered(box, value)
            self._unlocked.add((row, column))
            for name in names:
                self._inputs[name].append((row, column))
                self.define_later(f"typed_{name}", partial(self._copy, name))
        self._write(cell, value, 0)
        for name in _names(box):
            self._extend(name, cell)
        if box.style == "figure":
            self._digits[""].append(cell.coordinate)
        if box.validation is not None:
            self._validations[_names(box)[-1]] = box.validation
        return cell

    def _entered(self, box: Box, default: object) -> object:
        """What the entries have for the next cell of an input. A formula of the report's own stays."""
        name, value = box.names.split()[0], default
        given, place = self._entries.get(name), self._taken[name]
        self._taken[name] += 1
        self._published[name] = name
        if given is not None and not isinstance(default, Calc) and (place < len(given) or box.style != "field"):
            value = given[place] if place < len(given) else None
        return option_words(value, self.lang) if box.validation and box.validation.type == "list" else value

    def _write(self, cell: Any, value: object, index: int) -> None:
        if isinstance(value, Calc):
            self._formulas.append((cell, value, index))
        elif isinstance(value, CellError):
            cell.value = value.code
        elif value != "":
            cell.value = value
            if isinstance(value, str):
                cell.data_type = "s"  # or text that starts with = would be a formula

    def _extend(self, name: str, cell: Any) -> None:
        if name in self.areas:
            area = self.areas[name]
            area.max_row, area.max_col = max(area.max_row, cell.row), max(area.max_col, cell.column)
        else:
            self.areas[name] = CellRange(cell.coordinate, title=cell.parent.title)

    def _resolved(self, formula: str, sheet: str, index: int) -> str:
        """A formula on this sheet and in the `index`th row of its block, with addresses in place of its names."""
        if (formula, sheet) not in self._templates:
            self._templates[formula, sheet] = list(self._pieces(formula, sheet))
        pieces = self._templates[formula, sheet]
        return "".join([piece if isinstance(piece, str) else str(piece + index) for piece in pieces])

    def _pieces(self, formula: str, sheet: str) -> Iterator[str | int]:
        """The formula's text, with a number wherever a row number moves as the formula is filled down."""
        end = 0
        for match in _PLACEHOLDER.finditer(formula):
            in_row, name = match.groups()
            if name is None:
                continue  # a text, which stays as it is
            area = self.area(f"typed_{name}" if name in self._inputs else name)
            yield formula[end : match.start()]
            end = match.end()
            if in_row and area.title == self.sheet.title and (area.min_row, area.min_col) in self._unlocked:
                yield from (f"INDEX({self.address(name)},ROW(xlfit!$A", 1, "))")  # a very long table; see `readings`
                continue
            if area.title != sheet:
                yield f"{quote_sheetname(area.title or '')}!"
            if in_row:
                for number, column in enumerate(dict.fromkeys((area.min_col, area.max_col))):
                    yield f"{':' if number else ''}${get_column_letter(column)}"
                    yield area.min_row
            else:
                yield absolute_coordinate(area.coord)
        yield formula[end:]


def _names(box: Box) -> list[str]:
    """The blocks to which a box belongs. The cells that share a validation form one too."""
    return box.names.split() + ([f"validation {id(box.validation)}"] if box.validation else [])


def line_count(text: str, room: float) -> int:
    """How many lines a text needs where a line has `room` for so many average letters."""
    return sum(max(1, math.ceil(display_width(line) / room)) for line in text.split("\n"))
