"""Write the templates and their page, in both languages: python templates/build.py

Each lab has a worked example here, and an empty report of the portable edition in portable/. The pictures need
LibreOffice and pdftoppm.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from xlfit.labs import BUILT_IN, Lab, Report, blank_report, declared, example_report, load_lab
from xlfit.labs.labfile import SUBJECTS
from xlfit.reports import render
from xlfit.reports.formulas.addin import AddIn
from xlfit.reports.formulas.cells import Cells
from xlfit.reports.formulas.portable import Portable, is_nonlinear
from xlfit.text import LANGS, Lang, Text

FOLDER = Path(__file__).parent
PAGES: dict[Lang, Path] = {"en": FOLDER / "README.md", "zh": FOLDER / "README.zh.md"}

_OPENING = Text(
    "# Lab reports to download\n\n[中文](README.zh.md)\n\n"
    "Download the empty report of your lab, open it in your spreadsheet program and "
    "[type your readings](../docs/first-report.md). It needs nothing installed. The worked example is for reading: it "
    "follows your typing only where [xlfit is installed](../docs/install.md).\n",
    "# 下载实验报告\n\n[English](README.md)\n\n"
    "下载所做实验的空白报告，用电子表格软件打开，[输入测量数据](../docs/first-report.zh.md)即可，不需要安装任何东西。"
    "示例供阅读，只有安装了 xlfit 才会随输入更新。\n",
)
_HEADS = Text("| First page | Lab | Download |", "| 首页 | 实验 | 下载 |")
_EMPTY, _EXAMPLE = Text("Empty report", "空白报告"), Text("Worked example", "示例")
_NO_PORTABLE = Text("Needs xlfit installed", "需要安装 xlfit")


def has_portable_edition(lab: Lab) -> bool:
    return not any(map(is_nonlinear, declared(lab).fittings))


def templates() -> Iterator[tuple[Path, Report, type[Cells]]]:
    """Each template's path, its report and its edition."""
    for name in BUILT_IN:
        for lang in LANGS:
            lab, file = load_lab(name), f"{name}-{lang}.xlsx"
            yield FOLDER / file, example_report(lab, lang), AddIn
            if has_portable_edition(lab):
                yield FOLDER / "portable" / file, blank_report(lab, lang), Portable


def page(lang: Lang) -> str:
    lines = [_OPENING[lang]]
    for subject, names in SUBJECTS.items():
        lines += [
            f"## {subject[lang]}\n",
            _HEADS[lang],
            "| --- | --- | --- |",
            *(_row(each, lang) for each in names),
            "",
        ]
    return "\n".join(lines)


def _row(name: str, lang: Lang) -> str:
    """The line about a lab names its results, or else repeats the first sentence of its aim."""
    lab, stem = load_lab(name), f"{name}-{lang}"
    results = dict.fromkeys(result.full_name[lang] for result in declared(lab).results)
    about = Text(", ", "、")[lang].join(results)
    if lab.general or not all(result.law and result.name.en for result in declared(lab).results):
        about = re.split(r"(?<=[.?] )|(?<=[。？])", lab.aim[lang])[0].strip()
    empty = f"[{_EMPTY[lang]}](portable/{stem}.xlsx)" if has_portable_edition(lab) else _NO_PORTABLE[lang]
    cells = (
        f'<img src="pictures/{stem}.png" width="160" alt="">',
        f"**{lab.title[lang]}** (`{name}`)<br>{about}",
        f"{empty}<br>[{_EXAMPLE[lang]}]({stem}.xlsx)",
    )
    return f"| {' | '.join(cells)} |"


def write_pictures() -> None:
    """The first page of each worked example, as LibreOffice prints it."""
    (FOLDER / "pictures").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        profile = f"-env:UserInstallation={Path(scratch, 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", scratch]
        subprocess.run([*command, *FOLDER.glob("*.xlsx")], check=True, capture_output=True)
        for pdf in Path(scratch).glob("*.pdf"):
            subprocess.run(["pdftoppm", "-png", "-singlefile", "-r", "120", pdf, pdf.with_suffix("")], check=True)
            picture = Image.open(pdf.with_suffix(".png")).reduce(3).quantize(24)
            picture.save(FOLDER / "pictures" / f"{pdf.stem}.png", optimize=True)


if __name__ == "__main__":
    for path, report, edition in templates():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(render(report, edition))
    for lang, path in PAGES.items():
        path.write_text(page(lang), encoding="utf-8")
    write_pictures()
