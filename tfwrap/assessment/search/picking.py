"""Which version of one group to plan next. The cheaper questions are asked first."""

from collections.abc import Callable, Hashable, Sequence
from enum import Enum, auto

from tfwrap.assessment.assessments import Depth, Fault, Faults
from tfwrap.assessment.leeway import reaches
from tfwrap.assessment.reasons import ReasonKind
from tfwrap.assessment.search.attempts import Attempts, Proposal
from tfwrap.assessment.search.groups import Answer, Group
from tfwrap.assessment.search.pivots import MOST_TRIED, next_to_try
from tfwrap.assessment.search.same_code import code_behind, whole_code
from tfwrap.assessment.search.suspects import with_only
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.rehearsal.failures import Phase
from tfwrap.versions.sources import Sources
from tfwrap.versions.subjects import ModuleSubject, Revision, SubjectKind, version_in

_NO_BUDGET = 64  # tries; a release stays in the store, so its search is exact
_PRESUMED = frozenset([Fault("a fault that the versions on both sides have")])
Tidy = Callable[[Group, Revision | None], None]


class Guess(Enum):
    REFUSED = auto()  # for certain, and the group's answers say why
    LIKELY = auto()  # it has none of the faults that are known
    UNKNOWN = auto()


class Picker:
    def __init__(self, attempts: Attempts, sources: Sources) -> None:
        self._attempts = attempts
        self._sources = sources

    def pick(self, group: Group, context: Proposal, tidy: Tidy = lambda *_: None) -> Revision | None:
        """Return the version whose plan would say the most, or None if the search is over.

        `context` has the other versions that it would be tried with. `tidy` is called after each question, with the
        likeliest version so far.
        """
        offered = [] if group.untold or group.is_settled else self._attempts.open_versions(group)
        versions = [each for each in reversed(offered) if isinstance(each, Version)]
        if len(versions) < len(offered):  # a commit, or a move that is written
            return next((each for each in offered[:1] if each not in group.answers), None)
        guessed: dict[Version, Faults] = {}
        while not group.error and (version := self._next(group, versions, guessed)):
            guess = self.guess(group, version, context)
            if guess is Guess.LIKELY:
                guessed[version] = frozenset()
            elif guess is Guess.UNKNOWN and self._is_among_the_refused(group, version, guessed):
                guessed[version] = _PRESUMED
            elif guess is Guess.UNKNOWN:
                return version
            tidy(group, _likeliest(guessed))
        return None if group.error else _likeliest(guessed)

    def _next(self, group: Group, versions: Sequence[Version], guessed: dict[Version, Faults]) -> Version | None:
        known = {each: group.answers[each].faults for each in versions if each in group.answers} | guessed
        current = version_in(group.current)
        if group.kind is SubjectKind.RELEASE:
            return next_to_try(versions, known, _NO_BUDGET, current, only_bisect=True)
        reserved = group.kind is SubjectKind.PROVIDER and group.has_passed_validate  # to plan that version too
        if len(known) + reserved < MOST_TRIED:
            return next_to_try(versions, known, MOST_TRIED - len(known) - reserved, current)
        return next_to_try(
            versions, known, self.tries_left(group) - _fetched(group, guessed), current, only_bisect=True
        )

    def tries_left(self, group: Group) -> int:
        """Return at most how many more versions of a group are tried."""
        if group.kind is SubjectKind.RELEASE:
            unknown = sum(each not in group.answers for each in group.versions)
            return min(unknown, unknown.bit_length() + 3)
        is_spent = group.kind is SubjectKind.PROVIDER  # even `validate` needs a download, which may be large
        return MOST_TRIED - sum(is_spent or not answer.is_free for answer in group.answers.values())

    @staticmethod
    def _is_among_the_refused(group: Group, version: Version, guessed: dict[Version, Faults]) -> bool:
        """True for a module's version above a refused one. Its code is searched for a mend, and no plan is made."""
        known = {each: answer.faults for each, answer in group.answers.items() if isinstance(each, Version)} | guessed
        below = max((each for each in known if each < version), default=None)
        is_newest = not any(each > version for each in known)
        return group.kind is SubjectKind.MODULE and below is not None and bool(known[below]) and not is_newest

    def guess(self, group: Group, version: Version, context: Proposal) -> Guess:
        """Ask what can be asked with no plan. A refusal is noted among the group's answers."""
        planned = {each: answer for each, answer in group.answers.items() if answer.faults and not answer.like}
        if group.kind is SubjectKind.MODULE:
            if self._is_refused(group, version, context, Depth.CODE):
                return Guess.REFUSED
            planned = {each: answer for each, answer in planned.items() if self._took_a_run(group, each, answer)}
        differing = {
            each: answer for each, answer in planned.items() if not any(map(_shows_in_validate, answer.faults))
        }
        fails_early = len(differing) < len(planned)
        if group.kind is SubjectKind.RELEASE or not (fails_early or group.kind is SubjectKind.MODULE):
            return Guess.UNKNOWN
        by_code = self._by_code(group, version, differing)
        if by_code is Guess.REFUSED or not fails_early:
            return by_code
        if self._is_refused(group, version, context, Depth.VALIDATE):
            return Guess.REFUSED
        group.has_passed_validate = True
        return by_code

    def _took_a_run(self, group: Group, version: Revision, answer: Answer) -> bool:
        """True if a module's version was refused for something that its variables and outputs do not show."""
        if not any(each.comparisons for each in answer.assessments):
            return False
        if not all(map(_shows_in_validate, answer.faults)):
            return True
        found = self._attempts.attempt({group: version}, Depth.CODE)
        return not any(reason.kind is ReasonKind.DOES_NOT_FIT for each in found.assessments for reason in each.holds)

    def _is_refused(self, group: Group, version: Version, context: Proposal, depth: Depth) -> bool:
        why = f"{group.first.name} fails `validate` on a newer version"
        attempt = self._attempts.attempt({**context, group: version}, depth, why)
        names = {subject.name for subject in group.subjects}
        own = [each for each in attempt.assessments if each.change.root in group.roots]
        faults = frozenset(f for each in own for f in each.faults if depth is Depth.VALIDATE or f.subject in names)
        group.error = attempt.error
        if faults:
            group.answers[version] = Answer(
                [with_only(each, faults) if context else each for each in own], faults, True
            )
        return bool(faults or group.error)

    def _by_code(self, group: Group, version: Version, planned: dict[Revision, Answer]) -> Guess:
        """Compare the code behind each known difference with that of the refused version, and of the current one."""
        module, current = group.first, version_in(group.current)
        if not planned:
            return Guess.LIKELY
        if not isinstance(module, ModuleSubject) or current is None:
            return Guess.UNKNOWN
        is_as_current = True
        for refused, answer in planned.items():
            if any(reaches(entry, version) for each in answer.assessments for entry in each.outgrown):
                is_as_current = False  # an [[accept]] entry covers this version, and not the refused one
                continue
            found = [
                each for one in answer.assessments for trial in one.trials for each in trial.comparison.differences
            ]
            try:
                codes = [
                    self._sources.code(module, each) for each in (current, version, version_in(refused) or current)
                ]
            except TfwrapError:  # the current version may be gone from its server
                return Guess.UNKNOWN
            digests: list[tuple[Hashable, ...]] = list(
                zip(*(code_behind(module, code, found) for code in codes), strict=True)
            )
            telling = [(old, own, bad) for old, own, bad in digests if bad is not None and bad != old]
            if whole_code(codes[1]) == whole_code(codes[2]) or any(own == bad for _, own, bad in telling):
                group.answers[version] = Answer((), answer.faults, is_free=True, like=refused)
                return Guess.REFUSED
            is_as_current &= bool(telling) and all(own == old for old, own, _ in telling)
        return Guess.LIKELY if is_as_current else Guess.UNKNOWN


def _shows_in_validate(fault: Fault) -> bool:
    """True for an error in the configuration, which `init` or `validate` gives."""
    return fault.what is Phase.VALIDATE or (fault.what is Phase.INIT and bool(fault.place))


def _likeliest(guessed: dict[Version, Faults]) -> Version | None:
    return max((version for version, faults in guessed.items() if not faults), default=None)


def _fetched(group: Group, guessed: dict[Version, Faults]) -> int:
    """Return how many of the guesses have cost a provider's download."""
    return len(guessed) if group.kind is SubjectKind.PROVIDER else 0
