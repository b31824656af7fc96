"""Functions that return words: the equation, a line of working, and why a call gave what it gave."""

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
    text=Arg("Text with {} wherever a value goes.", "文本，用 {} 标出要代入数值的位置。", read_text),
    values=Arg("The value for the next {}.", "代入下一个 {} 的值。", read_cell, repeats=6),
)
def lsq_text(text: str, *values: object) -> str:
    needed = text.count("{}")
    if needed > len(values):
        raise InputError(_TOO_MANY_PLACES.format(most=len(values)))
    if any(cell is None for cell in values[:needed]):
        return ""
    numbers = [None if isinstance(cell, str) else to_number(cell) for cell in values[:needed]]
    return fill(text, *(str(cell) if number is None else number for cell, number in zip(values, numbers, strict=False)))


@function(
    summary=Text(
        'Makes the named call and says why it failed, or "OK" with any notes.',
        "执行指定的调用并说明出错原因；成功则返回 OK 及有关提示。",
    ),
    example=Example(("LSQ_SLOPE", [[1.0], [2.0]], VOLTAGE), gives="The lengths differ: y has 2 cells and x has 11."),
    name=Arg(
        'The function\'s name, such as "LSQ_SLOPE"; or "zh" followed by the name, for Chinese.',
        '函数名，如 "LSQ_SLOPE"；先写 "zh" 再写函数名则用中文回答。',
        read_text,
    ),
    args=Arg(
        "That function's next argument.", "该函数的下一个参数。", lambda cells, _: cells, takes_range=True, repeats=13
    ),
)
def lsq_why(name: str, *args: object) -> str:
    lang: Lang = "zh" if name.lower() == "zh" else "en"
    try:
        if name.lower() in LANGS:
            name, args = read_text(args[0], "name") or "", args[1:]
        if not name:
            return _NO_NAME[lang]
        heard: list[Text] = []
        with notes.kept_in(heard):
            lookup(name).evaluate(args)
    except XlfitError as error:
        return error.message[lang]
    return sentences([_OK, *heard])[lang] if heard else "OK"
