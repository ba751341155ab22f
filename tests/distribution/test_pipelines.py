"""The action, the hook and the recipes in examples/ci, with their commands really run."""

import json
import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import binaries
from tests.support.installing import offline_pip, published
from tests.support.projects import release
from tests.support.recipes import RECIPES, logged_gh, run_step, workflow
from tests.support.registries import Repository
from tests.support.upgrading import only_have, requiring

ACTION = yaml.safe_load((binaries.CHECKOUT / "action.yml").read_text())


def commit(box):
    box.run("sh", "-ec", "git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm.")


@pytest.fixture
def box(box):
    box.env |= offline_pip() | {"PATH": f"{box.env['PATH']}:/usr/bin:/bin"}
    return box


def test_actionlint_accepts_the_action_and_the_workflows(box):
    files = {
        f".github/workflows/{path.name}": path.read_text().replace("OWNER/tfwrap@REF", "./")
        for path in RECIPES.glob("github-*")
    }
    # actionlint looks inside steps only in a workflow, so the action's are put in one.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    box.write(
        files
        | {
            "action.yml": (binaries.CHECKOUT / "action.yml").read_text(),
            ".github/workflows/steps.yml": yaml.safe_dump(steps),
        }
    )
    commit(box)
    assert box.run(binaries.program("actionlint"), "-verbose").stderr.count("Found total 0 errors") == len(files) + 1


def test_the_actions_steps_put_a_guarded_terraform_on_path(box):
    box.mirror.add_stand_ins("1.9.8")
    box.write({"my infra/main.tf": "", ".terraform-version": "1.9.8"})
    values = {
        "steps.python.outputs.python-path": sys.executable,
        "runner.temp": box.root,
        "inputs.directory": "my infra",
        "inputs.frozen": ACTION["inputs"]["frozen"]["default"],
    }
    box.env |= {
        "GITHUB_ACTION_PATH": published(box.root),
        "GITHUB_ENV": box.root / "env",
        "GITHUB_PATH": box.root / "path",
    }
    box.env["PATH"] = "/usr/bin:/bin"
    for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
        env = {
            name: re.sub(r"\$\{\{ (.*?) }}", lambda m: str(values[m[1]]), text) for name, text in step["env"].items()
        }
        box.run("bash", "-eo", "pipefail", "-c", step["run"], env=env)
        box.env |= dict(line.split("=", 1) for line in (box.root / "env").read_text().splitlines())
        box.env["PATH"] = f"{(box.root / 'path').read_text().strip()}:/usr/bin:/bin"
    (cached,) = [step["with"]["path"] for step in ACTION["runs"]["steps"] if "cache" in step.get("uses", "")]
    assert Path(cached.replace("${{ runner.temp }}", str(box.root)), "terraform/1.9.8").is_dir()
    assert box.running() == "1.9.8"
    box.tfwrap("lock")
    box.write({".terraform-version": "1.14"})
    assert "`frozen` is on" in box.terraform("plan", status=1).stderr


def test_the_pre_commit_hook(box):
    source = published(box.root)
    revision = box.run("git", "rev-parse", "HEAD", cwd=source).stdout.strip()
    box.copy("sibling-provider/bad", pin="1.2.0")
    box.write(
        {
            ".pre-commit-config.yaml": yaml.safe_dump(
                {"repos": [{"repo": str(source), "rev": revision, "hooks": [{"id": "tfwrap"}]}]}
            )
        }
    )
    commit(box)
    run = [sys.executable, "-m", "pre_commit", "run", "--files", ".terraform-version"]
    box.env["VIRTUALENV_NO_PERIODIC_UPDATE"] = "1"
    assert "error[sibling-provider]" in box.run(*run, status=1).stdout
    box.write({".terraform-version": "1.2.1"})
    assert "Passed" in box.run(*run).stdout


