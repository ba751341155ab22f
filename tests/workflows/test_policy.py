"""Policy, which nothing waives."""

import pytest

from tests.support.files import commit_all, world_in, write_files
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.project.policy import objections_to_plan
from tfwrap.project.session import Root, Session

HEAD = 'title = "not here"\nseverity = "error"\n'
BAN = f'{HEAD}kind = "release"\n[affected]\nterraform = ["1.9.8"]\n'
NO_EXEC = f'{HEAD}commands = ["plan", "apply"]\n[affected]\nterraform = [">= 1.0"]\n'
NO_EXEC += '[[trigger]]\nblock = "resource/provisioner.local-exec"\n'
EXEC = 'resource "terraform_data" "a" {\n  provisioner "local-exec" {\n    command = "touch ran"\n  }\n}\n'
APPLY = ("apply", "-auto-approve")


@pytest.fixture
def box(box):
    box.have("1.9.6", "1.9.8")
    box.write({".terraform-version": "1.9.8", "main.tf": EXEC})
    return box


def impose(box, **rules):
    write_files(box.root / "policy", {f"{name.replace('_', '-')}.toml": text for name, text in rules.items()})
    write_files(box.store, {"config.toml": f'policy = "{box.root}/policy"\n'})


@pytest.mark.parametrize(
    ("files", "args", "env"),
    [
        ({}, ["-json"], {}),
        ({}, ["-target=terraform_data.a"], {}),
        ({".tfwrap.toml": 'ignore = ["no-exec"]'}, [], {}),
        ({".tfwrap.toml": 'checks = "off"'}, [], {}),
        ({".tfwrap.toml": 'checks = "warn"\npolicy = []'}, [], {}),
        ({"main.tf": f"# tfwrap:ignore no-exec\n{EXEC}"}, [], {}),
        ({".tfwrap.toml": 'rules = "mine"', "mine/no-exec.toml": BAN.replace("1.9.8", "0.1.0")}, [], {}),
        ({".tfwrap.toml": 'rules = "missing"'}, [], {}),
        ({"main.tf": EXEC + f"locals {{\n{'a {' * 120}{'}' * 120}\n}}\n"}, [], {}),
        ({}, [], {"TFWRAP_CHECKS": "off", "TFWRAP_IGNORE": "no-exec"}),
    ],
)
def test_nothing_gets_round_a_policy(box, files, args, env):
    impose(box, no_exec=NO_EXEC)
    box.write(files)
    stopped = box.terraform(*APPLY, *args, env=env, status=1)
    assert (stopped.stdout, (box.project / "ran").exists()) == ("", False)
    assert "No setting overrides a policy" in stopped.stderr
    assert "TFWRAP_IGNORE" not in stopped.stderr
    assert box.tfwrap("check", env=env, status=None).returncode


def test_a_plan_that_was_saved_before_the_policy_is_checked_when_it_is_applied(box):
    box.terraform("plan", "-out=saved")
    impose(box, no_exec=NO_EXEC)
    assert "error[no-exec]" in box.terraform("apply", "saved", status=1).stderr


def test_a_policy_that_is_imposed_after_a_warm_call_holds_at_once(box):
    impose(box, other=BAN.replace("1.9.8", "0.1.0"))
    box.warm_up("terraform", "plan")
    impose(box, banned=BAN)
    box.terraform("plan", status=1)


def test_a_first_choice_avoids_a_banned_release_even_with_checks_off(box):
    impose(box, banned=BAN)
    box.write({".terraform-version": "1.9", ".tfwrap.toml": 'checks = "off"'})
    assert box.running() == "1.9.6"


@pytest.mark.parametrize("fault", ["missing", "empty", "broken"])
def test_a_policy_that_cannot_be_read_stops_guarded_commands_only(box, fault):
    folder = box.root / "policy"
    if fault != "missing":
        write_files(folder, {"README.md": ""} | ({"good.toml": NO_EXEC, "bad.toml": "x"} if fault == "broken" else {}))
    box.write({"main.tf": "", ".tfwrap.toml": 'checks = "off"'})
    env = {"TFWRAP_POLICY": folder}
    assert "the policy cannot be read" in box.terraform("validate", "-json", env=env, status=1).stderr
    assert "the policy cannot be read" in box.tfwrap("check", env=env, status=1).stdout
    assert "the policy cannot be read" in box.tfwrap("doctor", env=env, status=1).stdout
    box.terraform("output", env=env)


def test_one_broken_rule_of_your_own_leaves_the_others_on_and_those_stop_json_commands(box):
    box.write({".tfwrap.toml": 'rules = "mine"', "mine/a-broken.toml": "title =", "mine/banned.toml": BAN})
    stopped = box.terraform(*APPLY, "-json", status=1)
    assert "a-broken.toml" in stopped.stderr
    assert "error[banned]" in stopped.stderr
    assert stopped.stdout == ""


def test_your_rule_still_holds_when_the_catalogue_gains_one_of_its_name(box):
    box.write({".tfwrap.toml": 'rules = "mine"', "mine/yaml-number.toml": BAN})
    stopped = box.terraform("plan", status=1).stderr
    assert "error[yaml-number]: not here" in stopped
    assert "rename yours" in stopped


