"""What a report says in words: its results, or the first thing that stands in the way of them."""

from collections.abc import Iterator, Sequence

from xlfit.labs.experiment import Part
from xlfit.labs.propagation import CHOICES
from xlfit.labs.working import EMPTY_COLUMN, READING_AS_UNIT
from xlfit.reports.formulas.calc import Calc, first, joined, put_in, term, when
from xlfit.reports.formulas.cells import UNDEFINED, Cells
from xlfit.reports.page import Page
from xlfit.steps.fitting import Fitting
from xlfit.steps.model import Choice, option_words
from xlfit.text import NO_NAME, Text, listing

_BLANK = Text("No result yet. Type your readings into the shaded cells.", "尚无结果。请在带底色的单元格中输入数据。")
_NOT_YET = Text("No result yet. ", "尚无结果。")
_MOVED = Text(
    "No result: this report cannot follow the rows or cells that were inserted, deleted or moved. Undo that, or copy "
    "your readings into a new report. “xlfit new --data” makes a longer table.",
    "没有结果：本报告无法跟随所插入、删除或移动的行或单元格。请撤销，或把数据复制到新的报告中。"
    "“xlfit new --data”可生成更长的表。",
)
_NO_NUMBER = Text(
    "No result: reading No. {row} of {symbol} is “{typed}”. Type a plain number, with no unit or thousands separator.",
    "没有结果：第 {row} 号数据的 {symbol} 是“{typed}”。请输入为数值，不带单位和千位分隔符。",
)
_NO_VALUE = Text(
    "No result: {symbol} has no value for reading No. {row}. Check it.",
    "没有结果：第 {row} 号数据的 {symbol} 无法计算，请检查。",
)
_TEXT = Text(
    "No result: a cell holds something that is no plain number, such as a unit. Mend it for: {name}.",
    "没有结果：有单元格中不是单纯的数值（如带有单位）。请改正：{name}。",
)
_NEGATIVE = Text("No result: this cannot be negative: {name}.", "没有结果：此量不能为负：{name}。")
_MISSING = Text("No result yet. Type a number for: {name}.", "尚无结果。请输入数值：{name}。")
_TOO_FEW = Text("No result yet. Type at least two numbers for: {name}.", "尚无结果。请至少输入两次读数：{name}。")
_BAD_SETTING = Text("No result: a course setting is not valid.", "没有结果：课程设置有误。")
_NO_OPTION = Text("No result: “{typed}” is not one of {options}.", "没有结果：“{typed}”不是 {options} 之一。")
_UNDEFINED = Text("No result: its formula has no value for these readings.", "没有结果：计算公式对这组数据没有意义。")


def define_summary(parts: Sequence[Cells], choices: Sequence[tuple[Part, Choice]], last_line: str) -> None:
    """Each part's cell `problem`, with what stands in the way of its results, and the cell `summary`.

    The last of the `parts` is the whole lab, and its problem is that of all.
    """
    *others, whole = parts
    page, hindered = whole.page, ('[problem]<>""', Calc("[problem]"))
    moved = page.disturbed([*whole.experiment.entries, "profile_alpha"]), _MOVED[page.lang]
    for cells in parts:
        own_choices = [choice for part, choice in choices if part is cells.part]
        _define_problem(cells, [*whole.obstacles(), moved] if cells is whole else [hindered], own_choices)
    statements = [
        _statement(cells, others if cells is whole else ())
        for cells in parts
        if cells.part.results or cells.part.readings
    ]
    stated = first((hindered[0], Calc("[problem]")), otherwise=_lines(page, "statement", statements))
    page.define("summary", _lines(page, "summary", [stated, last_line]))


def _define_problem(cells: Cells, earlier: Sequence[tuple[str, str]], choices: Sequence[Choice]) -> None:
    page, part = cells.page, cells.part
    of_inputs, of_series = cells.rows.name("input_problem"), cells.rows.name("series_problem")
    half_filled = page.hidden(cells.rows.name("incomplete"), [term(cells.words(part.half_filled))])
    page.define_first(of_inputs, [*_faulty_readings(cells), *_faulty_choices(cells, choices)])
    page.define_first(of_series, list(_undefined_series(cells)) or [("FALSE", "")])
    page.define(cells.rows.name("fittable"), f'[{of_inputs}]&[{of_series}]=""')
    cases = [
        *earlier,
        (f'[{of_inputs}]<>""', Calc(f"[{of_inputs}]")),
        *_faulty_entries(cells),
        (f'[{of_series}]<>""', Calc(f"[{of_series}]")),
        *(case for fitting in part.fittings for case in _no_fit(cells, fitting, half_filled)),
        *((cells.condition(case.when), joined(cells.words(case.words), " ", half_filled)) for case in part.obstacles),
    ]
    page.define_first(cells.rows.name("problem"), cases)


