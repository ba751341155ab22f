"""What an upgrade found and did, with everything worked out that any format shows."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.versions import Version
from tfwrap.facts.state_formats import Incompatibility, Release, must_apply_before_leaving
from tfwrap.project.evidence import Basis, Coverage, Evidence
from tfwrap.workflows.upgrading.blockers import Concern, Hold, MustApplyFirst, is_not_due


class Status(StrEnum):
    CHOSEN = "chosen"
    DISAGREES = "disagrees"  # in a rehearsal
    CANNOT_TELL = "cannot tell"  # it would have been chosen, had every root agreed
    LEFT_BEHIND = "left behind"  # it suits these roots, and the others that shared their pin went farther
    HELD = "held"
    AGREES = "agrees"  # but a newer release does too
    PASSED_OVER = "passed over"  # not tried, as it is newer than one that disagrees
    NOT_NEEDED = "not needed"  # not tried, as a better release was chosen


class Candidate(NamedTuple):
    version: Version
    coverage: Coverage
    holds: tuple[Hold, ...] = ()  # those that were accepted too
    notes: tuple[Concern, ...] = ()  # deprecations, and warnings that a plan has answered
    fixes: tuple[Concern, ...] = ()
    trials: tuple[Trial, ...] = ()
    objecting: tuple[str, ...] = ()  # the roots that hold it back, or do not agree
    status: Status = Status.NOT_NEEDED

    @property
    def basis(self) -> Basis:
        """What a disagreement rests on; else the weakest of what the roots gave."""
        trials = self.disagreements or self.trials
        bases = [each.basis for each in trials]
        return min(bases, key=lambda basis: basis.strength, default=Basis.RULES)

    @property
    def disagreements(self) -> tuple[Trial, ...]:
        return tuple(each for each in self.trials if each.verdict is Verdict.DIFFERS)


class Reader(NamedTuple):
    """A root that reads another's state through terraform_remote_state."""

    root: str
    release: Release
    producer: str
    certain: bool


class RootOutcome(NamedTuple):
    directory: str
    current: Version
    unread: tuple[str, ...]
    cannot_go_back: Incompatibility | None = None  # why `current` cannot read the state once the target has applied


class Switch(NamedTuple):
    """What changes for a project that takes the other tool."""

    providers: tuple[tuple[str, str], ...] = ()  # each address in the state, now and after the first apply
    lacking: tuple[Concern, ...] = ()  # what the project uses and the other tool's best release does not have
    has_units: bool = False


