"""What the rules say against moving some of a root's providers and modules."""

from typing import NamedTuple

from tfwrap.base.versions import Version, parse_version
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.variant import Variant
from tfwrap.rules.context import Context
from tfwrap.rules.dependencies import Versions
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Harm, Owner, Rule, Severity
from tfwrap.workflows.dependencies.changes import Moves


class RuleHold(NamedTuple):
    """A finding that the move would bring."""

    finding: Finding
    place: str

    @property
    def is_error(self) -> bool:
        return self.finding.severity == Severity.ERROR

    @property
    def is_policy(self) -> bool:
        return self.is_error and self.finding.rule.owner is Owner.POLICY

    @property
    def plan_would_show(self) -> bool:
        """True for a warning that plans which agree settle. A fault of `apply` alone is never one."""
        return not self.is_error and _shows_in_plan(self.finding.rule)


class RuleFindings(NamedTuple):
    holds: list[RuleHold]
    mends_a_plan: bool  # the move ends a finding of a fault that shows in a plan


def holds_in_files(session: Session, root: Root, release: Version, moves: Moves) -> list[RuleHold]:
    """Judge the versions before anything is fetched. A module that is not installed is not seen."""
    before = _versions({use: use.current for use in moves if use.current})
    return _compared(session.engine(root), release, before, _versions(moves)).holds


def findings_as_installed(
    session: Session, root: Root, variant: Variant, moves: Moves, installed: Installed
) -> RuleFindings:
    """Judge them again with every module that `init` fetched."""
    view = installed.view(session.world.with_overlay(variant.overlay))
    config = installed.configuration(view, root.tool)
    context = Context(config, view, unit_folder=installed.path(installed.folder) if session.unit(root) else None)
    engine = Engine(session.catalogue(root), context, session.settings(root).ignore)
    locked = {source: parse_version(entry.version) for source, entry in installed.lock.entries.items()}
    after = Versions({source: version for source, version in locked.items() if version})
    before = after.moved(_versions({use: use.current for use in moves if use.current}))
    found = _compared(engine, variant.program.version, before, after)
    return found._replace(holds=[hold._replace(place=hold.place.replace(installed.top, "")) for hold in found.holds])


def _versions(moves: Moves) -> Versions:
    known = {use: revision for use, revision in moves.items() if isinstance(revision, Version)}
    providers = {use.provider: version for use, version in known.items() if use.provider}
    return Versions(providers, {use.key: version for use, version in known.items() if not use.provider})


def _compared(engine: Engine, release: Version, before: Versions, after: Versions) -> RuleFindings:
    """Each rule counts once, with its gravest finding."""
    old, new = (
        {each.rule.id: each for each in engine.dependency_findings(release, side)[::-1]} for side in (before, after)
    )
    holds = []
    for finding in (each for rule_id, each in new.items() if rule_id not in old):
        holds.append(RuleHold(finding, finding.hit.place.shown(engine.context.world) if finding.hit.place else ""))
    return RuleFindings(holds, any(_shows_in_plan(old[rule_id].rule) for rule_id in old.keys() - new.keys()))


def _shows_in_plan(rule: Rule) -> bool:
    return bool(rule.trigger) and rule.harm == Harm.SILENT and rule.concerns("plan")
