"""When the shim asks for a state that is not a plain local file, and what it does without one."""

import signal
import time

import pytest

from tests.addresses.conftest import Project
from tests.support.backends import PgBackend

KEPT = 'resource "terraform_data" "kept" {\n  for_each = toset(["a"])\n}\n'
ORPHAN = 'resource "terraform_data" "orphan" {\n  input = "the-secret"\n}\n'
ENCRYPTED = """variable "phrase" {}
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.phrase
      iterations = 200000
    }
    method "aes_gcm" "it" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.it }
  }
}
"""


@pytest.fixture
def orphaned(remote):
    remote.apply({"main.tf": KEPT + ORPHAN})
    remote.box.write({"main.tf": KEPT})
    return remote


@pytest.mark.parametrize(
    ("flags", "pulls"),
    [
        (["-target=terraform_data.kept", '-replace=terraform_data.kept["a"]'], 0),
        (["-target=terraform_data.kept[a]"], 0),
        (["-target=terraform_data.kept,terraform_data.kept[a]"], 0),
        (["-target=terraform_data.orphan", "-target=terraform_data.k*", "-replace=terraform_data.kept.a"], 1),
        (["-exclude=terraform_data.orphan", "-replace=terraform_data.k*"], 1),
    ],
)
def test_it_asks_once_or_not_at_all(orphaned, flags, pulls):
    backend = orphaned.backend

    def reads_by(action, *args):
        backend.requests.clear()
        action(*args)
        assert backend.writes == 0
        return backend.reads, backend.locks

    (pull, _), (plan, locks) = reads_by(orphaned.bare, "state", "pull"), reads_by(orphaned.bare, "plan")
    assert reads_by(orphaned.run, "plan", *flags) == (plan + pulls * pull, locks)


def test_a_warm_answer_never_rests_on_it_and_nothing_of_it_is_kept(orphaned):
    box = orphaned.box
    logs = {"TF_LOG": "trace", "TF_LOG_PATH": box.root / "log"}
    assert box.warm_up("terraform", "state", "list", "terraform_data.orphan").stdout == "terraform_data.orphan\n"
    orphaned.stopped("plan", "-target=terraform_data.typo", env=logs)
    assert not [
        path
        for path in box.root.rglob("*")
        if path.is_file() and path.stat().st_size < 2**20 and b"the-secret" in path.read_bytes()
    ]
    assert not (box.root / "log").exists()
    orphaned.bare("state", "rm", "terraform_data.orphan")
    orphaned.stopped("state", "list", "terraform_data.orphan")


def test_a_slow_backend_gives_a_warning_and_the_command_runs(orphaned):
    orphaned.backend.slow = 1
    result = orphaned.run("plan", "-target=terraform_data.orphan", env={"TFWRAP_STATE_TIMEOUT": 5})
    assert "warning" in result.stderr and "did not answer in time" in result.stderr
    assert "1 to destroy" in result.stdout


@pytest.mark.parametrize(("trouble", "said"), [("credentials", "requires auth"), ("init", "init")])
def test_without_the_state_a_valid_address_runs_and_nothing_is_guessed(orphaned, trouble, said):
    if trouble == "credentials":
        orphaned.backend.password = "other"
    else:
        (orphaned.box.project / ".terraform/terraform.tfstate").unlink()
    result = orphaned.run("plan", "-target=terraform_data.orphan", status=1)
    warning = result.stderr.splitlines()[0]
    assert warning.startswith("tfwrap: warning:") and said in warning
    assert "was not run" not in result.stderr
    for flag in ("-target=terraform_data.kept.a", "-target=terraform_data.*", "-exclude=terraform_data.kept"):
        assert "the state could not be read" in orphaned.stopped("plan", flag).stderr


def test_the_commands_own_input_is_left_for_it(orphaned):
    orphaned.run("apply", "-target=terraform_data.orphan", input="yes\n")
    assert orphaned.objects() == {'terraform_data.kept["a"]'}


