"""Rehearsing one root on today's versions, against the base's."""

import os
from collections.abc import Collection, Sequence

from tfwrap.assessment.settings import run_settings
from tfwrap.assessment.verdicts import Trial, Verdict, worst
from tfwrap.facts.lock import LOCK_FILE
from tfwrap.objects.provider_lock import PROVIDER_LOCK
from tfwrap.project.choosing import choose_release
from tfwrap.rehearsal.failures import Failure
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.variant import Variant
from tfwrap.workflows.dependencies.attempts import refuse_failed_download
from tfwrap.workflows.rehearse.git import Revision
from tfwrap.workflows.rehearsing.rehearser import Rehearser
from tfwrap.workflows.revision.changes import CONFIGURATION, RootChange
from tfwrap.workflows.revision.moves import Kind, Move, Release, files_undoing

BASE = "the base"
NEW_VERSIONS = "the new versions"


class RootTrials:
    """Not for two threads at once. Any method may raise TfwrapError."""

    def __init__(self, rehearser: Rehearser, revision: Revision, change: RootChange, plan_flags: Sequence[str]) -> None:
        self.rehearser = rehearser
        self.change = change
        self.root = change.today.root
        self.uses_base_code = False
        self.old_versions_fail: Failure | None = None
        self._revision = revision
        with rehearser.using_session:
            self.settings = run_settings(rehearser.session, self.root, plan_flags)
            self.release = Release(self.root.tool, choose_release(*change.today).version)
            self.old_release = self.release
            if any(move.kind is Kind.RELEASE for move in change.moves):
                self.old_release = Release(change.base.root.tool, choose_release(*change.base).version)
        self.candidate = self._variant(self.release, {})
        old_versions = self.variant_without(change.moves)
        self.uses_base_code = old_versions is None
        self.rehearsal = self._rehearsal(old_versions or self._base_as_it_was())

    def run(self) -> list[Trial]:
        """Compare with today's code on the base's versions or, if that cannot plan, with the base as it was."""
        trials = self.rehearser.trials(self.rehearsal, self.candidate, (BASE, NEW_VERSIONS))
        if has_wrong_checksums(trials):
            return trials
        refuse_failed_download([trial.comparison for trial in trials])
        failure = _no_plan(trials)
        if failure is None or self.uses_base_code or worst(trials) is Verdict.AGREES or not self._code_has_changed():
            return trials
        return self._fall_back(failure) or trials

    def _fall_back(self, failure: Failure) -> list[Trial] | None:
        """Return None if the base as it was tells no more: it cannot plan, or today's code fails on any version."""
        first = self.rehearsal
        assert isinstance(first.baseline, Variant)
        fallback = self.rehearsal = self._rehearsal(self._base_as_it_was())
        trials = self.compare(self.candidate, NEW_VERSIONS)
        if _no_plan(trials) or any(_is_alike(trial.comparison.failure, failure) for trial in trials):
            self.rehearsal = first
            return None
        if worst(trials) is not Verdict.AGREES:
            # If a server failed only for a moment, an edit to the code would now be blamed on a version.
            self.rehearsal = self._rehearsal(first.baseline)
            again = self.compare(self.candidate, NEW_VERSIONS)
            if not _no_plan(again):
                return again
        self.rehearsal, self.uses_base_code, self.old_versions_fail = fallback, True, failure
        return trials

    def compare(self, candidate: Variant, name: str) -> list[Trial]:
        trials = self.rehearser.trials(self.rehearsal, candidate, (BASE, name))
        refuse_failed_download([trial.comparison for trial in trials])
        return trials

    def variant_without(self, moves: Collection[Move]) -> Variant | None:
        """Return today's code with these moves taken back. None if that cannot be written."""
        with self.rehearser.using_session:
            files = files_undoing(self.change.today.world, moves)
        is_old = any(move.kind is Kind.RELEASE for move in moves)
        return None if files is None else self._variant(self.old_release if is_old else self.release, files)

    def _variant(self, release: Release, files: dict[str, bytes | None]) -> Variant:
        """Each side installs what its own files ask for, as a fresh clone would."""
        program = self.rehearser.program(self.root._replace(tool=release.tool), release.version)
        has_new_modules = any(move.kind is Kind.MODULE for move in self.change.moves)
        return Variant(program, files, own_lock=True, own_modules=has_new_modules)

    def _rehearsal(self, baseline: Variant) -> Rehearsal:
        return self.rehearser.rehearsal(self.root, self.settings, baseline)

    def _code_has_changed(self) -> bool:
        baseline = self.rehearsal.baseline
        assert isinstance(baseline, Variant)
        held_in = {move.path for move in self.change.moves if move.path not in baseline.files}
        edited = (path for path, content in self._revision.files.items() if content != baseline.files.get(path, b""))
        return any(path not in held_in and not path.endswith((PROVIDER_LOCK, LOCK_FILE)) for path in edited)

    def _base_as_it_was(self) -> Variant:
        """A new file that is not configuration stays, since it may be one of variables that was never committed."""
        gone_too = (*CONFIGURATION, PROVIDER_LOCK, LOCK_FILE)
        files = {path: old for path, old in self._revision.files.items() if old is not None or path.endswith(gone_too)}
        before, now = self.change.base.root.directory, self.root.directory
        if before != now:
            inside = {path: old for path, old in files.items() if path.startswith(before + os.sep) and old is not None}
            files |= {now + path.removeprefix(before): old for path, old in inside.items()}
        return self._variant(self.old_release, files)


def _no_plan(trials: Sequence[Trial]) -> Failure | None:
    return next((trial.comparison.no_plan for trial in trials if trial.comparison.no_plan), None)


def has_wrong_checksums(trials: Sequence[Trial]) -> bool:
    return any(trial.comparison.failure and trial.comparison.failure.is_checksum for trial in trials)


def _is_alike(failure: Failure | None, other: Failure) -> bool:
    """True if both are the same error in the configuration, whichever command met it."""
    if failure is None:
        return False
    return failure.place == other.place if other.place else failure == other
