"""A live report of the fit that `xlfit fit` made: a general lab, written on the spot for that fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xlfit.core.curves import FORMS
from xlfit.core.fitters import MODELS
from xlfit.errors import InputError
from xlfit.labs import Profile, blank_report, parse_lab
from xlfit.labs.lab import MAX_ROWS
from xlfit.labs.report import by_rows
from xlfit.printable import printable
from xlfit.reports.render import render
from xlfit.tables import DataColumn
from xlfit.text import Lang, Text
from xlfit.values import Cell

_SPARE_ROWS = 5

_TITLE = Text("A least-squares fit", "最小二乘拟合")
_SOURCE = Text("The report", "报告")
_TOO_LONG = Text("A report has room for at most {most} rows.", "报告最多容纳 {most} 行。")
_ONE_X = Text("A report can hold several x only for a linear regression.", "只有多元线性回归的报告可以有多个 x。")
_NO_WEIGHTING = Text(
    "A report of a curve made straight takes a column of uncertainties or “auto”, but no named weighting.",
    "曲线改直的报告可用不确定度列或“auto”，不能用其他加权方式。",
)

Start = Mapping[str, float | tuple[float | None, float | None, float | None]]


def fit_report(
    x: DataColumn | Sequence[DataColumn],
    y: DataColumn,
    sigma: DataColumn | str | float | None,
    *,
    model: str = "line",
    start: Start | None = None,
    origin: bool = False,
    alpha: float = 0.01,
    outliers: str = "chauvenet",
    lang: Lang = "en",
) -> bytes:
    """The workbook. `model` is as for `xlfit.core.fitters.fitter_for`. Raises InputError for what no report holds."""
    variables = [x] if isinstance(x, DataColumn) else list(x)
    symbols = ["x"] if len(variables) == 1 else [f"x{number}" for number in range(1, len(variables) + 1)]
    columns = dict(zip(symbols, variables, strict=True)) | {"y": y}
    fit: dict[str, Any] = {"sigma": sigma or "none"}
    if isinstance(sigma, DataColumn):
        columns["σ"], fit["sigma"] = sigma, "σ"
    if origin:
        fit["origin"] = True
    method, more = _method_for(model, len(variables), start or {})
    if method != "regression":
        fit |= {"x": "x", "y": "y"}
    if method == "curve" and isinstance(sigma, str) and sigma not in ("none", "auto"):
        raise InputError(_NO_WEIGHTING)
    values = [[None if np.isnan(value) else value for value in each.numbers().tolist()] for each in columns.values()]
    if len(values[0]) > MAX_ROWS:
        raise InputError(_TOO_LONG.format(most=MAX_ROWS))
    definition = {
        "title": {"en": _TITLE.en, "zh": _TITLE.zh},
        "method": method,
        "general": True,
        "rows": min(len(values[0]) + _SPARE_ROWS, MAX_ROWS),
        "columns": [{"symbol": symbol} for symbol in columns],
        "fit": fit | more,
    }
    entries: dict[str, Sequence[Cell]] = {
        "data": by_rows(values),
        "column_names": [printable(column.name) for column in columns.values()],
        "column_units": [printable(column.unit) for column in columns.values()],
        "form": [model.strip().lower()],
    }
    report = blank_report(parse_lab(definition, _SOURCE[lang]), lang).filled(entries)
    return render(report.with_profile(Profile(alpha=alpha, outlier_rule=outliers)))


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
    return "formula", {"model": model, "start": {symbol: _start(given) for symbol, given in start.items()}}


def _start(given: float | tuple[float | None, float | None, float | None]) -> object:
    if not isinstance(given, tuple):
        return given
    return {key: value for key, value in zip(("value", "min", "max"), given, strict=True) if value is not None}
