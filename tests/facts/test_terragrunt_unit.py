"""Each way to write a unit's backend and its constraint, against what Terragrunt makes of it."""

import json
import random
import subprocess

import pytest

from tests.support import binaries
from tests.support.files import world_in, write_files
from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.facts.pins import terragrunt_constraint
from tfwrap.facts.terragrunt_unit import Unit, find_unit
from tfwrap.language.values import UNKNOWN

SETTINGS = {"bucket": "b", "key": "prod", "region": "us-east-1", "role_arn": "arn"}
CONFIG = '{ bucket = "b", key = "prod", region = "us-east-1", role_arn = "arn" }'
BLOCK = f'remote_state {{\n  backend = "s3"\n  config = {CONFIG}\n}}\n'
OTHER_BLOCK = 'remote_state {\n  backend = "local"\n  config = { path = "x" }\n}\n'
IN_JSON = {"remote_state": {"backend": "s3", "config": SETTINGS}}
READ = 'locals {\n  common = read_terragrunt_config(find_in_parent_folders("root.hcl"))\n}\n'
CLOUD = 'locals {\n  cloud = "aws"\n}\n'
EXPOSED = 'include "root" {\n  path = "../root.hcl"\n  expose = true\n}\n'
UNIT, JSON_UNIT = "unit/terragrunt.hcl", "unit/terragrunt.hcl.json"


def including(include):
    return {"root.hcl": BLOCK, JSON_UNIT: json.dumps({"include": include})}


# The first file of each holds the settings.
SPELLINGS = {
    "block": {UNIT: BLOCK},
    "as saved on Windows": {UNIT: "\ufeff" + BLOCK.replace("\n", "\r\n")},
    "argument": {UNIT: f'remote_state = {{\n  backend = "s3"\n  config = {CONFIG}\n}}\n'},
    "read from another file": {"root.hcl": BLOCK, UNIT: READ + "remote_state = local.common.remote_state\n"},
    "a condition": {UNIT: CLOUD + BLOCK.replace('"s3"', 'local.cloud == "aws" ? "s3" : "gcs"')},
    "functions": {
        UNIT: BLOCK.replace('"s3"', 'lower("S3")').replace(
            '"b"', 'replace(basename(get_terragrunt_dir()), "unit", "b")'
        )
    },
    "a local of an include": {
        "root.hcl": f"locals {{\n  config = {CONFIG}\n}}\n",
        UNIT: EXPOSED + BLOCK.replace(CONFIG, "include.root.locals.config"),
    },
    "a local of a file that is read": {
        UNIT: READ + BLOCK.replace('"s3"', 'local.common.locals.cloud == "aws" ? "s3" : "gcs"'),
        "root.hcl": CLOUD,
    },
    "paths in a file that is read": {
        "prod/root.hcl": BLOCK.replace('"prod"', "basename(get_terragrunt_dir())"),
        UNIT: 'locals {\n  c = read_terragrunt_config("../prod/root.hcl")\n}\nremote_state = local.c.remote_state\n',
    },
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


def rendered(folder):
    env = binaries.environment(folder) | {"TG_TF_PATH": str(binaries.real("1.9.8"))}
    command = [binaries.program("terragrunt"), "render", "--json"]
    result = subprocess.run(command, cwd=folder / "unit", env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def files_with_a_finding(folder):
    findings = engine_for(TERRAFORM, folder / "unit").findings(Version(1, 10, 0))
    return [finding.hit.place.file.path for finding in findings if finding.severity == "error"]


@pytest.mark.parametrize("files", SPELLINGS.values(), ids=SPELLINGS)
def test_the_backend_is_the_one_that_terragrunt_renders(files, tmp_path):
    given = unit_in(tmp_path, files).given_backend
    remote_state = rendered(tmp_path)["remote_state"]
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


def test_files_that_read_each_other_give_an_unknown_value(tmp_path):
    reading = 'locals {\n  o = read_terragrunt_config("PATH")\n  a = "${local.o.locals.a}${local.o.locals.a}"\n}\n'
    files = {
        UNIT: reading.replace("PATH", "../b.hcl") + "terraform_binary = local.a\n",
        "b.hcl": reading.replace("PATH", UNIT),
    }
    assert unit_in(tmp_path, files).setting("terraform_binary").value is UNKNOWN


CONSTRAINT = "terraform_version_constraint"
CONSTRAINTS = {
    "beside a comment that python-hcl2 refuses": {UNIT: f'{CONSTRAINT} = "1.9.8"\ninputs = {{ size = /* GB */ 10 }}\n'},
    "from a local": {UNIT: f'locals {{\n  line = "1.9"\n}}\n{CONSTRAINT} = "${{local.line}}.8"\n'},
    "from an include that reads a file of the unit": {
        UNIT: EXPOSED,
        "root.hcl": f'locals {{\n  own = read_terragrunt_config("own.hcl")\n}}\n{CONSTRAINT} = local.own.locals.v\n',
        "unit/own.hcl": 'locals {\n  v = "1.9.8"\n}\n',
        "own.hcl": 'locals {\n  v = "1.5.7"\n}\n',
    },
}


@pytest.mark.parametrize("folder", ["unit", "unit/inner", "unit/.terragrunt-cache/a/b"])
@pytest.mark.parametrize("files", CONSTRAINTS.values(), ids=CONSTRAINTS)
def test_the_constraint_is_the_one_that_terragrunt_renders_in_every_folder_of_the_unit(files, folder, tmp_path):
    unit_in(tmp_path, files | {"unit/.terragrunt-cache/a/b/terragrunt.hcl": files[UNIT]})
    found = terragrunt_constraint(world_in(tmp_path), str(tmp_path / folder), None)
    assert found.spec.text == rendered(tmp_path)[CONSTRAINT] == "1.9.8"


def test_a_file_that_units_include_gives_no_constraint_that_depends_on_the_unit(tmp_path):
    unit_in(tmp_path, CONSTRAINTS["from an include that reads a file of the unit"])
    assert terragrunt_constraint(world_in(tmp_path), str(tmp_path), None) is None


def test_no_damage_to_a_units_file_raises(tmp_path):
    text = (
        'locals {\n  a = local.b\n  b = "${local.a}/x"\n}\ninclude "r" {\n  path = find_in_parent_folders("r.hcl")\n}\n'
        'terraform {\n  source = "${dirname(local.b)}//m"\n}\ndependencies {\n  paths = ["../a", local.a]\n}\n'
        'remote_state {\n  backend = "local"\n  config = { path = "s" }\n}\nterraform_binary = "tofu"\n'
    )
    draw = random.Random(12)
    for _ in range(300):
        start = draw.randrange(len(text))
        damaged = text[:start] + draw.choice(["", "}", '"', "${", "\0", "\\u0000"]) + text[start + draw.randint(0, 9) :]
        (tmp_path / "terragrunt.hcl").write_text(damaged)
        unit = Unit(World({}, str(tmp_path)), str(tmp_path / "terragrunt.hcl"))
        assert unit.module_folder in (None, str(tmp_path))
        assert unit.local_state_path is None or isinstance(unit.local_state_path, str)
