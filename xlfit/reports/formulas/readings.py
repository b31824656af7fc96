"""From the typed cells to hidden columns of numbers.

Every fit takes its readings from those columns. Once a row of the table has been inserted or deleted, they look each
reading up by its place, which is slower than a plain reference. A reading that was pasted as text is read here, and not
by the spreadsheet's own arithmetic, which would go by its locale.

All that takes two long formulas for each reading. A very long table, which has no spare rows, does without them: it is
fitted as it stands, must hold plain numbers, and cannot have rows inserted or deleted.
"""

from itertools import product

from xlfit.labs.experiment import Part
from xlfit.reports.formulas.calc import Calc
from xlfit.reports.page import Page

# What stands for a reading that is no number.
_UNREADABLE = "unreadable"
_OWN_NAMES = ("row", "number", "moved")

# A function takes at most 255 arguments.
_MOST_ARGUMENTS = 200
_DECIMAL_MARK = "MID(1/2,2,1)"
# An angle's degrees, minutes and seconds are set this many characters apart, so that MID finds each.
_FIELD = 30
_ANGLE_MARKS = ("°", "º", "度", "′", "'", "’", "分")
_SECOND_MARKS = ("''", '""', "″", "”", "秒")


class Rows:
    """The `count` rows of one part's readings. Its hidden columns have `spare` more, for rows that are inserted.

    `row` names the column 1, 2, 3, …, and `moved` the cell that is 1 once a row has been inserted or deleted.
    """

    def __init__(self, page: Page, part: Part, count: int, spare: int) -> None:
        self.page, self.count, self.spare, self.name = page, count, spare, part.scope.name
        self.data, self.row, self.number, self.moved = part.lab.cells("data"), *map(self.name, _OWN_NAMES)
        if not spare:
            page.alias(self.row, self.number)
            page.define(self.moved, f"IF(AND(ROWS([{self.data}])={count},COUNT([{self.number}])={count}),0,1)")
            return
        page.define_later(self.row, lambda: page.hidden(self.row, range(1, count + spare + 1)))
        # A reference to a deleted row becomes an error, which some programs' COUNT passes over and others' passes on.
        cells, left = [f"[{self.number}#{row}]" for row in range(count)], self.name("rows_left")
        groups = (cells[start : start + _MOST_ARGUMENTS] for start in range(0, count, _MOST_ARGUMENTS))
        page.define(left, *(f"COUNT({','.join(group)})" for group in groups))
        page.define(self.moved, f"IFERROR(IF(AND(ROWS([{self.data}])={count},SUM([{left}])={count}),0,1),1)")

    def column(self, name: str, *formulas: str) -> None:
        """Declare formulas that are filled down side by side, with a row for each row of readings."""
        length = self.count + self.spare
        self.page.define_later(name, lambda: self.page.hidden(name, *([Calc(each)] * length for each in formulas)))

    def in_table(self, name: str) -> str:
        """A hidden column's cell for this row of the table."""
        return f"IF([{self.moved}]>0,INDEX([{name}],[@{self.number}]),[@{name}])" if self.spare else f"[@{name}]"

    def define_readings(self, name: str, is_angle: bool) -> None:
        """The column `name`: the numbers of the block `typed_{name}`, with empty text at a gap."""
        page, row, moved = self.page, f"[@{self.row}]", f"[{self.moved}]>0"
        if not self.spare:
            page.alias(name, f"typed_{name}")
            page.alias(f"{name}_copy", f"typed_{name}")
            return
        looked_up = f'IF({row}>ROWS([typed_{name}]),"",{_or_empty(f"INDEX([typed_{name}],{row})")})'
        beside = f"IF({moved},{looked_up},{_or_empty(f'[@typed_{name}]')})"
        page.define(f"{name}_copy", *[beside] * self.count, *[f'IF({moved},{looked_up},"")'] * self.spare)
        self.column(f"{name}_fields", _fields(f"[@{name}_copy]"))
        self.column(name, _number(f"[@{name}_copy]", f"[@{name}_fields]" if is_angle else ""))

    def unreadable(self, name: str) -> str:
        """The number of a row in which a column holds neither a number nor a gap; an error if there is none."""
        if self.spare:
            return f'MATCH("{_UNREADABLE}",[{name}],0)'
        odd = f"(ISTEXT([{name}])+ISLOGICAL([{name}])+ISERR([{name}]))"
        self.page.define(f"{name}_odd", f"IF(COUNT([{name}])<COUNTA([{name}]),SUMPRODUCT(MAX({odd}*[{self.row}])),0)")
        return f"IF([{name}_odd]>0,[{name}_odd],NA())"


def define_angles(page: Page, entry: str) -> str:
    """A block with the degrees in each of an entry's cells, and its name."""
    size = page.area(entry).size
    places = product(range(1, size["rows"] + 1), range(1, size["columns"] + 1))
    copies = [_or_empty(f"INDEX([{entry}],{row},{column})") for row, column in places]
    page.define(f"{entry}_copy", *copies)
    page.define(f"{entry}_fields", *[_fields(f"[@{entry}_copy]")] * len(copies))
    page.define(f"{entry}_degrees", *[_number(f"[@{entry}_copy]", f"[@{entry}_fields]")] * len(copies))
    return f"{entry}_degrees"


def _or_empty(cell: str) -> str:
    return f'IF(ISBLANK({cell}),"",{cell})'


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
