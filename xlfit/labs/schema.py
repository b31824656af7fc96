"""Reading a TOML table key by key, so that a wrong key or value is named."""

import math
import re
import tomllib
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlfit.core.formula import Formula, parse
from xlfit.core.formula.parser import ParsedText
from xlfit.errors import InputError
from xlfit.steps.model import option_words
from xlfit.tables.decoding import decode
from xlfit.text import Text, listing, printable

MAX_BYTES = 1_000_000
LONGEST_FORMULA = 200

TEXTS = Text("a list of short texts", "由短文本组成的列表")
NUMBERS = Text("a list of at most {most} numbers", "最多 {most} 个数组成的列表")
_AT = Text("{source}: {key} {problem}", "{source}：{key} {problem}")
_TOO_LARGE = Text("{source} is larger than 1 MB.", "{source} 超过 1 MB。")
_NOT_TOML = Text("{source} is not TOML: {why}", "{source} 不是 TOML 文件：{why}")
_LOOK_ALIKE = Text(
    "line {line} has the curly or full-width sign ({typed}). Type the plain one ({wanted}) in its place.",
    "第 {line} 行有弯引号或全角符号（{typed}），请改用半角的（{wanted}）。",
)
_QUOTES = dict.fromkeys("“”„«»「」", '"') | dict.fromkeys("‘’‚", "'") | {"【": "[", "】": "]", "。": ".", "−": "-"}
_UNKNOWN = Text("is not a known key. The keys here are {keys}.", "不是有效的键。此处可用的键：{keys}。")
_MISSING = Text("is missing.", "缺失。")
_MUST_BE = Text("must be {wanted}, not {given}.", "应为{wanted}，而不是 {given}。")
_TEXT = Text("printable text of at most {most} characters", "不超过 {most} 个字符的可打印文本")
_ONE_OF = Text("one of {options}", "以下之一：{options}")
_BAD_FORMULA = Text("cannot be read: {why}", "无法识别：{why}")
_STRANGER = Text("uses {symbol}, but may only use {known}.", "用到了 {symbol}，但此处只能使用 {known}。")
NONE_LISTED = Text("must list at least one.", "至少应有一项。")
TAKEN = Text("uses {symbol}, which already stands for something else.", "所用的 {symbol} 已有别的含义。")
_ID = re.compile("[A-Za-z0-9]{1,20}(_[A-Za-z0-9]{1,19})?")
_AN_ID = Text("a short name of Latin letters and digits, such as spring", "由英文字母和数字组成的短名称，如 spring")
NEEDS_ONE = Text("must use at least one of {known}.", "至少应用到 {known} 之一。")


class _WrittenNumber(float):
    """A number that remembers its decimal places, since 9.80 says more than 9.8."""

    def __init__(self, text: str) -> None:
        self.places = 0 if "e" in text.lower() else len(text.replace("_", "").partition(".")[2])


def places_written(number: object) -> int:
    """How many decimal places a number had in its TOML file."""
    return number.places if isinstance(number, _WrittenNumber) else 0


def parse_toml(text: str) -> dict[str, Any]:
    return tomllib.loads(text, parse_float=_WrittenNumber)


def read_toml(path: Path) -> dict[str, Any]:
    """A user's file, in whatever encoding their editor saved it."""
    with path.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(_TOO_LARGE.format(source=path))
    try:
        text = decode(data)
    except InputError as error:
        raise InputError(_NOT_TOML.format(source=path, why=error.message)) from None
    try:
        return parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise InputError(_NOT_TOML.format(source=path, why=_look_alike(text, error) or error)) from None


def _look_alike(text: str, error: Exception) -> Text | None:
    """The words for a curly quote or a full-width sign at which the parser stopped, or which it read past."""
    place = re.search(r"at line (\d+), column (\d+)", str(error))
    lines = text.split("\n")
    number = int(place[1]) if place else len(text.rstrip().split("\n"))  # or else "at end of document"
    line = lines[number - 1]
    stop = int(place[2]) if place else len(line)
    for character in reversed(line[:stop]):
        wanted = _QUOTES.get(character) or unicodedata.normalize("NFKC", character)
        if wanted != character and wanted.isascii():
            return _LOOK_ALIKE.format(line=number, typed=character, wanted=wanted)
        if character in "\"'":  # what stands before it may be the inside of a text
            break
    return None


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308


def is_text(value: object, most: int = 80) -> bool:
    return isinstance(value, str) and len(value) <= most and "\ufffd" not in printable(value)


