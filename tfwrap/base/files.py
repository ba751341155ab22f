"""Paths, and writing a file so that a crash or a full disk leaves the old one whole."""

import os
from contextlib import suppress

from tfwrap.base.errors import TfwrapError


def is_under(path: str, folder: str) -> bool:
    """True if the path is the folder, or is inside it. Both are absolute and normal."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def replace_file(path: str, data: bytes, *, mode: int | None = None, durable: bool = True) -> None:
    """Write a file in one step, through any link. It keeps its permissions unless `mode` is given."""
    path = os.path.realpath(path)
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{os.urandom(6).hex()}.tmp")
    try:
        os.makedirs(folder, exist_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if mode is None and os.path.exists(path):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    except OSError as error:
        raise TfwrapError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            os.unlink(draft)
