import runpy

from tests.support import binaries
from tests.support.files import write_files
from tests.support.rule_digests import changed_and_sample, digest_of, digest_of_files, read_digests, record_digests
from tests.support.rule_fixtures import catalogue, detectors_of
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


def test_a_digest_follows_names_and_contents_and_not_the_place_the_time_or_the_runs(tmp_path):
    files = {"rule.toml": "a", "bad/main.tf": "b"}
    changes = [{}, {"runs.toml": "c"}, {"bad/main.tf": "c"}, {"ok/main.tf": ""}, {"rule.toml": "c"}]
    digests = [digest_of_files(write_files(tmp_path / str(n), files | each), "*") for n, each in enumerate(changes)]
    assert digests[0] == digests[1]
    assert len(set(digests)) == 4


def test_changed_and_unrecorded_rules_are_replayed_with_a_sample_of_every_detector_file():
    rules = [*catalogue().rules, *catalogue().gates]
    digests = {rule.id: digest_of(rule) for rule in rules} | {"sibling-provider": "old", "moved-block": "old"}
    del digests["yaml-number"]
    changed, sample = changed_and_sample(rules, digests)
    assert [rule.id for rule in changed] == ["sibling-provider", "yaml-number", "moved-block"]
    assert detector_files(changed + sample) == detector_files(rules)
    assert len(sample) < len(rules) / 5


def detector_files(rules):
    return {name.partition(".")[0] for rule in rules for name in detectors_of(rule)}


def test_a_rule_that_fails_or_is_gone_loses_its_digest_and_the_others_keep_theirs(tmp_path):
    path = tmp_path / "verified.toml"
    record_digests({"kept": "1", "failing": "2", "gone": "3"}, ["kept", "failing", "gone"], path)
    record_digests({"failing": None, "new": "4"}, ["kept", "failing", "new"], path)
    assert read_digests(path) == {"kept": "1", "new": "4"}
