"""Input cells, each with the validation that a spreadsheet applies as the student types."""

from collections.abc import Iterable
from typing import Any

from openpyxl.worksheet.datavalidation import DataValidation

from xlfit.reports import styles
from xlfit.reports.page import Box
from xlfit.steps.model import option_words
from xlfit.text import Lang, Text

_NUMBER = Text("Type a number, without its unit.", "请输入数值，不要带单位。")
_LEAST = Text(" It must be at least {least:g}.", "数值不应小于 {least:g}。")
_MOST = Text(" It must be at most {most:g}.", "数值不应大于 {most:g}。")
_PICK = Text("Pick a value from the list.", "请从列表中选择。")


def numbers(lang: Lang, least: float | None = None, most: float | None = None) -> DataValidation:
    words = [_NUMBER, *(text for text, bound in ((_LEAST, least), (_MOST, most)) if bound is not None)]
    return _validation(
        "decimal",
        "".join(text.format(least=least, most=most)[lang] for text in words),
        formula1=repr(-1e300 if least is None else least).upper(),
        formula2=repr(1e300 if most is None else most).upper(),
    )


def number(name: str, lang: Lang) -> Box:
    return Box(None, "input", name, validation=numbers(lang))


def places(decimals: int | None) -> str:
    """A number format. Its optional places show a reading that has more decimals than the lab expects."""
    return styles.decimals(decimals) + "######" if decimals else "General"


def choice(name: str, lang: Lang, options: Iterable[object], value: str | float | None = None) -> Box:
    listed = ",".join(str(option_words(option, lang)) for option in options)
    return Box(value, "input", name, validation=_validation("list", _PICK[lang], formula1=f'"{listed}"'))


def _validation(kind: Any, error: str, **formulas: Any) -> DataValidation:
    return DataValidation(kind, allow_blank=True, showErrorMessage=True, error=error, **formulas)
