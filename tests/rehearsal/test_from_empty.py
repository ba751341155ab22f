"""Comparing what each side would create from an empty state."""

import pytest

from tests.support import binaries
from tests.support.backends import HttpBackend
from tests.support.comparing import CALL, change, plan_with, rehearsal_of, runs, variant
from tests.support.upgrading import apply, git, snapshot
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.plan_pair import PlanPair, Spot

MODULE = """
resource "terraform_data" "db" {
  input = { name = "orders", workspace = terraform.workspace, at = plantimestamp() }
  lifecycle {
    ignore_changes = [input]
  }
}
resource "terraform_data" "user" {
  input = terraform_data.db.id
}
"""
STEADY = MODULE.replace(", at = plantimestamp()", "")
NAME_LOST = {"m/main.tf": MODULE.replace('"orders"', "null")}
GENERATE = '{ path = "z_override.tf", if_exists = "overwrite" }'
UNIT = """remote_state {
  backend = "http"
  config  = { address = "URL/state" }
}
"""


def changes(comparison):
    assert (comparison.failure, comparison.no_plan) == (None, None)
    return [(each.address, one.old.text, one.new.text) for each in comparison.differences for one in each.changes]


@pytest.mark.parametrize(("release", "layout"), [("1.5.7", "flags"), ("tofu 1.11.5", "record"), ("1.15.5", "unit")])
def test_a_value_that_todays_plan_ignores_is_missed_and_the_backend_is_never_asked(box, release, layout):
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    with HttpBackend() as backend:
        box.write({"main.tf": CALL + 'terraform {\n  backend "http" {}\n}\n', "m/main.tf": MODULE})
        address = [f"-backend-config=address={backend.url}/state"]
        apply(box, release, init=address)
        box.write({"terragrunt.hcl": UNIT.replace("URL", backend.url)} if layout == "unit" else {})
        before = snapshot(box.project)
        with rehearsal_of(box, release, init=address if layout == "flags" else ()) as rehearsal:
            (today,) = rehearsal.compare(variant(box, release, NAME_LOST))
            assert (today.has_objects, changes(today)) == (True, [])
            backend.requests.clear()
            (found,) = rehearsal.compare_from_empty(variant(box, release, NAME_LOST))
        assert backend.requests == []
    assert changes(found) == [("module.m.terraform_data.db", '"orders"', "null")]
    assert (found.pending.add, snapshot(box.project)) == (2, before)


def test_each_workspace_keeps_its_name_and_its_baseline_is_planned_for_all_candidates(box):
    box.write({"main.tf": CALL, "m/main.tf": STEADY})
    apply(box, "1.9.8")
    box.run(binaries.real("1.9.8"), "workspace", "new", "prod")
    apply(box, "1.9.8")
    fixed = variant(box, "1.9.8", {"m/main.tf": STEADY.replace("terraform.workspace", '"default"')})
    with rehearsal_of(box, "1.9.8") as rehearsal:
        rehearsal.compare(fixed)
        found = {each.workspace: changes(each) for each in rehearsal.compare_from_empty(fixed)}
        assert found == {"default": [], "prod": [("module.m.terraform_data.db", '"prod"', '"default"')]}
        runs(box)
        rehearsal.compare_from_empty(fixed)
        assert runs(box) == ["init", "init", "plan", "plan", "show", "show"]


@pytest.mark.parametrize("is_unit", [False, True])
def test_objects_are_paired_through_moved_blocks_or_a_mapping(box, is_unit):
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    box.write({"main.tf": CALL, "m/main.tf": STEADY} | ({"terragrunt.hcl": ""} if is_unit else {}))
    apply(box, "1.9.8")
    old, new = "module.m.terraform_data.db", "module.m.terraform_data.this"
    renamed = {"m/main.tf": STEADY.replace('"db"', '"this"').replace(".db.", ".this.")}
    block = {"moved.tf": f"moved {{\n  from = {old}\n  to = {new}\n}}\n"}
    with rehearsal_of(box, "1.9.8", plan=["-state=terraform.tfstate"]) as rehearsal:
        (unpaired,) = rehearsal.compare_from_empty(variant(box, "1.9.8", renamed))
        (by_block,) = rehearsal.compare_from_empty(variant(box, "1.9.8", renamed | block))
        (by_mapping,) = rehearsal.compare_from_empty(variant(box, "1.9.8", renamed), {old: new})
    assert [(each.address, each.candidate_action) for each in unpaired.differences] == [
        (new, "create"),
        (old, "no change"),
    ]
    for found in (by_block, by_mapping):
        assert (found.differences, found.moved) == ((), ((old, new),))


