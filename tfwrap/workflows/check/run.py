"""Everything there is to say about some root modules, with no download and no network."""

import os
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cache, partial
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.files import is_under
from tfwrap.base.settings import Checks, entries
from tfwrap.base.versions import Version
from tfwrap.facts.acceptances import Acceptance, read_acceptances
from tfwrap.facts.invocation import GUARDED, Invocation, read_invocation
from tfwrap.facts.pin_formats import line_of
from tfwrap.facts.version_spec import VersionSpec
from tfwrap.language.blocks import Place
from tfwrap.mending.described import describe_all
from tfwrap.project.addressing import ADDRESS_RULE, review_addresses
from tfwrap.project.choosing import predict_release
from tfwrap.project.evidence import Evidence, coverage, rules_evidence
from tfwrap.project.findings import Location, Reported, locate
from tfwrap.project.init_refusals import init_refusals
from tfwrap.project.mismatches import lock_mismatch, plan_mismatch
from tfwrap.project.named_releases import release_to_check
from tfwrap.project.policy import policy_obstacles
from tfwrap.project.roots import roots_under, spread
from tfwrap.project.session import Root, Session
from tfwrap.project.shim_release import shim_refusal
from tfwrap.project.tested_modules import TestedModules, tested_modules
from tfwrap.rules.engine import Engine
from tfwrap.rules.lower_bound import lower_bound_finding
from tfwrap.rules.rule import Finding, Severity
from tfwrap.workflows.check import waived

POLICY_RULE = "policy"
NO_RELEASE_RULE = "no-release"


class Readiness(StrEnum):
    BLOCKED = "blocked"
    DOUBTFUL = "doubtful"
    NEEDS_INIT = "needs init"
    READY = "ready"
    UNKNOWN = "unknown"


class CheckRequest(NamedTuple):
    version: VersionSpec | None = None  # in place of each root's own release
    args: Sequence[str] | None = None  # of the one command to check
    with_edits: bool = False  # whether each fix is worked out in full


class RootReport(NamedTuple):
    """What `check` found in one root module."""

    directory: str
    tool: str
    version: str = ""
    source: str = ""  # of the version
    current: str = ""  # the release that it runs on now, when another was asked about
    findings: tuple[Reported, ...] = ()
    waived: tuple[Reported, ...] = ()
    evidence: Evidence | None = None
    error: str = ""  # why it could not be checked
    misuse: bool = False  # that was the fault of an option or a setting

    def count(self, severity: str) -> int:
        return sum(finding.severity == severity for finding in self.findings)

    @property
    def failed(self) -> bool:
        return bool(self.error) or self.count(Severity.ERROR) > 0

    @property
    def fails_strictly(self) -> bool:
        return self.failed or self.count(Severity.WARNING) > 0 or bool(self.evidence and self.evidence.unread)

    @property
    def readiness(self) -> Readiness:
        if self.error:
            return Readiness.UNKNOWN
        lasting = {finding.severity for finding in self.findings if not finding.until_init}
        if Severity.ERROR in lasting:
            return Readiness.BLOCKED
        if Severity.WARNING in lasting and not self.failed:
            return Readiness.DOUBTFUL
        return Readiness.NEEDS_INIT if any(finding.until_init for finding in self.findings) else Readiness.READY


class _Checked(NamedTuple):
    report: RootReport
    waivers: Sequence[waived.WaiverUse] = ()
    entries: Sequence[tuple[Acceptance, str | None]] = ()  # each [[accept]] entry, with why it is spent here


