"""Fresh workbooks of a lab, to hold a student's against."""

import io
from dataclasses import replace
from functools import lru_cache
from itertools import product

from xlfit.labs import Lab, Report, Stamp, blank_report
from xlfit.marking.visible import Form, words_on
from xlfit.reports import lay_out
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.cells import Cells
from xlfit.text import LANGS, Lang
from xlfit.workbook import Book, read_book

# A page that has this share of a form's labels is of that form.
_ENOUGH_LABELS = 0.85


def fresh_form(
    lab: Lab, lang: Lang, exercise: bool, rows: int, with_book: bool = False, edition: type[Cells] = AddIn
) -> Form:
    """Only a report `with_book` has the section that compares the example with the textbook."""
    return _laid_out(lab, lang, exercise, rows, with_book, edition)


@lru_cache(maxsize=32)
def _laid_out(lab: Lab, lang: Lang, exercise: bool, rows: int, with_book: bool, edition: type[Cells]) -> Form:
    """A class shares a few forms, and each takes far longer to lay out than a workbook takes to mark."""
    report = (
        Report(lab, lang, exercise, rows, {}) if with_book else replace(blank_report(lab, lang, exercise), rows=rows)
    )
    saved = io.BytesIO()
    lay_out(report, edition).save(saved)
    return Form(read_book(saved.getvalue()))


def kind_of(book: Book, lab: Lab, stamp: Stamp | None) -> tuple[Lang, bool]:
    """A workbook's language, and whether it is an exercise: as its stamp says, unless its page shows otherwise."""
    texts = {text for sheet in book.sheets.values() if sheet.visible for text in words_on(sheet)}

    def labels(kind: tuple[Lang, bool]) -> set[str]:
        return set(fresh_form(lab, *kind, lab.rows).layout.places)

    kinds = list(product(LANGS, (True, False)))
    if stamp:
        said = stamp.lang, stamp.exercise
        if len(labels(said) & texts) >= _ENOUGH_LABELS * len(labels(said)):
            return said
        kinds.insert(0, said)
    return max(kinds, key=lambda kind: len(labels(kind) & texts))
