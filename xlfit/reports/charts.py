"""Scatter charts on a page, and of those a report's graph: the readings with the fit, and the residuals below."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from openpyxl.chart import ScatterChart
from openpyxl.chart.axis import ChartLines
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumRef
from openpyxl.chart.error_bar import ErrorBars
from openpyxl.chart.layout import Layout, ManualLayout
from openpyxl.chart.legend import Legend, LegendEntry
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import SeriesLabel, XYSeries
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText
from openpyxl.chart.text import Text as TitleText
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.drawing.text import CharacterProperties, Font, Paragraph, ParagraphProperties, RegularTextRun

from xlfit.core.formula import Formula
from xlfit.labs.sections import CROSSES, Graph, Guide, Plotted
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.page import WIDTH, Box, Page
from xlfit.reports.styles import ALARM, GREY, INK, TYPEFACE
from xlfit.steps.fitting import Series
from xlfit.steps.model import known
from xlfit.text import Text

_EMU_PER_POINT, _EMU_PER_CHARACTER = 12_700, 76_200

# The colour of each set of readings and of its line, and its marker, which tells it from the others in black and white.
_LOOKS: tuple[tuple[str, str, Any], ...] = (
    (INK, "2F6FB5", "circle"),
    ("C55A11", "C55A11", "square"),
    ("2E7D32", "2E7D32", "triangle"),
    ("7B3FA0", "7B3FA0", "diamond"),
    ("00838F", "00838F", "star"),
    ("7F6000", "7F6000", "plus"),
)

# As ISO 29500 has it. openpyxl would write minus before plus.
_ERROR_BAR_ORDER = ("errDir", "errBarType", "errValType", "noEndCap", "plus", "minus", "spPr")

# The least and the greatest height, in points. A graph grows to fill its page.
_HEIGHTS, _RESIDUAL_HEIGHTS = (195, 320), (95, 150)


@dataclass(frozen=True)
class Trace:
    """A series, from the blocks named `x` and `y`. One with no name stays out of the legend.

    `error_bars` names a block with the half-length of each point's bar.
    """

    kind: str  # that of some `Marks` in a document
    name: Text | str
    x: str
    y: str
    error_bars: str = ""
    colour: int = 0


@dataclass(frozen=True)
class Plot:
    """A `frame` is the room around the axes: left and right as shares of the width, above and below in points."""

    x_title: str
    y_title: str
    traces: Sequence[Trace]
    title: str = ""
    frame: tuple[float, float, float, float] | None = None
    logarithmic: tuple[bool, bool] = (False, False)


def draw(page: Page, *plots: Plot, height: float = 185, beside: str = "") -> list[Any]:
    """Add a row with the plots side by side, and return their charts. Words `beside` them stand in the first column."""
    page.row(Box(beside, "upright"), Box(None, "text"), height=height)
    start = page.edges[1] if beside else 0
    charts = [_chart(page, plot) for plot in plots]
    for number, chart in enumerate(charts):
        left, right = (start + (WIDTH - start) * edge / len(plots) for edge in (number, number + 1))
        corners = _corner(page, left, page.last_row - 1), _corner(page, right, page.last_row)
        chart.anchor = TwoCellAnchor("twoCell", *corners)
        page.sheet.add_chart(chart)
    return charts


def draw_graph_paper(page: Page, x_title: str, y_title: str) -> None:
    """An empty grid with no scales, to draw on by hand."""
    page.hidden("paper", [0, 1])
    paper = Plot(x_title, y_title, [Trace("nothing", "", "paper", "paper")], frame=(0.06, 0.02, 6, 28))
    [chart] = _draw_live(page, paper, 300, ("x", "y"))
    page.stretchable[chart.anchor.to.row] = 405
    chart.legend = None
    for axis, squares in ((chart.x_axis, 15), (chart.y_axis, 10)):
        axis.scaling.min, axis.scaling.max, axis.majorUnit, axis.minorUnit = 0, squares, 1, 0.2
        axis.numFmt = ";;"
        axis.majorGridlines = ChartLines(GraphicalProperties(ln=_stroke("A6A6A6", 0.5)))
        axis.minorGridlines = ChartLines(GraphicalProperties(ln=_stroke("E4E4E4", 0.25)))


def _chart(page: Page, plot: Plot) -> Any:
    chart: Any = ScatterChart(scatterStyle="lineMarker", varyColors=False)
    chart.series = [_series(page, trace) for trace in plot.traces]
    unnamed = [LegendEntry(idx=index, delete=True) for index, trace in enumerate(plot.traces) if not trace.name]
    has_names = len(unnamed) < len(plot.traces)
    chart.legend = Legend("t", unnamed, overlay=False, txPr=_lettering(9)) if has_names else None
    if plot.title:
        chart.title = _title(plot.title, 10)
    if plot.frame:
        page.charts.append((chart, plot.frame))
    chart.roundedCorners = False
    chart.graphical_properties = GraphicalProperties(ln=LineProperties(noFill=True))
    chart.plot_area.graphicalProperties = GraphicalProperties(ln=_stroke("8C8C8C", 0.5))
    for axis, place, title in ((chart.x_axis, "b", plot.x_title), (chart.y_axis, "l", plot.y_title)):
        axis.delete, axis.axPos, axis.tickLblPos, axis.majorTickMark = False, place, "low", "none"
        axis.numFmt = "General"
        axis.title = _title(title, 9)
        axis.txPr = _lettering(9)
        axis.spPr = GraphicalProperties(ln=_stroke("8C8C8C", 0.5))
        axis.majorGridlines = ChartLines(GraphicalProperties(ln=_stroke("E4E4E4", 0.5)))
    for axis, is_logarithmic in zip((chart.x_axis, chart.y_axis), plot.logarithmic, strict=True):
        axis.scaling.logBase = 10 if is_logarithmic else None
    chart.display_blanks = "span"
    return chart


def place_axes(page: Page) -> None:
    """Give each chart its frame, now that its height is settled."""
    for chart, (left, right, above, below) in page.charts:
        height = page.heights[chart.anchor.to.row]
        frame: Any = {"x": left, "y": above / height, "w": 1 - left - right, "h": 1 - (above + below) / height}
        chart.layout = Layout(ManualLayout("inner", xMode="edge", yMode="edge", **frame))


def _corner(page: Page, across: float, row: int) -> AnchorMarker:
    column = min(bisect_right(page.edges, across), page.columns) - 1
    return AnchorMarker(column, int((across - page.edges[column]) * _EMU_PER_CHARACTER), row, 0)


def _series(page: Page, trace: Trace) -> XYSeries:
    series = XYSeries(
        tx=SeriesLabel(v=page.words(trace.name) or " "),
        xVal=AxDataSource(NumRef(page.address(trace.x))),
        yVal=NumDataSource(NumRef(page.address(trace.y))),
        smooth=trace.kind == "smooth",
    )
    ink, line, marker = _LOOKS[trace.colour % len(_LOOKS)]
    if trace.error_bars:
        lengths = NumDataSource(NumRef(page.address(trace.error_bars)))
        look = GraphicalProperties(ln=_stroke(ink, 0.75))
        series.errBars = ErrorBars("y", "both", "cust", noEndCap=False, plus=lengths, minus=lengths, spPr=look)
        series.errBars.__elements__ = _ERROR_BAR_ORDER  # type: ignore[misc]
    if trace.kind == "points":
        series.marker = Marker(marker, 5, GraphicalProperties(solidFill=ink, ln=_stroke(ink, 0.5)))
    elif trace.kind == "pin":
        ink, _, marker = _LOOKS[1 + trace.colour % 3]
        series.marker = Marker(marker, 9, GraphicalProperties(solidFill=ink, ln=_stroke(ink, 0.5)))
    elif trace.kind == "crosses":
        # Excel draws a cross with the outline and would fill a square; LibreOffice takes either colour.
        series.marker = Marker("x", 10, GraphicalProperties(noFill=True, ln=_stroke(ALARM, 1.5)))
    else:
        series.marker = Marker("none")
    strokes = {
        **dict.fromkeys(("line", "curve", "smooth"), _stroke(line, 1.25)),
        "dashes": _stroke(GREY, 0.75, "dash"),
        "dots": _stroke(ALARM, 1.25, "sysDot"),
    }
    series.spPr = GraphicalProperties(ln=strokes.get(trace.kind, LineProperties(noFill=True)))
    return series


def _stroke(colour: str, points: float, dash: Any = "solid") -> LineProperties:
    return LineProperties(int(points * _EMU_PER_POINT), solidFill=colour, prstDash=dash)


def _lettering(size: int, text: str = "") -> RichText:
    letters = CharacterProperties(sz=100 * size, b=False, latin=Font(typeface=TYPEFACE))
    paragraph = Paragraph(ParagraphProperties(defRPr=letters))
    paragraph.r = [RegularTextRun(letters, text)] if text else []
    return RichText(p=[paragraph])


def _title(title: str, size: int) -> Title:
    return Title(TitleText(rich=_lettering(size, title)), overlay=False)


def _draw_live(page: Page, plot: Plot, height: float, symbols: Sequence[str]) -> list[Any]:
    """Titles that follow what is typed stand in cells around the chart, since LibreOffice never renews a chart's."""
    if isinstance(plot.title, Calc):
        page.row(Box(plot.title, "centred"))
        plot = replace(plot, title="")
    x_title, y_title = (title if isinstance(title, Calc) else "" for title in (plot.x_title, plot.y_title))
    plot = replace(
        plot, x_title=symbols[0] if x_title else plot.x_title, y_title=symbols[1] if y_title else plot.y_title
    )
    charts = draw(page, plot, height=height, beside=y_title)
    if x_title:
        page.row(Box(x_title, "centred"))
    return charts


