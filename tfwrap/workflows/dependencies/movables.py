"""The uses that move together, and the versions that they may move to."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tfwrap.base.versions import Version
from tfwrap.facts.version_places import VersionPlace
from tfwrap.facts.version_spec import VersionSpec
from tfwrap.project.session import Root
from tfwrap.rehearsal.variant import Program
from tfwrap.workflows.dependencies.changes import Dependencies
from tfwrap.workflows.dependencies.uses import Revision, Use


class Scope(NamedTuple):
    """Which versions are wanted."""

    to: VersionSpec | None = None
    kept_numbers: int = 0  # of the current version: 1 stays on its major, and 2 on its minor
    bump: bool = False
    leave_behind: bool = False
    only_beyond: bool = False  # only those that need a range to be widened


def may_be_edited(place: VersionPlace, scope: Scope) -> bool:
    return place.is_exact or place.limits(bump=scope.bump) != place.limits(bump=False)


def tied_uses(asked: Sequence[Use], others: Sequence[Use], scope: Scope) -> list[list[Use]]:
    """Group the uses that share a place. One of `others` is brought in only by a place that a move may edit."""
    sharing: dict[object, list[Use]] = {}
    for use in (*asked, *others):
        for place in use.places:
            if may_be_edited(place, scope) or (use in asked and not scope.leave_behind):
                sharing.setdefault((place.path, place.start), []).append(use)
    groups = []
    placed: set[Use] = set()
    for first in asked:
        group = [] if first in placed else [first]
        placed.add(first)
        for use in group:
            for other in (each for place in use.places for each in sharing.get((place.path, place.start), ())):
                if other not in placed:
                    placed.add(other)
                    group.append(other)
        groups += [group] if group else []
    return groups


def _order(version: Version) -> tuple[object, ...]:
    return version.core, not version.pre


class Movable:
    """Any method may raise FetchFailed."""

    def __init__(
        self, dependencies: Dependencies, uses: Sequence[Use], programs: Mapping[Root, Program], scope: Scope
    ) -> None:
        self._dependencies = dependencies
        self._programs = programs
        self.scope = scope
        self.uses = list(uses)
        self.roots = list(dict.fromkeys(use.root for use in uses))
        self.places = list(dict.fromkeys(place for use in uses for place in use.places))
        self.foreign_limits: list[str] = []  # in modules that are not the user's, as far as they are known

    def __str__(self) -> str:
        return self.uses[0].name

    @property
    def is_provider(self) -> bool:
        return self.uses[0].provider is not None

    def find_current(self) -> None:
        """Give each use that nothing holds the version that a fresh `init` takes. Those with none are dropped."""
        for index, use in enumerate(self.uses):
            if use.current is None:
                limits = [place.value for place in use.places]
                self.uses[index] = use._replace(current=next(self._listed(use, limits), None))
        self.uses = [use for use in self.uses if use.current]

    @property
    def current(self) -> Revision | None:
        """The oldest that any root has."""
        versions = [use.current for use in self.uses if isinstance(use.current, Version)]
        return min(versions, key=_order, default=self.uses[0].current if self.uses else None)

    def moves(self, revision: Revision) -> dict[Use, Revision]:
        """A root that is past that version stays where it is, unless the version was named."""
        is_named = self.scope.to is not None and self.scope.to.exact is not None
        return {
            use: revision for use in self.uses if use.current != revision and (is_named or _is_behind(use, revision))
        }

    def candidates(self, more_limits: Sequence[str] = ()) -> Iterator[Revision]:
        """Yield what it may move to, newest first."""
        limits = [limit for place in self.places for limit in place.limits(bump=self.scope.bump)]
        limits += [limit for use in self.uses for limit in use.limits]
        newer: list[Version] = []
        for revision in self._wanted([*limits, *self.foreign_limits, *more_limits]):
            if self.scope.only_beyond and not self._needs_edit(revision):
                return
            if isinstance(revision, str) or (self._all_have(revision) and self._stays_chosen(revision, newer)):
                yield revision
            newer += [revision] if isinstance(revision, Version) else []

    def _needs_edit(self, revision: Revision) -> bool:
        return isinstance(revision, Version) and not all(place.allows(revision) for place in self.places)

    def newest_without_limits(self) -> Revision | None:
        return next(self._wanted([]), None)

    def _wanted(self, limits: list[str]) -> Iterator[Revision]:
        current, to = self.current, self.scope.to
        if not isinstance(current, Version):
            listed = self._listed(self.uses[0], []) if current and not to else iter(())
            return (commit for commit in listed if self.moves(commit))
        if to and to.exact:
            return self._listed(self.uses[0], [*limits, f"= {to.exact}"]) if self.moves(to.exact) else iter(())
        kept = self.scope.kept_numbers
        limits = [*limits, f"{'>=' if current.pre else '>'} {Version(*current.core)}"]
        if kept:
            limits.append(f"< {Version(current.major + 1, 0, 0) if kept == 1 else Version(*current.line, 10**8)}")
        versions = (each for each in self._listed(self.uses[0], limits) if isinstance(each, Version))
        return (each for each in versions if not each.pre and (to is None or to.allows(each)))

    def _listed(self, use: Use, limits: Sequence[str]) -> Iterator[Revision]:
        return self._dependencies.revisions(use, self._programs[use.root], limits)

    def _all_have(self, version: Version) -> bool:
        """One variable may give the version of several packages, and the two tools have different registries."""
        kinds = {(use.root.tool, use.package): use for use in reversed(self.uses)}
        others = [use for use in kinds.values() if use is not self.uses[0]]
        return all(next(self._listed(use, [f"= {version}"]), None) for use in others)

    def _stays_chosen(self, version: Version, newer: Sequence[Version]) -> bool:
        """With no lock, a fresh `init` takes the newest that a range allows, and no other can be moved to."""
        for use in self.moves(version):
            if use.is_locked or any(place.is_exact for place in use.places):
                continue
            moved = [each for place in use.places if (each := place.moved(version))]
            if any(all(place.allows(other) for place in moved) for other in newer):
                return False
            if next(self._listed(use, [*(place.value for place in moved), *self.foreign_limits]), None) != version:
                return False
        return True


def _is_behind(use: Use, revision: Revision) -> bool:
    if isinstance(revision, Version) and isinstance(use.current, Version):
        return _order(use.current) < _order(revision)
    return True
