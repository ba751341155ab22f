"""Keeping an edited file as `terraform fmt` would leave it.

`fmt` lines up the `=` of neighbouring lines, and their trailing comments. A new or renamed argument can move both.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tfwrap.language.edits import BOM, Edit, apply_edits, line_start
from tfwrap.language.hcl_outline import nested_end
from tfwrap.language.lexicon import BLOCK_COMMENT, LINE_COMMENT

_TOKEN = re.compile(
    rb"(?P<comment>%s)|%s|[=!<>]=|=>|" % (LINE_COMMENT, BLOCK_COMMENT)
    + rb'(?P<text>"|<<)|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<equals>=)|(?P<newline>\n|\Z)',
    re.S,
)


class _Line(NamedTuple):
    """A line as `fmt` sees it, so a heredoc or a long comment is part of the line that starts it."""

    start: int
    end: int
    equals: int | None  # where its `=` is, if that takes part in lining up
    comment: int | None  # where its trailing comment is


Column = Callable[[_Line], int | None]


def keep_aligned(before: bytes, after: bytes) -> bytes:
    """Lines up again the runs of lines that an edit disturbed. A run that was ragged before is left so."""
    start, tail = _unchanged_ends(before, after)
    old_lines = list(_lines(before, start, len(before) - tail))
    ragged: set[bytes] = set()
    for column in (_equals, _comment):
        for run in _runs(old_lines, column):
            if _alignment(before, run, column):
                ragged.update(before[line.start : line.end] for line in run)
    for column in (_equals, _comment):
        new_lines = list(_lines(after, start, len(after) - tail))
        if not ragged <= {after[line.start : line.end] for line in new_lines}:
            break  # a ragged line was edited, and there is no telling which one it is now
        edits = []
        for run in _runs(new_lines, column):
            if not any(after[line.start : line.end] in ragged for line in run):
                edits += _alignment(after, run, column)
        after = apply_edits(after, edits)
    return after


def _unchanged_ends(before: bytes, after: bytes) -> tuple[int, int]:
    """Where to start reading, and how many bytes at the end need no reading."""
    start = len(BOM) if before.startswith(BOM) else 0
    same = 0
    for old, new in zip(reversed(before.split(b"\n")), reversed(after.split(b"\n")), strict=False):
        if old != new:
            break
        same += len(old) + 1
    # A blank line ends every run.
    blank = re.search(rb"\n\r?\n", before[max(len(before) - same, 0) :])
    return start, max(same - blank.end(), 0) if blank else 0


def _equals(line: _Line) -> int | None:
    return line.equals


def _comment(line: _Line) -> int | None:
    return line.comment


def _runs(lines: list[_Line], column: Column) -> Iterator[list[_Line]]:
    run: list[_Line] = []
    for line in lines:
        if column(line) is not None:
            run.append(line)
        elif run:
            yield run
            run = []
    if run:
        yield run


def _alignment(source: bytes, run: list[_Line], column: Column) -> list[Edit]:
    """The edits that line a run up: none if it is so already."""
    leads = {}
    for line in run:
        offset = column(line) or 0
        leads[offset] = source[line.start : offset].rstrip(b" \t")
    widths = {offset: len(lead.decode(errors="replace")) for offset, lead in leads.items()}
    widest = max(widths.values())
    edits = []
    for line, (offset, lead) in zip(run, leads.items(), strict=True):
        gap_start = line.start + len(lead)
        gap = b" " * (widest - widths[offset] + 1)
        if source[gap_start:offset] != gap:
            edits.append(Edit(gap_start, offset, gap))
    return edits


def _lines(source: bytes, position: int, end: int) -> Iterator[_Line]:
    while position < end:
        line = _line_at(source, position)
        yield line
        position = line.end


def _line_at(source: bytes, start: int) -> _Line:
    equals = comment = None
    opened = 0  # brackets, since the `=`
    position = start
    while token := _TOKEN.search(source, position):
        position = token.end()
        if token["newline"] is not None:
            break
        if token["text"]:
            position = nested_end(source, token.start())
        elif token["comment"] and source[line_start(source, token.start()) : token.start()].strip():
            comment = token.start()
        elif token["equals"] and equals is None:
            equals = token.start()
        elif equals is not None and (token["open"] or token["close"]):
            opened += 1 if token["open"] else -1
    return _Line(start, position, equals if opened == 0 else None, comment)
