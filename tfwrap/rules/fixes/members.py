"""Adding, renaming and removing the arguments of a block, the members of an object and the items of a list."""

import re

from tfwrap.language.blocks import Argument, Block
from tfwrap.language.edits import BOM, Edit, indentation, line_end, line_start, newline_near, one_step_in
from tfwrap.language.lexicon import COMMENT
from tfwrap.rules.fixes.site import NoFix

_REST_OF_LINE = re.compile(rb"[ \t]*(?P<comma>,?)[ \t]*(?P<comment>" + COMMENT + rb")?[ \t]*(?:\r?\n|\Z)")
_COMMA_AFTER = re.compile(rb"[ \t]*,[ \t]*")
_BLANK_LINE = re.compile(rb"[ \t]*\r?\n")


def rest_of_own_line(source: bytes, start: int, end: int) -> re.Match[bytes] | None:
    """What follows a span, if no other code shares its lines."""
    if source[line_start(source, start) : start].strip():
        return None
    return _REST_OF_LINE.match(source, end)


def removal(source: bytes, start: int, end: int) -> Edit:
    """Return the edit that removes a span. A comment after it stays, on a line of its own."""
    rest = rest_of_own_line(source, start, end)
    if rest is None:
        return _removal_within_a_line(source, start, end)
    if rest["comment"]:
        return Edit(start, rest.start("comment"), b"")
    return _removal_of_lines(source, line_start(source, start), rest.end())


def _removal_of_lines(source: bytes, start: int, end: int) -> Edit:
    """Remove whole lines, and leave no blank line doubled, or at either end of a block or a file."""
    above_start = line_start(source, start - 1) if start else 0
    above = source[above_start:start].removeprefix(BOM).strip()
    at_the_top = not source[:start].removeprefix(BOM)
    blank_below = _BLANK_LINE.match(source, end)
    if blank_below and (not above or above.endswith((b"{", b"["))):
        return Edit(start, blank_below.end(), b"")
    is_last = source[end : line_end(source, end)].strip() in (b"", b"}") and not blank_below
    if is_last and not above and not at_the_top:
        return Edit(above_start, end, b"")
    return Edit(start, end, b"")


def _removal_within_a_line(source: bytes, start: int, end: int) -> Edit:
    comma = _COMMA_AFTER.match(source, end)
    if comma:
        return Edit(start, comma.end(), b"")
    before = source[line_start(source, start) : start]
    gap_start = start - (len(before) - len(before.rstrip(b" \t")))
    if source[gap_start - 1 : gap_start] == b",":
        return Edit(gap_start - 1, end, b"")
    after = source[end : line_end(source, end)]
    return Edit(gap_start, end + len(after) - len(after.lstrip(b" \t")), b"")


def renaming(source: bytes, argument: Argument, new_name: str) -> Edit:
    """Return the edit that renames an argument, whose name may be quoted in an object."""
    if new_name in argument.block.arguments:
        raise NoFix(f"`{new_name}` is set there too")
    start = source.index(argument.name.encode(), argument.start)
    return Edit(start, start + len(argument.name.encode()), new_name.encode())


def setting(source: bytes, block: Block, name: str, value: bytes) -> list[Edit]:
    """Gives a block an argument, after its last one, or a new value for one that it has."""
    existing = block.arguments.get(name)
    if existing and existing.block.file is not block.file:
        raise NoFix(f"an override file sets `{name}`")
    if existing:
        return [Edit(existing.value_start, existing.end, value)]
    newline = newline_near(source, block.start)
    outer = indentation(source, block.start)
    line = name.encode() + b" = " + value + newline
    own = [each for each in block.arguments.values() if each.block.file is block.file]
    last = max(own, key=lambda each: each.end, default=None)
    closing = block.end - 1
    if b"\n" not in source[block.start : block.end]:
        inner = one_step_in(outer)
        opening = source.rindex(b"{", block.start, last.start if last else closing) + 1
        held = source[opening:closing].strip()
        kept = inner + held + newline if held else b""
        return [Edit(opening, closing, newline + kept + inner + line + outer)]
    if last:
        after_last = line_end(source, last.end)
        return [Edit(after_last, after_last, indentation(source, last.start) + line)]
    before_closing = line_start(source, closing)
    return [Edit(before_closing, before_closing, one_step_in(outer) + line)]
