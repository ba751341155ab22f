"""A root's provider lock after a move. The binary wrote each new entry, and the others keep every byte."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from tfwrap.language.edits import Edit, apply_edits, line_end, line_start, newline_near
from tfwrap.objects.provider_lock import LockedProvider, ProviderLock
from tfwrap.objects.provider_source import ProviderSource


class Platforms(NamedTuple):
    """Which platforms an entry's checksums serve."""

    unpacked: int  # the platforms on which it works with `-lockfile=readonly`
    has_archives: bool  # the registry's checksums, with which a plain `init` works on any platform

    def is_less_than(self, other: "Platforms") -> bool:
        return self.unpacked < other.unpacked or (other.has_archives and not self.has_archives)


def platforms_of(hashes: Collection[str]) -> Platforms:
    return Platforms(sum(each.startswith("h1:") for each in hashes), any(each.startswith("zh:") for each in hashes))


def with_hashes(entry: LockedProvider, hashes: Iterable[str]) -> bytes:
    """Return an entry's block with these checksums, laid out as the binary does it."""
    lines = "".join(f'    "{each}",\n' for each in sorted(set(hashes)))
    without = re.sub(rb"\s*hashes\s*=\s*\[[^]]*\]", b"", entry.text).removesuffix(b"}").rstrip()
    return without + f"\n  hashes = [\n{lines}  ]\n}}".encode()


def edited_lock(own: ProviderLock, blocks: Mapping[ProviderSource, bytes | None]) -> bytes:
    """Return the lock with these entries replaced, added in their sorted place, or for None removed."""
    content = own.file.source
    newline = newline_near(content, 0)
    edits = []
    added: dict[int, bytes] = {}
    for source, block in sorted(blocks.items(), key=lambda item: str(item[0])):
        text = (block or b"").replace(b"\r\n", b"\n").replace(b"\n", newline)
        entry = own.entries.get(source)
        if entry and block:
            edits.append(Edit(*entry.span, text))
        elif entry:
            edits.append(Edit(*_lines_of(content, entry), b""))
        elif following := next((each for each in own.entries.values() if str(each.source) > str(source)), None):
            start, _ = _lines_of(content, following)
            added[start] = added.get(start, b"") + newline + text + newline
        else:
            added[len(content)] = added.get(len(content), b"") + newline + text + newline
    return apply_edits(content, [*edits, *(Edit(offset, offset, text) for offset, text in added.items())])


def _lines_of(content: bytes, entry: LockedProvider) -> tuple[int, int]:
    """Return the span of an entry's lines, with the blank line before them."""
    start, end = line_start(content, entry.span[0]), line_end(content, entry.span[1])
    before = line_start(content, max(start - 1, 0))
    return start if content[before:start].strip() else before, end
