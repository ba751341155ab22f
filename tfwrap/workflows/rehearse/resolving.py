"""Asking Terragrunt, or the binary, for the versions that tfwrap could not work out from the files."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import BY_NAME, OPENTOFU, UNIT_FILES
from tfwrap.facts.module_calls import public_source
from tfwrap.facts.pins import TERRAGRUNT_CONSTRAINT
from tfwrap.language.installed import InstalledModule, read_manifest
from tfwrap.language.module_source import local_path
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root
from tfwrap.rehearsal.rendering import Rendered
from tfwrap.rehearsal.site import COPY_TOP
from tfwrap.rehearsal.variant import Variant
from tfwrap.versions.subjects import ModuleSubject, WrittenMove
from tfwrap.workflows.rehearse.borrowed import Borrowed, used_by_unit
from tfwrap.workflows.rehearse.changes import ChangeFinder, of_root
from tfwrap.workflows.rehearse.git import BaseRevision, is_documentation
from tfwrap.workflows.rehearse.module_moves import revision_in
from tfwrap.workflows.rehearse.release_moves import release_moves
from tfwrap.workflows.rehearse.sides import RootChange, Side
from tfwrap.workflows.rehearse.unit_moves import refuse_other_program

_Files = dict[str, bytes | None]


class Resolver:
    """It runs each side of a root, and notes which other folders' files the units use."""

    def __init__(self, rehearser: Rehearser, finder: ChangeFinder, revision: BaseRevision) -> None:
        self._rehearser = rehearser
        self._finder = finder
        self._revision = revision
        self.borrowed = Borrowed()

    def resolved(self, change: RootChange, old: Variant, new: Variant) -> RootChange:
        """Add the moves that only a run of each side shows. Raises TfwrapError if that run cannot be made."""
        exact = old.with_files(dict.fromkeys(self._revision.new_data_files))
        try:
            found = self._moves(change, exact, new)
        except TfwrapError:
            if exact == old:
                raise
            found = self._moves(change, old, new)  # the base needs a file that the pipeline wrote
        else:
            if (found or change.moves) and exact != old and self._moves(change, exact, old):
                change = replace(change, new_files_give_versions=True)
        known = {(move.subject.kind, str(move.new)) for move in change.moves}
        more = {str(move): move for move in found if (move.subject.kind, str(move.new)) not in known}
        moves = [*change.moves, *(_located(move, change.today, self._revision) for move in more.values())]
        # What a computed value gave cannot be taken back by an edit, so the baseline is the base as it was.
        if not all(move.undo and not _touches_rendered(move, change) for move in found):
            moves = [replace(move, undo=None) for move in moves]
        return replace(change, moves=moves, is_unresolved=False)

    def _moves(self, change: RootChange, old: Variant, new: Variant) -> list[WrittenMove]:
        moves: list[WrittenMove] = []
        needs_init = True
        if self._rehearser.settings(change.today.root).through_terragrunt:
            moves, needs_init = self._rendered_moves(change, old, new)
        if needs_init:
            moves += _installed_moves(self._rehearser, change, old, new)
        return moves

    def _rendered_moves(self, change: RootChange, old: Variant, new: Variant) -> tuple[list[WrittenMove], bool]:
        """Compare each unit as Terragrunt renders it. Also say whether some module call is still not known."""
        root, session = change.today.root, self._rehearser.session
        old_units, old_files = _as_plain_files(self._rehearser, change, old)
        new_units, new_files = _as_plain_files(self._rehearser, change, new)
        base = Side(session.with_files({**old.files, **old_files}), root._replace(tool=change.base.root.tool))
        today = Side(session.with_files({**new.files, **new_files}), root)
        moves = []
        needs_init = False
        for unit in sorted(old_units.keys() & new_units.keys()):
            was, now = base.at(unit), today.at(unit)
            refuse_other_program(was, now)
            in_unit = [*release_moves(was, now), *self._finder.dependency_moves(was, now)]
            moves += [of_root(move, root, "" if unit == root.directory else unit) for move in in_unit]
            needs_init |= not self._finder.calls.are_worked_out(now)
            if in_unit or change.moves:
                self._refuse_other_tool(root, new_units[unit])
            self.borrowed |= used_by_unit(now, new_units[unit].generated.values())
        return moves, needs_init

    def _refuse_other_tool(self, root: Root, unit: Rendered) -> None:
        """Raise TfwrapError if the unit computes a `terraform_binary` that is not the tool which would be rehearsed."""
        world = self._rehearser.session.world
        named = BY_NAME.get(os.path.basename(unit.program))
        is_overruled = self._finder.tool or world.env("TG_TF_PATH") or world.env("TERRAGRUNT_TFPATH")
        if named and named != root.tool and not is_overruled:
            raise TfwrapError(f"Terragrunt runs {named.title} here; pin that, or give --tool {named.name}")


