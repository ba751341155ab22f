import random
import shlex

import pytest

from tests.support.files import world_in
from tfwrap.addresses.command_line import edited
from tfwrap.facts.invocation import read_invocation


def read(line, folder="/", **env):
    return read_invocation(shlex.split(line), world_in(folder, env))


@pytest.mark.parametrize(
    ("line", "targets"),
    [
        ("plan -target=a -target b --target=c --target d", ["a", "b", "c", "d"]),
        ("plan -var 'x=-target=a'", []),
        ("plan -var -target=a", []),
        ("plan -out -target=a -lock=false -target=b", ["b"]),
        ("plan -- -target=a", []),
        ("apply saved -target=a", []),
    ],
)
def test_only_real_flags_are_flags(line, targets):
    assert read(line).values("target") == targets


@pytest.mark.parametrize(
    ("line", "operation"),
    [
        ("apply -destroy", "destroy"),
        ("apply -destroy=false", "apply"),
        ("plan -destroy", "plan-destroy"),
        ("plan -refresh-only=1", "refresh"),
        ("state rm a.b", "state"),
        ("plan -help", ""),
        ("-help plan", ""),
        ("plan -v", "version"),
        ("", ""),
    ],
)
def test_operation(line, operation):
    assert read(line).operation == operation


def test_variables_come_before_the_command_line_and_the_subcommands_own_first():
    env = {"TF_CLI_ARGS": "-var a=1", "TF_CLI_ARGS_plan": "-var 'b=x y'", "TF_CLI_ARGS_apply": "-var c=1"}
    assert read("plan -var d=1", **env).values("var") == ["b=x y", "a=1", "d=1"]
    assert read("state mv a b", TF_CLI_ARGS_state_mv="-lock=false").values("lock") == ["false"]


def test_chdir_is_resolved(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    assert read("-chdir=link plan", tmp_path).directory == str((tmp_path / "real").resolve())


def test_fuzzed_arguments_are_read_and_come_back_unchanged():
    rng = random.Random(2)
    pieces = ["-", "--", "target", "var", "=", "plan", "state", "'", '"', "\\", " ", "a", "-chdir=", "\udcff", "\n"]

    def word():
        return "".join(rng.choices(pieces, k=rng.randint(0, 4)))

    for _ in range(3000):
        args = [rng.choice(("plan", word()))] + [word() for _ in range(rng.randint(0, 5))]
        words = [word() + "x" for _ in range(rng.randint(0, 3))]
        env = {"TF_CLI_ARGS": rng.choice((word(), shlex.join(f"-var={each}" for each in words)))}
        invocation = read_invocation(args, world_in("/", env))
        if args[0] == "plan" and env["TF_CLI_ARGS"].lstrip("'").startswith("-var=") and words:
            assert invocation.values("var")[: len(words)] == words
        assert edited(args, dict(env), {}) == list(range(len(args)))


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
