import pytest

from tests.support.files import world_in, write_files
from tfwrap.base.tools import TERRAFORM, TOOLS
from tfwrap.base.versions import Version
from tfwrap.rules import catalogue
from tfwrap.rules.catalogue import load_catalogue

OWN_RULE = """\
title = "Mine"
severity = "warning"
affected = { terraform = ["1.9.8"] }
trigger = [{ block = "output" }]
"""


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_the_index_gives_every_rule_that_affects_a_release_in_order(tmp_path, tool):
    packed = load_catalogue(world_in(tmp_path))
    rules = [*packed.rules, *packed.gates]
    for release in [*packed.releases(tool), Version(1, 16, 0, "rc1"), Version(2, 0, 0)]:
        assert list(packed.affecting(tool, release)) == [rule for rule in rules if rule.affects(tool, release)]


def test_a_rule_that_spares_the_release_is_never_unpacked(tmp_path, monkeypatch):
    world = world_in(tmp_path)
    load_catalogue(world)
    built = []
    build = catalogue.rule_from
    monkeypatch.setattr(catalogue, "rule_from", lambda name, table: built.append(name) or build(name, table))
    affecting = load_catalogue(world).affecting(TERRAFORM, Version(1, 9, 8))
    assert [rule.id for rule in affecting if rule.kind != "gate"] == built != []


def test_the_rules_about_a_provider_that_is_not_used_are_never_unpacked(tmp_path, monkeypatch):
    world = world_in(tmp_path)
    about_tls = [rule.id for rule in load_catalogue(world).dependency_rules if "hashicorp/tls" in rule.providers]
    built = []
    build = catalogue.rule_from
    monkeypatch.setattr(catalogue, "rule_from", lambda name, table: built.append(name) or build(name, table))
    assert [rule.id for rule in load_catalogue(world).about({"tls", "google"})] == built == about_tls


def test_an_own_rule_takes_the_place_of_a_packed_one_of_its_name(tmp_path):
    write_files(tmp_path, {"own/function-list/rule.toml": OWN_RULE})
    mixed = load_catalogue(world_in(tmp_path), [str(tmp_path / "own")])
    named = [rule for rule in mixed.affecting(TERRAFORM, Version(1, 9, 8)) if rule.id == "function-list"]
    assert [rule.title for rule in named] == ["Mine"]
    assert "function-list" not in [rule.id for rule in mixed.affecting(TERRAFORM, Version(1, 9, 7))]
