"""What is in the store, or remembered, and has no use any more."""

import os
from contextlib import suppress
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, newest_first
from tfwrap.facts.history import all_records, recall
from tfwrap.facts.pins import default_pin, winning_pin
from tfwrap.project.choosing import installed_release
from tfwrap.project.session import Root, Session


class Unused(NamedTuple):
    releases: list[Version]
    records: list[str]  # the paths of what is remembered about directories that are gone


def find_unused(session: Session, tool: Tool, home: str) -> Unused:
    world = session.world
    here = Root(tool, world.cwd)
    used = _used_here(session, here)
    stale = []
    for record in all_records(world, tool):
        if os.path.isdir(record.directory):
            memory = recall(world, tool, record.directory)
            used |= {memory.release, memory.last_ran, *list(memory.choices.values())[-1:]}
        else:
            stale.append(record.path)
    store = session.releases(here).machine.store
    releases = []
    for version in newest_first(store.versions()):
        binary = store.find(version)
        was_added = binary is not None and not binary.archive  # and so cannot be downloaded again
        is_writable = all(folder.startswith(home) for folder in store.folders(version))
        if version not in used and is_writable and not was_added:
            releases.append(version)
    return Unused(releases, stale)


def _used_here(session: Session, root: Root) -> set[Version | None]:
    world = session.world
    default = default_pin(world, root.tool, root.directory)
    used = {default.spec.exact if default else None}
    with suppress(TfwrapError):
        if default or winning_pin(world, root.tool, root.directory) or world.names(root.directory, root.tool.suffixes):
            used.add(installed_release(session, root).version)
    return used
