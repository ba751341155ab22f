"""The one way in which versions are written: edits to spans, to whole files, and to the entries of the two locks."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tfwrap.base.edited_world import Files
from tfwrap.base.errors import TfwrapError
from tfwrap.base.world import World
from tfwrap.facts.lock import LOCK_FILE, LockedModule, read_lock_file
from tfwrap.facts.state_formats import Release
from tfwrap.facts.version_places import VersionPlace
from tfwrap.language.edits import Edit, apply_edits
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.objects.provider_source import ProviderSource

NO_CONSTRAINT = ">= 0.0.0"
FileEdit = tuple[str, Edit]  # with the real path of its file


class ConflictingEdits(TfwrapError):
    """Two edits want other text at one place, as when two calls of a local module had two versions."""


@dataclass(frozen=True)
class Rewrite:
    """What gives one subject another version."""

    edits: Sequence[FileEdit] = ()
    files: Files = field(default_factory=dict)
    folder: str = ""  # of the two locks
    providers: Mapping[ProviderSource, bytes] = field(default_factory=dict)  # lock entries; an empty one is taken out
    modules: Mapping[str, LockedModule | None] = field(default_factory=dict)  # lock entries; None is taken out
    release: Release | None = None  # that then runs


def edit_of(world: World, place: VersionPlace) -> FileEdit:
    """Return the edit that writes a place's value."""
    return place.path, place.edit(world.read(place.path) or b"")


def replacing(world: World, place: VersionPlace, value: str) -> FileEdit:
    """Return the edit that writes another value at a place, whatever the form of the present one."""
    return edit_of(world, place._replace(value=value, is_whole=True))


def rewritten_files(world: World, rewrites: Iterable[Rewrite]) -> dict[str, bytes | None]:
    """Return the files that these rewrites change. Raises ConflictingEdits."""
    rewrites = list(rewrites)
    edits: dict[str, set[Edit]] = {}
    for path, edit in (each for rewrite in rewrites for each in rewrite.edits):
        edits.setdefault(path, set()).add(edit)
    files: dict[str, bytes | None] = {}
    for path, found in edits.items():
        if any(first.end > second.start for first, second in pairwise(sorted(found))):
            raise ConflictingEdits(
                f"one place in {world.shown(path)} would have to hold two versions; move one at a time"
            )
        files[path] = apply_edits(world.read(path) or b"", found)
    for folder in {rewrite.folder for rewrite in rewrites if rewrite.folder}:
        files |= _locks(world, folder, [rewrite for rewrite in rewrites if rewrite.folder == folder])
    for rewrite in rewrites:
        files |= rewrite.files
    return files


def _locks(world: World, folder: str, rewrites: Sequence[Rewrite]) -> dict[str, bytes | None]:
    files: dict[str, bytes | None] = {}
    if providers := {source: text for rewrite in rewrites for source, text in rewrite.providers.items()}:
        lock = read_provider_lock(world, folder)
        entries = {source: entry.text for source, entry in lock.entries.items()} | providers
        files[lock.file.path] = b"".join(text + b"\n" for text in entries.values() if text) or None
    if modules := {key: module for rewrite in rewrites for key, module in rewrite.modules.items()}:
        path = os.path.join(folder, LOCK_FILE)
        file = read_lock_file(world, path)
        kept = {key: module for key, module in {**file.modules, **modules}.items() if module}
        files[path] = file._replace(modules=kept).content()
    return files
