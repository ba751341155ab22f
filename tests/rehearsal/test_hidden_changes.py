"""A value that no plan knows is a doubt only if the code that sets it has changed."""

import pytest

from tests.support.comparing import compared
from tests.support.upgrading import apply
from tfwrap.rehearsal.comparison import HiddenChange

ROOT = 'module "m" {\n  source = "./m"\n  id = timestamp()\n}\n'
HEREDOC = '<<-EOT\n    allow WORD to ${var.id}\n    %{ if var.id != "" }yes%{ endif }\n  EOT'


def allow(word):
    return f'jsonencode({{ who = var.id, allow = "{word}" }})'


def remote(word):
    return f'backend = "local"\n  config = {{ path = "${{var.id}}.{word}" }}'


# For each resource: its input and the other code that it needs, before and after.
CHANGED = {
    "direct": (allow("read"), "", allow("*"), ""),
    "now_known": (allow("read"), "", '"*"', ""),
    "local": ("local.a", f"locals {{ a = {allow('read')} }}", "local.a", f"locals {{ a = {allow('*')} }}"),
    "default": (
        '"${var.id}${var.b}"',
        'variable "b" { default = "read" }',
        '"${var.id}${var.b}"',
        'variable "b" { default = "*" }',
    ),
    "optional": (
        '"${var.id}${var.c.x}"',
        'variable "c" {\n type = object({ x = optional(string, "read") })\n default = {}\n}',
        '"${var.id}${var.c.x}"',
        'variable "c" {\n type = object({ x = optional(string, "*") })\n default = {}\n}',
    ),
    "output": ("module.inner[0].changed", "", "module.inner[0].changed", ""),
    "template": ('templatefile("${path.module}/changed.tpl", { id = var.id })', "") * 2,
    "chosen_template": ('templatefile("${path.module}/each/${terraform.workspace}.tpl", { id = var.id })', "") * 2,
    "heredoc": (HEREDOC.replace("WORD", "read"), "", HEREDOC.replace("WORD", "*"), ""),
    "directive": (HEREDOC, "", HEREDOC.replace("yes", "no"), ""),
    "data_source": (
        "data.terraform_remote_state.d.outputs",
        f'data "terraform_remote_state" "d" {{\n  {remote("a")}\n}}',
        "data.terraform_remote_state.d.outputs",
        f'data "terraform_remote_state" "d" {{\n  {remote("b")}\n}}',
    ),
    "each": (
        f"each.value\n  for_each = {{ k = {allow('read')} }}",
        "",
        f"each.value\n  for_each = {{ k = {allow('*')} }}",
        "",
    ),
    "unsteady": ('"${plantimestamp()} read"', "", '"${plantimestamp()} *"', ""),
}
UNCHANGED = {
    "same": (allow("read"), "", allow("read"), ""),
    "layout": (allow("read"), "", 'jsonencode({\n  "allow" : "read" # why\n  who = ("${var.id}")\n})', ""),
    "extracted": (allow("read"), "", "local.e", f"locals {{ e = {allow('read')} }}"),
    "margin": (
        HEREDOC,
        "",
        HEREDOC.replace("\n  ", "\n      ").replace("EOT", "TEXT").replace("${var.id}", "${ var.id }"),
        "",
    ),
    "new_switch": ("var.id", "", 'var.on ? "x" : var.id', 'variable "on" { default = false }'),
    "sibling": (
        "local.f.a",
        "locals { f = { a = var.id, b = 1 } }",
        "local.f.a",
        "locals { f = { a = var.id, b = 2 } }",
    ),
    "other_output": ("module.inner[0].same", "") * 2,
    "other_template": ('templatefile("${path.module}/same.tpl", { id = var.id })', "") * 2,
    "renamed_resource": (
        "terraform_data.old.id",
        'resource "terraform_data" "old" {}',
        "terraform_data.new.id",
        'resource "terraform_data" "new" {}\nmoved {\n from = terraform_data.old\n to = terraform_data.new\n}',
    ),
}


def module(side, word):
    main = 'variable "id" {}\nmodule "inner" {\n  source = "./inner"\n  count = 1\n  id = var.id\n}\n'
    for name, case in (CHANGED | UNCHANGED).items():
        value, more = case[side * 2 : side * 2 + 2]
        main += f'resource "terraform_data" "{name}" {{\n  input = {value}\n}}\n{more}\n'
    inner = f'variable "id" {{}}\noutput "same" {{ value = var.id }}\noutput "changed" {{ value = {allow(word)} }}\n'
    templates = {"m/changed.tpl": "${id}" + word, "m/each/default.tpl": "${id}" + word, "m/same.tpl": "${id}"}
    return {"m/main.tf": main, "m/inner/main.tf": inner, "m/README.md": word} | templates


@pytest.mark.parametrize("release", ["1.9.8", "tofu 1.11.5"])
def test_the_value_is_followed_to_the_code_that_changed(box, release):
    box.write({"main.tf": ROOT} | module(0, "read"))
    found = compared(box, release, module(1, "*"))
    assert (found.failure, found.no_plan, found.differences) == (None, None, ())
    (doubt,) = found.doubts
    names = {each.address.split(".")[-1].removesuffix('["k"]'): each.attributes for each in doubt.differences}
    assert names == dict.fromkeys(CHANGED, ("input",))
    assert set(UNCHANGED) < {each.address.split(".")[-1] for each in found.unknown}


def test_an_output_that_no_plan_knows_is_followed_too_and_a_new_release_alone_raises_nothing(box):
    output = 'variable "id" {{}}\noutput "o" {{ value = {} }}\n'
    box.write({"main.tf": ROOT + 'output "o" { value = module.m.o }\n', "m/main.tf": output.format(allow("read"))})
    apply(box, "1.9.8")
    (doubt,) = compared(box, "1.9.8", {"m/main.tf": output.format(allow("*"))}).doubts
    assert isinstance(doubt, HiddenChange)
    assert str(doubt).startswith("the move changes the code that sets output.o (value), and no plan can show")
    assert compared(box, "1.9.8", {".terraform-version": "1.10.3"}, to="1.10.3").doubts == ()


def test_a_chain_of_locals_too_long_to_follow_is_a_doubt(box):
    chain = "".join(f"  l{n} = [local.l{n + 1}][0]\n" for n in range(400))
    main = 'variable "id" {}\nresource "terraform_data" "a" { input = local.l0 }\n'
    main += f"locals {{\n{chain}  l400 = END\n}}\n"
    box.write({"main.tf": ROOT, "m/main.tf": main.replace("END", allow("read"))})
    assert len(compared(box, "1.9.8", {"m/main.tf": main.replace("END", allow("*"))}).doubts) == 1
