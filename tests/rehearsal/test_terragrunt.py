"""Which Terragrunt may run, and what it is asked."""

import json
import shutil

import pytest

from tests.support import binaries
from tests.support.upgrading import candidate, declare_stateless, git, only_have, requiring, snapshot, upgrade_one

S3 = """remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { bucket = "absent", key = "k", region = "us-east-1", dynamodb_table = "locks", endpoint = "URL" }
}
"""
STACK = 'unit "NAME" {\n  source = "../../units/app"\n  path = "NAME"\n  values = { text = "TEXT" }\n}\n'
TEMPLATE = """include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "${get_repo_root()}/modules/app"
}
inputs = { text = values.text }
"""
MODULE = 'variable "text" {}\nresource "terraform_data" "a" {\n  input = yamldecode(var.text)\n}\n'


@pytest.fixture
def box(box):
    only_have(box, "1.9.8", "1.15.5")
    box.write({".terraform-version": "1.9.8\n"})
    git(box, "git init -q")
    return box


def logged_terragrunt(box, script):
    box.program(box.root / "programs/terragrunt", f'#!/bin/sh\necho "$@" >> {box.root}/calls\n{script}\n'.encode())


@pytest.mark.parametrize("numbered", [False, True], ids=["built from source", "with a number"])
def test_a_terragrunt_that_could_create_a_bucket_is_asked_only_what_it_is(box, numbered):
    old = binaries.earlier_terragrunt("0.67.16")
    # The real one gets no other command even if tfwrap gives it one, as it would call AWS.
    script = f'case $1 in --version|--help) exec {old} "$1";; esac'
    logged_terragrunt(box, "echo terragrunt version v0.77.9" if numbered else script)
    box.write({"terragrunt.hcl": S3.replace("URL", box.mirror.url), "main.tf": ""})
    result = upgrade_one(box, "--allow-validate", env={"TERRAGRUNT_DISABLE_COMMAND_VALIDATION": "true"})
    (rehearsal,) = candidate(result, "1.15.5")["rehearsals"]
    assert (result["to"], rehearsal["verdict"]) == (None, "cannot tell")
    assert "too old to be kept from creating" in rehearsal["cannot_tell_because"][0]
    assert set((box.root / "calls").read_text().splitlines()) <= {"--version", "--help"}


def write_stack(box, texts):
    units = [STACK.replace("NAME", name).replace("TEXT", text) for name, text in texts.items()]
    box.write({"live/prod/terragrunt.stack.hcl": "".join(units), "live/root.hcl": ""})
    box.write({"units/app/terragrunt.hcl": TEMPLATE, "modules/app/main.tf": MODULE})


@pytest.mark.parametrize("version", ["0.79.3", None])
def test_a_stack_is_rehearsed_as_its_units_and_its_template_is_not(box, version):
    declare_stateless(box)
    real = binaries.earlier_terragrunt(version) if version else binaries.program("terragrunt")
    (box.root / "programs/terragrunt").symlink_to(real)
    write_stack(box, {"a": "1", "b": "1_0"})
    before = snapshot(box.project)
    result = upgrade_one(box, "--recursive")
    verdicts = {each["root"]: each["verdict"] for each in candidate(result, "1.15.5")["rehearsals"]}
    assert verdicts == {"live/prod/.terragrunt-stack/a": "agrees", "live/prod/.terragrunt-stack/b": "differs"}
    assert (result["roots"], snapshot(box.project)) == (["live/prod"], before)


def test_the_constraints_that_a_stacks_units_meet_move_with_it(box):
    declare_stateless(box)
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    write_stack(box, {"a": "1"})
    box.write({"live/root.hcl": 'terraform_version_constraint = "1.9.8"\n', "modules/app/v.tf": requiring("1.9.8")})
    result = upgrade_one(box, "--recursive")
    assert sorted(result["files"]) == [".terraform-version", "live/root.hcl", "modules/app/v.tf"]
    assert result["evidence"]["basis"] == "plan"


def test_a_unit_that_only_terragrunt_finds_is_rehearsed(box):
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    for name in ("seen", ".hidden"):
        box.write({f"{name}/terragrunt.hcl": "", f"{name}/main.tf": ""})
    assert upgrade_one(box, "--recursive")["roots"] == [".hidden", "seen"]


def test_check_says_that_it_has_not_expanded_a_stack(box):
    write_stack(box, {"a": "1"})
    assert "has not been expanded" in box.tfwrap("check", "live/prod").stdout
    box.run(binaries.program("terragrunt"), "stack", "generate", cwd=box.project / "live/prod")
    report = json.loads(box.tfwrap("check", "--recursive", "live", "--format", "json").stdout)
    assert [each["directory"] for each in report["roots"]] == ["live/prod/.terragrunt-stack/a"]


LOCAL = """remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_repo_root()}/states/${basename(get_terragrunt_dir())}" }
}
"""
NEEDS = 'dependency "a" {\n  config_path = "../prod/.terragrunt-stack/a"\n}\n'
NEEDS += "inputs = { text = dependency.a.outputs.text, hunter2 = 1 }\n"


def test_a_unit_may_depend_on_one_that_a_stack_has_yet_to_generate(box):
    declare_stateless(box)
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    write_stack(box, {"a": "1"})
    box.write({"live/root.hcl": LOCAL, "modules/app/out.tf": 'output "text" {\n  value = var.text\n}\n'})
    box.write({"live/user/terragrunt.hcl": TEMPLATE.replace("inputs = { text = values.text }\n", NEEDS)})
    text = box.tfwrap("upgrade", "--only", "live/user", "--dry-run").stdout
    assert "a/terragrunt.hcl is a dependency of" in text
    assert "hunter2" not in text

    env = {"TG_TF_PATH": binaries.real("1.9.8"), "TG_NON_INTERACTIVE": "true"}
    box.run("terragrunt", "stack", "run", "apply", cwd=box.project / "live/prod", env=env)
    box.run("terragrunt", "init", cwd=box.project / "live/user", env=env)
    shutil.rmtree(box.project / "live/prod/.terragrunt-stack")
    result = upgrade_one(box, "--only", "live/user")
    assert (result["to"], result["evidence"]["basis"], result["next"]) == ("1.15.5", "plan", [])
