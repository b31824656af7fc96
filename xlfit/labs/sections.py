"""What a report shows, as plain data. `evaluate` makes a document of it, and `xlfit.reports` a workbook."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from xlfit.core.formula import Formula, Node
from xlfit.labs.lab import Lab
from xlfit.steps.fitting import Fitting, Series
from xlfit.steps.model import CellRef, Choice, Ref, Step
from xlfit.steps.words import PerUnit, Words
from xlfit.text import LANGS, Text

QUANTITY, VALUE, UNIT = Text("Quantity", "物理量"), Text("Value", "数值"), Text("Unit", "单位")
UNCERTAINTY, STATED = Text("Uncertainty u", "不确定度 u"), Text("Stated result", "结果表示")
NUMBER, VERDICT = Text("No.", "序号"), Text("Verdict", "判定")
KEPT, REJECTED, INCOMPLETE = Text("kept", "保留"), Text("rejected", "剔除"), Text("incomplete", "不完整")
POINTS, CROSSES = Text("Readings", "测量点"), Text("Rejected", "剔除点")
GRAPH, RESULT = Text("Graph", "图线"), Text("Result", "结果")


@dataclass(frozen=True)
class Entry:
    """A block of input cells for numbers, with a defined `name`. Each place in a table that holds it is one cell.

    `defaults` are the values that the lab gives, and at least `needed` of the cells must be filled in. The `label`
    names it in messages. A block of `size` cells may be part of a larger one, which then has the defined name `group`.
    """

    name: CellRef
    label: Text
    defaults: tuple[float, ...] = ()
    needed: int = 0
    least: float | None = None
    decimals: int | None = None
    group: CellRef = ""
    size: int = 1


@dataclass(frozen=True)
class Field:
    """An input cell for words: the `index`th of the defined name `group`. An essay has room for so many `lines`."""

    name: Ref
    default: Text
    group: CellRef
    index: int = 0
    lines: int = 0


@dataclass(frozen=True, eq=False)
class Question:
    """An answer that an exercise asks for. `key` names it in marks and profiles, and `step` is its right value.

    Its cell is the `index`th of the defined name `entry`, and in a live report that of `live`, if it has one. The cell
    has the defined name `alias` too. It asks about some `fittings`, about a `result`, or else about a constant.
    """

    key: CellRef
    step: Ref
    kind: Literal["rejected", "value", "correlation", "uncertainty", "stated"]
    label: Text
    entry: CellRef
    index: int = 0
    unit: Words = ""
    live: CellRef = ""
    alias: CellRef = ""
    fittings: tuple[Fitting, ...] = ()
    result: "Result | None" = None

    @classmethod
    def about(cls, step: Step, unit: Words = "", key: str = "") -> "Question":
        """The question for a step's number, under the step's own name unless it has another `key`."""
        key, is_uncertainty = key or step.name, step.kind == "uncertainty"
        return cls(key, step.name, "uncertainty" if is_uncertainty else "value", step.label, f"answer_{key}", unit=unit)


@dataclass(frozen=True)
class Result:
    """A result, with the names of its steps.

    They are its `value`, its standard uncertainty `sd`, and the `expanded` one, which is `factor` times that and
    `relative` % of the value. `stated` names the words. One with no uncertainty has only the first and the last.

    `law` is its formula in the lab's own symbols. `label` is what the table of results calls it, where that is not its
    name and symbol. It is stated to so many `digits` where it has no uncertainty, and an angle may be `in_minutes`.

    An exercise that `asks_error` shows the accepted value, and asks for the percent error. In an exercise the cells of
    its value and its uncertainty may have further names, the `aliases`.
    """

    symbol: str
    name: Text
    unit: Words = ""
    law: Node | None = None
    accepted: Node | None = None
    plausible: tuple[float, float] | None = None
    digits: int = 4
    in_minutes: bool = False
    asks_error: bool = False
    label: Words = ""
    aliases: tuple[CellRef, CellRef] = ("", "")
    value: Ref = ""
    sd: Ref = ""
    expanded: Ref = ""
    factor: Ref = ""
    relative: Ref = ""
    stated: Ref = ""

    def numbered(self, n: int, uncertain: bool) -> "Result":
        """With the names that the steps of a method's `n`th result have."""
        result = replace(self, value=f"result_{n}", stated=f"stated_{n}" if uncertain or self.law else "")
        if not uncertain:
            return result
        return replace(
            result, sd=f"result_sd_{n}", expanded=f"expanded_{n}", factor=f"factor_{n}", relative=f"relative_{n}"
        )

    @property
    def full_name(self) -> Text:
        return Text(*(f"{self.name[lang]} {self.symbol}".strip() for lang in LANGS))

    @property
    def heading(self) -> Words:
        return PerUnit(self.label or self.full_name, self.unit)


