"""Which of a root's providers differ from the base's: in the lock, in a constraint, or in their source."""

import os
from collections.abc import Iterator
from dataclasses import replace

from tfwrap.language.edits import Edit, apply_edits
from tfwrap.objects.provider_lock import PROVIDER_LOCK, LockedProvider, read_provider_lock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.objects.providers import local_names, source_of
from tfwrap.project.ownership import own_folders
from tfwrap.versions.providers import read_providers
from tfwrap.versions.rewrites import NO_CONSTRAINT, Rewrite, replacing
from tfwrap.versions.subjects import ProviderSubject, WrittenMove
from tfwrap.workflows.rehearse.git import BaseRevision
from tfwrap.workflows.rehearse.sides import Side, constraints_undone, first_changed, values_of

_NOT_USED = "none"
_Providers = dict[ProviderSource, ProviderSubject]


def provider_moves(base: Side, today: Side, revision: BaseRevision) -> Iterator[WrittenMove]:
    """A provider that only one side uses, and that no lock lists, is an edit to the code."""
    before, after = _by_source(base, revision), _by_source(today, revision)
    for source in sorted(before.keys() | after.keys()):
        old = before.get(source) or ProviderSubject(
            root=base.root, current=None, source=source.for_tool(base.root.tool)
        )
        new = after.get(source) or ProviderSubject(
            root=today.root, current=None, source=source.for_tool(today.root.tool)
        )
        is_other_tool = base.root.tool != today.root.tool
        if _written(old, is_other_tool) == _written(new, is_other_tool):
            continue
        was_used, is_used = _is_used(source, base, before), _is_used(source, today, after)
        if was_used and is_used:
            yield WrittenMove(new, *_labels(old, new), *_place(old, new), _undo(today, old, new))
        elif old.entry or new.entry:
            labels = _version(old) if was_used else _NOT_USED, _version(new) if is_used else _NOT_USED
            yield WrittenMove(new, *labels, *_place(old, new), Rewrite())
    yield from _other_sources(base, today)
    yield from _lock_of_units_module(base, today, revision)


def entries_of_base(base: Side, today: Side) -> dict[ProviderSource, bytes]:
    """Return the base's lock entries that today's lock lacks, as after a change of tool or of a module."""
    old, new = (read_provider_lock(side.world, side.root.directory).entries for side in (base, today))
    return {source: _without_constraints(entry) for source, entry in old.items() if source not in new}


def ignored_lock(side: Side, revision: BaseRevision) -> dict[str, bytes]:
    """Return an empty lock in place of one that git ignores. That is a leftover, which no fresh clone has."""
    path = os.path.join(side.root.directory, PROVIDER_LOCK)
    return {path: b""} if os.path.isfile(path) and revision.is_ignored(path) else {}


def without_ignored_lock(side: Side, revision: BaseRevision) -> Side:
    return side._replace(session=side.session.with_files(dict.fromkeys(ignored_lock(side, revision))))


def _by_source(side: Side, revision: BaseRevision) -> _Providers:
    """The key has no public registry's host, so that the two tools' providers can be compared."""
    providers = read_providers(*without_ignored_lock(side, revision), despite_damage=True)
    found: _Providers = {}
    for provider in sorted(providers, key=lambda each: each.source.host == side.root.tool.registry):
        other = found.get(provider.source.short, provider)
        found[provider.source.short] = replace(provider, entry=provider.entry or other.entry)
    return found


def _written(provider: ProviderSubject, is_other_tool: bool) -> tuple[object, ...]:
    """The two tools' registries have other checksums for one version."""
    entry = provider.entry
    locked = entry and (entry.version if is_other_tool else b"".join(entry.text.split()))
    return locked, {place.value for place in provider.places}


def _version(provider: ProviderSubject) -> str:
    return provider.entry.version if provider.entry else values_of(provider.places)


def _labels(old: ProviderSubject, new: ProviderSubject) -> tuple[str, str]:
    """Name what changed: the version, or else the constraints, or else the lock's entry."""
    for describe in (_version, lambda provider: values_of(provider.places)):
        if describe(old) != describe(new):
            return describe(old), describe(new)
    return _version(old), f"{_version(new)} (another lock entry)"


def _is_used(source: ProviderSource, side: Side, providers: _Providers) -> bool:
    """Where there is no lock, a remote module may use any provider."""
    if source in providers or source in (each.short for each in _sources(side).values()):
        return True
    unit = side.session.unit(side.root)
    has_remote_module = (unit and unit.module_folder is None) or side.session.configuration(side.root).unknown_calls
    return bool(has_remote_module) and not any(each.entry for each in providers.values())


def _sources(side: Side) -> dict[tuple[str, str], ProviderSource]:
    """Return the provider that each local name stands for, by its module's path from the root."""
    return {
        (os.path.relpath(folder.path, side.root.directory), name): source_of(folder, name)
        for folder in own_folders(*side)
        for name in local_names(folder)
    }


def _other_sources(base: Side, today: Side) -> Iterator[WrittenMove]:
    """Yield each local name that now stands for another provider, such as a fork."""
    before, after = _sources(base), _sources(today)
    changed = {
        (before[key].short, after[key]): key for key in after if key in before and before[key].short != after[key].short
    }
    for (old, new), (_, name) in changed.items():
        subject = ProviderSubject(root=today.root, current=None, source=new, local_names=frozenset([name]))
        yield WrittenMove(subject, str(old), str(new.short), label=f"provider {name}")


def _lock_of_units_module(base: Side, today: Side, revision: BaseRevision) -> Iterator[WrittenMove]:
    """Terragrunt copies a module's own lock for a unit that has none."""
    unit = today.session.unit(today.root)
    folder = unit and unit.local_source
    has_own = today.world.is_file(os.path.join(today.root.directory, PROVIDER_LOCK))
    if folder and not has_own and os.path.join(folder, PROVIDER_LOCK) in revision.files:
        moves = provider_moves(base.at(folder), today.at(folder), revision)
        yield from (replace(move, subject=replace(move.subject, root=today.root)) for move in moves)


def _place(old: ProviderSubject, new: ProviderSubject) -> tuple[str, int]:
    if new.entry and not (old.entry and old.entry.text == new.entry.text):
        place = new.entry.block.arguments["version"].place
        return place.file.path, place.line
    return first_changed(old.places, new.places)


def _undo(today: Side, old: ProviderSubject, new: ProviderSubject) -> Rewrite | None:
    edits = constraints_undone(today, old.places, new.places)
    if old.entry:
        return Rewrite(
            edits, folder=today.root.directory, providers={old.entry.source: _without_constraints(old.entry)}
        )
    if old.places and not new.places:
        return None
    if [place.path for place in old.places] != [place.path for place in new.places] or today.session.unit(today.root):
        value = values_of(old.places) if old.places else NO_CONSTRAINT  # with no lock, these alone give the old version
        edits = [replacing(today.world, place, value) for place in new.places]
    return Rewrite(edits, folder=today.root.directory, providers={old.source: b""})


def _without_constraints(entry: LockedProvider) -> bytes:
    """`init` writes them anew, and the base's may be what made its lock unreadable."""
    written = entry.block.arguments.get("constraints")
    start = entry.block.start
    return apply_edits(entry.text, [Edit(written.start - start, written.end - start, b"")] if written else [])
