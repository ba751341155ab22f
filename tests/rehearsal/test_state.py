"""The releases that must apply, the roots that read a state, and the other tool."""

import json
import re
import shlex

import pytest

from tests.support import binaries
from tests.support.backends import HttpBackend, PgBackend
from tests.support.upgrading import (
    apply,
    candidate,
    declare_stateless,
    git,
    only_have,
    requiring,
    upgrade,
    upgrade_one,
    use_project,
)
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import parse_version
from tfwrap.facts.state_formats import Contents, Release, cannot_read_outputs, cannot_take_over


def commands_in(text, start):
    return [shlex.split(command) for command in re.findall(rf"`({start}[^`]*)`", text)]


def test_a_state_from_0_12_stops_at_0_13_until_that_has_applied(box):
    only_have(box, "0.12.31", "0.13.7", "1.15.5")
    del box.env["TF_CLI_ARGS_init"]  # 0.12 finds its provider in the home folder, and 0.13 needs to install one
    use_project(box, "state-from-0.12", pin="0.12.31")
    text = box.tfwrap("upgrade", "--allow-validate").stdout
    assert text.startswith("moved Terraform 0.12.31 to 0.13.7")
    assert "1.15.5: cannot use the state until a 0.13 release has applied to it" in text
    assert "Terraform 0.12.31 cannot read the state" in text
    unapplied = upgrade_one(box)
    assert (unapplied["to"], unapplied["state"]["apply_first"]) == (None, "0.13")

    (rename,) = commands_in(text.replace("NAME", "null"), "terraform state replace-provider")
    box.run(*rename, input="yes\n")
    apply(box, "0.13.7")
    result = upgrade_one(box)
    assert (result["to"], result["evidence"]["basis"]) == ("1.15.5", "plan")


def test_a_remote_state_leaves_0_13_only_once_a_plan_shows_that_it_was_converted(box):
    only_have(box, "0.13.7", "1.15.5")
    use_project(box, "state-from-0.12", pin="0.13.7")
    with HttpBackend() as backend:
        backend.states["state"] = (box.project / "terraform.tfstate").read_bytes()
        (box.project / "terraform.tfstate").unlink()
        box.write({"backend.tf": backend.block()})
        for args in ([], ["--no-rehearse"]):
            result = upgrade_one(box, *args)
            assert (result["to"], result["state"]["apply_first"]) == (None, "0.13")
        box.tfwrap("upgrade", "--to", "1.15.5", status=1)
        del backend.states["state"]
        apply(box, "0.13.7")
        assert upgrade_one(box)["to"] == "1.15.5"


def test_a_producer_waits_for_the_root_that_reads_its_state(box):
    declare_stateless(box)
    only_have(box, "1.3.9", "1.5.7", "1.15.5")
    use_project(box, "state-reader")
    producer, consumer = box.project / "producer", box.project / "consumer"
    apply(box, "1.5.7", cwd=producer)
    held = upgrade_one(box, cwd=producer)
    assert held["to"] is None
    assert "first upgrade ../consumer to 1.3.10 or later" in candidate(held, "1.15.5")["held"]
    assert [each["to"] for each in upgrade(box, "--recursive")] == ["1.15.5", None]
    assert upgrade_one(box, cwd=producer)["to"] == "1.15.5"
    box.terraform("apply", "-auto-approve", cwd=producer)
    box.terraform("plan", cwd=consumer)
    assert "unsupported checkable" in box.run(binaries.real("1.3.9"), "plan", cwd=consumer, status=1).stderr


VALIDATION = (
    'variable "v" {\n  default = 1\n  validation {\n    condition = var.v > 0\n    error_message = "No."\n  }\n}\n'
)
CHECK = 'check "c" {\n  assert {\n    condition = path.module != ""\n    error_message = "No."\n  }\n}\n'
OUTPUT = 'output "o" {\n  value = "x"\n}\n'


def reading(backend, settings):
    return f'data "terraform_remote_state" "p" {{\n  backend = "{backend}"\n  config = {{\n{settings}\n}}\n}}\n'


@pytest.mark.parametrize(
    ("settings", "readers"),
    [
        ('bucket = "b"\nkey = "net"', [True]),
        ('bucket = "b"\nkey = "env:/prod/${local.name}"', [True]),
        ('bucket = "b"\nkey = "other"', []),
        ('bucket = "b"\nkey = var.key', [False]),
    ],
)
def test_readers_of_a_remote_state_are_found_anywhere_in_the_repository(box, settings, readers):
    box.mirror.add_stand_ins("1.5.7", "1.9.8")
    backend = 'terraform {\n  backend "s3" {\n    bucket = "b"\n  }\n}\n'
    box.write(
        {"a/b/main.tf": backend + VALIDATION, "a/b/p.tfbackend": 'key = "net"', "a/b/.terraform-version": "1.5.7"}
    )
    names = 'variable "key" {}\nlocals {\n  name = "net"\n}\n'
    box.write({"c/d/main.tf": names + reading("s3", settings), "c/.terraform-version": "1.4.6"})
    git(box, "git init -q")
    result = upgrade_one(box, "a/b", "--no-rehearse")
    assert [each["certain"] for each in result["state"]["readers"]] == readers
    assert result["to"] == (None if readers else "1.9.8")


