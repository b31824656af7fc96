"""A document as a LaTeX file for xelatex, with its graphs as PDF files beside it."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from xlfit.export import layout
from xlfit.export.equations import Row, lines_of
from xlfit.export.layout import Passage, Picture, RuledTable
from xlfit.export.picture import picture
from xlfit.steps.document import Document, WorkedOut

_PREAMBLE = r"""% !TeX program = xelatex
\documentclass[a4paper,11pt]{{article}}
\usepackage[margin={margin}mm]{{geometry}}
\usepackage{{amsmath,array,booktabs,caption,float,graphicx,longtable,parskip,unicode-math}}
{chinese}\setlength{{\tabcolsep}}{{{padding}pt}}
\newcolumntype{{L}}[1]{{>{{\raggedright\arraybackslash}}m{{#1}}}}
\newcolumntype{{C}}[1]{{>{{\centering\arraybackslash}}m{{#1}}}}
\tracinglostchars=2
\sloppy
\begin{{document}}"""
_STYLES = {
    "Title": r"\begin{{center}}\LARGE {}\end{{center}}",
    "Subtitle": r"\begin{{center}}{}\end{{center}}",
    "Heading 1": r"\section{{{}}}",
    "Normal": "{}",
    "Quote": r"{{\small {}\par}}",
    "Result": r"\textbf{{{}}}",
}
_SHAPES = {
    "fraction": r"\frac{{{}}}{{{}}}",
    "root": r"\sqrt{{{}}}",
    "brackets": r"\left({}\right)",
    "bars": r"\left|{}\right|",
    "sub": "{{{}}}_{{{}}}",
    "sup": "{{{}}}^{{{}}}",
    "overbar": r"\bar{{{}}}",
}
_SIGNS = {"−": "-", "×": r"\times ", "·": r"\cdot ", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne "}
# What TeX would take for a command or join with its neighbour, and signs that the font for text lacks or sets badly.
_IN_TEXT = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "\u00a0": "~",
    "√": r"\textsurd{}",
    "·": r"$\cdot$",
    "′": "$'$",
    "″": "$''$",
    "℃": "°C",
    "\u2126": "$Ω$",
}
_QUOTES = {"‘": "`", "’": "'", "“": "``", "”": "''"}
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_WITHIN_LONG_WORD = re.compile(rf"(?<=\S)(?![\u0300-\u036f])(?=[^\s\u3000-\uffef]{{{layout.LONGEST_WORD}}})")
_SPECIAL = re.compile(
    "(?P<raised>[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁱⁿᴬ-ᵛ]+)|(?P<lowered>[₀-₋ₐ-ₜ]+)|(?P<letter>[a-zA-Z])(?P<accent>[\u0302\u0304])"
    "|(?P<maths>[Α-ϵ←-⋿])|(?P<dash>-(?=-))|."
)


def as_latex(document: Document, path: Path) -> dict[Path, bytes]:
    """The file at `path`, and its graphs."""
    graphs: dict[Path, bytes] = {}
    blocks = []
    for element in layout.elements(document):
        match element:
            case Passage(style, text):
                blocks.append(_STYLES[style].format(_escaped(text)))
            case WorkedOut():
                blocks[-1] += "\n" + _equation(lines_of(element))  # an empty line would leave one in print
            case RuledTable():
                blocks.append("\n".join(_table(element)))
            case Picture(caption, diagram):
                name = re.sub(r"[^\w-]", "-", path.stem) + f"-graph-{len(graphs) + 1}.pdf"
                graphs[path.with_name(name)] = picture(diagram, "pdf")
                shown = f"\\centering\n\\includegraphics{{{name}}}\n\\caption{{{_escaped(caption)}}}"
                blocks.append(f"\\begin{{figure}}[H]\n{shown}\n\\end{{figure}}")
    body, chinese = "\n\n".join(blocks), "\\usepackage{ctex}\n"
    if document.lang != "zh":  # which may still hold a Chinese name
        body = body.translate(str.maketrans(_QUOTES))
        chinese = "\\usepackage[scheme=plain]{ctex}\n" if _CHINESE.search(body) else ""
    preamble = _PREAMBLE.format(margin=layout.MARGIN_MM, chinese=chinese, padding=layout.CELL_PADDING)
    return {path: f"{preamble}\n\n{body}\n\n\\end{{document}}\n".encode(), **graphs}


def _escaped(text: str) -> str:
    """Text that stays text, and in which a very long word may be broken."""
    pieces = _WITHIN_LONG_WORD.split(text.replace("ȳ", "y\u0304"))
    return r"\allowbreak{}".join(_SPECIAL.sub(_spelt, piece) for piece in pieces)


def _spelt(match: re.Match[str]) -> str:
    if match[0] in _IN_TEXT:
        return _IN_TEXT[match[0]]
    if match["raised"] or match["lowered"]:
        command = "textsuperscript" if match["raised"] else "textsubscript"
        return f"\\{command}{{{unicodedata.normalize('NFKC', match[0])}}}"
    if match["accent"]:
        return ("\\^" if match["accent"] == "\u0302" else "\\=") + f"{{{match['letter']}}}"
    return f"${match[0]}$" if match["maths"] else "-{}" if match["dash"] else match[0]


def _table(table: RuledTable) -> Iterator[str]:
    columns = "".join(
        f"{'C' if centred else 'L'}{{{width - 2 * layout.CELL_PADDING:.1f}pt}}"
        for width, centred in zip(table.widths, table.centred, strict=True)
    )
    rows = [" & ".join(map(_escaped, row)) + r" \\" for row in table.rows]
    head = [r"\toprule", *rows[: table.heads], *[r"\midrule"] * bool(table.heads)]
    body = [*rows[table.heads :], r"\bottomrule"]
    caption = rf"\caption{{{_escaped(table.caption)}}}" if table.caption else ""
    if len(rows) <= layout.SHORT_TABLE:
        yield rf"\begin{{table}}[H]{caption}\footnotesize"
        yield from (rf"\begin{{tabular}}{{{columns}}}", *head, *body, r"\end{tabular}", r"\end{table}")
    else:  # a longtable takes a number even if it has no caption
        yield rf"{{\footnotesize\begin{{longtable}}{{{columns}}}"
        yield from (caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}}")
        yield "" if caption else r"\addtocounter{table}{-1}"


def _equation(lines: list[Row]) -> str:
    if len(lines) == 1:
        return f"\\[ {_maths(lines[0])} \\]"
    return "\\begin{align*}\n& " + " \\\\\n&\\qquad ".join(map(_maths, lines)) + "\n\\end{align*}"


def _maths(row: Row) -> str:
    written = []
    for box in row:
        if box.parts:
            written.append(_SHAPES[box.kind].format(*map(_maths, box.parts)))
        else:
            written.append(rf"\text{{{_escaped(box.text)}}}" if box.kind == "word" else _SIGNS.get(box.text, box.text))
    return "".join(written)
