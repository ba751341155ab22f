"""A rehearsal changes nothing, leaves nothing, and shows no secret."""

import os
import signal
import time

import pytest

from tests.support.backends import HttpBackend
from tests.support.upgrading import (
    apply,
    candidate,
    first_disagreement,
    leftovers,
    only_have,
    snapshot,
    upgrade_one,
    waive_every_rule,
    wrap,
)

RESOURCE = 'resource "null_resource" "a" {}\n'


def test_the_project_and_the_state_are_as_they_were(box):
    only_have(box, "1.5.7", "1.15.5")
    with HttpBackend() as backend:
        box.write({"main.tf": RESOURCE})
        apply(box, "1.5.7")
        # A state that has not been migrated, and flags that would migrate it.
        box.write({"backend.tf": backend.block(), ".terraform-version": "1.5.7"})
        env = {
            "TF_CLI_ARGS_init": "-force-copy -migrate-state -upgrade",
            "TF_CLI_ARGS_plan": f"-lock=true -out={box.project}/plan -generate-config-out={box.project}/new.tf",
            "TF_LOG": "trace",
            "TF_LOG_PATH": box.project / "log",
        }
        before = snapshot(box.project.parent)
        result = upgrade_one(box, "--dry-run", "--to", "1.15.5", env=env)
        assert (backend.writes, backend.locks) == (0, 0)
        assert backend.reads
    assert (result["to"], result["evidence"]["basis"]) == ("1.15.5", "plan")
    assert "a state was kept elsewhere before" in candidate(result, "1.15.5")["rehearsals"][0]["cannot_tell_because"][0]
    assert snapshot(box.project.parent) == before
    assert leftovers(box) == []


def test_what_a_plan_writes_stays_in_the_copy(box):
    only_have(box, "1.9.6")
    writes = "echo new > build.zip; echo new > made; echo new > ../dist/app.zip; echo new > ../beside"
    wrap(box, "1.9.8", "1.9.8", f'if [ "$1" = plan ]; then {writes}; fi')
    box.write({"main.tf": 'locals {\n  out = "../dist/app.zip"\n}\n' + RESOURCE, ".terraform-version": "1.9.6"})
    box.write({"build.zip": "old", "../dist/app.zip": "old", "../shared.lock.hcl": ""})
    (box.project / ".terraform.lock.hcl").symlink_to("../shared.lock.hcl")
    before = snapshot(box.project.parent)
    assert upgrade_one(box, "--dry-run")["evidence"]["basis"] == "plan"
    assert snapshot(box.project.parent) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interruption_ends_every_program_and_leaves_nothing(box, number):
    only_have(box, "1.9.6")
    wrap(box, "1.9.8", "1.9.8", f'if [ "$1" = show ]; then echo $$ > {box.root}/pid; exec sleep 600; fi')
    box.write({"main.tf": RESOURCE, ".terraform-version": "1.9.6"})
    before = snapshot(box.project.parent)
    pid = box.root / "pid"
    with box.start("tfwrap", "upgrade", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        while process.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.02)
        (folder,) = leftovers(box)
        assert folder.stat().st_mode & 0o077 == 0
        assert list(folder.glob("*/plan"))
        process.send_signal(number)
        _, errors = process.communicate(timeout=120)
    assert process.returncode != 0
    assert "Traceback" not in errors
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)
    assert (snapshot(box.project.parent), leftovers(box)) == (before, [])


SECRETS = """
variable "token" {
  sensitive = true
}
variable "fallback" {
  default   = "opensesame"
  sensitive = true
}
resource "terraform_data" "a" {
  input = { (nonsensitive(var.token)) = yamldecode("1_0"), token = var.token, fallback = var.fallback }
}
output "o" {
  value     = "${var.token}${yamldecode("1_0")}"
  sensitive = true
}
"""
LEAKING_CHECK = """
output "checked" {
  value = 1
  precondition {
    condition     = can(yamldecode("1_0") + length(path.module))
    error_message = "It was ${nonsensitive(var.token)}."
  }
}
"""


@pytest.mark.parametrize("extra", ["", LEAKING_CHECK], ids=["differs", "fails"])
def test_no_sensitive_value_is_in_any_output_or_file(box, extra):
    only_have(box, "1.9.8", "1.15.5")
    waive_every_rule(box)
    box.write({"main.tf": SECRETS + extra, ".terraform-version": "1.9.8"})
    said = ""
    for format_ in ("text", "markdown", "json"):
        done = box.tfwrap("upgrade", "--format", format_, env={"TF_VAR_token": "swordfish", "TFWRAP_DEBUG": "1"})
        assert "disagrees" in done.stdout
        said += done.stdout + done.stderr
    kept = repr([snapshot(box.store), snapshot(box.root / "tmp")])
    for secret in ("swordfish", "opensesame"):
        assert secret not in said + kept


@pytest.mark.parametrize(
    "settings",
    [
        'init = ["-force-copy"]',
        'init = ["--migrate-state=true"]',
        'init = ["-from-module=../x"]',
        'plan = ["-out", "x"]',
        'plan = "-generate-config-out=x.tf"',
        'plan = ["apply"]',
        'plan = ["-var=a=b", "--", "-out=x"]',
        'workspaces = ["../../x"]',
    ],
)
def test_a_repository_cannot_make_a_rehearsal_do_more_than_read(box, settings):
    box.mirror.add_stand_ins("1.9.7", "1.9.8")
    box.write({"main.tf": "", ".terraform-version": "1.9.7", ".tfwrap.toml": f"[rehearsal]\n{settings}\n"})
    assert ".tfwrap.toml: rehearsal." in box.tfwrap("upgrade", status=1).stderr
    assert box.installed() == []


def test_nor_can_the_command_line(box):
    assert "does not pass -out" in box.tfwrap("upgrade", "--", "-out=plan", status=2).stderr


def test_a_remote_service_is_never_asked_to_plan(box):
    only_have(box, "1.9.8", "1.15.5")
    host = box.mirror.url.removeprefix("http://")
    cloud = f'cloud {{\n    hostname = "{host}"\n    organization = "o"\n    workspaces {{\n name = "w"\n }}\n  }}'
    box.write({"main.tf": f"terraform {{\n  {cloud}\n}}\n", ".terraform-version": "1.9.8"})
    result = upgrade_one(box, "--allow-validate")
    (rehearsal,) = candidate(result, "1.15.5")["rehearsals"]
    assert (result["to"], rehearsal["basis"]) == ("1.15.5", "validate")
    assert "remote service" in rehearsal["no_plan_because"]["message"]


def test_a_command_that_hangs_is_ended(box):
    only_have(box)
    for version, script in (("1.8.1", ""), ("1.8.2", '[ "$1" = init ] && exec sleep 600')):
        box.program(box.home / ".tfenv/versions" / version / "terraform", f"#!/bin/sh\n{script}\nexit 0\n".encode())
    box.write({"main.tf": "", ".terraform-version": "1.8.1", ".tfwrap.toml": "[rehearsal]\ntimeout = 3\n"})
    assert "did not finish in time" in first_disagreement(upgrade_one(box, "--patch"))["failure"]["message"]


def test_releases_that_are_stored_in_the_repository_are_not_copied(box):
    only_have(box, "1.9.8", "1.15.5")
    box.write({"main.tf": "", ".terraform-version": "1.9.8", ".cache/versions/large": ""})
    os.truncate(box.project / ".cache/versions/large", 2**30)
    result = upgrade_one(box, env={"TFWRAP_HOME": box.project / ".cache"})
    assert candidate(result, "1.15.5")["rehearsals"][0]["copy_is_whole"]
