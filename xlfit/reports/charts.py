"""XY charts whose points and lines all come from cells."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from openpyxl.chart import ScatterChart
from openpyxl.chart.axis import ChartLines
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumRef, StrRef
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

from xlfit.reports.calc import Calc
from xlfit.reports.page import WIDTH, Page
from xlfit.reports.styles import ALARM, GREY, INK
from xlfit.text import Text

Kind = Literal["points", "crosses", "line", "dashes", "dots"]

_EMU_PER_POINT, _EMU_PER_CHARACTER = 12_700, 66_675


@dataclass(frozen=True)
class Trace:
    """A series, from the blocks named `x` and `y`. One with no name stays out of the legend."""

    kind: Kind
    name: Text | str
    x: str
    y: str


@dataclass(frozen=True)
class Plot:
    x_title: str
    y_title: str
    traces: Sequence[Trace]


def write_span(page: Page, x: str, points: int = 2) -> None:
    """The hidden block `span`: evenly spaced values across the numbers in the cells `x`."""
    low, high = f"MIN({x})", f"MAX({x})"
    between = (f"{low}+({high}-{low})*{step}/{points - 1}" for step in range(1, points - 1))
    page.hidden("span", [Calc(f"IF(COUNT({x})=0,NA(),{value})") for value in (low, *between, high)])


def along_span(page: Page, name: str, formula: str) -> str:
    """A hidden block, with the value of a formula in `[@span]` for each of its points."""
    page.hidden(name, [Calc(f"IFERROR({formula},NA())")] * page.areas["span"].size["rows"])
    return name


def draw(page: Page, *plots: Plot, height: float = 185) -> None:
    """Add a row with the plots side by side."""
    page.row(height=2)
    page.row(height=height)
    for number, plot in enumerate(plots):
        chart: Any = ScatterChart(scatterStyle="lineMarker", varyColors=False)
        chart.series = [_series(page, trace) for trace in plot.traces]
        unnamed = [LegendEntry(idx=index, delete=True) for index, trace in enumerate(plot.traces) if not trace.name]
        chart.legend = Legend("t", unnamed, overlay=False, txPr=_lettering(8))
        chart.roundedCorners = False
        chart.graphical_properties = GraphicalProperties(ln=LineProperties(noFill=True))
        chart.plot_area.graphicalProperties = GraphicalProperties(ln=_stroke("8C8C8C", 0.5))
        for axis, place, title in ((chart.x_axis, "b", plot.x_title), (chart.y_axis, "l", plot.y_title)):
            axis.delete, axis.axPos, axis.tickLblPos, axis.majorTickMark = False, place, "low", "none"
            axis.numFmt = "General"
            axis.title = _title(page, title, f"title_{page.last_row}_{number}_{place}")
            axis.txPr = _lettering(8)
            axis.spPr = GraphicalProperties(ln=_stroke("8C8C8C", 0.5))
            axis.majorGridlines = ChartLines(GraphicalProperties(ln=_stroke("E4E4E4", 0.5)))
        left, right = (WIDTH * edge / len(plots) for edge in (number, number + 1))
        chart.anchor = TwoCellAnchor(
            "twoCell", _corner(page, left, page.last_row - 1), _corner(page, right, page.last_row)
        )
        page.sheet.add_chart(chart)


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
    if trace.kind == "points":
        series.marker = Marker("circle", 4, GraphicalProperties(solidFill=INK, ln=_stroke(INK, 0.5)))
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


def _title(page: Page, title: str, name: str) -> Title:
    if not isinstance(title, Calc):
        return Title(TitleText(rich=_lettering(9, title)), overlay=False)
    page.hidden_cell(name, title)
    return Title(TitleText(StrRef(page.address(name))), overlay=False, txPr=_lettering(9))
