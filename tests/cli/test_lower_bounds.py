"""`tfwrap lower-bounds`, on real binaries and on real providers from a loopback registry."""

import json

import pytest

from tests.support.bumping import pinning, publish
from tests.support.mirror import PLATFORM
from tests.support.registries import Registry, Repository, real_provider
from tests.support.upgrading import leftovers, only_have, requiring, snapshot, wrap

NEEDS_RANDOM_3_6 = 'resource "random_bytes" "key" {\n  length = 16\n}\n'
ANY_RANDOM = 'resource "random_pet" "name" {}\n'
NEEDS_1_10 = 'variable "token" {\n  ephemeral = true\n}\n'


@pytest.fixture
def registry(box):
    only_have(box, "1.9.8", "1.10.0")
    with Registry(box.root / "registry") as server:
        box.env |= server.environment()
        yield server


def publish_random(registry, *versions, **options):
    """Publishes two real builds under many numbers. The one that has `random_bytes` starts at 3.6.0, as it did."""
    for version in versions:
        is_new = tuple(map(int, version.split("."))) >= (3, 6, 0)
        program = real_provider("random", "3.8.1" if is_new else "3.1.0")
        registry.add_provider("hashicorp/random", version, program, **options)


def module(code, release=">= 1.9.8", **providers):
    return {"main.tf": code, "release.tf": requiring(release), **(pinning(**providers) if providers else {})}


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def calling(source):
    return f'module "m" {{\n  source = "{source}"\n}}\n'


def report(box, *args, status):
    return json.loads(box.tfwrap("lower-bounds", "--format", "json", *args, status=status).stdout)


def bounds(box, *args, status):
    """The bounds of the only module, by name."""
    (found,) = report(box, *args, status=status)["modules"]
    return {bound["name"].removeprefix("hashicorp/"): bound for bound in found["bounds"]}


def outcome(bound):
    return bound["verdict"], bound["newest_failing"], bound["oldest_passing"]


def text(box, name):
    return (box.project / name).read_bytes().decode()


def test_true_bounds_take_one_trial_whatever_the_pin_the_lock_and_the_tests_say(box, registry):
    publish_random(registry, "3.1.0", "3.6.0")
    lock = 'provider "registry.terraform.io/hashicorp/random" {\n  version = "3.6.0"\n}\n'
    box.write(module(ANY_RANDOM, ">= 1.10", random=">= 3.1"))
    box.write({".terraform-version": "1.2.3", ".terraform.lock.hcl": lock, "tests/a.tftest.hcl": "newer_block {}\n"})
    before = snapshot(box.project)
    assert box.tfwrap("lower-bounds", "--fix").stdout.splitlines() == [
        'proven: Terraform ">= 1.10" (release.tf:2) passes on 1.10.0',
        'proven: hashicorp/random ">= 3.1" (versions.tf:3) passes on 3.1.0',
        "2 lower bounds in 1 module: 2 proven",
    ]
    assert registry.downloads("hashicorp/random") == ["3.1.0"]
    assert snapshot(box.project) == before and not leftovers(box)


def test_of_two_providers_only_the_one_with_a_false_bound_is_blamed(box, registry):
    publish_random(registry, "3.1.0", "3.5.1", "3.6.0", "3.8.1")
    publish(registry, "time", "0.7.2", "0.9.2")
    box.write(module(NEEDS_RANDOM_3_6 + 'resource "time_static" "now" {}\n', random=">= 3.1", time=">= 0.7.2"))
    verdict, cause, next_step, *rest = box.tfwrap("lower-bounds", status=1).stdout.splitlines()
    assert verdict == (
        'error: the lower bound of hashicorp/random is false: ">= 3.1" (versions.tf:3) allows 3.1.0, '
        "but the module needs 3.6.0"
    )
    assert cause.startswith("  main.tf:1 fails on 3.5.1: Invalid resource type")
    assert next_step == '  Run this again with --fix, or write ">= 3.6" at versions.tf:3.'
    assert rest[-1] == "3 lower bounds in 1 module: 1 false, 2 proven"


def test_sixty_versions_take_few_downloads_and_the_next_module_takes_none(box, registry):
    publish_random(registry, *(f"3.{minor}.0" for minor in range(60)), platforms=[PLATFORM])
    for folder in "ab":
        box.write(inside(folder, module(NEEDS_RANDOM_3_6, ">= 1.10", random=">= 3.0")))
    for found in report(box, "--recursive", status=1)["modules"]:
        assert outcome(found["bounds"][1]) == ("false", "3.5.0", "3.6.0")
    assert len(registry.downloads("hashicorp/random")) <= 8


