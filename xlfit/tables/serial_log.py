"""What a microcontroller prints to a serial monitor, rewritten as an ordinary table."""

import re

from xlfit.tables.grid import check_cells

STAMP = re.compile(r"^([0-9]{1,2}:[0-9]{2}:[0-9]{2}[.:0-9]*) *-?> *(.*)", re.MULTILINE)  # 09:41:10.204 -> 0,19.92
_HAS_VALUE = re.compile(r"(?:^|[\s,;|])[-+]?\.?[0-9]")
_REMARK = "# remark"  # stands for a line with no values, which is then listed as left out
_PAIR = re.compile(
    r"""(?P<name>[^\W\d][^,;\t|:=]{0,40}?) \ *[:=]\ *
    (?P<value>[^\s,;|]+ (?:,[0-9]+)?            # which may have a decimal comma
        (?:\ [^\s,;|:=]+(?=\ *(?:[,;\t|]|$)|\ \ ))?  # and a unit, if the next name is clearly apart from it
    )""",
    re.VERBOSE,
)


def without_arrows(text: str, separator: str) -> str:
    """The log with each time stamp in a cell of its own. A line of headings loses its stamp."""

    def rewritten(line: re.Match[str]) -> str:
        if _HAS_VALUE.search(line[2]):
            return line[1] + separator + line[2]
        return '""' + separator + line[2] if separator in line[2] else _REMARK

    return STAMP.sub(rewritten, text)


def named_values(line: str) -> dict[str, str]:
    """The values of a line such as `t:0,Temp:20.03` by their names, and its time stamp; empty for any other line."""
    stamped = STAMP.match(line)
    rest = stamped[2] if stamped else line
    pairs = _PAIR.findall(rest)
    values = ({"": stamped[1]} if stamped else {}) | dict(pairs)
    is_whole = len(dict(pairs)) == len(pairs) and not re.search("[0-9]", _PAIR.sub("", rest))
    return values if is_whole and len(values) > 1 else {}


def under_headings(lines: list[str]) -> str:
    """Lines of `name:value` as cells between tabs, under one more line that has the names."""
    rows = list(map(named_values, lines))
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_cells(len(names) * len(rows))
    table = ["\t".join(names)]
    for row, line in zip(rows, lines, strict=True):
        table.append("\t".join(row.get(name, "") for name in names) if row else _REMARK if line.strip() else "")
    return "\n".join(table)
