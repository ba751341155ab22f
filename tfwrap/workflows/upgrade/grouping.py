"""Putting the subjects of an upgrade into the groups that each take one version."""

import os
from collections.abc import Sequence
from dataclasses import replace

from tfwrap.assessment.search.groups import Group, connected
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.text import series
from tfwrap.facts.lock import Lock, find_lock
from tfwrap.facts.pins import winning_pin
from tfwrap.project.roots import has_configuration
from tfwrap.project.session import Session
from tfwrap.versions.editor import Editor
from tfwrap.versions.subjects import ReleaseSubject, Revision, Subject
from tfwrap.workflows.upgrade.request import UpgradeRequest
from tfwrap.workflows.upgrade.selecting import Selector
from tfwrap.workflows.upgrade.ties import Ties, can_be_written


class Grouper:
    def __init__(
        self, session: Session, editor: Editor, selector: Selector, ties: Ties, request: UpgradeRequest
    ) -> None:
        self._session = session
        self._editor = editor
        self._selector = selector
        self._ties = ties
        self._request = request
        self.sharing_pins: list[list[Group]] = []  # with --leave-behind, the parts of each group
        self._looser: dict[Group, Revision] = {}  # from this version down, fewer of its subjects are tied

    def groups(self, asked: Sequence[Subject], at_most: Revision | None = None) -> list[Group]:
        """Group subjects by the newest version that each could take. That may bring in other roots."""
        tied: list[list[Subject]] = []
        failed = []
        placed: dict[Subject, Revision | None] = {}
        for subject in asked:
            try:
                newest = self._newest([subject], at_most)
                if subject not in placed or placed[subject] != newest:
                    tied.append(self._ties.together(subject, newest))
                    placed |= dict.fromkeys(tied[-1], newest)
            except TfwrapError as error:
                failed.append(Group([subject], [], error=str(error)))
        sets = [list(dict.fromkeys(each for some in lists for each in some)) for lists in connected(tied, iter)]
        groups = [group for members in sets for group in self._groups_of(members, at_most)]
        return [*groups, *(group for group in failed if group.first not in placed)]

    def looser_groups(self, group: Group) -> list[Group]:
        """Return the groups that can still move to older versions, for which no shared file has to change."""
        if group not in self._looser or group.accepted or group.error:
            return []
        return self.groups(list(filter(self._ties.is_asked, group.subjects)), self._looser[group])

    def _wanted(self, subjects: Sequence[Subject], at_most: Revision | None) -> list[Revision]:
        wanted = self._selector.wanted(subjects)
        return wanted[wanted.index(at_most) :] if at_most in wanted else [] if at_most else wanted

    def _writable(self, subjects: Sequence[Subject], versions: Sequence[Revision]) -> list[Revision]:
        places = list(dict.fromkeys(place for subject in subjects for place in self._editor.places(subject)))
        return [each for each in versions if can_be_written(places, each, moves_ranges=self._request.moves_ranges)]

    def _newest(self, subjects: Sequence[Subject], at_most: Revision | None) -> Revision | None:
        return next(iter(self._writable(subjects, self._wanted(subjects, at_most))), None)

    def _groups_of(self, members: list[Subject], at_most: Revision | None) -> list[Group]:
        # A folder with a pin and no configuration only stands for the roots below it.
        members = [each for each in members if has_configuration(self._session, each.root)] or members
        members.sort(key=lambda subject: subject.root.directory)
        releases = [each for each in members if isinstance(each, ReleaseSubject)]
        try:
            self._prepare(releases)
            if releases and self._request.leave_behind:
                self.sharing_pins.append([self._group(part, at_most, by_pins=False) for part in self._parts(members)])
                return self.sharing_pins[-1]
            return [self._group(members, at_most, by_pins=True)]
        except TfwrapError as error:
            return [Group(members, [], error=str(error))]

    def _parts(self, members: list[Subject]) -> list[list[Subject]]:
        """Split roots into those that pins of their own could part. A constraint that has to change still ties."""
        ties = {each: self._ties.together(each, self._newest([each], None), by_pins=False) for each in members}
        return connected(members, ties.__getitem__)

    def _group(self, members: Sequence[Subject], at_most: Revision | None, *, by_pins: bool) -> Group:
        subjects = [self._selector.with_current(subject) for subject in members]
        versions = self._wanted(subjects, at_most)
        group = Group(subjects, versions)
        asked = next(filter(self._ties.is_asked, members), members[0])
        shares_a_range = any(not place.is_exact for place in asked.places) and len(members) > 1 and by_pins
        if shares_a_range and not set(self._ties.together(asked, None)) >= set(members):
            for version in self._writable([asked], versions):
                if not set(self._ties.together(asked, version)) >= set(members) and version != versions[0]:
                    self._looser[group] = version
                    group.versions = versions[: versions.index(version)]
                    break
        return group

    def _prepare(self, releases: Sequence[ReleaseSubject]) -> None:
        for release in releases:
            self._selector.refuse_unmovable(release)
        if self._request.only and releases:
            self._refuse_company(releases)
        locks = {release.lock.path: release.lock for release in releases if release.lock and not release.lock_path}
        stale = {path for path, lock in locks.items() if self._governs_only(lock, releases)}
        self._editor.layout = replace(self._editor.layout, stale_locks=self._editor.layout.stale_locks | stale)

    def _governs_only(self, lock: Lock, releases: Sequence[ReleaseSubject]) -> bool:
        """A lock that names another release is out of date, unless some other root runs on it."""
        world, folder = self._session.world, os.path.dirname(lock.path)
        if folder == world.user_home:
            return False
        others = set(self._ties.roots_in(folder)) - {release.root for release in releases}
        return not any(find_lock(world, *root) == lock for root in others)

    def _refuse_company(self, releases: Sequence[ReleaseSubject]) -> None:
        """Refuse to move a root that was not named."""
        world = self._session.world
        company = {release.root for release in releases}
        for other in (root for release in releases for root in self._ties.roots_in(release.root.directory)):
            pin = winning_pin(world, *other)
            if other.tool == releases[0].root.tool and not (pin and is_under(pin.path, other.directory)):
                company.add(other)
        if not all(map(self._ties.is_asked_root, company)):
            names = series(sorted(world.shown(root.directory) for root in company))
            raise TfwrapError(
                f"--only cannot move one of {names} alone: they share a constraint that has to change, or one is "
                "inside another and has no pin of its own"
            )