def test_chdir_a_data_directory_and_arguments_from_variables_reach_the_right_state(orphaned):
    box = orphaned.box
    (box.project / ".terraform").rename(box.project / "data")
    options = {"cwd": box.project.parent, "env": {"TF_DATA_DIR": "data", "TF_CLI_ARGS": "-refresh=false"}}
    assert orphaned.run("-chdir=project", "plan", "-target=terraform_data.orphan", **options).stderr == ""
    orphaned.stopped("-chdir=project", "plan", "-target=terraform_data.typo", **options)


def test_targets_lists_a_remote_state_or_says_that_it_could_not(orphaned):
    assert orphaned.box.tfwrap("targets", "terraform_data.o*").stdout == "terraform_data.orphan\n"
    orphaned.backend.password = "other"
    result = orphaned.box.tfwrap("targets")
    assert "orphan" not in result.stdout and "only the configuration was searched" in result.stderr


def test_each_workspace_of_a_database_has_its_own_orphans(box):
    with PgBackend() as database:
        project = Project(box, database)
        project.apply({"main.tf": KEPT})
        project.bare("workspace", "new", "other")
        project.apply({"main.tf": KEPT + ORPHAN})
        box.write({"main.tf": KEPT})
        project.stopped("plan", "-target=terraform_data.orphan", env={"TF_WORKSPACE": "default"})
        assert project.planned("-destroy", "-exclude=terraform_data.kept") == {"terraform_data.orphan"}
        assert project.run("apply", "-auto-approve", "-target=terraform_data.orphan").stderr == ""
        project.stopped("apply", "-auto-approve", "-target=terraform_data.orphan")
        database.stop()
        assert "tfwrap: warning:" in project.run("plan", "-target=terraform_data.orphan", status=1).stderr


def test_an_encrypted_state_is_read_with_the_commands_variables(local):
    local.use("tofu 1.11.5")
    phrase = "-var=phrase=a passphrase that is long enough"
    local.box.write({"main.tf": ENCRYPTED + ORPHAN})
    local.bare("apply", "-auto-approve", phrase)
    local.box.write({"main.tf": ENCRYPTED})
    assert local.run("plan", phrase, "-target=terraform_data.orphan").stderr == ""
    assert "-target=terraform_data.orphan" in local.stopped("plan", phrase, "-target=terraform_data.orphn").stderr
    assert "long enough" not in local.stopped("taint", phrase, "terraform_data.orphn").stderr


def test_the_state_flag_means_nothing_to_a_remote_backend(orphaned):
    orphaned.box.write({"empty.tfstate": ""})
    assert "tfwrap" not in orphaned.run("plan", "-state=empty.tfstate", "-target=terraform_data.orphan").stderr


def test_state_rm_edits_the_named_file_whatever_the_backend(orphaned):
    pulled = orphaned.bare("state", "pull")
    orphaned.box.write({"copy": pulled.replace('"orphan"', '"other"')})
    orphaned.stopped("state", "rm", "-state=copy", "terraform_data.orphan")
    assert "Removed terraform_data.other" in orphaned.run("state", "rm", "-state=copy", "terraform_data.o*").stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_question_too(orphaned, number):
    backend = orphaned.backend
    backend.requests.clear()
    backend.slow = True
    env = {"TFWRAP_STATE_TIMEOUT": 600}
    with orphaned.box.start("terraform", "plan", "-target=terraform_data.orphan", env=env) as shim:
        while not backend.requests and shim.poll() is None:
            time.sleep(0.02)
        shim.send_signal(number)
    assert shim.returncode in (-number, 128 + number)
    assert backend.abandoned.wait(120)


def test_excluding_an_unknown_key_from_destroy_needs_it_in_the_state(remote):
    keyed = 'resource "terraform_data" "u" {\n  for_each = fileset(".", "main.*")\n}\n'
    remote.apply({"main.tf": KEPT + keyed})
    result = remote.stopped("destroy", "-auto-approve", '-exclude=terraform_data.u["main.ft"]')
    assert """-exclude='terraform_data.u["main.tf"]'""" in result.stderr
    assert remote.planned("-destroy", '-exclude=terraform_data.u["main.tf"]') == {'terraform_data.kept["a"]'}
