"""Making other people's text safe to show."""

import os
import re

from tfwrap.base.secrets import SECRET_NAME
from tfwrap.base.world import World


def printable(text: str) -> str:
    """One line, with nothing that a terminal or a CI log would act on."""
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable():
        return character
    if character == "\t":
        return " "
    return ascii(character).strip("'")


def without_credentials(text: str) -> str:
    text = re.sub(r'(?<=://)(?:\S*|[^"]*)@|^[^\s/:@]+:[^\s/]\S*@', "", text)
    return re.sub(rf'([?&][\w-]*(?:{SECRET_NAME})[\w-]*=)[^&\s"]+', r"\1...", text, flags=re.I)


def series(items: list[str], joiner: str = "and") -> str:
    return f" {joiner} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def wants_colour(world: World, descriptor: int) -> bool:
    return os.isatty(descriptor) and not world.env("NO_COLOR") and world.env("TERM") != "dumb"


def paint(text: str, style: str, colour: bool) -> str:
    codes = {"error": "1;31", "warning": "1;33", "note": "1;36", "frame": "34"}
    return f"\x1b[{codes[style]}m{text}\x1b[0m" if colour else text
