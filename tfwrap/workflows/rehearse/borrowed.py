"""The folders that look like roots, and only hold files which real roots use."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from tfwrap.project.ownership import own_folders
from tfwrap.rehearsal.data_folder import LOCAL_STATES
from tfwrap.workflows.rehearse.sides import Side


@dataclass(frozen=True)
class Borrowed:
    """The files that roots take from other folders: through links, as a unit's source, or as text to generate."""

    paths: frozenset[str] = frozenset()  # real
    texts: frozenset[bytes] = frozenset()

    def __or__(self, other: "Borrowed") -> "Borrowed":
        return Borrowed(self.paths | other.paths, self.texts | other.texts)

    def is_all_of(self, side: Side) -> bool:
        """True for a folder with no sign of a state, each of whose files is judged as part of some root."""
        folder = side.session.loader.folder(*side.root)
        has_local_state = any(os.path.exists(os.path.join(folder.path, name)) for name in LOCAL_STATES)
        if not folder.files or folder.storage or has_local_state or side.session.unit(side.root):
            return False
        return all(file.path in self.paths or file.source in self.texts for file in folder.files)


def linked_by(sides: Iterable[Side]) -> Borrowed:
    """Return the files to which these roots have links."""
    paths = [file.path for side in sides for folder in own_folders(*side) for file in folder.files]
    return Borrowed(frozenset(os.path.realpath(path) for path in paths if os.path.islink(path)))


def used_by_unit(side: Side, generated: Iterable[str]) -> Borrowed:
    """Return the files of a unit's local source, and the texts that it generates."""
    paths = frozenset(os.path.realpath(file.path) for folder in own_folders(*side) for file in folder.files)
    return Borrowed(paths, frozenset(text.encode() for text in generated))
