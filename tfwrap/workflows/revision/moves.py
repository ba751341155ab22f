"""A version that differs from the base's, and the files in which today's code has the base's version again."""

import os
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from tfwrap.base.edited_world import Files
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.lock import LOCK_FILE, LockedModule, read_lock_file
from tfwrap.language.edits import Edit, apply_edits
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.workflows.session import Root, Session

ANY_VERSION = "any version"
NO_CONSTRAINT = b'">= 0.0.0"'


class Side(NamedTuple):
    """A root as it is today, or as it was at the base."""

    session: Session
    root: Root

    @property
    def world(self) -> World:
        return self.session.world


class Kind(StrEnum):
    RELEASE = "release"
    PROVIDER = "provider"
    MODULE = "module"


class Release(NamedTuple):
    tool: Tool
    version: Version

    def __str__(self) -> str:
        return f"{self.tool.title} {self.version}"


class Undo(NamedTuple):
    """What gives today's code the base's version."""

    edits: Sequence[tuple[str, Edit]] = ()  # each with the real path of its file
    files: Files = {}
    folder: str = ""  # of the two locks
    providers: Mapping[ProviderSource, bytes] = {}  # entries of the provider lock; an empty one is taken out
    modules: Mapping[str, LockedModule | None] = {}  # entries of the module lock; None is taken out


class Move(NamedTuple):
    kind: Kind
    name: str  # such as "Terraform", "hashicorp/tls" or "module.vpc"
    old: str  # a version, or the constraint where nothing holds one
    new: str
    path: str  # of the file that holds the new version; empty if none does
    line: int
    undo: Undo | None  # None if only the base's own code can run the old version
    key: str = ""  # a module's, as in the manifest
    is_computed: bool = False  # Terragrunt makes the version from this text, so no other can be written in its place

    def __str__(self) -> str:
        return f"{self.name} {self.old} to {self.new}"

    @property
    def target(self) -> str:
        is_other_tool = self.kind is Kind.RELEASE and " " in self.new
        return self.new if is_other_tool else f"{self.name} {self.new}"


def joined(moves: Iterable[Move]) -> list[Move]:
    """Make one move of a provider's entry in the lock and of a constraint on it that Terragrunt computes."""
    found: dict[object, Move] = {}
    for move in moves:
        key = move.name if move.kind is Kind.PROVIDER else (move.name, move.path, move.line)
        first = found.setdefault(key, move)
        if first is not move:
            undo = first.undo and move.undo and first.undo._replace(edits=[*first.undo.edits, *move.undo.edits])
            found[key] = first._replace(undo=undo, is_computed=True)
    return list(found.values())


def files_undoing(world: World, moves: Iterable[Move]) -> dict[str, bytes | None] | None:
    """Return the files that take these moves back, and change nothing else. None if there are no such files."""
    undos = [move.undo for move in moves]
    files: dict[str, bytes | None] = {}
    edits: dict[str, set[Edit]] = {}
    for undo in undos:
        if undo is None:
            return None
        for path, edit in undo.edits:
            edits.setdefault(path, set()).add(edit)
    for path, found in edits.items():
        # Two calls of one local module may have had two versions, which one edit cannot say.
        if any(first.end > second.start for first, second in pairwise(sorted(found))):
            return None
        files[path] = apply_edits(world.read(path) or b"", found)
    for folder in {undo.folder for undo in undos if undo and undo.folder}:
        files |= _locks(world, folder, [undo for undo in undos if undo and undo.folder == folder])
    for undo in filter(None, undos):
        files |= undo.files
    return files


def _locks(world: World, folder: str, undos: Sequence[Undo]) -> dict[str, bytes | None]:
    files: dict[str, bytes | None] = {}
    if providers := {source: text for undo in undos for source, text in undo.providers.items()}:
        lock = read_provider_lock(world, folder)
        entries = {source: entry.text for source, entry in lock.entries.items()} | providers
        files[lock.file.path] = b"".join(text + b"\n" for text in entries.values() if text) or None
    if modules := {key: module for undo in undos for key, module in undo.modules.items()}:
        path = os.path.join(folder, LOCK_FILE)
        file = read_lock_file(world, path)
        kept = {key: module for key, module in {**file.modules, **modules}.items() if module}
        files[path] = file._replace(modules=kept).content()
    return files