def check_roots(
    session: Session, roots: list[Root], request: CheckRequest, scope: Sequence[str], *, recursive: bool
) -> list[RootReport]:
    """Check each root. A waiver in the named folders, `scope`, that none of the roots needs is unused."""
    results = spread(session, partial(_check_root, request=request), roots)
    needed = {use.waiver for result in results for use in result.waivers if use.may_be_needed}
    certain = request.version is None and request.args is None and not any(each.report.error for each in results)
    reasons: dict[Acceptance, list[str | None]] = {}
    for entry, reason in (use for result in results for use in result.entries):
        reasons.setdefault(entry, []).append(reason)
    reports = []
    for root, result in zip(roots, results, strict=True):
        remarks = []
        for waiver, problem, _ in result.waivers:
            if problem:
                remarks.append(_about_waiver(session, waiver, waived.UNKNOWN_WAIVER, problem))
            elif certain and waiver not in needed and _all_users_checked(session, waiver.path, scope, recursive):
                problem = f"{waiver.rule} is waived here, but it matches nothing"
                remarks.append(_about_waiver(session, waiver, waived.UNUSED_WAIVER, problem))
        if certain:
            remarks += _spent_entries(session, result, reasons, scope, recursive)
        kept = [remark for remark in remarks if remark.rule not in session.settings(root).ignore]
        reports.append(result.report._replace(findings=(*result.report.findings, *kept)))
    return reports


def _spent_entries(
    session: Session,
    checked: _Checked,
    reasons: dict[Acceptance, list[str | None]],
    scope: Sequence[str],
    recursive: bool,
) -> Iterator[Reported]:
    """Yield a note for each [[accept]] entry that no root which reads it could still use."""
    is_whole = cache(lambda path: _all_users_checked(session, path, scope, recursive))
    for entry, _ in checked.entries:
        if None not in reasons[entry] and is_whole(entry.path):
            reason = next(filter(None, reasons[entry]), f"no provider or module is named {entry.move}")
            location = Location(session.world.shown(entry.path), entry.line, 1, "", 0, "")
            message = f"the [[accept]] entry for {entry.address} is spent: {reason}"
            advice = "Delete it once that move is merged."
            yield Reported(waived.SPENT_ENTRY, Severity.NOTE, message, "", location, workaround=advice)


def _all_users_checked(session: Session, path: str, scope: Sequence[str], recursive: bool) -> bool:
    """Whether every root that a waiver serves was checked. A settings file also serves the folders below it."""
    folder = os.path.dirname(path)
    if not any(is_under(folder, top) for top in scope):
        return False
    if recursive or not path.endswith(".toml"):
        return True
    return all(root.directory in scope for root in roots_under(session, [folder], None))


def _about_waiver(session: Session, waiver: waived.Waiver, rule: str, message: str) -> Reported:
    if not waiver.path:
        return Reported(rule, Severity.WARNING, f"{message} ({waiver.shown})", "")
    location = Location(session.world.shown(waiver.path), waiver.line, 1, "", 0, "")
    return Reported(rule, Severity.WARNING, message, "", location)


def _check_root(session: Session, root: Root, *, request: CheckRequest) -> _Checked:
    report = RootReport(session.world.shown(root.directory), root.tool.name)
    invocation = None
    if request.args is not None:
        invocation = read_invocation(request.args, session.world, root.directory)
        root = root._replace(directory=invocation.directory)
    try:
        return _examine(session, root, invocation, request, report)
    except TfwrapError as error:
        return _Checked(report._replace(error=str(error), misuse=isinstance(error, UsageError)))


def _examine(
    session: Session, root: Root, invocation: Invocation | None, request: CheckRequest, report: RootReport
) -> _Checked:
    findings: list[Reported] = []
    if request.version:
        version = release_to_check(session, root, request.version)
        current = _current(session, root)
        report = report._replace(source="--version", current=str(current or ""))
    else:
        choice = predict_release(session, root, invocation)
        version = current = choice.version
        report = report._replace(source=choice.source)
        findings += lock_mismatch(session, root, choice)
        if refusal := shim_refusal(session, root, invocation):
            findings.append(Reported(NO_RELEASE_RULE, refusal.severity, refusal.text, ""))
    if invocation:
        as_read = read_invocation(invocation.args, session.world, release=(root.tool, version))
        invocation = as_read._replace(directory=root.directory)
    engine = session.new_engine(root, invocation, as_it_stands=True)
    for complaint in session.complaints(root):
        raise UsageError(complaint.rpartition("; ")[0])
    matched: list[Finding] = []
    hidden: list[tuple[Finding, waived.Waiver]] = []
    if invocation is None or invocation.operation in GUARDED:
        matched += engine.findings(version, notes=True)
        matched += init_refusals(session, engine, version)
        hidden += waived.waived_findings(session, root, engine, version)
    too_low = lower_bound_finding(engine, current)
    if too_low and too_low.rule.id not in engine.ignored:
        matched.append(too_low)
    findings += plan_mismatch(session, root, invocation, version)
    findings += describe_all(session, root, engine, matched, version, with_edits=request.with_edits)
    if version != current:  # the move has not been made yet, and `init` follows any move
        findings = [each._replace(severity=Severity.NOTE) if each.until_init else each for each in findings]
    tested = tested_modules(session, engine)
    for each in tested.engines:
        in_module = describe_all(session, root, each, each.findings(version, notes=True), version)
        findings += [finding for finding in in_module if finding not in findings]
    findings += _address_problems(session, root, invocation, version)
    findings += _gaps(session, root, engine, tested, version)
    described = describe_all(session, root, engine, [finding for finding, _ in hidden], version)
    waivers = [waiver for _, waiver in hidden]
    report = report._replace(
        version=str(version),
        findings=tuple(findings),
        waived=tuple(each._replace(waived_by=waiver.shown) for each, waiver in zip(described, waivers, strict=True)),
        evidence=rules_evidence(session, root, version, engine),
    )
    uses = list(waived.waiver_uses(session, root, engine, version, set(waivers)))
    return _Checked(report, uses, _entry_uses(session, root, current))


