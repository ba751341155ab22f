"""Fixing one root: inner expressions first, pass after pass, until no fix is left. Nothing is written here."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tfwrap.base.versions import Version
from tfwrap.language.blocks import Block
from tfwrap.language.syntax import MAX_DEPTH
from tfwrap.mending.limits import Limits
from tfwrap.project.session import Root, Session
from tfwrap.rules.dependencies import Versions
from tfwrap.rules.engine import Engine
from tfwrap.rules.fixes.making import Fix, fixed_source
from tfwrap.rules.fixes.site import NoFix
from tfwrap.rules.lower_bound import TOO_LOW, lower_bound_finding
from tfwrap.rules.rule import Finding, Rule, RuleKind, Severity

NOT_PROVABLE = "no plan from an empty state could be made to show that it has no effect"
_MOST_PASSES = 2 * MAX_DEPTH
_PATIENCE = 3  # passes in which a rule's fixes do not lessen its findings


class Applied(NamedTuple):
    path: str  # real
    line: int  # in the file as it was at that pass
    rule: str
    title: str
    changes_backend: bool
    resource: str = ""  # the TYPE.NAME of the resource that the edit is in, if it is in one
    only_removes: bool = False  # it takes an argument away from a provider, and writes nothing in its place


class Unfixed(NamedTuple):
    path: str
    line: int
    rule: str
    change: str  # what to do by hand
    reason: str


class Fixed(NamedTuple):
    contents: dict[str, bytes]  # by real path, of the files that change
    applied: list[Applied]
    unfixed: list[Unfixed]


class Goal(NamedTuple):
    version: Version
    current: Version | None  # the release that required_version must still allow; None leaves that alone
    deprecations: bool = True  # or only what stands in the way of the release and the providers
    running: Version | None = None  # the root's own release, if it is known to have one
    versions: Versions | None = None  # the providers' versions to fix for, in place of the locked ones
    fixes_release: bool = True  # or only what the providers need
    removals: bool = True  # whether a provider's argument may be removed with nothing in its place


class _NoEnd(Exception):
    """A rule's fix writes what the rule then finds again."""

    def __init__(self, rule_id: str) -> None:
        self.rule_id = rule_id


def fix_root(session: Session, root: Root, goal: Goal, limits: Limits, earlier: Mapping[str, bytes] = {}) -> Fixed:
    """Fix one root, pass by pass. `earlier` holds the files that fixes for other roots have changed."""
    endless: set[str] = set()
    while True:
        try:
            return _all_passes(session, root, goal, limits, earlier, endless)
        except _NoEnd as error:
            endless.add(error.rule_id)


def _all_passes(
    session: Session, root: Root, goal: Goal, limits: Limits, earlier: Mapping[str, bytes], endless: set[str]
) -> Fixed:
    contents: dict[str, bytes] = {}
    applied: list[Applied] = []
    counts: list[Counter[str]] = []
    while True:
        engine = session.with_overlay({**earlier, **contents}).engine(root)
        fixes, unfixed = _fixes(engine, goal, limits, endless)
        counts.append(Counter(fix.finding.rule.id for fix in fixes))
        _check_progress(counts)
        made = len(applied)
        for path, in_file in _by_file(fixes).items():
            source, kept, dropped = _fix_file(in_file)
            unfixed += [_unfixed(fix.finding, "the result would not parse") for fix in dropped]
            if source != in_file[0].file.source:
                contents[path] = source
                applied += [_applied(path, fix) for fix in kept]
        if len(applied) == made:
            return Fixed(contents, applied, unfixed)


def _check_progress(counts: list[Counter[str]]) -> None:
    """Raise _NoEnd if the passes are stuck. One rule's fixes may wait for others', so a gain by any is progress."""
    recent = counts[-_PATIENCE - 1 :]
    stuck = len(recent) > _PATIENCE and all(recent[-1][rule_id] >= count for rule_id, count in recent[0].items())
    if counts[-1] and (stuck or len(counts) > _MOST_PASSES):
        raise _NoEnd(counts[-1].most_common(1)[0][0])


def _fixable_findings(engine: Engine, goal: Goal) -> Iterator[Finding]:
    if goal.fixes_release:
        yield from _release_findings(engine, goal)
    yield from _provider_findings(engine, goal)


def _release_findings(engine: Engine, goal: Goal) -> Iterator[Finding]:
    for rule in (*engine.catalogue.rules, *engine.catalogue.gates):
        wanted = goal.deprecations or rule.kind != RuleKind.DEPRECATION
        if rule.fix and wanted and rule.affects(engine.tool, goal.version):
            # On a release that has the fault already, what is not reached is part of code that works.
            lives_with_it = goal.running is not None and rule.affects(engine.tool, goal.running)
            find = _also_unreached if rule.fix.get("unreached") and not lives_with_it else Engine.findings_of
            yield from find(engine, rule, goal.version)


def _provider_findings(engine: Engine, goal: Goal) -> Iterator[Finding]:
    providers = engine.dependencies.moved(goal.versions) if goal.versions else engine.dependencies
    for rule in providers.rules:
        if rule.fix and (goal.deprecations or rule.kind != RuleKind.DEPRECATION):
            yield from providers.findings(rule, goal.version)
        if rule.fix and goal.deprecations:
            yield from providers.early_findings(rule, goal.version)


