"""Finding the roots whose versions differ from the base's. Nothing is run, and no credentials are needed.

A root is skipped only if all that gives it a version was worked out, and none of that has changed.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.tools import OPENTOFU, STACK_FILE, UNIT_FILES, Tool
from tfwrap.base.world import World
from tfwrap.facts.lock import LOCK_FILE
from tfwrap.facts.terragrunt_stack import is_stack, template_folders
from tfwrap.objects.provider_lock import PROVIDER_LOCK
from tfwrap.project.git import CONFIGURATION, configured_folders
from tfwrap.project.ownership import own_folders
from tfwrap.project.roots import has_configuration, roots_to_run, tool_for
from tfwrap.project.session import Root, Session
from tfwrap.versions.subjects import SubjectKind, WrittenMove
from tfwrap.workflows.rehearse.borrowed import linked_by
from tfwrap.workflows.rehearse.broken_locks import may_be_broken, new_refusals
from tfwrap.workflows.rehearse.computed_calls import CallComparer
from tfwrap.workflows.rehearse.git import BaseRevision
from tfwrap.workflows.rehearse.linked_moves import link_moves, refuse_lacking_submodule, submodule_moves
from tfwrap.workflows.rehearse.provider_moves import entries_of_base, provider_moves, without_ignored_lock
from tfwrap.workflows.rehearse.release_moves import release_moves
from tfwrap.workflows.rehearse.sides import RootChange, Side
from tfwrap.workflows.rehearse.unit_moves import (
    is_stack_worked_out,
    is_unit_worked_out,
    refuse_other_program,
    stack_moves,
    unit_moves,
)

_LEAST_LIKENESS = 0.5  # of a renamed root's lines, as for git's own renames


def changed_roots(
    session: Session, revision: BaseRevision, tops: Sequence[str], tool: Tool | None, plan_flags: Sequence[str] = ()
) -> list[RootChange]:
    """Return the roots under these folders that have to be judged, hidden ones and those not checked out too."""
    if revision.is_only_documentation:
        return []
    session = session.with_files(revision.not_checked_out)
    folders = [
        each for each in configured_folders(session.world, revision.top) if any(is_under(each, top) for top in tops)
    ]
    finder = ChangeFinder(session, revision, tool, plan_flags)
    changes = [finder.change_of(root) for root in roots_to_run(session, tops, tool, folders)]
    found = [change for change in changes if change and change.needs_judging]
    borrowed = linked_by(change.today for change in found)
    found = [change for change in found if not borrowed.is_all_of(change.today)]
    for each in revision.submodules:  # which may hold roots of its own
        is_asked = any(is_under(each.path, top) or is_under(top, each.path) for top in tops)
        if (
            each.lacking
            and each.has_moved
            and is_asked
            and not any(change.obstacle == each.lacking for change in found)
        ):
            side = Side(session, Root(tool or tool_for(session.world, each.path), each.path))
            found.append(RootChange(side, side, obstacle=each.lacking))
    return found


class ChangeFinder:
    def __init__(self, session: Session, revision: BaseRevision, tool: Tool | None, plan_flags: Sequence[str]) -> None:
        self.calls = CallComparer(revision, plan_flags)
        self._session = session
        self._revision = revision
        self.tool = tool
        self._base = session.with_files(revision.files)
        self._changed_folders = {os.path.dirname(path) for path in revision.files}

    def change_of(self, root: Root) -> RootChange | None:
        """Return None for a root that is new."""
        today = Side(self._session, root)
        base = self._at_base(root.directory)
        if base is None:
            return None
        moves: list[WrittenMove] = []
        try:
            moves += release_moves(base, today)
            refuse_lacking_submodule(today, self._revision, only_moved=True)
            refuse_other_program(base, today)
            moves += self.dependency_moves(base, today)
            is_touched = self._is_touched(today)
            self.calls.refuse_unrehearsed_values(base, today, is_touched=is_touched)
            return self._with_circumstances(base, today, moves, is_touched=is_touched)
        except TfwrapError as error:
            # What was as unreadable before must not fail every pull request.
            is_old = self._error_of(base) == self._error_of(today) != ""
            if is_old and not moves and not self._is_touched(today):
                return None
            return RootChange(today, base, moves, obstacle=str(error))

    def _with_circumstances(self, base: Side, today: Side, moves: list[WrittenMove], *, is_touched: bool) -> RootChange:
        is_unresolved = not (self._is_worked_out(today) and self._is_worked_out(base))
        if not moves and not is_touched:
            change = RootChange(today, base, is_unresolved=is_unresolved)
        else:
            old, new = (without_ignored_lock(side, self._revision) for side in (base, today))
            refusals = new_refusals(old, new, self._revision) if moves or may_be_broken(old, new) else []
            moves = [_with_entries(move, base, today) for move in moves]
            change = RootChange(today, base, moves, refusals, self._unreadable_edit(today), is_unresolved)
        if moves and self._do_new_files_move_it(base):
            change = replace(change, new_files_give_versions=True)
        if change.needs_judging:
            refuse_lacking_submodule(today, self._revision, only_moved=not moves)
            self._refuse_not_checked_out(today)
        return change

    def _do_new_files_move_it(self, base: Side) -> bool:
        """True if the base would have other versions with the new files that are no configuration, such as .tfvars."""
        if not self._revision.new_data_files:
            return False
        with_them = Side(self._base_with_new_data, base.root)
        return bool(self.dependency_moves(base, with_them))

    @cached_property
    def _base_with_new_data(self) -> Session:
        return self._session.with_files(self._revision.files_with_new_data)

    def _refuse_not_checked_out(self, side: Side) -> None:
        for folder in (side.root.directory, *(folder.path for folder in own_folders(*side))):
            if any(os.path.dirname(path) == folder for path in self._revision.not_checked_out):
                name = os.path.relpath(folder, self._revision.top)
                raise TfwrapError(f"{name} is not checked out; run `git sparse-checkout add {name}`")

    def _error_of(self, side: Side) -> str:
        try:
            list(release_moves(side, side))
            self.dependency_moves(side, side)
        except TfwrapError as error:
            return str(error)
        return ""

    def dependency_moves(self, base: Side, today: Side, seen: frozenset[str] = frozenset()) -> list[WrittenMove]:
        if is_stack(today.world, today.root.directory):
            return self._stack_moves(base, today, seen | {today.root.directory})
        whole = [*submodule_moves(today, self._revision), *link_moves(base, today, self._revision)]
        moves = [
            *provider_moves(base, today, self._revision),
            *self.calls.moves(base, today),
            *unit_moves(base, today),
        ]
        # A submodule's commit brings the versions that its own files ask for.
        brought = {path for each in whole if each.undo for path in each.undo.files}
        return whole + [move for move in moves if move.subject.kind is SubjectKind.PROVIDER or move.path not in brought]

    def _stack_moves(self, base: Side, today: Side, seen: frozenset[str]) -> list[WrittenMove]:
        moves = list(stack_moves(base, today))
        for folder in sorted(template_folders(today.world, [today.root.directory]) - seen):
            if has_configuration(*base.at(folder)) and has_configuration(*today.at(folder)):
                in_template = self.dependency_moves(base.at(folder), today.at(folder), seen)
                moves += [of_root(move, today.root, folder) for move in in_template]
        return list({(move.path, move.line, move.name): move for move in moves}.values())

    def _is_worked_out(self, side: Side, seen: frozenset[str] = frozenset()) -> bool:
        """True if no version of a root comes from an expression that tfwrap cannot work out."""
        folder = side.root.directory
        if is_stack(side.world, folder):
            templates = template_folders(side.world, [folder]) - seen
            return is_stack_worked_out(side) and all(
                self._is_worked_out(side.at(each), seen | {folder}) for each in templates
            )
        unit = side.session.unit(side.root)
        if unit and not is_unit_worked_out(unit):
            return False
        return self.calls.are_worked_out(side)

    def _is_touched(self, side: Side) -> bool:
        unit = side.session.unit(side.root)
        paths = [file.path for folder in own_folders(*side) for file in folder.files]
        paths += [os.path.join(side.root.directory, name) for name in (PROVIDER_LOCK, STACK_FILE, *UNIT_FILES)]
        paths += [os.path.join(folder, LOCK_FILE) for folder in side.world.project_folders(side.root.directory)]
        paths += unit.files.paths if unit else ()
        return any(map(self._has_changed, paths))

    def _has_changed(self, path: str) -> bool:
        return path in self._revision.files or self._session.world.real_path(path) in self._revision.files

    def _unreadable_edit(self, side: Side) -> str:
        """A file that cannot be parsed may hide a version."""
        paths = [problem.place.file.path for folder in own_folders(*side) for problem in folder.problems]
        for path in paths:
            if self._has_changed(path):
                return (
                    f"{side.world.shown(path)} has changed and cannot be read, so its versions are not known; mend it"
                )
        return ""

    def _at_base(self, folder: str) -> Side | None:
        """Return the root as it was, perhaps under another name. None if it is new."""
        world = self._base.world
        if not world.names(folder, CONFIGURATION):
            folder = self._earlier_name(folder)
        return Side(self._base, Root(self.tool or tool_for(world, folder), folder)) if folder else None

    def _earlier_name(self, folder: str) -> str:
        """Return the folder that is gone and had the same backend, or else most of the same lines. It may be empty."""
        backend = _backend(self._session, folder)
        lines = _lines(self._session.world, folder)
        candidates = []
        for gone, old_lines in self._gone.items():
            has_same_backend = bool(backend) and _backend(self._base, gone) == backend
            likeness = _likeness(lines, old_lines)
            if has_same_backend or likeness >= _LEAST_LIKENESS:
                candidates.append((has_same_backend, likeness, gone))
        return max(candidates)[2] if candidates else ""

    @cached_property
    def _gone(self) -> dict[str, set[bytes]]:
        """The folders that no longer have configuration, each with the lines that it had."""
        emptied = [folder for folder in self._changed_folders if not self._session.world.names(folder, CONFIGURATION)]
        return {folder: lines for folder in emptied if (lines := _lines(self._base.world, folder))}


def of_root(move: WrittenMove, root: Root, template: str) -> WrittenMove:
    """Return a move in one of a stack's templates or units as a move of the stack."""
    return replace(move, subject=replace(move.subject, root=root, template=template))


def _with_entries(move: WrittenMove, base: Side, today: Side) -> WrittenMove:
    """The old tool or the old module may need providers that today's lock no longer has."""
    folder = today.root.directory
    if move.undo is None or move.subject.kind is SubjectKind.PROVIDER or move.undo.folder not in ("", folder):
        return move
    entries = entries_of_base(base, today)
    return replace(move, undo=replace(move.undo, folder=folder, providers=entries)) if entries else move


def _backend(session: Session, folder: str) -> dict[tuple[str, str], bytes]:
    """Return the settings of a folder's backend, as they are written."""
    storage = session.loader.folder(OPENTOFU, folder).storage
    return {(storage.name, each.name): each.text for each in storage.all_arguments()} if storage else {}


def _lines(world: World, folder: str) -> set[bytes]:
    texts = (world.read_if_possible(os.path.join(folder, name)) or b"" for name in world.names(folder, CONFIGURATION))
    return {b"".join(line.split()) for text in texts for line in text.splitlines()} - {b""}


def _likeness(first: set[bytes], second: set[bytes]) -> float:
    return len(first & second) / max(len(first), len(second), 1)
