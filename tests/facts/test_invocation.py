import random
import shlex

import pytest

from tests.support import binaries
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


@pytest.mark.parametrize(
    ("line", "env"),
    [
        ("'' plan", {}),
        ("'' '' plan -no-color", {}),
        ("", {"TF_CLI_ARGS": "plan"}),
        ("''", {"TF_CLI_ARGS_": "plan"}),
        ("-no-color", {"TF_CLI_ARGS": "plan"}),
        ("plan -out -no-color saved", {}),
        ("plan -out -compact-warnings saved", {}),
        ("plan -out -- -out -h", {}),
        ("plan", {"TF_CLI_ARGS_plan": "-no-color; -help"}),
        ("plan", {"TF_CLI_ARGS": "-no-color | -version"}),
        ("plan -out -h", {}),
        ("plan -out -v", {}),
        ("-- plan", {}),
        ("'plan '", {}),
        ("plan ''", {}),
    ],
)
def test_a_command_is_taken_for_a_plan_just_when_the_binary_plans(box, line, env):
    box.write({"main.tf": ""})
    planned = "No changes" in box.run(binaries.real("1.9.8"), *shlex.split(line), env=env, status=None).stdout
    invocation = read(line, **env)
    assert (invocation.subcommand == "plan" and not invocation.operands) == planned


def test_a_variable_may_supply_the_second_word_of_a_subcommand():
    assert read("state a.b", TF_CLI_ARGS_state="rm").subcommand == "state rm"


def test_what_the_binary_drops_from_a_variable_is_not_said_to_be_left_out(box):
    box.have("1.9.8")
    resources = 'variable "u" {}\nresource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\n'
    box.write({".terraform-version": "1.9.8", "main.tf": resources})
    env = {"TF_CLI_ARGS_plan": "-var=u=http://x/?a=1&b=2 -exclude=terraform_data.b"}
    planned = box.terraform("plan", "-no-color", env=env)
    assert "2 to add" in planned.stdout
    assert planned.stderr == (
        "tfwrap: warning: terraform ignores all that follows the unquoted & in TF_CLI_ARGS_plan; quote it\n"
    )
