"""A chart keeps a cache of the cells it draws, and viewers that do not compute draw from that cache."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from xlfit.values import CellError
from xlfit.workbook.markup import Element, XmlPart, add_child, child, children, namespace, read_text, write_text
from xlfit.workbook.package import Package
from xlfit.workbook.patch import number_text
from xlfit.workbook.sheet import Value

Grid: TypeAlias = list[list[Value]]
_Points: TypeAlias = dict[str, str]  # the text of each point that is no gap, by its index

_CHART = re.compile(r"charts/chart\d*\.xml$", re.IGNORECASE)
_REFERENCE = re.compile(r"(?:'[^']*'|[^,()'])+")  # a series may join several: (S!A1:A3,S!A7:A9)


class ChartSource(NamedTuple):
    """Where a chart takes one list of points from. `kind` is `num`, `str` or, for labels on levels, `multiLvlStr`."""

    document: XmlPart
    element: Element
    kind: str
    references: list[str]


def chart_parts(package: Package) -> list[str]:
    """The parts that hold a chart, in the order of their numbers."""
    return sorted(filter(_CHART.search, package.parts()), key=lambda part: (len(part), part))


def chart_sources(package: Package) -> list[ChartSource]:
    sources = []
    for part in chart_parts(package):
        document = package.document(part)
        own = namespace(document.root)
        for kind in ("num", "str", "multiLvlStr"):
            for element in document.root.iter(f"{own}{kind}Ref"):
                references = [piece.strip() for piece in _REFERENCE.findall(element.findtext(f"{own}f") or "")]
                sources.append(ChartSource(document, element, kind, references))
    return sources


def refresh_cache(source: ChartSource, cells: Callable[[str], Grid | None]) -> None:
    """Bring a cache up to date. `cells` gives the values of a reference, or None to leave the cache alone."""
    grids = [grid for reference in source.references if (grid := cells(reference))]
    if not grids or len(grids) < len(source.references):
        return
    cache = child(source.element, f"{source.kind}Cache")
    old_count = None if cache is None else _point_count(cache)
    levels = _levels(grids, source.kind, old_count)
    if not levels:
        return
    points = [_points(level, source.kind) for level in levels]
    if cache is None or old_count != len(levels[0]) or not _says_the_same(cache, points, source.kind):
        _write_cache(source, cache, len(levels[0]), points)


def _levels(grids: list[Grid], kind: str, old_count: int | None) -> Grid:
    """The values of each level, the innermost first. Only labels have more than one level."""
    rows = [row for grid in grids for row in grid]
    if kind == "multiLvlStr":
        runs_across = old_count == len(rows[0]) != len(rows)
        levels = rows if runs_across else [list(column) for column in zip(*rows, strict=False)]
        return levels[::-1]
    if any(len(grid) > 1 and len(grid[0]) > 1 for grid in grids):
        return []  # a block of cells is no list of points
    return [[value for row in rows for value in row]]


def _points(values: list[Value], kind: str) -> _Points:
    points = {}
    for index, value in enumerate(values):
        if isinstance(value, float):
            points[str(index)] = number_text(value)
        elif kind != "num" and value is not None and value != "":
            points[str(index)] = str(value) if isinstance(value, str | CellError) else str(value).upper()
    return points


def _point_count(cache: Element) -> int | None:
    counts = [count.get("val", "") for count in children(cache, "ptCount")]
    return int(counts[0]) if counts and counts[0].isdecimal() else None


def _says_the_same(cache: Element, levels: list[_Points], kind: str) -> bool:
    """Whether a cache holds these points, though its writer may spell numbers and gaps in another way."""
    old_levels = [
        {point.get("idx", ""): read_text(point.findtext("{*}v") or "") for point in children(level, "pt")}
        for level in (children(cache, "lvl") if kind == "multiLvlStr" else [cache])
    ]
    return len(old_levels) == len(levels) and all(
        _same_point(old.get(index, ""), new.get(index), kind)
        for old, new in zip(old_levels, levels, strict=True)
        for index in old | new
    )


def _same_point(old: str, new: str | None, kind: str) -> bool:
    if new is None:
        return old in ("", "#N/A")
    if old == new:
        return True
    number, old_number = _as_number(new), _as_number(old)
    if number is not None and old_number is None and kind != "num":
        # A label such as "3/5/2024" or "50%" is a number in its cell's format, which is not worked out here.
        return any(character.isdigit() for character in old)
    return number is not None and number == old_number


def _as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _write_cache(source: ChartSource, cache: Element | None, count: int, levels: list[_Points]) -> None:
    if cache is None:
        cache = add_child(source.element, f"{source.kind}Cache")
        source.element.insert(1, cache)  # right after the formula
    cache[:] = children(cache, "formatCode")
    if source.kind == "num" and len(cache) == 0:
        add_child(cache, "formatCode", "General")
    add_child(cache, "ptCount", val=str(count))
    for points in levels:
        parent = add_child(cache, "lvl") if source.kind == "multiLvlStr" else cache
        for index, text in points.items():
            add_child(add_child(parent, "pt", idx=index), "v", write_text(text))
    source.document.changed = True
