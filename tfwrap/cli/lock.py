import os
from typing import Annotated

import typer

from tfwrap.base.errors import UsageError
from tfwrap.base.text import counted
from tfwrap.cli.common import (
    DirectoriesArgument,
    RecursiveOption,
    ToolOption,
    configured_roots,
    new_session,
    remark,
    root_here,
    say,
)
from tfwrap.facts.lock import LOCK_FILE, Lock, find_lock, write_lock
from tfwrap.project.choosing import choose_release
from tfwrap.project.session import Root, Session
from tfwrap.workflows.lock import lock_modules


def command(
    directories: DirectoriesArgument = None,
    modules: Annotated[bool, typer.Option("--modules", help="Lock the remote modules, and not the release.")] = False,
    recursive: RecursiveOption = False,
    tool: ToolOption = None,
) -> None:
    """Commit the file: everyone then gets this release or these modules, and downloads are checked against it."""
    session = new_session()
    if modules:
        for root in configured_roots(session, directories, tool, recursive=recursive):
            _lock_modules(session, root)
    elif directories or recursive:
        raise UsageError("DIR and --recursive go with --modules; a release's lock serves every root below it")
    else:
        _lock_release(session, root_here(session, tool))


def _lock_modules(session: Session, root: Root) -> None:
    relocked = lock_modules(session, root)
    if not relocked.after:
        say(f"{session.world.shown(root.directory)} calls no remote module, so none is locked")
        return
    say(f"locked {counted(len(relocked.after), 'module')} in {session.world.shown(f'{root.directory}/{LOCK_FILE}')}")
    for key, module in sorted(relocked.after.items()):
        old = relocked.before.get(key)
        if old != module:
            say(f"  {key}: {f'{old.revision} -> ' if old else ''}{module.revision}")
    if relocked.is_out_of_sight:
        remark(f"warning: this unit has a download folder of its own, so list {LOCK_FILE} in its `include_in_copy`")
    for key in relocked.republished:
        remark(f"warning: {key} has other content than was locked for the same source and version; review the change")


def _lock_release(session: Session, root: Root) -> None:
    world = session.world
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
