"""Which of several moves makes a root differ, and the newest version of it that does not."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from tfwrap.assessment.assessments import Assessment, Change, Depth, Fault, is_within
from tfwrap.assessment.assessor import Assessor
from tfwrap.assessment.search.groups import Answer, Group
from tfwrap.assessment.search.same_code import explains
from tfwrap.assessment.search.searching import Search
from tfwrap.assessment.search.suspects import causes_of, with_only
from tfwrap.assessment.verdicts import Verdict
from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.project.session import Root
from tfwrap.versions.subjects import ModuleSubject, ReleaseSubject, WrittenMove, numbered
from tfwrap.workflows.rehearse.results import Alternative, RootReview


def with_blame(assessor: Assessor, reviews: Sequence[RootReview]) -> list[RootReview]:
    """Take back the moves that the faults point to, until the rest agree. Those that are refused then are to blame."""
    differing = {each.root: each.assessment for each in reviews if each.assessment and each.verdict is Verdict.DIFFERS}
    starts: dict[Root, Change] = {}
    groups: dict[WrittenMove, Group] = {}
    for review in (each for each in reviews if each.root in differing and len(each.moves) > 1):
        if (
            all(move.undo for move in review.moves) and not review.uses_base_code
        ):  # so each can be tried without the others
            change = differing[review.root].change
            starts[change.root] = replace(change, moves=(), undone=tuple(review.moves))
            groups |= {move: Group([move.subject], [move.new], {move.subject: move}) for move in review.moves}
    Search(assessor.rehearser, assessor.editor.sources, assessor, starts.__getitem__).run(list(groups.values()))
    return [
        _blamed(assessor, each, differing[each.root], groups, starts) if each.root in differing else each
        for each in reviews
    ]


def _blamed(
    assessor: Assessor,
    review: RootReview,
    whole: Assessment,
    groups: Mapping[WrittenMove, Group],
    starts: Mapping[Root, Change],
) -> RootReview:
    own = {move: groups[move] for move in review.moves if move in groups}
    refused = {move: group.answers[move.new].assessments[0] for move, group in own.items() if group.nearest_refused}
    if any(group.error for group in own.values()):  # the verdict stands all the same
        return review
    tied = [move for move, found in refused.items() if _lacks_another_move(move, found, whole)]
    blamed = {move: found for move, found in refused.items() if found.verdict is Verdict.DIFFERS and move not in tied}
    explained = {_where(fault) for found in blamed.values() for fault in found.faults}
    suspected = {
        move: found
        for move, found in review.blamed.items()
        if move in tied and not review.only_together and not explained.issuperset(map(_where, found.faults))
    }
    if suspected:
        return replace(review, blamed=blamed | suspected, has_tied_moves=True)
    if not blamed:
        return replace(review, has_tied_moves=bool(tied))
    return _with_accomplices(
        assessor, replace(review, blamed=blamed, only_together=False, is_guess=False), starts[whole.change.root]
    )


def _lacks_another_move(move: WrittenMove, found: Assessment, whole: Assessment) -> bool:
    """True if a move was refused only because another was taken back, so that its trial says nothing about it.

    A new module may need the new provider, and the new provider may reject the old module's code.
    """
    taken_back = [each.subject for each in found.change.undone if each.subject != move.subject]
    if found.need and any(str(found.need.provider.short) == subject.name for subject in taken_back):
        return True
    if not taken_back or not set(map(_where, found.faults)).isdisjoint(map(_where, whole.faults)):
        return False
    if not any(each.failure for each in whole.comparisons):  # so no error hides a fault of the whole change
        return True
    old_modules = [subject.key for subject in taken_back if isinstance(subject, ModuleSubject)]
    return all(fault.place and is_within(fault.module_key, old_modules) for fault in found.faults)


def _where(fault: Fault) -> Hashable:
    """Return what two faults have in common if they concern one object, even where its action differs."""
    return fault.address or fault


def by_clues(assessor: Assessor, review: RootReview, whole: Assessment) -> RootReview:
    """Suspect the likeliest cause of each fault, or else all the moves together. It costs no plan."""
    moves = review.moves
    if len(moves) == 1:
        return replace(review, blamed={moves[0]: whole})
    causes = {fault: causes_of(assessor.rehearser.session, whole, fault) for fault in whole.faults}
    faults = {move: frozenset(fault for fault, found in causes.items() if found[:1] == [move]) for move in moves}
    blamed = {move: with_only(whole, own) for move, own in faults.items() if own}
    return replace(review, blamed=blamed or dict.fromkeys(moves, whole), only_together=not blamed, is_guess=True)


def _with_accomplices(assessor: Assessor, review: RootReview, start: Change) -> RootReview:
    """Where one move is blamed, and another could bring the same faults, ask whether it takes both."""
    if len(review.blamed) > 1:
        return review
    ((move, found),) = review.blamed.items()
    others = {other for fault in found.faults for other in causes_of(assessor.rehearser.session, found, fault)} - {move}
    others = others if any(fault.address or fault.place for fault in found.faults) else set()
    if not others or _is_in_its_own_code(assessor, move, found):
        return review
    alone = replace(start, moves=(move,), undone=tuple(each for each in start.undone if each is not move))
    if not assessor.assess(alone, Depth.PLAN, f"to see whether {move.target} differs by itself").agrees:
        return review
    together = [each for each in start.undone if each is move or each in others]
    return replace(review, blamed=dict.fromkeys(together, found), only_together=True)


def _is_in_its_own_code(assessor: Assessor, move: WrittenMove, found: Assessment) -> bool:
    old, new = numbered(move.old), numbered(move.new)
    if not isinstance(move.subject, ModuleSubject) or not move.subject.places or old is None or new is None:
        return False
    differences = [each for trial in found.trials for each in trial.comparison.differences]
    try:
        old_code, new_code = (assessor.editor.sources.code(move.subject, each) for each in (old, new))
        return explains(move.subject, old_code, new_code, differences)
    except TfwrapError:
        return False


def alternatives(assessor: Assessor, reviews: Sequence[RootReview]) -> dict[str, Alternative]:
    """Search above each blamed move's old version, and past its new one, which a later one may mend."""
    starts: dict[Root, Change] = {}
    by_text: dict[str, dict[WrittenMove, Assessment]] = {}
    for review in filter(_can_try_other_versions, reviews):
        assert review.assessment is not None
        change = review.assessment.change
        kept = tuple(move for move in change.moves if move not in review.blamed)
        starts[change.root] = replace(change, moves=kept, undone=tuple(review.blamed))
        for move, found in review.blamed.items():
            by_text.setdefault(str(move), {})[move] = found
    groups = {text: group for text, moves in by_text.items() if (group := _group_of(assessor, moves))}
    Search(assessor.rehearser, assessor.editor.sources, assessor, starts.__getitem__).run(list(groups.values()))
    return {
        text: Alternative(str(group.accepted or ""), "" if group.accepted else group.error)
        for text, group in groups.items()
    }


def _can_try_other_versions(review: RootReview) -> bool:
    """Each blamed move is searched with the others taken back, and tied moves do not work that way."""
    if review.has_tied_moves and len(review.blamed) > 1:
        return False
    return bool(review.assessment and review.blamed) and all(move.undo for move in review.moves)


def _group_of(assessor: Assessor, blamed: Mapping[WrittenMove, Assessment]) -> Group | None:
    """Return the group of the roots that blame one move. None if no other version could be written in its place."""
    first = next(iter(blamed))
    subject, old, new = first.subject, numbered(first.old), numbered(first.new)
    has_place = subject.places or subject.lock_path or isinstance(subject, ReleaseSubject)
    if old is None or new is None or new.core <= old.core or not has_place:
        return None
    group = Group([move.subject for move in blamed], [], {move.subject: move for move in blamed})
    try:
        listed = assessor.editor.sources.versions(subject, [f"> {Version(*old.core)}"])
    except TfwrapError as error:
        return replace(group, error=str(error))
    group.versions = [each for each in listed if isinstance(each, Version) and not each.pre]
    faults = frozenset(fault for each in blamed.values() for fault in each.faults)
    group.answers[new] = Answer(list(blamed.values()), faults)
    return group
