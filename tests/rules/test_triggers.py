"""Triggers follow the fault, not the example."""

import json

import pytest

from tests.rules.findings import EACH, call, findings, summary
from tests.support.files import write_files
from tests.support.rule_fixtures import RULES
from tfwrap.base.tools import OPENTOFU


@pytest.mark.parametrize(
    ("body", "severities"),
    [
        ("input = %s", ["error"]),
        ("count = 0\n  input = %s", []),
        ("input = %s\n  lifecycle {\n    enabled = false\n  }", []),
        ('provisioner "local-exec" {\n    command = %s[0]\n  }', ["warning"]),
    ],
)
def test_an_error_needs_the_expression_to_be_evaluated(tmp_path, body, severities):
    write_files(
        tmp_path, {"main.tf": EACH + 'resource "terraform_data" "d" {\n  %s\n}\n' % (body % "null_resource.r[*].id")}
    )
    assert [finding.severity for finding in findings(tmp_path, "1.11.5", ["plan"], OPENTOFU)] == severities


def test_a_fault_at_plan_time_is_only_a_warning_where_it_may_not_be_reached():
    folder = RULES / "splat-on-for-each/bad"
    for args, severities in ((["plan"], ["error"]), (["validate"], []), (["plan", "-target=a.b"], ["warning"])):
        assert [finding.severity for finding in findings(folder, args=args)] == severities


@pytest.mark.parametrize(
    "files",
    [
        {"main.tf": 'locals {\n  i = -1\n  j = local.i\n}\noutput "o" {\n  value = element(["a", "b"], local.j)\n}\n'},
        {
            "main.tf": call("m", "i = 1 - 2"),
            "m/m.tf": 'variable "i" {}\noutput "o" {\n  value = element(["a", "b"], var.i)\n}\n',
        },
        {
            "main.tf": 'variable "i" {}\noutput "o" {\n  value = element(["a", "b"], var.i)\n}\n',
            "a.auto.tfvars": "i = -1\n",
        },
        {
            "main.tf": 'output "o" {\n  value = 1\n}\n',
            "override.tf": 'output "o" {\n  value = element(["a", "b"], -1)\n}\n',
        },
        {"main.tf.json": json.dumps({"output": {"o": {"value": '${element(["a", "b"], -1)}'}}})},
    ],
)
def test_a_trigger_follows_locals_variables_overrides_and_json(tmp_path, files):
    write_files(tmp_path, files)
    assert [line.rpartition(" ")[0] for line in summary(tmp_path, "1.11.2")] == ["error element-negative-index"]


def test_what_an_override_replaces_is_not_judged(tmp_path):
    files = {
        "main.tf": 'output "o" {\n  value = element(["a", "b"], -1)\n}\n',
        "override.tf": 'output "o" {\n  value = 1\n}\n',
    }
    assert summary(write_files(tmp_path, files), "1.11.2") == []
