"""What each rule claims, against what real binaries did. `scripts/verify-rules --record RULE` records the runs."""

import ssl

import httpx
import pytest

from tests.support.rule_fixtures import RULES, can_run, catalogue
from tests.support.rule_runs import edges_not_run, read_runs, record_runs
from tests.support.servers import SITES, serving
from tfwrap.base.tools import OPENTOFU, TERRAFORM, TOOLS
from tfwrap.base.versions import Version

ALL = catalogue().rules
each_rule = pytest.mark.parametrize("rule", ALL, ids=[rule.id for rule in ALL])

# The only rules that may stop a command before a binary has shown the fault: {id: the data that is lost}.
LOSES_DATA = {}


@each_rule
def test_evidence_is_run_exactly_when_a_binary_showed_the_fault(rule):
    shown = any(read_runs(RULES / rule.id).values())
    assert rule.evidence == ("run" if shown else "read")


@each_rule
def test_the_ranges_hold_every_release_that_showed_the_fault_and_none_that_did_not(rule):
    contradicting = []
    for (tool, version), showed in read_runs(RULES / rule.id).items():
        if bool(showed) != rule.affects(tool, version):
            contradicting.append(f"{tool.title} {version} {'showed' if showed else 'did not show'} it")
    assert contradicting == []


@each_rule
def test_an_unproven_rule_stops_nothing_unless_data_is_lost(rule):
    if rule.id in LOSES_DATA:
        assert rule.harm == "silent"
    elif rule.severity == "error":
        assert any(read_runs(RULES / rule.id).values()), "show it on a binary, or make it a warning"


@each_rule
def test_runs_are_of_a_fixture_that_can_still_be_run(rule):
    assert set(rule.fixture.get("servers", ())) <= set(SITES)
    for (tool, version), showed in read_runs(RULES / rule.id).items():
        if showed is None:
            assert not can_run(rule, tool, version)
        elif showed:
            assert can_run(rule, tool, version)


@each_rule
def test_both_edges_of_each_range_were_run(rule):
    if rule.evidence == "run":
        runs = read_runs(RULES / rule.id)
        assert [f"{tool.title} {version}" for tool in TOOLS for version in edges_not_run(rule, tool, runs)] == []


def test_recording_keeps_the_results_of_other_releases(tmp_path):
    many = {(TERRAFORM, Version(1, 10, patch)): patch < 20 for patch in range(40)}
    candidate = (TERRAFORM, Version(1, 16, 0, "rc2"))
    record_runs(tmp_path, many | {candidate: True})
    later = {(OPENTOFU, Version(1, 9, 1)): None, (TERRAFORM, Version(1, 10, 0)): False}
    record_runs(tmp_path, later)
    record_runs(tmp_path, {})
    assert read_runs(tmp_path) == many | {candidate: True} | later


def test_a_lucky_run_of_a_flaky_fault_does_not_erase_it(tmp_path):
    release = (TERRAFORM, Version(1, 2, 0))
    record_runs(tmp_path, {release: True}, flaky=True)
    record_runs(tmp_path, {release: False}, flaky=True)
    assert read_runs(tmp_path) == {release: True}


def test_a_fixture_reaches_its_own_servers_and_no_other_host(tmp_path):
    with serving(["registry"], tmp_path) as env:
        trusted = ssl.create_default_context(cafile=env["SSL_CERT_FILE"])
        with httpx.Client(proxy=env["HTTPS_PROXY"], verify=trusted) as client:
            assert "modules.v1" in client.get("https://registry.terraform.io/.well-known/terraform.json").json()
            refused = client.get("https://other.invalid/")
    assert (refused.status_code, refused.text) == (403, "no test server answers for other.invalid")
