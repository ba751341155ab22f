"""What the rules find with the new versions that they did not find with the old."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tfwrap.assessment.assessments import Findings, fetched_module_at
from tfwrap.assessment.reasons import Concern, Proof, Reason, ReasonKind, Weight
from tfwrap.assessment.views import View
from tfwrap.facts.state_formats import Release
from tfwrap.rules.dependencies import Versions
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Harm, Owner, Rule, RuleKind, Severity
from tfwrap.versions.subjects import address_of


@dataclass(frozen=True)
class Judged:
    """One side of a move, as the rules see it."""

    view: View
    engines: Sequence[Engine]
    release: Release
    versions: Versions  # in place of those in the files

    def findings(self) -> dict[str, Finding]:
        version = self.release.version
        found = []
        for engine in self.engines:
            found += [each for each in engine.findings(version) if each.dependency is None]
            found += engine.dependency_findings(version, self.versions)
        return _gravest_of_each(found)


def check_rules(before: Judged, after: Judged, moved: Sequence[str], findings: Findings) -> None:
    """Add what the rules say. `moved` are the names of the providers and modules that move."""
    had, has = before.findings(), after.findings()
    lasting_errors, lasting_doubts = _avoidable(before, after)
    for name, finding in has.items():
        rule, concern = finding.rule, _concern(finding, after.view)
        is_error = finding.severity == Severity.ERROR and (rule.is_everyday or finding.dependency is not None)
        is_new = name not in had or (is_error and had[name].severity != Severity.ERROR)
        is_moved = _subject_of(finding) in moved if finding.dependency else before.release != after.release
        is_policy = rule.owner is Owner.POLICY and finding.severity == Severity.ERROR
        if is_policy and ((is_error and is_new) or (is_moved and rule.concerns("plan"))):
            text = f"is stopped by the policy, which --force does not lift: {concern}"
            findings.reasons.append(Reason(ReasonKind.FORBIDDEN, Weight.LIMIT, text, _subject_of(finding), concern))
        elif rule.until_init:
            findings.notes += [concern] if before.release != after.release else []
        elif name in lasting_errors or (is_error and (is_new or (is_moved and _has_clean_version(finding, after)))):
            text = f"breaks on {concern}"
            findings.reasons.append(Reason(ReasonKind.BREAKS, Weight.FAULT, text, _subject_of(finding), concern))
        elif is_new and (name in lasting_doubts or finding.severity != Severity.NOTE):
            findings.reasons.append(_warning(finding, concern))
    for finding in _gravest_of_each(_crossed(before.release, after)).values():
        if finding.rule.kind == RuleKind.DEPRECATION or finding.severity == Severity.NOTE:
            findings.notes.append(_concern(finding, after.view))
        else:
            findings.reasons.append(_warning(finding, _concern(finding, after.view)))
    ended = [finding for name, finding in had.items() if name not in has]
    findings.ended += [_concern(finding, before.view) for finding in ended]
    findings.mends_a_plan = any(finding.dependency and _shows_in_plan(finding) for finding in ended)
    if before.release != after.release:
        findings.leaves_an_error = any(engine.breaks(before.release.version) for engine in before.engines)
    if before.release.tool != after.release.tool:
        findings.lacking += _lacking(before, after, has.values())


def _avoidable(before: Judged, after: Judged) -> tuple[set[str], set[str]]:
    """Return the errors and the doubts that another release is free of. They count even if the old one has them."""
    engines = after.engines if before.release != after.release else ()
    errors = {finding.rule.id for engine in engines for finding in engine.breaks(after.release.version)}
    doubts = {finding.rule.id for engine in engines for finding in engine.doubts(after.release.version)}
    return errors, doubts


def _has_clean_version(finding: Finding, side: Judged) -> bool:
    dependency, release = finding.dependency, side.release.version
    return dependency is not None and bool(
        side.engines[0].dependencies.nearest_clean(dependency, finding.rule, release)
    )


def _warning(finding: Finding, concern: Concern) -> Reason:
    proof = Proof.WHOLE_PLAN if _shows_in_plan(finding) else None
    return Reason(ReasonKind.MAY_BREAK, Weight.DOUBT, f"may break on {concern}", _subject_of(finding), concern, proof)


def _shows_in_plan(finding: Finding) -> bool:
    """True if two plans that agree answer a warning. A fault that only `apply` meets is never answered."""
    rule = finding.rule
    if rule.flaky or not rule.trigger or not rule.concerns("plan"):
        return False
    if finding.dependency:  # a provider's failure in `plan` may need a server's answer that this plan did not get
        return rule.harm == Harm.SILENT
    return (not rule.commands or "plan" in rule.commands) and (rule.kind == RuleKind.CHANGE or rule.harm == Harm.FAILS)


def _crossed(old: Release, after: Judged) -> Iterator[Finding]:
    """Yield the deliberate changes and the deprecations that lie between the two releases."""

    def is_crossed(rule: Rule) -> bool:
        had, has = rule.affects(*old), rule.affects(*after.release)
        return had != has and (rule.kind == RuleKind.CHANGE or has)

    for engine in after.engines if old != after.release else ():
        for rule in engine.catalogue.rules:
            if rule.only_when_crossed and is_crossed(rule):
                yield from engine.findings_of(rule, after.release.version)


def _lacking(before: Judged, after: Judged, found: Iterable[Finding]) -> Iterator[Concern]:
    tool = after.release.tool
    yield from (_concern(finding, after.view) for finding in found if finding.rule.kind == RuleKind.GATE)
    for folder in (each for config in before.view.configs for each in config.folders):
        for file in folder.files:
            if not file.path.endswith(tool.suffixes):
                yield Concern("tofu-file", f"{tool.title} does not read this file", file=before.view.shown(file.path))


def _subject_of(finding: Finding) -> str:
    dependency = finding.dependency
    if dependency is None:
        return ""
    return dependency.source if dependency.provider else address_of(dependency.name)


def _concern(finding: Finding, view: View) -> Concern:
    rule, hit = finding.rule, finding.hit
    return Concern(
        rule=rule.id,
        message=finding.message,
        severity=finding.severity,
        file=view.shown(hit.place.file.path) if hit.place else "",
        line=hit.place.line if hit.place else 0,
        details=(hit.detail,) if hit.detail else (),
        workaround=hit.workaround or rule.workaround,
        upstream=tuple(rule.upstream),
        about=str(finding.dependency or ""),
        has_fix=bool(rule.fix) and not (hit.place and fetched_module_at(view.real_path(hit.place.file.path))),
        is_deprecation=rule.kind == RuleKind.DEPRECATION,
    )


def _gravest_of_each(findings: Iterable[Finding]) -> dict[str, Finding]:
    """Return one finding of each rule. Constraints are left out, as they have a check of their own."""
    gravest: dict[str, Finding] = {}
    for finding in findings:
        earlier = gravest.get(finding.rule.id)
        is_graver = earlier is None or (finding.severity == Severity.ERROR and earlier.severity != Severity.ERROR)
        if is_graver and finding.rule.kind != RuleKind.PROJECT:
            gravest[finding.rule.id] = finding
    return gravest
