"""Text from a user's file, made safe to show."""

import re

# Control characters, marks that reverse the direction of writing, and what XML cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """One line, with U+FFFD for each character that could steer a terminal or spoil a workbook."""
    return _UNSAFE.sub(lambda match: " " if match[0] in "\t\r\n" else "\ufffd", text)
