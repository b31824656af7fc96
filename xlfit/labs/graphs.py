"""The graphs that a lab file asks for, and the graph of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from xlfit.core.formula import Formula
from xlfit.labs.schema import Section, is_number, one_or_more
from xlfit.labs.sections import GRAPH, POINTS, Chapter, Graph, Guide, GuideKind, Plotted
from xlfit.steps.fitting import Fitting, Series
from xlfit.steps.model import Ref, Source, Step, SummaryFunction, conditions, formula
from xlfit.steps.words import PerUnit, Words
from xlfit.text import Text, listing

if TYPE_CHECKING:
    from xlfit.labs.methods.base import Method

MOST_GRAPHS, MOST_SERIES = 6, 6
_CURVE_POINTS = 33
# A histogram whose readings need more bins than this has wider ones, by a whole factor.
_MOST_BINS = 30

_COLUMNS = Text(
    "the symbol of a column ({symbols}), or a list of up to {most}",
    "数据列的符号（{symbols}），或最多 {most} 个符号的列表",
)
_COLUMN = Text("the symbol of a column ({symbols})", "数据列的符号（{symbols}）")
_WIDTH = Text("a number above 0", "大于 0 的数")
_COUNT, _NORMAL = Text("Number of readings", "频数"), Text("Normal curve", "正态分布曲线")


@dataclass(frozen=True)
class Frequency(Source):
    """In how many rows a series has the whole number `level`."""

    series: Ref
    level: int

    def value(self, working: Any) -> float:
        return int((working.column(self.series) == self.level).sum())

    def plain(self, cells: Any) -> str:
        return f"COUNTIF([{self.series}],{self.level})"


def across(kind: GuideKind, name: Text | str, y: Formula, tag: str = "", when: tuple[Formula, ...] = ()) -> Guide:
    """The guide y, a formula in `span`, from one end of a method's `span` to the other."""
    last = _CURVE_POINTS - 1 if kind == "curve" else 1
    x = (formula(f"{tag}span_low+({tag}span_high-{tag}span_low)*{place}/{last}") for place in range(last + 1))
    return Guide(kind, name, tuple((each, y) for each in x), when)


def graph_of(plotted: Sequence[Plotted]) -> Graph:
    """A graph whose titles follow from its series."""
    x, ys = plotted[0].x, list({str(each.y.symbol): each.y for each in plotted}.values())
    label: Words = ys[0].label if len(ys) == 1 else ", ".join(str(y.symbol) for y in ys)
    y_title = PerUnit(label, ys[0].unit) if all(y.unit == ys[0].unit for y in ys) else label
    return Graph((label, Text(" against ", " 与 "), x.label, Text("", " 的关系")), x.title, y_title, plotted)


def fit_graph(
    fitting: Fitting, axes: Sequence[Series], v: Series, guides: Sequence[Guide], limits: Sequence[Guide] = ()
) -> Graph:
    """The readings with the residuals `v`. The `axes` are x, y and any error bars."""
    x, y, *sigma = axes
    bars = next(iter(sigma), None)
    graph = graph_of([Plotted(x, y, POINTS, fitting, bars)])
    return replace(graph, guides=guides, residuals=[Plotted(x, v, "", fitting, bars)], limits=limits)


def graph_chapter(*graphs: Graph) -> Chapter:
    return Chapter(GRAPH, graphs)


def read_graph(method: "Method", section: Section) -> Graph:
    """One of a lab file's `graphs`, with a pin on each figure that a result reads from it."""
    columns, symbols = method.columns, listing(method.columns, most=30)

    def is_column(value: object) -> bool:
        return isinstance(value, str) and value in columns

    def are_columns(value: object) -> bool:
        return 0 < len(one_or_more(value)) <= MOST_SERIES and all(map(is_column, one_or_more(value)))

    if "histogram" in section.values:
        section.only(("histogram", "bin")).need("bin")
        series = columns[section.get("histogram", _COLUMN.format(symbols=symbols), is_column)]
        return _histogram(method, series, section.get("bin", _WIDTH, lambda value: is_number(value) and value > 0))
    section.only(("x", "y", "join", "log_x", "log_y", "histogram")).need("x", "y")
    x = columns[section.get("x", _COLUMN.format(symbols=symbols), is_column)]
    given = section.get("y", _COLUMNS.format(symbols=symbols, most=MOST_SERIES), are_columns)
    ys = [columns[symbol] for symbol in one_or_more(given)]
    join: Any = section.option("join", ("none", "line", "smooth")) or "none"
    graph = graph_of([Plotted(x, y, _legend(y) if len(ys) > 1 else "", join=join, colour=n) for n, y in enumerate(ys)])
    pins = [pin for y in ys for pin in method.figures.pins(x, y)]
    pins = [replace(pin, colour=place) for place, pin in enumerate(pins)]
    return replace(graph, guides=pins, log_x=section.flag("log_x"), log_y=section.flag("log_y"))


def _legend(series: Series) -> Text | str:
    return series.heading if isinstance(series.heading, Text) and series.heading.en else str(series.symbol)


def _histogram(method: "Method", series: Series, width: float) -> Graph:
    """The bins begin at whole multiples of their width, and each holds its lower edge.

    The normal curve has the readings' mean and standard deviation, and the same area as the bars.
    """
    tag = f"bins_{len(method.steps)}_"
    functions: dict[str, SummaryFunction] = {"n": "COUNT", "mean": "AVERAGE", "s": "STDEV", "low": "MIN", "high": "MAX"}
    names = {name: method.summarise(tag + name, function, series.name) for name, function in functions.items()}

    def whole(quotient: str) -> str:  # binary noise must not put a reading on an edge into the bin below
        return f"INT(ROUND({quotient},9))"

    for name, law in (
        ("width", f"{width!r}*(1+{whole(f'(high-low)/{width!r}/{_MOST_BINS - 1}')})"),
        ("first", whole("low/width")),
        ("count", f"{whole('high/width')}-first+1"),
        ("span_low", "MIN(first*width,mean-3*s)"),
        ("span_high", "MAX((first+count)*width,mean+3*s)"),
    ):
        names[name] = method.define(tag + name, law, **names)
    method.add(Series(f"{tag}bin", formula=formula(f"{whole('value/width')}-first", value=series.name, **names)))
    # The outline of the bars. Those that are not needed shrink to nothing at its right end.
    edges = [formula(f"(first+MIN({level},count))*width", **names) for level in range(_MOST_BINS + 1)]
    zero, corners = formula("0"), [(edges[0], formula("0"))]
    for level in range(_MOST_BINS):
        method.add(Step(f"{tag}in_{level}", source=Frequency(f"{tag}bin", level)))
        height = formula(f"{tag}in_{level}")
        corners += [(edges[level], height), (edges[level + 1], height), (edges[level + 1], zero)]
    bars = Guide("line", _COUNT, tuple(corners), conditions(f"{tag}n>0"))
    density = formula("n*width/(s*SQRT(2*PI()))*EXP(-(((span-mean)/s)^2)/2)", **names)
    curve = replace(across("curve", _NORMAL, density, tag), colour=1)
    title = Text("Histogram of ", ""), series.label, Text("", " 的直方图")
    return Graph(title, series.title, _COUNT, (), [bars, curve])