def _as_plain_files(rehearser: Rehearser, change: RootChange, variant: Variant) -> tuple[dict[str, Rendered], _Files]:
    """Return a root's units, and files in which each of them has nothing left to compute."""
    root = change.today.root
    generated, units = rehearser.rendered(root, variant)
    files: _Files = {path: content.replace(COPY_TOP, b"") for path, (content, _) in generated.items()}
    for folder, unit in units.items():
        files |= dict.fromkeys(os.path.join(folder, name) for name in UNIT_FILES)
        files[os.path.join(folder, "terragrunt.hcl")] = _unit_file(unit)
        for name, contents in unit.generated.items():
            if name.endswith(OPENTOFU.suffixes):
                files[os.path.join(folder, os.path.basename(name))] = contents.encode()
    return units, files


def _unit_file(unit: Rendered) -> bytes:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{")

    lines = [f"terraform {{\n  source = {quoted(unit.source)}\n}}"] if unit.source else []
    lines += [f"{TERRAGRUNT_CONSTRAINT} = {quoted(unit.constraint)}"] if unit.constraint else []
    lines += [f"terraform_binary = {quoted(unit.program)}"] if unit.program else []
    return "\n".join([*lines, ""]).encode()


def _touches_rendered(move: WrittenMove, change: RootChange) -> bool:
    """True if taking a move back would edit what Terragrunt rendered, and not only a real file."""
    paths = [path for path, _ in move.undo.edits] if move.undo else []
    return any(
        os.path.basename(path) in UNIT_FILES or not os.path.isfile(path) or bool(move.subject.template)
        for path in paths
    )


def _installed_moves(rehearser: Rehearser, change: RootChange, old: Variant, new: Variant) -> Iterator[WrittenMove]:
    """Compare the modules that `init` installs on each side."""
    root = change.today.root
    before, after = (_installed_modules(rehearser, change, variant) for variant in (old, new))
    moved: list[str] = []
    for key in sorted(before.keys() & after.keys()):
        was, now = before[key], after[key]
        is_local = local_path(was.source) and local_path(now.source)
        if (was.source, was.version) != (now.source, now.version) and not any(
            key.startswith(f"{each}.") for each in moved
        ):
            moved.append(key)
            labels = [each.version or revision_in(each.source) for each in (was, now)]
            if labels[0] == labels[1] or is_local:
                labels = [public_source(each.source, root.tool) for each in (was, now)]
            yield WrittenMove(ModuleSubject(root=root, current=None, key=key, source=None), labels[0], labels[1])


def _installed_modules(rehearser: Rehearser, change: RootChange, variant: Variant) -> Mapping[str, InstalledModule]:
    found = rehearser.install(change.today.root, variant._replace(own_modules=True))
    if found.installed is None:
        raise TfwrapError(f"the source of a module is computed, and it is not known, because {found.failure}")
    return read_manifest(change.today.world, found.installed.path(found.installed.data_folder)).records


def _located(move: WrittenMove, today: Side, revision: BaseRevision) -> WrittenMove:
    """Point a move at a changed line that has its new version. That is only for the report."""
    wanted = str(move.new).removeprefix("v").encode()
    for path, old in revision.files.items():
        old_lines = set((old or b"").splitlines())
        lines = [] if is_documentation(path) else (today.world.read_if_possible(path) or b"").splitlines()
        for number, line in enumerate(lines, 1):
            if wanted in line and line not in old_lines:
                return replace(move, path=path, line=number)
    return replace(move, path="", line=0)
