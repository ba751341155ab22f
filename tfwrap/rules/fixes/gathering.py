"""The action `gather`: the nested blocks of one type become an argument that holds an object, or a list of them."""

import re
from collections.abc import Iterator
from itertools import count, groupby

from tfwrap.language.blocks import Block
from tfwrap.language.edits import Edit, indentation, line_start
from tfwrap.language.lexicon import NAME, SPACE
from tfwrap.language.syntax import For, Node, Reference, Symbol, walk
from tfwrap.rules.fixes import layout, members
from tfwrap.rules.fixes.layout import SourceLine
from tfwrap.rules.fixes.site import FixSite, NoFix

_KEY_OR_VALUE = re.compile(rb"(?:" + NAME + rb")" + SPACE + rb"\." + SPACE + rb"(key|value)(?![\w-])", re.S)


def gather(site: FixSite) -> list[Edit]:
    """Gather all the blocks of the type at once, whichever of them the finding is about."""
    plan = site.fix["gather"]
    parent, type_ = site.block.parent, site.block.generated_type
    if parent is None or site.hit.argument:
        raise NoFix("the finding is not about a nested block")
    name = plan.get("into", type_)
    if name in parent.arguments:
        raise NoFix(f"`{name}` is set there too")
    blocks = _of_type(parent, type_)
    _refuse_a_repeat(blocks, plan.get("distinct"))
    for block in blocks:
        layout.require_own_lines(site.source, block.start, block.end)
    lines = _as_list(blocks) if plan["shape"] == "list" else _as_object(blocks, [])
    return [_assignment(name, lines, blocks[0]), *_removals(site.source, blocks[1:])]


def _of_type(parent: Block, type_: str) -> list[Block]:
    return [block for block in parent.blocks if block.generated_type == type_]


def _refuse_a_repeat(blocks: list[Block], argument: str | None) -> None:
    """Refuse blocks that agree in an argument. They were a set, so their order did not say which one wins."""
    texts = [block.text_of(argument) for block in blocks if argument and argument in block.arguments]
    if len(set(texts)) < len(texts):
        raise NoFix(f"two blocks have the same `{argument}`, and in a list the later one would win")


def _assignment(name: str, value: list[SourceLine], block: Block) -> Edit:
    first, *others = value
    lines = [SourceLine(0, name.encode() + b" = " + first.text), *others]
    return Edit(block.start, block.end, layout.placed(lines, block.file.source, block.start))


def _removals(source: bytes, blocks: list[Block]) -> Iterator[Edit]:
    """Take each block away, with the comments and the blank lines above it. A comment after it stays."""
    for block in blocks:
        start = layout.start_of_comments_above(source, block.start)
        rest = members.rest_of_own_line(source, block.start, block.end)
        if rest is None or rest["comment"]:
            yield Edit(start, rest.start("comment") if rest else block.end, indentation(source, block.start))
            continue
        is_before_code = re.compile(rb"[ \t]*[^\s}]").match(source, rest.end()) is not None
        is_before_another = any(layout.start_of_comments_above(source, each.start) == rest.end() for each in blocks)
        while (is_before_another or not is_before_code) and not source[line_start(source, start - 1) : start].strip():
            start = line_start(source, start - 1)
        yield Edit(start, rest.end(), b"")


def _as_object(blocks: list[Block], edits: list[Edit]) -> list[SourceLine]:
    """Return the value for a block that may be given once. `edits` rename the iterators of the blocks around it."""
    block, *others = blocks
    if others:
        raise NoFix(f"there are several `{block.generated_type}` blocks, and only one object can be given")
    if block.type == "dynamic":
        return layout.enclosed(b"one([", _loop(block, edits), b"])")
    return _object(block, b"{", edits)


def _as_list(blocks: list[Block]) -> list[SourceLine]:
    """Return a list for each run of plain blocks and for each `dynamic` one, joined in the order written."""
    lists = []
    for is_dynamic, run in groupby(blocks, lambda block: block.type == "dynamic"):
        if is_dynamic:
            lists += [[*_comments(block, blocks), *_loop(block, [])] for block in run]
        else:
            lists.append([line for block in run for line in _item(block, blocks)])
    if len(lists) == 1:
        return layout.enclosed(b"[", lists[0], b"]")
    return layout.enclosed(b"concat(", [line for each in lists for line in layout.enclosed(b"[", each, b"],")], b")")


def _item(block: Block, blocks: list[Block]) -> list[SourceLine]:
    *lines, last = _object(block, b"{", [])
    return [*_comments(block, blocks), *lines, SourceLine(0, last.text + b",")]