def test_it_says_which_side_cannot_plan_from_empty(box):
    needs_state = 'resource "terraform_data" "n" {\n  count = length(terraform_data.db.id)\n}\n'
    box.write({"main.tf": MODULE})
    with rehearsal_of(box, "1.9.8") as rehearsal:
        (found,) = rehearsal.compare_from_empty(variant(box, "1.9.8", {"more.tf": needs_state}))
    assert (found.no_plan, found.failure.message) == (None, "Invalid count argument (more.tf:2)")
    box.write({"more.tf": needs_state})
    with rehearsal_of(box, "1.9.8") as rehearsal:
        (found,) = rehearsal.compare_from_empty(variant(box, "1.9.8"))
    assert (found.no_plan.message, found.failure) == ("Invalid count argument (more.tf:2)", None)


@pytest.mark.parametrize(
    ("old", "sets", "is_lost"),
    [
        ("orders", {}, True),
        ("orders", {"name": {"references": ["var.db_name"]}}, True),
        ("orders", {"name": {"references": ["random_pet.db.id", "random_pet.db"]}}, False),
        (None, {}, False),
    ],
)
def test_an_argument_that_is_left_to_the_provider_is_lost_and_no_difference(old, sets, is_lost):
    current = plan_with(change({"name": old}, ["create"]))
    candidate = plan_with(change({}, ["create"], sets=sets, after_unknown={"name": True}))
    pair = PlanPair(current, candidate, only_known=True)
    assert (pair.differing, pair.lost) == (set(), {Spot("a.b", ("name",))} if is_lost else set())


def test_how_long_a_provider_waits_is_no_part_of_what_it_creates():
    old, new = (change({"timeouts": each}, ["create"]) for each in (None, {"create": "10m"}))
    assert PlanPair(plan_with(old), plan_with(new), only_known=True).differing == set()


def test_an_argument_that_a_new_provider_replaces_with_another_is_no_difference():
    provider = {"provider_name": "registry.terraform.io/hashicorp/aws"}
    old = change({"vpc": True, "tags": {"a": "1", "b": "2"}}, ["create"], after_unknown={"domain": True})
    new = change({"domain": "vpc", "region": "r", "tags": {"a": "1"}}, ["create"])
    moved = [ProviderSource("", "hashicorp", "aws")]
    pair = PlanPair(plan_with(old | provider), plan_with(new | provider), moved, only_known=True)
    assert (pair.differing, pair.lost) == ({Spot("a.b", ("tags", "b"))}, {Spot("a.b", ("vpc",))})


def test_a_stacks_unit_with_a_source_and_a_generated_backend_is_planned_from_empty(box):
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    with HttpBackend() as backend:
        unit = UNIT.replace("URL", backend.url).replace("  config", f"  generate = {GENERATE}\n  config")
        source = 'terraform {\n  source = "${get_repo_root()}/m"\n}\n'
        stack = 'unit "a" {\n  source = "./template"\n  path = "a"\n}\n'
        box.write({"terragrunt.stack.hcl": stack, "template/terragrunt.hcl": unit + source, "m/main.tf": STEADY})
        git(box, "git init -q")
        with rehearsal_of(box, "1.9.8") as rehearsal:
            (found,) = rehearsal.compare_from_empty(variant(box, "1.9.8", {"m/main.tf": STEADY.replace("orders", "o")}))
        assert backend.requests == []
    assert changes(found) == [("terraform_data.db", '"orders"', '"o"')]
