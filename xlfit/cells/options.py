"""Readers for the arguments that are one cell. Each returns None for an empty cell."""

from collections.abc import Callable, Collection
from typing import Any

from xlfit.cells.block import Block, flatten, named, read_block
from xlfit.cells.numerals import is_blank, plain, refusal, shown, to_flag, to_number
from xlfit.core.sample import WEIGHTING_NAMES, require_positive
from xlfit.errors import InputError, MathError
from xlfit.text import Text, listing
from xlfit.values import CellError

_ONE_CELL = Text("{name} must be one value, not a range.", "{name} 应为单个值，不能是区域。")
_NOT_WHOLE = Text("{name} must be a whole number.", "{name} 应为整数。")
_NOT_A_COUNT = Text("{name} must be from 1 to 10⁹.", "{name} 应在 1 至 10⁹ 之间。")
_NOT_A_CHANCE = Text(
    "{name} must lie between 0 and 1, such as 0.05 or 0.95.", "{name} 应在 0 与 1 之间，如 0.05 或 0.95。"
)
_NOT_A_FLAG = Text("{name} is {shown}, but must be TRUE or FALSE.", "{name} 是{shown}，应为 TRUE 或 FALSE。")
_NOT_A_CHOICE = Text("{name} is {shown}, but must be one of: {choices}.", "{name} 是{shown}，应为下列之一：{choices}。")


def read_cell(cells: Any, name: str) -> object:
    """The one cell of an argument. An error there is raised."""
    cell = cells
    if type(cells) not in (float, str, bool):
        flat, _ = flatten(cells, name)
        if len(flat) > 1:
            raise InputError(_ONE_CELL.format(name=name))
        cell = flat[0] if flat else None
        if isinstance(cell, CellError):
            raise refusal(cell, named(name))
    return None if is_blank(cell) else cell


def read_number(cells: Any, name: str) -> float | None:
    cell = read_cell(cells, name)
    number = None if cell is None else to_number(cell)
    if number is None and cell is not None:
        raise refusal(cell, named(name))
    return number


def read_positive(cells: Any, name: str) -> float | None:
    number = read_number(cells, name)
    require_positive(number, name)
    return number


def read_count(cells: Any, name: str) -> int | None:
    number = read_number(cells, name)
    if number is None:
        return None
    if not number.is_integer():
        raise InputError(_NOT_WHOLE.format(name=name))
    if not 1 <= number <= 1e9:
        raise MathError(_NOT_A_COUNT.format(name=name))
    return int(number)


def read_chance(cells: Any, name: str) -> float | None:
    number = read_number(cells, name)
    if number is not None and not 0 < number < 1:
        raise MathError(_NOT_A_CHANCE.format(name=name))
    return number


def read_switch(cells: Any, name: str) -> bool | None:
    cell = read_cell(cells, name)
    if cell is None:
        return None
    flag = to_flag(cell)
    if flag is None:
        raise InputError(_NOT_A_FLAG.format(name=name, shown=shown(cell)))
    return bool(flag)


def read_text(cells: Any, name: str) -> str | None:
    cell = read_cell(cells, name)
    return None if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def choice(choices: Collection[str | int]) -> Callable[[Any, str], str | int | None]:
    """A reader for one of these words or numbers, in any letter case."""
    by_text = {str(option): option for option in choices}

    def read(cells: Any, name: str) -> str | int | None:
        text = read_text(cells, name)
        if text is None:
            return None
        option = by_text.get(plain(text).lower())
        if option is None:
            raise InputError(_NOT_A_CHOICE.format(name=name, shown=shown(text), choices=listing(choices, most=50)))
        return option

    return read


_read_weighting = choice(WEIGHTING_NAMES)


def read_sigma(cells: Any, name: str) -> Block | str | None:
    """Uncertainties, or the name of a relative weighting. A range that nobody filled in is no sigma at all."""
    block = read_block(cells, name)
    if block is None or block.is_empty:
        return None
    text = block.odd.get((0, 0))
    if block.values.size == 1 and isinstance(text, str) and ("/" in text or plain(text).isalpha()):
        return str(_read_weighting(text.replace(" ", "").replace("²", "^2"), name))
    return block