class Upgrade(NamedTuple):
    tool: Tool
    roots: Sequence[str]
    new_tool: Tool
    outcomes: Sequence[RootOutcome] = ()
    target: Version | None = None
    files: Sequence[str] = ()  # that were changed, or would be
    pins_left: Sequence[str] = ()  # that agree, and that tfwrap does not write; each with how to move it
    candidates: Sequence[Candidate] = ()  # the preferred one first
    readers: Sequence[Reader] = ()
    unlisted: str = ""  # why only the releases on this machine were considered
    switch: Switch | None = None
    backend_changed: Sequence[str] = ()  # the roots whose backend a fix changes
    error: str = ""
    is_refusal: bool = False  # the error is only that no release which was named suits every root
    left_behind: bool = False  # the others that shared its pin moved, and `files` keep it where it is

    @property
    def current(self) -> Version | None:
        return min((each.current for each in self.outcomes), key=lambda version: version.core, default=None)

    @property
    def chosen(self) -> Candidate | None:
        return self.with_status(Status.CHOSEN)

    def with_status(self, status: Status) -> Candidate | None:
        return next((each for each in self.candidates if each.status is status), None)

    @property
    def refused(self) -> list[Candidate]:
        """The releases that would have been preferred to the one that the project ends on."""
        refused = []
        for candidate in self.candidates:
            if candidate.status in (Status.CHOSEN, Status.LEFT_BEHIND):
                break
            refused.append(candidate)
            if candidate.status is Status.CANNOT_TELL:
                break
        return refused

    @property
    def first_disagreement(self) -> Candidate | None:
        disagreeing = [each for each in self.refused if each.status is Status.DISAGREES]
        return disagreeing[-1] if disagreeing else None

    @property
    def held_back(self) -> bool:
        for candidate in self.refused:
            is_due = not any(map(is_not_due, candidate.holds))
            if is_due and candidate.status in (Status.DISAGREES, Status.CANNOT_TELL, Status.HELD):
                return True
        return self.left_behind

    @property
    def apply_first(self) -> tuple[int, int] | None:
        """The line that the project ends on, if it must apply before a later release can run."""
        final = self.target or self.current
        if final is None or self.new_tool != TERRAFORM:
            return None
        if self.target and must_apply_before_leaving(self.target):
            return final.line
        for candidate in self.refused:
            if any(isinstance(hold, MustApplyFirst) and hold.line == final.line for hold in candidate.holds):
                return final.line
            if any(each.comparison.failure and each.comparison.failure.legacy_provider for each in candidate.trials):
                return final.line if must_apply_before_leaving(final) else None
        return None

    @property
    def unread(self) -> tuple[str, ...]:
        if len(self.outcomes) == 1:
            return self.outcomes[0].unread
        return tuple(f"{name} in {each.directory}" for each in self.outcomes for name in each.unread)

    def evidence_of(self, candidate: Candidate) -> Evidence:
        return Evidence(candidate.basis, candidate.coverage, self.unread)

    @property
    def deciding(self) -> Candidate | None:
        """The release that was chosen, or else the one whose refusal says the most."""
        rehearsed = [each for each in self.candidates if each.trials]
        best = self.chosen or self.with_status(Status.CANNOT_TELL)
        return best or self.first_disagreement or next(reversed(rehearsed or self.candidates), None)

    @property
    def evidence(self) -> Evidence | None:
        return self.evidence_of(self.deciding) if self.deciding else None


class Totals(NamedTuple):
    roots: int
    moved: int
    held_back: int
    up_to_date: int
    failed: int


def totals(upgrades: Sequence[Upgrade]) -> Totals:
    """Count the roots. One that moves part of the way counts as moved and as held back."""
    roots = moved = held_back = up_to_date = failed = 0
    for upgrade in upgrades:
        count = len(upgrade.roots)
        roots += count
        if upgrade.error:
            objecting = upgrade.deciding.objecting if upgrade.is_refusal and upgrade.deciding else ()
            failed += len(objecting) or count
            held_back += count - (len(objecting) or count)
            continue
        if upgrade.target:
            moved += count
        if upgrade.held_back:
            held_back += count
        if not upgrade.target and not upgrade.held_back:
            up_to_date += count
    return Totals(roots, moved, held_back, up_to_date, failed)


def folded(upgrades: Sequence[Upgrade]) -> list[Upgrade]:
    """Join the groups that had the same outcome, so that a report says it once."""
    alike: dict[object, Upgrade] = {}
    for upgrade in upgrades:
        statuses = tuple((each.version, each.status) for each in upgrade.candidates)
        ends = upgrade.tool, upgrade.current, upgrade.new_tool, upgrade.target, bool(upgrade.files)
        key = ends, statuses, upgrade.error, upgrade.left_behind, upgrade.switch, upgrade.apply_first
        alike[key] = _joined(alike[key], upgrade) if key in alike else upgrade
    return list(alike.values())


def _joined(first: Upgrade, second: Upgrade) -> Upgrade:
    candidates = []
    for one, other in zip(first.candidates, second.candidates, strict=True):
        candidates.append(
            one._replace(
                holds=one.holds + other.holds,
                notes=one.notes + other.notes,
                fixes=one.fixes + other.fixes,
                trials=one.trials + other.trials,
            )
        )
    return first._replace(
        roots=[*first.roots, *second.roots],
        outcomes=[*first.outcomes, *second.outcomes],
        files=list(dict.fromkeys([*first.files, *second.files])),
        pins_left=list(dict.fromkeys([*first.pins_left, *second.pins_left])),
        readers=[*first.readers, *second.readers],
        backend_changed=[*first.backend_changed, *second.backend_changed],
        candidates=candidates,
    )
