"""Numbers, dates and clock times as files write them. Dates and times become a spreadsheet's serial days.

One cell cannot say what the comma in 1,234 means, whether 05/04/2024 is in April or in May, or on which day 00:30 fell.
The whole column often can.
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, time
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from xlfit.cells.numerals import Numeral, plain, read_angle, refusal, scan_number, shown, to_number
from xlfit.core.arrays import Flags, Floats
from xlfit.errors import InputError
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
_HOUR = 1 / 24

_ORDERS = {
    "ymd": Text("year, month, day", "年、月、日"),
    "dmy": Text("day, month, year", "日、月、年"),
    "mdy": Text("month, day, year", "月、日、年"),
}
_READ_AS = Text("The dates are read as {order}.", "日期按{order}的顺序读取。")
_AMBIGUOUS = Text(
    "{place} is {shown}, which is ambiguous: the dates could be {one} or {other}. "
    "Write them with the year first, as in 2024-03-14.",
    "{place}是{shown}，日期有歧义：可能是{one}，也可能是{other}。请把年份写在最前，如 2024-03-14。",
)
_NO_DATE = Text(
    "{place} is {shown}, which is not a date or a time like the others.", "{place}是{shown}，不是同类的日期或时间。"
)
_CARRIED = Text(
    "The clock passes midnight, and the times are carried on into the next day.", "时刻跨过了午夜，已顺延到次日。"
)
_GOES_BACK = Text(
    "{place} is {shown}: the clock goes back there, and the file does not show whether a new day has begun. "
    "Write each time with its date, or sort the rows.",
    "{place}是{shown}：时刻在此处倒退，从文件中看不出是否已到次日。请在时刻前写上日期，或将各行排序。",
)
_NO_HOUR = Text(
    "{place} is {shown}: the minutes start again there. Save the times with their hours.",
    "{place}是{shown}：分钟在此处重新计起。请连同小时一起保存时间。",
)
_AS_MINUTES = Text("A time such as 1:30 is read as minutes and seconds.", "1:30 这样的时间按“分:秒”读取。")
_AS_HOURS = Text(
    "A time such as 1:30 is read as hours and minutes. For minutes and seconds, put mm:ss in its heading.",
    "1:30 这样的时间按“时:分”读取。如为“分:秒”，请在列标题中写上 mm:ss。",
)
_TAKEN_FOR_HOURS = Text(
    "{place} is {shown}: a spreadsheet has taken minutes and seconds for hours and minutes. Type 1:30 as 0:01:30.",
    "{place}是{shown}：电子表格把“分:秒”当成了“时:分”。请把 1:30 输入为 0:01:30。",
)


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


class TimeCells(NamedTuple):
    """The filled cells of a column of dates or times. `is_log` says that it is an x, and so should be in order."""

    cells: Sequence[Cell]
    heading: str  # all that stands over the column
    place: Callable[[int], Text]  # where a cell stands, by its index
    is_log: bool

    def fault(self, index: int, problem: Text, **facts: Text) -> InputError:
        return InputError(problem.format(place=self.place(index), shown=shown(self.cells[index]), **facts))

    def refuse(self, is_faulty: Flags, problem: Text) -> None:
        """Raise the problem at the first faulty cell, if there is one."""
        if is_faulty.any():
            raise self.fault(int(is_faulty.argmax()), problem)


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


def read_times(column: TimeCells) -> tuple[Floats, list[Text]]:
    """The serial days of a column's cells, and notes on how they were read."""
    days, is_short = np.zeros(len(column.cells)), np.zeros(len(column.cells), bool)
    dated: dict[int, dict[str, date]] = {}
    for index, cell in enumerate(column.cells):
        if written := parse_time(cell) if isinstance(cell, str) else None:
            days[index], is_short[index] = written.clock, written.is_short
            if written.dates:
                dated[index] = written.dates
        elif (value := to_number(cell)) is None or (isinstance(cell, str) and value != 0):
            raise column.fault(index, _NO_DATE) if isinstance(cell, str) else refusal(cell, column.place(index))
        else:
            days[index] = value
    if not dated:
        return _clock_times(days, is_short, column)
    order = _date_order(dated, column)
    days[list(dated)] += np.array([to_number(dates[order]) for dates in dated.values()], float)
    column.refuse(days < 1, _NO_DATE)
    is_plain = all(list(dates) == ["ymd"] for dates in dated.values())
    return days, [] if is_plain else [_READ_AS.format(order=_ORDERS[order])]


