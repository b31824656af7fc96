"""A method's steps, series and words as cell formulas, in functions that every spreadsheet has."""

from collections.abc import Callable, Iterable
from functools import partial
from string import Formatter

from xlfit.core.formula import Binary, Call, Formula, in_cell, on_paper
from xlfit.labs import Method
from xlfit.labs.fitting import BestForm, Choice, Series
from xlfit.labs.report import divided
from xlfit.labs.steps import ENDLESS_DOF, Source, Step, Student, Summary, Typed
from xlfit.labs.words import Case, CellText, FarReadings, Filled, FirstOf, PerUnit, Ratio, Stated, Words
from xlfit.reports.formulas.calc import Calc, all_of, first, joined, quote, term, when
from xlfit.reports.formulas.readings import define_angles, define_readings, define_row_numbers
from xlfit.reports.formulas.spelling import Spelling
from xlfit.reports.page import Page
from xlfit.text import Text

UNDEFINED = Text("undefined", "无定义")
# Repeated readings stand side by side, and not in rows.
_ROW_TO_READING = Text("Check row", "行："), Text("Check reading", "次读数：")
_COLON = Text(": ", "：")

# A Summary of more steps than this takes them from one block, since a function has at most 255 arguments.
_MOST_ARGUMENTS = 30

Refer = Callable[[str], str]


class Cells:
    """Declares a hidden cell for each step and a hidden column for each series. Placing a step on the page moves it."""

    def __init__(self, page: Page, method: Method, spelling: Spelling) -> None:
        self.page, self.method, self.spelling = page, method, spelling
        self.inputs = {series.name: series for fitting in method.fittings for series in fitting.inputs}
        self._columns = {*method.series, *(f"{fitting.tag}keep" for fitting in method.fittings), "span"}
        define_row_numbers(page)
        for name, step in method.steps.items():
            page.define_later(name, partial(self._define_step, step))
        for name, series in method.series.items():
            if series.formula:
                page.define_later(name, partial(self._define_series, series))
            else:
                define_readings(page, name, name in method.angles)

    def _define_step(self, step: Step) -> None:
        self.page.define(step.name, self.step(step))

    def _define_series(self, series: Series) -> None:
        self.page.define_column(series.name, self.series(series))

    def define_choice(self, choice: Choice) -> None:
        """The cells `{entry}_place` and `{entry}_option`."""
        entry, typed = choice.entry, f"LOWER(TRIM([{choice.entry}]))"
        usual = ("", *choice.options).index(choice.default)
        cases = [(f'{typed}="{option}"', Calc(place)) for place, option in enumerate(choice.options, 1)]
        self.page.define(f"{entry}_place", when("", first((f'{typed}=""', Calc(usual)), *cases)))
        self.page.define(f"{entry}_option", when("", f"CHOOSE([{entry}_place],{','.join(map(quote, choice.options))})"))

    # Numbers

    def refer(self, name: str) -> str:
        """A step's cell, or a series' cell in this row of the hidden sheet."""
        return f"[@{name}]" if name in self._columns else f"[{name}]"

    def expression(
        self, formula: Formula, provided: Iterable[Formula] = (), refer: Refer | None = None
    ) -> tuple[str, str]:
        """The condition that a formula has all it needs, and the formula itself."""
        refer = refer or self.refer
        names = dict.fromkeys(name for each in (formula, *provided) for name in each.names)
        tests = (_comparison(condition, refer) for condition in provided)
        return all_of(*(f"ISNUMBER({refer(name)})" for name in names), *tests), in_cell(formula.tree, refer)

    def condition(self, conditions: Iterable[Formula]) -> str:
        """TRUE where all hold; FALSE, and never an error, where one does not or has no value."""
        conditions = list(conditions)
        names = dict.fromkeys(name for each in conditions for name in each.names)
        tests = [test for each in conditions if (test := _comparison(each, self.refer))]
        known = _are_numbers(map(self.refer, names))
        return f"IF({known},{all_of(*tests)},FALSE)" if tests else known

    def step(self, step: Step) -> Calc:
        allowed = '[problem]=""' if step.kind == "result" else ""
        if step.source is not None:
            ready, value = self._from_source(step.source)
            return when(all_of(allowed, ready, self.condition(step.when)), value)
        if step.formula is None:
            return quote("")
        ready, value = self.expression(step.formula, step.when)
        return when(all_of(allowed, ready), value)

    def series(self, series: Series, refer: Refer | None = None) -> Calc:
        """Where a series that enters a fit has its readings and yet no value, it says so."""
        assert series.formula
        ready, value = self.expression(series.formula, series.when, refer)
        if series.name in self.inputs:
            return Calc(f'IF({ready or "TRUE"},IFERROR({value},"{UNDEFINED[self.page.lang]}"),"")')
        return when(ready, value)

    def numbers_of(self, name: str) -> str:
        """The block that has the numbers of an entry, a series or a step."""
        return f"[{define_angles(self.page, name) if self.is_angle(name) else name}]"

    def is_angle(self, entry: str) -> bool:
        return entry in self.method.entries and entry.replace("constant_", "value_") in self.method.angles

    def _from_source(self, source: Source) -> tuple[str, str]:
        """The condition that a source can be asked, and the formula that asks it."""
        match source:
            case Typed(entry, default):
                empty = '""' if default is None else repr(default)
                return "", f'IF(ISNUMBER([{entry}]),[{entry}],IF([{entry}]="",{empty},""))'
            case Choice(entry):
                self.define_choice(source)
                return "", f"[{entry}_place]"
            case Summary(function, names):
                blocks = ",".join(map(self.numbers_of, names))
                if len(names) > _MOST_ARGUMENTS:
                    blocks = self.page.hidden(f"all_of_{names[0]}", [Calc(f"[{name}]") for name in names])
                return f"COUNT({blocks})>0" if function in ("MIN", "MAX") else "", f"{function}({blocks})"
            case Student(probability, dof):
                normal = f"NORMSINV((1+[{probability}])/2)"
                if not dof:
                    return f"ISNUMBER([{probability}])", normal
                student = f"IF([{dof}]<{ENDLESS_DOF:.0f},TINV(1-[{probability}],INT([{dof}])),{normal})"
                return _are_numbers([f"[{probability}]", f"[{dof}]"]), student
            case BestForm():
                # The series that are fitted rest on this choice.
                return '[input_problem]=""', self.spelling.figure(source)
        return "[fittable]", self.spelling.figure(source)

    # Words

    def words(self, words: Words) -> str:
        """Plain text where the words never change, and else a formula."""
        match words:
            case str() | Text():
                return self.page.words(words)
            case tuple():
                return joined(*map(self.words, words))
            case Filled(text):
                return self._filled(self.page.words(text))
            case Case(conditions, inner):
                return first((self.condition(conditions), self.words(inner)))
            case FirstOf(cases, otherwise):
                spelt = ((self.condition(case.when), self.words(case.words)) for case in cases)
                return first(*spelt, otherwise=self.words(otherwise))
            case CellText(name, default):
                text = Calc(f'[{name}]&""')
                return first((f'{text}=""', default), otherwise=text) if default else text
            case Ratio(above, below):
                return _ratio(self.words(above), self.words(below))
            case PerUnit(label, unit):
                return _per_unit(self.words(label), self.words(unit))
            case FarReadings(entry, label):
                return self._far_readings(entry, label)
            case Stated(value, u, unit):
                stated = self.spelling.stated(f"[{value}]", f"[{u}]", term(self.words(unit)))
                return when(_are_numbers([f"[{value}]", f"[{u}]"]), stated)

    def _far_readings(self, entry: str, label: Text) -> Calc:
        page, numbers, size = self.page, self.numbers_of(entry), self.page.area(entry).size
        count = size["rows"] * size["columns"]
        across = 1 if self.is_angle(entry) else size["columns"]  # degrees stand in a column already
        cells = (f"INDEX({numbers},{place // across + 1},{place % across + 1})" for place in range(count))
        page.define(f"{entry}_listed", *(when(f"ISNUMBER({cell})", cell) for cell in cells))
        finding = self.spelling.far_readings(f"{entry}_listed", count)
        row, reading = (quote(words[page.lang]) for words in _ROW_TO_READING)
        page.define(f"{entry}_far", when(f"COUNT([{entry}_listed])>2", f"SUBSTITUTE({finding},{row},{reading})"))
        return first((f'[{entry}_far]<>""', joined(label[page.lang], _COLON[page.lang], Calc(f"[{entry}_far]"), " ")))

    def worked(self, step: Step) -> str:
        """The step's formula with the numbers put in."""
        if step.formula is None:
            return ""
        return self._filled(on_paper(step.formula.tree, lambda name: f"{{{name}}}", times=" × "))

    def _filled(self, pattern: str) -> str:
        parsed = [(literal, name) for literal, name, _, _ in Formatter().parse(pattern)]
        numbers = [f"[{name}]" for _, name in parsed if name]
        pieces = [literal for literal, _ in parsed]
        if not numbers:
            return "".join(pieces)
        if len(pieces) == len(numbers):
            pieces.append("")
        return when(_are_numbers(dict.fromkeys(numbers)), self.spelling.say(pieces, numbers))


