"""From the typed cells to hidden columns of numbers.

Every fit takes its readings from those columns, which look each reading up by its place in the table. One that was
pasted as text is read here, and not by the spreadsheet's own arithmetic, which would go by its locale.

That takes a long formula for each reading. A very long table, which has no spare rows, does without: it is fitted as
it stands, must hold plain numbers, and cannot have rows inserted or deleted, or a whole column moved.
"""

from collections.abc import Sequence
from functools import partial

from xlfit.core.findings import MOST_NAMED
from xlfit.labs.experiment import Part
from xlfit.reports.formulas.calc import Calc, first, put_in, when
from xlfit.reports.formulas.numerals import row_list
from xlfit.reports.page import Page
from xlfit.text import Text

# What stands for a reading that is no number.
_UNREADABLE = "unreadable"
_DECIMAL_MARK = "MID(1/2,2,1)"
# An angle's degrees, minutes and seconds are set this many characters apart, so that MID finds each.
_FIELD = 30
_ANGLE_MARKS = ("°", "º", "度", "′", "'", "’", "分")
_SECOND_MARKS = ("''", '""', "″", "”", "秒")


class Rows:
    """The `count` rows of one part's readings. Its hidden columns have `spare` more, for rows that are inserted.

    `row` names the hidden column 1, 2, 3, …, and `number` the table's own. A series is typed into `cells_{name}`.
    """

    def __init__(self, page: Page, part: Part, count: int, spare: int) -> None:
        self.page, self.count, self.spare, self.name = page, count, spare, part.scope.name
        self.data, self.row, self.number = part.lab.cells("data"), page.numbers_to(count + spare), self.name("number")
        self._length = self.name("length")
        page.define_later(self._length, lambda: page.define(self._length, page.length_of(self.data)))

    def column(self, name: str, *formulas: str) -> None:
        """Declare formulas that are filled down side by side, with a row for each row of readings."""
        length = self.count + self.spare
        self.page.define_later(name, lambda: self.page.hidden(name, *([Calc(each)] * length for each in formulas)))

    def in_table(self, name: str) -> str:
        """A hidden column's cell for this row of the table."""
        return f"INDEX([{name}],[@{self.number}])" if self.spare else f"[@{name}]"

    def typed(self, name: str, row: str = "") -> str:
        """What was typed for a series in some `row`, or else in this row of the hidden sheet."""
        area = self.page.areas[f"cells_{name}"]
        return self.page.at(area.min_row, area.min_col, row or f"[@{self.row}]")

    def define_readings(self, name: str, is_angle: bool) -> None:
        """Declare the column `name`: the numbers that were typed, with empty text at a gap."""
        if self.spare:
            self.page.define_later(name, partial(self._read, name, is_angle))
        else:
            self.page.define_later(name, lambda: self.page.areas.setdefault(name, self.page.area(f"cells_{name}")))

    def _read(self, name: str, is_angle: bool) -> None:
        cell = self.typed(name)
        self.column(f"{name}_fields", f'IFERROR({_fields(cell)},"")')
        self.column(name, f'IF([@{self.row}]>[{self._length}],"",{_number(cell, f"[@{name}_fields]" * is_angle)})')

    def outgrown(self, names: list[str]) -> str:
        """The condition that the hidden columns of these series no longer cover the table."""
        if self.spare:
            return f"IFERROR([{self._length}]>{self.count + self.spare},TRUE)"
        tests = [f"[{self._length}]<>{self.count}"]
        for name in names:
            tests.append(f"ROWS([{name}])<>{self.count}")
            for place in ("ROW", "COLUMN"):
                tests.append(f"{place}(INDEX([{name}],1))<>{place}({self.typed(name, '1')})")
        return f"IFERROR(OR({','.join(tests)}),TRUE)"

    def unreadable(self, name: str) -> str:
        """The number of a row in which a column holds neither a number nor a gap; an error if there is none."""
        if self.spare:
            return f'IF(COUNTIF([{name}],"{_UNREADABLE}")>0,MATCH("{_UNREADABLE}",[{name}],0),NA())'
        odd = f"(ISTEXT([{name}])+ISLOGICAL([{name}])+ISERR([{name}]))"
        self.page.define(f"{name}_odd", f"IF(COUNT([{name}])<COUNTA([{name}]),SUMPRODUCT(MAX({odd}*[{self.row}])),0)")
        return f"IF([{name}_odd]>0,[{name}_odd],NA())"

    def where(self, name: str, condition: str) -> str:
        """The name of a column with the number of each row in which a condition holds, and empty text in the others."""
        self.column(self.name(name), f'IFERROR(IF({condition},[@{self.row}],""),"")')
        return self.name(name)

    def half_filled(self, names: Sequence[str]) -> str:
        """The same for the rows that have a number in only some of these columns. A very long table lists the first."""
        if self.spare:
            return self.where("half_filled", f"MOD(COUNT({','.join(f'[@{name}]' for name in names)}),{len(names)})>0")
        count, end = "+".join(f"ISNUMBER([{name}])" for name in names), self.count + 1
        early = f"({count}>0)*({count}<{len(names)})*({end}-[{self.row}])"
        rows = (f"SUMPRODUCT(LARGE({early},{rank + 1}))" for rank in range(MOST_NAMED + 1))
        self.page.define(self.name("half_filled"), *(when(f"{row}>0", f"{end}-{row}") for row in rows))
        return self.name("half_filled")

    def naming(self, rows: str, words: Text) -> Calc:
        """The words, with the numbers in that column as their `{rows}`; nothing if there is none."""
        lang = self.page.lang
        return first((f"COUNT([{rows}])>0", put_in(words[lang], rows=row_list(f"[{rows}]", lang))))


