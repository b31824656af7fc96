"""The table of readings, and of the quantities measured apart from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from xlfit.core.formula import Formula
from xlfit.reports import fields, styles
from xlfit.reports.calc import Calc, first, joined, when
from xlfit.reports.lab import Constant, Lab, Quantity
from xlfit.reports.notation import in_cell, on_paper
from xlfit.reports.page import Box, Page
from xlfit.text import Lang, Text

QUANTITY, VALUE = Text("Quantity", "物理量"), Text("Value", "数值")
_UNDEFINED = Text("undefined", "无定义")
_NUMBER = Text("No.", "序号")
_OTHERS = Text("Other quantities", "其他测量量")
_HEADS = (
    Text("Error limit Δ", "误差限 Δ"),
    Text("Type A: s/√n", "A 类：s/√n"),
    Text("Type B: Δ/√3", "B 类：Δ/√3"),
    Text("u = √(A² + B²)", "u = √(A² + B²)"),
)
_READINGS = Text("Readings of {symbol}", "{symbol} 的各次读数")
_MISSING = Text("No result yet. Type a number for: {name}.", "尚无结果。请输入数值：{name}。")
_NO_VALUE = Text(
    "No result: {symbol} has no value for reading No. {row}. Check it.",
    "没有结果：第 {row} 号数据的 {symbol} 无法计算，请检查。",
)
_UNREAD = Text("No result yet. {name}: ", "尚无结果。{name}：")
_TOO_FEW = Text("No result yet. Type at least two numbers for: {name}.", "尚无结果。请至少输入两次读数：{name}。")


@dataclass(frozen=True)
class Derived:
    """A column that is calculated from the readings. Without a formula it is left for the student's own working.

    It shows six digits, or the decimal places that suit the cell named in `scatter`.
    """

    name: Text
    symbol: str
    unit: str = ""
    names: str = ""
    formula: str = ""
    scatter: str = ""


def block(lab: Lab, quantity: Quantity) -> str:
    """The name of the block that holds a column, x or y."""
    if quantity.formula is None:
        return f"column_{[column.symbol for column in lab.columns].index(quantity.symbol) + 1}"
    return "x" if quantity is lab.x else "y"


def unit_of(lab: Lab, quantity: Quantity) -> str:
    """A unit as text, or as a formula where the student types it."""
    return Calc(f'[{block(lab, quantity)}_unit]&""') if lab.general and not quantity.formula else quantity.unit


def name_of(page: Page, lab: Lab, quantity: Quantity) -> str:
    if lab.general and not quantity.formula:
        typed = Calc(f"[{block(lab, quantity)}_name]")
        return first((f'{typed}=""', quantity.symbol), otherwise=typed)
    return quantity.label[page.lang]


def per_unit(label: str, unit: str) -> str:
    """A heading or an axis title: `label / unit`."""
    if isinstance(unit, Calc):
        cases = (f'{unit}=""', ""), (f'ISERROR(FIND("/",{unit}))', joined(" / ", unit))
        return joined(label, first(*cases, otherwise=joined(" / (", unit, ")")))
    if not unit:
        return label
    ending = f" / ({unit})" if "/" in unit else f" / {unit}"
    return joined(label, ending) if isinstance(label, Calc) else label + ending


def as_number(name: str) -> str:
    """The block to calculate with. A spreadsheet's own arithmetic would read a text such as 2,01 by its locale."""
    return f"{name}_number" if name.startswith("column_") else name


def write_numbers(page: Page, lab: Lab) -> None:
    """For each column that is calculated with: its readings as numbers, empty text at a gap, and "?" for the rest."""
    for name in (block(lab, column) for column in lab.columns):
        if page.refers_to(as_number(name)):
            cell = f"[@{name}]"
            text = f'SUBSTITUTE(SUBSTITUTE(SUBSTITUTE(ASC({cell}),"−","-"),"\N{NO-BREAK SPACE}",""),",",".")'
            gap, number = f'IFERROR(TRIM({cell})="",ISNA({cell}))', f'IFERROR(_xlfn.NUMBERVALUE({text},".",","),"?")'
            page.hidden_column(as_number(name), f'IF(ISNUMBER({cell}),{cell},IF({gap},"",{number}))')


