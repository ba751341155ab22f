"""`tfwrap rehearse` on real binaries and providers, with every rule waived unless a test says otherwise."""

import re
import shutil

import pytest

from tests.support import binaries
from tests.support.backends import HttpBackend
from tests.support.bumping import (
    CERTIFICATE,
    PASSWORD,
    YAML_NUMBER,
    blamed,
    commit,
    differences,
    pinning,
    publish,
    rehearse,
    waive_every_rule,
)
from tests.support.registries import Registry, Repository, real_provider
from tests.support.upgrading import apply, leftovers, only_have, requiring, snapshot, wrap

LOCK = ".terraform.lock.hcl"
PENDING = 'resource "terraform_data" "pending" {}\n'


@pytest.fixture
def registry(box):
    only_have(box, "1.5.7", "1.9.8", "1.10.3", "1.15.5", "tofu 1.11.5")
    box.write({".terraform-version": "1.9.8\n"})
    waive_every_rule(box)
    with Registry(box.root / "registry") as server:
        box.env |= server.environment()
        yield server


def applied(box, files, release="1.9.8"):
    box.write(files)
    apply(box, release)
    commit(box)


def bump(box, files):
    box.write(files)
    box.run(binaries.real("1.9.8"), "init", "-upgrade")


def test_a_change_that_moves_no_version_runs_nothing_and_needs_no_credentials(box):
    with HttpBackend() as backend:
        box.write({"main.tf": backend.block() + CERTIFICATE, ".terraform-version": "1.9.8"} | pinning(tls="4.1.0"))
        commit(box)
        assert "`--base REF` judges a branch" in box.tfwrap("rehearse").stdout
        box.write({"more.tf": PENDING})
        commit(box)
        for format_ in ("text", "markdown", "github"):
            assert "no version moved since HEAD" in box.tfwrap("rehearse", "--base=HEAD^", "--format", format_).stdout
        assert rehearse(box, "--base=HEAD^") == []
        shutil.rmtree(box.project)
        assert rehearse(box, "project", cwd=box.project.parent) == []
        assert "not a directory" in box.tfwrap("rehearse", "never", cwd=box.project.parent, status=2).stderr
    assert backend.requests == box.mirror.requests == []


def test_in_a_fresh_clone_on_remote_state_the_provider_that_replaces_a_certificate_is_refused(box, registry):
    publish(registry, "tls", "4.1.0", "4.2.0", "4.2.1")
    with HttpBackend() as backend:
        applied(box, {"main.tf": backend.block() + CERTIFICATE} | pinning(tls="4.1.0"))
        bump(box, pinning(tls="4.2.0") | {"more.tf": PENDING})
        commit(box)
        box.run("git", "clone", "-q", "--depth=2", f"file://{box.project.parent}", box.root / "clone")
        before, state = snapshot(box.root / "clone"), backend.states["state"]
        summary = box.root / "summary.md"
        env = {"GITHUB_STEP_SUMMARY": summary}
        result = box.tfwrap("rehearse", "--base=HEAD^", "--format=github", cwd=box.root / "clone", env=env, status=1)
        assert backend.states["state"] == state
    (annotation,) = result.stdout.splitlines()
    assert annotation.startswith(f"::error file=project/{LOCK},line=5,title=hashicorp/tls 4.1.0 to 4.2.0%3A differs")
    for report in (annotation, summary.read_text().replace("\\", "")):
        assert "hashicorp/tls 4.2.0; the newest that agrees is 4.2.1" in report
        assert "-/+ tls_self_signed_cert.ca" in report
        assert "max_path_length" in report
        assert "terraform_data.pending" not in report
        assert "a-private-name" not in report
    assert snapshot(box.root / "clone") == before
    assert leftovers(box) == []


def test_a_harmless_bump_passes_beside_pending_changes_and_an_edit(box, registry):
    publish(registry, "tls", "4.1.0", "4.2.1")
    applied(box, {"main.tf": CERTIFICATE} | pinning(tls="4.1.0"))
    bump(box, pinning(tls="4.2.1") | {"main.tf": CERTIFICATE.replace("1000", "2000") + PENDING})
    report = box.tfwrap("rehearse").stdout
    assert report.startswith("hashicorp/tls 4.1.0 to 4.2.1: agrees (the plan destroys or replaces 1 object)\n")
    assert "both plan 2 to add, 0 to change, 1 to destroy" in report