@pytest.mark.parametrize(("writer", "extra"), [("1.15.5", ""), ("1.15.5", VALIDATION), ("1.5.7", VALIDATION + CHECK)])
def test_the_table_of_who_reads_whose_state_matches_the_binaries(box, writer, extra):
    box.write({"main.tf": OUTPUT + extra, "own/main.tf": OUTPUT})
    box.write({"reader/main.tf": reading("local", 'path = "../terraform.tfstate"')})
    apply(box, writer)
    contents = Contents(check_blocks="check " in extra, validations=bool(extra))
    written_by = Release(TERRAFORM, parse_version(writer))
    for version in ("0.12.31", "0.13.7", "1.3.9", "1.5.7"):
        reader = Release(TERRAFORM, parse_version(version))
        for folder, args, predict in (
            ("own", ["-state=../terraform.tfstate"], cannot_take_over),
            ("reader", [], cannot_read_outputs),
        ):
            done = box.run(binaries.real(version), "plan", *args, cwd=box.project / folder, status=None)
            assert bool(done.returncode) == bool(predict(reader, written_by, contents)), (version, folder)


def test_it_says_when_the_old_release_cannot_read_the_new_state(box):
    declare_stateless(box)
    box.mirror.add_stand_ins("1.3.9", "1.9.8")
    box.write({"main.tf": "", ".terraform-version": "1.3.9"})
    assert upgrade_one(box, "--dry-run")["state"]["old_release_can_read"] is True
    box.write({"main.tf": VALIDATION})
    assert "once Terraform 1.9.8 has applied, Terraform 1.3.9 cannot read the state" in box.tfwrap("upgrade").stdout


def test_switching_to_opentofu_and_going_back_as_the_report_says(box):
    box.have("1.5.7", "tofu 1.11.5")
    box.mirror.add_stand_ins("1.5.7", "tofu 1.11.5")  # for their checksums
    with HttpBackend() as backend:
        box.write({"main.tf": backend.block() + requiring("1.5.7") + 'resource "null_resource" "a" {}\n'})
        box.write({".terraform-version": "1.5.7\n", ".tool-versions": "nodejs 20\nterraform 1.5.7\n"})
        box.write({".gitignore": ".terraform/\n"})
        box.tfwrap("lock")
        apply(box, "1.5.7")
        git(box, "git init -q; git add -A; git commit -qm.")
        backend.requests.clear()
        text = box.tfwrap("upgrade", "--switch-to", "opentofu").stdout
        assert (backend.writes, backend.locks) == (0, 0)
        assert "plan: both releases plan the same actions and values" in text
        assert "registry.terraform.io/hashicorp/null becomes registry.opentofu.org/hashicorp/null" in text
        assert (box.project / ".tool-versions").read_text() == "nodejs 20\nopentofu 1.11.5\n"
        assert "runs on OpenTofu" in box.terraform("plan", status=1).stderr

        box.run("tofu", "init")
        assert "0 added, 0 changed, 0 destroyed" in box.run("tofu", "apply", "-auto-approve").stdout
        assert "registry.opentofu.org/hashicorp/null" in json.dumps(backend.state())
        assert upgrade_one(box, "--switch-to", "terraform", "--dry-run")["evidence"]["basis"] == "plan"

        git(box, "git checkout -q .; git clean -fq")
        for command in commands_in(text, "terraform state replace-provider"):
            box.run(*command, input="yes\n")
        box.terraform("init")
        assert "No changes" in box.terraform("plan").stdout
        assert "opentofu" not in json.dumps(backend.state())


def test_a_switch_lists_what_the_other_tool_lacks(box):
    box.mirror.add_stand_ins("1.15.5", "tofu 1.11.5")
    disabled = 'resource "terraform_data" "a" {\n  lifecycle {\n    enabled = false\n  }\n}\n'
    box.write({"main.tf": disabled, "more.tofu": "", ".opentofu-version": "1.11.5"})
    result = upgrade_one(box, "--switch-to", "terraform", "--no-rehearse", status=1)
    assert [each["place"] for each in result["lacking"]] == ["main.tf:3", "more.tofu"]
    assert (box.project / ".opentofu-version").exists()


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("mise.toml", '[tools]\nterraform = "1.5" # terraform\n', '[tools]\nopentofu = "1.9.1" # terraform\n'),
        ("mise.toml", '[tools.terraform]\nversion = "1.5.7"\n', '[tools.opentofu]\nversion = "1.9.1"\n'),
        (".tool-versions", "terraform 1.5.7\nopentofu 1.6.2\n", "opentofu 1.9.1\n"),
        (".tfswitch.toml", 'version = "1.5.7"', 'version = "1.9.1"\nproduct = "opentofu"\n'),
    ],
)
def test_a_switch_rewrites_each_kind_of_pin(box, name, before, after):
    box.mirror.add_stand_ins("1.5.7", "tofu 1.9.1")
    box.write({"main.tf": "", name: before})
    box.tfwrap("upgrade", "--switch-to", "tofu", "--no-rehearse")
    assert (box.project / name).read_text() == after
    assert box.running("tofu") == "1.9.1"


def test_a_workspace_that_the_backend_lacks_is_not_created(box):
    only_have(box, "1.9.8", "1.15.5")
    with PgBackend() as backend:
        box.write({"main.tf": backend.block() + OUTPUT, ".terraform-version": "1.9.8"})
        apply(box, "1.9.8")
        result = upgrade_one(box, env={"TF_WORKSPACE": "mistyped"})
        assert "mistyped" not in box.run(binaries.real("1.9.8"), "workspace", "list").stdout
    (rehearsal,) = candidate(result, "1.15.5")["rehearsals"]
    assert "mistyped" in rehearsal["no_plan_because"]["message"]
