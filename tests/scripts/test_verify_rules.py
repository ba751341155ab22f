import runpy

from tests.support import binaries
from tests.support.rule_fixtures import catalogue
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version

SCRIPTS = binaries.CHECKOUT / "scripts"


def test_verify_rules_fails_where_a_rule_and_a_binary_disagree():
    script = runpy.run_path(str(SCRIPTS / "verify-rules"))
    rule = next(rule for rule in catalogue().rules if rule.id == "splat-on-for-each")
    on = TERRAFORM, Version(1, 9, 8), binaries.real("1.9.8")
    assert script["judge_rule"](rule, *on) == script["Verdict"](showed=True, complaints=[])
    (complaint,) = script["judge_rule"](rule._replace(affected={"terraform": ["< 1.9"]}), *on)[1]
    assert complaint.startswith("bad/ shows the symptom")
    too_eager = rule._replace(commands=["validate", "plan"])
    assert script["other_commands"](too_eager, *on)[1] == ["the engine stops `terraform validate`, but it succeeds"]


def test_verify_rules_tries_an_edge_that_the_fixture_leaves_out():
    script = runpy.run_path(str(SCRIPTS / "verify-rules"))
    by_id = {rule.id: rule for rule in catalogue().rules}
    old = TERRAFORM, Version(0, 13, 7)
    available = {old: binaries.real("0.13.7")}
    rule = by_id["element-negative-index"]
    only_newer = {"terraform": [">= 0.14.0"]}
    cut_short = rule._replace(affected=only_newer, fixture=rule.fixture | {"releases": only_newer})
    assert script["usable_releases"](cut_short, available) == [old]
    assert script["judge_rule"](cut_short, *old, available[old]).complaints
    assert script["judge_rule"](by_id["import-same-id-twice"], *old, available[old]).cannot_run
