"""Steps after which the wrong release could run, on real binaries."""

import shutil

import pytest

from tests.support.backends import HttpBackend
from tests.support.projects import APPLY, NEEDS_1_8, RESOURCE, local_writer, release, requiring


def writer(backend):
    return backend.state()["terraform_version"]


@pytest.fixture
def applied(box, backend):
    """A floating project on 1.5.7, with remote state. 1.15.5 came out afterwards."""
    release(box, "1.5.7")
    box.write({".terraform-version": "~> 1.5\n", "main.tf": RESOURCE, "backend.tf": backend.block()})
    box.terraform("init")
    box.terraform(*APPLY)
    release(box, "1.15.5")
    return box


def test_a_one_off_variable_does_not_move_the_project(applied, backend):
    once = applied.terraform("validate", env={"TFWRAP_VERSION": "1.15"})
    assert once.stderr.startswith("tfwrap: using Terraform 1.15.5 in place of 1.5.7: ")
    applied.terraform(*APPLY)
    assert writer(backend) == "1.5.7"


def test_a_variable_on_a_command_that_writes_state_says_that_the_project_stays_there(applied, backend):
    once = applied.terraform(*APPLY, env={"TFWRAP_VERSION": "1.15.5"})
    assert "1.15.5 in place of 1.5.7" in once.stderr
    assert "a floating project stays on it" in once.stderr
    assert applied.terraform(*APPLY).stderr == ""
    assert writer(backend) == "1.15.5"


def test_an_edit_that_needs_a_newer_release_stops_and_names_the_way_out(applied, backend):
    applied.write({"new.tf": NEEDS_1_8})
    assert applied.terraform("fmt").stderr == ""
    stopped = applied.terraform("plan", status=1).stderr
    assert "`tfwrap upgrade --to 1.8." in stopped
    (applied.project / "new.tf").unlink()
    assert applied.terraform(*APPLY).stderr == ""
    assert writer(backend) == "1.5.7"


def test_a_visit_to_another_branch_does_not_move_the_project(applied, backend):
    for files in (requiring(">= 1.9"), {".terraform-version": "1.15.5"}):
        applied.write(files)
        assert "1.15.5 in place of 1.5.7" in applied.terraform("plan").stderr
        applied.write(requiring(">= 1.0") | {".terraform-version": "~> 1.5\n"})
        assert "1.5.7 in place of 1.15.5" in applied.terraform(*APPLY).stderr
        assert writer(backend) == "1.5.7"


def test_a_change_that_a_plan_announced_is_announced_again_when_it_reaches_the_state(applied, backend):
    applied.write(requiring(">= 1.9"))
    applied.terraform("plan")
    assert applied.terraform("plan").stderr == ""
    assert "1.15.5 in place of 1.5.7" in applied.terraform(*APPLY).stderr
    assert applied.terraform(*APPLY).stderr == ""


def test_a_renamed_project_with_remote_state_keeps_its_release(applied, backend):
    renamed = applied.project.rename(applied.project.with_name("renamed"))
    assert applied.terraform(*APPLY, cwd=renamed).stderr == ""
    assert writer(backend) == "1.5.7"


def test_a_new_project_in_the_place_of_a_deleted_one_of_another_name_inherits_nothing(applied):
    shutil.rmtree(applied.project)
    other = applied.write({"../other/main.tf": RESOURCE}).with_name("other")
    assert applied.running(cwd=other) == "1.15.5"


def test_a_release_that_cannot_be_had_is_an_error_and_no_other_runs(applied):
    shutil.rmtree(applied.home / ".tfenv/versions/1.5.7")
    stopped = applied.terraform("plan", status=1, env={"TFWRAP_OFFLINE": "1"})
    assert stopped.stdout == ""
    assert "1.5.7 was not installed" in stopped.stderr
    assert "`tfwrap pin V`" in stopped.stderr


def test_use_moves_a_project_with_no_pin_only_onto_a_release_that_it_allows(applied):
    (applied.project / ".terraform-version").unlink()
    applied.write(requiring(">= 1.5"))
    applied.tfwrap("use", "1.3.9")
    assert applied.running() == "1.5.7"
    applied.tfwrap("use", "1.15")
    assert applied.running() == "1.15.5"


