"""Why a formula gives no value: it fails with an error, as in a spreadsheet, or it is not computed at all."""

from typing import Any

from xlfit.text import Text
from xlfit.values import CellError

DIV, NA, NULL, NUM, REF = map(CellError, ["#DIV/0!", "#N/A", "#NULL!", "#NUM!", "#REF!"])
VALUE, NAME, SPILL, CALC = map(CellError, ["#VALUE!", "#NAME?", "#SPILL!", "#CALC!"])
# The library passes an error as a dict, with one of these for its "kind". Any other kind is a signal of its own.
ERRORS = {"Div": DIV, "Na": NA, "Null": NULL, "Num": NUM, "Ref": REF}
ERRORS |= {"Value": VALUE, "Name": NAME, "Spill": SPILL, "Calc": CALC}

UNKNOWN_FUNCTION = Text("The function {name} is not one that xlfit computes.", "xlfit 不能计算函数 {name}。")
UNKNOWN_NAME = Text("{name} is not defined in this workbook.", "此工作簿中没有定义 {name}。")
OUTSIDE = Text("{name} lies in another workbook.", "{name} 位于另一个工作簿。")
CYCLE = Text("The formula depends on its own result.", "公式依赖于自身的结果（循环引用）。")
UNREADABLE = Text("The formula cannot be read, or is nested too deeply.", "公式无法解析，或嵌套过深。")
ARGUMENTS = Text("{name} has the wrong number of arguments.", "{name} 的参数个数不对。")
UNSUPPORTED = Text("xlfit does not compute {what}.", "xlfit 不计算{what}。")
TOO_LARGE = Text("A range or result has too many cells.", "区域或结果的单元格过多。")
EMPTY_ROWS = Text(
    "The result depends on the empty part of a whole column or row, or on whole ranges of unequal size: "
    "give the ranges an end.",
    "结果依赖于整列或整行的空白部分，或各整列、整行区域的大小不等：请给区域指定终点。",
)
ROW_NUMBERS = Text(
    "xlfit does not list the numbers of a whole column's rows or a whole row's columns: give the range an end.",
    "xlfit 不计算整列的全部行号或整行的全部列号：请给区域指定终点。",
)
AS_SHOWN = Text("The workbook is set to use precision as displayed.", "工作簿设置了“将精度设为所显示的精度”。")
UNSETTLED = Text("The size of the spill does not settle.", "溢出区域的大小无法确定。")
ENGINE = Text("The engine cannot compute this formula.", "计算引擎无法计算此公式。")
DEPENDS = Text("It depends on {cell}, which cannot be computed.", "它依赖于无法计算的 {cell}。")
FAILED = Text("xlfit failed on this formula: {error}", "xlfit 计算此公式时出错：{error}")


class Failure(Exception):
    """Makes a cell error, as in `Failure(NUM)`, the result of a function."""

    def __init__(self, error: CellError) -> None:
        self.error = error


def checked(raw: Any) -> Any:
    """The value, unless it is an error, which is passed on."""
    if type(raw) is CellError:
        raise Failure(raw)
    return raw


class Refusal(Exception):
    """The cell's value cannot be had for certain, so it keeps the one that is stored."""

    def __init__(self, reason: Text, **values: object) -> None:
        self.reason = reason.format(**values) if values else reason


def unsupported(en: str, zh: str) -> Refusal:
    return Refusal(UNSUPPORTED, what=Text(en, zh))
