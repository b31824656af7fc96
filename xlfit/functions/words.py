"""Functions that return words: the equation, a line of working, and why a call gave what it gave."""

from typing import Annotated, Any

from xlfit import notes
from xlfit.cells.numerals import to_number
from xlfit.cells.options import read_cell, read_text
from xlfit.core.rounding import fill
from xlfit.errors import InputError, XlfitError
from xlfit.functions.arguments import RESISTANCE, VOLTAGE, Keep, Origin, Sigma, XData, YData
from xlfit.functions.fitting import line
from xlfit.registry import Arg, Example, function, lookup
from xlfit.steps.rounds import equation
from xlfit.text import LANGS, Lang, Text, sentences

_TOO_MANY_PLACES = Text("text has more than {most} places for values.", "text 中的 {{}} 多于 {most} 个。")
_NO_NAME = Text("Give a function's name, such as LSQ_SLOPE.", "请给出函数名，如 LSQ_SLOPE。")
_OK = Text("OK.", "OK。")

Template = Annotated[str, Arg("Text with {} wherever a value goes.", "文本，用 {} 标出要代入数值的位置。", read_text)]
Filling = Annotated[object, Arg("The value for the next {}.", "代入下一个 {} 的值。", read_cell)]
Name = Annotated[
    str,
    Arg(
        'The function\'s name, such as "LSQ_SLOPE"; or "zh" followed by the name, for Chinese.',
        '函数名，如 "LSQ_SLOPE"；先写 "zh" 再写函数名则用中文回答。',
        read_text,
    ),
]
Passed = Annotated[
    Any, Arg("That function's next argument.", "该函数的下一个参数。", lambda cells, _: cells, takes_range=True)
]


@function(
    summary=Text("The fitted line as text, with its uncertainties.", "拟合直线的方程文本，含不确定度。"),
    example=Example(RESISTANCE, gives="y = (-0.055 ± 0.089) + (1.996 ± 0.015)x"),
)
def lsq_equation(y: YData, x: XData, keep: Keep = None, sigma: Sigma = None, origin: Origin = False) -> str:
    return equation(line(y, x, keep, sigma, origin))


@function(
    summary=Text(
        "A line of working: text with values put in to six digits, alike in every locale.",
        "一行算式：把数值按六位有效数字代入文本，结果与区域设置无关。",
    ),
    details=Text("If a value is empty, so is the result.", "任何一个值为空时，结果为空文本。"),
    example=Example(("b = {} / {}", 219.51, 110), gives="b = 219.51 / 110"),
)
def lsq_text(
    text: Template,
    value1: Filling = None,
    value2: Filling = None,
    value3: Filling = None,
    value4: Filling = None,
    value5: Filling = None,
    value6: Filling = None,
) -> str:
    cells, needed = (value1, value2, value3, value4, value5, value6), text.count("{}")
    if needed > len(cells):
        raise InputError(_TOO_MANY_PLACES.format(most=len(cells)))
    if any(cell is None for cell in cells[:needed]):
        return ""
    numbers = [None if isinstance(cell, str) else to_number(cell) for cell in cells[:needed]]
    return fill(text, *(str(cell) if number is None else number for cell, number in zip(cells, numbers, strict=False)))


@function(
    summary=Text(
        'Makes the named call and says why it failed, or "OK" with any notes.',
        "执行指定的调用并说明出错原因；成功则返回 OK 及有关提示。",
    ),
    example=Example(("LSQ_SLOPE", [[1.0], [2.0]], VOLTAGE), gives="The lengths differ: y has 2 cells and x has 11."),
)
def lsq_why(
    name: Name,
    arg1: Passed = None,
    arg2: Passed = None,
    arg3: Passed = None,
    arg4: Passed = None,
    arg5: Passed = None,
    arg6: Passed = None,
    arg7: Passed = None,
    arg8: Passed = None,
    arg9: Passed = None,
    arg10: Passed = None,
    arg11: Passed = None,
    arg12: Passed = None,
    arg13: Passed = None,
) -> str:
    args: tuple[object, ...] = (arg1, arg2, arg3, arg4, arg5, arg6, arg7, arg8, arg9, arg10, arg11, arg12, arg13)
    lang: Lang = "zh" if name.lower() == "zh" else "en"
    try:
        if name.lower() in LANGS:
            name, args = read_text(args[0], "name") or "", args[1:]
        if not name:
            return _NO_NAME[lang]
        with notes.listening() as heard:
            lookup(name).evaluate(args)
    except XlfitError as error:
        return error.message[lang]
    return sentences([_OK, *heard])[lang] if heard else "OK"
