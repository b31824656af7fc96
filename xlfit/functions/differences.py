"""The slope by successive differences."""

from typing import Annotated

from xlfit.cells.options import choice
from xlfit.cells.points import read_points
from xlfit.core.differences import successive_differences
from xlfit.functions.arguments import RESISTANCE, XData, YData
from xlfit.functions.fitting import note_far_rows
from xlfit.registry import Arg, Example, function
from xlfit.text import Text

DifferencesPart = Annotated[
    str,
    Arg(
        '"slope" (default) or its "sd"; each pair\'s Δy ("differences") or Δy/Δx ("slopes"); "n" pairs or "dof".',
        '"slope"（默认）或其标准不确定度 "sd"；各对的 Δy（"differences"）或 Δy/Δx（"slopes"）；对数 "n" 或 "dof"。',
        choice(("slope", "sd", "differences", "slopes", "n", "dof")),
    ),
]


@function(
    summary=Text(
        "The slope by successive differences: the mean Δy/Δx of pairs of readings half the series apart.",
        "逐差法求斜率：把读数分成前后两半，对应相减，取各对 Δy/Δx 的平均值。",
    ),
    details=Text(
        "Reading i is paired with reading i + ⌈n/2⌉, so the middle one of an odd number is unused. Rows with a gap "
        "are left out before the pairs are made.",
        "第 i 个读数与第 i + ⌈n/2⌉ 个配对；个数为奇数时不用正中的一个。有空缺的行在配对之前去掉。",
    ),
    example=Example(RESISTANCE, gives=1.991),
    returns_array=True,
)
def lsq_differences(y: YData, x: XData, part: DifferencesPart = "slope") -> object:
    points = read_points(y, x)
    note_far_rows(points.sample)
    result = getattr(successive_differences(points.sample), part)
    return [result.tolist()] if points.across and part in ("differences", "slopes") else result
