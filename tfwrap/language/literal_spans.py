"""Where a file holds text that may be a secret: strings, heredocs, numbers and comments.

Names are not among them: those of blocks and arguments, a block's labels, and JSON's keys.
"""

import re
from collections.abc import Iterator

from tfwrap.language.blocks import File
from tfwrap.language.lexicon import HEREDOC_TEXT, NAME, NOT_AN_OPENING, QUOTED, QUOTED_TEXT, heredoc_end
from tfwrap.language.syntax import Span

_IN_CODE = re.compile(
    rb"(?P<header>^[ \t]*+%(name)s(?:[ \t]*+(?:\"[^\"$%%\\\n]*+\"|%(name)s))++(?=[ \t]*+\{))"
    rb"|%(name)s"
    rb"|(?P<number>\d[\w.]*+)"
    rb"|(?:#|//)[ \t]*+(?P<comment>[^\r\n]*+)"
    rb"|/\*(?P<long_comment>.*?)(?:\*/|\Z)"
    rb"|<<-?(?P<heredoc>%(name)s)"
    rb'|["{}]' % {b"name": NAME},
    re.S | re.M,
)
_IN_QUOTES = re.compile(QUOTED_TEXT, re.S)
_IN_BARE_TEMPLATE = re.compile(rb"(?:[^$%]++|" + NOT_AN_OPENING + rb")*+")
_IN_HEREDOC_LINE = re.compile(HEREDOC_TEXT)
_IN_JSON = re.compile(QUOTED + rb"(?P<colon>\s*+:)?|(?P<number>\d[\w.+-]*+)", re.S)
_BRACE = b"}"
_QUOTE = b'"'
_BARE_TEMPLATE = b""


def literal_spans(file: File) -> list[Span]:
    """Return the span of each literal and comment, in order. A string's quotes are not part of its span."""
    found = _in_json(file.source) if file.is_json else _in_native(file.source, [_BRACE])
    return [(start, end) for start, end in found if start < end]


def _in_native(source: bytes, awaited: list[bytes]) -> Iterator[Span]:
    """Yield the literals. `awaited` holds the closer of each open thing, innermost last: a heredoc's marker."""
    at = 0
    while at < len(source):
        if awaited[-1] == _BRACE:
            token = _IN_CODE.search(source, at)
            if token is None:
                return
            at = token.end()
            if token.lastgroup in ("number", "comment", "long_comment"):
                yield token.span(token.lastgroup)
            elif token.lastgroup == "heredoc":
                awaited.append(token.group("heredoc"))
            elif token.group() in (b"{", _QUOTE):
                awaited.append(_QUOTE if token.group() == _QUOTE else _BRACE)
            elif token.group() == _BRACE and len(awaited) > 1:
                awaited.pop()
        else:
            end = _text_end(source, at, awaited[-1])
            yield at, end
            at = _past_text(source, end, awaited)


def _text_end(source: bytes, at: int, closer: bytes) -> int:
    pattern = {_QUOTE: _IN_QUOTES, _BARE_TEMPLATE: _IN_BARE_TEMPLATE}.get(closer, _IN_HEREDOC_LINE)
    text = pattern.match(source, at)
    return text.end() if text else at


def _past_text(source: bytes, at: int, awaited: list[bytes]) -> int:
    """Steps over what ended a run of text."""
    if source.startswith((b"${", b"%{"), at):
        awaited.append(_BRACE)
        return at + len(b"${")
    if source.startswith(b"\n", at) and awaited[-1] not in (_QUOTE, _BARE_TEMPLATE):
        if end := heredoc_end(source, at + 1, awaited[-1]):
            awaited.pop()
            return end
    elif source.startswith(_QUOTE, at):
        awaited.pop()
    return at + 1


def _in_json(source: bytes) -> Iterator[Span]:
    from tfwrap.language.json_syntax import unescaped

    for token in _IN_JSON.finditer(source):
        if token.group("number"):
            yield token.span()
        elif token.group("colon"):
            continue
        elif b"{" not in token.group():
            yield token.start() + 1, token.end() - 1
        else:
            template, offsets = unescaped(token.group().decode("latin-1"), token.start())
            for start, end in _in_native(template, [_BARE_TEMPLATE]):
                yield offsets[start], offsets[end]
