"""Scatter charts on a page, and of those a report's graph: the readings with the fit, and the residuals below."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from xlfit.reports.page import Box, Page
from xlfit.reports.styles import ALARM, GREY, INK, TYPEFACE
from xlfit.steps.fitting import Series
from xlfit.steps.model import known
from xlfit.text import Text

_EMU_PER_POINT = 12_700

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

# The least and the greatest height of a plot, in points. It grows to fill its page.
_GRAPH, _RESIDUALS, _PAPER = (195, 320), (95, 150), (300, 405)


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
    """A `frame` is the room above and below the axes, as shares of the height. All framed plots are equally wide."""

    x_title: str
    y_title: str
    traces: Sequence[Trace]
    title: str = ""
    frame: tuple[float, float] | None = None
    logarithmic: tuple[bool, bool] = (False, False)


def draw(page: Page, plot: Plot, height: float, most_height: float = 0) -> Any:
    """Add a row with the plot, and return its chart.

    Titles that follow what is typed stand in cells around it, since LibreOffice never renews those of a chart.
    """
    if isinstance(plot.title, Calc):
        page.row(Box(plot.title, "centred"))
    beside = isinstance(plot.y_title, Calc)
    page.row(Box(plot.y_title if beside else None, "upright"), Box(None, "text"), height=height)
    if most_height:
        page.stretchable[page.last_row] = most_height
    chart = _chart(page, plot)
    corners = AnchorMarker(int(beside), row=page.last_row - 1), AnchorMarker(page.columns, row=page.last_row)
    chart.anchor = TwoCellAnchor("twoCell", *corners)
    page.sheet.add_chart(chart)
    if isinstance(plot.x_title, Calc):
        page.row(Box(plot.x_title, "centred"))
    return chart


def draw_graph_paper(page: Page, x_title: str, y_title: str) -> None:
    """An empty grid with no scales, to draw on by hand."""
    page.hidden("paper", [0, 1])
    chart = draw(page, Plot(x_title, y_title, [Trace("nothing", "", "paper", "paper")]), *_PAPER)
    for axis, squares in ((chart.x_axis, 15), (chart.y_axis, 10)):
        axis.scaling.min, axis.scaling.max, axis.majorUnit, axis.minorUnit = 0, squares, 1, 0.2
        axis.numFmt = ";;"
        axis.majorGridlines = ChartLines(_outline("A6A6A6", 0.5))
        axis.minorGridlines = ChartLines(_outline("E4E4E4", 0.25))


def _chart(page: Page, plot: Plot) -> Any:
    chart: Any = ScatterChart(scatterStyle="lineMarker", varyColors=False)
    chart.series = [_series(page, trace) for trace in plot.traces]
    unnamed = [LegendEntry(idx=index, delete=True) for index, trace in enumerate(plot.traces) if not trace.name]
    has_names = len(unnamed) < len(plot.traces)
    chart.legend = Legend("t", unnamed, overlay=False, txPr=_lettering(9)) if has_names else None
    chart.title, chart.roundedCorners, chart.display_blanks = _title(plot.title, 10), False, "span"
    if plot.frame:
        above, below = plot.frame
        frame = ManualLayout("inner", xMode="edge", yMode="edge", x=0.12, y=above, w=0.85, h=1 - above - below)
        chart.layout = Layout(frame)
    chart.graphical_properties = GraphicalProperties(ln=LineProperties(noFill=True))
    chart.plot_area.graphicalProperties = _outline("8C8C8C", 0.5)
    axes = zip((chart.x_axis, chart.y_axis), "bl", (plot.x_title, plot.y_title), plot.logarithmic, strict=True)
    for axis, place, title, is_logarithmic in axes:
        axis.delete, axis.axPos, axis.tickLblPos, axis.majorTickMark = False, place, "low", "none"
        axis.title, axis.txPr, axis.numFmt = _title(title, 9), _lettering(9), "General"
        axis.spPr, axis.majorGridlines = _outline("8C8C8C", 0.5), ChartLines(_outline("E4E4E4", 0.5))
        axis.scaling.logBase = 10 if is_logarithmic else None
    return chart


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
        look = _outline(ink, 0.75)
        series.errBars = ErrorBars("y", "both", "cust", noEndCap=False, plus=lengths, minus=lengths, spPr=look)
        series.errBars.__elements__ = _ERROR_BAR_ORDER  # type: ignore[misc]
    series.marker, series.spPr = Marker("none"), GraphicalProperties(ln=LineProperties(noFill=True))
    match trace.kind:
        case "points":
            series.marker = Marker(marker, 5, _outline(ink, 0.5, solidFill=ink))
        case "pin":
            ink, _, marker = _LOOKS[1 + trace.colour % 3]
            series.marker = Marker(marker, 9, _outline(ink, 0.5, solidFill=ink))
        case "crosses":  # Excel draws a cross with the outline and would fill a square; LibreOffice takes either colour
            series.marker = Marker("x", 10, _outline(ALARM, 1.5, noFill=True))
        case "line" | "curve" | "smooth":
            series.spPr = _outline(line, 1.25)
        case "dashes":
            series.spPr = _outline(GREY, 0.75, "dash")
        case "dots":
            series.spPr = _outline(ALARM, 1.25, "sysDot")
    return series


def _outline(colour: str, points: float, dash: Any = "solid", **fill: Any) -> GraphicalProperties:
    return GraphicalProperties(ln=LineProperties(int(points * _EMU_PER_POINT), solidFill=colour, prstDash=dash), **fill)


def _lettering(size: int, text: str = "") -> RichText:
    letters = CharacterProperties(sz=100 * size, b=False, latin=Font(typeface=TYPEFACE))
    paragraph = Paragraph(ParagraphProperties(defRPr=letters))
    paragraph.r = [RegularTextRun(letters, text)] if text else []
    return RichText(p=[paragraph])


def _title(title: str, size: int) -> Title | None:
    is_fixed = title and not isinstance(title, Calc)
    return Title(TitleText(rich=_lettering(size, title)), overlay=False) if is_fixed else None


def draw_graph(cells: Cells, graph: Graph) -> None:
    """The readings, and below them any residuals."""
    x_title, y_title, title = map(cells.words, (graph.x_title, graph.y_title, graph.title))
    traces, is_live = _traces(cells, graph, graph.plotted, graph.guides), isinstance(x_title, Calc)
    frame = (0.1, 0.08) if is_live else (0.21, 0.16)
    draw(cells.page, Plot(x_title, y_title, traces, title, frame, (graph.log_x, graph.log_y)), *_GRAPH)
    if graph.residuals:
        traces, frame = _traces(cells, graph, graph.residuals, graph.limits), (0.16, 0.18 if is_live else 0.34)
        draw(cells.page, Plot(x_title, cells.words(graph.residual_title), traces, "", frame), *_RESIDUALS)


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
