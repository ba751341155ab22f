import os

from tfwrap.cli.common import ToolOption, project_here, remark, say
from tfwrap.facts.lock import LOCK_FILE, Lock, write_lock
from tfwrap.workflows.resolve import choose


def command(tool: ToolOption = None) -> None:
    """Commit the file: everyone then gets this release, and installs are checked against it."""
    project = project_here(tool)
    version = choose(project).version
    checksums = project.server.release(version).checksums
    old = project.lock
    # A lock further up that does not suit this root is left to the roots that it does suit.
    path = old.path if old and old.version == version else os.path.join(project.directory, LOCK_FILE)
    write_lock(project.world, project.tool, Lock(path, version, checksums))
    say(f"locked {project.tool.title} {version} in {project.world.shown(path)}, with {len(checksums)} checksums")
    if old and old.version == version and any(checksums.get(name) != old.checksums[name] for name in old.checksums):
        remark("warning: the server's signed checksums differ from those that were locked; review the change")
