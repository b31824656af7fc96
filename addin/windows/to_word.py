"""What the shortcut "xlfit - Word" runs on the workbooks that are dropped on it: `python to_word.py en|zh FILE…`."""

import sys
from itertools import count
from pathlib import Path

from xlfit import cli

_HOW = {"en": "Drop a filled-in report on this shortcut.", "zh": "请把填好的实验报告拖到此快捷方式上。"}
_CLOSE = {"en": "Press Enter to close this window.", "zh": "按回车键关闭此窗口。"}


def main(lang: str, *workbooks: str) -> None:
    for workbook in map(Path, workbooks):
        # There is no way to type --force here, and an earlier file may hold the student's own words by now.
        names = (workbook.parent / f"{workbook.stem}{f' ({number})' * (number > 1)}.docx" for number in count(1))
        cli.main(
            ["export", str(workbook), "-o", str(next(name for name in names if not name.exists())), "--lang", lang]
        )
    print("" if workbooks else _HOW[lang], _CLOSE[lang], sep="\n")
    sys.stdin.readline()


if __name__ == "__main__":
    main(*sys.argv[1:])
