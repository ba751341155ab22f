"""The search: try the newest of everything, set aside what is at fault, and then search each of those by itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from tfwrap.assessment.assessments import Assessment, Change, Depth, Fault, Faults, Judge
from tfwrap.assessment.search.attempts import Attempt, Attempts, Proposal
from tfwrap.assessment.search.groups import Answer, Group, apart, connected
from tfwrap.assessment.search.picking import Guess, Picker
from tfwrap.assessment.search.suspects import causes_of, with_only
from tfwrap.base.text import counted
from tfwrap.base.versions import Version
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root
from tfwrap.versions.sources import Sources
from tfwrap.versions.subjects import Revision, SubjectKind


@dataclass(frozen=True)
class _Suspicion:
    """Faults that point to one group, in an attempt with others."""

    attempt: Attempt
    faults: Faults
    others: frozenset[Group]  # that could have brought them too


class Search:
    """An accepted version has had a whole rehearsal in each of its roots, with all else that is accepted."""

    def __init__(
        self, rehearser: Rehearser, sources: Sources, judge: Judge, start: Callable[[Root], Change] = Change
    ) -> None:
        self.attempts = Attempts(judge, start)
        self._rehearser = rehearser
        self._sources = sources
        self._picker = Picker(self.attempts, sources)
        self._waiting: list[Group] = []

    def run(self, groups: Sequence[Group], between: Callable[[], None] = lambda: None) -> None:
        """Move each group as far as its roots agree. `between` is called once the releases are settled."""
        groups = sorted(groups, key=lambda group: list(SubjectKind).index(group.kind))
        self.attempts.add(groups)
        sets = connected(groups, self.attempts.roots_of)
        providers = [group for group in groups if group.kind is SubjectKind.PROVIDER]
        held_by_modules = set(filter(self.attempts.waits_for_modules, providers))
        aside = self._rehearser.side_by_side([partial(self._take_newest, each) for each in sets])
        self._waiting = [group for group in groups if any(group in each for each in aside)]
        self._search_all(SubjectKind.RELEASE)
        between()
        self._search_all(SubjectKind.PROVIDER)
        modules = [group for group in groups if group.kind is SubjectKind.MODULE]
        before = {group: group.accepted for group in modules}
        self._search_all(SubjectKind.MODULE)
        for provider in providers:  # a new module may have lifted what held it back
            beside = [each for each in modules if each.accepted and set(each.roots) & set(provider.roots)]
            has_moved_since = any(each.accepted != before[each] for each in beside)
            if has_moved_since and (provider in held_by_modules or self.attempts.waits_for_modules(provider)):
                self.reopen(provider)
            elif beside and provider in held_by_modules:
                provider.is_settled = False
                self._waiting.append(provider)
        self._search_all(SubjectKind.PROVIDER)

    def reopen(self, group: Group) -> None:
        """Have a group searched again, as what it was tried with has changed."""
        group.answers = {version: answer for version, answer in group.answers.items() if version == group.accepted}
        group.limits, group.is_settled, group.untold = [], False, None
        self._waiting += [] if group in self._waiting else [group]

    def _take_newest(self, groups: Sequence[Group]) -> list[Group]:
        """Accept the newest versions that agree together. Return the groups that may not be at their best yet."""
        proposal: dict[Group, Revision] = {}
        for group in groups:
            if version := self._picker.pick(group, proposal):
                proposal[group] = version
        aside: dict[Group, _Suspicion | None] = {}
        while proposal:
            why = "to see whether the other moves agree" if aside else ""
            attempt = self.attempts.attempt(proposal, Depth.PLAN, why)
            if attempt.agrees:
                self.attempts.accept(attempt)
                break
            if len(attempt.proposal) == 1 or not (attempt.faults or attempt.error):
                done = self._note(attempt)
                aside |= dict.fromkeys(group for group in done if not group.untold)
            else:
                suspects = self._suspects(attempt, proposal)
                done = list(suspects)
                aside |= suspects
            proposal = {group: version for group, version in proposal.items() if group not in done}
            for group in proposal:
                group.limits = []  # they may have come from a module that is now set aside
        for group, suspicion in aside.items():
            if suspicion and not suspicion.others & aside.keys():
                assessments = [with_only(each, suspicion.faults) for each in suspicion.attempt.assessments]
                own = [each for each in assessments if each.change.root in group.roots]
                answer = Answer(own, suspicion.faults, is_free=not suspicion.attempt.took_a_run)
                group.answers[suspicion.attempt.proposal[group]] = answer
        unsure = [group for group in groups if group.accepted and group.nearest_refused]
        return [each for each in groups if each in aside or each in unsure or (each.limits and not each.accepted)]

    def _suspects(self, attempt: Attempt, proposal: Proposal) -> dict[Group, _Suspicion | None]:
        """Return the groups that the faults point to. Where there is no clue, return half of them."""
        suspects: dict[Group, _Suspicion] = {}
        for assessment in attempt.assessments:
            causes = {fault: self._causes(attempt, assessment, fault, proposal) for fault in assessment.faults}
            likeliest = list(dict.fromkeys(groups[0] for groups in causes.values() if groups))
            # What points nowhere, such as an output, most likely follows from the rest.
            unclaimed = {fault for fault, groups in causes.items() if not groups and len(likeliest) == 1}
            for group in likeliest:
                own = {fault for fault, groups in causes.items() if groups[:1] == [group]}
                others = {other for fault in own for other in causes[fault]} - {group}
                known = suspects.get(group, _Suspicion(attempt, frozenset(), frozenset()))
                suspects[group] = _Suspicion(attempt, known.faults | own | unclaimed, known.others | others)
        if suspects:
            return dict(suspects)
        refusing = {each.change.root for each in attempt.assessments if each.faults or each.error}
        concerned = [group for group in proposal if refusing.intersection(group.roots)] or list(proposal)
        return dict.fromkeys(concerned[len(concerned) // 2 :])

    def _causes(self, attempt: Attempt, assessment: Assessment, fault: Fault, proposal: Proposal) -> list[Group]:
        """Return the proposed groups that could have brought a fault to one root, the likeliest first."""
        subjects = [move.subject for move in causes_of(self._rehearser.session, assessment, fault)]
        groups = [group for subject in subjects if (group := attempt.group_of.get(subject))]
        # A provider that came only because modules need it goes when they do.
        return [each for group in groups for each in attempt.needed_by.get(group, [group]) if each in proposal]

    def _note(self, attempt: Attempt, group: Group | None = None) -> list[Group]:
        """Note an attempt that was not accepted, for the group that it was made for. Return the groups that it ends."""
        if attempt.faults or attempt.error:
            group = group or next(iter(attempt.proposal))
            group.error = attempt.error
            if not attempt.error:
                answer = Answer(attempt.assessments, attempt.faults, is_free=not attempt.took_a_run)
                group.answers[attempt.proposal[group]] = answer
            return [group]
        untold = {each.change.root for each in attempt.assessments if each.is_untold}
        held = [each for each in attempt.proposal if untold.intersection(self.attempts.roots_of(each))]
        for each in held:  # no other version, and no other company, would give more evidence
            each.untold = attempt.proposal[each]
            each.answers[each.untold] = Answer([one for one in attempt.assessments if one.change.root in each.roots])
        return held

    def _search_all(self, kind: SubjectKind) -> None:
        """Search one group of each package in full. Its answer is the first guess of the others."""
        while waiting := [group for group in self._waiting if group.kind is kind]:
            firsts = apart(waiting, lambda group: [group.first.package])
            # A provider's packages are deleted as its search goes on, which no other trial may overlap.
            leaders = apart(firsts, self.attempts.roots_of) if kind is SubjectKind.MODULE else firsts[:1]
            self._rehearser.side_by_side([partial(self._search, leader) for leader in leaders])
            self._waiting = [group for group in self._waiting if group not in leaders]
            for leader in leaders:
                alike = [group for group in self._waiting if group.first.package == leader.first.package]
                followers = apart(alike, self.attempts.roots_of)
                self._rehearser.side_by_side([partial(self._follow, group, leader) for group in followers])
                self._waiting = [group for group in self._waiting if not group.is_settled]
                self._discard(leader, keep=())

    def _search(self, group: Group) -> None:
        while version := self._picker.pick(group, {}, self._tidy):
            self._try(group, version)
            self._tidy(group, None)
        if refused := group.nearest_refused:
            self.attempts.complete(group, refused)
        group.is_settled = True

    def _follow(self, group: Group, leader: Group) -> None:
        """Try the leader's answer, and the version above it. If both turn out as they did there, that is the answer."""
        newest = next(iter(self.attempts.open_versions(group)), None)
        for version in dict.fromkeys([newest, leader.accepted, leader.nearest_refused]):
            if not isinstance(version, Version) or not self._is_in_question(group, version):
                continue
            if self._picker.guess(group, version, {}) is not Guess.REFUSED:
                self._try(group, version)
        is_alike = (group.accepted, group.nearest_refused) == (leader.accepted, leader.nearest_refused)
        group.is_settled = is_alike and group.current == leader.current

    def _is_in_question(self, group: Group, version: Version) -> bool:
        offered = [] if group.untold else self.attempts.open_versions(group)
        is_better = version in offered and (
            group.accepted not in offered or offered.index(version) < offered.index(group.accepted)
        )
        return is_better and version not in group.answers

    def _try(self, group: Group, version: Revision) -> None:
        left = sum(map(self._picker.tries_left, self._waiting))
        why = f"to find the newest {group.first.name} that agrees; at most {counted(max(left, 1), 'trial')} left"
        attempt = self.attempts.attempt({group: version}, Depth.PLAN, why)
        if attempt.agrees:
            self.attempts.accept(attempt)
        elif group in attempt.proposal:
            self._note(attempt, group)

    def _tidy(self, group: Group, likeliest: Revision | None) -> None:
        self._discard(group, keep=(group.nearest_refused, likeliest))

    def _discard(self, group: Group, keep: Sequence[Revision | None]) -> None:
        """Delete the packages of a provider that were tried, and that no root has or is about to ask for."""
        alike = [each for each in self.attempts.groups if each.first.package == group.first.package]
        kept = {
            *keep,
            *(each.accepted for each in alike),
            *(subject.current for each in alike for subject in each.subjects),
        }
        kept.update(each.current for each in alike)
        for each in alike:
            if (each in self._waiting and not each.answers) or self.attempts.waits_for_modules(each):
                kept.update(each.versions[:1])
        for version in {version for each in alike for version in each.versions} - kept:
            self._sources.discard(group.first, version)
