"""Moves that no changed `source` line shows, and folders that only look like roots. No binary is run."""

import shutil

import pytest

from tests.workflows.rehearse.test_changes import Project, calling, unit

BY_VARIABLE = calling("git::https://example.com/m?ref=${var.ref}") + 'variable "ref" {\n  default = "v1"\n}\n'
VENDORED = {"v1/main.tf": "# one\n", "v2/main.tf": "# two\n", "live/main.tf": calling("../current")}


@pytest.fixture
def project(tmp_path):
    repository = Project(tmp_path.resolve() / "repo")
    repository.edit({".terraform-version": "1.15.5\n"})
    return repository


def moves(project):
    return [line.partition(" at ")[0] for line in project.moves()]


def obstacle(project):
    (change,) = project.changes()
    return change.obstacle


def test_a_folder_that_becomes_a_link_is_a_move_even_if_that_leads_nowhere(project):
    project.commit(VENDORED | {"current/main.tf": "# one\n"})
    shutil.rmtree(project.path / "current")
    (project.path / "current").symlink_to("v3")
    assert moves(project) == ["live: link current current to v3"]


def test_a_link_that_becomes_a_folder_is_a_move(project):
    (project.path / "current").symlink_to("v1")
    project.commit(VENDORED)
    project.edit({"current": None, "current/main.tf": "# two\n"})
    assert moves(project) == ["live: link current v1 to current"]


def test_a_call_is_followed_through_a_moved_block_to_another_package(project):
    project.commit({"main.tf": calling("a/b/c", "1.0.0")})
    moved = "moved {\n  from = module.m\n  to = module.inner.module.m\n}\n"
    project.edit({"main.tf": calling("./inner", name="inner") + moved, "inner/main.tf": calling("fork/b/c", "2.0.0")})
    assert moves(project) == [".: module.inner.module.m a/b/c 1.0.0 to fork/b/c 2.0.0"]


def test_a_renamed_root_is_known_by_its_backend_however_much_was_rewritten(project):
    backend = 'terraform {\n  backend "local" {\n    path = "/states/prod"\n  }\n}\n'
    notes = "".join(f"# note {number}\n" for number in range(30))
    project.commit({"old/main.tf": backend + calling("a/b/c", "1.0.0")})
    project.edit({"old/main.tf": None, "new/main.tf": backend + calling("a/b/c", "2.0.0") + notes})
    assert moves(project) == ["new: module.m 1.0.0 to 2.0.0"]


def test_a_stacks_unit_is_known_by_its_path(project):
    stack = 'unit "%s" {\n  source = "../units/%s"\n  path = "db"\n}\n'
    templates = {f"units/{tag}/terragrunt.hcl": unit(f"git::https://example.com/m?ref={tag}") for tag in ("v1", "v2")}
    project.commit(templates | {"live/terragrunt.stack.hcl": stack % ("db", "v1")})
    project.edit({"live/terragrunt.stack.hcl": stack % ("database", "v2")})
    assert moves(project) == ["live: unit.database ../units/v1 to ../units/v2"]


def test_a_root_that_becomes_a_unit_with_a_source_has_moved(project):
    project.commit({"live/main.tf": "# code\n"})
    project.edit({"live/main.tf": None, "live/terragrunt.hcl": unit("git::https://example.com/m?ref=v2")})
    assert moves(project) == ["live: terraform.source its own files to git::https://example.com/m?ref=v2"]


def test_another_terraform_binary_cannot_be_rehearsed(project):
    text = unit("git::https://example.com/m?ref=v1") + 'terraform_binary = "/opt/%s/terraform"\n'
    project.commit({"terragrunt.hcl": text % "1.5"})
    project.edit({"terragrunt.hcl": text % "1.9"})
    assert obstacle(project).startswith("`terraform_binary` has changed")


def test_a_version_in_a_variable_file_that_no_rehearsal_reads_is_named(project):
    project.commit({"main.tf": BY_VARIABLE, "prod.tfvars": 'ref = "v1"\n'})
    project.edit({"prod.tfvars": 'ref = "v1"\nsize = 2\n'})
    assert project.changes() == []
    project.edit({"prod.tfvars": 'ref = "v2"\n'})
    assert obstacle(project).startswith("with -var-file=prod.tfvars, module.m v1 to v2 is not rehearsed")


def test_a_version_that_depends_on_the_workspace_needs_the_workspaces_listed(project):
    text = BY_VARIABLE.replace("var.ref", 'terraform.workspace == "prod" ? "%s" : var.ref')
    project.commit({"main.tf": text % "v1"})
    project.edit({"main.tf": text % "v2"})
    assert "depends on the workspace" in obstacle(project)
    project.edit({".tfwrap.toml": '[rehearsal]\nworkspaces = ["default", "prod"]\n'})
    assert moves(project) == [".: module.m v1 to v2"]


@pytest.mark.parametrize(
    ("more", "roots"), [("", ["live"]), ('terraform {\n  backend "s3" {}\n}\n', ["common", "live"])]
)
def test_a_folder_of_linked_files_is_a_root_only_if_it_may_have_a_state(project, more, roots):
    project.edit({"live/main.tf": ""})
    (project.path / "live/calls.tf").symlink_to("../common/calls.tf")
    project.commit({"common/calls.tf": calling("a/b/c", "1.0.0") + more})
    project.edit({"common/calls.tf": calling("a/b/c", "2.0.0") + more})
    assert [line.partition(":")[0] for line in moves(project)] == roots


def test_a_stack_runs_the_tool_that_its_template_names(project):
    template = unit("git::https://example.com/m?ref=%s") + 'terraform_binary = "tofu"\n'
    stack = 'unit "db" {\n  source = "../units/db"\n  path = "db"\n}\n'
    project.commit({"live/terragrunt.stack.hcl": stack, "units/db/terragrunt.hcl": template % "v1"})
    project.edit({"units/db/terragrunt.hcl": template % "v2"})
    (change,) = project.changes()
    assert change.today.root.tool.name == "opentofu"
