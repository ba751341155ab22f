"""The files and variables that a decision reads, noted so that the warm path can tell when it is stale."""

import errno
import os
import stat
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, TypeVar

from tfwrap.base import stamps
from tfwrap.base.errors import TfwrapError

MAX_FILE_BYTES = 16 * 2**20
# A file may change again, unseen, within one tick of the filesystem's clock.
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000
_Answer = TypeVar("_Answer")


class World:
    def __init__(self, environ: Mapping[str, str], cwd: str) -> None:
        self.environ = environ
        self.cwd = cwd
        self._started_ns = time.time_ns()
        self.prefixes = {"TFWRAP_", "HOME", "USERPROFILE"}
        self.files: dict[str, stamps.Signature] = {}
        self.folders: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        self.cached: dict[tuple[str, str], Any] = {}  # what this process put in the cache, which may be unwritable
        self._answers: dict[Hashable, Any] = {}
        self.typed_paths: dict[str, str] = {}  # how the user reached a real directory
        self.overlay: Mapping[str, bytes] = {}  # what some files would hold after an edit, by real path
        self.repeatable = True  # False once the decision rests on something that `stat` cannot confirm
        writable = stamps.writable_home(environ)
        self.writable_home = self.absolute(writable) if writable else None
        self.user_home = environ.get("USERPROFILE" if os.name == "nt" else "HOME")
        # The home that was named, which may be read-only, then the one that is written to.
        self.homes = [self.absolute(home) for home in stamps.homes(environ)[:1]]
        if self.writable_home and self.writable_home not in self.homes:
            self.homes.append(self.writable_home)

    def with_overlay(self, overlay: Mapping[str, bytes]) -> "World":
        """A world in which these existing files hold these bytes. The disk is not touched."""
        edited = World(self.environ, self.cwd)
        edited.overlay = {**self.overlay, **{os.path.realpath(path): data for path, data in overlay.items()}}
        edited.typed_paths = self.typed_paths
        edited.repeatable = False
        return edited

    def absolute(self, path: str) -> str:
        return os.path.join(self.cwd, path)

    def shown(self, path: str) -> str:
        """A path as the user would type it from the working directory."""
        path = os.path.normpath(path)
        if os.path.splitdrive(path)[0] != os.path.splitdrive(self.cwd)[0]:
            return path
        relative = os.path.relpath(path, self.cwd)
        return min(relative, path, key=len) if relative.startswith("..") else relative

    def env(self, name: str) -> str:
        self.prefixes.add(name)
        if os.name == "nt":  # where names keep their letter case, and are looked up without it
            return next((value for key, value in self.environ.items() if key.upper() == name.upper()), "")
        return self.environ.get(name, "")

    def env_starting(self, prefix: str) -> dict[str, str]:
        self.prefixes.add(prefix)
        return {name: value for name, value in self.environ.items() if name.startswith(prefix)}

    def signature(self, path: str) -> stamps.Signature:
        if path not in self.files:
            found = self.files[path] = stamps.signature(path)
            if found is not None and not _is_older_than_a_tick(found[-1], time.time_ns()):
                self.repeatable = False
        return self.files[path]

    def is_settled(self, changed_ns: int) -> bool:
        """Whether a change at that time came before anything that this world has read."""
        return _is_older_than_a_tick(changed_ns, self._started_ns)

    def forget(self, folder: str) -> None:
        """Drop what was noted under a folder that this process, or one it waited for, has changed."""
        self.repeatable = False
        self.files = {path: found for path, found in self.files.items() if not path.startswith(folder)}
        self.folders = {key: names for key, names in self.folders.items() if not key[0].startswith(folder)}
        self._answers = {}

    def once(self, question: Hashable, work_out: Callable[[], _Answer]) -> _Answer:
        """Work out an answer about the files, and keep it until `forget`. Many roots ask about the same folders."""
        answers = self._answers
        if question not in answers:
            answers[question] = work_out()
        answer: _Answer = answers[question]
        return answer

    def is_file(self, path: str) -> bool:
        found = self.signature(path)
        return found is not None and stat.S_ISREG(found[0])

    def is_folder(self, path: str) -> bool:
        found = self.signature(path)
        return found is not None and stat.S_ISDIR(found[0])

    def real_folder(self, path: str) -> str | None:
        """The folder with links resolved. A link that is retargeted changes the inode noted here."""
        return self.real_path(path) if self.is_folder(path) else None

    def real_path(self, path: str) -> str:
        return self.once(("real", path), lambda: os.path.realpath(path))

    def enter(self, path: str) -> str | None:
        """The real folder that `cd` or `-chdir` would reach. The way there is noted for `project_folders`."""
        real = self.real_folder(self.absolute(path))
        if real is not None:
            self.typed_paths[real] = self.absolute(path)
        return real

    def project_folders(self, directory: str) -> list[str]:
        """Where a directory's pin, lock and settings are looked for, nearest first.

        Those are the parents of the path as the user reached it, which may go through links, then its real parents.
        """
        typed = self.once(("typed", directory, *self.typed_paths.items()), lambda: self._as_typed(directory))
        return list(dict.fromkeys([directory, *upwards(os.path.dirname(typed)), *upwards(directory)]))

    def _as_typed(self, directory: str) -> str:
        reached = self.typed_paths.get(directory, directory)
        for entered, path in self.typed_paths.items():
            if reached == directory and directory.startswith(entered + os.sep):
                reached = path + directory.removeprefix(entered)
        spellings = [reached]
        shell = self.env("PWD")
        if os.path.isabs(shell) and os.name != "nt":
            spellings.insert(0, os.path.join(shell, os.path.relpath(reached, self.cwd)))
        for spelling in map(os.path.normpath, spellings):
            if spelling == directory or self.real_folder(spelling) == directory:
                return spelling
        return directory

    def names(self, folder: str, suffixes: tuple[str, ...] = ("",)) -> list[str]:
        if (folder, suffixes) not in self.folders:
            self.folders[folder, suffixes] = stamps.listing(folder, suffixes)
        return self.folders[folder, suffixes]

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        """A regular file's content, or None if there is none. Pipes and devices are never opened."""
        if not self.is_file(path):
            return None
        if self.overlay and (real := self.real_path(path)) in self.overlay:
            return self.overlay[real]
        if os.path.getsize(path) > limit:
            raise OSError(errno.EFBIG, f"larger than {limit // 2**20} MiB", path)
        with open(path, "rb") as file:
            return file.read()

    def read_if_possible(self, path: str) -> bytes | None:
        """Read a file, or return None on any error. The program that owns the file will say what is wrong."""
        try:
            return self.read(path)
        except OSError:
            return None

    def text(self, path: str) -> str | None:
        """Read a file that people type, such as a pin or a setting, as UTF-8."""
        try:
            data = self.read(path, 2**20)
            return None if data is None else data.decode("utf-8-sig")
        except OSError as error:
            raise TfwrapError(f"cannot read {self.shown(path)}: {error.strerror}") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise TfwrapError(f"{self.shown(path)}:{line}: this is not UTF-8 text; save it as UTF-8") from None

    def toml(self, path: str) -> dict[str, Any] | None:
        text = self.text(path)
        return None if text is None else self.parse_toml(path, text)

    def parse_toml(self, path: str, text: str) -> dict[str, Any]:
        if not text:
            return {}
        import tomllib

        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise TfwrapError(f"{self.shown(path)}: this is not valid TOML: {error}") from None


def _is_older_than_a_tick(changed_ns: int, now_ns: int) -> bool:
    in_whole_seconds = changed_ns % 1_000_000_000 == 0
    return now_ns - changed_ns >= (_COARSE_TICK_NS if in_whole_seconds else _TICK_NS)


def this_world() -> World:
    return World(stamps.environment(), os.getcwd())


def upwards(folder: str) -> Iterator[str]:
    """An absolute folder, then each of its parents."""
    while True:
        yield folder
        if (parent := os.path.dirname(folder)) == folder:
            return
        folder = parent


def repository_top(directory: str) -> str | None:
    for folder in upwards(directory):
        if os.path.lexists(os.path.join(folder, ".git")):
            return folder
    return None
