"""Backend settings are found, judged and located wherever they are written."""

import json
import os
import random
import shlex
import subprocess

import pytest

from tests.support import binaries
from tests.support.files import write_files
from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import BY_NAME
from tfwrap.base.versions import parse_version
from tfwrap.facts.backends.settings import Container
from tfwrap.facts.backends.uses import written_settings

TERRAFORM = BY_NAME["terraform"]
GATE = "backend-s3-role-arn"
ROLE = '"arn:aws:iam::111111111111:role/state"'
PLACE = 'bucket = "example", key = "network", region = "us-east-1"'
EMPTY_BLOCK = 'terraform {\n  backend "s3" {}\n}\n'
BACKEND_FILE = f'bucket = "example"\nkey = "prod"\nregion = "us-east-1"\nrole_arn = {ROLE}\n'
TERRAGRUNT = f'remote_state {{\n  backend = "s3"\n  config = {{\n    role_arn = {ROLE}\n  }}\n}}\n'


def reader(config, more=""):
    return f'data "terraform_remote_state" "network" {{\n  backend = "s3"\n  config = {config}\n{more}}}\n'


def found(folder, command=None, release="1.10.0", rule=GATE, env=None):
    """Each finding, as "severity file:line"."""
    engine = engine_for(TERRAFORM, folder, shlex.split(command) if command else None, env)
    findings = [finding for finding in engine.findings(parse_version(release)) if finding.rule.id == rule]
    assert engine.failures == {}
    return [f"{f.severity} {os.path.relpath(f.hit.place.file.path, folder)}:{f.hit.place.line}" for f in findings]


def places(folder, command=None):
    context = engine_for(TERRAFORM, folder, shlex.split(command) if command else None).context
    return written_settings(context.evaluator, context.world, context.invocation)


def run(release, folder, command):
    binary = binaries.real(release)
    env = binaries.environment(folder, binary)
    return subprocess.run(
        [binary, *shlex.split(command), "-no-color"], cwd=folder, env=env, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "source",
    [
        BACKEND_FILE,
        "\ufeff" + BACKEND_FILE,
        BACKEND_FILE.replace("\n", "\r\n"),
        BACKEND_FILE.rstrip() + " # no line ending",
    ],
    ids=["plain", "bom", "crlf", "comment"],
)
def test_a_backend_file_is_judged_as_the_binary_judges_it(source, tmp_path):
    write_files(tmp_path, {"main.tf": EMPTY_BLOCK, "env/prod.hcl": source})
    command = "init -backend-config=env/prod.hcl"
    assert found(tmp_path, command) == ["error env/prod.hcl:4"]
    assert found(tmp_path, command, release="1.9.8") == []
    (place,) = places(tmp_path, command)
    assert (place.container, place.settings["role_arn"].text) == (Container.FILE, ROLE.encode())
    refusal = run("1.10.0", tmp_path, command).stderr
    assert "on env/prod.hcl line 4" in refusal
    assert 'An argument named "role_arn" is not expected here' in refusal


def test_a_backend_file_may_be_json(tmp_path):
    write_files(tmp_path, {"main.tf": EMPTY_BLOCK, "prod.json": f'{{\n  "role_arn": {ROLE}\n}}'})
    assert found(tmp_path, "init -backend-config prod.json") == ["error prod.json:2"]


@pytest.mark.parametrize("source", [None, "role_arn = ", "}\nlocals {\nrole_arn = 1"])
def test_a_missing_or_malformed_backend_file_is_left_to_the_binary(source, tmp_path):
    write_files(tmp_path, {"main.tf": EMPTY_BLOCK} | ({"prod.hcl": source} if source else {}))
    assert found(tmp_path, "init -backend-config=prod.hcl") == []


def test_files_beside_the_root_count_only_when_no_command_says_which(tmp_path):
    files = dict.fromkeys(("prod.s3.tfbackend", "test.tfbackend", "other.oss.tfbackend"), BACKEND_FILE)
    write_files(tmp_path, {"main.tf": EMPTY_BLOCK, **files})
    assert found(tmp_path) == ["error prod.s3.tfbackend:4", "error test.tfbackend:4"]
    assert found(tmp_path, "init") == []


