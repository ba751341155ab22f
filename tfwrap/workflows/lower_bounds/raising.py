"""The edits that make false bounds true. None lowers a bound, or changes an upper one."""

import os
from collections.abc import Iterator, Sequence

from tfwrap.base.edited_world import Files
from tfwrap.base.versions import Version, parse_constraint
from tfwrap.facts.version_places import VersionPlace, provider_constraints
from tfwrap.language.folder import Folder
from tfwrap.project.ownership import own_folders
from tfwrap.project.session import Session
from tfwrap.rules.engine import short
from tfwrap.rules.lower_bound import raised_constraint
from tfwrap.versions.releases import place_of_requirement
from tfwrap.versions.rewrites import Rewrite, replacing, rewritten_files
from tfwrap.versions.subjects import ProviderSubject, Subject
from tfwrap.workflows.lower_bounds.adding import with_constraint
from tfwrap.workflows.lower_bounds.allowed import floor_of
from tfwrap.workflows.lower_bounds.results import Bound, Raise


def raised(session: Session, bounds: Sequence[Bound]) -> tuple[Files, list[Raise]]:
    """Return the files in which these bounds are raised, and each edit. The disk is not touched."""
    files: dict[str, bytes | None] = {}
    raises = []
    needs = [(bound.oldest_passing, bound) for bound in bounds if bound.oldest_passing]
    # Where modules share a constraint, the highest need is written, and the others then find nothing to do.
    for needed, bound in sorted(needs, key=lambda need: need[0], reverse=True):
        edited, made = _raised_one(session.with_files(files), bound, needed)
        files |= edited
        raises += made
    return files, raises


def _raised_one(session: Session, bound: Bound, needed: Version) -> tuple[Files, list[Raise]]:
    """Raise the constraints of the module itself, and of each local module that has a line which fails."""
    subject = bound.subject
    module, *called = own_folders(session, subject.root)
    failing_folders = {os.path.dirname(os.path.realpath(error.path)) for error in bound.errors if error.path}
    folders = [module, *(folder for folder in called if folder.path in failing_folders)]
    own_paths = {place.path for place in subject.places if place.is_own}
    places = [place for folder in folders for place in _places(folder, subject) if place.path in own_paths]
    if not places:
        return _added(session, [module, *called], subject, needed)
    edits = []
    raises = []
    for place in places:
        constraint = parse_constraint(place.value)
        if constraint and floor_of([place]) < needed:
            value = raised_constraint(constraint, needed)
            edits.append(replacing(session.world, place, value))
            raises.append(Raise(subject.name, place.path, place.line, place.value, value))
    return rewritten_files(session.world, [Rewrite(edits)]), raises


def _added(session: Session, folders: Sequence[Folder], subject: Subject, needed: Version) -> tuple[Files, list[Raise]]:
    if floor_of([place for folder in folders for place in _places(folder, subject)]) >= needed:
        return {}, []  # an earlier edit has seen to it
    value = f">= {short(needed)}"
    files = with_constraint(session.world, folders[0], subject, value)
    return files, [Raise(subject.name, path, 0, "", value) for path in files]


def _places(folder: Folder, subject: Subject) -> Iterator[VersionPlace]:
    if isinstance(subject, ProviderSubject):
        yield from (place for source, place in provider_constraints(folder) if source == subject.source)
    else:
        yield from map(place_of_requirement, folder.requirements)
