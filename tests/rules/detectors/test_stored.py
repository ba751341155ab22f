"""The triggers that compare the state with the configuration and the lock file, and their neighbours."""

import json
import subprocess

import pytest

from tests.support import binaries
from tests.support.files import write_files
from tests.support.rule_fixtures import catalogue, engine_for, reported
from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.base.versions import parse_version

TOFU = "registry.opentofu.org"
DRIFT = ["plan", "-refresh-only", "-detailed-exitcode"]


def rule_named(rule_id):
    return next(rule for rule in catalogue().rules if rule.id == rule_id)


def found(folder, rule_id, release, args=("plan",), tool=OPENTOFU):
    rule = rule_named(rule_id)
    engine = engine_for(tool, folder, list(args), only=rule)
    findings = reported(engine, rule, parse_version(release))
    assert engine.failures == {}
    return findings


def stored(type_, provider, module="", mode="managed", **instance):
    return {
        "module": module,
        "mode": mode,
        "type": type_,
        "name": "this",
        "provider": f'provider["{provider}"]',
        "instances": [{"attributes": {"id": "a"}} | instance],
    }


def state(*resources):
    return json.dumps({"version": 4, "resources": resources})


def lock(*addresses):
    return "".join(f'provider "{address}" {{\r\n  version = "1.0.0"\r\n}}\r\n' for address in addresses)


def requiring(name, source):
    return f'terraform {{\n  required_providers {{\n    {name} = {{ source = "{source}" }}\n  }}\n}}\n'


SERVER = 'resource "cloud_server" "this" {}\n'
BETA_SERVER = 'resource "cloud_server" "this" {\n  provider = cloud-beta.west\n}\n'
OLD = f"{TOFU}/hashicorp/cloud"
NEW = f"{TOFU}/maker/cloud"


@pytest.mark.parametrize(
    ("main", "in_state", "locked", "expected"),
    [
        (SERVER + requiring("cloud", "Maker/cloud"), OLD, (OLD, NEW), 1),
        (BETA_SERVER, OLD, (OLD, f"{OLD}-beta"), 1),
        (SERVER, OLD, (OLD, f"{OLD}-beta"), 0),
        (SERVER + requiring("cloud", "maker/cloud"), NEW, (OLD, NEW), 0),
        (SERVER, "registry.terraform.io/hashicorp/cloud", (OLD, "registry.terraform.io/hashicorp/cloud"), 0),
        (requiring("cloud", "maker/cloud"), OLD, (OLD, NEW), 0),
    ],
    ids=["namespace", "beta", "beta unused", "already replaced", "from Terraform", "removed"],
)
def test_changed_provider_is_judged_for_each_resource(tmp_path, main, in_state, locked, expected):
    files = {"main.tf": main, "terraform.tfstate": state(stored("cloud_server", in_state))}
    write_files(tmp_path, files | {".terraform.lock.hcl": lock(*locked)})
    assert len(found(tmp_path, "provider-change-taken-for-move", "1.12.4")) == expected


def test_changed_provider_is_read_from_the_module_that_has_the_resource(tmp_path):
    resources = [stored("cloud_server", OLD, module=f"module.a[{key}]") for key in (0, 1)]
    files = {
        "main.tf": 'module "a" {\n  source = "./a"\n  count = 2\n}\n',
        "a/main.tf": SERVER + requiring("cloud", "maker/cloud"),
        "terraform.tfstate": state(*resources),
        ".terraform.lock.hcl": lock(OLD, NEW),
    }
    write_files(tmp_path, files)
    (finding,) = found(tmp_path, "provider-change-taken-for-move", "1.12.4")
    assert finding.hit.place.file.path.endswith("a/main.tf")
    assert finding.hit.detail == f"the state has {OLD}, and the configuration has {NEW}"


@pytest.mark.parametrize(
    ("rule_id", "release", "args"),
    [
        ("provider-change-taken-for-move", "1.12.4", ["plan"]),
        ("moved-type-names-provider-wrongly", "1.10.0", ["plan"]),
        ("refresh-only-false-exit-code", "1.10.0", ["plan", "-refresh-only"]),
        ("refresh-only-false-exit-code", "1.10.0", ["plan", "-detailed-exitcode"]),
    ],
)
def test_an_ordinary_command_fetches_no_state(tmp_path, rule_id, release, args):
    renamed = "moved {\n  from = cloud_server.old\n  to = cloud_server.this\n}\n"
    write_files(tmp_path, {"main.tf": SERVER + renamed, ".terraform.lock.hcl": lock(OLD, f"{TOFU}/hashicorp/null")})
    rule = rule_named(rule_id)
    engine = engine_for(OPENTOFU, tmp_path, args, only=rule)
    assert reported(engine, rule, parse_version(release)) == []
    assert engine.context.state_questions == 0


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("cloud_old.this", "cloud_server.this", 1),
        ("cloud_old.this", "module.a.cloud_server.this[0]", 1),
        ("cloud_old.this", "terraform_data.this", 0),
        ("cloud_old.this", "module.a.cloud_old.this", 0),
        ("cloud_gone.this", "cloud_server.this", 0),
        ("module.a", "module.b", 0),
    ],
)
def test_only_a_move_that_will_change_an_objects_type_is_reported(tmp_path, old, new, expected):
    main = f"moved {{\n  from = {old}\n  to = {new}\n}}\n"
    write_files(tmp_path, {"main.tf": main, "terraform.tfstate": state(stored("cloud_old", OLD))})
    assert len(found(tmp_path, "moved-type-names-provider-wrongly", "1.10.0")) == expected


