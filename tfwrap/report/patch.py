"""A patch for `git apply` or `patch -p1`, with line endings as in the file."""

from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

_NO_NEWLINE = b"\n\\ No newline at end of file\n"


class _AnchoredMatcher(SequenceMatcher[bytes]):
    """Compares only what lies between the anchors, as difflib alone takes time that grows with changes times lines."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks = [Match(0, 0, 0)]
        old_start = new_start = 0
        for old_end, new_end in _anchors(self._old, self._new):
            between = SequenceMatcher(None, self._old[old_start:old_end], self._new[new_start:new_end])
            for old_at, new_at, size in between.get_matching_blocks()[:-1]:
                _join(blocks, Match(old_start + old_at, new_start + new_at, size))
            old_start, new_start = old_end, new_end
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _anchors(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int]]:
    """Yield, in order, the positions of lines that each side has once, and then the ends of both."""
    in_old, in_new = Counter(old), Counter(new)
    new_positions = {line: position for position, line in enumerate(new)}
    last = -1
    for position, line in enumerate(old):
        if in_old[line] == in_new[line] == 1 and new_positions[line] > last:
            last = new_positions[line]
            yield position, last
    yield len(old), len(new)


def _join(blocks: list[Match], block: Match) -> None:
    last = blocks[-1]
    if (last.a + last.size, last.b + last.size) == (block.a, block.b):
        blocks[-1] = last._replace(size=last.size + block.size)
    else:
        blocks.append(block)


def patch(name: bytes, before: bytes, after: bytes) -> bytes:
    old, new = _lines(before), _lines(after)
    lines = [b"--- a/%s\n" % name, b"+++ b/%s\n" % name]
    for hunk in _AnchoredMatcher(old, new).get_grouped_opcodes():
        _, old_first, _, new_first, _ = hunk[0]
        _, _, old_last, _, new_last = hunk[-1]
        lines.append(b"@@ -%s +%s @@\n" % (_range(old_first, old_last), _range(new_first, new_last)))
        for kind, old_start, old_end, new_start, new_end in hunk:
            if kind == "equal":
                lines += [b" " + line for line in old[old_start:old_end]]
            else:
                lines += [b"-" + line for line in old[old_start:old_end]]
                lines += [b"+" + line for line in new[new_start:new_end]]
    return b"".join(line if line.endswith(b"\n") else line + _NO_NEWLINE for line in lines)


def _range(start: int, end: int) -> bytes:
    """Write a hunk's first line and its length. An empty one names the line before it."""
    if end - start == 1:
        return b"%d" % end
    return b"%d,%d" % (min(start + 1, end), end - start)


def _lines(content: bytes) -> list[bytes]:
    *whole, last = content.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])
