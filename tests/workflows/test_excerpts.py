"""A finding goes to logs, so its excerpt shows no literal but the one that it is about."""

import json

import pytest

from tests.support.files import write_files
from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.project.findings import describe
from tfwrap.rules.rule import Rule

CALL = {"anywhere": {"call": "f"}}


def shown(folder, name, text, trigger):
    engine = engine_for(TERRAFORM, write_files(folder, {name: text}))
    [finding] = engine.findings_of(Rule("own", "", "error", {}, trigger=[trigger]), Version(1, 9, 8))
    location = describe(engine, finding, Version(1, 9, 8)).location
    return location.excerpt[: location.caret] + "^" + location.excerpt[location.caret :]


@pytest.mark.parametrize(
    ("value", "trigger", "expected"),
    [
        (
            '{ apiKey = "s3", pin = 1234, on = true, x = f(v1) }',
            CALL,
            'a = { apiKey = "...", pin = ..., on = true, x = ^f(v1) }',
        ),
        ('"Bearer s3${f("s3")}\\"s3" # s3', CALL, 'a = "...${^f("...")}..." # ...'),
        ('<<E\n"s3 ${f(x)} s3\nE', CALL, "...${^f(x)}..."),
        ("[ /* s3\n s3 */ f() ]", CALL, "...*/ ^f() ]"),
        ('"s3"', {"argument": "a"}, '^a = "..."'),
        ('"s3"', {"argument": "a", "value": {"node": "literal"}}, '^a = "..."'),
        ('"alias/k" # s3', {"argument": "a", "value": {"matches": "alias"}}, '^a = "alias/k" # ...'),
        ('"https://u:s3@host"', {"argument": "a", "value": {"matches": "host"}}, '^a = "https://host"'),
        ('["s3", "bad"]', {"anywhere": {"equals": "bad"}}, 'a = ["...", ^"bad"]'),
    ],
)
def test_native_syntax(tmp_path, value, trigger, expected):
    assert shown(tmp_path, "main.tf", f"locals {{\na = {value}\n}}\n", trigger) == expected


def test_labels_are_names_and_not_values(tmp_path):
    text = 'resource "a_b" "c" { password = "s3" }\r\n'
    assert shown(tmp_path, "main.tf", text, {"block": "resource"}) == '^resource "a_b" "c" { password = "..." }'
    assert "s3" not in shown(tmp_path, "main.tf", text, {"value": {"matches": "s"}})


def test_json_syntax(tmp_path):
    text = json.dumps({"locals": {"a": {"Authorization": "s3", "b": 's3"${f("s3", x)}', "n": 1234}}})
    expected = r'{"locals": {"a": {"Authorization": "...", "b": "...${^f(\"...\", x)}", "n": ...}}}'
    assert shown(tmp_path, "main.tf.json", text, CALL) == expected


def test_no_literal_reaches_the_warm_cache(box):
    rule = 'title = "t"\nseverity = "warning"\n[affected]\nterraform = [">= 1"]\n[[trigger]]\n'
    box.have("1.9.8", real=False)
    box.write({".terraform-version": "1.9.8", "main.tf": 'locals {\n  a = ["hunter2", "hunter3"]\n}\n'})
    for trigger, said in (('argument = "a"', '["...", "..."]'), ('anywhere.equals = "hunter3"', '["...", "hunter3"]')):
        box.write({"rules/own.toml": rule + trigger})
        assert said in box.warm_up("terraform", "plan", env={"TFWRAP_RULES": box.project / "rules"}).stderr
        stored = [path.read_bytes() for path in box.store.rglob("*") if path.is_file()]
        assert any(b'["...", "..."]' in content for content in stored)
        assert not any(b"hunter" in content for content in stored if b"anywhere" not in content)
