"""The spellings and flags of the newest releases."""

import shlex

import pytest

from tfwrap.base.world import World
from tfwrap.facts.invocation import read_invocation


def read(line, folder="/"):
    return read_invocation(shlex.split(line), World({}, str(folder)))


def operands(line):
    return [word.text for word in read(line).operands]


@pytest.mark.parametrize("spelling", ["-chdir=plan", "--chdir=plan", "-chdir plan", "--chdir plan"])
def test_every_spelling_of_chdir_chooses_the_directory(spelling, tmp_path):
    (tmp_path / "plan").mkdir()
    invocation = read(f"{spelling} apply -target=a.b saved", tmp_path)
    assert invocation.directory == str((tmp_path / "plan").resolve())
    assert invocation.subcommand == "apply"
    assert invocation.chdir_words == tuple(spelling.split())
    assert invocation.args_without_chdir == ("apply", "-target=a.b", "saved")
    (saved,) = invocation.operands
    assert invocation.args[saved.start] == "saved"


def test_chdir_after_the_subcommand_is_not_the_global_option():
    invocation = read("plan -var -chdir=elsewhere")
    assert invocation.directory == "/"
    assert invocation.args_without_chdir == invocation.args


def test_chdir_with_no_directory_leaves_no_subcommand():
    assert read("-chdir").subcommand == ""


def test_the_folder_of_policies_does_not_hide_a_saved_plan():
    assert operands("apply -policies rules saved") == ["saved"]
    assert read("apply -policies rules saved").values("policies") == ["rules"]


@pytest.mark.parametrize("switch", ["config", "state"])
def test_what_show_prints_is_chosen_by_a_switch(switch):
    invocation = read(f"show -{switch} -json")
    assert invocation.enabled(switch)
    assert invocation.enabled("json")
    assert invocation.values(switch) == []


def test_the_same_names_take_a_value_elsewhere():
    assert read("import -config here -state there a.b id").values("config") == ["here"]
    assert operands("import -config here -state there a.b id") == ["a.b", "id"]
    assert read("console -plan -scope module.a").values("scope") == ["module.a"]


def test_the_last_setting_of_a_switch_wins():
    assert read("init -backend=0").disabled("backend")
    assert not read("init -backend=false -backend").disabled("backend")
    assert not read("init").disabled("backend")
