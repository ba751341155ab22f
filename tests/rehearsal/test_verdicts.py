"""What a rehearsal refuses and what it passes, on real binaries."""

import json

import pytest

from tests.support import binaries
from tests.support.backends import HttpBackend
from tests.support.upgrading import (
    apply,
    candidate,
    declare_stateless,
    first_disagreement,
    git_module,
    only_have,
    requiring,
    upgrade_one,
    use_project,
    waive_every_rule,
    wrap,
)


def test_rehearsal_alone_finds_the_release_that_replaces_the_database(box):
    only_have(box, "1.9.6", "1.9.8", "1.10.0", "1.10.3", "1.11.2", "1.13.5", "1.14.3", "1.14.9", "1.15.5")
    waive_every_rule(box)
    use_project(box, "yaml-number", pin="1.9.6")
    with HttpBackend() as backend:
        box.write({"backend.tf": backend.block()})
        apply(box, "1.9.6")
        backend.requests.clear()
        result = upgrade_one(box)
        assert {method for method, _ in backend.requests} == {"GET"}
    assert (result["to"], result["first_disagreement"], result["held_back"]) == ("1.9.8", "1.10.0", True)
    assert result["evidence"]["basis"] == "plan"
    assert first_disagreement(result)["differences"] == [
        {
            "address": "terraform_data.database",
            "current_action": "no change",
            "candidate_action": "replace",
            "attributes": ["triggers_replace"],
            "only_sensitivity": False,
            "moved_from": None,
            "changes": [
                {
                    "path": "triggers_replace",
                    "differs_in": "value",
                    "from": "(hidden)",
                    "to": "(hidden)",
                    "forces_replacement": True,
                }
            ],
        }
    ]
    assert len([each for each in result["candidates"] if each["rehearsals"]]) == 5
    assert box.running() == "1.9.8"


@pytest.mark.parametrize(
    ("project", "pin", "first_bad", "basis", "words"),
    [
        ("sensitive-branch", "1.5.7", "1.7.5", "plan", "Output refers to sensitive values (main.tf:10)"),
        ("remote-state-role", "1.9.8", "1.10.3", "validate", '"role_arn"'),
    ],
)
def test_rehearsal_alone_refuses_a_release_that_fails(box, project, pin, first_bad, basis, words):
    only_have(box, pin, first_bad, "1.15.5")
    waive_every_rule(box)
    use_project(box, project, pin)
    # The data source's own requests go to a server of ours, which refuses them.
    env = {"AWS_ENDPOINT_URL": box.mirror.url, "AWS_MAX_ATTEMPTS": "1"}
    result = upgrade_one(box, env=env)
    assert (result["to"], result["first_disagreement"]) == (None, first_bad)
    assert result["evidence"]["basis"] == basis
    assert words in first_disagreement(result)["failure"]["message"]


def test_a_release_that_fails_validate_on_half_its_runs_is_refused(box):
    declare_stateless(box)
    only_have(box, "1.9.6", "1.9.8")
    turn = f"set -C; if true 2>/dev/null > {box.root}/passed; then :; else /bin/rm -f {box.root}/passed; exit 1; fi"
    wrap(box, "1.9.9", "1.9.8", f'if [ "$1" = validate ]; then {turn}; fi')
    box.write({"main.tf": 'resource "terraform_data" "a" {}\n', ".terraform-version": "1.9.6"})
    result = upgrade_one(box)
    assert (result["to"], result["first_disagreement"]) == ("1.9.8", "1.9.9")
    assert first_disagreement(result)["failure"]["step"] == "validate"


UNSTEADY = """
resource "terraform_data" "stamp" {
  input = { at = plantimestamp(), size = SIZE }
}
resource "null_resource" "pending" {
  triggers = { folder = abspath(path.root), digest = sha1(abspath(path.module)) }
}
resource "random_id" "pending" {
  byte_length = 4
}
output "at" {
  value = plantimestamp()
}
"""


def test_pending_changes_and_timestamps_are_no_disagreement(box):
    only_have(box, "1.5.7", "1.15.5")
    box.write({"main.tf": 'resource "terraform_data" "stamp" {}\nresource "terraform_data" "gone" {}\n'})
    apply(box, "1.5.7")
    box.write({"main.tf": UNSTEADY.replace("SIZE", "1"), ".terraform-version": "1.5.7"})
    result = upgrade_one(box)
    assert (result["to"], result["evidence"]["basis"]) == ("1.15.5", "plan")
    (rehearsal,) = candidate(result, "1.15.5")["rehearsals"]
    stamped = {"output.at", "terraform_data.stamp"}  # which are equal, and so compared, within one second
    assert {each["address"] for each in rehearsal["not_compared"]} - stamped == {"null_resource.pending"}


