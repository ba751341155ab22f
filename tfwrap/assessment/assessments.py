"""The question that is put about a move, and the answer."""

import os
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Protocol

from tfwrap.assessment.mends import Mend
from tfwrap.assessment.reasons import Concern, Reason, Weight
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.facts.acceptances import Acceptance
from tfwrap.facts.state_formats import Incompatibility, Release
from tfwrap.objects.address import Dialect, parse
from tfwrap.project.evidence import Basis, Evidence
from tfwrap.project.session import Root
from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.failures import Unmet
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.variant import Variant
from tfwrap.versions.subjects import Move, ReleaseSubject, WrittenMove


class Depth(IntEnum):
    """How far an assessment goes, the cheapest first."""

    FILES = 0  # the rules, the constraints and the state; nothing is fetched
    CODE = 1  # also the variables, outputs and constraints of each module that moves
    VALIDATE = 2  # also `init` and `validate`, with no backend
    PLAN = 3  # a whole rehearsal
    REBUILD = 4  # and, where files were edited, plans from an empty state


@dataclass(frozen=True, eq=False)
class Before:
    """What a candidate is compared with, where that is not the checkout as it is."""

    name: str
    variant: Variant
    is_old_code: bool = False  # it is an earlier revision, so a difference may come from an edit to the code


@dataclass(frozen=True)
class Change:
    """Moves as one root meets them."""

    root: Root
    moves: tuple[Move, ...] = ()  # also those of the other roots that move with it
    undone: tuple[WrittenMove, ...] = ()  # moves that today's files have, and that this takes back
    fixes: frozenset[tuple[str, bytes]] = frozenset()  # files that are edited first, by real path
    before: Before | None = None
    moving_with: frozenset[Root] = frozenset()  # roots whose release moves too, where `moves` leaves theirs out
    # What the inputs that no longer count used to set: each an address without keys, and an attribute or "" for any.
    unset: frozenset[tuple[str, str]] = frozenset()

    @property
    def own_moves(self) -> list[Move]:
        return [move for move in self.moves if move.subject.root == self.root]

    @property
    def release_move(self) -> Move | None:
        return next((move for move in self.own_moves if isinstance(move.subject, ReleaseSubject)), None)


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong with a version. Another version that has the same fault gives an equal value."""

    what: Hashable
    address: str = ""  # of the object that differs
    place: str = ""  # file:line of an error, from the folder where the binary ran
    subject: str = ""  # the name of the subject, where a check knows it
    is_of_release: bool = False  # it comes from a check that is only made of a release

    @property
    def module_key(self) -> str:
        """The manifest's key of the module that holds it. Empty if it is in the root's own files."""
        if self.address:
            return ".".join(step.name for step in parse(self.address, Dialect()) or () if step.kind == "module")
        return fetched_module_at(self.place)


Faults = frozenset[Fault]


@dataclass(frozen=True)
class ReadingRoot:
    """A root that reads another's state through terraform_remote_state."""

    root: str
    release: Release
    producer: str
    certain: bool  # False if the two backends' settings are not all known


@dataclass
class Findings:
    """What the checks found, before anything has overruled it."""

    reasons: list[Reason] = field(default_factory=list)
    notes: list[Concern] = field(default_factory=list)  # deprecations and the like
    settled: list[Concern] = field(default_factory=list)  # warnings that the plans have answered
    ended: list[Concern] = field(default_factory=list)  # findings that the move takes away
    lacking: list[Concern] = field(default_factory=list)  # what the project uses, and the other tool does not have
    later_errors: list[str] = field(default_factory=list)  # that the binary gives only once the first are mended
    leaves_an_error: bool = False  # the old release has an error here that another release avoids
    mends_a_plan: bool = False  # so the baseline may plan the very harm that the move is meant to end
    readers: Sequence[ReadingRoot] = ()
    cannot_go_back: Incompatibility | None = None  # why the old release cannot read what the new one writes
    evidence: Evidence | None = None  # of the rules alone


@dataclass(frozen=True, eq=False)
class Assessment:
    change: Change
    name: str  # the root's folder, as it is shown
    verdict: Verdict  # once the flags and the accepted differences have counted
    findings: Findings = field(default_factory=Findings)
    holds: Sequence[Reason] = ()  # the reasons that nothing has overruled
    faults: Faults = frozenset()  # those that another version may be free of
    trials: Sequence[Trial] = ()
    installation: Comparison | None = None  # in place of trials, if only `init` or `validate` was run
    rebuilds: Sequence[Trial] = ()  # from an empty state
    mends: Sequence[Mend] = ()  # that `change.fixes` holds for its own moves
    outgrown: Sequence[Acceptance] = ()  # entries that are for one of its moves, up to an older version
    after: Variant | None = None
    error: str = ""  # so nothing is known of the move

    @property
    def agrees(self) -> bool:
        return self.verdict is Verdict.AGREES

    @property
    def is_untold(self) -> bool:
        """True if the root gives too little evidence, as it would for any other version."""
        return self.verdict is Verdict.CANNOT_TELL and not self.faults and not self.error

    @property
    def overruled(self) -> list[Reason]:
        """The reasons that the flags have overruled. A range that only has to move is none."""
        return [each for each in self.findings.reasons if each not in self.holds and each.weight is not Weight.RANGE]

    @property
    def possible_causes(self) -> list[Concern]:
        """The warnings of rules that the plans' differences may bear out."""
        return [each for each in self.findings.notes if each.severity != "note" and self.faults]

    @property
    def gravity(self) -> int:
        """How much had to be overruled: 0 for nothing, 1 for a doubt, and 2 for a fault."""
        return max((2 if reason.weight is Weight.FAULT else 1 for reason in self.overruled), default=0)

    @property
    def telling_trials(self) -> list[Trial]:
        """The trials on today's state, and those from an empty state that differ."""
        return [*self.trials, *(each for each in self.rebuilds if each.verdict is Verdict.DIFFERS)]

    @property
    def comparisons(self) -> list[Comparison]:
        return [self.installation] if self.installation else [trial.comparison for trial in self.trials]

    @property
    def installed(self) -> Installed | None:
        return next((each.installed for each in self.comparisons if each.installed), None)

    @property
    def need(self) -> Unmet | None:
        """The constraints on a provider that its version does not meet."""
        return next((reason.need for reason in self.holds if reason.need), None)


class Judge(Protocol):
    """The assessor, or one that mends each change before it asks the assessor."""

    def assess_all(self, changes: Sequence[Change], depth: Depth, why: str = "") -> list[Assessment]: ...

    def company(self, root: Root) -> Iterable[Root]:
        """Return the other roots that a change of this one may reach, and that must be asked with it."""


def fetched_module_at(place: str) -> str:
    """Return the key of the module that `init` has installed at a path. Empty for any other path."""
    fetched = re.search(r"(?:^|/)\.[^./][^/]*/modules/([^/]+)/", place.replace(os.sep, "/"))
    return fetched.group(1) if fetched else ""


def is_within(key: str, outer_keys: Iterable[str]) -> bool:
    """True if a module's key is one of these, or that of a call beneath one."""
    return any(f"{key}.".startswith(f"{outer}.") for outer in outer_keys)


def weakest_basis(trials: Sequence[Trial]) -> Basis:
    """Return what a disagreement rests on, or else the weakest of what the trials gave."""
    differing = [trial for trial in trials if trial.verdict is Verdict.DIFFERS]
    return min((trial.basis for trial in differing or trials), key=lambda basis: basis.strength, default=Basis.RULES)
