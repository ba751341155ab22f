"""What one variant's `init` installed. It is kept after the copy has gone to another run."""

import os
import shutil
from typing import NamedTuple

from tfwrap.base import stamps
from tfwrap.base.tools import Tool
from tfwrap.base.world import World, upwards
from tfwrap.language.installed import manifest_path
from tfwrap.language.tree import Configuration, Loader
from tfwrap.objects.provider_lock import ProviderLock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.data_folder import moved_manifest
from tfwrap.rehearsal.listings import FOLDER_PREFIX
from tfwrap.rehearsal.private_copy import PrivateCopy, mirrored
from tfwrap.rehearsal.variant import Variant


class Installed(NamedTuple):
    """The paths are as they would be in the checkout. Each is kept at its own place below `top`."""

    top: str
    tool: Tool
    folder: str  # the root's or the unit's
    working_folder: str  # where the binary ran
    data_folder: str
    lock: ProviderLock

    def path(self, real: str) -> str:
        return mirrored(self.top, real)

    def real_path(self, path: str) -> str:
        return path.removeprefix(self.top)

    @property
    def modules(self) -> str:
        return self.path(os.path.join(self.data_folder, "modules"))

    def view(self, world: World) -> World:
        """Return a world in which `path(working_folder)` reads as the user's would after this `init`."""
        os.makedirs(self.path(self.folder), exist_ok=True)
        for folder in {*upwards(self.folder), *upwards(os.path.dirname(self.data_folder))}:
            self._link_entries(folder)
        environ = {name: value for name, value in world.environ.items() if name != "TF_DATA_DIR"}
        data = os.path.relpath(self.data_folder, self.working_folder)
        view = World(environ | {"TF_DATA_DIR": data}, self.path(world.cwd)).with_overlay(world.overlay)
        if manifest := moved_manifest(self.modules, self.data_folder, self.path(self.data_folder)):
            view = view.with_overlay({manifest_path(self.path(self.data_folder)): manifest})
        view.writable_home = None  # nothing about it is worth caching
        return view

    def _link_entries(self, folder: str) -> None:
        """Link each real entry that the kept folder lacks. Only tfwrap reads there, and no program runs."""
        for name in stamps.listing(folder, ("",)):
            real = os.path.join(folder, name)
            if not name.startswith(FOLDER_PREFIX) and not os.path.lexists(self.path(real)):
                os.symlink(real, self.path(real), target_is_directory=os.path.isdir(real))

    def configuration(self, view: World, tool: Tool) -> Configuration:
        """Read the root, with the modules that were fetched, through a world that `view` gave."""
        return Loader(view).load(tool, self.path(self.working_folder))

    def keep(self, copy: PrivateCopy, real: str) -> None:
        """Keep a folder of the copy. Hard links make that cheap."""
        os.makedirs(self.path(real), exist_ok=True)
        if os.path.isdir(copy.path(real)):
            ignore = shutil.ignore_patterns(".git", "terraform-provider-*")
            shutil.copytree(copy.path(real), self.path(real), True, ignore, os.link, dirs_exist_ok=True)


def lock_for(variant: Variant, own: ProviderLock, baseline: Installed | None) -> ProviderLock:
    """Return the provider lock that a variant starts with: the baseline's, bar the providers that it names."""
    tool = variant.program.tool
    baseline = None if variant.own_lock else baseline
    if baseline is None and not variant.providers:
        return own
    blocks: dict[ProviderSource, bytes] = {}
    for source, entry in (baseline.lock if baseline else own).entries.items():
        if baseline and baseline.tool != tool and source.host == baseline.tool.registry:
            moved = source._replace(host=tool.registry)  # the other registry's packages have other checksums
            blocks[moved] = entry_without_checksums(moved, entry.version)
        else:
            blocks[source] = entry.text
    for named, version in variant.providers.items():
        source = named.for_tool(tool)
        blocks.pop(source, None)
        if source in own.entries and version in (None, own.entries[source].version):
            blocks[source] = own.entries[source].text
        elif version:
            blocks[source] = entry_without_checksums(source, version)
    return ProviderLock(b"".join(block + b"\n" for block in blocks.values()))


def entry_without_checksums(source: ProviderSource, version: str) -> bytes:
    return f'provider "{source}" {{\n  version = "{version}"\n}}'.encode()
