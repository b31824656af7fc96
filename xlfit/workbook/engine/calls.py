"""Rewrites a call of a built-in function or an operator whose arguments are already rewritten."""

import re
from collections.abc import Sequence

from xlfit.workbook.engine.code import EMPTY, Code, in_python, xl
from xlfit.workbook.engine.overrides import COERCIONS, OVERRIDES
from xlfit.workbook.engine.signatures import DOUBTED, SAME_SHAPES, SIGNATURES, SUMMED

_RANKS = {"+": 2, "-": 2, "*": 3, "/": 3, "^": 4}
_POSITIVE = re.compile(r"[1-9][\d.]*")
# Arguments that are of their kind already, and need not go through Python.
_PLAIN = {
    "i": re.compile(r"\d+(\.0)?"),
    "t": re.compile(r'"[^"]*"'),
    "c": re.compile(r'"[^"#]*"|[\d.]+'),
    "l": re.compile(r'(AND|OR|NOT|IS[A-Z]+|XL\.CALL)\(.*|.*[=<>](""|0\.0)|true|false|[\d.]+', re.DOTALL),
}


def operation(sign: str, left: Code, right: Code, local_numbers: bool) -> Code:
    many = left.many or right.many
    # The engine gives up on arrays of unequal shapes, where a spreadsheet pads them with #N/A.
    unequal = left.many and right.many and not (left.area and right.area and left.area.shape == right.area.shape)
    rank = _RANKS.get(sign)
    on_text = local_numbers or left.text.startswith('"') or right.text.startswith('"')
    if rank and not (unequal or on_text) and (sign != "^" or _POSITIVE.fullmatch(right.text)):
        return Code(f"{left.within(rank)}{sign}{right.within(rank + 1)}", many, rank=rank)
    if not (rank or many) and (right.text == "0.0" or (right.text == '""' and sign in ("=", "<>"))):
        return Code(f"{left.within(2)}{sign}{right.text}", rank=1)  # no rounding to 15 digits can change these
    return in_python(sign, left, right, many=many)


def call(name: str, kinds: str, args: Sequence[Code]) -> Code:
    pairs = list(zip(kinds, args, strict=True))
    repeats = any(arg.many and kind not in "brak" for kind, arg in pairs)
    many = repeats or SIGNATURES[name].returns_array or any(arg.many and kind == "b" for kind, arg in pairs)
    if name in SAME_SHAPES and len({arg.area.shape for kind, arg in pairs if arg.area and kind in "ra"}) > 1:
        return Code("#VALUE!")
    # Over an array, the engine's functions of one value give #VALUE!, or silently only the first result.
    if repeats or name in OVERRIDES:
        text = in_python(name, *args).text
    else:
        text = f"{name}({','.join(_coerced(kind, arg.text) for kind, arg in pairs)})"
        for kind, arg in pairs:
            if kind == "n" and not _POSITIVE.fullmatch(arg.text):  # the engine would give an error of its own choice
                text = f"IF(ISERROR({arg.text or 0}),{arg.text},{text})"
    if name in SUMMED and len(args) > 2:
        summed, tested = (args[place].text for place in SUMMED[name])
        if summed != tested:  # or the criterion itself leaves the errors out
            text = f"IF(ISERROR({_believed(name, f'SUM({summed})')}),0,{text})"
    return Code(_believed(name, text) if name in DOUBTED else text, many)


def _believed(name: str, text: str) -> str:
    """Refuses the cell if `text` comes out as an error."""
    return xl("BELIEVED", f'"{name}"', text)


def _coerced(kind: str, text: str) -> str:
    if kind == "b":
        return text or EMPTY
    return xl("AS", f'"{kind}"', text) if text and kind in COERCIONS and not _PLAIN[kind].fullmatch(text) else text
