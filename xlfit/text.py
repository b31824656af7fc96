"""A message in English and Chinese, and a user's own text made safe to show in one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Lang = Literal["en", "zh"]
LANGS: tuple[Lang, ...] = ("en", "zh")
# Control characters, marks that reverse the direction of writing, and what XML cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Text:
    """The same words in both languages; `text["zh"]` picks one."""

    en: str
    zh: str

    def __getitem__(self, lang: Lang) -> str:
        return self.zh if lang == "zh" else self.en

    def __str__(self) -> str:
        return self.en

    def format(self, **values: object) -> "Text":
        """Fill the `{placeholders}`. A value that is itself a Text goes in in the matching language."""
        en, zh = ({k: v[lang] if isinstance(v, Text) else v for k, v in values.items()} for lang in LANGS)
        return Text(self.en.format_map(en), self.zh.format_map(zh))


NO_NAME = Text("", "")
ABOUT = Text("{what}: {words}", "{what}：{words}")


def sentences(texts: Iterable[Text]) -> Text:
    """Run whole sentences together. Empty ones are passed over."""
    parts = [text for text in texts if text.en]
    return Text(" ".join(part.en for part in parts), "".join(part.zh for part in parts))


def listing(items: Iterable[object], most: int = 12) -> Text:
    """Items as a list in a sentence, cut short after `most`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = ["…"]
    return Text(", ".join(words), "、".join(words))


def printable(text: str) -> str:
    """One line, with U+FFFD for each character that could steer a terminal or spoil a workbook."""
    return _UNSAFE.sub(lambda match: " " if match[0] in "\t\r\n" else "\ufffd", text)
