"""`upgrade`, `rehearse`, the shim and the bare binary give one answer on one move."""

import json
import os
import random
import shutil

import pytest

from tests.support import binaries
from tests.support.bumping import CERTIFICATE, blamed, commit, pinning, publish, rehearse
from tests.support.registries import Registry, Repository
from tests.support.seeds import seeds
from tests.support.upgrading import apply, git, only_have, requiring, upgrade_one

SEEDS = seeds(3)
DATA = 'resource "terraform_data" "a" {}\n'
KEY = 'variable "alg" { default = "ECDSA" }\nresource "tls_private_key" "k" { algorithm = var.alg }\n'
CALL = 'variable "v" { default = "a" }\nmodule "m" {\n  source = "SOURCE?ref=v1.0.0"\n  v = var.v\n}\n'
VALIDATED = """\
variable "n" {
  default = "a"
  validation {
    condition     = var.n != ""
    error_message = "No."
  }
}
"""
READER = """\
data "terraform_remote_state" "net" {
  backend = "local"
  config  = { path = "../net/terraform.tfstate" }
}
"""
REQUEST = """\
resource "tls_cert_request" "r" {
  key_algorithm   = "ECDSA" # read-only from tls 4
  private_key_pem = tls_private_key.k.private_key_pem
  subject { common_name = "x" }
}
"""
OUR_RULE = """\
title = "tls 4.2 mishandles ED25519 for us"
severity = "error"
[affected.providers]
"hashicorp/tls" = [">= 4.2.0"]
[[trigger]]
block = "resource.tls_private_key"
argument = "algorithm"
value = { equals = "ED25519" }
"""


@pytest.fixture
def registry(box):
    only_have(box, "1.9.8", "1.15.5")
    box.write({".terraform-version": "1.9.8\n"})
    with Registry(box.root / "registry") as server:
        box.env |= server.environment()
        yield server


def moved(box, *args, **options):
    report = json.loads(box.tfwrap("upgrade", "--format", "json", *args, **options).stdout)
    return {(each["name"], *each["roots"]): each["to"] for each in report["dependencies"]}


def plans_nothing(box, root, release="1.9.8"):
    """As on a fresh runner, with the bare binary."""
    shutil.rmtree(box.project / root / ".terraform", ignore_errors=True)
    box.run(binaries.real(release), "init", "-lockfile=readonly", cwd=box.project / root)
    box.run(binaries.real(release), "plan", "-detailed-exitcode", cwd=box.project / root)


def generated_project(box, registry, seed):
    """Writes and applies a project. Returns its roots, the options of a move, and what to publish for it."""
    chance = random.Random(seed)
    kind = ["release", "provider", "module"][seed % 3]
    module = Repository(box.root / "module")
    module.commit(
        {"main.tf": 'variable "v" {}\nresource "terraform_data" "m" { triggers_replace = var.v }\n'}, "v1.0.0"
    )
    publish(registry, "tls", "4.1.0")
    shared = {
        "release": chance.choice(["", requiring("1.9.8"), requiring("~> 1.9.0"), requiring(">= 1.0")]),
        "provider": pinning(tls=chance.choice(["4.1.0", "~> 4.1.0", ">= 4.0"]))["versions.tf"],
        "module": CALL.replace("SOURCE", module.source),
    }[kind]
    bodies = {
        "release": ["", "", 'output "o" { value = yamldecode("1_0") }\n', 'output "o" { value = element([1], 0) }\n'],
        "provider": [KEY, KEY, KEY.replace("ECDSA", "ED25519"), CERTIFICATE],
        "module": ["", "", ""],
    }[kind]
    box.write({"shared/main.tf": shared, ".tfwrap.toml": 'rules = ["rules"]\n', "rules/ours.toml": OUR_RULE})
    roots = chance.sample(["dev", "envs/prod", ".hidden"], chance.randint(1, 2))
    for root in roots:
        source = os.path.relpath(box.project / "shared", box.project / root)
        inputs = chance.choice(["", 'v = "B"']) if kind == "module" else ""
        text = DATA + chance.choice(bodies) + f'module "s" {{\n  source = "{source}"\n  {inputs}\n}}\n'
        box.write({f"{root}/main.tf": text.replace("\n", chance.choice(["\n", "\r\n"]))})
        if chance.random() < 0.85:
            apply(box, "1.9.8", cwd=box.project / root)
        else:  # so there is no evidence
            box.run(binaries.real("1.9.8"), "init", cwd=box.project / root)
    commit(box)
    provider = chance.choice(["4.2.0", "4.2.1"])
    publish(registry, "tls", provider)
    value = chance.choice(["var.v", "lower(var.v)", '"other"'])
    module.commit(
        {"main.tf": f'variable "v" {{}}\nresource "terraform_data" "m" {{ triggers_replace = {value} }}\n'}, "v2.0.0"
    )
    options = {"release": [], "provider": ["--provider", "tls"], "module": ["--module", "m"]}[kind]
    return roots, options, {"release": "1.15.5", "provider": provider, "module": "2.0.0"}[kind]


