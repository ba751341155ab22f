"""Finding the newest version of each provider and module that every root agrees to, together with the others."""

from collections.abc import Iterator, Sequence

from tfwrap.base.versions import Version
from tfwrap.workflows.dependencies.movables import Movable
from tfwrap.workflows.dependencies.newest import MOST_TRIED, Faults, next_to_try
from tfwrap.workflows.dependencies.proposals import Attempt, Board, Proposal
from tfwrap.workflows.dependencies.uses import Revision


def all_at_once(board: Board, movables: Sequence[Movable]) -> bool:
    """Try only the newest of everything. True if all of it is accepted."""
    attempts = board.propose(_apart(_newest_of(board, movables)), may_lower=True)
    return all(attempt.is_accepted for attempt in attempts)


def move_as_far_as_agreed(board: Board, movables: Sequence[Movable]) -> None:
    """Try everything at once, split what is refused, and search the older versions of what is refused by itself."""
    _settle(board, movables)
    capped = [each for each in movables if each.foreign_limits]
    if capped and any(not each.is_provider for each in board.accepted):  # a new module may have lifted the limit
        _settle(board, capped)


def _settle(board: Board, movables: Sequence[Movable]) -> None:
    alone = _split(board, _newest_of(board, movables))
    alone.sort(key=lambda movable: not movable.is_provider)  # a module more often needs a provider than the reverse
    while alone:
        batch: list[Movable] = []
        for movable in alone:
            is_alike = movable.uses[0].package == alone[0].uses[0].package
            if is_alike and not any(set(movable.roots) & set(other.roots) for other in batch):
                batch.append(movable)
        alone = [movable for movable in alone if movable not in batch]
        _search(board, batch, waiting=alone)


def _newest_of(board: Board, movables: Sequence[Movable]) -> Proposal:
    proposal = {}
    for movable in sorted(movables, key=lambda each: not each.is_provider):
        movable.foreign_limits = []
        newest = next(board.candidates(movable), None)
        board.histories[movable].newest = newest
        if newest:
            proposal[movable] = newest
    return proposal


def _apart(proposal: Proposal) -> list[Proposal]:
    """Split a proposal into as many as have no root in common."""
    groups: list[list[Movable]] = []
    for movable in proposal:
        touching = [group for group in groups if any(set(movable.roots) & set(other.roots) for other in group)]
        groups = [group for group in groups if group not in touching]
        groups.append([*(other for group in touching for other in group), movable])
    return [{movable: revision for movable, revision in proposal.items() if movable in group} for group in groups]


