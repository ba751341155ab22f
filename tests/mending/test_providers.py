"""`upgrade --providers --fix`, with a project's own rules about the real random provider."""

import pytest

from tests.mending.projects import resource, summary
from tests.support.bumping import pinning, publish
from tests.support.registries import Registry

RULE = """\
title = "This version has no `{argument}`"
severity = "error"
kind = "removal"
affected.providers."hashicorp/random" = [">= 3.8"]
trigger = [{{ block = "resource.random_string", argument = "{argument}" }}]

[fix]
title = "Mend `{argument}`"
providers."hashicorp/random" = [">= 3.4"]
{action}
"""
STRINGS = """\
resource "random_string" "a" {
  length    = 8
  number    = false
  min_lower = 0

  override_special = "-"
}

resource "random_string" "off" {
  count  = 0
  length = 8
  number = false
}
"""


@pytest.fixture
def project(project):
    with Registry(project.box.root / "registry") as registry:
        publish(registry, "random", "3.4.2", "3.8.1")
        project.box.env |= registry.environment("filesystem_mirror")
        rules = {
            "rules/number/rule.toml": RULE.format(argument="number", action='rename.number = "numeric"'),
            "rules/min-lower/rule.toml": RULE.format(argument="min_lower", action='remove = "argument"'),
        }
        project.write({".tfwrap.toml": 'rules = ["rules"]\n', "main.tf": STRINGS} | rules | pinning(random="3.4.2"))
        yield project


def test_the_fixes_of_a_providers_rules_go_with_its_move(project):
    project.apply()
    report = project.upgrade_json("--providers", "--bump", "--fix")
    proven = [(each["name"], each["line"], each["proven"]) for each in report["edits"]]
    assert sorted(proven) == [("min-lower", 4, True), ("number", 3, True), ("number", 12, False)]
    assert project.read().startswith('resource "random_string" "a" {\n  length  = 8\n  numeric = false\n\n')
    assert "3.8.1" in project.read(".terraform.lock.hcl")
    project.assert_nothing_to_apply()


def test_no_argument_is_removed_if_no_plan_from_an_empty_state_can_be_made(project):
    project.apply()
    project.write({"later.tf": resource("later", "1", "  count = length(random_string.a.result)\n")})
    (move,) = project.upgrade_json("--providers", "--bump", "--fix")["dependencies"]
    assert (move["to"], project.read()) == (None, STRINGS)
    assert summary(move["candidates"][0]["edits"]) == {("rule", "number", None), ("by hand", "min-lower", None)}