def _are_numbers(cells: Iterable[str]) -> str:
    return all_of(*(f"ISNUMBER({cell})" for cell in cells))


def _comparison(condition: Formula, refer: Refer) -> str:
    """The test inside IF(test, 1, 0); nothing for the test `x=x`, which only asks that x has a value."""
    match condition.tree:
        case Call("IF", (Binary("=", left, right), *_)) if left == right:
            return ""
    return in_cell(condition.tree, refer).removeprefix("IF(").removesuffix(",1,0)")


def _ratio(above: str, below: str) -> str:
    if not isinstance(above, Calc) and not isinstance(below, Calc):
        return divided(above, below)
    y, x = term(above), term(below)
    simple = f'ISERROR(FIND("/",SUBSTITUTE(SUBSTITUTE({x},"·","/")," ","/")))'
    return Calc(f'IF({x}="",{y},IF({y}="","1",{y})&"/"&IF({simple},{x},"("&{x}&")"))')


def _per_unit(label: str, unit: str) -> str:
    if isinstance(unit, Calc):
        cases = (f'{unit}=""', ""), (f'ISERROR(FIND("/",{unit}))', joined(" / ", unit))
        return joined(label, first(*cases, otherwise=joined(" / (", unit, ")")))
    if not unit:
        return label
    return joined(label, f" / ({unit})" if "/" in unit else f" / {unit}")
