"""Each way to write a unit's backend, against what Terragrunt makes of it."""

import json
import subprocess

import pytest

from tests.support import binaries
from tests.support.files import world_in, write_files
from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.facts.terragrunt_unit import find_unit
from tfwrap.language.values import UNKNOWN

SETTINGS = {"bucket": "b", "key": "prod", "region": "us-east-1", "role_arn": "arn"}
CONFIG = '{ bucket = "b", key = "prod", region = "us-east-1", role_arn = "arn" }'
BLOCK = f'remote_state {{\n  backend = "s3"\n  config = {CONFIG}\n}}\n'
OTHER_BLOCK = 'remote_state {\n  backend = "local"\n  config = { path = "x" }\n}\n'
IN_JSON = {"remote_state": {"backend": "s3", "config": SETTINGS}}
READ = 'locals {\n  common = read_terragrunt_config(find_in_parent_folders("root.hcl"))\n}\n'
UNIT, JSON_UNIT = "unit/terragrunt.hcl", "unit/terragrunt.hcl.json"


def including(include):
    return {"root.hcl": BLOCK, JSON_UNIT: json.dumps({"include": include})}


# The first file of each holds the settings.
SPELLINGS = {
    "block": {UNIT: BLOCK},
    "as saved on Windows": {UNIT: "\ufeff" + BLOCK.replace("\n", "\r\n")},
    "argument": {UNIT: f'remote_state = {{\n  backend = "s3"\n  config = {CONFIG}\n}}\n'},
    "read from another file": {"root.hcl": BLOCK, UNIT: READ + "remote_state = local.common.remote_state\n"},
    "json": {JSON_UNIT: json.dumps(IN_JSON, indent=2)},
    "json with a local": {
        JSON_UNIT: json.dumps({"locals": {"c": SETTINGS}, "remote_state": {"backend": "s3", "config": "${local.c}"}})
    },
    "json beside native": {JSON_UNIT: json.dumps(IN_JSON), UNIT: OTHER_BLOCK},
    "json with a named include": including({"root": {"path": '${find_in_parent_folders("root.hcl")}'}}),
    "json with a bare include": including({"path": "../root.hcl"}),
}


def unit_in(folder, files):
    write_files(folder, files | {"unit/main.tf": 'terraform {\n  backend "s3" {}\n}\n'})
    return find_unit(world_in(folder), str(folder / "unit"))


def files_with_a_finding(folder):
    findings = engine_for(TERRAFORM, folder / "unit").findings(Version(1, 10, 0))
    return [finding.hit.place.file.path for finding in findings if finding.severity == "error"]


@pytest.mark.parametrize("files", SPELLINGS.values(), ids=SPELLINGS)
def test_the_backend_is_the_one_that_terragrunt_renders(files, tmp_path):
    given = unit_in(tmp_path, files).given_backend
    env = binaries.environment(tmp_path) | {"TG_TF_PATH": str(binaries.real("1.9.8"))}
    command = [binaries.program("terragrunt"), "render", "--json"]
    rendered = subprocess.run(command, cwd=tmp_path / "unit", env=env, capture_output=True, text=True)
    assert rendered.returncode == 0, rendered.stderr
    remote_state = json.loads(rendered.stdout)["remote_state"]
    assert (given.type, given.settings) == (remote_state["backend"], remote_state["config"]) == ("s3", SETTINGS)


@pytest.mark.parametrize("files", SPELLINGS.values(), ids=SPELLINGS)
def test_a_removed_setting_is_found_where_it_is_written(files, tmp_path):
    unit_in(tmp_path, files)
    assert files_with_a_finding(tmp_path) == [str(tmp_path / next(iter(files)))]


def test_a_remote_state_that_cannot_be_followed_is_not_taken_for_a_local_file(tmp_path):
    unit = unit_in(tmp_path, {UNIT: 'remote_state = yamldecode(file("state.yaml"))\n'})
    assert (unit.given_backend.type, unit.local_state_path) == (UNKNOWN, None)


def test_a_path_in_a_file_that_is_read_is_not_worked_out_as_in_an_include(tmp_path):
    common = BLOCK.replace('"prod"', "path_relative_to_include()")
    unit = unit_in(tmp_path, {"root.hcl": common, UNIT: READ + "remote_state = local.common.remote_state\n"})
    assert unit.given_backend.settings == SETTINGS | {"key": UNKNOWN}


HEREDOC = '<<EOF\nterraform {\n  backend "s3" {\n    key = "${local.key}"\n    role_arn = "arn"\n  }\n}\nEOF\n'
GENERATE = f'path = "backend.tf"\nif_exists = "skip"\ncontents = {HEREDOC}'


@pytest.mark.parametrize(
    "text", [f'generate "backend" {{\n{GENERATE}}}\n', f"generate = {{\nbackend = {{\n{GENERATE}}}\n}}\n"]
)
def test_a_generated_backend_is_the_units_backend(text, tmp_path):
    unit = unit_in(tmp_path, {UNIT: 'locals {\n  key = "prod"\n}\n' + text})
    assert (unit.given_backend.type, unit.given_backend.settings) == ("s3", {"key": "prod", "role_arn": "arn"})
    assert unit.local_state_path is None
    assert files_with_a_finding(tmp_path) == [str(tmp_path / UNIT)]
