"""Numbers, dates and clock times as files write them. Dates and times become a spreadsheet's serial days.

One cell cannot say what the comma in 1,234 means, whether 05/04/2024 is in April or in May, or on which day 00:30 fell.
The whole column often can.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, time
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from xlfit.cells.numerals import Numeral, plain, read_angle, scan_number, to_number
from xlfit.core.arrays import Flags, Floats
from xlfit.text import Text
from xlfit.values import Cell

_OTHER = {".": ",", ",": "."}
_MONTHS = "january february march april may june july august september october november december"
_FIELD = r"([0-9]{1,4}|[a-z]{3,9})"
_MOMENT = re.compile(
    rf"""(?P<date>{_FIELD}(?P<mark>[-/. 年])\ ?{_FIELD}(?:(?P=mark)|,|月)\ ?([0-9]{{1,4}})日?)?
    (?:(?(date)(?:T|,?\ +))
        (?P<half>上午|下午)?\ ?(?P<hours>[0-9]{{1,4}}):(?P<minutes>[0-5][0-9])
        (?::(?P<seconds>[0-5][0-9](?:[.,][0-9]+|:[0-9]{{3}})?))?
        (?:\s?(?P<meridiem>[ap])\.?m\.?)?
        (?(date)(?:\ ?(?:Z|UTC)|\ ?(?P<zone>[+-][0-9]{{2}}):?(?P<zone_minutes>[0-9]{{2}})?)?)
    )?""",
    re.VERBOSE | re.IGNORECASE,
)
_STOPWATCH = re.compile(r"([0-9]{1,3}):([0-5][0-9][.,][0-9]+)")  # only seconds have decimals
_MINUTES_FIRST = re.compile(r"(?<![a-z:])(?:mm?|mins?|minutes?|分钟?)]? ?: ?(?:ss?|sec|秒)", re.IGNORECASE)
_IN_MINUTES = re.compile(r"[(\[/] ?(?:min(?:ute)?s?|s|sec(?:ond)?s?|分钟?|秒)\b", re.IGNORECASE)
_HOURS_FIRST = re.compile(r"(?:h|hrs?|hours?|时)]? ?: ?(?:m|分)", re.IGNORECASE)
_YEARLESS = re.compile(r"[0-9]{1,2}(?:月[0-9]{1,2}日|-[A-Z][a-z]{2})")  # as spreadsheets shorten a date
_HOUR = 1 / 24

_ORDERS = {
    "ymd": Text("year, month, day", "年、月、日"),
    "dmy": Text("day, month, year", "日、月、年"),
    "mdy": Text("month, day, year", "月、日、年"),
}
_READ_AS = Text("The dates are read as {order}.", "日期按{order}的顺序读取。")
_CARRIED = Text("After midnight the times are carried on into the next day.", "时刻跨过了午夜，已顺延到次日。")
_AS_MINUTES = Text("A time such as 1:30 is read as minutes and seconds.", "1:30 这样的时间按“分:秒”读取。")
_AS_HOURS = Text(
    "A time such as 1:30 is read as hours and minutes. For minutes and seconds, put mm:ss in its heading.",
    "1:30 这样的时间按“时:分”读取。如为“分:秒”，请在列标题中写上 mm:ss。",
)
_WHICH_MARK = Text(
    "“{mark}” could mark decimals or thousands. Save the file with one decimal mark and no thousands separators.",
    "从文件中看不出“{mark}”是小数点还是千位分隔符。请去掉千位分隔符、统一小数点后重新保存。",
)
_WHICH_ORDER = Text(
    "the dates are ambiguous, and could be {one} or {other}. Write them with the year first, as in 2024-03-14.",
    "日期有歧义：可能是{one}，也可能是{other}。请把年份写在最前，如 2024-03-14。",
)
_NO_YEAR = Text("it has no year. Write it as 2024-03-14, or give the workbook.", "缺少年份。请写上年份或改用工作簿。")
_NO_DATE = Text("it is not a date or a time like the others.", "不是同类的日期或时间。")
_NO_HOUR = Text("the minutes start again there. Save the hours too.", "分钟在此处重新计起。请连同小时一起保存。")
_GOES_BACK = Text(
    "the clock goes back there, and a new day may or may not have begun. Add the dates, or sort the rows.",
    "时刻在此处倒退，从文件中看不出是否已到次日。请在时刻前写上日期，或将各行排序。",
)
_TAKEN_FOR_HOURS = Text(
    "a spreadsheet has taken minutes and seconds for hours and minutes. Type 1:30 as 0:01:30.",
    "电子表格把“分:秒”当成了“时:分”。请把 1:30 输入为 0:01:30。",
)


class CellFault(Exception):
    """Its `args` are a cell's index and its problem, which is None for no number. The column says where it stands."""


def _refuse(is_faulty: Flags, problem: Text) -> None:
    if is_faulty.any():
        raise CellFault(is_faulty.argmax(), problem)