def test_a_timestamp_does_not_hide_a_change_beside_it(box):
    only_have(box, "1.9.8", "1.15.5")
    waive_every_rule(box)
    box.write({"main.tf": UNSTEADY.replace("SIZE", 'yamldecode("10_000")'), ".terraform-version": "1.9.8"})
    (difference,) = first_disagreement(upgrade_one(box))["differences"]
    assert (difference["address"], difference["attributes"]) == ("terraform_data.stamp", ["input"])


def test_to_refuses_a_release_that_disagrees_unless_forced(box):
    only_have(box, "1.9.8", "1.15.5")
    use_project(box, "yaml-number", pin="1.9.8")
    apply(box, "1.9.8")
    refused = box.tfwrap("upgrade", "--to", "1.15.5", status=1)
    assert "-/+ terraform_data.database\n        triggers_replace forces replacement\n" in refused.stdout
    assert box.running() == "1.9.8"
    forced = box.tfwrap("upgrade", "--to", "1.15.5", "--force").stdout
    assert "Taken in spite of\n    1.15.5 -/+ terraform_data.database\n" in forced
    assert box.running() == "1.15.5"


@pytest.mark.parametrize(
    ("project", "releases", "target", "rule"),
    [
        ("yaml-number", ["1.9.6", "1.9.8", "1.15.5"], "1.9.8", "yaml-number"),
        ("sensitive-branch", ["1.5.7", "1.15.5"], None, "sensitive-branch"),
        ("remote-state-role", ["1.9.8", "1.15.5"], None, "backend-s3-role-arn"),
        ("backend-file-role", ["1.9.8", "1.15.5"], None, "backend-s3-role-arn"),
    ],
)
def test_the_rules_alone_hold_the_known_cases(box, project, releases, target, rule):
    only_have(box, *releases)
    use_project(box, project, pin=releases[0])
    result = upgrade_one(box, "--no-rehearse")
    assert (result["to"], result["evidence"]["basis"]) == (target, "rules")
    assert rule in [hold.get("rule") for hold in candidate(result, "1.15.5")["holds"]]


def test_a_fault_that_only_apply_shows_holds_a_release_whose_plan_would_agree(box):
    declare_stateless(box)
    only_have(box, "1.11.2", "1.13.5")
    use_project(box, "file-made-by-apply", pin="1.11.2")
    assert "file-made-by-apply" in json.dumps(candidate(upgrade_one(box), "1.13.5")["holds"])
    assert box.running() == "1.11.2"
    waive_every_rule(box)
    assert upgrade_one(box)["to"] == "1.13.5"


def test_a_backend_file_that_only_the_settings_name_is_judged(box):
    only_have(box, "1.9.8", "1.15.5")
    use_project(box, "backend-file-role", pin="1.9.8")
    (box.project / "prod.s3.tfbackend").rename(box.project / "prod.conf")
    assert upgrade_one(box, "--no-rehearse", "--dry-run")["to"] == "1.15.5"
    box.write({".tfwrap.toml": '[rehearsal]\ninit = ["-backend-config=prod.conf"]\n'})
    result = upgrade_one(box, "--no-rehearse")
    assert candidate(result, "1.15.5")["breaks"] == ["backend-s3-role-arn (prod.conf:4)"]


def test_a_module_that_is_not_installed_is_fetched_and_its_constraint_named(box):
    declare_stateless(box)
    only_have(box, "1.3.9", "1.5.7", "1.15.5")
    source = git_module(box, {"main.tf": requiring(">= 1.3, < 1.6")})
    box.write({"main.tf": f'module "m" {{\n  source = "{source}"\n}}\n', ".terraform-version": "1.3.9"})
    blind = upgrade_one(box, "--no-rehearse", "--dry-run")
    assert blind["evidence"]["unread_modules"] == ["module.m"]
    result = upgrade_one(box)
    assert (result["to"], result["evidence"]["unread_modules"]) == ("1.5.7", [])
    held = "is outside required_version >= 1.3, < 1.6 (.terraform/modules/m/main.tf:2)"
    assert candidate(result, "1.15.5")["held"] == held
    assert held in box.tfwrap("upgrade", "--to", "1.15.5", "--force", status=1).stdout
    assert not (box.project / ".terraform").exists()


