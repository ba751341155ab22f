"""Which of several moves makes a root differ, and the newest version of it that does not."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version, parse_version
from tfwrap.rehearsal.process_pool import together
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.search import newest_good
from tfwrap.rehearsal.variant import Variant
from tfwrap.workflows.dependencies.agreeing import newest_agreeing
from tfwrap.workflows.dependencies.attempts import faults_of
from tfwrap.workflows.dependencies.newest import Faults
from tfwrap.workflows.dependencies.uses import Use, uses_of
from tfwrap.workflows.revision.findings import new_findings
from tfwrap.workflows.revision.moves import Kind, Move, Undo, files_undoing
from tfwrap.workflows.revision.releases import lifted_limits
from tfwrap.workflows.revision.results import Alternative, RootResult
from tfwrap.workflows.revision.trying import RootTrials


class Blame(NamedTuple):
    moves: Sequence[Move]
    only_together: bool = False


class Blamer(NamedTuple):
    """A root that blames a move, as that root has it."""

    root: RootTrials
    result: RootResult
    move: Move

    @property
    def others(self) -> list[Move]:
        """The root's other moves that differ by themselves."""
        return [] if self.result.only_together else [move for move in self.result.blamed if move != self.move]


def blame(root: RootTrials, moves: Sequence[Move], trials: Sequence[Trial]) -> Blame:
    """Blame each move that shows one of the faults by itself, or else those that cannot be done without.

    A move may fail alone for want of another, as a module that needs the new provider does. That is not its fault.
    """
    if len(moves) == 1:
        return Blame(moves)
    faults = _faults(trials)
    unexplained = set(faults)
    alone = []
    for move in moves:
        shown = _faults_without(root, [other for other in moves if other != move], f"only {move.target}") & faults
        alone += [move] if shown else []
        unexplained -= shown
    if not unexplained:
        return Blame(alone)
    others = [move for move in moves if move not in alone]
    needed = [move for move in others if unexplained - _faults_without(root, [move], f"all but {move.target}")]
    return Blame([*alone, *(needed or others)], only_together=not alone and len(needed or others) > 1)


def _faults_without(root: RootTrials, undone: Sequence[Move], name: str) -> Faults:
    variant = root.variant_without(undone)
    return _faults(root.compare(variant, name)) if variant else frozenset()


def _faults(trials: Sequence[Trial]) -> Faults:
    return frozenset((trial.name, fault) for trial in trials for fault in faults_of(trial.comparison))


def alternative_to(blamers: Sequence[Blamer]) -> Alternative | None:
    """Search above the old version, and past the new one, which a later one may mend.

    Each root keeps its other moves, bar those that it blames too. Returns None if there is nothing to search among.
    """
    move = blamers[0].move
    old, new = parse_version(move.old), parse_version(move.new)
    if old is None or new is None or new.core <= old.core or move.is_computed:
        return None
    try:
        if move.kind is Kind.RELEASE:
            return Alternative(str(_newest_release(blamers, old) or ""))
        starts = [start for start in map(_start, blamers) if start]
        if len(starts) < len(blamers):
            return None
        return Alternative(str(newest_agreeing(blamers[0].root.rehearser, starts) or ""))
    except TfwrapError as error:
        return Alternative(error=str(error))


def _start(blamer: Blamer) -> tuple[Use, Rehearsal, Variant] | None:
    """Return a root with the blamed provider or module at its old version."""
    root, _, move = blamer
    variant = root.variant_without([*blamer.others, move])
    if variant is None:
        return None
    edited = {path: content for path, content in variant.files.items() if content is not None}
    for use in uses_of(root.rehearser.session.with_overlay(edited), root.root):
        if (use.package == move.name) if use.provider else (use.key == move.key):
            return use._replace(current=parse_version(move.old)), root.rehearsal, variant
    return None


def _newest_release(blamers: Sequence[Blamer], old: Version) -> Version | None:
    first = blamers[0].root
    published, _ = first.rehearser.session.releases(first.root).obtainable()
    releases = sorted(version for version in published if version.core > old.core and not version.pre)

    @cache
    def agrees(version: Version) -> bool:
        if version == first.release.version:
            return False
        # One root's refusal is enough, so the others are asked only if it agrees.
        jobs = [partial(_agrees_to_release, blamer, version) for blamer in blamers]
        return jobs[0]() and all(together(jobs[1:], first.rehearser.pool.jobs))

    if not releases:
        return None
    return releases[-1] if agrees(releases[-1]) else newest_good(releases, agrees)


def _agrees_to_release(blamer: Blamer, version: Version) -> bool:
    root, result, move = blamer
    with root.rehearser.using_session:
        lifting = move._replace(undo=Undo(lifted_limits(root.change.today, version)))
        files = files_undoing(root.change.today.world, [*blamer.others, lifting]) or {}
    variant = root.candidate._replace(program=root.rehearser.program(root.root, version), files=files)
    trials = root.compare(variant, f"{move.name} {version}")
    with root.rehearser.using_session:
        findings = new_findings(root, variant, trials, result.moves)
    return result._replace(trials=trials, findings=findings).verdict is Verdict.AGREES
