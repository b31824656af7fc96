"""An .xlsx package: formulas in, stored values out, everything else untouched."""

from xlfit.workbook.book import Book, read_book
from xlfit.workbook.package import read_file
from xlfit.workbook.recalculation import ErrorCell, Recalculation, SkippedCell, recalculate

__all__ = ["Book", "ErrorCell", "Recalculation", "SkippedCell", "read_book", "read_file", "recalculate"]
