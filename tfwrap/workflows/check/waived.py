"""What `check` says about waivers: the findings that they hide, and those that do nothing."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from tfwrap.base.settings import PROJECT_FILE, entries
from tfwrap.base.versions import Version
from tfwrap.facts.pin_formats import line_of
from tfwrap.language.blocks import Place
from tfwrap.language.tree import data_folder
from tfwrap.project.addressing import ADDRESS_RULE
from tfwrap.project.init_refusals import CONSTRAINTS_RULE, PROVIDER_LOCK_RULE
from tfwrap.project.mismatches import LOCK_RULE, PLAN_RULE
from tfwrap.project.session import Root, Session
from tfwrap.rules.engine import REQUIRED_VERSION, Engine
from tfwrap.rules.keys import COMMAND_KEYS
from tfwrap.rules.lower_bound import TOO_LOW
from tfwrap.rules.rule import Finding, Owner, Rule
from tfwrap.rules.waivers import comments_in, waiving_comment

UNUSED_WAIVER = "unused-waiver"
UNKNOWN_WAIVER = "unknown-waiver"
SPENT_ENTRY = "spent-accept"
NOT_CHECKED = "not-checked"
NOT_INSTALLED = "module-not-installed"
TOO_NEW = "newer-than-catalogue"
CHECKS_OFF = "checks-off"
_OTHER_NAMES = {
    *(UNUSED_WAIVER, UNKNOWN_WAIVER, SPENT_ENTRY, NOT_CHECKED, NOT_INSTALLED, TOO_NEW, CHECKS_OFF),
    *(ADDRESS_RULE, LOCK_RULE, PLAN_RULE, REQUIRED_VERSION.id, TOO_LOW.id),
    *(PROVIDER_LOCK_RULE.id, CONSTRAINTS_RULE.id),
}


class Waiver(NamedTuple):
    rule: str
    path: str  # empty for a variable
    line: int
    shown: str  # the variable, or file:line


class WaiverUse(NamedTuple):
    """What one root can tell about one waiver."""

    waiver: Waiver
    problem: str = ""  # which holds for every root
    may_be_needed: bool = True


def in_settings(session: Session, root: Root) -> list[Waiver]:
    world = session.world
    found = []
    for entry in entries(world, root.tool, root.directory, []):
        for name in entry.value if entry.key == "ignore" else ():
            line = line_of((world.text(entry.path) or "").lower(), "ignore", name) if entry.path else 0
            found.append(Waiver(name, entry.path, line, entry.variable or f"{world.shown(entry.path)}:{line}"))
    return found


def in_comments(session: Session, engine: Engine) -> Iterator[tuple[Waiver, bool]]:
    """Yield each waiver in a comment, with whether it surely names a rule and is not a word of the reason."""
    for folder in engine.context.config.folders:
        for file in folder.files:
            for comment in comments_in(file):
                for word in comment.words:
                    yield _at(session, word, comment.place), word in comment.names


def _at(session: Session, rule_id: str, place: Place) -> Waiver:
    return Waiver(rule_id, place.file.path, place.line, place.shown(session.world))


def waived_findings(session: Session, root: Root, engine: Engine, version: Version) -> list[tuple[Finding, Waiver]]:
    """Pair each waived finding with its waiver. A comment is preferred to a setting, as it is the nearer."""
    by_setting = {waiver.rule: waiver for waiver in reversed(in_settings(session, root))}
    named = {*by_setting, *(waiver.rule for waiver, _ in in_comments(session, engine))}
    if not named:
        return []
    catalogue = engine.catalogue
    rules = [rule for rule in catalogue.all_rules if rule.id in named and rule.owner is not Owner.POLICY]
    gates = [gate for gate in catalogue.gates if gate.id in named]
    unwaived = Engine(catalogue._replace(gates=gates).with_rules(rules), engine.context, heed_comments=False)
    found = []
    for finding in unwaived.findings(version, notes=True):
        comment = waiving_comment(finding.rule.id, finding.hit, engine.context.config)
        if comment:
            found.append((finding, _at(session, finding.rule.id, comment.place)))
        elif finding.rule.id in by_setting:
            found.append((finding, by_setting[finding.rule.id]))
    return found


def waiver_uses(
    session: Session, root: Root, engine: Engine, version: Version, used: set[Waiver]
) -> Iterator[WaiverUse]:
    """Say what this root shows about each waiver. `used` are those that hide a finding."""
    rules = {rule.id: rule for rule in (*engine.catalogue.all_rules, *engine.catalogue.gates)}
    config = engine.context.config
    fully_read = not config.unknown_calls and not config.problems
    fetched = data_folder(session.world, root.directory) + os.sep
    waivers = in_settings(session, root)
    for waiver, is_a_name in in_comments(session, engine):
        is_fetched = waiver.path.startswith(fetched) or ".terragrunt-cache" in waiver.path
        if not is_fetched and (is_a_name or waiver.rule in rules):
            waivers.append(waiver)
    for waiver in waivers:
        rule = rules.get(waiver.rule)
        if rule is None and waiver.rule not in _OTHER_NAMES:
            yield WaiverUse(waiver, f"{waiver.rule} is waived, but there is no such rule{_hint(waiver, rules)}")
        elif rule and rule.owner is Owner.POLICY:
            yield WaiverUse(waiver, f"{waiver.rule} is waived, but it is a policy, which nothing waives")
        elif rule and _belongs_to_project(waiver):
            may_match = _may_match_unseen(engine, rule, version, fully_read=fully_read)
            yield WaiverUse(waiver, may_be_needed=waiver in used or may_match or rule.only_when_crossed)


def _may_match_unseen(engine: Engine, rule: Rule, version: Version, *, fully_read: bool) -> bool:
    """True if the rule may match where `check` cannot see it."""
    if not rule.is_about_dependencies:
        return rule.affects(engine.tool, version) and (not fully_read or _depends_on_command(rule))
    if not rule.holds_on(engine.tool, version):
        return False
    # Another workspace's state may hold what this one's does not.
    return bool(not fully_read or engine.dependencies.affected_by(rule) or engine.dependencies.without_version(rule))


def _belongs_to_project(waiver: Waiver) -> bool:
    """Whether a waiver is in the project's files. A variable, or the user's settings, serve other projects too."""
    name = os.path.basename(waiver.path)
    return name == PROJECT_FILE or (bool(name) and not name.endswith(".toml"))


def _depends_on_command(rule: Rule) -> bool:
    """Whether a rule matches only under some commands, so that `check` cannot tell that it never will."""
    reads_earlier_steps = bool(rule.fixture.get("needs_binary"))
    return reads_earlier_steps or any(trigger.keys() & {*COMMAND_KEYS, "env"} for trigger in rule.trigger)


def _hint(waiver: Waiver, rules: dict[str, Rule]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(waiver.rule, [*rules, *_OTHER_NAMES], 1)
    return f"; did you mean {close[0]}?" if close else ""