@dataclass(frozen=True)
class Value:
    """A step's number; to six digits unless there is a `number_format`. Its cell may belong to a named `block`."""

    step: Ref
    number_format: str = ""
    block: str = ""


@dataclass(frozen=True)
class OwnFormula(Value):
    """An input cell for a student's formula in the cells above it, which show the steps `above`."""

    above: tuple[Ref, ...] = ()


@dataclass(frozen=True)
class Styled:
    """Words in a `style` of `xlfit.reports.styles`. They stand out when the conditions `alarm` hold."""

    words: Words
    style: Literal["label", "text", "note", "caption", "value", "strong"]
    lines: int = 1
    alarm: tuple[Formula, ...] = ()
    block: str = ""


Item = Words | Styled | Entry | Field | Choice | Value | Question


@dataclass(frozen=True)
class Table:
    """Rows of items, which divide the page's width by `shares`.

    With no shares, the items after a row's first take one column of the sheet each, at its right end.
    """

    shares: Sequence[float]
    heads: Sequence[Words]
    rows: Sequence[Sequence[Item]]


@dataclass(frozen=True)
class Plotted:
    """The points of `y` against `x`, perhaps joined. Those that a `fitting` rejected are crossed out."""

    x: Series
    y: Series
    name: Text | str = ""
    fitting: Fitting | None = None
    error_bars: Series | None = None
    join: Literal["none", "line", "smooth"] = "none"
    colour: int = 0


GuideKind = Literal["line", "curve", "dashes", "dots", "pin"]


@dataclass(frozen=True)
class Guide:
    """A line in a graph, or a pin that marks a point. Each of its `points` is a formula for x and one for y.

    In the second, the name `span` stands for the first. It is drawn only `when` the conditions hold. What has the
    same `colour`, counted from 0, belongs together.
    """

    kind: GuideKind
    name: Text | str
    points: tuple[tuple[Formula, Formula], ...]
    when: tuple[Formula, ...] = ()
    colour: int = 0
    span: Ref = "span"


@dataclass(frozen=True)
class Graph:
    """Some readings with `guides`, and below them any `residuals` with their `limits`."""

    title: Words
    x_title: Words
    y_title: Words
    plotted: Sequence[Plotted]
    guides: Sequence[Guide] = ()
    residuals: Sequence[Plotted] = ()
    limits: Sequence[Guide] = ()
    log_x: bool = False
    log_y: bool = False

    @property
    def residual_title(self) -> Words:
        return PerUnit(Text("Residual v", "残差 v"), self.residuals[0].y.unit) if self.residuals else ""


@dataclass(frozen=True)
class GraphPaper:
    """An empty grid on which to draw by hand, with the titles of its axes."""

    x: Words
    y: Words


@dataclass(frozen=True)
class Verdicts:
    """The column of the table that says what a screened fitting made of each row."""

    fitting: Fitting


TableColumn = Series | Verdicts


@dataclass(frozen=True)
class ReadingsTable:
    """A part's readings, each column under one of the `symbols`, and the columns that are `calculated` from them."""

    symbols: Sequence[str]
    calculated: Sequence[TableColumn]


Piece = Styled | Table | Field | Graph | GraphPaper | ReadingsTable


@dataclass(frozen=True)
class Chapter:
    """A numbered part of the report, which a page break does not split."""

    title: Text
    pieces: Sequence[Piece]


def leading_heads(lab: Lab) -> list[tuple[Words, Words, Words]]:
    """The three headings of each column before the readings: the rows' numbers, and their labels if they have any."""
    numbers = NUMBER, "", UNIT if lab.general else ""
    return [numbers, (lab.label, "", "")] if lab.label.en else [numbers]


def heads_of(column: TableColumn) -> tuple[Words, Words, Words]:
    """The three headings of a calculated column."""
    if isinstance(column, Verdicts):
        return VERDICT, column.fitting.which, ""
    return column.heading, column.symbol, column.unit
