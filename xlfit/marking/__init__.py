"""Marking a class's workbooks, each against its own readings, and handing the marks back. Start with `stages`.

No file here knows any method: all that is worked out comes from the steps that `xlfit.labs` declares.

| To | Read |
| --- | --- |
| hand workbooks out | `roster`, `handouts`, `course` |
| find the files, and whose they are | `handins`, `identity` |
| read one workbook | `student`, `submission`, `locate_cells`, `readings` |
| judge its answers | `answers`, `parse_answers`, `tolerance`, `known_mistakes`, `carry_forward` |
| hand the marks back | `verdicts`, `feedback`, `gradebook`, `export`, `summary` |
"""
