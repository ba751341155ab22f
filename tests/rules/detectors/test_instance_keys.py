"""The rules that compare the keys in the state with those in the configuration."""

import json

import pytest

from tests.support.files import write_files
from tests.support.rule_fixtures import catalogue, engine_for, reported
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import parse_version

UNKNOWN_COUNT = "count = length(timestamp())"


def severities(folder, rule_id, *, call, resource, module, key, more="", flags=()):
    stored = {"module": module, "mode": "managed", "type": "null_resource", "name": "a"}
    stored["instances"] = [{"index_key": key, "attributes": {"id": "1"}}]
    files = {
        "main.tf": f'module "app" {{\n  source = "./app"\n  {call}\n}}\n{more}',
        "app/main.tf": f'resource "null_resource" "a" {{\n  {resource}\n}}\nvariable "size" {{\n  default = 1\n}}\n',
        "terraform.tfstate": json.dumps({"version": 4, "resources": [stored]}),
    }
    write_files(folder, files)
    rule = next(rule for rule in catalogue().rules if rule.id == rule_id)
    engine = engine_for(TERRAFORM, folder, ["plan", *flags], only=rule)
    findings = reported(engine, rule, parse_version("1.1.0"))
    assert engine.failures == {}
    return [finding.severity for finding in findings]


def moved(source, destination):
    return f"moved {{\n  from = {source}\n  to = {destination}\n}}\n"


@pytest.mark.parametrize(
    ("call", "module", "resource", "key", "expected"),
    [
        ("count = 1", "module.app[1]", "count = 1", 0, ["error"]),
        ("", "module.app[0]", "count = 1", 0, ["error"]),
        ("count = 1", "module.app", "count = 1", 0, ["error"]),
        ("for_each = { a = 1 }", 'module.app["b"]', "for_each = { k = 1 }", "k", ["error"]),
        ("for_each = { a = 1 }", 'module.app["a"]', "count = 1", 0, []),
        ('for_each = { "" = 1 }', 'module.app[""]', "count = 1", 0, []),
        ('for_each = { "a\\"b" = 1 }', 'module.app["a\\"b"]', "count = 1", 0, []),
        ('for_each = { "a\\"b" = 1 }', 'module.app["é\\"b"]', "count = 1", 0, ["error"]),
        ('for_each = { "e\u0301" = 1 }', 'module.app["é"]', "count = 1", 0, []),
        (UNKNOWN_COUNT, "module.app[1]", "count = 1", 0, []),
        ("count = 1", "module.app[1]", "count = 1", "k", []),
        ("count = 1", "module.app[1]", "", None, []),
        ("count = 1", "module.other[1]", "count = 1", 0, []),
    ],
)
def test_dropped_module_instance(tmp_path, call, module, resource, key, expected):
    found = severities(tmp_path, "dropped-module-instance-crash", call=call, resource=resource, module=module, key=key)
    assert found == expected


@pytest.mark.parametrize(
    ("call", "module", "resource", "key", "expected"),
    [
        ("", "module.app", "count = 2", None, ["error"]),
        ("", "module.app", "", 0, ["error"]),
        ("", "module.app", UNKNOWN_COUNT, None, ["warning"]),
        (UNKNOWN_COUNT, "module.app[0]", "", 0, ["warning"]),
        ("count = 2\n  size = count.index", "module.app[1]", "count = var.size", None, ["error"]),
        ("count = 2\n  size = count.index", "module.app[0]", "count = var.size", None, []),
        ("count = 0", "module.app[0]", "count = 1", None, []),
        ("", "module.app", "for_each = { k = 1 }", None, []),
        ("", "module.app", "", 1, []),
    ],
)
def test_count_change(tmp_path, call, module, resource, key, expected):
    rule_id = "count-change-in-module-replaces"
    assert severities(tmp_path, rule_id, call=call, resource=resource, module=module, key=key) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"more": moved("module.app.null_resource.a", "module.app.null_resource.a[0]")}, []),
        ({"more": moved("module.app", "module.new")}, []),
        ({"more": moved("null_resource.x", "null_resource.y")}, ["error"]),
        ({"more": moved("null_resource.a", "null_resource.b")}, ["error"]),  # the root's, of the same name
        ({"flags": ["-target=null_resource.x"]}, ["warning"]),
    ],
)
def test_count_change_that_may_be_moved_or_left_out(tmp_path, options, expected):
    change = {"call": "", "module": "module.app", "resource": "count = 1", "key": None}
    assert severities(tmp_path, "count-change-in-module-replaces", **change, **options) == expected
