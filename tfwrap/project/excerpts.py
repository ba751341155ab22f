"""The line of source that a finding shows. It goes to logs, so it holds no literal but the one it is about."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tfwrap.base.secrets import is_secret_name
from tfwrap.base.text import printable, without_credentials
from tfwrap.language.blocks import File, Place
from tfwrap.language.literal_spans import literal_spans
from tfwrap.language.syntax import Span
from tfwrap.rules.rule import Hit

_WIDTH = 110
_WINDOW_BYTES = 8 * _WIDTH  # on each side; generated JSON may be one line
_LEFT_OUT = "..."

_literal_spans = lru_cache(maxsize=16)(literal_spans)


class Excerpt(NamedTuple):
    text: str
    caret: int  # where in the text the place is


def quotable(hit: Hit) -> Span | None:
    """The literal that a hit is about, unless where it stands suggests a secret."""
    if hit.quoted is None:
        return None
    if hit.argument:
        is_default = hit.argument.block.type == "variable" and hit.argument.name == "default"
        if is_default or is_secret_name(hit.argument.name):
            return None
    return hit.quoted.span


def excerpt(place: Place, shown: Span | None = None) -> Excerpt:
    file, offset = place
    if file.broken_at is not None:
        return Excerpt("", 0)  # there is no telling what is a literal in it
    line_start = file.source.rfind(b"\n", 0, offset) + 1
    rest_of_line, _, _ = file.source[offset : offset + _WINDOW_BYTES].partition(b"\n")
    after = _masked(file, offset, offset + len(rest_of_line), shown)
    before = _LEFT_OUT
    if offset - line_start <= _WINDOW_BYTES:
        before = _masked(file, line_start, offset, shown)
    if len(before) > _WIDTH // 2 and len(before + after) > _WIDTH:
        before = _LEFT_OUT
    text = before + after
    if len(text) > _WIDTH:
        text = text[:_WIDTH] + _LEFT_OUT
    return Excerpt(text.rstrip(), len(before))


def _masked(file: File, start: int, end: int, shown: Span | None) -> str:
    text = ""
    at = start
    for literal_start, literal_end in _literals_between(file, start, end):
        text += _decoded(file.source[at:literal_start])
        if shown and shown[0] <= literal_start and literal_end <= shown[1]:
            text += without_credentials(_decoded(file.source[literal_start:literal_end]))
        else:
            text += _LEFT_OUT
        at = literal_end
    return printable(text + _decoded(file.source[at:end]))


def _literals_between(file: File, start: int, end: int) -> Iterator[Span]:
    spans = _literal_spans(file)
    first = max(bisect_left(spans, (start, start)) - 1, 0)
    last = bisect_left(spans, (end, end))
    for literal_start, literal_end in spans[first:last]:
        if literal_end > start:
            yield max(literal_start, start), literal_end


def _decoded(source: bytes) -> str:
    return source.decode("utf-8-sig", errors="replace").replace("\r", "")
