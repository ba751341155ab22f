"""Objects that change their address, with `moved` blocks and without."""

import pytest

from tests.support.comparing import CALL, change, compared, plan_with
from tests.support.upgrading import apply
from tfwrap.rehearsal.plan_pair import PlanPair, Spot
from tfwrap.rehearsal.plans import Plan
from tfwrap.rehearsal.renames import renames


def data(name, body=""):
    return f'resource "terraform_data" "{name}" {{\n  {body}\n}}\n'


def moved(old, new):
    return f"moved {{\n  from = terraform_data.{old}\n  to = terraform_data.{new}\n}}\n"


def short(changes):
    return [tuple(address.removeprefix("module.m.terraform_data.") for address in each) for each in changes]


@pytest.mark.parametrize("release", ["1.5.7", "1.15.5", "tofu 1.11.5"])
def test_an_object_that_moves_is_compared_with_its_old_self(box, release):
    stored = data("same", "input = 1") + data("edited", "input = 2") + data("counted") + data("due", "input = 3")
    box.write({"main.tf": CALL, "m/main.tf": stored})
    apply(box, release)
    box.write({"m/main.tf": stored.replace("= 3", "= 4") + data("pending", "input = 5")})
    new = data("same2", "input = 1") + data("edited2", "input = 20") + data("counted", "count = 1")
    new += data("due2", "input = 4") + data("pending2", "input = 5")
    blocks = "".join(moved(name, f"{name}2") for name in ("same", "edited", "due", "pending"))
    found = compared(box, release, {"m/main.tf": new, "m/moved.tf": blocks})
    assert short(found.moved) == [
        ("counted", "counted[0]"),
        ("due", "due2"),
        ("edited", "edited2"),
        ("pending", "pending2"),
        ("same", "same2"),
    ]
    (difference,) = found.differences
    assert short([(difference.moved_from, difference.address)]) == [("edited", "edited2")]
    assert [(each.path, each.old.text, each.new.text) for each in difference.changes] == [(("input",), "2", "20")]


def test_only_a_destroy_and_a_create_that_fit_nothing_else_are_a_rename(box):
    twins = data("twin", 'count = 2\n  input = "twin"')
    box.write({"main.tf": CALL, "m/main.tf": data("a", "input = 1") + data("b", "input = 2") + twins})
    apply(box, "1.9.8")
    new = data("c", 'for_each = toset(["k"])\n  input = 1') + data("d", "input = 3") + data("e", 'input = "twin"')
    found = compared(box, "1.9.8", {"m/main.tf": new})
    assert short(found.renames) == [("a", 'c["k"]')]
    assert [each.candidate_action for each in found.differences] == ["destroy"] * 4 + ["create"] * 3
    assert {(each.attributes, each.changes) for each in found.differences} == {((), ())}


@pytest.mark.parametrize(
    ("creates", "pairs"),
    [
        ([({"x": 1, "unset": None}, {"id": True})], [("a.old", "a.n0")]),
        ([({"x": 1}, {})], []),
        ([({"x": None}, {"id": True})], []),
        ([({"x": 1}, {"id": True}), ({}, {"id": True, "x": True})], []),
        ([({"x": 1}, {"id": True}), ({"x": 1}, {"id": True})], []),
    ],
)
def test_a_rename_rests_on_the_values_that_the_create_knows(creates, pairs):
    destroy = change(None, ["delete"], "a.old", before={"x": 1, "id": "i", "unset": ""})
    new = [change(after, ["create"], f"a.n{n}", after_unknown=unknown) for n, (after, unknown) in enumerate(creates)]
    assert list(renames(PlanPair(Plan(), plan_with(destroy, *new)).sides.values())) == pairs


@pytest.mark.parametrize("baseline", [Plan(), plan_with(change({"x": 1}, ["no-op"], before={"x": 1}))])
def test_a_spot_is_the_same_whether_or_not_the_baseline_was_read(baseline):
    """Only spots that two pairs of plans share are differences, and the first baseline may not have been read."""
    create = change({"x": 1}, ["create"])
    assert Spot("a.b", None) in PlanPair(baseline, plan_with(create)).differing
    made_way = change({"x": 1}, ["no-op"], "a.c", before={"x": 1}) | {"previous_address": "a.b"}
    pair = PlanPair(baseline, plan_with(create, made_way))
    assert (Spot("a.b (another)", None) in pair.differing, pair.moved) == (True, (("a.b", "a.c"),))


def test_equal_objects_in_two_instances_of_a_module_are_each_paired_within_their_own():
    old = [change(None, ["delete"], f"module.m[{n}].a.old", before={"x": 1}) for n in range(2)]
    new = [change({"x": 1}, ["create"], f"module.m[{n}].a.new") for n in range(2)]
    found = renames(PlanPair(Plan(), plan_with(*old, *new)).sides.values())
    assert list(found) == [(f"module.m[{n}].a.old", f"module.m[{n}].a.new") for n in range(2)]
