"""YAML documents that releases decode differently."""

import re
from collections.abc import Callable, Iterator

from tfwrap.language.evaluate import Scope
from tfwrap.language.syntax import Node, is_call
from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import calls, file_at
from tfwrap.rules.rule import Hit

_OLD_INTEGER = re.compile(r"(?=[-+0-9])[-+]?(?:0o[0-7_]+|[0-9_]*[0-9][0-9_]*|0x[0-9a-fA-F_]+)")
_NEW_INTEGER = re.compile(r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+")
_QUOTED_OR_COMMENT = re.compile(r"""(?<![^\s\[{,:])(?:"(?:[^"\\]|\\.)*"|'[^']*')|(?<!\S)#[^\n]*""", re.S)
_BLOCK_SCALAR_HEADER = re.compile(r"(?:^|[:-]\s)\s*(?:[!&]\S*\s+)*[|>][-+0-9]{0,2}$")
_ITEM_MARKS = re.compile(r"\s*(?:[-?]\s+)*")
_ANCHOR = re.compile(r"^&\S+\s+")
_MERGE_OF_A_LIST = re.compile(r"<<\s*:\s*\[")


def yaml_number(context: Context) -> Iterator[Hit]:
    return _decoded_with(context, _has_changed_number)


def yaml_merge_list(context: Context) -> Iterator[Hit]:
    return _decoded_with(context, lambda line: _MERGE_OF_A_LIST.search(line) is not None)


def _has_changed_number(line: str) -> bool:
    return any(_OLD_INTEGER.fullmatch(text) and not _NEW_INTEGER.fullmatch(text) for text in plain_scalars(line))


def _decoded_with(context: Context, faulty: Callable[[str], bool]) -> Iterator[Hit]:
    def first_faulty_line(call: Node, scope: Scope) -> int | None:
        for number, line in structural_lines(_document(context, call, scope)):
            if faulty(line):
                return number
        return None

    for hit, call, scope in calls(context, ("yamldecode",), 1, first_faulty_line):
        yield hit._replace(detail=f"see line {first_faulty_line(call, scope)} of the document")


def _document(context: Context, call: Node, scope: Scope) -> str:
    """The text that is decoded, or the template that it is made from. Empty if it is not known."""
    argument, *_ = call.parts
    value = context.evaluator.value(argument, scope)
    if isinstance(value, str):
        return value
    for node, where in context.evaluator.meanings(argument, scope):
        if is_call(node, "file", "templatefile") and node.parts:
            path, *_ = node.parts
            return (file_at(context, path, where) or b"").decode("utf-8-sig", errors="replace")
    return ""


def structural_lines(document: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, without comments, the insides of quoted scalars, or the text of block scalars."""
    bare = _QUOTED_OR_COMMENT.sub(_blanked, document)
    scalar_indent = None
    for number, line in enumerate(bare.split("\n"), start=1):
        line = line.rstrip()
        indent = len(line) - len(line.lstrip())
        if not line or (scalar_indent is not None and indent > scalar_indent):
            continue
        scalar_indent = None
        if _BLOCK_SCALAR_HEADER.search(line):
            marks = _ITEM_MARKS.match(line)
            # After "- key: |", the text is indented further than the key.
            scalar_indent = marks.end() if marks and ":" in line else indent
        yield number, line


def _blanked(match: re.Match[str]) -> str:
    if match.group().startswith("#"):
        return ""
    return '""' + "\n" * match.group().count("\n")


def plain_scalars(line: str) -> list[str]:
    """The keys and values on one structural line."""
    marks = _ITEM_MARKS.match(line)
    scalars: list[str] = []
    for piece in re.split(r":(?:\s+|$)", line[marks.end() if marks else 0 :], maxsplit=1):
        piece = _ANCHOR.sub("", piece)
        in_flow = line.lstrip().startswith(("[", "{")) or piece.startswith(("[", "{")) or piece.endswith(("]", "}"))
        scalars += re.split(r"[\[\]{},]|:\s", piece) if in_flow else [piece]
    return [scalar.strip() for scalar in scalars]
