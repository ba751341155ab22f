"""The files that the accepted moves of providers and modules change."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.versions import parse_version
from tfwrap.base.world import World
from tfwrap.binaries.store import host_platform
from tfwrap.facts.lock import LOCK_FILE, LockedModule, locked_modules, write_modules
from tfwrap.objects.provider_lock import LockedProvider, read_provider_lock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.project.session import Root
from tfwrap.rehearsal.comparison import Reached
from tfwrap.versions.provider_locks import coverage_of, edited_lock, with_hashes
from tfwrap.workflows.dependencies.attempts import Outcome
from tfwrap.workflows.dependencies.uses import Use
from tfwrap.workflows.upgrading.dependency_results import Narrowed
from tfwrap.workflows.upgrading.dependency_run import DependencyRun


class NoChecksums(TfwrapError):
    """A provider's package for one of `platforms` could not be had."""

    def __init__(self, message: str, root: Root, provider: ProviderSource) -> None:
        super().__init__(message)
        self.root = root
        self.provider = provider


class DependencyFiles(NamedTuple):
    contents: dict[str, bytes]
    module_locks: dict[str, Mapping[str, LockedModule]]  # by folder; the release in such a file may move too
    changed_entries: dict[Root, set[ProviderSource]]
    narrowed: dict[tuple[Root, ProviderSource], Narrowed]

    @property
    def paths(self) -> list[str]:
        return [*self.contents, *(os.path.join(folder, LOCK_FILE) for folder in self.module_locks)]

    def write(self, world: World) -> None:
        for path, content in self.contents.items():
            replace_file(path, content)
        for folder, modules in self.module_locks.items():
            write_modules(world.with_overlay({}), folder, modules)


def plan_files(run: DependencyRun, outcomes: Sequence[Outcome]) -> DependencyFiles:
    """Raises NoChecksums."""
    world = run.session.world
    moves = run.board.moves({})
    files = DependencyFiles({}, {}, {}, {})
    if outcomes:  # every root starts from the same files
        files.contents.update(run.attempts.dependencies.edits(run.board.grounds[outcomes[0].root].start, moves))
    for outcome in outcomes:
        assert outcome.variant is not None
        root = outcome.root
        edited = world.with_overlay({path: data for path, data in outcome.variant.files.items() if data is not None})
        modules = locked_modules(edited, root.directory)
        if modules != locked_modules(world, root.directory):
            files.module_locks[root.directory] = modules
        _add_provider_lock(run, outcome, [use for use in moves if use.root == root], files)
    return files


def _add_provider_lock(run: DependencyRun, outcome: Outcome, moved: Sequence[Use], files: DependencyFiles) -> None:
    """A root with no provider lock is given none."""
    root, world = outcome.root, run.session.world
    own = read_provider_lock(world, root.directory)
    if not own.entries or outcome.installed is None:
        return
    new = outcome.installed.lock.entries
    blocks: dict[ProviderSource, bytes | None] = {}
    for source, entry in new.items():
        old = own.entries.get(source)
        if old is None or old.version != entry.version:
            hashes = _checksums(run, outcome, entry)
            blocks[source] = with_hashes(entry, hashes)
            if old and coverage_of(hashes).is_less_than(coverage_of(old.hashes)):
                path = world.shown(own.file.path)
                files.narrowed[root, source] = Narrowed(path, coverage_of(old.hashes), coverage_of(hashes))
    # Only an `init` that read the state knows that nothing in it needs a provider which a module has dropped.
    if any(not use.provider for use in moved) and all(each.reached is Reached.PLAN for each in outcome.comparisons):
        needed = {source for each in outcome.comparisons if each.installed for source in each.installed.lock.entries}
        blocks |= dict.fromkeys(own.entries.keys() - needed)
    if blocks:
        files.contents[own.file.path] = edited_lock(own, blocks)
        files.changed_entries[root] = set(blocks)


def _checksums(run: DependencyRun, outcome: Outcome, entry: LockedProvider) -> set[str]:
    """Return what `init` found for this platform, and what the binary then finds for each of the setting's."""
    assert outcome.variant is not None
    root, dependencies = outcome.root, run.attempts.dependencies
    hashes = {*entry.hashes, *run.attempts.rehearser.pool.providers.checksums(entry.source, entry.version)}
    version = parse_version(entry.version)
    for platform in sorted(set(run.session.settings(root).platforms) - {host_platform()}) if version else ():
        assert version is not None
        origins = dependencies.origins(Use(root, entry.source, version))
        published = dependencies.published(root, outcome.variant.program)
        try:
            hashes.update(published.checksums(entry.source, origins, version, platform))
        except TfwrapError as error:
            raise NoChecksums(str(error), root, entry.source) from None
    return hashes
