"""`xlfit export`, against the workbook that it reads, LibreOffice Writer and xelatex."""

import io
import math
import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from tests.export.reading import latex_rows, number, shows, word_equations, word_rows
from tests.needs import needs_libreoffice, needs_tex
from tests.reports.test_parts import LAB
from tests.reports.workbooks import Shown, cells, changed, example, mostly_slow, shown_for
from tests.workbook.libreoffice import resave
from xlfit.cli import main
from xlfit.core.formula import parse
from xlfit.export.picture import draw
from xlfit.export.word import as_word
from xlfit.labs import BUILT_IN
from xlfit.steps.document import Diagram, Document, Marks, Paragraph, WorkedOut
from xlfit.steps.words import Equation

ROOT = Path(__file__).parents[2]
ODD_TEXT = r"50% of $x_1$ & #2 {a} \input{none} ~^ <b> [1] a--b σ² ≥ √2 ¹³⁷ᵐBa Kₐ 张三"
# Twelve columns, and a formula whose numerator and root are each longer than a line.
SYMBOLS = [f"W{n}" for n in range(1, 13)]
FORMULA = f"b*{'*'.join(f'M{n}' for n in range(8))}/SQRT({'+'.join(f'M{n}^2' for n in range(8))})"
WIDE = f"""
title = 'Wide {ODD_TEXT}'
aim = "https://example.org/{"long" * 50}"
columns = [{",".join(f'{{symbol = "{each}", name = "Displacement"}}' for each in SYMBOLS)}]
constants = [{",".join(f'{{symbol = "M{n}", value = -1.234567e-{n + 5}, limit = 1e-{n + 7}}}' for n in range(8))}]
fit = {{x = "W1", y = "{"+".join(SYMBOLS[1:])}"}}
results = [{{symbol = "Z", formula = "{FORMULA}"}}]
sections = [{{title = "Conclusion"}}]
rows = 70
[example.readings]
""" + "\n".join(f"{each} = {np.round(np.arange(70) * 1234.5 + np.sin(np.arange(70)), 4).tolist()}" for each in SYMBOLS)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(data, name="r.docx", *words, status=0):
    Path("in.xlsx").write_bytes(data)
    assert main(["export", "in.xlsx", "-o", name, *words]) == status
    return Path(name)


def edited(data, /, **values):
    """As a script saves it: with no value stored for any formula."""
    book, saved = openpyxl.load_workbook(io.BytesIO(data)), io.BytesIO()
    for name, value in values.items():
        cells(book, name)[0].value = value
    book.save(saved)
    return saved.getvalue()


def paragraphs(path, style=None):
    return [each.text for each in docx.Document(path).paragraphs if style in (None, each.style.name)]


def rows_of_numbers(shown):
    """Those of the workbook's page, without the course's settings and a textbook's figures."""
    rows, is_wanted = [], True
    for first, *others in shown.rows:
        if heading := re.match(r"[0-9]+  (.*)", str(first)):
            is_wanted = not re.search("textbook|教材|Course settings|课程设置", heading[1])
        numbers = [cell for cell in (first, *others) if isinstance(cell, int | float)]
        if is_wanted and numbers and any(cell not in (None, "") for cell in others):
            rows.append(numbers)
    return rows


def assert_numbers_are_the_workbooks(shown, rows):
    # Some numbers are text in the workbook, as is a result that is stated to so many digits.
    as_numbers = ([number(cell) if isinstance(cell, str) else cell for cell in row] for row in shown.sheet.values)
    stored = [[float(cell) for cell in row if cell is not None] for row in as_numbers]
    written = [[each for each in map(number, row) if each is not None] for row in rows]
    for row in written:
        assert any(all(any(shows(each, value) for value in left) for each in row) for left in map(iter, stored)), row
    every = {each for row in written for each in row}
    assert [
        value for row in rows_of_numbers(shown) for value in row if not any(shows(each, value) for each in every)
    ] == []


def assert_alike(shown):
    word, latex = export(shown.data), export(shown.data, "r.tex")
    assert_numbers_are_the_workbooks(shown, word_rows(word))
    assert_numbers_are_the_workbooks(shown, latex_rows(latex))
    assert paragraphs(word, "Result") == [" ".join(line.split()) for line in shown.summary.splitlines()]
    for *_, value in word_equations(word):
        written = number(re.sub(r"\*10\*\*\((.*)\)", r"×10\1", re.split("[\xa0°]", value)[0]))
        assert any(shows(written, each) for each in shown.numbers), value
    graphs = len(docx.Document(word).inline_shapes)
    assert graphs == len(list(Path().glob("r-graph-*.pdf"))) == latex.read_text("utf-8").count(r"\includegraphics")
    assert bool(graphs) == bool(shown.sheet._charts)


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("name", mostly_slow(BUILT_IN))
def test_every_number_of_a_built_in_lab_is_the_workbooks(name, lang):
    assert_alike(example(name, lang))