@pytest.mark.parametrize(
    ("name", "template", "old", "new"),
    [
        ("versions.tf", requiring("%s"), "~> 1.5", "~> 1.10"),
        (
            "versions.tf",
            "\ufeff" + requiring("%s").replace("\n", "\r\n"),
            "!= 1.7.0,>1.5.6, < 2",
            "!= 1.7.0,>=1.10.0, < 2",
        ),
        ("versions.tf.json", '{"terraform": {"required_version": "%s"}}', "< 2.0", ">= 1.10, < 2.0"),
    ],
)
def test_a_raised_bound_keeps_its_form_and_every_other_byte(box, name, template, old, new):
    only_have(box, "1.5.7", "1.10.0")
    box.write({"main.tf": NEEDS_1_10, name: template % old})
    assert f'fixed: raised Terraform from "{old}" to "{new}"' in box.tfwrap("lower-bounds", "--fix").stdout
    assert text(box, name) == template % new


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            {},
            'terraform {\n  required_version = ">= 1.10"\n\n  required_providers {\n'
            '    random = { source = "hashicorp/random", version = ">= 3.6" }\n  }\n}\n',
        ),
        (
            {
                "versions.tf": 'terraform {\n  required_providers {\n    random = {\n      source = "random"\n'
                "    }\n  }\n}\n"
            },
            'terraform {\n  required_version = ">= 1.10"\n\n  required_providers {\n    random = {\n'
            '      source = "random"\n      version = ">= 3.6"\n    }\n  }\n}\n',
        ),
        (
            {"versions.tf": "terraform {\n\n  required_providers {\n  }\n}\n"},
            'terraform {\n  required_version = ">= 1.10"\n\n  required_providers {\n'
            '    random = { source = "hashicorp/random", version = ">= 3.6" }\n  }\n}\n',
        ),
    ],
    ids=["no block", "no version", "a blank line"],
)
def test_a_module_with_no_bounds_is_given_those_that_it_needs(box, registry, before, after):
    publish_random(registry, "3.1.0", "3.6.0")
    box.write({"main.tf": NEEDS_RANDOM_3_6 + NEEDS_1_10, **before})
    box.tfwrap("lower-bounds", "--fix")
    assert text(box, "versions.tf") == after


def test_no_bound_is_no_fault_if_nothing_fails(box):
    only_have(box, "1.5.7")
    box.write({"main.tf": 'variable "name" {}\n'})
    assert outcome(bounds(box, status=0)["Terraform"]) == ("absent", None, "1.5.7")


def test_a_line_in_a_local_module_is_named_and_both_bounds_are_raised(box, registry):
    publish_random(registry, "3.0.0", "3.1.0", "3.6.0")
    box.write(module(calling("./keys") + calling("./other").replace('"m"', '"o"'), random=">= 3.0"))
    box.write(inside("keys", module(NEEDS_RANDOM_3_6, random="~> 3.1")))
    box.write(inside("other", module(ANY_RANDOM, random=">= 3.0")))
    found = bounds(box, status=1)["random"]
    assert (found["constraint"], found["file"], found["oldest_allowed"]) == ("~> 3.1", "keys/versions.tf", "3.1.0")
    assert [(each["file"], each["line"]) for each in found["errors"]] == [("keys/main.tf", 1)]
    written = report(box, "--fix", "--recursive", status=0)["written"]
    assert {each["file"]: each["to"] for each in written} == {"versions.tf": ">= 3.6", "keys/versions.tf": "~> 3.6"}


def test_with_recursive_a_module_must_keep_its_own_promise_whatever_its_caller_says(box):
    only_have(box, "1.5.7", "1.10.0")
    inner = module('output "o" {\n  value = issensitive(1)\n}\n' + calling("../helper"), ">= 1.5.7")
    box.write(module(calling("./inner"), ">= 1.10") | inside("inner", inner) | {"helper/main.tf": ""})
    box.tfwrap("lower-bounds")
    verdicts = {each["directory"]: each["bounds"][0]["verdict"] for each in report(box, "-r", status=1)["modules"]}
    assert verdicts == {".": "proven", "inner": "false"}


def test_the_bounds_of_a_remote_module_count_and_are_never_edited(box, registry):
    publish_random(registry, "3.1.0", "3.6.0", "3.8.1")
    remote = Repository(box.root / "remote")
    remote.commit(module(NEEDS_RANDOM_3_6, ">= 1.10", random=">= 3.6"))
    box.write(module(calling(remote.source) + NEEDS_RANDOM_3_6, random=">= 3.1"))
    found = bounds(box, "--fix", status=0)
    assert (found["random"]["file"], found["random"]["oldest_passing"]) == (".terraform/modules/m/versions.tf", "3.6.0")
    assert found["Terraform"]["oldest_passing"] == "1.10.0"


def test_a_module_that_expects_provider_aliases_is_judged(box, registry):
    publish_random(registry, "3.1.0")
    versions = pinning(random=">= 3.1")["versions.tf"].replace('3.1"', '3.1", configuration_aliases = [random.other]')
    box.write(module(ANY_RANDOM.replace("{}", "{ provider = random.other }")) | {"versions.tf": versions})
    box.tfwrap("lower-bounds")


def test_a_fault_on_the_newest_versions_too_blames_no_bound(box):
    only_have(box, "1.5.7", "1.10.0")
    box.write(module('output "o" {\n  value = var.missing\n}\n', ">= 1.5.7"))
    verdict, cause, *_ = box.tfwrap("lower-bounds", "--fix", status=3).stdout.splitlines()
    assert verdict == "not judged: `validate` fails on the newest versions too (Terraform 1.10.0)"
    assert cause.startswith("  main.tf:2: Reference to undeclared input variable")


