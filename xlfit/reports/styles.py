"""How a report looks. Nothing rests on colour alone, so that it prints in black and white."""

from typing import Any, Literal

from openpyxl.formatting.rule import Rule
from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Protection, Side
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.numbers import NumberFormat

# A stub heads a column of labels, a figure is a value shown to six digits, a field is an input for words,
# a heading one for a column's name, and an essay one for sentences. What is upright stands beside a graph.
Style = Literal[
    "title", "section", "text", "note", "banner", "caption", "link", "centred", "upright", "unseen",
    "head", "stub", "label", "working", "value", "figure", "strong", "input", "field", "heading", "essay",
]  # fmt: skip
INPUTS = ("input", "field", "heading", "essay")

INK, ALARM, GREY = "1F3864", "B02418", "595959"
FONT_SIZES: dict[Style, int] = {"title": 15, "section": 11, "banner": 10}
BODY_SIZE, TYPEFACE, MOST_PLACES = 9, "Arial", 6
# A workbook's default font sets the width of its columns. This one has the widest digits of the common ones, and so
# has its stand-in. So whichever fonts a machine lacks, the page is never too wide for the paper.
COLUMN_FONT = Font(name="Verdana", size=10)

_HAIR, _THIN, _BOLD = Side("thin", "D9D9D9"), Side("thin", "8C8C8C"), Side("medium", INK)
_ALARM_FILL = PatternFill("solid", bgColor="FBE5E1")


def named_styles() -> dict[Style, NamedStyle]:
    def style(
        name: Style, align: Any = "left", fill: str = "", border: Border | None = None, **font: Any
    ) -> tuple[Style, NamedStyle]:
        # A number that is too wide shrinks, where it would otherwise turn into ####.
        shrinks = name in ("working", "value", "figure", "strong", "input", "field")
        return name, NamedStyle(
            name=f"Report {name}",
            font=Font(name=TYPEFACE, size=FONT_SIZES.get(name, BODY_SIZE), **font),
            fill=PatternFill("solid", fill) if fill else None,
            border=border,
            alignment=Alignment(
                align,
                "top" if name == "essay" else "center",
                wrap_text=not shrinks,
                shrink_to_fit=shrinks,
                text_rotation=90 * (name == "upright"),
            ),
            protection=Protection(locked=name not in INPUTS),
        )

    ruled, boxed = Border(bottom=_HAIR), Border(_THIN, _THIN, _THIN, _THIN)
    return dict(
        [
            style("title", border=Border(bottom=_BOLD), bold=True, color=INK),
            style("section", border=Border(bottom=Side("thin", INK)), bold=True, color=INK),
            style("text"),
            style("note", color=GREY),
            style("banner", "center", "EAF0F9", Border(_BOLD, _BOLD, _BOLD, _BOLD), bold=True, color=INK),
            style("caption", "center", color=GREY),
            style("link", "center", color=INK, underline="single"),
            style("centred", "center"),
            style("upright", "right"),
            style("unseen", color="FFFFFF"),
            style("head", "center", "EAF0F9", bold=True, color=INK),
            style("stub", "left", "EAF0F9", bold=True, color=INK),
            style("label", border=ruled),
            style("working", border=ruled),
            style("value", "center", border=ruled),
            style("figure", "center", border=ruled),
            style("strong", "center", border=ruled, bold=True),
            style("input", "center", "FFF9E0", boxed),
            style("field", "left", "FFF9E0", boxed),
            style("heading", "center", "FFF9E0", boxed),
            style("essay", "left", "FFF9E0", boxed),
        ]
    )


def alarm(condition: str) -> Rule:
    look = DifferentialStyle(font=Font(bold=True, color=ALARM), fill=_ALARM_FILL)
    return Rule("expression", formula=[condition], dxf=look)


def decimals(count: int) -> str:
    return "0." + "0" * count if count else "0"


def six_digits() -> list[Rule]:
    """Show six significant digits of a number of any size, and keep them all in the cell."""
    formats = [(0.0, "0"), (1e-4, "0.00000E+00"), *((10.0**power, decimals(6 - power)) for power in range(-3, 7))]
    rules = [_shown_as(code, "cellIs", [repr(-size), repr(size)], operator="between") for size, code in formats]
    return [*rules, _shown_as("0.00000E+00", "cellIs", ["0"], operator="notEqual")]


def places_of(cell: str) -> list[Rule]:
    """Show as many decimals as a cell says, up to MOST_PLACES. For more, a power of ten is shown."""
    formats = [*map(decimals, range(MOST_PLACES + 1)), "0.00000E+00"]
    return [_shown_as(code, "expression", [f"{cell}={places}"]) for places, code in enumerate(formats)]


def _shown_as(code: str, kind: Any, formula: list[str], **more: Any) -> Rule:
    # Each format needs an id of its own, clear of those in the cells' styles.
    look = DifferentialStyle(numFmt=NumberFormat(200 + 20 * ("E" in code) + len(code), code))
    return Rule(kind, formula=formula, dxf=look, **more)
