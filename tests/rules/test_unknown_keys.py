import re

import pytest

from tests.support.files import write_files
from tests.support.rule_fixtures import catalogue, engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.rules import keys, schema
from tfwrap.rules.rule import rule_from

RULE = {"title": "t", "severity": "error", "affected": {"terraform": [">= 1"]}, "trigger": [{"block": "locals"}]}


@pytest.mark.parametrize(
    "change",
    [
        {"newer": True},
        {"trigger": [{"newer": True}]},
        {"trigger": [{"block": "locals"}, {"block": "locals", "newer": True}]},
        {"trigger": [{"block": "locals", "unless": {"child": {"newer": True}}}]},
        {"trigger": [{"value": {"not": {"any": [{"target": {"where": {"a": {"newer": True}}}}]}}}]},
    ],
)
def test_a_rule_with_an_unknown_key_is_reported_and_skipped(tmp_path, change):
    engine = engine_for(TERRAFORM, write_files(tmp_path, {"main.tf": "locals {\n  a = 1\n}\n"}))
    engine.catalogue = catalogue()._replace(rules=[rule_from("odd", RULE | change), rule_from("plain", RULE)])
    assert [finding.rule.id for finding in engine.findings(Version(1, 9, 8))] == ["plain"]
    reason = "the rule odd has the key 'newer', which this tfwrap does not know"
    assert engine.unchecked(limits_only=True) == [(None, reason)]


def test_the_engine_knows_exactly_the_keys_that_the_schema_accepts():
    assert schema.TRIGGER.keys() == keys.TRIGGER_KEYS
    assert schema.BLOCK.keys() == keys.BLOCK_KEYS
    assert schema.PATTERN.keys() == keys.PATTERN_KEYS


def test_no_built_in_rule_or_gate_has_an_unknown_key():
    for rule in (*catalogue().rules, *catalogue().gates):
        assert [*rule.unknown_keys, *(key for each in rule.trigger for key in keys.unknown_keys(each))] == [], rule.id


@pytest.mark.parametrize(
    ("trigger", "message"),
    [
        ({"detector": "a.b", "block": "locals"}, "trigger[0]: 'block' would be ignored beside 'detector'"),
        ({"detector": "a.b", "module": "root"}, "'module' would be ignored beside 'detector'"),
        ({"detector": "a.b", "backend": "s3"}, "'backend' would be ignored beside 'detector'"),
        ({"env": "A", "unless": {"backend": "s3", "block": "a"}}, "unless[0]: 'block' would be ignored"),
        ({"child": {"contains": {}, "anywhere": {}}}, "child: 'anywhere' would be ignored beside 'contains'"),
        ({"env": "A", "also": [{"env": "B", "severity": "note"}]}, "also[0]: 'severity' would be ignored"),
    ],
)
def test_a_key_that_would_be_ignored_is_refused(trigger, message):
    with pytest.raises(schema.Invalid, match=re.escape(message)):
        schema.check_rule(RULE | {"trigger": [trigger]}, builtin=True)