def number(cell: Cell, thousands: str = "") -> float | None:
    """The number in a cell, which may have grouped thousands or a percent sign.

    In `1,234` and `1.234` the mark is the decimal one, unless it is `thousands`.
    """
    if not isinstance(cell, str):
        return to_number(cell)
    numeral = scan_number(cell)
    if numeral is None:
        return None
    if numeral.rest not in ("", "%"):
        return read_angle(cell)
    value = float(numeral.decimal(thousands).scaleb(-2) if numeral.rest else numeral.decimal(thousands))
    return value if math.isfinite(value) else None


def read_numbers(cells: Iterable[Cell], meanings: dict[str, str]) -> Iterator[float]:
    """The number in each cell. `meanings` has the `meaning` of both marks."""
    for index, cell in enumerate(cells):
        mark = numeral.doubtful_mark if isinstance(cell, str) and (numeral := scan_number(cell)) else ""
        value = number(cell, thousands=mark if meanings.get(mark) == "thousands" else "")
        if value is None:
            raise CellFault(index, _NO_YEAR if _YEARLESS.fullmatch(str(cell).strip()) else None)
        if mark and not meanings[mark]:
            raise CellFault(index, _WHICH_MARK.format(mark=mark))
        yield value


def meaning(mark: str, own: list[Numeral], table: list[Numeral], separator: str) -> str:
    """What `mark` stands for in `1,234` or `1.234`: "decimals", "thousands", or nothing if that stays in doubt.

    `own` are the numbers of its column, `table` those of its whole table, and `separator` parts the file's cells.
    """
    own_marks, table_marks = _decimal_marks(own), _decimal_marks(table)
    if mark in own_marks:
        return "decimals"
    if any(numeral.thousands_mark == mark for numeral in table):
        return "thousands"
    if own_marks:
        return ""  # among 1,5 and 1,75 a 1.625 is as likely a slip of the hand as a number a thousand times larger
    if len(table_marks) == 1:
        return "decimals" if mark in table_marks else "thousands"
    if not table_marks and any(numeral.doubtful_mark == _OTHER[mark] for numeral in table):
        return ""
    if not table_marks and separator == ";":  # a spreadsheet writes semicolons where the comma is the decimal mark
        # But beside 750, a 1,002 may well be a thousand and two.
        return "" if any(100 <= abs(each.decimal()) < 1000 and not each.doubtful_mark for each in own) else "decimals"
    return "decimals" if mark == "." else ""


def _decimal_marks(numerals: list[Numeral]) -> set[str]:
    """The marks that these numbers show to be decimal ones, by using them so or by grouping with the other."""
    return {numeral.decimal_mark or _OTHER.get(numeral.thousands_mark, "") for numeral in numerals} - {""}


class WrittenCell(NamedTuple):
    """What a cell says: its date in each order of day, month and year that suits it, and the time of day in days."""

    dates: dict[str, date]  # none for a time alone
    clock: float
    is_short: bool = False  # like 1:30, which `clock` takes for hours and minutes


def is_clock_time(cell: Cell) -> bool:
    """Whether a cell is a time with no date."""
    written = parse_time(cell) if isinstance(cell, str) else None
    return isinstance(cell, str | time) and not (written and written.dates)


def packed_dates(numbers: Floats) -> Floats | None:
    """The serial days of dates that are written as 20240314; None unless all are. Gaps stay NaN."""
    try:
        dates = {number: date.fromisoformat(f"{number:.15g}") for number in set(numbers[~np.isnan(numbers)])}
    except ValueError:
        return None
    return np.array([to_number(dates.get(number)) for number in numbers], float)


def parse_time(text: str) -> WrittenCell | None:
    """The date, the time or both in a text; None if it is neither."""
    text = plain(text)
    if lap := _STOPWATCH.fullmatch(text):
        return WrittenCell({}, (60 * int(lap[1]) + float(lap[2].replace(",", "."))) / 86400)
    match = _MOMENT.fullmatch(text)
    if not match or not match[0]:
        return None
    hours = float(match["hours"] or 0)
    if half := match["meridiem"] or match["half"]:
        hours = hours % 12 + (12 if half.lower() in ("p", "下午") else 0)
    minutes = 60 * hours + float(match["minutes"] or 0)
    if zone := match["zone"]:
        minutes -= 60 * int(zone) + int(zone[0] + (match["zone_minutes"] or "0"))
    seconds = 60 * minutes + float((match["seconds"] or "0").replace(",", ".").replace(":", "."))
    if not match["date"]:
        return WrittenCell({}, seconds / 86400, is_short=not (half or match["seconds"]))
    dates = _possible_dates(match.group(2, 4, 5), match["mark"])
    return WrittenCell(dates, seconds / 86400) if dates else None