def one_or_more(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True, eq=False)
class Section:
    """The table at one `place` in a file. A getter returns None for a key that is absent."""

    values: Mapping[str, Any]
    source: str
    place: str = ""

    def fault(self, key: str, problem: Text) -> InputError:
        return InputError(_AT.format(source=self.source, key=self.place + key, problem=problem))

    def only(self, keys: Collection[str]) -> "Section":
        """The same table, which may hold these keys and no others."""
        for key in self.values:
            if key not in keys:
                raise self.fault(key, _UNKNOWN.format(keys=listing(keys, most=40)))
        return self

    def need(self, *keys: str) -> None:
        for key in keys:
            if key not in self.values:
                raise self.fault(key, _MISSING)

    def get(self, key: str, wanted: Text, fits: Callable[[Any], bool]) -> Any:
        value = self.values.get(key)
        if value is not None and not fits(value):
            raise self.fault(key, _MUST_BE.format(wanted=wanted, given=f"{value!r:.60}"))
        return value

    def number(self, key: str, least: float = -math.inf) -> float | None:
        wanted = Text("a number", "一个数") if least == -math.inf else Text(f"{least} or more", f"不小于 {least} 的数")
        value = self.get(key, wanted, lambda value: is_number(value) and value >= least)
        return None if value is None else float(value)

    def numbers(self, key: str, most: int) -> list[float]:
        return list(map(float, self.items(key, NUMBERS.format(most=most), is_number, most)))

    def whole(self, key: str, least: int, most: int) -> int | None:
        wanted = Text(f"a whole number from {least} to {most}", f" {least} 到 {most} 的整数")
        value: int | None = self.get(key, wanted, lambda value: type(value) is int and least <= value <= most)
        return value

    def flag(self, key: str) -> bool:
        return bool(self.get(key, Text("true or false", " true 或 false"), lambda value: isinstance(value, bool)))

    def string(self, key: str, most: int = 80) -> str:
        return self.get(key, _TEXT.format(most=most), lambda value: is_text(value, most)) or ""

    def identifier(self, taken: Collection[str]) -> str:
        """The key `id`, which is none of those `taken`, in any letter case."""
        self.need("id")
        name: str = self.get("id", _AN_ID, lambda value: isinstance(value, str) and bool(_ID.fullmatch(value)))
        if name.lower() in map(str.lower, taken):
            raise self.fault("id", TAKEN.format(symbol=name))
        return name

    def option(self, key: str, options: Collection[object]) -> Any:
        """One of `options`, in any letter case or by its Chinese name."""
        known = {repr(option): option for option in options}

        def spelt(value: object) -> str:
            word = option_words(value.strip().lower(), "en") if isinstance(value, str) else value
            return repr(word).removesuffix(".0")

        value = self.get(key, _ONE_OF.format(options=listing(known)), lambda value: spelt(value) in known)
        return known.get(spelt(value))

    def text(self, key: str, most: int = 80) -> Text:
        """Words for both languages, or a table with `en` and `zh`, of which either stands in for the other."""
        if not isinstance(self.values.get(key), dict):
            return Text(self.string(key, most), self.string(key, most))
        both = self.section(key, ("en", "zh"))
        en, zh = both.string("en", most), both.string("zh", most)
        return Text(en or zh, zh or en)

    def parsed(self, key: str, text: str = "", functions: Mapping[str, tuple[int, int]] | None = None) -> Formula:
        """The formula under a key, or the one `text` of a list there. It may call further `functions`."""
        self.need(key)
        text = text or self.string(key, LONGEST_FORMULA)
        try:
            return Formula.of(ParsedText(text, functions).tree) if functions else parse(text)
        except InputError as error:
            raise self.fault(key, _BAD_FORMULA.format(why=error.message)) from None

    def formula(self, key: str, needed: Collection[str], allowed: Collection[str], text: str = "") -> Formula:
        return self.checked(key, self.parsed(key, text), needed, allowed)

    def checked(self, key: str, formula: Formula, needed: Collection[str], allowed: Collection[str]) -> Formula:
        """A formula that uses some of the `needed` symbols, if there are any, and otherwise only those `allowed`."""
        known = dict.fromkeys([*needed, *allowed])
        for symbol in formula.names:
            if symbol not in known:
                raise self.fault(key, _STRANGER.format(symbol=symbol, known=listing(known, most=30)))
        if needed and not set(needed) & set(formula.names):
            raise self.fault(key, NEEDS_ONE.format(known=listing(needed)))
        return formula

    def section(self, key: str, keys: Collection[str]) -> "Section":
        values = self.get(key, Text("a table", "一个表"), lambda value: isinstance(value, dict))
        return Section(values or {}, self.source, f"{self.place}{key}.").only(keys)

    def sections(self, key: str, keys: Collection[str] | None, most: int) -> list["Section"]:
        """With no `keys`, they are left to be checked later."""
        wanted = Text(f"a list of at most {most} tables", f"最多 {most} 个表组成的列表")
        tables = self.items(key, wanted, lambda item: isinstance(item, dict), most)
        sections = (Section(table, self.source, f"{self.place}{key}[{n}].") for n, table in enumerate(tables, 1))
        return [section.only(keys or section.values) for section in sections]

    def items(self, key: str, wanted: Text, fits: Callable[[Any], bool], most: int) -> list[Any]:
        def all_fit(value: object) -> bool:
            return isinstance(value, list) and len(value) <= most and all(map(fits, value))

        return self.get(key, wanted, all_fit) or []