@pytest.mark.parametrize("seed", SEEDS)
def test_upgrade_takes_a_move_exactly_when_rehearse_passes_the_same_edit(box, registry, seed):
    roots, options, version = generated_project(box, registry, seed)
    report = json.loads(box.tfwrap("upgrade", *roots, *options, "--bump", "--format", "json").stdout)
    targets = [each["to"] for each in report.get("dependencies") or report["upgrades"]]
    assert set(targets) <= {version, None}
    if report["changed"]:
        box.tfwrap("rehearse", "--no-blame")
        for root in roots:
            box.terraform("init", "-lockfile=readonly", cwd=box.project / root)
            box.terraform("plan", "-detailed-exitcode", cwd=box.project / root)
            plans_nothing(box, root, box.running(cwd=box.project / root))
    if None in targets:
        box.tfwrap("upgrade", *roots, *options, "--to", version, "--force")
        assert box.tfwrap("rehearse", "--no-blame", status=None).returncode in (1, 3)
        for root in roots:
            binary = binaries.real("1.15.5" if version == "1.15.5" else "1.9.8")
            box.run(binary, "init", "-lockfile=readonly", cwd=box.project / root)


def test_bisect_sees_the_releases_that_a_range_would_hide(box):
    only_have(box, "1.5.7", "1.9.8", "1.10.0", "1.10.3")
    main = requiring("~> 1.5.0") + 'resource "terraform_data" "db" { triggers_replace = yamldecode("10_000") }\n'
    box.write({"main.tf": main, ".terraform-version": "1.5.7"})
    apply(box, "1.5.7")
    said = box.tfwrap("bisect", "--good", "1.5.7", "--bad", "1.10.3", "--compare-plans", "--values").stdout
    assert said.startswith("first bad release: Terraform 1.10.0 (last good: 1.9.8)\n")
    assert 'triggers_replace: 10000 -> "10_000", which forces replacement' in said


