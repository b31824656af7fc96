"""Scatter charts on a page, and of those a report's graph: the readings with the fit, and the residuals below."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from openpyxl.chart import ScatterChart
from openpyxl.chart.axis import ChartLines
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumRef, StrRef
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
from openpyxl.drawing.text import CharacterProperties, Paragraph, ParagraphProperties, RegularTextRun

from xlfit.labs.sections import CROSSES, POINTS, Graph, Guide
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.page import WIDTH, Page
from xlfit.reports.styles import ALARM, GREY, INK
from xlfit.steps.fitting import Series
from xlfit.text import Text

Kind = Literal["points", "crosses", "line", "dashes", "dots", "nothing"]

_EMU_PER_POINT, _EMU_PER_CHARACTER = 12_700, 66_675

# The least and the greatest height, in points. A graph grows to fill its page.
_HEIGHTS, _RESIDUAL_HEIGHTS = (245, 400), (120, 170)


@dataclass(frozen=True)
class Trace:
    """A series, from the blocks named `x` and `y`. One with no name stays out of the legend.

    `error_bars` names a block with the half-length of each point's bar.
    """

    kind: Kind
    name: Text | str
    x: str
    y: str
    error_bars: str = ""


@dataclass(frozen=True)
class Plot:
    """With a `frame`, the axes enclose that part of the chart: its left, top, width and height, each from 0 to 1."""

    x_title: str
    y_title: str
    traces: Sequence[Trace]
    title: str = ""
    frame: tuple[float, float, float, float] | None = None


def draw(page: Page, *plots: Plot, height: float = 185) -> list[Any]:
    """Add a row with the plots side by side, and return their charts."""
    page.row(height=2)
    page.row(height=height)
    charts = [_chart(page, plot) for plot in plots]
    for number, chart in enumerate(charts):
        left, right = (WIDTH * edge / len(plots) for edge in (number, number + 1))
        corners = _corner(page, left, page.last_row - 1), _corner(page, right, page.last_row)
        chart.anchor = TwoCellAnchor("twoCell", *corners)
        page.sheet.add_chart(chart)
    return charts


def draw_graph_paper(page: Page, x_title: str, y_title: str) -> None:
    """An empty grid with no scales, to draw on by hand."""
    page.hidden("paper", [0, 1])
    paper = Plot(x_title, y_title, [Trace("nothing", "", "paper", "paper")], frame=(0.09, 0.02, 0.89, 0.85))
    [chart] = draw(page, paper, height=330)
    page.stretchable[page.last_row] = 405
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
        chart.title = _title(page, plot.title, 12)
    if plot.frame:
        x, y, w, h = plot.frame
        chart.layout = Layout(ManualLayout("inner", xMode="edge", yMode="edge", x=x, y=y, w=w, h=h))
    chart.roundedCorners = False
    chart.graphical_properties = GraphicalProperties(ln=LineProperties(noFill=True))
    chart.plot_area.graphicalProperties = GraphicalProperties(ln=_stroke("8C8C8C", 0.5))
    for axis, place, title in ((chart.x_axis, "b", plot.x_title), (chart.y_axis, "l", plot.y_title)):
        axis.delete, axis.axPos, axis.tickLblPos, axis.majorTickMark = False, place, "low", "none"
        axis.numFmt = "General"
        axis.title = _title(page, title, 10)
        axis.txPr = _lettering(9)
        axis.spPr = GraphicalProperties(ln=_stroke("8C8C8C", 0.5))
        axis.majorGridlines = ChartLines(GraphicalProperties(ln=_stroke("E4E4E4", 0.5)))
    return chart


def _corner(page: Page, across: float, row: int) -> AnchorMarker:
    column = min(bisect_right(page.edges, across), page.columns) - 1
    return AnchorMarker(column, int((across - page.edges[column]) * _EMU_PER_CHARACTER), row, 0)


def _series(page: Page, trace: Trace) -> XYSeries:
    series = XYSeries(
        tx=SeriesLabel(v=page.words(trace.name) or " "),
        xVal=AxDataSource(NumRef(page.address(trace.x))),
        yVal=NumDataSource(NumRef(page.address(trace.y))),
        smooth=False,
    )
    if trace.error_bars:
        lengths = NumDataSource(NumRef(page.address(trace.error_bars)))
        look = GraphicalProperties(ln=_stroke(INK, 0.75))
        series.errBars = ErrorBars("y", "both", "cust", noEndCap=False, plus=lengths, minus=lengths, spPr=look)
    if trace.kind == "points":
        series.marker = Marker("circle", 5, GraphicalProperties(solidFill=INK, ln=_stroke(INK, 0.5)))
    elif trace.kind == "crosses":
        # Excel draws a cross with the outline and would fill a square; LibreOffice takes either colour.
        series.marker = Marker("x", 10, GraphicalProperties(noFill=True, ln=_stroke(ALARM, 1.5)))
    else:
        series.marker = Marker("none")
    strokes = {
        "line": _stroke("2F6FB5", 1.25),
        "dashes": _stroke(GREY, 0.75, "dash"),
        "dots": _stroke(ALARM, 1.25, "sysDot"),
    }
    series.spPr = GraphicalProperties(ln=strokes.get(trace.kind, LineProperties(noFill=True)))
    return series


def _stroke(colour: str, points: float, dash: Any = "solid") -> LineProperties:
    return LineProperties(int(points * _EMU_PER_POINT), solidFill=colour, prstDash=dash)


def _lettering(size: int, text: str = "") -> RichText:
    letters = CharacterProperties(sz=100 * size, b=False)
    paragraph = Paragraph(ParagraphProperties(defRPr=letters))
    paragraph.r = [RegularTextRun(letters, text)] if text else []
    return RichText(p=[paragraph])


def _title(page: Page, title: str, size: int) -> Title:
    if not isinstance(title, Calc):
        return Title(TitleText(rich=_lettering(size, title)), overlay=False)
    name = f"title_{len(page.areas)}"
    page.hidden(name, [title])
    return Title(TitleText(StrRef(page.address(name))), overlay=False, txPr=_lettering(size))


def draw_graphs(cells: Cells, graphs: Sequence[Graph]) -> None:
    page = cells.page
    # Both plots of a graph have the same left and right edge, so that each residual lies below its reading.
    left, width, top = (0.11, 0.86, 0.2) if len(graphs) == 1 else (0.17, 0.78, 0.26)
    _define_span(page, graphs[0])
    upper, lower = [], []
    for graph in graphs:
        x_title, title = cells.words(graph.x.title), cells.words(graph.title)
        traces = [*_points(cells, graph, graph.y, POINTS, CROSSES), *_guides(cells, graph, graph.guides)]
        upper.append(Plot(x_title, cells.words(graph.y.title), traces, title, (left, top, width, 0.87 - top)))
        traces = [*_points(cells, graph, graph.residuals, "", ""), *_guides(cells, graph, graph.limits)]
        lower.append(Plot(x_title, cells.words(graph.residual_title), traces, "", (left, 0.15, width, 0.58)))
    for plots, (least, most) in ((upper, _HEIGHTS), (lower, _RESIDUAL_HEIGHTS)):
        draw(page, *plots, height=least)
        page.stretchable[page.last_row] = most


def _define_span(page: Page, graph: Graph) -> None:
    """The hidden block `span`: evenly spaced values across the x of the readings."""
    spanned = f"[{graph.x.name}],[{graph.reach}]" if graph.reach else f"[{graph.x.name}]"
    start, width, steps = f"{graph.span}_start", f"{graph.span}_width", graph.span_points - 1
    page.define(start, f"IF(COUNT({spanned})=0,NA(),MIN({spanned}))")
    page.define(width, f"MAX({spanned})-[{start}]")
    page.define(graph.span, *(f"[{start}]+[{width}]*{step}/{steps}" for step in range(steps + 1)))


def _guides(cells: Cells, graph: Graph, guides: Sequence[Guide]) -> list[Trace]:
    page, traces = cells.page, []
    for guide in guides:
        ready, value = cells.expression(guide.formula, guide.when)
        length = page.area(graph.span).size["rows"]
        name = f"guide_{len(page.areas)}"
        page.hidden(name, [Calc(f"IFERROR(IF({ready},{value},NA()),NA())")] * length)
        traces.append(Trace("line" if guide.kind == "curve" else guide.kind, guide.name, graph.span, name))
    return traces


def _points(cells: Cells, graph: Graph, series: Series, points: Text | str, crosses: Text | str) -> list[Trace]:
    """The readings, with a cross through those rejected.

    #N/A is the one value that every chart passes over, and Excel plots against 1, 2, 3 where x holds any text.
    """
    page, tag, y = cells.page, graph.fitting.tag, series.name
    x = f"{tag}plot_x"
    cells.rows.column(x, f"IF(AND(ISNUMBER([@{graph.x.name}]),ISNUMBER([@{graph.y.name}])),[@{graph.x.name}],NA())")
    if not cells.rows.spare and not graph.x.formula and not graph.y.formula:
        page.alias(x, graph.x.name)  # the typed cells, which hold no text
    if series is graph.residuals:
        assert series.formula
        ready, value = cells.expression(series.formula)
        y = f"{tag}plot_v"
        cells.rows.column(y, f"IF({ready},{value},NA())")
    count = page.area(cells.crossed(graph.fitting)).size["rows"]
    # A series with no x at all would be plotted against 1, 2, 3, and so stretch the axis.
    for name, unused in ((x, f"[{graph.span}_start]"), (y, "NA()")):
        cross = f"IF(ISNUMBER([@{tag}crossed]),INDEX([{name}],[@{tag}crossed]),{unused})"
        page.define(f"{tag}crossed_{name}", *[cross] * count)
    bars = graph.error_bars.name if graph.error_bars else ""
    return [Trace("points", points, x, y, bars), Trace("crosses", crosses, f"{tag}crossed_{x}", f"{tag}crossed_{y}")]
