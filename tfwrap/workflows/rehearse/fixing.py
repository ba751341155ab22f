"""`rehearse --fix`: bringing the module lock up to date, and making the edits that a bot's versions need."""

from collections.abc import Sequence
from dataclasses import replace

from tfwrap.assessment.assessments import Assessment, Change, Depth
from tfwrap.assessment.assessor import Assessor
from tfwrap.assessment.search.groups import connected
from tfwrap.assessment.verdicts import Verdict
from tfwrap.mending.mender import Mender
from tfwrap.project.mismatches import LOCK_RULE
from tfwrap.project.rehearser import Rehearser
from tfwrap.versions.editor import Editor
from tfwrap.versions.subjects import UNIT_SOURCE, ModuleSubject
from tfwrap.versions.writing import refuse_if_edited, write_files
from tfwrap.workflows.rehearse.blame import by_clues
from tfwrap.workflows.rehearse.results import Review, RootReview
from tfwrap.workflows.rehearse.sides import RootChange


def refresh_module_locks(rehearser: Rehearser, changes: Sequence[RootChange]) -> list[str]:
    """Write each module lock that a changed call has left behind, and return the files. The other entries stay."""
    editor, world = Editor(rehearser), rehearser.session.world
    files: dict[str, bytes | None] = {}
    for change in changes:
        if any(refusal.rule == LOCK_RULE for refusal in change.refusals):
            root = change.today.root
            files |= editor.module_lock(root, editor.variant(root, ()), ())
    files = {path: content for path, content in files.items() if content != world.read(path)}
    write_files(files)
    return list(files)


def with_fixes(assessor: Assessor, review: Review) -> Review:
    """Mend the roots that need it. An edit is written only if every root that reads it then agrees."""
    mender, world = Mender(assessor), assessor.rehearser.session.world
    results = {each.root: each for each in review.results}
    changes = {each.assessment.change.root: each.assessment.change for each in review.results if each.assessment}
    unjudged = {each.root for each in review.results if each.obstacle or not each.assessment}
    needy = [each.assessment.change.root for each in review.results if each.assessment and _may_need_edits(each)]
    files: dict[str, bytes | None] = {}
    for roots in connected(needy, lambda root: [root, *mender.company(root)]):
        sharing = [roots[0], *mender.company(roots[0])]
        mended = mender.assess_all([changes.get(root, Change(root)) for root in sharing], Depth.PLAN, "with edits")
        can_write = all(_allows_edits(each, unjudged) for each in mended)
        for each in mended:
            if can_write:
                files |= dict(each.change.fixes)
            if each.name not in unjudged and (can_write or not each.agrees):
                results[each.name] = _updated(assessor, results.get(each.name), each)
    refuse_if_edited(world, list(files))
    write_files(files)
    written = [*review.written, *map(world.shown, sorted(files))]
    return replace(review, results=list(results.values()), written=written)


def _may_need_edits(result: RootReview) -> bool:
    """True if a root differs. A unit whose module moves may have a stale input even if it agrees."""
    moves_unit = any(
        isinstance(each.subject, ModuleSubject) and each.subject.key == UNIT_SOURCE for each in result.moves
    )
    if result.obstacle:
        return False
    return result.verdict is Verdict.DIFFERS or (result.verdict is Verdict.AGREES and moves_unit)


def _allows_edits(assessment: Assessment, unjudged: set[str]) -> bool:
    """True if a root agrees. One whose own moves could not be judged must not be reached by an edit."""
    return assessment.agrees and assessment.name not in unjudged


def _updated(assessor: Assessor, before: RootReview | None, mended: Assessment) -> RootReview:
    result = before or RootReview(mended.name, moves=())
    result = replace(result, assessment=mended, obstacle=mended.error, blamed={})
    return by_clues(assessor, result, mended) if mended.faults and result.moves else result
