"""The values of numbers and strings as they are written."""

import re

MAX_DIGITS = 150  # a number is 512 bits in the binary, so up to here whole numbers are exact
_FLOAT_DIGITS = 15  # a float keeps this many
_NUMBER = r"([+-]?)([0-9]+)(?:\.([0-9]+))?(?:[eE]([+-]?[0-9]{1,4}))?"
_ESCAPE = r"""\\(?:u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|([nrt"\\]))"""
_ESCAPED_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}
KEYWORDS = {"true": True, "false": False, "null": None}


def number(text: str) -> int | float | None:
    """Parse a number. None if it is not one, or if Python would hold it differently from the binary."""
    if text.isdigit() and text.isascii() and len(text) <= MAX_DIGITS:
        return int(text)
    match = re.fullmatch(_NUMBER, text)
    if match is None:
        return None
    sign, whole, fraction, written_exponent = match.groups("")
    digits = (whole + fraction).lstrip("0")
    if not digits:
        return None if sign == "-" else 0  # the binary has a negative zero
    significant = digits.rstrip("0")
    exponent = int(written_exponent or 0) - len(fraction) + len(digits) - len(significant)
    if 0 <= exponent <= MAX_DIGITS - len(significant):
        return int(sign + significant + "0" * exponent)
    if -MAX_DIGITS < exponent < 0 and len(significant) <= _FLOAT_DIGITS:
        return float(text)
    return None


def normalized(text: str) -> str:
    """Return the text in Unicode's composed form, in which the binary keeps every string."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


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