@pytest.mark.parametrize(("bound", "status"), [("1.3.9", 1), ("1.5.7", 0)])
def test_the_hook_and_the_workflow_fail_for_a_lower_bound_that_is_false(box, bound, status):
    only_have(box, "1.3.9", "1.5.7")
    box.write({"modules/a/main.tf": requiring(f">= {bound}") + 'resource "terraform_data" "from_1_4" {}\n'})
    hooks = yaml.safe_load((binaries.CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    (hook,) = [each for each in hooks if each["id"] == "tfwrap-lower-bounds"]
    assert re.search(hook["files"], "modules/a/main.tf")
    box.run(*hook["entry"].split(), status=status)
    said = run_step(box, workflow("github-lower-bounds")["jobs"]["lower-bounds"], "Try", status=status).stdout
    assert ("::error file=modules/a/main.tf" in said) == bool(status)


def test_the_gitlab_job_keeps_the_store_out_of_the_checkout_and_holds_to_a_lock(box):
    job = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())["plan"]
    assert "cache" not in job
    assert "TFWRAP_HOME" not in job["variables"]
    release(box, "1.9.8")
    box.copy(binaries.CHECKOUT / "examples/gateway", pin="1.9")
    box.tfwrap("lock")
    box.run("sh", "-ec", "\n".join(job["script"]), env=job["variables"])
    box.write({".terraform-version": "1.14"})
    assert "`frozen` is on" in box.run("sh", "-c", job["script"][-1], env=job["variables"], status=1).stderr


def pull_request(box, files):
    """Checks out a merge commit as GitHub does, and returns its two parents."""
    origin = Repository(box.root / "origin")
    origin.commit({"main.tf": requiring("1.9.8"), ".terraform-version": "1.9.8"})
    origin.git("switch", "-qc", "bot")
    head = origin.commit(files)
    origin.git("switch", "-q", "main")
    base = origin.commit({"README": "since"})
    origin.git("merge", "-q", "--no-edit", "bot")
    box.run("git", "clone", "-q", "--depth=2", f"file://{origin.path}", ".")
    return base, head


HALF_A_BUMP = {"main.tf": requiring("1.15.5")}


@pytest.mark.parametrize(
    ("files", "accepted", "status"),
    [({"more.tf": ""}, "false", 0), (HALF_A_BUMP, "false", 1), (HALF_A_BUMP, "true", 0)],
)
def test_the_github_check_passes_only_on_status_0_or_a_persons_word(box, files, accepted, status):
    pull_request(box, files)
    check = workflow("github-rehearse")["jobs"]["rehearse"]
    run_step(box, check, "Rehearse", {"ACCEPTED": accepted, "BASE": "HEAD^1"}, status=status)
    assert ("broken" in (box.root / "summary").read_text()) == (files == HALF_A_BUMP)


def test_in_a_merge_queue_the_github_check_asks_for_the_label_of_the_queued_pull_request(box):
    calls = logged_gh(box, "true")
    check = workflow("github-rehearse")["jobs"]["rehearse"]
    run_step(box, check, "Look for the label", {"BRANCH": "refs/heads/gh-readonly-queue/pr-team/pr-12-0a1b2c"})
    assert (box.root / "output").read_text() == "accepted=true\n"
    assert calls.read_text().startswith("pr view 12 ")


def test_the_github_check_is_never_skipped_and_gives_a_fork_nothing():
    recipe = workflow("github-rehearse")
    check, merge = recipe["jobs"]["rehearse"], recipe["jobs"]["merge"]
    assert list(recipe[True]) == ["pull_request", "merge_group"]  # YAML reads `on` as true
    assert list(recipe[True]["pull_request"]) == ["types"]
    assert "if" not in check
    assert merge["needs"] == "rehearse"
    assert not any("checkout" in step.get("uses", "") for step in merge["steps"])


def test_only_a_push_shares_a_group_with_an_earlier_run_of_the_github_check():
    group = workflow("github-rehearse")["concurrency"]["group"]
    (shared,) = re.findall(
        r"contains\(fromJSON\('(.*)'\), github.event.action\) && github.ref \|\| github.run_id", group
    )
    assert json.loads(shared) == ["opened", "synchronize"]


def test_dependabots_branches_for_both_tools_are_merged_with_a_token_that_starts_workflows():
    merge = workflow("github-rehearse")["jobs"]["merge"]
    assert re.findall(r"'dependabot/(\w+)/'", merge["if"]) == ["terraform", "opentofu"]
    assert merge["steps"][-1]["env"]["GH_TOKEN"] == "${{ steps.app.outputs.token }}"


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.glob("github-*")))
def test_a_job_that_runs_providers_holds_no_token_that_can_write(name):
    recipe = workflow(name)
    jobs = [
        job for job in recipe["jobs"].values() if any("OWNER/tfwrap" in each.get("uses", "") for each in job["steps"])
    ]
    assert jobs
    for job in jobs:
        assert set(job.get("permissions", recipe["permissions"]).values()) == {"read"}
        assert job["steps"][0]["with"]["persist-credentials"] is False
        assert "TFWRAP_APP" not in str(job)


