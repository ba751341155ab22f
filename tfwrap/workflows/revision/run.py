"""Rehearsing the roots whose versions have moved, and finding what is to blame in those that differ."""

from collections.abc import Sequence
from functools import partial

from tfwrap.assessment.verdicts import Verdict, worst
from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.language.installed import read_manifest
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.process_pool import together
from tfwrap.workflows.rehearse.git import Revision
from tfwrap.workflows.rehearsing.rehearser import Rehearser
from tfwrap.workflows.revision.blame import Blame, Blamer, alternative_to, blame
from tfwrap.workflows.revision.broken_locks import wrong_checksums
from tfwrap.workflows.revision.changes import RootChange
from tfwrap.workflows.revision.findings import new_findings
from tfwrap.workflows.revision.moves import Kind, Move
from tfwrap.workflows.revision.results import Review, RootResult
from tfwrap.workflows.revision.trying import RootTrials, has_wrong_checksums


def review(
    rehearser: Rehearser, revision: Revision, changes: Sequence[RootChange], plan_flags: Sequence[str]
) -> Review:
    jobs = [partial(_review_root, rehearser, revision, change, plan_flags) for change in changes]
    reviewed = together(jobs, rehearser.pool.jobs)
    blamers: dict[str, list[Blamer]] = {}
    for result, root in reviewed:
        for move in result.blamed:
            assert root is not None
            blamers.setdefault(str(move), []).append(Blamer(root, result, move))
    searched = {name: alternative_to(each) for name, each in blamers.items()}
    alternatives = {name: found for name, found in searched.items() if found}
    return Review(revision.name, revision.commit, [result for result, _ in reviewed], alternatives)


def _review_root(
    rehearser: Rehearser, revision: Revision, change: RootChange, plan_flags: Sequence[str]
) -> tuple[RootResult, RootTrials | None]:
    """The trials are kept only where a search will need them."""
    shown = rehearser.session.world.shown
    name, before = shown(change.today.root.directory), shown(change.base.root.directory)
    result = RootResult(name, change.moves, before if before != name else "", change.refusals, change.obstacle)
    if change.refusals or change.obstacle:
        return result, None
    try:
        root = RootTrials(rehearser, revision, change, plan_flags)
        result = _judged(root, result)
    except UsageError:
        raise
    except TfwrapError as error:
        return result._replace(obstacle=str(error)), None
    result = _with_blame(root, result)
    return result, root if result.blamed else None


def _judged(root: RootTrials, result: RootResult) -> RootResult:
    trials = root.run()
    if has_wrong_checksums(trials):
        with root.rehearser.using_session:
            return result._replace(refusals=[wrong_checksums(root.change.today, result.moves)])
    old, new = next(iter(root.rehearsal.installed), None), trials[0].comparison.installed
    with root.rehearser.using_session:
        moves = [_as_installed(root, move, old, new) for move in result.moves]
        findings = new_findings(root, root.candidate, trials, moves)
    return result._replace(
        moves=moves,
        trials=trials,
        findings=findings,
        uses_base_code=root.uses_base_code,
        old_versions_fail=root.old_versions_fail,
    )


def _with_blame(root: RootTrials, result: RootResult) -> RootResult:
    found = Blame(())
    if worst(result.trials) is Verdict.DIFFERS:
        try:
            found = blame(root, result.moves, result.trials)
        except TfwrapError:  # the verdict stands, though the moves could not be told apart
            found = Blame(result.moves, only_together=True)
    by_rules = [each.move for each in result.findings if each.verdict is Verdict.DIFFERS]
    blamed = [move for move in result.moves if move in found.moves or move in by_rules]
    return result._replace(blamed=blamed, only_together=found.only_together)


def _as_installed(root: RootTrials, move: Move, old: Installed | None, new: Installed | None) -> Move:
    """Name the versions that `init` chose, in place of the constraints that it chose them by."""

    def version_in(installed: Installed | None) -> str:
        if installed is None:
            return ""
        if move.kind is Kind.PROVIDER:
            entries = installed.lock.entries.values()
            return next((entry.version for entry in entries if str(entry.source.short) == move.name), "")
        record = read_manifest(root.settings.world, installed.path(installed.data_folder)).records.get(move.key)
        return record.version if record else ""

    return move._replace(old=version_in(old) or move.old, new=version_in(new) or move.new)
