"""The figure of a fit: the points, the curve with its band, the residuals, and the result."""

import io
import re
from typing import Any

import matplotlib
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text as Label

from xlfit.cli.fit.analysis import FittedTable
from xlfit.cli.fit.fonts import families_for
from xlfit.cli.fit.printout import display_width
from xlfit.core.arrays import Floats
from xlfit.core.curves import CurveFit
from xlfit.core.findings import findings
from xlfit.printable import printable
from xlfit.steps.rounds import equation
from xlfit.tables import DataColumn
from xlfit.text import Lang, Text

_POINTS, _CURVE, _REJECTED_COLOUR, _FAINT = "#1b3a5c", "#2b7bba", "#c4321f", "#555555"
_MOST_BARS = 300  # more error bars than this hide the points
_MOST_VECTOR_POINTS = 5000  # more are drawn as one picture, to keep an svg or pdf file small
_LINE_WIDTH = 88  # in Latin letters, of the text above the figure
_SERIAL_1970 = 25569  # the spreadsheet's number of the day from which matplotlib counts
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "text.parse_math": False,  # a heading with $ in it stays text
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "xtick.direction": "in",
    "ytick.direction": "in",
    "svg.hashsalt": "xlfit",  # the same readings give the same file
}

_READINGS = Text("readings", "测量点")
_WITH_GIVEN_BARS = Text("readings ± uncertainty", "测量点 ± 不确定度")
_WITH_SCATTER_BARS = Text("readings ± scatter", "测量点 ± 剩余标准差")
_REJECTED = Text("rejected", "已剔除的点")
_FIT = Text("fit", "拟合")
_BAND = Text("95 % confidence band", "95 % 置信带")
_RESIDUAL = Text("residual", "残差")
_FITTED = Text("fitted {y}", "{y} 的拟合值")
_FAILED = Text("The R0 check fails.", "R0 检验未通过。")
_COUNTS = Text("n = {n}{r2}; ± is one standard uncertainty", "n = {n}{r2}；± 后为标准不确定度")


def picture(analysis: FittedTable, lang: Lang, kind: str, creator: str) -> bytes:
    """The figure as a file of the `kind` png, svg or pdf, with `creator` in its metadata."""
    undated = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}[kind]
    stream = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        draw(analysis, lang).savefig(stream, format=kind, dpi=200, metadata={"Creator": creator, **undated})
    return stream.getvalue()


def draw(analysis: FittedTable, lang: Lang) -> Figure:
    """Where there are several x, the readings are drawn against their fitted values."""
    figure = Figure(figsize=(6.6, 5.8), layout=ConstrainedLayoutEngine(h_pad=0.07, w_pad=0.1, hspace=0))
    main, below = figure.subplots(2, 1, sharex=True, height_ratios=[3, 1])
    fit, y = analysis.procedure.fit, analysis.y
    _draw_points(main, below, analysis, lang)
    if len(analysis.xs) == 1:
        _draw_curve(main, below, analysis, lang)
        _label_x(below, analysis.xs[0], analysis.sample.x[:, 0])
    else:
        ends = [fit.fitted.min(), fit.fitted.max()]
        main.plot(ends, ends, color=_CURVE, linewidth=1.4, label=_FIT[lang])
        below.set_xlabel(_FITTED.format(y=_axis_label(y, "y"))[lang])
    main.set_ylabel(_axis_label(y, "y"))
    unit = "d" if y.holds_times else printable(y.unit)
    below.set_ylabel(f"{_RESIDUAL[lang]} ({unit})" if unit else _RESIDUAL[lang])
    below.axhline(0, color=_CURVE, linewidth=1)
    extent = max(map(abs, below.get_ylim()))
    below.set_ylim(-1.1 * extent, 1.1 * extent)
    figure.align_ylabels()
    handles, names = main.get_legend_handles_labels()
    handles, names = [handles[-1], *handles[:-1]], [names[-1], *names[:-1]]  # matplotlib lists error bars last
    figure.legend(handles, names, loc="outside lower center", ncols=4, frameon=False, fontsize=8, columnspacing=1.2)
    _write_result(main, analysis, lang)

    labels = figure.findobj(Label)
    families = families_for("0" + "".join(label.get_text() for label in labels))
    for label in labels:
        label.set_fontfamily(families)
    return figure


def _draw_points(main: Axes, below: Axes, analysis: FittedTable, lang: Lang) -> None:
    fit, sample = analysis.procedure.fit, analysis.sample
    along = fit.sample.x[:, 0] if len(analysis.xs) == 1 else fit.fitted
    few = fit.n <= _MOST_BARS
    bars = _scatter(analysis) if few else None
    label = _READINGS if bars is None else _WITH_GIVEN_BARS if sample.absolute else _WITH_SCATTER_BARS
    style: dict[str, Any] = {"color": _POINTS, "markersize": 3.5 if few else 1, "elinewidth": 0.9, "capsize": 2.5}
    style["rasterized"] = fit.n > _MOST_VECTOR_POINTS
    main.errorbar(along, fit.sample.y, bars, fmt="o", label=label[lang], zorder=3 if few else 1, **style)
    below.errorbar(along, fit.residuals, bars, fmt="o", zorder=3 if few else 1, **style)

    if analysis.procedure.rejected:
        rejected = sample.take(analysis.points(analysis.procedure.rejected))
        predicted = fit.predict(rejected.x)
        along = rejected.x[:, 0] if len(analysis.xs) == 1 else predicted
        style = {"color": _REJECTED_COLOUR, "markersize": 7, "markeredgewidth": 1.6, "zorder": 4}
        main.plot(along, rejected.y, "x", label=_REJECTED[lang], **style)
        below.plot(along, rejected.y - predicted, "x", **style)


