"""A unit's `inputs`. Terragrunt ignores a stale one in silence, so the plans alone may not show it."""

import pytest

from tests.mending.projects import resource, summary, variable
from tests.support import binaries

IGNORING = "  lifecycle {\n    ignore_changes = [input]\n  }\n"
UNIT = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n\nterraform {\n  source = "SOURCE"\n}\n'
STATE = """\
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/terraform.tfstate" }
}
"""


@pytest.fixture
def project(project):
    (project.box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    return project


def terragrunt(project, *args):
    env = {"TG_TF_PATH": binaries.real("1.9.8"), "TG_NON_INTERACTIVE": "true"}
    return project.box.run("terragrunt", *args, env=env, cwd=project.box.project / "app").stdout


def applied(project, inputs, included=""):
    project.write({"root.hcl": STATE + included, "app/terragrunt.hcl": UNIT + inputs})
    terragrunt(project, "apply", "-auto-approve")


def test_a_units_own_and_included_inputs_are_mended(project):
    def version(name, zone, size, object_name):
        declared = variable(name, '""') + variable(zone, '""') + variable("size", size, "  type = number\n")
        used = resource("a", f"var.{name}", "  triggers_replace = var.size\n") + resource(object_name, "1")
        return declared + used + f'resource "terraform_data" "b" {{\n  triggers_replace = [var.{zone}]\n}}\n'

    project.publish(version("db_name", "db_zone", "1", "old"), version("name", "zone", "2", "new"))
    applied(project, '\ninputs = merge({}, { db_name = "shop" })\n', '\ninputs = {\n  db_zone = "a"\n}\n')
    report = project.upgrade_json("--modules", "--fix", "app")
    assert summary(report["edits"]) == {
        ("rename input", "db_name", "name"),
        ("rename input", "db_zone", "zone"),
        ("keep default", "size", "1"),
        ("move object", "terraform_data.old", "terraform_data.new"),
    }
    assert {each["file"] for each in report["edits"]} == {"root.hcl", "app/terragrunt.hcl", "app/moved_in_unit.tf"}
    assert 'zone = "a"' in project.read("root.hcl")
    assert "0 to add, 0 to change, 0 to destroy" in terragrunt(project, "plan", "-no-color")


def only_a_rebuild_reads(name):
    return variable(name, '"none"') + resource("db", f"var.{name}", IGNORING)


def test_without_fix_a_stale_input_holds_the_move_back_though_the_plans_would_agree(project):
    project.publish(only_a_rebuild_reads("db_name"), only_a_rebuild_reads("name"))
    project.write({"root.hcl": STATE, "app/terragrunt.hcl": UNIT + '\ninputs = { db_name = "shop" }\n'})
    report = " ".join(project.upgrade("--modules", "app").split())
    assert "has no input `db_name` (app/terragrunt.hcl:9), which Terragrunt would ignore in silence" in report
    assert "--fix" in report


def test_a_computed_input_is_left_to_a_person_and_the_rebuild_refuses_the_move(project):
    project.publish(only_a_rebuild_reads("db_name"), only_a_rebuild_reads("name"))
    applied(project, '\nlocals {\n  all = { db_name = "shop" }\n}\n\ninputs = local.all\n')
    report = " ".join(project.upgrade("--modules", "--fix", "app").split())
    assert "rename the input `db_name` to `name`, since it is computed (app/terragrunt.hcl:13)" in report
    assert "from an empty state" in report
    assert "NEW_SOURCE" not in project.read("app/terragrunt.hcl")


def test_on_a_bots_branch_an_included_stale_input_is_named_and_fix_renames_it_though_the_plans_agree(project):
    project.publish(only_a_rebuild_reads("db_name"), only_a_rebuild_reads("name"))
    applied(project, "", 'inputs = { db_name = "shop" }\n')
    project.repository.commit({})
    project.write({"app/terragrunt.hcl": UNIT.replace("SOURCE", f"{project.module.source}?ref=v2.0.0")})
    assert "has no input `db_name`, so Terragrunt now ignores it" in project.box.tfwrap("rehearse").stdout
    project.box.tfwrap("rehearse", "--fix")
    assert project.read("root.hcl").endswith('inputs = { name = "shop" }\n')
