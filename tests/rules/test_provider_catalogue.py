"""The built-in rules about providers, against what the real providers did when `verify-rules --record` ran them."""

import re
import tomllib

import pytest

from tests.support.provider_builds import edge_versions, first_and_last_of_each_stretch, subject_of
from tests.support.provider_fixtures import judged
from tests.support.provider_trials import REPLACED, recorded_runs
from tests.support.rule_fixtures import RULES, catalogue, place_of
from tests.support.servers import SITES
from tfwrap.base.versions import parse_constraint, within
from tfwrap.rules.rule import lowest
from tfwrap.rules.schema import check_rule

ALL = catalogue().dependency_rules
each_rule = pytest.mark.parametrize("rule", ALL, ids=[rule.id for rule in ALL])


@each_rule
def test_rule_is_complete(rule):
    check_rule(tomllib.loads((RULES / rule.id / "rule.toml").read_text()), builtin=True)
    source, ranges = subject_of(rule)
    assert rule.id.startswith(f"{source.partition('/')[2]}-")
    assert all((rule.explanation, rule.basis, rule.symptom, rule.upstream))
    assert all(re.fullmatch(r"https://\S+", link) for link in rule.upstream)
    assert not any("detector" in trigger for trigger in rule.trigger)
    assert set(rule.fixture.get("servers", ())) <= set(SITES)
    named = {version for text in ranges for version in parse_constraint(text).mentioned}
    assert named <= set(catalogue().versions_of(source))


@each_rule
def test_the_nearest_versions_to_each_edge_were_run_and_agree_with_the_ranges(rule):
    _, ranges = subject_of(rule)
    runs = recorded_runs(rule)
    assert {version: bool(showed) for version, showed in runs.items()} == {
        version: within(version, ranges) for version in edge_versions(rule)
    }
    assert rule.evidence == "run"
    assert {True, False} <= set(runs.values()), "one version must show the fault, and another must run without it"


@each_rule
def test_bad_is_flagged_at_the_edges_of_each_range_and_not_beyond_and_ok_is_not(rule):
    source, ranges = subject_of(rule)
    for version in first_and_last_of_each_stretch(catalogue().versions_of(source), ranges):
        found = {(place_of(each), each.severity) for each in judged(rule, "bad", version)["apply"]}
        if within(version, ranges):
            assert (rule.fixture["at"], rule.severity) in found
            assert judged(rule, "ok", version) == {"plan": [], "apply": []}
        else:
            assert found <= {(place, "note") for place, _ in found if rule.kind == "removal"}


@pytest.mark.parametrize("rule", [rule for rule in ALL if REPLACED in rule.symptom], ids=lambda rule: rule.id)
def test_a_fault_that_replaces_an_object_needs_one_in_the_state_and_only_warns_on_plan(rule):
    assert all("stored" in trigger for trigger in rule.trigger)
    affected = next(version for version, showed in recorded_runs(rule).items() if showed)
    assert {each.severity for each in judged(rule, "bad", affected)["plan"]} == {lowest(rule.severity, "warning")}
