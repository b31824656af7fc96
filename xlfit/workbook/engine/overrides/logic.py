"""Tests and choices. A branch is handed on as it comes, which may be before it is computed."""

from collections.abc import Callable
from functools import partial
from itertools import chain

from xlfit.values import CellError
from xlfit.workbook.engine.arrays import Raw
from xlfit.workbook.engine.refusals import NA, VALUE


def _of_truths(combine: Callable[[list[bool]], bool], *lists: list[bool]) -> Raw:
    truths = list(chain(*lists))
    return combine(truths) if truths else VALUE


TESTS: dict[str, Callable[[Raw], bool]] = {
    "ISNUMBER": lambda value: type(value) is float or type(value) is int,
    "ISBLANK": lambda value: value is None,
    "ISERROR": lambda value: type(value) is CellError,
}
FUNCTIONS: dict[str, Callable[..., Raw]] = {
    "IF": lambda test, yes, no=False: yes if test else no,
    "IFERROR": lambda value, fallback: fallback if type(value) is CellError else value,
    "IFNA": lambda value, fallback: fallback if value == NA else value,
    "CHOOSE": lambda index, *choices: choices[index - 1] if 1 <= index <= len(choices) else VALUE,
    "AND": partial(_of_truths, all),
    "OR": partial(_of_truths, any),
    "XOR": partial(_of_truths, lambda truths: sum(truths) % 2 == 1),
    "NOT": lambda test: not test,
    **TESTS,
}
