"""What the rules find with a root's new versions that they did not find with the old."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfwrap.assessment.verdicts import Trial, Verdict, worst
from tfwrap.base.versions import parse_version
from tfwrap.facts.invocation import read_invocation
from tfwrap.objects.provider_source import parse_provider_source
from tfwrap.project.findings import Reported, describe
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.variant import Variant
from tfwrap.rules.context import Context
from tfwrap.rules.dependencies import Versions
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Owner, RuleKind, Severity
from tfwrap.workflows.dependencies.judging import RuleHold
from tfwrap.workflows.revision.moves import Kind, Move, Release
from tfwrap.workflows.revision.results import RuleFinding
from tfwrap.workflows.revision.trying import RootTrials
from tfwrap.workflows.upgrading.judging import plan_would_show


class _Judged(NamedTuple):
    engine: Engine
    release: Release
    versions: Versions  # in place of those in the files

    def findings(self) -> list[Finding]:
        version = self.release.version
        of_release = [each for each in self.engine.findings(version) if each.dependency is None]
        return of_release + self.engine.dependency_findings(version, self.versions)


def new_findings(
    root: RootTrials, variant: Variant, trials: Sequence[Trial], moves: Sequence[Move]
) -> list[RuleFinding]:
    """Return the gravest new finding of each rule. The caller holds the session."""
    is_settled = worst(trials) is Verdict.AGREES and all(trial.left_nothing_out for trial in trials)
    found: dict[str, RuleFinding] = {}
    for trial in trials:
        installed = trial.comparison.installed
        after = _judged(root, variant, installed, trial)
        for finding in _new(_before(root, variant, trial, moves), after):
            verdict = _verdict_on(finding, is_settled)
            earlier = found.get(finding.rule.id)
            if earlier is None or list(Verdict).index(verdict) > list(Verdict).index(earlier.verdict):
                reported = _with_real_paths(describe(after.engine, finding, after.release.version), installed)
                found[finding.rule.id] = RuleFinding(reported, verdict, _move_behind(finding, moves))
    return list(found.values())


def _before(root: RootTrials, candidate: Variant, trial: Trial, moves: Sequence[Move]) -> _Judged:
    """Return today's code on the old versions, even where that could not be installed."""
    baseline = root.rehearsal.baseline
    assert isinstance(baseline, Variant)
    installed = next((each for each in root.rehearsal.installed if each.folder == trial.comparison.folder), None)
    if installed and trial.comparison.installed and not root.uses_base_code:
        return _judged(root, baseline, installed, trial)
    judged = _judged(root, candidate._replace(program=baseline.program), trial.comparison.installed, trial)
    return judged._replace(versions=judged.versions.moved(_locked(installed)).moved(_old_versions(root, moves)))


def _judged(root: RootTrials, variant: Variant, installed: Installed | None, trial: Trial) -> _Judged:
    tool, version, _ = variant.program
    own = root.root._replace(tool=tool)
    session = root.rehearser.session
    edited = session.with_overlay(variant.overlay)
    world, folder = edited.world, own.directory
    if installed:
        world, folder = installed.view(world), installed.path(installed.folder)
        config = installed.configuration(world, tool)
    else:
        config = edited.configuration(own)
    plan = read_invocation(root.settings.plan(trial.comparison.workspace).args, world, config.root.folder.path)
    context = Context(
        config, world, variables_of=plan, unit_folder=folder if root.settings.through_terragrunt else None
    )
    engine = Engine(session.catalogue(own), context, session.settings(own).ignore)
    return _Judged(engine, Release(tool, version), _locked(installed))


def _locked(installed: Installed | None) -> Versions:
    entries = installed.lock.entries.items() if installed else ()
    return Versions({source: version for source, entry in entries if (version := parse_version(entry.version))})


def _old_versions(root: RootTrials, moves: Sequence[Move]) -> Versions:
    providers, modules = {}, {}
    for move in moves:
        version = parse_version(move.old)
        source = parse_provider_source(move.name)
        if version and source and move.kind is Kind.PROVIDER:
            providers[source.for_tool(root.old_release.tool)] = version
        elif version and move.key:
            modules[move.key] = version
    return Versions(providers, modules)


def _new(before: _Judged, after: _Judged) -> Iterator[Finding]:
    had = {(each.rule.id, each.severity) for each in before.findings()}
    for finding in (*after.findings(), *_crossed(before.release, after)):
        rule = finding.rule
        is_old = (rule.id, finding.severity) in had or (rule.id, Severity.ERROR) in had
        is_remark = finding.severity == Severity.NOTE or rule.until_init or rule.kind == RuleKind.PROJECT
        if not is_old and not is_remark:
            yield finding


def _crossed(old: Release, after: _Judged) -> Iterator[Finding]:
    """Yield the deliberate changes that lie between the two releases."""
    for rule in after.engine.catalogue.rules:
        if rule.kind == RuleKind.CHANGE and rule.affects(*old) != rule.affects(*after.release):
            yield from after.engine.findings_of(rule, after.release.version)


def _verdict_on(finding: Finding, is_settled: bool) -> Verdict:
    rule = finding.rule
    is_certain = finding.dependency or rule.owner is Owner.POLICY or (rule.is_everyday and rule.kind != RuleKind.CHANGE)
    if finding.severity == Severity.ERROR and is_certain:
        return Verdict.DIFFERS
    would_show = RuleHold(finding, "").plan_would_show if finding.dependency else plan_would_show(rule)
    return Verdict.AGREES if is_settled and would_show else Verdict.CANNOT_TELL


def _move_behind(finding: Finding, moves: Sequence[Move]) -> Move | None:
    dependency = finding.dependency
    for move in moves:
        if dependency is None and move.kind is Kind.RELEASE:
            return move
        if dependency and dependency.name == (move.key or move.name):
            return move
    return moves[0] if len(moves) == 1 else None


def _with_real_paths(reported: Reported, installed: Installed | None) -> Reported:
    if installed is None or reported.location is None:
        return reported
    return reported._replace(location=reported.location._replace(file=installed.real_path(reported.location.file)))
