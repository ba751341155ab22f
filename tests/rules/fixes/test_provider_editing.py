"""What the fixes for providers write for awkward code, and where they refuse."""

import json

import pytest

from tests.rules.fixes.providers import AWS, HELM, attempted, fixed, run_on
from tests.rules.fixes.running import formatted
from tests.support.files import write_files

DATABASES = """\
resource "aws_db_instance" "one" {}
resource "aws_db_instance" "some" { count = 2 }
resource "aws_db_instance" "named" { for_each = var.names }
resource "aws_iam_role" "other" {}
locals { chosen = var.on ? aws_db_instance.some[0] : null }
"""
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: example\nversion: 1.0.0\n",
    "chart/templates/values.yaml": "kind: ConfigMap\napiVersion: v1\ndata: {values: {{ toJson .Values | quote }} }\n",
}
AWKWARD_SETTINGS = """\
variable "settings" {
  default = [{ name = "a", value = 1, kind = "string" }, { name = "b", value = true, kind = "auto" }]
}

data "helm_template" "app" {
  name  = "example"
  chart = "./chart"
  set { # on the brace
    name  = "script"
    value = <<EOT
first
  second
EOT
  } # after the brace
  namespace = "other"

  # above a loop
  dynamic "set" {
    for_each = var.settings
    content {
      name  = "list.${set.value.name}${set.key}"
      value = join("-", [for value in [1, 2] : "${value}${set.value["value"]}"])
      type  = set.value.kind
    }
  }
  set_list {
    name  = "hosts"
    value = ["a"]
  }
  dynamic "set" {
    for_each = toset(["x", "y"])
    iterator = value
    content {
      name  = "set.${value.key}"
      value = value.value
    }
  }
  dynamic "set" {
    for_each = length(var.settings) > 5 ? [1] : []
    content {
      name  = "never"
      value = "never"
    }
  }

  dynamic "postrender" {
    for_each = length(var.settings) > 5 ? ["false"] : []
    content {
      binary_path = postrender.value
    }
  }
}

output "manifest" {
  value = data.helm_template.app.manifest
}
"""


def release(body):
    return f'resource "helm_release" "a" {{\n{body}\n}}\n'


@pytest.mark.parametrize(
    "expression",
    [
        "aws_db_instance.one.NAME",
        '"${aws_db_instance.one.NAME}/name"',
        "(aws_db_instance.one /* name */ ).NAME",
        "aws_db_instance.some[count.index].NAME",
        "aws_db_instance.some.0.NAME",
        "aws_db_instance.some[*].NAME",
        "aws_db_instance.some.*.NAME[0]",
        "aws_db_instance.named.name.NAME",
        'aws_db_instance.named["name"].NAME',
        'aws_db_instance.one["NAME"]',
        'lookup(aws_db_instance.one, "NAME", "name")',
        'try(one(aws_db_instance.some[*]).NAME, "")',
        "values(aws_db_instance.named)[*].NAME",
        "{ for name, each in aws_db_instance.named : name => each.NAME if each.NAME != null }",
        "[for x in aws_db_instance.some : [x.NAME, [for x in var.others : x.name]]]",
        "local.chosen.NAME",
        "<<EOT\n${aws_db_instance.one.NAME}\nEOT",
        "[aws_db_instance.named.name, aws_iam_role.other.name, aws_db_instance.one.tags.name, var.name]",
        "(var.on ? aws_db_instance.one : aws_iam_role.other).name",
        '"aws_db_instance.one.name"',
    ],
)
def test_a_renamed_attribute_is_followed_to_each_read_and_no_other_name_changes(tmp_path, expression):
    text = f'{DATABASES}output "o" {{\n  value = {expression}\n}}\n'
    assert fixed(tmp_path, text.replace("NAME", "name")) == text.replace("NAME", "db_name")


def test_a_read_is_followed_through_self_each_value_and_a_modules_output(tmp_path):
    files = {
        "db/main.tf": 'resource "aws_db_instance" "a" {\n  for_each = var.names\n'
        '  provisioner "local-exec" { command = self.NAME }\n}\noutput "all" { value = aws_db_instance.a }\n',
        "main.tf": 'module "db" { source = "./db" }\n'
        'resource "aws_iam_role" "a" {\n  for_each = module.db.all\n\n  name = each.value.NAME\n}\n',
    }
    before, after = ({path: text.replace("NAME", name) for path, text in files.items()} for name in ("name", "db_name"))
    assert attempted(tmp_path, before) == (after, [])