def row_formula(lab: Lab, formula: Formula, /, **known: str) -> str:
    """A formula in the lab's symbols, for a row of the table. `known` gives the cells of further symbols."""
    cells = {column.symbol: f"[@{as_number(block(lab, column))}]" for column in lab.columns}
    cells |= {constant.symbol: f"[value_{number}]" for number, constant in enumerate(lab.constants, 1)}
    return in_cell(formula.tree, (cells | known).__getitem__)


def beside(blocks: Sequence[str], formula: str, lang: Lang) -> Calc:
    """A formula filled down beside these readings. A gap stays a gap; where it has no value it gives a word."""
    gaps = ",".join(f'[@{as_number(name)}]=""' for name in blocks)
    return Calc(f'IF(OR({gaps}),"",IFERROR({formula},"{_UNDEFINED[lang]}"))')


def transform(lab: Lab, formula: Formula, lang: Lang) -> Calc:
    used = [block(lab, column) for column in lab.columns if column.symbol in formula.names]
    return beside(used, row_formula(lab, formula), lang)


def transforms(lab: Lab, lang: Lang) -> list[Derived]:
    """The columns for an x and a y that are not read directly."""
    return [
        Derived(quantity.name, _defined(role, quantity), quantity.unit, role, transform(lab, quantity.formula, lang))
        for role, quantity in (("x", lab.x), ("y", lab.y))
        if quantity.formula
    ]


def _defined(role: str, quantity: Quantity) -> str:
    formula = on_paper(quantity.formula.tree) if quantity.formula else quantity.symbol
    return " = ".join(dict.fromkeys([role, quantity.symbol, formula]))


def count_columns(lab: Lab, derived: Sequence[Derived]) -> int:
    return 1 + bool(lab.label.en) + len(lab.columns) + len(derived)


def write_table(page: Page, lab: Lab, derived: Sequence[Derived]) -> None:
    leading = [_NUMBER, lab.label] if lab.label.en else [_NUMBER]
    names, symbols, units = ([Box(head if row == 0 else None, "head") for head in leading] for row in range(3))
    inputs = [Box(None, "input", "labels")] * (len(leading) - 1)
    for column in lab.columns:
        name = block(lab, column)
        style: styles.Style = "input" if lab.general else "head"
        names.append(Box(column.name, style, f"column_names {name}_name"))
        units.append(Box(column.unit, style, f"column_units {name}_unit"))
        role = "" if lab.method in ("control", "regression") else "x" * (column is lab.x) + "y" * (column is lab.y)
        symbols.append(Box(_defined(role or column.symbol, column), "head"))
        # The optional places show a reading that has more decimals than the lab expects.
        shown = "General" if not column.decimals else styles.decimals(column.decimals) + "######"
        validation = fields.numbers(page.lang, column.least, column.most)
        blocks = f"data {name}" + " predictors" * (column is not lab.columns[-1])
        inputs.append(Box(None, "input", blocks, number_format=shown, validation=validation))
    page.row(*names, *(Box(extra.name, "head") for extra in derived))
    page.row(*symbols, *(Box(extra.symbol, "head") for extra in derived))
    if lab.general or any(quantity.unit for quantity in (*lab.columns, lab.x, lab.y)):
        page.row(*units, *(Box(extra.unit, "head") for extra in derived))
    outputs = [
        Box(Calc(extra.formula), "value", extra.names) if extra.formula else Box(None, "input") for extra in derived
    ]
    for index in range(page.rows):
        page.row(Box(index + 1, "value", "number"), *inputs, *outputs, index=index)
    for extra in derived:
        if extra.formula and not extra.names.endswith("verdict"):
            page.digits(extra.names.split()[0], extra.scatter)