def test_a_flag_is_reported_at_the_block_without_its_value(tmp_path):
    write_files(tmp_path, {"main.tf": EMPTY_BLOCK})
    env = {"TF_CLI_ARGS_init": "-backend-config=external_id=hunter2"}
    engine = engine_for(TERRAFORM, tmp_path, ["init"], env)
    (finding,) = engine.errors(parse_version("1.10.0"))
    assert (finding.hit.place.line, finding.hit.detail) == (2, "-backend-config sets `external_id`")
    assert finding.hit.argument is None
    assert '"external_id" given on the command line' in " ".join(
        run("1.10.0", tmp_path, "init -backend-config=external_id=a").stderr.split()
    )


@pytest.mark.parametrize("command", ["init -backend=false", "validate", "plan"])
def test_only_an_init_of_the_backend_refuses_its_settings(command, tmp_path):
    write_files(tmp_path, {"main.tf": f'terraform {{\n  backend "s3" {{\n    role_arn = {ROLE}\n  }}\n}}\n'})
    assert found(tmp_path, "init") == ["error main.tf:3"]
    assert found(tmp_path, command) == []


VARIABLE = f'variable "role" {{\n  default = {ROLE}\n}}\n'
READERS = {
    "literal": reader(f"{{ {PLACE}, role_arn = {ROLE} }}"),
    "null": reader(f"{{ {PLACE}, role_arn = null }}"),
    "quoted name": reader(f'{{ {PLACE}, "role_arn" : {ROLE} }}'),
    "no instances": reader(f"{{ {PLACE}, role_arn = {ROLE} }}", "  count = 0\n"),
    "local": reader("local.all.s3") + f"locals {{\n  all = {{ s3 = {{ {PLACE}, role_arn = {ROLE} }} }}\n}}\n",
    "merged": reader(f"merge(local.shared, {{ {PLACE} }})") + f"locals {{\n  shared = {{ role_arn = {ROLE} }}\n}}\n",
    "variable": reader(f"{{ {PLACE}, role_arn = var.role }}") + VARIABLE,
    "variable and no instances": reader(f"{{ {PLACE}, role_arn = var.role }}", "  count = 0\n") + VARIABLE,
}


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("command", ["validate", "plan"])
def test_a_remote_state_is_stopped_exactly_where_the_binary_refuses_it(name, command, tmp_path):
    write_files(tmp_path, {"main.tf": READERS[name]})
    done = run("1.10.0", tmp_path, command)
    refused = 'unexpected attribute "role_arn"' in " ".join(done.stderr.split())
    assert refused == (done.returncode != 0), done.stderr
    assert [finding.split()[0] for finding in found(tmp_path, command)] == ["error"] * refused
    assert found(tmp_path, "init") == []


def test_a_remote_state_that_may_not_be_read_is_only_a_warning(tmp_path):
    write_files(tmp_path, {"main.tf": READERS["variable"]})
    assert found(tmp_path, "plan -target=a.b") == ["warning main.tf:3"]
    write_files(tmp_path, {"main.tf": reader("{ role_arn = aws_iam_role.a.arn }")})
    assert found(tmp_path, "plan") == ["warning main.tf:3"]
    assert found(tmp_path, "apply") == ["error main.tf:3"]


@pytest.mark.parametrize(("type_", "expected"), [("any", ["error main.tf:4"]), ("object({ bucket = string })", [])])
def test_settings_are_followed_into_the_calling_module(type_, expected, tmp_path):
    call = f'module "a" {{\n  source = "./a"\n  state = {{\n    role_arn = {ROLE}\n    bucket = "a"\n  }}\n}}\n'
    child = reader("var.state") + f'variable "state" {{\n  type = {type_}\n}}\n'
    write_files(tmp_path, {"main.tf": call, "a/main.tf": child})
    assert found(tmp_path, "plan") == expected