def test_a_bound_whose_oldest_version_cannot_be_had_is_not_proven(box, registry):
    publish_random(registry, "3.1.0")
    box.write(module(ANY_RANDOM, ">= 1.9", random=">= 3.0"))
    found = bounds(box, status=3)
    assert outcome(found["Terraform"]) == ("not proven", None, "1.9.8")
    assert found["Terraform"]["untried_because"] == "tfwrap is offline"
    assert found["random"]["verdict"] == "proven"  # its registry has nothing older
    box.env |= registry.environment("network_mirror")
    said = box.tfwrap("lower-bounds", "--format", "github", status=3).stdout
    assert "::warning file=versions.tf,line=3," in said and "the provider mirror does not have it" in said


def test_a_version_with_no_build_for_this_platform_is_passed_over_and_never_blamed(box, registry):
    publish_random(registry, "3.1.0", "3.6.0", "3.8.1")
    publish_random(registry, "3.0.0", "3.5.0", platforms=["plan9_amd64"])
    box.write(inside("a", module(ANY_RANDOM, random=">= 3.0")) | inside("b", module(NEEDS_RANDOM_3_6, random=">= 3.1")))
    old_enough, too_old = (each["bounds"][1] for each in report(box, "a", "b", status=1)["modules"])
    assert outcome(old_enough) == ("not proven", None, "3.1.0")
    assert outcome(too_old) == ("false", "3.1.0", "3.6.0")
    assert "Incompatible provider version" in too_old["untried_because"]


def test_an_old_provider_that_only_an_old_release_can_run_is_tried_on_that(box, registry):
    script = f'#!/bin/sh\n[ -z "$NEW_RELEASE" ] && exec {real_provider("random", "3.1.0")}\n'
    registry.add_provider("hashicorp/random", "3.0.0", box.program(box.root / "old-provider", script.encode()))
    publish_random(registry, "3.1.0")
    publish(registry, "tls", "4.1.0", "4.2.0")
    wrap(box, "1.10.1", "1.10.0", "export NEW_RELEASE=1")
    needs_4_2 = 'resource "tls_self_signed_cert" "a" {\n  private_key_pem = ""\n  validity_period_hours = 1\n'
    needs_4_2 += "  allowed_uses = []\n  max_path_length = 0\n  is_ca_certificate = true\n}\n"
    box.write(module(ANY_RANDOM + needs_4_2, random=">= 3.0", tls=">= 4.1"))
    verdicts = {name: bound["verdict"] for name, bound in bounds(box, status=1).items()}
    assert verdicts == {"Terraform": "proven", "random": "proven", "tls": "false"}


def test_a_release_that_reads_no_provider_lock_still_gets_the_oldest_provider(box, registry):
    box.have("0.13.7")
    box.env |= registry.environment("filesystem_mirror")
    publish_random(registry, "3.1.0", "3.6.0")
    box.write(module(NEEDS_RANDOM_3_6, ">= 0.13.7", random=">= 3.1"))
    found = bounds(box, status=1)
    assert outcome(found["random"]) == ("false", "3.1.0", "3.6.0")
    assert outcome(found["Terraform"]) == ("proven", None, "0.13.7")


def test_a_function_that_validate_never_calls_still_counts(box):
    only_have(box, "1.5.7", "1.8.5")
    box.write(
        module('variable "all" {}\noutput "o" {\n  value = [for each in var.all : issensitive(each)]\n}\n', ">= 1.5")
    )
    found = bounds(box, status=1)["Terraform"]
    assert outcome(found) == ("false", "1.7.5", "1.8.5")
    assert found["errors"][0]["line"] == 3


def test_a_release_that_no_gate_knows_is_found_by_validate(box):
    only_have(box, "1.5.7", "1.9.8", "1.10.0", "1.10.3")
    box.env["TFWRAP_IGNORE"] = "variable-ephemeral"
    box.write(module(NEEDS_1_10, ">= 1.5.7"))
    assert outcome(bounds(box, status=1)["Terraform"]) == ("false", "1.9.8", "1.10.0")


def test_nothing_is_written_unless_the_edited_files_pass(box):
    only_have(box, "1.5.7")
    wrap(box, "1.10.0", "1.10.0", 'if grep -qs ">= 1.10" release.tf; then echo "Error: no" >&2; exit 1; fi')
    box.write(module(NEEDS_1_10, ">= 1.5.7"))
    assert "nothing was written" in box.tfwrap("lower-bounds", "--fix", status=1).stdout
    assert text(box, "release.tf") == requiring(">= 1.5.7")


def test_opentofu_starts_at_its_first_release(box):
    only_have(box, "tofu 1.9.1")
    box.write(module("", ">= 1.0"))
    found = bounds(box, "--tool", "tofu", status=3)["OpenTofu"]
    assert (found["oldest_allowed"], found["oldest_passing"]) == ("1.6.0", "1.9.1")


def test_a_folder_with_no_module_is_a_misuse(box):
    assert "there is no module in ." in box.tfwrap("lower-bounds", status=2).stderr
