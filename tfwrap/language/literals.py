"""The values of numbers and strings as they are written."""

import re

_ESCAPE = r"""\\(?:u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|([nrt"\\]))"""
_ESCAPED_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}
_MAX_DIGITS = 150  # the binary holds 512 bits


def number(text: str) -> int | float:
    if text.removeprefix("-").isdigit() and len(text) < _MAX_DIGITS:
        return int(text)
    if "x" in text:
        return float.fromhex(text)
    return float(text)


def without_template_escapes(text: str) -> str:
    return text.replace("$${", "${").replace("%%{", "%{")


def unescape(text: str) -> str:
    """The value of a quoted string's literal text."""
    text = without_template_escapes(text)
    if "\\" not in text:
        return text
    return re.sub(_ESCAPE, _escaped_character, text)


def _escaped_character(match: re.Match[str]) -> str:
    short_code, long_code, letter = match.groups()
    if letter:
        return _ESCAPED_LETTERS.get(letter, letter)
    return chr(int(short_code or long_code, 16))