def _clock_times(days: Floats, is_short: Flags, column: TimeCells) -> tuple[Floats, list[Text]]:
    """Times with no date. One such as 1:30 is in minutes if the heading says so, or if 50:00 leads on to 1:00:00."""
    as_minutes = np.where(is_short, days / 60, days)
    says_hours, says_minutes = _HOURS_FIRST.search(column.heading), _MINUTES_FIRST.search(column.heading)
    rolls_over = _is_in_order(as_minutes) and not _is_in_order(days)
    if says_minutes:
        # A spreadsheet takes a typed 1:30 for an hour and a half, and shows 24:30 as 24:30:00.
        is_stored = np.array([not isinstance(cell, str) for cell in column.cells]) | (as_minutes >= 1)
        if not np.round(days[is_stored] * 86400 % 60, 3).any():
            column.refuse(is_stored & (days >= _HOUR), _TAKEN_FOR_HOURS)
    if column.is_log and (says_minutes or _STOPWATCH.fullmatch(plain(str(column.cells[0])))):
        column.refuse(np.diff(as_minutes, prepend=0) < -_HOUR / 2, _NO_HOUR)
    if says_minutes or (not says_hours and (rolls_over or _IN_MINUTES.search(column.heading))):
        return as_minutes, [_AS_MINUTES] if is_short.any() else []
    return days, [_AS_HOURS] if is_short.any() and not says_hours else []


def _is_in_order(days: Floats) -> bool:
    return bool((np.diff(days) >= 0).all() or (np.diff(days) <= 0).all())


def _date_order(dated: dict[int, dict[str, date]], column: TimeCells) -> str:
    """The one order of year, month and day that suits every date."""
    orders = list(_ORDERS)
    for index, dates in dated.items():
        if not (orders := [order for order in orders if order in dates]):
            raise column.fault(index, _NO_DATE)
    # A year of two digits could stand at either end. It is the end that changes less often.
    years = {order: len({dates[order].year for dates in dated.values()}) for order in orders}
    first, *others = (order for order in orders if years[order] == min(years.values()))
    # Where all readings are of one day, no difference between them depends on the order.
    if others and len({dates[first] for dates in dated.values()}) > 1:
        for (index, dates), other in product(dated.items(), others):
            if dates[other] != dates[first]:
                raise column.fault(index, _AMBIGUOUS, one=_ORDERS[first], other=_ORDERS[other])
    return first


def past_midnight(days: Floats, column: TimeCells) -> tuple[Floats, list[Text]]:
    """Times of day with a day added wherever the clock passes midnight. The log may have its newest reading first."""
    steps = np.diff(days, prepend=days[0])
    short_way = np.where(abs(steps) > 0.5, -steps, steps)
    direction = -1 if (short_way < 0).sum() > (short_way > 0).sum() and (steps < 0).any() else 1
    back = np.round(-direction * steps / _HOUR, 6)  # hours against the direction of the log
    # A step back of up to an hour is a clock that was set, and one of twelve hours or more is midnight.
    # A clock that shows 24 or more counts something else, such as minutes and seconds.
    is_unclear = (back > 1) & ((back < 12) | (days.max() > 1))
    column.refuse(is_unclear & column.is_log, _GOES_BACK)
    if is_unclear.any() or not (back >= 12).any():
        return days, []
    midnights = direction * np.cumsum(back >= 12)
    return days + midnights - midnights.min(), [_CARRIED]
