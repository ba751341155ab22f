"""Where a variant runs: a root, or one unit of a stack, in one workspace."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from tfwrap.facts.backends.record import BackendRecord, read_backend_record
from tfwrap.facts.cli_configuration import configuration_files
from tfwrap.rehearsal import data_folder
from tfwrap.rehearsal.checkout import Checkout
from tfwrap.rehearsal.layout import Layout
from tfwrap.rehearsal.process_pool import ProcessPool
from tfwrap.rehearsal.run_settings import RunSettings
from tfwrap.rehearsal.variant import Variant

Generated = Mapping[str, tuple[bytes, int]]  # the files that stacks make, by real path, each with its mode
COPY_TOP = b"\0top\0"  # stands in such a file for the top of the copy


class Site(NamedTuple):
    pool: ProcessPool
    settings: RunSettings
    folder: str
    workspace: str
    backend_settings: Mapping[str, Any] = {}  # beside those of the block and the flags

    @property
    def users_data(self) -> str:
        return data_folder.users_data_folder(self.settings.world, self.folder)

    @property
    def record(self) -> BackendRecord:
        """The backend as the user's own `init` recorded it."""
        return read_backend_record(self.settings.world, self.users_data) or BackendRecord("", {}, None)

    @property
    def checkout(self) -> Checkout:
        return self.pool.checkout_of(self.settings.directory, self.settings.world.user_home)

    def layout(self, variant: Variant) -> Layout:
        """Return what a copy holds for a variant. A path may come from a flag, a variable or the CLI configuration."""
        settings, world = self.settings, self.settings.world
        flags = [*settings.init(self.workspace).flags, *settings.plan(self.workspace).flags]
        words = [flag.value for flag in flags if flag.value]
        words += [*world.environ.values(), *map(str, self.record.config.values())]
        words.append(os.path.relpath(self.users_data, settings.directory))
        for path in configuration_files(world, variant.program.tool):
            words.append(os.fsdecode(world.read_if_possible(path) or b""))
        return self.checkout.layout(
            settings.directory, variant.overlay, words, for_terragrunt=settings.through_terragrunt
        )


def first_site(pool: ProcessPool, settings: RunSettings, folder: str) -> Site:
    """Return the site in the first workspace that the settings name, or else in the one that the user has selected."""
    workspace = next(iter(settings.workspaces), None) or data_folder.users_workspace(settings.world, folder)
    site = Site(pool, settings, folder, workspace)
    site.checkout.listings.data_folders.update({site.users_data, os.path.realpath(site.users_data)})
    stores = [os.path.join(home, "versions") for home in settings.world.homes]
    site.checkout.listings.stores.update(map(os.path.realpath, stores))
    return site
