"""A finding's fix, as a report shows it."""

import re
from difflib import SequenceMatcher
from itertools import accumulate

from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.language.edits import Edit, line_end, line_start
from tfwrap.language.syntax import Span
from tfwrap.mending.limits import Limits
from tfwrap.project.findings import Replacement, Suggestion
from tfwrap.rules.context import Context
from tfwrap.rules.fixes.making import Fix, fixed_source
from tfwrap.rules.fixes.site import NoFix
from tfwrap.rules.rule import Finding

_PIECE = re.compile(rb"[\w\x80-\xff]+|[ \t]+|\r?\n|.", re.S)


def suggestion(
    limits: Limits, context: Context, finding: Finding, version: Version, *, edits: bool
) -> Suggestion | None:
    """Describe a finding's fix, if it has one.

    The `edits` hold text from the user's files, and cost a parse, so only a report that carries them asks.
    """
    try:
        fix = limits.permitted_fix(context, finding, version)
    except NoFix:
        return None
    if not edits:
        return Suggestion(fix.title, ())
    start, end = _part_to_read(fix)
    before = fix.file.source[start:end]
    shifted = tuple(Edit(edit.start - start, edit.end - start, edit.text) for edit in fix.edits)
    after = fixed_source(before, [fix._replace(edits=shifted)])
    if after is None:
        return None
    return Suggestion(fix.title, tuple(_replacements(context.world, fix, start, before, after)))


def _part_to_read(fix: Fix) -> Span:
    """Return the lines of the top-level block that holds a fix, or else the whole file.

    To parse the file for each of its findings would take time that grows with the square of its size.
    """
    source, block = fix.file.source, fix.finding.hit.block
    if block and block.top.file is fix.file:
        start, end = line_start(source, block.top.start), line_end(source, block.top.end)
        outer_lines = source[start : line_end(source, start)] + source[line_start(source, block.top.end) : end]
        # A comment on one of those may line up with a neighbour's.
        if start <= fix.start and fix.end <= end and b"#" not in outer_lines and b"/" not in outer_lines:
            return start, end
    return 0, len(source)


def _replacements(world: World, fix: Fix, offset: int, before: bytes, after: bytes) -> list[Replacement]:
    """Return the smallest replacements, so that a line which is only lined up again shows none of its value."""
    old_lines, new_lines = before.splitlines(keepends=True), after.splitlines(keepends=True)
    head = _shared_count(old_lines, new_lines)
    tail = _shared_count(old_lines[head:][::-1], new_lines[head:][::-1])
    old = _PIECE.findall(b"".join(old_lines[head : len(old_lines) - tail]))
    new = _PIECE.findall(b"".join(new_lines[head : len(new_lines) - tail]))
    offsets = list(accumulate(map(len, old), initial=offset + sum(map(len, old_lines[:head]))))
    path = world.shown(fix.file.path)
    found = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            text = b"".join(new[new_start:new_end]).decode(errors="replace")
            start, end = _position(fix, offsets[old_start]), _position(fix, offsets[old_end])
            found.append(Replacement(path, *start, *end, text))
    return found


def _shared_count(one: list[bytes], other: list[bytes]) -> int:
    count = 0
    for first, second in zip(one, other, strict=False):
        if first != second:
            break
        count += 1
    return count


def _position(fix: Fix, offset: int) -> tuple[int, int]:
    source = fix.file.source
    before = source[line_start(source, offset) : offset]
    return fix.file.line_at(offset), len(before.decode(errors="replace")) + 1