@pytest.mark.parametrize("spelling", ["upper", r"upp\u0065r", r"\u0075pper", r"upper\u0020"])
@pytest.mark.parametrize("trigger", ['call = "upper"', 'block = "output"\ncontains = { call = "upper" }'])
def test_an_escape_in_json_does_not_hide_a_function(box, spelling, trigger):
    impose(box, no_upper=f'{HEAD}[affected]\nterraform = [">= 1.0"]\n[[trigger]]\n{trigger}\n')
    box.write({"main.tf": "", "main.tf.json": f'{{"output": {{"a": {{"value": "${{{spelling}(1)}}"}}}}}}'})
    assert "no-upper" in box.terraform("validate", status=1).stderr


def test_a_policy_with_a_key_that_would_be_ignored_stops_commands_and_says_which_key(box):
    impose(box, no_exec=NO_EXEC + "contains = {}\nanywhere = {}\n")
    assert "'anywhere' would be ignored beside 'contains'" in box.terraform(*APPLY, status=1).stderr
    assert "'anywhere' would be ignored beside 'contains'" in box.tfwrap("rules", status=None).stderr
    assert not (box.project / "ran").exists()


BAN_RANDOM = f'{HEAD}kind = "release"\n[affected.providers]\n"hashicorp/random" = ["= 3.8.1"]\n'
PET = 'terraform {\n  required_providers {\n    random = "~> 3.0"\n  }\n}\nresource "random_pet" "a" {}\n'


def test_a_ban_on_a_providers_version_holds_for_the_lock_and_for_a_saved_plan(box):
    box.write({"main.tf": PET, ".tfwrap.toml": 'checks = "off"'})
    box.terraform("init")
    box.terraform("plan", "-out=saved")
    impose(box, old_random=BAN_RANDOM)
    stopped = box.terraform(*APPLY, status=1).stderr
    assert "provider: hashicorp/random 3.8.1, from .terraform.lock.hcl" in stopped
    assert "run `tfwrap upgrade --provider hashicorp/random --to 3.9.0 --no-rehearse`" in stopped
    lock = box.project / ".terraform.lock.hcl"
    lock.write_text(lock.read_text().replace("3.8.1", "3.9.0"))
    assert "hashicorp/random 3.8.1, from the saved plan" in box.terraform("apply", "saved", status=1).stderr


def test_a_policy_on_a_provider_that_is_not_locked_stops_apply_and_not_init(box):
    impose(box, old_random=BAN_RANDOM.replace("3.8.1", "3.1.0"))
    box.terraform("plan")  # this root has no such provider
    box.write({"main.tf": PET})
    assert "version not known yet: hashicorp/random" in box.tfwrap("check").stdout
    assert "whose version is not known: .terraform.lock.hcl does not have it" in box.terraform(*APPLY, status=1).stderr
    box.terraform("init")
    box.terraform(*APPLY)


def test_a_policy_on_a_module_stops_a_banned_tag_and_a_branch_that_hides_the_version(box):
    commit_all(write_files(box.root / "network", {"main.tf": ""}), "v1.0.0")
    source = f"git::file://{box.root}/network"
    impose(box, old_network=f'{HEAD}kind = "release"\ncommands = ["apply"]\n[affected.modules]\n"{source}" = ["< 2"]\n')
    for query, reason in (("?ref=v1.0.0", "--module network --to 2.0.0"), ("", "names no version tag")):
        box.write({"main.tf": f'module "network" {{\n  source = "{source}{query}"\n}}\n'})
        box.terraform("init")
        assert reason in box.terraform(*APPLY, status=1).stderr


EVERYWHERE = f'{HEAD}commands = ["plan", "apply", "test", "import"]\n[affected]\nterraform = [">= 0.12"]\n'
EVERYWHERE += 'opentofu = [">= 1.6"]\n[[trigger]]\nblock = "resource/provisioner.local-exec"\n'


def call_of(source):
    return f'module "m" {{\n  source = {source}\n}}\n'


def assert_stopped(box, *command, saying="error[no-exec]", **options):
    stopped = box.run(*command, status=1, **options)
    assert saying in stopped.stderr
    assert "No setting overrides a policy" in stopped.stderr
    assert not (box.project / "ran").exists()


@pytest.mark.parametrize("subdirectory", ["//m/", "//", "//./m"])
def test_no_spelling_of_a_source_hides_its_module(box, subdirectory):
    impose(box, no_exec=NO_EXEC)
    repository = commit_all(write_files(box.root / "package", {"main.tf": EXEC, "m/main.tf": EXEC}), tag="v1")
    box.write({"main.tf": call_of(f'"git::file://{repository}{subdirectory}?ref=v1"')})
    assert_stopped(box, "terraform", *APPLY, saying="module.m is not installed; run `terraform init`")
    box.tfwrap("check", status=1)
    box.terraform("init")
    assert_stopped(box, "terraform", *APPLY)
    assert [each["rule"] for each in box.findings(status=1) if each["severity"] == "error"] == ["no-exec"]
    assert "not installed" not in box.tfwrap("check", status=1).stdout


