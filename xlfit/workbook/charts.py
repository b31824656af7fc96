"""A chart keeps a cache of the cells it draws, and viewers that do not compute draw from that cache."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from xlfit.workbook.markup import Element, XmlPart, add_child, child, children, namespace, read_text, write_text
from xlfit.workbook.package import Package
from xlfit.workbook.patch import number_text
from xlfit.workbook.sheet import Value

Grid: TypeAlias = list[list[Value]]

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
    stated = "" if cache is None else "".join(count.get("val", "") for count in children(cache, "ptCount"))
    levels = _levels(grids, source.kind, stated)
    if levels and (cache is None or stated != str(len(levels[0])) or not _holds(cache, levels, source.kind)):
        _write_cache(source, cache, levels)


def _levels(grids: list[Grid], kind: str, stated_count: str) -> Grid:
    """The values of each level, the innermost first. Only labels have more than one level."""
    rows = [row for grid in grids for row in grid]
    if kind == "multiLvlStr":
        runs_across = stated_count == str(len(rows[0])) != str(len(rows))
        levels = rows if runs_across else [list(column) for column in zip(*rows, strict=False)]
        return levels[::-1]
    if any(len(grid) > 1 and len(grid[0]) > 1 for grid in grids):
        return []  # a block of cells is no list of points
    return [[value for row in rows for value in row]]


def _point_text(value: Value, kind: str) -> str:
    """Empty for a gap, which among numbers is anything else."""
    if isinstance(value, float):
        return number_text(value)
    if kind == "num" or value is None:
        return ""
    return str(value).upper() if isinstance(value, bool) else str(value)


def _holds(cache: Element, levels: Grid, kind: str) -> bool:
    """Whether a cache has these values, though its writer may spell numbers and gaps in another way."""
    old_levels = [
        {point.get("idx"): read_text(point.findtext("{*}v") or "") for point in children(level, "pt")}
        for level in (children(cache, "lvl") if kind == "multiLvlStr" else [cache])
    ]
    return len(old_levels) == len(levels) and all(
        _shows(old.get(str(index), ""), value, kind)
        for old, values in zip(old_levels, levels, strict=True)
        for index, value in enumerate(values)
    )


def _shows(old: str, value: Value, kind: str) -> bool:
    if not isinstance(value, float):
        return old in (new := _point_text(value, kind), new or "#N/A")
    try:
        return float(old) == value
    except ValueError:  # a label such as "3/5/2024" or "50%" is in its cell's format, which is not worked out here
        return kind != "num" and any(character.isdigit() for character in old)


def _write_cache(source: ChartSource, cache: Element | None, levels: Grid) -> None:
    if cache is None:
        cache = add_child(source.element, f"{source.kind}Cache")
        source.element.insert(1, cache)  # right after the formula
    cache[:] = children(cache, "formatCode")
    if source.kind == "num" and len(cache) == 0:
        add_child(cache, "formatCode", "General")
    add_child(cache, "ptCount", val=str(len(levels[0])))
    for values in levels:
        parent = add_child(cache, "lvl") if source.kind == "multiLvlStr" else cache
        for index, value in enumerate(values):
            if text := _point_text(value, source.kind):
                add_child(add_child(parent, "pt", idx=str(index)), "v", write_text(text))
    source.document.changed = True
