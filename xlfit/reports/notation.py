"""A parsed formula written out again, for a cell or for a reader. Nothing of a lab file's own text gets into a cell."""

from collections.abc import Callable

from xlfit.core.formula import Binary, Call, Name, Negate, Node, Number

_RANK = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
# A file stores the functions that came with Excel 2013 under a prefix.
_PREFIXED = {"COT", "SEC", "CSC", "ACOT", "COTH", "SECH", "CSCH", "ACOTH"}
_RAISED = str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def in_cell(node: Node, spell: Callable[[str], str], prefix: str = "_xlfn.") -> str:
    """The formula for a cell, each name as `spell` gives it."""

    def write(part: Node) -> str:
        return in_cell(part, spell, prefix)

    match node:
        case Number(value):
            return repr(value).removesuffix(".0").upper()
        case Name(name):
            return spell(name)
        case Negate(operand):
            # A cell reads -x^2 as (-x)^2.
            return f"-({write(operand)})" if isinstance(operand, Binary | Negate) else f"-{write(operand)}"
        case Binary(operator):
            return operator.join(_operands(node, write))
        case Call(function, arguments):
            return f"{prefix * (function in _PREFIXED)}{function}({','.join(map(write, arguments))})"


def on_paper(node: Node, spell: Callable[[str], str] = str, times: str = "·") -> str:
    """The formula as print has it: 4·π²/b."""

    def write(part: Node) -> str:
        return on_paper(part, spell, times)

    match node:
        case Number(value):
            return f"{value:.10g}"
        case Name(name):
            return spell(name)
        case Negate(operand):
            return f"−({write(operand)})" if _rank(operand) < _RANK["*"] else f"−{write(operand)}"
        case Binary("^", _, Number(value) | Negate(Number(value)) as exponent) if value.is_integer() and value < 1e9:
            return _operands(node, write)[0] + write(exponent).translate(_RAISED)
        case Binary(operator):
            return {"+": " + ", "-": " − ", "*": times}.get(operator, operator).join(_operands(node, write))
        case Call("ABS", (argument,)):
            return f"|{write(argument)}|"
        case Call("PI"):
            return "π"
        case Call(function, arguments):
            return f"{'√' if function == 'SQRT' else function.lower()}({', '.join(map(write, arguments))})"


def _rank(node: Node) -> int:
    return _RANK[node.operator] if isinstance(node, Binary) else _RANK["*"] if isinstance(node, Negate) else 4


def _operands(node: Binary, write: Callable[[Node], str]) -> tuple[str, str]:
    rank, left, right = _rank(node), write(node.left), write(node.right)
    if _rank(node.left) < rank or _rank(node.left) == rank == _RANK["^"]:
        left = f"({left})"
    return left, f"({right})" if _rank(node.right) <= rank or isinstance(node.right, Negate) else right
