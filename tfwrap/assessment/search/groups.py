"""Subjects that take one version together, and what a search has learned about them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from tfwrap.assessment.assessments import Assessment, Faults
from tfwrap.project.session import Root
from tfwrap.versions.subjects import Move, ReleaseSubject, Revision, Subject, SubjectKind, WrittenMove, version_in

Item = TypeVar("Item")


@dataclass(frozen=True)
class Answer:
    """What is known of one version."""

    assessments: Sequence[Assessment]  # a root may be missing, if another had refused it already
    faults: Faults = frozenset()
    is_free: bool = False  # no plan was spent on it
    like: Revision | None = None  # it was not tried, as the code at fault is the same as in this version


@dataclass(eq=False)
class Group:
    subjects: Sequence[Subject]
    versions: Sequence[Revision]  # the preferred one first
    written: Mapping[Subject, WrittenMove] = field(default_factory=dict)  # the moves that today's files have
    answers: dict[Revision, Answer] = field(default_factory=dict)
    accepted: Revision | None = None
    untold: Revision | None = None  # it would be accepted, if every root gave enough evidence
    limits: list[str] = field(default_factory=list)  # on a provider, in modules that are not the project's own
    limited_in: Sequence[Assessment] = ()  # where those came to light
    has_passed_validate: bool = False  # some version did, in a run that made no plan
    is_settled: bool = False
    error: str = ""

    @property
    def first(self) -> Subject:
        return self.subjects[0]

    @property
    def kind(self) -> SubjectKind:
        return self.first.kind

    @property
    def roots(self) -> list[Root]:
        return list(self._by_root)

    @cached_property
    def root_set(self) -> frozenset[Root]:
        return frozenset(self._by_root)

    @property
    def current(self) -> Revision | None:
        """The oldest version that any of its roots has."""
        known = [self._old(subject) for subject in self.subjects]
        versions = list(filter(None, map(version_in, known)))
        return min(versions, key=lambda version: (version.core, not version.pre)) if versions else known[0]

    def _old(self, subject: Subject) -> Revision | None:
        return self.written[subject].old if subject in self.written else subject.current

    @cached_property
    def _by_root(self) -> dict[Root, list[Subject]]:
        found: dict[Root, list[Subject]] = {}
        for subject in self.subjects:
            found.setdefault(subject.root, []).append(subject)
        return found

    def moves(self, version: Revision, root: Root | None = None) -> list[Move]:
        """Return the moves that take every subject to a version, or only those of one root."""
        moves: list[Move] = []
        for subject in self._by_root.get(root, ()) if root else self.subjects:
            written, old = self.written.get(subject), self._old(subject)
            if written and version in (written.new, version_in(written.new)):
                moves.append(written)
            elif old != version or (isinstance(subject, ReleaseSubject) and subject.switches_tool):
                moves.append(Move(subject, old or "any version", version))
        return moves

    @property
    def nearest_refused(self) -> Revision | None:
        """The refused version that is next above the accepted one."""
        above = self.versions[: self.versions.index(self.accepted)] if self.accepted else self.versions
        return next((each for each in reversed(above) if each in self.answers and self.answers[each].faults), None)


def apart(items: Iterable[Item], keys_of: Callable[[Item], Sequence[object]]) -> list[Item]:
    """Return each item that has no key in common with one that was chosen before it."""
    taken: set[object] = set()
    chosen = []
    for item in items:
        if taken.isdisjoint(keys := keys_of(item)):
            taken.update(keys)
            chosen.append(item)
    return chosen


def connected(items: Iterable[Item], keys_of: Callable[[Item], Iterable[object]]) -> list[list[Item]]:
    """Split items into as many sets as have no key in common. The order is kept."""
    items = list(items)
    leaders = list(range(len(items)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    owners: dict[object, int] = {}
    for index, item in enumerate(items):
        for key in keys_of(item):
            one, other = sorted([leader(index), leader(owners.setdefault(key, index))])
            leaders[other] = one
    sets: dict[int, list[Item]] = {}
    for index, item in enumerate(items):
        sets.setdefault(leader(index), []).append(item)
    return list(sets.values())
