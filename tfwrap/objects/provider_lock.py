"""The provider lock, `.terraform.lock.hcl`. It is read as the binary reads it, and edited one entry at a time."""

import os
from typing import NamedTuple

from tfwrap.base.world import World
from tfwrap.language.blocks import Block, File
from tfwrap.language.folder import fill_in
from tfwrap.language.syntax import Literal, Span, Tuple
from tfwrap.objects.provider_source import ProviderSource, parse_provider_source

PROVIDER_LOCK = ".terraform.lock.hcl"


class LockedProvider(NamedTuple):
    source: ProviderSource
    version: str
    block: Block  # its `place` gives the file and the line

    @property
    def constraints(self) -> str:
        return str(self.block.literal("constraints") or "")

    @property
    def hashes(self) -> list[str]:
        """The checksums of its packages. Only this needs the expression parser, which is slow to import."""
        listed = self.block.expression("hashes")
        items = listed.items if isinstance(listed, Tuple) else ()
        return [str(item.value) for item in items if isinstance(item, Literal)]

    @property
    def span(self) -> Span:
        """From the word `provider` to the closing brace."""
        return self.block.start, self.block.end

    @property
    def version_span(self) -> Span:
        """The version's value, with its quotes."""
        argument = self.block.arguments["version"]
        return argument.value_start, argument.end

    @property
    def text(self) -> bytes:
        return self.block.file.source[self.block.start : self.block.end]


class ProviderLock:
    """The entries of one lock.

    A lock with a syntax error has no entries, and its `file.broken_at` says where the error is.
    """

    def __init__(self, content: bytes, path: str = PROVIDER_LOCK) -> None:
        self.file = File(path, content)
        self.entries: dict[ProviderSource, LockedProvider] = {}
        if content:
            fill_in([self.file], {})
        for block in self.file.blocks:
            source = parse_provider_source(block.name)
            version = block.literal("version")
            if block.type == "provider" and source and isinstance(version, str):
                self.entries.setdefault(source, LockedProvider(source, version, block))

    def replacing(self, texts: dict[ProviderSource, bytes]) -> bytes:
        """Return the file with these entries' blocks replaced. Every other byte stays."""
        content = self.file.source
        for entry in reversed(self.entries.values()):
            if entry.source in texts:
                start, end = entry.span
                content = content[:start] + texts[entry.source] + content[end:]
        return content


def read_provider_lock(world: World, folder: str) -> ProviderLock:
    """Read a root's lock. One that is missing or cannot be opened has no entries."""
    path = os.path.join(folder, PROVIDER_LOCK)
    return ProviderLock(world.read_if_possible(path) or b"", path)
