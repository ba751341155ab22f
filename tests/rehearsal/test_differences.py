"""What counts as a difference between two plans."""

import json

import pytest

from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.describing import described
from tfwrap.rehearsal.plan_pair import PlanPair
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
    found = described(pair, pair.differing)
    assert [each.attributes for each in found] == ([] if attributes is None else [attributes])


def document_of(**fields):
    return Plan().read(json.dumps({"format_version": "1.2"} | fields))


def resource(actions=("create",), previous="a.b", **change):
    return {
        "address": "a.b",
        "previous_address": previous,
        "change": {"actions": actions, "after": {"x": "v"}} | change,
    }


def check(status, *messages):
    problems = [{"message": message} for message in messages]
    return {"checks": [{"address": {"to_display": "check.c"}, "status": status, "problems": problems}]}


def changing(**change):
    return {"resource_changes": [resource(**change)]}


def deferred(reason):
    return {"deferred_changes": [{"reason": reason, "resource_change": resource()}]}


@pytest.mark.parametrize(
    ("current", "candidate", "outcome"),
    [
        (changing(after_sensitive={"x": True}), changing(after_sensitive={}), "differs"),
        (changing(after_sensitive={}), changing(after_sensitive={"x": True}), "differs"),
        (changing(), changing(after_sensitive={"x": True}), "same"),
        (changing(importing={"id": "1"}), changing(importing={"id": "2"}), "differs"),
        (changing(actions=["no-op"], importing={"id": "1"}), {}, "differs"),
        (changing(actions=["no-op"], previous="a.old"), {}, "same"),
        (changing(actions=["update"], previous="a.old"), {}, "differs"),
        (changing(after_unknown={"y": True}), changing(after_unknown={"y": True}), "not compared"),
        (changing(), deferred("provider_config_unknown"), "differs"),
        (deferred("absent_prereq"), deferred("provider_config_unknown"), "differs"),
        (deferred("absent_prereq"), deferred("absent_prereq"), "same"),
        ({}, check("pass"), "same"),
        ({}, check("fail", "No."), "differs"),
        (check("fail", "One."), check("fail", "Another."), "differs"),
        (check("unknown"), check("pass"), "not compared"),
        (check("unknown"), check("error"), "differs"),
    ],
)
def test_each_field_of_a_plan_is_compared(current, candidate, outcome):
    pair = PlanPair(document_of(**current), document_of(**candidate))
    assert outcome == ("differs" if pair.differing else "not compared" if pair.unknown else "same")


def provider_plan(after, unknown=None, actions=("create",), sets=(), before=None):
    change = {"actions": actions, "before": before, "after": after, "after_unknown": unknown}
    planned = {"address": "a.b", "provider_name": "registry.terraform.io/hashicorp/a", "change": change}
    written = {"address": "a.b", "expressions": {name: {"constant_value": 0} for name in sets}}
    return document_of(resource_changes=[planned], configuration={"root_module": {"resources": [written]}})


def updating(before, after):
    return provider_plan(after, actions=["update"], sets=after, before=before)


@pytest.mark.parametrize(
    ("current", "candidate", "attributes"),
    [
        (updating({"x": 0}, {"x": 1}), updating({"x": 0, "added": 2}, {"x": 1, "added": 2}), None),
        (updating({"x": 0}, {"x": 1}), updating({"x": 0, "added": 2}, {"x": 1, "added": 3}), ("added",)),
        (updating({"x": 0, "y": 0}, {"x": 1, "y": 1}), updating({"x": 0, "y": 0}, {"x": 1, "y": 0}), ("y",)),
        (provider_plan({"x": 1}), provider_plan({"x": 1, "added": -1}), None),
        (provider_plan({"x": 1}), provider_plan({"x": 1}, {"added": True}), None),
        (provider_plan({"x": 1, "dropped": "d"}), provider_plan({"x": 1}), None),
        (provider_plan({"x": None}), provider_plan({"x": False}), None),
        (provider_plan({"x": [{"a": 1}]}), provider_plan({"x": [{"a": 1, "added": 2}]}), None),
        (provider_plan({"x": 1}, actions=["no-op"]), provider_plan({"x": 1, "added": 2}, actions=["no-op"]), None),
        (
            provider_plan({"x": 1}, actions=["no-op"]),
            provider_plan({"x": 1, "added": 2}, actions=["update"]),
            ("added",),
        ),
        (provider_plan({"x": 1}), provider_plan({"x": 1, "added": 2}, sets=["added"]), ("added",)),
        (provider_plan({"default": "gp2"}), provider_plan({"default": "gp3"}), ("default",)),
        (provider_plan({"x": {"a": 1}}, sets=["x"]), provider_plan({"x": {"a": 1, "b": 2}}, sets=["x"]), ("x",)),
    ],
)
def test_what_only_a_new_providers_schema_brings_is_no_difference(current, candidate, attributes):
    pair = PlanPair(current, candidate, [ProviderSource("", "hashicorp", "a")])
    found = described(pair, pair.differing)
    assert [each.attributes for each in found] == ([] if attributes is None else [attributes])