NULL_GUARD = """\
variable "db" {
  type    = object({ size = number })
  default = null
}
resource "terraform_data" "a" {
  input = var.db != null && var.db.size > 0
}
"""


def test_the_binary_on_path_runs_whatever_the_defaults_of_variables_would_need(box, backend):
    release(box, "1.15.5")
    box.put_on_path("1.5.7")
    box.write({"main.tf": NULL_GUARD, "backend.tf": backend.block(), "prod.tfvars": "db = { size = 1 }\n"})
    box.terraform("init")
    assert box.terraform(*APPLY, "-var-file=prod.tfvars").stderr == ""
    assert writer(backend) == "1.5.7"


def test_a_first_choice_is_judged_with_the_commands_own_variables(box):
    release(box, "1.9.8", "1.10.3")
    box.write({"main.tf": 'variable "on" {\n  default = true\n}\n', "calm.tfvars": "on = false\n"})
    rule = 'title = "t"\nseverity = "error"\n[affected]\nterraform = ["1.10.3"]\n'
    rule += '[[trigger]]\nblock = "output"\nvalue = { equals = true }\n'
    box.write({"out.tf": 'output "o" {\n  value = var.on\n}\n', "rules/ours.toml": rule})
    box.env["TFWRAP_RULES"] = "rules"
    assert box.which("--", "plan")["version"] == "1.9.8"
    assert box.which("--", "plan", "-var-file=calm.tfvars")["version"] == "1.10.3"


def test_a_spent_import_block_does_not_move_the_project(box):
    release(box, "1.5.7")
    spent = 'import {\n  to = module.old.terraform_data.a\n  id = "x"\n}\n'
    box.write({".terraform-version": "~> 1.5", "m/main.tf": 'resource "terraform_data" "a" {}\n'})
    box.write({"main.tf": 'module "old" {\n  source = "./m"\n}\n' + spent})
    box.terraform("init")
    box.terraform(*APPLY)
    release(box, "1.15.5")
    moved = "moved {\n  from = module.old\n  to   = module.new\n}\n"
    box.write({"main.tf": 'module "new" {\n  source = "./m"\n}\n' + moved + spent})
    box.terraform("init")
    box.terraform(*APPLY)
    assert "No changes" in box.terraform("plan").stdout
    assert local_writer(box.project) == "1.5.7"


def test_a_release_that_refuses_a_block_is_no_better_than_one_that_ignores_it(box):
    release(box, "1.14.9", "1.15.5")
    child = 'resource "terraform_data" "a" {}\nimport {\n  to = terraform_data.a\n  id = "x"\n}\n'
    box.write({".terraform-version": "latest", "main.tf": 'module "m" {\n  source = "./m"\n}\n', "m/main.tf": child})
    assert box.terraform("init").stderr.startswith("tfwrap: using Terraform 1.15.5")


def test_a_fresh_runner_is_told_the_release_and_to_lock_it_in_one_line(applied):
    shutil.rmtree(applied.store)
    shutil.rmtree(applied.project / ".terraform")
    said = applied.terraform("init").stderr
    assert said.count("\n") == 1
    assert said.startswith("tfwrap: using Terraform 1.15.5: it is a first choice")
    assert "`tfwrap lock`" in said


def test_a_copied_project_runs_on_the_release_that_wrote_its_local_state(box):
    release(box, "1.5.7")
    box.write({".terraform-version": "~> 1.5", "main.tf": RESOURCE})
    box.terraform(*APPLY)
    release(box, "1.15.5")
    copy = shutil.copytree(box.project, box.project.with_name("copy"))
    assert box.terraform(*APPLY, cwd=copy).stderr == ""
    assert local_writer(copy) == "1.5.7"


def test_a_release_older_than_the_local_states_writer_is_announced_on_every_call(box):
    release(box, "1.5.7", "1.9.8")
    box.write({".terraform-version": "1.9.8", "main.tf": RESOURCE})
    box.terraform(*APPLY)
    box.write({".terraform-version": "1.5.7"})
    assert "it is older than 1.9.8, which wrote the state" in box.warm_up("terraform", "plan").stderr


