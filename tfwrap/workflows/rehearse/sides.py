"""A root as it is today or as it was at the base, and what a change has done to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tfwrap.base.world import World
from tfwrap.facts.terragrunt_stack import is_stack
from tfwrap.facts.version_places import VersionPlace
from tfwrap.project.findings import Reported
from tfwrap.project.session import Root, Session
from tfwrap.versions.rewrites import NO_CONSTRAINT, FileEdit, replacing
from tfwrap.versions.subjects import WrittenMove

ANY_VERSION = "any version"


class Side(NamedTuple):
    session: Session
    root: Root

    @property
    def world(self) -> World:
        return self.session.world

    @property
    def is_run_by_terragrunt(self) -> bool:
        return self.session.unit(self.root) is not None or is_stack(self.world, self.root.directory)

    def at(self, directory: str) -> "Side":
        return self._replace(root=self.root._replace(directory=directory))


@dataclass(frozen=True)
class RootChange:
    today: Side
    base: Side
    moves: Sequence[WrittenMove] = ()
    refusals: Sequence[Reported] = ()  # what now stops `init`, such as a broken lock
    obstacle: str = ""  # why its versions could not be compared
    is_unresolved: bool = False  # some version is computed, so only Terragrunt or the binary can say if it has moved
    new_files_give_versions: bool = False  # so the base must be run with none of the files that the change adds

    @property
    def needs_judging(self) -> bool:
        return bool(self.moves or self.refusals or self.obstacle or self.is_unresolved)


def constraints_undone(today: Side, old: Sequence[VersionPlace], new: Sequence[VersionPlace]) -> list[FileEdit]:
    """Return the edits that give each changed constraint its old text, or else lift it.

    A unit's are always lifted, since one of its dependencies may share the constraint and run another version.
    """
    edits = []
    for path in dict.fromkeys(place.path for place in new):
        was, now = ([place for place in places if place.path == path] for places in (old, new))
        can_be_paired = len(was) == len(now) and today.session.unit(today.root) is None
        for index, place in enumerate(now):
            if can_be_paired and was[index].value != place.value:
                edits.append(replacing(today.world, place, was[index].value))
            elif not can_be_paired and place.value not in (each.value for each in was):
                edits.append(replacing(today.world, place, NO_CONSTRAINT))
    return edits


def values_of(places: Sequence[VersionPlace]) -> str:
    return ", ".join(dict.fromkeys(place.value for place in places)) or ANY_VERSION


def first_changed(old: Sequence[VersionPlace], new: Sequence[VersionPlace]) -> tuple[str, int]:
    """Return the file and the line of a place whose value is new, or else of any."""
    before = {place.value for place in old}
    return next(((place.path, place.line) for place in sorted(new, key=lambda place: place.value in before)), ("", 0))
