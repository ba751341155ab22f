"""A repository that is too large to copy: nothing real is written, and nothing that is left out makes plans agree."""

import os
import sys

import pytest

from tests.support import binaries
from tests.support.bumping import commit, rehearse
from tests.support.registries import Repository
from tests.support.upgrading import apply, only_have, snapshot

ARCHIVE = """
data "archive_file" "z" {
  type        = "zip"
  source_file = "main.tf"
  output_path = "../app/pkg/build/out/fn.zip"
}
"""
MODULE = """
variable "names" { default = ["a"] }
resource "terraform_data" "db" {
  for_each         = toset(var.names)
  triggers_replace = "VALUE"
}
"""
# The path of ../vendor, in a form that no reading of the text finds.
UNNAMED = '${format("%s%s/%s", lower("."), ".", strrev("rodnev"))}'


@pytest.fixture
def bumped(box):
    """Applies a project, and moves its module to a version that replaces each object or that changes nothing."""
    only_have(box, "1.9.8")
    module = Repository(box.root / "module")
    for tag, value in (("v1.0.0", "one"), ("v1.0.1", "one"), ("v2.0.0", "two")):
        module.commit({"main.tf": MODULE.replace("VALUE", value)}, tag)

    def bump(to, *, arguments="", rest="", files={}):  # noqa: B006
        text = f'module "m" {{\n  source = "{module.source}?ref=v1.0.0"\n  {arguments}\n}}\n{rest}'
        box.write({"main.tf": text, ".terraform-version": "1.9.8", "../vendor/.gitignore": "*", "../vendor/large": ""})
        box.write(files)
        os.truncate(box.project / "../vendor/large", 2**29)
        apply(box, "1.9.8")
        commit(box)
        box.write({"main.tf": text.replace("v1.0.0", to)})

    return bump


def only_rehearsal(box, status):
    (root,) = rehearse(box, status=status)
    (rehearsal,) = root["rehearsals"]
    assert not rehearsal["copy_is_whole"]
    return rehearsal


def test_a_plan_that_builds_an_archive_far_away_leaves_the_real_one_alone(box, bumped):
    bumped("v1.0.1", rest=ARCHIVE, files={"../app/.gitignore": "*"})
    box.write({"../app/pkg/build/out/fn.zip": "mine"})
    before = snapshot(box.project / "../app")
    assert only_rehearsal(box, 0)["verdict"] == "agrees"
    assert snapshot(box.project / "../app") == before


def test_an_ignored_state_beside_what_is_too_large_is_still_compared(box, bumped):
    bumped("v2.0.0", rest='terraform {\n  backend "local" { path = "../vendor/prod.tfstate" }\n}\n')
    assert only_rehearsal(box, 1)["differences"]


@pytest.mark.parametrize(
    "names",
    [
        f'fileexists("{UNNAMED}/large") ? ["a"] : []',
        f'fileset("{UNNAMED}", "l*")',
        f'try([file("{UNNAMED}/name")], [])',
    ],
    ids=["fileexists", "fileset", "try"],
)
def test_a_plan_that_looks_at_what_is_left_out_does_not_agree(box, bumped, names):
    """Both sides would find no file there, and would destroy the object that the real plan replaces."""
    bumped("v2.0.0", arguments=f"names = {names}", files={"../vendor/name": "a"})
    (reason,) = only_rehearsal(box, 3)["cannot_tell_because"]
    assert "leaves out" in reason


def test_where_the_use_of_a_file_cannot_be_seen_a_plan_with_changes_does_not_agree(box, bumped):
    bumped("v2.0.0", arguments=f'names = try([file("{UNNAMED}/name")], [])', files={"../vendor/name": "a"})
    blind = "from tfwrap.rehearsal import placeholders; placeholders.can_watch = lambda _: False"
    done = box.run(sys.executable, "-c", f"{blind}; from tfwrap.cli import run; run()", "rehearse", status=3)
    assert "may be due to the files that the copy leaves out" in done.stdout


def test_terragrunt_passes_by_what_is_left_out(box, bumped):
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    bumped("v1.0.1", files={"terragrunt.hcl": ""})
    assert only_rehearsal(box, 0)["verdict"] == "agrees"
