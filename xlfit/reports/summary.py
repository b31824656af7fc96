"""What a report says in words: its results, or the first thing that stands in the way of them."""

from collections.abc import Iterator, Sequence

from xlfit.labs.experiment import Part
from xlfit.labs.sections import Entry
from xlfit.reports.formulas.calc import Calc, first, joined, when
from xlfit.reports.formulas.cells import UNDEFINED, Cells
from xlfit.reports.page import Page
from xlfit.steps.fitting import Fitting
from xlfit.steps.model import Choice
from xlfit.text import NO_NAME, Text

_BLANK = Text("No result yet. Type your readings into the shaded cells.", "尚无结果。请在带底色的单元格中输入数据。")
_NOT_YET = Text("No result yet. ", "尚无结果。")
_MOVED = Text(
    "No result: this table cannot follow so many rows being inserted or deleted. Undo that, or save the file and make "
    "a new report from it with “xlfit new --data”.",
    "没有结果：插入或删除的行过多，本表无法跟随。请撤销，或保存后用“xlfit new --data”由本文件生成新的报告。",
)
_NO_NUMBER = Text(
    "No result: reading No. {} of {symbol} is “{}”. Type a plain number, with no unit or thousands separator.",
    "没有结果：第 {} 号数据的 {symbol} 是“{}”。请输入为数值，不带单位和千位分隔符。",
)
_NO_VALUE = Text(
    "No result: {symbol} has no value for reading No. {}. Check it.",
    "没有结果：第 {} 号数据的 {symbol} 无法计算，请检查。",
)
_MISSING = Text("No result yet. Type a number for: {name}.", "尚无结果。请输入数值：{name}。")
_TOO_FEW = Text("No result yet. Type at least two numbers for: {name}.", "尚无结果。请至少输入两次读数：{name}。")
_BAD_SETTING = Text("No result: a course setting is not valid.", "没有结果：课程设置有误。")
_NO_OPTION = Text("No result: “{}” is not one of {options}.", "没有结果：“{}”不是 {options} 之一。")
_UNDEFINED = Text(
    "No result: its formula has no value for these readings, or a course setting is not valid.",
    "没有结果：计算公式对这组数据没有意义，或课程设置有误。",
)


def _put_in(pattern: str, *values: str) -> str:
    """Text with other texts or formulas in place of each {}."""
    pieces = pattern.split("{}")
    return joined(*(part for pair in zip(pieces, [*values, ""], strict=True) for part in pair))


def define_summary(parts: Sequence[Cells], choices: Sequence[tuple[Part, Choice]]) -> None:
    """Each part's cell `problem`, with what stands in the way of its results, and the cell `summary`.

    The last of the `parts` is the whole lab, and its problem is that of all.
    """
    *others, whole = parts
    page, hindered = whole.page, ('[problem]<>""', Calc("[problem]"))
    for cells in parts:
        own_choices = [choice for part, choice in choices if part is cells.part]
        _define_problem(cells, whole.obstacles() if cells is whole else [hindered], own_choices)
    statements = [
        _statement(cells, others if cells is whole else ())
        for cells in parts
        if cells.part.results or cells.part.readings
    ]
    page.define("summary", first((hindered[0], Calc("TRIM([problem])")), otherwise=_lines(page, "summary", statements)))


def _define_problem(cells: Cells, earlier: Sequence[tuple[str, str]], choices: Sequence[Choice]) -> None:
    page, part = cells.page, cells.part
    of_inputs, of_series = cells.rows.name("input_problem"), cells.rows.name("series_problem")
    page.define_first(of_inputs, [*_faulty_readings(cells), *_faulty_choices(cells, choices)])
    page.define_first(of_series, list(_undefined_series(cells)) or [("FALSE", "")])
    page.define(cells.rows.name("fittable"), f'[{of_inputs}]&[{of_series}]=""')
    cases = [
        *earlier,
        (f'[{of_inputs}]<>""', Calc(f"[{of_inputs}]")),
        *(_faulty_entry(cells, entry) for entry in part.entries.values()),
        (f'[{of_series}]<>""', Calc(f"[{of_series}]")),
        *(_no_fit(cells, fitting) for fitting in part.fittings),
        *((cells.condition(case.when), cells.words(case.words)) for case in part.obstacles),
    ]
    page.define_first(cells.rows.name("problem"), cases)


def _statement(cells: Cells, earlier: Sequence[Cells]) -> Calc:
    """One part's lines of the summary. It is silent where its results wait for those of `earlier` parts."""
    page, part, name = cells.page, cells.part, cells.rows.name
    title, problem = page.words(part.titled(NO_NAME)), f"[{name('problem')}]"
    if not part.results:
        return first((f'{problem}<>""', joined(title, Calc(problem))))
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
    cells = [page.hidden(f"{name}_{number}", [line]) for number, line in enumerate(lines)]
    shown = "&".join(f'IF({cell}="","",CHAR(10)&{cell})' for cell in cells)
    return Calc(f"TRIM(MID({shown},2,9999))")


def _faulty_readings(cells: Cells) -> Iterator[tuple[str, str]]:
    rows, lang = cells.rows, cells.lang
    if not cells.part.readings:
        return
    yield f"COUNTA([{rows.data}])=0", _BLANK[lang]
    yield f"ROWS([{rows.data}])>{rows.count + rows.spare}" if rows.spare else f"[{rows.moved}]>0", _MOVED[lang]
    for series in cells.part.readings:
        row = Calc(rows.unreadable(series.name))
        typed = Calc(f'IFERROR(LEFT(INDEX([{series.name}_copy],{row}),40),"?")')
        yield f"ISNUMBER({row})", _put_in(_NO_NUMBER[lang].replace("{symbol}", str(series.symbol)), row, typed)


def _faulty_choices(cells: Cells, choices: Sequence[Choice]) -> Iterator[tuple[str, str]]:
    yield "COUNT([alpha],[coverage],[combine],[r0_check])<4", _BAD_SETTING[cells.lang]
    for choice in choices:
        words = _NO_OPTION[cells.lang].replace("{options}", ", ".join(choice.options))
        yield f'{cells.place_of(choice)}=""', _put_in(words, Calc(f"[{choice.entry}]"))


def _faulty_entry(cells: Cells, entry: Entry) -> tuple[str, str]:
    """That a block lacks a number, holds something else, or has one below its least."""
    numbers = cells.blocks_of([entry.name])
    condition = f"COUNT({numbers})<MAX({entry.needed},COUNTA([{entry.name}]))"
    if entry.least is not None:
        condition = f"OR({condition},IFERROR(MIN({numbers})<{entry.least!r},TRUE))"
    return condition, (_TOO_FEW if entry.needed > 1 else _MISSING).format(name=entry.label)[cells.lang]


def _undefined_series(cells: Cells) -> Iterator[tuple[str, str]]:
    lang = cells.lang
    for series in cells.inputs.values():
        if series.formula:
            row = Calc(f'MATCH("{UNDEFINED[lang]}",[{series.name}],0)')
            pattern = _NO_VALUE[lang].split("{symbol}")
            before, after = (_put_in(part, row) if "{}" in part else part for part in pattern)
            yield f"ISNUMBER({row})", joined(before, cells.words(series.symbol), after)


def _no_fit(cells: Cells, fitting: Fitting) -> tuple[str, str]:
    return f'[{fitting.tag}passed]=""', joined(_NOT_YET[cells.lang], when("", cells.screening(fitting).why))
