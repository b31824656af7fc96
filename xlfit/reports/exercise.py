"""What an exercise has in place of the calculation: empty cells for the student's own working and answers."""

from xlfit.reports import fields
from xlfit.reports.fit import FITTED, RESIDUAL
from xlfit.reports.lab import NO_NAME, Lab
from xlfit.reports.methods.base import Method
from xlfit.reports.page import Box, Page
from xlfit.reports.readings import QUANTITY, VALUE, Derived, transforms
from xlfit.reports.results import RESULT, STATED, UNCERTAINTY, label_of_result
from xlfit.text import Lang, Text

_ANSWERS = Text("Your answers", "计算结果")
_RULES = Text(
    " Follow the course settings below, and round nothing until the stated result.",
    "请按下面的课程设置处理，中间结果不要修约。",
)
_REJECTED = Text("Readings rejected (their numbers, or none)", "剔除的数据（填序号，没有则不填）")
_QUESTIONS = {
    "r": Text("Correlation coefficient R", "相关系数 R"),
    "slope": Text("Slope b", "斜率 b"),
    "intercept": Text("Intercept a", "截距 a"),
    "s": Text("Scatter σs", "剩余标准差 σs"),
    "slope_sd": Text("Standard uncertainty of the slope σb", "斜率的标准差 σb"),
    "intercept_sd": Text("Standard uncertainty of the intercept σa", "截距的标准差 σa"),
}


def working_columns(lab: Lab, lang: Lang) -> list[Derived]:
    own = [Derived(column.name, column.symbol, column.unit) for column in transforms(lab, lang)]
    if lab.method in ("line", "calibration"):
        own += [Derived(NO_NAME, symbol) for symbol in ("x²", "xy", "y²")]
    own += [Derived(FITTED, "ŷ"), Derived(RESIDUAL, "v = y − ŷ")]
    return own + [Derived(NO_NAME, "")] * (7 - len(own) - len(lab.columns) - bool(lab.label.en))


def write_answers(page: Page, method: Method) -> None:
    lab, lang = method.lab, page.lang
    page.section(_ANSWERS)
    page.row(Box(method.answered_fit()[lang] + _RULES[lang], "text"))
    rows = [[Box(_QUESTIONS[name]), fields.number(f"answer_{name}", lang)] for name in method.answers]
    page.table((3.4, 4), (), [[Box(_REJECTED), Box(None, "input", "answer_rejected", number_format="@")], *rows])
    page.section(RESULT)
    names = ("result", "result_sd") if method.has_uncertainty else ("result",)
    rows = []
    for n, outcome in enumerate(lab.results):
        term = "intercept" if n == 0 else "slope"
        cells = (Box(None, "input", f"{name} {name}_{term}", validation=fields.numbers(lang)) for name in names)
        rows.append([Box(label_of_result(page, lab, outcome)), *cells, Box(None, "input", "answer_stated")])
    heads = (QUANTITY, *(VALUE, UNCERTAINTY)[: len(names)], STATED)
    page.table((3.4, *[2 / len(names)] * len(names), 2), heads, rows)
    if lab.method == "regression":
        page.publish(answer_intercept="result_intercept", answer_intercept_sd="result_sd_intercept")
        page.publish(answer_slope="result_slope", answer_slope_sd="result_sd_slope")
