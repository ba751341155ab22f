"""What an upgrade found and did for each provider and module, with everything worked out that any format shows."""

from collections.abc import Sequence
from typing import NamedTuple

from tfwrap.assessment.verdicts import Trial
from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version
from tfwrap.rehearsal.failures import Failure
from tfwrap.rules.dependencies import DependencyKind
from tfwrap.versions.provider_locks import Coverage
from tfwrap.workflows.dependencies.uses import Revision
from tfwrap.workflows.upgrading.blockers import Breaks, MayBreak, OutsideBound
from tfwrap.workflows.upgrading.results import Status, Upgrade


class NeedsProvider(NamedTuple):
    provider: str
    constraint: str
    option: str  # that would let it move too; empty if this upgrade could not

    def __str__(self) -> str:
        advice = f"; `{self.option}` moves that with it" if self.option else ""
        return f"needs {self.provider} {self.constraint}{advice}"


class FailsToInstall(NamedTuple):
    """Of an upgrade with no rehearsal, whose `init` still ran."""

    failure: Failure

    def __str__(self) -> str:
        return f"cannot be installed: {self.failure}"


DependencyHold = Breaks | MayBreak | OutsideBound | NeedsProvider | FailsToInstall


class DependencyCandidate(NamedTuple):
    revision: Revision
    status: Status
    holds: tuple[DependencyHold, ...] = ()  # those that were accepted too
    trials: tuple[Trial, ...] = ()


class Narrowed(NamedTuple):
    """A lock entry whose checksums serve fewer platforms than before."""

    path: str
    before: Coverage
    after: Coverage


class DependencyUpgrade(NamedTuple):
    """One provider or module, in the roots that move it together."""

    kind: DependencyKind | None  # None for a root that could not be read at all
    name: str
    source: str  # with no credentials
    tool: Tool
    roots: Sequence[str]
    current: Revision | None = None
    target: Revision | None = None
    files: Sequence[str] = ()  # that were changed, or would be
    candidates: Sequence[DependencyCandidate] = ()  # the chosen one and those above it, newest first
    untried: Sequence[Version] = ()  # above the chosen one
    narrowed: Sequence[Narrowed] = ()
    newer_schemas: Sequence[str] | None = None  # the stored types that `current` could not read after an apply
    error: str = ""

    @property
    def chosen(self) -> DependencyCandidate | None:
        return next((each for each in self.candidates if each.status is Status.CHOSEN), None)

    @property
    def refused(self) -> list[DependencyCandidate]:
        return [each for each in self.candidates if each.status is not Status.CHOSEN]

    @property
    def held_back(self) -> bool:
        return bool(self.refused)


class Results(NamedTuple):
    """All that one `upgrade` did. A part is None if it was not asked for."""

    releases: Sequence[Upgrade] | None
    dependencies: Sequence[DependencyUpgrade] | None

    @property
    def parts(self) -> list[Upgrade | DependencyUpgrade]:
        return [*(self.releases or ()), *(self.dependencies or ())]


def folded_dependencies(upgrades: Sequence[DependencyUpgrade]) -> list[DependencyUpgrade]:
    """Join those that had the same outcome in different roots, so that a report says it once."""
    alike: dict[object, DependencyUpgrade] = {}
    for upgrade in upgrades:
        statuses = tuple((each.revision, each.status) for each in upgrade.candidates)
        key = upgrade.name, upgrade.source, upgrade.tool, upgrade.current, upgrade.target, statuses, upgrade.error
        alike[key] = _joined(alike[key], upgrade) if key in alike else upgrade
    return list(alike.values())


def _joined(first: DependencyUpgrade, second: DependencyUpgrade) -> DependencyUpgrade:
    pairs = zip(first.candidates, second.candidates, strict=True)
    schemas = None
    if first.newer_schemas is not None and second.newer_schemas is not None:
        schemas = sorted({*first.newer_schemas, *second.newer_schemas})
    return first._replace(
        roots=[*first.roots, *second.roots],
        files=list(dict.fromkeys([*first.files, *second.files])),
        candidates=[one._replace(holds=one.holds + two.holds, trials=one.trials + two.trials) for one, two in pairs],
        narrowed=[*first.narrowed, *second.narrowed],
        newer_schemas=schemas if schemas is not None else first.newer_schemas or second.newer_schemas or None,
    )
