"""Writing a project, and reading it as tfwrap does."""

import subprocess
from pathlib import Path

from tfwrap.base.tools import TERRAFORM
from tfwrap.base.world import World
from tfwrap.project.session import Root
from tfwrap.versions.pin_edits import with_value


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


def commit_all(folder, tag):
    """Makes the folder a git repository, with everything in one tagged commit."""
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for args in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm."], ["tag", tag]):
        subprocess.run(["git", *args], cwd=folder, check=True)
    return folder


def rewrite_pin(folder, pin, value):
    """Gives a pin another value, as `tfwrap pin` does from this folder."""
    world = world_in(folder)
    Path(pin.path).write_bytes(with_value(world, Root(TERRAFORM, world.cwd), pin, value))
