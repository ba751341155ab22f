"""What a root's new versions are compared with, and the settings of that trial."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from tfwrap.assessment.assessments import Before
from tfwrap.base.errors import TfwrapError
from tfwrap.base.files import is_under
from tfwrap.base.world import World
from tfwrap.facts.invocation import read_invocation
from tfwrap.facts.lock import LOCK_FILE
from tfwrap.facts.rehearsal_flags import NARROWING_FLAGS
from tfwrap.facts.rehearsal_settings import RehearsalSettings, read_rehearsal_settings
from tfwrap.objects.provider_lock import PROVIDER_LOCK
from tfwrap.project.choosing import choose_release
from tfwrap.project.ownership import own_folders
from tfwrap.project.rehearser import Rehearser
from tfwrap.rehearsal.run_settings import RunSettings
from tfwrap.rehearsal.variant import Variant
from tfwrap.versions.editor import Editor
from tfwrap.versions.rewrites import ConflictingEdits
from tfwrap.versions.subjects import SubjectKind
from tfwrap.workflows.rehearse.git import BaseRevision, is_documentation
from tfwrap.workflows.rehearse.sides import RootChange

BASE = "the base"
_LOCKS = (PROVIDER_LOCK, LOCK_FILE)


class Baselines:
    """Each side installs what its own files ask for, as a fresh clone would."""

    def __init__(self, rehearser: Rehearser, editor: Editor, revision: BaseRevision, change: RootChange) -> None:
        self._rehearser = rehearser
        self._editor = editor
        self._revision = revision
        self._change = change
        self._root = change.today.root

    @cached_property
    def old_versions(self) -> Before | None:
        """Today's code on the base's versions. None if no edit gives that."""
        undone = [move.undo for move in self._change.moves if move.undo]
        if len(undone) < len(self._change.moves):
            return None
        try:
            return Before(BASE, self._fresh(self._editor.variant(self._root, (), undone)))
        except ConflictingEdits:
            return None

    @cached_property
    def old_code(self) -> Before:
        """The base as it was. A new file that is not configuration stays, unless it gives a version."""
        base, now = self._change.base, self._root.directory
        is_exact = self._change.new_files_give_versions
        files = dict(self._revision.files) if is_exact else self._revision.files_with_new_data
        for move in self._change.moves:  # a link to a folder is no file of the revision
            files |= move.undo.files if move.undo and move.path in self._revision.folder_links else {}
        if base.root.directory != now:
            inside = {
                path: old for path, old in files.items() if is_under(path, base.root.directory) and old is not None
            }
            files |= {now + path.removeprefix(base.root.directory): old for path, old in inside.items()}
        program = self._rehearser.program(self._root._replace(tool=base.root.tool), choose_release(*base).version)
        return Before(BASE, self._fresh(Variant(program, files)), is_old_code=True)

    def _fresh(self, variant: Variant) -> Variant:
        has_new_modules = any(move.subject.kind is SubjectKind.MODULE for move in self._change.moves)
        return variant._replace(own_lock=True, own_modules=has_new_modules)

    @property
    def has_edits(self) -> bool:
        """True if the change also edits something that this root may read, beside its versions."""
        today = self._change.today
        undone = self.old_versions.variant.files if self.old_versions else {}
        folders = {folder.path for folder in own_folders(*today)}
        for path, content in self._revision.files.items():
            is_anothers = path.endswith((".tf", ".tofu")) and os.path.dirname(path) not in folders
            is_anothers &= not self._rehearser.settings(self._root).through_terragrunt
            if content != undone.get(path, b"") and not (
                is_anothers or is_documentation(path) or path.endswith(_LOCKS)
            ):
                return True
        return False


def without_narrowing(settings: RunSettings, change: RootChange, typed_flags: Sequence[str]) -> RunSettings:
    """Return a root's settings, such that the change cannot narrow its own trial by a flag or by its workspaces."""
    old = RehearsalSettings()
    with suppress(TfwrapError):
        old = read_rehearsal_settings(change.base.world, change.base.root.directory)
    new = read_rehearsal_settings(change.today.world, change.today.root.directory)
    narrowing, others = _split(new.plan)
    flags = (*others, *(_split(old.plan)[0] if narrowing else ()), *typed_flags)
    workspaces = tuple(dict.fromkeys([*new.workspaces, *old.workspaces])) if old.workspaces and new.workspaces else ()
    return settings._replace(plan_flags=flags, workspaces=workspaces)


def _split(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the flags that narrow a plan, and the others."""
    narrowing: list[str] = []
    others: list[str] = []
    for flag in read_invocation(["plan", *words], World({}, ".")).flags:
        text = f"-{flag.name}" if flag.value is None else f"-{flag.name}={flag.value}"
        (narrowing if flag.name in NARROWING_FLAGS else others).append(text)
    return narrowing, others
