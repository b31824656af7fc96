"""Marking a class's workbooks, each against its own readings, and handing the marks back.

No file here knows any method: all that is worked out comes from the steps that `xlfit.labs` declares.

| To | Read |
| --- | --- |
| hand workbooks out | `roster`, `handouts` |
| mark a class | `classwide`, which finds the `handins`, settles the `course`, and notes `similar` readings |
| read one workbook | `student`, `submission`, `locate_cells`, `tampering` |
| judge its answers | `answers`, `parse_answers`, `tolerance` |
| find the mistakes | `diagnosis`, `known_mistakes`, `carry_forward` |
| hand the marks back | `verdicts`, `explaining`, `feedback`, `gradebook`, `summary` |
"""