def test_the_candidate_has_the_pin_that_would_be_written(box):
    only_have(box, "1.9.8", "1.15.5")
    (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    box.write({"unit/main.tf": DATA, ".terraform-version": "1.9.8"})
    apply(box, "1.9.8", cwd=box.project / "unit")
    constraint = 'terraform_version_constraint = file(find_in_parent_folders(".terraform-version"))\n'
    box.write({"unit/terragrunt.hcl": constraint})
    assert upgrade_one(box, "--recursive")["to"] == "1.15.5"


def test_an_edit_changes_the_value_that_the_parser_found(box):
    only_have(box, "1.9.8", "1.15.5")
    box.write({"mise.toml": 'tools = { opentofu = "1.8.5", terraform = "1.8.5" }\n', "main.tf": ""})
    box.tfwrap("pin", "1.9.8")
    assert (box.project / "mise.toml").read_text() == 'tools = { opentofu = "1.8.5", terraform = "1.9.8" }\n'
    box.write({"main.tf": 'terraform {\n  required_version = ("~> 1.9.0")\n}\n'})
    box.tfwrap("upgrade", "--to", "1.15.5")
    assert (box.project / "main.tf").read_text() == 'terraform {\n  required_version = ("~> 1.15.0")\n}\n'


def test_a_hidden_root_moves_with_the_constraint_that_it_shares(box, registry):
    publish(registry, "tls", "4.1.0")
    box.write({"shared/main.tf": pinning(tls="4.1.0")["versions.tf"]})
    for root in ("a", ".b"):
        box.write({f"{root}/main.tf": KEY + 'module "s" { source = "../shared" }\n'})
        apply(box, "1.9.8", cwd=box.project / root)
    commit(box)
    publish(registry, "tls", "4.2.1")
    assert moved(box, "--providers", "--recursive") == {("hashicorp/tls", ".b", "a"): "4.2.1"}
    plans_nothing(box, ".b")


def test_a_provider_that_a_faulty_module_needs_is_not_blamed(box, registry):
    module = Repository(box.root / "module")
    for tag, needs, algorithm in (("v1.0.0", ">= 4.0", "ECDSA"), ("v2.0.0", ">= 4.2", "ED25519")):
        module.commit(pinning(tls=needs) | {"main.tf": KEY.replace("ECDSA", algorithm)}, tag)
    publish(registry, "tls", "4.1.0", "4.2.1")
    call = f'module "m" {{ source = "{module.source}?ref=v1.0.0" }}\n'
    box.write(pinning(tls="4.1.0") | {"main.tf": call})
    apply(box, "1.9.8")
    commit(box)
    box.write(pinning(tls="4.2.1") | {"main.tf": call.replace("v1.0.0", "v2.0.0")})
    box.run(binaries.real("1.9.8"), "init", "-upgrade")
    (root,) = rehearse(box, status=1)
    assert list(blamed(root)) == ["module.m v2.0.0"]


def test_a_provider_that_only_a_module_brings_in_holds_back_that_module_and_not_the_release(box, registry):
    module = Repository(box.root / "module")
    for tag, needs in (("v1.0.0", ">= 4.0"), ("v2.0.0", ">= 4.2")):
        module.commit(pinning(tls=needs) | {"main.tf": DATA}, tag)
    publish(registry, "tls", "4.1.0")
    keys = Repository(box.root / "keys")
    keys.commit({"main.tf": KEY.replace("ECDSA", "ED25519")}, "v1.0.0")
    calls = f'module "m" {{ source = "{module.source}?ref=v1.0.0" }}\n'
    calls += f'module "keys" {{ source = "{keys.source}?ref=v1.0.0" }}\n'
    box.write({"main.tf": calls, ".tfwrap.toml": 'rules = ["rules"]\n', "rules/ours.toml": OUR_RULE})
    apply(box, "1.9.8")
    commit(box)
    publish(registry, "tls", "4.2.1")
    done = box.tfwrap("upgrade", "--all")
    assert (box.project / ".terraform-version").read_text() == "1.15.5\n"
    assert "2.0.0: breaks on ours" in done.stdout
    assert "tried with hashicorp/tls 4.2.1" in done.stdout.replace("Terraform 1.15.5 and ", "")
    assert done.stderr.count("rehearsed") == 1


def test_roots_whose_locks_are_one_file_move_together(box, registry):
    publish(registry, "tls", "4.1.0")
    for root, text in (("a", KEY), ("b", CERTIFICATE)):
        box.write({f"{root}/main.tf": text})
        apply(box, "1.9.8", cwd=box.project / root)
    (box.project / "b/.terraform.lock.hcl").unlink()
    (box.project / "b/.terraform.lock.hcl").symlink_to("../a/.terraform.lock.hcl")
    commit(box)
    publish(registry, "tls", "4.2.0")
    assert moved(box, "--providers", "a") == {("hashicorp/tls", "a", "b"): None}
    assert moved(box, "--providers", "--recursive", "--leave-behind") == {("hashicorp/tls", "a", "b"): None}
    assert git(box, "git status --short") == ""


def test_with_no_pin_the_provider_lock_says_that_a_root_runs_opentofu(box, registry):
    (box.project / ".terraform-version").unlink()
    box.put_on_path("tofu 1.11.5")
    publish(registry, "tls", "4.1.0")
    box.write({"main.tf": CERTIFICATE} | pinning(tls=">= 4.0.0, <= 4.2.0"))
    apply(box, "tofu 1.11.5")
    publish(registry, "tls", "4.2.0", "4.2.1")
    assert moved(box, "--providers") == {("hashicorp/tls", "."): None}
    assert moved(box, "--providers", "--bump") == {("hashicorp/tls", "."): "4.2.1"}
    plans_nothing(box, ".", "tofu 1.11.5")


def test_both_refuse_a_release_whose_state_another_root_could_not_read(box):
    only_have(box, "1.3.9", "1.5.7", "1.9.8")
    box.write({"net/main.tf": VALIDATED + DATA, "net/.terraform-version": "1.5.7"})
    box.write({"app/main.tf": READER, "app/.terraform-version": "1.3.9"})
    apply(box, "1.5.7", cwd=box.project / "net")
    commit(box)
    reason = "writes a state that Terraform 1.3.9 cannot read"
    assert reason in box.tfwrap("upgrade", "net", "--to", "1.9.8", status=1).stdout
    box.write({"net/.terraform-version": "1.9.8"})
    assert reason in box.tfwrap("rehearse", status=1).stdout


def test_all_three_see_a_rule_that_only_the_rehearsals_variables_meet(box, registry):
    publish(registry, "tls", "4.1.0")
    settings = 'rules = ["rules"]\n[rehearsal]\nplan = ["-var-file=prod.tfvars"]\n'
    box.write(
        {".tfwrap.toml": settings, "rules/ours.toml": OUR_RULE, "prod.tfvars": 'alg = "ED25519"\n', "main.tf": KEY}
    )
    apply(box, "1.9.8", "-var-file=prod.tfvars")
    commit(box)
    publish(registry, "tls", "4.2.1")
    assert moved(box, "--providers") == {("hashicorp/tls", "."): None}
    box.run(binaries.real("1.9.8"), "init", "-upgrade")
    assert "error[ours]" in box.terraform("plan", "-var-file=prod.tfvars", status=1).stderr
    (root,) = rehearse(box, status=1)
    assert (blamed(root), [each["rule"] for each in root["findings"]]) == ({"hashicorp/tls 4.2.1": None}, ["ours"])


def test_a_shared_lower_bound_that_need_not_change_ties_no_roots(box, registry):
    box.write({"shared/main.tf": pinning(tls=">= 3.0")["versions.tf"]})
    publish(registry, "tls", "3.1.0", "4.1.0", "4.2.1")
    for root, constraint, more in (("dev", "~> 4.1.0", ""), ("prod", "~> 3.1.0", REQUEST)):
        box.write(
            {
                f"{root}/main.tf": pinning(tls=constraint)["versions.tf"]
                + KEY
                + more
                + 'module "s" { source = "../shared" }\n'
            }
        )
        apply(box, "1.9.8", cwd=box.project / root)
    commit(box)
    done = box.tfwrap("upgrade", "--providers", "--bump", "dev", "--dry-run", "--fail-if-held")
    assert done.stderr == "tfwrap: rehearsed hashicorp/tls 4.2.1 in dev: agrees\n"
    both = moved(box, "--providers", "--bump", "--recursive", "--fail-if-held", status=3)
    assert both == {("hashicorp/tls", "dev"): "4.2.1", ("hashicorp/tls", "prod"): None}


def test_a_new_kind_of_pin_file_takes_one_new_file(box):
    package = shutil.copytree(binaries.CHECKOUT / "tfwrap", box.root / "copy/tfwrap")
    (box.root / "copy/rules").symlink_to(binaries.CHECKOUT / "rules")
    (package / "facts/pin_formats/ours.py").write_text(
        "from tfwrap.facts.pin_formats import PinValues\n\n\n"
        "def find(search, folder):\n"
        '    table = search.world.toml(f"{folder}/ours.toml") or {}\n'
        '    if "release" in table:\n'
        '        yield PinValues([table["release"]], f"{folder}/ours.toml", 2)\n'
    )
    box.env["PYTHONPATH"] = str(package.parent)
    only_have(box, "1.9.8", "1.15.5")
    box.write({"main.tf": DATA, "ours.toml": 'other = "1.9.8"\nrelease = "1.9.8"\n'})
    apply(box, "1.9.8")
    commit(box)
    assert upgrade_one(box)["files"] == ["ours.toml"]
    assert (box.project / "ours.toml").read_text() == 'other = "1.9.8"\nrelease = "1.15.5"\n'
    assert box.tfwrap("rehearse").stdout.startswith("Terraform 1.9.8 to 1.15.5: agrees")
