"""Reading tables of measurements from a text file or a spreadsheet, as people really save them.

`read_table` takes a file through these steps:

1. `delimited` or `sheets` makes a `grid` of its cells, which says what kind each of them is.
2. `layout` finds the tables and their headings from those kinds alone. No number decides what is a reading.
3. `selection` picks the columns that the user names, or that the workbook's own charts and formulas do.
4. `table` turns their cells into numbers, with `notation` and `units`.
5. `doubts` stops and asks where the numbers suggest totals or a second table.
"""

from xlfit.tables.read_table import read_table
from xlfit.tables.selection import x_and_y
from xlfit.tables.table import DataColumn, DataTable

__all__ = ["DataColumn", "DataTable", "read_table", "x_and_y"]
