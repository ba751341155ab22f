"""Terragrunt units as the roots of check, install, targets and upgrade."""

import json

import pytest

from tests.support import binaries
from tests.support.backends import HttpBackend
from tests.support.upgrading import (
    candidate,
    declare_stateless,
    first_disagreement,
    git,
    git_module,
    leftovers,
    only_have,
    requiring,
    snapshot,
    upgrade_one,
)

INCLUDE = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
DATABASE = """
variable "size" {}
resource "terraform_data" "db" {
  triggers_replace = yamldecode(var.size)
}
output "id" {
  value = terraform_data.db.id
}
"""
APP = 'variable "db" {}\nresource "terraform_data" "app" {\n  input = var.db\n}\n'
NEGATIVE = 'output "o" {\n  value = element(["a", "b"], -1)\n}\n'


def unit(source, rest="", inside=""):
    return f'{INCLUDE}terraform {{\n  source = "{source}"\n{inside}}}\n{rest}'


def remote_state(backend):
    address = f'"{backend.url}/${{path_relative_to_include()}}"'
    return f"""remote_state {{
  backend  = "http"
  generate = {{ path = "backend.tf", if_exists = "overwrite" }}
  config   = {{ address = {address}, lock_address = {address}, unlock_address = {address} }}
}}
"""


@pytest.fixture
def box(box):
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    box.write({"live/root.hcl": "", "live/.terraform-version": "1.9.8\n"})
    box.write({"modules/db/main.tf": DATABASE, "modules/app/main.tf": APP})
    box.write({"live/db/terragrunt.hcl": unit("${get_repo_root()}/modules//db", 'inputs = { size = "1_0" }\n')})
    needs = 'dependency "db" {\n  config_path = "../db"\n}\ninputs = { db = dependency.db.outputs.id }\n'
    box.write({"live/app/terragrunt.hcl": unit("../../modules/app", needs)})
    git(box, "git init -q")
    return box


def terragrunt(box, *args, **options):
    return box.run("terragrunt", *args, env={"TG_TF_PATH": "terraform", "TG_NON_INTERACTIVE": "true"}, **options)


def checked(box, *args, **options):
    report = json.loads(box.tfwrap("check", "--recursive", "--format", "json", *args, **options).stdout)
    return report["roots"], report["findings"]


def test_check_reads_each_units_module_and_takes_no_module_for_a_root(box):
    box.write({"modules/db/more.tf": NEGATIVE + 'terraform {\n  backend "http" {}\n}\n'})
    roots, findings = checked(box, status=1)
    assert [each["directory"] for each in roots] == ["live/app", "live/db"]
    assert "element-negative-index" in [each["rule"] for each in findings]


def test_check_reads_the_backend_that_a_unit_includes(box):
    settings = 'bucket = "b", key = "k", region = "r", role_arn = "arn"'
    box.write({"live/root.hcl": f'remote_state {{\n  backend = "s3"\n  config = {{ {settings} }}\n}}\n'})
    assert "live/root.hcl:3" in box.tfwrap("check", "live/db", "--version", "1.15.5", status=1).stdout


def test_a_parent_terragrunt_hcl_is_no_unit(box):
    box.write(
        {"old/terragrunt.hcl": 'terraform {\n  source = "../../modules/db"\n}\n', "old/.terraform-version": "1.9.8"}
    )
    box.write({"old/a/terragrunt.hcl": "include {\n  path = find_in_parent_folders()\n}\n"})
    roots, _ = checked(box, "old")
    assert [each["directory"] for each in roots] == ["old/a"]


def test_a_remote_source_is_named_as_not_read_until_terragrunt_has_fetched_it(box):
    box.have("1.9.8")
    source = git_module(box, {"main.tf": 'resource "terraform_data" "far" {}\n'})
    box.write({"live/far/terragrunt.hcl": unit(source)})
    assert "the unit's source" in box.tfwrap("check", "--recursive", "live/far").stdout
    terragrunt(box, "init", cwd=box.project / "live/far")
    assert "the unit's source" not in box.tfwrap("check", "--recursive", "live/far").stdout
    assert box.tfwrap("targets", cwd=box.project / "live/far").stdout == "terraform_data.far\n"


def test_install_gets_each_units_release(box):
    box.mirror.add_stand_ins("1.5.7", "1.9.8", "1.15.5")
    box.write({"other/terragrunt.hcl": 'terraform {\n  source = "../modules/old"\n}\n'})
    box.write({"modules/old/main.tf": requiring("~> 1.5.0")})
    box.tfwrap("install", "--recursive")
    assert box.installed() == ["1.5.7", "1.9.8"]


def test_targets_lists_the_module_and_the_units_own_files(box):
    box.write({"live/db/extra.tf": 'resource "terraform_data" "extra" {}\n'})
    assert box.tfwrap("targets", cwd=box.project / "live/db").stdout == "terraform_data.db\nterraform_data.extra\n"


