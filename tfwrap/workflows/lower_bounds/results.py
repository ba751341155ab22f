"""What `tfwrap lower-bounds` found."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from tfwrap.base.versions import Version
from tfwrap.facts.version_places import VersionPlace
from tfwrap.project.session import Root
from tfwrap.rehearsal.failures import Diagnostic
from tfwrap.versions.subjects import Subject


class BoundVerdict(StrEnum):
    FALSE = "false"  # a version that the constraints allow fails
    UNPROVEN = "not proven"  # the oldest version that they allow could not be tried
    PROVEN = "proven"
    ABSENT = "absent"  # there is no bound, and no version was seen to fail


@dataclass(frozen=True)
class Raise:
    """An edit that makes a false bound true."""

    name: str  # of the tool or the provider
    path: str
    line: int  # 0 if the constraint is added
    old: str  # empty if the constraint is added
    new: str


@dataclass(frozen=True)
class Bound:
    """The lower bound of the release, or of one provider, in one module."""

    subject: Subject
    verdict: BoundVerdict
    place: VersionPlace | None  # the constraint that allows the fewest old versions, in any module that is called
    oldest_allowed: Version
    oldest_passing: Version | None  # None if the search had to stop
    newest_failing: Version | None = None
    errors: Sequence[Diagnostic] = ()  # on `newest_failing`, with absolute paths
    untried_because: str = ""  # why some version just below `oldest_passing` was not tried
    raises: Sequence[Raise] = ()  # that would make it true


@dataclass(frozen=True)
class ModuleBounds:
    root: Root
    bounds: Sequence[Bound] = ()
    obstacle: str = ""  # why no bound was judged
    errors: Sequence[Diagnostic] = ()  # on the newest versions, with absolute paths

    @property
    def false_bounds(self) -> list[Bound]:
        return [bound for bound in self.bounds if bound.verdict is BoundVerdict.FALSE]


@dataclass(frozen=True)
class BoundsReport:
    modules: Sequence[ModuleBounds]  # as they are after `written`
    written: Sequence[Raise] = ()
    not_written_because: str = ""

    @property
    def verdict(self) -> BoundVerdict:
        verdicts = {bound.verdict for module in self.modules for bound in module.bounds}
        if BoundVerdict.FALSE in verdicts:
            return BoundVerdict.FALSE
        if BoundVerdict.UNPROVEN in verdicts or any(module.obstacle for module in self.modules):
            return BoundVerdict.UNPROVEN
        return BoundVerdict.PROVEN
