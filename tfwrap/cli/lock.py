import os

from tfwrap.cli.common import ToolOption, new_session, remark, root_here, say
from tfwrap.facts.lock import LOCK_FILE, Lock, find_lock, write_lock
from tfwrap.workflows.choosing import choose_release


def command(tool: ToolOption = None) -> None:
    """Commit the file: everyone then gets this release, and installs are checked against it."""
    session = new_session()
    world = session.world
    root = root_here(session, tool)
    version = choose_release(session, root).version
    checksums = session.releases(root).server.release(version).checksums
    old = find_lock(world, root.tool, root.directory)
    # A lock further up that does not suit this root is left to the roots that it does suit.
    if old and old.version != version:
        old = None
    path = old.path if old else os.path.join(root.directory, LOCK_FILE)
    write_lock(world, root.tool, Lock(path, version, checksums))
    say(f"locked {root.tool.title} {version} in {world.shown(path)}, with {len(checksums)} checksums")
    if old and not old.checksums.items() <= checksums.items():
        remark("warning: the server's signed checksums differ from those that were locked; review the change")