@pytest.mark.parametrize("way", ["cd", "chdir", "chdir from a link"])
def test_pin_lock_and_settings_are_found_by_one_walk_through_a_link(box, way):
    box.mirror.add_real("1.9.2")
    release(box, "1.9.8")
    repo = box.project
    box.write({".terraform-version": "1.9.2", "../shared/prod/main.tf": 'provider "null" {\n  count = 1\n}\n'})
    box.tfwrap("lock")
    box.write({".terraform-version": "1.9", ".tfwrap.toml": 'checks = "warn"\n'})
    (repo / "prod").symlink_to("../shared/prod")
    (box.root / "door").symlink_to(repo)
    cwd = {"cd": repo / "prod", "chdir": repo, "chdir from a link": box.root / "door"}[way]
    chdir = [] if way == "cd" else ["-chdir=prod"]
    here = {"cwd": cwd, "env": {"PWD": cwd}}
    assert box.terraform(*chdir, "version", **here).stdout.startswith("Terraform v1.9.2")
    assert "was not run" not in box.terraform(*chdir, "validate", status=1, **here).stderr
    assert "on Terraform 1.9.2" in box.tfwrap("check", *(["prod"] if chdir else []), status=1, **here).stdout
    lock = repo / ".tfwrap.lock"
    checksum = lock.read_text().rpartition(" ")[2].strip('"\n')
    lock.write_text(lock.read_text().replace(checksum, "0" * 64))
    assert "different checksum" in box.terraform(*chdir, "version", status=1, **here).stderr


def test_terragrunts_constraint_narrows_and_never_displaces_a_pin(box):
    release(box, "1.5.7", "1.9.8", "1.15.5")
    box.write({".terraform-version": "1.5.7", "live/root.hcl": 'terraform_version_constraint = ">= 1.0"\n'})
    live = box.project / "live"
    assert box.running(cwd=live) == "1.5.7"
    box.write({".terraform-version": ">= 1.6", "live/root.hcl": 'terraform_version_constraint = "< 1.10"\n'})
    assert box.running(cwd=live) == "1.9.8"
    box.write({".terraform-version": "1.15"})
    stopped = box.terraform("plan", cwd=live, status=1).stderr
    assert "1.15 (../.terraform-version:1) and terraform_version_constraint < 1.10 (root.hcl:1)" in stopped


def test_a_plan_that_another_release_saved_is_a_finding_with_both_ways_out(box):
    release(box, "1.9.6", "1.9.8")
    box.write({".terraform-version": "1.9.6", "main.tf": RESOURCE})
    box.terraform("plan", "-out=saved")
    box.write({".terraform-version": "1.9.8"})
    stopped = " ".join(box.terraform("apply", "saved", status=1).stderr.split())
    assert "Plan again on 1.9.8, or apply this plan with TFWRAP_VERSION=1.9.6" in stopped
    assert [each["rule"] for each in box.findings("--", "apply", "saved", status=1)] == ["saved-plan-release"]
    real = box.terraform("apply", "saved", status=1, env={"TFWRAP_CHECKS": "off"})
    assert "plan files cannot be transferred" in " ".join(real.stderr.replace("│", "").split())
    box.terraform("apply", "saved", env={"TFWRAP_VERSION": "1.9.6"})


def test_check_never_invents_a_release_of_opentofu(box):
    release(box, "tofu 1.9.1", "tofu 1.11.5")
    box.write(requiring("1.5.7"))
    box.tfwrap("list", "--remote", "--tool", "opentofu")
    result = box.tfwrap("check", "--tool", "opentofu", status=1)
    assert "no OpenTofu release satisfies required_version 1.5.7 (versions.tf:2)" in result.stderr
    assert "no OpenTofu release satisfies" in box.run("tofu", "plan", status=1).stderr


