"""An operator's policy: rules that nothing waives or turns off."""

from tfwrap.base.versions import Version
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Owner, Severity

# These run nothing from the configuration, and editors call them on half-written files.
_ONLY_READING = ("init", "get", "validate", "providers", "modules", "graph")


def policy_findings(engine: Engine, version: Version) -> list[Finding]:
    """For when other checks are off."""
    findings: list[Finding] = []
    for rule in engine.catalogue.rules:
        if rule.owner is Owner.POLICY and not rule.only_when_crossed and rule.affects(engine.tool, version):
            findings += engine.findings_of(rule, version)
    return findings


def policy_obstacles(engine: Engine, version: Version) -> list[str]:
    """Why the policy could not be applied in full. Otherwise a file that tfwrap cannot read would be a way round it."""
    obstacles = [f"the policy cannot be read: {problem}" for problem in engine.catalogue.policy_problems]
    invocation = engine.context.invocation
    if invocation and invocation.operation in _ONLY_READING:
        return obstacles
    for rule in engine.catalogue.rules:
        binding = rule.owner is Owner.POLICY and rule.severity == Severity.ERROR and rule.affects(engine.tool, version)
        concerns_command = invocation is None or not rule.commands or invocation.operation in rule.commands
        if binding and rule.trigger and concerns_command:
            return obstacles + [f"the policy could not be applied: {what}" for what in _unchecked(engine)]
    return obstacles


def _unchecked(engine: Engine) -> list[str]:
    of_policy = {rule.id for rule in engine.catalogue.rules if rule.owner is Owner.POLICY}
    unread = [what for place, what in engine.unchecked() if place]
    return unread + [f"its rule {rule_id} failed" for rule_id in engine.failures if rule_id in of_policy]
