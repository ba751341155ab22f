"""Writing a root's module lock."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.binaries.modules.fetching import reason_of_failure
from tfwrap.binaries.modules.placing import ModuleSite, keep_listing
from tfwrap.binaries.modules.recording import Recorder, modules_in_use, uncached
from tfwrap.binaries.running import run_attended, unattended
from tfwrap.facts.history import project_directory
from tfwrap.facts.lock import LockedModule, locked_modules, write_modules
from tfwrap.facts.module_drift import InstalledPackages
from tfwrap.project.choosing import binary_of, choose_release
from tfwrap.project.module_lock import attended_getter, require_release
from tfwrap.project.session import Root, Session


class Relocked(NamedTuple):
    before: Mapping[str, LockedModule]
    after: Mapping[str, LockedModule]
    is_out_of_sight: bool  # Terragrunt runs the binary where the shim cannot find the lock

    @property
    def republished(self) -> list[str]:
        """The keys of the modules whose version, tag or archive is the same, and whose content is not."""
        found = []
        for key, new in self.after.items():
            old = self.before.get(key)
            follows_branch = new.commit and not new.tag
            if old and not follows_branch and (old.source, old.version) == (new.source, new.version):
                found += [key] if old.sha256 != new.sha256 else []
        return found


def lock_modules(session: Session, root: Root) -> Relocked:
    """Lock the modules that the root has now, so that locking upgrades nobody. A new call gets the newest."""
    world = session.world
    before = locked_modules(world, root.directory)
    choice = choose_release(session, root)
    require_release(root, choice.version)
    getter = attended_getter(world, binary_of(session, root, choice).path)
    site = ModuleSite(root.tool, _working_folder(session, root), world.env("TF_DATA_DIR") or ".terraform")
    with tempfile.TemporaryDirectory(prefix="tfwrap-modules-") as scratch:
        reader = site.reader(uncached(world))
        recorded = Recorder(getter, scratch).record(reader, modules_in_use(getter, site, before))
    if recorded.modules != before:
        write_modules(world, root.directory, recorded.modules)
    installed = InstalledPackages(world, root.tool, site.data_path)
    if os.path.isdir(installed.folder):
        for listing in recorded.listings:
            keep_listing(installed, listing)
    return Relocked(before, recorded.modules, project_directory(site.root) != root.directory)


def _working_folder(session: Session, root: Root) -> str:
    """Where the binary runs. For a unit, Terragrunt is first made to fetch its source and write its files there."""
    world = session.world
    if session.unit(root) is None:
        return root.directory
    terragrunt = shutil.which("terragrunt", path=world.env("PATH") or os.defpath)
    if terragrunt is None:
        raise TfwrapError(f"{world.shown(root.directory)} is a Terragrunt unit, and terragrunt is not on PATH")
    environ = unattended(world.environ, also_without=("TG_ALL", "TG_WORKING_DIR"))
    environ |= {"TG_NON_INTERACTIVE": "true", "TG_NO_COLOR": "true"}
    # `terragrunt exec` would do both steps, but it runs `init`, which replaces the modules that are to be locked.
    for args in (["run", "--no-auto-init", "--", "workspace", "show"], ["info", "print"]):
        done = run_attended([terragrunt, *args], root.directory, environ)
        if done.status != 0:
            break
    named = re.search(r'"working_dir": *(".*")', done.output.decode(errors="replace")) if done.status == 0 else None
    folder = os.path.realpath(str(json.loads(named.group(1)))) if named else None
    if folder is None or not world.with_overlay({}).names(folder, root.tool.suffixes):
        reason = reason_of_failure(done.errors.decode(errors="replace"))
        raise TfwrapError(f"Terragrunt cannot prepare {world.shown(root.directory)}: {reason}")
    return folder
