"""Text that must be present for a pattern to match, so that most expressions need never be parsed."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from tfwrap.language.blocks import Argument, Block, File
from tfwrap.language.folder import Folder
from tfwrap.language.tree import Configuration
from tfwrap.rules.rule import Table, listed

_BY_NODE = {"conditional": b"?", "splat": b"*", "for": b"for", "call": b"(", "template": b"{"}
_CALL = re.compile(rb"\w+\(")
_NAME_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")


def own_needles(pattern: Table) -> list[bytes] | None:
    """One of these is in the text of whatever matches as written. None if there is no telling."""
    for key in ("call", "operator", "refers_to"):
        if key in pattern:
            # Space may stand around the dots of a reference, so only one name of it is certain.
            longest = [max(re.split(r"[*?.]", name), key=len).encode() for name in listed(pattern[key])]
            return longest if all(longest) else None
    if "any" in pattern:
        each = [own_needles(choice) for choice in pattern["any"]]
        return None if None in each else [needle for needles in each for needle in needles or ()]
    kinds = listed(pattern.get("node", [None]))
    if all(kind in _BY_NODE for kind in kinds):
        return [_BY_NODE[kind] for kind in kinds] + ([b"%{"] if "conditional" in kinds else [])
    return None


def could_be(pattern: Table, text: bytes) -> bool:
    """False if this text is plainly a call, and the pattern is for something else."""
    kinds = listed(pattern.get("node", "call"))
    return not (set(kinds) <= {"literal", "template", "tuple", "object"} and b"?" not in text and _CALL.match(text))


def possible(pattern: Table, config: Configuration) -> bool:
    """False if the configuration nowhere has the text that this pattern needs."""
    needles = own_needles(pattern)
    if needles is not None and not any(map(config.mentions, needles)):
        return False
    if any(pattern.get(mark) and not config.mentions(mark.encode()) for mark in ("sensitive", "ephemeral")):
        return False
    if "any" in pattern and not any(possible(choice, config) for choice in pattern["any"]):
        return False
    inner = [item for key in ("args", "any_arg", "contains") for item in listed(pattern.get(key, []))]
    return all(possible(item, config) for item in inner)


def arguments_with(folder: Folder, needles: list[bytes], *, called: bool) -> Iterator[Argument]:
    """The arguments whose text has a needle, which if `called` must be the whole name of a function."""
    present = [needle for needle in needles if folder.mentions(needle)]
    if not present:
        return
    offsets = {file: _offsets(file, present, called) for file in folder.files}

    def has(file: File, start: int, end: int) -> bool:
        found = offsets[file]
        return bisect_right(found, start - 1) < bisect_right(found, end - 1)

    pending: list[Block] = folder.blocks[::-1]
    while pending:
        block = pending.pop()
        if block.overrides or has(block.file, block.start, block.end):
            yield from (each for each in block.arguments.values() if has(each.block.file, each.value_start, each.end))
            pending += block.blocks[::-1]


def _offsets(file: File, needles: list[bytes], called: bool) -> list[int]:
    source = file.source
    found = []
    for needle in needles:
        at = source.find(needle)
        while at >= 0:
            end = at + len(needle)
            if not called or (
                source[end : end + 40].lstrip()[:1] in b"(/\\"
                and (source[at - 1] not in _NAME_BYTES or source[at - 2 : at - 1] == b"\\" or source[at - 1] == 45)
            ):
                found.append(at)
            at = source.find(needle, end)
    return sorted(found)
