"""What the warm path needs: the environment, cheap marks of change, and where its records are kept.

Every call pays for this module, so it imports only what is built into the interpreter.
"""

import _imp
import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Mapping, Sequence
    from typing import Any
elif sys.platform == "win32":
    import os
else:
    import posix as os

Signature = tuple[int, int, int, int, int] | None  # mode, inode, size, mtime, ctime
_DIGEST_BYTES = 8
# The `stat` module would be one more import.
_KIND_BITS = 0o170000
_DIRECTORY = 0o040000
_GROUP_AND_OTHERS = 0o077


def digest(data: bytes) -> bytes:
    """Hash with SipHash, the one hash that needs no import. It detects change; it does not resist forgery."""
    return _imp.source_hash(0, data)


def signature(path: str) -> Signature:
    """Return a mark that changes whenever the file does. Unlike mtime, ctime cannot be put back."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    if found.st_mode & _KIND_BITS == _DIRECTORY:  # a directory's times move with every temporary file in it
        return found.st_mode, found.st_ino, 0, 0, 0
    return found.st_mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def folder_mark(path: str) -> "tuple[int, int, int] | None":
    """Return a mark that changes whenever an entry of the folder is added, removed or renamed."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_mtime_ns, found.st_ctime_ns


def listing(path: str, suffixes: "tuple[str, ...]") -> "list[str]":
    try:
        return sorted([name for name in os.listdir(path) if name.endswith(suffixes)])
    except (OSError, ValueError):
        return []


def call_digest(args: "Sequence[str]", environ: "Mapping[str, str]", prefixes: "tuple[str, ...]") -> bytes:
    """Hash a call's arguments and variables. They may hold secrets, so a record keeps only this."""
    relevant = sorted([item for item in environ.items() if item[0].startswith(prefixes)])
    return digest(ascii((list(args), relevant)).encode())


def environment() -> "dict[str, str]":
    """The environment as this process was given it."""
    if sys.platform == "win32":
        import nt

        # os.environ has the names in capitals, and Terraform would not take TF_VAR_REGION for var.region.
        return {name.upper() if name.upper() == "PATH" else name: value for name, value in nt.environ.items()}
    raw: dict[Any, Any] = dict(os.environ)
    # In the C locale CPython sets LC_CTYPE to one of these before any of our code runs.
    if raw.get(b"LC_CTYPE") in (b"C.UTF-8", b"C.utf8", b"UTF-8"):
        raw = _before_coercion(raw)
    codec = sys.getfilesystemencoding(), "surrogateescape"
    return {name.decode(*codec): value.decode(*codec) for name, value in raw.items() if name}


def _before_coercion(raw: "dict[bytes, bytes]") -> "dict[bytes, bytes]":
    try:
        with open("/proc/self/environ", "rb", buffering=0) as file:
            entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
        return {name: value for name, equals, value in entries if equals}
    except OSError:
        # The C locale also turns UTF-8 mode on. From 3.15 that is the default, so the value may be the user's own.
        if sys.flags.utf8_mode and sys.version_info < (3, 15):
            del raw[b"LC_CTYPE"]
        return raw


def homes(environ: "Mapping[str, str]") -> "list[str]":
    """Where tfwrap's files may be, best first. `writable_home` picks the one to write to."""
    user = environ.get("USERPROFILE" if sys.platform == "win32" else "HOME")
    found = [environ.get("TFWRAP_HOME"), user and f"{user}/.tfwrap"]
    return [home for home in found if home]


def writable_home(environ: "Mapping[str, str]") -> "str | None":
    for home in homes(environ):
        if _can_make(home):
            return home
    if sys.platform == "win32":
        return None
    return _private_folder(f"{environ.get('TMPDIR') or '/tmp'}/tfwrap-{os.getuid()}")


def _can_make(path: str) -> bool:
    """Whether the path, or else the nearest folder above it that exists, can be written to."""
    while not os.access(path, os.F_OK) and path not in ("/", "."):
        top = "/" if path.startswith("/") else "."
        path = path.rpartition("/")[0] or top
    return os.access(f"{path}/.", os.W_OK)


def _private_folder(path: str) -> "str | None":
    """Return the folder, made if need be, only if it is this user's alone. What is in it gets run."""
    try:
        if not os.access(path, os.F_OK):
            os.mkdir(path, 0o700)
    except OSError:
        pass  # another process may have just made it
    try:
        found = os.lstat(path)
    except OSError:
        return None
    is_private = found.st_mode & (_KIND_BITS | _GROUP_AND_OTHERS) == _DIRECTORY
    return path if is_private and found.st_uid == os.getuid() else None


def record_path(home: str, command: str, cwd: str, args: "Sequence[str]") -> str:
    """Return where a call's record is kept. A new flag value, such as a plan file, reuses the same place."""
    shape = [arg if arg.startswith(("-chdir=", "--chdir=")) else arg.partition("=")[0] for arg in args[:12]]
    return f"{home}/cache/warm/{digest(ascii((command, cwd, shape, __file__)).encode()).hex()}"


def load(path: str) -> "Any":
    """What `cache.save` wrote, or None if it is missing or damaged."""
    try:
        with open(path, "rb", buffering=0) as file:
            data = file.read()
    except OSError:
        return None
    return unpack(data)


def unpack(data: bytes) -> "Any":
    checksum, payload = data[:_DIGEST_BYTES], data[_DIGEST_BYTES:]
    return marshal.loads(payload) if checksum == digest(payload) else None
