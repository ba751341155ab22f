"""Which roots must move together: those that a file which has to change governs. Links count."""

import os
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.versions import Version
from tfwrap.base.world import repository_top
from tfwrap.facts.version_places import Form, VersionPlace
from tfwrap.project.choosing import predict_release
from tfwrap.project.git import configured_folders
from tfwrap.project.ownership import surroundings
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.roots import roots_to_run
from tfwrap.project.session import Root
from tfwrap.versions.editor import Editor
from tfwrap.versions.subjects import ReleaseSubject, Revision, Subject, version_in
from tfwrap.workflows.upgrade.request import UpgradeRequest
from tfwrap.workflows.upgrade.selecting import Selector


class Ties:
    def __init__(self, rehearser: Rehearser, editor: Editor, selector: Selector, request: UpgradeRequest) -> None:
        self._rehearser = rehearser
        self._session = rehearser.session
        self._world = rehearser.session.world
        self._editor = editor
        self._selector = selector
        self._request = request
        self._asked: dict[Hashable, Subject] = {}
        self._asked_roots: dict[str, Root] = {}
        self._roots: dict[str, list[Root]] = {}
        self._read: set[tuple[str, bool]] = set()
        self._holders: dict[Hashable, dict[Subject, None]] = {}

    def add_asked(self, subjects: Sequence[Subject]) -> None:
        self._asked |= {subject.identity: subject for subject in subjects}
        self._asked_roots |= {subject.root.directory: subject.root for subject in subjects}
        for subject in subjects:
            self._index(subject)

    def is_asked(self, subject: Subject) -> bool:
        return self._asked.get(subject.identity) is subject

    def is_asked_root(self, root: Root) -> bool:
        return root.directory in self._asked_roots

    def together(self, first: Subject, version: Revision | None, *, by_pins: bool = True) -> list[Subject]:
        """Return the subjects that must take a version if this one does. With None, only what is exact changes.

        Without `by_pins`, a pin or a lock of the release ties nothing, since each root can be given its own.
        """
        members = {first: None}
        waiting = [first]
        followed = set()
        while waiting:
            subject = waiting.pop()
            for key, path in self._changing(subject, version, by_pins=by_pins):
                if key in followed:
                    continue
                followed.add(key)
                self._read_neighbours(subject, path, is_pin=key in dict(self._pins_and_lock(subject)))
                for other in self._holders.get(key, ()):
                    if other not in members and self._is_tied(subject, other, key, version):
                        members[other] = None
                        waiting.append(other)
        return list(members)

    def _changing(self, subject: Subject, version: Revision | None, *, by_pins: bool) -> Iterator[tuple[Hashable, str]]:
        """Yield a key and a path for each thing that a move changes."""
        target = version_in(version)
        is_release = isinstance(subject, ReleaseSubject)
        for place in self._editor.places(subject):
            changes = not place.allows(target) if target else place.is_exact
            if changes and place.is_own and (by_pins or place.form is not Form.PIN):
                yield _key_of(place), place.path
        for key, path in self._whole_files(subject) if by_pins or not is_release else ():
            if not (self._request.only and not is_under(path, subject.root.directory)):
                yield key, path
        if isinstance(subject, ReleaseSubject) and subject.switches_tool and subject.program_setting:
            yield subject.program_setting.path, subject.program_setting.path

    def _whole_files(self, subject: Subject) -> Iterator[tuple[Hashable, str]]:
        """Yield the lock's entry and, for a change of tool, each pin."""
        if subject.lock_path:
            yield (subject.lock_path, subject.name), subject.lock_path
        if isinstance(subject, ReleaseSubject) and subject.switches_tool:
            yield from ((os.path.realpath(pin.path), pin.path) for pin in subject.pins if pin.path)

    def _pins_and_lock(self, subject: Subject) -> Iterator[tuple[Hashable, str]]:
        yield from ((_key_of(place), place.path) for place in subject.places if place.form is Form.PIN)
        yield from self._whole_files(subject)

    def _is_tied(self, subject: Subject, other: Subject, key: Hashable, version: Revision | None) -> bool:
        """A range that only grows leaves a root where it is, unless that root floats or would edit the range too."""
        if isinstance(subject, ReleaseSubject) and other.root.tool != subject.root.tool:
            return False
        place = next((place for place in other.places if _key_of(place) == key), None)
        target, current = version_in(version), version_in(other.current)
        if place is None or target is None or current is None or not other.is_fixed or self.is_asked(other):
            return True
        moved = place.moved(target)
        return moved is None or not moved.allows(current)

    def _index(self, subject: Subject) -> None:
        keys = [_key_of(place) for place in subject.places if place.is_own]
        keys += [key for key, _ in self._whole_files(subject)]
        if isinstance(subject, ReleaseSubject) and subject.program_setting:
            keys.append(subject.program_setting.path)
        for key in keys:
            self._holders.setdefault(key, {})[subject] = None

    def _read_neighbours(self, subject: Subject, path: str, *, is_pin: bool) -> None:
        """Read every root that could depend on a file. Outside a repository, a pin reaches only downwards."""
        directory = subject.root.directory
        holder = os.path.dirname(path)
        if is_pin and isinstance(subject, ReleaseSubject):
            above = (folder for folder in self._world.project_folders(directory) if is_under(path, folder))
            holder = os.path.realpath(next(above, holder))
        holder = directory if holder == self._world.user_home else holder
        is_near = is_pin and repository_top(directory) is None and is_under(directory, holder)
        top = holder if is_near else os.path.commonpath([holder, surroundings(self._world, directory)])
        for root in self.roots_in(top):
            self._read_root(root, is_release=isinstance(subject, ReleaseSubject))

    def roots_in(self, top: str) -> list[Root]:
        """Return the roots under a folder, hidden ones too. One that was asked for keeps the tool that was named."""
        if top not in self._roots:
            found = self._rehearser.roots_under([top], None) if self._request.rehearse else []
            more = [*(root.directory for root in found), *configured_folders(self._world, top)]
            roots = roots_to_run(self._session, [top], None, more)
            self._roots[top] = [self._asked_roots.get(root.directory, root) for root in roots]
        return self._roots[top]

    def _read_root(self, root: Root, *, is_release: bool) -> None:
        if (root.directory, is_release) in self._read:
            return
        self._read.add((root.directory, is_release))
        with suppress(TfwrapError):  # its own pin or lock is damaged, so it runs nothing that could change
            subjects = [self._release_of(root)] if is_release else self._selector.dependencies(root)
            for subject in subjects:
                if subject.identity not in self._asked:
                    self._index(subject)

    def _release_of(self, root: Root) -> Subject:
        running = self._editor.sources.running
        if root not in running:
            running[root] = predict_release(self._session, root).version
        asked = (each for each in self._asked.values() if isinstance(each, ReleaseSubject) and each.root == root)
        return next(asked, None) or self._selector.release(root, running[root])


def _key_of(place: VersionPlace) -> Hashable:
    return place.path, place.start


def can_be_written(places: Sequence[VersionPlace], version: Revision, *, moves_ranges: bool) -> bool:
    """True if each place allows a version, or may be edited to."""
    if not isinstance(version, Version):
        return True
    refusing = [place for place in places if not place.allows(version)]
    return all(place.is_own and place.moved(version) and (moves_ranges or place.is_exact) for place in refusing)