def _scatter(analysis: FittedTable) -> Floats | None:
    """Each point's standard uncertainty in y's units, as the fit took it; None for exact data."""
    fit = analysis.procedure.fit
    bars = fit.point_sd
    if isinstance(fit, CurveFit):  # the straightened line's scatter, carried back
        bars = fit.straight.point_sd * fit.form.y.stretch(fit.sample.y)
    return bars if bars.any() else None


def _draw_curve(main: Axes, below: Axes, analysis: FittedTable, lang: Lang) -> None:
    fit, x = analysis.procedure.fit, analysis.sample.x[:, 0]
    # Doses and dilutions that span decades would crowd at one end of an even axis.
    if not fit.solution.is_line and x.min() > 0 and np.median(x) < x.max() / 20 and x.max() >= 1000 * x.min():
        main.set_xscale("log")
        main.xaxis.set_major_formatter("{x:g}")
        along = np.geomspace(x.min(), x.max(), 400)
    else:
        along = np.linspace(x.min(), x.max(), 400)
    limits, residual_limits = main.get_ylim(), below.get_ylim()
    with np.errstate(all="ignore"):  # a curve may have a pole between two readings
        curve, band = fit.predict(along), fit.band(along, new=False)
    main.plot(along, curve, color=_CURVE, linewidth=1.4, label=_FIT[lang], zorder=2)
    main.fill_between(along, band[:, 0], band[:, 1], color=_CURVE, alpha=0.2, linewidth=0, label=_BAND[lang])
    below.fill_between(along, band[:, 0] - curve, band[:, 1] - curve, color=_CURVE, alpha=0.2, linewidth=0)
    below.set_ylim(residual_limits)
    # The curve may widen the axis that the points need, but not without end.
    room, (low, high) = (limits[1] - limits[0]) / 2, main.get_ylim()
    main.set_ylim(max(low, limits[0] - room), min(high, limits[1] + room))


def _axis_label(column: DataColumn, fallback: str) -> str:
    return "\n".join(_wrapped(printable(column.heading)[:150], 50)) or fallback


def _label_x(axes: Axes, column: DataColumn, days: Floats) -> None:
    """The heading under the axis, and dates or clock times at its ticks where x holds those."""
    axes.set_xlabel(_axis_label(column, "x"))
    if not column.holds_times or not 0 <= days.min() < days.max() < 1e6:
        return
    span, has_dates = float(np.ptp(days)), days.min() >= 366
    pattern = "%H:%M:%S" if span < 0.01 else "%H:%M"
    if span > 1 and not has_dates:
        axes.set_xlabel(f"{_axis_label(column, 'x')} (d)")
        return
    if has_dates and span > 1:
        pattern = "%Y-%m-%d" if span > 5 else "%m-%d %H:%M"
    shift = _SERIAL_1970 if has_dates else 0
    ends = dates.num2date([days.min() - shift, days.max() + 1e-6 - shift])  # type: ignore[no-untyped-call]
    ticks = dates.AutoDateLocator(minticks=2, maxticks=6).tick_values(*ends)  # type: ignore[no-untyped-call]
    ticks = [tick for tick in ticks if days.min() - span / 20 <= tick + shift <= days.max() + span / 20]
    labels = [dates.num2date(tick).strftime(pattern) for tick in ticks]  # type: ignore[no-untyped-call]
    axes.set_xticks([tick + shift for tick in ticks], labels)


def _write_result(main: Axes, analysis: FittedTable, lang: Lang) -> None:
    """The result above the figure, and under it in smaller letters what the procedure found."""
    procedure, fit = analysis.procedure, analysis.procedure.fit
    if not procedure.passed:
        heading = [_FAILED[lang]]
    elif fit.solution.is_line:
        heading = [equation(fit).replace("-", "−")]
    else:
        heading = [
            *_wrapped(printable(analysis.form), 60),
            *_wrapped(equation(fit).replace("-", "−"), 60, between="; "),
        ]
    small = [_COUNTS.format(n=fit.n, r2=f", R² = {_r_squared(fit.r2)}")[lang]]
    small += [note[lang] for column in analysis.columns for note in column.notes[-1:]]
    small += _wrapped(findings(procedure)[lang], _LINE_WIDTH)
    main.set_title("\n".join(small), fontsize=8.5, color=_FAINT)
    main.figure.suptitle("\n".join(heading), x=0.545, fontsize=11.5)


def _r_squared(value: float) -> str:
    """With enough digits to show how it differs from 1."""
    digits = 4 if value >= 1 else int(np.clip(2 - np.log10(1 - value), 3, 9))
    return f"{value:.{digits}f}"


def _wrapped(text: str, width: int, between: str = " ") -> list[str]:
    """Lines no wider than `width` Latin letters, broken after `between` or after a Chinese character."""
    lines: list[str] = []
    for word in filter(None, re.split(rf"(?<={between})|(?<=[\u3000-\u9fff，；：])(?![，。；：])", text)):
        if lines and display_width(lines[-1] + word) <= width:
            lines[-1] += word
        else:
            lines.append(word)
    return [line.strip() for line in lines]