def _entry_uses(session: Session, root: Root, release: Version | None) -> list[tuple[Acceptance, str | None]]:
    accepted = read_acceptances(session.world, root.directory)
    if not accepted:
        return []
    from tfwrap.workflows.check.spent import entry_uses

    return list(entry_uses(session, root, release, accepted))


def _current(session: Session, root: Root) -> Version | None:
    try:
        return predict_release(session, root).version
    except TfwrapError:
        return None


def _address_problems(session: Session, root: Root, invocation: Invocation | None, version: Version) -> list[Reported]:
    if invocation is None:
        return []
    problems = []
    for message in review_addresses(session, root, invocation, version, None).messages:
        severity = message.severity or Severity.NOTE
        release = f"{root.tool.title} {version}"
        problems.append(Reported(ADDRESS_RULE, severity, message.text, release, workaround=" or ".join(message.lines)))
    return problems


def _gaps(session: Session, root: Root, engine: Engine, tested: TestedModules, version: Version) -> Iterator[Reported]:
    """What the rules could not take into account."""
    world = session.world

    def remark(rule: str, severity: str, message: str, place: Place | None = None) -> Reported:
        return Reported(rule, severity, message, f"{root.tool.title} {version}", place and locate(world, place))

    remarks = [remark(waived.NOT_CHECKED, "warning", f"not checked: {what}", at) for at, what in engine.unchecked()]
    for call in engine.context.config.unknown_calls:
        message = f"{call.address} is not installed, so it was not checked"
        remarks.append(remark(waived.NOT_INSTALLED, Severity.NOTE, message, call.block.place))
    end = coverage(engine.catalogue, root.tool, version).end
    if version.core > end.core:
        message = f"{root.tool.title} {version} is newer than the catalogue, which ends at {end}"
        remarks.append(remark(waived.TOO_NEW, Severity.NOTE, f"{message}; its faults are not known"))
    for each in remarks:
        if each.rule not in engine.ignored:
            yield each._replace(folded=each.severity == Severity.NOTE)
    for obstacle in policy_obstacles(engine, version, tested):
        yield remark(POLICY_RULE, Severity.ERROR, obstacle)._replace(policy=True)
    yield from _checks_lowered(session, root)


def _checks_lowered(session: Session, root: Root) -> Iterator[Reported]:
    """Note that checks are turned down, so that the shim would not stop what `check` finds."""
    if session.settings(root).checks is Checks.ON:
        return
    world = session.world
    entry = next(each for each in entries(world, root.tool, root.directory, []) if each.key == "checks")
    message = f"checks are set to {entry.value}, so only a policy stops a command here"
    if not entry.path:
        yield Reported(waived.CHECKS_OFF, Severity.NOTE, f"{message} ({entry.variable})", "")
        return
    line = line_of(world.text(entry.path) or "", "checks", "")
    yield Reported(waived.CHECKS_OFF, Severity.NOTE, message, "", Location(world.shown(entry.path), line, 1, "", 0, ""))
