"""What the declarations share: how each common argument is read, its help, and the data of the examples."""

from collections.abc import Callable
from typing import Annotated, Any

from xlfit.cells.block import Block, read_block, read_flags
from xlfit.cells.lists import StartCells, read_start
from xlfit.cells.options import choice, read_chance, read_sigma, read_switch, read_text
from xlfit.registry import Arg
from xlfit.text import LANGS, Lang


def data(en: str, zh: str, read: Callable[[Any, str], object] = read_block) -> Arg:
    """An argument that takes a range."""
    return Arg(en, zh, read, takes_range=True)


def chance(en: str, zh: str) -> Arg:
    return Arg(en, zh, read_chance)


YData = Annotated[
    Block,
    data(
        "The measured values: a column or a row, or several for replicates.", "测量值 y：一列或一行；平行测量可并排。"
    ),
]
XData = Annotated[Block, data("The x of each y, taken as exact.", "与 y 对应的 x，视为准确值。")]
XColumns = Annotated[Block, data("The x of each y: a column for each variable.", "与 y 对应的 x，每个自变量一列。")]
OptionalX = Annotated[
    Block | None,
    data(
        "The x of each y, in one column or several. Without it, y are repeated readings of one quantity.",
        "与 y 对应的 x，一列或多列。省略时把 y 当作同一量的重复测量。",
    ),
]
Keep = Annotated[
    Block | None,
    data(
        "One flag a row; FALSE, 0 or empty leaves the row out.",
        "每行一个标志；FALSE、0 或空表示不计入该行。",
        read_flags,
    ),
]
Sigma = Annotated[
    Block | str | None,
    data(
        'The standard uncertainty of each y, or one for all; or a weighting: "1/x", "1/x^2", "1/y", "1/y^2", '
        'or "auto", which weights or widens the uncertainties where the checks ask for it.',
        '每个 y 的标准不确定度，或共用一个值；也可以是相对权重 "1/x"、"1/x^2"、"1/y"、"1/y^2"，'
        '或 "auto"（按检验结果加权或放大不确定度）。',
        read_sigma,
    ),
]
Model = Annotated[
    str,
    Arg(
        'A name, as "line", "poly2", "exp" or "4pl"; or a formula such as "a*EXP(-x/tau)+c", in x or x1, x2, ….',
        '模型的名称，如 "line"、"poly2"、"exp"、"4pl"；或公式，如 "a*EXP(-x/tau)+c"，自变量为 x 或 x1、x2……',
        read_text,
    ),
]
Start = Annotated[
    StartCells | None,
    data(
        "Starting values in the parameters' alphabetical order, or columns of names, values, lower bounds and "
        "upper bounds. Equal bounds fix a parameter.",
        "初值：按参数名的字母顺序排列，或名称、初值、下限、上限四列（后两列可省）。上下限相等时该参数固定。",
        read_start,
    ),
]
Origin = Annotated[bool, Arg("TRUE fits with no intercept.", "TRUE 表示过原点拟合，不含截距。", read_switch)]
Alpha01 = Annotated[float, chance("The significance level; 0.01 by default.", "显著性水平，默认 0.01。")]
Alpha05 = Annotated[float, chance("The significance level; 0.05 by default.", "显著性水平，默认 0.05。")]
Language = Annotated[Lang, Arg('The language: "en" (default) or "zh".', '语言："en"（默认）或 "zh"。', choice(LANGS))]


def column(*cells: float) -> list[list[float]]:
    return [[float(cell)] for cell in cells]


# Resistance by voltmeter and ammeter: I in mA against U in V.
CURRENT = column(0.00, 2.00, 4.01, 6.05, 7.85, 9.60, 11.83, 13.75, 16.02, 18.10, 19.94)
VOLTAGE = column(*range(11))
RESISTANCE = (CURRENT, VOLTAGE)
SLIPPED = ([*CURRENT[:3], [60.5], *CURRENT[4:]], VOLTAGE)

# A simulated decay.
DECAY = (column(10.1, 6.0, 3.7, 2.2, 1.4, 0.8), column(1, 2, 3, 4, 5, 6))
