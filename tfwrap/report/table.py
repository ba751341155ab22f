"""Tables, for a terminal and for Markdown."""

import re
from collections.abc import Sequence

from tfwrap.base.text import printable

Rows = Sequence[Sequence[str]]


def plain(rows: Rows) -> str:
    """Never wrapped or cut, so that grep and cut work on it."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)


def markdown(rows: Rows) -> str:
    lines = [[escaped(cell) for cell in row] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in (lines[0], ["---"] * len(lines[0]), *lines[1:]))


def escaped(text: str) -> str:
    """Also keeps a name from mentioning someone, or linking an issue, in a pull request."""
    return re.sub(r"[@#](?=\w)", r"\g<0>&#8203;", re.sub(r"[\\`*_\[\]<>|~&$!]", r"\\\g<0>", printable(text)))
