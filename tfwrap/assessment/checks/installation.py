"""What `init` installed, or failed to: it must be what the moves name, and what the lock lists."""

import os
from collections.abc import Iterator, Sequence

from tfwrap.assessment.assessments import Change
from tfwrap.assessment.checks.constraints import unmet_need
from tfwrap.assessment.reasons import Reason, ReasonKind, Weight
from tfwrap.base.world import World
from tfwrap.binaries.modules.fetching import FetchFailed
from tfwrap.language.installed import read_manifest
from tfwrap.objects.provider_lock import PROVIDER_LOCK, read_provider_lock
from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.failures import Phase
from tfwrap.rehearsal.installed import Installed
from tfwrap.versions.subjects import (
    ModuleSubject,
    Move,
    ProviderSubject,
    ReleaseSubject,
    Subject,
    WrittenMove,
    version_in,
)


def refuse_failed_download(comparisons: Sequence[Comparison]) -> None:
    """Raise FetchFailed, since that is no verdict on a version."""
    for comparison in comparisons:
        for failure in (comparison.failure, comparison.no_plan):
            if failure and failure.is_download and not failure.is_checksum:
                raise FetchFailed(f"a download failed: {failure.message}")


def installed_version(world: World, subject: Subject, installed: Installed | None) -> str:
    """Return the version that `init` chose for a provider or a registry's module. Empty if it names none."""
    if installed and isinstance(subject, ProviderSubject):
        entries = installed.lock.entries.values()
        return next((entry.version for entry in entries if entry.source.short == subject.source.short), "")
    if installed and isinstance(subject, ModuleSubject):
        record = read_manifest(world, installed.path(installed.data_folder)).records.get(subject.key)
        return record.version if record else ""
    return ""


def check_failures(
    world: World, change: Change, comparisons: Sequence[Comparison], *, is_rehearsed: bool
) -> Iterator[Reason]:
    """Yield the failures that --force cannot overrule, as no files could be written that `init` accepts."""
    moves = change.own_moves
    writes_locks = any(
        not isinstance(move.subject, ReleaseSubject) and not isinstance(move, WrittenMove) for move in moves
    )
    for failure in filter(None, (comparison.failure for comparison in comparisons)):
        if failure.step is Phase.POLICY:
            text = f"is stopped by the policy, which --force does not lift: {failure.message}"
            yield Reason(ReasonKind.FORBIDDEN, Weight.LIMIT, text)
        elif failure.unmet:
            entry = read_provider_lock(world, change.root.directory).entries.get(failure.unmet.provider)
            yield unmet_need(failure.unmet, moves, entry and version_in(entry.version))
        elif failure.step is Phase.INIT and writes_locks:
            yield Reason(ReasonKind.FAILS_TO_INSTALL, Weight.LIMIT, f"cannot be installed: {failure}")
        elif not is_rehearsed:
            yield Reason(ReasonKind.DOES_NOT_FIT, Weight.FAULT, f"is refused: {failure}")


def check_installed(world: World, moves: Sequence[Move], installed: Sequence[Installed]) -> Iterator[Reason]:
    """Yield a reason for each move whose version `init` did not take, so that the plans say nothing of it."""
    for move in moves:
        wanted = version_in(move.new)
        found = {version_in(version) for each in installed if (version := installed_version(world, move.subject, each))}
        if wanted and found and wanted not in found:
            text = f"was not tried, because `init` installed {move.name} {min(map(str, found))}"
            yield Reason(
                ReasonKind.NOT_INSTALLED,
                Weight.LIMIT if not isinstance(move, WrittenMove) else Weight.CAUTION,
                text,
                move.name,
            )


def check_locked(
    world: World, folder: str, before: Sequence[Installed], after: Sequence[Installed]
) -> Iterator[Reason]:
    """Yield a reason for each provider that the new versions bring in, and that the root's provider lock lacks."""
    path = os.path.join(folder, PROVIDER_LOCK)
    if not world.is_file(path) or not before:
        return
    known = {*read_provider_lock(world, folder).entries, *(source for each in before for source in each.lock.entries)}
    for source in sorted(
        {source.short for each in after for source in each.lock.entries} - {each.short for each in known}
    ):
        text = f"needs the provider {source}, which {world.shown(path)} lacks; run `init`, and commit the lock"
        yield Reason(ReasonKind.NOT_LOCKED, Weight.FAULT, text)
