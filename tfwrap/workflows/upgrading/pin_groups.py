"""The files that hold a root's release, and the roots that must move together because they share one."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.settings import Frozen
from tfwrap.base.text import series
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Constraint, Version, parse_constraint
from tfwrap.base.world import World, repository_top
from tfwrap.facts.constraint_text import moved_constraint
from tfwrap.facts.lock import Lock, find_lock
from tfwrap.facts.pins import Pin, file_pins, is_user_wide, terragrunt_constraint, winning_pin
from tfwrap.facts.terragrunt_unit import UnitSetting
from tfwrap.facts.version_spec import ANY
from tfwrap.language.folder import Requirement
from tfwrap.language.tree import data_folder
from tfwrap.project.choosing import choose_release, predict_release
from tfwrap.project.roots import Search, has_configuration, roots_under
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.checkout import checkout_top
from tfwrap.selection.matching import matching_releases
from tfwrap.workflows.upgrading.request import UpgradeRequest

_DEPTH_OUTSIDE_REPOSITORY = 3
_TERRAGRUNT_KEY = "terraform_version_constraint"


class Bound(NamedTuple):
    """A constraint on the release, where it is written."""

    name: str
    constraint: Constraint
    path: str
    line: int
    own: bool  # in the user's own files, and so one that an upgrade may change
    binds_before: tuple[int, int] | None = None

    def refuses(self, version: Version, current: Version | None) -> bool:
        """OpenTofu from 1.12 ignores some constraints. One that its current release meets was still meant for it."""
        if self.constraint.allows(version):
            return False
        if self.binds_before is None or version.line < self.binds_before:
            return True
        return self.own and current is not None and self.constraint.allows(current)

    def shown(self, world: World) -> str:
        return f"{self.name} {self.constraint.text} ({world.shown(self.path)}:{self.line})"


class Holding(NamedTuple):
    """One root, its release, and what holds it there."""

    root: Root
    current: Version
    pins: tuple[Pin, ...]  # the one that wins, then those that move with it
    lock: Lock | None  # even one that names another release
    bounds: tuple[Bound, ...]
    program_setting: UnitSetting | None  # Terragrunt's terraform_binary

    @property
    def floating_pin(self) -> Pin | None:
        return next((pin for pin in self.pins[:1] if not pin.spec.exact), None)

    @property
    def is_locked(self) -> bool:
        return self.lock is not None and self.lock.version == self.current

    @property
    def is_fixed(self) -> bool:
        """Whether its release would stay as it is if a constraint allowed more."""
        return self.is_locked or any(pin.spec.exact for pin in self.pins)


class Group(NamedTuple):
    members: list[Holding]
    locks: list[Lock]  # that move with them


class Unmovable(NamedTuple):
    roots: list[Root]
    error: str


def bound_of(world: World, root: Root, requirement: Requirement) -> Bound:
    path = os.path.realpath(requirement.place.file.path)
    fetched = is_fetched(path) or is_under(path, os.path.realpath(data_folder(world, root.directory)))
    own = not fetched and repository_top(os.path.dirname(path)) == repository_top(root.directory)
    return Bound(
        "required_version", requirement.constraint, path, requirement.place.line, own, requirement.binds_before
    )


def bounds_of(session: Session, root: Root) -> tuple[Bound, ...]:
    bounds = [bound_of(session.world, root, each) for each in session.configuration(root).requirements]
    written = terragrunt_constraint(session.world, root.directory, session.unit(root))
    constraint = parse_constraint(written.spec.text) if written else None
    if written and constraint:
        bounds.append(Bound(_TERRAGRUNT_KEY, constraint, os.path.realpath(written.path), written.line, own=True))
    return tuple(bounds)


def is_fetched(path: str) -> bool:
    """True if a path is in what `init` or Terragrunt downloaded."""
    return not {".terraform", ".terragrunt-cache"}.isdisjoint(path.split(os.sep))


def surroundings(world: World, directory: str) -> str:
    """Return the repository. Outside one, the folder above, unless that is as wide as the home folder or /tmp."""
    top = repository_top(directory)
    return top if top and top != world.user_home else checkout_top(directory, world.user_home)


class Grouping:
    def __init__(self, session: Session, request: UpgradeRequest, search: Search) -> None:
        self.session = session
        self._search = search
        self._asked: set[str] = set()
        self.world = session.world
        self.request = request
        self._holdings: dict[Root, Holding] = {}
        self._offered: dict[Tool, list[Version]] = {}
        self._roots_under: dict[str, list[Root]] = {}

    def groups(self, roots: Sequence[Root]) -> list[Group | Unmovable]:
        """In the order of the roots. A root that was not asked for is brought in if a file that changes governs it."""
        self._asked = {root.directory for root in roots}
        failed = []
        found: list[list[Holding]] = []
        for root in roots:
            try:
                self._holdings[root] = self._read(root, choose_release(self.session, root).version)
                self._refuse_unmovable(self._holdings[root])
            except TfwrapError as error:
                failed.append(Unmovable([root], str(error)))
        placed = {root for each in failed for root in each.roots}
        for root in roots:
            if root not in placed:
                members = self._closure(self._holdings[root], set(roots))
                placed.update(member.root for member in members)
                found = _merged(found, members)
        return [*map(self._group, found), *failed]

    def _read(self, root: Root, current: Version) -> Holding:
        unit = self.session.unit(root)
        return Holding(
            root=root,
            current=current,
            pins=self._moving_pins(root, current),
            lock=find_lock(self.world, *root),
            bounds=bounds_of(self.session, root),
            program_setting=unit.setting("terraform_binary") if unit else None,
        )

    def _moving_pins(self, root: Root, current: Version) -> tuple[Pin, ...]:
        """A pin that agrees moves too, unless a nearer file of its name hides it from every version manager."""
        winner = winning_pin(self.world, *root)
        if winner is None:
            return ()
        by_name = {os.path.basename(winner.path): winner}
        top = repository_top(root.directory)
        for pin in self._readable_pins(root):
            in_project = not is_user_wide(self.world, pin) and (top is None or is_under(pin.path, top))
            if in_project and (pin.spec.exact == current or pin.spec.text == winner.spec.text):
                by_name.setdefault(os.path.basename(pin.path), pin)
        return tuple(by_name.values())

    def _readable_pins(self, root: Root) -> Iterator[Pin]:
        try:
            yield from file_pins(self.world, *root)
        except TfwrapError:
            return  # the pin that wins was read, and a damaged one behind it holds nothing

    def _refuse_unmovable(self, holding: Holding) -> None:
        is_required = any(bound.constraint.exact for bound in holding.bounds)
        gets_pin = self.request.only or self.request.switch_to is not None
        if self.session.settings(holding.root).frozen is Frozen.ON and not (
            holding.is_fixed or is_required or gets_pin
        ):
            raise TfwrapError(
                "the setting `frozen` is on, and no file holds this release, so there is no move to commit; "
                "run `tfwrap lock`, and commit the file"
            )
        for pin in holding.pins[:1]:
            if not pin.path and (pin.spec.exact or self.request.switch_to):
                raise TfwrapError(f"{pin.source} pins the release, and tfwrap cannot change a variable")
            if pin.spec.system:
                raise TfwrapError(f"the pin {pin} asks for the binary on PATH; `tfwrap pin V` names a release")
            if pin.changed_with and pin.spec.exact and not self.request.only:
                raise TfwrapError(f"tfwrap does not change the pin {pin}; move it with {pin.changed_with}")

    def _closure(self, first: Holding, asked: set[Root]) -> list[Holding]:
        members = {first.root: first}
        pending = [first]
        searched = set()
        while pending:
            holding = pending.pop()
            for path, top in self._changing_files(holding).items():
                if (path, top) in searched:
                    continue
                searched.add((path, top))
                for other in self.neighbours(top):
                    if other.root in members or other.root.tool != first.root.tool:
                        continue
                    # Two roots that each would edit a file must agree on what it becomes.
                    if path in self._ties(other) or (other.root in asked and path in self._changing_files(other)):
                        members[other.root] = other
                        pending.append(other)
        return list(members.values())

    def roots_in(self, top: str) -> list[Root]:
        if top not in self._roots_under:
            self._roots_under[top] = self._search([top], None)
        return self._roots_under[top]

    def roots_near(self, top: str) -> list[Root]:
        """`top` is from `surroundings`. Outside a repository it may hold anything, so the search is kept short."""
        depth = None if repository_top(top) == top else _DEPTH_OUTSIDE_REPOSITORY
        return roots_under(self.session, [top], None, depth)

    def neighbours(self, top: str) -> Iterator[Holding]:
        """The roots that were asked for stand with the tool that was named for them."""
        roots = {root.directory: root for root in self.roots_in(top)}
        for root in self._holdings:
            if root.directory in roots:
                roots[root.directory] = root
        for root in roots.values():
            try:
                if root not in self._holdings:
                    self._holdings[root] = self._read(root, predict_release(self.session, root).version)
            except TfwrapError:
                continue  # its own pin or lock is damaged, so it runs no release that could change
            yield self._holdings[root]

    def _changing_files(self, holding: Holding) -> dict[str, str]:
        """Each file that the move may change, with the folder under which other roots may depend on it."""
        directory = holding.root.directory
        files = {}
        for path in self._pin_and_lock_paths(holding):
            if self.request.only and not is_under(path, directory):
                continue
            folder = _project_folder_of(self.world, path, directory)
            files[os.path.realpath(path)] = directory if folder == self.world.user_home else folder
            if os.path.islink(path):
                files[os.path.realpath(path)] = os.path.commonpath([folder, surroundings(self.world, directory)])
        shared = [bound.path for bound in holding.bounds if self._may_move(bound, holding)]
        if self.request.switch_to and holding.program_setting:
            shared.append(holding.program_setting.path)
        for path in shared:
            files[path] = os.path.commonpath([surroundings(self.world, directory), os.path.dirname(path)])
        return files

    def _pin_and_lock_paths(self, holding: Holding) -> list[str]:
        paths = []
        for pin in holding.pins:
            if pin.path and (pin.spec.exact or self.request.switch_to or self._may_leave(pin, holding)):
                paths.append(pin.path)
        if holding.lock and holding.is_locked:
            paths.append(holding.lock.path)
        return paths

    def _may_leave(self, pin: Pin, holding: Holding) -> bool:
        wanted = self._wanted(holding)
        return wanted is not None and not pin.spec.allows(wanted)

    def _may_move(self, bound: Bound, holding: Holding) -> bool:
        if not bound.own:
            return False
        if bound.constraint.exact:
            return True
        wanted = self._wanted(holding)
        return wanted is not None and not bound.constraint.allows(wanted)

    def _wanted(self, holding: Holding) -> Version | None:
        """Return the newest release that a range may have to move for."""
        spec, root = self.request.to or ANY, self.request.moved(holding.root)
        if not self.request.moves_ranges or spec.oldest or spec.exact:
            return spec.exact
        if root.tool not in self._offered:
            offered, _ = self.session.releases(root).obtainable()
            self._offered[root.tool] = matching_releases(spec, offered)
        kept = self.request.reach.value
        within_reach = (each for each in self._offered[root.tool] if each.core[:kept] == holding.current.core[:kept])
        return next(within_reach, None)

    def parts(self, group: Group) -> list[Group]:
        """Split a group into those that pins of their own could part. A constraint that must move cannot be split."""
        found: list[list[Holding]] = []
        for member in group.members:
            ties = self._ties_beyond_pins(member, is_fixed=True)
            tied = [other for other in group.members if ties & {bound.path for bound in other.bounds}]
            tied += [other for other in group.members if other.program_setting and other.program_setting.path in ties]
            found = _merged(found, [member, *tied])
        parts = [sorted(members, key=lambda member: member.root.directory) for members in found]
        return [Group(members, group.locks) for members in sorted(parts, key=lambda part: part[0].root.directory)]

    def _ties(self, holding: Holding) -> set[str]:
        """The files whose change would move this root, or stop it from running."""
        paths = {os.path.realpath(path) for path in self._pin_and_lock_paths(holding)}
        return paths | self._ties_beyond_pins(holding, is_fixed=holding.is_fixed)

    def _ties_beyond_pins(self, holding: Holding, *, is_fixed: bool) -> set[str]:
        paths = set()
        if self.request.switch_to and holding.program_setting:
            paths.add(holding.program_setting.path)
        for bound in holding.bounds:
            if self._may_move(bound, holding) and not (is_fixed and self._only_grows(holding, bound)):
                paths.add(bound.path)
        return paths

    def _only_grows(self, holding: Holding, bound: Bound) -> bool:
        """True if the moved range would still allow the root's release."""
        wanted = self._wanted(holding)
        if wanted is None:
            return False
        moved = parse_constraint(moved_constraint(bound.constraint.text, wanted) or bound.constraint.text)
        return moved is not None and moved.allows(holding.current)

    def _group(self, members: list[Holding]) -> Group | Unmovable:
        # A folder with a pin and no configuration only stands for the roots below it.
        members = [member for member in members if has_configuration(self.session, member.root)] or members
        members = sorted(members, key=lambda member: member.root.directory)
        roots = [member.root for member in members]
        try:
            for member in members:
                self._refuse_unmovable(member)
            if self.request.only:
                self._refuse_company(members)
        except TfwrapError as error:
            return Unmovable(roots, str(error))
        locks = {}
        for member in members:
            if member.lock and (member.is_locked or self._governs_only(member.lock, roots)):
                locks[member.lock.path] = member.lock
        return Group(members, list(locks.values()))

    def _governs_only(self, lock: Lock, roots: list[Root]) -> bool:
        """A lock that names another release is out of date, unless some other root runs on it."""
        folder = os.path.dirname(lock.path)
        if folder == self.world.user_home:
            return False
        for other in self.neighbours(folder):
            if other.root not in roots and other.lock and other.lock.path == lock.path:
                return False
        return True

    def _refuse_company(self, members: list[Holding]) -> None:
        """Refuse to move a root that was not named."""
        company = {member.root.directory for member in members}
        for other in (each for member in members for each in self.neighbours(member.root.directory)):
            has_own_pin = any(is_under(pin.path, other.root.directory) for pin in other.pins[:1])
            if other.root.tool == members[0].root.tool and not has_own_pin:
                company.add(other.root.directory)
        if company - self._asked:
            names = series(sorted(map(self.world.shown, company)))
            raise TfwrapError(
                f"--only cannot move one of {names} alone: they share a constraint that must move, or one is inside "
                "another and has no pin of its own"
            )


def _project_folder_of(world: World, path: str, directory: str) -> str:
    """The folder that a pin or a lock speaks for, which for .config/mise.toml is not the one that it is in."""
    for folder in world.project_folders(directory):
        if is_under(path, folder):
            return os.path.realpath(folder)
    return directory


def _merged(groups: list[list[Holding]], members: list[Holding]) -> list[list[Holding]]:
    joined = {member.root: member for member in members}
    apart = []
    for group in groups:
        if any(member.root in joined for member in group):
            joined |= {member.root: member for member in group}
        else:
            apart.append(group)
    return [*apart, list(joined.values())]