@lru_cache(maxsize=4096)
def _possible_dates(fields: tuple[str, ...], mark: str) -> dict[str, date]:
    """The date for each order of year, month and day in which the fields make one."""
    dates = {}
    for order in _ORDERS:
        year, month, day = (fields[order.index(part)] for part in "ymd")
        if month.isalpha():
            names = [name[: len(month)] for name in _MONTHS.split()]
            month = str(names.index(month.lower()) + 1) if month.lower() in names else ""
        elif mark == " " or (mark == "." and order == "mdy") or (mark == "年" and order != "ymd"):
            continue  # no country writes dates so
        if len(year) == 2:
            year = ("20" if year < "30" else "19") + year  # as spreadsheets read it
        with suppress(ValueError):
            dates[order] = date.fromisoformat(f"{year}-{month:0>2}-{day:0>2}")
    return dates


def read_times(cells: Sequence[Cell], heading: str, is_log: bool) -> tuple[Floats, list[Text]]:
    """The serial days of a column's cells, and notes on how they were read. The x of a log should be in order."""
    days, is_short = np.zeros(len(cells)), np.zeros(len(cells), bool)
    dated: dict[int, dict[str, date]] = {}
    for index, cell in enumerate(cells):
        if written := parse_time(cell) if isinstance(cell, str) else None:
            days[index], is_short[index] = written.clock, written.is_short
            if written.dates:
                dated[index] = written.dates
        elif (value := to_number(cell)) is None or (isinstance(cell, str) and value != 0):
            raise CellFault(index, _NO_DATE if isinstance(cell, str) else None)
        else:
            days[index] = value
    if dated:
        order = _date_order(dated)
        days[list(dated)] += np.array([to_number(dates[order]) for dates in dated.values()], float)
        _refuse(days < 1, _NO_DATE)
        is_plain = all(list(dates) == ["ymd"] for dates in dated.values())
        return days, [] if is_plain else [_READ_AS.format(order=_ORDERS[order])]

    # A time such as 1:30 is in minutes if the heading says so, or if 50:00 leads on to 1:00:00.
    as_minutes = np.where(is_short, days / 60, days)
    says_hours, says_minutes = _HOURS_FIRST.search(heading), _MINUTES_FIRST.search(heading)
    rolls_over = _is_in_order(as_minutes) and not _is_in_order(days)
    if says_minutes:
        # A spreadsheet takes a typed 1:30 for an hour and a half, and shows 24:30 as 24:30:00.
        is_stored = np.array([not isinstance(cell, str) for cell in cells]) | (as_minutes >= 1)
        if not np.round(days[is_stored] * 86400 % 60, 3).any():
            _refuse(is_stored & (days >= _HOUR), _TAKEN_FOR_HOURS)
    if is_log and (says_minutes or _STOPWATCH.fullmatch(plain(str(cells[0])))):
        _refuse(np.diff(as_minutes, prepend=0) < -_HOUR / 2, _NO_HOUR)
    if says_minutes or (not says_hours and (rolls_over or _IN_MINUTES.search(heading))):
        return as_minutes, [_AS_MINUTES] if is_short.any() else []
    return days, [_AS_HOURS] if is_short.any() and not says_hours else []


def _is_in_order(days: Floats) -> bool:
    return bool((np.diff(days) >= 0).all() or (np.diff(days) <= 0).all())


def _date_order(dated: dict[int, dict[str, date]]) -> str:
    """The one order of year, month and day that suits every date."""
    orders = list(_ORDERS)
    for index, dates in dated.items():
        if not (orders := [order for order in orders if order in dates]):
            raise CellFault(index, _NO_DATE)
    # A year of two digits could stand at either end. It is the end that changes less often.
    years = {order: len({dates[order].year for dates in dated.values()}) for order in orders}
    first, *others = (order for order in orders if years[order] == min(years.values()))
    # Where all readings are of one day, no difference between them depends on the order.
    if others and len({dates[first] for dates in dated.values()}) > 1:
        for (index, dates), other in product(dated.items(), others):
            if dates[other] != dates[first]:
                raise CellFault(index, _WHICH_ORDER.format(one=_ORDERS[first], other=_ORDERS[other]))
    return first


def past_midnight(days: Floats, is_log: bool) -> tuple[Floats, list[Text]]:
    """Times of day with a day added wherever the clock passes midnight. The log may have its newest reading first."""
    steps = np.diff(days, prepend=days[0])
    short_way = np.where(abs(steps) > 0.5, -steps, steps)
    direction = -1 if (short_way < 0).sum() > (short_way > 0).sum() and (steps < 0).any() else 1
    back = np.round(-direction * steps / _HOUR, 6)  # hours against the direction of the log
    # A step back of up to an hour is a clock that was set, and one of twelve hours or more is midnight.
    # A clock that shows 24 or more counts something else, such as minutes and seconds.
    is_unclear = (back > 1) & ((back < 12) | (days.max() > 1))
    _refuse(is_unclear & is_log, _GOES_BACK)
    if is_unclear.any() or not (back >= 12).any():
        return days, []
    midnights = direction * np.cumsum(back >= 12)
    return days + midnights - midnights.min(), [_CARRIED]