def test_the_gitlab_check_is_accepted_only_by_the_label_of_its_own_commit(box):
    (script,) = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())["rehearse"]["script"]
    base, head = pull_request(box, HALF_A_BUMP)
    env = {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": base, "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": head}
    label = f"accept-{head[:8]}"
    for labels, status in (("", 1), ("accept-00000000", 1), (label, 0), (f"a b,{label},c", 0)):
        assert (
            label in box.run("sh", "-ec", script, env=env | {"CI_MERGE_REQUEST_LABELS": labels}, status=status).stdout
        )


@pytest.mark.parametrize("status", [2, 127, 137])
def test_no_label_accepts_a_crash(box, status):
    box.program(box.root / "crashing/tfwrap", f"#!/bin/sh\nexit {status}\n".encode())
    box.env["PATH"] = f"{box.root}/crashing:{box.env['PATH']}"
    (script,) = workflow("gitlab-ci")["rehearse"]["script"]
    env = {"CI_COMMIT_SHA": "1234abcd", "CI_MERGE_REQUEST_LABELS": "a,accept-1234abcd"}
    assert box.run("sh", "-ec", script, env=env, status=status).stdout == ""
    check = workflow("github-rehearse")["jobs"]["rehearse"]
    assert run_step(box, check, "Rehearse", {"ACCEPTED": "true"}, status=status).stdout == ""


ATLANTIS_PROJECT = """\
variable "size" {}
variable "note" { default = "" }
resource "terraform_data" "a" {
  for_each = toset(["x,y", "z"])
  input    = "${var.size} ${var.note}"
}
resource "terraform_data" "b" {}
"""


def atlantis(box, stage, *comment, version="1.15.5", status=0):
    """Runs a stage's steps with the variables that Atlantis's RunStepRunner sets."""
    escaped = ",".join("".join(f"\\{character}" for character in word) for word in comment)
    env = {"COMMENT_ARGS": escaped, "WORKSPACE": "staging", "PATH": f"{RECIPES}:{box.env['PATH']}"}
    env |= {"ATLANTIS_TERRAFORM_VERSION": version, "ATLANTIS_TERRAFORM_DISTRIBUTION": "terraform"}
    env |= {"PLANFILE": box.project / "a plan", "SHOWFILE": box.project / "shown.json"}
    steps = yaml.safe_load((RECIPES / "atlantis-repos.yaml").read_text())["workflows"]["tfwrap"][stage]["steps"]
    script = "\n".join(step["run"] for step in steps if isinstance(step, dict))
    return box.run("sh", "-ec", script, env=env, status=status)


def shown_plan(box):
    atlantis(box, "policy_check")
    return json.loads((box.project / "shown.json").read_text())


def test_atlantis_passes_the_comments_arguments_and_the_workspaces_variables_in_every_stage(box):
    release(box, "1.9.8", "1.15.5")
    box.write({"main.tf": ATLANTIS_PROJECT, "env/staging.tfvars": "size = 7", ".terraform-version": "1.9.8"})
    note = "a, b; $(touch ran) `touch ran` \\ '\" *"
    atlantis(box, "plan", '-target=terraform_data.a["x,y"]', "-var", f"note={note}")
    plan = shown_plan(box)
    assert plan["terraform_version"] == "1.9.8"
    assert [each["change"]["after"]["input"] for each in plan["resource_changes"]] == [f"7 {note}"]
    assert not (box.project / "ran").exists()
    assert "not to the apply" in atlantis(box, "apply", "-target=terraform_data.b", status=1).stderr
    assert "1 added" in atlantis(box, "apply").stdout
    atlantis(box, "import", "-var=size=1", "terraform_data.b", "id")
    atlantis(box, "state_rm", 'terraform_data.a["x,y"]')
    state = json.loads((box.project / "terraform.tfstate.d/staging/terraform.tfstate").read_text())
    assert (state["terraform_version"], [each["name"] for each in state["resources"]]) == ("1.9.8", ["b"])


def test_atlantis_terraform_version_is_a_pin_and_its_default_is_a_default(box):
    release(box, "1.5.7", "1.9.8", "1.15.5")
    box.write({"main.tf": "locals {}"})
    commit(box)
    atlantis(box, "plan", version="1.9.8")
    assert shown_plan(box)["terraform_version"] == "1.9.8"
    box.write(
        {".terraform-version": "1.9.8", "atlantis.yaml": "projects:\r\n- dir: .\r\n  terraform_version: v1.5.7\r\n"}
    )
    atlantis(box, "plan", version="1.5.7")
    atlantis(box, "policy_check", version="1.5.7")
    assert json.loads((box.project / "shown.json").read_text())["terraform_version"] == "1.5.7"
