"""Moving code to another depth. Text is held as lines with no indentation of their own, and indented when placed."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfwrap.language.blocks import Block
from tfwrap.language.edits import Edit, apply_edits, indentation, line_start, newline_near, one_step_in
from tfwrap.language.hcl_outline import nested_end
from tfwrap.language.lexicon import COMMENT, LINE_COMMENT, QUOTED
from tfwrap.language.syntax import Broken
from tfwrap.rules.fixes import members
from tfwrap.rules.fixes.site import NoFix

_TOKEN = re.compile(COMMENT + rb'|(?P<text>"|<<)|(?P<newline>\r?\n)', re.S)
_HEADER_TOKEN = re.compile(COMMENT + rb"|" + QUOTED + rb"|(?P<brace>\{)", re.S)
_COMMENT_LINE = re.compile(rb"[ \t]*" + LINE_COMMENT)


class SourceLine(NamedTuple):
    """A line as `fmt` sees it. A heredoc's body is part of the line that starts it, so it is never indented."""

    depth: int
    text: bytes


def deeper(lines: Iterable[SourceLine], steps: int = 1) -> list[SourceLine]:
    return [line._replace(depth=line.depth + steps) for line in lines]


def enclosed(opening: bytes, lines: Iterable[SourceLine], closing: bytes) -> list[SourceLine]:
    return [SourceLine(0, opening), *deeper(lines), SourceLine(0, closing)]


def lines_of(text: bytes, indent: bytes) -> list[SourceLine]:
    """Split code into lines, and take away the indentation that it had."""
    try:
        return [SourceLine(0, line.removeprefix(indent) if line.strip() else b"") for line in _split(text)]
    except Broken:
        raise NoFix("a heredoc would no longer end on a line of its own") from None


def _split(text: bytes) -> Iterator[bytes]:
    start = position = 0
    while token := _TOKEN.search(text, position):
        position = nested_end(text, token.start()) if token["text"] else token.end()
        if token["newline"]:
            yield text[start : token.start()]
            start = position
    yield text[start:]


def placed(lines: list[SourceLine], source: bytes, offset: int) -> bytes:
    """Return the text of lines that start at an offset, indented as the line there is."""
    indent = indentation(source, offset)
    step = one_step_in(indent).removeprefix(indent)
    texts = [indent + step * line.depth + line.text if line.text else b"" for line in lines]
    return newline_near(source, offset).join(texts).removeprefix(indent)


def opening_brace(block: Block) -> int:
    source = block.file.source
    return next(token.start() for token in _HEADER_TOKEN.finditer(source, block.start) if token["brace"])


def edited(source: bytes, start: int, end: int, edits: Iterable[Edit]) -> bytes:
    """Return a span's text, with those of the edits that lie inside it."""
    inside = [edit for edit in edits if start <= edit.start and edit.end <= end]
    return apply_edits(source[start:end], [Edit(edit.start - start, edit.end - start, edit.text) for edit in inside])


def body_of(block: Block, edits: Iterable[Edit] = ()) -> list[SourceLine]:
    """Return the lines between a block's braces."""
    source = block.file.source
    text = edited(source, opening_brace(block) + 1, block.end - 1, edits)
    first, *others = lines_of(text, one_step_in(indentation(source, block.start)))
    lines = [SourceLine(0, first.text.lstrip()), *others]
    while lines and not lines[0].text:
        lines.pop(0)
    while lines and not lines[-1].text:
        lines.pop()
    return [*lines[:-1], SourceLine(0, lines[-1].text.rstrip(b" \t"))] if lines else []


def content_of(block: Block) -> Block:
    """Return the block that holds the arguments: the `content` of a `dynamic` block, or else the block itself."""
    if block.type != "dynamic":
        return block
    if len(block.children("content")) != 1 or "for_each" not in block.arguments or "labels" in block.arguments:
        raise NoFix("the `dynamic` block is not written in the usual form")
    return block.children("content")[0]


def require_own_lines(source: bytes, start: int, end: int) -> None:
    if not members.rest_of_own_line(source, start, end):
        raise NoFix("it shares a line with other code")


def refuse_to_lose_a_comment(source: bytes, start: int, end: int) -> None:
    if re.search(rb"#|//|/\*", source[start:end]):
        raise NoFix("a comment there would be lost")


def start_of_comments_above(source: bytes, offset: int) -> int:
    """Return the start of the comment lines directly above a line, or else of that line."""
    start = line_start(source, offset)
    while start and _COMMENT_LINE.match(source, line_start(source, start - 1)):
        start = line_start(source, start - 1)
    return start
