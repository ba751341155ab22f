"""Finding the roots whose versions differ from the base's. Nothing is run, and no credentials are needed."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tfwrap.base.edited_world import EditedWorld
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.tools import OPENTOFU, STACK_FILE, UNIT_FILES, Tool
from tfwrap.base.world import World
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.lock import LOCK_FILE
from tfwrap.facts.rehearsal_settings import read_rehearsal_settings
from tfwrap.facts.terragrunt_stack import is_stack, template_folders
from tfwrap.facts.terragrunt_unit import CACHE_FOLDER
from tfwrap.objects.provider_lock import PROVIDER_LOCK
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.data_folder import users_workspace
from tfwrap.workflows.dependencies.uses import own_folders
from tfwrap.workflows.findings import Reported
from tfwrap.workflows.revision.broken_locks import may_be_broken, new_refusals
from tfwrap.workflows.revision.git import Revision
from tfwrap.workflows.revision.modules import LackingSubmodule, module_moves, submodule_moves
from tfwrap.workflows.revision.moves import Kind, Move, Side, joined
from tfwrap.workflows.revision.providers import entries_of_base, provider_moves
from tfwrap.workflows.revision.releases import release_moves
from tfwrap.workflows.revision.terragrunt import stack_moves, unit_moves
from tfwrap.workflows.roots import has_configuration, roots_to_run, tool_for
from tfwrap.workflows.session import Root, Session

CONFIGURATION = (*OPENTOFU.suffixes, *UNIT_FILES, STACK_FILE)
_LEAST_LIKENESS = 0.5  # of a renamed root's lines, as for git's own renames


class RootChange(NamedTuple):
    today: Side
    base: Side
    moves: Sequence[Move] = ()
    refusals: Sequence[Reported] = ()  # what now stops `init`, such as a broken lock
    obstacle: str = ""  # why its versions could not be compared


class ChangeFinder:
    def __init__(self, session: Session, revision: Revision, tool: Tool | None, plan_flags: Sequence[str]) -> None:
        self._plan_flags = plan_flags
        self._session = session
        self._revision = revision
        self._tool = tool
        self._base = session.in_world(EditedWorld(session.world, revision.files), revision.files)
        self._changed_folders = {os.path.dirname(path) for path in revision.files}

    def change_of(self, root: Root) -> RootChange | None:
        """Return None for a root that is new, or whose versions are the base's."""
        today = Side(self._session, root)
        base = self._at_base(root.directory)
        if base is None:
            return None
        moves: list[Move] = []
        try:
            moves += release_moves(base, today)
            moves += self._dependency_moves(base, today, set())
            change = self._with_circumstances(base, today, moves)
        except LackingSubmodule:
            raise
        except TfwrapError as error:
            # What was as unreadable before must not fail every pull request.
            is_old = self._error_of(base) == self._error_of(today) != ""
            if is_old and not moves and not self._is_touched(today):
                return None
            return RootChange(today, base, moves, obstacle=str(error))
        return change if change.moves or change.refusals or change.obstacle else None

    def _with_circumstances(self, base: Side, today: Side, moves: list[Move]) -> RootChange:
        if not moves and not self._is_touched(today):
            return RootChange(today, base)
        refusals = new_refusals(base, today, self._revision) if moves or may_be_broken(base, today) else []
        dropped = entries_of_base(base, today)
        moves = [_with_entries(move, today.root.directory, dropped) for move in moves]
        return RootChange(today, base, moves, refusals, self._unreadable_edit(today))

    def _error_of(self, side: Side) -> str:
        try:
            list(release_moves(side, side))
            list(self._dependency_moves(side, side, set()))
        except TfwrapError as error:
            return str(error)
        return ""

    def _dependency_moves(self, base: Side, today: Side, seen: set[str]) -> list[Move]:
        if is_stack(today.world, today.root.directory):
            return self._stack_moves(base, today, seen | {today.root.directory})
        submodules = list(submodule_moves(today, self._revision))
        moves = [*provider_moves(base, today, self._revision), *_module_moves(base, today, self._plan_flags)]
        moves = joined([*moves, *unit_moves(base, today, self._revision)])
        # A submodule's commit brings the versions that its own files ask for.
        brought = {path for each in submodules if each.undo for path in each.undo.files}
        return submodules + [move for move in moves if move.kind is Kind.PROVIDER or move.path not in brought]

    def _stack_moves(self, base: Side, today: Side, seen: set[str]) -> list[Move]:
        folders = sorted(template_folders(today.world, [today.root.directory]) - seen)
        templates = [today._replace(root=today.root._replace(directory=folder)) for folder in folders]
        moves = list(stack_moves(base, today, self._revision, templates))
        for template in templates:
            before = base._replace(root=base.root._replace(directory=template.root.directory))
            if has_configuration(*before) and has_configuration(*template):
                moves += self._dependency_moves(before, template, seen)
        return list({(move.path, move.line, move.kind): move for move in moves}.values())

    def _is_touched(self, side: Side) -> bool:
        unit = side.session.unit(side.root)
        paths = [file.path for folder in own_folders(*side) for file in folder.files]
        paths.append(os.path.join(side.root.directory, PROVIDER_LOCK))
        paths += [os.path.join(folder, LOCK_FILE) for folder in side.world.project_folders(side.root.directory)]
        paths += unit.files.paths if unit else ()
        return any(path in self._revision.files or os.path.realpath(path) in self._revision.files for path in paths)

    def _unreadable_edit(self, side: Side) -> str:
        """A file that cannot be parsed may hide a version."""
        places = [problem.place for folder in own_folders(*side) for problem in folder.problems]
        paths = [place.file.path for place in places]
        unit = side.session.unit(side.root)
        if unit and not unit.is_readable:
            paths += [os.path.join(unit.directory, name) for name in UNIT_FILES]
        for path in paths:
            if path in self._revision.files:
                return f"{side.world.shown(path)} has changed and cannot be read, so its versions are not known"
        return ""

    def _at_base(self, folder: str) -> Side | None:
        """Return the root as it was, perhaps under another name. None if it is new."""
        world = self._base.world
        if not world.names(folder, CONFIGURATION):
            today = _lines(self._session.world, folder)
            likeness, renamed = max(
                ((_likeness(today, old), each) for each, old in self._gone.items()), default=(0, "")
            )
            if likeness < _LEAST_LIKENESS:
                return None
            folder = renamed
        return Side(self._base, Root(self._tool or tool_for(world, folder), folder))

    @cached_property
    def _gone(self) -> dict[str, set[bytes]]:
        """The folders that no longer have configuration, each with the lines that it had."""
        emptied = [folder for folder in self._changed_folders if not self._session.world.names(folder, CONFIGURATION)]
        return {folder: lines for folder in emptied if (lines := _lines(self._base.world, folder))}


