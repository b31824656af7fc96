"""Reading and checking a lab file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from xlfit.cells.numerals import read_angle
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
from xlfit.labs.methods import METHODS, method_named
from xlfit.labs.profile import parse_profile
from xlfit.labs.schema import (
    NONE_LISTED,
    TAKEN,
    TEXTS,
    Section,
    is_number,
    is_text,
    parse_toml,
    places_written,
    read_toml,
)
from xlfit.text import Text

SUBJECTS = {
    Text("Any readings", "通用"): ("line", "curve", "regression", "calibration", "measurement"),
    Text("Mechanics and heat", "力学与热学"): (
        *("timing", "density", "pendulum", "collisions", "young"),
        *("surface-tension", "viscosity", "sound-speed"),
    ),
    Text("Electricity", "电学"): ("resistance", "diode", "solar-cell"),
    Text("Optics", "光学"): ("newton-rings", "prism", "grating"),
    Text("Atoms and nuclei", "近代物理"): ("photoelectric", "millikan", "half-life"),
    Text("Chemistry and materials", "化学与材料"): (
        *("titration", "ph-titration", "freezing-point", "arrhenius"),
        *("standard-addition", "diprotic", "qsar", "steel"),
    ),
}
BUILT_IN = tuple(name for names in SUBJECTS.values() for name in names)

_KEYS = ("title", "aim", "method", "example", "book")
_KEYS_OF_THE_WHOLE = ("sections", "points")
_KEYS_BESIDE_PARTS = ("title", "aim", "parts", "constants", "results", "example", "book", *_KEYS_OF_THE_WHOLE)
_MOST_PARTS = 12
_TABLE_KEYS = ("columns", "rows", "label", "general", "graphs")
_CALCULATED_KEYS = ("symbol", "name", "unit", "decimals", "formula")
_COLUMN_KEYS = (*_CALCULATED_KEYS, "headings", "min", "max")
_CONSTANT_KEYS = ("symbol", "name", "unit", "decimals", "value", "readings", "limit", "distribution")
_SAMPLE_KEYS = ("samples", "replicates")
_MOST_DECIMALS, _MOST_LIMITS = 10, 4

_NOT_A_SYMBOL = Text(
    "must be a name such as T, d1 or λ, and not that of a function or π.",
    "应为 T、d1、λ 这样的名称，且不能是函数名或 π。",
)
_COLUMNS = Text("must list from {least} to {most} columns for this method.", "在此方法中应有 {least} 到 {most} 列。")
_LIMITS = Text(
    f"0 or more, an angle such as “1′”, or a list of up to {_MOST_LIMITS} of those",
    f"不小于 0 的数、“1′”这样的角度，或最多 {_MOST_LIMITS} 个这样的值",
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
        lab = _with_method(anything, _KEYS_OF_THE_WHOLE, numbers)
    else:
        lab = _lab(Section(definition, _KEYS_BESIDE_PARTS, source), "", numbers)
        parts: list[Lab] = []
        for section in anything.sections("parts", None, _MOST_PARTS):
            name = section.identifier([part.id for part in parts])
            part = _with_method(section, ("id",), numbers)
            parts.append(replace(part, id=name, title=part.title if part.title.en else Text(name, name)))
        if not parts:
            raise anything.fault("parts", NONE_LISTED)
        lab = replace(lab, parts=tuple(parts))
    lab.keys.need("title")
    parse_profile({"points": definition.get("points", {})}, source)
    declared(lab)  # each method checks its own keys
    return lab


def _with_method(table: Section, further_keys: Sequence[str], numbers: Iterator[int]) -> Lab:
    """A lab with no parts, or a part. Its method says which keys it may have."""
    name = method_named(table)
    method = METHODS[name]
    table_keys = _TABLE_KEYS if method.column_counts else ()
    top = Section(table.values, (*_KEYS, *further_keys, *table_keys, *method.keys), table.source, table.place)
    top.need(*table_keys[:1])
    lab = _lab(top, name, numbers, method.column_keys)
    if method.column_counts and len(lab.columns) not in method.column_counts:
        raise top.fault("columns", _COLUMNS.format(least=method.column_counts[0], most=method.column_counts[-1]))
    return lab


def _lab(top: Section, method: str, numbers: Iterator[int], column_keys: Sequence[str] = ()) -> Lab:
    """The constants are numbered through the whole file, by `numbers`."""
    listed = top.sections("columns", (*_COLUMN_KEYS, *column_keys), MAX_COLUMNS)
    columns = [each for each in listed if "formula" not in each.values]
    calculated = [each.only(_CALCULATED_KEYS) for each in listed if "formula" in each.values]
    book = top.section("book", ("note", "figures"))
    taken: list[str] = []
    return Lab(
        keys=top,
        title=top.text("title"),
        aim=top.text("aim", 1500),
        method=method,
        general=top.flag("general"),
        rows=top.whole("rows", 2, MAX_ROWS) or 20,
        label=top.text("label"),
        columns=tuple(_column(section, number, taken) for number, section in enumerate(columns, 1)),
        calculated=tuple(_column(section, number, taken) for number, section in enumerate(calculated, 1)),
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
        limits=_limits(section),
        distribution=section.option("distribution", DISTRIBUTIONS) or "uniform",
    )


def _constant(section: Section, number: int, taken: list[str]) -> Constant:
    limits = _limits(section)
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
        limits=limits,
        distribution=section.option("distribution", DISTRIBUTIONS) or "uniform",
        decimals=decimals,
    )


def _limits(section: Section) -> tuple[float, ...]:
    def each_of(value: Any) -> list[Any]:
        return [
            _degrees(each) if isinstance(each, str) else each for each in (value if type(value) is list else [value])
        ]

    def are_limits(value: object) -> bool:
        limits = each_of(value)
        return 1 <= len(limits) <= _MOST_LIMITS and all(is_number(limit) and limit >= 0 for limit in limits)

    given = section.get("limit", _LIMITS, are_limits)
    return () if given is None else tuple(each_of(given))


def _degrees(angle: str) -> float | None:
    """A small angle may begin at its minutes or its seconds."""
    readings = (read_angle(start + angle) for start in ("", "0°", "0°0′"))
    return next((float(f"{degrees:.7g}") for degrees in readings if degrees is not None), None)


def _essay(section: Section) -> Essay:
    section.need("title")
    return Essay(section.text("title"), section.text("prompt", 1500), section.whole("lines", 1, 30) or 4)


def _book_figure(section: Section) -> BookFigure:
    section.need("name", "printed", "cell")
    return BookFigure(section.text("name"), section.string("printed"), section.string("cell"))
