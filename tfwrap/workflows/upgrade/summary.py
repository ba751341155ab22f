"""Turning what the search has learned about a group into its result."""

from collections.abc import Sequence
from dataclasses import replace

from tfwrap.assessment.assessments import Assessment
from tfwrap.assessment.reasons import Reason, ReasonKind, Weight
from tfwrap.assessment.search.attempts import Attempts
from tfwrap.assessment.search.groups import Group
from tfwrap.assessment.verdicts import Verdict
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.version_places import Form, allowed_by
from tfwrap.objects.provider_lock import read_provider_lock
from tfwrap.versions.subjects import ProviderSubject, ReleaseSubject, Revision, SubjectKind, version_in
from tfwrap.workflows.upgrade.request import UpgradeRequest
from tfwrap.workflows.upgrade.results import MoveResult, Status, VersionResult


def summarise(
    world: World, attempts: Attempts, request: UpgradeRequest, group: Group, final: Sequence[Assessment]
) -> MoveResult:
    """`final` has the last assessment of each root, which is the evidence for the version that was accepted."""
    first = group.first
    versions = []
    is_past_best = False
    for version in group.versions:
        own = [each for each in final if each.change.root in group.root_set] if version == group.accepted else []
        versions.append(_version_result(attempts, request, group, version, own, is_past_best=is_past_best))
        is_past_best |= version in (group.accepted, group.untold)
    result = MoveResult(
        kind=group.kind,
        name=first.name,
        tool=first.root.tool,
        new_tool=first.tool if isinstance(first, ReleaseSubject) else first.root.tool,
        roots=[world.shown(root.directory) for root in group.roots],
        subjects=group.subjects,
        current=group.current,
        target=group.accepted,
        versions=versions,
        error=group.error,
    )
    refusal = "" if group.error or group.accepted else _refusal(request, group, result)
    return replace(result, error=refusal, is_refusal=True) if refusal else result


def _version_result(
    attempts: Attempts,
    request: UpgradeRequest,
    group: Group,
    version: Revision,
    final: Sequence[Assessment],
    *,
    is_past_best: bool,
) -> VersionResult:
    answer = group.answers.get(version)
    screened = attempts.screened(group, version)
    assessments = final or (answer.assessments if answer and answer.assessments else screened)
    # A module that only the trial fetched may have shown that the version could never run.
    if any(reason.weight is Weight.LIMIT for each in screened for reason in each.holds):
        assessments = screened
    reasons = [
        reason for each in assessments for reason in (*each.holds, *each.overruled) if _is_about(reason, group, each)
    ]
    if isinstance(version, Version) and not allowed_by(group.limits, version, Form.PROVIDER_CONSTRAINT):
        text = f"is outside `{', '.join(dict.fromkeys(group.limits))}` in a module that is not yours"
        reasons.append(Reason(ReasonKind.OUTSIDE_BOUND, Weight.LIMIT, text))
    reasons = [_with_advice(reason, attempts, request, assessments) for reason in dict.fromkeys(reasons)]
    trials = [
        trial for each in assessments for trial in each.telling_trials if not (each.need and trial.comparison.failure)
    ]
    status = Status.NOT_NEEDED if is_past_best else Status.PASSED_OVER
    if version == group.accepted:
        status = Status.CHOSEN
    elif version == group.untold:
        status = Status.CANNOT_TELL
    elif any(trial.verdict is Verdict.DIFFERS for trial in trials):
        status = Status.DISAGREES
    elif reasons:
        status = Status.HELD
    elif any(trial.verdict is Verdict.CANNOT_TELL for trial in trials) and answer and answer.faults:
        status = Status.CANNOT_TELL
    elif answer and not answer.like:
        status = Status.HELD if answer.faults else Status.AGREES
    subjects = set(group.subjects)
    others = [move.target for each in assessments for move in each.change.own_moves if move.subject not in subjects]
    return VersionResult(
        version, status, assessments, reasons, list(dict.fromkeys(others)), answer.like if answer else None
    )


def _is_about(reason: Reason, group: Group, assessment: Assessment) -> bool:
    """What names no subject is the release's, if that moves, and else every move's."""
    if reason.subject:
        return any(reason.subject == subject.name for subject in group.subjects) or reason in assessment.holds
    return group.kind is SubjectKind.RELEASE or assessment.change.release_move is None or reason in assessment.holds


def _with_advice(
    reason: Reason, attempts: Attempts, request: UpgradeRequest, assessments: Sequence[Assessment]
) -> Reason:
    """Name the options that would let a provider move with the module that needs it."""
    if reason.kind is not ReasonKind.NEEDS_PROVIDER or reason.need is None:
        return reason
    name, roots = str(reason.need.provider.short), {each.change.root for each in assessments}
    groups = [each for each in attempts.groups if each.first.package == name and roots.intersection(each.roots)]
    options = [] if groups else [f"--provider {name}"]
    places = [
        place
        for group in groups
        for each in group.subjects
        if isinstance(each, ProviderSubject)
        for place in each.places
    ]
    if not request.moves_ranges and any(term.operator in ("~>", "<", "<=") for place in places for term in place.terms):
        options.append("--bump")
    return replace(reason, text=f"{reason}; `{' '.join(options)}` moves that with it") if options else reason


def _refusal(request: UpgradeRequest, group: Group, result: MoveResult) -> str:
    """Return the error for staying. There is one only if the user named where to go."""
    to, name = request.to, group.first.name
    if request.switch_to and group.untold:
        return "a rehearsal cannot tell whether the switch is safe, so nothing was changed"
    if request.switch_to:
        return f"no {request.switch_to.title} release suits this configuration, so nothing was changed"
    currents = [version_in(subject.current) for subject in group.subjects]
    if to is None or (all(each and to.allows(each) for each in currents) and not (to.oldest and result.versions)):
        return ""
    if group.kind is SubjectKind.RELEASE:
        return f"{to.text} does not suit this configuration, so nothing was changed" if result.versions else ""
    if result.versions:
        return f"{name} {to.text} does not suit this configuration, so it was not changed"
    if not all(subject.is_fixed for subject in group.subjects):
        return (
            f"{name} has a range and no lock, so `init` would take a newer version than {to.text}; write that version "
            "exactly, or lock it first with `init` or `tfwrap lock --modules`"
        )
    return f"{name} has no {'' if to.exact else 'newer '}version that matches {to.text}"


def renamed_providers(world: World, result: MoveResult) -> list[tuple[str, str]]:
    """Return each provider's address in the state, before and after the first apply on the other tool."""
    locks = [read_provider_lock(world, subject.root.directory) for subject in result.subjects]
    assessments = result.deciding.assessments if result.deciding else ()
    locks += [each.installed.lock for each in assessments if each.installed]
    hosts = result.tool.registry, result.new_tool.registry
    sources = {source for lock in locks for source in lock.entries if source.host in hosts}
    renamed = {(str(source._replace(host=hosts[0])), str(source._replace(host=hosts[1]))) for source in sources}
    return sorted(renamed) if result.tool != result.new_tool else []