@pytest.mark.parametrize(
    ("in_state", "expected"),
    [(NEW, 1), (OLD, 0), ("registry.terraform.io/hashicorp/cloud", 0), ("terraform.io/builtin/terraform", 0)],
)
def test_provider_of_the_state_is_looked_for_in_the_lock(tmp_path, in_state, expected):
    files = {"main.tf": "", "terraform.tfstate": state(stored("cloud_server", in_state))}
    write_files(tmp_path, files | {".terraform.lock.hcl": lock(OLD)})
    assert len(found(tmp_path, "state-needs-missing-provider", "1.9.1")) == expected


def whole(name):
    return [{"type": "get_attr", "value": name}]


@pytest.mark.parametrize(
    ("resource", "expected"),
    [
        (stored("cloud_user", OLD, sensitive_attributes=[whole("a"), whole("b")]), 1),
        (stored("cloud_user", OLD, sensitive_attributes=[whole("a")]), 0),
        (stored("cloud_user", OLD, sensitive_attributes=[whole("a") + whole("x"), whole("a") + whole("y")]), 0),
        (stored("cloud_user", OLD, mode="data", sensitive_attributes=[whole("a"), whole("b")]), 0),
        (stored("cloud_user", OLD, sensitive_attributes="damaged"), 0),
        (stored("cloud_user", OLD, attributes={"size": 2}), 0),
    ],
)
def test_false_drift_needs_several_sensitive_attributes_in_opentofu(tmp_path, resource, expected):
    write_files(tmp_path, {"main.tf": "", "terraform.tfstate": state(resource)})
    assert len(found(tmp_path, "refresh-only-false-exit-code", "1.10.0", DRIFT)) == expected


@pytest.mark.parametrize("release", ["1.9.8", "1.10.0"])
@pytest.mark.parametrize("main", ['resource "random_pet" "a" {}', 'resource "terraform_data" "a" { input = 2 }'])
def test_a_stored_number_is_reported_where_the_binary_sees_false_drift(tmp_path, release, main):
    binary = binaries.real(release)
    write_files(tmp_path, {"main.tf": main})

    def status_of(args):
        environment = binaries.environment(tmp_path)
        return subprocess.run([binary, *args], cwd=tmp_path, env=environment, capture_output=True).returncode

    assert status_of(["init"]) == 0
    assert status_of(["apply", "-auto-approve"]) == 0
    findings = found(tmp_path, "refresh-only-false-exit-code", release, DRIFT, TERRAFORM)
    assert status_of(DRIFT) == (2 if findings else 0)


@pytest.mark.parametrize(
    ("content", "expected"),
    [('{"remote_plan_format":1,"run_id":"run-1"}', 1), ('{"encrypted_data":"AAAA"}', 0), ("x" * 10_000, 0)],
    ids=["remote", "encrypted", "large"],
)
def test_only_a_remote_plan_waits_for_approval(tmp_path, content, expected):
    write_files(tmp_path, {"main.tf": "", "saved": content})
    args = ["apply", "-auto-approve", "saved"]
    assert len(found(tmp_path, "cloud-saved-plan-auto-approve", "1.9.1", args)) == expected


@pytest.mark.parametrize(
    ("setting", "child", "expected"),
    [
        ("", "", 1),
        ("command = apply", "", 1),
        ("command = plan", "", 0),
        ('module {\n source = "./a"\n}', "", 0),
        ("", 'data "cloud_image" "this" {}\n', 0),
    ],
)
def test_assertion_on_an_empty_module_is_reported_only_after_an_apply(tmp_path, setting, child, expected):
    files = {
        "main.tf": 'module "a" {\n  source = "./a"\n}\n',
        "a/main.tf": child + 'output "ok" {\n  value = true\n}\n',
        "main.tftest.hcl": f'run "a" {{\n{setting}\nassert {{\n  condition = module.a.ok\n}}\n}}\n',
    }
    write_files(tmp_path, files)
    assert len(found(tmp_path, "assertion-on-module-without-resources", "1.7.0", ["test"])) == expected
