"""Rehearsals where TF_DATA_DIR gives the data folder another place."""

import json

import pytest

from tests.support import binaries
from tests.support.bumping import commit, rehearse
from tests.support.registries import Repository
from tests.support.upgrading import apply, only_have, snapshot

RESOURCE = 'resource "terraform_data" "a" {\n  triggers_replace = "VALUE"\n}\n'
WRITING = """
data "archive_file" "z" {
  type        = "zip"
  source_file = "${path.module}/main.tf"
  output_path = "${path.module}/made.zip"
}
"""
RULE = """
title = "not here"
severity = "error"
[affected]
terraform = [">= 1.0"]
[[trigger]]
block = "resource"
has = ["count"]
"""


@pytest.fixture(params=["absolute", "../data", ".tf-prod"])
def data(request, box):
    only_have(box, "1.9.8")
    box.env["TF_DATA_DIR"] = box.root / "data" if request.param == "absolute" else request.param
    box.write(
        {".terraform-version": "1.9.8", "../.gitignore": "", "../data/.gitignore": "*", ".tf-prod/.gitignore": "*"}
    )
    return (box.project / box.env["TF_DATA_DIR"]).resolve()


@pytest.fixture
def module(box):
    module = Repository(box.root / "module")
    module.commit({"main.tf": RESOURCE}, "v1.0.0")
    module.commit({"main.tf": "# A comment.\n" + RESOURCE}, "v1.0.1")
    box.write({"main.tf": f'module "m" {{\n  source = "{module.source}?ref=v1.0.0"\n}}\n'})
    return module


def bump(box):
    box.write({"main.tf": (box.project / "main.tf").read_text().replace("v1.0.0", "v1.0.1")})


def test_a_module_is_listed_moved_and_rehearsed(box, data, module):
    apply(box, "1.9.8")
    commit(box)
    before = snapshot(data)
    assert "would move module.m 1.0.0 to 1.0.1" in box.tfwrap("upgrade", "--modules", "--dry-run").stdout
    bump(box)
    assert rehearse(box)[0]["verdict"] == "agrees"
    assert snapshot(data) == before


@pytest.mark.parametrize("through_terragrunt", [False, True])
def test_a_module_that_does_not_move_is_a_copy_of_the_installed_one(box, data, module, through_terragrunt):
    branch = Repository(box.root / "branch")
    branch.commit({"main.tf": 'module "inner" {\n  source = "./inner"\n}\n', "inner/main.tf": RESOURCE + WRITING})
    box.write({"branch.tf": f'module "b" {{\n  source = "{branch.source}"\n}}\n'})
    apply(box, "1.9.8")
    if through_terragrunt:
        (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
        box.write({"terragrunt.hcl": ""})
    commit(box)
    branch.commit({"inner/main.tf": RESOURCE.replace("VALUE", "other")})
    before = snapshot(data)
    report = json.loads(box.tfwrap("upgrade", "--module", "m", "--dry-run", "--format", "json").stdout)
    (rehearsal,) = report["dependencies"][0]["candidates"][0]["rehearsals"]
    assert rehearsal["pending"] == {"add": 0, "change": 0, "destroy": 0}
    assert snapshot(data) == before


def test_the_rules_read_the_modules_that_the_candidate_fetched(box, data, module):
    module.commit({"main.tf": RESOURCE + 'resource "terraform_data" "banned" {\n  count = 0\n}\n'}, "v1.0.1")
    box.write({".tfwrap.toml": 'rules = "own"\n', "own/banned.toml": RULE})
    apply(box, "1.9.8")
    commit(box)
    bump(box)
    assert [each["rule"] for each in rehearse(box, status=1)[0]["findings"]] == ["banned"]