@pytest.mark.parametrize(("version", "action"), [("3.4.1", "replace"), ("3.4.2", "update")])
def test_of_three_moves_only_the_provider_that_changes_the_password_is_blamed(box, registry, version, action):
    publish(registry, "random", "3.1.0", version, "3.8.1")
    publish(registry, "tls", "4.1.0", "4.2.1")
    applied(box, {"main.tf": PASSWORD} | pinning(random="3.1.0", tls="4.1.0"))
    others = {".terraform-version": "1.10.3"} if action == "replace" else {}
    bump(box, pinning(random=version, tls="4.2.1" if others else "4.1.0") | others)
    (root,) = rehearse(box, status=1)
    assert differences(root) == [("random_password.db", action)]
    assert blamed(root) == {f"hashicorp/random {version}": "3.8.1"}
    assert len(root["moves"]) == (3 if others else 1)


def test_where_the_code_had_to_change_too_the_baseline_is_the_base_as_it_was(box, registry):
    publish(registry, "tls", "3.1.0", "4.1.0")
    old_code = CERTIFICATE.replace("  subject", '  key_algorithm = "ECDSA"\n  subject')
    applied(box, {"main.tf": old_code} | pinning(tls="3.1.0"))
    bump(box, pinning(tls="4.1.0"))
    (root,) = rehearse(box, status=1)
    assert root["baseline"] == "today's code"
    assert root["rehearsals"][0]["failure"]["step"] == "validate"
    assert blamed(root) == {"hashicorp/tls 4.1.0": None}
    box.write({"main.tf": CERTIFICATE})
    report = box.tfwrap("rehearse", status=1).stdout
    assert "-/+ tls_self_signed_cert.ca" in report
    assert "hashicorp/tls 4.1.0, or an edit to the code" in report
    assert "compared with that of the base's own code" in report


def test_an_error_in_the_new_code_is_not_blamed_on_the_version(box, registry):
    applied(box, {"main.tf": PENDING})
    box.write({".terraform-version": "1.10.3", "more.tf": 'variable "unset" {}\n'})
    (root,) = rehearse(box, status=3)
    assert (root["baseline"], blamed(root)) == ("today's code", {})


def test_a_baseline_that_fails_only_once_does_not_get_an_edit_blamed(box, registry):
    applied(box, {"main.tf": holding("a"), ".terraform-version": "1.9.7"})
    once = f'[ "$1" = plan ] && mkdir {box.root}/failed && echo "Error: the server is busy" && exit 1'
    wrap(box, "1.9.7", "1.9.8", once)
    box.write({"main.tf": holding("b"), ".terraform-version": "1.9.8"})
    (root,) = rehearse(box)
    assert (box.root / "failed").exists()
    assert (root["verdict"], root["baseline"]) == ("agrees", "today's code")


def test_a_floating_release_is_compared_and_the_newest_that_agrees_is_named(box, registry):
    applied(box, {"main.tf": YAML_NUMBER, ".terraform-version": "latest", "v.tf": requiring("~> 1.5.0")}, "1.5.7")
    box.write({"v.tf": requiring("~> 1.15.0")})
    (root,) = rehearse(box, status=1)
    assert blamed(root) == {"Terraform 1.15.5": "1.9.8"}
    assert [(move["from"], move["file"], move["line"]) for move in root["moves"]] == [("1.5.7", "v.tf", 2)]


def test_a_change_of_tool_is_rehearsed_on_the_same_providers(box, registry):
    publish(registry, "tls", "4.1.0", "4.2.0")
    box.env |= registry.environment("filesystem_mirror")
    applied(box, {"main.tf": CERTIFICATE} | pinning(tls="4.1.0"))
    (box.project / ".terraform-version").unlink()
    box.write({".opentofu-version": "1.11.5"})
    box.run(binaries.real("tofu 1.11.5"), "init")
    assert box.tfwrap("rehearse").stdout.startswith("Terraform 1.9.8 to OpenTofu 1.11.5: agrees\n")


def module(version):
    return f'module "m" {{\n  source  = "example/m/any"\n  version = "{version}"\n}}\n'


