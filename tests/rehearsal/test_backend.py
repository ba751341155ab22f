"""A rehearsal uses the backend that the binary would use now, and every workspace in it."""

import pytest

from tests.support import binaries
from tests.support.servers.aws import MOTO
from tests.support.upgrading import (
    apply,
    candidate,
    declare_stateless,
    first_disagreement,
    only_have,
    upgrade_one,
    waive_every_rule,
)

DATABASE = 'resource "terraform_data" "db" {\n  triggers_replace = yamldecode("10_000")\n}\n'


@pytest.fixture
def box(box):
    only_have(box, "1.9.8", "1.15.5")
    waive_every_rule(box)
    box.write({".terraform-version": "1.9.8\n"})
    return box


def backend(type_, settings):
    return f'terraform {{\n  backend "{type_}" {{\n{settings}\n  }}\n}}\n'


def only_rehearsal(box, *args):
    (rehearsal,) = candidate(upgrade_one(box, "--dry-run", *args), "1.15.5")["rehearsals"]
    return rehearsal


def test_a_block_that_was_edited_after_init_wins_over_the_record(box):
    box.write({"main.tf": DATABASE, "backend.tf": backend("local", 'path = "new.tfstate"')})
    apply(box, "1.9.8")
    box.write({"backend.tf": backend("local", 'path = "old.tfstate"')})
    box.run(binaries.real("1.9.8"), "init", "-reconfigure")
    box.write({"backend.tf": backend("local", 'path = "new.tfstate"')})
    assert only_rehearsal(box)["differences"][0]["current_action"] == "no change"


@pytest.mark.parametrize(
    ("edited", "words"),
    [('path = "empty"', "a state was kept elsewhere before"), ('workspace_dir = "w"', "not set path")],
)
def test_it_cannot_tell_if_the_edited_block_may_have_lost_its_state(box, edited, words):
    box.write({"main.tf": 'resource "terraform_data" "a" {}\n', "backend.tf": backend("local", "")})
    apply(box, "1.9.8", init=["-backend-config=path=given.tfstate"])
    box.write({"backend.tf": backend("local", edited)})
    (reason,) = only_rehearsal(box)["cannot_tell_because"]
    assert words in reason
    assert "status 1" not in reason


def test_s3_drops_a_removed_setting_and_is_told_to_reconfigure(box):
    if not MOTO.path.exists():
        binaries.missing("moto")
    MOTO.ask("PUT", "/rehearsed", {"Host": "s3.amazonaws.com"})
    box.env |= {"AWS_ACCESS_KEY_ID": "x", "AWS_SECRET_ACCESS_KEY": "x", "AWS_ENDPOINT_URL": MOTO.url}
    settings = 'bucket = "rehearsed"\nkey = "k"\nregion = "us-east-1"\nuse_path_style = true\n'
    role = 'role_arn = "arn:aws:iam::123456789012:role/state"'
    box.write({"main.tf": 'resource "terraform_data" "a" {}\n', "backend.tf": backend("s3", settings + role)})
    apply(box, "1.9.8")
    box.write({"backend.tf": backend("s3", f"{settings}assume_role = {{ {role} }}")})
    result = upgrade_one(box)
    assert (result["to"], result["evidence"]["basis"]) == ("1.15.5", "plan")
    assert [step.split("`")[1] for step in result["next"]] == ["terraform init -reconfigure"]
    box.run(binaries.real("1.15.5"), "plan", status=1)
    box.terraform("init", "-reconfigure")
    box.terraform("plan", "-detailed-exitcode")


def with_workspaces(box, names):
    for name in names:
        (box.project / "terraform.tfstate.d" / name).mkdir(parents=True)


def test_the_report_names_the_workspaces_that_the_setting_leaves_out(box):
    declare_stateless(box)
    with_workspaces(box, ["dev", "prod"])
    box.write({"main.tf": "", ".tfwrap.toml": '[rehearsal]\nworkspaces = ["prod"]\n'})
    assert "these workspaces were not rehearsed: default and dev" in box.tfwrap("upgrade").stdout
    assert box.running() == "1.15.5"


def test_past_ten_workspaces_it_asks_for_the_setting(box):
    with_workspaces(box, map(str, range(10)))
    box.write({"main.tf": ""})
    (reason,) = only_rehearsal(box)["cannot_tell_because"]
    assert "has 11 workspaces" in reason


def test_an_empty_default_that_cannot_plan_is_left_out_and_no_other_is(box):
    declare_stateless(box)
    sizes = 'output "size" {\n  value = { prod = 1 }[terraform.workspace]\n}\n'
    with_workspaces(box, ["prod"])
    box.write({"main.tf": sizes})
    rehearsal = only_rehearsal(box)
    assert (rehearsal["workspace"], rehearsal["verdict"], rehearsal["workspaces_left_out"]) == (
        "prod",
        "agrees",
        ["default"],
    )
    with_workspaces(box, ["dev"])
    assert upgrade_one(box)["to"] is None


def test_a_data_folder_of_another_name_keeps_its_name_and_its_record(box):
    box.env["TF_DATA_DIR"] = "../data"
    box.write({"main.tf": DATABASE + 'resource "null_resource" "locked" {}\n', "backend.tf": backend("local", "")})
    apply(box, "1.9.8", init=["-backend-config=path=given.tfstate"])
    assert first_disagreement(upgrade_one(box))["differences"][0]["current_action"] == "no change"


def test_no_init_is_asked_for_where_the_new_release_takes_the_old_one(box):
    box.write({"main.tf": 'resource "null_resource" "locked" {}\n', "backend.tf": backend("local", "")})
    apply(box, "1.9.8")
    result = upgrade_one(box)
    assert (result["to"], result["next"]) == ("1.15.5", [])
    box.terraform("plan", "-detailed-exitcode")
