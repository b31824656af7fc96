"""What a write-up holds: a document without the workbook's empty cells, and with its working as whole equations."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from xlfit.core.rounding import figure
from xlfit.labs.outline import LEGEND
from xlfit.steps.document import Diagram, Document, FilledTable, Line, Paragraph, WorkedOut, Written, display_width
from xlfit.text import printable

# An A4 page with margins of 25 mm, and its tables. Widths are in points.
MARGIN_MM, TEXT_WIDTH, TABLE_TYPE_SIZE, CELL_PADDING = 25, 453, 9, 3.5
_LETTER = 0.53 * TABLE_TYPE_SIZE  # rather too wide than too narrow
LONGEST_WORD = 15  # letters, beyond which a word may be broken anywhere
SHORT_TABLE = 18  # rows, among which no page ends

Style: TypeAlias = Literal["Title", "Subtitle", "Heading 1", "Normal", "Quote", "Result"]  # as Word names them


class Passage(NamedTuple):
    style: Style
    text: str


class RuledTable(NamedTuple):
    """A table that fits the page. Its first rows are `heads`, and labels and sentences are not `centred`."""

    caption: str
    rows: list[list[str]]
    heads: int
    widths: list[float]
    centred: list[bool]


class Picture(NamedTuple):
    caption: str
    diagram: Diagram


Element: TypeAlias = Passage | WorkedOut | RuledTable | Picture


def elements(document: Document) -> Iterator[Element]:
    yield from _passages("Title", document.title)
    yield from _passages("Subtitle", ", ".join(document.author))
    yield from _passages("Normal", document.aim)
    yield from _passages("Result", "\n".join(document.statement))
    for title, blocks in document.sections:
        yield from _passages("Heading 1", title)
        for block in blocks:
            match block:
                case Paragraph(line, is_note):
                    yield from _paragraph([piece for piece in line if piece != LEGEND[document.lang]], is_note)
                case FilledTable():
                    yield from _tables(block, title if block.has_readings else "")
                    yield from (each for cell in chain(*block.rows) for each in _working(cell))
                case Diagram():
                    yield Picture(printable(block.title), replace(block, title=""))


def _passages(style: Style, text: str) -> list[Passage]:
    return [Passage(style, " ".join(printable(line).split())) for line in text.splitlines() if line.strip()]


def _paragraph(line: Sequence[str | WorkedOut], is_note: bool) -> Iterator[Element]:
    words = ""
    for piece in line:
        if isinstance(piece, WorkedOut):
            yield from _passages("Normal", words)
            yield piece
        words = words + piece if isinstance(piece, str) else ""
    yield from _passages("Quote" if is_note else "Normal", words.lstrip(":："))  # a colon may follow an equation


def _working(cell: Line | float) -> list[WorkedOut]:
    """The formulas in a cell, with numbers put in. They stand under their table, in full."""
    return [piece for piece in cell if isinstance(piece, WorkedOut) and str(piece)] if isinstance(cell, tuple) else []


def _text(cell: Line | float) -> str:
    if isinstance(cell, tuple):
        return " ".join(printable("".join(piece for piece in cell if isinstance(piece, str))).split())
    return printable(cell.text) if isinstance(cell, Written) else figure(cell) if math.isfinite(cell) else ""


def _tables(table: FilledTable, caption: str) -> Iterator[RuledTable]:
    """Without empty rows and columns. Columns that the page cannot hold go into a further table, beside the first."""
    heads, rows = ([list(map(_text, row)) for row in part] for part in (table.heads, table.rows))
    rows = [row for row in rows if any(row[1:] or row)]
    columns = [column for column in zip_longest(*heads, *rows, fillvalue="") if any(column[len(heads) :])]
    least, most = np.reshape(list(map(_extent, columns)), (-1, 2)).T
    left = list(range(len(columns)))
    while left:
        chosen = left[: np.count_nonzero(np.cumsum(least[left]) <= TEXT_WIDTH)]
        spare, wanted = TEXT_WIDTH - least[chosen].sum(), (most - least)[chosen]
        widths = least[chosen] + wanted * min(1, spare / max(1, wanted.sum()))
        texts = [list(row) for row in zip(*(columns[index] for index in chosen), strict=True)]
        above, body = [row for row in texts[: len(heads)] if any(row)], texts[len(heads) :]
        centred = [table.has_readings or bool(index and above and most[index] < TEXT_WIDTH / 2) for index in chosen]
        yield RuledTable(caption, above + body, len(above), (widths * TEXT_WIDTH / widths.sum()).tolist(), centred)
        caption, left = "", [0, *left[len(chosen) :]] if chosen != left else []


def _extent(column: Sequence[str]) -> tuple[float, float]:
    """The width of a column's longest word, and that of its longest cell. Each Chinese character is a word."""
    words = re.split(r"\s|(?<=[\u3000-\u9fff])", " ".join(set(column)))
    least = max(4, *(_letters(word[:LONGEST_WORD]) for word in words))
    return _LETTER * least + 2 * CELL_PADDING, _LETTER * max(least, *map(_letters, column)) + 2 * CELL_PADDING


def _letters(text: str) -> float:
    """The width of a text in print, where capitals and a few others are wider than the rest."""
    return display_width(text) + sum(0.4 * letter.isupper() + 0.7 * (letter in "mMwW%—") for letter in text)