def holding(value):
    return f'resource "terraform_data" "a" {{\n  triggers_replace = "{value}"\n}}\n'


def test_a_range_that_is_only_widened_still_fetches_the_newer_module(box, registry):
    for version, value in (("1.0.0", "a"), ("1.1.0", "a"), ("2.0.0", "b")):
        registry.add_module("example/m/any", version, {"main.tf": holding(value)})
    applied(box, {"main.tf": module("~> 1.0.0")})
    box.write({"main.tf": module(">= 1.0.0")})
    (root,) = rehearse(box, status=1)
    assert blamed(root) == {"module.m 2.0.0": "1.1.0"}


def test_a_module_that_needs_the_new_provider_is_blamed_only_without_it(box, registry):
    publish(registry, "tls", "4.1.0", "4.2.0")
    registry.add_module("example/m/any", "1.0.0", pinning(tls=">= 4.0"))
    registry.add_module("example/m/any", "2.0.0", pinning(tls=">= 4.2"))
    applied(box, {"main.tf": CERTIFICATE + module("1.0.0")} | pinning(tls="4.1.0"))
    box.write({"main.tf": CERTIFICATE + module("2.0.0")})
    (root,) = rehearse(box, status=1)
    assert (root["rehearsals"][0]["failure"]["step"], blamed(root)) == ("init", {"module.m 2.0.0": None})
    bump(box, pinning(tls="4.2.0"))
    (root,) = rehearse(box, status=1)
    assert blamed(root) == {"hashicorp/tls 4.2.0": None}


@pytest.mark.parametrize("error", ["", "\nlocals { broken = var.undeclared }\n"], ids=["differs", "fails"])
def test_a_provider_is_not_blamed_for_rejecting_the_old_code_of_a_module_that_moves_with_it(box, registry, error):
    dropped = 'resource "random_bytes" "unused" {\n  count  = 0\n  length = 1\n}\n'
    registry.add_provider("hashicorp/random", "1.0.0", real_provider("random", "3.8.1"))
    registry.add_provider("hashicorp/random", "2.0.0", real_provider("random", "3.1.0"))  # it has no random_bytes
    registry.add_module("example/m/any", "1.0.0", {"main.tf": holding("a") + dropped} | pinning(random=">= 1.0"))
    registry.add_module("example/m/any", "2.0.0", {"main.tf": holding("a")} | pinning(random=">= 2.0"))
    registry.add_module("example/m/any", "2.1.0", {"main.tf": holding("b") + error} | pinning(random=">= 2.0"))
    applied(box, {"main.tf": module("1.0.0")} | pinning(random="1.0.0"))
    bump(box, {"main.tf": module("2.1.0")} | pinning(random="2.0.0"))
    (root,) = rehearse(box, status=1)
    assert (blamed(root), root["blame_is_a_guess"]) == ({"module.m 2.1.0": "2.0.0"}, bool(error))
    report = box.tfwrap("rehearse", status=1).stdout
    assert ("some do not run without the others" in report) == bool(error)
    assert ('move = "module.m"' in report, 'move = "hashicorp/random"' in report) == (not error, False)


def test_a_change_to_the_module_lock_alone_is_rehearsed(box, registry):
    registry.add_module("example/m/any", "1.0.0", {"main.tf": holding("a")})
    box.write({"main.tf": module("~> 1.0")})
    box.tfwrap("lock", "--modules")
    applied(box, {})
    registry.add_module("example/m/any", "1.1.0", {"main.tf": holding("b")})
    box.terraform("init", "-upgrade")
    box.tfwrap("lock", "--modules")
    (root,) = rehearse(box, status=1)
    assert (differences(root), blamed(root)) == ([("module.m.terraform_data.a", "replace")], {"module.m 1.1.0": None})


def test_in_a_worktree_a_submodules_new_commit_is_rehearsed(box, registry):
    library = Repository(box.root / "library")
    library.commit({"main.tf": holding("a")})
    outer, allowed = Repository(box.project.parent), ("-c", "protocol.file.allow=always")
    outer.git(*allowed, "submodule", "add", "-q", str(library.path), "lib")
    with HttpBackend() as backend:
        applied(box, {"main.tf": backend.block() + 'module "m" {\n  source = "../lib"\n}\n'})
        new = library.commit({"main.tf": holding("b")})
        outer.git("worktree", "add", "-q", "../tree")
        outer.git("-C", "../tree", *allowed, "submodule", "update", "-q", "--init", "--remote")
        (root,) = rehearse(box, cwd=box.root / "tree", status=1)
    assert differences(root) == [("module.m.terraform_data.a", "replace")]
    assert blamed(root) == {f"submodule lib {new[:12]}": None}


