"""Reading a table of measurements from a text file or a spreadsheet, as people really save one."""

from xlfit.tables.reader import read_table
from xlfit.tables.table import Column, Table

__all__ = ["Column", "Table", "read_table"]
