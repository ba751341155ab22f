"""Deciding how far the providers and modules that were asked for can move."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from tfwrap.assessment.settings import run_settings
from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.text import series
from tfwrap.base.versions import Version, parse_version
from tfwrap.facts.lock import LOCK_FILE
from tfwrap.objects.provider_lock import PROVIDER_LOCK
from tfwrap.project.choosing import choose_release
from tfwrap.project.roots import Search
from tfwrap.project.session import Root
from tfwrap.rehearsal.variant import Program, Variant
from tfwrap.workflows.dependencies.attempts import Attempts, Ground, Outcome
from tfwrap.workflows.dependencies.movables import Movable, Scope, may_be_edited, tied_uses
from tfwrap.workflows.dependencies.proposals import Board, History
from tfwrap.workflows.dependencies.searching import all_at_once, move_as_far_as_agreed
from tfwrap.workflows.dependencies.uses import Use, uses_of
from tfwrap.workflows.upgrading.pin_groups import surroundings
from tfwrap.workflows.upgrading.request import UpgradeRequest

_FIRST_WITH_LOCK = (0, 14)


class DependencyRun:
    """`releases` has the variant of each root whose release moves too. The providers and modules go on top of that."""

    def __init__(
        self,
        attempts: Attempts,
        roots: Sequence[Root],
        request: UpgradeRequest,
        search: Search,
        releases: Mapping[Root, Variant],
    ) -> None:
        self.request = request
        self.attempts = attempts
        self.session = attempts.rehearser.session
        self.scope = Scope(request.to, request.reach.value, request.moves_ranges, request.leave_behind)
        self.unreadable: dict[Root, str] = {}  # each with its error
        self.release_edits = {path: data for each in releases.values() for path, data in each.files.items() if data}
        self._edited = self.session.with_overlay(self.release_edits)
        self._releases = releases
        self._grounds: dict[Root, Ground] = {}
        self.board = Board(attempts, self._grounds)
        asked = self._asked(roots)
        self._nested = [use for use in asked if use.is_nested]
        self.movables: list[Movable] = []
        self.parts: dict[Movable, list[list[Use]]] = {}  # how its roots can still move if no range is widened
        own = [use for use in asked if not use.is_nested]
        for group in tied_uses(own, self._neighbours(roots, asked, search), self.scope):
            self._add(group, [use for use in group if use in own])

    def _add(self, group: list[Use], asked: list[Use]) -> None:
        """A range that is widened ties every root that reads it. Within it, fewer may have to move together."""
        parts = tied_uses(
            [use for use in asked if use.current], [use for use in group if use not in asked], self._plain
        )
        if not self.scope.bump or [set(part) for part in parts] in ([], [set(group)]):
            self.movables += self._movables([group], self.scope)
            return
        for movable in self._movables([group], self.scope._replace(only_beyond=True)):
            if next(self.board.candidates(movable), None):
                self.movables.append(movable)
                self.parts[movable] = parts
                return
            del self.board.histories[movable]
        self.movables += self._movables(parts, self._plain)

    @property
    def _plain(self) -> Scope:
        return self.scope._replace(bump=False)

    def all_at_once(self) -> list[Outcome]:
        """Try only the newest of everything. Returns each root's outcome if all is accepted, and else none."""
        return self.final_outcomes() if all_at_once(self.board, self.movables) else []

    def decide(self) -> None:
        """What a remote module calls is moved last, as that module's own version decides what it allows."""
        move_as_far_as_agreed(self.board, self.movables)
        unwidened = [part for each, parts in self.parts.items() if each not in self.board.accepted for part in parts]
        self._move(self._movables(unwidened, self._plain))
        self._move(self._movables([[use] for use in self._nested_now()], self.scope))

    def _move(self, movables: Sequence[Movable]) -> None:
        self.movables += movables
        move_as_far_as_agreed(self.board, movables)

    def final_outcomes(self, also: Sequence[Root] = ()) -> list[Outcome]:
        """Return the outcome of each root that moves something, with all that is accepted."""
        roots = dict.fromkeys([*(use.root for use in self.board.moves({})), *also])
        return self.board.outcomes({}, roots)

    def _asked(self, roots: Sequence[Root]) -> list[Use]:
        uses = []
        for root in roots:
            try:
                uses += uses_of(self._edited, root)
            except TfwrapError as error:
                self.unreadable[root] = str(error)
        asked = [
            *self._named(uses, self.request.providers, "provider"),
            *self._named(uses, self.request.modules, "module"),
        ]
        names = sorted({use.package if use.provider or not self.request.modules else use.name for use in asked})
        if self.request.to and len({use.package for use in asked}) > 1:
            raise UsageError(f"--to needs exactly one thing to move, and there are {series(names)}; name one")
        # With no lock and no exact version, a fresh `init` already takes the newest that a range allows.
        return [use for use in asked if use.current or self.scope.bump]

    def _named(self, uses: Sequence[Use], names: Sequence[str] | None, kind: str) -> list[Use]:
        of_kind = [use for use in uses if (use.provider is not None) == (kind == "provider")]
        for name in names or ():
            named = [use for use in of_kind if use.is_named(name)]
            if not named and not self.unreadable:
                known = series(sorted({use.name for use in of_kind})) or "none"
                raise UsageError(f"no {kind} named {name} has a version that could move; those that do: {known}")
        if names is None:
            return []
        return [use for use in of_kind if not names or any(map(use.is_named, names))]

    def _neighbours(self, roots: Sequence[Root], asked: Sequence[Use], search: Search) -> list[Use]:
        """Return every other use nearby, if a file that others may read is to be edited."""
        editing = [use.root for use in asked if any(may_be_edited(place, self.scope) for place in use.places)]
        nearby: dict[str, Root] = {}
        for top in {surroundings(self.session.world, root.directory) for root in editing}:
            nearby |= {root.directory: root for root in search([top], None)}
        nearby |= {root.directory: root for root in roots} if editing else {}
        uses = []
        for root in nearby.values():
            with suppress(TfwrapError):  # its own lock is damaged, so it runs nothing that could change
                uses += uses_of(self._edited, root)
        known = set(asked)
        return [use for use in uses if use not in known]

    def _movables(self, groups: Sequence[Sequence[Use]], scope: Scope) -> list[Movable]:
        movables = []
        programs: dict[Root, Program] = {}
        for uses in groups:
            movable = Movable(self.attempts.dependencies, uses, programs, scope)
            history = History()
            try:
                programs |= {root: self._ground(root).start.program for root in movable.roots}
                if not self._are_recent(movable.roots, programs):
                    continue
                movable.find_current()
            except TfwrapError as error:
                history.error = str(error)
            if movable.uses:
                self._note_files(movable)
                self.board.histories[movable] = history
                movables.append(movable)
        return movables

    def _are_recent(self, roots: Sequence[Root], programs: Mapping[Root, Program]) -> bool:
        """With --all, a root that is too old for a provider lock moves only its release."""
        old = [programs[root].version for root in roots if programs[root].version.line < _FIRST_WITH_LOCK]
        if old and not self.request.release:
            raise TfwrapError(f"moving providers and modules needs Terraform 0.14 or later, and this runs {old[0]}")
        return not old

    def _note_files(self, movable: Movable) -> None:
        """So that an edit by someone else during the rehearsals is noticed."""
        locks = [f"{root.directory}/{name}" for root in movable.roots for name in (PROVIDER_LOCK, LOCK_FILE)]
        for path in (*(place.path for place in movable.places), *locks):
            self.session.world.signature(path)

    def _ground(self, root: Root) -> Ground:
        if root not in self._grounds:
            rehearser = self.attempts.rehearser
            current = choose_release(self.session, root).version
            start = self._releases.get(root) or Variant(rehearser.program(root, current))
            settings = run_settings(self.session, root, self.request.plan_flags)
            rehearsal = rehearser.rehearsal_on(root, settings, current) if self.request.rehearse else None
            self._grounds[root] = Ground(start._replace(files=self.release_edits), settings, rehearsal)
        return self._grounds[root]

    def _nested_now(self) -> list[Use]:
        """Return the nested calls as they are after the accepted moves, each with its constraint."""
        uses = []
        for root in dict.fromkeys(use.root for use in self._nested):
            dependencies = self.attempts.dependencies
            moves = {use: new for use, new in self.board.moves({}).items() if use.root == root}
            try:
                recorded = dependencies.recorded(
                    dependencies.variant(self._ground(root).start, root, moves), root, moves
                )
            except TfwrapError as error:
                self.unreadable[root] = str(error)
                continue
            for use in (each for each in self._nested if each.root == root and each.key in recorded.calls):
                call, locked = recorded.calls[use.key], recorded.modules[use.key]
                current = parse_version(locked.version) if isinstance(use.current, Version) else locked.commit
                now = use._replace(source=call.source or use.source, current=current)
                if current and not locked.tag and now.package == use.package:
                    uses.append(now._replace(limits=(call.constraint,) if call.constraint else ()))
        return uses
