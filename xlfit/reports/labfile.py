"""Reading and checking a lab file."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from xlfit.core.formula import Formula, Name, parse
from xlfit.errors import InputError
from xlfit.reports.lab import (
    MAX_COLUMNS,
    MAX_ROWS,
    NO_NAME,
    SAMPLES,
    Column,
    Constant,
    Figure,
    Lab,
    Outcome,
    Quantity,
    System,
)
from xlfit.reports.notation import on_paper
from xlfit.reports.schema import TEXTS, Section, is_text, read_toml
from xlfit.text import Text, listing

BUILT_IN = (
    *("resistance", "steel", "diprotic", "qsar"),
    *("line", "curve", "regression", "calibration", "standard-addition"),
    *("pendulum", "young", "newton-rings", "photoelectric"),
)
_KEYS = ("title", "aim", "method", "general", "rows", "label", "columns", "example", "book")
# The further keys of each method, at the top and in [fit].
_METHODS = {
    "line": (("constants", "fit", "results"), ("x", "y", "extrapolate")),
    "formula": (("constants", "fit", "results", "system"), ("x", "y", "model")),
    "calibration": ((), ()),
    "control": ((), ()),
    "curve": ((), ()),
    "regression": ((), ()),
}
_QUANTITY = ("symbol", "name", "unit")
_LONGEST_FORMULA = 200
_VARIABLE = re.compile(r"[xy][0-9]*", re.IGNORECASE)

_BAD_FORMULA = Text("cannot be read: {why}", "无法识别：{why}")
_NOT_A_SYMBOL = Text(
    "must be a name such as T, d1 or λ, and not that of a function or π.",
    "应为 T、d1、λ 这样的名称，且不能是函数名或 π。",
)
_TAKEN = Text("uses {symbol}, which already stands for something else.", "所用的 {symbol} 已有别的含义。")
_STRANGER = Text("uses {symbol}, but may only use {known}.", "用到了 {symbol}，但此处只能使用 {known}。")
_NEEDS_ONE = Text("must use at least one of {known}.", "至少应用到 {known} 之一。")
_COLUMNS = Text("must list at least two columns.", "至少应有两列。")
_TWO_COLUMNS = Text("must list two columns, x and then y, for this method.", "在此方法中应恰有两列：先 x 后 y。")
_RESPONSES = Text("must list x and then one or two properties to control.", "应先列出 x，再列出一到两个受控指标。")
_PARAMETERS = Text("must have from 1 to 6 parameters to fit.", "应有 1 到 6 个待定参数。")
_NO_PARAMETER = Text(
    "uses {symbol}, which is no column, and cannot name a parameter.", "用到的 {symbol} 不是数据列，也不能用作参数名。"
)
_FORMULAS = Text("a list of 1 to 6 formulas", " 1 到 6 个公式组成的列表")


def load_lab(name: str) -> Lab:
    """A built-in lab by its name, or the lab in a .toml file."""
    if name.lower().endswith(".toml"):
        return parse_lab(read_toml(Path(name)), name)
    return parse_lab(read_toml(Path(__file__).with_name("labs") / f"{name.lower()}.toml"), name.lower())


def parse_lab(definition: Mapping[str, Any], source: str) -> Lab:
    method = Section(definition, definition, source).option("method", _METHODS) or "line"
    more_keys, fit_keys = _METHODS[method]
    top = Section(definition, _KEYS + more_keys, source)
    top.need("title", "columns")
    taken: list[str] = []
    columns = _columns(top, method, taken)
    constants = _constants(top, taken)
    fit = top.section("fit", fit_keys)
    if fit_keys and len(columns) > 2:
        fit.need("x", "y")
    # An uncertainty inside x or y would be lost, so a constant that has one may enter the results alone.
    exact = [constant.symbol for constant in constants if constant.exact]
    x, y = _variable(fit, "x", columns[0], columns, exact), _variable(fit, "y", columns[-1], columns, exact)
    model, parameters = _model(fit, x, exact, taken) if method == "formula" else (None, ("a", "b"))
    book = top.section("book", ("note", "figures"))
    return Lab(
        definition=definition,
        source=source,
        title=top.text("title"),
        aim=top.text("aim", 1500),
        method=method,
        general=top.flag("general"),
        rows=top.whole("rows", 5, MAX_ROWS) or 20,
        label=top.text("label"),
        columns=columns,
        constants=constants,
        x=x,
        y=y,
        extrapolate=fit.flag("extrapolate"),
        model=model,
        parameters=parameters,
        system=_system(top, columns, exact, parameters) if "system" in definition else None,
        results=_results(top, parameters, constants) or _usual_results(method, columns, x, parameters),
        book_note=book.text("note", 1500),
        book_figures=tuple(map(_figure, book.sections("figures", ("name", "printed", "cell"), 20))),
    )


def _parsed(section: Section, key: str, text: str) -> Formula:
    try:
        return parse(text)
    except InputError as error:
        raise section.fault(key, _BAD_FORMULA.format(why=error.message)) from None


def _formula(section: Section, key: str, needed: Collection[str], allowed: Collection[str], text: str = "") -> Formula:
    """A formula that uses some of the `needed` symbols, and otherwise only those `allowed`."""
    section.need(key)
    formula = _parsed(section, key, text or section.string(key, _LONGEST_FORMULA))
    for symbol in formula.names:
        if symbol not in needed and symbol not in allowed:
            raise section.fault(key, _STRANGER.format(symbol=symbol, known=listing([*needed, *allowed], most=30)))
    if not set(needed) & set(formula.names):
        raise section.fault(key, _NEEDS_ONE.format(known=listing(needed)))
    return formula


def _symbol(section: Section, taken: list[str]) -> str:
    section.need("symbol")
    tree = _parsed(section, "symbol", section.string("symbol", 20)).tree
    if not isinstance(tree, Name):
        raise section.fault("symbol", _NOT_A_SYMBOL)
    if tree.name in taken:
        raise section.fault("symbol", _TAKEN.format(symbol=tree.name))
    taken.append(tree.name)
    return tree.name


def _columns(top: Section, method: str, taken: list[str]) -> tuple[Column, ...]:
    keys = (*_QUANTITY, "headings", "decimals", "min", "max", *(("at_least", "at_most") if method == "control" else ()))
    sections = top.sections("columns", keys, MAX_COLUMNS)
    if len(sections) < 2:
        raise top.fault("columns", _COLUMNS)
    if len(sections) > 2 and method in ("calibration", "curve"):
        raise top.fault("columns", _TWO_COLUMNS)
    if len(sections) > 3 and method == "control":
        raise top.fault("columns", _RESPONSES)
    return tuple(
        Column(
            _symbol(section, taken),
            section.text("name"),
            section.string("unit", 30),
            headings=tuple(section.items("headings", TEXTS, is_text, 20)),
            decimals=section.whole("decimals", 0, 10),
            least=section.number("min"),
            most=section.number("max"),
            at_least=section.number("at_least"),
            at_most=section.number("at_most"),
        )
        for section in sections
    )


def _constants(top: Section, taken: list[str]) -> tuple[Constant, ...]:
    return tuple(
        Constant(
            _symbol(section, taken),
            section.text("name"),
            section.string("unit", 30),
            value=section.number("value"),
            readings=section.whole("readings", 1, 30) or 1,
            limit=section.number("limit", least=0),
        )
        for section in top.sections("constants", (*_QUANTITY, "value", "readings", "limit"), 12)
    )


def _variable(fit: Section, key: str, usual: Column, columns: Sequence[Column], exact: Sequence[str]) -> Quantity:
    """x or y: a formula, or a table with the formula and its symbol, name and unit."""
    if key not in fit.values:
        return usual
    by_symbol = {column.symbol: column for column in columns}
    if isinstance(fit.values[key], dict):
        section = fit.section(key, (*_QUANTITY, "formula"))
        formula = _formula(section, "formula", by_symbol, exact)
        symbol = section.string("symbol", 20) or on_paper(formula.tree)
        return Quantity(symbol, section.text("name"), section.string("unit", 30), formula)
    formula = _formula(fit, key, by_symbol, exact)
    if isinstance(formula.tree, Name):
        return by_symbol[formula.tree.name]
    return Quantity(on_paper(formula.tree), NO_NAME, formula=formula)


def _model(fit: Section, x: Quantity, exact: Sequence[str], taken: Sequence[str]) -> tuple[Formula, tuple[str, ...]]:
    """The model, and its parameters: the symbols in it that stand for nothing else."""
    fit.need("model")
    names = _parsed(fit, "model", fit.string("model", _LONGEST_FORMULA)).names
    parameters = tuple(name for name in names if name not in taken and name != x.symbol)
    for name in filter(_VARIABLE.fullmatch, parameters):
        raise fit.fault("model", _NO_PARAMETER.format(symbol=name))
    if not 1 <= len(parameters) <= 6:
        raise fit.fault("model", _PARAMETERS)
    return _formula(fit, "model", [x.symbol], [*exact, *parameters]), parameters


def _system(top: Section, columns: Sequence[Column], exact: Sequence[str], parameters: Sequence[str]) -> System:
    section = top.section("system", ("y", "x", "parameters"))
    symbols = [column.symbol for column in columns]
    section.need("x", "parameters")
    texts = section.items("x", _FORMULAS, lambda item: is_text(item, _LONGEST_FORMULA), 6)
    x = tuple(_formula(section, "x", symbols, exact, text) for text in texts or [""])
    unknowns = [f"a{number}" for number in range(1, len(x) + 1)]
    solved = section.section("parameters", parameters)
    return System(
        _formula(section, "y", symbols, exact), x, {name: _formula(solved, name, unknowns, ()) for name in parameters}
    )


def _results(top: Section, parameters: Sequence[str], constants: Sequence[Constant]) -> tuple[Outcome, ...]:
    symbols = [constant.symbol for constant in constants]
    for symbol in set(symbols) & set(parameters):
        raise top.fault("constants", _TAKEN.format(symbol=symbol))
    outcomes = []
    for section in top.sections("results", (*_QUANTITY, "formula", "accepted"), 4):
        section.need("symbol")
        formula = _formula(section, "formula", parameters, symbols)
        symbol, name, unit = section.string("symbol", 20), section.text("name"), section.string("unit", 30)
        outcomes.append(Outcome(symbol, name, unit, formula, section.number("accepted")))
    return tuple(outcomes)


def _usual_results(
    method: str, columns: Sequence[Column], x: Quantity, parameters: Sequence[str]
) -> tuple[Outcome, ...]:
    """The results of a lab that names none."""
    intercept = Outcome("a", Text("Intercept", "截距"), "{y}", parse("a"))
    if method == "line":
        return intercept, Outcome("b", Text("Slope", "斜率"), "{y}/{x}", parse("b"))
    if method == "regression":
        slopes = (
            Outcome(f"a{n}", Text("Coefficient", "回归系数"), f"{{y}}/{{{column.symbol}}}")
            for n, column in enumerate(columns[:-1], 1)
        )
        return replace(intercept, symbol="a0"), *slopes
    if method == "control":
        return Outcome(x.symbol, Text("Lowest", "下限"), "{x}"), Outcome(x.symbol, Text("Highest", "上限"), "{x}")
    if method == "calibration":
        return tuple(Outcome(str(n), Text("Sample", "样品"), "{x}") for n in range(1, SAMPLES + 1))
    return tuple(Outcome(name, Text("Parameter", "参数"), formula=parse(name)) for name in parameters)


def _figure(section: Section) -> Figure:
    section.need("name", "printed", "cell")
    return Figure(section.text("name"), section.string("printed"), section.string("cell"))
