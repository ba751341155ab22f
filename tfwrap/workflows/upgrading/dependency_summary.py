"""Turning what a run found out about each provider and module into its result."""

import os
from collections.abc import Iterator, Sequence

from tfwrap.assessment.verdicts import Verdict, worst
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.facts.lock import LOCK_FILE
from tfwrap.facts.version_places import Form, allowed_by
from tfwrap.objects.provider_lock import PROVIDER_LOCK
from tfwrap.rules.dependencies import DependencyKind
from tfwrap.workflows.dependencies.attempts import Outcome
from tfwrap.workflows.dependencies.judging import RuleHold
from tfwrap.workflows.dependencies.movables import Movable
from tfwrap.workflows.dependencies.proposals import Attempt
from tfwrap.workflows.dependencies.uses import Revision, uses_of
from tfwrap.workflows.upgrading.blockers import Breaks, Concern, MayBreak, OutsideBound
from tfwrap.workflows.upgrading.dependency_files import DependencyFiles
from tfwrap.workflows.upgrading.dependency_results import (
    DependencyCandidate,
    DependencyHold,
    DependencyUpgrade,
    FailsToInstall,
    NeedsProvider,
)
from tfwrap.workflows.upgrading.dependency_run import DependencyRun
from tfwrap.workflows.upgrading.results import Status


def summarise(run: DependencyRun, outcomes: Sequence[Outcome], files: DependencyFiles) -> list[DependencyUpgrade]:
    shown = run.session.world.shown
    results = [_Summary(run, movable, outcomes, files).result() for movable in run.movables]
    for root, error in run.unreadable.items():
        results.append(
            DependencyUpgrade(None, "providers and modules", "", root.tool, [shown(root.directory)], error=error)
        )
    return results


