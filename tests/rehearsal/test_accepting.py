"""What an [[accept]] entry covers, and the entries that a report gives to paste."""

import pytest

from tests.support.comparing import CALL, compared
from tests.support.files import world_in, write_files
from tests.support.upgrading import apply
from tfwrap.facts.acceptances import read_acceptances
from tfwrap.objects.address import spell_key
from tfwrap.rehearsal.accepting import can_be_accepted, entries_to_paste, split_accepted
from tfwrap.rehearsal.differences import Difference


def read(folder, text):
    write_files(folder, {".tfwrap.toml": text})
    return read_acceptances(world_in(folder), str(folder))


def entry(address, what):
    return f'[[accept]]\nmove = "m"\nup_to = "1"\nreason = "r"\naddress = \'{address}\'\n{what}\n'


def difference(address="a.b[0]", new="update", attributes=("x",), old="no change"):
    return Difference(address, old, new, attributes)


X = 'attributes = ["x"]'


@pytest.mark.parametrize(
    ("address", "what", "found", "is_accepted"),
    [
        ("a.b[0]", X, difference(), True),
        ("a.b[*]", X, difference('a.b["k"]'), True),
        ("module.m[*].a.b", X, difference("module.m[3].a.b"), True),
        ("a.b[*]", X, difference("a.b"), False),
        ("a.b", X, difference(), False),
        ("a.b[1]", X, difference(), False),
        ('a.b["[*]"]', X, difference('a.b["k"]'), False),
        ("a.b[0]", X, difference(attributes=("y",)), False),
        ("a.b[0]", X, difference(attributes=()), False),
        ("a.b[0]", X, difference(new="replace"), False),
        ("a.b[0]", X, difference(new="update, import"), False),
        ("a.b[0]", X, difference(old="create", new="create"), True),
        ("a.b[0]", X, difference(old="replace", new="no change"), True),
        ("a.b[0]", 'action = "replace"', difference(new="replace, creating first"), True),
        ("a.b[0]", 'action = "replace"', difference(new="destroy"), False),
        ("a.b[0]", 'action = "replace"', difference(), False),
        ("a.b[0]", 'action = "destroy"', difference("a.b[0] (deposed 1f)", "destroy"), False),
        ("a.b[*]", 'action = "create"', difference(new="create"), True),
        ("output.o", "", difference("output.o", attributes=("value",)), True),
        ("output.o", "", difference("output.o", "destroy", ()), False),
    ],
)
def test_what_an_entry_accepts(tmp_path, address, what, found, is_accepted):
    expected = ((), (found,)) if is_accepted else ((found,), ())
    assert split_accepted([found], read(tmp_path, entry(address, what))) == expected


MODULE = """
resource "terraform_data" "source" {
  triggers_replace = 1
}
resource "terraform_data" "a" {
  input = "one"
}
resource "random_password" "b" {
  length = 8
}
resource "null_resource" "c" {
  triggers = { id = terraform_data.source.id }
}
"""


def test_computed_values_go_with_an_accepted_update_and_all_else_is_still_judged(box):
    box.write({"main.tf": CALL, "m/main.tf": MODULE})
    apply(box, "1.9.8")
    new = MODULE.replace("one", "two").replace("= 1", "= 2").replace("= 8", "= 9")
    found = compared(box, "1.9.8", {"m/main.tf": new}).differences
    text = entry("module.m.terraform_data.a", 'attributes = ["input"]')
    text += entry("module.m.terraform_data.source", 'action = "replace"')
    text += entry("module.m.random_password.b", 'attributes = ["length"]')
    remaining, accepted = split_accepted(found, read(box.root, text))
    assert [each.address for each in accepted] == ["module.m.terraform_data.source", "module.m.terraform_data.a"]
    assert [(each.address, each.attributes) for each in remaining] == [
        ("module.m.null_resource.c", ("triggers",)),
        ("module.m.random_password.b", ("length",)),
    ]


def test_an_object_may_be_partly_accepted_and_entries_add_up(tmp_path):
    found = difference(attributes=("x", "y", "z"))
    entries = read(tmp_path, entry("a.b[*]", X) + entry("a.b[0]", 'attributes = ["z"]'))
    assert split_accepted([found], entries) == ((difference(attributes=("y",)),), (difference(attributes=("x", "z")),))


def test_pasted_entries_read_back_and_accept_exactly_those_differences(tmp_path):
    keys = ["it's", '"]\n[[accept]]', "\\ ${x} é \x1b \U0001f600", "[*]", "```"]
    found = [difference(f"a.gone{spell_key(key)}", "destroy", ()) for key in keys]
    found += [difference(f'module.m["k"].a.b[{number}]') for number in range(3)]
    found += [difference("a.c[0]", attributes=("x", "y")), difference("output.o", attributes=("value",))]
    found += [difference(f"a.new[{number}]", "create", ()) for number in range(2)]
    move = 'a "move"\n\x7f'
    beyond = [difference("the conditions of check.c", "fail", ()), difference("a.d", "no change", (), "create")]
    entries = read(tmp_path, entries_to_paste(found + beyond, move, "v2"))
    assert {(each.move, each.up_to) for each in entries} == {(move, "v2")}
    assert [str(each.address) for each in entries[5:]] == ['module.m["k"].a.b[*]', "a.c[0]", "output.o", "a.new[*]"]
    others = [
        difference('a.gone["other"]', "destroy", ()),
        difference('module.m["other"].a.b[0]'),
        difference('module.m["k"].a.b[0]', attributes=("y",)),
        difference("a.c[1]"),
    ]
    assert split_accepted(found + beyond + others, entries) == (tuple(beyond + others), tuple(found))
    assert not any(map(can_be_accepted, beyond))
