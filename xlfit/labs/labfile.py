"""Reading and checking a lab file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from xlfit.core.formula import Name
from xlfit.labs.experiment import declared
from xlfit.labs.lab import (
    DISTRIBUTIONS,
    MAX_COLUMNS,
    MAX_ROWS,
    SIGMA_SYMBOL,
    BookFigure,
    Constant,
    Essay,
    Lab,
    LabColumn,
    Room,
)
from xlfit.labs.methods import METHODS, USUAL_METHOD
from xlfit.labs.results import TAKEN
from xlfit.labs.schema import NONE_LISTED, TEXTS, Section, is_number, is_text, parse_toml, places_written, read_toml
from xlfit.text import Text

BUILT_IN = (
    *("resistance", "steel", "diprotic", "qsar"),
    *("line", "curve", "regression", "calibration", "standard-addition"),
    *("pendulum", "young", "newton-rings", "photoelectric"),
    *("density", "half-life", "sound-speed", "grating"),
)
_KEYS = ("title", "aim", "method", "example", "book")
_KEYS_BESIDE_PARTS = ("title", "aim", "parts", "constants", "results", "example", "book", "sections")
_MOST_PARTS = 12
_TABLE_KEYS = ("columns", "rows", "label", "general")
_COLUMN_KEYS = ("symbol", "name", "unit", "decimals", "headings", "min", "max")
_CONSTANT_KEYS = ("symbol", "name", "unit", "decimals", "value", "readings", "limit", "distribution")
_SAMPLE_KEYS = ("samples", "replicates")
_MOST_DECIMALS, _MOST_LIMITS = 10, 4

_NOT_A_SYMBOL = Text(
    "must be a name such as T, d1 or λ, and not that of a function or π.",
    "应为 T、d1、λ 这样的名称，且不能是函数名或 π。",
)
_ID = re.compile("[A-Za-z][A-Za-z0-9]{0,19}(_[A-Za-z0-9]{1,19})?")
_AN_ID = Text("a short name of Latin letters and digits, such as spring", "由英文字母和数字组成的短名称，如 spring")
_COLUMNS = Text("must list from {least} to {most} columns for this method.", "在此方法中应有 {least} 到 {most} 列。")
_LIMITS = Text(
    f"0 or more, or a list of up to {_MOST_LIMITS} such numbers", f"不小于 0 的数，或最多 {_MOST_LIMITS} 个这样的数"
)


def load_lab(name: str) -> Lab:
    """A built-in lab by its name, or the lab in a .toml file."""
    if name.lower().endswith(".toml"):
        return parse_lab(read_toml(Path(name)), name)
    path = Path(__file__).with_name("built_in") / f"{name.lower()}.toml"
    return parse_lab(parse_toml(path.read_text(encoding="utf-8")), name.lower())


def parse_lab(definition: Mapping[str, Any], source: str) -> Lab:
    """The lab in a lab file's table. Any fault raises an InputError that names the `source` and the key."""
    anything, numbers = Section(definition, definition, source), count(1)
    if "parts" not in definition:
        lab = _with_method(anything, "sections", numbers)
    else:
        lab = _lab(Section(definition, _KEYS_BESIDE_PARTS, source), "", numbers)
        parts: list[Lab] = []
        for section in anything.sections("parts", None, _MOST_PARTS):
            section.need("id")
            name = section.get("id", _AN_ID, lambda value: isinstance(value, str) and bool(_ID.fullmatch(value)))
            if name.lower() in (part.id.lower() for part in parts):
                raise section.fault("id", TAKEN.format(symbol=name))
            part = _with_method(section, "id", numbers)
            parts.append(replace(part, id=name, title=part.title if part.title.en else Text(name, name)))
        if not parts:
            raise anything.fault("parts", NONE_LISTED)
        lab = replace(lab, parts=tuple(parts))
    lab.keys.need("title")
    declared(lab)  # each method checks its own keys
    return lab


def _with_method(table: Section, further_key: str, numbers: Iterator[int]) -> Lab:
    """A lab with no parts, or a part. Its method says which keys it may have."""
    name = table.option("method", METHODS) or USUAL_METHOD
    method = METHODS[name]
    table_keys = _TABLE_KEYS if method.column_counts else ()
    top = Section(table.values, (*_KEYS, further_key, *table_keys, *method.keys), table.source, table.place)
    top.need(*table_keys[:1])
    lab = _lab(top, name, numbers, method.column_keys)
    if method.column_counts and len(lab.columns) not in method.column_counts:
        raise top.fault("columns", _COLUMNS.format(least=method.column_counts[0], most=method.column_counts[-1]))
    return lab