def _split(board: Board, proposal: Proposal) -> list[Movable]:
    """Accept what is allowed, halving what is not. Returns those whose newest version is refused by itself."""
    for movable in proposal:
        movable.foreign_limits = []  # they may have come from a module that is not in this half
    parts = _apart({movable: new for movable, new in proposal.items() if board.accepted.get(movable) != new})
    alone: list[Movable] = []
    halves: list[dict[Movable, Revision]] = [{}, {}]
    for part, attempt in zip(parts, board.propose(parts, may_lower=True), strict=True):
        if attempt.is_accepted:
            continue
        if untold := _untold(board, attempt):
            halves[0] |= {movable: new for movable, new in part.items() if movable not in untold}
        elif len(part) == 1:
            alone += part
        else:
            items = list(part.items())
            halves[0].update(items[: len(items) // 2])
            halves[1].update(items[len(items) // 2 :])
    return alone + [movable for half in halves if half for movable in _split(board, half)]


def _untold(board: Board, attempt: Attempt) -> list[Movable]:
    """Hold what moves a root that gives too little evidence. No split and no other version would give more."""
    leniency = board.attempts.leniency
    roots = {each.root for each in attempt.outcomes if each.is_untold(leniency) and not each.faults(leniency)}
    roots -= {each.root for each in attempt.outcomes if each.error}
    held = [movable for movable, new in attempt.proposal.items() if roots & {use.root for use in movable.moves(new)}]
    for movable in held:
        own = [each for each in attempt.outcomes if each.root in roots and each.root in movable.roots]
        board.histories[movable].attempts[attempt.proposal[movable]] = attempt._replace(outcomes=own)
    return held


def _search(board: Board, batch: Sequence[Movable], waiting: Sequence[Movable]) -> None:
    """Search the versions of one package, for movables with no root in common.

    Each version is tried for all that it could suit, so that it is fetched once and can then be deleted.
    """
    searches = [VersionSearch(board, movable) for movable in batch]
    while wanted := _most_urgent(searches):
        trying = [each for each in searches if each.is_open_to(wanted)]
        asking = [each for each in trying if each.wanted() == wanted]
        attempts = board.propose([{each.movable: wanted} for each in trying], may_lower=False)
        for search, attempt in zip(trying, attempts, strict=True):
            search.note(wanted, attempt, is_own=search in asking)
        for revision in _done_with(board, searches, waiting):
            board.attempts.dependencies.discard(batch[0].uses[0], revision)
    for search in searches:
        board.histories[search.movable].untried = search.untried()


def _most_urgent(searches: Sequence["VersionSearch"]) -> Revision | None:
    """Each one's newest goes first, since until then it has no list by which to share another's tries."""
    in_order = sorted(searches, key=lambda search: bool(search.tried))
    return next(filter(None, (search.wanted() for search in in_order)), None)


def _done_with(board: Board, searches: Sequence["VersionSearch"], waiting: Sequence[Movable]) -> Iterator[Revision]:
    """Yield the versions that were tried, and that no root has or may yet take. A module may need the newest."""
    package = searches[0].movable.uses[0].package
    alike = [movable for movable in board.histories if movable.uses[0].package == package]
    kept = {use.current for movable in alike for use in movable.uses} | set(map(board.accepted.get, alike))
    for search in searches:
        if not search.tried or any(not each.is_provider for each in waiting):
            kept.add(search.newest)
    for movable in alike:
        yield from board.histories[movable].attempts.keys() - kept


class VersionSearch:
    """One movable's search. The older versions are listed only once the newest is refused."""

    def __init__(self, board: Board, movable: Movable) -> None:
        self.movable = movable
        self.tried: dict[Revision, Faults] = {}
        self.newest = next(board.candidates(movable), None)
        self._board = board
        self._history = board.histories[movable]
        self._versions: list[Version] | None = None  # oldest first
        self._asked = 0  # of the tries, those that were for its own sake
        self._is_over = self.newest is None

    def _listed(self) -> list[Version]:
        if self._versions is None:
            self._versions = [each for each in self._board.candidates(self.movable) if isinstance(each, Version)][::-1]
            self._is_over |= bool(self._history.error)  # so the list is not whole
        return self._versions

    def wanted(self) -> Revision | None:
        """Return what it would try next. What was tried for another root's sake never cuts its bisection short."""
        versions = self._listed() if self.tried and not self._is_over else []
        if self._is_over:
            return None
        if not self.tried:
            return self.newest
        tried = {version: self.tried[version] for version in versions if version in self.tried}
        if len(tried) < MOST_TRIED:
            return next_to_try(versions, tried, MOST_TRIED - len(tried))
        return next_to_try(versions, tried, MOST_TRIED - self._asked, only_bisect=True)

    def is_open_to(self, revision: Revision) -> bool:
        return revision == self.wanted() or (not self._is_over and revision in self.untried())

    def untried(self) -> list[Version]:
        """Return the versions above the best so far that were not tried."""
        above: list[Version] = []
        for version in self._versions or ():
            if version not in self.tried:
                above.append(version)
            elif not self.tried[version]:
                above = []
        return above

    def note(self, revision: Revision, attempt: Attempt, *, is_own: bool) -> None:
        leniency = self._board.attempts.leniency
        self._asked += is_own
        self._history.attempts[revision] = attempt
        self.tried[revision] = frozenset(fault for each in attempt.outcomes for fault in each.faults(leniency))
        self._history.error = self._history.error or next((each.error for each in attempt.outcomes if each.error), "")
        is_untold = not attempt.is_accepted and not self.tried[revision]
        self._is_over = bool(self._history.error) or is_untold or (attempt.is_accepted and revision == self.newest)
