"""A live report of the fit that `xlfit fit` made: a general lab, written on the spot for that fit."""

from collections.abc import Mapping, Sequence
from typing import Any

from xlfit.core.curves import FORMS
from xlfit.core.fitters import MODELS
from xlfit.errors import InputError
from xlfit.labs import Report, blank_report, parse_lab
from xlfit.labs.intake import table_entries
from xlfit.labs.lab import MAX_ROWS, SIGMA_SYMBOL
from xlfit.tables import DataColumn
from xlfit.text import Lang, Text

_SPARE_ROWS = 5

_TITLE = Text("A least-squares fit", "最小二乘拟合")
_SOURCE = Text("The report", "报告")
_ONE_X = Text("A report can hold several x only for a linear regression.", "只有多元线性回归的报告可以有多个 x。")

Start = Mapping[str, Sequence[float | None]]  # for each parameter a value and its bounds


def fit_report(
    xs: Sequence[DataColumn],
    y: DataColumn,
    sigma: DataColumn | str | float,
    model: str = "line",
    start: Start | None = None,
    origin: bool = False,
    lang: Lang = "en",
) -> Report:
    """`model` is as for `xlfit.core.fitters.fitter_for`. Raises InputError for what no report holds."""
    columns = {f"x{number}" if len(xs) > 1 else "x": x for number, x in enumerate(xs, 1)} | {"y": y}
    method, fit = _method_for(model, len(xs), start or {})
    if isinstance(sigma, DataColumn):
        columns[SIGMA_SYMBOL], sigma = sigma, SIGMA_SYMBOL
    if origin:
        fit["origin"] = True
    if method != "regression":
        fit |= {"x": "x", "y": "y"}
    definition = {
        "title": {"en": _TITLE.en, "zh": _TITLE.zh},
        "method": method,
        "general": True,
        "rows": min(len(y.numbers()) + _SPARE_ROWS, MAX_ROWS),
        "columns": [{"symbol": symbol, "decimals": _places(column)} for symbol, column in columns.items()],
        "fit": fit | {"sigma": sigma},
    }
    report = blank_report(parse_lab(definition, _SOURCE[lang]), lang)
    return report.filled(table_entries(report.lab, list(columns.values()), lang) | {"form": [model.strip().lower()]})


def _places(column: DataColumn) -> int:
    """The decimal places that all the readings were typed with, so that 2.00 keeps its zeros."""
    texts = column.texts()
    typed = [(texts[row].replace(",", "."), column.numbers()[row]) for row in column.filled[:MAX_ROWS]]
    return min(next((places for places in range(11) if f"{value:.{places}f}" == text), 0) for text, value in typed)


def _method_for(model: str, variables: int, start: Start) -> tuple[str, dict[str, Any]]:
    """The lab file's `method` for a model, and the keys that its table [fit] needs."""
    name = model.strip().lower()
    degree = MODELS[name].degree if name in MODELS else 0
    if degree == 1:
        return "line" if variables == 1 else "regression", {}
    if variables > 1:
        raise InputError(_ONE_X)
    if degree:
        return "polynomial", {"degree": degree}
    if name in FORMS:
        return "curve", {}
    keyed = {
        symbol: {key: value for key, value in zip(("value", "min", "max"), given, strict=True) if value is not None}
        for symbol, given in start.items()
    }
    return "formula", {"model": model, "start": keyed}
