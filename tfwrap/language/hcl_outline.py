"""Where each block and argument of a native file stands.

Only brackets, quotes, heredocs and comments are followed, and no expression is parsed. So an expression that the
grammar refuses does not hide the rest of its file, and the many that no rule looks at cost almost nothing.
"""

import re
from codecs import BOM_UTF8
from functools import cache

from tfwrap.language import lexicon
from tfwrap.language.lexicon import COMMENT, GAP, NAME, QUOTED, SPACE
from tfwrap.language.literals import unescape
from tfwrap.language.syntax import MAX_DEPTH, Broken, Outline, RawArguments, RawBlock, TooDeep

_SIMPLE_STRING = rb'"[^"\\$%\n]*+"'
# Three values in four are one of these, alone on their line: "a", var.a, list(a), [] or {}.
_PLAIN_VALUE = rb"(" + _SIMPLE_STRING + rb"|[\w.]*\w(?:\(\w+\))?|\[\]|\{\})\r?\n"
_ITEM = re.compile(SPACE + rb"(?:(" + NAME + rb")" + GAP + rb"(=" + GAP + rb"(?:" + _PLAIN_VALUE + rb")?)?)?", re.S)
_LABEL = re.compile(rb"(?:(" + QUOTED + rb")|(" + NAME + rb"))" + GAP, re.S)
# Each of these passes over what needs no attention in one kind of text.
_IN_ARGUMENT = re.compile(rb'(?:[^"#/<(){}\[\]\n,=!>]++|' + _SIMPLE_STRING + rb"|[=!<>]=|[!>]|/(?![/*])|<(?!<))*+")
_BARE = rb'[^"#/<(){}\[\]]'
_INNERMOST = rb"\(" + _BARE + rb"*+\)|\[" + _BARE + rb"*+\]|\{\}"
_IN_BRACKETS = rb"(?:" + b"|".join([_BARE + b"++", _SIMPLE_STRING, _INNERMOST, COMMENT, rb"/(?!\*)|<(?!<)"]) + rb")*+"
_ENDS_IN_A_SPLAT = rb"\." + GAP + rb"\*\Z"

_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}", b'"': b'"'}
_BRACKETS = (b")", b"]", b"}")
_AFTER_A_VALUE = (b"\n", b"#", b"}", b"")
_UNFINISHED = b"+*/%?:&|<>=!."  # no expression ends in one of these, but for a splat


def outline(source: bytes) -> Outline:
    try:
        _, blocks = read_body(source)
    except Broken as error:
        return Outline([], error.at)
    return Outline(blocks, None)


def read_body(source: bytes) -> tuple[RawArguments, list[RawBlock]]:
    """What stands at the top level of a file. Raises Broken or TooDeep."""
    start = len(BOM_UTF8) if source.startswith(BOM_UTF8) else 0
    arguments, blocks, end = _body(source, start, 0)
    if end < len(source):
        raise Broken(end)
    return arguments, blocks


def _body(source: bytes, at: int, depth: int) -> tuple[RawArguments, list[RawBlock], int]:
    """The arguments and blocks from here on, and where they stop."""
    if depth > MAX_DEPTH:
        raise TooDeep
    arguments: RawArguments = {}
    blocks: list[RawBlock] = []
    while item := _ITEM.match(source, at):
        name, equals, plain_value = item.groups()
        at = item.end()
        if name is None:
            break
        if plain_value:
            arguments[name.decode(errors="replace")] = item.start(1), item.start(3), item.end(3)
            continue
        if equals:
            end = _argument_end(source, at)
            arguments[name.decode(errors="replace")] = item.start(1), at, end
        else:
            labels, opening = _labels(source, at)
            inner_arguments, inner_blocks, closing = _body(source, opening + 1, depth + 1)
            if not source.startswith(b"}", closing):
                raise Broken(closing if closing < len(source) else opening)
            end = closing + 1
            blocks.append((name.decode(errors="replace"), labels, item.start(1), end, inner_arguments, inner_blocks))
        at = end
    return arguments, blocks, at


def _labels(source: bytes, at: int) -> tuple[tuple[str, ...], int]:
    """A block's labels, and where its opening brace is."""
    labels = []
    while not source.startswith(b"{", at):
        label = _LABEL.match(source, at)
        if label is None:
            raise Broken(at)
        quoted, bare = label.groups()
        labels.append(unescape((bare or quoted[1:-1]).decode(errors="replace")))
        at = label.end()
    return tuple(labels), at


def _argument_end(source: bytes, start: int) -> int:
    """Return where a value ends: with its line, unless a bracket or a heredoc is open."""
    at = end = start
    while True:
        passed = _passed(_IN_ARGUMENT, source, at)
        if length := len(source[at:passed].rstrip()):
            end = at + length
        if source[passed : passed + 1] in _AFTER_A_VALUE or source.startswith(b"//", passed):
            break
        if source.startswith(b"/*", passed):
            at = _comment_end(source, passed)
        else:
            at = end = nested_end(source, passed)
    if end == start or (source[end - 1] in _UNFINISHED and not _compiled(_ENDS_IN_A_SPLAT).search(source, start, end)):
        raise Broken(end)
    return end


def _comment_end(source: bytes, start: int) -> int:
    closing = source.find(b"*/", start + 2)
    if closing < 0:
        raise Broken(start)
    return closing + 2


def nested_end(source: bytes, start: int) -> int:
    """The end of the bracket, quoted string or heredoc that starts here."""
    closer, at = _opened(source, start)
    awaited = [closer]  # innermost last; a heredoc's is its name
    while awaited:
        closer = awaited[-1]
        if closer in _BRACKETS:
            at = _passed(_compiled(_IN_BRACKETS), source, at)
        elif closer == b'"':
            at = _passed(_compiled(lexicon.QUOTED_TEXT), source, at)
        else:
            at = _passed(_compiled(lexicon.HEREDOC_TEXT), source, at)
        character = source[at : at + 1]
        if not character:
            raise Broken(start)
        if character == closer:
            awaited.pop()
            at += 1
        elif closer in _BRACKETS:
            closer, at = _opened(source, at)
            awaited.append(closer)
        elif character in b"$%":
            awaited.append(b"}")
            at += len(b"${")
        elif closer == b'"':
            raise Broken(at)  # a quoted string cannot go on to another line
        elif end := lexicon.heredoc_end(source, at + 1, closer):
            awaited.pop()
            at = end
        else:
            at += 1
    return at


def _opened(source: bytes, at: int) -> tuple[bytes, int]:
    """What will close the thing that opens here, and where its content starts."""
    if closer := _CLOSERS.get(source[at : at + 1]):
        return closer, at + 1
    if heredoc := _compiled(lexicon.HEREDOC).match(source, at):
        return heredoc.group(1), heredoc.end()
    raise Broken(at)


def _passed(pattern: re.Pattern[bytes], source: bytes, at: int) -> int:
    match = pattern.match(source, at)
    return match.end() if match else at


@cache
def _compiled(pattern: bytes) -> re.Pattern[bytes]:
    """Compile a pattern on first use. That takes longer than reading a small file, which may need none."""
    return re.compile(pattern, re.S)
