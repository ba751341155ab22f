"""What a fix may touch, and how the file looks afterwards."""

import json
import random

import pytest

from tests.rules.fixes.running import Project, fix, fixed_text, formatted
from tests.support import binaries
from tests.support.files import write_files
from tfwrap.language.alignment import keep_aligned

NEW = "1.15.5"
ROLE = '"arn:aws:iam::123456789012:role/state"'


def reader(config):
    return f'data "terraform_remote_state" "a" {{\n  backend = "s3"\n  config = {config}\n}}\n'


def legacy_expression(rng, depth=3):
    """Lists and maps of one depth throughout, as those functions need, laid out in many ways."""
    if depth == 0:
        return rng.choice(('"a"', '"b,) # ${1}"', 'upper("c")', '("d")', 'true ? "e" : "f"', '"${"g"}"'))
    is_map = rng.random() < 0.5
    seed = rng.random()
    items = [legacy_expression(random.Random(seed), depth - 1) for _ in range(rng.randint(1, 2))]
    if is_map:
        keys = rng.sample(('"k"', '"a-much-longer-key"', "local.key", 'lower("L")', '("m")'), len(items))
        items = [f"{key}, {item}" for key, item in zip(keys, items, strict=True)]
    name = "map" if is_map else "list"
    if rng.random() < 0.5:
        return f"{name}({', '.join(items)})"
    lines = "".join(f"{item},{rng.choice(('', ' # why, (not)', ' // so'))}\n" for item in items)
    return f"{name}(\n{lines})"


def test_generated_calls_keep_their_values_their_comments_and_their_format(tmp_path):
    rng = random.Random(1)
    members = "".join(f"{'n' * rng.randint(1, 9)}{index} = {legacy_expression(rng)}\n" for index in range(60))
    before = formatted(f'locals {{\nkey = "z"\n}}\noutput "o" {{\nvalue = {{\n{members}}}\n}}\n')
    after = fixed_text(tmp_path / "project", before, NEW)
    assert (after.count("# why"), after.count("// so")) == (before.count("# why"), before.count("// so"))
    assert formatted(after) == after
    project = Project(tmp_path / "project", {})
    expected = project.plan(binaries.real("0.13.7"))
    write_files(project.folder, {"main.tf": after})
    assert project.plan(binaries.real(NEW)) == expected


def test_lining_up_agrees_with_fmt_on_generated_blocks():
    rng = random.Random(2)
    values = ('"a = b"', "1", "[\n1,\n]", "{ a = 1 }", "<<EOT\n x  =  1\nEOT", 'x == "${y("}")}"', "{\nb = 2\n}", "[1]")

    def line(name):
        value = rng.choice(values)
        comment = "" if "EOT" in value else rng.choice(("", "", " # c", " // d = e"))
        return rng.choice(("", "", "", "\n", "# note\n", "/* a\nb = c */\n")) + f"{name} = {value}{comment}\n"

    blocks = ["".join(line(f"{'é' * rng.randint(0, 2)}n{index}") for index in range(6)) for _ in range(150)]
    before = formatted("".join(f"locals {{\n{block}}}\n" for block in blocks))
    renamed = before.replace("n2 ", "n2_renamed ").replace("én4 ", "m ")
    assert formatted(renamed) != renamed
    assert keep_aligned(before.encode(), renamed.encode()).decode() == formatted(renamed)


