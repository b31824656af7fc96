"""A document as a Word file. All its looks lie in styles, so that pasted text takes on those of a course's template.

Equations are Office Math (OMML), which python-docx has no calls for.
"""

import io
from datetime import UTC, datetime
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

from xlfit.export import layout
from xlfit.export.equations import Box, Row, lines_of
from xlfit.export.layout import Passage, Picture, RuledTable
from xlfit.export.picture import picture
from xlfit.steps.document import Document, WorkedOut
from xlfit.text import Text

_FIGURE, _TABLE = Text("Figure", "图"), Text("Table", "表")
_SHAPES = {
    "fraction": "<m:f><m:num>{}</m:num><m:den>{}</m:den></m:f>",
    "root": '<m:rad><m:radPr><m:degHide m:val="1"/></m:radPr><m:deg/><m:e>{}</m:e></m:rad>',
    "brackets": "<m:d><m:e>{}</m:e></m:d>",
    "bars": '<m:d><m:dPr><m:begChr m:val="|"/><m:endChr m:val="|"/></m:dPr><m:e>{}</m:e></m:d>',
    "sub": "<m:sSub><m:e>{}</m:e><m:sub>{}</m:sub></m:sSub>",
    "sup": "<m:sSup><m:e>{}</m:e><m:sup>{}</m:sup></m:sSup>",
    "overbar": '<m:acc><m:accPr><m:chr m:val="\u0305"/></m:accPr><m:e>{}</m:e></m:acc>',
}
_MATH_FONT = '<w:rPr><w:rFonts w:ascii="Cambria Math" w:hAnsi="Cambria Math"/></w:rPr>'


def as_word(document: Document) -> bytes:
    file, lang = _blank(), document.lang
    for element in layout.elements(document):
        match element:
            case Passage(style, text):
                file.add_paragraph(text, style)
            case WorkedOut():
                for number, line in enumerate(lines_of(element)):
                    _add_equation(file, line, is_continued=number > 0)
            case RuledTable():
                if element.caption:
                    _add_caption(file, _TABLE[lang], element.caption, keep_with_next=True)
                _add_table(file, element)
            case Picture(caption, diagram):
                file.add_paragraph(style="Figure").add_run().add_picture(io.BytesIO(picture(diagram, "png")))
                _add_caption(file, _FIGURE[lang], caption)
    saved = io.BytesIO()
    file.save(saved)
    return saved.getvalue()


def _blank() -> WordFile:
    """An A4 page with black headings, a Chinese font for Chinese, and the few styles that Word lacks."""
    file = docx.Document()
    about, page, styles = file.core_properties, file.sections[0], file.styles
    about.author = about.comments = about.last_modified_by = ""
    about.created = about.modified = datetime.now(UTC)
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(layout.MARGIN_MM)
    for setting in (*styles.element.iter(qn("w:lang")), *file.settings.element.iter(qn("w:themeFontLang"))):
        setting.set(qn("w:eastAsia"), "zh-CN")
    for name in ("Result", "Equation", "Figure", "Table Text"):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    for name in ("Title", "Subtitle", "Heading 1", "Caption"):
        styles[name].font.color.rgb = RGBColor(0, 0, 0)
    for name in ("Caption", "Figure"):
        styles[name].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    for name, space in (("Normal", 6), ("Caption", 6), ("Heading 1", 12), ("Table Text", 1.5)):
        styles[name].paragraph_format.space_before = Pt(space)
        styles[name].paragraph_format.space_after = Pt(min(space, 6))
        styles[name].paragraph_format.line_spacing = 1
    for margin in styles["Table Grid"].element.xpath(".//w:tblCellMar/w:left | .//w:tblCellMar/w:right"):
        margin.set(qn("w:w"), str(Pt(layout.CELL_PADDING).twips))
    styles["Normal"].font.name = "Times New Roman"
    styles["Title"].font.size, styles["Table Text"].font.size = Pt(20), Pt(layout.TABLE_TYPE_SIZE)
    styles["Result"].font.bold = styles["Figure"].paragraph_format.keep_with_next = True
    styles["Subtitle"].font.italic = styles["Quote"].font.italic = False
    styles["Quote"].font.size = Pt(10)
    return file


def _add_caption(file: WordFile, label: str, text: str, keep_with_next: bool | None = None) -> None:
    """Its number is a field, which Word counts anew among the student's other figures."""
    field = f" SEQ {label} \\* ARABIC "
    number = 1 + len(file.element.xpath(f'//w:fldSimple[@w:instr="{field}"]'))
    paragraph = file.add_paragraph(f"{label} ", "Caption")
    _append(paragraph._p, f'<w:fldSimple w:instr="{field}">{_run(str(number))}</w:fldSimple>')
    paragraph.add_run(f"  {text}")
    paragraph.paragraph_format.keep_with_next = keep_with_next


def _add_table(file: WordFile, ruled: RuledTable) -> None:
    """The rows are written as XML, since there may be ten thousand of them."""
    if file.element.body[-2].tag == qn("w:tbl"):  # which would run into this one
        file.add_paragraph(style="Table Text")
    table = file.add_table(0, len(ruled.widths), "Table Grid")
    table.autofit = False
    for column, width in zip(table.columns, ruled.widths, strict=True):
        column.width = Pt(width)
    for number, row in enumerate(ruled.rows):
        keep = "<w:keepNext/>" * (number < (len(ruled.rows) - 1 if len(ruled.rows) <= layout.SHORT_TABLE else 6))
        cells = "".join(
            f'<w:tc><w:tcPr><w:tcW w:w="{Pt(width).twips}" w:type="dxa"/><w:vAlign w:val="center"/></w:tcPr><w:p>'
            f'<w:pPr><w:pStyle w:val="TableText"/>{keep}<w:jc w:val="{"center" if centred else "left"}"/></w:pPr>'
            f"{_run(text)}</w:p></w:tc>"
            for text, width, centred in zip(row, ruled.widths, ruled.centred, strict=True)
        )
        repeats = "<w:tblHeader/>" * (number < ruled.heads)
        _append(table._tbl, f"<w:tr><w:trPr><w:cantSplit/>{repeats}</w:trPr>{cells}</w:tr>")


def _append(parent: Any, xml: str) -> None:
    parent.extend(parse_xml(f"<w:body {nsdecls('w', 'm')}>{xml}</w:body>"))


def _run(text: str) -> str:
    return f'<w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def _add_equation(file: WordFile, line: Row, is_continued: bool) -> None:
    paragraph = file.add_paragraph(style="Equation")
    if is_continued:  # LibreOffice wants something before a sign
        line = [Box("word", "\u2003\u2003"), *line]
    maths = f'<m:oMathParaPr><m:jc m:val="left"/></m:oMathParaPr><m:oMath>{_office_math(line)}</m:oMath>'
    _append(paragraph._p, f"<m:oMathPara>{maths}</m:oMathPara>")


def _office_math(row: Row) -> str:
    return "".join(_SHAPES[box.kind].format(*map(_office_math, box.parts)) if box.parts else _leaf(box) for box in row)


def _leaf(box: Box) -> str:
    as_text = "<m:rPr><m:nor/></m:rPr>" if box.kind == "word" else ""
    return f'<m:r>{as_text}{_MATH_FONT}<m:t xml:space="preserve">{escape(box.text.replace("·", "⋅"))}</m:t></m:r>'
