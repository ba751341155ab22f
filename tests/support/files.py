"""Writing a project, and reading it as tfwrap does."""

from pathlib import Path

from tfwrap.base.world import World


def write_files(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(folder)


def world_in(folder, extra=None):
    world = World(extra or {}, str(folder))
    world.writable_home = None
    return world