def _statement(cells: Cells, earlier: Sequence[Cells]) -> Calc:
    """One part's lines of the summary. It is silent where its results wait for those of `earlier` parts."""
    page, part, name = cells.page, cells.part, cells.rows.name
    title, problem = page.words(part.titled(NO_NAME)), f"[{name('problem')}]"
    if not part.results:
        return first((f'{problem}<>""', joined(title, Calc(problem))), otherwise=cells.words(part.statement[-1]))
    values = page.hidden(name("values"), [Calc(f"[{result.value}]") for result in part.results])
    stated = page.hidden(name("shown"), [Calc(f'IF([{each.stated or each.value}]="",0,1)') for each in part.results])
    # Results that are formulas must all be there, but a calibration may lack a sample.
    needed = len(part.results) if part.results[0].law else f"MAX(1,COUNT({values}))"
    cases = [
        (f'{problem}<>""', joined(title, Calc(problem))),
        (f"SUM({stated})>={needed}", _lines(page, name("line"), [cells.words(line) for line in part.statement])),
        *((f'[{each.rows.name("problem")}]<>""', "") for each in earlier),
    ]
    return first(*cases, otherwise=title + _UNDEFINED[page.lang])


def _lines(page: Page, name: str, lines: Sequence[str]) -> Calc:
    """Those that are not empty, one below the other."""
    cells = [page.hidden(f"{name}_{number}", [term(line)]) for number, line in enumerate(lines)]
    shown = "&".join(f'IF({cell}="","",CHAR(10)&TRIM({cell}))' for cell in cells)
    return Calc(f"MID({shown},2,9999)")


def _faulty_readings(cells: Cells) -> Iterator[tuple[str, str]]:
    rows, lang, names = cells.rows, cells.lang, [series.name for series in cells.part.readings]
    if not names:
        return
    yield rows.outgrown(names), _MOVED[lang]
    for series in cells.part.readings:
        row = cells.page.hidden(f"{series.name}_unreadable", [when("", rows.unreadable(series.name))])
        typed = Calc(f'IFERROR(LEFT({rows.typed(series.name, row)},40),"?")')
        yield f"ISNUMBER({row})", put_in(_NO_NUMBER[lang], symbol=str(series.symbol), row=row, typed=typed)
    yield f"COUNT({cells.blocks_of(names)})=0", _BLANK[lang]
    if cells.part.lab.general:  # whose units are typed just above the first reading. A pure number has the unit 1.
        units = f"[{cells.part.lab.cells('column_units')}]"
        yield f"COUNT({units})>SUMPRODUCT(1*({units}=1))", _NOT_YET[lang] + READING_AS_UNIT[lang]


def _faulty_choices(cells: Cells, choices: Sequence[Choice]) -> Iterator[tuple[str, str]]:
    yield "COUNT([alpha],[rule_alpha],[coverage])<3", _BAD_SETTING[cells.lang]
    for choice in (*choices, *CHOICES.values()):
        options = listing(option_words(option, cells.lang) for option in choice.options)[cells.lang]
        words = put_in(_NO_OPTION[cells.lang], typed=Calc(f"[{choice.entry}]"), options=options)
        yield f'{cells.place_of(choice)}=""', words


def _faulty_entries(cells: Cells) -> Iterator[tuple[str, str]]:
    """That a block holds something that is no number, or too few numbers, or a negative limit."""
    for entry in cells.part.entries.values():
        numbers = cells.blocks_of([entry.name])
        cases = [(f'COUNT({numbers})<SUMPRODUCT(1*([{entry.name}]<>""))', _TEXT)]
        if entry.needed:
            cases.append((f"COUNT({numbers})<{entry.needed}", _TOO_FEW if entry.needed > 1 else _MISSING))
        if entry.least is not None:
            cases.append((f"MIN({numbers},0)<{entry.least!r}", _NEGATIVE))
        yield from ((condition, words.format(name=entry.label)[cells.lang]) for condition, words in cases)


def _undefined_series(cells: Cells) -> Iterator[tuple[str, str]]:
    for series in (series for series in cells.inputs.values() if series.formula):
        marker, column = f'"{UNDEFINED[cells.lang]}"', f"[{series.name}]"
        row, symbol = Calc(f"MATCH({marker},{column},0)"), cells.words(series.symbol)
        yield f"COUNTIF({column},{marker})>0", put_in(_NO_VALUE[cells.lang], symbol=symbol, row=row)


def _no_fit(cells: Cells, fitting: Fitting, half_filled: Calc) -> Iterator[tuple[str, str]]:
    opening = _NOT_YET[cells.lang]
    for column, series in cells.part.columns_behind(fitting.inputs):
        yield f"COUNT([{series.name}])=0", opening + EMPTY_COLUMN.format(symbol=column.symbol)[cells.lang]
    yield f'[{fitting.tag}passed]=""', joined(opening, when("", cells.screen(fitting, "why")), " ", half_filled)
