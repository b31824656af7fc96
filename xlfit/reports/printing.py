"""Putting a report on A4 pages, at its full size."""

from itertools import pairwise

from openpyxl.utils import get_column_letter
from openpyxl.worksheet.page import PageMargins
from openpyxl.worksheet.pagebreak import Break
from openpyxl.worksheet.properties import PageSetupProperties

from xlfit.reports.page import Page

# What a page holds between its margins, in points, less a little for the programs' rounding.
_PAGE_HEIGHT = 768


def set_up_printing(page: Page) -> None:
    """The rows so far are printed. The sheet is narrower than the paper, so fitting it shrinks nothing."""
    sheet, breaks = page.sheet, _breaks(page)
    for top, bottom in pairwise([0, *breaks, page.last_row]):
        _fill(page, range(top + 1, bottom + 1))
    for row in breaks:
        sheet.row_breaks.append(Break(id=row))
    sheet.page_margins = PageMargins(left=0.45, right=0.45, top=0.4, bottom=0.52, header=0.2, footer=0.3)
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    sheet.page_setup.paperSize, sheet.page_setup.orientation = sheet.PAPERSIZE_A4, "portrait"
    sheet.page_setup.fitToWidth, sheet.page_setup.fitToHeight = 1, 0
    sheet.print_options.horizontalCentered = True
    sheet.print_area = f"A1:{get_column_letter(page.columns)}{page.last_row}"
    assert sheet.oddFooter is not None
    sheet.oddFooter.center.text = '&"Arial,Regular"&9&P / &N'


def _fill(page: Page, rows: range) -> None:
    """Let the graphs of one page grow into its free room, each by the same share of what it may."""
    growth = {row: most - page.heights[row] for row, most in page.stretchable.items() if row in rows}
    free = _PAGE_HEIGHT - sum(page.heights[row] for row in rows)
    for row, most in growth.items():
        page.heights[row] += int(min(1.0, free / sum(growth.values())) * most / 0.75) * 0.75


def _breaks(page: Page) -> list[int]:
    """The last row of each full page. A page ends before a section that would not fit, or inside a longer one."""
    breaks, used = [], 0.0
    for start, end in pairwise([1, *page.sections[1:], page.last_row + 1]):
        heights = [page.heights[row] for row in range(start, end)]
        for row, height in enumerate(heights, start):
            if used and used + (sum(heights) if row == start else height) > _PAGE_HEIGHT:
                breaks.append(row - 1)
                used = 0.0
            used += height
    return breaks
