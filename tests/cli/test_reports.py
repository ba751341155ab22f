"""What `check` prints for people."""

import pexpect
import pytest

COUNT = 'provider "null" {\n  count = 1\n}\n'
REMOTE = "".join(f'module "m{index}" {{\n  source = "example/network/aws"\n}}\n' for index in range(23))


@pytest.fixture
def box(box):
    box.write({".terraform-version": "1.9.8", "a/main.tf": REMOTE, "b/main.tf": COUNT, "c/main.tf": "locals {}\n"})
    box.env["TFWRAP_IGNORE"] = "advisory-module-download"
    return box


def test_each_root_is_named_before_its_findings_and_the_totals_come_last(box):
    lines = box.tfwrap("check", "--recursive", status=1).stdout.splitlines()
    evidence = "  evidence: rules; the catalogue knows Terraform 1.9.8"
    modules = ", ".join(f"module.m{index}" for index in range(5))
    assert lines[:6] == [
        "a: no findings on Terraform 1.9.8",
        f"{evidence}; not read: {modules} and 18 more (`init` installs modules)",
        "b: 1 error on Terraform 1.9.8",
        evidence,
        "",
        "error[provider-count]: a provider block cannot have count",
    ]
    assert lines[-1] == "3 roots: 1 blocked, 2 ready, by the rules alone; 1 error; 1 not fully read; 1 waived"


def test_quiet_prints_only_errors_and_warnings(box):
    lines = box.tfwrap("check", "--recursive", "--quiet", status=1).stdout.splitlines()
    assert lines[0] == "b: 1 error on Terraform 1.9.8"
    assert not any(line.startswith(("a:", "c:", "3 roots")) for line in lines)
    assert box.tfwrap("check", "a", "c", "-q").stdout == ""


def test_annotations_fold_the_modules_that_are_not_installed_and_json_keeps_each(box):
    assert box.tfwrap("check", "a", "--format", "github").stdout.count("\n") == 1
    assert len(box.findings("a")) == 23


def test_no_verdict_in_the_table_stands_alone(box):
    table = box.tfwrap("check", "--recursive", "--version", "1.99.0", status=1).stdout
    assert "ready    no rule matches; 23 modules not read" in table
    assert "the catalogue does not know Terraform 1.99.0" in table


@pytest.mark.parametrize("command", ["check --recursive --version 1.15", "rules", "rules --gates"])
def test_a_table_fits_the_terminal(box, command):
    child = pexpect.spawn(f"tfwrap {command}", cwd=box.project, env=box.environment(), dimensions=(24, 60), timeout=120)
    rows = child.read().decode().partition("\r\n\r\n")[0].splitlines()
    assert 50 < max(map(len, rows)) <= 60


def test_check_reports_the_addresses_of_a_command(box):
    box.write({"c/main.tf": 'resource "terraform_data" "web" {}\n'})
    (finding,) = box.findings("c", "--", "plan", "-target=terraform_data.wbe", status=1)
    assert (finding["rule"], finding["workaround"]) == ("address", "-target=terraform_data.web")