def _comments(block: Block, blocks: list[Block]) -> list[SourceLine]:
    """Return the comments that move with a block. Those above the first block stay above the new argument."""
    if block is blocks[0]:
        return []
    source = block.file.source
    above = source[layout.start_of_comments_above(source, block.start) : line_start(source, block.start)]
    return [SourceLine(0, line.strip()) for line in above.splitlines()]


def _object(block: Block, opening: bytes, edits: list[Edit]) -> list[SourceLine]:
    """Return a block's body as an object. Each block inside it becomes an object too."""
    layout.refuse_to_lose_a_comment(block.file.source, block.start, layout.opening_brace(block))
    if "for" in block.arguments:
        raise NoFix("an object cannot start with the name `for`")
    own = [edit for edit in edits if not any(inner.start <= edit.start < inner.end for inner in block.blocks)]
    for inner in block.blocks:
        value = _as_object(_of_type(block, inner.generated_type), edits)
        own.append(_assignment(inner.generated_type, value, inner))
    body = layout.body_of(block, own)
    return layout.enclosed(opening, body, b"}") if body else [SourceLine(0, opening + b"}")]


def _loop(block: Block, edits: list[Edit]) -> list[SourceLine]:
    """Return the inside of the `for` expression that makes what a `dynamic` block made."""
    content = layout.content_of(block)
    _refuse_comments_beside(content, block)
    uses = list(_iterator_uses(content))
    taken = _names_in(block) | {edit.text for edit in edits}
    names = {part: _unused(part, taken) for part in (b"key", b"value")}
    renamed = [Edit(use.start(), use.end(), names[use[1]]) for use in uses]
    variables = names.values() if any(use[1] == b"key" for use in uses) else [names[b"value"]]
    *header, last = _header(b"for " + b", ".join(variables) + b" in ", block, edits)
    return [*header, *_object(content, last.text + b" : {", edits + renamed)]


def _header(start: bytes, block: Block, edits: list[Edit]) -> list[SourceLine]:
    source = block.file.source
    for_each = block.arguments["for_each"]
    collection = layout.edited(source, for_each.value_start, for_each.end, edits)
    return layout.lines_of(start + collection, indentation(source, for_each.start))


def _refuse_comments_beside(content: Block, block: Block) -> None:
    """Refuse a comment that is in a `dynamic` block, but in neither its collection nor its content."""
    for_each = block.arguments["for_each"]
    kept = [Edit(for_each.value_start, for_each.end, b""), Edit(content.start, content.end, b"")]
    rest = layout.edited(block.file.source, block.start, block.end, kept)
    layout.refuse_to_lose_a_comment(rest, 0, len(rest))


def _iterator_uses(content: Block) -> Iterator[re.Match[bytes]]:
    """Yield each `ITERATOR.key` and `ITERATOR.value` in the content of a `dynamic` block."""
    iterator = next(content.iterators(""))
    for argument in content.all_arguments():
        if list(argument.block.iterators(argument.name)).count(iterator) > 1:
            raise NoFix(f"two `dynamic` blocks name their iterator `{iterator}`")
        nodes = list(walk(argument.expression))
        if argument.value_start in content.file.unread:
            raise NoFix("tfwrap cannot read an expression in the block")
        if any(isinstance(node, For) and iterator in (node.key_name, node.value_name) for node in nodes):
            raise NoFix(f"a `for` expression hides the iterator `{iterator}`")
        for node in nodes:
            if isinstance(node, Symbol) and node.name == iterator:
                yield _use_at(node, content.file.source)


def _use_at(symbol: Symbol, source: bytes) -> re.Match[bytes]:
    use = _KEY_OR_VALUE.match(source, symbol.at)
    if use is None:
        raise NoFix(f"`{symbol.name}` is used as a whole, and not as `{symbol.name}.key` or `{symbol.name}.value`")
    layout.refuse_to_lose_a_comment(source, *use.span())
    return use


def _names_in(block: Block) -> set[bytes]:
    """Return the names that a block's expressions use, which a new loop variable must not hide."""
    nodes = [node for argument in block.all_arguments() for node in walk(argument.expression)]
    return {name.encode() for node in nodes for name in _names_of(node)}


def _names_of(node: Node) -> tuple[str, ...]:
    match node:
        case For():
            return node.key_name, node.value_name
        case Reference():
            return node.names[:1]
        case Symbol():
            return (node.name,)
    return ()


def _unused(name: bytes, taken: set[bytes]) -> bytes:
    candidates = (name + b"_%d" % number if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)