@pytest.mark.parametrize(
    ("release", "declared", "source"),
    [
        ("terraform 1.15.5", 'variable "s" {\n  const = true\n  default = "./m"\n}\n', "var.s"),
        ("tofu 1.11.5", 'locals {\n  s = "./m"\n}\n', "local.s"),
    ],
)
def test_a_computed_source_does_not_hide_its_module(box, release, declared, source):
    impose(box, no_exec=EVERYWHERE)
    command, version = release.split()
    box.have(release)
    box.write({"main.tf": declared + call_of(source), "m/main.tf": EXEC})
    box.run(command, "init", env={"TFWRAP_VERSION": version})
    assert_stopped(box, command, *APPLY, env={"TFWRAP_VERSION": version})


@pytest.mark.parametrize("folder", ["", "tests/"])
def test_the_module_of_a_test_is_held_to_the_policy(box, folder):
    impose(box, no_exec=EVERYWHERE)
    repository = commit_all(write_files(box.root / "package", {"main.tf": EXEC}), tag="v1")
    run = 'run "setup" {\n  module {\n    source = "./setup"\n  }\n}\n'
    box.write({"main.tf": "", "setup/main.tf": call_of(f'"git::file://{repository}"')})
    box.write({f"{folder}a.tftest.hcl": run, f"{folder}b.tftest.hcl": 'run "clean" {}\n'})
    assert_stopped(box, "terraform", "test", saying="module.m is not installed")
    box.terraform("init")
    assert_stopped(box, "terraform", "test")
    assert_stopped(box, "terraform", "test", f"-filter={folder}a.tftest.hcl")
    assert "no-exec" in box.tfwrap("check", status=1).stdout
    box.terraform("test", f"-filter={folder}b.tftest.hcl")
    box.terraform("plan")


def test_a_test_file_that_cannot_be_read_stops_only_test(box):
    impose(box, no_exec=EVERYWHERE)
    box.write({"main.tf": "", "a.tftest.hcl": f"variables {{\n{'a {' * 120}{'}' * 120}\n}}\n"})
    assert_stopped(box, "terraform", "test", saying="a.tftest.hcl is nested more than 100 deep")
    box.terraform("plan")


@pytest.mark.parametrize(("args", "env"), [(["", *APPLY], {}), ([], {"TF_CLI_ARGS": "apply -auto-approve"})])
def test_a_subcommand_is_found_wherever_the_binary_finds_it(box, args, env):
    impose(box, no_exec=NO_EXEC)
    assert_stopped(box, "terraform", *args, env=env)


@pytest.mark.parametrize("label", [r"local-\u0065xec", r"\U0000006cocal-exec"])
def test_an_escape_does_not_hide_a_label(box, label):
    box.write({"main.tf": EXEC.replace("local-exec", label)})
    box.terraform("validate")
    impose(box, no_exec=NO_EXEC)
    assert_stopped(box, "terraform", *APPLY)


def test_a_command_that_names_another_folder_is_stopped(box):
    impose(box, no_exec=EVERYWHERE)
    box.have("0.13.7")
    box.write({".terraform-version": "0.13.7", "main.tf": "", "other/main.tf": EXEC})
    assert_stopped(box, "terraform", *APPLY, "other", saying="names another folder")
    assert_stopped(box, "terraform", "import", "-config=other", "a.b", "c", saying="names another folder")
    box.terraform("plan", ".")


def test_a_saved_plan_that_cannot_be_read_is_not_applied(box):
    box.have("tofu 1.11.5")
    encryption = 'key_provider "pbkdf2" "k" {\n  passphrase = "sixteen characters"\n  iterations = 200000\n}\n'
    encryption += 'method "aes_gcm" "m" {\n  keys = key_provider.pbkdf2.k\n}\nplan {\n  method = method.aes_gcm.m\n}\n'
    env = {"TFWRAP_VERSION": "1.11.5", "TF_ENCRYPTION": encryption}
    box.run("tofu", "plan", "-out=saved", env=env)
    impose(box, no_exec=EVERYWHERE)
    assert_stopped(box, "tofu", "apply", "saved", env=env, saying="cannot read the configuration in saved")


@pytest.mark.parametrize(
    ("main", "objection"),
    [(EXEC, "the policy's rule no-exec (main.tf:2): not here"), (call_of('"a/b/c"'), "module.m is not"), ("", None)],
)
def test_other_jobs_can_ask_whether_the_policy_lets_a_root_plan(box, main, objection):
    impose(box, no_exec=NO_EXEC)
    box.write({"main.tf": main, ".tfwrap.toml": 'checks = "off"\nignore = ["no-exec"]'})
    session = Session(world_in(box.project, box.environment()))
    objections = objections_to_plan(session, Root(TERRAFORM, str(box.project)), Version(1, 9, 8))
    assert [objection in each for each in objections] == ([True] if objection else [])
