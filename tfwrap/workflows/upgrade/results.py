"""What an upgrade found and did, for a release, a provider or a module alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from tfwrap.assessment.assessments import Assessment, weakest_basis
from tfwrap.assessment.reasons import Reason
from tfwrap.assessment.verdicts import Trial
from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.versions import Version
from tfwrap.facts.state_formats import must_apply_before_leaving
from tfwrap.project.evidence import Evidence
from tfwrap.versions.subjects import Revision, Subject, SubjectKind
from tfwrap.versions.writing import NarrowedEntry


class Status(StrEnum):
    CHOSEN = "chosen"
    DISAGREES = "disagrees"  # in a rehearsal
    CANNOT_TELL = "cannot tell"
    LEFT_BEHIND = "left behind"  # it suits these roots, and the others that shared their pin went farther
    HELD = "held"
    AGREES = "agrees"  # but a newer version does too
    PASSED_OVER = "passed over"  # not tried, as it is newer than one that disagrees
    NOT_NEEDED = "not needed"  # not tried, as a better version was chosen


@dataclass(frozen=True)
class VersionResult:
    version: Revision
    status: Status
    assessments: Sequence[Assessment] = ()  # one for each root that was asked
    reasons: Sequence[Reason] = ()  # that are about this move; those that were overruled too
    tried_with: Sequence[str] = ()  # the other versions that were new in its rehearsal
    like: Revision | None = None  # it was not tried, as the code at fault is the same as in this version

    @property
    def trials(self) -> list[Trial]:
        return [trial for each in self.assessments for trial in each.telling_trials]

    @property
    def is_untold(self) -> bool:
        """True if it would have been chosen, had every root given enough evidence."""
        return self.status is Status.CANNOT_TELL and not any(each.faults for each in self.assessments)

    @property
    def evidence(self) -> Evidence | None:
        known = {each.name: each.findings.evidence for each in self.assessments if each.findings.evidence}
        if not known:
            return None
        unread = [
            name if len(known) == 1 else f"{name} in {root}" for root, each in known.items() for name in each.unread
        ]
        return next(iter(known.values()))._replace(
            basis=weakest_basis(self.trials),
            unread=tuple(unread),
            unversioned=tuple(sorted({name for each in known.values() for name in each.unversioned})),
            unweighed=tuple(sorted({name for each in known.values() for name in each.unweighed})),
        )


@dataclass(frozen=True, eq=False)
class MoveResult:
    """One release, provider or module, in the roots that move it together."""

    kind: SubjectKind | None  # None for a root whose providers and modules could not be read at all
    name: str
    tool: Tool
    new_tool: Tool
    roots: Sequence[str]
    subjects: Sequence[Subject] = ()
    current: Revision | None = None
    target: Revision | None = None
    files: Sequence[str] = ()  # that were changed, or would be
    versions: Sequence[VersionResult] = ()  # the preferred one first
    error: str = ""
    is_refusal: bool = False  # the error is only that no version which was named suits every root
    left_behind: bool = False  # the others that shared its pin moved, and `files` keep it where it is
    unlisted: str = ""  # why only the releases on this machine were considered
    narrowed: Sequence[NarrowedEntry] = ()
    has_units: bool = False  # some of its roots are run through Terragrunt
    renamed_providers: Sequence[
        tuple[str, str]
    ] = ()  # by a switch of tool: each address in the state, before and after

    @property
    def package(self) -> str:
        return self.subjects[0].package if self.subjects else ""

    @property
    def chosen(self) -> VersionResult | None:
        return self.with_status(Status.CHOSEN) if self.target else None

    def with_status(self, status: Status) -> VersionResult | None:
        return next((each for each in self.versions if each.status is status), None)

    @property
    def refused(self) -> list[VersionResult]:
        """The versions that would have been preferred to the one that the project ends on."""
        refused = []
        for each in self.versions:
            if each.status in (Status.CHOSEN, Status.LEFT_BEHIND):
                break
            refused.append(each)
            if each.is_untold:
                break
        return refused

    @property
    def first_disagreement(self) -> VersionResult | None:
        return next((each for each in reversed(self.refused) if each.status is Status.DISAGREES), None)

    @property
    def deciding(self) -> VersionResult | None:
        """The version that was chosen, or else the one whose refusal says the most."""
        best = self.with_status(Status.CHOSEN) or self.with_status(Status.CANNOT_TELL) or self.first_disagreement
        return best or next(reversed([each for each in self.versions if each.trials] or self.versions), None)

    @property
    def held_back(self) -> bool:
        stopped = [each for each in self.refused if each.status in (Status.DISAGREES, Status.CANNOT_TELL, Status.HELD)]
        return self.left_behind or any(not any(reason.is_not_due for reason in each.reasons) for each in stopped)

    @property
    def apply_first(self) -> tuple[int, int] | None:
        """The release line that the project ends on, if that must apply before a later release can run."""
        final = self.target or self.current
        if self.kind is not SubjectKind.RELEASE or not isinstance(final, Version) or self.new_tool != TERRAFORM:
            return None
        failures = [trial.comparison.failure for each in self.refused for trial in each.trials]
        has_legacy_state = any(failure and failure.legacy_provider for failure in failures)
        is_named = any(reason.apply_first == final.line for each in self.refused for reason in each.reasons)
        return (
            final.line if is_named or ((self.target or has_legacy_state) and must_apply_before_leaving(final)) else None
        )


@dataclass(frozen=True)
class UpgradeResults:
    results: Sequence[MoveResult]
    final: Sequence[Assessment] = ()  # of each root that changes, with everything that moves
    asked_release: bool = True
    asked_dependencies: bool = False
    dry_run: bool = False
    is_interrupted: bool = False
    lacks_configuration: bool = False  # none of the folders that were named has any

    @property
    def releases(self) -> list[MoveResult]:
        return [each for each in self.results if each.kind is SubjectKind.RELEASE]

    @property
    def dependencies(self) -> list[MoveResult]:
        return [each for each in self.results if each.kind is not SubjectKind.RELEASE]


@dataclass(frozen=True)
class Totals:
    """Each is counted once, in `moved`, `held`, `up_to_date` or `failed`."""

    moved: int = 0
    part_way: int = 0  # of those that moved, the ones that a newer version was held back from
    held: int = 0
    up_to_date: int = 0
    failed: int = 0

    @property
    def all(self) -> int:
        return self.moved + self.held + self.up_to_date + self.failed


def totals(results: Iterable[MoveResult]) -> Totals:
    """Count a release for each root, and a provider or a module for each set of roots that move it together."""
    states: dict[object, str] = {}
    for result in results:
        state = (
            "held" if result.held_back or (result.refused and result.kind is not SubjectKind.RELEASE) else "up_to_date"
        )
        if result.target:
            state = "part_way" if result.held_back else "moved"
        objecting = {each.name for each in result.deciding.assessments if not each.agrees} if result.deciding else set()
        for root in result.roots:
            is_failed = result.error and (not result.is_refusal or not objecting or root in objecting)
            states[result.name, root] = "failed" if is_failed and not result.target else state
    found = list(states.values())
    part_way = found.count("part_way")
    return Totals(found.count("moved") + part_way, part_way, *map(found.count, ("held", "up_to_date", "failed")))


def folded(results: Iterable[MoveResult]) -> list[MoveResult]:
    """Join those that had the same outcome in different roots, so that a report says it once."""
    alike: dict[object, MoveResult] = {}
    for result in results:
        statuses = tuple((each.version, each.status) for each in result.versions)
        ends = (
            result.name,
            result.package,
            result.tool,
            result.current,
            result.new_tool,
            result.target,
            bool(result.files),
        )
        key = ends, statuses, result.error, result.left_behind, result.apply_first
        alike[key] = _joined(alike[key], result) if key in alike else result
    return list(alike.values())


def _joined(first: MoveResult, second: MoveResult) -> MoveResult:
    versions = [
        replace(
            one,
            assessments=[*one.assessments, *other.assessments],
            reasons=[*one.reasons, *other.reasons],
            tried_with=list(dict.fromkeys([*one.tried_with, *other.tried_with])),
        )
        for one, other in zip(first.versions, second.versions, strict=True)
    ]
    return replace(
        first,
        roots=[*first.roots, *second.roots],
        subjects=[*first.subjects, *second.subjects],
        files=list(dict.fromkeys([*first.files, *second.files])),
        versions=versions,
        narrowed=[*first.narrowed, *second.narrowed],
    )