def draw_graphs(cells: Cells, graphs: Sequence[Graph]) -> None:
    """Graphs whose titles never change may stand side by side."""
    page, upper, lower = cells.page, [], []
    if cells.part.lab.general and len(graphs) > 1:
        for graph in graphs:
            draw_graphs(cells, [graph])
        return
    # Both plots of a graph have the same left and right edge, so that each residual lies below its reading.
    sides, above = ((0.12, 0.03), 42) if len(graphs) == 1 else ((0.2, 0.05), 68)
    for graph in graphs:
        x_title, y_title, title = map(cells.words, (graph.x_title, graph.y_title, graph.title))
        traces, frame = (
            _traces(cells, graph, graph.plotted, graph.guides),
            (*sides, 22 if isinstance(title, Calc) else above, 34),
        )
        upper.append(Plot(x_title, y_title, traces, title, frame, (graph.log_x, graph.log_y)))
        if graph.residuals:
            traces = _traces(cells, graph, graph.residuals, graph.limits)
            lower.append(Plot(x_title, cells.words(graph.residual_title), traces, "", (*sides, 16, 34)))
    x = next((str(each.x.symbol) for each in graphs[0].plotted), "x")
    for plots, symbol, (least, most) in ((upper, "y", _HEIGHTS), (lower, "v", _RESIDUAL_HEIGHTS)):
        if plots:
            charts = draw(page, *plots, height=least) if plots[1:] else _draw_live(page, plots[0], least, (x, symbol))
            page.stretchable[charts[0].anchor.to.row] = most


