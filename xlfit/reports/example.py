"""Keeping the readings of an example from mixing unseen with a student's own."""

from collections.abc import Sequence

from xlfit.cells.numerals import to_number
from xlfit.labs import Report
from xlfit.reports.formulas.calc import Calc, first, joined, term
from xlfit.reports.formulas.cells import Cells
from xlfit.text import NO_NAME, Text

_LEFT = Text("Still the example’s, to be replaced or cleared: ", "以下仍是示例数据，请替换或清除：")
_ROWS = Text("No. {rows}; ", "第 {rows} 号；")
_ENTRY = Text("{label}; ", "{label}；")


def left_of_example(parts: Sequence[Cells], report: Report) -> str:
    """The words that name what is left of the example, once some of it was changed. Its notes then go."""
    page, intact, left = parts[0].page, ["TRUE"], []
    for cells in parts:
        if any(report.readings_of(cells.part.lab)):
            condition, rows = _table(cells, report)
            intact.append(condition)
            left.append(first((f'{rows}<>""', joined(page.words(cells.part.titled(NO_NAME)), rows))))
    for name, entry in report.experiment.entries.items():
        own = ["" if cell is None else cell for cell in report.experiment.cells_of(entry, report.entries)]
        if any(own) and own != list(entry.defaults) and entry.least is None:  # an instrument's limit may well stay
            own += [""] * (page.size_of(name) - len(own))
            example = page.hidden(f"example_{name}", *([term("") if cell == "" else cell] for cell in own))
            intact.append(f"SUMPRODUCT(1*([{name}]<>{example}))=0")
            left.append(first((intact[-1], _ENTRY.format(label=entry.label)[page.lang])))
    page.define("example_is_intact", f"IFERROR(AND({','.join(intact)}),FALSE)")
    for notes in (cells.part.lab.cells("notes") for cells in parts):
        for note in filter(None, report.entries.get(notes, ()) if notes in page.areas else ()):
            page.put(notes, [first(("[example_is_intact]", str(note)))])
    listed = page.hidden("example_left", [term(joined(*left))])
    words = joined(_LEFT[page.lang], Calc(f"LEFT({listed},LEN(TRIM({listed}))-1)"))
    return first((f'OR([example_is_intact],{listed}="")', ""), otherwise=words)


def _table(cells: Cells, report: Report) -> tuple[str, Calc]:
    """The condition that a table is the example's, and the words for those of its rows that are.

    They are found wherever they now stand, unless there is only one column. A row of zeros may well be anyone's.
    """
    page, rows, columns = cells.page, cells.rows, report.readings_of(cells.part.lab)
    names = [series.name for series in cells.part.readings]
    examples = [
        page.hidden(f"example_{name}", [*map(to_number, column), None])
        for name, column in zip(names, columns, strict=True)
    ]
    same = []
    for name, each in zip(names, examples, strict=True):
        is_angle = name in cells.experiment.angles  # in degrees and minutes, it may differ in its last bits
        same.append(f"(({each}-[@{name}])^2<1E-20)" if is_angle else f"({each}=[@{name}])")
    found = f"SUMPRODUCT({'*'.join(same)})>0"
    if len(names) == 1:
        found = f"INDEX({examples[0]},[@{rows.row}])=[@{names[0]}]"
    readings = ",".join(f"[@{name}]" for name in names)
    left = rows.where("example_rows", f"IF(COUNT({readings})>0,AND(SUMSQ({readings})>0,{found}),FALSE)")
    count, numbers = sum(map(any, zip(*columns, strict=True))), sum(len(each) - each.count(None) for each in columns)
    intact = f"COUNT([{left}])={count},COUNT({cells.blocks_of(names)})={numbers}"
    return intact, page.hidden(rows.name("example_words"), [rows.naming(left, _ROWS)])
