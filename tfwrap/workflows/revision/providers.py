"""Which of a root's providers differ from the base's, by its lock or, without one, by its constraints."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfwrap.base.versions import Term, parse_constraint, parse_version
from tfwrap.facts.version_places import VersionPlace
from tfwrap.language.edits import Edit, apply_edits
from tfwrap.objects.provider_lock import LockedProvider, read_provider_lock
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.objects.providers import local_names, source_of
from tfwrap.workflows.dependencies.uses import constraints_on_providers, own_folders
from tfwrap.workflows.rehearse.git import Revision
from tfwrap.workflows.revision.moves import ANY_VERSION, NO_CONSTRAINT, Kind, Move, Side, Undo
from tfwrap.workflows.revision.ranges import take_the_same


class _Held(NamedTuple):
    """What holds one provider's version on one side."""

    entry: LockedProvider | None = None
    places: Sequence[VersionPlace] = ()

    def __str__(self) -> str:
        if self.entry:
            return self.entry.version
        return ", ".join(dict.fromkeys(place.value for place in self.places)) or ANY_VERSION

    @property
    def terms(self) -> list[Term]:
        if self.entry is None:
            return [term for place in self.places for term in place.terms]
        constraint = parse_constraint(self.entry.version)
        return list(constraint.terms) if constraint else []

    def refusing(self, entry: LockedProvider) -> list[VersionPlace]:
        version = parse_version(entry.version)
        return [place for place in self.places if version is None or version.pre or not place.allows(version)]


def provider_moves(base: Side, today: Side, revision: Revision) -> Iterator[Move]:
    """A provider that only one side uses is an edit to the code."""
    before, after = _held(base), _held(today)
    for source in sorted(before.keys() | after.keys()):
        old, new = before.get(source, _Held()), after.get(source, _Held())
        if old.entry and revision.is_ignored(old.entry.block.file.path) and old.refusing(old.entry):
            old = old._replace(entry=None)  # `init -upgrade` has rewritten a lock that git does not keep
        if str(old) == str(new) or take_the_same(old.terms, new.terms):
            continue
        if _is_used(source, base, before) and _is_used(source, today, after):
            undo = _undo(source.for_tool(base.root.tool), old, new, today)
            yield Move(Kind.PROVIDER, str(source), str(old), str(new), *_place(old, new), undo)


def entries_of_base(base: Side, today: Side) -> dict[ProviderSource, bytes]:
    """Return the base's lock entries that today's lock lacks, as after a change of tool or of a module."""
    old, new = (read_provider_lock(side.world, side.root.directory).entries for side in (base, today))
    return {source: _without_constraints(entry) for source, entry in old.items() if source not in new}


def _held(side: Side) -> dict[ProviderSource, _Held]:
    """The key has no public registry's host, so that the two tools' providers can be compared."""
    entries = read_provider_lock(side.world, side.root.directory).entries
    held = {source.short: _Held(entry) for source, entry in entries.items()}
    own_registry = {source: entry for source, entry in entries.items() if source.host == side.root.tool.registry}
    held |= {source.short: _Held(entry) for source, entry in own_registry.items()}
    for source, place in constraints_on_providers(*side):
        known = held.get(source.short, _Held())
        held[source.short] = known._replace(places=(*known.places, place))
    return held


def _is_used(source: ProviderSource, side: Side, held: dict[ProviderSource, _Held]) -> bool:
    """Where there is no lock, a remote module may use any provider."""
    if source in held:
        return True
    folders = own_folders(*side)
    if any(source_of(folder, name).short == source for folder in folders for name in local_names(folder)):
        return True
    unit = side.session.unit(side.root)
    has_remote_module = (unit and unit.module_folder is None) or side.session.configuration(side.root).unknown_calls
    return bool(has_remote_module) and not any(each.entry for each in held.values())


def _place(old: _Held, new: _Held) -> tuple[str, int]:
    if new.entry:
        place = new.entry.block.arguments["version"].place
        return place.file.path, place.line
    before = {place.value for place in old.places}
    changed_first = sorted(new.places, key=lambda place: place.value in before)
    return next(((place.path, place.line) for place in changed_first), ("", 0))


def _undo(source: ProviderSource, old: _Held, new: _Held, today: Side) -> Undo | None:
    """With a lock entry, constraints are only lifted, as a Terragrunt dependency may share them and not the lock."""
    folder = today.root.directory
    if old.entry:
        lifted = [(place.path, Edit(place.start, place.end, NO_CONSTRAINT)) for place in new.refusing(old.entry)]
        return Undo(lifted, folder=folder, providers={old.entry.source: _without_constraints(old.entry)})
    if old.places and not new.places:
        return None
    text = json.dumps(str(old)).encode() if old.places else NO_CONSTRAINT
    edits = [(place.path, Edit(place.start, place.end, text)) for place in new.places]
    return Undo(edits, folder=folder, providers={source: b""})


def _without_constraints(entry: LockedProvider) -> bytes:
    """`init` writes them anew, and the base's may be what made its lock unreadable."""
    written = entry.block.arguments.get("constraints")
    start = entry.block.start
    return apply_edits(entry.text, [Edit(written.start - start, written.end - start, b"")] if written else [])