def _traces(cells: Cells, graph: Graph, plotted: Sequence[Plotted], guides: Sequence[Guide]) -> list[Trace]:
    """#N/A is the one value that every chart passes over: Excel takes a y that is text for 0, and such x for 1, 2, 3.

    So it does a series with no x at all, which would stretch the axis. A point that is not there takes a `spare` x.
    """
    spare = "NA()"
    for name in (each.x.name for each in plotted[:1]):
        cells.page.define(f"{name}_least", f"IF(COUNT([{name}])=0,NA(),MIN([{name}]))")
        spare = f"[{name}_least]"
    points = [trace for each in plotted for trace in _points(cells, graph, each, spare)]
    return [*points, *(_guide(cells, guide, spare) for guide in guides)]


def _guide(cells: Cells, guide: Guide, spare: str) -> Trace:
    x, y = (f"guide_{axis}_{len(cells.page.areas)}" for axis in "xy")

    @cache
    def spelt(formula: Formula, otherwise: str) -> Calc:
        ready, value = cells.expression(
            formula, guide.when, lambda name: f"[@{x}]" if name == guide.span else f"[{name}]"
        )
        return Calc(f"IFERROR(IF({ready or 'TRUE'},{value},{otherwise}),{otherwise})")

    cells.page.hidden(x, [spelt(each, spare) for each, _ in guide.points])
    cells.page.hidden(y, [spelt(each, "NA()") for _, each in guide.points])
    return Trace(guide.kind, guide.name, x, y, colour=guide.colour)


def _axis(cells: Cells, series: Series, x: str, is_logarithmic: bool) -> str:
    """A column with a series in the rows that have `x`. A logarithmic axis has room only for values above zero."""
    if series.is_typed and not cells.rows.spare and not is_logarithmic:
        return series.name  # the typed cells, which hold no text
    ready, value = cells.expression(series.as_formula, (*series.when, *known(x)))
    name, shown = f"plot_{series.name}_{x}_{is_logarithmic}", f"IF({value}>0,{value},NA())" if is_logarithmic else value
    cells.rows.column(name, f"IFERROR(IF({ready},{shown},NA()),NA())")
    return name


def _points(cells: Cells, graph: Graph, plotted: Plotted, spare: str) -> Iterator[Trace]:
    """The readings, with a cross through those rejected."""
    page, fitting, colour = cells.page, plotted.fitting, plotted.colour
    x = _axis(cells, plotted.x, plotted.x.name, graph.log_x)
    y = _axis(cells, plotted.y, plotted.x.name, graph.log_y)
    if plotted.join != "none":
        yield Trace(plotted.join, "", x, y, colour=colour)
    bars = plotted.error_bars.name if plotted.error_bars else ""
    if bars and cells.rows.spare:
        cells.rows.column(f"plot_{bars}", f"IF(ISNUMBER([@{bars}]),[@{bars}],0)")
        bars = f"plot_{bars}"
    yield Trace("points", plotted.name, x, y, bars, colour)
    if fitting:
        rows = cells.crossed(fitting)
        for name, unused in ((x, spare), (y, "NA()")):
            cross = f"IF(ISNUMBER([@{rows}]),INDEX([{name}],[@{rows}]),{unused})"
            page.define(f"{rows}_{name}", *[cross] * page.area(rows).size["rows"])
        yield Trace("crosses", CROSSES if plotted.name else "", f"{rows}_{x}", f"{rows}_{y}")
