"""Tables, for a terminal and for Markdown."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from tfwrap.base.text import printable

Rows = Sequence[Sequence[str]]
_GAP = "  "
_NARROWEST = 12


def plain(rows: Rows, width: int | None = None) -> str:
    """Lay the rows out as text. With a `width`, the widest columns are wrapped until the table fits."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    while width and sum(widths) + len(_GAP) * (len(widths) - 1) > width and max(widths) > _NARROWEST:
        widths[widths.index(max(widths))] -= 1
    lines = []
    for row in cells:
        wrapped = [_wrapped(cell, room) for cell, room in zip(row, widths, strict=True)]
        for pieces in zip_longest(*wrapped, fillvalue=""):
            lines.append(_GAP.join(map(str.ljust, pieces, widths)).rstrip())
    return "".join(f"{line}\n" for line in lines)


def _wrapped(cell: str, room: int) -> list[str]:
    if len(cell) <= room:
        return [cell]
    import textwrap

    return textwrap.wrap(cell, room)


def markdown(rows: Rows) -> str:
    lines = [[escaped(cell) for cell in row] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in (lines[0], ["---"] * len(lines[0]), *lines[1:]))


def escaped(text: str) -> str:
    """Escape Markdown, and keep a name from mentioning someone or linking an issue in a pull request."""
    return re.sub(r"[@#](?=\w)", r"\g<0>&#8203;", re.sub(r"[\\`*_\[\]<>|~&$!]", r"\\\g<0>", printable(text)))
