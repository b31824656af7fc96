"""What became of the formulas of a live report, found by setting it beside a fresh one."""

import re

from xlfit.cells.numerals import is_blank
from xlfit.errors import InputError
from xlfit.marking.locate_cells import Form, fresh_form
from xlfit.marking.submission import Paper
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.formulas.portable import Portable
from xlfit.workbook.address import Position, cell_name
from xlfit.workbook.sheet import StoredSheet

_FROZEN = "xlfit_frozen"  # the name that `xlfit recalc --freeze` leaves
_NO_REFERENCE = re.compile(r'(?:"[^"]*"|[-+*/^&(). 0-9]|(?<=[0-9])[eE])+')  # =501.1, =1000/2 or ="(777.0 ± 0.1) Ω"
_LSQ_CALL = re.compile(r"LSQ_\w+\(", re.IGNORECASE)
_STATEMENT = re.compile(r"[0-9]\s*(?:±|\+/?-)\s*[0-9]")


def is_frozen(paper: Paper) -> bool:
    return paper.book.area(_FROZEN) is not None and not paper.located.sheet.formulas


def overwritten_cells(paper: Paper) -> list[str]:
    """The cells of the page that hold a value in place of their formula. Both editions have formulas in the same."""
    form, page = _form_of(paper, AddIn), paper.located.sheet
    if _has_layout_of(form, paper):
        places = list(form.sheet.formulas)
    else:  # rows were inserted, or another release laid it out: only the cells with names can be matched
        places = [
            here
            for name, area in form.areas.items()
            for there, here in zip(area.positions(), paper.located.cells.get(name, ()), strict=False)
            if here and there in form.sheet.formulas
        ]
    return [f"{page.name}!{cell_name(*at)}" for at in dict.fromkeys(places) if _is_typed(page, at)]


def is_intact(paper: Paper) -> bool:
    """Whether each formula is the form's, letter for letter. A spreadsheet may spell a sound one another way."""
    if not _has_layout_of(_form_of(paper, AddIn), paper):
        return False
    try:
        form = _form_of(paper, Portable if _is_portable(paper) else AddIn)
    except InputError:
        return False  # this lab has no portable edition
    for name, fresh in form.book.sheets.items():
        own = paper.located.sheet if fresh is form.sheet else paper.book.sheets.get(name)
        if own is None or any(own.formulas.get(at) != formula for at, formula in fresh.formulas.items()):
            return False
        # The numbers on the hidden sheet are constants of the formulas.
        if own is not paper.located.sheet and any(
            own.values.get(at) != value for at, value in fresh.values.items() if isinstance(value, float)
        ):
            return False
    return True


def has_earlier_checks(paper: Paper) -> bool:
    """Whether the report's own formulas choose its weights, as release 0.2.0 did. No recalculation can change that."""
    may_choose = any(fitting.may_be_auto for fitting in paper.experiment.fittings)
    return may_choose and paper.stamp is not None and paper.stamp.format == 2 and _is_portable(paper)


def _is_portable(paper: Paper) -> bool:
    return not any(
        _LSQ_CALL.search(each.text) for sheet in paper.book.sheets.values() for each in sheet.formulas.values()
    )


def typed_statement(paper: Paper) -> str | None:
    """What the box at the top of the report says, if a student wrote a result into it."""
    page, shown = paper.located.sheet, paper.cell("summary")
    at = next(iter(paper.located.cells.get("summary", ())), None)
    if at is None or not isinstance(shown, str):
        return None
    written = page.formulas[at].text if at in page.formulas else shown
    return shown if _STATEMENT.search(written) else None


def _form_of(paper: Paper, edition: type[Cells]) -> Form:
    report, stamp = paper.report, paper.stamp
    rows = stamp.rows if stamp and stamp.rows == report.rows else report.lab.rows
    with_book = stamp is not None and "book" in stamp.definition
    return fresh_form(report.lab, report.lang, False, rows, with_book, edition)


def _has_layout_of(form: Form, paper: Paper) -> bool:
    cells = paper.located.cells
    return not paper.is_old and all(cells.get(name) == list(area.positions()) for name, area in form.areas.items())


def _is_typed(sheet: StoredSheet, at: Position) -> bool:
    """Whether a cell holds a value, or a formula that is no more than one."""
    if at in sheet.formulas:
        return bool(_NO_REFERENCE.fullmatch(sheet.formulas[at].text))
    return not is_blank(sheet.values.get(at))
