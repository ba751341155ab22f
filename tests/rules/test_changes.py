"""Near misses of the rules for deliberate changes. Each rule's own fixtures hold only its plainest case."""

import json
import random
import shutil
import subprocess

import pytest
import yaml

from tests import binaries
from tests.rules.fixtures import RULES, engine_for, write_files
from tfwrap.base.tools import BY_NAME
from tfwrap.base.versions import parse_version
from tfwrap.rules.detectors.yaml_documents import plain_scalars, structural_lines

TERRAFORM = BY_NAME["terraform"]
SECRET = 'variable "secret" {\n  default   = "a"\n  sensitive = true\n}\nvariable "off" {\n  default = false\n}\n'
CONDITIONS = """
locals {
  shared = var.off ? var.secret : "none"
  never  = false
  off    = var.off
  both   = { never = false, off = var.off }
  hidden = sensitive(false)
}
"""


def severities(folder, rule, release, *args):
    engine = engine_for(TERRAFORM, folder, list(args) or None)
    findings = engine.findings(parse_version(release))
    assert engine.failures == {}
    return [finding.severity for finding in findings if finding.rule.id == rule]


def run(release, folder, *args, stdin=""):
    binary = binaries.real(release)
    env = binaries.environment(folder, binary)
    return subprocess.run([binary, *args], cwd=folder, env=env, input=stdin, capture_output=True, text=True)


DOCUMENTS = [
    "a: 10_000",
    "a: 10_000 # comment",
    "a: 1 # not 10_000",
    "\ufeffa: 10_000\r\n",
    "- 1_0",
    "- - a: -0x1F",
    "1_0: a",
    "a: [1, 2_0]",
    "a: {b: 2_0, c: 1}",
    "a: &x 1_0",
    "a: '10_000'",
    'a: "x\n  1_0\n  y"',
    "a: it's 1_0\nb: 2_0",
    "a: !!str 10_000",
    "a: version 1_0",
    "a: x, 1_0",
    "a: 1_0.5",
    "a: _10",
    "a: 0x1F",
    "a: |\n  b: 1_0\n\n  - 2_0",
    "- a: >-\n    1_0\n  b: 2_0",
    "- |\n  1_0\n- 1",
]


def test_a_yaml_document_is_reported_exactly_when_the_two_releases_decode_it_differently(tmp_path):
    folders = []
    for index, document in enumerate(DOCUMENTS):
        files = {"main.tf": 'output "a" {\n  value = yamldecode(file("a.yaml"))\n}\n', "a.yaml": document}
        folders.append(write_files(tmp_path / str(index), files))
    every = f'jsonencode([for n in range({len(DOCUMENTS)}) : yamldecode(file("${{n}}/a.yaml"))])\n'
    old, new = (
        json.loads(json.loads(run(release, tmp_path, "console", stdin=every).stdout)) for release in ("1.9.8", "1.10.0")
    )
    differing = [document for document, before, after in zip(DOCUMENTS, old, new, strict=True) if before != after]
    reported = []
    for document, folder in zip(DOCUMENTS, folders, strict=True):
        crossed = engine_for(TERRAFORM, folder).crossed(parse_version("1.9.8"), parse_version("1.10.0"))
        if [finding.rule.id for finding in crossed] == ["yaml-number"]:
            reported.append(document)
    assert reported == differing
    assert 0 < len(differing) < len(DOCUMENTS)


def test_the_plain_scalars_of_generated_yaml_are_those_that_a_parser_finds():
    rng = random.Random(7)
    words = ["1_0", "a", "a: 1_0", "x\n1_0\n", "# 1_0", "it's", 7, "[1_0]"]

    def value(depth):
        kind = rng.choice(["word", "list", "map"]) if depth else "word"
        if kind == "list":
            return [value(depth - 1) for _ in range(rng.randint(1, 3))]
        return {name: value(depth - 1) for name in rng.sample("kmp", 2)} if kind == "map" else rng.choice(words)

    for _ in range(300):
        style = {"default_flow_style": rng.choice([False, None]), "default_style": rng.choice([None, None, "|"])}
        text = yaml.safe_dump({"top": value(3)}, width=1000, **style).replace("'1_0'", "1_0")
        scalars = [event for event in yaml.parse(text) if isinstance(event, yaml.ScalarEvent)]
        expected = sum(event.value == "1_0" and event.style is None for event in scalars)
        assert sum(plain_scalars(line).count("1_0") for _, line in structural_lines(text)) == expected, text


