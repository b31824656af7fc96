"""The functions of Excel 2010 in which a typed formula may be written into a cell."""

_NAMES = """PI EXP LN LOG10 SQRT ABS RADIANS DEGREES SIN COS TAN ASIN ACOS ATAN ATAN2 SINH COSH TANH ASINH ACOSH ATANH
    ERF ERFC SIGN INT ROUND MOD AND OR IF MIN MAX"""
CELL_FUNCTIONS = frozenset(_NAMES.split())