def _lab(top: Section, method: str, numbers: Iterator[int], column_keys: Sequence[str] = ()) -> Lab:
    """The constants are numbered through the whole file, by `numbers`."""
    columns = top.sections("columns", (*_COLUMN_KEYS, *column_keys), MAX_COLUMNS)
    book = top.section("book", ("note", "figures"))
    taken: list[str] = []
    return Lab(
        keys=top,
        title=top.text("title"),
        aim=top.text("aim", 1500),
        method=method,
        general=top.flag("general"),
        rows=top.whole("rows", 5, MAX_ROWS) or 20,
        label=top.text("label"),
        columns=tuple(_column(section, number, taken) for number, section in enumerate(columns, 1)),
        constants=tuple(
            _constant(each, next(numbers), taken) for each in top.sections("constants", _CONSTANT_KEYS, 12)
        ),
        essays=tuple(map(_essay, top.sections("sections", ("title", "prompt", "lines"), 10))),
        book_note=book.text("note", 1500),
        book_figures=tuple(map(_book_figure, book.sections("figures", ("name", "printed", "cell"), 20))),
    )


def resized_like(lab: Lab, definition: Mapping[str, Any]) -> Lab:
    """The lab with the room that `--data` gave another definition of it. Nothing else is taken from that."""
    columns, fit = definition.get("columns"), definition.get("fit")
    sigma = isinstance(fit, dict) and fit.get("sigma") == SIGMA_SYMBOL
    variables = len(columns) - sigma if isinstance(columns, list) else len(lab.columns)
    samples, replicates = (count if isinstance(count, int) else 0 for count in map(definition.get, _SAMPLE_KEYS))
    return resized(lab, Room(variables, sigma, samples, replicates))


def resized(lab: Lab, room: Room) -> Lab:
    """The lab with this room, as far as its method can make it."""
    changes = declared(lab).whole.method.room_for(room)
    return parse_lab({**lab.definition, **changes}, lab.source) if changes else lab


def _symbol(section: Section, taken: list[str]) -> str:
    section.string("symbol", 20)
    tree = section.parsed("symbol").tree
    if not isinstance(tree, Name):
        raise section.fault("symbol", _NOT_A_SYMBOL)
    if tree.name in taken:
        raise section.fault("symbol", TAKEN.format(symbol=tree.name))
    taken.append(tree.name)
    return tree.name


def _column(section: Section, number: int, taken: list[str]) -> LabColumn:
    return LabColumn(
        _symbol(section, taken),
        section.text("name"),
        section.string("unit", 30),
        number=number,
        keys=section,
        headings=tuple(section.items("headings", TEXTS, is_text, 20)),
        decimals=section.whole("decimals", 0, _MOST_DECIMALS),
        least=section.number("min"),
        most=section.number("max"),
    )


def _constant(section: Section, number: int, taken: list[str]) -> Constant:
    limits = _as_list(section.get("limit", _LIMITS, _are_limits))
    decimals = section.whole("decimals", 0, _MOST_DECIMALS)
    if decimals is None:
        # A given value shows the places that it was written with, and a reading those of its instrument's limit.
        written = [section.values["value"]] if "value" in section.values else limits
        decimals = min(max(map(places_written, written), default=0), _MOST_DECIMALS)
    return Constant(
        _symbol(section, taken),
        section.text("name"),
        section.string("unit", 30),
        number=number,
        value=section.number("value"),
        readings=section.whole("readings", 1, 30) or 1,
        limits=tuple(map(float, limits)),
        distribution=section.option("distribution", DISTRIBUTIONS) or "uniform",
        decimals=decimals,
    )


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _are_limits(value: object) -> bool:
    limits = _as_list(value)
    return 1 <= len(limits) <= _MOST_LIMITS and all(is_number(limit) and limit >= 0 for limit in limits)


def _essay(section: Section) -> Essay:
    section.need("title")
    return Essay(section.text("title"), section.text("prompt", 1500), section.whole("lines", 1, 30) or 4)


def _book_figure(section: Section) -> BookFigure:
    section.need("name", "printed", "cell")
    return BookFigure(section.text("name"), section.string("printed"), section.string("cell"))
