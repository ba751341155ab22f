"""The user's folders as a copy may hold them: without what the tools install, and each listed once."""

import os
import subprocess
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from tfwrap.facts.terragrunt_unit import CACHE_FOLDER
from tfwrap.rehearsal.data_folder import DATA_FOLDER, INSTALLED_BY_INIT

FOLDER_PREFIX = "tfwrap-rehearsal-"


class Listings:
    def __init__(self) -> None:
        self.data_folders: set[str] = set()  # those that TF_DATA_DIR has given another name
        self.stores: set[str] = set()  # tfwrap's releases, which a CI cache may keep in the repository
        self._entries: dict[str, dict[str, os.DirEntry[str]]] = {}

    def of(self, folder: str) -> dict[str, os.DirEntry[str]]:
        """Return a folder's entries by name."""
        if folder not in self._entries:
            installed: tuple[str, ...] = (CACHE_FOLDER,)
            if os.path.basename(folder) == DATA_FOLDER or folder in self.data_folders:
                installed = INSTALLED_BY_INIT
            try:
                with os.scandir(folder) as entries:
                    found = [each for each in entries if each.name not in installed]
            except OSError:  # a folder above the project may allow only passing through
                found = []
            found.sort(key=lambda each: each.name)
            self._entries[folder] = {each.name: each for each in found if not each.name.startswith(FOLDER_PREFIX)}
        return self._entries[folder]

    def inner(self, folder: str) -> list[str]:
        folders = [entry for entry in self.of(folder).values() if entry.is_dir(follow_symlinks=False)]
        return [entry.path for entry in folders if entry.name != ".git" and entry.path not in self.stores]

    def below(self, folders: Iterable[str], is_skipped: Callable[[str], bool] = lambda _: False) -> Iterator[str]:
        """Yield these folders and all that are in them, level by level."""
        pending = deque(folders)
        seen = set()
        while pending:
            folder = pending.popleft()
            if folder not in seen:
                seen.add(folder)
                yield folder
                pending += [inner for inner in self.inner(folder) if not is_skipped(inner)]


def ignored_by_git(top: str) -> set[str]:
    """Return the files and the outermost folders that git ignores. There are none if it cannot be asked."""
    command = ["git", "-c", "core.fsmonitor=", f"--git-dir={os.path.join(top, '.git')}", f"--work-tree={top}"]
    command += ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    try:
        listed = subprocess.run(command, cwd=top, stdin=subprocess.DEVNULL, capture_output=True).stdout
    except OSError:
        return set()
    return {os.path.normpath(os.path.join(top, os.fsdecode(name))) for name in listed.split(b"\0") if name}