@pytest.mark.parametrize("lab", [LAB, WIDE], ids=["parts", "wide"])
def test_a_teachers_own_lab(lab):
    assert_alike(shown_for(lab))


@pytest.mark.parametrize("name", ["0.1.0/young-zh", "0.2.0/pendulum-portable", "0.2.0/half-life-own"])
def test_a_report_of_an_earlier_release(name):
    shown = Shown((ROOT / f"tests/data/release-{name}.xlsx").read_bytes())
    assert re.search(r"\([0-9.]+ ± [0-9.]+\)", shown.text)[0] in paragraphs(export(shown.data), "Result")[0]


def test_a_step_has_its_symbols_its_numbers_and_its_unit():
    equations = {sides[0]: sides[1:] for sides in word_equations(export(example("resistance").data))}
    assert equations["b"] == ["((s_xy)/(s_xx))", "((219.51)/(110))", "1.99555\xa0mA/V"]
    assert equations["s_xx"][0] == "Σx**(2)-(((Σx)**(2))/(n))"
    latex = export(example("resistance").data, "r.tex").read_text("utf-8")
    assert r"=\frac{219.51}{110}=1.99555\text{~mA/V} \]" in latex


def test_what_the_student_typed_is_there_though_nothing_was_recalculated():
    typed = {"student_name": "张三", "student_id": "007", "report_date": date(2026, 3, 14), "data": "=1/8"}
    data = edited(example("resistance").data, section_1=f"{ODD_TEXT}\nSecond\x7f line", **typed)
    path = export(data)
    assert paragraphs(path, "Subtitle") == ["张三, 007, 2026-03-14"]
    assert {ODD_TEXT, "Second\ufffd line"} < set(paragraphs(path, "Normal"))
    assert [row[1:3] for row in word_rows(path)[2:5]] == [["V", "mA"], ["0.125", "0.00"], ["1.00", "2.00"]]
    assert paragraphs(path, "Caption") == ["Table   Readings", "Figure   Current I against Voltage U"]
    assert "shaded" not in "".join(paragraphs(path))


def test_an_angle_stays_as_it_was_typed():
    assert "132°48′" in word_rows(export(example("grating").data))[3]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (lambda: example("young", exercise=True).data, "It is an exercise"),
        (lambda: changed("resistance", [[1, 2, 3, 4], [5, 1, 6, 2]]).data, "The R0 check fails"),
        (lambda: changed("resistance", [[], []]).data, "no readings"),
        (lambda: edited(example("resistance").data, data="1.o"), '"1.o", which is not a number'),
        (lambda: edited(example("resistance").data, xlfit_report=None), "not a workbook from"),
        (lambda: b"x,y\n1,2\n", "not an .xlsx"),
    ],
)
def test_a_refusal_gives_the_reason_and_writes_nothing(data, reason, capsys):
    assert not export(data(), status=1).exists()
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("xlfit: in.xlsx cannot be exported.") and reason in line


@pytest.mark.parametrize(("name", "theirs"), [("r.docx", "r.docx"), ("r.tex", "r.tex"), ("r.tex", "r-graph-1.pdf")])
def test_no_file_is_replaced_without_force(name, theirs):
    Path(theirs).write_bytes(b"a week's work")
    export(example("resistance").data, name, status=1)
    assert {path.name: path.read_bytes() for path in Path().glob("r*")} == {theirs: b"a week's work"}
    export(example("resistance").data, name, "--force")
    assert Path(theirs).read_bytes() != b"a week's work"
    export(example("resistance").data, "r.pdf", status=2)


def test_a_fit_takes_the_same_endings(capsys):
    Path("t.csv").write_text("U (V),I (mA)\n1,2.10\n2,3.90\n3,6.20\n4,7.80\n5,10.10\n")
    assert main(["fit", "t.csv", "-o", "r.docx"]) == main(["fit", "t.csv", "-o", "r.tex"]) == 0
    assert word_rows("r.docx")[3][:3] == latex_rows(Path("r.tex"))[3][:3] == ["1", "1", "2.10"]
    assert "1.990 ± 0.060" in capsys.readouterr().out and "(1.990 ± 0.060) mA/V" in str(paragraphs("r.docx"))


def test_a_dropped_workbook_replaces_no_earlier_file():
    Path("a & b.xlsx").write_bytes(example("density").data)
    Path("a & b.docx").write_bytes(b"a week's work")
    subprocess.run([sys.executable, ROOT / "addin/windows/to_word.py", "en", "a & b.xlsx"], input=b"\n", check=True)
    assert Path("a & b.docx").read_bytes() == b"a week's work"
    assert paragraphs("a & b (2).docx", "Title") == ["The density of a metal cylinder"]


