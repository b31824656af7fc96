"""Stating a result: its uncertainty, and both properly rounded."""

from typing import Annotated

import numpy as np

from xlfit.cells.block import Block
from xlfit.cells.lists import full_matrix, named_numbers, numbers_in, read_rows
from xlfit.cells.options import choice, read_number, read_text
from xlfit.core.rounding import DIGITS, ROUNDINGS, format_result, round_result
from xlfit.core.sample import Sample
from xlfit.core.uncertainty import mean_uncertainty, propagate
from xlfit.functions.arguments import Language, chance, column, data
from xlfit.functions.fitting import note_far_rows
from xlfit.functions.tables import budget_table
from xlfit.registry import Arg, Array, Example, function
from xlfit.text import Text

Value = Annotated[float, Arg("The value, unrounded.", "未修约的数值。", read_number)]
Uncertainty = Annotated[float, Arg("Its uncertainty.", "它的不确定度。", read_number)]
Digits = Annotated[
    int | str,
    Arg(
        'Significant digits of u: 2 (default), 1, or "auto" (2 when u starts with 1 or 2).',
        'u 的有效数字位数：2（默认）、1 或 "auto"（首位为 1 或 2 时取 2 位）。',
        choice(DIGITS),
    ),
]
Rounding = Annotated[
    str,
    Arg(
        'How u is rounded: "up" (default) or "nearest".',
        'u 的修约方式："up"（只进不舍，默认）或 "nearest"（就近修约）。',
        choice(ROUNDINGS),
    ),
]


@function(
    summary=Text("A value and its uncertainty as text, properly rounded.", "把数值及其不确定度按规则修约并写成文本。"),
    details=Text(
        "The value goes half to even at u's last place. A power of ten is taken out where zeros would pass for "
        "significant digits, and below 0.0001.",
        "数值按“四舍六入五成双”修约到 u 的末位。末尾的零可能被误作有效数字时，或小于 0.0001 时，提出 10 的幂。",
    ),
    example=Example((501.1161223, 2.7828033, "Ω"), gives="(501.1 ± 2.8) Ω"),
    unit=Arg("A unit to write after the result.", "写在结果之后的单位。", read_text),
)
def lsq_format(value: Value, u: Uncertainty, unit: str = "", digits: Digits = 2, rounding: Rounding = "up") -> str:
    return format_result(value, u, unit, digits, rounding)


@function(
    summary=Text("The rounded value and uncertainty, as two numbers in a row.", "修约后的数值和不确定度，排成一行。"),
    example=Example((501.1161223, 2.7828033), gives=501.1),
)
def lsq_round(value: Value, u: Uncertainty, digits: Digits = 2, rounding: Rounding = "up") -> Array:
    return [list(round_result(value, u, digits, rounding))]


@function(
    summary=Text(
        "The uncertainty of a mean: type A, combined with type B = limit/√3.",
        "平均值的不确定度：A 类分量与 B 类分量 limit/√3 的合成。",
    ),
    details=Text(
        "With `level` it is expanded by Student's t, at the Welch–Satterthwaite degrees of freedom.",
        "给出 `level` 时，按 Welch–Satterthwaite 有效自由度乘以 t 因子。",
    ),
    example=Example((column(2.01, 2.03, 2.02, 2.04, 2.00), 0.01), gives=0.00912870929),
    readings=data("Repeated readings of one quantity.", "同一量的各次测量值。"),
    limit=Arg("The instrument's limit of error.", "仪器的误差限。", read_number),
    level=chance(
        "A confidence level such as 0.95, for the expanded uncertainty.", "置信概率，如 0.95；给出时返回扩展不确定度。"
    ),
)
def lsq_uncertainty(readings: Block, limit: float = 0.0, level: float | None = None) -> float:
    numbers, places = numbers_in(readings)
    uncertainty = mean_uncertainty(numbers, limit, level)
    note_far_rows(Sample(numbers, np.empty((len(numbers), 0)), rows=places + 1))
    return uncertainty


@function(
    summary=Text("First-order propagation of uncertainty through a formula.", "不确定度按公式的一阶传递。"),
    example=Example(("U/I", [["U", 10.0, 0.3], ["I", 2.0, 0.08]]), gives=0.25),
    formula=Arg('The result as text, such as "U/I".', '结果的公式文本，如 "U/I"。', read_text),
    inputs=data("Three columns: name, value, standard uncertainty.", "三列：名称、数值、标准不确定度。", read_rows),
    part=Arg(
        '"sd" (default), "value" or "budget".', '"sd"（默认）、"value" 或 "budget"。', choice(("sd", "value", "budget"))
    ),
    cov=data("The inputs' covariance matrix, in place of the third column.", "输入量的协方差矩阵，用以代替第三列。"),
)
def lsq_propagate(
    formula: str, inputs: list[list[object]], part: str = "sd", cov: Block | None = None, lang: Language = "en"
) -> Array:
    table = named_numbers(inputs, "inputs", 2 if cov is None else 1)
    pairs = {name: (numbers[0], numbers[1] if cov is None else 0.0) for name, numbers in table.items()}
    result = propagate(formula, pairs, None if cov is None else full_matrix(cov))
    return budget_table(result, lang) if part == "budget" else getattr(result, part)