def define_angles(page: Page, entry: str) -> str:
    """A column with the degrees in each of an entry's cells, and its name."""
    cells = [f"INDEX([{entry}],1,{place + 1})" for place in range(page.size_of(entry))]
    page.define(f"{entry}_fields", *map(_fields, cells))
    page.define(f"{entry}_degrees", *(_number(cell, f"[@{entry}_fields]") for cell in cells))
    return f"{entry}_degrees"


def _plain(text: str) -> str:
    """Text without full-width forms and outer spaces."""
    return f'TRIM(SUBSTITUTE(SUBSTITUTE(ASC({text}),"−","-"),"\N{NO-BREAK SPACE}",""))'


def _number(cell: str, fields: str) -> str:
    """The number in a cell, or in its text; with `fields`, that may be an angle. #N/A and spaces are gaps."""
    # As in the LSQ_ functions, the comma of 1,234 is not trusted to be a decimal mark.
    doubtful = f'AND(LEFT(RIGHT({_plain(cell)},4))=",",ISERROR(FIND("0,",LEFT(SUBSTITUTE({cell},"-",""),2))))'
    value = f"IF({doubtful},NA(),{_decimal(_plain(cell), cell)})"
    if fields:
        value = f"IFERROR({value},{_degrees(cell, fields)})"
    from_text = f'IFERROR(IF({cell}="","",IF(TRIM({cell})="","",{value})),IF(ISNA({cell}),"","{_UNREADABLE}"))'
    return f"IF(ISNUMBER({cell}),{cell},{from_text})"


def _decimal(text: str, typed: str = "") -> str:
    """With a power of ten at its end, no text passes for a date or a time. The `typed` text may have its own."""
    text = f'SUBSTITUTE(SUBSTITUTE({text},",","."),".","x",2)'
    if typed:  # some locale reads 1 2, 1/2 or 1:2 as a number
        text = f'SUBSTITUTE(SUBSTITUTE(SUBSTITUTE({text}," ","x"),"/","x"),":","x")'
    in_locale = f'SUBSTITUTE({text},".",{_DECIMAL_MARK})'
    power = f'IF(ISERROR(SEARCH("e",{typed})),"E0","")' if typed else '"E0"'
    return f"VALUE({in_locale}&{power})"


def _fields(text: str) -> str:
    """An angle with wide gaps in place of its marks, and with no sign."""
    fields = f'SUBSTITUTE(SUBSTITUTE({_plain(text)}," ",""),"-","",1)'
    for mark in _SECOND_MARKS:
        fields = f'SUBSTITUTE({fields},"{mark}","")'
    for mark in _ANGLE_MARKS:
        fields = f'SUBSTITUTE({fields},"{mark}",REPT(" ",{_FIELD}))'
    return f'IF(ISTEXT({text}),{fields},"")'


def _degrees(text: str, fields: str) -> str:
    degrees, minutes, seconds, rest = (f"TRIM(MID({fields},{1 + place * _FIELD},{_FIELD}))" for place in range(4))
    minutes, seconds = _decimal(f'"0"&{minutes}'), _decimal(f'"0"&{seconds}')
    has_degrees = ",".join(f'FIND("{mark}",{text}&"{mark}")<=LEN({text})' for mark in _ANGLE_MARKS[:3])
    sign = f'IF(LEFT({_plain(text)})="-",-1,1)'
    valid = f'AND(OR({has_degrees}),{rest}="",MAX({minutes},{seconds})<60)'
    return f"IF({valid},{sign}*({_decimal(degrees)}+{minutes}/60+{seconds}/3600),NA())"
