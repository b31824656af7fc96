"""A report's graph: the readings with the fitted line, large, and the residuals below it."""

from collections.abc import Sequence

from xlfit.labs.sections import CROSSES, POINTS, Graph, Guide
from xlfit.reports.charts import Plot, Trace, draw
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.page import Page
from xlfit.steps.fitting import Series
from xlfit.text import Text

# The least and the greatest height, in points. A graph grows to fill its page.
_HEIGHTS, _RESIDUAL_HEIGHTS = (245, 400), (120, 170)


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
