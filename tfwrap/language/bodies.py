"""Text that is not written as a block, read as one: a whole file, a heredoc, or an object."""

import re
from codecs import BOM_UTF8

from tfwrap.language.blocks import Block, File
from tfwrap.language.folder import fill_in
from tfwrap.language.lexicon import SPACE
from tfwrap.language.syntax import Literal, Object, RawArguments, RawBlock

_AFTER_NAME = re.compile(rb"(?:" + SPACE + rb"\))*" + SPACE + rb"[=:]" + SPACE, re.S)
# A node's span leaves out parentheses and "${...}" around the whole of it.
_CLOSERS = re.compile(rb"(?:" + SPACE + rb'(?:\)|~?\}"))*', re.S)
_JSON_OBJECT = re.compile(rb'\{\s*["}]')


def file_body(file: File) -> tuple[RawArguments, list[RawBlock]] | None:
    """Read a file as the inside of a block, since an outline has no top-level arguments. None if it is malformed."""
    opening, closing = (b'{"locals":', b"}") if file.is_json else (b"locals {\n", b"\n}\n")
    content = file.source.removeprefix(BOM_UTF8)
    wrapped = File(file.path, opening + content + closing)
    if fill_in([wrapped], {}) or len(wrapped.blocks) != 1:
        return None
    (parsed,) = wrapped.blocks
    moved_by = len(file.source) - len(content) - len(opening)
    *_, arguments, blocks = shifted(parsed, moved_by)
    return arguments, blocks


def shifted(block: Block, by: int) -> RawBlock:
    """The outline of a block that was parsed apart from its file, with the offsets that it has there."""
    spans = {}
    for name, argument in block.arguments.items():
        spans[name] = (argument.start + by, argument.value_start + by, argument.end + by)
    inner = [shifted(nested, by) for nested in block.blocks]
    return block.type, block.labels, block.start + by, block.end + by, spans, inner


def is_written_in_place(node: Object, file: File) -> bool:
    """True unless the object is in native syntax inside a JSON string, where its members would be read as JSON."""
    return not file.is_json or _JSON_OBJECT.match(file.source, node.at) is not None


def member_spans(node: Object, source: bytes) -> RawArguments:
    """An object's members as a block's arguments. One whose key is computed is left out."""
    spans = {}
    for key, value in zip(node.keys, node.values, strict=True):
        separator = _AFTER_NAME.match(source, key.end)
        closers = _CLOSERS.match(source, value.end, node.end - 1)
        if isinstance(key, Literal) and isinstance(key.value, str) and separator and closers:
            start = key.at
            while source.endswith(b"(", 0, start):
                start -= 1
            spans[key.value] = (start, separator.end(), closers.end())
    return spans
