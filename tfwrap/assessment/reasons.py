"""What speaks against a move. Each reason is a value, and its text is only for people."""

from dataclasses import dataclass
from enum import Enum, IntEnum, StrEnum, auto

from tfwrap.project.findings import Reported
from tfwrap.rehearsal.failures import Unmet


@dataclass(frozen=True)
class Concern:
    """A rule's finding, at the first place where it matches."""

    rule: str
    message: str
    severity: str = "error"
    file: str = ""  # as it is shown
    line: int = 0
    details: tuple[str, ...] = ()
    workaround: str = ""
    upstream: tuple[str, ...] = ()
    about: str = ""  # the provider or module that has the fault, with its version
    has_fix: bool = False
    is_deprecation: bool = False

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def cited(self) -> str:
        return f"{self.rule} ({self.place})" if self.place else self.rule

    def __str__(self) -> str:
        return f"{self.cited}: {self.message}"


def concern_in(reported: Reported) -> Concern:
    place = reported.location
    details = [place.label if place else "", *(f"{each.file}:{each.line}: {each.label}" for each in reported.related)]
    return Concern(
        rule=reported.rule,
        message=reported.message,
        severity=reported.severity,
        file=place.file if place else "",
        line=place.line if place else 0,
        details=tuple(filter(None, details)),
        workaround=reported.workaround,
        upstream=reported.upstream,
    )


class ReasonKind(StrEnum):
    """The values are those of the JSON reports."""

    BREAKS = "Breaks"
    MAY_BREAK = "MayBreak"
    FORBIDDEN = "Forbidden"
    OUTSIDE_BOUND = "OutsideBound"
    OUTSIDE_PIN = "OutsidePin"
    NEEDS_PROVIDER = "NeedsProvider"
    DOES_NOT_FIT = "DoesNotFit"
    FAILS_TO_INSTALL = "FailsToInstall"
    NOT_INSTALLED = "NotInstalled"
    NOT_LOCKED = "NotLocked"
    OLDER_THAN_STATE = "OlderThanState"
    MUST_APPLY_FIRST = "MustApplyFirst"
    READER_CANNOT_READ = "ReaderCannotRead"
    NO_EVIDENCE = "NoEvidence"
    NO_PLAN = "NoPlan"
    AWAITS_PATCH = "AwaitsPatch"
    UNKNOWN_MAJOR = "UnknownMajor"


class Weight(Enum):
    """How grave a reason is. tolerance.py says what overrules each."""

    RANGE = auto()  # a range in the project's own files would have to move
    DOUBT = auto()  # it may do harm
    CAUTION = auto()  # too little is known
    FAULT = auto()  # it fails, or does harm
    LIMIT = auto()  # the project would not run at all


class Proof(IntEnum):
    """How much a rehearsal has shown."""

    NOTHING = 0
    RUN = 1  # the binary ran
    PLAN = 2  # plans were compared
    WHOLE_PLAN = 3  # and nothing in them was left out


@dataclass(frozen=True)
class Reason:
    kind: ReasonKind
    weight: Weight
    text: str  # follows the version, as in "1.10.0 is outside ..."
    subject: str = ""  # the name of the subject that it is about, if that is known
    concern: Concern | None = None
    settled_by: Proof | None = None  # what shows that it does not hold here
    apply_first: tuple[int, int] | None = None  # the release line that must apply to the state first
    need: Unmet | None = None

    def __str__(self) -> str:
        return self.text

    @property
    def is_not_due(self) -> bool:
        """True if the release is merely not due yet. There is nothing in the project for anyone to act on."""
        return self.kind in (ReasonKind.AWAITS_PATCH, ReasonKind.UNKNOWN_MAJOR)