def write_constants(page: Page, lab: Lab, calculated: bool) -> None:
    """The quantities outside the table, with their uncertainties `calculated` or left to the student."""
    if not lab.constants:
        return
    page.section(_OTHERS)
    heads = () if all(constant.exact for constant in lab.constants) else _HEADS
    shares = (3, 1, 1, 1, 1, 1) if heads else (1, 1)
    page.table(shares, (QUANTITY, VALUE, *heads), [])
    for number, constant in enumerate(lab.constants, 1):
        boxes = [Box(per_unit(constant.label[page.lang], constant.unit))]
        for box in _constant(page, constant, number):
            boxes.append(box if calculated or not isinstance(box.value, Calc) else Box(None, "input"))
        page.row(*boxes[: len(shares)], shares=shares)
        if constant.readings > 1:
            _repeats(page, constant, number)


def _constant(page: Page, constant: Constant, number: int) -> Iterator[Box]:
    typed, limit = f"[constant_{number}]", f"[limit_{number}]"
    if constant.readings == 1:
        yield Box(constant.value, "input", f"constant_{number} value_{number}", validation=fields.numbers(page.lang))
    else:
        yield figure(when(f"COUNT({typed})>1", f"AVERAGE({typed})"), f"value_{number}")
    if constant.exact:
        yield from [Box(None, "value")] * len(_HEADS)
        return
    yield fields.number(f"limit_{number}", page.lang, constant.limit, least=0)
    known = f"COUNT([value_{number}])=1"
    type_a = when(known, f"STDEV({typed})/SQRT(COUNT({typed}))") if constant.readings > 1 else 0
    yield figure(type_a, f"type_a_{number}")
    yield figure(when(f"AND({known},NOT(ISTEXT({limit})))", f"{limit}/SQRT(3)"), f"type_b_{number}")
    yield figure(when(known, f"SQRT([type_a_{number}]^2+[type_b_{number}]^2)"), f"u_{number}")


def _repeats(page: Page, constant: Constant, number: int) -> None:
    lines = -(-constant.readings // (page.columns - 2))
    across = -(-constant.readings // lines)
    boxes = [fields.number(f"constant_{number}", page.lang)] * across
    for label, _ in zip_longest([_READINGS.format(symbol=constant.symbol)], range(lines)):
        page.row(Box(label, "caption"), *boxes, starts=[0, *range(page.columns - across, page.columns)])


def figure(value: str | float, names: str = "") -> Box:
    """A calculated number."""
    return Box(value, "figure", names)


def faulty_inputs(page: Page, lab: Lab) -> list[tuple[str, str]]:
    """The conditions that a constant is missing, or a reading or x or y is no number, each with its words."""
    cases: list[tuple[str, str]] = []
    for number, constant in enumerate(lab.constants, 1):
        needed = f"value_{number}" if constant.exact else f"u_{number}"
        condition = f"OR(COUNT([{needed}])=0,COUNT([constant_{number}])<COUNTA([constant_{number}]))"
        words = _TOO_FEW if constant.readings > 1 else _MISSING
        cases.append((condition, words.format(name=constant.label)[page.lang]))
    # The fit never sees the readings behind a calculated x or y, so a function must judge their text here.
    behind = {name for quantity in (lab.x, lab.y) if quantity.formula for name in quantity.formula.names}
    for column in (column for column in lab.columns if column.symbol in behind):
        typed = f"[{block(lab, column)}]"
        refused = f"IF(COUNT({typed})<COUNTA({typed}),ISERROR(LSQ_UNCERTAINTY({typed})),FALSE)"
        why = Calc(f'LSQ_WHY("{page.lang}","LSQ_UNCERTAINTY",{typed})')
        fault = when(refused, joined(_UNREAD.format(name=column.label)[page.lang], why))
        fault = page.hidden_cell(f"{block(lab, column)}_fault", fault)
        cases.append((f'{fault}<>""', fault))
    for quantity in (lab.x, lab.y):
        if quantity.formula:
            row = Calc(f'MATCH("{_UNDEFINED[page.lang]}",[{block(lab, quantity)}],0)')
            cases.append((f"ISNUMBER({row})", page.say(_NO_VALUE, symbol=quantity.symbol, row=row)))
    return cases
