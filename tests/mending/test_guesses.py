"""Which edits two versions of a module's code call for."""

import pytest

from tests.mending.projects import output, resource, variable
from tests.mending.reading import mended, module_change
from tfwrap.mending.defaults import switch_among

UNIT = 'terraform {\n  source = "SOURCE"\n}\n'


def calling(inputs="", more=""):
    return {"main.tf": f'module "m" {{\n  source = "SOURCE"\n{inputs}\n}}\n{more}'}


def optional(*names):
    return "".join(variable(name, "null") for name in names)


def test_an_input_is_followed_through_locals_and_data_sources_and_not_by_its_name(tmp_path):
    old = optional("title") + resource("a", "var.title")
    new = optional("title_case", "heading") + 'resource "other" "a" {\n  upper = var.title_case\n}\n'
    new += 'data "any" "a" {\n  text = local.text\n}\nlocals {\n  text = var.heading\n}\n' + resource(
        "b", "data.any.a.b"
    )
    old += 'data "any" "a" {\n  text = var.title\n}\n'
    assert mended(tmp_path, old, new, calling("title = 1")).edits == {("title", "heading")}


def test_of_two_inputs_that_are_as_likely_neither_is_taken(tmp_path):
    new = optional("left", "right") + resource("a", "[var.left, var.right]")
    found = mended(tmp_path, optional("side") + resource("a", "var.side"), new, calling("side = 1"))
    assert (found.edits, found.files) == (set(), calling("side = 1"))
    assert found.by_hand == ["the input `side` is gone; it may now be `left` or `right`, so choose by hand"]


def test_two_inputs_do_not_both_take_one_name(tmp_path):
    old = optional("left", "right") + resource("a", "[var.left, var.right]")
    found = mended(tmp_path, old, optional("side") + resource("a", "var.side"), calling("left = 1\nright = 2"))
    assert (found.edits, len(found.by_hand)) == (set(), 2)


def test_a_dropped_input_does_not_take_the_name_that_continues_another(tmp_path):
    old = optional("queue_name", "suffix") + resource("a", "[var.queue_name, var.suffix]")
    found = mended(tmp_path, old, optional("name") + resource("a", "var.name"), calling("suffix = 1"))
    assert found.edits == {("suffix", "")}


def test_an_input_is_not_renamed_to_one_of_another_type(tmp_path):
    old = variable("zone", "null", "  type = string\n") + resource("a", "var.zone")
    new = variable("zones", "null", "  type = list(string)\n") + resource("a", "var.zones")
    assert mended(tmp_path, old, new, calling('zone = "a"')).edits == {("zone", "")}


def test_an_output_is_matched_by_what_it_reads_and_two_as_likely_give_no_edit(tmp_path):
    old = output("this_arn", "q.this[0].arn") + output("this_id", "q.this[0].id") + output("gone", "q.this[0].x")
    new = output("queue_id", "q.main[0].arn") + output("one", "q.main[0].id") + output("two", "q.main[0].id")
    found = mended(
        tmp_path, old, new, calling(more=output("a", "[module.m.this_arn, module.m.this_id, module.m.gone]"))
    )
    assert found.edits == {("this_arn", "queue_id")}
    assert found.by_hand == [
        "the output `this_id` is gone; it may now be `one` or `two`, so choose by hand",
        "the output `gone` is gone, and nothing is seen to take its place",
    ]


@pytest.mark.parametrize(("other_reach", "expected"), [("var.create", "with_policy"), ("1", None)])
def test_the_narrowest_new_switch_is_turned_off_and_of_two_as_narrow_neither(tmp_path, other_reach, expected):
    new = variable("create", "true") + variable("with_policy", "true") + resource("a", other_reach)
    new += resource("policy", "1", "  count = var.create && var.with_policy ? 1 : 0\n")
    _, change = module_change(tmp_path, resource("a", "1"), new, calling())
    mend = switch_among(change, {"create", "with_policy"})
    assert (mend and mend.name) == expected


@pytest.mark.parametrize(
    ("old", "new", "is_kept"), [("1", "true", True), ("{ a = 1 }", "{\n a = 1\n}", False), ("[]", None, True)]
)
def test_a_default_counts_as_changed_by_its_value(tmp_path, old, new, is_kept):
    assert bool(mended(tmp_path, variable("a", old), variable("a", new), calling()).edits) == is_kept


def test_a_sensitive_default_is_not_in_what_a_person_is_told(tmp_path):
    old, new = (variable("password", text, "  sensitive = true\n") for text in ('"hunter2"', '"other"'))
    found = mended(tmp_path, old, new, {"main.tf.json": '{"module": {"m": {"source": "SOURCE"}}}'})
    assert found.by_hand == ["give `password` its old default, since the file is JSON"]


@pytest.mark.parametrize(
    ("inputs", "instruction"),
    [
        ("merge(local.all, {})", "rename the input `old` to `new`, since it is computed"),
        ('yamldecode(file("a.yaml"))', "if the computed inputs have the old name, rename `old` to `new`"),
    ],
)
def test_a_units_computed_inputs_are_left_to_a_person(tmp_path, inputs, instruction):
    old, new = (optional(name) + resource("a", f"var.{name}") for name in ("old", "new"))
    files = {"terragrunt.hcl": f"{UNIT}locals {{\n  all = {{ old = 1 }}\n}}\ninputs = {inputs}\n"}
    found = mended(tmp_path, old, new, files)
    assert (found.by_hand, found.files) == ([instruction], files)


def test_a_dropped_input_stays_in_an_included_file_as_other_modules_may_take_it(tmp_path):
    including = 'include {\n  path = "common.hcl"\n}\n'
    files = {"terragrunt.hcl": f"{including}{UNIT}inputs = {{ a = 1 }}\n", "common.hcl": "inputs = { a = 2 }\n"}
    found = mended(tmp_path, optional("a"), resource("a", "1"), files)
    assert found.files == files | {"terragrunt.hcl": f"{including}{UNIT}inputs = {{}}\n"}