def test_with_no_credentials_it_cannot_tell_and_says_why(box):
    only_have(box, "1.9.8", "1.15.5")
    with HttpBackend() as backend:
        backend.password = "the-password"
        box.write({"main.tf": backend.block(), ".terraform-version": "1.9.8"})
        text = box.tfwrap("upgrade", "--dry-run").stdout
        assert "validate: `init` and 8 runs of `validate` pass" in text
        assert "no plan, because on 1.9.8 `init` fails: " in text
        assert text.startswith("Terraform stays on 1.9.8: a rehearsal cannot tell whether 1.15.5 is safe")
        for allowing in ("--allow-validate", "--to=1.15.5"):
            assert upgrade_one(box, "--dry-run", allowing)["to"] == "1.15.5"
        assert upgrade_one(box, "--require-plan", "--to=1.15.5", status=1)["to"] is None
        assert upgrade_one(box, "--require-plan")["to"] is None
        env = {"TF_HTTP_USERNAME": "me", "TF_HTTP_PASSWORD": "the-password"}
        assert upgrade_one(box, "--require-plan", env=env)["to"] is None  # the state is empty
        box.write({"more.tf": 'resource "terraform_data" "a" {}\n'})
        apply(box, "1.9.8", env=env)
        assert upgrade_one(box, "--require-plan", env=env)["to"] == "1.15.5"


def test_a_project_that_its_current_release_cannot_run_moves_to_one_that_can(box):
    only_have(box, "1.3.9", "1.5.7")
    box.write({"main.tf": 'moved {\n  from = a.b\n  to = a.c\n}\ncheck "c" {\n' + ASSERTION + "}\n"})
    box.write({".terraform-version": "1.3.9"})
    result = upgrade_one(box, "--to", "1.5.7")
    assert (result["to"], result["evidence"]["basis"]) == ("1.5.7", "validate")


ASSERTION = '  assert {\n    condition = path.module != ""\n    error_message = "No."\n  }\n'


def test_a_backend_that_goes_down_is_not_blamed_on_the_candidate(box):
    only_have(box, "1.9.8")
    down = f"[ -e {box.root}/planned ] && exit 1"
    wrap(box, "1.9.6", "1.9.6", f'if [ "$1" = plan ]; then {down}; touch {box.root}/planned; fi')
    wrap(box, "1.9.9", "1.9.8", '[ "$1" = plan ] && exit 1')
    box.write({"main.tf": "", ".terraform-version": "1.9.6"})
    assert "planned once and then failed, so 1.9.9 cannot be judged" in box.tfwrap("upgrade", status=1).stderr


def test_a_release_that_the_catalogue_does_not_know(box):
    declare_stateless(box)
    only_have(box, "1.15.5")
    wrap(box, "1.99.1", "1.15.5", "")
    wrap(box, "2.0.1", "1.15.5", "")
    box.write({"main.tf": 'resource "terraform_data" "a" {}\n', ".terraform-version": "1.15.5"})
    unrehearsed = upgrade_one(box, "--no-rehearse")
    assert unrehearsed["to"] is None
    assert [hold["kind"] for hold in candidate(unrehearsed, "1.99.1")["holds"]] == ["NoEvidence"]
    text = box.tfwrap("upgrade", "--fail-if-held").stdout
    assert text.startswith("moved Terraform 1.15.5 to 1.99.1")
    assert "the catalogue does not know Terraform 1.99.1 (it ends at " in text
    assert "2.0.1: is of a major release (2.x) that the catalogue does not know" in text
    assert upgrade_one(box, "--to", "2.0.1")["evidence"]["known_to_catalogue"] is False


def test_flags_and_workspaces_come_from_the_settings_and_the_command_line(box):
    declare_stateless(box)
    only_have(box, "1.9.8", "1.15.5")
    waive_every_rule(box)
    main = (
        'variable "size" {}\nvariable "also" {}\nresource "terraform_data" "a" {\n  input = yamldecode(var.size)\n}\n'
    )
    settings = '[rehearsal."envs/*"]\nplan = ["-var-file={workspace}.tfvars"]\nworkspaces = ["dev", "prod"]\n'
    box.write({".terraform-version": "1.9.8", ".tfwrap.toml": settings, "envs/a/main.tf": main})
    box.write({"envs/a/dev.tfvars": 'size = "1"\n', "envs/a/prod.tfvars": 'size = "1_0"\n'})
    assert upgrade_one(box, "-r", "--dry-run")["evidence"]["basis"] == "validate"
    result = upgrade_one(box, "-r", "--", "-var", "also=1")
    agreement = {each["workspace"]: each["agrees"] for each in candidate(result, "1.15.5")["rehearsals"]}
    assert agreement == {"dev": True, "prod": False}


