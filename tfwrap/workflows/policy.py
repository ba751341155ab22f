"""An operator's policy: rules that nothing waives or turns off."""

from collections.abc import Iterator

from tfwrap.base.versions import Version
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Owner, Rule, Severity

# These run nothing from the configuration, and editors call them on half-written files.
_ONLY_READING = ("init", "get", "validate", "providers", "modules", "graph")
_APPLYING = ("apply", "destroy")


def policy_findings(engine: Engine, version: Version) -> list[Finding]:
    """For when other checks are off."""
    findings: list[Finding] = []
    for rule in engine.catalogue.rules:
        if rule.owner is Owner.POLICY and not rule.only_when_crossed and rule.affects(engine.tool, version):
            findings += engine.findings_of(rule, version)
    for rule in engine.catalogue.dependency_rules:
        if rule.owner is Owner.POLICY:
            findings += engine.dependencies.findings(rule, version)
    return findings


def policy_obstacles(engine: Engine, version: Version) -> list[str]:
    """Why the policy could not be applied in full. Otherwise a file that tfwrap cannot read would be a way round it."""
    obstacles = [f"the policy cannot be read: {problem}" for problem in engine.catalogue.policy_problems]
    invocation = engine.context.invocation
    if invocation and invocation.operation in _ONLY_READING:
        return obstacles
    binding = [rule for rule in engine.catalogue.all_rules if _binds(rule, engine, version)]
    gaps: list[str] = []
    if invocation and invocation.operation in _APPLYING:
        gaps += _unknown_versions(engine, binding)
    if any(_needs_configuration(rule, engine) for rule in binding):
        gaps += _unchecked(engine)
    return obstacles + [f"the policy could not be applied: {what}" for what in gaps]


def _binds(rule: Rule, engine: Engine, version: Version) -> bool:
    """True if this is a policy that could stop the command."""
    if rule.owner is not Owner.POLICY or rule.severity != Severity.ERROR or not rule.holds_on(engine.tool, version):
        return False
    invocation = engine.context.invocation
    return invocation is None or (rule.concerns(invocation.operation) and invocation.operation not in rule.warns)


def _needs_configuration(rule: Rule, engine: Engine) -> bool:
    """True if a file that was not read could hide what the rule forbids: a match, a module or a provider."""
    if not rule.is_about_dependencies:
        return bool(rule.trigger)
    if rule.modules or not engine.dependencies.named_by(rule):
        return True
    return bool(rule.trigger and engine.dependencies.affected_by(rule))


def _unknown_versions(engine: Engine, rules: list[Rule]) -> Iterator[str]:
    for rule in rules:
        for dependency in engine.dependencies.without_version(rule) if rule.is_about_dependencies else ():
            yield f"{rule.id} is about {dependency.source}, whose version is not known: {dependency.why_unknown}"


def _unchecked(engine: Engine) -> list[str]:
    of_policy = {rule.id for rule in engine.catalogue.all_rules if rule.owner is Owner.POLICY}
    unread = [what for place, what in engine.unchecked() if place]
    return unread + [f"its rule {rule_id} failed" for rule_id in engine.failures if rule_id in of_policy]