def test_a_file_that_was_not_formatted_keeps_every_other_byte(tmp_path):
    text = b'# caf\xe9\nlocals {\n\ta   = 1\n\tbb=list( "x" )   # why\n}\n\n\n\noutput "o" {value=local.bb}'
    (change,) = fix(tmp_path, {"main.tf": text}, NEW).changes
    assert change.after == text.replace(b'list( "x" )', b'tolist([ "x" ])')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f'{{ role_arn = {ROLE}, bucket = "b", "session_name" : "s" }}',
            f'{{ assume_role = {{ role_arn = {ROLE}, "session_name" : "s" }}, bucket = "b" }}',
        ),
        (
            f"{{\n    role_arn = {ROLE},\n    assume_role_policy = <<EOT\n{{}}\nEOT\n  }}",
            f"{{\n    assume_role = {{\n      role_arn = {ROLE},\n      policy = <<EOT\n{{}}\nEOT\n    }},\n  }}",
        ),
    ],
)
def test_other_ways_of_writing_an_object(tmp_path, before, after):
    assert fixed_text(tmp_path, reader(before), NEW).split() == reader(after).split()


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"main.tf": 'output "o" { value = list([1]...) }'}, "spreads a list"),
        ({"main.tf.json": json.dumps({"output": {"o": {"value": "${list(1)}"}}})}, "JSON is usually generated"),
        ({"main.tf": reader('{ session_name = "s" }')}, "`role_arn` is not set in the same place"),
        ({"main.tf": reader('{ role_arn = "" }')}, "may be empty"),
        ({"main.tf": reader(f"{{ role_arn = {ROLE}, assume_role = {{}} }}")}, "`assume_role` is set there too"),
        ({"main.tf": reader("{ use_legacy_workflow = true }")}, "more than one way"),
        (
            {
                "main.tf": 'terraform {\n  backend "s3" {\n    session_name = "s"\n  }\n}\n',
                "prod.s3.tfbackend": f"role_arn = {ROLE}\n",
            },
            "split between this place and main.tf",
        ),
        (
            {
                "main.tf": 'terraform {\n  backend "s3" {}\n}\n',
                "terragrunt.hcl": f'remote_state {{\n  backend = "s3"\n  config = {{ role_arn = {ROLE} }}\n}}\n',
            },
            "Terragrunt reads these settings too",
        ),
    ],
)
def test_where_a_fix_would_be_a_guess_it_says_what_to_change(tmp_path, files, reason):
    outcome = fix(tmp_path, files, NEW)
    assert outcome.changes == []
    assert any(reason in left.reason and left.change for left in outcome.roots[0].unfixed), outcome.roots[0]


def test_an_import_that_may_be_a_typo_is_not_removed(tmp_path):
    text = 'import {\n  to = module.typo.terraform_data.a\n  id = "x"\n}\n'
    assert [fixed_text(tmp_path, text, release) for release in ("1.5.7", NEW)] == [text, text]


@pytest.mark.parametrize(
    ("before", "after"),
    [(">= 1.0", ">= 1.4"), ("~> 1.0", "~> 1.4"), ("> 0.13.1", ">= 1.4.0"), ("< 2", ">= 1.4, < 2"), (">=1", ">=1.4")],
)
def test_required_version_keeps_its_form(tmp_path, before, after):
    template = 'terraform {{\n  required_version = "{}"\n}}\nresource "terraform_data" "a" {{}}\n'
    assert fixed_text(tmp_path, template.format(before), NEW) == template.format(after)


def own_rule(tmp_path, trigger, table):
    rule = f'title = "t"\nseverity = "error"\n[affected]\nterraform = [">= 1"]\n[[trigger]]\n{trigger}\n'
    write_files(tmp_path, {"rules/ours.toml": f'{rule}[fix]\ntitle = "Mend it"\n{table}\n'})
    return {"TFWRAP_RULES": str(tmp_path / "rules")}


@pytest.mark.parametrize(
    ("trigger", "table", "after"),
    [
        ('contains = { call = "lookup" }', 'replace = "<1>[<2>]"', '  name = var.m["k"]\n  old  = 1\n'),
        ('argument = "old"', 'rename = { old = "renamed" }', '  name    = lookup(var.m, "k")\n  renamed = 1\n'),
        ('argument = "name"', 'remove = "argument"', "  old = 1\n"),
        (
            'block = "resource"\nlacks = "x"',
            'set = { x = "true" }',
            '  name = lookup(var.m, "k")\n  old  = 1\n  x    = true\n',
        ),
    ],
)
def test_a_rule_of_your_own_can_have_a_fix(tmp_path, trigger, table, after):
    template = 'resource "a" "b" {{\n{}}}\n'
    before = template.format('  name = lookup(var.m, "k")\n  old  = 1\n')
    assert fixed_text(tmp_path, before, NEW, **own_rule(tmp_path, trigger, table)) == template.format(after)