def test_the_backend_settings_and_the_workspace_of_the_users_own_init_are_used(box):
    only_have(box, "1.9.8", "1.15.5")
    waive_every_rule(box)
    use_project(box, "yaml-number", pin="1.9.8")
    box.write({"backend.tf": 'terraform {\n  backend "local" {}\n}\n'})
    real = binaries.real("1.9.8")
    box.run(real, "init", f"-backend-config=workspace_dir={box.root}/states")
    box.run(real, "workspace", "new", "prod")
    box.run(real, "apply", "-auto-approve")
    rehearsal = first_disagreement(upgrade_one(box))
    assert (rehearsal["workspace"], rehearsal["differences"][0]["current_action"]) == ("prod", "no change")


PATHS = """
module "m" {
  source = "SOURCE"
}
resource "terraform_data" "paths" {
  triggers_replace = [basename(path.cwd), path.module, module.m.path, file("../outside.txt"), file("linked.txt")]
  lifecycle {
    prevent_destroy = true
  }
}
"""


def test_paths_are_what_they_are_in_the_project(box):
    only_have(box, "1.5.7", "1.15.5")
    source = git_module(box, {"main.tf": 'output "path" {\n  value = path.module\n}\n'})
    box.write({"main.tf": PATHS.replace("SOURCE", source), "../outside.txt": "x", ".terraform-version": "1.5.7"})
    (box.project / "linked.txt").symlink_to("../outside.txt")
    apply(box, "1.5.7")
    (box.root / "remote-module").rename(box.root / "gone")  # what `init` installed is used again
    result = upgrade_one(box)
    assert (result["to"], result["evidence"]["basis"]) == ("1.15.5", "plan")


def test_an_exact_required_version_moves_and_is_rehearsed_as_moved(box):
    declare_stateless(box)
    only_have(box, "1.5.7", "1.15.5")
    box.write({"main.tf": requiring("1.5.7") + 'module "m" {\n  source = "../m"\n}\n'})
    box.write({"../m/main.tf.json": '{"terraform": {"required_version": "= 1.5.7"}}'})
    result = upgrade_one(box)
    assert (result["to"], result["evidence"]["basis"]) == ("1.15.5", "plan")
    assert sorted(result["files"]) == ["../m/main.tf.json", "main.tf"]
    assert (box.project / "../m/main.tf.json").read_text() == '{"terraform": {"required_version": "= 1.15.5"}}'
    box.terraform("init")


def test_offline_it_chooses_among_the_installed_releases_and_says_so(box):
    declare_stateless(box)
    only_have(box, "1.5.7", "1.9.8")
    box.mirror.add_stand_ins("1.15.5")
    box.write({"main.tf": "", ".terraform-version": "1.5.7"})
    text = box.tfwrap("upgrade").stdout
    assert "only the releases on this machine were considered, as tfwrap is offline" in text
    assert (box.running(), box.mirror.requests) == ("1.9.8", [])


def test_to_min_required_takes_the_oldest_release(box):
    only_have(box, "1.3.9", "1.5.7", "1.9.8", "1.15.5")
    box.write({"main.tf": requiring(">= 1.4"), ".terraform-version": "1.9.8"})
    assert upgrade_one(box, "--to", "min-required")["to"] == "1.5.7"
    assert box.running() == "1.5.7"


def test_a_shared_lock_is_not_moved_onto_a_release_that_stops_another_root(box):
    declare_stateless(box)
    box.have("1.9.8", "1.10.0", "1.10.3")
    box.mirror.add_stand_ins("1.9.8", "1.10.0", "1.10.3")  # for their checksums
    box.write({"a/main.tf": "", "a/.terraform-version": "1.9.8"})
    box.tfwrap("lock", env={"TFWRAP_VERSION": "1.9.8"})
    use_project(box, "yaml-number")
    (box.project / "b").mkdir()
    for name in ("main.tf", "sizes.yaml"):
        (box.project / name).rename(box.project / "b" / name)
    result = upgrade_one(box, cwd=box.project / "a")
    assert (result["roots"], result["to"]) == ([".", "../b"], None)
    assert first_disagreement(result)["root"] == "../b"
    assert box.running(cwd=box.project / "b") == "1.9.8"


@pytest.mark.parametrize(("written", "moved"), [("< 1.12", "< 1.13"), ("< 1.12.0", "< 1.13.0")])
def test_opentofu_gives_one_answer_however_the_bound_is_spelled(box, written, moved):
    only_have(box, "tofu 1.11.5")
    newer = box.home / ".tofuenv/versions/1.12.0/tofu"  # no 1.12 is packaged, so 1.11.5 stands in for it
    newer.parent.mkdir()
    newer.symlink_to(binaries.real("tofu 1.11.5"))
    box.write({"main.tf": requiring(written), ".opentofu-version": "1.11.5"})
    assert candidate(upgrade_one(box), "1.12.0")["holds"][0]["kind"] == "OutsideBound"
    assert upgrade_one(box, "--to", "1.12.0")["to"] == "1.12.0"
    assert (box.project / "main.tf").read_text() == requiring(moved)