def _also_unreached(engine: Engine, rule: Rule, version: Version) -> Iterator[Finding]:
    """Yield a rule's findings in branches that are not taken too, which fail on the day that a variable changes."""
    triggers = []
    for trigger in rule.trigger:
        triggers.append({"anywhere" if key == "contains" else key: value for key, value in trigger.items()})
    separate = Engine(engine.catalogue, engine.context, engine.ignored)
    for finding in separate.findings_of(rule._replace(trigger=triggers), version):
        argument = finding.hit.argument
        is_a_type = argument is not None and argument.name == "type" and argument.block.type in ("variable", "output")
        if not is_a_type:
            yield finding


def _fixes(engine: Engine, goal: Goal, limits: Limits, endless: set[str]) -> tuple[list[Fix], list[Unfixed]]:
    fixes, unfixed = _made(list(_fixable_findings(engine, goal)), engine, goal, limits, endless)
    if fixes or goal.current is None or TOO_LOW.id in engine.ignored:
        return fixes, unfixed
    # Last, since other fixes may bring in a feature.
    too_low = lower_bound_finding(engine, goal.current)
    if too_low is None or not too_low.rule.fix:
        return fixes, unfixed
    fixes, not_raised = _made([too_low], engine, goal, limits, endless)
    return fixes, unfixed + not_raised


def _made(
    findings: list[Finding], engine: Engine, goal: Goal, limits: Limits, endless: set[str]
) -> tuple[list[Fix], list[Unfixed]]:
    fixes, refused = [], []
    for finding in findings:
        if finding.rule.id in endless:
            refused.append((finding, "the fix writes what its rule then finds again"))
            continue
        try:
            fix = limits.permitted_fix(engine.context, finding, goal.version, goal.versions)
        except NoFix as refusal:
            refused.append((finding, str(refusal)))
            continue
        if _only_removes(fix) and not goal.removals:
            refused.append((finding, NOT_PROVABLE))
        else:
            fixes.append(fix)
    left_alone = {_working_resource(finding) for finding, _ in refused} - {None}
    whole = [fix for fix in fixes if _working_resource(fix.finding) not in left_alone]
    for fix in fixes:
        if _working_resource(fix.finding) in left_alone:
            refused.append((fix.finding, "another use of this resource has to change with it"))
    return whole, [_unfixed(finding, reason) for finding, reason in refused]


def _only_removes(fix: Fix) -> bool:
    return fix.finding.dependency is not None and not any(edit.text.strip() for edit in fix.edits)


def _working_resource(finding: Finding) -> tuple[str, Block] | None:
    """Return the rule and the resource of a provider's note. That code works, and half of a rename might not."""
    hit = finding.hit
    if finding.dependency is None or finding.severity != Severity.NOTE or hit.block is None:
        return None
    return finding.rule.id, hit.read.resource if hit.read else hit.block.top


def _by_file(fixes: list[Fix]) -> dict[str, list[Fix]]:
    """Group the fixes by real path, as links may give one file several names."""
    groups: dict[str, list[Fix]] = {}
    real_paths: dict[str, str] = {}
    for fix in fixes:
        if fix.file.path not in real_paths:
            real_paths[fix.file.path] = os.path.realpath(fix.file.path)
        groups.setdefault(real_paths[fix.file.path], []).append(fix)
    return groups


def _fix_file(fixes: list[Fix]) -> tuple[bytes, list[Fix], list[Fix]]:
    """The new content, the fixes that are in it, and those that would not parse."""
    source = fixes[0].file.source
    chosen = _innermost(fixes)
    content = fixed_source(source, chosen)
    if content is not None:
        return content, chosen, []
    dropped = _unparsable(source, chosen)
    others = [fix for fix in fixes if fix not in dropped]
    if not others or not dropped:
        return source, [], dropped or chosen
    content, kept, also_dropped = _fix_file(others)
    return content, kept, dropped + also_dropped


def _unparsable(source: bytes, fixes: list[Fix]) -> list[Fix]:
    """Find the fixes whose result does not parse, by halving, since each trial parses the whole file."""
    if fixed_source(source, fixes) is not None:
        return []
    if len(fixes) == 1:
        return fixes
    middle = len(fixes) // 2
    return _unparsable(source, fixes[:middle]) + _unparsable(source, fixes[middle:])


def _innermost(fixes: list[Fix]) -> list[Fix]:
    """As many as do not touch each other. Of two that nest, the inner one ends first, and so is taken."""
    chosen: list[Fix] = []
    for fix in sorted(fixes, key=lambda fix: (fix.end, -fix.start)):
        if not chosen or (fix.start >= chosen[-1].end and fix.start > chosen[-1].start):
            chosen.append(fix)
    return chosen


def _applied(path: str, fix: Fix) -> Applied:
    block = fix.finding.hit.block
    resource = ".".join(block.top.labels) if block and block.top.type == "resource" else ""
    line = fix.file.line_at(fix.start)
    return Applied(path, line, fix.finding.rule.id, fix.title, fix.changes_backend, resource, _only_removes(fix))


def _unfixed(finding: Finding, reason: str) -> Unfixed:
    place, rule = finding.hit.place, finding.rule
    return Unfixed(place.file.path if place else "", place.line if place else 0, rule.id, rule.fix["title"], reason)