class _Summary:
    def __init__(
        self, run: DependencyRun, movable: Movable, outcomes: Sequence[Outcome], files: DependencyFiles
    ) -> None:
        self._run = run
        self._movable = movable
        self._files = files
        self._world = run.session.world
        self._history = run.board.histories[movable]
        self._target = run.board.accepted.get(movable)
        self._moves = movable.moves(self._target) if self._target else {}
        self._outcomes = [each for each in outcomes if any(use.root == each.root for use in self._moves)]

    def result(self) -> DependencyUpgrade:
        first = self._movable.uses[0]
        candidates = list(self._candidates())
        narrowed = [self._files.narrowed.get((use.root, use.provider)) for use in self._moves if use.provider]
        return DependencyUpgrade(
            kind=DependencyKind.PROVIDER if first.provider else DependencyKind.MODULE,
            name=first.name,
            source=first.package,
            tool=first.root.tool,
            roots=[self._world.shown(root.directory) for root in self._movable.roots],
            current=self._movable.current,
            target=self._target,
            files=[self._world.shown(path) for path in dict.fromkeys(self._paths())],
            candidates=candidates,
            untried=self._history.untried,
            narrowed=[each for each in narrowed if each],
            newer_schemas=self._newer_schemas(),
            error=self._history.error or self._refusal(candidates),
        )

    def _paths(self) -> Iterator[str]:
        for use, revision in self._moves.items():
            yield from (each.path for each in use.places if isinstance(revision, Version) and not each.allows(revision))
            entries = self._files.changed_entries.get(use.root, set())
            moved = {each.provider for each in self._run.board.moves({}) if each.root == use.root}
            if use.provider in entries or (use.provider is None and entries - moved):
                yield os.path.join(use.root.directory, PROVIDER_LOCK)
            if use.provider is None and use.root.directory in self._files.module_locks:
                yield os.path.join(use.root.directory, LOCK_FILE)

    def _candidates(self) -> Iterator[DependencyCandidate]:
        refused = self._out_of_bounds()
        for revision, attempt in self._history.attempts.items():
            if not attempt.is_accepted and not any(each.error for each in attempt.outcomes):
                refused[revision] = self._refused(revision, attempt)
        for revision, holds in self._history.held.items():
            refused[revision] = DependencyCandidate(revision, Status.HELD, tuple(map(_rule_hold, holds)))
        yield from (refused[each] for each in sorted(refused, reverse=True) if self._is_above_target(each))
        if self._target:
            overruled = tuple(_rule_hold(hold) for each in self._outcomes for hold in each.holds if self._is_own(hold))
            trials = tuple(trial for each in self._outcomes for trial in each.trials)
            yield DependencyCandidate(self._target, Status.CHOSEN, overruled, trials)

    def _is_above_target(self, revision: Revision) -> bool:
        if isinstance(revision, Version) and isinstance(self._target, Version):
            return revision > self._target
        return self._target is None

    def _is_own(self, hold: RuleHold) -> bool:
        dependency = hold.finding.dependency
        return dependency is None or dependency.provider == self._movable.uses[0].provider

    def _refused(self, revision: Revision, attempt: Attempt) -> DependencyCandidate:
        holds: list[DependencyHold] = [_rule_hold(hold) for each in attempt.outcomes for hold in each.holds]
        trials = tuple(trial for each in attempt.outcomes if not each.unmet for trial in each.trials)
        for outcome in attempt.outcomes:
            if outcome.unmet:
                holds.append(self._need(outcome, attempt))
            elif outcome.installation and outcome.installation.failure:
                holds.append(FailsToInstall(outcome.installation.failure))
        status = Status.HELD if holds else Status.CANNOT_TELL
        if worst(trials) is Verdict.DIFFERS:
            status = Status.DISAGREES
        return DependencyCandidate(revision, status, tuple(holds), trials)

    def _need(self, outcome: Outcome, attempt: Attempt) -> DependencyHold:
        assert outcome.unmet is not None
        provider, terms = outcome.unmet
        uses = [use for use in uses_of(self._run.session, outcome.root) if use.provider == provider]
        moves = self._run.board.moves(attempt.proposal)
        moved = [new for use, new in moves.items() if (use.root, use.provider) == (outcome.root, provider)]
        standing = next(iter([*moved, *(use.current for use in uses)]), None)
        own = [place for use in uses for place in use.places]
        constraint = ", ".join(outcome.unmet.refusing(standing) if isinstance(standing, Version) else terms)
        if provider == self._movable.uses[0].provider:
            return OutsideBound(f"`{constraint}` in a module that is not yours", moves_for_to=False)
        is_moving = any(use.provider == provider for each in self._run.movables for use in each.uses)
        has_range = any(place.limits(bump=False) != place.limits(bump=True) for place in own)
        options = [] if is_moving else [f"--provider {provider.short}"]
        options += ["--bump"] if has_range and not self._run.scope.bump else []
        return NeedsProvider(str(provider.short), constraint, " ".join(options))

    def _out_of_bounds(self) -> dict[Revision, DependencyCandidate]:
        """Return the newest version, if a constraint rules it out. That of a nested call is nobody's to act on."""
        movable = self._movable
        if self._history.error or movable.uses[0].is_nested or not (movable.places or movable.foreign_limits):
            return {}
        try:
            newest = movable.newest_without_limits()
        except TfwrapError:
            return {}
        if not isinstance(newest, Version):
            return {}
        bump = self._run.scope.bump
        holds = []
        for place in movable.places:
            if not allowed_by(place.limits(bump=bump), newest, place.form):
                bound = f"`{place.value}` ({place.shown(self._world)})"
                holds.append(OutsideBound(bound, moves_for_to=place.moved(newest) is not None))
        if not allowed_by(movable.foreign_limits, newest, Form.PROVIDER_CONSTRAINT):
            holds.append(OutsideBound(f"`{', '.join(movable.foreign_limits)}` in a module that is not yours", False))
        return {newest: DependencyCandidate(newest, Status.HELD, tuple(holds))} if holds else {}

    def _newer_schemas(self) -> list[str] | None:
        provider = self._movable.uses[0].provider
        found = [comparison.newer_schemas for each in self._outcomes for comparison in each.comparisons]
        if provider is None or not found:
            return None
        types = sorted({name for each in found for source, name in each or () if source == provider.short})
        return types if types or None not in found else None

    def _refusal(self, candidates: Sequence[DependencyCandidate]) -> str:
        """Staying is an error only if the user named where to go."""
        to = self._run.request.to
        versions = [use.current for use in self._movable.uses]
        if self._movable in self._run.parts and not (to and to.exact):  # its parts may yet have moved
            return ""
        if to is None or self._target or all(isinstance(each, Version) and to.allows(each) for each in versions):
            return ""
        if candidates:
            return f"{self._movable} {to.text} does not suit this configuration, so it was not changed"
        if not all(use.is_locked or any(place.is_exact for place in use.places) for use in self._movable.uses):
            return f"{self._movable} has no version {to.text} that a range could hold with no lock"
        return f"{self._movable} has no {'' if to.exact else 'newer '}version that matches {to.text}"


def _rule_hold(hold: RuleHold) -> Breaks | MayBreak:
    finding = hold.finding
    workaround = finding.hit.workaround or finding.rule.workaround
    concern = Concern(finding.rule.id, finding.message, hold.place, tuple(finding.rule.upstream), workaround)
    return Breaks(concern) if hold.is_error else MayBreak(concern, hold.plan_would_show)
