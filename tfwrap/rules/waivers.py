"""`# tfwrap:ignore RULE` comments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tfwrap.language.blocks import Block, File, Place
from tfwrap.language.tree import Configuration
from tfwrap.rules.rule import Hit

_WAIVER = re.compile(rb"""(?:#|//|/\*|"//"\s*:\s*")\s*tfwrap\s*:\s*ignore[ \t=:]+([\w, \t-]+)""", re.I)
_COMMENT_OR_BLANK = re.compile(rb"(?:\xef\xbb\xbf)?[ \t]*(?:#|//|/\*|\r?\n)")


class Comment(NamedTuple):
    place: Place
    names: tuple[str, ...]  # those that commas join, before any reason that follows
    words: tuple[str, ...]  # every word, since a space also separates rules


def waiving_comment(rule_id: str, hit: Hit, config: Configuration) -> Comment | None:
    """Find a waiver in or just above the block, or any call that leads to it, which may be all the user owns."""
    if hit.block is None:
        return None
    for block in _blocks_that_cover(hit.block.top, config):
        for comment in _comments_of(block):
            if rule_id in comment.words:
                return comment
    return None


@lru_cache(maxsize=256)  # one block may hold thousands of hits
def _comments_of(block: Block) -> list[Comment]:
    return list(comments_in(block.file, *_extent(block)))


def comments_in(file: File, start: int = 0, end: int | None = None) -> Iterator[Comment]:
    for match in _WAIVER.finditer(file.source, start, len(file.source) if end is None else end):
        text = match[1].decode().lower()
        words = re.findall(r"\w[\w-]*", text)
        joined = re.split(r"(?<=[\w-])[ \t]+(?=[\w-])", text)[0]
        yield Comment(Place(file, match.start()), tuple(re.findall(r"\w[\w-]*", joined)), tuple(words))


def _blocks_that_cover(top: Block, config: Configuration) -> Iterator[Block]:
    yield top
    yield from top.overrides
    modules = [module for module in config.modules if top.file in module.folder.files]
    seen = set(modules)
    for module in modules:
        for call in module.callers:
            yield call.block
            if call.caller not in seen:
                seen.add(call.caller)
                modules.append(call.caller)


def _extent(block: Block) -> tuple[int, int]:
    """The block, the comments and blank lines above it, and the rest of its last line."""
    source = block.file.source
    if block.file.is_json:
        return block.start, block.end
    start = source.rfind(b"\n", 0, block.start) + 1
    while start:
        line_above = source.rfind(b"\n", 0, start - 1) + 1
        if not _COMMENT_OR_BLANK.match(source, line_above):
            break
        start = line_above
    end = source.find(b"\n", block.end) + 1 or len(source)
    return start, end
