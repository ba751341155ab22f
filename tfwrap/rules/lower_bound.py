"""A `required_version` that allows releases which lack a feature that the configuration uses."""

import re
from collections.abc import Iterator

from tfwrap.base.versions import Constraint, Version
from tfwrap.rules.engine import Engine, short
from tfwrap.rules.rule import Finding, Rule, RuleKind, Severity, argument_hit

TOO_LOW = Rule(
    id="required-version-too-low",
    title="required_version allows a release that cannot run this configuration",
    severity=Severity.NOTE,
    affected={},
    kind=RuleKind.PROJECT,
)


def lower_bound_finding(engine: Engine, current: Version | None) -> Finding | None:
    """Report a required_version that allows a release which lacks a feature in use.

    It has a fix only if the `current` release would still be allowed.
    """
    config, tool = engine.context.config, engine.tool
    blocks = config.root.folder.of("terraform")
    written = [block.arguments["required_version"] for block in blocks if "required_version" in block.arguments]
    allowed = []
    for release in reversed(engine.catalogue.releases(tool)):
        if release.line >= (0, 12) and all(each.allows(release) for each in config.requirements):
            allowed.append(release)
    if not allowed or not written or not config.root.folder.requirements:
        return None
    oldest, newest = allowed[0], allowed[-1]
    lacking = []
    for finding in later_features(engine, oldest, newest):
        first_with_it = next(release for release in allowed if not finding.rule.affects(tool, release))
        lacking.append((first_with_it, finding.rule.title))
    if not lacking:
        return None
    needed, feature = max(lacking)
    rule = TOO_LOW
    if current and current.core >= needed.core:
        raised = raised_constraint(config.root.folder.requirements[0].constraint, needed)
        rule = rule._replace(fix={"title": f'Write "{raised}"', "replace": f'"{raised}"'})
    message = f"required_version allows {oldest}, but {feature} needs {short(needed)} or later"
    return Finding(rule, Severity.NOTE, message, argument_hit(written[0], Severity.NOTE))


def later_features(engine: Engine, oldest: Version, newest: Version) -> Iterator[Finding]:
    """Yield each use of a feature that the oldest release lacks and the newest has."""
    for gate in engine.catalogue.gates:
        arrived_later = gate.affects(engine.tool, oldest) and not gate.affects(engine.tool, newest)
        if arrived_later and gate.severity == Severity.ERROR:
            yield from engine.findings_of(gate, oldest)


def raised_constraint(constraint: Constraint, needed: Version) -> str:
    """Return the same constraint, in the same form where it can be, with `needed` as its lowest version."""
    terms = constraint.text.split(",")
    for index, term in enumerate(constraint.terms):
        number = str(needed) if term.written > 2 or needed.patch else short(needed)
        keeps_its_ceiling = term.operator == "~>" and number.count(".") + 1 == term.written
        if term.operator in (">=", ">") or keeps_its_ceiling:
            raised = re.sub(r"\d[\w.-]*", number, terms[index])
            terms[index] = raised.replace(">", ">=") if term.operator == ">" else raised
            return ",".join(terms)
    return f">= {short(needed)}, {constraint.text}"
