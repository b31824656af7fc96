"""The table of readings."""

from collections.abc import Collection

from xlfit.labs.lab import Entries, LabColumn
from xlfit.labs.sections import (
    INCOMPLETE,
    KEPT,
    REJECTED,
    ReadingsTable,
    TableColumn,
    Verdicts,
    heads_of,
    leading_heads,
)
from xlfit.reports import fields, styles
from xlfit.reports.formulas.calc import Calc, all_of, first, when
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.page import Box
from xlfit.steps.fitting import Fitting, Series
from xlfit.text import Text

_CHECK = Text("check it", "请检查")


def write_table(cells: Cells, table: ReadingsTable, entries: Entries) -> None:
    """In an exercise the calculated columns are left empty, for the student's own working."""
    page, rows, lab, exercise = cells.page, cells.rows, cells.part.lab, cells.experiment.exercise
    _write_heads(cells, table)
    labels = [lab.cells("labels")] if lab.label.en else []
    inputs = [Box(None, "input", name) for name in labels]
    inputs += [_input(cells, column, series) for column, series in zip(lab.columns, cells.part.readings, strict=True)]
    # Where rows can be inserted or deleted, they are numbered by their place, which is how messages name them.
    renumbers = rows.spare and not exercise
    number = Box(Calc(f"ABS(ROW()-ROW($A${page.last_row}))") if renumbers else None, "value", rows.number)
    outputs = [
        _for_working(cells, column) if exercise else _output(cells, column, table) for column in table.calculated
    ]
    page.fill_down([number, *inputs, *outputs], rows.count)
    if not renumbers:
        page.put(rows.number, range(1, rows.count + 1))
    for name in (rows.data, *labels, *(box.names.split()[0] for box in outputs if box.style == "input" and box.names)):
        page.put(name, entries.get(name, ()))
    if exercise:
        return
    for column, series in zip(lab.columns, cells.part.readings, strict=True):
        if column.decimals is None and rows.spare:
            page.digits(f"cells_{series.name}", _places_typed(cells, series))
    for calculated in table.calculated:
        _format(cells, calculated)
    for fitting in () if outputs else cells.part.fittings:
        page.alarm(rows.number, f"[@{fitting.keep}]=0")


def _write_heads(cells: Cells, table: ReadingsTable) -> None:
    """Three rows: the names, the symbols and the units. In a general lab the student types the first and the last."""
    lab = cells.part.lab
    columns = [[Box(cells.words(head), "head") for head in heads] for heads in leading_heads(lab)]
    style: styles.Style = "input" if lab.general else "head"
    for column, series, symbol in zip(lab.columns, cells.part.readings, table.symbols, strict=True):
        name = Box(column.name, "heading" if lab.general else "head", f"{lab.cells('column_names')} {series.name}_name")
        unit = Box(column.unit, style, f"{lab.cells('column_units')} {series.name}_unit")
        columns.append([name, Box(symbol, "head"), unit])
    columns += [[Box(cells.words(head), "head") for head in heads_of(column)] for column in table.calculated]
    if len(columns) < cells.page.columns:
        columns.append([Box(None, "text")] * 3)  # which takes the columns that are left
    names, symbols, units = zip(*columns, strict=True)
    cells.page.row(*names)
    cells.page.row(*symbols)
    if lab.general or any(box.value for box in units):
        cells.page.row(*units)


def _input(cells: Cells, column: LabColumn, series: Series) -> Box:
    # An angle in degrees and minutes is text, which a check for numbers would turn away.
    check = None if series.name in cells.experiment.angles else fields.numbers(cells.lang, column.least, column.most)
    names = f"{cells.rows.data} cells_{series.name}"
    return Box(None, "input", names, number_format=fields.places(column.decimals), validation=check)


def _for_working(cells: Cells, column: TableColumn) -> Box:
    """An exercise's empty column. Where it is asked for, it has the name of those answers."""
    first_step = f"{column.name}_row_1" if isinstance(column, Series) else ""
    return Box(
        None,
        "input",
        next((each.entry for each in cells.experiment.questions if each.step == first_step and each.step), ""),
    )


def _output(cells: Cells, column: TableColumn, table: ReadingsTable) -> Box:
    if isinstance(column, Verdicts):
        return Box(_verdict(cells, column.fitting), "value", f"{column.fitting.tag}verdict")
    if column.is_typed:
        return Box(None, "input", f"error_bars cells_{column.name}", validation=fields.numbers(cells.lang, 0))
    places = "" if column.decimals is None else styles.decimals(column.decimals)
    shown = [each.name for each in table.calculated if isinstance(each, Series)]
    return Box(_series_cell(cells, column, shown), "value", f"shown_{column.name}", number_format=places)


def _series_cell(cells: Cells, series: Series, shown: Collection[str]) -> Calc:
    """What enters a fit or comes of one is shown as the fit has it. All else is worked out from its own row's cells."""
    if series.name in cells.inputs or series.source:
        return when("", cells.rows.in_table(series.name))

    def refer(name: str) -> str:
        if name in cells.experiment.steps:
            return f"[{name}]"
        return f"[@shown_{name}]" if name in shown else cells.rows.in_table(name)

    return cells.series(series, refer)


def _verdict(cells: Cells, fitting: Fitting) -> Calc:
    lang, rows = cells.lang, cells.rows
    typed = [rows.in_table(series.name) for _, series in cells.part.columns_behind(fitting.inputs)]
    fitted = ",".join(f"ISNUMBER({rows.in_table(series.name)})" for series in fitting.inputs)
    cases = (
        (f'{rows.in_table(fitting.rows)}=""' if fitting.rows else "&".join(typed) + '=""', ""),
        (f"{rows.in_table(fitting.keep)}=0", REJECTED[lang]),
        (f"AND({fitted})", first((f"ISNUMBER([{fitting.tag}passed])", KEPT[lang]))),
        (all_of(*(f'{cell}<>""' for cell in typed)), _CHECK[lang]),
    )
    return when("", first(*cases, otherwise=INCOMPLETE[lang]))


def _places_typed(cells: Cells, series: Series) -> str:
    """The most decimal places that a reading of the column has. Where those are too many, no format applies."""
    size, name = f"ABS([@{series.name}])", f"{series.name}_places"
    cases = ((f"ABS({size}-ROUND({size},{n}))<=1E-14*{size}", Calc(n)) for n in range(styles.MOST_PLACES + 1))
    cells.rows.column(name, f"IF(ISNUMBER([@{series.name}]),{first(*cases, otherwise=Calc(99))},0)")
    return f"MAX([{name}])"


def _format(cells: Cells, column: TableColumn) -> None:
    match column:
        case Series(is_typed=True):
            pass
        case Series(decimals=None, scatter=""):
            cells.page.digits(f"shown_{column.name}")
        case Series(decimals=None, scatter=scatter):  # which is to have three digits
            places = f"MAX(0,MIN(2-INT(LOG10([{scatter}])),{styles.MOST_PLACES + 1}))"
            cells.page.digits(f"shown_{column.name}", f"IFERROR({places},-1)")
        case Verdicts(fitting):
            for name in (cells.rows.number, f"{fitting.tag}verdict"):
                cells.page.alarm(name, f'[@{fitting.tag}verdict]="{REJECTED[cells.lang]}"')
