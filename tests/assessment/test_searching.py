"""How few plans a search takes, and what it says on the way."""

import json
import signal
import time

import pytest

from tests.support import like_roots
from tests.support.bumping import blamed, commit, rehearse
from tests.support.like_roots import VERSIONS, counting_binary, plans_and_runs, root_file
from tests.support.registries import Registry, Repository
from tests.support.upgrading import apply, leftovers, only_have, snapshot, wrap


@pytest.fixture
def log(box):
    counting_binary(box.home, "1.9.8", box.root / "log")
    with Registry(box.root / "registry") as registry:
        like_roots.publish(registry)
        box.env |= registry.environment() | {"TFWRAP_OFFLINE": "true"}
        yield box.root / "log"


def applied(box, *roots):
    box.write({".terraform-version": "1.9.8\n"} | {f"{root}/main.tf": root_file(VERSIONS[0]) for root in roots})
    for root in roots:
        apply(box, "1.9.8", cwd=box.project / root)
    commit(box)


def test_two_like_roots_reach_the_newest_that_agrees_in_few_plans(box, log):
    applied(box, "dev", "prod")
    done = box.tfwrap("upgrade", "--providers", "--modules", "--recursive", "--format", "json")
    reached = {(each["name"], *each["roots"]): each["to"] for each in json.loads(done.stdout)["dependencies"]}
    newest = {
        "hashicorp/null": "1.23.0",
        "hashicorp/random": "1.23.0",
        "module.renames": "1.7.0",
        "module.replaces": "1.11.0",
    }
    assert reached == {(name, root): version for name, version in newest.items() for root in ("dev", "prod")}
    plans, runs = plans_and_runs(log)
    assert plans <= 12 and runs <= 100, (plans, runs, done.stderr)
    assert "(to find the newest module.replaces that agrees; at most " in done.stderr


def test_a_grouped_pull_request_has_its_verdict_after_one_rehearsal_and_its_blame_in_few_more(box, log):
    applied(box, "dev")
    box.write({"dev/main.tf": root_file(VERSIONS[-1])})
    box.terraform("init", "-upgrade", cwd=box.project / "dev", status=None)
    plans_and_runs(log)
    done = box.tfwrap("rehearse", "--format", "json", status=1)
    (root,) = json.loads(done.stdout)["roots"]
    assert blamed(root) == {"module.renames 1.23.0": "1.7.0", "module.replaces 1.23.0": "1.11.0"}
    assert plans_and_runs(log)[0] <= 8, done.stderr
    assert done.stderr.splitlines()[1].endswith(": differs in dev; looking for the cause")
    (root,) = rehearse(box, "--no-blame", status=1)
    assert (blamed(root), root["blame_is_a_guess"]) == ({"module.renames 1.23.0": None}, True)
    assert plans_and_runs(log)[0] <= 2


def test_a_version_that_fails_validate_does_not_cost_a_plan_for_each_older_one_that_differs(box, log):
    module = Repository(box.root / "module")
    for minor in range(10):
        code = f'resource "terraform_data" "a" {{ triggers_replace = {minor > 1} }}\n'.lower()
        code += f"locals {{ edition = {'var.undeclared' if minor == 9 else minor} }}\n"
        module.commit({"main.tf": code}, f"v1.{minor}.0")
    box.write({"main.tf": f'module "m" {{ source = "{module.source}?ref=v1.0.0" }}\n', ".terraform-version": "1.9.8"})
    apply(box, "1.9.8")
    done = box.tfwrap("upgrade", "--modules", "--dry-run", "--format", "json")
    assert [each["to"] for each in json.loads(done.stdout)["dependencies"]] == ["1.1.0"]
    assert done.stderr.count("tfwrap: rehearsed") <= 3, done.stderr


def test_ctrl_c_prints_what_was_learned_and_writes_nothing(box):
    only_have(box, "1.9.6", "1.15.5")
    wrap(box, "1.9.8", "1.9.8", f'if [ "$1" = plan ]; then touch {box.root}/waiting; exec sleep 600; fi')
    box.write({"main.tf": 'output "o" { value = yamldecode("1_0") }\n', ".terraform-version": "1.9.6"})
    apply(box, "1.9.6")
    before = snapshot(box.project)
    with box.start("tfwrap", "upgrade") as process:
        while process.poll() is None and not (box.root / "waiting").exists():
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        report, _ = process.communicate(timeout=120)
    assert process.returncode == 130
    assert report.startswith("interrupted, so nothing was changed\nWhy: Terraform 1.15.5 would change output.o")
    assert (snapshot(box.project), leftovers(box)) == (before, [])


def test_a_provider_moves_with_the_module_whose_old_code_it_breaks(box):
    rule = 'title = "t"\nseverity = "error"\n[affected.providers]\n"hashicorp/null" = [">= 2.0.0"]\n'
    rule += '[[trigger]]\nblock = "resource.null_resource"\nargument = "triggers"\n'
    module = Repository(box.root / "module")
    module.commit({"main.tf": 'resource "null_resource" "a" { triggers = null }\n'}, "v1.0.0")
    only_have(box, "1.9.8")
    with Registry(box.root / "registry") as registry:
        box.env |= registry.environment()
        registry.add_provider("hashicorp/null", "1.0.0", like_roots.real_provider("null", "3.2.4"))
        box.write(
            {"main.tf": f'module "m" {{ source = "{module.source}?ref=v1.0.0" }}\n', ".terraform-version": "1.9.8"}
        )
        box.write({".tfwrap.toml": 'rules = ["rules"]', "rules/ours.toml": rule})
        apply(box, "1.9.8")
        registry.add_provider("hashicorp/null", "2.0.0", like_roots.real_provider("null", "3.2.4"))
        for constraint in (">= 2.0", ">= 1.0"):  # the new module needs the new provider, or only suits it
            needs = f'terraform {{\n  required_providers {{ null = {{ version = "{constraint}" }} }}\n}}\n'
            module.commit({"main.tf": needs + 'resource "null_resource" "a" {}\n'}, "v2.0.0")
            report = json.loads(box.tfwrap("upgrade", "--all", "--dry-run", "--format", "json").stdout)
            assert [each["to"] for each in report["dependencies"]] == ["2.0.0", "2.0.0"], constraint
