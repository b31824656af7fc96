"""Marking a class's workbooks, each against its own readings, and handing the marks back. Start with `stages`.

No file here knows any method: all that is worked out comes from the steps that `xlfit.labs` declares.

| To | Read |
| --- | --- |
| hand workbooks out | `roster`, `course` |
| find the files, and whose they are | `handins`, `identity` |
| read one workbook | `student`, `submission`, `readings` |
| judge its answers | `answers`, `parse_answers`, `tolerance`, `mistakes` |
| hand the marks back | `verdicts`, `feedback`, `gradebook`, `summary`, and `roster` again |
"""
