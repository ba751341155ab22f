"""Trying proposed versions on top of those that are accepted, in every root that they concern."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tfwrap.assessment.assessments import Assessment, Change, Depth, Faults, Judge, is_within
from tfwrap.assessment.search.groups import Answer, Group
from tfwrap.base.versions import Version
from tfwrap.facts.version_places import Form, allowed_by
from tfwrap.project.session import Root
from tfwrap.versions.subjects import (
    ModuleSubject,
    ProviderSubject,
    Revision,
    Subject,
    SubjectKind,
    WrittenMove,
    version_in,
)

Proposal = Mapping[Group, Revision]


@dataclass(frozen=True)
class Attempt:
    proposal: Proposal  # as it was tried: a provider may have been added, lowered or dropped to suit a module
    assessments: Sequence[Assessment]
    needed_by: Mapping[Group, Sequence[Group]] = field(default_factory=dict)  # each added provider's modules

    @cached_property
    def group_of(self) -> Mapping[Subject, Group]:
        return {subject: group for group in self.proposal for subject in group.subjects}

    @property
    def took_a_run(self) -> bool:
        return any(each.comparisons for each in self.assessments)

    @property
    def agrees(self) -> bool:
        return all(each.agrees for each in self.assessments)

    @property
    def faults(self) -> Faults:
        return frozenset(fault for each in self.assessments for fault in each.faults)

    @property
    def error(self) -> str:
        return next((each.error for each in self.assessments if each.error), "")


class Attempts:
    def __init__(self, judge: Judge, start: Callable[[Root], Change] = Change) -> None:
        """`start` gives a root's change where no group has a version."""
        self.judge = judge
        self.groups: list[Group] = []
        self._start = start
        self._groups_in: dict[Root, list[Group]] = {}
        self._refusing: set[Root] = set()  # the roots that have refused something

    def add(self, groups: Sequence[Group]) -> None:
        self.groups += groups
        for group in groups:
            for root in group.roots:
                self._groups_in.setdefault(root, []).append(group)

    def roots_of(self, group: Group) -> list[Root]:
        """Return the roots that must be asked about a group."""
        return list(dict.fromkeys([*group.roots, *(each for root in group.roots for each in self.judge.company(root))]))

    def change(self, root: Root, proposal: Proposal, *, only_own: bool = False) -> Change:
        """Return a root's change with these versions, and with those that are accepted.

        It also has the moves of the roots that move with this one, as they may edit its files, unless `only_own`.
        """
        start = self._start(root)
        moves = list(start.moves)
        for group in self._groups_in.get(root, ()):
            if version := proposal.get(group, group.accepted):
                moves += group.moves(version, root if only_own or group.written else None)
        moved = {move.subject for move in moves}
        return replace(
            start, moves=tuple(moves), undone=tuple(each for each in start.undone if each.subject not in moved)
        )

    def screened(self, group: Group, version: Revision) -> list[Assessment]:
        """Return what the files alone say of one version, in each of the group's roots."""
        changes = []
        for root in group.roots:
            if not (moves := tuple(group.moves(version, root))):
                continue
            if group.kind is SubjectKind.PROVIDER:  # a module that has moved may have taken a fault with it
                changes.append(self.change(root, {group: version}, only_own=True))
            else:
                changes.append(replace(self._start(root), moves=moves, moving_with=group.root_set))
        return self.judge.assess_all(changes, Depth.FILES)

    def open_versions(self, group: Group) -> list[Revision]:
        """Return the versions that the files allow, the preferred one first.

        A reason that the flags overrule is taken only if no version is free of such reasons.
        """
        by_gravity: dict[int, list[Revision]] = {}
        for version in group.versions:
            if isinstance(version, Version) and not allowed_by(group.limits, version, Form.PROVIDER_CONSTRAINT):
                continue
            is_written = all(isinstance(move, WrittenMove) for move in group.moves(version))
            assessments = [] if is_written else self.screened(group, version)
            group.error = group.error or next((each.error for each in assessments if each.error), "")
            if all(each.agrees for each in assessments):
                gravity = max((each.gravity for each in assessments), default=0)
                by_gravity.setdefault(gravity, []).append(version)
        return by_gravity[min(by_gravity)] if by_gravity and not group.error else []

    def attempt(self, proposal: Proposal, depth: Depth, why: str = "") -> Attempt:
        """Try a proposal. Before a plan, add the providers that its modules need, which the rules may refuse."""
        start = Attempt(proposal, ())
        if depth is Depth.PLAN and any(group.kind is SubjectKind.MODULE for group in proposal):
            foreseen = self._with_suitable_providers(start, Depth.CODE, why)
            if foreseen.needed_by and foreseen.faults:
                return foreseen
            start = foreseen
        return self._with_suitable_providers(start, depth, why)

    def _with_suitable_providers(self, start: Attempt, depth: Depth, why: str) -> Attempt:
        """If the modules do not allow a provider's version, try again with one that they do."""
        proposal, needed_by = start.proposal, dict(start.needed_by)
        seen = [proposal]
        needs: dict[Group, list[str]] = {}
        assessments = self._assessed(proposal, depth, why)
        while (suited := self._suited(proposal, assessments, needs, depth)) is not None and suited not in seen:
            for provider in suited.keys() - proposal.keys():
                needed_by[provider] = _modules_needing(provider, proposal, assessments)
            proposal = suited
            seen.append(proposal)
            assessments = self._assessed(proposal, depth, why)
        return Attempt(proposal, assessments, needed_by)

    def _assessed(self, proposal: Proposal, depth: Depth, why: str, *, in_full: bool = False) -> list[Assessment]:
        """The roots that have refused before go first, and spare the others if one does again."""
        roots = list(dict.fromkeys(root for group in proposal for root in self.roots_of(group)))
        changes = [self.change(root, proposal) for root in roots]
        first = [change for change in changes if change.root in self._refusing]
        if first and len(first) < len(changes) and not in_full and not any(map(self.judge.company, roots)):
            assessments = self.judge.assess_all(first, depth, why)
            if any(each.faults for each in assessments):
                return assessments
        assessments = self.judge.assess_all(changes, depth, why)
        if depth is Depth.PLAN:
            self._refusing.update(each.change.root for each in assessments if each.faults)
        return assessments

    def complete(self, group: Group, version: Revision) -> None:
        """Ask the roots that were spared a refused version, so that the report can say which of them agree."""
        answer = group.answers[version]
        if not answer.is_free and len(answer.assessments) < len(group.roots):
            why = "to see which other roots agree"
            group.answers[version] = replace(
                answer, assessments=self._assessed({group: version}, Depth.PLAN, why, in_full=True)
            )

    def accept(self, attempt: Attempt) -> None:
        for group, version in attempt.proposal.items():
            group.accepted = version
            group.answers[version] = Answer([each for each in attempt.assessments if each.change.root in group.roots])

    def _suited(
        self, proposal: Proposal, assessments: Sequence[Assessment], needs: dict[Group, list[str]], depth: Depth
    ) -> Proposal | None:
        for assessment in assessments:
            need = assessment.need
            provider = self._provider_in(assessment.change.root, str(need.provider.short)) if need else None
            if need is None or provider is None or provider.written:
                continue
            standing = version_in(provider.accepted or provider.current)
            tried = version_in(proposal.get(provider)) or standing
            if tried is None or standing is None:
                continue
            limits = needs.setdefault(provider, [])
            limits += need.refusing(tried)
            fitting = [
                each for each in self._could_take(provider) if allowed_by(limits, each, Form.PROVIDER_CONSTRAINT)
            ]
            if fitting and fitting[0] > tried:
                return {**proposal, provider: fitting[0]}
            may_stay = allowed_by(limits, standing, Form.PROVIDER_CONSTRAINT)
            if provider in proposal and depth is Depth.PLAN and (fitting or may_stay):
                provider.limits, provider.limited_in = [*provider.limits, *limits], [assessment]
                others = {group: version for group, version in proposal.items() if group is not provider}
                return {**others, provider: fitting[0]} if fitting and fitting[0] > standing else others
        return None

    def _provider_in(self, root: Root, name: str) -> Group | None:
        providers = [group for group in self._groups_in.get(root, ()) if isinstance(group.first, ProviderSubject)]
        return next((group for group in reversed(providers) if group.first.package == name), None)

    def _could_take(self, provider: Group) -> list[Version]:
        """Return the versions that a module may bring a provider to: none that its own search has ruled out."""
        if provider.nearest_refused and not self._was_refused_for_modules(provider):
            return [each for each in [provider.accepted] if isinstance(each, Version)]
        limits, provider.limits = provider.limits, []
        possible = {*self.open_versions(provider), *self._kept_out_by_modules(provider)}
        provider.limits = limits
        return [each for each in provider.versions if isinstance(each, Version) and each in possible]

    def waits_for_modules(self, provider: Group) -> bool:
        """True if a provider is held back only by modules that may move too."""
        if provider.nearest_refused:
            return self._was_refused_for_modules(provider)
        return bool(self._module_keys(provider)) and bool(provider.limits or self._kept_out_by_modules(provider))

    def _was_refused_for_modules(self, provider: Group) -> bool:
        refused = provider.nearest_refused
        return refused is not None and self._are_in_modules(provider, provider.answers[refused].faults)

    def _kept_out_by_modules(self, provider: Group) -> list[Revision]:
        """Return the versions against which the rules have only what they find in modules that may move."""
        if provider.kind is not SubjectKind.PROVIDER or not self._module_keys(provider):
            return []
        return [
            version
            for version in provider.versions
            if self._are_in_modules(provider, Attempt({}, self.screened(provider, version)).faults)
        ]

    def _are_in_modules(self, provider: Group, faults: Faults) -> bool:
        keys = self._module_keys(provider)
        return bool(faults) and all(is_within(fault.module_key, keys) for fault in faults)

    def _module_keys(self, provider: Group) -> list[str]:
        subjects = [each for root in provider.roots for group in self._groups_in[root] for each in group.subjects]
        return [subject.key for subject in subjects if isinstance(subject, ModuleSubject)]


def _modules_needing(provider: Group, proposal: Proposal, assessments: Sequence[Assessment]) -> list[Group]:
    """Return the proposed modules that ask for another version of a provider. `init` does not say which do."""
    holds = [reason for each in assessments if each.change.root in provider.roots for reason in each.holds]
    names = {reason.subject for reason in holds if reason.need}
    modules = [group for group in proposal if group.kind is SubjectKind.MODULE and group.root_set & provider.root_set]
    return [group for group in modules if any(subject.name in names for subject in group.subjects)] or modules
