"""An operator's policy: rules that nothing waives or turns off. What it cannot see, it stops."""

import os
from collections.abc import Iterator

from tfwrap.base.versions import Version
from tfwrap.facts.invocation import Invocation
from tfwrap.language.tree import Configuration
from tfwrap.project.session import Root, Session
from tfwrap.project.tested_modules import TestedModules
from tfwrap.rules.context import Context
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Owner, Rule, Severity

# These run nothing from the configuration, and editors call them on half-written files.
_ONLY_READING = ("init", "get", "validate", "providers", "modules", "graph")
_APPLYING = ("apply", "destroy")


def objections_to_plan(
    session: Session, root: Root, version: Version, config: Configuration | None = None
) -> list[str]:
    """Returns why the policy would stop `plan` in this root on this release. Empty if it would not.

    `config` stands in for the root's own, as when `init` has installed its modules in a copy.
    """
    if not session.settings(root).policy:
        return []
    config = config or session.configuration(root)
    plan = Invocation(("plan",), config.root.folder.path, "plan", (), ())
    unit = session.unit(root)
    context = Context(config, session.world, plan, unit_folder=unit.directory if unit else None)
    engine = Engine(session.catalogue(root), context)
    errors = [finding for finding in policy_findings(engine, version) if finding.severity == Severity.ERROR]
    matched = [f"the policy's rule {error.cited(session.world)}: {error.message}" for error in errors]
    return matched + policy_obstacles(engine, version)


def policy_findings(engine: Engine, version: Version) -> list[Finding]:
    """Return the policy's findings alone, for when other checks are off."""
    findings: list[Finding] = []
    for rule in engine.catalogue.rules:
        if rule.owner is Owner.POLICY and not rule.only_when_crossed and rule.affects(engine.tool, version):
            findings += engine.findings_of(rule, version)
    for rule in engine.catalogue.dependency_rules:
        if rule.owner is Owner.POLICY:
            findings += engine.dependencies.findings(rule, version)
    return findings


def policy_obstacles(engine: Engine, version: Version, tested: TestedModules | None = None) -> list[str]:
    """Returns why the policy could not be applied in full. Otherwise what tfwrap cannot read would be a way round it.

    Ask for the findings first, since an expression is read only when a rule needs it.
    """
    obstacles = [f"the policy cannot be read: {problem}" for problem in engine.catalogue.policy_problems]
    invocation = engine.context.invocation
    operation = invocation.operation if invocation else None
    if operation in _ONLY_READING:
        return obstacles
    binding = [rule for rule in engine.catalogue.all_rules if _binds(rule, engine, version, operation)]
    gaps: list[str] = []
    if operation in _APPLYING:
        gaps += _unknown_versions(engine, binding)
    if any(_needs_configuration(rule, engine) for rule in binding):
        gaps += _unseen(engine)
    if tested and any(_binds(rule, engine, version, "test") and _needs_configuration(rule, engine) for rule in binding):
        gaps += tested.unread
        gaps += [what for each in tested.engines for what in _unseen(each)]
    return obstacles + [f"the policy could not be applied: {what}" for what in dict.fromkeys(gaps)]


def _binds(rule: Rule, engine: Engine, version: Version, operation: str | None) -> bool:
    """True if this is a policy that could stop the operation, or without one, any."""
    if rule.owner is not Owner.POLICY or rule.severity != Severity.ERROR or not rule.holds_on(engine.tool, version):
        return False
    return operation is None or (rule.concerns(operation) and operation not in rule.warns)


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


def _unseen(engine: Engine) -> list[str]:
    context = engine.context
    of_policy = {rule.id for rule in engine.catalogue.all_rules if rule.owner is Owner.POLICY}
    unseen = [what for place, what in engine.unchecked() if place]
    unseen += [f"its rule {rule_id} failed" for rule_id in engine.failures if rule_id in of_policy]
    for call in context.config.unknown_calls:
        unseen.append(f"{call.address} is not installed; run `{engine.tool.command} init`")
    if context.plan and not context.plan.sources:
        shown = context.world.shown(context.plan.path)
        unseen.append(f"tfwrap cannot read the configuration in {shown}; apply without a saved plan")
    if context.invocation and _names_another_folder(context, context.invocation):
        unseen.append("the command names another folder of configuration; run it from that folder")
    return unseen


def _names_another_folder(context: Context, invocation: Invocation) -> bool:
    folders = {context.world.real_folder(os.path.join(invocation.directory, name)) for name in invocation.named_folders}
    return bool(folders - {None, invocation.directory})
