"""Reading a root's providers, from its lock and its own constraints. Nothing needs to be installed."""

import os
from collections.abc import Iterator

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.facts.version_places import VersionPlace, generated_constraints, provider_constraints
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.objects.providers import local_names, source_of
from tfwrap.project.ownership import is_own, own_folders
from tfwrap.project.session import Root, Session
from tfwrap.versions.subjects import ProviderSubject, version_in


def read_providers(session: Session, root: Root, *, despite_damage: bool = False) -> Iterator[ProviderSubject]:
    """Yield each provider that is locked or has a constraint. A damaged lock raises TfwrapError, unless told not to."""
    world = session.world
    lock = read_provider_lock(world, root.directory)
    if lock.file.broken_at is not None and not despite_damage:
        raise TfwrapError(f"{world.shown(lock.file.path)} cannot be read; restore it")
    folders = own_folders(session, root)
    unit = session.unit(root)
    constraints = [found for folder in folders for found in provider_constraints(folder)]
    constraints += generated_constraints(unit, root.tool) if unit else ()
    named = [(source_of(folder, name), name) for folder in folders for name in local_names(folder)]
    for source in sorted({*lock.entries, *(source for source, _ in constraints)}):
        places = dict.fromkeys(place for each, place in constraints if each == source)
        entry = lock.entries.get(source)
        yield ProviderSubject(
            root=root,
            current=version_in(entry.version) if entry else next(filter(None, map(exact_version, places)), None),
            places=tuple(place._replace(is_own=is_own(world, root, place.path)) for place in places),
            lock_path=os.path.realpath(lock.file.path) if entry else "",
            source=source,
            entry=entry,
            local_names=frozenset({source.type, *(name for each, name in named if each == source)}),
        )


def exact_version(place: VersionPlace) -> Version | None:
    return next((term.version._replace(pre=term.pre) for term in place.terms if term.operator == "="), None)
