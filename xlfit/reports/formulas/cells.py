"""A part's steps, series and words as cell formulas, in functions that every spreadsheet has.

What plain arithmetic cannot give in one cell is left to the edition, a subclass. That may declare hidden cells and
columns of its own, which are written only if something refers to them. It can rely on these (see `calc` for the
notation):

- each series of `Part.inputs`: a hidden column of numbers, with empty text at a gap. No formula of a fit is used
  while one of them holds anything else, or while there are no readings.
- each step, such as `[alpha]`: a number, or empty text.
- each input, such as `[constant_1]`: its cells in one row, with empty text at a gap.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from string import Formatter
from typing import ClassVar

from xlfit.core.formula import Binary, Call, Formula, in_cell
from xlfit.labs.experiment import Part
from xlfit.labs.lab import MAX_ROWS
from xlfit.labs.report import Report
from xlfit.reports.formulas.calc import Calc, all_of, first, joined, quote, term, when
from xlfit.reports.formulas.numerals import SixDigits
from xlfit.reports.formulas.readings import Rows, define_angles
from xlfit.reports.formulas.sheet import Sheet
from xlfit.reports.page import Page
from xlfit.steps.fitting import FitFigure, FitSource, Fitting, Series
from xlfit.steps.model import Choice, Source, Step, option_words
from xlfit.steps.rounds import Screened
from xlfit.steps.words import (
    Case,
    Digits,
    Equation,
    Filled,
    FirstOf,
    Named,
    PerUnit,
    Ratio,
    Spaced,
    Stated,
    Words,
    divided,
    per_unit,
)
from xlfit.text import Text

UNDEFINED = Text("undefined", "无定义")

_SPARE_ROWS = 5
# So many rejected readings are crossed out in a graph.
_MOST_CROSSED = 30
# A Summary of more steps than this takes them from one block, since a function has at most 255 arguments.
_MOST_ARGUMENTS = 30

Refer = Callable[[str], str]


class Cells(ABC):
    """Declares a hidden cell for each step and a hidden column for each series. Placing a step on the page moves it."""

    # A table with more rows than this is fitted as it stands, with empty cells at its gaps; see `readings`.
    most_rows_in_full: ClassVar[int] = MAX_ROWS
    quote = staticmethod(quote)

    def __init__(self, page: Page, report: Report, part: Part) -> None:
        self.page, self.lang, self.experiment, self.part = page, page.lang, report.experiment, part
        count = report.rows_of(part.lab)
        self.rows = Rows(page, part, count, _SPARE_ROWS if count <= self.most_rows_in_full else 0)
        self.sheet = Sheet(page, self.rows.name("plain_"), self.rows.count + self.rows.spare)
        self.inputs = {series.name: series for series in part.inputs}
        for name, declared in (part.steps | part.texts).items():
            page.define_later(name, partial(self._define, name, declared))
        for name, series in part.series.items():
            if series.is_typed:
                self.rows.define_readings(name, name in self.experiment.angles)
            else:
                page.define_later(name, partial(self._define, name, series))

    def _define(self, name: str, declared: Step | Series | Words) -> None:
        if isinstance(declared, Series):
            self.rows.column(name, self.series(declared))
        else:
            self.page.define(name, self.step(declared) if isinstance(declared, Step) else term(self.words(declared)))

    # What an edition supplies. A formula may give an error where there is no value.

    @abstractmethod
    def spell(self, source: Source) -> str:
        """The source's own formula for this edition."""

    @abstractmethod
    def screen(self, fitting: Fitting, part: str) -> str:
        """A part of `Screened` that is words; or "passed", TRUE or FALSE; or "why" that is an error, in words."""

    @abstractmethod
    def figure(self, wanted: FitFigure) -> str: ...

    @abstractmethod
    def finding_of(self, readings: str, size: int) -> str:
        """The finding for a hidden column with `size` repeated readings, and with empty text at its gaps."""

    @abstractmethod
    def say(self, pieces: Sequence[str], numbers: Sequence[str]) -> str:
        """Text with a number between each two of its pieces, as `xlfit.core.rounding.fill` writes them."""

    @abstractmethod
    def stated(self, value: str, u: str, unit: Calc) -> str:
        """The text of `xlfit.core.rounding.format_result`, by the course's settings."""

    def obstacles(self) -> list[tuple[str, str]]:
        """Conditions under which this edition can state no result, each with its words. They come before all others."""
        return []

    # What sources ask for

    def place_of(self, choice: Choice) -> str:
        """The place of the chosen option in its list; empty text if it is none of them."""
        typed, usual = f"LOWER(TRIM([{choice.entry}]))", ("", *choice.options).index(choice.default)
        names = (dict.fromkeys((option, option_words(option, "zh"))) for option in choice.options)
        tests = (",".join(f'{typed}="{name}"' for name in both) for both in names)
        cases = [(f"OR({test})", Calc(place)) for place, test in enumerate(tests, 1)]
        self.page.define(f"{choice.entry}_place", when("", first((f'{typed}=""', Calc(usual)), *cases)))
        return f"[{choice.entry}_place]"

    def option_of(self, choice: Choice) -> str:
        """The chosen option in small letters, or its default."""
        options = ",".join(map(quote, choice.options))
        self.page.define(f"{choice.entry}_option", when("", f"CHOOSE({self.place_of(choice)},{options})"))
        return f"[{choice.entry}_option]"

    def blocks_of(self, names: Sequence[str]) -> str:
        """The blocks that have the numbers of some entries, series or steps."""
        if len(names) > _MOST_ARGUMENTS:
            return self.page.hidden(f"all_of_{names[0]}", [Calc(f"[{name}]") for name in names])
        return ",".join(f"[{define_angles(self.page, name) if self.is_angle(name) else name}]" for name in names)

    def is_angle(self, entry: str) -> bool:
        return entry in self.experiment.entries and entry.replace("constant_", "value_") in self.experiment.angles

    def far_readings(self, entry: str) -> str:
        """The finding for the repeated readings in some input cells."""
        page, numbers, count = self.page, self.blocks_of([entry]), self.page.size_of(entry)
        across = "" if self.is_angle(entry) else "1,"  # degrees stand in a column already
        cells = (f"INDEX({numbers},{across}{place + 1})" for place in range(count))
        page.define(f"{entry}_listed", *(when(f"ISNUMBER({cell})", cell) for cell in cells))
        page.define(f"{entry}_far", when(f"COUNT([{entry}_listed])>2", self.finding_of(f"{entry}_listed", count)))
        return f"[{entry}_far]"

    def screened(self, wanted: Screened) -> str:
        fitting = wanted.fitting
        passed, rejected = f"[{fitting.tag}passed]", f"[{fitting.tag}rejected]"
        match wanted.part:
            case "passed":
                return f"IF({self.screen(fitting, 'passed')},1,0)"
            case "keep":
                self.page.define(f"{fitting.tag}listed", f'" "&{rejected}&","')
                keep = f'IF(ISERROR(FIND(" "&[@{self.rows.row}]&",",[{fitting.tag}listed])),1,0)'
                # Most rows of a short table are empty, and need no search.
                return f"IF(ISNUMBER([@{fitting.y.name}]),{keep},1)" if self.rows.spare else keep
            case "has_finding":
                found = f'IF([{fitting.tag}finding]="",0,1)'
            case "rejected_count":
                found = f'IF({rejected}="",0,LEN({rejected})-LEN(SUBSTITUTE({rejected},",",""))+1)'
            case "first_reading":
                found = f'IF({rejected}="",NA(),INDEX([{wanted.column}],INDEX([{self.crossed(fitting)}],1)))'
            case words:
                found = f'{self.screen(fitting, words)}&""'
        return f'IF({passed}="",NA(),{found})'

    def crossed(self, fitting: Fitting) -> str:
        """The name of a block with the first rejected rows as numbers. Wide gaps between them let MID find each."""
        # The procedure rejects no more than three readings, or a quarter.
        tag, count = fitting.tag, min(max(3, (self.rows.count + self.rows.spare) // 4), _MOST_CROSSED)
        gap, spaced = 8 * count, f"{tag}spaced"
        self.page.define(spaced, f'SUBSTITUTE(LEFT([{tag}rejected],{7 * count}),",",REPT(" ",{gap}))')
        rows = (
            when(f"LEN([{spaced}])>{n}", f"VALUE(TRIM(MID([{spaced}],{n + 1},{gap})))")
            for n in range(0, gap * count, gap)
        )
        self.page.define(f"{tag}crossed", *rows)
        return f"{tag}crossed"

    # Numbers

    def refer(self, name: str) -> str:
        """A step's cell, or a series' cell in this row of the hidden sheet."""
        return f"[@{name}]" if name in self.part.series else f"[{name}]"

    def condition(self, conditions: Sequence[Formula], *needed: str, refer: Refer | None = None) -> str:
        """TRUE where all hold and the `needed` names have values, and else FALSE. Empty if nothing is asked."""
        refer = refer or self.refer
        names = dict.fromkeys([*needed, *(name for each in conditions for name in each.names)])
        known, tests = _are_numbers(map(refer, names)), all_of(*(_comparison(each, refer) for each in conditions))
        return f"IF({known},{tests},FALSE)" if known and tests else known or tests

    def expression(self, formula: Formula, when: Sequence[Formula], refer: Refer | None = None) -> tuple[str, str]:
        """The condition that a formula has all it needs, and the formula itself."""
        return self.condition(when, *formula.names, refer=refer), in_cell(formula.tree, refer or self.refer)

    def step(self, step: Step) -> Calc:
        allowed = f'[{self.rows.name("problem")}]=""' if step.kind == "result" else ""
        if step.source is not None:
            return self._from_source(step.source, allowed, self.condition(step.when))
        if step.formula is None:
            return quote("")
        ready, value = self.expression(step.formula, step.when)
        return when(all_of(allowed, ready), value)

    def series(self, series: Series, refer: Refer | None = None) -> Calc:
        """Where one of the part's `inputs` has its readings and yet no value, it says so."""
        if series.source:
            return self._from_source(series.source)
        assert series.formula
        ready, value = self.expression(series.formula, series.when, refer)
        if series.name in self.inputs:
            return Calc(f'IF({ready or "TRUE"},IFERROR({value},"{UNDEFINED[self.lang]}"),"")')
        return when(ready, value)

    def _from_source(self, source: Source, *conditions: str) -> Calc:
        fittable = f"[{self.rows.name('fittable')}]" if isinstance(source, FitSource) else ""
        return when(all_of(*conditions, fittable), self.spell(source))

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
            case Equation(in_words=(fixed, pattern)):
                return joined(fixed, self._filled(pattern))
            case Case(conditions, inner):
                return first((self.condition(conditions), self.words(inner)))
            case FirstOf(cases, otherwise):
                spelt = ((self.condition(case.when), self.words(case.words)) for case in cases)
                return first(*spelt, otherwise=self.words(otherwise))
            case Named(name, default):
                text = Calc(f'[{name}]&""')
                return first((f'{text}=""', default), otherwise=text) if default else text
            case Ratio(above, below):
                return _ratio(self.words(above), self.words(below))
            case PerUnit(label, unit):
                return joined(self.words(label), _per_unit(self.words(unit)))
            case Spaced(unit):
                return _spaced(self.words(unit))
            case Stated(value, u, unit):
                stated = self.stated(f"[{value}]", f"[{u}]", term(self.words(unit)))
                return when(_are_numbers([f"[{value}]", f"[{u}]"]), stated)
            case Digits(value, count):
                figure = SixDigits(self.sheet.within(f"{value}_to_{count}"), f"[{value}]", count, in_full=True)
                return when(_are_numbers([f"[{value}]"]), figure.text)
        return self._from_source(words)

    def _filled(self, pattern: str) -> str:
        parsed = [(literal, name) for literal, name, _, _ in Formatter().parse(pattern)]
        numbers = [f"[{name}]" for _, name in parsed if name]
        pieces = [literal for literal, _ in parsed]
        if not numbers:
            return "".join(pieces)
        if len(pieces) == len(numbers):
            pieces.append("")
        return when(_are_numbers(dict.fromkeys(numbers)), self.say(pieces, numbers))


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


def _per_unit(unit: str) -> str:
    if not isinstance(unit, Calc):
        return per_unit(unit)
    cases = (f'{unit}=""', ""), (f'ISERROR(FIND("/",{unit}))', joined(" / ", unit))
    return first(*cases, otherwise=joined(" / (", unit, ")"))


def _spaced(unit: str) -> str:
    return Calc(f'IF({unit}="",""," ")&{unit}') if isinstance(unit, Calc) else f" {unit}".rstrip()