def _with_entries(move: Move, folder: str, entries: Mapping[ProviderSource, bytes]) -> Move:
    """The old tool or the old module may need providers that today's lock no longer has."""
    if move.undo is None or move.kind is Kind.PROVIDER or not entries or move.undo.folder not in ("", folder):
        return move
    return move._replace(undo=move.undo._replace(folder=folder, providers=entries))


def _lines(world: World, folder: str) -> set[bytes]:
    texts = (world.read_if_possible(os.path.join(folder, name)) or b"" for name in world.names(folder, CONFIGURATION))
    return {b"".join(line.split()) for text in texts for line in text.splitlines()} - {b""}


def _likeness(first: set[bytes], second: set[bytes]) -> float:
    return len(first & second) / max(len(first), len(second))


def _module_moves(base: Side, today: Side, plan_flags: Sequence[str]) -> list[Move]:
    """A source may use a variable, to which each workspace may give a value of its own."""
    first, *others = [list(module_moves(base, today, plan)) for plan in _plans_of(today, plan_flags)]
    if all(moves == first for moves in others):
        return first
    distinct = {str(move): move._replace(undo=None) for moves in (first, *others) for move in moves}
    return list(distinct.values())


def _plans_of(side: Side, plan_flags: Sequence[str]) -> list[Invocation]:
    """Return `plan` as the settings give it, in each workspace that is known without asking the backend."""
    folder = side.root.directory
    settings = read_rehearsal_settings(side.world, folder)
    plans = []
    for workspace in settings.workspaces or [users_workspace(side.world, folder)]:
        words = [word.replace("{workspace}", workspace) for word in (*settings.plan, *plan_flags)]
        plans.append(read_invocation(["plan", *words], side.world, folder))
    return plans


def changed_roots(
    session: Session, revision: Revision, tops: Sequence[str], tool: Tool | None, plan_flags: Sequence[str] = ()
) -> list[RootChange]:
    if revision.is_identical:
        return []
    finder = ChangeFinder(session, revision, tool, plan_flags)
    # Terragrunt also runs the units in hidden folders, which a search passes over.
    units = {os.path.dirname(path) for path in revision.tracked if os.path.basename(path) in (*UNIT_FILES, STACK_FILE)}
    units = {unit for unit in units if any(is_under(unit, top) for top in tops) and CACHE_FOLDER not in unit}
    return list(filter(None, map(finder.change_of, roots_to_run(session, tops, tool, sorted(units)))))
