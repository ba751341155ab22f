"""What counts as a difference between two plans."""

import json

import pytest

from tfwrap.rehearsal.differences import PlanPair
from tfwrap.rehearsal.plans import Plan


def plan_of(after, unknown=None, actions=("create",)):
    change = {"actions": actions, "after": after, "after_unknown": unknown}
    return Plan().read(
        json.dumps({"format_version": "1.2", "resource_changes": [{"address": "a.b", "change": change}]})
    )


@pytest.mark.parametrize(
    ("current", "candidate", "attributes"),
    [
        (plan_of({"x": 1}), plan_of({"x": 1.0, "added": None}), None),
        (plan_of({"x": 1}), plan_of({"x": True}), ("x",)),
        (plan_of({"x": 1}), plan_of({"x": "1"}), ("x",)),
        (plan_of({"x": {"secret key": None}}), plan_of({"x": {}}), ("x",)),
        (plan_of({"x": [1, 2], "y": 0}), plan_of({"x": [2, 1], "y": 0}), ("x",)),
        (plan_of({}, {"x": True}), plan_of({"x": [1]}), None),
        (plan_of({"x": 1}), plan_of({}, {"x": True}), ("x",)),
        (plan_of({"x": 1}, actions=["no-op"]), plan_of({"x": 2}, actions=["no-op"]), None),
        (plan_of({}, actions=["delete", "create"]), plan_of({}, actions=["create", "delete"]), ()),
    ],
)
def test_what_counts_as_a_difference(current, candidate, attributes):
    pair = PlanPair(current, candidate)
    found = pair.described(pair.differing)
    assert [each.attributes for each in found] == ([] if attributes is None else [attributes])