ENCRYPTED = """
variable "passphrase" {
  sensitive = true
}
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "m" {
      keys = key_provider.pbkdf2.k
    }
    state {
      method = method.aes_gcm.m
    }
    plan {
      method = method.aes_gcm.m
    }
  }
}
resource "terraform_data" "a" {}
"""


def test_an_encrypted_state_is_planned_with_its_passphrase_and_validated_without(box):
    only_have(box, "tofu 1.9.1", "tofu 1.11.5")
    box.write({"main.tf": ENCRYPTED, "key.tfvars": 'passphrase = "0123456789abcdef"', ".opentofu-version": "1.9.1"})
    apply(box, "tofu 1.9.1", "-var-file=key.tfvars", init=["-var-file=key.tfvars"])
    assert upgrade_one(box, "--dry-run")["first_disagreement"] is None
    result = upgrade_one(box, "--", "-var-file=key.tfvars")
    assert (result["to"], result["evidence"]["basis"]) == ("1.11.5", "plan")


def test_a_rare_fault_in_loading_modules_is_found_and_then_confirmed_by_validate(box):
    """As the real 1.2.0, which CI cannot have. Here the first 8 validations pass, and one cheap load fails."""
    only_have(box)
    error = "printf 'Error: Rare\\n\\n  on main.tf line 1:\\n' >&2; exit 1"
    script = f"""#!/bin/sh
[ "$1" = init ] && /bin/mkdir -p .terraform/modules/m
[ "$1" = validate ] || exit 0
[ -e {box.root}/struck ] && [ -z "$TF_DATA_DIR" ] && {{ {error}; }}
[ -n "$TF_DATA_DIR" ] && /bin/mkdir {box.root}/struck 2>/dev/null && {{ {error}; }}
exit 0
"""
    box.program(box.home / ".tfenv/versions/1.9.7/terraform", b"#!/bin/sh\n")
    box.program(box.home / ".tfenv/versions/1.9.8/terraform", script.encode())
    box.write({"main.tf": "", ".terraform-version": "1.9.7"})
    assert first_disagreement(upgrade_one(box))["failure"] == {
        "step": "validate",
        "message": "Rare (main.tf:1)",
        "errors": [{"summary": "Rare", "detail": None, "file": "main.tf", "line": 1}],
    }


UNKNOWN_BESIDE = 'resource "terraform_data" "b" {\n  input = timestamp()\n}\n'


@pytest.mark.parametrize(("extra", "target"), [("", "1.15.5"), (UNKNOWN_BESIDE, None)], ids=["all compared", "not all"])
def test_agreement_overrules_a_rule_only_when_nothing_was_left_out(box, extra, target):
    declare_stateless(box)
    only_have(box, "1.9.8", "1.15.5")
    main = 'resource "terraform_data" "a" {\n  input = yamldecode("10_000") != null\n}\n'
    box.write({"main.tf": main + extra, ".terraform-version": "1.9.8"})
    result = upgrade_one(box)
    (rehearsal,) = candidate(result, "1.15.5")["rehearsals"]
    assert (rehearsal["verdict"], result["to"]) == ("agrees", target)
    assert [(each["address"], each["attributes"]) for each in rehearsal["not_compared"]] == (
        [] if target else [("terraform_data.b", ["input"])]
    )


ACTION = """
action "local_command" "tell" {
  config {
    command = "cat"
    stdin   = file("text")
  }
}
resource "terraform_data" "a" {
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.tell]
    }
  }
}
"""


@pytest.mark.parametrize(("script", "differences"), [("", []), ("echo other > text", [["stdin"]])])
def test_the_arguments_of_an_action_are_compared(box, script, differences):
    """No two releases that have actions are known to differ on a value, so the candidate changes the file."""
    only_have(box, "1.14.9")
    waive_every_rule(box)
    wrap(box, "1.15.5", "1.15.5", f'if [ "$1" = init ]; then :; {script}\nfi')
    box.write({"main.tf": ACTION, "text": "", ".terraform-version": "1.14.9"})
    (rehearsal,) = candidate(upgrade_one(box), "1.15.5")["rehearsals"]
    assert (rehearsal["basis"], [each["attributes"] for each in rehearsal["differences"]]) == ("plan", differences)
