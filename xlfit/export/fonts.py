"""Fonts that can draw every character of a plot. matplotlib's own has no Chinese."""

from collections.abc import Iterator
from contextlib import suppress

from matplotlib import font_manager

from xlfit.errors import InputError
from xlfit.text import Text

# matplotlib's own, and then the Chinese fonts of Windows, macOS and Linux.
_PREFERRED = (
    "DejaVu Sans",
    "Microsoft YaHei",
    "SimHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Heiti SC",
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "WenQuanYi Micro Hei",
    "Noto Sans CJK JP",
)

_MISSING = Text(
    "The plot was not drawn, because no font on this computer has the characters {characters}. "
    "For Chinese, install the font Noto Sans CJK SC (on Debian and Ubuntu, the package fonts-noto-cjk).",
    "未能绘图：本机没有任何字体含有字符 {characters}。"
    "如需中文，请安装字体 Noto Sans CJK SC（Debian 和 Ubuntu 上为 fonts-noto-cjk 软件包）。",
)


def families_for(text: str) -> list[str]:
    """Font families that together have every character of the text. Raises InputError if there are none."""
    missing = {character for character in text if not character.isspace()}
    families = []
    for family in _installed_families():
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        if drawn := {character for character in missing if font.get_char_index(ord(character))}:
            families.append(family)
            missing -= drawn
        if not missing:
            return families
    raise InputError(_MISSING.format(characters=" ".join(sorted(missing)[:8])))


def _installed_families() -> Iterator[str]:
    """The preferred families first. matplotlib's list is made once, so fonts installed since are added to it."""
    manager = font_manager.fontManager
    yield from (family for family in _PREFERRED if family in manager.get_font_names())
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):  # a font that cannot be read, such as a bitmap one
            manager.addfont(path)
    # "Last Resort" has a box for every character.
    usable = {font.name for font in manager.ttflist if font.style == "normal" and "Last Resort" not in font.name}
    yield from sorted(usable, key=lambda family: (family not in _PREFERRED, family))
