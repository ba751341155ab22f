import re
import tomllib

import pytest

from tests.support import binaries
from tests.support.rule_fixtures import (
    RULES,
    can_run,
    catalogue,
    edges,
    engine_for,
    place_of,
    replay,
    reported,
    steps_of,
)
from tfwrap.base.tools import TOOLS
from tfwrap.rules.schema import check_rule

ALL = catalogue().rules
TRIGGERED = [rule for rule in ALL if rule.kind != "release"]


def each(rules):
    return pytest.mark.parametrize("rule", rules, ids=[rule.id for rule in rules])


def builder(rule, tool):
    """A binary that leaves what the trigger reads, for the fixtures that need one."""
    if not rule.fixture.get("needs_binary"):
        return None
    usable = [(t, v) for t, v in binaries.installed() if t == tool and can_run(rule, t, v)]
    chosen = [key for key in usable if rule.affects(*key)] or usable
    return binaries.installed()[chosen[-1]] if chosen else binaries.missing(f"a binary for {rule.id}")


@each(ALL)
def test_rule_is_complete(rule):
    check_rule(tomllib.loads((RULES / rule.id / "rule.toml").read_text()), builtin=True)
    assert rule.explanation
    assert rule.evidence
    assert rule.basis
    assert rule.upstream or rule.kind == "invalid"
    assert all(re.fullmatch(r"https://\S+", link) for link in rule.upstream)
    if rule.kind != "release" and "unrunnable" not in rule.fixture:
        assert rule.symptom


@each(TRIGGERED)
def test_bad_is_flagged_at_the_edges_of_each_range_and_not_beyond(rule):
    for tool in (tool for tool in TOOLS if rule.affected.get(tool.name)):
        inside, outside = edges(rule, tool)
        steps = replay(
            rule, tool, RULES / rule.id / "bad", steps_of(rule, "bad"), inside | outside, builder(rule, tool)
        )
        for release in inside:
            places = {place_of(finding) for step in steps for finding in step.findings.get(release, ())}
            assert rule.fixture.get("at") in places, (tool.name, str(release))
        assert not any(step.findings.get(release) for step in steps for release in outside)


@each(TRIGGERED)
def test_ok_is_not_flagged(rule):
    for tool in (tool for tool in TOOLS if rule.affected.get(tool.name)):
        inside, _ = edges(rule, tool)
        steps = replay(rule, tool, RULES / rule.id / "ok", steps_of(rule, "ok"), inside, builder(rule, tool))
        assert [step.text for step in steps if any(step.findings.values())] == []


@each([rule for rule in ALL if rule.kind == "release"])
def test_release_fact_holds_for_any_configuration_in_its_range(rule, tmp_path):
    for tool in (tool for tool in TOOLS if rule.affected.get(tool.name)):
        inside, outside = edges(rule, tool)
        engine = engine_for(tool, tmp_path)
        assert {release for release in inside | outside if reported(engine, rule, release)} == inside
    assert rule.severity == "note" or rule.harm == "silent"
