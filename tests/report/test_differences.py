"""How the values that differ are found, and how they read."""

import json
import time

import pytest

from tests.support.comparing import change, differences_of, plan_with
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.rehearsal.comparison import Comparison, Reached
from tfwrap.rehearsal.differences import Difference
from tfwrap.rehearsal.plans import Plan
from tfwrap.report.differences import listed
from tfwrap.report.outline import Chapter, Section, markdown_block, text_lines
from tfwrap.report.trials import difference_items, paste_items

BLOCKS = {"rule": [{"port": {"constant_value": 1}, "name": {"constant_value": 1}}]}


def lines(differences, values=True):
    return list(text_lines(listed(differences, "the base", values), depth=0))


def updated(before, after, actions=("update",), **fields):
    current = plan_with(change(before, ["no-op"], sets=fields.get("sets")))
    return differences_of(current, plan_with(change(after, actions, before=before, **fields)))


def policy(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": statements})


def rules(*ports):
    return {"rule": [{"port": port, "name": f"to {port % 1000}", "on": True} for port in ports]}


READ = {"Effect": "Allow", "Action": "s3:Get", "Resource": "r"}
OTHER = {"Effect": "Deny", "Action": "*", "Condition": {"Bool": {"tls": False}}}


@pytest.mark.parametrize(
    ("before", "after", "with_values", "without"),
    [
        ({"x": False}, {"x": True}, ["x: false -> true"], None),
        ({"x": None}, {"x": "v"}, ['x: null -> "v"'], ["x: null -> (hidden)"]),
        ({"x": 1}, {"x": 2.5}, ["x: 1 -> 2.5"], ["x changes"]),
        (
            {"tags": {"a": "1", "b": "2"}},
            {"tags": {"a": "1", "c": "3"}},
            ['tags["b"] is removed: "2"', 'tags["c"] is added: "3"'],
            ["tags[(hidden)] is removed", "tags[(hidden)] is added"],
        ),
        (
            {"x": [{"key": True}]},
            {"x": [{"key": False}]},
            ['x[0]["key"]: true -> false'],
            ["x[0][(hidden)]: true -> false"],
        ),
        ({"x": list("bcdef")}, {"x": list("abcdef")}, ['x[0] is added: "a"'], ["x[0] is added"]),
        ({"x": list("abc")}, {"x": list("cab")}, ["x changes its order"], None),
        ({"x": [True, False, True]}, {"x": [False, False, True]}, ["x[0]: true -> false"], None),
        (
            {"policy": policy(READ)},
            {"policy": policy(OTHER, READ | {"Action": ["s3:Get", "s3:Put"]})},
            [
                'policy.Statement[1].Action[1] is added: "s3:Put"',
                'policy.Statement[0].Action is added: "*"',
                'policy.Statement[0].Condition["Bool"]["tls"] is added: false',
                'policy.Statement[0].Effect is added: "Deny"',
            ],
            [
                "policy.Statement[1].Action[1] is added",
                "policy.Statement[0].Action is added",
                "policy.Statement[0].Condition[(hidden)][(hidden)] is added: false",
                "policy.Statement[0].Effect is added",
            ],
        ),
        ({"x": '{"a": 1, "b": 2}'}, {"x": '{"b":2,"a":1}'}, ["x changes only the layout of its JSON"], None),
        ({"x": "[1e99999999999999999999]"}, {"x": "[1]"}, ['x: "[1e99999999999999999999]" -> "[1]"'], ["x changes"]),
        (
            {"x": "a" * 200 + "old"},
            {"x": "a" * 200 + "new"},
            [f'x: ...{"a" * 20}old" -> ...{"a" * 20}new"'],
            ["x changes"],
        ),
    ],
)
def test_a_change_has_its_path_and_both_values(before, after, with_values, without):
    found = updated(before, after)
    assert lines(found) == ["~ a.b", *(f"  {line}" for line in with_values)]
    assert lines(found, values=False) == ["~ a.b", *(f"  {line}" for line in without or with_values)]


@pytest.mark.parametrize("sets", [BLOCKS, {}], ids=["written", "dynamic"])
def test_a_block_that_sorts_elsewhere_in_its_set_shows_only_what_changed(sets):
    found = updated(rules(22, 80, 443), rules(80, 443, 8022), sets=sets)
    assert lines(found) == ["~ a.b", "  rule[2].port: 22 -> 8022"]


def test_a_replacement_names_its_cause_first_and_not_the_computed_values_that_follow():
    before = {"id": "i", "a": True, "vpc": "v", "rule": [{"name": "x", "port": 1}]}
    after = {"a": False, "rule": [{"name": "y", "port": 1}]}
    found = updated(
        before,
        after,
        ["delete", "create"],
        sets=BLOCKS | {"a": {}, "vpc": {"references": ["a.c"]}},
        after_unknown={"id": True, "vpc": True},
        replace_paths=[["rule", 0, "name"], ["zone"]],
    )
    assert found[0].attributes == ("a", "rule", "vpc")
    assert lines(found, values=False) == [
        "-/+ a.b",
        "  rule[0].name forces replacement",
        "  zone forces replacement",
        "  a: true -> false",
        "  vpc: (hidden) -> (known after apply)",
    ]


@pytest.mark.parametrize(
    ("old", "new", "heading"),
    [
        ("no change", "destroy", "- a.b"),
        ("no change", "create", "+ a.b"),
        ("update", "replace, creating first", "+/- a.b (the base plans to update it)"),
        ("create", "create", "+ a.b (the base also plans to create it)"),
        ("create", "no change", "a.b would not be created (the base plans to create it)"),
        ("destroy", "no change", "a.b would not change (the base plans to destroy it)"),
        ("no change", "forget", "a.b: the plan is to forget it"),
        ("no change", "no change, import", "a.b: the plan is to keep it and import it"),
        ("no change", "fail", "a.b would fail, and with the base they do not"),
    ],
)
def test_each_pair_of_actions_has_a_heading(old, new, heading):
    assert lines([Difference("a.b", old, new, ())]) == [heading]


def test_five_thousand_differences_are_quick_and_short_with_destruction_first():
    def resource(number):
        address = f"a.many[{number}]" if number % 2 else f"a.n{number}"
        before = {"on": False, "password": f"secret-{number}", "name": "a", "tags": {f"k{n}": "v" for n in range(10)}}
        after = before | {"on": True, "name": f"name-{number}"}
        return change(after, address=address, before=before, after_sensitive={"password": True})

    wide = change({f"k{n}": 1 for n in range(5000)}, address="a.wide", before={f"k{n}": 0 for n in range(5000)})
    candidate = plan_with(*map(resource, range(4998)), wide, change(None, ["delete"], "z.gone", before={"x": 1}))
    started = time.process_time()
    comparison = Comparison(".", "default", Reached.PLAN, differences=differences_of(Plan(), candidate))
    trials = [Trial(".", "the base", comparison, Verdict.DIFFERS)]
    items = difference_items(trials) + paste_items({("module.m", "2.0.0"): trials[0].comparison.differences})
    text = list(text_lines(items, depth=0))
    markdown = markdown_block(Chapter("differs", [Section("Differences", items)]))
    assert time.process_time() - started < 10
    assert len(comparison.differences) == 5000
    assert text[:3] == ["- z.gone", "~ a.many[1001]", "  the same goes for 2,498 more instances"]
    assert "2,472 more objects differ: 2,472 to update; `--format json` has them all" in text
    assert len(text) < 330
    assert len(markdown) < 10_000
    assert markdown.partition("<details>")[0].count("\n") < 25