@pytest.mark.parametrize(
    ("template", "reason"),
    [("f(<args>", "would not parse"), ("upper(<this>)", "finds again"), ("[<this>, <this>]", "finds again")],
)
def test_a_fix_that_does_not_parse_or_never_ends_is_dropped_and_the_others_are_kept(tmp_path, template, reason):
    rules = own_rule(tmp_path, 'contains = { call = "upper" }', f'replace = "{template}"')
    text = 'output "a" { value = upper("a") }\noutput "b" { value = list(1) }\n'
    outcome = fix(tmp_path, {"main.tf": text}, NEW, **rules)
    assert outcome.changes[0].after.decode() == text.replace("list(1)", "tolist([1])")
    assert [reason in left.reason for left in outcome.roots[0].unfixed] == [True]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "needs one of replace"),
        ('function = "map_call"', "for built-in rules only"),
        ("rewrite = { '(' = 'a' }", "are not a substitution"),
        ('rename = { a = "b c" }', "must be the name of an argument"),
    ],
)
def test_a_malformed_fix_is_explained(tmp_path, table, message):
    outcome = fix(tmp_path, {"main.tf": ""}, NEW, **own_rule(tmp_path, 'block = "output"', table))
    assert message in outcome.roots[0].error


def test_a_call_in_a_branch_that_is_not_taken_is_fixed_and_a_type_is_not(tmp_path):
    text = 'variable "a" {\n  type    = map(list(string))\n  default = null\n}\n'
    text += 'output "o" { value = var.a == null ? null : map("k", list("v")) }\n'
    expected = text.replace('map("k", list("v"))', 'tomap({ "k" = tolist(["v"]) })')
    assert fixed_text(tmp_path, text, NEW, TFWRAP_VERSION="0.13.7") == expected


def test_a_call_whose_failure_is_caught_is_not_fixed(tmp_path):
    outcome = fix(tmp_path, {"main.tf": 'output "o" { value = try(map("", null), {}) }'}, NEW, TFWRAP_VERSION="0.13.7")
    assert outcome.changes == []
    assert "`try` or `can` hides its failure" in outcome.roots[0].unfixed[0].reason


def test_a_fault_that_only_may_happen_is_not_fixed(tmp_path):
    text = 'variable "on" {}\nvariable "c" {\n  type    = map(string)\n  default = null\n}\n'
    text += 'output "o" { value = var.on ? var.c != null && var.c.enabled : null }\n'
    outcome = fix(tmp_path, {"main.tf": text}, "1.9.8")
    assert outcome.changes == []
    assert [(each.rule, "only may fail" in each.reason) for each in outcome.roots[0].unfixed] == [
        ("short-circuit", True)
    ]


def test_a_call_that_is_not_evaluated_is_left_on_a_release_that_lacks_it_already(box):
    """There the branch has no type, so mending it would turn the other branch's numbers into strings."""
    text = 'output "o" { value = true ? [1] : list("a") }\n'
    box.write({"main.tf": text, ".terraform-version": "1.5.7"})
    box.tfwrap("fix")
    box.tfwrap("fix", "--version", "1.15.5")
    assert (box.project / "main.tf").read_text() == text
    box.write({".terraform-version": "0.13.7"})
    box.tfwrap("fix", "--version", "1.15.5")
    assert 'tolist(["a"])' in (box.project / "main.tf").read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('map("a", length\n("abc"))', 'tomap({ "a" = (length\n("abc")) })'),
        ('map("a", var.\nk)', 'tomap({ "a" = (var.\nk) })'),
        ("var.c != null && var.c.enabled", "var.c != null ? tobool(var.c.enabled) == true : false"),
        ("var.c == null || var.c.enabled", "var.c == null ? true : tobool(var.c.enabled)"),
    ],
)
def test_a_fix_keeps_a_line_break_enclosed_and_a_boolean_a_boolean(tmp_path, before, after):
    text = 'variable "c" {\n  type    = map(string)\n  default = null\n}\noutput "o" {\n  value = %s\n}\n'
    assert fixed_text(tmp_path, text % before, "1.9.8") == text % after