@st.composite
def formulas(draw, depth=4):
    if depth == 0:
        return draw(st.sampled_from(["a", "b", "c", "2", "3E-5"]))
    shapes = [
        "{}",
        "({})+({})",
        "({})-({})",
        "({})*({})",
        "({})/({})",
        "-({})",
        "({})^(-3)",
        "SQRT(({})^2)",
        "2^ATAN({})",
    ]
    shape = draw(st.sampled_from(shapes))
    return shape.format(*(draw(formulas(depth - 1)) for _ in range(shape.count("{}"))))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(formulas())
def test_an_equation_means_what_its_formula_does_however_it_is_broken(text):
    formula, values = parse(f"a*b*c*a*b*c/({text})"), {"a": -1.23456, "b": 6.54321e-5, "c": -7.5e6}
    try:
        value = eval(formula.text.replace("^", "**").lower(), vars(math) | values)
    except ArithmeticError:
        reject()
    line = (WorkedOut(Equation("y", formula.tree, formula, "y"), values | {"y": value}),)
    document = Document("en", "T", [], "", True, [], [("S", [Paragraph(line)])])
    [[_, *sides]] = word_equations(io.BytesIO(as_word(document)))
    assert [eval(side, vars(math) | values) for side in sides] == pytest.approx([value] * 3, rel=1e-5, abs=0)


def test_series_differ_and_a_smooth_line_passes_through_its_points():
    x = np.array([1.0, 10, 100, 1000])
    marks = [Marks("points", "one", x, x**2), Marks("points", "two", x, x, colour=1), Marks("smooth", "", x, 5 * x**2)]
    [axes] = draw(Diagram("", "x", "y", marks, "", [], log_x=True, log_y=True)).axes
    one, two, smooth = axes.lines
    assert one.get_color() != two.get_color() and one.get_marker() != two.get_marker()
    assert len(smooth.get_xdata()) > 20 and smooth.get_ydata() == pytest.approx(5 * smooth.get_xdata() ** 2)


def text_of(pdf):
    return " ".join(subprocess.run(["pdftotext", pdf, "-"], check=True, capture_output=True, text=True).stdout.split())


@needs_libreoffice
def test_writer_opens_the_word_files_and_keeps_to_the_page(tmp_path):
    books = {f"{name}-{lang}": example(name, lang).data for name in BUILT_IN for lang in ("en", "zh")}
    paths = [export(data, f"{name}.docx") for name, data in (books | {"wide": shown_for(WIDE).data}).items()]
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", *paths], check=True, capture_output=True)
    for path in paths:
        text = text_of(path.with_suffix(".pdf"))
        assert paragraphs(path, "Heading 1")[-1].replace(" ", "") in text.replace(" ", "")
        assert "¿" not in text, path  # how Writer marks an equation that it cannot read
        boxes = subprocess.run(["pdftotext", "-bbox", path.with_suffix(".pdf"), "-"], capture_output=True, text=True)
        assert max(map(float, re.findall('xMax="([0-9.]+)"', boxes.stdout))) < 540, path  # of 595 points


@needs_libreoffice
def test_a_report_that_calc_saved_without_the_add_in(tmp_path):
    Path("young.xlsx").write_bytes(example("young").data)
    [saved] = resave([Path("young.xlsx")], tmp_path)
    assert Shown(saved.read_bytes())["result"] != example("young")["result"]
    assert example("young").stated[0] in paragraphs(export(saved.read_bytes()), "Result")[0]


def compiled(data):
    """The text of the PDF, which has no overfull line and lacks no character."""
    export(data, "my report.tex")
    done = subprocess.run(["xelatex", "-interaction=nonstopmode", "my report.tex"], capture_output=True)
    log = Path("my report.log").read_text("utf-8", "replace")
    assert (done.returncode, re.findall("^(?:!|Overfull|Missing character).*", log, re.MULTILINE)) == (0, [])
    return text_of("my report.pdf")


@needs_tex
@pytest.mark.parametrize(("name", "lang"), [(name, ("en", "zh")[place % 2]) for place, name in enumerate(BUILT_IN)])
def test_xelatex_compiles_a_built_in_lab(name, lang):
    shown = example(name, lang)
    assert re.search("[0-9]+[.][0-9]+|$", shown.summary)[0] in compiled(shown.data)


@needs_tex
def test_text_stays_text_and_what_is_long_stays_on_the_page():
    text = compiled(edited(shown_for(WIDE).data, section_1=ODD_TEXT, notes=ODD_TEXT))
    assert text.count(r"50% of $x_1$ & #2 {a} \input{none}") == 3
    assert "<b> [1] a--b" in text and "张三" in text