@pytest.mark.parametrize("command", ["check", "install", "upgrade"])
def test_a_recursive_command_that_finds_no_root_is_an_error(box, command):
    box.write({"empty/README": "", "empty/terragrunt.hcl": "locals {}\n"})
    assert "no root module and no Terragrunt unit" in box.tfwrap(command, "--recursive", "empty", status=2).stderr


def test_upgrade_rehearses_units_through_terragrunt(box):
    only_have(box, "1.9.6", "1.9.8", "1.15.5")
    with HttpBackend() as backend:
        box.write({"live/root.hcl": 'terraform_version_constraint = "1.9.6"\n' + remote_state(backend)})
        box.write({"live/.terraform-version": "1.9.6\n"})
        terragrunt(box, "run", "--all", "apply", cwd=box.project / "live")
        backend.requests.clear()
        before = snapshot(box.project)
        result = upgrade_one(box, "--recursive")
        assert {method for method, _ in backend.requests} == {"GET"}
    assert (result["roots"], result["to"], result["evidence"]["basis"]) == (["live/app", "live/db"], "1.9.8", "plan")
    rehearsal = first_disagreement(result)
    assert (rehearsal["root"], rehearsal["differences"][0]["candidate_action"]) == ("live/db", "replace")
    changed = [path for path, content in snapshot(box.project).items() if before.get(path) != content]
    assert sorted(changed) == [str(box.project / "live" / name) for name in (".terraform-version", "root.hcl")]
    assert leftovers(box) == []


HARMFUL = """
  extra_arguments "lock" {
    commands  = ["init", "plan"]
    arguments = ["-lock=true"]
    env_vars  = { TF_CLI_ARGS_init = "-force-copy" }
  }
  after_hook "apply" {
    commands = ["plan"]
    execute  = ["sh", "-c", "terraform apply -auto-approve || true"]
  }
"""


def test_a_units_flags_and_hooks_cannot_make_the_binary_lock_or_apply(box):
    declare_stateless(box)
    only_have(box, "1.9.8", "1.15.5")
    with HttpBackend() as backend:
        box.write({"live/root.hcl": remote_state(backend)})
        box.write({"live/db/terragrunt.hcl": unit("../../modules/db", 'inputs = { size = "1" }\n', HARMFUL)})
        result = upgrade_one(box, "--only", "live/db")
        assert {method for method, _ in backend.requests} == {"GET"}
    assert (result["to"], result["evidence"]["basis"]) == ("1.15.5", "plan")


def test_a_state_in_terragrunts_cache_is_planned_against(box):
    only_have(box, "1.9.8", "1.15.5")
    terragrunt(box, "apply", "-auto-approve", cwd=box.project / "live/db")
    rehearsal = first_disagreement(upgrade_one(box, "--only", "live/db"))
    assert rehearsal["differences"][0]["current_action"] == "no change"


def test_with_no_terragrunt_the_evidence_is_the_rules_and_says_why(box):
    only_have(box, "1.9.6", "1.9.8")
    (box.root / "programs/terragrunt").unlink()
    box.write({"live/.terraform-version": "1.9.6"})
    rehearsal, _ = candidate(upgrade_one(box, "--recursive"), "1.9.8")["rehearsals"]
    assert (rehearsal["basis"], rehearsal["no_plan_because"]["message"]) == ("rules", "terragrunt is not on PATH")


def test_a_switch_of_tool_changes_the_binary_that_terragrunt_is_told_to_run(box):
    declare_stateless(box)
    only_have(box, "1.9.8", "tofu 1.9.1")
    box.write({"live/root.hcl": 'terraform_binary = "terraform" # ours\n'})
    box.write({"live/db/terragrunt.hcl": unit("../../modules/db", 'inputs = { size = "1" }\n')})
    (box.project / "live/app/terragrunt.hcl").unlink()
    result = upgrade_one(box, "live/db", "--switch-to", "opentofu")
    assert (result["to"], result["evidence"]["basis"]) == ("1.9.1", "plan")
    assert (box.project / "live/root.hcl").read_text() == 'terraform_binary = "tofu" # ours\n'
    assert "OpenTofu 1.9.1" in box.tfwrap("check", "live/db").stdout


def test_a_unit_in_json_on_one_line_is_checked_rehearsed_and_switched(box):
    declare_stateless(box)
    only_have(box, "1.9.8", "tofu 1.9.1")
    for name in ("app", "db"):
        (box.project / "live" / name / "terragrunt.hcl").unlink()
    settings = {"terraform": {"source": "../../modules/db"}, "terraform_binary": "terraform", "inputs": {"size": "1"}}
    box.write({"live/db/terragrunt.hcl.json": json.dumps(settings)})
    roots, _ = checked(box)
    assert [each["directory"] for each in roots] == ["live/db", "modules/app"]
    result = upgrade_one(box, "live/db", "--switch-to", "opentofu")
    assert (result["to"], result["evidence"]["basis"]) == ("1.9.1", "plan")
    switched = json.loads((box.project / "live/db/terragrunt.hcl.json").read_text())
    assert switched == settings | {"terraform_binary": "tofu"}
