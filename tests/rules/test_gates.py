import pytest

from tests.support.files import write_files
from tests.support.rule_fixtures import catalogue, engine_for, gate_examples, reported
from tfwrap.base.tools import TOOLS
from tfwrap.base.versions import parse_constraint, within
from tfwrap.rules.schema import check_trigger

GATES = catalogue().gates


@pytest.mark.parametrize("gate", GATES, ids=[gate.id for gate in GATES])
def test_example_is_flagged_on_exactly_the_releases_without_the_feature(gate, tmp_path):
    for trigger in gate.trigger:
        check_trigger(trigger, gate.id)
    example = gate_examples()[gate.id]
    write_files(tmp_path, example.get("files", {}))
    flagged_somewhere = False
    for tool in TOOLS:
        assert all(map(parse_constraint, gate.affected[tool.name]))
        engine = engine_for(tool, tmp_path, example["args"], only=gate)
        releases = [release for release in catalogue().releases(tool) if release.line >= (0, 12)]
        lacking = [release for release in releases if not within(release, gate.affected[tool.name])]
        flagged = [release for release in releases if reported(engine, gate, release)]
        assert engine.failures == {}
        assert flagged == lacking, tool.name
        flagged_somewhere |= bool(flagged)
    assert flagged_somewhere


def test_no_gate_fires_on_a_plain_configuration(tmp_path):
    text = (
        'variable "v" {\n  type = map(list(string))\n}\nresource "null_resource" "a" {\n  triggers = { a = "b" }\n}\n'
    )
    write_files(tmp_path, {"main.tf": text})
    for tool in TOOLS:
        engine = engine_for(tool, tmp_path, ["plan", "-input=false"])
        assert [gate.id for gate in GATES if engine.hits(gate)] == []


def test_ids_are_unique_across_rules_and_gates():
    assert {gate.id for gate in GATES}.isdisjoint(rule.id for rule in catalogue().rules)
