"""A chart keeps a copy of the cells it draws, and viewers that do not compute draw from that copy."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from xlfit.values import CellError
from xlfit.workbook.markup import element, elements, read_text, unescape, write_text
from xlfit.workbook.package import Package
from xlfit.workbook.patch import number_text
from xlfit.workbook.sheet import Value

Grid: TypeAlias = list[list[Value]]

_CHART = re.compile(r"charts/chart\d*\.xml$", re.IGNORECASE)
_SOURCE = element("numRef|strRef|multiLvlStrRef")
_CACHE = element("numCache|strCache|multiLvlStrCache")
_FORMULA = element("f")
_PIECE = re.compile(r"(?:'[^']*'|[^,()'])+")


def chart_references(package: Package) -> Iterator[str]:
    """Each range or name that some chart draws."""
    for part in filter(_CHART.search, package.parts()):
        for source in _SOURCE.finditer(package.text(part)):
            yield from _pieces(source["body"] or "")


def refresh_charts(package: Package, cells: Callable[[str], Grid | None]) -> None:
    """Bring the copies up to date. `cells` gives the values of a reference, or None to leave its copy alone."""
    for part in filter(_CHART.search, package.parts()):
        package.write(part, _SOURCE.sub(lambda source: _refreshed(source, cells), package.text(part)))


def _pieces(source: str) -> list[str]:
    """A series may join several ranges: `(S!A1:A3,S!A7:A9)`."""
    formula = _FORMULA.search(source)
    return _PIECE.findall(unescape(formula["body"] or "")) if formula else []


def _refreshed(source: re.Match[str], cells: Callable[[str], Grid | None]) -> str:
    p, kind, body = source["prefix"], source["name"].removesuffix("Ref"), source["body"] or ""
    grids = [cells(piece) for piece in _pieces(body)]
    formula, cache = _FORMULA.search(body), _CACHE.search(body)
    if not formula or not grids or None in grids:
        return source[0]
    rows = [row for grid in grids for row in grid or ()]
    old = (cache["body"] or "") if cache else ""
    if kind == "multiLvlStr":  # the innermost level comes first
        levels = (rows if _count(old) == len(rows[0]) != len(rows) else list(map(list, zip(*rows, strict=False))))[::-1]
        old_levels = [level for _, level in elements("lvl", old)]
    elif any(grid and len(grid) > 1 < len(grid[0]) for grid in grids):
        return source[0]  # a block of cells is no list of points
    else:
        levels, old_levels = [[value for row in rows for value in row]], [old]
    points = [{index: text for index, value in enumerate(level) if (text := _shown(value, kind))} for level in levels]
    if (
        _count(old) == len(levels[0])
        and len(points) == len(old_levels)
        and all(map(partial(_same, kind), points, old_levels))
    ):
        return source[0]

    written = ["".join(f'<{p}pt idx="{i}"><{p}v>{write_text(v)}</{p}v></{p}pt>' for i, v in d.items()) for d in points]
    if kind == "multiLvlStr":
        written = [f"<{p}lvl>{level}</{p}lvl>" for level in written]
    number_format = element("formatCode").search(old)
    head = number_format[0] if number_format else f"<{p}formatCode>General</{p}formatCode>" * (kind == "num")
    new = f'<{p}{kind}Cache>{head}<{p}ptCount val="{len(levels[0])}"/>{"".join(written)}</{p}{kind}Cache>'
    return source[0].replace(cache[0], new, 1) if cache else source[0].replace(formula[0], formula[0] + new, 1)


def _shown(value: Value, kind: str) -> str:
    """The text of a point; empty for a gap."""
    if isinstance(value, float):
        return number_text(value)
    if kind == "num" or value is None:
        return ""
    return value.code if isinstance(value, CellError) else value if isinstance(value, str) else str(value).upper()


def _count(cache: str) -> int | None:
    return next((int(count["val"]) for count, _ in elements("ptCount", cache) if count.get("val", "").isdigit()), None)


def _same(kind: str, points: dict[int, str], cache: str) -> bool:
    """Whether a copy says the same, though its writer may spell numbers and gaps in another way."""
    old = {
        point.get("idx"): read_text(text) for point, body in elements("pt", cache) for _, text in elements("v", body)
    }
    for index, text in points.items():
        before = old.pop(str(index), "")
        number, number_before = _as_number(text), _as_number(before)
        # A label such as "3/5/2024" or "50%" is a number in its cell's format, which is not worked out here.
        formatted = kind != "num" and number is not None and number_before is None and re.search(r"\d", before)
        if not (before == text or formatted or (number is not None and number == number_before)):
            return False
    return all(text in ("", "#N/A") for text in old.values())


def _as_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