def test_a_remote_state_in_json(tmp_path):
    data = {"terraform_remote_state": {"network": {"backend": "s3", "config": {"role_arn": "a"}}}}
    write_files(tmp_path, {"main.tf.json": json.dumps({"data": data}, indent=1)})
    assert found(tmp_path, "validate") == ["error main.tf.json:7"]


def test_locals_that_lead_back_to_themselves_end(tmp_path):
    write_files(tmp_path, {"main.tf": reader("local.a") + "locals {\n  a = merge(local.a, local.a)\n}\n"})
    assert found(tmp_path, "plan") == []


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("find_in_parent_folders()", "terragrunt.hcl"),
        ('find_in_parent_folders("root.hcl")', "root.hcl"),
        ('"../../root.hcl"', "root.hcl"),
        ('"${get_terragrunt_dir()}/../../root.hcl"', "root.hcl"),
    ],
)
def test_terragrunt_settings_are_found_through_an_include(path, name, tmp_path):
    include = f'include "root" {{\n  path = {path}\n}}\n'
    write_files(tmp_path, {name: TERRAGRUNT, "prod/app/terragrunt.hcl": include, "prod/app/main.tf": ""})
    assert found(tmp_path / "prod/app") == [f"error ../../{name}:4"]


def test_terragrunt_generates_a_block_from_a_heredoc(tmp_path):
    contents = 'terraform {\n  backend "s3" {\n    key = "${path_relative_to_include()}"\n    role_arn = "a"\n  }\n}\n'
    unit = f'generate "backend" {{\n  path = "backend.tf"\n  contents = <<EOF\n{contents}EOF\n}}\n'
    stale = "# Generated by Terragrunt. Sig: nIlQXj57tbuaRZEa\n" + contents.replace("${path_relative_to_include()}", "")
    write_files(tmp_path, {"terragrunt.hcl": unit, "backend.tf": stale})
    assert found(tmp_path) == ["error terragrunt.hcl:7"]


def test_terragrunt_renames_lock_table_itself(tmp_path):
    write_files(tmp_path, {"terragrunt.hcl": TERRAGRUNT.replace("role_arn", "lock_table"), "main.tf": EMPTY_BLOCK})
    assert found(tmp_path, rule="backend-s3-lock-table") == []


def test_a_waiver_stands_where_the_settings_do(tmp_path):
    waiver = f"# tfwrap:ignore {GATE}\n"
    write_files(tmp_path, {"main.tf": EMPTY_BLOCK + waiver + READERS["literal"], "a.tfbackend": waiver + BACKEND_FILE})
    assert found(tmp_path) == []


def test_the_span_of_each_member_is_exactly_its_text(tmp_path):
    values = ['"a"', '("a")', '"${local.a}"', "(true) ? 1 : (2)", "{ b = (1) }", '["é", ")"]', "f((1))", '"${(1)}"']
    rng = random.Random(13)
    for _ in range(60):
        members = {}
        for name in rng.sample(["a", "b", "c", "d"], rng.randint(1, 4)):
            value = rng.choice(values)
            members[name] = (rng.choice([name, f'"{name}"']) + rng.choice(["=", " = ", " : ", " /* = */ = "]), value)
        between = rng.choice([", ", "\n", ",\r\n", " # )\n"])
        text = between.join(head + value for head, value in members.values())
        write_files(tmp_path, {"main.tf": "# é\n" + reader("{" + text + "}")})
        (place,) = places(tmp_path)
        source = place.file.source
        spans = {
            name: (source[setting.start : setting.value_start].decode(), setting.text.decode())
            for name, setting in place.settings.items()
        }
        assert spans == members


def test_a_unit_has_its_settings_although_its_module_is_elsewhere(tmp_path):
    unit = TERRAGRUNT + 'terraform {\n  source = "../module"\n}\n'
    write_files(tmp_path, {"unit/terragrunt.hcl": unit, "module/main.tf": EMPTY_BLOCK})
    assert found(tmp_path / "unit") == ["error terragrunt.hcl:4"]
