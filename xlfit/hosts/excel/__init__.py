"""Excel through xlwings: the functions that it calls, and the add-in for Windows."""
