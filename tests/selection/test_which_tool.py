"""The shims never change which tool runs a project."""

import shutil
import subprocess

import pytest

from tests.support import binaries
from tests.support.projects import APPLY, RESOURCE, release


def terragrunt(box, *args, **options):
    env = {"TG_NON_INTERACTIVE": "true"} | options.pop("env", {})
    return box.run(binaries.program("terragrunt"), *args, env=env, **options)


@pytest.fixture
def unit(box, backend):
    release(box, "1.5.7", "tofu 1.11.5")
    box.write({"../module/main.tf": RESOURCE + backend.block()})
    box.write({"terragrunt.hcl": 'terraform {\n  source = "../module"\n}\n'})
    return box


@pytest.mark.parametrize(
    ("files", "env"),
    [
        ({".terraform-version": "1.5.7"}, {}),
        ({}, {}),
        ({}, {"TFWRAP_VERSION": ">= 1.5"}),
        ({".tool-versions": "terraform 1.5.7\nopentofu 1.11.5\n"}, {}),
    ],
)
def test_the_shims_do_not_make_terragrunt_switch_to_opentofu(unit, backend, files, env):
    unit.write(files)
    unit.warm_up("tofu", "-version", status=None, env=env)  # a person's call, which must not answer for the probe
    terragrunt(unit, *APPLY, env=env)
    assert backend.state()["terraform_version"] == "1.5.7"


@pytest.mark.parametrize("reason", ["pin", "TG_TF_PATH", "on PATH"])
def test_terragrunt_runs_opentofu_where_it_is_asked_for_or_did_so_before(unit, backend, reason):
    if reason == "pin":
        unit.write({".opentofu-version": "1.11.5"})
    elif reason == "on PATH":
        unit.write({".terraform-version": "1.5.7"})
        unit.put_on_path("tofu 1.11.5")
    terragrunt(unit, *APPLY, env={"TG_TF_PATH": "tofu"} if reason == "TG_TF_PATH" else {})
    assert backend.state()["terraform_version"] == "1.11.5"


def test_a_floating_unit_keeps_its_release_when_terragrunts_cache_is_deleted(unit, backend):
    terragrunt(unit, *APPLY)
    release(unit, "1.15.5")
    shutil.rmtree(unit.project / ".terragrunt-cache")
    terragrunt(unit, *APPLY)
    assert backend.state()["terraform_version"] == "1.5.7"


@pytest.mark.parametrize("command", [("init",), APPLY])
def test_a_project_that_pins_only_the_other_tool_stops_and_names_the_pin(box, backend, command):
    release(box, "1.15.5", "tofu 1.11.5")
    box.write({"main.tf": RESOURCE + backend.block()})
    box.terraform("init")  # so that Terraform is remembered here, as after a switch
    box.tfwrap("use", "--tool", "terraform", "1.15.5")
    box.write({".opentofu-version": "1.11.5"})
    stopped = box.terraform(*command, status=1)
    assert "runs on OpenTofu, by the pin 1.11.5 (.opentofu-version:1)" in stopped.stderr
    assert (stopped.stdout, backend.writes) == ("", 0)
    assert box.running(env={"TFWRAP_VERSION": "1.15.5"}) == "1.15.5"


def test_a_lock_for_the_other_tool_alone_counts_and_a_pin_in_the_home_directory_does_not(box):
    release(box, "1.15.5", "tofu 1.11.5")
    box.write({"main.tf": RESOURCE, "../../home/.terraform-version": "1.15.5"})
    assert box.running("tofu") == "1.11.5"
    box.tfwrap("lock", "--tool", "terraform")
    assert "by the lock 1.15.5 (.tfwrap.lock)" in box.run("tofu", "plan", status=1).stderr


def test_a_pin_in_the_home_directory_does_not_bring_terraform_into_a_project_of_opentofu(box):
    release(box, "1.15.5", "tofu 1.11.5")
    box.write({"main.tf": RESOURCE, ".opentofu-version": "1.11.5", "../../home/.terraform-version": "1.15.5"})
    assert "runs on OpenTofu" in box.terraform("plan", status=1).stderr


def test_only_a_call_whose_output_is_discarded_is_taken_for_the_probe(box):
    release(box, "tofu 1.11.5")
    assert box.run("tofu", "-version").stdout.startswith("OpenTofu v1.11.5")
    assert "TG_TF_PATH=tofu" in box.run("tofu", "-version", stdout=subprocess.DEVNULL, status=1).stderr
    box.run("tofu", "version", stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("on_path", [False, True])
def test_after_a_switch_of_one_root_the_pin_farther_up_does_not_run_the_old_tool(box, on_path):
    release(box, "1.9.8", "tofu 1.11.5")
    box.write({"../.terraform-version": "1.9.8", "main.tf": 'resource "terraform_data" "a" {}\n'})
    box.terraform(*APPLY)
    box.tfwrap("upgrade", "--switch-to", "opentofu", "--only", ".", "--no-rehearse")
    if on_path:
        box.put_on_path("1.9.8")
    assert "runs on OpenTofu, by the pin 1.11.5 (.opentofu-version:1)" in box.terraform(*APPLY, status=1).stderr
    assert box.running("tofu") == "1.11.5"
    assert box.running(cwd=box.project.parent) == "1.9.8"


@pytest.mark.parametrize("start", [".", ".."])
def test_terragrunt_does_not_run_opentofu_on_a_unit_whose_nearer_pin_is_terraforms(unit, backend, start):
    unit.write({"../.opentofu-version": "1.11.5", ".terraform-version": "1.5.7"})
    ran = terragrunt(unit, "run", "--all", "--", *APPLY, cwd=unit.project / start, status=None)
    assert (backend.state()["terraform_version"] if backend.writes else None) in ("1.5.7", None)
    assert ran.returncode == 0 or "runs on Terraform" in ran.stderr


def test_terragrunt_runs_opentofu_where_its_pin_is_the_nearer(unit, backend):
    unit.write({"../.terraform-version": "1.5.7", ".opentofu-version": "1.11.5"})
    terragrunt(unit, *APPLY)
    assert backend.state()["terraform_version"] == "1.11.5"


@pytest.mark.parametrize(
    ("files", "tool"),
    [
        ({"../.terraform-version": "1.9.8"}, "Terraform 1.9.8"),
        ({"../.terraform-version": "1.9.8", "../.opentofu-version": "1.11.5"}, "OpenTofu 1.11.5"),
        ({"../../home/.terraform-version": "1.9.8", "../../home/.opentofu-version": "1.11.5"}, "OpenTofu 1.11.5"),
    ],
)
def test_a_module_that_serves_both_tools_is_checked_on_the_one_that_the_project_pins(box, files, tool):
    box.write({"versions.tf": "", "versions.tofu": ""} | files)
    assert box.tfwrap("check", "--strict").stdout.startswith(f".: no findings on {tool}")
