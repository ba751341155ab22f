"""Why an upgrade does not take a release. Each reason is a value, and its text is only for people."""

from enum import Enum, auto
from typing import NamedTuple

from tfwrap.base.versions import Version
from tfwrap.facts.state_formats import Incompatibility, Release
from tfwrap.selection.objections import AwaitsPatch, OlderThanState, OutsidePin, UnknownMajor


class Concern(NamedTuple):
    """A rule's finding, at the first place where it matches."""

    rule: str
    message: str
    place: str = ""
    links: tuple[str, ...] = ()
    workaround: str = ""
    has_fix: bool = False
    is_deprecation: bool = False

    @property
    def cited(self) -> str:
        return f"{self.rule} ({self.place})" if self.place else self.rule

    def __str__(self) -> str:
        return f"{self.cited}: {self.message}"


class Breaks(NamedTuple):
    concern: Concern

    def __str__(self) -> str:
        return f"breaks on {self.concern}"


class MayBreak(NamedTuple):
    concern: Concern
    plan_would_show: bool

    def __str__(self) -> str:
        return f"may break on {self.concern}"


class OutsideBound(NamedTuple):
    bound: str  # its name, its text and its place
    moves_for_to: bool

    def __str__(self) -> str:
        advice = "; `--bump` or `--to V` moves it" if self.moves_for_to else ""
        return f"is outside {self.bound}{advice}"


class MustApplyFirst(NamedTuple):
    root: str
    line: tuple[int, int]
    certain: bool = True  # False for a remote state, of which only a plan can tell

    def __str__(self) -> str:
        major, minor = self.line
        state = "the state" if self.root == "." else f"the state of {self.root}"
        text = f"cannot use {state} until a {major}.{minor} release has applied to it"
        return text if self.certain else f"{text}, and no plan has shown that one has; if you know, use `--to V`"


class ReaderCannotRead(NamedTuple):
    reader: str
    release: Release
    problem: Incompatibility
    cure: Version
    certain: bool  # False if the two backends' settings are not all known

    def __str__(self) -> str:
        reads = "reads" if self.certain else "may read"
        return (
            f"writes a state that {self.release} cannot read ({self.problem.value}), and {self.reader} {reads} it on "
            f"that release; first upgrade {self.reader} to {self.cure} or later"
        )


class Forbidden(NamedTuple):
    objection: str

    def __str__(self) -> str:
        return f"is stopped by the policy, which --force does not lift: {self.objection}"


class NoEvidence(NamedTuple):
    end: Version

    def __str__(self) -> str:
        return f"was not rehearsed, and is of a line that the catalogue does not know (it ends at {self.end})"


class NoPlan(NamedTuple):
    root: str

    def __str__(self) -> str:
        where = "" if self.root == "." else f" in {self.root}"
        return f"could not be compared by a plan{where}, which --require-plan and --fix need"


Hold = (
    Breaks
    | MayBreak
    | OutsideBound
    | OutsidePin
    | OlderThanState
    | MustApplyFirst
    | ReaderCannotRead
    | NoEvidence
    | NoPlan
    | Forbidden
    | AwaitsPatch
    | UnknownMajor
)


class Weight(Enum):
    """What it takes to move in spite of a hold."""

    DOUBT = auto()  # --to, or a current release that is broken
    CAUTION = auto()  # --to
    FAULT = auto()  # --force
    LIMIT = auto()  # nothing, as the project would not run on that release


def weight_of(hold: Hold) -> Weight:
    if isinstance(hold, OutsideBound | OutsidePin | Forbidden):
        return Weight.LIMIT
    if isinstance(hold, MayBreak | AwaitsPatch):
        return Weight.DOUBT
    if isinstance(hold, UnknownMajor | NoEvidence):
        return Weight.CAUTION
    if isinstance(hold, ReaderCannotRead | MustApplyFirst) and not hold.certain:
        return Weight.CAUTION
    return Weight.FAULT


def is_not_due(hold: Hold) -> bool:
    """True if the release is merely not due yet. There is nothing in the project for anyone to act on."""
    return isinstance(hold, AwaitsPatch | UnknownMajor)
