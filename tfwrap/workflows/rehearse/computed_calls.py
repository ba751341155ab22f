"""Comparing module calls whose `source` or `version` may use variables, under each set of values that is known."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfwrap.base.edited_world import EditedWorld
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.facts.invocation import Invocation, read_invocation
from tfwrap.facts.module_calls import CallReader, RemoteCall
from tfwrap.facts.rehearsal_settings import read_rehearsal_settings
from tfwrap.language.installed import is_computed
from tfwrap.project.ownership import own_folders, own_module
from tfwrap.project.session import Session
from tfwrap.rehearsal.data_folder import users_workspace
from tfwrap.versions.subjects import WrittenMove
from tfwrap.workflows.rehearse.git import BaseRevision
from tfwrap.workflows.rehearse.module_moves import module_moves
from tfwrap.workflows.rehearse.sides import Side

_WORKSPACE = "TF_WORKSPACE"


class CallComparer:
    """`plan_flags` are those of the command line."""

    def __init__(self, revision: BaseRevision, plan_flags: Sequence[str]) -> None:
        self._revision = revision
        self._plan_flags = plan_flags

    def moves(self, base: Side, today: Side) -> list[WrittenMove]:
        """Return the modules that move in any workspace. Where those differ, no one edit can take the moves back."""
        if not (_has_computed_call(base) or _has_computed_call(today)):
            return list(module_moves(base, today, self._plan(today, self._workspaces(today)[0])))
        first, *others = [self._moves_in(base, today, workspace) for workspace in self._workspaces(today)]
        if all(list(map(str, moves)) == list(map(str, first)) for moves in others):
            return first
        return list({str(move): replace(move, undo=None) for moves in (first, *others) for move in moves}.values())

    def are_worked_out(self, side: Side) -> bool:
        """True if the source and the version of every call are known."""
        calls = [call for workspace in self._workspaces(side) for call in self._calls(side, workspace)]
        if side.session.unit(side.root) and any(is_computed(call.block) for call in calls):
            return False  # its `inputs` may set what a default would give
        return all(call.written and (call.constraint or "version" not in call.block.arguments) for call in calls)

    def refuse_unrehearsed_values(self, base: Side, today: Side, *, is_touched: bool) -> None:
        """Raise TfwrapError if a module may move under values that only the real pipeline gives."""
        if today.session.unit(today.root) or not _has_computed_call(today):
            return
        workspace = self._workspaces(today)[0]
        known = {str(move) for move in self.moves(base, today)}
        variable_files = list(self._changed_variable_files(today))
        for path in variable_files:
            for move in self._moves_in(_having(base, path), today, workspace, f"-var-file={path}"):
                if str(move) not in known:
                    flag = f"-var-file={os.path.relpath(path, today.root.directory)}"
                    raise TfwrapError(f"with {flag}, {move} is not rehearsed; add that flag to `plan` in [rehearsal]")
        is_listed = bool(read_rehearsal_settings(today.world, today.root.directory).workspaces)
        if (is_touched or variable_files) and not is_listed and self._uses_workspace(today):
            raise TfwrapError("a module's version depends on the workspace; list the `workspaces` in [rehearsal]")

    def _changed_variable_files(self, side: Side) -> Iterator[str]:
        for path in self._revision.files:
            is_in_root = is_under(path, side.root.directory) and side.world.is_file(path)
            if is_in_root and path.endswith((".tfvars", ".tfvars.json")):
                yield path

    def _uses_workspace(self, side: Side) -> bool:
        """A world notes each variable that is read from it."""
        watched = _in_workspace(side, "default")
        CallReader(watched.session.loader, own_module(*watched), self._plan(side, "default")).of_root()
        return _WORKSPACE in watched.world.prefixes

    def _moves_in(self, base: Side, today: Side, workspace: str, *more_flags: str) -> list[WrittenMove]:
        plan = self._plan(today, workspace, *more_flags)
        return list(module_moves(_in_workspace(base, workspace), _in_workspace(today, workspace), plan))

    def _calls(self, side: Side, workspace: str) -> list[RemoteCall]:
        return CallReader(side.session.loader, own_module(*side), self._plan(side, workspace)).of_root()

    def _workspaces(self, side: Side) -> Sequence[str]:
        """Return those that are known without asking the backend."""
        folder = side.root.directory
        return read_rehearsal_settings(side.world, folder).workspaces or [users_workspace(side.world, folder)]

    def _plan(self, side: Side, workspace: str, *more_flags: str) -> Invocation:
        folder = side.root.directory
        flags = (*read_rehearsal_settings(side.world, folder).plan, *self._plan_flags)
        words = [word.replace("{workspace}", workspace) for word in flags]
        return read_invocation(["plan", *words, *more_flags], side.world, folder)


def _has_computed_call(side: Side) -> bool:
    return any(is_computed(call) for folder in own_folders(*side) for call in folder.of("module"))


def _having(side: Side, variable_file: str) -> Side:
    """Return a side in which a file of variables exists. If it did not, it sets none."""
    if side.world.is_file(variable_file):
        return side
    empty = b"{}" if variable_file.endswith(".json") else b""
    return side._replace(session=side.session.with_files({variable_file: empty}))


def _in_workspace(side: Side, workspace: str) -> Side:
    world = EditedWorld(side.world, {})
    world.environ = {**world.environ, _WORKSPACE: workspace}
    return side._replace(session=Session(world))