@pytest.mark.parametrize(
    "value",
    [
        'var.off ? var.secret : "none"',
        'var.secret == "" ? "key" : "password"',
        '{ shared = var.off ? var.secret : "none" }',
        '"is ${var.off ? var.secret : "none"}"',
        "local.shared",
        'nonsensitive(var.off ? var.secret : sensitive("none"))',
        'var.off ? nonsensitive(var.secret) : "none"',
        'var.off ? "a" : "b"',
        "var.secret",
        'false ? var.secret : "none"',
        'local.never ? var.secret : "none"',
        'local.off ? var.secret : "none"',
        '!local.both.off ? "none" : var.secret',
        'local.both.never ? var.secret : "none"',
        '(true ? false : var.off) ? var.secret : "none"',
        'local.hidden ? "a" : "b"',
        'startswith(sensitive("abc"), "a") ? "a" : "b"',
        'local.never ? (var.off ? var.secret : "a") : "none"',
    ],
)
def test_an_output_is_reported_exactly_when_only_the_newer_release_refuses_it(value, tmp_path):
    write_files(tmp_path, {"main.tf": f'{SECRET}{CONDITIONS}output "a" {{\n  value = {value}\n}}\n'})
    assert_only_newly_refused_is_reported(tmp_path, "sensitive-branch", "sensitive-branch-constant")


@pytest.mark.parametrize("condition", ["var.off", "local.never", "local.off", "local.both.never", "local.hidden"])
def test_for_each_is_reported_exactly_when_only_the_newer_release_refuses_it(condition, tmp_path):
    users = 'locals {\n  users = sensitive({ ada = "a" })\n}\n'
    resource = f'resource "terraform_data" "a" {{\n  for_each = {condition} ? local.users : {{}}\n}}\n'
    write_files(tmp_path, {"main.tf": SECRET + CONDITIONS + users + resource})
    assert_only_newly_refused_is_reported(
        tmp_path, "sensitive-branch-in-for-each", "sensitive-branch-constant-in-for-each"
    )


def assert_only_newly_refused_is_reported(folder, *rules):
    passed_before = run("1.5.7", folder, "plan").returncode == 0
    for release in ("1.9.8", "1.10.0"):
        fails = run(release, folder, "plan").returncode != 0
        found = [severity for rule in rules for severity in severities(folder, rule, release, "plan")]
        assert found == ["error"] * (passed_before and fails), release


WRITER = 'resource "terraform_data" "writer" {\n  provisioner "local-exec" {\n    command = "touch marker"\n  }\n}\n'
READER = """\
resource "terraform_data" "reader" {
  input = [fileexists("${path.module}/marker"), terraform_data.writer.id]
}
"""


def test_a_file_that_apply_makes_is_no_fault_once_it_is_made(tmp_path):
    write_files(tmp_path, {"main.tf": WRITER + READER})
    assert severities(tmp_path, "file-made-by-apply", "1.13.5", "apply") == ["error"]
    assert "inconsistent result" in " ".join(
        run("1.13.5", tmp_path, "apply", "-auto-approve", "-no-color").stderr.split()
    )
    assert severities(tmp_path, "file-made-by-apply", "1.13.5", "apply") == []
    (tmp_path / "marker").unlink()
    assert severities(tmp_path, "file-made-by-apply", "1.13.5", "apply") == []
    assert run("1.13.5", tmp_path, "apply", "-auto-approve").returncode == 0


def test_a_reader_that_may_run_before_the_writer_is_only_warned(tmp_path):
    write_files(tmp_path, {"main.tf": WRITER + READER.replace(", terraform_data.writer.id", "")})
    assert severities(tmp_path, "file-made-by-apply", "1.13.5", "apply") == ["warning"]


def test_a_recorded_backend_is_held_against_a_command_and_not_against_the_project(tmp_path):
    record = {"backend": {"type": "s3", "config": {"role_arn": None}}}
    write_files(
        tmp_path, {"main.tf": 'terraform {\n  backend "s3" {}\n}\n', ".terraform/terraform.tfstate": json.dumps(record)}
    )
    assert severities(tmp_path, "s3-needs-reconfigure", "1.10.0", "plan") == ["error"]
    assert severities(tmp_path, "s3-needs-reconfigure", "1.10.0", "init", "-reconfigure") == []
    assert severities(tmp_path, "s3-needs-reconfigure", "1.10.0") == []


def test_a_rule_sees_a_setting_that_init_recorded(tmp_path):
    record = {"backend": {"type": "s3", "config": {"kms_key_id": "alias/state", "profile": None}}}
    write_files(tmp_path, {"main.tf": 'terraform {\n  backend "s3" {}\n}\n'})
    assert severities(tmp_path, "s3-kms-alias", "1.6.0", "plan") == []
    write_files(tmp_path, {".terraform/terraform.tfstate": json.dumps(record)})
    assert severities(tmp_path, "s3-kms-alias", "1.6.0", "plan") == ["error"]


def test_an_unreadable_remote_state_stops_only_a_plan_that_reads_it(tmp_path):
    shutil.copytree(RULES / "state-has-check-blocks/bad", tmp_path, dirs_exist_ok=True)
    for flags, severity in (([], "error"), (["-target=a.b"], "warning")):
        assert severities(tmp_path, "state-has-check-blocks", "1.3.9", "plan", *flags) == [severity]
        assert (run("1.3.9", tmp_path, "plan", *flags).returncode != 0) == (severity == "error")
    assert severities(tmp_path, "state-has-check-blocks", "1.3.9", "init") == []
