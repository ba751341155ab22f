"""Results that can be worked out again. They hold no values from the configuration or the environment."""

import marshal
import os
from contextlib import suppress
from typing import Any

from tfwrap.base import stamps
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.world import World


def pack(value: Any) -> bytes:
    data = marshal.dumps(value, 4)
    return stamps.digest(data) + data


def save(path: str, value: Any) -> None:
    with suppress(OSError):
        os.unlink(path)  # ext4 waits for the disk when a rename replaces a file
    with suppress(TfwrapError):  # a full or read-only disk only costs time
        replace_file(path, pack(value), mode=0o600, durable=False)


def _path(home: str, kind: str, key: str) -> str:
    return os.path.join(home, "cache", kind, stamps.digest(os.fsencode(key)).hex())


def get(world: World, kind: str, key: str) -> Any:
    if (kind, key) in world.cached:
        return world.cached[kind, key]
    return stamps.load(_path(world.writable_home, kind, key)) if world.writable_home else None


def put(world: World, kind: str, key: str, value: Any) -> None:
    world.cached[kind, key] = value
    if world.writable_home:
        save(_path(world.writable_home, kind, key), value)
