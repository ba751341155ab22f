"""The newest version of one provider or module that agrees, in roots that already have a rehearsal."""

from collections.abc import Sequence

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.rehearsal.root import Rehearsal
from tfwrap.rehearsal.variant import Variant
from tfwrap.workflows.dependencies.attempts import Attempts, Ground, Leniency
from tfwrap.workflows.dependencies.movables import Movable, Scope
from tfwrap.workflows.dependencies.proposals import Board
from tfwrap.workflows.dependencies.searching import move_as_far_as_agreed
from tfwrap.workflows.dependencies.uses import Use
from tfwrap.workflows.rehearsing.rehearser import Rehearser


def newest_agreeing(rehearser: Rehearser, starts: Sequence[tuple[Use, Rehearsal, Variant]]) -> Version | None:
    """Search as `upgrade --bump` does, above each use's `current`. All the roots must agree, and nothing else moves.

    Each use must have been read from its variant's files. Raises TfwrapError if a download fails.
    """
    attempts = Attempts(rehearser, Leniency())
    grounds = {use.root: Ground(start, rehearsal.settings, rehearsal) for use, rehearsal, start in starts}
    programs = {root: ground.start.program for root, ground in grounds.items()}
    movable = Movable(attempts.dependencies, [use for use, _, _ in starts], programs, Scope(bump=True))
    board = Board(attempts, grounds)
    move_as_far_as_agreed(board, [movable])
    if board.histories[movable].error:
        raise TfwrapError(board.histories[movable].error)
    found = board.accepted.get(movable)
    return found if isinstance(found, Version) else None
