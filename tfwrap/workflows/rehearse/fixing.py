"""`rehearse --fix`: bringing the module lock up to date, and making the edits that a bot's versions need."""

from collections.abc import Sequence
from dataclasses import replace

from tfwrap.assessment.assessments import Change, Depth
from tfwrap.assessment.assessor import Assessor
from tfwrap.assessment.search.groups import connected
from tfwrap.assessment.verdicts import Verdict
from tfwrap.mending.mender import Mender
from tfwrap.project.mismatches import LOCK_RULE
from tfwrap.project.rehearser import Rehearser
from tfwrap.versions.editor import Editor
from tfwrap.versions.writing import refuse_if_edited, write_files
from tfwrap.workflows.rehearse.blame import by_clues
from tfwrap.workflows.rehearse.results import Review, RootReview
from tfwrap.workflows.rehearse.sides import RootChange


def refresh_module_locks(rehearser: Rehearser, changes: Sequence[RootChange]) -> list[str]:
    """Write each module lock that a changed call has left behind. Return the files. The other entries stay."""
    editor = Editor(rehearser)
    files: dict[str, bytes | None] = {}
    for change in changes:
        if any(refusal.rule == LOCK_RULE for refusal in change.refusals):
            root = change.today.root
            files |= editor.module_lock(root, editor.variant(root, ()), ())
    files = {path: content for path, content in files.items() if content != rehearser.session.world.read(path)}
    write_files(files)
    return list(files)


def with_fixes(assessor: Assessor, review: Review) -> Review:
    """Mend the roots that differ. The edits are written only where every root that reads them then agrees."""
    mender, world = Mender(assessor), assessor.rehearser.session.world
    reviews = {each.assessment.change.root: each for each in review.results if each.assessment and not each.obstacle}
    differing = [root for root, each in reviews.items() if each.verdict is Verdict.DIFFERS]
    results = {each.root: each for each in review.results}
    files: dict[str, bytes | None] = {}
    for roots in connected(differing, lambda root: [root, *mender.company(root)]):
        asked = dict.fromkeys([*roots, *mender.company(roots[0])])
        changes = [
            found.assessment.change if (found := reviews.get(root)) and found.assessment else Change(root)
            for root in asked
        ]
        mended = mender.assess_all(changes, Depth.PLAN, "with edits")
        unjudged = [
            each
            for each in review.results
            if not each.assessment and each.root in (world.shown(root.directory) for root in asked)
        ]
        can_write = all(each.agrees for each in mended) and not unjudged
        for each in mended:
            before = results.get(each.name, RootReview(each.name, ()))
            if can_write or not each.agrees:
                after = replace(before, assessment=each, obstacle=each.error, blamed={})
                results[each.name] = by_clues(assessor, after, each) if each.faults else after
            files |= dict(each.change.fixes) if can_write else {}
    refuse_if_edited(world, list(files))
    write_files(files)
    return replace(review, results=list(results.values()), written=[*review.written, *map(world.shown, sorted(files))])
