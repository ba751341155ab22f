"""When the shim stops a command, and what it says."""

import json

import pytest

from tests.shim.conftest import spawn


def test_a_stop_has_status_1_prints_to_stderr_only_and_downloads_nothing(box):
    box.copy("sibling-provider/bad", pin="1.2.0")
    result = box.terraform("plan", "-detailed-exitcode", status=1)
    assert result.stdout == ""
    for part in ("error[sibling-provider]", "legacy/main.tf:1", 'provider "null" {', "1.2.1 or 1.1.9", "issues/31081"):
        assert part in result.stderr
    assert "\x1b" not in result.stderr
    assert box.mirror.requests == []


@pytest.mark.parametrize(
    "line",
    ["version", "plan -help", "fmt", "output", "show", "state list", "workspace list", "force-unlock 1", "login"],
)
def test_commands_that_get_people_out_of_trouble_are_never_stopped(box, line):
    box.copy("sibling-provider/bad", pin="1.2.0")
    box.have("1.2.0", real=False)
    result = box.terraform(*line.split())
    assert (result.stdout.split()[2:], result.stderr) == (line.split(), "")


@pytest.mark.parametrize(
    ("env", "files", "printed"),
    [
        ({"TFWRAP_CHECKS": "warn"}, {}, True),
        ({"TFWRAP_CHECKS": "OFF"}, {}, False),
        ({"TFWRAP_IGNORE": "other, Sibling-Provider"}, {}, False),
        ({}, {"../.tfwrap.toml": '\ufeffignore = ["sibling-provider"]\r\n'}, False),
        ({}, {"legacy/main.tf": '# tfwrap:ignore sibling-provider\nprovider "null" {\n  version = "1"\n}\n'}, False),
    ],
)
def test_waivers_let_the_command_run(box, env, files, printed):
    box.copy("sibling-provider/bad", pin="1.2.0")
    box.have("1.2.0", real=False)
    box.write(files)
    result = box.terraform("plan", env=env)
    assert result.stdout == "Terraform v1.2.0\nplan\n"
    assert bool(result.stderr) == printed


def test_with_json_the_caller_gets_the_binarys_account_of_a_failure(box, real):
    box.copy("provider-count/bad")
    result = box.terraform("validate", "-json", status=1)
    assert json.loads(result.stdout)["valid"] is False
    assert "error[provider-count]" in result.stderr


def test_with_json_silent_harm_is_still_stopped(box):
    box.have("1.9.2")
    box.copy("removed-provisioner-skipped/bad", pin="1.9.2")
    box.terraform("init")
    box.terraform("apply", "-auto-approve")
    box.copy("removed-provisioner-skipped/bad/next")
    assert "removed-provisioner-skipped" in box.terraform("apply", "-json", "-auto-approve", status=1).stderr


def test_a_syntax_error_is_left_for_the_binary_to_report(box, real):
    box.write({"broken.tf": 'provider "null" {\n  count = 1\n}\nresource "a" {{{'})
    assert box.terraform("validate", status=1).stderr == box.run(real, "validate", status=1).stderr


def test_a_pin_that_required_version_rules_out_names_both_places(box, real):
    box.write({"versions.tf": '\nterraform {\n  required_version = ">= 1.10"\n}\n'})
    stderr = box.terraform("plan", status=1).stderr
    assert "versions.tf:3" in stderr
    assert ".terraform-version:1" in stderr
    for line in ("version", "fmt", "output", "workspace list"):
        assert box.terraform(*line.split()).stderr == ""


def test_colour_is_for_a_terminal_without_no_color(box):
    box.copy("sibling-provider/bad", pin="1.2.0")
    assert "\x1b[1;31m" in spawn(box, "plan").read()
    box.env["NO_COLOR"] = "1"
    assert "\x1b" not in spawn(box, "plan").read()


def test_terminal_escapes_in_names_are_shown_as_text(box):
    box.write({"\x1b]0;x\x07.tf": 'provider "null" {\n  count = 1 # \x1b[2J\n}\n', ".terraform-version": "1.9.8"})
    stderr = box.terraform("plan", status=1).stderr
    assert "\x1b" not in stderr
    assert r"\x1b]0;x\x07.tf:2" in stderr


def test_the_releases_that_a_finding_points_to_suit_the_other_commands_too(box):
    box.copy("sibling-provider/bad", pin="1.2.0")
    box.write({"more.tf": 'resource "terraform_data" "a" {}\n'})
    assert "no rule stops this configuration on Terraform 1.4.0\n" in box.terraform("init", status=1).stderr
