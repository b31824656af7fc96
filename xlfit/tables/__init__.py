"""Reading tables of measurements from a text file or a spreadsheet, as people really save them.

`read_table` takes a file through these steps:

1. `delimited` (with `serial_log`) or `sheets` makes a `Grid` of its cells, and `cell_types` says what each looks like.
2. `layout`, `extent` and `headings` find the tables from those types alone. No number decides what is a reading.
3. `selection` picks the columns that the user names, and `ranges` those that the user or the `charts` give by cells.
4. `column_values` turns cells into numbers, with `number_locale`, `datetimes` and `units`.
5. `doubts` stops and asks where the numbers suggest totals or a second table.
"""

from xlfit.tables.read_table import read_rows, read_table
from xlfit.tables.selection import ChoiceError, x_and_y
from xlfit.tables.table import DataColumn, DataTable

__all__ = ["ChoiceError", "DataColumn", "DataTable", "read_rows", "read_table", "x_and_y"]