def test_blocks_become_a_list_that_renders_the_same_chart_on_the_real_providers(tmp_path):
    after = fixed(tmp_path / "fixing", AWKWARD_SETTINGS)
    assert formatted(after) == after
    assert all(comment in after for comment in ("# on the brace", "# after the brace", "# above a loop"))
    assert fixed(tmp_path / "fixing", AWKWARD_SETTINGS.replace("\n", "\r\n")) == after.replace("\n", "\r\n")
    manifests = []
    for version, text in (("2.17.0", AWKWARD_SETTINGS), ("3.1.2", after)):
        folder = write_files(tmp_path / version, CHART | {"main.tf": text})
        done = run_on(folder, HELM, version, "apply", "-auto-approve")
        assert done.returncode == 0, done.stderr.decode()
        manifests.append(json.loads((folder / "terraform.tfstate").read_text())["outputs"]["manifest"]["value"])
    assert manifests[0] == manifests[1]
    assert all(value in manifests[1] for value in ("1true-2true", "  second", "a0"))


def test_a_dynamic_block_inside_another_keeps_both_iterators_apart(tmp_path):
    before = """\
provider "helm" {
  dynamic "kubernetes" {
    for_each = var.clusters
    content {
      host = kubernetes.value.host
      dynamic "exec" {
        for_each = kubernetes.value.programs
        content { command = "${exec.value} ${kubernetes.key}" }
      }
    }
  }
}
"""
    after = """\
provider "helm" {
  kubernetes = one([
    for key, value in var.clusters : {
      host = value.host
      exec = one([
        for value_2 in value.programs : {
          command = "${value_2} ${key}"
        }
      ])
    }
  ])
}
"""
    assert fixed(tmp_path, before) == after


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('resource "aws_db_instance" "a" {\n  name = "a"\n  db_name = "b"\n}\n', "`db_name` is set there too"),
        ('resource "aws_eip" "a" {}\noutput "o" { value = aws_eip.a.vpc }\n', "has the same value"),
        ('resource "aws_flow_log" "a" { log_group_name = var.group }\n', "form that the fix knows"),
        ('resource "aws_route" "a" { instance_id = "i-1" }\n', "form that the fix knows"),
        ('resource "aws_api_gateway_account" "a" { reset_on_delete = false }\n', "more than one way"),
        ('resource "aws_db_instance" "a" { security_group_names = ["a"] }\n', "more than one way"),
        ('resource "aws_ssm_association" "a" {\n  instance_id = var.maybe\n}\n', "more than one way"),
        ('resource "aws_ssm_association" "a" { instance_id = "i-1" }\n', "shares a line"),
        ('resource "aws_ssm_association" "a" {\n  instance_id = "i-1"\n  targets {}\n}\n', "`targets` is set"),
        ('resource "aws_instance" "a" {\n  cpu_core_count = 1\n  dynamic "cpu_options" {}\n}\n', "is set there too"),
        ('data "aws_iam_policy_document" "a" {\n  source_json = <<EOT\n{}\nEOT\n}\n', "would not parse"),
        (
            'resource "aws_elasticache_replication_group" "a" {\n  dynamic "cluster_mode" {}\n}\n',
            "what replaces it is not one block",
        ),
        (
            'resource "aws_elasticache_replication_group" "a" {}\n'
            "locals { zones = aws_elasticache_replication_group.a.availability_zones }\n",
            "more than one way",
        ),
        (
            'resource "aws_resiliencehub_resiliency_policy" "a" {}\n'
            "locals { whole = aws_resiliencehub_resiliency_policy.a.policy.az }\n",
            "more than one way",
        ),
        (
            'resource "aws_verifiedpermissions_schema" "a" { count = 1 }\n'
            "locals { all = aws_verifiedpermissions_schema.a.*.definition.value }\n",
            "applies to the whole list",
        ),
        (
            'resource "aws_kinesis_firehose_delivery_stream" "a" {\n  destination = "s3"\n  s3_configuration {}\n}\n',
            "one plain block",
        ),
        (release('  set { name = "a" }\n  set { name = "a" }'), "the later one would win"),
        (release('  set = []\n  set { name = "a" }'), "`set` is set there too"),
        (release("  postrender {}\n  postrender {}"), "only one object"),
        (release('  dynamic "set" {\n    for_each = var.a\n    content { name = keys(set)[0] }\n  }'), "as a whole"),
        (release('  dynamic "set" {\n    for_each = var.a # why\n    content {}\n  }'), "comment there would be lost"),
    ],
)
def test_where_a_fix_would_be_a_guess_it_edits_nothing_and_says_why(tmp_path, text, reason):
    files, reasons = attempted(tmp_path, {"main.tf": text})
    assert files == {"main.tf": text}
    assert reasons
    assert all(reason in each for each in reasons), reasons


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("override.tf", 'resource "aws_db_instance" "a" { name = "b" }\n', "override file"),
        ("out.tf.json", '{"output": {"o": {"value": "${aws_db_instance.a.name}"}}}', "JSON"),
    ],
)
def test_code_that_works_is_not_renamed_by_halves(tmp_path, name, text, reason):
    before = {"main.tf": 'resource "aws_db_instance" "a" { name = "a" }\n', name: text}
    files, reasons = attempted(tmp_path, before, {AWS: "4.67.0"})
    assert files == before
    assert any(reason in each for each in reasons)
