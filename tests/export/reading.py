"""Reading an exported file back, with none of the code that wrote it."""

import re
from decimal import Decimal

import docx
from docx.oxml.ns import qn

LOWERED = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
AS_PYTHON = str.maketrans({"×": "*", "⋅": "*", "−": "-", "[": "(", "]": ")", "^": "**", "√": "sqrt", "\u2003": ""})
SHAPES = {"f": "(({})/({}))", "rad": "sqrt({})", "sSup": "{}**({})", "sSub": "{}_{}", "acc": "{}_bar"}


def number(text):
    """The exact value of a cell such as −1.5×10⁻⁹; None for any other."""
    found = re.fullmatch(r"(-?[0-9]+(?:\.[0-9]+)?)(?:×10(-?[0-9]+))?", text.translate(LOWERED))
    return found and Decimal(f"{found[1]}e{found[2] or 0}")


def shows(written, value):
    """Whether a written number is the value to its last digit."""
    return abs(float(written) - value) <= 0.501 * 10.0 ** written.as_tuple().exponent + 1e-9 * abs(value)


def word_rows(path):
    tables = docx.Document(path).tables
    return [
        ["".join(cell.xpath(".//w:t/text()")) for cell in row.tc_lst] for each in tables for row in each._tbl.tr_lst
    ]


def latex_rows(path):
    lines = (line.removesuffix(r" \\") for line in path.read_text("utf-8").splitlines() if " & " in line)
    return [re.sub(r"\\textsuperscript\{(.*?)\}|\\allowbreak\{\}|\$", r"\1", line).split(" & ") for line in lines]


def word_equations(path):
    """Each equation, with its lines joined, as the Python for each of its sides."""
    equations = []
    for line in docx.Document(path).element.iter(qn("m:oMath")):
        if not "".join(line.itertext()).startswith("\u2003"):
            equations.append("")
        equations[-1] += as_python(line)
    return [equation.split("=") for equation in equations]


def as_python(element):
    tag = element.tag.rpartition("}")[2]
    if tag == "t":
        return element.text.translate(AS_PYTHON)
    parts = list(filter(None, map(as_python, element)))
    if tag == "d":
        return f"{'abs' if element.find(qn('m:dPr')) is not None else ''}({parts[0]})"
    return SHAPES[tag].format(*parts) if tag in SHAPES else "".join(parts)
