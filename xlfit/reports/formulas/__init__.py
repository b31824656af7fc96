"""How a method's steps are spelt in cells.

calc      the notation in which cell formulas are built
readings  from the typed cells to columns of numbers
cells     steps, series and words, in functions that every spreadsheet has; and what an edition must supply besides
addin     the edition that supplies it by calling the LSQ_ functions
portable  the edition that spells it out
"""
