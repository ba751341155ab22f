"""The first three lines of an upgrade's report: its verdict, the cause and the next step."""

from collections.abc import Sequence

from tfwrap.assessment.verdicts import Verdict
from tfwrap.report.assessments import Style, agreement, cause, trials_of, way_on
from tfwrap.report.outline import Line
from tfwrap.report.reasons import few
from tfwrap.report.upgrade_steps import in_root, init_steps, own_steps
from tfwrap.versions.subjects import SubjectKind, shown
from tfwrap.workflows.upgrade.results import MoveResult, Status, UpgradeResults, VersionResult

_STOPPED = (Status.DISAGREES, Status.CANNOT_TELL, Status.HELD)


def overall_verdict(told: Sequence[MoveResult], results: UpgradeResults) -> str:
    """Return one line for several moves. What moved in one root and not in another is named with its roots."""
    if results.is_interrupted:
        return "interrupted, so nothing was changed"
    moved = [each for each in told if each.target]
    failed = [each for each in told if each.error and not each.target]
    held = [each for each in told if each.held_back and not each.target and not each.error]
    mixed = {each.name for each in moved} & {each.name for each in (*held, *failed)}

    def names(some: Sequence[MoveResult]) -> str:
        return few(list({each.name + (in_root(few(each.roots)) if each.name in mixed else ""): None for each in some}))

    lists = {"would move" if results.dry_run else "moved": moved, "held back": held, "could not upgrade": failed}
    return "; ".join(f"{verb} {names(some)}" for verb, some in lists.items() if some) or "nothing moves"


def cause_and_step(told: Sequence[MoveResult], results: UpgradeResults, style: Style) -> tuple[str, str]:
    """Return the cause and the next step, from the move that most needs a person."""
    has_moved = any(each.target for each in told)
    for result in told:
        if result.error and not (result.is_refusal and result.refused):
            return result.error, "mend that, and run it again"
    for result in sorted(told, key=lambda each: (not each.error, not each.first_disagreement)):
        if refused := _nearest_refusal(result):
            why, way = _why_refused(result, refused), way_on(refused.assessments, style)
            if has_moved:
                return Line("it went no further, because ", why), f"{_finishing(told, results)}; to go further, {way}"
            return why, way
    if results.is_interrupted:
        return "nothing was refused so far", _finishing(told, results)
    if not has_moved and results.lacks_configuration:
        return "there is no configuration in this folder", "add `--recursive` to look in its subfolders"
    if not has_moved:
        return "there is nothing newer to take", "nothing to do"
    trials = trials_of(results.final)
    if any(each.overruled for each in results.final) or any(trial.verdict is not Verdict.AGREES for trial in trials):
        return "it was taken in spite of what is listed below", _finishing(told, results)
    return agreement(trials), _finishing(told, results)


def _finishing(told: Sequence[MoveResult], results: UpgradeResults) -> str:
    if results.is_interrupted:
        return "run it again to finish"
    if results.dry_run:
        return "run it again without `--dry-run`"
    if any(init_steps(results.final)) or any(step for each in told for step in own_steps(each)):
        return 'follow "Next steps" below, and commit the changed files'
    return "commit the changed files"


def _nearest_refusal(result: MoveResult) -> VersionResult | None:
    stopped = (each for each in reversed(result.refused) if each.status in _STOPPED)
    due = (each for each in stopped if not any(reason.is_not_due for reason in each.reasons))
    return result.first_disagreement or next(due, None)


def _why_refused(result: MoveResult, refused: VersionResult) -> str:
    name = result.new_tool.title if result.kind is SubjectKind.RELEASE else result.name
    roots = few([each.name for each in refused.assessments if not each.agrees] or list(result.roots))
    where = "" if roots == "." else f"in {roots}, "
    return Line(where, f"{name} {shown(refused.version)} ", cause(refused.trials, refused.reasons))