def test_a_terragrunt_units_source_is_rehearsed_through_terragrunt(box, registry):
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    library = Repository(box.root / "library")
    for tag, value in (("v1.0.0", "a"), ("v1.1.0", "a"), ("v2.0.0", "b")):
        library.commit({"main.tf": holding(value) + f"# {tag}\n"}, tag)
    with HttpBackend() as backend:

        def unit(tag):
            source = f'terraform {{\n  source = "{library.source}?ref={tag}"\n}}\n'
            return {"terragrunt.hcl": source, "backend.tf": backend.block()}

        box.write(unit("v1.0.0"))
        box.run("terragrunt", "apply", "-auto-approve", env={"TG_TF_PATH": binaries.real("1.9.8")})
        commit(box)
        box.write(unit("v2.0.0"))
        (root,) = rehearse(box, status=1)
    assert blamed(root) == {"terraform.source v2.0.0": "1.1.0"}


def test_with_no_credentials_a_move_cannot_be_told_unless_validate_is_allowed(box, registry):
    with HttpBackend() as backend:
        backend.password = "not given"
        box.write({"main.tf": backend.block() + PENDING})
        commit(box)
        box.write({".terraform-version": "1.10.3"})
        assert "Terraform 1.9.8 to 1.10.3: cannot tell" in box.tfwrap("rehearse", status=3).stdout
        assert "passes `validate`; no plan" in box.tfwrap("rehearse", "--allow-validate").stdout


@pytest.mark.parametrize("fault", ["not moved", "not normalized", "old checksums", "a release that is not pinned"])
def test_a_bots_broken_change_fails_with_a_command_that_mends_it(box, registry, fault):
    publish(registry, "tls", "4.1.0", "4.2.1")
    applied(box, pinning(tls="~> 4.1.0"))
    lock = (box.project / LOCK).read_text()
    bumped = pinning(tls="~> 4.2.0")
    edits = {
        "not moved": bumped,
        "not normalized": bumped | {LOCK: lock.replace("~> 4.1.0", ">= 4.2").replace("4.1.0", "4.2.1")},
        "old checksums": bumped | {LOCK: lock.replace("~> 4.1.0", "~> 4.2.0").replace("4.1.0", "4.2.1")},
        "a release that is not pinned": {"v.tf": requiring("1.10.3")},
    }
    box.write(edits[fault])
    report = box.tfwrap("rehearse", cwd=box.project.parent, status=1).stdout
    box.run("sh", "-ec", re.search("Run `(.*)`", report)[1], cwd=box.project.parent)
    box.terraform("init", "-lockfile=readonly")


def own_rule(severity, harm):
    return f"""\
title = "it fails in apply"
severity = "{severity}"
harm = "{harm}"
commands = ["apply"]
[affected.providers]
"hashicorp/tls" = ["= 4.2.1"]
[[trigger]]
block = "resource.tls_private_key"
"""


@pytest.mark.parametrize(("severity", "status"), [("error", 1), ("warning", 3)])
def test_plans_that_agree_do_not_settle_a_rule_about_apply(box, registry, severity, status):
    publish(registry, "tls", "4.1.0", "4.2.1")
    rules = {".tfwrap.toml": 'rules = ["rules"]', "rules/ours/rule.toml": own_rule(severity, "fails")}
    applied(box, {"main.tf": CERTIFICATE} | pinning(tls="4.1.0") | rules)
    bump(box, pinning(tls="4.2.1"))
    (root,) = rehearse(box, status=status)
    assert root["rehearsals"][0]["verdict"] == "agrees"
    assert [(each["rule"], each["file"], each["settled"]) for each in root["findings"]] == [("ours", "main.tf", False)]
    assert list(blamed(root)) == (["hashicorp/tls 4.2.1"] if severity == "error" else [])
