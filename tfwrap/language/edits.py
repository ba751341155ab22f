"""Changes to a file's bytes, and the lines around them."""

from collections.abc import Iterable
from typing import NamedTuple

BOM = b"\xef\xbb\xbf"


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes


def apply_edits(source: bytes, edits: Iterable[Edit]) -> bytes:
    """Return the bytes with the edits made. They must not overlap."""
    pieces = []
    position = 0
    for edit in sorted(edits):
        pieces += [source[position : edit.start], edit.text]
        position = edit.end
    return b"".join([*pieces, source[position:]])


def line_start(source: bytes, offset: int) -> int:
    """Return where the line at an offset starts. The first starts after any BOM."""
    start = source.rfind(b"\n", 0, offset) + 1
    if start == 0 and source.startswith(BOM) and offset >= len(BOM):
        return len(BOM)
    return start


def line_end(source: bytes, offset: int) -> int:
    """Return the offset just past the line's newline, or the end of the file."""
    return source.find(b"\n", offset) + 1 or len(source)


def indentation(source: bytes, offset: int) -> bytes:
    line = source[line_start(source, offset) : line_end(source, offset)]
    return line[: len(line) - len(line.lstrip(b" \t"))]


def one_step_in(indent: bytes) -> bytes:
    return indent + (b"\t" if indent.endswith(b"\t") else b"  ")


def newline_near(source: bytes, offset: int) -> bytes:
    end = source.find(b"\n", offset)
    if end < 0:
        end = source.rfind(b"\n")
    return b"\r\n" if end > 0 and source[end - 1 : end] == b"\r" else b"\n"
