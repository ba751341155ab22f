"""Native syntax, read with tree-sitter."""

import re
from collections.abc import Sequence
from functools import cache

import tree_sitter
import tree_sitter_hcl

from tfwrap.language.literals import unescape as unescape
from tfwrap.language.syntax import MAX_DEPTH, Node, Opaque, Outline, RawBlock, TooDeep

# The grammar's scanner keeps its open templates and heredocs in a fixed buffer.
_LONG_HEREDOC = re.compile(rb"<<-?[\w\x80-\xff-]{200}")
Tree = tree_sitter.Node


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_hcl.language()))


def outline(source: bytes) -> Outline:
    if junk := _LONG_HEREDOC.search(source):
        return Outline([], junk.start())
    root = _parser().parse(source).root_node
    blocks: list[RawBlock] = []
    for child in root.children:
        if child.type == "body":
            blocks += _body(child, source, 0)[1]
    return Outline(blocks, min(_first_error(root), len(source)) if root.has_error else None)


def _first_error(node: Tree) -> int:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte


def _body(body: Tree, source: bytes, depth: int) -> tuple[dict[str, tuple[int, int, int]], list[RawBlock]]:
    if depth > MAX_DEPTH:
        raise TooDeep
    arguments = {}
    blocks: list[RawBlock] = []
    for item in body.children:
        kind = item.type
        if kind == "attribute":
            parts = item.children
            start, end = parts[0].byte_range
            arguments[source[start:end].decode(errors="replace")] = (start, *parts[-1].byte_range)
        elif kind == "block":
            names = []
            inner: tuple[dict[str, tuple[int, int, int]], list[RawBlock]] = {}, []
            for part in item.children:
                kind = part.type
                if kind == "body":
                    inner = _body(part, source, depth + 1)
                elif kind in ("identifier", "string_lit"):
                    start, end = part.byte_range
                    names.append(source[start:end].strip(b'"').decode(errors="replace"))
            blocks.append((names[0], tuple(names[1:]), *item.byte_range, *inner))
    return arguments, blocks


def expression(text: bytes, at: int, bound: frozenset[str] = frozenset(), offsets: Sequence[int] | None = None) -> Node:
    """`at` is where `text` stands in its file. If it was unescaped, `offsets` says where each byte came from."""
    from tfwrap.language.hcl_expressions import Reader

    prefix = b"x="
    source = prefix + text + b"\n"
    if offsets is None:
        offsets = range(at - len(prefix), at + len(source))
    else:
        offsets = [*[at] * len(prefix), *offsets, offsets[-1]]
    root = _parser().parse(source).root_node
    body = [child for child in root.children if child.type == "body"]
    if root.has_error or len(body) != 1 or body[0].child_count < 1:
        return Opaque((at, offsets[len(prefix) + len(text)]))
    return Reader(source, offsets).read(body[0].children[0].children[-1], bound, 0)
