"""A chart keeps a cache of the cells it draws, and viewers that do not compute draw from that cache."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, repeat
from typing import TypeAlias

from xlfit.cells.numerals import to_number
from xlfit.workbook.markup import Element, XmlPart, add_child, children, ensure_child, namespace, write_text
from xlfit.workbook.package import Package
from xlfit.workbook.patch import stored_text
from xlfit.workbook.sheet import Value

Grid: TypeAlias = list[list[Value]]

_CHART = re.compile(r"charts/chart\d*\.xml$", re.IGNORECASE)
_REFERENCE = re.compile(r"(?:'[^']*'|[^,()'])+")  # a series may join several: (S!A1:A3,S!A7:A9)


def chart_parts(package: Package) -> list[str]:
    """The parts that hold a chart, in the order of their numbers."""
    return sorted(filter(_CHART.search, package.parts()), key=lambda part: (len(part), part))


def chart_references(package: Package) -> list[str]:
    """The ranges and names that the charts draw."""
    return list(dict.fromkeys(reference for _, _, references in _sources(package) for reference in references))


def refresh_caches(package: Package, drawn: Mapping[str, Grid]) -> None:
    """Bring up to date each cache whose references all have their values in `drawn`."""
    for document, source, references in _sources(package):
        if references and all(reference in drawn for reference in references):
            document.changed |= _refresh(source, [drawn[reference] for reference in references])


def _sources(package: Package) -> Iterator[tuple[XmlPart, Element, list[str]]]:
    """Each element that names the cells of a list of numbers, of labels or of labels on levels, with its references."""
    for document in map(package.document, chart_parts(package)):
        own = namespace(document.root)
        for source in list(document.root.iter(f"{own}numRef", f"{own}strRef", f"{own}multiLvlStrRef")):
            yield document, source, [piece.strip() for piece in _REFERENCE.findall(source.findtext(f"{own}f") or "")]


def _refresh(source: Element, grids: list[Grid]) -> bool:
    """Write the cache anew, unless it has these values already. Returns whether it did."""
    kind = str(source.tag).removeprefix(namespace(source)).removesuffix("Ref")
    has_levels, rows = kind == "multiLvlStr", [row for grid in grids for row in grid]
    if not has_levels and any(len(grid) > 1 and len(grid[0]) > 1 for grid in grids):
        return False  # a block of cells is no list of points
    cache = ensure_child(source, f"{kind}Cache", after=("f",))
    count = "".join(element.get("val", "") for element in children(cache, "ptCount"))
    levels = [[value for row in rows for value in row]]
    if has_levels:  # the innermost comes first
        runs_across = count == str(len(rows[0])) != str(len(rows))
        levels = (rows if runs_across else [list(column) for column in zip(*rows, strict=False)])[::-1]
    old = [
        {point.get("idx", ""): point.findtext("{*}v", "") for point in children(level, "pt")}
        for level in (children(cache, "lvl") if has_levels else [cache])
    ]
    new = [_points(values, kind, before) for values, before in zip(levels, chain(old, repeat({})), strict=False)]
    if new == old and count == str(len(levels[0])):
        return False
    cache[:] = children(cache, "formatCode")
    if kind == "num" and len(cache) == 0:
        add_child(cache, "formatCode", "General")
    add_child(cache, "ptCount", val=str(len(levels[0])))
    for points in new:
        parent = add_child(cache, "lvl") if has_levels else cache
        for index, text in points.items():
            add_child(add_child(parent, "pt", idx=index), "v", text)
    return True


def _points(values: list[Value], kind: str, old: dict[str, str]) -> dict[str, str]:
    """The text of each point by its index. Among numbers, anything else is a gap. `old` is what the cache has."""
    points = {}
    for index, value in enumerate(values):
        if isinstance(value, float):
            # A label such as "3/5/2024" or "50%" is in its cell's format, which is not worked out here.
            before = old.get(str(index), "")
            is_kept = kind != "num" and re.search("[0-9]", before) and to_number(before) in (value, None)
            points[str(index)] = before if is_kept else stored_text(value)
        elif kind != "num" and value not in (None, ""):
            points[str(index)] = str(value).upper() if isinstance(value, bool) else write_text(str(value))
    return points