def test_a_value_means_the_same_to_every_command(box):
    box.mirror.add_real("1.5.7", "1.9.8")
    box.write(requiring(">= 1.5.7"))
    assert "on Terraform 1.5.7" in box.tfwrap("check", "--version", "min-required").stdout
    assert box.tfwrap("install", "min-required").stdout.startswith("Terraform 1.5.7")
    assert "names the binary on PATH" in box.tfwrap("uninstall", "system", status=2).stderr
    assert "names the binary on PATH" in box.tfwrap("install", "system", status=2).stderr
    assert box.installed() == ["1.5.7"]


def test_a_first_choice_never_takes_a_major_release_that_the_catalogue_does_not_know(box):
    box.mirror.add_stand_ins("1.15.5", "2.0.1")
    box.write({".terraform-version": "latest", "main.tf": ""})
    assert "2.0.1 is of a major release" in box.terraform("init").stderr
    assert box.terraform("init", "-upgrade").stdout.startswith("Terraform v1.15.5")
    box.write({".terraform-version": "2.0"})
    assert box.running() == "2.0.1"


CHANGES_IN_1_10 = 'resource "terraform_data" "a" {\n  triggers_replace = yamldecode("10_000")\n}\n'


def test_init_upgrade_leaves_the_release_alone(box):
    release(box, "1.9.8")
    box.write({"main.tf": CHANGES_IN_1_10})
    box.terraform(*APPLY)
    release(box, "1.15.5")
    assert box.terraform("init", "-upgrade").stderr == ""
    assert box.running() == "1.9.8"
    assert "No changes" in box.terraform("plan").stdout


@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
def test_a_first_choice_minds_a_change_that_it_crosses_from_the_states_writer(box, backend, remote):
    release(box, "1.5.7")
    box.write({"main.tf": CHANGES_IN_1_10 + (backend.block() if remote else "")})
    box.terraform("init")
    box.terraform(*APPLY)
    release(box, "1.9.8", "1.15.5")
    box.write(requiring(">= 1.6"))
    planned = box.terraform("plan")
    assert "using Terraform 1.9.8 in place of 1.5.7" in planned.stderr
    assert "1.15.5 matches yaml-number (main.tf:2)" in planned.stderr
    assert "No changes" in planned.stdout
    box.write(requiring(">= 1.10"))
    assert "though it matches yaml-number (main.tf:2)" in box.terraform("plan").stderr


@pytest.mark.parametrize("remote", [False, True], ids=["local", "remote"])
def test_two_roots_that_swap_names_each_keep_their_release(box, remote):
    with HttpBackend() as first, HttpBackend() as second:
        for name, number, server in (("app", "1.9.8", first), ("next", "1.15.5", second)):
            release(box, number)
            box.write({f"{name}/main.tf": CHANGES_IN_1_10 + (server.block() if remote else "")})
            box.terraform(f"-chdir={name}", "init")
            box.terraform(f"-chdir={name}", *APPLY)
        (box.project / "app").rename(box.project / "app-old")
        (box.project / "next").rename(box.project / "app")
        for name, number in (("app", "1.15.5"), ("app-old", "1.9.8"), ("app", "1.15.5")):
            assert "No changes" in box.terraform(f"-chdir={name}", *APPLY).stdout
            assert box.running(cwd=box.project / name) == number


def test_a_fresh_clone_at_the_same_path_keeps_the_release(applied, backend):
    old = applied.project.rename(applied.project.with_name("old"))
    shutil.copytree(old, applied.project, ignore=shutil.ignore_patterns(".terraform"))
    applied.terraform("init")
    assert (applied.running(), applied.running(cwd=old)) == ("1.5.7", "1.5.7")


def test_min_required_in_a_module_with_no_constraint_takes_that_of_the_pins_folder(box):
    release(box, "1.3.9", "1.5.7", "1.9.8")
    box.write({".terraform-version": "min-required", "modules/m/main.tf": ""} | requiring("1.5.7"))
    box.terraform("fmt", cwd=box.project / "modules/m")
    assert box.running(cwd=box.project / "modules/m") == "1.5.7"
    box.write(requiring(">= 1.9"))
    assert box.running(cwd=box.project / "modules/m") == "1.9.8"
