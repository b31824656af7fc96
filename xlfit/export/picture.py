"""A diagram as a picture: the readings and the lines, and under them any residuals."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import matplotlib
import numpy as np
from matplotlib import dates, font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xlfit.core.arrays import Floats
from xlfit.errors import InputError
from xlfit.steps.document import MOST_BARS, Diagram, Marks, display_width
from xlfit.text import Text, printable

_COLOURS = ("#1b5a94", "#d97706", "#2e8540", "#8e44ad", "#555555", "#0e9aa7")
_MARKERS = "os^Dv<>"  # so that series can be told apart in black and white too
_RED, _FAINT = "#c4321f", "#555555"
_LINES = {"dashes": "--", "dots": ":"}
_MOST_VECTOR_POINTS = 5000  # more are drawn as one picture, to keep an svg or pdf file small
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "text.parse_math": False,  # a heading with $ in it stays text
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "xtick.direction": "in",
    "ytick.direction": "in",
    "svg.hashsalt": "xlfit",  # the same readings give the same file
}
# The fonts: matplotlib's own, which has no Chinese, and then the Chinese fonts of Windows, macOS and Linux.
_PREFERRED = (
    "DejaVu Sans",
    "Microsoft YaHei",
    "SimHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Heiti SC",
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "WenQuanYi Micro Hei",
    "Noto Sans CJK JP",
)

_MISSING = Text(
    "The plot was not drawn, because no font on this computer has the characters {characters}. "
    "For Chinese, install the font Noto Sans CJK SC (on Debian and Ubuntu, the package fonts-noto-cjk).",
    "未能绘图：本机没有任何字体含有字符 {characters}。"
    "如需中文，请安装字体 Noto Sans CJK SC（Debian 和 Ubuntu 上为 fonts-noto-cjk 软件包）。",
)


def picture(diagram: Diagram, kind: str, creator: str = "xlfit") -> bytes:
    """A file of the `kind` png, svg or pdf, with `creator` in its metadata."""
    undated = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}[kind]
    titles = (diagram.title, diagram.note, diagram.x_title, diagram.y_title, diagram.residual_title)
    families = _families_for(printable("".join(["0", *titles, *(marks.name for marks in diagram.marks)])))
    stream = io.BytesIO()
    with matplotlib.rc_context(_STYLE | {"font.family": families}):
        draw(diagram).savefig(stream, format=kind, dpi=200, metadata={"Creator": creator, **undated})
    return stream.getvalue()


def draw(diagram: Diagram) -> Figure:
    """With its title, if it has one, and a legend of the marks that have names."""
    heights = [3, 1] if diagram.residuals else [3]
    figure = Figure(figsize=(6.2, 0.3 + sum(heights) + 1.5 * bool(diagram.title)), layout="constrained")
    figure.subplots(len(heights), sharex=True, height_ratios=heights)
    main, lowest = figure.axes[0], figure.axes[-1]
    main.set(xscale="log" if diagram.log_x else "linear", yscale="log" if diagram.log_y else "linear")
    doses = np.concatenate([[], *(marks.x for marks in diagram.marks if marks.kind == "points")])
    if diagram.log_x and 0 in doses and (doses > 0).any():  # the blank stands before the lowest dose
        main.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(doses[doses > 0].min())), linscale=0.6)
    for axis in (axis for axis in (main.xaxis, main.yaxis) if axis.get_scale() != "linear"):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(ticker.LogFormatter())
    if diagram.time_format:
        main.xaxis.set_major_locator(dates.AutoDateLocator(minticks=2, maxticks=6))  # type: ignore[no-untyped-call]
        main.xaxis.set_major_formatter(dates.DateFormatter(diagram.time_format))  # type: ignore[no-untyped-call]
    main.set_ylabel(_wrapped(diagram.y_title[:150], 40))
    lowest.set_xlabel(_wrapped(diagram.x_title[:150], 60))
    legend = _draw_panel(main, diagram.marks)
    if diagram.residuals:
        legend |= _draw_panel(lowest, diagram.residuals)
        lowest.axhline(0, color=_COLOURS[0], linewidth=1)
        extent = 1.1 * max(map(abs, lowest.get_ylim()))
        lowest.set(ylim=(-extent, extent), ylabel=_wrapped(diagram.residual_title, 16))
    if diagram.title:
        figure.suptitle(_wrapped(diagram.title, 56, between="; "), x=0.55, fontsize=11.5)
        main.set_title(_wrapped(diagram.note, 80), fontsize=8.5, color=_FAINT)
    if legend:
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=4)
    figure.align_ylabels()
    return figure


def _draw_panel(axes: Axes, all_marks: Sequence[Marks]) -> dict[str, Any]:
    """Returns what the legend shows, by name."""
    all_marks = [marks for marks in all_marks if np.isfinite(marks.x + marks.y).any()]
    drawn = {marks.name: _draw_marks(axes, marks) for marks in all_marks if marks.kind in ("points", "crosses")}
    low, high = axes.get_ylim()
    drawn |= {marks.name: _draw_marks(axes, marks) for marks in all_marks if marks.kind not in ("points", "crosses")}
    if any(marks.kind == "band" for marks in all_marks):  # it may widen the axis of the points, but not without end
        axes.set_ylim(*np.clip(axes.get_ylim(), low - (high - low) / 2, high + (high - low) / 2))
    return {_wrapped(name, 28): artist for name, artist in drawn.items() if name}


def _draw_marks(axes: Axes, marks: Marks) -> Any:
    x, y, colour, name = marks.x, marks.y, _COLOURS[marks.colour % len(_COLOURS)], marks.name
    match marks.kind:
        case "points":
            few, marker = len(x) <= MOST_BARS, _MARKERS[marks.colour % len(_MARKERS)]
            look: dict[str, Any] = {"markersize": 3.5 if few else 1, "zorder": 3 if few else 1, "elinewidth": 0.9}
            look |= {"color": colour, "capsize": 2.5, "rasterized": len(x) > _MOST_VECTOR_POINTS}
            return axes.errorbar(x, y, marks.bars if few else None, fmt=marker, label=name, **look)
        case "crosses":
            return axes.plot(x, y, "x", color=_RED, markersize=7, markeredgewidth=1.6, zorder=4, label=name)[0]
        case "pin":  # each of another shape
            marker = _MARKERS[len(axes.lines) % len(_MARKERS)]
            return axes.plot(x, y, marker, color=_RED, markersize=8, fillstyle="none", zorder=4, label=name)[0]
        case "band":
            return axes.fill(x, y, color=colour, alpha=0.2, linewidth=0, label=name)[0]
        case "smooth":
            x, y = _spline(axes, x, y)
    return axes.plot(x, y, _LINES.get(marks.kind, "-"), color=colour, linewidth=1.2, label=name)[0]


def _spline(axes: Axes, x: Floats, y: Floats) -> Floats:
    """A Catmull–Rom spline through the points in their order, as they lie on the axes."""
    points = axes.transScale.transform(np.column_stack([x, y]))
    if len(points) < 3:
        return np.array([x, y])
    t = np.linspace(0, 1, 12)[:, None]
    pieces = [
        (1 - t) ** 2 * ((1 + 2 * t) * start + t * leaving) + t**2 * ((3 - 2 * t) * end - (1 - t) * arriving)
        for (start, leaving), (end, arriving) in pairwise(zip(points, np.gradient(points, axis=0), strict=True))
    ]
    return axes.transScale.inverted().transform(np.concatenate(pieces)).T


def _wrapped(text: str, width: int, between: str = " ") -> str:
    """In lines no wider than `width` Latin letters, broken after `between` or after a Chinese character."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        lines.append("")
        for word in re.split(rf"(?<={between})|(?<=[\u3000-\u9fff，；：])(?![，。；：])", printable(paragraph)):
            if lines[-1] and display_width(lines[-1] + word.rstrip()) > width:
                lines.append("")
            lines[-1] += word
    return "\n".join(line.strip() for line in lines)


def _families_for(text: str) -> list[str]:
    """Font families that together have every character of the text. Raises InputError if there are none."""
    missing = {character for character in text if not character.isspace()}
    families = []
    for family in _installed_families():
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        if drawn := {character for character in missing if font.get_char_index(ord(character))}:
            families.append(family)
            missing -= drawn
        if not missing:
            return families
    raise InputError(_MISSING.format(characters=" ".join(sorted(missing)[:8])))


def _installed_families() -> Iterator[str]:
    """The preferred families first. matplotlib's list is made once, so fonts installed since are added to it."""
    manager = font_manager.fontManager
    yield from (family for family in _PREFERRED if family in manager.get_font_names())
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):  # a font that cannot be read, such as a bitmap one
            manager.addfont(path)
    # "Last Resort" has a box for every character.
    usable = {font.name for font in manager.ttflist if font.style == "normal" and "Last Resort" not in font.name}
    yield from sorted(usable, key=lambda family: (family not in _PREFERRED, family))
