"""Needles: text that must be present for a pattern to match, so that most expressions need never be parsed."""

from bisect import bisect_left
from collections.abc import Iterator

from tfwrap.language.blocks import ESCAPED_ASCII, Argument, File
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import NodeKind
from tfwrap.language.tree import Configuration
from tfwrap.rules.rule import Table, listed

_BY_NODE = {
    NodeKind.CONDITIONAL: [b"?", b"%{"],
    NodeKind.SPLAT: [b"*"],
    NodeKind.FOR: [b"for"],
    NodeKind.CALL: [b"("],
    NodeKind.TEMPLATE: [b"{", b"<<"],
}
_WRITTEN_OUT = {NodeKind.LITERAL, NodeKind.TEMPLATE, NodeKind.TUPLE, NodeKind.OBJECT}
_MAY_STAND_FOR_A_VALUE = (b"local", b"var", b"module", b"true", b"false", b"null")
_SIGNS_OF_COMPUTING = (b"local", b"var", b"module", b"workspace", b"env", b"(", b"{", b"?", b"\\")
_NAME_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_AFTER_FUNCTION_NAME = b"(/#\\"  # its arguments, a comment, or in JSON an escaped line break
_MAX_GAP = 40  # between a function's name and its arguments


def own_needles(pattern: Table) -> list[bytes] | None:
    """One of these is in the text of whatever matches as written. None if there is no telling."""
    for key in ("call", "operator", "refers_to"):
        if key in pattern:
            needles = [_longest_word(name) for name in listed(pattern[key])]
            return needles if all(needles) else None
    if "any" in pattern:
        choices = [own_needles(choice) for choice in pattern["any"]]
    elif "node" in pattern:
        choices = [_BY_NODE.get(kind) for kind in listed(pattern["node"])]
    else:
        return None
    needles = []
    for choice in choices:
        if choice is None:
            return None
        needles += choice
    return needles


def _longest_word(pattern: str) -> bytes:
    """Return the longest name in a reference pattern. Space may stand around its dots, so only a name is certain."""
    words = pattern.replace("*", ".").replace("?", ".").split(".")
    return max(words, key=len).encode()


def may_hold(text: bytes, needles: list[bytes]) -> bool:
    return any(needle in text for needle in needles) or ESCAPED_ASCII.search(text) is not None


def could_be(pattern: Table, text: bytes) -> bool:
    """False if an expression with this text plainly does not match."""
    if ESCAPED_ASCII.search(text):
        return True
    if pattern.get("direct") and not _has_own_needles(pattern, text):
        return False
    if not _may_equal(pattern, text) or not _may_equal(pattern.get("any_arg", {}), text):
        return False
    if "node" not in pattern or not _WRITTEN_OUT.issuperset(listed(pattern["node"])):
        return True
    is_call_or_name = text[:1].isalpha() and b"?" not in text
    return not is_call_or_name or text.startswith(_MAY_STAND_FOR_A_VALUE)


def _may_equal(pattern: Table, text: bytes) -> bool:
    """Whether the text could give the wanted string: it has it written out, or computes or looks something up."""
    wanted = pattern.get("equals")
    if not isinstance(wanted, str) or not wanted.isascii():
        return True
    return any(sign in text for sign in (wanted.encode(), *_SIGNS_OF_COMPUTING))


def _has_own_needles(pattern: Table, text: bytes) -> bool:
    needles = own_needles(pattern)
    if needles is not None and not any(needle in text for needle in needles):
        return False
    parts = [*pattern.get("args", ()), *listed(pattern.get("any_arg", ()))]
    return all(_has_own_needles(part, text) for part in parts if part.get("direct"))


def possible(pattern: Table, config: Configuration) -> bool:
    """False if the configuration nowhere has the text that this pattern needs."""
    needles = own_needles(pattern)
    if needles is not None and not any(map(config.mentions, needles)):
        return False
    for mark in ("sensitive", "ephemeral"):
        if pattern.get(mark) and not config.uses_mark(mark):
            return False
    if "any" in pattern and not any(possible(choice, config) for choice in pattern["any"]):
        return False
    for key in ("args", "any_arg", "contains"):
        if key in pattern and not all(possible(inner, config) for inner in listed(pattern[key])):
            return False
    return True


def arguments_with(folder: Folder, needles: list[bytes], *, called: bool) -> Iterator[Argument]:
    """The arguments whose text has a needle, which if `called` must be the whole name of a function."""
    present = [needle for needle in needles if folder.mentions(needle)]
    if not present:
        return
    offsets = {file: _offsets(file, present, called) for file in folder.files}
    if not any(offsets.values()):
        return

    def has_needle(file: File, start: int, end: int) -> bool:
        found = offsets[file]
        first = bisect_left(found, start)
        return first < len(found) and found[first] < end

    pending = [block for block in reversed(folder.blocks) if block.overrides or offsets[block.file]]
    if called:  # a variable has no call outside its validations: `list(string)` only looks like one
        pending = [block for block in pending if block.type != "variable" or block.blocks]
    while pending:
        block = pending.pop()
        if not block.overrides and not has_needle(block.file, block.start, block.end):
            continue
        for argument in block.arguments.values():
            if has_needle(argument.block.file, argument.value_start, argument.end):
                yield argument
        pending += reversed(block.blocks)


def _offsets(file: File, needles: list[bytes], called: bool) -> list[int]:
    source = file.source
    found = list(file.escapes)
    for needle in needles:
        start = source.find(needle)
        while start >= 0:
            end = start + len(needle)
            if not called or _is_function_name(source, start, end):
                found.append(start)
            start = source.find(needle, end)
    return sorted(found)


def _is_function_name(source: bytes, start: int, end: int) -> bool:
    follows_escape = source[start - 2 : start - 1] == b"\\"  # as in JSON's "\nlist("
    if source[start - 1] in _NAME_BYTES and not follows_escape:
        return False
    return source[end : end + _MAX_GAP].lstrip()[:1] in _AFTER_FUNCTION_NAME
