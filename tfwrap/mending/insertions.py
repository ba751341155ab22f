"""Adding lines to a block or to a file, laid out as `fmt` would have them."""

import textwrap
from collections.abc import Mapping, Sequence

from tfwrap.language.blocks import Block, File
from tfwrap.language.edits import Edit, indentation, line_start, newline_near, one_step_in

Paragraph = str  # lines that belong together, with no newline at the end


def assignments(comment: str, values: Mapping[str, str], indent: str) -> Paragraph:
    """Return a comment and its arguments: those of one line lined up, and then the longer ones."""
    short = {name: value for name, value in values.items() if "\n" not in value}
    width = max(map(len, short), default=0)
    lines = [f"{indent}# {comment}"]
    lines += [f"{indent}{name:{width}} = {value}" for name, value in short.items()]
    lines += [f"{indent}{name} = {_reindented(value, indent)}" for name, value in values.items() if name not in short]
    return "\n".join(lines)


def _reindented(value: str, indent: str) -> str:
    first, _, rest = value.replace("\r\n", "\n").rstrip().partition("\n")
    if "<<" not in value:  # in a heredoc, the indentation is part of the value
        rest = textwrap.indent(textwrap.dedent(rest), indent)
    return f"{first}\n{rest}"


def inner_indent(block: Block) -> str:
    """Return the indentation of a block's arguments."""
    source = block.file.source
    for argument in block.arguments.values():
        if _starts_its_line(source, argument.start):
            return indentation(source, argument.start).decode()
    return one_step_in(indentation(source, block.start)).decode()


def at_end_of_block(block: Block, paragraphs: Sequence[Paragraph]) -> list[Edit]:
    """Return the edits that add paragraphs before a block's closing brace. A block of one line is opened up."""
    source = block.file.source
    newline = newline_near(source, block.start)
    closing = block.end - 1
    content_end = block.start + len(source[block.start : closing].rstrip())
    is_empty = not block.arguments and source[:content_end].endswith(b"{")
    gap = newline if is_empty else newline * 2
    margin = source[line_start(source, closing) : closing]
    if not _starts_its_line(source, closing):
        margin = indentation(source, block.start)
    edits = [Edit(content_end, closing, gap + _joined(paragraphs, newline) + margin)]

    first = min((argument.start for argument in block.arguments.values()), default=None)
    if first is not None and not _starts_its_line(source, first):
        before_first = len(source[:first].rstrip(b" \t"))
        edits.append(Edit(before_first, first, newline + inner_indent(block).encode()))
    return edits


def after_line(file: File, offset: int, paragraphs: Sequence[Paragraph]) -> Edit:
    """Return the edit that adds paragraphs at the start of a line or at the end of the file, after a blank line."""
    before, after = file.source[:offset], file.source[offset:]
    newline = newline_near(file.source, max(offset - 1, 0))
    if not before or before.endswith(newline * 2):
        gap = b""
    else:
        gap = newline if before.endswith(b"\n") else newline * 2
    next_line, _, _ = after.partition(b"\n")
    return Edit(offset, offset, gap + _joined(paragraphs, newline) + (newline if next_line.strip() else b""))


def _starts_its_line(source: bytes, offset: int) -> bool:
    return not source[line_start(source, offset) : offset].strip()


def _joined(paragraphs: Sequence[Paragraph], newline: bytes) -> bytes:
    return ("\n\n".join(paragraphs) + "\n").encode().replace(b"\n", newline)
