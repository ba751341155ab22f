"""`# tfwrap:ignore RULE` comments."""

import re

from tfwrap.language.blocks import Block
from tfwrap.language.tree import Configuration
from tfwrap.rules.rule import Hit

_WAIVER = re.compile(rb"""(?:#|//|/\*|"//"\s*:\s*")\s*tfwrap\s*:\s*ignore[ \t=:]+([\w, \t-]+)""", re.I)
_ABOVE = re.compile(rb"(?:\xef\xbb\xbf)?[ \t]*(?:#|//|/\*|\r?\n)")


def waived(rule: str, hit: Hit, config: Configuration) -> bool:
    """A waiver counts in or just above the block, or any call that leads to it: that may be all the user owns."""
    if hit.block is None:
        return False
    top = hit.block.top
    blocks = [top, *top.overrides]
    modules = [module for module in config.modules if top.file in module.folder.files]
    seen = set(modules)
    for module in modules:
        for call in module.callers:
            blocks.append(call.block)
            if call.caller not in seen:
                seen.add(call.caller)
                modules.append(call.caller)
    return any(rule.encode() in _named(block) for block in blocks)


def _named(block: Block) -> list[bytes]:
    source, start, end = block.file.source, block.start, block.end
    if not block.file.is_json:
        # Take in the comments and blank lines above the block, and the rest of its last line.
        start = source.rfind(b"\n", 0, start) + 1
        while start and _ABOVE.match(source, above := source.rfind(b"\n", 0, start - 1) + 1):
            start = above
        end = source.find(b"\n", end) + 1 or len(source)
    return [name for match in _WAIVER.finditer(source, start, end) for name in re.split(rb"[,\s]+", match[1].lower())]
