"""Trying proposed moves on top of those already accepted, and accepting the ones that every root allows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.facts.version_places import Form, allowed_by
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.project.session import Root
from tfwrap.workflows.dependencies.attempts import Attempts, Ground, Outcome
from tfwrap.workflows.dependencies.judging import RuleHold
from tfwrap.workflows.dependencies.movables import Movable
from tfwrap.workflows.dependencies.uses import Revision, Use

Proposal = Mapping[Movable, Revision]


class Attempt(NamedTuple):
    proposal: Proposal  # as it was tried: a provider may have been added, lowered or dropped to suit a module
    outcomes: Sequence[Outcome]  # a root may be missing if another has refused
    is_accepted: bool


class History:
    """What was found out about one movable."""

    def __init__(self) -> None:
        self.attempts: dict[Revision, Attempt] = {}  # those that were accepted, or that it alone is to blame for
        self.held: dict[Revision, list[RuleHold]] = {}  # by the rules alone, so never fetched
        self.newest: Revision | None = None  # that could be tried
        self.untried: list[Version] = []  # above the accepted one, once a search has ended
        self.error = ""


class Board:
    """Whatever is `accepted` has been tried as a whole on each root that it concerns."""

    def __init__(self, attempts: Attempts, grounds: Mapping[Root, Ground]) -> None:
        self.accepted: dict[Movable, Revision] = {}
        self.histories: dict[Movable, History] = {}
        self.attempts = attempts
        self.grounds = grounds
        self._suspects: set[Root] = set()  # those that have refused something

    def moves(self, proposal: Proposal) -> dict[Use, Revision]:
        """Return the accepted moves, with these on top."""
        together = {**self.accepted, **proposal}
        return {use: new for movable, revision in together.items() for use, new in movable.moves(revision).items()}

    def outcomes(self, proposal: Proposal, roots: Iterable[Root]) -> list[Outcome]:
        return self.attempts.outcomes(self.moves(proposal), {root: self.grounds[root] for root in roots})

    def candidates(self, movable: Movable, more_limits: Sequence[str] = ()) -> Iterator[Revision]:
        """Yield what it could move to beyond what is accepted, bar what a rule stops. An error ends the list."""
        history = self.histories.setdefault(movable, History())
        accepted = self.accepted.get(movable)
        above = [f"> {accepted}"] if isinstance(accepted, Version) else []
        try:
            for revision in movable.candidates([*more_limits, *above]) if not history.error else ():
                if holds := self._holds(movable, revision):
                    history.held[revision] = holds
                elif revision != accepted:
                    yield revision
        except TfwrapError as error:
            history.error = str(error)

    def _holds(self, movable: Movable, revision: Revision) -> list[RuleHold]:
        holds = []
        for root in movable.roots:
            moves = {use: revision for use in movable.moves(revision) if use.root == root}
            holds += self.attempts.holds_in_files(root, self.grounds[root], moves)
        return holds

    def propose(self, proposals: Sequence[Proposal], *, may_lower: bool) -> list[Attempt]:
        """Try proposals that have no root in common. With `may_lower`, a provider gives way to a module's limit."""
        self._run(proposals)  # side by side; each is then judged on top of any before it that was accepted
        return [self._decide(proposal, may_lower) for proposal in proposals]

    def _run(self, proposals: Sequence[Proposal]) -> list[list[Outcome]]:
        """The roots that have refused before go first, and spare the others if one does again."""
        merged = {movable: revision for proposal in proposals for movable, revision in proposal.items()}
        roots = [self._roots(proposal) for proposal in proposals]
        suspects = [root for some in roots for root in some if root in self._suspects]
        refusing = {each.root for each in self.outcomes(merged, suspects) if not each.allows(self.attempts.leniency)}
        roots = [[root for root in some if root in suspects or not refusing.intersection(some)] for some in roots]
        outcomes = {each.root: each for each in self.outcomes(merged, (root for some in roots for root in some))}
        return [[outcomes[root] for root in some] for some in roots]

    @staticmethod
    def _roots(proposal: Proposal) -> list[Root]:
        return list(dict.fromkeys(use.root for movable, new in proposal.items() for use in movable.moves(new)))

    def _decide(self, proposal: Proposal, may_lower: bool) -> Attempt:
        seen = [proposal]
        needs: dict[Movable, list[str]] = {}
        (outcomes,) = self._run([proposal])
        while (mended := self._mended(proposal, outcomes, needs, may_lower)) is not None and mended not in seen:
            proposal = mended
            seen.append(proposal)
            (outcomes,) = self._run([proposal])
        refusing = {each.root for each in outcomes if not each.allows(self.attempts.leniency)}
        self._suspects |= refusing
        attempt = Attempt(proposal, outcomes, is_accepted=not refusing)
        if attempt.is_accepted:
            self.accepted |= proposal
            for movable, revision in proposal.items():
                self.histories[movable].attempts[revision] = attempt
        return attempt

    def _mended(
        self, proposal: Proposal, outcomes: Sequence[Outcome], needs: dict[Movable, list[str]], may_lower: bool
    ) -> Proposal | None:
        """Return the proposal with a provider at a version that the modules allow, if `init` said they do not."""
        for outcome in outcomes:
            unmet = outcome.unmet
            use, movable = self._user_of(outcome.root, unmet.provider) if unmet else (None, None)
            if unmet is None or use is None or movable is None or (movable in proposal and not may_lower):
                continue
            tried, standing = self.moves(proposal).get(use, use.current), self.moves({}).get(use, use.current)
            if not isinstance(tried, Version) or not isinstance(standing, Version):
                continue
            limits = needs.setdefault(movable, [])
            limits += unmet.refusing(tried)
            newest = next(self.candidates(movable, limits), None)
            may_stay = allowed_by(limits, standing, Form.PROVIDER_CONSTRAINT)
            if movable in proposal and (newest or may_stay):
                movable.foreign_limits = list(dict.fromkeys([*movable.foreign_limits, *limits]))
            if newest:
                return {**proposal, movable: newest}
            if movable in proposal and may_stay:
                return {each: revision for each, revision in proposal.items() if each is not movable}
        return None

    def _user_of(self, root: Root, provider: ProviderSource) -> tuple[Use | None, Movable | None]:
        for movable in reversed(self.histories):  # one that was parted gives way to its parts
            for use in movable.uses:
                if use.root == root and use.provider == provider:
                    return use, movable
        return None, None
