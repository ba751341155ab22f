"""The user's files as they were, or would be, with some of them added, changed and deleted."""

import os
import stat
from collections.abc import Mapping

from tfwrap.base import stamps
from tfwrap.base.world import MAX_FILE_BYTES, World, upwards

Files = Mapping[str, bytes | None]  # by path, with links resolved in its folder; None for one that is not there


class EditedWorld(World):
    """Unlike an overlay, it may have files and folders that the disk lacks. The disk is not touched."""

    def __init__(self, disk: World, edits: Files) -> None:
        super().__init__(disk.environ, disk.cwd)
        self.typed_paths = disk.typed_paths
        self.cached = disk.cached
        self.repeatable = False
        self._disk = disk
        self._edits = edits
        self._added: dict[str, set[str]] = {}  # the entries that each folder must have
        for path in (path for path, content in edits.items() if content is not None):
            for inner in upwards(path):
                self._added.setdefault(os.path.dirname(inner), set()).add(os.path.basename(inner))

    def with_overlay(self, overlay: Mapping[str, bytes]) -> World:
        return EditedWorld(self._disk, {**self._edits, **overlay})

    def _edited_path(self, path: str) -> str | None:
        if path in self._edits:
            return path
        real = self._disk.real_path(path) if self._disk.is_file(path) else os.path.normpath(path)
        return real if real in self._edits else None

    def signature(self, path: str) -> stamps.Signature:
        if edited := self._edited_path(path):
            content = self._edits[edited]
            return None if content is None else (stat.S_IFREG, 0, len(content), 0, 0)
        found = self._disk.signature(path)
        return (stat.S_IFDIR, 0, 0, 0, 0) if found is None and path in self._added else found

    def names(self, folder: str, suffixes: tuple[str, ...] = ("",)) -> list[str]:
        names = {*self._disk.names(folder, suffixes), *self._added.get(folder, ())}
        present = (name for name in names if self._edits.get(os.path.join(folder, name), b"") is not None)
        return sorted(name for name in present if name.endswith(suffixes))

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        edited = self._edited_path(path)
        return self._edits[edited] if edited else self._disk.read(path, limit)
