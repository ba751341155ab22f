"""Expressions in native syntax, parsed with tree-sitter."""

import re
from collections.abc import Sequence
from functools import cache

import tree_sitter
import tree_sitter_hcl

from tfwrap.language.hcl_expressions import Reader
from tfwrap.language.lexicon import HEREDOC
from tfwrap.language.syntax import Node, Opaque

_PREFIX = b"x="  # the grammar reads only whole files
# Valid forms that the grammar refuses. Each is replaced by text of the same length that it reads the same way.
_BARE_EXPONENT = rb"(?<![\w.])\d+[eE][+-]?\d+"  # 1e3
_BEFORE_COMPUTED_KEY = rb"(?<=\n)[ \t](?=[ \t]*\([^\n]*\)[ \t]*=[^=>])"  # after a name, `(key) =` looks like a call
_SPACED_SPLAT = rb"\.[ \t]+\*|\[[ \t]*\*[ \t]*\]"  # `. *` and `[ * ]`
_AS_LETTERS = bytes(byte if byte < 128 else ord("a") + byte % 26 for byte in range(256))  # for a heredoc's marker
_LONG_HEREDOC = rb"<<-?[\w\x80-\xff-]{200}"  # the grammar's scanner keeps open heredocs in a fixed buffer


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_hcl.language()))


def expression(text: bytes, at: int, bound: frozenset[str] = frozenset(), offsets: Sequence[int] | None = None) -> Node:
    """Parse an expression that stands at `at` in its file. If it was unescaped, `offsets` places each byte."""
    source = _PREFIX + text + b"\n"
    if offsets is None:
        offsets = range(at - len(_PREFIX), at + len(source))
    else:
        offsets = [*[at] * len(_PREFIX), *offsets, offsets[-1]]
    unread = Opaque((at, offsets[len(_PREFIX) + len(text)]))
    root = _parse(source)
    if root is None or root.has_error:
        return unread
    [body] = [child for child in root.children if child.type == "body"]
    items = [child for child in body.children if child.type != "comment"]
    if len(items) != 1:
        return unread
    value = [child for child in items[0].children if child.type == "expression"][-1]
    return Reader(source, offsets).read(value, bound, 0)


def is_refused(text: bytes) -> bool:
    """Whether the grammar refuses an expression. It refuses a few valid forms too, so this is no proof of an error."""
    root = _parse(_PREFIX + text + b"\n")
    return root is not None and root.has_error


def error_count(source: bytes) -> int:
    """How many places in a whole file the grammar refuses."""
    root = _parse(source)
    count = 0
    pending = [root] if root else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.is_error or (node.has_error and not faulty):
            count += 1
        pending += faulty
    return count


def _parse(source: bytes) -> tree_sitter.Node | None:
    if b"<<" in source and re.search(_LONG_HEREDOC, source):
        return None
    root = _parser().parse(source).root_node
    if not root.has_error:
        return root
    mended = re.sub(_BARE_EXPONENT, lambda number: b"1" * len(number.group()), source)
    mended = re.sub(_SPACED_SPLAT, _spaces_first, mended)
    for marker in set(re.findall(HEREDOC, source)):
        mended = mended.replace(marker, marker.translate(_AS_LETTERS))
    if mended != source:
        root = _parser().parse(mended).root_node
    if root.has_error:
        root = _parser().parse(re.sub(_BEFORE_COMPUTED_KEY, b",", mended)).root_node
    return root


def _spaces_first(splat: re.Match[bytes]) -> bytes:
    tokens = splat.group().split()
    return b"".join(tokens).rjust(len(splat.group()))
