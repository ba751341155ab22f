"""Policy, which nothing waives."""

import pytest

from tests.support.files import commit_all, write_files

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
    assert "run `tfwrap upgrade --provider hashicorp/random --to 3.9.0`" in stopped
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
