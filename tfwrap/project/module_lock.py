"""Holding a root to its module lock: on a command, in `check`, and when the lock is written."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tfwrap.base.errors import TfwrapError
from tfwrap.base.messages import Message
from tfwrap.base.settings import Frozen
from tfwrap.base.text import counted
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.invocation import Invocation
from tfwrap.facts.lock import LOCK_FILE, LockedModule
from tfwrap.facts.module_calls import CallReader
from tfwrap.facts.module_drift import Drift, DriftKind, InstalledPackages, find_drift
from tfwrap.language.tree import data_folder
from tfwrap.project.choosing import binary_of
from tfwrap.project.session import Root, Session
from tfwrap.selection.choice import Choice

if TYPE_CHECKING:
    from tfwrap.binaries.modules.fetching import Getter

OLDEST_RELEASE = Version(1, 0, 0)
RELOCK = "`tfwrap lock --modules`"
_MAX_LISTED = 5


def hold_to_lock(
    session: Session,
    root: Root,
    invocation: Invocation,
    lock: Mapping[str, LockedModule],
    choice: Choice,
) -> list[Message]:
    """Install the locked modules before `init` or `get`, and compare them before any other command.

    Returns what to announce. Raises TfwrapError if the command must not run.
    """
    if session.saved_plan(invocation):  # it holds its own modules
        return []
    if invocation.subcommand not in ("init", "get") or invocation.disabled("get"):
        return _announce(session, root, module_drift(session, root, lock, invocation))
    if invocation.replaces_modules:
        return [Message("", f"this may install newer modules than {LOCK_FILE} has; {RELOCK} then records them")]
    require_release(root, choice.version)
    from tfwrap.binaries.modules.placing import ModuleSite, place_modules

    world = session.world
    world.repeatable = False
    site = ModuleSite(root.tool, root.directory, world.env("TF_DATA_DIR") or ".terraform", invocation)
    getter = attended_getter(world, binary_of(session, root, choice).path)
    placed = place_modules(getter, site, lock, lambda drifts: _stop_if_frozen(session, root, drifts))
    said = [Message("", f"installed {counted(len(placed.fetched), 'module')} from {LOCK_FILE}")]
    return (said if placed.fetched else []) + _announce(session, root, placed.left)


def require_release(root: Root, version: Version) -> None:
    if version.core < OLDEST_RELEASE.core:
        raise TfwrapError(f"a module lock needs {root.tool.title} 1.0 or later, and this project runs {version}")


def attended_getter(world: World, binary: str) -> "Getter":
    """git and ssh may ask for a password at a terminal, and there they must do so one at a time."""
    from tfwrap.binaries.modules.fetching import Getter
    from tfwrap.binaries.running import run_attended

    getter = Getter(binary, world.cwd, world.environ, run_attended)
    return getter._replace(jobs=1) if os.isatty(0) else getter


def module_drift(
    session: Session, root: Root, lock: Mapping[str, LockedModule], invocation: Invocation | None = None
) -> list[Drift]:
    world = session.world
    folder = session.configuration(root, invocation).root.folder
    unit = session.unit(root)
    installed = None
    if unit is None or folder.path in (root.directory, unit.working_folder):  # else it is a module that units share
        installed = InstalledPackages(world, root.tool, data_folder(world, folder.path))
    return find_drift(CallReader(session.loader, folder, invocation), installed, lock)


def _announce(session: Session, root: Root, drifts: list[Drift]) -> list[Message]:
    _stop_if_frozen(session, root, drifts)
    messages = [Message("warning", f"{problem(drift)}; {remedy(drift)}") for drift in drifts[:_MAX_LISTED]]
    if len(drifts) > _MAX_LISTED:
        messages.append(Message("warning", f"{len(drifts)} modules differ from the lock; `tfwrap check` lists them"))
    return messages


def _stop_if_frozen(session: Session, root: Root, drifts: list[Drift]) -> None:
    if drifts and session.settings(root).frozen is not Frozen.OFF:
        raise TfwrapError(f"the setting `frozen` is on, and {problem(drifts[0])}; {remedy(drifts[0])}")


def problem(drift: Drift) -> str:
    address = drift.call.address
    if drift.locked is None:
        return f"{address} is not in {LOCK_FILE}"
    if drift.kind is DriftKind.CALL_CHANGED:
        locked = f"{drift.locked.source} {drift.locked.version}".strip()
        return f"{address} no longer asks for {locked}, which {LOCK_FILE} has"
    if drift.kind is DriftKind.OTHER_VERSION:
        return f"{address} is installed at {drift.installed_version}, and {LOCK_FILE} has {drift.locked.version}"
    return f"the installed files of {address} differ from {drift.locked.revision} in {LOCK_FILE}"


def remedy(drift: Drift) -> str:
    if drift.kind in (DriftKind.NOT_LOCKED, DriftKind.CALL_CHANGED):
        return f"run {RELOCK}, and commit the file"
    return f"`{drift.call.tool.command} init` installs the locked one, and {RELOCK} locks this one"
